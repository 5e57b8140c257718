//! The objects that invariants are called with.

use std::cell::OnceCell;
use std::rc::Rc;

use ken_eval::value::{Dict, Value};
use ken_object::{Object, Secrets, SecretsBuilder};
use ken_source::{FieldPath, Step};
use serde_json::Value as Json;

/// Objects, each also as a KCL value.
pub struct Subjects<'o> {
    pub(super) objects: &'o [Object],
    /// How many of the first objects are judged. The others are only seen in `objects`.
    pub(super) judged: usize,
    /// The KCL list of all the objects.
    pub(super) values: Value,
    /// The XR that all were composed for, if they are the objects of one.
    pub(super) xr: Value,
    secrets: OnceCell<Secrets>,
    decoys: OnceCell<Vec<Object>>,
}

impl<'o> Subjects<'o> {
    /// Invariants are called with each of the first `judged` objects, and see all of them in their `objects`.
    pub fn new(objects: &'o [Object], judged: usize) -> Subjects<'o> {
        let values = objects.iter().map(|object| value_of(&object.data)).collect::<Vec<_>>().into();
        Subjects {
            objects,
            judged,
            values,
            xr: Value::None,
            secrets: OnceCell::new(),
            decoys: OnceCell::new(),
        }
    }

    /// The objects of each XR, with the position of the first. Objects that no XR composed are left out.
    pub(super) fn by_composite(&self) -> Vec<(usize, Subjects<'o>)> {
        let composite = |object: &Object| object.composite.as_ref().map(Rc::as_ptr);
        let mut groups = Vec::new();
        let mut start = 0;
        for objects in self.objects.chunk_by(|left, right| composite(left) == composite(right)) {
            if let Some(xr) = &objects[0].composite {
                let judged = self.judged.saturating_sub(start).min(objects.len());
                groups.push((start, Subjects { xr: value_of(xr), ..Subjects::new(objects, judged) }));
            }
            start += objects.len();
        }
        groups
    }

    /// The secrets of all the objects, and of the XRs that they were composed for.
    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| {
            let mut composites: Vec<_> =
                self.objects.iter().filter_map(|object| object.composite.as_ref()).collect();
            composites.dedup_by_key(|composite| Rc::as_ptr(composite));
            let composites: Vec<_> =
                composites.into_iter().map(|data| Object::without_origins(Json::clone(data))).collect();
            Secrets::of(self.objects.iter().chain(&composites))
        })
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
        let composite = if self.xr.is_nullish() {
            None
        } else {
            self.objects.first().and_then(|object| object.composite.as_deref())
        };
        let xr = composite.map(|data| decoy(&Object::without_origins(data.clone())).data);
        let differs = differs || xr.as_ref() != composite;
        differs
            .then(|| Subjects { xr: value_of(&xr.unwrap_or_default()), ..Subjects::new(decoys, self.judged) })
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

/// The next character of the same class. A decoy keeps the length and the pattern of its secret, so that it most
/// likely breaks the same rules.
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
