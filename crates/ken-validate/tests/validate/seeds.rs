//! Valid manifests that use as many fields as they can, from `seeds/*.yaml`.

use std::fs;

use ken_source::SourceMap;
use ken_validate::{KubeVersion, Validator};
use ken_yaml::Dialect;
use serde_json::{Value, json};

pub fn read_yaml(text: &str) -> Vec<Value> {
    let file = SourceMap::new().add("test.yaml", text).unwrap();
    ken_yaml::read(&file, Dialect::KUBERNETES).unwrap().iter().map(|document| document.to_json()).collect()
}

pub fn all() -> Vec<Value> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/validate/seeds")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut seeds: Vec<_> =
        files.iter().flat_map(|file| read_yaml(&fs::read_to_string(file).unwrap())).collect();
    add_templates(&mut seeds);
    seeds
}

/// Seeds for the releases after [`release`].
pub fn newer() -> Vec<Value> {
    let mut seeds = read_yaml(include_str!("newer.yaml"));
    add_templates(&mut seeds);
    seeds
}

/// The newest release of which a server can be installed. The seeds and the recorded verdicts are for it.
pub fn release() -> KubeVersion {
    "1.34".parse().unwrap()
}

/// The rules for a template differ from a Pod's in many small ways.
fn add_templates(seeds: &mut Vec<Value>) {
    let templates = seeds.iter().filter(|seed| seed["kind"] == "Pod").map(|pod| {
        let template = json!({"metadata": pod["metadata"], "spec": pod["spec"]});
        json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": pod["metadata"]["name"]}, "template": template})
    });
    let templates: Vec<_> = templates.collect();
    seeds.extend(templates);
}

/// A validator that knows the seeds' own CRDs.
pub fn validator(version: KubeVersion, seeds: &[Value]) -> Validator {
    let mut validator = Validator::new(version);
    for seed in seeds {
        validator.add_definition(seed);
    }
    validator
}

pub fn title(seed: &Value) -> String {
    format!("{}/{}", seed["kind"].as_str().unwrap(), seed["metadata"]["name"].as_str().unwrap())
}

#[test]
fn every_seed_is_valid() {
    let since_compared = KubeVersion::ALL.into_iter().filter(|version| *version >= release());
    let cases = since_compared.map(|version| (version, all())).chain([(KubeVersion::default(), newer())]);
    for (version, seeds) in cases {
        let validator = validator(version, &seeds);
        for seed in &seeds {
            assert_eq!(validator.validate(seed).faults, [], "{} in {version}", title(seed));
        }
    }
}
