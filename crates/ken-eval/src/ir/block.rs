//! Statements whose order comes from what they read: a package's top level, and a schema's body.

use std::rc::Rc;

use ken_source::{Span, Str};

use super::{Check, Expr, FrameSize, Param, Recursion, Type, Write};
use crate::value::Dict;

#[derive(Default)]
pub struct Block {
    /// In source order, with `if` statements flattened into guards.
    pub nodes: Vec<Node>,
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub name: Str,
    /// The nodes that set it, in order.
    pub setters: Vec<u32>,
    /// It stands for a parameter or a temporary, and is no part of the result.
    pub internal: bool,
}

pub struct Node {
    pub guard: Option<Guard>,
    pub action: Action,
    pub frame: FrameSize,
    pub span: Span,
}

/// A node runs only if the [`Action::Decide`] at `node` chose `branch`.
#[derive(Clone, Copy)]
pub struct Guard {
    pub node: u32,
    pub branch: u32,
}

pub enum Action {
    /// Chooses the first true condition, or one past the last.
    Decide(Vec<Expr>),
    Set(u32, Write),
    /// An attribute with a type and no default.
    Declare(u32, Type),
    Evaluate(Expr),
    /// An expression statement whose value is output.
    Emit(Expr),
    /// A call at the top level of the main package. Its result is not output, even if it is an object.
    Discard(Expr),
    Assert(Check),
}

impl Node {
    pub fn target(&self) -> Option<u32> {
        match self.action {
            Action::Set(variable, _) | Action::Declare(variable, _) => Some(variable),
            _ => None,
        }
    }
}

/// A schema with its parents and mixins folded in. It is worked out once, on first use.
pub struct Plan {
    pub block: Rc<Block>,
    /// One for each of the block's first variables. The rest are internal.
    pub attributes: Vec<Attribute>,
    /// The attributes in order, holding their defaults if the plan is `declarative`.
    pub blank: Dict,
    /// Its body only declares attributes, with constant defaults or none.
    pub declarative: bool,
    pub required: Vec<u32>,
    /// For the schema and each of its parents, the parameters and the variables that they set.
    pub params: Vec<Vec<(Param, u32)>>,
    pub index_signature: Option<IndexSignature>,
    /// A rule takes any key.
    pub open: bool,
    pub checks: Vec<PlannedCheck>,
    /// Serves the checks, and the defaults of the parameters and of the index signature.
    pub frame: FrameSize,
    pub deprecated: Option<Deprecation>,
    /// The ids of the schema and its parents.
    pub lineage: Vec<u32>,
    /// Absent if its own code can call nothing.
    pub recursion: Option<Rc<Recursion>>,
}

pub struct PlannedCheck {
    pub check: Check,
    /// It names the index signature's key, so it runs for each.
    pub per_key: bool,
}

pub struct Attribute {
    /// The last one declared.
    pub ty: Option<Type>,
    pub deprecated: Option<Deprecation>,
    /// A statement such as `name.field = value` changes a part of it.
    pub is_written_into: bool,
    pub span: Span,
}

pub struct IndexSignature {
    pub key_variable: Option<u32>,
    pub key: Type,
    pub value: Type,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone)]
pub struct Deprecation {
    pub version: Option<Str>,
    pub reason: Option<Str>,
    pub strict: bool,
    pub span: Span,
}
