//! Mutates valid manifests, and compares ken's verdict on each with a real API server's.
//!
//! `KEN_MUTANTS` sets how many, `KEN_SEED` which, and `KEN_KINDS=Pod,Job` narrows them to some kinds. With
//! `KEN_EXPLORE=N`, a mutant is sent only while fewer than N like it were, which finds rare faults sooner.

pub mod mutator;
mod preview;
mod values;

use std::collections::HashMap;
use std::env;
use std::io::IsTerminal;

use ken_validate::catalog::Catalog;
use ken_validate::{KubeVersion, Report, codes};
use serde_json::Value;

use crate::server::{Resource, Server};
use crate::{seeds, warnings};
use mutator::Mutator;

/// Refusals that come of what this cluster holds or how it is set up. Another cluster would accept.
const OF_THIS_CLUSTER: &[&str] = &[
    "\" not found",
    "no PriorityClass with name",
    "uid mismatch",
    "not configured on this cluster",
    "this cluster is not configured for dual-stack",
    "failed to allocate IP",
    "label on the containing namespace",
    "provided port is already allocated",
    // The admission plugin that fills in the account's name is off here.
    "must not be specified when serviceAccountName is not set",
];

#[derive(Default)]
struct Tally {
    valid: usize,
    caught: usize,
    set_aside: usize,
    missed: Vec<String>,
    wrongly_refused: Vec<String>,
    /// How many of the valid ones the server warned of.
    warned: usize,
    warned_otherwise: Vec<String>,
}

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

pub fn resource_of<'a>(seed: &'a Value, seeds: &'a [Value], version: KubeVersion) -> Option<Resource<'a>> {
    let api_version = seed["apiVersion"].as_str()?;
    if let Some(kind) = Catalog::of(version).kind(api_version, seed["kind"].as_str()?) {
        return Some(Resource { api_version, plural: kind.plural, namespaced: kind.namespaced });
    }
    let spec = &seeds.iter().find(|crd| crd["spec"]["names"]["kind"] == seed["kind"])?["spec"];
    Some(Resource {
        api_version,
        plural: spec["names"]["plural"].as_str()?,
        namespaced: spec["scope"] == "Namespaced",
    })
}

/// Whether a valid mutant changes a field that few have, or an invalid one breaks a single rule that few have.
fn is_novel(
    seed: &Value,
    changes: &[String],
    report: &Report,
    seen: &mut HashMap<String, u64>,
    repeats: u64,
) -> bool {
    let traits: Vec<String> = match &report.faults[..] {
        [] => changes.iter().filter_map(|change| change.split(' ').next()).map(str::to_owned).collect(),
        [fault] if fault.code != codes::WRONG_FIELD_TYPE => vec![fault.to_string()],
        _ => Vec::new(),
    };
    let mut is_novel = false;
    for text in traits {
        let count =
            seen.entry(format!("{} {}", seed["kind"], text.replace(char::is_numeric, ""))).or_default();
        is_novel |= *count < repeats;
        *count += 1;
    }
    is_novel
}

/// Turns the name into a `generateName`, so that the object is sent as a create. False if it has no name.
pub fn leave_name_to_server(object: &mut Value) -> bool {
    let Some(name) = object["metadata"].as_object_mut().and_then(|metadata| metadata.shift_remove("name"))
    else {
        return false;
    };
    object["metadata"]["generateName"] = name;
    true
}

