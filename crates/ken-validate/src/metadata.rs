//! The rules for `metadata`, which all kinds share.

use std::borrow::Cow;

use ken_object::json::text;
use serde_json::Value;

use crate::catalog::{Catalog, Shape};
use crate::findings::Findings;
use crate::node::Node;
use crate::shape::Walk;
use crate::syntax::{Form, is_digits, names};
use crate::{KubeVersion, Report, codes, warnings};
use ken_source::FieldPath;

const ANNOTATION_BYTES: usize = 256 << 10;
const STANDARD_FINALIZERS: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];

pub(crate) const OWNED_FINALIZER: Form = Form::name(
    "a finalizer's name",
    "a name under a domain, such as \"example.com/cleanup\", or \"kubernetes\", \"orphan\" or \"foregroundDeletion\"",
    |text| STANDARD_FINALIZERS.contains(&text) || (text.contains('/') && names::is_qualified(text)),
);

const RESOURCE_VERSION: Form =
    Form::value("a resource version", "the digits that the server gave the object", |text| {
        is_digits(text) && text.parse::<u64>().is_ok()
    });

/// The ways in which kinds differ about their metadata.
#[derive(Clone, Copy)]
pub(crate) struct Conventions {
    pub(crate) name: &'static Form,
    pub(crate) finalizer: &'static Form,
    /// Whether the server overwrites `generation`, so that any value is accepted.
    pub(crate) counts_generations: bool,
    /// Whether the server adds a suffix to `generateName`. If not, it is taken as the whole name.
    pub(crate) generates_names: bool,
}

/// Checks the `metadata` of a custom resource, types included.
pub(crate) fn check_custom(object: &Value, namespaced: bool, version: KubeVersion, report: &mut Report) {
    let findings = Findings::new(version);
    let metadata = Node::root(object, "", &findings).get("metadata");
    check_types(metadata.value(), &findings);
    let conventions = Conventions {
        name: &names::SUBDOMAIN,
        finalizer: &names::QUALIFIED,
        counts_generations: true,
        generates_names: true,
    };
    check(metadata, namespaced, conventions);
    warnings::check_custom_metadata(metadata);
    findings.finish(object, &FieldPath::default(), report);
    if is_created(object) {
        return;
    }
    // An apply clears these fields of a custom resource before it validates them.
    report.faults.retain(|fault| {
        let is_wiped = |key| fault.path == FieldPath::from_iter(["metadata", key]);
        fault.code != codes::INVALID_VALUE
            || !["creationTimestamp", "deletionTimestamp"].into_iter().any(is_wiped)
    });
}

/// Checks the `metadata`, found at `at`, of an object inside a custom resource. It needs no name.
pub(crate) fn check_embedded(value: &Value, at: &FieldPath, version: KubeVersion, report: &mut Report) {
    let findings = Findings::new(version);
    let metadata = Node::root(value, "metadata", &findings);
    check_types(value, &findings);
    metadata.get("name").filled().is(&names::PATH_SEGMENT);
    check_prefix(metadata.get("generateName"), &names::PATH_SEGMENT);
    let conventions = Conventions {
        name: &names::PATH_SEGMENT,
        finalizer: &names::QUALIFIED,
        counts_generations: false,
        generates_names: true,
    };
    check_all_but_names(metadata, true, conventions);
    findings.finish(value, at, report);
}

/// The part of [`check_embedded`] that holds even where the server applies no rules.
pub(crate) fn check_embedded_types(value: &Value, at: &FieldPath, version: KubeVersion, report: &mut Report) {
    let findings = Findings::new(version);
    check_types(value, &findings);
    findings.finish(value, at, report);
}

fn check_types(metadata: &Value, findings: &Findings) {
    if let Some(ty) =
        Catalog::of(findings.version).type_named("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta")
    {
        Walk::new(findings, false).value(metadata, "metadata", &Shape::Object(ty));
    }
}

pub(crate) fn check(metadata: Node<'_>, namespaced: bool, conventions: Conventions) {
    let name = metadata.get("name");
    let prefix = metadata.get("generateName").filled();
    check_prefix(prefix, conventions.name);
    if name.is_filled() || !prefix.is_set() {
        name.required().is(conventions.name);
    } else if conventions.generates_names && !(conventions.name.accepts)(&generated_name(prefix.text())) {
        prefix.report(prefix.malformed(conventions.name, prefix.text(), "cannot start"));
    }
    if name.is_filled() {
        check_for_apply(metadata);
    }
    check_all_but_names(metadata, namespaced, conventions);
}

