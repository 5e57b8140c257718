//! A cursor over an object that reads it as the server's Go types do: what is absent, null or of the wrong
//! type is an empty value. Rules can therefore walk anywhere without testing each step.

use serde_json::Value;

use crate::findings::{Finding, Findings};
use crate::gates::Gate;
use crate::syntax::quantity::Quantity;
use crate::{Fault, Unchecked};
use ken_source::{Code, FieldPath};

static UNSET: Value = Value::Null;
/// A null inside a list or a map is an item that is there, and empty.
static EMPTY: Value = Value::String(String::new());

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    value: &'a Value,
    /// The value itself, or else the nearest one above it that the object has.
    place: &'a Value,
    /// If the value is absent, the first key below `place` that the object lacks.
    missing: Option<&'a str>,
    name: &'a str,
    is_item: bool,
    findings: &'a Findings,
}

/// A field of an object. Most are so small that comparing keys is quicker than hashing one.
#[inline]
pub(crate) fn lookup<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    match value {
        Value::Object(map) if map.len() <= 16 => {
            map.iter().find(|(name, _)| *name == key).map(|(_, item)| item)
        }
        Value::Object(map) => map.get(key),
        _ => None,
    }
}

/// A whole number, however it is written: YAML and JSON do not tell 3.0 from 3.
pub(crate) fn whole_number(value: &Value) -> Option<i64> {
    let from_float = || value.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < i64::MAX as f64);
    value.as_i64().or_else(|| from_float().map(|float| float as i64))
}

impl<'a> Node<'a> {
    pub(crate) fn root(value: &'a Value, name: &'a str, findings: &'a Findings) -> Node<'a> {
        Node { value, place: value, missing: None, name, is_item: false, findings }
    }

    #[inline]
    pub(crate) fn get(self, key: &'a str) -> Node<'a> {
        match lookup(self.value, key) {
            Some(value) => Node::root(value, key, self.findings),
            None => {
                Node { value: &UNSET, missing: self.missing.or(Some(key)), name: key, is_item: false, ..self }
            }
        }
    }

    fn member(self, place: &'a Value, name: &'a str, is_item: bool) -> Node<'a> {
        let value = if place.is_null() { &EMPTY } else { place };
        Node { value, place, missing: None, name, is_item, findings: self.findings }
    }

    #[inline]
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        let items = self.value.as_array().map_or(&[][..], Vec::as_slice);
        items.iter().map(move |item| self.member(item, self.name, true))
    }

    /// The values of a map. The key of each is its [`Node::name`].
    #[inline]
    pub(crate) fn entries(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.value.as_object().into_iter().flatten().map(move |(key, value)| self.member(value, key, false))
    }

    /// One value of a map, where a null counts as there.
    pub(crate) fn entry(self, key: &'a str) -> Node<'a> {
        lookup(self.value, key).map_or_else(|| self.get(key), |value| self.member(value, key, false))
    }

    /// The fields of a record that are set.
    pub(crate) fn fields(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.entries().filter(|field| !field.place.is_null())
    }

    pub(crate) fn value(self) -> &'a Value {
        self.value
    }

