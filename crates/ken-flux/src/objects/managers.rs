//! Takes over the fields that kubectl or kustomize-controller set, so that the next apply removes those that the
//! program lacks.

use ken_object::flux::{KCL, Switch};
use serde_json::{Value as Json, json};

use crate::api::FIELD_MANAGER;
use ken_object::json::{LAST_APPLIED, entries, list, meta, text};

/// The merge patch of `managedFields` that takes the fields over, or `None` if there is nothing to take over.
pub fn take_over(live: &Json, desired: &Json, also_displaced: &[String]) -> Option<Json> {
    if KCL.has(Switch::MERGE, live) || KCL.has(Switch::MERGE, desired) {
        return None;
    }
    let mut metadata = json!({});
    let has_last_applied = |object: &Json| !object["metadata"]["annotations"][LAST_APPLIED].is_null();
    if has_last_applied(live) && !has_last_applied(desired) {
        metadata["annotations"] = json!({LAST_APPLIED: null});
    }

    let is_own = |entry: &Json| entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply";
    let gives_way = |entry: &Json| {
        let manager = text(&entry["manager"]);
        text(&entry["subresource"]).is_empty()
            && (KCL.displaces(manager, live) || also_displaced.iter().any(|start| manager.starts_with(start)))
    };
    let all = list(&live["metadata"]["managedFields"]);
    let (displaced, others): (Vec<_>, Vec<_>) =
        all.iter().filter(|entry| !is_own(entry)).partition(|entry| gives_way(entry));
    if let Some(first) = displaced.first() {
        let mut own = all.iter().find(|entry| is_own(entry)).unwrap_or(first).clone();
        own["manager"] = FIELD_MANAGER.into();
        own["operation"] = "Apply".into();
        displaced.iter().for_each(|entry| unite(&mut own["fieldsV1"], &entry["fieldsV1"]));
        metadata["managedFields"] = others.into_iter().cloned().chain([own]).collect();
    }
    entries(&metadata).next()?;
    metadata["resourceVersion"] = meta(live, "resourceVersion").into();
    Some(json!({"metadata": metadata}))
}

/// Adds one set of fields to another. A field itself is `{}` when it stands alone, and `.` among its children.
fn unite(set: &mut Json, other: &Json) {
    let is_leaf = |node: &Json| entries(node).next().is_none();
    if !set.is_object() {
        *set = json!({});
    }
    for (name, theirs) in entries(other) {
        match set.get_mut(name) {
            None => set[name] = theirs.clone(),
            Some(ours) => {
                let keeps_itself = is_leaf(ours) != is_leaf(theirs);
                unite(ours, theirs);
                if keeps_itself {
                    ours["."] = json!({});
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_gives_way_and_controllers_do_not() {
        let entry = |manager: &str, operation: &str, fields: Json| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": fields}});
        let own = entry(FIELD_MANAGER, "Apply", json!({"f:a": {}}));
        let scaler = entry("scaler", "Update", json!({"f:replicas": {}}));
        let edit = entry("kubectl-edit", "Update", json!({"f:a": {"f:b": {}}, "f:c": {}}));
        let live = json!({"metadata": {"resourceVersion": "7", "managedFields": [own, scaler, edit]}});
        let united = entry(FIELD_MANAGER, "Apply", json!({"f:a": {".": {}, "f:b": {}}, "f:c": {}}));
        let patch = json!({"metadata": {"resourceVersion": "7", "managedFields": [scaler, united]}});
        assert_eq!(take_over(&live, &json!({}), &[]).as_ref(), Some(&patch));

        assert_eq!(take_over(&patch, &json!({}), &[]), None);
        assert!(take_over(&patch, &json!({}), &["scaler".into()]).is_some());
        let merges = json!({"metadata": {"labels": {"krm.kcl.dev.fluxcd/ssa": "merge"}}});
        assert_eq!(take_over(&live, &merges, &[]), None);
    }
}
