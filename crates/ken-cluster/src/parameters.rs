//! Finds the other objects that admission policies read: their parameters, and the annotations of Namespaces.
//!
//! Only the objects that a binding selects are asked for, and never a Secret. If one holds a secret it stays out too.
//! Each binding says in an annotation whether all that its policy reads was recorded, or else why not.

use std::collections::BTreeMap;

use ken_object::json::{self, entries, list, text};
use ken_object::{Object, Secrets};
use ken_source::{Diagnostic, Span};
use ken_validate::{PARAMETERS_ANNOTATION, PARAMETERS_RECORDED};
use serde_json::Value as Json;

use crate::codes::NOT_RECORDED;
use crate::snapshot::{Source, identified};
use crate::{Result, api};

/// Annotations that hold a copy of their whole object.
const COPIES: [&str; 3] =
    [ken_object::json::LAST_APPLIED, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/// The objects to record, each cut down to what policies read of it.
pub(crate) struct Parameters {
    pub objects: Vec<Json>,
    pub namespaces: Vec<Json>,
    /// A warning for each binding that cannot be checked.
    pub warnings: Vec<Diagnostic>,
}

/// What a binding selects, or why that cannot be recorded.
type Selected = std::result::Result<Vec<Json>, String>;

/// Reads the parameters of `bindings`, and gives each binding its annotation.
pub(crate) fn collect(
    source: &Source,
    policies: &[Json],
    bindings: &mut [Json],
    namespaces: &[Json],
) -> Result<Parameters> {
    let keeps_annotations = policies.iter().any(reads_namespace_annotations);
    let (namespaces, is_any_withheld) = cut_down_namespaces(namespaces, keeps_annotations);
    let mut objects = BTreeMap::new();
    let mut warnings = Vec::new();
    for binding in bindings {
        let Some(policy) = policies.iter().find(|policy| binding["spec"]["policyName"] == json::name(policy))
        else {
            continue;
        };
        let selected = if is_any_withheld && reads_namespace_annotations(policy) {
            Err("it reads the annotations of Namespaces, and one of those holds a secret".to_owned())
        } else {
            select(source, policy, &binding["spec"]["paramRef"])?
        };
        let state = match selected {
            Ok(selected) => {
                for object in selected {
                    let identity = [
                        json::group(&object),
                        text(&object["kind"]),
                        json::namespace(&object),
                        json::name(&object),
                    ];
                    let kept: &mut Json = objects.entry(identity.map(str::to_owned)).or_default();
                    // Of two policies with one parameter, only one may read its annotations.
                    if kept["metadata"]["annotations"].is_null() {
                        *kept = object;
                    }
                }
                PARAMETERS_RECORDED.to_owned()
            }
            Err(why) => {
                let message = format!(
                    "the policy `{}` will be listed as not checked for the binding `{}`: {why}",
                    json::name(policy),
                    json::name(binding)
                );
                warnings.push(Diagnostic::warning(NOT_RECORDED, message));
                why
            }
        };
        json::set(binding, &["metadata", "annotations", PARAMETERS_ANNOTATION], state);
    }
    Ok(Parameters { objects: objects.into_values().collect(), namespaces, warnings })
}

fn select(source: &Source, policy: &Json, reference: &Json) -> Result<Selected> {
    let (api_version, kind) = json::type_of(&policy["spec"]["paramKind"]);
    if kind.is_empty() || reference.is_null() {
        return Ok(Ok(Vec::new()));
    }
    if kind == "Secret" {
        return Ok(Err("its parameter is a Secret, which no snapshot records".to_owned()));
    }
    let Some((resource, is_namespaced)) = api::find(&source.api, &source.crds, api_version, kind) else {
        return Ok(Err(format!("the cluster does not serve its parameter, {kind} in {api_version}")));
    };
    let selector = match text(&reference["name"]) {
        "" => ("labelSelector", label_query(&reference["selector"])),
        name => ("fieldSelector", format!("metadata.name={}", escaped(name))),
    };
    // With no namespace, the parameter is in that of the object which is judged.
    let namespace = if is_namespaced { text(&reference["namespace"]) } else { "" };
    let found = source.kubectl.list(resource, namespace, &[(selector.0, &selector.1)])?;
    let expressions = policy["spec"].to_string();
    let mut kept = Vec::new();
    for object in &found {
        if object.get("status").is_some() && reads_status(&expressions) {
            return Ok(Err("it reads the status of its parameter, which no snapshot records".to_owned()));
        }
        let keys = entries(object).map(|(key, _)| key.as_str()).filter(|key| *key != "status");
        let mut parameter = identified(object, &keys.collect::<Vec<_>>());
        if expressions.contains("annotations") {
            copy_annotations(object, &mut parameter);
        }
        if holds_secret(&parameter) {
            return Ok(Err(format!("its parameter, {}, holds a secret", json::title(object))));
        }
        kept.push(parameter);
    }
    Ok(Ok(kept))
}

fn reads_status(expressions: &str) -> bool {
    ["params.status", "params.?status", "params['status']"].iter().any(|read| expressions.contains(read))
}

fn reads_namespace_annotations(policy: &Json) -> bool {
    let expressions = policy["spec"].to_string();
    expressions.contains("namespaceObject") && expressions.contains("annotations")
}

/// Reduces Namespaces to what policies read. The flag tells whether one lost its annotations because of a secret
/// among them.
fn cut_down_namespaces(namespaces: &[Json], keeps_annotations: bool) -> (Vec<Json>, bool) {
    let mut is_any_withheld = false;
    let mut kept = Vec::new();
    for namespace in namespaces {
        let mut short = identified(namespace, &[]);
        if keeps_annotations && copy_annotations(namespace, &mut short) && holds_secret(&short) {
            json::remove(&mut short, &["metadata", "annotations"]);
            is_any_withheld = true;
        }
        kept.push(short);
    }
    (kept, is_any_withheld)
}

/// Copies all annotations but [`COPIES`], and tells whether there were any.
fn copy_annotations(from: &Json, to: &mut Json) -> bool {
    let mut has_any = false;
    for (key, value) in
        entries(&from["metadata"]["annotations"]).filter(|(key, _)| !COPIES.contains(&key.as_str()))
    {
        json::set(to, &["metadata", "annotations", key], value.clone());
        has_any = true;
    }
    has_any
}

/// Whether a diff or a report would mask any of `data`.
fn holds_secret(data: &Json) -> bool {
    let object = Object::new(data.clone(), |_| Span::NONE);
    Secrets::of([&object]).mask(data) != *data
}

/// A label selector as a request spells it: `team=shop,tier in (db,web)`.
fn label_query(selector: &Json) -> String {
    let labels = entries(&selector["matchLabels"]).map(|(key, value)| format!("{key}={}", text(value)));
    let expressions = list(&selector["matchExpressions"]).iter().map(|expression| {
        let key = text(&expression["key"]);
        let values = list(&expression["values"]).iter().map(text).collect::<Vec<_>>().join(",");
        match text(&expression["operator"]) {
            "In" => format!("{key} in ({values})"),
            "NotIn" => format!("{key} notin ({values})"),
            "DoesNotExist" => format!("!{key}"),
            _ => key.to_owned(),
        }
    });
    labels.chain(expressions).collect::<Vec<_>>().join(",")
}

/// A value as a field selector spells it.
fn escaped(value: &str) -> String {
    value.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=")
}
