//! The cases of `rules.txt`, which pin the code and place of faults, and edges that mutation seldom finds, and those
//! of `releases.txt`, which pin what changed from one release to the next.

use ken_validate::catalog::Catalog;
use ken_validate::{KubeVersion, Validator};
use serde_json::Value;

use crate::mutation::{mutator, resource_of};
use crate::seeds;
use crate::server::Server;

const RULES: &str = include_str!("rules.txt");

pub struct Case {
    pub line: &'static str,
    pub object: Value,
    pub faults: &'static str,
}

impl Case {
    /// The last of the verdicts in `1.33 ONE | 1.36 OTHER` that is not for a release after `version`.
    pub fn verdict_in(&self, version: KubeVersion) -> Option<&'static str> {
        let verdicts = self.faults.split(" | ").map(|verdict| verdict.split_once(' ').unwrap());
        let earlier = verdicts.filter(|(release, _)| release.parse::<KubeVersion>().unwrap() <= version);
        earlier.last().map(|(_, verdict)| verdict)
    }
}

/// JSON, or `"text"*N` or `[items]*N` for a long value. In the items, `#` is the copy's number.
fn value(text: &str) -> Value {
    let repeated = text.rsplit_once('*').and_then(|(json, times)| Some((json, times.parse::<usize>().ok()?)));
    let parse =
        |json: &str| serde_json::from_str::<Value>(json).unwrap_or_else(|error| panic!("{json}: {error}"));
    match repeated {
        None => parse(text),
        Some((json, times)) if json.starts_with('"') => parse(json).as_str().unwrap().repeat(times).into(),
        Some((json, times)) => {
            (0..times).map(|copy| parse(&json.replace('#', &copy.to_string()))[0].clone()).collect()
        }
    }
}

pub fn cases(text: &'static str, seeds: &[Value]) -> Vec<Case> {
    let mut seed = &Value::Null;
    let mut cases = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((changes, faults)) = line.trim_start().split_once(" => ") else {
            seed = seeds
                .iter()
                .find(|seed| seeds::title(seed) == line)
                .unwrap_or_else(|| panic!("no seed {line}"));
            continue;
        };
        let mut object = seed.clone();
        for change in changes.split("; ") {
            let (pointer, new) =
                change.split_once(" = ").map_or((change, None), |(at, new)| (at, Some(value(new))));
            mutator::set(&mut object, pointer, new);
        }
        cases.push(Case { line, object, faults });
    }
    cases
}

/// The faults of `object`, as a case writes them.
fn verdict(validator: &Validator, object: &Value) -> String {
    let faults = validator.validate(object).faults;
    let faults: Vec<_> = faults.iter().map(|fault| format!("{} {}", fault.code, fault.path)).collect();
    if faults.is_empty() { "accepted".to_owned() } else { faults.join(", ") }
}

#[test]
fn each_case_has_exactly_its_faults() {
    let seeds = seeds::all();
    let validator = seeds::validator(seeds::release(), &seeds);
    let mut wrong = Vec::new();
    for case in cases(RULES, &seeds) {
        let found = verdict(&validator, &case.object);
        if found != case.faults {
            wrong.push(format!("{}\n    got {found}", case.line));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn each_release_has_its_own_verdict() {
    let seeds = [seeds::all(), seeds::newer()].concat();
    let mut wrong = Vec::new();
    for case in cases(include_str!("releases.txt"), &seeds) {
        for version in KubeVersion::ALL {
            let expected = case.verdict_in(version);
            let validator = Validator::new(version);
            if expected == Some("dropped") && drops_a_field(&validator, &case.object) {
                continue;
            }
            let found = verdict(&validator, &case.object);
            if expected.is_some_and(|expected| expected != found) {
                wrong.push(format!("{}\n    got {version} {found}", case.line));
            }
        }
        assert!(case.verdict_in(KubeVersion::default()).is_some(), "{}", case.line);
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn drops_a_field(validator: &Validator, object: &Value) -> bool {
    let report = validator.validate(object);
    report.is_valid() && report.unchecked.iter().any(|gap| gap.reason.contains("feature gate"))
}

#[test]
fn the_server_agrees_with_each_case() {
    let Some(server) = Server::get().filter(|server| server.version() == seeds::release()) else {
        return;
    };
    let seeds = seeds::all();
    let mut wrong = Vec::new();
    for case in cases(RULES, &seeds) {
        let verdict =
            server.dry_run(resource_of(&case.object, &seeds, seeds::release()).unwrap(), &case.object);
        if verdict.is_ok() != (case.faults == "accepted") {
            wrong.push(format!("{}\n    the server says {:.300}", case.line, format!("{verdict:?}")));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn the_server_agrees_on_each_kinds_metadata() {
    let Some(server) = Server::get() else { return };
    let version = server.version();
    let seeds = seeds::all();
    let validator = Validator::new(version);
    let mut wrong = Vec::new();
    for kind in Catalog::of(version).kinds().iter().filter(|kind| kind.kind != "CustomResourceDefinition") {
        let is_of_kind = |seed: &&Value| seed["kind"] == kind.kind && seed["apiVersion"] == kind.api_version;
        let Some(seed) = seeds.iter().find(is_of_kind) else { continue };
        let resource = resource_of(seed, &seeds, version).unwrap();
        let names = [r#""A_b""#, r#""1a""#, r#""a.b""#, r#""a"*64"#].map(|name| ("name", name));
        let others = [("finalizers", r#"["plain"]"#), ("generation", "-1"), ("generateName", r#""A_""#)];
        for (key, new) in names.into_iter().chain(others) {
            let mut object = seed.clone();
            object["metadata"][key] = value(new);
            let verdict = server.dry_run(resource, &object);
            if verdict.is_ok() != validator.validate(&object).is_valid() {
                wrong.push(format!("{} with {key} = {new}: the server says {verdict:?}", kind.kind));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
