//! Values. Each takes 16 bytes: scalars are inline, and collections are shared until written to.

mod compare;
mod dict;
mod function;
mod instance;
mod list;
mod mark;
mod missing;
mod notes;
mod release;
mod unit;

use std::rc::Rc;

pub use compare::{equal, order};
pub use dict::{Dict, Entry, Op, Origin};
pub use function::{Closure, Function};
pub(crate) use instance::{Arguments, Instance, Validity};
pub use instance::{Schema, SchemaName};
pub use ken_source::Str;
pub use list::List;
pub use mark::{Flaw, Mark};
pub use missing::MissingKey;
use notes::Notes;
pub use unit::Unit;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Undefined,
    /// `Undefined` that knows which read of a missing key gave it. No program can tell the two apart.
    Missing(Rc<MissingKey>),
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Unit(Rc<Unit>),
    Str(Str),
    List(Rc<List>),
    /// A dict, or an instance of a schema.
    Dict(Rc<Dict>),
    /// A lambda, a built-in or a schema.
    Function(Rc<Function>),
}

const _: () = assert!(size_of::<Value>() <= 16);

impl Value {
    pub fn is_undefined(&self) -> bool {
        matches!(self, Value::Undefined | Value::Missing(_))
    }

    /// `None` or `Undefined`.
    pub fn is_nullish(&self) -> bool {
        matches!(self, Value::Undefined | Value::Missing(_) | Value::None)
    }

    #[inline]
    pub fn is_truthy(&self) -> bool {
        match self {
            Value::Undefined | Value::Missing(_) | Value::None => false,
            Value::Bool(flag) => *flag,
            Value::Int(number) => *number != 0,
            Value::Float(number) => *number != 0.0,
            Value::Unit(unit) => unit.value() != 0.0,
            Value::Str(text) => !text.is_empty(),
            Value::List(list) => !list.is_empty(),
            Value::Dict(dict) => !dict.is_empty(),
            Value::Function(_) => true,
        }
    }

    /// The missing key that gave this value, or that was spread or merged into this list or dict.
    #[inline]
    pub fn missing_key(&self) -> Option<Rc<MissingKey>> {
        match self {
            Value::Missing(missing) => Some(Rc::clone(missing)),
            Value::List(list) => list.notes.missing(),
            Value::Dict(dict) => dict.notes.missing(),
            _ => None,
        }
    }

    /// What `typeof` gives.
    pub fn type_name(&self) -> &str {
        match self {
            Value::Undefined | Value::Missing(_) => "UndefinedType",
            Value::None => "None",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Float(_) => "float",
            Value::Unit(_) => "number_multiplier",
            Value::Str(_) => "str",
            Value::List(_) => "list",
            Value::Dict(dict) => dict.schema_name().map_or("dict", |schema| &schema.name),
            Value::Function(function) if function.is_schema() => "type",
            Value::Function(_) => "function",
        }
    }

    /// What an error calls a value of this kind.
    pub fn described(&self) -> String {
        if self.is_nullish() { self.brief() } else { format!("a value of type {}", self.type_name()) }
    }

    /// A short form for errors. Collections show only their size.
    pub fn brief(&self) -> String {
        match self {
            Value::Undefined | Value::Missing(_) => "Undefined".to_owned(),
            Value::None => "None".to_owned(),
            Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Unit(unit) => format!("{}{}", unit.amount, unit.suffix),
            Value::Str(text) if text.len() <= 80 => format!("{text:?}"),
            Value::Str(text) => format!("<str of {} bytes>", text.len()),
            Value::List(list) => format!("<list of {}>", list.len()),
            Value::Dict(dict) => format!("<{} of {}>", self.type_name(), dict.len()),
            Value::Function(function) => format!("<{}>", function.name()),
        }
    }

    /// Whether both are the very same list or dict, not just equal ones.
    #[inline]
    pub(crate) fn is_same_collection(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::List(one), Value::List(other)) => Rc::ptr_eq(one, other),
            (Value::Dict(one), Value::Dict(other)) => Rc::ptr_eq(one, other),
            _ => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    pub fn as_dict(&self) -> Option<&Dict> {
        if let Value::Dict(dict) = self { Some(dict) } else { None }
    }
}

macro_rules! value_from {
    ($($source:ty => |$input:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($input: $source) -> Value {
                $value
            }
        }
    )*};
}

value_from! {
    bool => |flag| Value::Bool(flag);
    i64 => |number| Value::Int(number);
    f64 => |number| Value::Float(number);
    Str => |text| Value::Str(text);
    &str => |text| Value::Str(text.into());
    String => |text| Value::Str(text.into());
    Vec<Value> => |items| Value::List(Rc::new(List::new(items)));
    Dict => |dict| Value::Dict(Rc::new(dict));
}
