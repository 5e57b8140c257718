//! Applies one manifest over another, and compares what ken says of the update with what a real API server does.
//!
//! Both manifests are a seed or a mutant of it that could be created. `KEN_MUTANTS` sets how many updates are
//! tried, `KEN_SEED` which, and `KEN_KINDS=Pod,Job` narrows them to some kinds.

use std::env;

use ken_object::json::{list, meta, text};
use ken_validate::{Update, Validator};
use serde_json::{Value, json};

use super::cluster::Live;
use super::rewording;
use crate::mutation::mutator::{self, Mutator};
use crate::mutation::{resource_of, setting};
use crate::seeds;
use crate::server::{Resource, Server};

/// How many updates are tried on each stored object.
const UPDATES_EACH: u64 = 4;

/// Kinds that change what the server does with other objects, even a moment after they are deleted. They go last.
const MEDDLING: [&str; 6] = [
    "LimitRange",
    "ResourceQuota",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// Refusals of an update that come of what this cluster holds or how it is set up.
const OF_THIS_CLUSTER: &[&str] = &[
    "only dynamically provisioned pvc can be resized",
    "not configured on this cluster",
    "this cluster is not configured for dual-stack",
    "provided port is already allocated",
    "failed to allocate IP",
    "the object has been modified",
];

#[derive(Default)]
struct Tally {
    accepted: usize,
    caught: usize,
    set_aside: usize,
    new_templates: usize,
    same_templates: usize,
    missed: Vec<String>,
    false_alarms: Vec<String>,
}

/// A manifest, and the changes that made it of its seed.
#[derive(Clone)]
struct Variant {
    object: Value,
    changes: Vec<String>,
}

struct Trial<'a> {
    server: &'a Server,
    validator: Validator,
    mutator: Mutator,
    tally: Tally,
}

impl Trial<'_> {
    /// A mutant of `base` that is still the same object, and that ken would let anyone create.
    fn vary(&mut self, base: &Variant) -> Variant {
        loop {
            let (object, changes) = match self.mutator.pick(&[0, 0, 0, 0, 0, 1, 2]) {
                0 => self.mutator.mutate(&base.object),
                1 => rewording::swap_items(&base.object, &mut self.mutator),
                _ => rewording::write_out_default(&base.object, &self.validator, &mut self.mutator),
            };
            let report = self.validator.validate(&object);
            // The server drops a field whose feature gate is off, where ken takes it to be on.
            let is_gated = report.unchecked.iter().any(|note| note.reason.contains("feature gate"));
            let is_same_object = ["name", "namespace", "uid", "resourceVersion"]
                .iter()
                .all(|key| meta(&object, key) == meta(&base.object, key));
            if !changes.is_empty() && report.is_valid() && is_same_object && !is_gated {
                return Variant { object, changes: [base.changes.clone(), changes].concat() };
            }
        }
    }

    /// Stores a seed or a mutant of it, and tries some updates. Gives their number.
    fn try_updates(&mut self, seed: &Value, resource: Resource<'_>) -> u64 {
        let seed = Variant { object: seed.clone(), changes: Vec::new() };
        let old = if self.mutator.pick(&[true, false]) { self.vary(&seed) } else { seed.clone() };
        let Some(live) = Live::create(self.server, resource, &old.object) else { return 0 };
        for round in 0..UPDATES_EACH {
            let new = if round == 0 && !old.changes.is_empty() { seed.clone() } else { self.vary(&old) };
            let story = format!(
                "{}\n    from {}\n    to {}",
                seeds::title(&seed.object),
                old.changes.join("; "),
                new.changes
                    .get(old.changes.len()..)
                    .map_or("the seed".to_owned(), |changes| changes.join("; ")),
            );
            let [old, new] = [&old, &new].map(|variant| self.validator.manifest(&variant.object));
            let update = self.validator.update(&old, &new);
            // Fields that the server's own controllers have set are taken over, as GitOps tools do.
            let answer = self.server.answer(resource, new.written, "&dryRun=All&force=true");
            self.judge(&update, &live.object, answer, &story);
        }
        UPDATES_EACH
    }

    fn judge(&mut self, update: &Update, live: &Value, answer: Result<Value, String>, story: &str) {
        let tally = &mut self.tally;
        match (answer, update.refusals.first()) {
            (Ok(after), None) => {
                tally.accepted += 1;
                self.compare_templates(update, [live, &after], story);
            }
            (Err(_), Some(_)) => tally.caught += 1,
            (Ok(_), Some(refusal)) => {
                tally.false_alarms.push(format!("{story}\n    ken: {}", refusal.message))
            }
            (Err(why), None) if OF_THIS_CLUSTER.iter().any(|sign| why.contains(sign)) => tally.set_aside += 1,
            (Err(why), None) => tally.missed.push(format!("{story}\n    server: {why:.500}")),
        }
    }

    fn compare_templates(&mut self, update: &Update, [before, after]: [&Value; 2], story: &str) {
        let kind = text(&after["kind"]);
        let keys: &[&str] = match kind {
            "PodTemplate" => &["template"],
            "CronJob" => &["spec", "jobTemplate"],
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "ReplicationController" | "Job" => {
                &["spec", "template"]
            }
            _ => return,
        };
        // The server counts a new generation by its own equality, to which 1Gi and 1073741824 are the same.
        let pointer = format!("/{}", keys.join("/"));
        let has_changed = before.pointer(&pointer) != after.pointer(&pointer)
            && before["metadata"]["generation"] != after["metadata"]["generation"];
        let tally = &mut self.tally;
        match (has_changed, update.changes(keys, self.validator.schema(text(&after["apiVersion"]), kind))) {
            (true, true) => tally.new_templates += 1,
            (false, false) => tally.same_templates += 1,
            (true, false) => tally.missed.push(format!("{story}\n    server: a new template")),
            (false, true) => tally.false_alarms.push(format!("{story}\n    ken: a new template")),
        }
    }
}