    pub(crate) fn name(self) -> &'a str {
        self.name
    }

    #[inline]
    pub(crate) fn is_set(self) -> bool {
        !self.value.is_null()
    }

    #[inline]
    pub(crate) fn if_set(self) -> Option<Node<'a>> {
        self.is_set().then_some(self)
    }

    /// Whether it holds more than "", 0, false, `[]` or `{}`.
    #[inline]
    pub(crate) fn is_filled(self) -> bool {
        match self.value {
            Value::Null => false,
            Value::Bool(flag) => *flag,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(map) => !map.is_empty(),
        }
    }

    /// This node, or an unset one if it is empty. It serves fields in which the server cannot tell empty from unset.
    #[inline]
    pub(crate) fn filled(self) -> Node<'a> {
        if self.is_filled() { self } else { self.unset() }
    }

    pub(crate) fn unset(self) -> Node<'a> {
        Node { value: &UNSET, ..self }
    }

    #[inline]
    pub(crate) fn text(self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    /// The text, or the default that the server puts in place of an empty one.
    pub(crate) fn text_or(self, default: &'a str) -> &'a str {
        Some(self.text()).filter(|text| !text.is_empty()).unwrap_or(default)
    }

    #[inline]
    pub(crate) fn int(self) -> i64 {
        self.int_or(0)
    }

    #[inline]
    pub(crate) fn int_or(self, default: i64) -> i64 {
        whole_number(self.value).unwrap_or(default)
    }

    pub(crate) fn is_true(self) -> bool {
        self.value.as_bool() == Some(true)
    }

    pub(crate) fn is_false(self) -> bool {
        self.value.as_bool() == Some(false)
    }

    /// The number of items in a list.
    pub(crate) fn len(self) -> usize {
        self.items().len()
    }

    pub(crate) fn contains(self, text: &str) -> bool {
        self.items().any(|item| item.text() == text)
    }

    pub(crate) fn quantity(self) -> Quantity {
        Quantity::from_json(self.value).unwrap_or_default()
    }

    pub(crate) fn release(self) -> crate::KubeVersion {
        self.findings.version
    }

    /// Whether the release is 1.`minor` or newer.
    pub(crate) fn since(self, minor: u8) -> bool {
        self.findings.version.minor() >= minor
    }

    pub(crate) fn has(self, gate: Gate) -> bool {
        gate.is_on(self.findings.version)
    }

    /// This node, or an unset one if the server drops the field because `gate` is off.
    #[inline]
    pub(crate) fn behind(self, gate: Gate) -> Node<'a> {
        if !self.is_set() || self.has(gate) {
            return self;
        }
        let version = self.findings.version;
        self.ignore();
        self.unchecked(format!(
            "Kubernetes {version} drops this field unless the feature gate {gate:?} is on"
        ));
        self.unset()
    }

    /// Records that the server checks only types here, and applies no rules.
    #[inline]
    pub(crate) fn ignore(self) {
        if self.is_filled() {
            self.findings.add(self.place, Finding::Ignored);
        }
    }

    pub(crate) fn unchecked(self, reason: impl Into<String>) {
        let note = Unchecked { path: self.missing.into_iter().collect(), reason: reason.into() };
        self.findings.add(self.place, Finding::Unchecked(note));
    }

    /// A fault whose message is this field's name followed by `predicate`.
    #[cold]
    pub(crate) fn fault(self, code: Code, predicate: &str) -> Fault {
        let name = shorten(self.name).escape_debug().to_string();
        let message = match self.missing {
            Some(outer) if outer != self.name => {
                format!("`{outer}` is missing, and `{name}` in it {predicate}")
            }
            _ if self.is_item => format!("this item of `{name}` {predicate}"),
            _ if name.is_empty() => format!("the empty key {predicate}"),
            _ => format!("`{name}` {predicate}"),
        };
        Fault::new(code, FieldPath::from_iter(self.missing), message)
    }

    #[cold]
    pub(crate) fn report(self, fault: Fault) {
        self.record(Finding::BrokenRule(fault));
    }

    pub(crate) fn record(self, finding: Finding) {
        self.findings.add(self.place, finding);
    }

    /// The value, short enough for a message. Collections show only their type.
    pub(crate) fn shown(self) -> String {
        match self.value {
            Value::String(text) => quote(text),
            Value::Bool(_) | Value::Number(_) => self.value.to_string(),
            Value::Null => "nothing".to_owned(),
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
        }
    }
}

fn shorten(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}

pub(crate) fn quote(text: &str) -> String {
    match shorten(text) {
        whole if whole.len() == text.len() => format!("{whole:?}"),
        start => format!("{start:?}... ({} bytes)", text.len()),
    }
}
