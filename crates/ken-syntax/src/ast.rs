//! The syntax tree. It is the source as written: nothing is resolved, merged or rewritten.

use std::rc::Rc;

use ken_source::{Span, Str};

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// A triple-quoted string that opens the file, with its quotes. It is no statement.
    pub doc: Option<Span>,
    pub body: Vec<Stmt>,
}

/// An identifier, without the `$` that lets a keyword be one.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: Str,
    pub span: Span,
}

/// `a.b.C`: one name or more.
#[derive(Clone, Debug)]
pub struct DottedName {
    pub parts: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Import(Import),
    TypeAlias {
        name: Name,
        ty: Type,
    },
    /// `a = b = value`, or `a: ty = value`.
    Assign {
        targets: Vec<Target>,
        ty: Option<Type>,
        value: Expr,
    },
    /// `a += value` and its like.
    Update {
        target: Target,
        op: BinaryOp,
        value: Expr,
    },
    /// `a: Schema {...}`. The value is always an [`ExprKind::Instance`].
    Unify {
        target: Name,
        value: Expr,
    },
    /// `a?: ty = value`. Only in a schema's body, where it also stands for `a: ty = value`.
    Attribute(Box<Attribute>),
    /// Always exactly one.
    Expr(Vec<Expr>),
    Assert(Box<Check>),
    If(If<Stmt>),
    Schema(Rc<SchemaDef>),
}

impl Stmt {
    /// The names that the statement sets, in order.
    pub fn assigned_names(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        each_target(self, &mut |name| names.push(name));
        names
    }
}

/// Visits each name that a statement sets, in order.
pub fn each_target<'s>(statement: &'s Stmt, visit: &mut impl FnMut(&'s Name)) {
    match &statement.kind {
        StmtKind::Assign { targets, .. } => targets.iter().for_each(|target| visit(&target.name)),
        StmtKind::Update { target, .. } => visit(&target.name),
        StmtKind::Unify { target, .. } => visit(target),
        StmtKind::Attribute(attribute) => visit(&attribute.name),
        StmtKind::If(choice) => {
            let branches = choice.branches.iter().flat_map(|branch| &branch.body);
            branches.chain(&choice.otherwise).for_each(|inner| each_target(inner, visit));
        }
        _ => {}
    }
}

#[derive(Clone, Debug)]
pub struct Import {
    pub leading_dots: usize,
    pub path: DottedName,
    pub alias: Option<Name>,
}

/// What an assignment writes to: `a`, `a.b[0].c`.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: Name,
    pub path: Vec<Step>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Step {
    Field(Name),
    Index(Expr),
}

/// `if` and each `elif` in one flat list, for statements, list items and config entries alike.
#[derive(Clone, Debug)]
pub struct If<T> {
    pub branches: Vec<Branch<T>>,
    pub otherwise: Vec<T>,
}

#[derive(Clone, Debug)]
pub struct Branch<T> {
    pub condition: Expr,
    pub body: Vec<T>,
}

