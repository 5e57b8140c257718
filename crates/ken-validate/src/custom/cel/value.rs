//! CEL's values at run time, and the ways in which an evaluation fails.

use std::cmp::Ordering;
use std::net::IpAddr;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::library::{Amount, NamedFormat, Version};
use crate::custom::schema::ListType;
use crate::custom::text::{Pattern, Url};

#[derive(Clone)]
pub(super) enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(DateTime<FixedOffset>),
    Type(&'static str),
    List(Arc<List>),
    /// A map or an object.
    Map(Arc<Map>),
    Optional(Option<Arc<Value>>),
    Quantity(Arc<Amount>),
    Ip(IpAddr),
    Cidr(IpAddr, u8),
    Url(Arc<Url>),
    Semver(Arc<Version>),
    Format(&'static NamedFormat),
    /// A string literal that is used as a regular expression, and so compiled only once.
    Pattern(Arc<Pattern>),
    /// Data that is an error to read.
    Invalid(&'static str),
    /// Data that only a cluster has, with the reason.
    Unknown(&'static str),
}

/// Why an expression has no value.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// The expression fails on the server too, so the server refuses the object.
    Error(String),
    /// The arguments have other types than the function takes. The server refuses this too.
    NoOverload,
    /// The server gives up at this cost, and refuses the object.
    TooCostly,
    /// ken cannot tell what the server would do.
    Unsupported(String),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Failure {
        Failure::Error(message.into())
    }
}

pub(super) type Outcome<T = Value> = Result<T, Failure>;

pub(super) struct List {
    pub items: Vec<Value>,
    /// Whether the list comes from the object, and not from the rule.
    pub is_data: bool,
    /// How items are identified: no names for a set, and the keys for a keyed list. Order does not count in either.
    identity: Option<Arc<[String]>>,
    weight: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Bool(bool),
    Number(i128),
    Text(Arc<str>),
}

#[derive(Default)]
pub(super) struct Map {
    /// Whether the map comes from the object, and not from the rule.
    pub is_data: bool,
    entries: IndexMap<Key, (Value, Value), FxBuildHasher>,
    weight: u64,
}

impl Key {
    fn of(value: &Value) -> Option<Key> {
        match value {
            Value::Bool(value) => Some(Key::Bool(*value)),
            Value::Int(number) => Some(Key::Number((*number).into())),
            Value::Uint(number) => Some(Key::Number((*number).into())),
            Value::Double(number) if number.fract() == 0.0 => Some(Key::Number(*number as i128)),
            Value::Text(text) => Some(Key::Text(Arc::clone(text))),
            _ => None,
        }
    }
}

impl Map {
    /// A map of fields that come from the object.
    pub fn of_fields<'a>(fields: impl Iterator<Item = (&'a str, Value)>) -> Value {
        let mut map = Map { is_data: true, ..Map::default() };
        for (name, value) in fields {
            let name = Arc::from(name);
            map.put(Key::Text(Arc::clone(&name)), Value::Text(name), value);
        }
        Value::Map(Arc::new(map))
    }

    fn put(&mut self, key: Key, key_value: Value, value: Value) -> bool {
        self.weight = self.weight.saturating_add(key_value.weight()).saturating_add(value.weight());
        self.entries.insert(key, (key_value, value)).is_none()
    }

    /// Sets an entry, and tells whether it is new.
    pub fn insert(&mut self, key: Value, value: Value) -> Outcome<bool> {
        let unsupported = || Failure::Unsupported(format!("it has a map whose key is a {}", key.type_name()));
        Ok(self.put(Key::of(&key).ok_or_else(unsupported)?, key, value))
    }

    /// The value under `key`.
    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.entries.get(&Key::of(key)?).map(|(_, value)| value)
    }

    /// The keys with their values.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &(Value, Value)> {
        self.entries.values()
    }
}

impl List {
    fn new(items: Vec<Value>) -> List {
        let weight = items.iter().map(Value::weight).fold(0, u64::saturating_add);
        List { items, is_data: false, identity: None, weight }
    }

