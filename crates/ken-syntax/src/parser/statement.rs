//! Statements. None needs a line break after it.

use std::rc::Rc;

use chumsky::prelude::*;

use super::operator::eat_update;
use super::predict::*;
use super::state::State;
use super::{Grammar, collection, definition, line_end};
use crate::ast::*;
use crate::token::Kind;

pub(super) fn statement(grammar: &Grammar) -> Rule<Stmt> {
    let import = import();
    let alias = token(Kind::Type)
        .ignore_then(name())
        .then_ignore(token(Kind::Assign))
        .then(grammar.ty.clone())
        .try_map_with(|(name, ty), matched| match matched.state().slice(name.span) {
            "any" => {
                Err(matched.state().forbid(name.span, "`any` is a built-in type", "choose another name"))
            }
            _ => Ok(StmtKind::TypeAlias { name, ty }),
        })
        .boxed();
    let definition = nested(definition::definition(grammar));
    let action = action(grammar, false);
    located(rule(move |input| match input.kind() {
        Kind::Import => input.parse(&import),
        Kind::Type => input.parse(&alias),
        Kind::At | Kind::Schema | Kind::Mixin | Kind::Protocol | Kind::Rule => {
            input.parse(&definition).map(|definition| StmtKind::Schema(Rc::new(definition)))
        }
        Kind::Plus | Kind::Minus => {
            let span = input.next_span();
            let hint = "put the value in parentheses, or end the line above with `\\` to carry it on";
            Err(input.state().forbid(span, "a statement cannot start with a sign", hint))
        }
        _ => input.parse(&action),
    }))
}

pub(super) fn located(kind: Rule<StmtKind>) -> Rule<Stmt> {
    let statement = kind.map_with(|kind, matched| Stmt { kind, span: span_of(matched) }).boxed();
    rule(move |input| {
        let statement = input.parse(&statement)?;
        let sets_value = matches!(
            statement.kind,
            StmtKind::Assign { .. }
                | StmtKind::Update { .. }
                | StmtKind::Unify { .. }
                | StmtKind::Attribute(_)
        );
        line_end::read(input, sets_value)?;
        Ok(statement)
    })
}

/// The statements that a schema's body may hold too. With `attributes`, `a: T` declares one.
pub(super) fn action(grammar: &Grammar, attributes: bool) -> Rule<StmtKind> {
    let assert = token(Kind::Assert).ignore_then(check(grammar, grammar.expression.clone())).boxed();
    let inline = located(plain(grammar, assert.clone(), false));
    let branches = collection::branches(grammar, inline, grammar.statement.clone());
    let plain = plain(grammar, assert, attributes);
    rule(move |input| match input.kind() {
        Kind::If => input.parse(&branches).map(StmtKind::If),
        _ => input.parse(&plain),
    })
}

/// `test if guard, message`
pub(super) fn check(grammar: &Grammar, message: Rule<Expr>) -> Rule<Check> {
    grammar
        .simple
        .clone()
        .then(after(Kind::If, grammar.simple.clone()))
        .then(after(Kind::Comma, message))
        .map_with(|((test, guard), message), matched| Check { test, guard, message, span: span_of(matched) })
        .boxed()
}

fn import() -> Rule<StmtKind> {
    let dots = many(
        |kind| matches!(kind, Kind::Dot | Kind::Ellipsis),
        select! { Kind::Dot => 1, Kind::Ellipsis => 3 },
    );
    token(Kind::Import)
        .ignore_then(dots)
        .then(dotted_name())
        .then(after(Kind::As, name()))
        .map(|((dots, path), alias)| {
            StmtKind::Import(Import { leading_dots: dots.iter().sum(), path, alias })
        })
        .boxed()
}

/// An `assert`, or one of the statements that start with an expression.
fn plain(grammar: &Grammar, assert: Rule<Check>, attributes: bool) -> Rule<StmtKind> {
    let expression = grammar.expression.clone();
    let ty = grammar.ty.clone();
    rule(move |input| {
        if input.kind() == Kind::Assert {
            return input.parse(&assert).map(|check| StmtKind::Assert(Box::new(check)));
        }
        let first = input.parse(&expression)?;
        if let Some(op) = eat_update(input) {
            let target = target(input.state(), first)?;
            return Ok(StmtKind::Update { target, op, value: input.parse(&expression)? });
        }
        if !matches!(input.kind(), Kind::Colon | Kind::Assign) {
            return Ok(StmtKind::Expr(vec![first]));
        }
        let mut targets = vec![target(input.state(), first)?];
        let mut declared = None;
        if input.eat(Kind::Colon) {
            if starts_instance(input) {
                return unification(input, targets.remove(0), &expression);
            }
            let ty = input.parse(&ty)?;
            if attributes && targets[0].path.is_empty() && input.kind() != Kind::Assign {
                let default = definition::read_default(input, &expression)?;
                return Ok(attribute(targets.remove(0).name, ty, default));
            }
            declared = Some(ty);
        }
        input.parse(token(Kind::Assign))?;
        let mut value = input.parse(&expression)?;
        while input.eat(Kind::Assign) {
            targets.push(target(input.state(), value)?);
            value = input.parse(&expression)?;
        }
        Ok(match declared {
            Some(ty) if attributes && targets.len() == 1 && targets[0].path.is_empty() => {
                attribute(targets.remove(0).name, ty, Some((None, value)))
            }
            ty => StmtKind::Assign { targets, ty, value },
        })
    })
}

fn attribute(name: Name, ty: Type, default: Option<(Option<BinaryOp>, Expr)>) -> StmtKind {
    StmtKind::Attribute(Box::new(Attribute { decorators: Vec::new(), name, optional: false, ty, default }))
}

/// Whether `a.B {` or `a.B(` comes next.
fn starts_instance(input: &mut Reader<'_>) -> bool {
    let mut ahead = 0;
    while input.ahead(ahead).is_word() && input.ahead(ahead + 1) == Kind::Dot {
        ahead += 2;
    }
    input.ahead(ahead).is_word() && matches!(input.ahead(ahead + 1), Kind::OpenBrace | Kind::OpenParen)
}

fn unification(input: &mut Reader<'_>, target: Target, expression: &Rule<Expr>) -> Result<StmtKind, Miss> {
    let value = input.parse(expression)?;
    let hint = "write `name: Schema {...}`, or assign with `=`";
    if !matches!(value.kind, ExprKind::Instance(_)) {
        return Err(input.state().forbid(
            value.span,
            "only a schema instance can be merged with `:` here",
            hint,
        ));
    }
    if !target.path.is_empty() {
        return Err(input.state().forbid(target.span, "only a plain name can be merged into with `:`", hint));
    }
    Ok(StmtKind::Unify { target: target.name, value })
}

fn target(state: &mut State, mut expr: Expr) -> Result<Target, Miss> {
    let span = expr.span;
    let mut path = Vec::new();
    loop {
        let (step, value) = match expr.kind {
            ExprKind::Name(text) => {
                path.reverse();
                return Ok(Target { name: Name { text, span: expr.span }, path, span });
            }
            ExprKind::Select { value, name, optional: false } => (Step::Field(name), value),
            ExprKind::Index { value, index, optional: false } => (Step::Index(*index), value),
            _ => {
                let hint = "assign to a name, an attribute (`a.b`) or an item (`a[0]`); compare with `==`";
                return Err(state.forbid(span, "this cannot be assigned to", hint));
            }
        };
        path.push(step);
        expr = *value;
    }
}
