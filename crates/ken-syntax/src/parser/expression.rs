//! Operands, and the selections, subscripts, calls and instances that follow them.

use std::rc::Rc;

use chumsky::prelude::*;
use ken_source::Diagnostic;

use super::interpolation::interpolation;
use super::predict::*;
use super::{Grammar, collection};
use crate::ast::*;
use crate::codes::BAD_NUMBER;
use crate::literal;
use crate::token::Kind;

pub(super) fn primary(grammar: &Grammar) -> Rule<Expr> {
    let list = collection::list(grammar);
    let config = collection::config(grammar);
    let interpolation = interpolation(grammar);
    let suffixes =
        Suffixes { subscript: subscript(grammar), arguments: arguments(grammar), config: config.clone() };
    let paren = grammar
        .expression
        .clone()
        .delimited_by(token(Kind::OpenParen), token(Kind::CloseParen))
        .map(|inner| ExprKind::Paren(Box::new(inner)))
        .boxed();
    let lambda = lambda(grammar);
    let mut quantifier = Forward::declare();
    let operand = {
        let quantifier = quantifier.clone();
        rule(move |input| {
            let start = input.index();
            let kind = match input.kind() {
                Kind::Number | Kind::String | Kind::True | Kind::False | Kind::None | Kind::Undefined => {
                    ExprKind::Literal(read_literal(input)?)
                }
                Kind::OpenText => input.parse(&interpolation)?,
                Kind::OpenParen => input.parse(&paren)?,
                Kind::OpenBracket => input.parse(&list)?,
                Kind::OpenBrace => input.parse(&config)?,
                Kind::Lambda => input.parse(&lambda)?,
                Kind::All | Kind::Any | Kind::Filter | Kind::Map => input.parse(&quantifier)?,
                kind if kind.is_word() && !matches!(kind, Kind::If | Kind::Not) => {
                    ExprKind::Name(read_name(input)?.text)
                }
                _ => return Err(input.miss("a value")),
            };
            Ok(Expr { kind, span: input.span_after(start) })
        })
    };
    quantifier.define(self::quantifier(grammar, operand.clone(), suffixes.clone()));
    rule(move |input| {
        let operand = input.parse(&operand)?;
        suffixes.read(input, operand, true)
    })
}

pub(super) fn read_literal(input: &mut Reader<'_>) -> Result<Literal, Miss> {
    let kind = input.kind();
    let span = input.next_span();
    input.skip();
    let state = input.state();
    let literal = match kind {
        Kind::Number => literal::number(state.slice(span), false, span),
        Kind::String => {
            literal::string(state.slice(span), span.start).map(|text| Literal::Str(text.as_ref().into()))
        }
        Kind::True | Kind::False => Ok(Literal::Bool(kind == Kind::True)),
        Kind::None => Ok(Literal::None),
        _ => Ok(Literal::Undefined),
    };
    if matches!(literal, Ok(Literal::Float(_))) && !literal::after_float(state.slice(span)).is_empty() {
        let warning = Diagnostic::warning(BAD_NUMBER, "the letters after this float are ignored");
        state.warnings.push(warning.at(span, "").hint("remove them, or put the whole in quotes"));
    }
    literal.map_err(|fault| state.refuse(*fault))
}

enum Subscript {
    Index(Box<Expr>),
    Slice(Box<[Option<Expr>; 3]>),
}

#[derive(Clone)]
struct Suffixes {
    subscript: Rule<Subscript>,
    arguments: Rule<Vec<Arg>>,
    config: Rule<ExprKind>,
}

impl Suffixes {
    /// Without `calls`, stops at `(` and `{`.
    fn read(&self, input: &mut Reader<'_>, mut value: Expr, calls: bool) -> Result<Expr, Miss> {
        loop {
            let first = value.span;
            let start = input.index();
            let optional =
                input.kind() == Kind::Question && matches!(input.ahead(1), Kind::Dot | Kind::OpenBracket);
            if optional {
                input.skip();
            }
            let kind = match input.kind() {
                Kind::Dot => {
                    input.skip();
                    ExprKind::Select { value: Box::new(value), name: read_name(input)?, optional }
                }
                Kind::OpenBracket => match input.parse(&self.subscript)? {
                    Subscript::Index(index) => ExprKind::Index { value: Box::new(value), index, optional },
                    Subscript::Slice(bounds) => ExprKind::Slice { value: Box::new(value), bounds, optional },
                },
                Kind::OpenParen if calls => {
                    ExprKind::Call { callee: Box::new(value), args: input.parse(&self.arguments)? }
                }
                Kind::OpenBrace if calls => {
                    let schema = match &value.kind {
                        ExprKind::Call { callee, .. } => as_dotted_name(callee),
                        _ => as_dotted_name(&value),
                    };
                    let Some(schema) = schema else { return Ok(value) };
                    let args = if let ExprKind::Call { args, .. } = value.kind { args } else { Vec::new() };
                    let config = Expr { kind: input.parse(&self.config)?, span: input.span_after(start) };
                    ExprKind::Instance(Box::new(Instance { schema, args, config }))
                }
                _ => return Ok(value),
            };
            let suffix = input.span_after(start);
            input.state().link(suffix)?;
            value = Expr { kind, span: first.to(suffix) };
        }
    }
}

fn as_dotted_name(whole: &Expr) -> Option<DottedName> {
    let mut parts = Vec::new();
    let mut expr = whole;
    while let ExprKind::Select { value, name, optional: false } = &expr.kind {
        parts.push(name.clone());
        expr = value;
    }
    let ExprKind::Name(text) = &expr.kind else { return None };
    parts.push(Name { text: text.clone(), span: expr.span });
    parts.reverse();
    Some(DottedName { parts, span: whole.span })
}

