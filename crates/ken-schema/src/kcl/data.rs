//! Writes YAML, JSON and TOML as a KCL program that prints the same data. Comments come along.

use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile, Span};
use ken_yaml::{Data, Dialect, Node};

use super::literal;
use crate::document::{self, At};
use crate::naming::{self, Unique};
use crate::notes::Notes;
use crate::{GeneratedFile, Options, Result, Role, codes, sources};

const WIDEST_INLINE_LIST: usize = 60;

/// One program for each input, or one for them all.
pub fn write(inputs: &[Arc<SourceFile>], options: &Options, notes: &mut Notes) -> Result<Vec<GeneratedFile>> {
    let mut stems = Unique::default();
    let mut files = Vec::new();
    for group in inputs.chunks(if options.single_file { inputs.len().max(1) } else { 1 }) {
        let read = group.iter().map(|file| read(file, options, notes)).collect::<Result<Vec<_>>>()?;
        match program(&read, notes)? {
            Some(text) => {
                let stem = stems.take(&naming::importable(document::stem_of(group[0].name())));
                files.push(GeneratedFile { path: format!("{stem}.k"), text, role: Role::Program });
            }
            None => notes.left_out(format!("{} holds no data", group[0].name()), &At::default()),
        }
    }
    if files.is_empty() { Err(sources::nothing_to_import("data", inputs)) } else { Ok(files) }
}

/// The documents of `file` in any format, and the text that their spans point into.
pub fn read<'a>(
    file: &'a Arc<SourceFile>,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Arc<SourceFile>, Vec<Node<'a>>)> {
    if options.is_toml || sources::toml::is_named_so(file) {
        let (comments, document) = sources::toml::read(file, notes)?;
        return Ok((comments, vec![document]));
    }
    Ok((Arc::clone(file), documents(file)?))
}

/// Manifests are read as Kubernetes reads them, where `yes` is true, and other files as YAML 1.2.
fn documents(file: &SourceFile) -> Result<Vec<Node<'_>>> {
    let mut nodes = document::nodes(file, Dialect::CORE)?;
    if nodes.iter().any(|node| node.get("apiVersion").is_some() && node.get("kind").is_some()) {
        nodes = document::nodes(file, Dialect::KUBERNETES_DATA)?;
    }
    nodes.retain(|node| !node.is_null());
    Ok(nodes)
}

