//! Annotations of a pod that the server itself reads.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::Pod;
use crate::codes;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::paths::DESCENDING;

const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_OF_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";

const COST: Form = Form::value("a deletion cost", "a 32-bit integer with no '+' or leading zero", |text| {
    text.parse::<i32>().is_ok() && (text == "0" || !text.starts_with(['+', '0']))
});
const TOLERATIONS: Form = Form::value("a list of tolerations", "a JSON list of objects", |text| {
    serde_json::from_str::<Option<Vec<Map<String, Value>>>>(text).is_ok()
});
const SECCOMP_PROFILE: Form = Form::value(
    "a seccomp profile",
    "runtime/default, docker/default, unconfined or localhost/PATH",
    |text| {
        matches!(text, "runtime/default" | "docker/default" | "unconfined")
            || text.strip_prefix("localhost/").is_some_and(DESCENDING.accepts)
    },
);
const APP_ARMOR_PROFILE: Form =
    Form::value("an AppArmor profile", "runtime/default, unconfined or localhost/NAME", |text| {
        matches!(text, "" | "runtime/default" | "unconfined") || text.starts_with("localhost/")
    });

pub(super) fn check(pod: Pod<'_>) {
    let containers = LazyCell::new(|| {
        pod.all_containers()
            .map(|container| (container.get("name").text(), container))
            .collect::<FxHashMap<_, _>>()
    });
    for annotation in pod.metadata.get("annotations").entries() {
        let key = annotation.name();
        if key == "controller.kubernetes.io/pod-deletion-cost" {
            annotation.is(&COST);
        } else if key == "kubernetes.io/config.mirror" {
            pod.spec.get("nodeName").required_when("for a mirror pod");
        } else if key == "scheduler.alpha.kubernetes.io/tolerations" {
            annotation.filled().is(&TOLERATIONS);
        } else if key == SECCOMP_OF_POD {
            agree(annotation.is(&SECCOMP_PROFILE), pod.spec.get("securityContext").get("seccompProfile"));
        } else if let Some(name) = key.strip_prefix(SECCOMP_OF_CONTAINER) {
            annotation.is(&SECCOMP_PROFILE);
            if let Some(container) = containers.get(name) {
                agree(annotation, container.get("securityContext").get("seccompProfile"));
            }
        } else if let Some(name) = key.strip_prefix(APP_ARMOR) {
            annotation.is(&APP_ARMOR_PROFILE);
            let Some(container) = containers.get(name) else {
                annotation.report(annotation.fault(codes::DANGLING_REFERENCE, "names no container").on_key());
                continue;
            };
            // A Pod's annotation is copied into its container, where it overrides the pod's profile.
            let is_copied = !pod.is_template && annotation.is_filled();
            let inherited = if is_copied {
                None
            } else {
                pod.spec.get("securityContext").get("appArmorProfile").if_set()
            };
            if let Some(profile) =
                container.get("securityContext").get("appArmorProfile").if_set().or(inherited)
            {
                agree(annotation, profile);
            }
        }
    }
}

/// An annotation and the field that replaced it must name one profile.
fn agree(annotation: Node<'_>, profile: Node<'_>) {
    let has_known_type = matches!(profile.get("type").text(), "Unconfined" | "RuntimeDefault" | "Localhost");
    if has_known_type && !names_profile(annotation, profile) {
        annotation.invalid(format_args!("must name the same profile as `{}`", profile.name()));
    }
}

/// Whether an annotation for seccomp or AppArmor says the same as the field `profile`.
pub(crate) fn names_profile(annotation: Node<'_>, profile: Node<'_>) -> bool {
    let text = annotation.text();
    match profile.get("type").text() {
        "Unconfined" => text == "unconfined",
        "RuntimeDefault" => matches!(text, "runtime/default" | "docker/default"),
        "Localhost" => text.strip_prefix("localhost/") == Some(profile.get("localhostProfile").text()),
        _ => false,
    }
}
