//! Finds the arguments that a file asks for, without parsing or running it.

use ken_source::{SourceFile, Span};

use crate::lexer::lex;
use crate::token::Kind;

const OPTION: &str = "option";

/// The name in each `option("name")` of `file`, with its place. A name that is computed is not found.
pub fn option_names(file: &SourceFile) -> Vec<(&str, Span)> {
    // Generated schemas say "optional" on every other line, and need not be lexed for that.
    let is_called = |offset: usize| after(&file.text()[offset + OPTION.len()..], "(").is_some();
    if !memchr::memmem::find_iter(file.text().as_bytes(), OPTION).any(is_called) {
        return Vec::new();
    }
    let mut names = Vec::new();
    for token in lex(file.text(), file.base()).tokens {
        let text = file.slice(token.span);
        let may_call = match token.kind {
            Kind::Name => text == OPTION,
            // The holes of a string are no tokens of their own.
            Kind::String => text.contains("${"),
            _ => false,
        };
        if may_call {
            for (offset, _) in text.match_indices(OPTION) {
                let start = token.span.start + offset as u32;
                let end = start + OPTION.len() as u32;
                let name = first_argument(file.slice(Span::new(end, file.span().end)));
                names.extend(name.map(|name| (name, Span::new(start, end))));
            }
        }
    }
    names
}

/// The name in a text that starts as `("name")` or `(key = "name", ...` does.
fn first_argument(text: &str) -> Option<&str> {
    let first = after(text, "(")?;
    let value = after(first, "key").and_then(|rest| after(rest, "=")).unwrap_or(first);
    let quote = value.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let (name, rest) = value[1..].split_once(quote)?;
    (rest.trim_start().starts_with([',', ')']) && !name.contains("${")).then_some(name)
}

fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.trim_start().strip_prefix(start).map(str::trim_start)
}
