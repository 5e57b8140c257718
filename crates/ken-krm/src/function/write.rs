//! Writes resources as YAML. Where one descends from the input, it keeps that one's comments, order of keys
//! and spelling, so that `0644`, `yes` and a date mean to the next reader what they meant before.

use std::collections::HashMap;

use ken_eval::output::text::write_yaml;
use ken_eval::{Limits, Meter};
use ken_source::{SourceFile, Span};
use ken_yaml::{Entry, Node};
use serde_json::{Map, Value as Json};

use super::comments::Comments;
use super::compare::{counterparts, first_token, is_same, reads_as};
use super::resource::Resource;

/// YAML wants a longer key marked with `?`.
const LONGEST_KEY: usize = 1000;

/// Writes the resources of one input file.
pub struct Writer<'a> {
    file: &'a SourceFile,
    comments: Comments<'a>,
    /// The resource came as JSON, whose quotes are not worth keeping.
    is_json: bool,
    sorts_keys: bool,
    out: String,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a SourceFile, comments: Comments<'a>) -> Writer<'a> {
        Writer { file, comments, is_json: false, sorts_keys: false, out: String::new() }
    }

    /// Writes `data` without comments or original spellings.
    pub fn plain(&mut self, data: &Json) -> String {
        self.sorts_keys = false;
        self.block(data, None, 0, false);
        std::mem::take(&mut self.out)
    }

    /// Writes a resource as a document. An unchanged one is copied from the input.
    pub fn document(&mut self, resource: &Resource) -> String {
        let original = resource
            .original
            .as_ref()
            .filter(|original| !resource.sorts_keys && original.node.to_json() == resource.data);
        let text = original.and_then(|original| original.section).map(|section| section.text());
        let body = text.map(|text| text.strip_prefix("---\n").unwrap_or(text));
        let is_marker = |line: &str| ["---", "...", "%"].iter().any(|marker| line.starts_with(marker));
        match body.filter(|body| !body.trim_start().starts_with('{') && !body.lines().any(is_marker)) {
            Some(body) => format!("{body}{}", if body.ends_with('\n') { "" } else { "\n" }),
            None => self.resource(resource),
        }
    }

    /// Writes a resource as an item of a list.
    pub fn item(&mut self, resource: &Resource) -> String {
        let text = self.resource(resource);
        let mut item = String::new();
        let mut has_begun = false;
        for line in text.split_inclusive('\n') {
            item += if has_begun {
                if line == "\n" { "" } else { "  " }
            } else if line.starts_with('#') {
                ""
            } else {
                "- "
            };
            has_begun |= !line.starts_with('#');
            item += line;
        }
        item
    }

    fn resource(&mut self, resource: &Resource) -> String {
        let Some(original) = &resource.original else { return self.plain(&resource.data) };
        self.sorts_keys = resource.sorts_keys;
        self.is_json = self.file.slice(original.node.span).starts_with('{');
        self.block(&resource.data, Some(&original.node), 0, false);
        let below = self.comments.below(&original.node);
        self.comment_lines(below, 0);
        let text = std::mem::take(&mut self.out);
        // If keeping the comments and spellings would change a value, write the plain form.
        if reads_as(&text, &resource.data) { text } else { self.plain(&resource.data) }
    }

    /// Writes `data` from the start of a line, or from after the dash of a list's item.
    fn block(&mut self, data: &Json, original: Option<&Node>, indent: usize, follows_dash: bool) {
        let mut is_indented = follows_dash;
        match data {
            Json::Object(map) if !map.is_empty() => {
                for (key, value, entry) in self.entries(map, original) {
                    self.begin_line(entry.map(|entry| entry.key_span), indent, &mut is_indented);
                    self.key(key, entry, indent);
                    self.value(value, entry, indent);
                }
            }
            Json::Array(items) if !items.is_empty() => {
                for (item, original) in items.iter().zip(counterparts(items, original)) {
                    self.begin_line(original.map(first_token), indent, &mut is_indented);
                    self.out += "- ";
                    self.block(item, original, indent + 2, true);
                }
            }
            _ => self.scalar(data, original, None, indent.saturating_sub(2)),
        }
    }

    fn entries<'d, 'n>(
        &self,
        map: &'d Map<String, Json>,
        original: Option<&'n Node<'n>>,
    ) -> Vec<(&'d str, &'d Json, Option<&'n Entry<'n>>)> {
        let before = original.and_then(Node::as_map).unwrap_or_default();
        let positions: HashMap<&str, usize> =
            before.iter().zip(0..).map(|(entry, at)| (&*entry.key, at)).collect();
        let position = |key: &str| positions.get(key).copied().unwrap_or(before.len());
        let mut entries: Vec<_> =
            map.iter().map(|(key, value)| (&**key, value, before.get(position(key)))).collect();
        if self.sorts_keys {
            entries.sort_by_key(|(key, ..)| *key);
        } else {
            entries.sort_by_cached_key(|(key, ..)| position(key));
        }
        entries
    }

    fn begin_line(&mut self, token: Option<Span>, indent: usize, is_indented: &mut bool) {
        if !std::mem::take(is_indented) {
            let above = token.map(|token| self.comments.above(token)).unwrap_or_default();
            self.comment_lines(above, indent);
            self.indent(indent);
        }
    }

    fn key(&mut self, key: &str, original: Option<&Entry>, indent: usize) {
        let spelt = original.and_then(|entry| self.spelling(entry.key_span, Some(key))).map(str::to_owned);
        let mut text = spelt.unwrap_or_else(|| quoted(key));
        if text.contains('\n') {
            text = escaped(key);
        }
        self.out += &if text.len() > LONGEST_KEY { format!("? {text}\n{:indent$}:", "") } else { text + ":" };
    }

    fn value(&mut self, value: &Json, entry: Option<&Entry>, indent: usize) {
        let original = entry.map(|entry| &entry.value);
        let beside = entry.and_then(|entry| self.comments.beside(entry.key_span));
        let inner = match value {
            Json::Object(map) if !map.is_empty() => indent + 2,
            Json::Array(items) if !items.is_empty() => indent,
            _ => {
                self.out.push(' ');
                return self.scalar(value, original, beside, indent);
            }
        };
        self.end_line(beside);
        self.block(value, original, inner, false);
    }

    fn scalar(&mut self, value: &Json, original: Option<&Node>, beside: Option<&str>, indent: usize) {
        let unchanged =
            original.filter(|node| !value.is_object() && !value.is_array() && is_same(node, value));
        let text = match (unchanged.and_then(|node| self.spelling(node.span, value.as_str())), value) {
            (Some(spelling), _) => spelling.to_owned(),
            (None, Json::String(text)) => quoted(text),
            (None, _) => value.to_string(),
        };
        let mut lines = text.split('\n');
        self.out += lines.next().unwrap_or_default();
        let own = original.and_then(|node| self.comments.beside(node.span));
        self.end_line(own.or(beside));
        for line in lines {
            self.indent(if line.is_empty() { 0 } else { indent });
            self.out += line;
            self.out.push('\n');
        }
    }

    /// The source of a scalar, if it means the same anywhere. `text` is its value, if that is text.
    fn spelling(&self, span: Span, text: Option<&str>) -> Option<&'a str> {
        const REACH: u32 = 1000;
        let source = self.file.slice(span);
        let whole = self.file.text();
        let offset = |at: u32| whole.floor_char_boundary(at.saturating_sub(self.file.base()) as usize);
        let before = &whole[offset(span.start.saturating_sub(REACH))..offset(span.start)];
        let mut lines = before.rsplit('\n');
        let code = lines.next().into_iter().chain(lines.filter_map(|line| line.split(" #").next()));
        let mut words =
            code.flat_map(|line| line.rsplit([' ', '[', '{', ','])).filter(|word| !word.is_empty());
        // After a tag or the header of a block, the source alone would be read differently.
        let is_led =
            words.find(|word| !word.starts_with('&')).is_some_and(|word| word.starts_with(['!', '|', '>']));
        let bare = ['"', '\''].into_iter().find_map(|quote| source.strip_prefix(quote)?.strip_suffix(quote));
        let is_whole = text.is_none_or(|text| bare.unwrap_or(source) == text);
        let is_worthless = source.is_empty() || self.is_json && bare.is_some();
        (is_whole && !(is_led || is_worthless || source.contains('\n'))).then_some(source)
    }

    fn comment_lines(&mut self, comments: Vec<&str>, indent: usize) {
        for comment in comments {
            self.indent(indent);
            self.out += comment;
            self.out.push('\n');
        }
    }

    fn end_line(&mut self, comment: Option<&str>) {
        self.out.extend(comment.into_iter().flat_map(|comment| [" ", comment]));
        self.out.push('\n');
    }

    fn indent(&mut self, width: usize) {
        self.out.extend(std::iter::repeat_n(' ', width));
    }
}

/// `text` as `ken run` writes it, without the last line break.
fn quoted(text: &str) -> String {
    // A block that keeps its last line breaks would take in whatever empty lines follow it.
    if text.ends_with("\n\n") || text == "\n" {
        return escaped(text);
    }
    let mut written = String::new();
    let result = write_yaml(&text.into(), &mut written, &mut Meter::new(Limits::default()));
    match result.ok().and(written.strip_suffix('\n')) {
        Some(yaml) => yaml.to_owned(),
        None => escaped(text),
    }
}

fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".to_owned(),
        ' '..='~' => character.to_string(),
        _ => format!("\\U{:08X}", u32::from(character)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
