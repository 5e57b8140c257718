//! Documentation in source: a schema's docstring, in the form that `ken import` and `kcl import` write, and comments.

use std::collections::{BTreeMap, BTreeSet};

use ken_source::{SourceFile, Span};

use crate::ast::{SchemaDef, StmtKind};

/// The parts of a schema's docstring.
#[derive(Default)]
pub struct Docstring {
    /// What comes before the first heading.
    pub summary: String,
    /// From the section `Attributes`, where `name : type` starts a line and its text is indented below.
    pub attributes: BTreeMap<String, String>,
    /// The section `Examples`.
    pub examples: String,
}

impl Docstring {
    /// `written` has its quotes.
    pub fn read(written: &str, schema: &SchemaDef) -> Docstring {
        let declared = schema.body.iter().filter_map(|statement| match &statement.kind {
            StmtKind::Attribute(attribute) => Some(attribute.name.text.as_str()),
            StmtKind::Unify { target, .. } => Some(target.text.as_str()),
            _ => None,
        });
        let declared: BTreeSet<&str> = declared.collect();
        let lines: Vec<&str> = unquoted(written).lines().collect();
        let is_rule = |line: &&str| line.trim().len() >= 3 && line.trim().bytes().all(|byte| byte == b'-');
        let margin = |line: &str| line.len() - line.trim_start().len();
        let is_heading = |at: &usize| {
            matches!(lines[*at].trim(), "Attributes" | "Examples" | "Example")
                && lines.get(at + 1).is_some_and(is_rule)
        };
        let mut headings = (0..lines.len()).filter(is_heading).peekable();
        let summary = dedented(&lines[..headings.peek().copied().unwrap_or(lines.len())]);

        let mut attributes = BTreeMap::new();
        if let Some(heading) = headings.find(|at| lines[*at].trim() == "Attributes") {
            let section = &lines[heading + 2..headings.next().unwrap_or(lines.len()).max(heading + 2)];
            let named = |line: &str| {
                let name =
                    name_in(line.trim_start()).filter(|_| margin(line) <= margin(lines[heading + 1]))?;
                declared.get(name).copied()
            };
            for entry in section.chunk_by(|_, next| named(next).is_none()) {
                if let Some(name) = named(entry[0]) {
                    attributes.entry(name.to_owned()).or_insert_with(|| dedented(&entry[1..]));
                }
            }
        }
        let examples = (0..lines.len()).filter(is_heading).find(|at| lines[*at].trim() != "Attributes");
        let examples = examples.map(|heading| {
            let end = (heading + 2..lines.len()).find(is_heading).unwrap_or(lines.len());
            dedented(&lines[heading + 2..end])
        });
        Docstring { summary, attributes, examples: examples.unwrap_or_default() }
    }
}

/// The text of a module's docstring. `written` has its quotes.
pub fn text(written: &str) -> String {
    dedented(&unquoted(written).lines().collect::<Vec<_>>())
}

/// The comment on the lines above `span` and its decorators. Empty if there is none.
pub fn comment_above(file: &SourceFile, span: Span) -> String {
    let above = file.slice(Span::new(file.base(), span.start)).rsplit('\n').skip(1).map(str::trim_start);
    let comments = above.skip_while(|line| line.starts_with('@')).map_while(|line| line.strip_prefix('#'));
    let mut lines: Vec<&str> = comments.collect();
    lines.reverse();
    dedented(&lines)
}

fn unquoted(written: &str) -> &str {
    let quoted = written.trim().trim_start_matches(['r', 'R']);
    let quotes = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
    quoted.get(quotes..quoted.len().saturating_sub(quotes)).unwrap_or_default()
}

fn name_in(line: &str) -> Option<&str> {
    match line.strip_prefix('"') {
        Some(quoted) => Some(quoted.split_once('"')?.0),
        None => Some(line.split_once(':')?.0.trim_start_matches('$').trim_end_matches([' ', '?'])),
    }
}

/// Generators indent the first line of a text, and not always the others.
pub fn dedented(lines: &[&str]) -> String {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let mut margins = lines.iter().filter(|line| !line.trim().is_empty()).map(|line| margin(line));
    let cut = margins.find(|margin| *margin > 0).unwrap_or(0);
    let lines: Vec<&str> = lines.iter().map(|line| line[margin(line).min(cut)..].trim_end()).collect();
    lines.join("\n").trim().to_owned()
}
