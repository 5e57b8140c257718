//! The annotations by which Kustomize, kpt and Helm know a resource when it comes back.

use serde_json::{Map, Value as Json};

const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
const IDS: [&str; 4] = [
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/annotations-migration-resource-id",
    "config.k8s.io/id",
    "kustomize.config.k8s.io/id",
];
const EARLIER_NAMES: &str = "internal.config.kubernetes.io/previous";
const HELM_FILE: &str = "postrenderer.helm.sh/postrender-filename";

fn is_tracking(key: &str) -> bool {
    key.starts_with("internal.config.kubernetes.io/")
        || [&INDEX[..], &PATH, &IDS, &[HELM_FILE]].iter().any(|keys| keys.contains(&key))
}

fn annotation<'a>(data: &'a Json, key: &str) -> Option<&'a Json> {
    data.get("metadata")?.get("annotations")?.get(key)
}

/// The annotations, which are created if absent. Returns `None` if something other than a map is in their place.
fn annotations_mut(data: &mut Json) -> Option<&mut Map<String, Json>> {
    ["metadata", "annotations"].into_iter().try_fold(data.as_object_mut()?, |parent, key| {
        let child = parent.entry(key).or_insert(Json::Null);
        if child.is_null() {
            *child = Map::new().into();
        }
        child.as_object_mut()
    })
}

/// Whether the caller has given the resource an index or an id.
pub fn is_numbered(data: &Json) -> bool {
    INDEX.iter().chain(&IDS).any(|key| annotation(data, key).is_some())
}

/// A resource as a program sees it. In krm-kcl each has an index, so programs count on finding annotations.
pub fn numbered(data: &Json, position: usize) -> Json {
    let mut shown = data.clone();
    if !is_numbered(data)
        && let Some(annotations) = annotations_mut(&mut shown)
    {
        annotations.extend(INDEX.map(|key| (key.to_owned(), position.to_string().into())));
    }
    shown
}

/// Takes out what [`numbered`] put in, also where a program has copied it, as into a pod template.
pub fn remove_numbers(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(remove_numbers),
        Json::Object(map) => map.retain(|key, child| {
            let is_empty = |child: &Json| child.as_object().is_some_and(Map::is_empty);
            let was_empty = is_empty(child);
            remove_numbers(child);
            let is_emptied =
                !was_empty && is_empty(child) && ["annotations", "metadata"].contains(&key.as_str());
            !is_emptied && !INDEX.contains(&key.as_str())
        }),
        _ => {}
    }
}

/// What tells this resource from the others, even after it is renamed.
pub fn mark(data: &Json) -> Option<String> {
    let values = || INDEX.iter().chain(&PATH).chain(&IDS).map(|key| annotation(data, key).cloned());
    is_numbered(data).then(|| values().collect::<Json>().to_string())
}

/// Gives back the annotations that a program lost by replacing them all.
pub fn restore(data: &mut Json, before: &Json) {
    let known = before["metadata"]["annotations"].as_object().into_iter().flatten();
    for (key, value) in known.filter(|(key, _)| is_tracking(key)) {
        if let Some(annotations) = annotations_mut(data) {
            annotations.entry(key).or_insert_with(|| value.clone());
        }
    }
}

/// A copy of a resource must not pass for the resource itself, nor take over references to its earlier names.
pub fn remove_ids(data: &mut Json) {
    if let Some(annotations) = data.pointer_mut("/metadata/annotations").and_then(Json::as_object_mut) {
        annotations.retain(|key, _| !IDS.contains(&key.as_str()) && !key.starts_with(EARLIER_NAMES));
    }
}

/// Whether the resource is marked as local configuration.
pub fn is_local(data: &Json) -> bool {
    annotation(data, "config.kubernetes.io/local-config").is_some_and(|value| value != "false")
}

/// The file that holds a resource, and its position there.
pub fn file(data: &Json) -> Option<(&str, u64)> {
    let first = |keys: [&str; 2]| keys.into_iter().find_map(|key| annotation(data, key)?.as_str());
    Some((first(PATH)?, first(INDEX).and_then(|index| index.parse().ok()).unwrap_or(0)))
}
