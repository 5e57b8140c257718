//! The syntax tree of a CEL expression.

use super::library::Function;
use super::types::Type;
use super::value::Value;

/// An expression. The checker fills in `ty`, and resolves names in place.
pub(super) struct Expr {
    pub form: Form,
    pub at: usize,
    pub depth: usize,
    pub ty: Type,
}

pub(super) enum Form {
    Literal(Value),
    Name(String),
    /// A resolved name. The inputs come first, such as `self` and `oldSelf`, then loop variables, outermost first.
    Variable(usize),
    /// `variables.NAME` in an admission policy, by the position of its declaration.
    Declared(usize),
    Select {
        operand: Box<Expr>,
        field: String,
        how: Access,
        /// Written as `a.namespace` and not `a.__namespace__`.
        is_bare_keyword: bool,
    },
    Index {
        operand: Box<Expr>,
        index: Box<Expr>,
        is_optional: bool,
    },
    /// Operators are calls too. A method's target is its first argument.
    Call {
        name: String,
        is_method: bool,
        arguments: Vec<Expr>,
        candidates: Vec<&'static Function>,
    },
    /// `||` when `decided_by` is true, and `&&` when it is false.
    Logic {
        decided_by: bool,
        terms: Vec<Expr>,
    },
    Choice(Box<[Expr; 3]>),
    List(Vec<Item>),
    Map(Vec<(Expr, Item)>),
    Loop(Box<Loop>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// `a.b`
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Test,
}

/// A list item or map value. One marked with `?` is an optional, and is left out when empty.
pub(super) struct Item {
    pub value: Expr,
    pub is_optional: bool,
}

/// A macro that binds variables.
pub(super) struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    pub variables: Vec<String>,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LoopKind {
    All,
    Exists,
    ExistsOne,
    /// Gives a list: `map`, `filter` and `transformList`.
    Collect,
    TransformMap,
    TransformMapEntry,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl Form {
    /// How deep the deepest operand is.
    pub fn depth(&self) -> usize {
        let deepest = |operands: &[Expr]| operands.iter().map(|operand| operand.depth).max();
        let depth = match self {
            Form::Literal(_) | Form::Name(_) | Form::Variable(_) | Form::Declared(_) => None,
            Form::Select { operand, .. } => Some(operand.depth),
            Form::Index { operand, index, .. } => Some(operand.depth.max(index.depth)),
            Form::Call { arguments: operands, .. } | Form::Logic { terms: operands, .. } => deepest(operands),
            Form::Choice(parts) => deepest(&**parts),
            Form::List(items) => items.iter().map(|item| item.value.depth).max(),
            Form::Map(entries) => entries.iter().map(|(key, item)| key.depth.max(item.value.depth)).max(),
            Form::Loop(the_loop) => [&the_loop.range, &the_loop.body]
                .into_iter()
                .chain(&the_loop.filter)
                .map(|part| part.depth)
                .max(),
        };
        depth.unwrap_or(0)
    }
}

impl Expr {
    /// Whether the server works this out once, when it compiles the rule.
    pub fn is_constant(&self) -> bool {
        match &self.form {
            Form::Literal(_) => true,
            Form::List(items) => items.iter().all(|item| item.value.is_constant()),
            Form::Map(entries) => {
                entries.iter().all(|(key, item)| key.is_constant() && item.value.is_constant())
            }
            _ => false,
        }
    }
}