fn subscript(grammar: &Grammar) -> Rule<Subscript> {
    let expression = grammar.expression.clone();
    let bound = rule(move |input| {
        let given = !matches!(input.kind(), Kind::Colon | Kind::CloseBracket);
        given.then(|| input.parse(&expression)).transpose()
    });
    let slice = after(Kind::Colon, bound.clone().then(after(Kind::Colon, bound.clone())));
    bound
        .then(slice)
        .delimited_by(token(Kind::OpenBracket), token(Kind::CloseBracket))
        .try_map(|parts, tokens: SimpleSpan| match parts {
            (Some(index), None) => Ok(Subscript::Index(Box::new(index))),
            (start, Some((stop, step))) => Ok(Subscript::Slice(Box::new([start, stop, step.flatten()]))),
            (None, None) => Err(Miss { at: tokens.start + 1, expected: "an index" }),
        })
        .boxed()
}

pub(super) fn arguments(grammar: &Grammar) -> Rule<Vec<Arg>> {
    let label = rule(|input| {
        let is_reserved = matches!(
            input.kind(),
            Kind::All | Kind::Any | Kind::Filter | Kind::Map | Kind::Lambda | Kind::Not
        );
        if !input.kind().is_word() || is_reserved || input.ahead(1) != Kind::Assign {
            return Ok(None);
        }
        let name = read_name(input)?;
        input.skip();
        Ok(Some(name))
    });
    let argument = label.then(grammar.expression.clone()).map(|(name, value)| Arg { name, value }).boxed();
    token(Kind::OpenParen)
        .ignore_then(on_one_line_or_below(argument, Kind::CloseParen))
        .try_map_with(|args, matched| {
            match args.iter().skip_while(|arg| arg.name.is_none()).find(|arg| arg.name.is_none()) {
                Some(late) => Err(matched.state().forbid(
                    late.value.span,
                    "a positional argument follows a keyword argument",
                    "name this argument too, or move it before the named ones",
                )),
                None => Ok(args),
            }
        })
        .boxed()
}

/// `name: Type = default`
pub(super) fn parameter(grammar: &Grammar) -> Rule<Param> {
    name()
        .then(after(Kind::Colon, grammar.ty.clone()))
        .then(after(Kind::Assign, grammar.expression.clone()))
        .map(|((name, ty), default)| Param { name, ty, default })
        .boxed()
}

fn lambda(grammar: &Grammar) -> Rule<ExprKind> {
    let parameter = parameter(grammar);
    let bare = many(Kind::is_word, parameter.clone().then_ignore(maybe(Kind::Comma)));
    let braced = on_any_lines(parameter).then_ignore(token(Kind::CloseBrace)).boxed();
    let params = rule(move |input| {
        let params = if input.eat(Kind::OpenParams) { &braced } else { &bare };
        input.parse(params)
    });
    let body = many(|kind| !ends_items(kind), grammar.statement.clone().then_ignore(layout()))
        .delimited_by(token(Kind::OpenBrace).then(layout()), token(Kind::CloseBrace))
        .boxed();
    token(Kind::Lambda)
        .ignore_then(params)
        .then(after(Kind::Arrow, grammar.ty.clone()))
        .then(body)
        .map(|((params, returns), body)| ExprKind::Lambda(Rc::new(Lambda { params, returns, body })))
        .boxed()
}

/// `first, second in`
pub(super) fn loop_variables() -> Rule<(Name, Option<Name>)> {
    rule(|input| {
        let first = read_name(input)?;
        let second = input.eat(Kind::Comma).then(|| read_name(input)).transpose()?;
        if input.kind() == Kind::Comma {
            let span = input.next_span();
            let hint = "take an item, or an index or key and its value";
            return Err(input.state().forbid(span, "a loop has one or two variables", hint));
        }
        input.parse(token(Kind::In))?;
        Ok((first, second))
    })
}

fn quantifier(grammar: &Grammar, operand: Rule<Expr>, suffixes: Suffixes) -> Rule<ExprKind> {
    let op = select! {
        Kind::All => QuantifierOp::All,
        Kind::Any => QuantifierOp::Any,
        Kind::Filter => QuantifierOp::Filter,
        Kind::Map => QuantifierOp::Map,
    };
    let source = rule(move |input| match input.kind() {
        Kind::String | Kind::OpenText | Kind::OpenBracket | Kind::OpenBrace => input.parse(&operand),
        Kind::All | Kind::Any | Kind::Filter | Kind::Map | Kind::Lambda => Err(input.miss(QUANTIFIED)),
        kind if kind.is_word() => {
            let name = input.parse(&operand)?;
            suffixes.read(input, name, false)
        }
        _ => Err(input.miss(QUANTIFIED)),
    });
    let test = grammar.simple.clone().then(after(Kind::If, grammar.simple.clone())).boxed();
    let below = test
        .clone()
        .delimited_by(token(Kind::Indent), token(Kind::Newline).then(token(Kind::Dedent)))
        .boxed();
    let body = rule(move |input| {
        let body = if input.eat(Kind::Newline) { &below } else { &test };
        input.parse(body)
    });
    op.then(loop_variables())
        .then(nested(source))
        .then(body.delimited_by(token(Kind::OpenBrace), token(Kind::CloseBrace)).boxed())
        .map(|(((op, (first, second)), source), (test, guard))| {
            ExprKind::Quantifier(Box::new(Quantifier { op, first, second, source, test, guard }))
        })
        .boxed()
}

const QUANTIFIED: &str = "a variable, a string, a list or a dict to go through";
