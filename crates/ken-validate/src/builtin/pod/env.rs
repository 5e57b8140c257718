//! Environment variables, and the references to a pod's own fields that they share with volumes.

use crate::checks::{Names, only_one};
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{self, ANNOTATION_KEY, DATA_KEY, LABEL_KEY, SUBDOMAIN};
use crate::syntax::paths::NO_BACKSTEP;
use crate::syntax::quantity::Quantity;

const VARIABLE: Form = Form::name("a variable's name", "printable ASCII without '='", |text| {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'=')
});

const FIELDS_IN_VARIABLES: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
pub(super) const FIELDS_IN_FILES: &[&str] =
    &["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];
const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];
const BYTE_DIVISORS: &[&str] =
    &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

/// Checks one environment variable. `empty_dirs` names the volumes from which it may be read.
pub(super) fn variable(variable: Node<'_>, empty_dirs: &Names<'_>) {
    variable.get("name").required().is(&VARIABLE);
    let Some(from) = variable.get("valueFrom").if_set() else { return };
    if variable.get("value").is_filled() {
        from.forbidden("together with `value`");
    }
    let kept = from
        .fields()
        .filter(|source| source.name() != "fileKeyRef" || source.behind(Gate::EnvFiles).is_set());
    let Some(source) = only_one(kept) else {
        return from.needs_one_of(&["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"]);
    };
    match source.name() {
        // The old name of `spec.nodeName`.
        "fieldRef" if source.get("fieldPath").text() == "spec.host" => _ = api_version(source),
        "fieldRef" => field_reference(source, FIELDS_IN_VARIABLES),
        "resourceFieldRef" => resource_reference(source),
        "configMapKeyRef" | "secretKeyRef" => {
            source.get("name").required().is(&SUBDOMAIN);
            source.get("key").required().is(&DATA_KEY);
        }
        "fileKeyRef" => {
            source.get("volumeName").required().among(empty_dirs, "`emptyDir` volume of the pod");
            source.get("path").required().is(&NO_BACKSTEP);
            source.get("key").required().is(&VARIABLE);
        }
        _ => {}
    }
}

pub(super) fn source(source: Node<'_>) {
    source.get("prefix").is(&VARIABLE);
    if let Some(reference) = source.exactly_one(&["configMapRef", "secretRef"]) {
        let name = reference.get("name").required();
        if !names::is_prefix_of(&SUBDOMAIN, name.text()) {
            name.is(&SUBDOMAIN);
        }
    }
}

fn api_version(reference: Node<'_>) -> Node<'_> {
    reference.get("apiVersion").filled().one_of(&["v1"])
}

pub(super) fn field_reference(reference: Node<'_>, allowed: &[&str]) {
    api_version(reference);
    let path = reference.get("fieldPath").required();
    let (form, key) = match path.text().strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => (&LABEL_KEY, key),
        Some(("metadata.annotations", key)) => (&ANNOTATION_KEY, key),
        _ if path.is_set() && !allowed.contains(&path.text()) => {
            let hint = "one label is metadata.labels['KEY'], and one annotation metadata.annotations['KEY']";
            let fault = path.unsupported(allowed);
            return path.report(if fault.suggestion.is_some() { fault } else { fault.with_hint(hint) });
        }
        _ => return,
    };
    if !(form.accepts)(key) {
        path.report(path.malformed(form, key, "does not hold"));
    }
}

pub(super) fn resource_reference(reference: Node<'_>) {
    let resource = reference.get("resource").required();
    let name = resource.text();
    if !name.starts_with("limits.hugepages-") && !name.starts_with("requests.hugepages-") {
        resource.one_of(RESOURCES);
    }
    let divisor = reference.get("divisor");
    let allowed = if name.ends_with(".cpu") { &["1", "1m"] } else { BYTE_DIVISORS };
    // The server compares canonical forms, so 1000 is 1k but 1024 is not 1Ki.
    let is_same = |unit: &&str| {
        let has_notation =
            unit.ends_with('i') == divisor.text().ends_with('i') && !divisor.text().contains('e');
        Quantity::parse(unit) == Some(divisor.quantity()) && (has_notation || *unit == "1")
    };
    if divisor.quantity() != Quantity::default() && !allowed.iter().any(is_same) {
        divisor.report(divisor.unsupported(allowed));
    }
}
