//! The static types of CEL, and the rules for matching them.

use std::fmt;
use std::sync::Arc;

use super::declaration::Fields;

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    /// Known only at run time.
    Dyn,
    /// Not yet decided, like the items of `[]`.
    Open,
    /// `A` or `B` in a function's signature.
    Parameter(usize),
    Null,
    Bool,
    Int,
    Uint,
    Double,
    Text,
    Bytes,
    Duration,
    Timestamp,
    /// The type of `int`, `string` and what `type()` gives.
    Name,
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    Object(Fields),
    /// One of the library's own, such as a quantity.
    Opaque(&'static str),
}

/// What a signature's parameters stand for in one call.
pub(super) type Bindings = [Type; 2];

impl Type {
    /// The type `list<item>`.
    pub fn list(item: Type) -> Type {
        Type::List(Arc::new(item))
    }

    /// The type `map<key, value>`.
    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(Arc::new(key), Arc::new(value))
    }

    /// The type `optional<inner>`.
    pub fn optional(inner: Type) -> Type {
        Type::Optional(Arc::new(inner))
    }

    /// The type that covers both, if values of one may stand where the other is wanted.
    pub fn join(&self, other: &Type) -> Option<Type> {
        use Type::{Duration, Dyn, List, Map, Null, Object, Opaque, Open, Optional, Timestamp};
        Some(match (self, other) {
            (Open, known) | (known, Open) => known.clone(),
            (Dyn, _) | (_, Dyn) => Dyn,
            (Null, nullable @ (Object(_) | Opaque(_) | Optional(_) | Duration | Timestamp))
            | (nullable @ (Object(_) | Opaque(_) | Optional(_) | Duration | Timestamp), Null) => {
                nullable.clone()
            }
            (List(left), List(right)) => Type::list(left.join(right)?),
            (Optional(left), Optional(right)) => Type::optional(left.join(right)?),
            (Map(key, value), Map(other_key, other_value)) => {
                Type::map(key.join(other_key)?, value.join(other_value)?)
            }
            _ if self == other => self.clone(),
            _ => return None,
        })
    }

    /// Whether the two are one type, once what is open is decided.
    pub fn is_same_as(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Open, _) | (_, Type::Open) => true,
            (Type::List(left), Type::List(right)) | (Type::Optional(left), Type::Optional(right)) => {
                left.is_same_as(right)
            }
            (Type::Map(key, value), Type::Map(other_key, other_value)) => {
                key.is_same_as(other_key) && value.is_same_as(other_value)
            }
            _ => self == other,
        }
    }

    /// Whether an argument of type `given` fits this parameter type.
    pub fn accepts(&self, given: &Type, bindings: &mut Bindings) -> bool {
        match (self, given) {
            (Type::Parameter(index), _) => {
                bindings[*index].join(given).map(|joined| bindings[*index] = joined).is_some()
            }
            (Type::List(wanted), Type::List(given)) | (Type::Optional(wanted), Type::Optional(given)) => {
                wanted.accepts(given, bindings)
            }
            (Type::Map(key, value), Type::Map(given_key, given_value)) => {
                key.accepts(given_key, bindings) && value.accepts(given_value, bindings)
            }
            _ => self.join(given).is_some(),
        }
    }

    /// This type, with each parameter of a signature replaced by its binding.
    pub fn substitute(&self, bindings: &Bindings) -> Type {
        match self {
            Type::Parameter(index) => bindings[*index].clone(),
            Type::List(item) => Type::list(item.substitute(bindings)),
            Type::Optional(inner) => Type::optional(inner.substitute(bindings)),
            Type::Map(key, value) => Type::map(key.substitute(bindings), value.substitute(bindings)),
            _ => self.clone(),
        }
    }

    /// Whether the type has more than `limit` parts. Nested loops can double a type at each level.
    pub fn is_larger_than(&self, limit: usize) -> bool {
        let mut pending = vec![self];
        let mut parts = 0;
        while let Some(part) = pending.pop()
            && parts <= limit
        {
            parts += 1;
            match part {
                Type::List(inner) | Type::Optional(inner) => pending.push(inner),
                Type::Map(key, value) => pending.extend([&**key, &**value]),
                _ => {}
            }
        }
        parts > limit
    }

    /// Reads a type as the library's signatures write it: `int`, `list<A>`, `map<A|B>`, `Quantity`.
    pub fn from_signature(text: &'static str) -> Type {
        let (name, inner) =
            text.strip_suffix('>').and_then(|rest| rest.split_once('<')).unwrap_or((text, ""));
        match name {
            "A" => Type::Parameter(0),
            "B" => Type::Parameter(1),
            "dyn" => Type::Dyn,
            "bool" => Type::Bool,
            "int" => Type::Int,
            "uint" => Type::Uint,
            "double" => Type::Double,
            "string" => Type::Text,
            "bytes" => Type::Bytes,
            "duration" => Type::Duration,
            "timestamp" => Type::Timestamp,
            "type" => Type::Name,
            "list" => Type::list(Type::from_signature(inner)),
            "optional" => Type::optional(Type::from_signature(inner)),
            _ => match inner.split_once('|') {
                Some((key, value)) => Type::map(Type::from_signature(key), Type::from_signature(value)),
                None => Type::Opaque(name),
            },
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Type::Dyn | Type::Open | Type::Parameter(_) => "dyn",
            Type::Null => "null",
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Uint => "uint",
            Type::Double => "double",
            Type::Text => "string",
            Type::Bytes => "bytes",
            Type::Duration => "duration",
            Type::Timestamp => "timestamp",
            Type::Name => "type",
            Type::Object(_) => "object",
            Type::Opaque(name) => name,
            Type::List(item) => return write!(formatter, "list({item})"),
            Type::Map(key, value) => return write!(formatter, "map({key}, {value})"),
            Type::Optional(inner) => return write!(formatter, "optional({inner})"),
        })
    }
}
