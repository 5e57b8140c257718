//! Type annotations.

use chumsky::prelude::*;

use super::expression::read_literal;
use super::predict::*;
use crate::ast::{Literal, Type, TypeKind};
use crate::token::Kind;

pub(super) fn ty() -> Rule<Type> {
    let mut ty = Forward::declare();
    let member = member(ty.clone().boxed());
    let others = many(|kind| kind == Kind::Bar, token(Kind::Bar).ignore_then(member.clone()));
    ty.define(nested(member.then(others).map_with(|(first, mut others), matched| {
        if others.is_empty() {
            return first;
        }
        others.insert(0, first);
        Type { kind: TypeKind::Union(others), span: span_of(matched) }
    })));
    ty.boxed()
}

fn member(ty: Rule<Type>) -> Rule<Type> {
    let until = |end: Kind| {
        let ty = ty.clone();
        rule(move |input| (input.kind() != end).then(|| input.parse(&ty).map(Box::new)).transpose())
            .then_ignore(token(end))
    };
    let list = token(Kind::OpenBracket).ignore_then(until(Kind::CloseBracket)).map(TypeKind::List).boxed();
    let dict = token(Kind::OpenBrace)
        .ignore_then(until(Kind::Colon))
        .then(until(Kind::CloseBrace))
        .map(|(key, value)| TypeKind::Dict(key, value))
        .boxed();
    let function = token(Kind::OpenParen)
        .ignore_then(on_one_line(ty.clone(), Kind::CloseParen))
        .then(after(Kind::Arrow, ty.map(Box::new)))
        .map(|(params, returns)| TypeKind::Function(params, returns))
        .boxed();
    let named = dotted_name();
    rule(move |input| {
        let start = input.index();
        let basic = match input.state().text(start) {
            "any" => Some(TypeKind::Any),
            "bool" => Some(TypeKind::Bool),
            "int" => Some(TypeKind::Int),
            "float" => Some(TypeKind::Float),
            "str" => Some(TypeKind::Str),
            _ => None,
        };
        let kind = match (basic, input.kind()) {
            (Some(basic), _) => {
                input.skip();
                basic
            }
            (_, Kind::OpenBracket) => input.parse(&list)?,
            (_, Kind::OpenBrace) => input.parse(&dict)?,
            (_, Kind::OpenParen) => input.parse(&function)?,
            (_, Kind::True | Kind::False | Kind::Number | Kind::String) => {
                TypeKind::Literal(read_literal(input)?)
            }
            (_, Kind::OpenText) => TypeKind::Literal(Literal::Str(read_holes_as_text(input)?)),
            (_, kind) if kind.is_word() => TypeKind::Named(input.parse(&named)?),
            _ => return Err(input.miss("a type")),
        };
        Ok(Type { kind, span: input.span_after(start) })
    })
}

/// In a type, `"${a}"` is just that text.
fn read_holes_as_text(input: &mut Reader<'_>) -> Result<ken_source::Str, Miss> {
    let start = input.index();
    while !input.eat(Kind::CloseText) {
        if matches!(input.kind(), Kind::Invalid | Kind::End) {
            return Err(input.miss("the end of the string"));
        }
        input.skip();
    }
    let span = input.span_after(start);
    let state = input.state();
    let text = crate::literal::string(state.slice(span), span.start).map(|text| text.as_ref().into());
    text.map_err(|fault| state.refuse(*fault))
}
