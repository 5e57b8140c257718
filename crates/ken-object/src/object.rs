//! One Kubernetes object, and where its fields were set.

use std::any::Any;
use std::fmt;
use std::rc::Rc;

use ken_source::provenance::{Digest, Traced};
use ken_source::{FieldPath, Span};
use serde_json::Value as Json;

use crate::{Identity, json};

/// One Kubernetes object, and where its fields were set. It belongs to the thread that made it.
#[derive(Clone)]
pub struct Object {
    /// The object as the cluster would get it, secret values included.
    pub data: Json,
    /// What a review calls it where its name does not tell it apart: `XR/KEY` for a composed resource.
    pub alias: Option<String>,
    /// The XR that a composed resource was made for. The objects of one XR share it.
    pub composite: Option<Rc<Json>>,
    /// What the gate could not check of it. Before the gate, a host may list values that it does not know, and the
    /// gate then finds no fault that depends on them.
    pub unchecked: Vec<Unchecked>,
    /// If a cluster was asked to update the object to this form, the fields that it said cannot change.
    pub fixed_fields: Option<Box<[FieldPath]>>,
    origins: Rc<dyn Origins>,
}

/// A part of an object on which ken has no verdict.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unchecked {
    /// The root, when it is the whole object.
    pub path: FieldPath,
    pub reason: String,
}

/// Leads from the fields of an object back to the KCL or YAML that set them.
pub trait Origins: Any {
    /// Where the deepest part of `path` that exists was set. It may be [`Span::NONE`].
    fn place_of(&self, path: &FieldPath) -> Span;

    /// What an error about `path` underlines. Only YAML has a place for a value apart from its key.
    fn underline(&self, path: &FieldPath, _blame: Blame) -> Span {
        self.place_of(path)
    }

    /// The history of the field at `path`, if a program made it. The first question may run the program again.
    #[doc(hidden)]
    fn trace(&self, _path: &FieldPath) -> Option<Traced> {
        None
    }
}

impl<F: Fn(&FieldPath) -> Span + 'static> Origins for F {
    fn place_of(&self, path: &FieldPath) -> Span {
        self(path)
    }
}

/// Which half of `key: value` is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blame {
    Key,
    Value,
}

impl Object {
    /// `place_of` answers [`Object::place_of`].
    pub fn new(data: Json, place_of: impl Fn(&FieldPath) -> Span + 'static) -> Object {
        Object::with_origins(data, place_of)
    }

    /// As [`Object::new`], for origins that can say more.
    pub fn with_origins(data: Json, origins: impl Origins) -> Object {
        Object {
            data,
            alias: None,
            composite: None,
            unchecked: Vec::new(),
            fixed_fields: None,
            origins: Rc::new(origins),
        }
    }

    /// Data that came from no file, such as an object from a cluster.
    pub fn without_origins(data: Json) -> Object {
        Object::new(data, |_| Span::NONE)
    }

    /// The argument `-D name=value` as a map, in which [`Secrets`](crate::Secrets) can look for secrets.
    pub fn of_argument(name: &str, value: &str) -> Object {
        let parsed = serde_json::from_str(value).unwrap_or_else(|_| Json::from(value));
        Object::without_origins(Json::from_iter([(name, parsed)]))
    }

    /// Other data with the origins of this object, for a copy that a host has adjusted.
    pub fn holding(&self, data: Json) -> Object {
        let origins = Rc::clone(&self.origins);
        Object {
            data,
            alias: self.alias.clone(),
            composite: self.composite.clone(),
            unchecked: Vec::new(),
            fixed_fields: self.fixed_fields.clone(),
            origins,
        }
    }

    /// Notes that `objects` were composed for the XR `composite`.
    pub fn compose_for(objects: &mut [Object], composite: Json) {
        let composite = Rc::new(composite);
        objects.iter_mut().for_each(|object| object.composite = Some(Rc::clone(&composite)));
    }

    /// The origins, if they are of this type.
    #[doc(hidden)]
    pub fn origins<T: Origins>(&self) -> Option<&T> {
        (&*self.origins as &dyn Any).downcast_ref()
    }

    /// Empty if it has none.
    pub fn api_version(&self) -> &str {
        json::text(&self.data["apiVersion"])
    }

    /// Empty if it has none.
    pub fn kind(&self) -> &str {
        json::text(&self.data["kind"])
    }

    /// Its identity as it is written, with its alias for its name. To compare two objects, use [`Identity::of`].
    pub fn identity(&self) -> Identity<'_> {
        let written = Identity::as_written(&self.data);
        Identity { name: self.alias.as_deref().unwrap_or(written.name), ..written }
    }

    /// The value at `path`, if there is one.
    pub fn at(&self, path: &FieldPath) -> Option<&Json> {
        json::at(&self.data, path.steps())
    }

    /// Where the deepest part of `path` that exists was set. It may be [`Span::NONE`].
    pub fn place_of(&self, path: &FieldPath) -> Span {
        self.origins.place_of(path)
    }

    /// The history of the field at `path`, if a program made it and nothing has changed it since. The first question
    /// may run the program again.
    #[doc(hidden)]
    pub fn trace(&self, path: &FieldPath) -> Option<Traced> {
        let value = self.at(path)?;
        let traced = self.origins.trace(path)?;
        let digest = match value {
            Json::Null => Digest::NULL,
            Json::Bool(flag) => Digest::of_flag(*flag),
            Json::Number(number) => Digest::of_number(number.as_f64()?),
            Json::String(text) => Digest::of_text(text),
            Json::Array(_) | Json::Object(_) => Digest::default(),
        };
        (traced.provenance.field(traced.field).digest == digest).then_some(traced)
    }

    /// Those of [`Object::unchecked`] at which a `${…}` is still to be filled in. Once the gate has added its own
    /// entries, these are the ones whose values are not known.
    pub fn placeholders(&self) -> impl Iterator<Item = &Unchecked> {
        self.unchecked
            .iter()
            .filter(|gap| self.at(&gap.path).is_some_and(|value| json::text(value).contains("${")))
    }

    /// Where the object got its name.
    pub fn place(&self) -> Span {
        self.place_of(&["metadata", "name"].into())
    }

    /// What an error about `path` underlines.
    pub fn underline(&self, path: &FieldPath, blame: Blame) -> Span {
        self.origins.underline(path, blame)
    }
}

/// Shows the identity alone, because the data may hold secrets.
impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Object").field(&self.identity()).finish()
    }
}
