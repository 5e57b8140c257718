//! The defaults of pods and their templates.

use ken_object::json::{entries, field, list, text};
use serde_json::{Map, Value, json};

use super::edit::{fill, fill_each, items_mut, put};
use crate::syntax::quantity::Quantity;

/// The defaults that a Pod has and a template does not.
pub(super) fn pod(pod: &mut Value) {
    let Some(spec) = pod.get_mut("spec") else { return };
    fill(spec, "enableServiceLinks", true);
    let is_on_host = *field(spec, "hostNetwork") == true;
    for containers in ["/containers", "/initContainers"] {
        for container in items_mut(spec, containers) {
            if let Some(resources) = container.get_mut("resources") {
                request_limits(resources);
            }
            if is_on_host {
                for port in items_mut(container, "/ports") {
                    fill(port, "hostPort", field(port, "containerPort").clone());
                }
            }
        }
    }
    whole_pod_resources(spec);
    if field(spec, "terminationGracePeriodSeconds").as_i64().is_some_and(i64::is_negative) {
        put(spec, "terminationGracePeriodSeconds", 1);
    }
}

fn request_limits(resources: &mut Value) {
    let limits = field(resources, "limits").clone();
    fill_each(resources, "requests", &limits);
}

/// Fills in the pod-level resources of a pod that sets some. Its huge page limits default to those of its containers.
/// If it then has limits, its requests default to the containers' total, or else to those limits.
fn whole_pod_resources(spec: &mut Value) {
    let own = field(spec, "resources");
    if own["limits"].is_null() && own["requests"].is_null() {
        return;
    }
    let is_open_page_size = |name: &str| name.starts_with("hugepages-") && own["requests"][name].is_null();
    let limits = totals(spec, "limits", is_open_page_size);
    let requests = totals(spec, "requests", |name| matches!(name, "cpu" | "memory"));
    let Some(resources) = spec.get_mut("resources") else { return };
    fill_each(resources, "limits", &limits);
    if !field(resources, "limits").is_null() {
        fill_each(resources, "requests", &requests);
        request_limits(resources);
    }
}

/// The `limits` or `requests` of all containers together, for the resources that are wanted.
fn totals(spec: &Value, bound: &str, is_wanted: impl Fn(&str) -> bool) -> Value {
    // A container has a handful of resources, and each total takes a pass over all containers.
    const MOST_RESOURCES: usize = 16;
    let containers = list(&spec["containers"]);
    let init_containers = list(&spec["initContainers"]);
    let amounts = containers
        .iter()
        .chain(init_containers)
        .flat_map(|container| entries(&container["resources"][bound]));
    let mut totals = Map::new();
    for (name, written) in amounts.filter(|(name, _)| is_wanted(name)) {
        if totals.len() < MOST_RESOURCES && !totals.contains_key(name) {
            let amount = |container: &Value| {
                Quantity::from_json(&container["resources"][bound][name]).unwrap_or_default()
            };
            let init_amounts = init_containers.iter().map(|container| (container, amount(container)));
            let total = peak(init_amounts, containers.iter().map(amount));
            totals.insert(name.clone(), total.canonical(text(written)).into());
        }
    }
    totals.into()
}

/// The peak use of a resource by a pod's containers. Sidecars keep running, and other init containers run one at a
/// time.
pub(crate) fn peak<'a>(
    init_containers: impl Iterator<Item = (&'a Value, Quantity)>,
    containers: impl Iterator<Item = Quantity>,
) -> Quantity {
    let mut sidecars = Quantity::default();
    let mut starting = Quantity::default();
    for (container, amount) in init_containers {
        let now = sidecars + amount;
        starting = starting.max(now);
        if container["restartPolicy"] == "Always" {
            sidecars = now;
        }
    }
    starting.max(containers.fold(sidecars, |sum, more| sum + more))
}

/// `serviceAccount` is the old name of `serviceAccountName`, and the server keeps the two equal.
pub(super) fn spec(spec: &mut Value) {
    fill(spec, "serviceAccountName", field(spec, "serviceAccount").clone());
    put(spec, "serviceAccount", field(spec, "serviceAccountName").clone());
}

/// A volume with no source is an empty folder.
pub(super) fn volume(volume: &mut Value) {
    if entries(volume).all(|(key, _)| key == "name") {
        put(volume, "emptyDir", json!({}));
    }
}

/// An image is pulled each time if its tag is `latest`, as it is when it has neither a tag nor a digest.
pub(super) fn pull_policy(record: &mut Value, image_key: &str, policy_key: &str) {
    let image = text(field(record, image_key));
    let (tagged, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    let is_latest = match tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
        Some((repository, tag)) => tag == "latest" && is_repository(repository),
        None => digest.is_none() && is_repository(tagged),
    };
    fill(record, policy_key, if is_latest { "Always" } else { "IfNotPresent" });
}

/// Whether the server can read this as an image's name. One that it cannot read has no tag at all.
fn is_repository(name: &str) -> bool {
    let is_host = |first: &str| {
        let (host, port) = first.split_once(':').unwrap_or((first, "0"));
        let is_label = |label: &str| is_joined(label, char::is_ascii_alphanumeric, &["-"]);
        crate::syntax::is_digits(port) && host.split('.').all(is_label)
    };
    let is_step = |step: &str| {
        is_joined(
            step,
            |letter| letter.is_ascii_lowercase() || letter.is_ascii_digit(),
            &["-", ".", "_", "__"],
        )
    };
    let path = name.split_once('/').filter(|(first, _)| is_host(first)).map_or(name, |(_, path)| path);
    path.len() <= 255 && path.split('/').all(is_step)
}

/// Whether `text` is runs of letters with one of `separators` between them. A dash may repeat.
fn is_joined(text: &str, is_letter: fn(&char) -> bool, separators: &[&str]) -> bool {
    let is_letter = |letter: char| is_letter(&letter);
    let is_separator = |gap: &str| gap.trim_matches('-').is_empty() || separators.contains(&gap);
    text.starts_with(is_letter) && text.ends_with(is_letter) && text.split(is_letter).all(is_separator)
}
