//! A check's condition, in the small part of KCL that JSON Schema or CEL can say.

use std::rc::Rc;

use ken::Json;
use ken_source::Str;

use crate::model::{Attribute, Type};

/// A condition, or a value inside one.
#[derive(Clone)]
pub enum Term {
    /// A constant. KCL's `None` is null.
    Constant(Json),
    Undefined,
    Place(Place),
    List(Vec<Term>),
    Not(Box<Term>),
    And(Box<Term>, Box<Term>),
    Or(Box<Term>, Box<Term>),
    Equal(Box<Term>, Box<Term>),
    Order(Order, Box<Term>, Box<Term>),
    /// The left is an item, a key or a part of the right.
    In(Box<Term>, Box<Term>),
    Arithmetic(Arithmetic, Box<Term>, Box<Term>),
    /// `len(value)`, which counts the bytes of a string.
    Length(Box<Term>),
    /// `len(text.chars())`
    CharacterCount(Box<Term>),
    Text(TextTest, Box<Term>, String),
    IsUnique(Box<Term>),
    Each(Box<Each>),
}

/// An attribute of the schema or a quantifier's variable, and the attributes that are read from it in turn.
#[derive(Clone)]
pub struct Place {
    /// The quantifier's variable, or `None` for the schema's instance.
    pub variable: Option<Str>,
    pub steps: Vec<Step>,
    pub ty: Type,
}

/// One attribute access in a [`Place`].
#[derive(Clone)]
pub struct Step {
    pub attribute: Rc<Attribute>,
    /// Written with `?.`, so that it gives `None` if what it reads from is not set.
    pub is_safe: bool,
}

/// An ordering comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// An arithmetic operator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A test of a text against a constant one.
#[derive(Clone, Copy)]
pub enum TextTest {
    Matches,
    StartsWith,
    EndsWith,
}

/// `all variable in source { test }`, or the same with `any`.
#[derive(Clone)]
pub struct Each {
    pub is_all: bool,
    pub over: Over,
    pub variable: Str,
    pub source: Place,
    pub test: Term,
}

/// What a quantifier runs over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Over {
    Items,
    Keys,
    Values,
}

impl Order {
    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Order {
        match self {
            Order::Less => Order::Greater,
            Order::AtMost => Order::AtLeast,
            Order::Greater => Order::Less,
            Order::AtLeast => Order::AtMost,
        }
    }
}

impl Term {
    /// `not self`
    pub fn negated(self) -> Term {
        Term::Not(Box::new(self))
    }

    /// `self and other`
    pub fn and(self, other: Term) -> Term {
        Term::And(Box::new(self), Box::new(other))
    }

    /// `self or other`
    pub fn or(self, other: Term) -> Term {
        Term::Or(Box::new(self), Box::new(other))
    }

    /// `self if guard`
    pub fn guarded_by(self, guard: Term) -> Term {
        guard.negated().or(self)
    }

    /// The plain type of the term's value. `and` and `or` give one of their sides.
    pub fn ty(&self) -> Type {
        match self {
            Term::Constant(value) => Type::of(value),
            Term::Undefined => Type::Any,
            Term::Place(place) => place.ty.base(),
            Term::List(_) => Type::List(Box::new(Type::Any)),
            Term::And(left, right) | Term::Or(left, right) => left.ty().join(right.ty()),
            Term::Arithmetic(Arithmetic::Divide, ..) => Type::Float,
            Term::Arithmetic(_, left, right) => left.ty().join(right.ty()),
            Term::Length(_) | Term::CharacterCount(_) => Type::Int,
            _ => Type::Bool,
        }
    }

    /// Whether the term is written out in full, and so does not depend on the data.
    pub fn is_constant(&self) -> bool {
        match self {
            Term::Constant(_) | Term::Undefined => true,
            Term::List(items) => items.iter().all(Term::is_constant),
            _ => false,
        }
    }

    /// A constant's data. `Undefined` has none.
    pub fn data(&self) -> Option<Json> {
        match self {
            Term::Constant(value) => Some(value.clone()),
            Term::List(items) => items.iter().map(Term::data).collect(),
            _ => None,
        }
    }
}

/// Whether KCL treats a value as true.
pub fn is_truthy(value: &Json) -> bool {
    match value {
        Json::Null => false,
        Json::Bool(flag) => *flag,
        Json::Number(number) => number.as_f64() != Some(0.0),
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Object(fields) => !fields.is_empty(),
    }
}
