//! Finds a file's top-level definitions without parsing them.

use std::rc::Rc;

use ken_source::{Diagnostic, SourceFile, Span};

use crate::ast::{Name, SchemaDef, Stmt, StmtKind};
use crate::codes::SYNTAX;
use crate::literal::string_end;
use crate::parser;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Imports and all other top-level statements.
    pub statements: Vec<Stmt>,
    /// Top-level schemas, mixins, protocols and rules, for [`parse_definition`].
    pub definitions: Vec<(Name, Span)>,
    pub errors: Vec<Diagnostic>,
}

/// Parses all of `file` but its definitions. A fault inside one shows when [`parse_definition`] reads it.
pub fn outline(file: &SourceFile) -> Outline {
    scan(file).unwrap_or_else(|| by_parsing(file))
}

/// Parses one of [`Outline::definitions`].
pub fn parse_definition(file: &SourceFile, span: Span) -> Result<Rc<SchemaDef>, Vec<Diagnostic>> {
    let parsed = parser::parse(file, span);
    match parsed.module.body.as_slice() {
        _ if !parsed.errors.is_empty() => Err(parsed.errors),
        [Stmt { kind: StmtKind::Schema(definition), .. }] => Ok(Rc::clone(definition)),
        [_, extra, ..] => Err(vec![not_a_definition(extra.span)]),
        _ => Err(vec![not_a_definition(span)]),
    }
}

fn not_a_definition(span: Span) -> Diagnostic {
    Diagnostic::error(SYNTAX, "expected only a definition here")
        .at(span, "")
        .hint("a definition's body starts on the next line, indented")
}

/// `None` when anything is amiss, as the scan then cannot tell where definitions end.
fn scan(file: &SourceFile) -> Option<Outline> {
    let text = file.text();
    let span = |start: usize, end: usize| Span::new(file.base() + start as u32, file.base() + end as u32);
    let starts = statement_starts(text.as_bytes())?;
    let mut outline = Outline::default();
    let mut parse_between = |start: usize, end: usize| {
        if start < end {
            let parsed = parser::parse(file, span(start, end));
            parsed.errors.is_empty().then(|| outline.statements.extend(parsed.module.body))?;
        }
        Some(())
    };
    let mut done = docstring_end(text.as_bytes());
    let mut first_decorator = None;
    for (index, &start) in starts.iter().enumerate() {
        if text[start..].starts_with('@') {
            first_decorator.get_or_insert(start);
            continue;
        }
        let first = first_decorator.take().unwrap_or(start);
        let Some((at, name)) = defined_name(&text[start..]) else { continue };
        parse_between(done, first)?;
        done = starts.get(index + 1).copied().unwrap_or(text.len());
        let name_span = span(start + at, start + at + name.len());
        let name = Name { text: name.trim_start_matches('$').into(), span: name_span };
        outline.definitions.push((name, span(first, text[..done].trim_ascii_end().len())));
    }
    parse_between(done, text.len())?;
    Some(outline)
}

/// Where the docstring on a file's first line ends, or else 0. Generated files have little else to parse.
fn docstring_end(bytes: &[u8]) -> usize {
    let end = bytes.starts_with(b"\"\"\"").then(|| string_end(bytes, 0).ok()).flatten();
    let next = end.filter(|end| bytes.get(*end) == Some(&b'\n'));
    next.map_or(0, |end| end + bytes[end..].iter().take_while(|byte| **byte == b'\n').count())
}

fn by_parsing(file: &SourceFile) -> Outline {
    let parsed = crate::parse(file);
    let mut outline = Outline { errors: parsed.errors, ..Outline::default() };
    for statement in parsed.module.body {
        match &statement.kind {
            StmtKind::Schema(definition) => {
                outline.definitions.push((definition.name.clone(), statement.span))
            }
            _ => outline.statements.push(statement),
        }
    }
    outline
}

/// The name in a line such as `schema Name:`, and its offset.
fn defined_name(line: &str) -> Option<(usize, &str)> {
    let after = ["schema", "mixin", "protocol", "rule"].iter().find_map(|word| line.strip_prefix(word))?;
    let rest = after.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']);
    let length = rest.find([':', '(', '[', ' ', '\t', '\n', '\\'])?;
    (length > 0).then(|| (line.len() - rest.len(), &rest[..length]))
}

/// The offsets of the lines that start at the margin, outside strings and brackets.
fn statement_starts(bytes: &[u8]) -> Option<Vec<usize>> {
    const MATTERS: [bool; 256] = {
        let mut table = [false; 256];
        let mut index = 0;
        let marks = b"\n#\"'\\()[]{}";
        while index < marks.len() {
            table[marks[index] as usize] = true;
            index += 1;
        }
        table
    };
    let starts_statement = |at| !matches!(bytes.get(at), None | Some(b' ' | b'\t' | b'\r' | b'\n' | b'#'));
    let mut starts = Vec::from_iter(starts_statement(0).then_some(0));
    let mut at = 0;
    let mut depth = 0_usize;
    while let Some(plain) = bytes[at..].iter().position(|byte| MATTERS[usize::from(*byte)]) {
        at += plain + 1;
        match bytes[at - 1] {
            b'\n' if depth == 0 && starts_statement(at) => starts.push(at),
            b'#' => at += memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len() - at),
            b'"' | b'\'' => at = string_end(bytes, at - 1).ok()?,
            b'\\' if bytes.get(at) == Some(&b'\n') => at += 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    (depth == 0).then_some(starts)
}
