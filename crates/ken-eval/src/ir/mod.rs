//! The form in which programs run: names are slots, types are resolved, and constants are folded.

mod block;
mod place;
mod types;

use std::cell::Cell;
use std::rc::Rc;

pub use block::{
    Action, Attribute, Block, Deprecation, Guard, IndexSignature, Node, Plan, PlannedCheck, Variable,
};
use ken_source::{Span, Str};
use ken_syntax::ast::{BinaryOp, CompareOp, LogicOp, QuantifierOp, TextFormat, UnaryOp};
use ken_types::PackageId;
pub use place::{Place, PlaceKey};
pub use types::Type;

use crate::value::{Entry, Op, Value};

/// A place in the frame of a lambda or a statement.
pub type Slot = u32;

/// What running a piece of code takes.
#[derive(Clone, Copy, Default)]
pub struct FrameSize {
    pub slots: u32,
    /// The depth of its deepest expression, which stands for the native stack that it uses.
    pub height: u32,
}

pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

pub enum Kind {
    Constant(Value),
    /// A constant in a traced run. It keeps its place, and is never folded into a list or a dict.
    Literal(Value),
    Read(Name),
    Text(Vec<TextPart>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Grow(Box<Growth>),
    Logic(LogicOp, Box<Expr>, Box<Expr>),
    Compare(Box<Expr>, Vec<(CompareOp, Expr)>),
    Cast(Box<Expr>, Type),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    Select {
        value: Box<Expr>,
        name: Str,
        optional: bool,
        /// The result is only tested, as in a condition or before `or`.
        is_tested: bool,
    },
    Index {
        value: Box<Expr>,
        index: Box<Expr>,
        optional: bool,
        is_tested: bool,
    },
    Slice {
        value: Box<Expr>,
        bounds: Box<[Option<Expr>; 3]>,
        optional: bool,
    },
    Call(Box<Call>),
    /// A call, and the config that follows it.
    Instance(Box<(Call, Expr)>),
    List(Vec<Item>),
    ListComprehension(Box<Item>, Vec<Clause>),
    /// A config whose keys are fixed and differ, so that nothing has to be merged.
    Record(Vec<Field>),
    Config(Box<Config>),
    DictComprehension(Box<Pair>, Vec<Clause>),
    Quantifier(Box<Quantifier>),
    Lambda(Rc<Lambda>),
    /// An unknown name where the checker, like reference KCL, does not look. It is a fault only if it is reached.
    Fault(crate::Error),
}

impl Kind {
    /// The `base` of `base + more`, `base | more`, `[*base, ...]`, `{**base, ...}`, `"${base}..."` or
    /// `"{}...".format(base, ...)`.
    pub fn base_of_growth(&self) -> Option<&Expr> {
        match self {
            Kind::Binary(BinaryOp::Add | BinaryOp::BitOr, base, _) => Some(base),
            Kind::List(items) => match items.first() {
                Some(Item::Spread(base)) => Some(base),
                _ => None,
            },
            Kind::Config(config) => match config.parts.first() {
                Some(Part::Spread(base)) => Some(base),
                _ => None,
            },
            Kind::Text(parts) => match parts.first() {
                Some(TextPart::Value(base, None)) => Some(base),
                _ => None,
            },
            Kind::Call(call) if call.template().is_some_and(|template| template.starts_with("{}")) => {
                call.args.first().filter(|first| first.name.is_none()).map(|first| &first.value)
            }
            _ => None,
        }
    }
}

/// An expression that adds to a value which its lambda does not need afterwards.
pub struct Growth {
    /// It has a [base](Kind::base_of_growth).
    pub expr: Expr,
    /// The base is not held while the other operands run, so that they can take the parts that they replace.
    pub rereads_base: bool,
    /// The places to give up once the operands are evaluated.
    pub released: Vec<Place>,
}

/// Where a name's value is.
#[derive(Clone)]
pub enum Name {
    Local(Slot),
    /// A local that may not have been set, and what the name means then.
    LocalOr(Slot, Box<Name>),
    Global(PackageId, u32),
    /// A variable of the instance being made, and what the name means while that is `Undefined`.
    Attribute(u32, Option<Box<Name>>),
    /// A key of the instance's config that its schema does not declare, and what the name means without one.
    Extra(Str, Box<Name>),
    Constant(Value),
}

pub enum TextPart {
    Text(Str),
    Value(Expr, Option<TextFormat>),
}

pub struct Call {
    pub callee: Expr,
    /// Positional ones first.
    pub args: Vec<Arg>,
    /// The places to give up once the arguments are evaluated.
    pub released: Vec<Place>,
}

impl Call {
    /// The text of `"text".format(...)`.
    pub fn template(&self) -> Option<&Str> {
        let Kind::Select { value, name, optional: false, .. } = &self.callee.kind else { return None };
        match &value.kind {
            Kind::Constant(Value::Str(template)) if name == "format" => Some(template),
            _ => None,
        }
    }
}

/// An argument, or what a loop runs over. Either may be changed by a lambda that writes into its parameter.
pub struct Arg {
    pub name: Option<Str>,
    pub value: Expr,
    /// If the argument is a parameter of the calling lambda, where that keeps what its own caller must see.
    pub write_back_slot: Option<Slot>,
}

pub struct Choice<T> {
    pub branches: Vec<(Expr, Vec<T>)>,
    pub otherwise: Vec<T>,
}

impl<T> Choice<T> {
    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<T>> {
        self.branches.iter_mut().map(|(_, body)| body).chain([&mut self.otherwise])
    }
}

pub enum Item {
    Value(Expr),
    Spread(Expr),
    Choice(Choice<Item>),
}

pub struct Field {
    /// All of the entry but its value.
    pub blank: Entry,
    pub value: Expr,
    /// Where later entries read this one.
    pub sibling: Option<Slot>,
}

pub struct Config {
    pub parts: Vec<Part>,
    /// Siblings that are set only under a condition, and so must not keep their value from an earlier run.
    pub unset: Vec<Slot>,
}

pub enum Part {
    Pair(Pair),
    Spread(Expr),
    Choice(Choice<Part>),
}

pub struct Pair {
    pub key: Key,
    pub quoted: bool,
    pub op: Op,
    /// The `0` of `key[0] = value`.
    pub index: Option<i64>,
    pub value: Expr,
    pub sibling: Option<Slot>,
    pub span: Span,
}

pub enum Key {
    Fixed(Str),
    Computed(Expr),
}

/// The variables of a loop. With two, the first is the index or the key.
#[derive(Clone, Copy)]
pub struct LoopSlots(pub Slot, pub Option<Slot>);

pub struct Clause {
    pub slots: LoopSlots,
    pub source: Arg,
    pub filters: Vec<Expr>,
}

pub struct Quantifier {
    pub op: QuantifierOp,
    pub slots: LoopSlots,
    pub source: Arg,
    pub test: Expr,
    pub guard: Option<Expr>,
}

pub struct Lambda {
    pub name: Str,
    /// The first slots hold the arguments, in this order.
    pub params: Vec<Param>,
    /// Slots of the frame around it, each with the slot that takes its value.
    pub captures: Vec<(Slot, Slot)>,
    /// Where a local lambda finds itself, to recurse.
    pub itself: Option<Slot>,
    pub reads_instance: bool,
    /// One of its own statements writes into a parameter, in a way that the caller will see.
    pub writes_params: bool,
    pub returns: Option<Type>,
    pub body: Vec<Statement>,
    pub frame: FrameSize,
    /// Absent if it can call nothing, and so cannot recurse.
    pub recursion: Option<Rc<Recursion>>,
    pub span: Span,
}

pub struct Param {
    pub name: Str,
    pub ty: Option<Type>,
    pub default: Option<Expr>,
    /// Holds the parameter after a write into it, which the caller's variable takes over.
    pub write_back_slot: Option<Slot>,
    pub span: Span,
}

/// What the progress rule knows of a lambda or a schema.
pub struct Recursion {
    pub name: Str,
    /// The names of its arguments, for the error.
    pub arguments: Vec<Str>,
    pub largest_literal: Option<i64>,
    /// The variables that it names, each with the fields that it selects from them.
    pub bounds: Vec<(Name, Vec<Str>)>,
    /// Its first and latest places on the call stack.
    pub on_stack: Cell<Option<(u32, u32)>>,
}

pub enum Statement {
    Expr(Expr),
    Store(Box<Store>),
    Assert(Box<Check>),
    Choice(Choice<Statement>),
}

pub struct Store {
    /// The variable's name, for errors.
    pub name: Str,
    pub slot: Slot,
    /// What the name meant before this statement, if the write needs that.
    pub before: Option<Name>,
    pub write_back_slot: Option<Slot>,
    /// The places to give up just before the write.
    pub released: Vec<Place>,
    pub write: Write,
}

/// The right of an assignment, and how it meets what was there.
pub struct Write {
    pub path: Vec<Step>,
    pub mode: WriteMode,
    pub ty: Option<Type>,
    pub value: Expr,
    pub span: Span,
}

impl Write {
    pub fn replaces(&self) -> bool {
        self.path.is_empty() && matches!(self.mode, WriteMode::Replace)
    }
}

#[derive(Clone, Copy)]
pub enum WriteMode {
    Replace,
    Update(BinaryOp),
    /// `name: Schema {...}`, and an attribute's `|=`. Unlike with `|`, the right wins a conflict.
    Unify,
}

pub enum Step {
    Field(Str),
    Index(Expr),
}

pub struct Check {
    pub test: Expr,
    pub guard: Option<Expr>,
    pub message: Option<Expr>,
    pub span: Span,
}
