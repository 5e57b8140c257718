//! Gathers the secret values that [`Secrets`] then finds copies of.

use ken_source::FieldPath;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::fields::Field;
use super::known::{Known, Values};
use super::names::Secrecy;
use super::{Secrets, references, shapes, values};
use crate::Object;

/// Makes [`Secrets`] from objects, and from values that a host knows to be secret.
#[derive(Default)]
pub struct SecretsBuilder {
    certain: Values,
    /// Values that are secret only if no Secret, nor a key in one, is called so.
    doubtful: FxHashSet<String>,
    secret_names: FxHashSet<String>,
    /// The names and namespaces of objects, which are shown in any case.
    shown: FxHashSet<String>,
    places: Vec<u32>,
}

impl SecretsBuilder {
    /// Adds the secrets in `object`, and the places that set them. Tells which of its fields hold them.
    pub fn add_object(&mut self, object: &Object) -> Vec<FieldPath> {
        self.add_equal_objects(&[object])
    }

    /// As [`SecretsBuilder::add_object`] for objects with equal data, of which only one has to be searched.
    pub fn add_equal_objects(&mut self, objects: &[&Object]) -> Vec<FieldPath> {
        let Some(first) = objects.first() else { return Vec::new() };
        let identity = first.identity();
        self.shown.extend(identity.name.split('/').chain([identity.namespace]).map(str::to_owned));
        if identity.kind.ends_with("Secret") {
            self.secret_names.insert(identity.name.to_owned());
        }
        let paths = self.add_data(&first.data);
        for path in &paths {
            self.places.extend(objects.iter().map(|object| object.place_of(path).start));
        }
        paths
    }

    /// Adds the secrets in any data, and tells which of its fields hold them.
    pub fn add_data(&mut self, data: &Json) -> Vec<FieldPath> {
        let mut paths = Vec::new();
        self.search(Field::root(data), &mut Vec::new(), &mut paths);
        paths
    }

    /// Adds a value that is secret whatever it looks like, such as a connection detail.
    pub fn add_value(&mut self, value: &str) {
        self.certain.add(value);
        self.add_shapes(value);
    }

    /// Adds what is secret in the argument `-D name=value`.
    pub fn add_argument(&mut self, name: &str, value: &str) {
        self.add_data(&Object::of_argument(name, value).data);
    }

    pub fn build(mut self) -> Secrets {
        for value in self.doubtful.difference(&self.secret_names) {
            self.certain.add(value);
        }
        self.certain.remove(&self.shown);
        self.places.sort_unstable();
        Secrets { known: Known::new(self.certain), secret_names: self.secret_names, places: self.places }
    }

    /// `way` holds the fields between the root and `field`.
    fn search<'a>(&mut self, field: Field<'a>, way: &mut Vec<Field<'a>>, paths: &mut Vec<FieldPath>) {
        self.secret_names.extend(references::names_in(field).map(str::to_owned));
        way.push(field);
        match field.value {
            Json::Object(fields) => {
                fields.iter().for_each(|(key, value)| self.search(field.entry(key, value), way, paths));
            }
            Json::Array(items) => {
                (0..items.len()).for_each(|index| self.search(field.item(index), way, paths))
            }
            _ if self.add_scalar(field) => paths.push(way[1..].iter().map(|field| field.step()).collect()),
            _ => {}
        }
        way.pop();
    }

    /// Tells whether `field` holds a secret.
    fn add_scalar(&mut self, field: Field<'_>) -> bool {
        let Some(text) = field.text() else { return false };
        let is_secret = field.secrecy.covers(&text);
        if is_secret && field.secrecy >= Secrecy::Credential {
            self.certain.add(&text);
        } else if is_secret {
            self.add_doubtful(&text);
        }
        field.value.is_string() && self.add_shapes(&text) || is_secret
    }

    fn add_shapes(&mut self, text: &str) -> bool {
        let parts = shapes::find(text);
        for part in &parts {
            self.add_doubtful(&text[part.clone()]);
        }
        !parts.is_empty()
    }

    /// The password of `postgres://postgres:postgres@db` is masked there, but the word is not masked everywhere.
    fn add_doubtful(&mut self, value: &str) {
        if !values::is_plain_word(value) {
            self.doubtful.insert(value.to_owned());
        }
    }
}