/// `test if guard, message`: a line of a `check` block or a rule, or an `assert`.
#[derive(Clone, Debug)]
pub struct Check {
    pub test: Expr,
    pub guard: Option<Expr>,
    pub message: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaKind {
    Schema,
    Mixin,
    Protocol,
    Rule,
}

/// A schema, mixin, protocol or rule. A rule's lines are its `checks`.
#[derive(Clone, Debug)]
pub struct SchemaDef {
    /// A `schema` whose name ends in `Mixin` or `Protocol` is one.
    pub kind: SchemaKind,
    pub name: Name,
    /// The docstring with its quotes. Its text is read only when someone asks.
    pub doc: Option<Span>,
    pub decorators: Vec<Decorator>,
    pub params: Vec<Param>,
    /// Only a rule may have more than one.
    pub parents: Vec<DottedName>,
    /// The protocol after `for`.
    pub host: Option<DottedName>,
    pub mixins: Vec<DottedName>,
    pub index_signature: Option<IndexSignature>,
    pub body: Vec<Stmt>,
    pub checks: Vec<Check>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub decorators: Vec<Decorator>,
    /// An identifier, or the content of a quoted name.
    pub name: Name,
    pub optional: bool,
    pub ty: Type,
    /// The operator is `None` for `=`, [`BinaryOp::BitOr`] for `|=`, and so on.
    pub default: Option<(Option<BinaryOp>, Expr)>,
}

/// `[key_name: ...key]: value = default`
#[derive(Clone, Debug)]
pub struct IndexSignature {
    pub key_name: Option<Name>,
    /// With `...`, declared attributes need not have the signature's type.
    pub others_only: bool,
    pub key: Type,
    pub value: Type,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Decorator {
    pub name: DottedName,
    pub args: Vec<Arg>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    pub ty: Option<Type>,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Arg {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    /// A string with at least one `${...}`.
    Interpolation(Vec<StringPart>),
    Name(Str),
    Paren(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Logic(LogicOp, Box<Expr>, Box<Expr>),
    /// `a < b <= c`
    Compare(Box<Expr>, Vec<(CompareOp, Expr)>),
    /// `value as ty`
    Cast(Box<Expr>, Box<Type>),
    Conditional {
        then: Box<Expr>,
        condition: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `value.name`, or `value?.name`.
    Select {
        value: Box<Expr>,
        name: Name,
        optional: bool,
    },
    Index {
        value: Box<Expr>,
        index: Box<Expr>,
        optional: bool,
    },
    /// The bounds are start, stop and step.
    Slice {
        value: Box<Expr>,
        bounds: Box<[Option<Expr>; 3]>,
        optional: bool,
    },
    Call {
        callee: Box<Expr>,
        args: Vec<Arg>,
    },
    List(Vec<Item>),
    ListComprehension(Box<Item>, Vec<Clause>),
    Config(Vec<Entry>),
    DictComprehension(Box<Pair>, Vec<Clause>),
    /// `Schema(args) {...}`. The name may also be a variable that holds a schema, an instance or a dict.
    Instance(Box<Instance>),
    Quantifier(Box<Quantifier>),
    Lambda(Rc<Lambda>),
    /// Stands where the parser reported a fault and went on.
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    None,
    Undefined,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// `512Mi`: the number and the suffix.
    Unit(i64, &'static str),
    /// With its escapes decoded.
    Str(Str),
}

#[derive(Clone, Debug)]
pub enum StringPart {
    Text(Str),
    Value(Expr, Option<TextFormat>),
}

/// `${value: #json}` and `${value: #yaml}`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Json,
    Yaml,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    /// Also the union of lists, dicts and instances.
    BitOr,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::FloorDivide => "//",
            BinaryOp::Remainder => "%",
            BinaryOp::Power => "**",
            BinaryOp::ShiftLeft => "<<",
            BinaryOp::ShiftRight => ">>",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitXor => "^",
            BinaryOp::BitOr => "|",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicOp {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Is,
    IsNot,
}

#[derive(Clone, Debug)]
pub enum Item {
    Value(Expr),
    /// `*list`
    Spread(Expr),
    If(If<Item>),
}

#[derive(Clone, Debug)]
pub enum Entry {
    Pair(Pair),
    /// `**dict`
    Spread(Expr),
    If(If<Entry>),
}

/// `key = value`. The key is kept as an expression: `a.b` is a selection and `a[0]` an index.
#[derive(Clone, Debug)]
pub struct Pair {
    pub key: Expr,
    pub op: EntryOp,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryOp {
    /// `:`
    Union,
    /// `=`
    Override,
    /// `+=`
    Insert,
}

/// `for first, second in source if filter`
#[derive(Clone, Debug)]
pub struct Clause {
    pub first: Name,
    pub second: Option<Name>,
    pub source: Expr,
    pub filters: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub schema: DottedName,
    pub args: Vec<Arg>,
    /// An [`ExprKind::Config`], or a dict comprehension.
    pub config: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuantifierOp {
    All,
    Any,
    Filter,
    Map,
}

/// `all first, second in source { test if guard }`
#[derive(Clone, Debug)]
pub struct Quantifier {
    pub op: QuantifierOp,
    pub first: Name,
    pub second: Option<Name>,
    pub source: Expr,
    pub test: Expr,
    pub guard: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Lambda {
    pub params: Vec<Param>,
    pub returns: Option<Type>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Any,
    Bool,
    Int,
    Float,
    Str,
    Literal(Literal),
    /// A schema or an alias.
    Named(DottedName),
    List(Option<Box<Type>>),
    Dict(Option<Box<Type>>, Option<Box<Type>>),
    Union(Vec<Type>),
    Function(Vec<Type>, Option<Box<Type>>),
}