    /// Whether this is a set or a keyed list, in which order does not count.
    pub fn is_unordered(&self) -> bool {
        self.identity.is_some()
    }

    /// The position of the item that `other` would replace in a set or a keyed list.
    fn position_like(&self, other: &Value) -> Option<usize> {
        let same = |left: &Value, right: &Value| matches!(left.equals(right), Ok(true));
        let keys = self.identity.as_deref()?;
        self.items.iter().position(|item| match (item, other) {
            (Value::Map(item), Value::Map(other)) if !keys.is_empty() => {
                keys.iter().map(Value::text).all(|key| {
                    same(item.get(&key).unwrap_or(&Value::Null), other.get(&key).unwrap_or(&Value::Null))
                })
            }
            _ => same(item, other),
        })
    }

    /// `self + other`, which for a set is the union and for a keyed list a merge.
    pub fn concat(&self, other: &List) -> Value {
        let mut joined = List { items: self.items.clone(), identity: self.identity.clone(), ..*self };
        for item in &other.items {
            match joined.position_like(item) {
                Some(position) => joined.items[position] = item.clone(),
                None => joined.items.push(item.clone()),
            }
        }
        joined.weight = self.weight.saturating_add(other.weight);
        Value::List(Arc::new(joined))
    }

    /// Whether an item equals `wanted`.
    pub fn contains(&self, wanted: &Value) -> bool {
        self.items.iter().any(|item| matches!(item.equals(wanted), Ok(true)))
    }

