//! Finds the objects that a Flux object refers to, among those that go to the same cluster.

use std::collections::HashMap;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken::Json;
use ken_object::json::{self, entries, text};
use ken_object::{Identity, Object};

/// An object as others refer to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// Its kind.
    pub kind: String,
    /// Its namespace, which may be empty.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl Key {
    /// The key with these parts.
    pub fn new(kind: &str, namespace: &str, name: &str) -> Key {
        Key { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    /// The key of `object`.
    pub fn of(object: &Object) -> Key {
        let Identity { kind, namespace, name, .. } = object.identity();
        Key::new(kind, namespace, name)
    }

    /// What `reference` in `holder` refers to. Without a namespace of its own, it has that of its holder.
    pub fn referred(reference: &Json, holder: &Json) -> Key {
        let namespace = reference["namespace"].as_str().unwrap_or(json::namespace(holder));
        Key::new(text(&reference["kind"]), namespace, text(&reference["name"]))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Identity { group: "", kind: &self.kind, namespace: &self.namespace, name: &self.name }.fmt(formatter)
    }
}

/// Some objects, by kind and name.
pub struct Index<'a>(HashMap<(&'a str, &'a str), Vec<&'a Object>>);

impl<'a> Index<'a> {
    /// An index of `objects`.
    pub fn of(objects: impl IntoIterator<Item = &'a Object>) -> Index<'a> {
        let mut index = HashMap::<_, Vec<_>>::new();
        for object in objects {
            index.entry((object.kind(), json::name(&object.data))).or_default().push(object);
        }
        Index(index)
    }

    /// The object with this key. An empty namespace is not decided yet, and so matches any.
    pub fn find(&self, key: &Key) -> Option<&'a Object> {
        let index: &HashMap<(&str, &str), Vec<&'a Object>> = &self.0;
        let namesakes = index.get(&(key.kind.as_str(), key.name.as_str()))?;
        let in_namespace =
            |wanted: &str| namesakes.iter().find(|object| json::namespace(&object.data) == wanted);
        let anywhere = if key.namespace.is_empty() { namesakes.first() } else { None };
        in_namespace(&key.namespace).or_else(|| in_namespace("")).or(anywhere).copied()
    }

    /// The objects of one kind, in no order.
    pub fn of_kind(&self, kind: &str) -> Vec<&'a Object> {
        self.0.iter().filter(|((own, _), _)| *own == kind).flat_map(|(_, objects)| objects).copied().collect()
    }
}

/// The keys of a ConfigMap or a Secret, each with its text. An encrypted or binary value has none.
pub fn data_of(object: &Object) -> Vec<(&str, Option<String>)> {
    let is_encrypted = ken_object::sops::is_encrypted(&object.data);
    let fields = [("data", object.kind() == "Secret"), ("stringData", false)];
    let values = fields.into_iter().flat_map(|(field, is_encoded)| {
        entries(&object.data[field]).map(move |(key, value)| {
            let value = match text(value) {
                written if is_encrypted && written.starts_with("ENC[") => None,
                written if is_encoded => decoded(written),
                written => Some(written.to_owned()),
            };
            (key.as_str(), value)
        })
    });
    values.collect()
}

/// As [`data_of`], for the `binaryData` of a ConfigMap, which may well be text.
pub fn binary_data_of(object: &Object) -> impl Iterator<Item = (&str, Option<String>)> {
    entries(&object.data["binaryData"]).map(|(key, value)| (key.as_str(), decoded(text(value))))
}

fn decoded(encoded: &str) -> Option<String> {
    String::from_utf8(BASE64.decode(encoded).ok()?).ok()
}
