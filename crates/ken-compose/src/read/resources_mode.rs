//! A Composition of Crossplane 1 with `spec.resources`, as the pipeline that does the same.

use ken_object::json::{path, remove, set};
use serde_json::{Value as Json, json};

use super::composition::{Form, StoredStep};

/// Whether a Composition with this `spec` has resources in place of a pipeline.
pub fn is_used(spec: &Json) -> bool {
    spec["mode"] == "Resources"
        || spec["mode"].is_null() && spec["pipeline"].is_null() && !spec["resources"].is_null()
}

/// A step for the environment if there is one, and a step for the resources.
pub fn steps(spec: &Json) -> Vec<StoredStep> {
    let step = |name: &str, input: Json, form, place| StoredStep {
        data: json!({"step": name, "functionRef": {"name": "crossplane"}, "input": input}),
        form,
        path: place,
        source_span: Default::default(),
    };
    let mut environment = spec["environment"].clone();
    let mut input = json!({"resources": spec["resources"], "patchSets": spec["patchSets"]});
    if let Some(patches) = remove(&mut environment, &["patches"]) {
        set(&mut input, &["environment", "patches"], patches);
    }
    let mut steps = Vec::new();
    if !environment.is_null() {
        let input = json!({"spec": environment});
        steps.push(step("spec.environment", input, Form::Environment, path(["spec", "environment"])));
    }
    steps.push(step("spec.resources", input, Form::Resources, path(["spec"])));
    steps
}