    fn equals(&self, other: &List) -> Outcome<bool> {
        if self.items.len() != other.items.len() {
            return Ok(false);
        }
        for (position, theirs) in other.items.iter().enumerate() {
            let position = if self.is_unordered() { self.position_like(theirs) } else { Some(position) };
            if !position.map_or(Ok(false), |position| self.items[position].equals(theirs))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Value {
    /// A string.
    pub fn text(text: impl AsRef<str>) -> Value {
        Value::Text(Arc::from(text.as_ref()))
    }

    /// An integer that holds a length or a position.
    pub fn count(count: usize) -> Value {
        Value::Int(count as i64)
    }

    /// An optional, which is empty for None.
    pub fn optional(value: Option<Value>) -> Value {
        Value::Optional(value.map(Arc::new))
    }

    /// A plain list.
    pub fn list(items: Vec<Value>) -> Value {
        Value::List(Arc::new(List::new(items)))
    }

    /// A list from the object, which compares and joins as its `x-kubernetes-list-type` says.
    pub fn list_of_type(items: Vec<Value>, list_type: &ListType) -> Value {
        let identity = match list_type {
            ListType::Atomic => None,
            ListType::Set => Some(Arc::default()),
            ListType::Map(keys) => Some(Arc::from(keys.as_slice())),
        };
        Value::List(Arc::new(List { identity, is_data: true, ..List::new(items) }))
    }

    /// The value, unless it is an error to read.
    pub fn read(&self) -> Outcome {
        match self {
            Value::Invalid(reason) => Err((*reason).into()),
            Value::Unknown(reason) => Err(Failure::Unsupported((*reason).to_owned())),
            _ => Ok(self.clone()),
        }
    }

    /// How much work it is to visit all of this.
    pub fn weight(&self) -> u64 {
        let inner = match self {
            Value::Text(text) => text.len() as u64 / 8,
            Value::Bytes(bytes) => bytes.len() as u64 / 8,
            Value::List(list) => list.weight,
            Value::Map(map) => map.weight,
            Value::Optional(Some(inner)) => inner.weight(),
            Value::Url(url) => url.length as u64,
            Value::Semver(version) => version.length() as u64,
            _ => 0,
        };
        inner.saturating_add(1)
    }

    /// What `size` gives, and 1 for a value that has none.
    pub fn size(&self) -> usize {
        match self {
            Value::Text(text) => text.chars().count(),
            Value::Pattern(pattern) => pattern.source().chars().count(),
            Value::Bytes(bytes) => bytes.len(),
            Value::List(list) => list.items.len(),
            Value::Map(map) => map.entries.len(),
            _ => 1,
        }
    }

    /// The name of the value's type in CEL.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null_type",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Uint(_) => "uint",
            Value::Double(_) => "double",
            Value::Text(_) | Value::Pattern(_) => "string",
            Value::Bytes(_) => "bytes",
            Value::Duration(_) => "google.protobuf.Duration",
            Value::Timestamp(_) => "google.protobuf.Timestamp",
            Value::Type(_) => "type",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            Value::Optional(_) => "optional_type",
            Value::Quantity(_) => "kubernetes.Quantity",
            Value::Ip(_) => "net.IP",
            Value::Cidr(..) => "net.CIDR",
            Value::Url(_) => "kubernetes.URL",
            Value::Semver(_) => "kubernetes.Semver",
            Value::Format(_) => "kubernetes.NamedFormat",
            Value::Invalid(_) | Value::Unknown(_) => "error",
        }
    }

    /// CEL's `==`. It fails if the answer depends on data that is invalid or unknown.
    pub fn equals(&self, other: &Value) -> Outcome<bool> {
        Ok(match (self, other) {
            (Value::Invalid(reason), _) | (_, Value::Invalid(reason)) => return Err((*reason).into()),
            (Value::Unknown(reason), _) | (_, Value::Unknown(reason)) => {
                return Err(Failure::Unsupported((*reason).to_owned()));
            }
            (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
            (Value::Optional(Some(left)), Value::Optional(Some(right))) => left.equals(right)?,
            (Value::List(left), Value::List(right)) => left.equals(right)?,
            (Value::Map(left), Value::Map(right)) if left.entries.len() == right.entries.len() => {
                // A known difference decides the result, even if another field is unknown.
                let mut verdict = Ok(true);
                for (key, value) in left.entries() {
                    match right.get(key).map_or(Ok(false), |theirs| value.equals(theirs)) {
                        Ok(true) => {}
                        unknown @ Err(Failure::Unsupported(_)) => verdict = unknown,
                        other => return other,
                    }
                }
                verdict?
            }
            (Value::Type(left), Value::Type(right)) => left == right,
            (Value::Ip(left), Value::Ip(right)) => left == right,
            (Value::Cidr(left, left_bits), Value::Cidr(right, right_bits)) => {
                (left, left_bits) == (right, right_bits)
            }
            (Value::Url(left), Value::Url(right)) => left == right,
            (Value::Format(left), Value::Format(right)) => left.name == right.name,
            (Value::Quantity(left), Value::Quantity(right)) => left.compare(right).is_eq(),
            (Value::Semver(left), Value::Semver(right)) => left.compare(right).is_eq(),
            _ => self.compare(other).is_ok_and(Ordering::is_eq),
        })
    }

    /// CEL's ordering. It fails for values that have none.
    pub fn compare(&self, other: &Value) -> Outcome<Ordering> {
        let of_floats =
            |left: f64, right: f64| left.partial_cmp(&right).ok_or("NaN values cannot be ordered");
        Ok(match (self, other) {
            (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
            (Value::Int(left), Value::Int(right)) | (Value::Duration(left), Value::Duration(right)) => {
                left.cmp(right)
            }
            (Value::Uint(left), Value::Uint(right)) => left.cmp(right),
            (Value::Int(left), Value::Uint(right)) => i128::from(*left).cmp(&i128::from(*right)),
            (Value::Double(left), Value::Double(right)) => of_floats(*left, *right)?,
            (Value::Double(left), Value::Int(right)) => of_floats(*left, *right as f64)?,
            (Value::Double(left), Value::Uint(right)) => of_floats(*left, *right as f64)?,
            (Value::Uint(_), Value::Int(_)) | (Value::Int(_) | Value::Uint(_), Value::Double(_)) => {
                other.compare(self)?.reverse()
            }
            (Value::Text(left), Value::Text(right)) => left.cmp(right),
            (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
            (Value::Timestamp(left), Value::Timestamp(right)) => left.cmp(right),
            _ => return Err(Failure::NoOverload),
        })
    }
}
