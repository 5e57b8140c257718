//! Reads TOML into the nodes that YAML and JSON are read into.

use std::ops::Range;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, SourceMap, Span};
use ken_yaml::{Data, Entry, Node};
use toml_edit::{Document, Item, TableLike, Value};

use crate::document::At;
use crate::notes::Notes;
use crate::{Result, codes};

/// Whether a file's name says that it holds TOML.
pub fn is_named_so(file: &SourceFile) -> bool {
    file.name().ends_with(".toml")
}

/// The document in `file`, and the text from which its comments are to be taken.
///
/// TOML may come back to a table that it has left, so the text between two neighbours can hold other values. In
/// that copy of it, every `#` starts a comment. The spans of the nodes are those of the copy.
pub fn read(file: &SourceFile, notes: &mut Notes) -> Result<(Arc<SourceFile>, Node<'static>)> {
    let document = Document::parse(file.text()).map_err(|error| {
        let message = format!("{} is not valid TOML: {}", file.name(), error.message());
        let place = error.span().map_or(Span::NONE, |range| span_from(file.base(), range));
        // The line is not quoted, since nothing says which values of a TOML file are secret.
        vec![Diagnostic::error(codes::INVALID_TOML, message).at(place, "here").without_excerpts()]
    })?;
    let sources = SourceMap::new();
    let text = without_quoted_hashes(file.text());
    let copy = sources.add(file.name(), text).map_err(|error| vec![Diagnostic::from(error)])?;
    let mut reader = Reader { base: copy.base(), original_base: file.base(), notes };
    let root = reader.table(document.as_table(), Span::point(copy.base()));
    Ok((copy, root))
}

struct Reader<'a> {
    base: u32,
    original_base: u32,
    notes: &'a mut Notes,
}

impl Reader<'_> {
    fn span(&self, range: Option<Range<usize>>) -> Span {
        span_from(self.base, range.unwrap_or_default())
    }

    fn table(&mut self, table: &dyn TableLike, span: Span) -> Node<'static> {
        let entries = table.iter().map(|(name, item)| {
            let key_span = self.span(table.key(name).and_then(toml_edit::Key::span));
            Entry { key: name.to_owned().into(), key_span, value: self.item(item, key_span) }
        });
        Node { span, data: Data::Map(entries.collect()) }
    }

    fn item(&mut self, item: &Item, span: Span) -> Node<'static> {
        match item {
            Item::None => Node { span, data: Data::Null },
            Item::Value(value) => self.value(value),
            Item::Table(table) => self.table(table, span),
            Item::ArrayOfTables(tables) => {
                let items = tables.iter().map(|table| self.table(table, self.span(table.span())));
                Node { span, data: Data::List(items.collect()) }
            }
        }
    }

    fn value(&mut self, value: &Value) -> Node<'static> {
        let span = self.span(value.span());
        let data = match value {
            Value::String(text) => Data::Text(text.value().clone().into()),
            Value::Integer(number) => Data::Int(*number.value()),
            Value::Float(number) => Data::Float(*number.value()),
            Value::Boolean(flag) => Data::Bool(*flag.value()),
            Value::Datetime(moment) => {
                let warning = Diagnostic::warning(
                    codes::NOT_IMPORTED,
                    "KCL has no dates and times, so they become strings",
                );
                let place = span_from(self.original_base, value.span().unwrap_or_default());
                self.notes.add(warning.at(place, "here"), &At::default());
                Data::Text(moment.value().to_string().into())
            }
            Value::Array(items) => Data::List(items.iter().map(|item| self.value(item)).collect()),
            Value::InlineTable(table) => return self.table(table, span),
        };
        Node { span, data }
    }
}

fn span_from(base: u32, range: Range<usize>) -> Span {
    Span::new(base + range.start as u32, base + range.end as u32)
}

/// Valid TOML with a space for each `#` that stands in a string or a quoted key.
fn without_quoted_hashes(text: &str) -> String {
    let source = toml_parser::Source::new(text);
    let pieces = source.lex().map(|token| {
        let piece = &text[token.span().start()..token.span().end()];
        if token.kind() == toml_parser::lexer::TokenKind::Comment {
            piece.to_owned()
        } else {
            piece.replace('#', " ")
        }
    });
    pieces.collect()
}
