//! `template`: Handlebars. It is written here because rendering has to pay the meter.

mod parse;
mod render;

use ken_source::Diagnostic;

use crate::builtins::{Call, codes};
use crate::value::{Dict, Value};
use crate::{Error, Result};

/// Of blocks, partials and parentheses.
const MAX_NESTING: usize = 200;

table! { "template.";
    "execute" (template, data) => execute;
    "html_escape" (data) => |call| {
        let text = call.text_or_empty(0)?;
        let mut out = String::new();
        call.meter().reserve(text.len(), 6)?;
        escape(&text, &mut out);
        Ok(out.into())
    };
}

fn execute(call: &mut Call<'_>) -> Result<Value> {
    let source = call.text_or_empty(0)?;
    let data = call.given(1).cloned().unwrap_or_else(|| Dict::new().into());
    call.meter().reserve(source.len(), 32)?;
    Ok(render::render(&parse::parse(&source)?, data, call.meter())?.into())
}

fn escape(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&#x27;"),
            '`' => out.push_str("&#x60;"),
            '=' => out.push_str("&#x3D;"),
            _ => out.push(character),
        }
    }
}

fn bad_template(line: usize, what: impl std::fmt::Display) -> Error {
    Diagnostic::error(codes::BAD_TEMPLATE, format!("line {line} of the template: {what}"))
        .hint("templates are Handlebars; write \\{{ for two braces that stay as they are")
        .into()
}

fn check_nesting(depth: usize) -> Result<()> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    let message = format!("the template nests deeper than the limit of {MAX_NESTING} levels");
    Err(Diagnostic::error(crate::codes::BUDGET_EXCEEDED, message).into())
}
