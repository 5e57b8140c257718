//! A random walk over the objects of each CRD, which asks ken and a real server about every step.
//!
//! `KEN_MUTANTS` sets how many steps, `KEN_SEED` which, and `KEN_CRDS` a folder of CRDs in place of ours.

use std::path::Path;
use std::{env, fs};

use ken_source::Step;
use ken_validate::Validator;
use serde_json::{Value, json};

use super::generator::{Generator, pointer_to};
use super::{Comparison, validator};
use crate::mutation::{leave_name_to_server, setting};
use crate::seeds::read_yaml;
use crate::server::{Resource, Server};

/// A walk starts afresh when its object has grown this large.
const LARGEST: usize = 2500;

pub fn definitions() -> Vec<Value> {
    let documents = match env::var_os("KEN_CRDS") {
        Some(folder) => read_folder(Path::new(&folder)),
        None => read_yaml(include_str!("crds.yaml")),
    };
    documents.into_iter().filter(|document| document["kind"] == "CustomResourceDefinition").collect()
}

fn read_folder(folder: &Path) -> Vec<Value> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: &Path| match path.extension().and_then(|extension| extension.to_str()) {
        _ if path.is_dir() => read_folder(path),
        Some("yaml" | "yml" | "json") => read_yaml(&fs::read_to_string(path).unwrap()),
        _ => Vec::new(),
    };
    paths.iter().flat_map(|path| read(path)).collect()
}

/// Changes things near the first fault for as long as that helps, to reach objects that several rules bind.
fn repair(object: &mut Value, schema: &Value, ken: &Validator, generator: &mut Generator) {
    let mut faults = ken.validate(object).faults;
    for _ in 0..60 {
        let Some(fault) = faults.first() else { return };
        let steps = fault.path.steps();
        let near = &steps[..steps.len().saturating_sub(generator.random.usize(..4) / 3)];
        let pointer = near.iter().fold(String::new(), |pointer, step| match step {
            Step::Key(key) => pointer_to(&pointer, key),
            Step::Index(index) => format!("{pointer}/{index}"),
            Step::Each => panic!("the validator names every item"),
        });
        let mut trial = object.clone();
        generator.change(&mut trial, schema, &pointer, false);
        let remaining = ken.validate(&trial).faults;
        if remaining.len() <= faults.len() {
            (*object, faults) = (trial, remaining);
        }
    }
}

#[test]
fn verdicts_on_generated_objects_are_the_servers() {
    let Some(server) = Server::get() else { return };
    let definitions = definitions();
    let mut comparison = Comparison::default();
    definitions.iter().for_each(|definition| server.install(definition));
    for definition in &definitions {
        let spec = &definition["spec"];
        let ken = validator(server.version(), definition);
        let version =
            spec["versions"].as_array().unwrap().iter().rfind(|version| version["served"] == true).unwrap();
        let api_version =
            format!("{}/{}", spec["group"].as_str().unwrap(), version["name"].as_str().unwrap());
        let plural = spec["names"]["plural"].as_str().unwrap();
        let resource =
            Resource { api_version: &api_version, plural, namespaced: spec["scope"] == "Namespaced" };
        let schema = &version["schema"]["openAPIV3Schema"];
        let mut generator = Generator::new(setting("KEN_SEED", 1), schema);

        let mut current = Value::Null;
        for _ in 0..setting("KEN_MUTANTS", 600) as usize / definitions.len() {
            let is_fresh = current.is_null() || current.to_string().len() > LARGEST;
            let mut next = if is_fresh { generator.value(schema) } else { current.clone() };
            (next["apiVersion"], next["kind"]) = (json!(api_version), spec["names"]["kind"].clone());
            next["metadata"] =
                json!({"name": if generator.random.u8(..30) == 0 { "1.another-name" } else { "example" }});
            if generator.random.u8(..5) == 0 {
                leave_name_to_server(&mut next);
            }
            let manner = generator.random.u8(..3);
            generator.change(&mut next, schema, "", manner == 0);
            if is_fresh || manner == 1 {
                repair(&mut next, schema, &ken, &mut generator);
            }
            let verdict = server.dry_run(resource, &next);
            let report = ken.validate(&next);
            comparison.add(&verdict, &report, || next.to_string());
            assert!(
                report.unchecked.iter().all(|gap| gap.reason.contains("drops it")),
                "{:?}",
                report.unchecked
            );
            if verdict.is_ok() && report.is_valid() {
                current = next;
            }
        }
    }
    comparison.finish();
}
