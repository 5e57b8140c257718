//! The objects that invariants are called with.

use std::cell::OnceCell;

use ken_eval::value::{Dict, Value};
use ken_object::{Object, Secrets, SecretsBuilder};
use ken_source::{FieldPath, Step};
use serde_json::Value as Json;

/// Objects, each also as a KCL value.
pub struct Subjects<'o> {
    pub(super) objects: &'o [Object],
    /// How many of the first objects are judged. The others are only seen in `objects`.
    pub(super) judged: usize,
    /// The list of all.
    pub(super) values: Value,
    secrets: OnceCell<Secrets>,
    decoys: OnceCell<Vec<Object>>,
}

impl<'o> Subjects<'o> {
    /// Invariants are called with each of the first `judged` objects, and see all of them in their `objects`.
    pub fn new(objects: &'o [Object], judged: usize) -> Subjects<'o> {
        let values = objects.iter().map(|object| value_of(&object.data)).collect::<Vec<_>>().into();
        Subjects { objects, judged, values, secrets: OnceCell::new(), decoys: OnceCell::new() }
    }

    /// The secrets of all the objects.
    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::of(self.objects))
    }

    /// The object at `position` as a value, or `None` for no position.
    pub(super) fn value(&self, position: Option<usize>) -> Value {
        let value = position.and_then(|position| self.values.as_list()?.get(position));
        value.cloned().unwrap_or(Value::None)
    }

    /// The same objects with other secret values, unless they have none.
    pub(super) fn decoys(&self) -> Option<Subjects<'_>> {
        let decoys = self.decoys.get_or_init(|| self.objects.iter().map(decoy).collect());
        let differs = decoys.iter().zip(self.objects).any(|(decoy, object)| decoy.data != object.data);
        differs.then(|| Subjects::new(decoys, self.judged))
    }
}

fn decoy(object: &Object) -> Object {
    let mut data = object.data.clone();
    for path in SecretsBuilder::default().add_object(object) {
        match field_mut(&mut data, &path) {
            Some(Json::String(text)) => *text = text.chars().map(next_in_class).collect(),
            Some(Json::Bool(flag)) => *flag = !*flag,
            Some(number) => *number = Json::from(!number.as_i64().unwrap_or(0)),
            None => {}
        }
    }
    object.holding(data)
}

/// A decoy keeps the length and the pattern of its secret, so that it most likely breaks the same rules.
fn next_in_class(character: char) -> char {
    match character {
        'z' => 'a',
        'Z' => 'A',
        '9' => '0',
        _ if character.is_alphanumeric() => char::from_u32(u32::from(character) + 1).unwrap_or('a'),
        _ => character,
    }
}

/// The value at `path`, to change it.
pub(super) fn field_mut<'d>(data: &'d mut Json, path: &FieldPath) -> Option<&'d mut Json> {
    path.steps().iter().try_fold(data, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
        Step::Each => None,
    })
}

/// Plain data as KCL sees it.
pub(super) fn value_of(data: &Json) -> Value {
    match data {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Value::Int)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value_of).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            let mut dict = Dict::with_capacity(fields.len());
            fields.iter().for_each(|(key, field)| dict.insert(key.as_str(), value_of(field)));
            dict.into()
        }
    }
}
