//! Documentation as an editor shows it.

use lsp_types::{MarkupContent, MarkupKind};

/// `code` may be empty. `prose` is anyone's text: only its `code spans` and lists are read as Markdown, so it
/// can load no image, and `<name>` or `*.example.com` stay as they are.
pub fn markup(code: &str, prose: &str, as_markdown: bool) -> MarkupContent {
    let mut parts = [code.to_owned(), prose.to_owned()];
    if as_markdown {
        let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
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
    let is_underline = line.trim().chars().all(|it| it == '-' || it == '=');
    let (mut text, mut in_code, mut before) = (String::new(), false, ' ');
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
        text.extend(is_markup.then_some('\\').into_iter().chain([character]));
        before = character;
    }
    text
}
