//! Values that can be called: lambdas, built-ins and schemas.

use std::fmt;
use std::rc::Rc;

use ken_source::gauge;

use super::{Schema, Value, release};
use crate::builtins::Builtin;
use crate::ir::Lambda;
use crate::vm::Scope;

pub enum Function {
    /// With its receiver, if it is a method.
    Builtin(&'static Builtin, Option<Value>),
    Closure(Closure),
    Schema(Rc<Schema>),
    /// `Schema.instances`
    Instances(Rc<Schema>),
}

/// A lambda with the values that it saw when it was made.
pub struct Closure {
    pub(crate) code: Rc<Lambda>,
    pub(crate) captured: Vec<Option<Value>>,
    /// The instance whose attributes it reads.
    pub(crate) scope: Option<Rc<Scope>>,
    /// How many closures deep it holds others. A composed one is deeper than its parts.
    pub(crate) nesting: u64,
}

const OVERHEAD: usize = 64;

impl Closure {
    pub(crate) fn new(code: Rc<Lambda>, captured: Vec<Option<Value>>, scope: Option<Rc<Scope>>) -> Closure {
        gauge::add(OVERHEAD + size_of_val(captured.as_slice()));
        let inner = captured.iter().flatten().map(|value| match value {
            Value::Function(function) => function.nesting() + 1,
            _ => 0,
        });
        Closure { nesting: inner.max().unwrap_or(0), code, captured, scope }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        gauge::remove(OVERHEAD + size_of_val(self.captured.as_slice()));
        release::release(self.captured.iter_mut().flatten());
    }
}

impl Function {
    pub fn is_schema(&self) -> bool {
        matches!(self, Function::Schema(_))
    }

    pub(crate) fn nesting(&self) -> u64 {
        if let Function::Closure(closure) = self { closure.nesting } else { 0 }
    }

    pub fn name(&self) -> &str {
        match self {
            Function::Builtin(builtin, _) => builtin.name,
            Function::Closure(closure) => &closure.code.name,
            Function::Schema(schema) => &schema.name.name,
            Function::Instances(_) => "instances",
        }
    }
}

impl From<Function> for Value {
    fn from(function: Function) -> Value {
        Value::Function(Rc::new(function))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<function {}>", self.name())
    }
}
