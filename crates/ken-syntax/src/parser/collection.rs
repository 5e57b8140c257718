//! Lists, configs and comprehensions, and the `if` that they share with statements.

use chumsky::prelude::*;

use super::Grammar;
use super::expression::loop_variables;
use super::predict::*;
use crate::ast::*;
use crate::token::Kind;

/// `if`, `elif` and `else`. A branch is one `inline` after the colon, or an indented block of `line`s.
pub(super) fn branches<T: 'static>(grammar: &Grammar, inline: Rule<T>, line: Rule<T>) -> Rule<If<T>> {
    let block = block(line);
    let body = rule(move |input| {
        input.parse(token(Kind::Colon))?;
        if input.kind() == Kind::Newline {
            return input.parse(&block);
        }
        let only = input.parse(&inline)?;
        input.eat(Kind::Newline);
        Ok(vec![only])
    });
    let branch = any()
        .ignore_then(grammar.expression.clone())
        .then(body.clone())
        .map(|(condition, body)| Branch { condition, body })
        .boxed();
    let chain = branch.clone().then(many(|kind| kind == Kind::Elif, branch)).then(after(Kind::Else, body));
    nested(chain.map(|((first, mut branches), otherwise)| {
        branches.insert(0, first);
        If { branches, otherwise: otherwise.unwrap_or_default() }
    }))
}

fn member_branches<T: 'static>(grammar: &Grammar, member: Rule<T>) -> Rule<If<T>> {
    let line = member.clone().then_ignore(maybe(Kind::Comma)).then_ignore(maybe(Kind::Newline));
    branches(grammar, member, line.boxed())
}

pub(super) fn list(grammar: &Grammar) -> Rule<ExprKind> {
    let mut item = Forward::declare();
    let expression = grammar.expression.clone();
    let branches = member_branches(grammar, item.clone().boxed());
    item.define(rule(move |input| match input.kind() {
        Kind::If => input.parse(&branches).map(Item::If),
        _ if input.eat(Kind::Star) => input.parse(&expression).map(Item::Spread),
        _ => input.parse(&expression).map(Item::Value),
    }));
    members(grammar, item.boxed(), Kind::CloseBracket)
        .map(|members| match members {
            Members::Listed(items) => ExprKind::List(items),
            Members::Generated(item, clauses) => ExprKind::ListComprehension(Box::new(item), clauses),
        })
        .boxed()
}

pub(super) fn config(grammar: &Grammar) -> Rule<ExprKind> {
    let mut conditional = Forward::declare();
    conditional.define(member_branches(grammar, entry(grammar, conditional.clone().boxed(), false)));
    members(grammar, entry(grammar, conditional.boxed(), true), Kind::CloseBrace)
        .try_map_with(|members, matched| match members {
            Members::Listed(entries) => Ok(ExprKind::Config(entries)),
            Members::Generated(Entry::Pair(pair), clauses) => {
                Ok(ExprKind::DictComprehension(Box::new(pair), clauses))
            }
            Members::Generated(..) => {
                let span = span_of(matched);
                let hint = "write it as {key: value for key, value in source if condition}";
                Err(matched.state().forbid(span, "a dict comprehension needs a key and a value", hint))
            }
        })
        .boxed()
}

/// With `shorthand`, a lone name `a` stands for `a = a`.
fn entry(grammar: &Grammar, conditional: Rule<If<Entry>>, shorthand: bool) -> Rule<Entry> {
    let expression = grammar.expression.clone();
    rule(move |input| {
        if input.kind() == Kind::If {
            return input.parse(&conditional).map(Entry::If);
        }
        if input.eat(Kind::StarStar) {
            return input.parse(&expression).map(Entry::Spread);
        }
        let key = input.parse(&expression)?;
        let op = match input.kind() {
            Kind::Colon => EntryOp::Union,
            Kind::Assign => EntryOp::Override,
            Kind::PlusAssign => EntryOp::Insert,
            next if shorthand && next != Kind::OperatorAssign && matches!(key.kind, ExprKind::Name(_)) => {
                return Ok(Entry::Pair(Pair { value: key.clone(), op: EntryOp::Override, key }));
            }
            _ => return Err(input.miss("`=`, `:` or `+=` after the key")),
        };
        input.skip();
        Ok(Entry::Pair(Pair { key, op, value: input.parse(&expression)? }))
    })
}

enum Members<T> {
    Listed(Vec<T>),
    Generated(T, Vec<Clause>),
}

fn members<T: 'static>(grammar: &Grammar, member: Rule<T>, close: Kind) -> Rule<Members<T>> {
    let clauses = many(|kind| kind == Kind::For, clause(grammar));
    rule(move |input| {
        input.skip();
        input.skip_layout();
        let mut members = Vec::new();
        while !ends_items(input.kind()) && input.kind() != Kind::For {
            members.push(input.parse(&member)?);
            input.eat(Kind::Comma);
            input.skip_layout();
        }
        let members = if input.kind() == Kind::For {
            if !input.ahead(1).is_word() {
                input.skip();
                return Err(input.miss("a name"));
            }
            let Ok([only]) = <[T; 1]>::try_from(members) else {
                let span = input.next_span();
                let hint = "put the comprehension in brackets of its own, and spread it with `*` or `**`";
                return Err(input.state().forbid(
                    span,
                    "a comprehension has exactly one item before `for`",
                    hint,
                ));
            };
            Members::Generated(only, input.parse(&clauses)?)
        } else {
            members.shrink_to_fit();
            Members::Listed(members)
        };
        input.parse(token(close))?;
        Ok(members)
    })
}

fn clause(grammar: &Grammar) -> Rule<Clause> {
    let filter = token(Kind::If).ignore_then(grammar.expression.clone()).then_ignore(layout());
    token(Kind::For)
        .ignore_then(loop_variables())
        .then(grammar.simple.clone().then_ignore(layout()))
        .then(many(|kind| kind == Kind::If, filter))
        .try_map_with(|(((first, second), source), filters), matched| {
            // Each clause is a loop inside the one before it.
            matched.state().link(source.span)?;
            Ok(Clause { first, second, source, filters })
        })
        .boxed()
}
