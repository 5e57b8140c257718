//! What Crossplane adds to the desired state, in the form in which `crossplane render` shows it.

use ken_function::proto::{self, Ready, Severity, Status};
use serde_json::{Value as Json, json};

use crate::names::{CLAIM_NAME, CLAIM_NAMESPACE, COMPOSITE, RENDER_API, RESOURCE_NAME};
use crate::pipeline::Run;
use crate::read::composite::Composite;
use ken_object::json::{list, name, namespace, remove, set, text};

/// Conditions must have a time. This one keeps the output the same from run to run.
const CONDITION_TIME: &str = "2024-01-01T00:00:00Z";
/// No function can set these.
const SYSTEM_CONDITIONS: [&str; 5] = ["Ready", "Synced", "Healthy", "UpToDate", "Responsive"];

/// A desired resource with the name, namespace, labels and owner that Crossplane gives it.
pub fn composed_resource(key: &str, desired: &Json, observed: Option<&Json>, composite: &Composite) -> Json {
    let mut resource = desired.clone();
    // What exists keeps its name and its place.
    if let Some(observed) = observed.filter(|observed| !name(observed).is_empty()) {
        ken_object::json::remove(&mut resource, &["metadata", "generateName"]);
        for field in ["name", "generateName", "namespace"] {
            if let Some(value) = observed["metadata"][field].as_str().filter(|value| !value.is_empty()) {
                set(&mut resource, &["metadata", field], value);
            }
        }
    }
    let is_unset = |field: &str| resource["metadata"][field].is_null() || resource["metadata"][field] == "";
    if is_unset("name") && is_unset("generateName") {
        set(&mut resource, &["metadata", "generateName"], format!("{}-", composite.root_name()));
    }
    if !namespace(&composite.data).is_empty() {
        set(&mut resource, &["metadata", "namespace"], namespace(&composite.data));
    }
    set(&mut resource, &["metadata", "annotations", RESOURCE_NAME], key);
    set(&mut resource, &["metadata", "labels", COMPOSITE], composite.root_name());
    for (label, value) in
        [CLAIM_NAMESPACE, CLAIM_NAME].into_iter().zip(composite.claim().into_iter().flatten())
    {
        set(&mut resource, &["metadata", "labels", label], value);
    }
    let uid = text(&composite.data["metadata"]["uid"]);
    let owner = json!({
        "apiVersion": composite.data["apiVersion"],
        "kind": composite.data["kind"],
        "name": name(&composite.data),
        "uid": uid,
        "controller": true,
        "blockOwnerDeletion": true,
    });
    upsert(&mut resource, ["metadata", "ownerReferences"], owner, |other| text(&other["uid"]) == uid);
    resource
}

/// The XR as the output shows it: what the last step desired, with its identity and conditions.
pub fn composite(run: &Run, composite: &Composite) -> Json {
    let mut shown = run.steps.last().map(|step| step.composite.clone()).unwrap_or_default();
    for field in ["apiVersion", "kind"] {
        set(&mut shown, &[field], composite.data[field].clone());
    }
    set(&mut shown, &["metadata", "name"], name(&composite.data));
    match namespace(&composite.data) {
        "" => drop(remove(&mut shown, &["metadata", "namespace"])),
        home => set(&mut shown, &["metadata", "namespace"], home),
    }
    let given = run.steps.iter().flat_map(|step| &step.conditions);
    let given = given.filter(|custom| !SYSTEM_CONDITIONS.contains(&custom.r#type.as_str())).map(|custom| {
        let status = match custom.status() {
            Status::ConditionTrue => "True",
            Status::ConditionFalse => "False",
            Status::ConditionUnknown | Status::ConditionUnspecified => "Unknown",
        };
        condition(&custom.r#type, status, &custom.reason, custom.message())
    });
    for condition in [readiness(run)].into_iter().chain(given) {
        let kind = condition["type"].clone();
        upsert(&mut shown, ["status", "conditions"], condition, |other| other["type"] == kind);
    }
    shown
}

/// A step's result as a document of the output.
pub fn result(step: &str, result: &proto::Result) -> Json {
    let severity = match Severity::try_from(result.severity) {
        Ok(known) => known.as_str_name().to_owned(),
        Err(_) => result.severity.to_string(),
    };
    json!({"apiVersion": RENDER_API, "kind": "Result", "step": step, "severity": severity, "message": result.message})
}

/// The final context as a document of the output.
pub fn context(run: &Run) -> Json {
    json!({"apiVersion": RENDER_API, "kind": "Context", "fields": run.context})
}

fn readiness(run: &Run) -> Json {
    let unready = run.desired.resources.iter().filter(|(_, resource)| resource.ready() != Ready::True);
    let unready: Vec<&str> = unready.map(|(key, _)| key.as_str()).collect();
    let ready = run.desired.composite.as_ref().map_or(Ready::Unspecified, |composite| composite.ready());
    let named = match (ready, &unready[..]) {
        (Ready::True, _) | (Ready::Unspecified, []) => {
            return condition("Ready", "True", "Available", "");
        }
        (Ready::False, _) => return condition("Ready", "False", "Creating", ""),
        (_, [first, second, third]) => format!("{first}, {second}, and {third}"),
        (_, [first, second, third, more @ ..]) => {
            format!("{first}, {second}, {third}, and {} more", more.len())
        }
        (_, few) => few.join(", "),
    };
    condition("Ready", "False", "Creating", &format!("Unready resources: {named}"))
}

/// A condition with a fixed time. An empty `message` is left out.
pub fn condition(kind: &str, status: &str, reason: &str, message: &str) -> Json {
    let mut condition =
        json!({"type": kind, "status": status, "reason": reason, "lastTransitionTime": CONDITION_TIME});
    if !message.is_empty() {
        set(&mut condition, &["message"], message);
    }
    condition
}

/// Puts `item` in the place of the first that `is_same` in a list, or else at its end.
fn upsert(object: &mut Json, [parent, field]: [&str; 2], item: Json, is_same: impl Fn(&Json) -> bool) {
    let present = &object[parent][field];
    if !present.is_null() && !present.is_array() {
        return;
    }
    let mut items = list(present).to_vec();
    match items.iter_mut().find(|other| is_same(other)) {
        Some(same) => *same = item,
        None => items.push(item),
    }
    set(object, &[parent, field], items);
}
