//! Documentation as an editor shows it.

use lsp_types::{MarkupContent, MarkupKind};

/// A block of `code`, which may be empty, followed by `prose`.
///
/// Anyone may have written `prose`, so only its code spans and lists are read as Markdown. It can load no image, and
/// `<name>` or `*.example.com` stay as they are.
pub fn markup(code: &str, prose: &str, as_markdown: bool) -> MarkupContent {
    let mut parts = [code.to_owned(), prose.to_owned()];
    if as_markdown {
        let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let code = if code.is_empty() { String::new() } else { format!("{fence}kcl\n{code}\n{fence}") };
        parts = [code, prose.lines().map(escaped).collect::<Vec<_>>().join("\n")];
    }
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    MarkupContent {
        kind: if as_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText },
        value: parts.join("\n\n"),
    }
}

fn escaped(line: &str) -> String {
    let keeps_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let indent = line.len() - line.trim_start().len();
    let is_underline = line.trim().chars().all(|character| character == '-' || character == '=');
    let mut text = String::new();
    let mut in_code = false;
    let mut before = ' ';
    for (at, character) in line.char_indices() {
        let is_markup = match character {
            '`' if keeps_spans => {
                in_code = !in_code;
                false
            }
            _ if in_code => false,
            '*' => at != indent || !line[at..].starts_with("* "),
            '_' => !before.is_alphanumeric(),
            '#' | '>' => at == indent,
            '-' | '=' => at == indent && is_underline,
            '\\' | '`' | '<' | '[' | '~' | '&' => true,
            _ => false,
        };
        if is_markup {
            text.push('\\');
        }
        text.push(character);
        before = character;
    }
    text
}
