//! Custom resources and their definitions.

mod definitions;
mod expressions;
mod generator;
mod messages;
mod objects;
mod texts;

use ken_validate::{KubeVersion, Report, Validator};
use serde_json::{Value, json};

use crate::server::Resource;

const API_VERSION: &str = "custom.ken.test/v1";

/// A cluster-scoped CRD whose `spec` has this schema.
fn crd(kind: &str, spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}s.custom.ken.test", kind.to_lowercase())},
        "spec": {
            "group": "custom.ken.test",
            "scope": "Cluster",
            "names": {"kind": kind, "plural": format!("{}s", kind.to_lowercase())},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": "example"}, "spec": spec})
}

fn resource(plural: &str) -> Resource<'_> {
    Resource { api_version: API_VERSION, plural, namespaced: false }
}

fn validator(version: KubeVersion, definition: &Value) -> Validator {
    let mut validator = Validator::new(version);
    assert!(validator.add_definition(definition));
    validator
}

/// ken's verdict on a `spec` with this schema.
fn judge(schema: Value, spec: Value) -> Report {
    validator(KubeVersion::default(), &crd("Thing", schema)).validate(&object("Thing", spec))
}

/// Counts verdicts, and keeps the stories of those on which ken and the server differ.
#[derive(Default)]
struct Comparison {
    valid: usize,
    invalid: usize,
    differences: Vec<String>,
}

impl Comparison {
    fn add(&mut self, server: &Result<(), String>, ken: &Report, case: impl FnOnce() -> String) {
        *if server.is_ok() { &mut self.valid } else { &mut self.invalid } += 1;
        match (server, ken.faults.first()) {
            (Ok(()), Some(fault)) => self.differences.push(format!("REFUSED {fault}\n    {}", case())),
            (Err(why), None) => self.differences.push(format!("MISSED {why:.500}\n    {}", case())),
            _ => {}
        }
    }

    #[track_caller]
    fn finish(self) {
        let Comparison { valid, invalid, differences } = self;
        println!("{valid} valid, {invalid} invalid, {} verdicts differ", differences.len());
        assert!(differences.is_empty(), "{}", differences.join("\n"));
        assert!(valid > 0 && invalid > 0);
    }
}
