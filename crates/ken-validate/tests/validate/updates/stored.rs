//! Compares `Validator::stored` with a real API server's answer to a create.

use ken_object::json::{entries, list, remove};
use ken_validate::{KubeVersion, Validator, quantity_in_billionths};
use serde_json::{Value, json};

use crate::mutation::mutator::{self, Mutator};
use crate::mutation::{resource_of, setting};
use crate::seeds;
use crate::server::Server;

/// Fields whose values the server picks, or takes from what the cluster holds.
const PICKED: &[&str] = &[
    "creationTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
    "controller-uid",
    "batch.kubernetes.io/controller-uid",
    "deprecated.daemonset.template.generation",
    "clusterIP",
    "clusterIPs",
    "nodePort",
    "healthCheckNodePort",
];

/// Adds a line to `found` for each place where ken's object is not the server's.
pub fn differences(ken: &Value, server: &Value, pointer: &str, found: &mut Vec<String>) {
    let is_absent = |value: &Value| value.is_null() || *value == json!([]);
    match (ken, server) {
        _ if is_absent(ken) && is_absent(server) => {}
        (Value::Array(own), Value::Array(theirs)) if own.len() == theirs.len() => {
            for (index, (own, theirs)) in own.iter().zip(theirs).enumerate() {
                differences(own, theirs, &format!("{pointer}/{index}"), found);
            }
        }
        (Value::Object(own), Value::Object(_)) => {
            let keys =
                own.keys().chain(entries(server).map(|(key, _)| key).filter(|key| !own.contains_key(*key)));
            for key in keys.filter(|key| !PICKED.contains(&key.as_str())) {
                differences(&ken[key], &server[key], &format!("{pointer}/{key}"), found);
            }
        }
        // A map that holds only what the server picks.
        (Value::Null, Value::Object(theirs)) if !theirs.is_empty() => {
            differences(&json!({}), server, pointer, found)
        }
        _ if ken == server => {}
        // The server keeps a few odd spellings of a quantity, such as `100.` and `+1`.
        (_, Value::String(text))
            if text.starts_with(['+', '0']) | text.contains('.')
                && quantity_in_billionths(ken)
                    .is_some_and(|own| Some(own) == quantity_in_billionths(server)) => {}
        _ => found.push(format!(
            "{pointer}: {:.200}, and the server has {:.200}",
            ken.to_string(),
            server.to_string()
        )),
    }
}

/// The object without the parts that its author has no say in.
pub fn authored(mut object: Value) -> Value {
    remove(&mut object, &["status"]);
    for key in ["namespace", "deletionTimestamp"] {
        remove(&mut object, &["metadata", key]);
    }
    if object["kind"] == "CertificateSigningRequest" {
        for key in ["username", "groups", "extra"] {
            remove(&mut object, &["spec", key]);
        }
    }
    object
}

#[test]
fn stored_objects_are_the_servers() {
    let Some(server) = Server::get() else { return };
    let version = server.version();
    let all = seeds::all();
    let validator = seeds::validator(version, &all);
    let (crds, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|seed| seed["kind"] == "CustomResourceDefinition");
    crds.into_iter().for_each(|crd| server.install(crd));

    let mut mutator = Mutator::new(setting("KEN_SEED", 1), version, &all);
    let lottery = mutator::lottery(others.iter().copied());
    let mutants = (0..setting("KEN_MUTANTS", 400)).map(|_| {
        let seed = others[mutator.pick(&lottery)];
        mutator.mutate(seed)
    });
    let mut compared = 0;
    let mut wrong = Vec::new();
    for (object, changes) in others.iter().map(|seed| ((*seed).clone(), Vec::new())).chain(mutants) {
        // The server drops a field whose feature gate is off. ken keeps it, and lists it as not checked.
        let report = validator.validate(&object);
        let is_gated = report.unchecked.iter().any(|note| note.reason.contains("feature gate"));
        if !report.is_valid() || is_gated || object["metadata"]["name"].as_str().is_none_or(str::is_empty) {
            continue;
        }
        let Some(resource) = resource_of(&object, &all, version) else { continue };
        let Ok(answer) = server.answer(resource, &object, "&dryRun=All") else { continue };
        let mut found = Vec::new();
        differences(&authored(validator.stored(&object)), &authored(answer), "", &mut found);
        compared += 1;
        if !found.is_empty() {
            wrong.push(format!(
                "{} with {}\n    {}",
                seeds::title(&object),
                changes.join("; "),
                found.join("\n    ")
            ));
        }
    }
    println!("Kubernetes {version}: {} of {compared} stored objects differ", wrong.len());
    assert!(compared > others.len() / 2 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn storing_a_broken_object_neither_panics_nor_moves_an_item() {
    let all = seeds::all();
    let validator = seeds::validator(KubeVersion::default(), &all);
    let mut mutator = Mutator::new(7, KubeVersion::default(), &all);
    for seed in all.iter().cycle().take(600) {
        let mutant = (0..4).fold(seed.clone(), |object, _| mutator.mutate(&object).0);
        let names = |pod: &Value| -> Vec<String> {
            let containers = list(&pod["spec"]["containers"]).iter();
            containers.map(|container| container["name"].as_str().unwrap_or_default().to_owned()).collect()
        };
        assert_eq!(names(&validator.stored(&mutant)), names(&mutant));
    }
}

#[test]
fn an_image_is_always_pulled_only_if_its_tag_is_latest() {
    let digest = format!("sha256:{}", "0".repeat(64));
    for (image, policy) in [
        ("web", "Always"),
        ("web:latest", "Always"),
        ("localhost:5000/shop/web", "Always"),
        (&format!("web:latest@{digest}"), "Always"),
        ("localhost:5000/web:1", "IfNotPresent"),
        (&format!("web@{digest}"), "IfNotPresent"),
        ("Web", "IfNotPresent"),
    ] {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"image": image}]}});
        let stored = Validator::default().stored(&pod);
        assert_eq!(stored["spec"]["containers"][0]["imagePullPolicy"], policy, "{image}");
    }
}