fn program(files: &[(Arc<SourceFile>, Vec<Node<'_>>)], notes: &mut Notes) -> Result<Option<String>> {
    let all: Vec<_> =
        files.iter().flat_map(|(file, nodes)| nodes.iter().map(move |node| (&**file, node))).collect();
    let mut text = String::new();
    if let [(file, node)] = all[..]
        && !has_private_key(node)
    {
        let mut writer = Writer::new(file, &mut text, notes);
        match node.as_map() {
            Some(entries @ [_, ..])
                if entries.iter().all(|entry| literal::identifier(&entry.key).is_some()) =>
            {
                writer.entries(entries, 0);
            }
            _ if is_scalar(node) => writer.lone_scalar(node),
            _ => writer.item(node, 0),
        }
        writer.comments_before(file.span().end, 0);
        return Ok(Some(text));
    }
    if let Some((_, node)) = all.iter().find(|(_, node)| node.as_map().is_none()) {
        let fault =
            Diagnostic::error(codes::CANNOT_GENERATE, format!("KCL cannot print {} here", node.describe()))
                .at(Span::point(node.span.start), "this document is not a map")
                .hint("a stream of documents, and data with keys that start with `_`, must be made of maps");
        return Err(vec![fault]);
    }
    text += "import manifests\n\nmanifests.yaml_stream([\n";
    for (file, nodes) in files {
        let mut writer = Writer::new(file, &mut text, notes);
        nodes.iter().for_each(|node| writer.item(node, 1));
        writer.comments_before(file.span().end, 1);
    }
    Ok((!all.is_empty()).then(|| text + "])\n"))
}

/// A program that puts `documents`, which are of `file`, into the list `name`.
pub fn list_of_documents(name: &str, file: &SourceFile, documents: &[Node<'_>], notes: &mut Notes) -> String {
    let mut text = format!("{name} = [\n");
    let mut writer = Writer::new(file, &mut text, notes);
    documents.iter().for_each(|node| writer.item(node, 1));
    writer.comments_before(file.span().end, 1);
    text + "]\n"
}

/// Whether a key starts with `_`. Only a YAML stream prints such keys.
fn has_private_key(node: &Node<'_>) -> bool {
    match &node.data {
        Data::List(items) => items.iter().any(has_private_key),
        Data::Map(entries) => {
            entries.iter().any(|entry| entry.key.starts_with('_') || has_private_key(&entry.value))
        }
        _ => false,
    }
}

struct Writer<'a> {
    file: &'a SourceFile,
    out: &'a mut String,
    notes: &'a mut Notes,
    /// The end of the last key or scalar that was written. Up to the next, a `#` starts a comment.
    read_to: u32,
}

impl<'a> Writer<'a> {
    fn new(file: &'a SourceFile, out: &'a mut String, notes: &'a mut Notes) -> Writer<'a> {
        Writer { file, out, notes, read_to: file.base() }
    }

    fn comments_before(&mut self, offset: u32, depth: usize) {
        // In TOML, a table may stand before the end of one that is written earlier.
        if offset < self.read_to {
            return;
        }
        let gap = self.file.slice(Span::new(self.read_to, offset));
        for (number, line) in gap.split('\n').enumerate() {
            let Some(start) = line.find('#') else { continue };
            let comment = line[start..].replace(literal::is_invisible, " ");
            if number == 0 && self.is_after_code() && self.out.pop().is_some() {
                *self.out += "  ";
            } else {
                self.indent(depth);
            }
            *self.out += comment.trim_end();
            *self.out += "\n";
        }
        self.read_to = self.read_to.max(offset);
    }

    fn comment_on_this_line(&mut self) {
        let rest = self.file.slice(Span::new(self.read_to, self.file.span().end));
        let comment = rest.trim_start_matches([' ', '\t', ',', '}', ']']);
        if comment.starts_with('#') && self.is_after_code() {
            let length = rest.len() - comment.len() + comment.find('\n').unwrap_or(comment.len());
            self.comments_before(self.read_to + length as u32, 0);
        }
    }

    fn is_after_code(&self) -> bool {
        let read = self.file.slice(Span::new(self.file.base(), self.read_to));
        !read.is_empty() && !read.trim_end_matches(' ').ends_with('\n')
    }

    fn indent(&mut self, depth: usize) {
        *self.out += &"    ".repeat(depth);
    }

    fn entries(&mut self, entries: &[ken_yaml::Entry<'_>], depth: usize) {
        for entry in entries {
            self.comments_before(entry.key_span.start, depth);
            self.read_to = self.read_to.max(entry.key_span.end);
            if is_scalar(&entry.value) {
                self.comments_before(entry.value.span.start, depth);
            }
            self.indent(depth);
            // Without quotes, a key that starts with `_` would be private and not printed.
            let key = if entry.key.starts_with('_') {
                literal::string(&entry.key)
            } else {
                literal::key(&entry.key)
            };
            *self.out += &format!("{key} = ");
            self.value(&entry.value, depth);
        }
    }

    fn item(&mut self, node: &Node<'_>, depth: usize) {
        self.comments_before(node.span.start, depth);
        self.indent(depth);
        self.value(node, depth);
    }

    /// Without parentheses, a long string would be the file's docstring, and a sign a syntax error.
    fn lone_scalar(&mut self, node: &Node<'_>) {
        self.comments_before(node.span.start, 0);
        let text = self.inline(node);
        *self.out += &format!("({text})\n");
    }

    /// Writes a value, and ends its last line.
    fn value(&mut self, node: &Node<'_>, depth: usize) {
        match &node.data {
            Data::Map(entries) if !entries.is_empty() => {
                *self.out += "{\n";
                self.entries(entries, depth + 1);
                self.indent(depth);
                *self.out += "}";
            }
            Data::List(items) if !self.fits_a_line(items) => {
                *self.out += "[\n";
                items.iter().for_each(|item| self.item(item, depth + 1));
                self.indent(depth);
                *self.out += "]";
            }
            _ => {
                let text = self.inline(node) + "\n";
                *self.out += &text;
                return self.comment_on_this_line();
            }
        }
        *self.out += "\n";
    }

    fn fits_a_line(&self, items: &[Node<'_>]) -> bool {
        let Some(last) = items.last() else { return true };
        let width = |item: &Node<'_>| match item.as_str() {
            Some(text) if text.contains('\n') => WIDEST_INLINE_LIST,
            text => text.map_or(5, str::len),
        };
        items.iter().all(is_scalar)
            && items.iter().map(|item| width(item) + 4).sum::<usize>() <= WIDEST_INLINE_LIST
            && !self.file.slice(Span::new(self.read_to.min(last.span.start), last.span.start)).contains('#')
    }

    fn inline(&mut self, node: &Node<'_>) -> String {
        if is_scalar(node) {
            self.read_to = self.read_to.max(node.span.end);
        }
        match &node.data {
            Data::Null => "None".to_owned(),
            Data::Bool(flag) => literal::value(&(*flag).into()),
            Data::Int(integer) => integer.to_string(),
            Data::Float(float) => {
                if self
                    .file
                    .slice(node.span)
                    .trim_start_matches('-')
                    .bytes()
                    .all(|byte| byte.is_ascii_digit())
                {
                    let message = "an integer of more than 64 bits becomes a float, and loses digits";
                    let warning = Diagnostic::warning(codes::NOT_IMPORTED, message).at(node.span, "here");
                    self.notes.add(warning.hint("put it in quotes to keep them"), &At::default());
                }
                literal::float(*float)
            }
            Data::Text(text) => literal::long_string(text),
            Data::List(items) => {
                format!("[{}]", items.iter().map(|item| self.inline(item)).collect::<Vec<_>>().join(", "))
            }
            Data::Map(_) => "{}".to_owned(),
        }
    }
}

fn is_scalar(node: &Node<'_>) -> bool {
    !matches!(node.data, Data::List(_) | Data::Map(_))
}