#[test]
fn verdicts_on_mutants_are_the_servers() {
    let Some(server) = Server::get() else { return };
    let is_preview = setting("KEN_PREVIEW", 0) > 0;
    let version = if is_preview { KubeVersion::default() } else { server.version() };
    let all = if is_preview { [seeds::all(), seeds::newer()].concat() } else { seeds::all() };
    let dry_run = |resource: Resource<'_>, object: &Value| {
        let Some(api_version) = preview::api_version(object) else {
            return server.warnings(resource, object);
        };
        let mut object = object.clone();
        object["apiVersion"] = api_version.into();
        server.warnings(Resource { api_version, ..resource }, &object)
    };
    let validator = seeds::validator(version, &all);
    let is_crd = |seed: &Value| seed["kind"] == "CustomResourceDefinition";
    all.iter().filter(|seed| is_crd(seed)).for_each(|crd| server.install(crd));

    let kinds = env::var("KEN_KINDS").ok();
    let mut seeds = Vec::new();
    for seed in all.iter().filter(|seed| !is_crd(seed)) {
        let Some(resource) = resource_of(seed, &all, version) else { continue };
        match dry_run(resource, seed) {
            Ok(_)
                if kinds.as_ref().is_some_and(|kinds| kinds.split(',').all(|kind| seed["kind"] != kind)) => {}
            Ok(_) => seeds.push((seed, resource)),
            Err(why) if version == seeds::release() => panic!("{}: {why}", seeds::title(seed)),
            Err(_) => println!("Kubernetes {} does not take {}", server.version(), seeds::title(seed)),
        }
    }

    let count = setting("KEN_MUTANTS", 600);
    let mut mutator = Mutator::new(setting("KEN_SEED", 1), version, &all);
    let lottery = mutator::lottery(seeds.iter().map(|(seed, _)| *seed));
    let repeats = setting("KEN_EXPLORE", 0);
    let mut seen = HashMap::new();
    let create_every = setting("KEN_CREATE_EVERY", 10);
    let mut tally = Tally::default();
    for number in 1..=count {
        let (seed, resource) = seeds[mutator.pick(&lottery)];
        let (mut mutant, mut changes) = mutator.mutate(seed);
        if number % create_every == 0 && leave_name_to_server(&mut mutant) {
            changes.push("a generated name".to_owned());
        }
        let story = |why: &str| format!("{} with {}\n    {why:.700}", seeds::title(seed), changes.join("; "));
        let report = validator.validate(&mutant);
        if repeats > 0 && !is_novel(seed, &changes, &report, &mut seen, repeats) {
            continue;
        }
        let mut verdict = dry_run(resource, &mutant);
        if verdict.is_ok() && !report.is_valid() && mutant["kind"] == "Service" {
            verdict = server.apply_and_delete(resource, &mutant).map(|()| Vec::new());
        }
        if is_preview && preview::is_known_difference(&verdict, &report) {
            tally.set_aside += 1;
            continue;
        }
        match (verdict, report.faults.first()) {
            (Ok(warnings), None) => {
                tally.valid += 1;
                tally.warned += usize::from(!warnings.is_empty());
                if !is_preview && warnings::differ(&warnings, &report) {
                    let ours: Vec<_> =
                        report.warnings.iter().map(|warning| warning.path.to_string()).collect();
                    tally.warned_otherwise.push(story(&format!("{ours:?} against {warnings:?}")));
                }
            }
            (Err(_), Some(_)) => tally.caught += 1,
            (Ok(_), Some(fault)) => tally.wrongly_refused.push(story(&fault.to_string())),
            (Err(why), None) if OF_THIS_CLUSTER.iter().any(|sign| why.contains(sign)) => tally.set_aside += 1,
            (Err(why), None) => tally.missed.push(story(&why)),
        }
        if number % 500 == 0 && std::io::stderr().is_terminal() {
            eprint!("{number} of {count}\r");
        }
    }

    let Tally { valid, caught, set_aside, missed, wrongly_refused, warned, warned_otherwise } = tally;
    warned_otherwise.iter().for_each(|story| println!("WARNED {story}"));
    missed.iter().for_each(|story| println!("MISSED {story}"));
    wrongly_refused.iter().for_each(|story| println!("REFUSED {story}"));
    let invalid = caught + missed.len();
    println!(
        "Kubernetes {version}, {} seeds: caught {caught} of {invalid} invalid, refused {} of {} valid; \
         {set_aside} depend on the cluster",
        seeds.len(),
        wrongly_refused.len(),
        valid + wrongly_refused.len(),
    );
    println!("The server warned of {warned}; ken's warnings differ on {}", warned_otherwise.len());
    assert!(wrongly_refused.is_empty() && caught * 100 >= invalid * 99);
    assert!(warned_otherwise.len() * 100 <= warned);
}

#[test]
fn no_mutant_panics_and_every_fault_has_a_place() {
    let seeds = [seeds::all(), seeds::newer()].concat();
    for version in KubeVersion::ALL {
        let validator = seeds::validator(version, &seeds);
        let mut mutator = Mutator::new(version.minor().into(), version, &seeds);
        for seed in seeds.iter().cycle().take(800) {
            let mutant = (0..4).fold(seed.clone(), |object, _| mutator.mutate(&object).0);
            for fault in validator.validate(&mutant).faults {
                assert!(!fault.message.is_empty() && !fault.message.contains("``"), "{fault:?} in {mutant}");
                assert!(
                    !fault.path.is_root() || fault.message.contains(seed["kind"].as_str().unwrap()),
                    "{fault:?}"
                );
            }
        }
    }
}
