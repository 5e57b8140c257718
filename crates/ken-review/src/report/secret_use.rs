//! Which secrets there are, where they come from, and what uses them.

use std::collections::{BTreeMap, BTreeSet};

use ken_object::json::{entries, list, text};
use ken_object::sops;
use serde_json::Value as Json;

use super::html::{Html, ToHtml, alert, aside, html, lines, listed};
use super::model::{Item, Model, full_name};

/// The headings of the table of secrets.
pub const HEADINGS: [&str; 4] = ["Secret", "Holds", "Comes from", "Used by"];

#[derive(Default)]
struct Secret<'a> {
    /// The secret's keys, each with its place in an outside store if it has one.
    contents: Vec<Html>,
    origins: Vec<Html>,
    /// The objects that use the secret, by their positions.
    users: BTreeMap<usize, User<'a>>,
}

struct User<'a> {
    item: &'a Item<'a>,
    /// The first field that names the secret.
    path: String,
    /// The keys that the object names, each with the variable that it is read into.
    keys: BTreeSet<String>,
}

/// An object that is a Secret, or leads to one.
struct Maker<'a> {
    namespace: &'a str,
    name: &'a str,
    origin: Html,
    contents: Vec<Html>,
}

/// A row for each secret.
pub fn rows(model: &Model) -> Vec<Vec<Html>> {
    let mut secrets: BTreeMap<(&str, &str), Secret> = BTreeMap::new();
    for item in &model.items {
        let mut made = None;
        if let Some(Maker { namespace, name, origin, contents }) = Maker::of(item) {
            made = Some((namespace, name));
            let secret = secrets.entry((namespace, name)).or_default();
            secret.origins.push(origin);
            secret.contents.extend(contents);
        }
        references(&item.data, "", "", &mut |path, namespace, name| {
            let key = (namespace.unwrap_or(item.namespace()), name);
            if !name.is_empty() && made != Some(key) {
                let user = || User { item, path: path.to_owned(), keys: BTreeSet::new() };
                let user = secrets.entry(key).or_default().users.entry(item.index).or_insert_with(user);
                user.keys.extend(key_at(item, path));
            }
        });
    }
    let or_else =
        |items: Vec<Html>, otherwise| if items.is_empty() { aside(otherwise) } else { lines(items) };
    let cite = |User { item, path, keys }: &User| {
        if keys.is_empty() {
            item.cite(path)
        } else {
            html!("{} {}", item.cite(path), aside(format!("reads {}", listed(keys))))
        }
    };
    let row = |((namespace, name), Secret { contents, origins, users }): ((&str, &str), Secret)| {
        vec![
            html!("{} {}", full_name(namespace, name), aside("secret")),
            or_else(contents, "Not known"),
            or_else(origins, "Not defined here: it must already be in the cluster"),
            or_else(users.values().map(cite).collect(), "Nothing in this report"),
        ]
    };
    secrets.into_iter().map(row).collect()
}

/// Whether `item` is a Secret whose values anyone can read from the output.
pub fn has_readable_values(item: &Item) -> bool {
    let mut values = ["data", "stringData"].into_iter().flat_map(|field| entries(item.unmasked(field)));
    item.is("", "Secret")
        && !sops::is_encrypted(&item.object.data)
        && values.any(|(_, value)| !text(value).is_empty() && !text(value).starts_with("${"))
}

/// The key that the reference at `path` names, as in `password as DB_PASSWORD`.
fn key_at(item: &Item, path: &str) -> Option<String> {
    let key = item.at(path)["key"].as_str()?;
    match path.strip_suffix(".valueFrom.secretKeyRef").and_then(|variable| item.at(variable)["name"].as_str())
    {
        Some(variable) if variable != key => Some(format!("{key} as {variable}")),
        _ => Some(key.to_owned()),
    }
}

impl<'a> Maker<'a> {
    fn of(item: &'a Item) -> Option<Maker<'a>> {
        let named = |path, origin, contents| {
            Some(Maker {
                namespace: item.namespace(),
                name: item.at(path).as_str().unwrap_or(item.name()),
                origin,
                contents,
            })
        };
        let keys = |fields: &[&str]| -> Vec<Html> {
            fields.iter().flat_map(|field| entries(item.at(field))).map(|(key, _)| key.to_html()).collect()
        };
        let identity = item.object.identity();
        match (identity.group, identity.kind) {
            ("", "Secret") => {
                let origin = if sops::is_encrypted(&item.object.data) {
                    "Kept here in encrypted form".to_html()
                } else if has_readable_values(item) {
                    alert("Part of this configuration, not encrypted")
                } else {
                    "Defined here, without values".to_html()
                };
                named("metadata.name", item.link("", origin), keys(&["data", "stringData"]))
            }
            ("external-secrets.io", "ExternalSecret") => {
                let store = format!("The outside store {}", text(item.at("spec.secretStoreRef.name")));
                named("spec.target.name", item.link("spec.secretStoreRef", store), fetched(item))
            }
            ("bitnami.com", "SealedSecret") => named(
                "metadata.name",
                item.link("spec", "Kept here in encrypted form"),
                keys(&["spec.encryptedData"]),
            ),
            ("cert-manager.io", "Certificate") => {
                let origin = item.link("spec.issuerRef", "Obtained by the cluster");
                named("spec.secretName", origin, vec!["A certificate and its private key".to_html()])
            }
            _ => {
                let path = "spec.writeConnectionSecretToRef";
                Some(Maker {
                    namespace: item.at(path)["namespace"].as_str().unwrap_or(item.namespace()),
                    name: item.at(path)["name"].as_str()?,
                    origin: item.cite(path),
                    contents: vec!["How to connect to that resource".to_html()],
                })
            }
        }
    }
}

/// What an ExternalSecret fetches, each with its path in the store.
fn fetched(item: &Item) -> Vec<Html> {
    let mut contents = Vec::new();
    for (position, entry) in list(item.at("spec.data")).iter().enumerate() {
        let remote = &entry["remoteRef"];
        let property = remote["property"].as_str().map(|property| format!(", field {property}"));
        let place = aside(format!("from {}{}", text(&remote["key"]), property.unwrap_or_default()));
        contents.push(html!(
            "{} {}",
            item.link(&format!("spec.data[{position}]"), text(&entry["secretKey"])),
            place
        ));
    }
    for path in item.each("spec.dataFrom") {
        let entry = item.at(&path);
        let words = match (entry["extract"]["key"].as_str(), entry["find"]["path"].as_str()) {
            (Some(key), _) => format!("Everything in {key}"),
            (_, Some(folder)) => format!("What a search finds under {folder}"),
            _ if entry["find"].is_object() => "What a search of the store finds".to_owned(),
            _ => "Values that the cluster makes up".to_owned(),
        };
        contents.push(item.link(&path, words));
    }
    contents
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