/// What an apply refuses, and a create lets through.
fn check_for_apply(metadata: Node<'_>) {
    metadata.get("resourceVersion").filled().is(&RESOURCE_VERSION);
    // The server ignores `managedFields` that it cannot decode.
    let managed = metadata.get("managedFields");
    if managed.is_set() && managed.items().all(|entry| entry.value().is_object()) {
        let fault = managed.fault(codes::FORBIDDEN_FIELD, "cannot be set in an object that is applied");
        managed.report(fault.on_key().with_hint("remove it: the server keeps this record itself"));
    }
}

/// Whether `object` leaves its name to the server. An apply needs a name, so such an object can only be created.
pub(crate) fn is_created(object: &Value) -> bool {
    let has = |key: &str| !text(&object["metadata"][key]).is_empty();
    has("generateName") && !has("name")
}

/// The field that names an object, and the name that comes of it.
pub(crate) fn name_of(metadata: Node<'_>) -> (Node<'_>, Cow<'_, str>) {
    match (metadata.get("name"), metadata.get("generateName")) {
        (name, prefix) if !name.is_filled() && prefix.is_filled() => {
            (prefix, generated_name(prefix.text()).into())
        }
        (name, _) => (name, name.text().into()),
    }
}

/// A name like the one that the server makes from `generateName`.
pub(crate) fn generated_name(prefix: &str) -> String {
    format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(58)])
}

fn check_prefix(prefix: Node<'_>, form: &Form) {
    let is_only_dots = form.what == names::PATH_SEGMENT.what && matches!(prefix.text(), "." | "..");
    let has_separator = prefix.text().contains(['/', '%']);
    if prefix.is_filled() && !is_only_dots && (has_separator || !names::is_prefix_of(form, prefix.text())) {
        prefix.report(prefix.malformed(form, prefix.text(), "cannot start"));
    }
}

fn check_all_but_names(metadata: Node<'_>, namespaced: bool, conventions: Conventions) {
    for field in metadata.fields() {
        match field.name() {
            "namespace" if namespaced => _ = field.filled().is(&names::DNS_LABEL),
            "generation" if !conventions.counts_generations => _ = field.at_least(0),
            "labels" => check_labels(field),
            "annotations" => check_annotations(field),
            "ownerReferences" => check_owners(field),
            "finalizers" => {
                field.each_is(conventions.finalizer);
                if field.contains("orphan") && field.contains("foregroundDeletion") {
                    field.invalid("cannot hold both \"orphan\" and \"foregroundDeletion\"");
                }
            }
            _ => {}
        }
    }
}

/// The metadata in a template of a claim, whose name and owner are not the template's to choose.
pub(crate) fn check_template(metadata: Node<'_>) {
    for field in metadata.fields() {
        match field.name() {
            "labels" => check_labels(field),
            "annotations" => check_annotations(field),
            "ownerReferences" | "finalizers" | "managedFields" | "deletionGracePeriodSeconds" => {
                field.forbidden("in a claim's template")
            }
            _ => field.filled().forbidden("in a claim's template"),
        }
    }
}

pub(crate) fn check_labels(labels: Node<'_>) {
    for label in labels.entries() {
        label.key_is(&names::LABEL_KEY).is(&names::LABEL_VALUE);
    }
}

pub(crate) fn check_annotations(annotations: Node<'_>) {
    let sizes = annotations
        .entries()
        .map(|annotation| annotation.key_is(&names::ANNOTATION_KEY).name().len() + annotation.text().len());
    annotations.max_size(sizes.sum(), ANNOTATION_BYTES, "bytes");
}

fn check_owners(owners: Node<'_>) {
    for owner in owners.items() {
        owner.require(&["kind", "name", "uid"]);
        let api_version = owner.get("apiVersion").required();
        match names::group_and_version(api_version.text()) {
            None | Some((_, "")) if api_version.is_set() => {
                api_version.invalid("must be VERSION or GROUP/VERSION")
            }
            Some(("", "v1")) if owner.get("kind").text() == "Event" => owner.invalid("cannot be an Event"),
            _ => {}
        }
    }
    let mut controllers = owners.items().filter(|owner| owner.get("controller").is_true());
    let Some(first) = controllers.next() else { return };
    // A create drops an owner that repeats another exactly.
    for other in controllers.filter(|other| other.value() != first.value()) {
        other.get("controller").invalid("can be true for only one owner");
    }
}