/// Lets the seeds' claims grow.
fn add_storage_classes(server: &Server, seeds: &[Value]) {
    let resource = Resource { api_version: "storage.k8s.io/v1", plural: "storageclasses", namespaced: false };
    let claims = seeds.iter().filter(|seed| seed["kind"] == "PersistentVolumeClaim");
    for name in claims.map(|claim| text(&claim["spec"]["storageClassName"])) {
        let is_a_seed = seeds.iter().any(|seed| seed["kind"] == "StorageClass" && meta(seed, "name") == name);
        if !name.is_empty() && !is_a_seed {
            let class = json!({
                "apiVersion": resource.api_version, "kind": "StorageClass", "metadata": {"name": name},
                "provisioner": "example.com/disk", "allowVolumeExpansion": true,
            });
            server.answer(resource, &class, "").unwrap();
        }
    }
}

#[test]
fn verdicts_on_updates_are_the_servers() {
    let Some(server) = Server::open() else { return };
    let version = server.version();
    let mut all = seeds::all();
    all.extend(seeds::read_yaml(include_str!("seeds.yaml")));
    let is_in_use = |crd: &Value| {
        crd["kind"] == "CustomResourceDefinition"
            && all.iter().any(|seed| seed["kind"] == crd["spec"]["names"]["kind"])
    };
    let (crds, mut seeds): (Vec<_>, Vec<_>) = all.iter().partition(|seed| is_in_use(seed));
    crds.into_iter().for_each(|crd| server.install(crd));
    add_storage_classes(&server, &all);

    let validator = seeds::validator(version, &all);
    let kinds = env::var("KEN_KINDS").ok();
    seeds.retain(|seed| kinds.as_ref().is_none_or(|kinds| kinds.split(',').any(|kind| seed["kind"] == kind)));
    seeds.retain(|seed| {
        let report = validator.validate(seed);
        report.is_valid() && !report.unchecked.iter().any(|note| note.reason.contains("feature gate"))
    });

    let mut mutator = Mutator::new(setting("KEN_SEED", 1), version, &all);
    // The kinds with the most rules for updates are drawn more often than their size alone would have it.
    let is_ruled = |seed: &Value| {
        ["Service", "Job", "PersistentVolumeClaim", "Deployment", "StatefulSet", "DaemonSet"]
            .contains(&text(&seed["kind"]))
            || !list(&seed["spec"]["schedulingGates"]).is_empty()
    };
    let mut lottery = mutator::lottery(seeds.iter().copied());
    lottery.extend(
        (0..seeds.len()).filter(|position| is_ruled(seeds[*position])).flat_map(|position| [position; 10]),
    );
    let mut drawn: Vec<_> = (0..setting("KEN_MUTANTS", 400).div_ceil(UPDATES_EACH))
        .map(|_| seeds[mutator.pick(&lottery)])
        .collect();
    drawn.sort_by_key(|seed| MEDDLING.iter().position(|kind| seed["kind"] == *kind));

    let mut trial = Trial { server: &server, validator, mutator, tally: Tally::default() };
    for seed in drawn {
        let resource = resource_of(seed, &all, version).unwrap();
        // A mutant can be refused for what the cluster lacks, such as its PriorityClass.
        let is_tried = (0..20).any(|_| trial.try_updates(seed, resource) > 0);
        assert!(is_tried, "{} cannot be stored", seeds::title(seed));
    }

    let Tally { accepted, caught, set_aside, new_templates, same_templates, missed, false_alarms } =
        trial.tally;
    missed.iter().for_each(|story| println!("MISSED {story}"));
    false_alarms.iter().for_each(|story| println!("FALSE ALARM {story}"));
    println!(
        "Kubernetes {version}: {caught} refused and {accepted} accepted by both, of which {new_templates} change a pod \
         template and {same_templates} leave it; {} missed, {} false alarms, {set_aside} depend on the cluster",
        missed.len(),
        false_alarms.len(),
    );
    assert!(missed.is_empty() && false_alarms.len() * 1000 < accepted);
}
