//! What the bare expressions of a test or an invariant say.
//!
//! KCL drops the value of `replicas == 3` unless `assert` stands before it. Here each such value is looked at, so
//! that a forgotten `assert` does not make a check that cannot fail.

use ken_eval::value::Value;
use ken_source::Span;
use ken_syntax::ast::{Expr, ExprKind, Item, Lambda, StmtKind, UnaryOp};
use ken_types::Program;

use super::tree::{assignments, flattened, split_docstring};

/// How many helpers deep a call is followed, to see whether it ends in a condition.
const DEEPEST_HELPER: usize = 8;

/// The value of one statement.
pub struct Answer<'a> {
    /// The statement's place.
    pub span: Span,
    /// The statement's expression. It is `None` for the lambda's result, which may come from an assignment.
    pub expression: Option<&'a Expr>,
    /// What the statement gave.
    pub value: Value,
}

impl Answer<'_> {
    /// Whether the value is False, or a list that a comprehension has put a False in.
    pub fn is_false(&self) -> bool {
        self.values().into_iter().any(|value| matches!(value, Value::Bool(false)))
    }

    /// Whether a condition gave `None` or `Undefined`, as `labels?.team?.startswith("a")` does without a label.
    pub fn is_missing(&self, program: &Program) -> bool {
        self.values().into_iter().any(Value::is_nullish)
            && self.expression.is_some_and(|expression| !may_give_nothing(expression, program, 0))
    }

    /// Whether the value is a verdict: a yes, a no, or the `None` that a helper with asserts returns.
    pub fn is_verdict(&self) -> bool {
        let is_list = self.value.as_list().is_some();
        self.expression.is_none_or(|expression| {
            (!is_list || only_calls(expression))
                && self
                    .values()
                    .into_iter()
                    .all(|value| matches!(value, Value::Bool(_)) || value.is_nullish())
        })
    }

    fn values(&self) -> Vec<&Value> {
        let has_several = |expression: &Expr| {
            matches!(
                expression.kind,
                ExprKind::ListComprehension(..) | ExprKind::List(_) | ExprKind::Call { .. }
            )
        };
        match self.value.as_list() {
            Some(items) if self.expression.is_some_and(has_several) => items.iter().collect(),
            _ => vec![&self.value],
        }
    }
}

/// The expression statements of `lambda`, in order.
pub fn bare_expressions(lambda: &Lambda) -> Vec<&Expr> {
    let statements = flattened(split_docstring(lambda).1).into_iter();
    let expressions = statements.filter_map(|statement| match &statement.kind {
        StmtKind::Expr(values) => values.first(),
        _ => None,
    });
    expressions.collect()
}

/// Whether this calls helpers, which may assert.
pub fn only_calls(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::ListComprehension(item, _) => matches!(&**item, Item::Value(item) if only_calls(item)),
        kind => matches!(kind, ExprKind::Call { .. }),
    }
}

/// Whether the expression can only be meant as a yes or a no.
pub fn is_condition(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Paren(inner) => is_condition(inner),
        ExprKind::Call { callee, .. } => is_optional(callee),
        ExprKind::Compare(..)
        | ExprKind::Logic(..)
        | ExprKind::Quantifier(_)
        | ExprKind::Unary(UnaryOp::Not, _) => true,
        _ => false,
    }
}

/// Whether the expression ends in the call of a helper that asserts, for which nothing means success.
fn may_give_nothing(value: &Expr, program: &Program, depth: usize) -> bool {
    let inner = |part: &Expr| may_give_nothing(part, program, depth);
    match &value.kind {
        ExprKind::Paren(last) | ExprKind::Logic(_, _, last) => inner(last),
        ExprKind::Conditional { then, otherwise, .. } => inner(then) || inner(otherwise),
        ExprKind::ListComprehension(item, _) => matches!(&**item, Item::Value(item) if inner(item)),
        ExprKind::List(items) => items.iter().any(|item| matches!(item, Item::Value(item) if inner(item))),
        ExprKind::Call { callee, .. } => match &callee.kind {
            _ if is_optional(callee) => false,
            ExprKind::Name(name) => !ends_in_condition(name, program, depth),
            // `object.name.startswith("a")` is a method, and `rules.check(object)` a helper of a package.
            ExprKind::Select { value, name, .. } => {
                matches!(value.kind, ExprKind::Name(_)) && !ends_in_condition(&name.text, program, depth)
            }
            _ => true,
        },
        _ => false,
    }
}

/// Whether the program has one helper of this name, which asserts nothing and ends in a value.
fn ends_in_condition(helper: &str, program: &Program, depth: usize) -> bool {
    let files = program.packages.iter().flat_map(|package| &package.files);
    let mut named =
        files.flat_map(|file| assignments(&file.statements)).filter(|(name, _)| name.text == helper);
    let (Some((_, Expr { kind: ExprKind::Lambda(lambda), .. })), None) = (named.next(), named.next()) else {
        return false;
    };
    let asserts =
        flattened(&lambda.body).iter().any(|statement| matches!(statement.kind, StmtKind::Assert(_)));
    let gives_value = |last: &Expr| !may_give_nothing(last, program, depth + 1);
    !asserts && depth < DEEPEST_HELPER && bare_expressions(lambda).pop().is_some_and(gives_value)
}

/// Whether a `?.` or a `?[` on the way can cut the expression short.
fn is_optional(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Select { value, optional, .. } | ExprKind::Index { value, optional, .. } => {
            *optional || is_optional(value)
        }
        ExprKind::Call { callee: value, .. } | ExprKind::Paren(value) => is_optional(value),
        _ => false,
    }
}
