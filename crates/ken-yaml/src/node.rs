//! A YAML document as a tree whose nodes know their places.

use std::borrow::Cow;

use ken_source::{FieldPath, Span, Step};
use serde_json::Value;

/// A value and where it was written. What an alias or a merge key brings in points at the anchored text.
#[derive(Clone, Debug, PartialEq)]
pub struct Node<'a> {
    pub span: Span,
    pub data: Data<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// Also an integer that is too large for `Int`.
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// In the order written, with no key twice.
    Map(Vec<Entry<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub value: Node<'a>,
}

/// Where a field path leads, or the last place on the way that exists.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The key that holds the value. List items and documents have none.
    pub key: Option<Span>,
    pub node: &'a Node<'a>,
    /// Whether the whole path exists.
    pub exact: bool,
}

impl<'a> Node<'a> {
    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node<'a>]> {
        match &self.data {
            Data::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[Entry<'a>]> {
        match &self.data {
            Data::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.as_map()?.iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// What this is, for messages: "a list", "null".
    pub fn describe(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Bool(_) => "a boolean",
            Data::Int(_) => "an integer",
            Data::Float(_) => "a number",
            Data::Text(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "a map",
        }
    }

    pub fn locate(&self, path: &FieldPath) -> Place<'_> {
        let mut node = self;
        let mut key = None;
        for step in path.steps() {
            let next = match step {
                Step::Key(name) => node.entry(name).map(|entry| (&entry.value, Some(entry.key_span))),
                Step::Index(index) => {
                    node.as_list().and_then(|items| items.get(*index)).map(|item| (item, None))
                }
                Step::Each => None,
            };
            match next {
                Some(found) => (node, key) = found,
                None => return Place { key, node, exact: false },
            }
        }
        Place { key, node, exact: true }
    }

    /// The same data, keys in order. JSON has no infinity or NaN, so those become null.
    pub fn to_json(&self) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(value) => Value::Bool(*value),
            Data::Int(value) => Value::from(*value),
            Data::Float(value) => Value::from(*value),
            Data::Text(text) => Value::String(text.as_ref().to_owned()),
            Data::List(items) => items.iter().map(Node::to_json).collect(),
            Data::Map(entries) => {
                entries.iter().map(|entry| (entry.key.as_ref().to_owned(), entry.value.to_json())).collect()
            }
        }
    }
}
