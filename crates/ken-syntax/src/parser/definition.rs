//! Schemas, mixins, protocols and rules.

use chumsky::prelude::*;
use ken_source::Span;

use super::Grammar;
use super::expression::{arguments, parameter, read_literal};
use super::line_end;
use super::operator::eat_update;
use super::predict::*;
use super::statement::{action, check, located};
use crate::ast::*;
use crate::token::Kind;

pub(super) fn definition(grammar: &Grammar) -> Rule<SchemaDef> {
    let header = header(grammar);
    let body = Body::new(grammar);
    rule(move |input| {
        let start = input.index();
        let mut definition = input.parse(&header)?;
        if definition.kind == SchemaKind::Rule {
            input.parse(token(Kind::Indent))?;
            body.read_rule(input, &mut definition)?;
        } else if input.eat(Kind::Indent) {
            body.read_schema(input, &mut definition)?;
        }
        definition.span = input.span_after(start);
        Ok(definition)
    })
}

fn decorators(grammar: &Grammar) -> Rule<Vec<Decorator>> {
    let decorator = token(Kind::At)
        .ignore_then(dotted_name())
        .then(when(Kind::OpenParen, arguments(grammar)))
        .map_with(|(name, args), matched| Decorator {
            name,
            args: args.unwrap_or_default(),
            span: span_of(matched),
        });
    many(|kind| kind == Kind::At, decorator.then_ignore(maybe(Kind::Newline)))
}

fn header(grammar: &Grammar) -> Rule<SchemaDef> {
    let kind = rule(|input| {
        let kind = match input.kind() {
            Kind::Schema => SchemaKind::Schema,
            Kind::Mixin => SchemaKind::Mixin,
            Kind::Protocol => SchemaKind::Protocol,
            Kind::Rule => SchemaKind::Rule,
            _ => return Err(input.miss("a schema or a rule after the decorator")),
        };
        input.skip();
        Ok(kind)
    });
    let params = after(Kind::OpenBracket, on_one_line(parameter(grammar), Kind::CloseBracket));
    let parents = after(Kind::OpenParen, on_one_line(dotted_name(), Kind::CloseParen));
    group((decorators(grammar), kind, name(), params, parents, after(Kind::For, dotted_name())))
        .then_ignore(token(Kind::Colon).then(token(Kind::Newline)))
        .try_map_with(|(decorators, kind, name, params, parents, host), matched| {
            if kind != SchemaKind::Rule && parents.as_ref().is_some_and(|parents| parents.len() != 1) {
                let hint = "name one parent in the parentheses, and take more attributes from mixins";
                return Err(matched.state().forbid(
                    name.span,
                    "a schema inherits from exactly one schema",
                    hint,
                ));
            }
            let kind = match kind {
                SchemaKind::Schema if name.text.ends_with("Mixin") => SchemaKind::Mixin,
                SchemaKind::Schema if name.text.ends_with("Protocol") => SchemaKind::Protocol,
                kind => kind,
            };
            Ok(SchemaDef {
                kind,
                name,
                doc: None,
                decorators,
                params: params.unwrap_or_default(),
                parents: parents.unwrap_or_default(),
                host,
                mixins: Vec::new(),
                index_signature: None,
                body: Vec::new(),
                checks: Vec::new(),
                span: Span::NONE,
            })
        })
        .boxed()
}

struct Body {
    mixins: Rule<Option<Vec<DottedName>>>,
    index_signature: Rule<IndexSignature>,
    attribute: Rule<Stmt>,
    action: Rule<Stmt>,
    check: Rule<Check>,
    check_block: Rule<Option<Vec<Check>>>,
}

impl Body {
    fn new(grammar: &Grammar) -> Body {
        let mixins = on_one_line_or_below(dotted_name(), Kind::CloseBracket)
            .delimited_by(token(Kind::OpenBracket), maybe(Kind::Newline));
        let check = check(grammar, grammar.simple.clone())
            .then_ignore(rule(|input| line_end::read(input, false)))
            .boxed();
        Body {
            mixins: after(Kind::Mixin, mixins),
            index_signature: index_signature(grammar),
            attribute: located(attribute(grammar)),
            action: located(action(grammar, true)),
            check_block: after(Kind::Check, token(Kind::Colon).ignore_then(block(check.clone()))),
            check,
        }
    }

    fn read_rule(&self, input: &mut Reader<'_>, rule: &mut SchemaDef) -> Result<(), Miss> {
        rule.doc = eat_docstring(input);
        while !input.eat(Kind::Dedent) {
            rule.checks.push(input.parse(&self.check)?);
        }
        Ok(())
    }

