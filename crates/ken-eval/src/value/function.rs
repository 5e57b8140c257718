use std::fmt;

use super::Value;
use crate::builtins::Builtin;

pub enum Function {
    /// With its receiver, if it is a method.
    Builtin(&'static Builtin, Option<Value>),
}

impl Function {
    pub fn is_schema(&self) -> bool {
        false
    }

    pub fn name(&self) -> &str {
        match self {
            Function::Builtin(builtin, _) => builtin.name,
        }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<function {}>", self.name())
    }
}
