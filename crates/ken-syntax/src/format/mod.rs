//! The formatter. It prints the tree again, and takes from the source the comments, the blank lines, the
//! spelling of names and literals, and whether a list or a config is broken over lines.

mod expression;
mod lambda;
mod page;
mod statement;

use ken_source::{Diagnostic, SourceFile, SourceMap, Span};

use self::page::Page;
use crate::ast::Module;
use crate::codes::{CANNOT_FORMAT, RUN_ON_LINE};
use crate::lexer::lex;

/// Breaking a lambda over lines moves the items after it, which breaks their list in the next pass.
const MOST_PASSES: usize = 8;

/// The formatted text of `file`, or its syntax errors. Formatting the result again changes nothing.
///
/// The result is parsed again, and is refused unless it has the same tree and the same comments.
pub fn format(file: &SourceFile) -> Result<String, Vec<Diagnostic>> {
    ken_source::with_large_stack(|| {
        let parsed = crate::parse(file);
        if !parsed.errors.is_empty() {
            return Err(parsed.errors);
        }
        let text = print(file, &parsed.module);
        if text == file.text() {
            return Ok(text);
        }
        settle(text, &essence(file, &parsed.module)).ok_or_else(|| vec![refusal(file, &parsed.warnings)])
    })
}

fn refusal(file: &SourceFile, warnings: &[Diagnostic]) -> Diagnostic {
    let message = format!("{} cannot be formatted without changing what it says", file.name());
    let error = Diagnostic::error(CANNOT_FORMAT, message);
    let follows_string =
        |span: &Span| file.slice(Span::new(file.base(), span.start)).trim_end().ends_with(['"', '\'']);
    match warnings
        .iter()
        .filter(|warning| warning.code == RUN_ON_LINE)
        .map(Diagnostic::span)
        .find(follows_string)
    {
        Some(second) => error
            .at(second, "without this beside it, the string before would be a docstring")
            .hint("break the line here if it is one, or else put the string in parentheses"),
        None => error.hint("this is a fault in ken; the file is left as it is"),
    }
}

fn settle(mut text: String, original: &Essence) -> Option<String> {
    for _ in 0..MOST_PASSES {
        let file = SourceMap::new().add("", text.as_str()).ok()?;
        let parsed = crate::parse(&file);
        let again = parsed.errors.is_empty().then(|| print(&file, &parsed.module))?;
        if again == text {
            return (essence(&file, &parsed.module) == *original).then_some(text);
        }
        text = again;
    }
    None
}

fn print(file: &SourceFile, module: &Module) -> String {
    let mut page = Page::new(file);
    page.module(module);
    page.finish()
}

/// All that formatting must keep.
#[derive(PartialEq)]
struct Essence {
    tree: String,
    comments: Vec<String>,
}

fn essence(file: &SourceFile, module: &Module) -> Essence {
    let comments = lex(file.text(), file.base()).comments;
    let comments = comments.into_iter().map(|span| file.slice(span).trim_end().to_owned()).collect();
    Essence { tree: shape(module), comments }
}

/// The tree without its places. Derived from `Debug`, so that no field, now or later, can be overlooked.
fn shape(module: &Module) -> String {
    let debug = format!("{module:?}");
    let mut shape = String::with_capacity(debug.len() / 2);
    let mut rest = debug.as_str();
    while let Some(at) = rest.find(['"', 'S']) {
        let (before, from) = rest.split_at(at);
        let (length, keep) = match from.as_bytes()[0] {
            b'"' => (crate::literal::string_end(from.as_bytes(), 0).unwrap_or(from.len()), true),
            _ if from.starts_with("Span {") => (from.find('}').unwrap_or(from.len()), false),
            _ => (1, true),
        };
        shape.push_str(before);
        shape.push_str(if keep { &from[..length] } else { "" });
        rest = &from[length..];
    }
    shape + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn essence_of(text: &str) -> Essence {
        let file = SourceMap::new().add("a.k", text).unwrap();
        essence(&file, &crate::parse(&file).module)
    }

    #[test]
    fn a_result_that_says_something_else_is_refused() {
        let original = essence_of("a=[1.0,'Span { start: 1 }'] # why\n");
        let settled = |text: &str| settle(text.to_owned(), &original);
        assert!(settled("a = [1.0, 'Span { start: 1 }'] # why\n").is_some());
        assert_eq!(settled("a = [1, 'Span { start: 1 }'] # why\n"), None);
        assert_eq!(settled("a = [1.0, 'Span { start: 2 }'] # why\n"), None);
        assert_eq!(settled("a = [1.0, 'Span { start: 1 }']\n"), None);
        assert_eq!(settled("a = [1.0, 'Span { start: 1 }' # why\n"), None);
    }
}
