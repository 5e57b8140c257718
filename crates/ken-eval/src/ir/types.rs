//! Types in the form that the evaluator checks values against.

use std::fmt;
use std::rc::Rc;

use crate::value::{Schema, Value};

/// A type as it is checked while a program runs.
#[derive(Clone)]
pub enum Type {
    Any,
    Bool,
    Int,
    Float,
    Str,
    Unit,
    Function,
    Literal(Value),
    List(Rc<Type>),
    /// The types of the keys and of the values.
    Dict(Rc<(Type, Type)>),
    Union(Rc<[Type]>),
    Schema(Rc<Schema>),
}

impl Type {
    /// Whether it names particular values, so that an error should show the value that was found.
    pub fn lists_values(&self) -> bool {
        match self {
            Type::Literal(_) => true,
            Type::Union(members) => members.iter().any(|member| matches!(member, Type::Literal(_))),
            _ => false,
        }
    }

    /// Whether the two are one type. Of very large ones it may say no.
    pub fn is_surely(&self, other: &Type) -> bool {
        self.is_same(other, &mut 256)
    }

    fn is_same(&self, other: &Type, room: &mut usize) -> bool {
        let Some(left) = room.checked_sub(1) else { return false };
        *room = left;
        match (self, other) {
            (Type::Literal(Value::Str(one)), Type::Literal(Value::Str(other))) => one == other,
            (Type::Literal(Value::Int(one)), Type::Literal(Value::Int(other))) => one == other,
            (Type::Literal(_), _) => false,
            (Type::List(one), Type::List(other)) => Rc::ptr_eq(one, other) || one.is_same(other, room),
            (Type::Dict(one), Type::Dict(other)) => {
                Rc::ptr_eq(one, other) || one.0.is_same(&other.0, room) && one.1.is_same(&other.1, room)
            }
            (Type::Union(one), Type::Union(other)) => {
                one.len() == other.len()
                    && one.iter().zip(other.iter()).all(|(one, other)| one.is_same(other, room))
            }
            (Type::Schema(one), Type::Schema(other)) => Rc::ptr_eq(one, other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Aliases can make a type exponentially large, so what lies deep or far along is cut.
    fn write(&self, out: &mut fmt::Formatter<'_>, room: &mut usize) -> fmt::Result {
        let Some(left) = room.checked_sub(1) else { return out.write_str("...") };
        *room = left;
        match self {
            Type::Any => out.write_str("any"),
            Type::Bool => out.write_str("bool"),
            Type::Int => out.write_str("int"),
            Type::Float => out.write_str("float"),
            Type::Str => out.write_str("str"),
            Type::Unit => out.write_str("units.NumberMultiplier"),
            Type::Function => out.write_str("function"),
            Type::Literal(value) => out.write_str(&value.brief()),
            Type::Schema(schema) => out.write_str(&schema.name.name),
            Type::List(item) => {
                out.write_str("[")?;
                item.write(out, room)?;
                out.write_str("]")
            }
            Type::Dict(parts) => {
                out.write_str("{")?;
                parts.0.write(out, room)?;
                out.write_str(":")?;
                parts.1.write(out, room)?;
                out.write_str("}")
            }
            Type::Union(members) => {
                for (index, member) in members.iter().take(*room + 1).enumerate() {
                    out.write_str(if index > 0 { " | " } else { "" })?;
                    member.write(out, room)?;
                }
                Ok(())
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out, &mut 64)
    }
}
