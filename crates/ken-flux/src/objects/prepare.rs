//! From a render to the objects to apply: each with its namespace and its owner's labels, in order.

use ken_validate::normalise;
use serde_json::Value as Json;

use super::{Desired, order};
use crate::api::{Inventory, Key, NAME_LABEL, NAMESPACE_LABEL, Run, Target, reason};
use crate::cluster::{Cluster, Error, Resource};
use crate::failure::Failure;
use ken_object::json::{list, map_at, meta, remove, text};

/// The identity that a manifest gives its object.
pub fn target_of(object: &Json) -> Target {
    let key = Key::new(meta(object, "namespace"), meta(object, "name"));
    Target::new(text(&object["apiVersion"]), text(&object["kind"]), key)
}

/// The objects as the controller applies them.
pub async fn prepare(rendered: Vec<Json>, run: &Run, cluster: &Cluster) -> Result<Vec<Desired>, Failure> {
    let mut objects = place(rendered, run, cluster).await?;
    for Desired { body, .. } in &mut objects {
        normalise(body);
        let labels = map_at(map_at(body, "metadata"), "labels");
        labels[NAME_LABEL] = run.metadata.name.as_str().into();
        labels[NAMESPACE_LABEL] = run.metadata.namespace.as_str().into();
    }
    objects.sort_by(|a, b| order::key(&a.target).cmp(&order::key(&b.target)));
    Ok(objects)
}

/// The objects as the program wrote them, each with its namespace and the run's `commonMetadata`.
pub async fn place(rendered: Vec<Json>, run: &Run, cluster: &Cluster) -> Result<Vec<Desired>, Failure> {
    let defined: Vec<_> = rendered.iter().flat_map(defined_by).collect();
    let mut objects = Vec::new();
    let mut seen = Inventory::default();
    let wrong = |message: String| Failure::new(reason::COMPILE_FAILED, message);
    for mut body in rendered {
        let mut target = target_of(&body);
        if target.name.is_empty() {
            let kind = &target.kind;
            return Err(wrong(format!("a {kind} has no `metadata.name`; `generateName` cannot be applied")));
        }
        let unplaced = |error| Failure::request(reason::APPLY_FAILED, target_of(&body), &error);
        let Target { group, version, kind, .. } = &target;
        let in_render = defined.iter().find(|(defined_group, resource)| {
            defined_group == group && resource.version == *version && resource.kind == *kind
        });
        let resource = match in_render {
            Some((_, resource)) => resource.clone(),
            None => {
                let served = cluster.resource(group, version, kind).await;
                served.and_then(|resource| resource.ok_or(Error::NotServed)).map_err(unplaced)?
            }
        };
        if !resource.is_namespaced {
            target.namespace.clear();
        } else if target.namespace.is_empty() {
            target.namespace = run.target_namespace().to_owned();
        }
        if seen.contains(&target) {
            return Err(wrong(format!("{target} is in the output twice, once its namespace is settled")));
        }
        seen.insert(&target);
        let path = resource.path_of(&target).map_err(unplaced)?;
        set_metadata(map_at(&mut body, "metadata"), &target, run);
        objects.push(Desired { target, path, body });
    }
    Ok(objects)
}

/// The group and the resource of each version that an object serves, if it is a CRD.
pub fn defined_by(object: &Json) -> Vec<(String, Resource)> {
    if !target_of(object).is_crd() {
        return Vec::new();
    }
    let spec = &object["spec"];
    let resource = |version: &Json| Resource {
        version: text(&version["name"]).to_owned(),
        kind: text(&spec["names"]["kind"]).to_owned(),
        plural: text(&spec["names"]["plural"]).to_owned(),
        is_namespaced: spec["scope"] == "Namespaced",
    };
    let served = list(&spec["versions"]).iter().filter(|version| version["served"] == true);
    served.map(|version| (text(&spec["group"]).to_owned(), resource(version))).collect()
}

fn set_metadata(metadata: &mut Json, target: &Target, run: &Run) {
    match target.namespace.as_str() {
        "" => drop(remove(metadata, &["namespace"])),
        namespace => metadata["namespace"] = namespace.into(),
    }
    let common = &run.spec.common_metadata;
    for (place, pairs) in [("labels", &common.labels), ("annotations", &common.annotations)] {
        for (name, value) in pairs {
            map_at(metadata, place)[name] = value.as_str().into();
        }
    }
}
