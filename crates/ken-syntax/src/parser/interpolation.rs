//! Strings with `${...}`.

use chumsky::prelude::*;

use super::Grammar;
use super::predict::*;
use crate::ast::{ExprKind, Literal, StringPart, TextFormat};
use crate::literal;
use crate::token::Kind;

pub(super) fn interpolation(grammar: &Grammar) -> Rule<ExprKind> {
    let format = rule(|input| {
        let kind = input.kind();
        let span = input.next_span();
        let format = match input.state().slice(span).to_ascii_lowercase().as_str() {
            "#json" if kind == Kind::Format => TextFormat::Json,
            "#yaml" if kind == Kind::Format => TextFormat::Yaml,
            _ => return Err(input.miss("`#json` or `#yaml`")),
        };
        input.skip();
        Ok(format)
    });
    let hole = grammar
        .expression
        .clone()
        .then(after(Kind::Colon, format))
        .delimited_by(token(Kind::OpenHole), token(Kind::CloseHole))
        .map(|(value, format)| StringPart::Value(value, format))
        .boxed();
    let part = rule(move |input| {
        let span = input.next_span();
        if !input.eat(Kind::Text) {
            return input.parse(&hole);
        }
        let state = input.state();
        // `\$` is an escape only in the stretch of text that ends with a `\${...}`.
        let written = state.slice(span);
        let text = literal::unescape(written, span.start)
            .map(|text| if written.contains("\\${") { text.replace("\\$", "$") } else { text.into_owned() });
        text.map(|text| StringPart::Text(text.into())).map_err(|fault| state.refuse(*fault))
    });
    many(|kind| kind != Kind::CloseText, part)
        .delimited_by(token(Kind::OpenText), token(Kind::CloseText))
        .map_with(|mut parts, matched| {
            let span = span_of(matched);
            dedent(&mut parts, matched.state().slice(span));
            joined(parts)
        })
        .boxed()
}

/// `written` is the whole string. The lines inside its holes count towards its margin too.
fn dedent(parts: &mut [StringPart], written: &str) {
    let quoted = literal::Quoted::new(written);
    if !quoted.has_margin() {
        return;
    }
    let margin = literal::margin(&literal::unescape(quoted.content, 0).unwrap_or(quoted.content.into()));
    for (index, part) in parts.iter_mut().enumerate() {
        if let StringPart::Text(text) = part {
            *text = literal::without_margin(text, margin, index == 0).into();
        }
    }
}

fn joined(mut parts: Vec<StringPart>) -> ExprKind {
    parts.dedup_by(|next, before| match (before, next) {
        (StringPart::Text(before), StringPart::Text(next)) => {
            before.push_str(next);
            true
        }
        _ => false,
    });
    parts.retain(|part| !matches!(part, StringPart::Text(text) if text.is_empty()));
    match parts.as_slice() {
        [StringPart::Text(text)] => ExprKind::Literal(Literal::Str(text.clone())),
        _ => ExprKind::Interpolation(parts),
    }
}
