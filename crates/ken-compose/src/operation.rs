//! Operations: pipelines that run once, with no XR, and apply their resources to objects that others own.

use std::collections::HashSet;
use std::rc::Rc;

use ken::gate::{Candidate, Gate, Verdict};
use ken::{Diagnostic, Limits, Rules};
use ken_function::proto::ResourceSelector;
use ken_function::proto::resource_selector::Match;
use ken_object::json::{entries, has_labels, name, namespace, path, set, text, title, type_of};
use ken_object::{Findings, Object};
use ken_validate::codes::MISSING_FIELD;
use serde_json::{Value as Json, json};

use crate::codes::BAD_COMPOSE_INPUT;
use crate::names::stand_in_name;
use crate::output::condition;
use crate::read::composite::{Composite, Role};
use crate::read::composition::Composition;

/// The requirement under which each step gets the resource that set its Operation off.
pub const WATCHED: &str = "ops.crossplane.io/watched-resource";

/// Whether `data` is an Operation, a CronOperation or a WatchOperation.
pub fn is_operation(data: &Json) -> bool {
    let (api_version, kind) = type_of(data);
    api_version.starts_with("ops.crossplane.io/")
        && ["Operation", "CronOperation", "WatchOperation"].contains(&kind)
}

/// The Operations that `template` stands for. A WatchOperation makes one for each object in `cluster` that it watches.
pub fn started_by(template: &Composition, cluster: &[Rc<Object>], findings: &mut Findings) -> Vec<Composite> {
    let written = &template.object.data;
    let operation = |own_name: String, watched: Option<Rc<Object>>| {
        let spec =
            written["spec"].get("operationTemplate").map_or(&written["spec"], |template| &template["spec"]);
        let data = json!({
            "apiVersion": written["apiVersion"],
            "kind": "Operation",
            "metadata": {"name": own_name},
            "spec": spec,
        });
        let written = Rc::new(template.object.holding(data.clone()));
        Composite { data, written, definition: None, role: Role::Operation { watched } }
    };
    if written["kind"] != "WatchOperation" {
        return vec![operation(template.name().to_owned(), None)];
    }
    let watch = &written["spec"]["watch"];
    let mut seen = HashSet::new();
    let watched = cluster.iter().filter(|object| {
        type_of(&object.data) == type_of(watch)
            && ["", namespace(&object.data)].contains(&text(&watch["namespace"]))
            && has_labels(&object.data, entries(&watch["matchLabels"]).map(|(key, value)| (key, text(value))))
            && seen.insert(title(&object.data))
    });
    let prefix = format!("{}-", template.name());
    let operations: Vec<_> = watched
        .map(|object| operation(stand_in_name(&prefix, &title(&object.data)), Some(Rc::clone(object))))
        .collect();
    if operations.is_empty() {
        let error = Diagnostic::error(BAD_COMPOSE_INPUT, format!("{} has nothing to watch", title(written)));
        let place = template.object.place_of(&path(["spec", "watch"]));
        findings.add(error.at(place, "").hint("pass an object that fits with --watched-resource"));
    }
    operations
}

/// The selector that finds exactly the `watched` object.
pub fn selector_of(watched: &Json) -> ResourceSelector {
    ResourceSelector {
        api_version: text(&watched["apiVersion"]).to_owned(),
        kind: text(&watched["kind"]).to_owned(),
        r#match: Some(Match::MatchName(name(watched).to_owned())),
        namespace: Some(namespace(watched).to_owned()).filter(|namespace| !namespace.is_empty()),
    }
}

/// The Operation as the output has it, once it has applied the `resources`.
pub fn finished<'a>(operation: &Json, resources: impl Iterator<Item = &'a Json>) -> Json {
    let reference = |resource: &Json| {
        let mut reference =
            json!({"apiVersion": resource["apiVersion"], "kind": resource["kind"], "name": name(resource)});
        if !namespace(resource).is_empty() {
            set(&mut reference, &["namespace"], namespace(resource));
        }
        reference
    };
    json!({
        "apiVersion": operation["apiVersion"],
        "kind": operation["kind"],
        "metadata": operation["metadata"],
        "status": {
            "appliedResourceRefs": resources.map(reference).collect::<Vec<_>>(),
            "conditions": [condition("Succeeded", "True", "PipelineSuccess", "")],
        },
    })
}

/// Takes a resource of an Operation through a `gate` for parts of objects, and asks for what any apply needs.
pub fn admit(gate: &mut Gate, candidate: Candidate, limits: Limits) -> Vec<Diagnostic> {
    gate.admit(candidate);
    let object = candidate.object;
    let lacks = |field: &str| {
        let message = format!("an Operation applies it as it is, so it needs `metadata.{field}`");
        vec![Diagnostic::error(MISSING_FIELD, message).at(object.place(), "")]
    };
    match gate.validator().is_namespaced(object.api_version(), object.kind()) {
        _ if name(&object.data).is_empty() => lacks("name"),
        Some(true) if namespace(&object.data).is_empty() => lacks("namespace"),
        // A gate for parts of objects silently passes a kind with no schema, so check that kind in full.
        _ if !gate.validator().has_schema(object.api_version(), object.kind()) => {
            Verdict::of(candidate, gate.validator(), Rules::Full, limits).faults
        }
        _ => Vec::new(),
    }
}
