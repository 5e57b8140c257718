//! Removes the empty values with which an apply would take ownership of a field by accident.
//!
//! In an apply, `replicas: null` takes the field from an autoscaler and `caBundle: ""` wipes what an injector wrote.
//! Flux drops such values by passing built-in kinds through their Go types.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_object::json::{entries, map_at, remove, text};
use serde_json::Value as Json;

use crate::KubeVersion;
use crate::catalog::{Catalog, Shape, Type};

/// Strings that the cluster fills in when they are empty. Elsewhere an empty string can have a meaning.
const ASSIGNED: [&str; 3] = ["clusterIP", "nodeName", "volumeName"];

/// Turns a manifest into what a Flux controller sends to the server.
pub fn normalise(object: &mut Json) {
    remove(object, &["status"]);
    remove(map_at(object, "metadata"), &["creationTimestamp"]);
    let catalog = Catalog::of(KubeVersion::default());
    let Some(kind) = catalog.kind(text(&object["apiVersion"]), text(&object["kind"])) else { return };
    drop_unset(object, &kind.ty);
    match kind.kind {
        "Secret" => fold_string_data(object),
        // Flux's Go types always send these maps. An apply that left one out would remove it, along with the
        // immutable values that the server has put there.
        "Job" => _ = map_at(map_at(map_at(object, "spec"), "template"), "metadata"),
        "Pod" => {
            for list in ["containers", "initContainers"] {
                let containers = map_at(object, "spec").get_mut(list).and_then(Json::as_array_mut);
                containers.into_iter().flatten().for_each(|container| _ = map_at(container, "resources"));
            }
        }
        _ => {}
    }
}

fn drop_unset(record: &mut Json, ty: &Type) {
    let Some(fields) = record.as_object_mut() else { return };
    fields.retain(|name, value| {
        let Some(field) = ty.field(name) else { return true };
        descend(value, &field.shape);
        match (&field.shape, &*value) {
            (Shape::Any, _) => true,
            (_, Json::Null) => false,
            (Shape::List(_), Json::Array(items)) => !items.is_empty(),
            // An object of no fixed shape is no Go map: a CRD's `subresources.status: {}` turns something on.
            (Shape::Map(inner), Json::Object(entries)) => {
                !entries.is_empty() || matches!(**inner, Shape::Any)
            }
            (Shape::Bytes, Json::String(text)) => !text.is_empty(),
            (_, Json::String(text)) => !(text.is_empty() && ASSIGNED.contains(&field.name)),
            _ => true,
        }
    });
}

fn descend(value: &mut Json, shape: &Shape) {
    match (shape, value) {
        (Shape::Object(ty), value) => drop_unset(value, ty),
        (Shape::List(inner), Json::Array(items)) => items.iter_mut().for_each(|item| descend(item, inner)),
        (Shape::Map(inner), Json::Object(entries)) => {
            entries.values_mut().for_each(|entry| descend(entry, inner))
        }
        _ => {}
    }
}

/// The server stores `stringData` as `data`, so a key that was applied there could never be removed.
fn fold_string_data(secret: &mut Json) {
    for (key, value) in entries(&remove(secret, &["stringData"]).unwrap_or_default()) {
        map_at(secret, "data")[key] = BASE64.encode(text(value)).into();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn normalised(api_version: &str, kind: &str, mut object: Json) -> Json {
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        normalise(&mut object);
        ["apiVersion", "kind", "metadata"].iter().for_each(|key| drop(remove(&mut object, &[key])));
        object
    }

    #[test]
    fn only_what_means_nothing_is_dropped() {
        let pod = json!({"spec": {"volumes": [{"name": "a", "emptyDir": {}}], "nodeSelector": {}, "tolerations": []}});
        let deployment = json!({"spec": {"replicas": null, "paused": false, "template": pod}, "status": {}});
        let pod = json!({"spec": {"volumes": [{"name": "a", "emptyDir": {}}]}});
        assert_eq!(
            normalised("apps/v1", "Deployment", deployment),
            json!({"spec": {"paused": false, "template": pod}})
        );

        let claim = json!({"spec": {"storageClassName": "", "volumeName": ""}});
        assert_eq!(
            normalised("v1", "PersistentVolumeClaim", claim),
            json!({"spec": {"storageClassName": ""}})
        );
        let hooks = json!({"webhooks": [{"clientConfig": {"caBundle": ""}}]});
        let hooks = normalised("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", hooks);
        assert_eq!(hooks, json!({"webhooks": [{"clientConfig": {}}]}));

        let schema =
            json!({"openAPIV3Schema": {"items": {}, "default": null, "properties": {"a": {"default": []}}}});
        let crd = json!({"spec": {"versions": [{"subresources": {"status": {}}, "schema": schema}]}});
        assert_eq!(normalised("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd.clone()), crd);
        assert_eq!(normalised("apps/v1", "ControllerRevision", json!({"data": {}})), json!({"data": {}}));

        let custom = json!({"spec": {"a": null, "b": []}});
        assert_eq!(normalised("a.test/v1", "Secret", custom.clone()), custom);
    }

    #[test]
    fn string_data_wins_over_data() {
        let secret = json!({"data": {"a": "YQ==", "b": ""}, "stringData": {"a": "b", "c": ""}});
        assert_eq!(normalised("v1", "Secret", secret), json!({"data": {"a": "Yg==", "b": "", "c": ""}}));
    }
}
