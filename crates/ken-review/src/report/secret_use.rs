//! Which secrets there are, where they come from, and what uses them.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::html::{Html, alert, aside, html, lines, listed};
use super::model::{Item, Model, namespace_cell};
use ken_object::json::text;

pub const HEADINGS: [&str; 4] = ["Secret", "Namespace", "Comes from", "Used by"];

#[derive(Default)]
struct Secret<'a> {
    origins: Vec<Html>,
    /// Each user by its index, with the first field that names the secret.
    users: BTreeMap<usize, (&'a Item<'a>, String)>,
}

pub fn rows(model: &Model) -> Vec<Vec<Html>> {
    let mut secrets: BTreeMap<(&str, &str), Secret> = BTreeMap::new();
    for item in &model.items {
        let made = made_by(item, model);
        if let Some((name, origin)) = &made {
            secrets.entry((item.namespace(), name)).or_default().origins.push(origin.clone());
        }
        references(&item.data, "", "", &mut |path, namespace, name| {
            if !name.is_empty() && made.as_ref().is_none_or(|(own, _)| *own != name) {
                let secret = secrets.entry((namespace.unwrap_or(item.namespace()), name)).or_default();
                secret.users.entry(item.index).or_insert_with(|| (item, model.secrets.scrub(path)));
            }
        });
    }
    let or_else =
        |items: Vec<Html>, otherwise| if items.is_empty() { aside(otherwise) } else { lines(items) };
    let row = |((namespace, name), Secret { origins, users }): ((&str, &str), Secret)| {
        let users = users
            .values()
            .map(|(item, path)| html!("{} {}", item.link(path, item.name()), aside(item.kind())));
        vec![
            html!("{}", name),
            namespace_cell(namespace),
            or_else(origins, "Not defined here: it must already be in the cluster"),
            or_else(users.collect(), "Nothing in this report"),
        ]
    };
    secrets.into_iter().map(row).collect()
}

/// The name of the Secret that an object is or leads to, and how.
fn made_by<'a>(item: &'a Item, model: &Model) -> Option<(&'a str, Html)> {
    let name_at = |path| item.at(path).as_str().unwrap_or(item.name());
    Some(match (item.object.identity().group, item.kind()) {
        ("", "Secret") => {
            let keys = ["data", "stringData"].into_iter().filter_map(|field| item.at(field).as_object());
            let origin = match model.secrets.scrub(&listed(keys.flat_map(|values| values.keys()))).as_str() {
                "" => item.link("", "Defined here, without values"),
                keys => html!(
                    "{} {}",
                    item.link("", alert("Part of this configuration")),
                    aside(format!("holds {keys}"))
                ),
            };
            (item.name(), origin)
        }
        ("external-secrets.io", "ExternalSecret") => {
            let store = format!("The outside store {}", text(item.at("spec.secretStoreRef.name")));
            (name_at("spec.target.name"), item.link("spec.secretStoreRef", store))
        }
        ("bitnami.com", "SealedSecret") => (item.name(), item.link("spec", "Kept here in encrypted form")),
        ("cert-manager.io", "Certificate") => (
            name_at("spec.secretName"),
            item.link("spec.issuerRef", "A certificate that the cluster obtains"),
        ),
        _ => return None,
    })
}

/// Visits each field below `value` that names a Secret, going by the names that Kubernetes and most CRDs use.
fn references<'a>(
    value: &'a Json,
    path: &str,
    key: &str,
    visit: &mut impl FnMut(&str, Option<&'a str>, &'a str),
) {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    match value {
        Json::String(name) if ends_with(&["ecretName", "existingSecret"]) => visit(path, None, name),
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                references(item, &format!("{path}[{index}]"), key, visit);
            }
        }
        Json::Object(fields) => {
            let endings = ["ecretRef", "ecretKeyRef", "secret", "imagePullSecrets", "certificateRefs"];
            if ends_with(&endings) || path.starts_with("secrets[") || value["kind"] == "Secret" {
                visit(path, value["namespace"].as_str(), text(&value["name"]));
            }
            for (key, field) in
                fields.iter().filter(|(key, _)| !["labels", "annotations"].contains(&key.as_str()))
            {
                let inner = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                references(field, &inner, key, visit);
            }
        }
        _ => {}
    }
}