    fn read_schema(&self, input: &mut Reader<'_>, schema: &mut SchemaDef) -> Result<(), Miss> {
        schema.doc = eat_docstring(input);
        schema.mixins = input.parse(&self.mixins)?.unwrap_or_default();
        while !matches!(input.kind(), Kind::Check | Kind::Dedent | Kind::End) {
            match [input.kind(), input.ahead(1), input.ahead(2), input.ahead(3)] {
                [Kind::OpenBracket, Kind::Ellipsis, ..]
                | [Kind::OpenBracket, _, Kind::Colon, _]
                | [Kind::OpenBracket, _, Kind::CloseBracket, Kind::Colon] => {
                    let signature = input.parse(&self.index_signature)?;
                    let span = signature.span;
                    if schema.index_signature.replace(signature).is_some() {
                        let hint = "keep one, with a union as its value's type";
                        return Err(input.state().forbid(
                            span,
                            "a schema has at most one index signature",
                            hint,
                        ));
                    }
                }
                [Kind::If | Kind::Assert, ..] => schema.body.push(input.parse(&self.action)?),
                [Kind::At, ..]
                | [Kind::String, Kind::Colon, ..]
                | [_, Kind::Question, Kind::Colon | Kind::Assign, _] => {
                    schema.body.push(input.parse(&self.attribute)?);
                }
                _ => schema.body.push(input.parse(&self.action)?),
            }
        }
        schema.checks = input.parse(&self.check_block)?.unwrap_or_default();
        if !matches!(input.kind(), Kind::Dedent | Kind::End) {
            let span = input.next_span();
            let hint = "move this above `check:`, or indent it to make it a check";
            return Err(input.state().forbid(span, "the `check` block must end the schema", hint));
        }
        input.parse(token(Kind::Dedent))
    }
}

/// A string that is a whole statement. Its holes and escapes are never read.
pub(super) fn eat_docstring(input: &mut Reader<'_>) -> Option<Span> {
    let length = match input.kind() {
        Kind::String => 1,
        Kind::OpenText => {
            (1..).find(|ahead| matches!(input.ahead(*ahead), Kind::CloseText | Kind::Invalid | Kind::End))?
                + 1
        }
        _ => return None,
    };
    let is_over = match input.ahead(length) {
        Kind::And | Kind::Or | Kind::Not | Kind::In | Kind::Is | Kind::As | Kind::If => false,
        next => next == Kind::Newline || next.is_word() || next.starts_literal(),
    };
    if input.ahead(length - 1) == Kind::Invalid || !is_over {
        return None;
    }
    let start = input.index();
    (0..length).for_each(|_| input.skip());
    input.eat(Kind::Newline);
    Some(input.span_after(start))
}

/// An attribute that is decorated, quoted or optional. The others start as assignments do.
fn attribute(grammar: &Grammar) -> Rule<StmtKind> {
    let name = rule(|input| {
        let span = input.next_span();
        match input.kind() {
            Kind::String => match read_literal(input)? {
                Literal::Str(text) => Ok(Name { text, span }),
                _ => Err(input.miss("a name")),
            },
            _ => read_name(input),
        }
    });
    let expression = grammar.expression.clone();
    let default = rule(move |input| read_default(input, &expression));
    let ty = token(Kind::Colon).ignore_then(grammar.ty.clone());
    group((decorators(grammar), name, maybe(Kind::Question), ty, default))
        .map(|(decorators, name, optional, ty, default)| {
            StmtKind::Attribute(Box::new(Attribute { decorators, name, optional, ty, default }))
        })
        .boxed()
}

pub(super) fn read_default(
    input: &mut Reader<'_>,
    expression: &Rule<Expr>,
) -> Result<Option<(Option<BinaryOp>, Expr)>, Miss> {
    let op = eat_update(input);
    (op.is_some() || input.eat(Kind::Assign)).then(|| Ok((op, input.parse(expression)?))).transpose()
}

fn index_signature(grammar: &Grammar) -> Rule<IndexSignature> {
    let named = name().then_ignore(token(Kind::Colon));
    let key_name =
        rule(move |input| (input.ahead(1) == Kind::Colon).then(|| input.parse(&named)).transpose());
    group((key_name, maybe(Kind::Ellipsis), grammar.ty.clone()))
        .delimited_by(token(Kind::OpenBracket), token(Kind::CloseBracket).then(token(Kind::Colon)))
        .then(grammar.ty.clone())
        .then(after(Kind::Assign, grammar.expression.clone()))
        .map_with(|(((key_name, others_only, key), value), default), matched| IndexSignature {
            key_name,
            others_only,
            key,
            value,
            default,
            span: span_of(matched),
        })
        .then_ignore(maybe(Kind::Newline))
        .boxed()
}
