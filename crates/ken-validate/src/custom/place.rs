//! The position of a walk in a custom resource.

use ken_source::{Code, FieldPath, Step};
use serde_json::Value;

use crate::node::quote;
use crate::{Fault, Unchecked};

/// Where a walk is. It lives on the stack, so a valid object pays nothing for paths.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Root,
    Field(&'a Place<'a>, &'a str),
    Item(&'a Place<'a>, usize),
}

impl Place<'_> {
    /// The path from the root of the object.
    pub fn path(self) -> FieldPath {
        match self {
            Place::Root => FieldPath::default(),
            Place::Field(parent, key) => parent.path().join(key),
            Place::Item(parent, index) => parent.path().join(Step::Index(index)),
        }
    }

    /// What a message calls the value here.
    pub fn subject(self) -> String {
        match self {
            Place::Root => "the object".to_owned(),
            Place::Field(_, key) => format!("`{}`", key[..key.floor_char_boundary(80)].escape_debug()),
            Place::Item(parent, _) => format!("this item of {}", parent.subject()),
        }
    }

    /// A fault here, whose message is the value's name followed by `predicate`.
    pub fn fault(self, code: Code, predicate: &str) -> Fault {
        Fault::new(code, self.path(), format!("{} {predicate}", self.subject()))
    }

    /// A note that the value here was not checked.
    pub fn unchecked(self, reason: impl Into<String>) -> Unchecked {
        Unchecked { path: self.path(), reason: reason.into() }
    }
}

/// A value, short enough for a message. Collections show only their type.
pub(crate) fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        _ => value.to_string(),
    }
}
