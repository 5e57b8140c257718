//! Builds nodes from the parser's events, without recursion.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StructureStyle, Tag};
use ken_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::json::{self, Token};
use crate::kubectl::{self, Syntax};
use crate::{Data, Dialect, Entry, Node, Scalars, Section, codes, scalar};

const MAX_DEPTH: usize = 256;
const MOST_VALUES: usize = 4_000_000;
/// What a node counts against the expansion limit, beside its text.
const NODE_WEIGHT: usize = 16;
/// kubectl gives up when aliases make more than 99% of a document's nodes.
const MOST_ALIASED_PER_NODE: usize = 99;
/// Maps up to this size are searched, and larger ones indexed.
const SMALL_MAP: usize = 24;

type Outcome<T> = Result<T, Box<Diagnostic>>;

pub(crate) fn documents<'a>(section: &Section<'a>, dialect: Dialect) -> Outcome<Vec<Node<'a>>> {
    let documents = parse(*section, dialect)?;
    if dialect.kubectl_syntax && !section.is_json {
        kubectl::check_line_breaks(*section, &documents, |other| parse(other, dialect))?;
    }
    Ok(documents)
}

fn parse(section: Section<'_>, dialect: Dialect) -> Outcome<Vec<Node<'_>>> {
    // A block scalar at the very end reads the same with or without a final newline, as by default.
    let options = granit_parser::options! {
        flow_nesting_limit: MAX_DEPTH + 1,
        block_nesting_limit: MAX_DEPTH + 1,
        emit_anchor_events: dialect.kubectl_syntax,
    };
    let mut builder = Builder {
        section,
        dialect,
        open: Vec::new(),
        anchors: FxHashMap::default(),
        copied: 0,
        values: 0,
        written_nodes: 0,
        aliased_nodes: 0,
        documents: Vec::new(),
    };
    if section.is_json {
        for (token, bytes) in json::tokens(section.text) {
            builder.take_json(
                token,
                Span::new(section.base + bytes.start as u32, section.base + bytes.end as u32),
            )?;
        }
        return Ok(builder.documents);
    }
    let mut syntax = if dialect.kubectl_syntax { Some(Syntax::new(section)?) } else { None };
    for event in Parser::new_from_str_with_options(section.text, options) {
        let (event, span) = event.map_err(|error| builder.syntax_error(&error))?;
        let column = span.start.col();
        let span = Span::new(builder.offset(&span.start), builder.offset(&span.end));
        if let Some(syntax) = &mut syntax {
            let bytes = (span.start - section.base) as usize..(span.end - section.base) as usize;
            syntax.take(&event, bytes, column)?;
        }
        builder.take(event, span)?;
    }
    Ok(builder.documents)
}

struct Builder<'a> {
    section: Section<'a>,
    dialect: Dialect,
    /// The collections that have begun and not ended, outermost first.
    open: Vec<Open<'a>>,
    anchors: FxHashMap<usize, (Node<'a>, Size)>,
    copied: usize,
    values: usize,
    /// How many nodes were written out, and how many more the aliases stand for. Keys count too.
    written_nodes: usize,
    aliased_nodes: usize,
    documents: Vec<Node<'a>>,
}

#[derive(Clone, Copy)]
struct Size {
    weight: usize,
    nodes: usize,
    depth: usize,
}

struct Open<'a> {
    span: Span,
    is_flow: bool,
    anchor: usize,
    size: Size,
    content: Content<'a>,
}

enum Content<'a> {
    List(Vec<Node<'a>>),
    Map(OpenMap<'a>, Option<Key<'a>>),
}

enum Key<'a> {
    Name(Cow<'a, str>, Span),
    Merge,
}

impl<'a> Builder<'a> {
    fn offset(&self, marker: &Marker) -> u32 {
        self.section.base + marker.byte_offset().unwrap_or(0).min(self.section.text.len()) as u32
    }

    fn syntax_error(&self, error: &ScanError) -> Box<Diagnostic> {
        let at = Span::point(self.offset(error.marker()));
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return too_deep(at);
        }
        let mut fault = invalid(format!("this is not valid YAML: {}", error.info()), at);
        if self.section.text.contains("{{") {
            fault.hints.push("if this is a template, render it first".to_owned());
        }
        fault
    }

    fn take(&mut self, event: Event<'a>, span: Span) -> Outcome<()> {
        if let Event::Scalar { tag: Some(tag), .. }
        | Event::SequenceStart { tag: Some(tag), .. }
        | Event::MappingStart { tag: Some(tag), .. } = &event
            && self.dialect.scalars == Scalars::Kcl
            && tag.handle() != "tag:yaml.org,2002:"
        {
            return Err(invalid("KCL values cannot hold a custom tag", span));
        }
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => self.scalar(
                value,
                matches!(style, ScalarStyle::Plain { .. }),
                tag.as_deref(),
                anchor_id,
                span,
            ),
            Event::SequenceStart { style, anchor_id, .. } => {
                self.begin(Content::List(Vec::new()), style, anchor_id, span)
            }
            Event::MappingStart { style, anchor_id, .. } => {
                self.begin(Content::Map(OpenMap::default(), None), style, anchor_id, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span),
            _ => Ok(()),
        }
    }

    fn take_json(&mut self, token: Token<'a>, span: Span) -> Outcome<()> {
        match token {
            Token::OpenList => self.begin(Content::List(Vec::new()), StructureStyle::Flow, 0, span),
            Token::OpenMap => {
                self.begin(Content::Map(OpenMap::default(), None), StructureStyle::Flow, 0, span)
            }
            Token::Close => self.end(span),
            Token::Quoted(Some(text)) => self.scalar(text, false, None, 0, span),
            Token::Quoted(None) => Err(invalid("this string holds half of a surrogate pair", span)),
            Token::Bare(text) if self.dialect.kubectl_syntax && text.parse().is_ok_and(f64::is_infinite) => {
                Err(kubectl::refusal(span, "the number is too large", "quote it if it is meant as text"))
            }
            Token::Bare(text) => self.scalar(Cow::Borrowed(text), true, None, 0, span),
        }
    }

    fn scalar(
        &mut self,
        text: Cow<'a, str>,
        is_plain: bool,
        tag: Option<&Tag>,
        anchor: usize,
        span: Span,
    ) -> Outcome<()> {
        let size = Size { weight: NODE_WEIGHT + text.len(), nodes: 1, depth: 0 };
        if let Some(Open { content: Content::Map(_, key @ None), size: total, .. }) = self.open.last_mut() {
            let may_merge = is_plain && tag.is_none_or(|tag| ["merge", "!"].contains(&tag.suffix()));
            if may_merge && text == "<<" && self.dialect.merge_keys {
                *key = Some(Key::Merge);
                return Ok(());
            }
            if self.dialect.scalars != Scalars::Kubernetes && anchor == 0 {
                total.weight += size.weight;
                *key = Some(Key::Name(text, span));
                return Ok(());
            }
        }
        // A tag that is not one of YAML's own leaves the text as it is.
        let tag = tag.map(|tag| if tag.handle() == "tag:yaml.org,2002:" { tag.suffix() } else { "str" });
        let is_key = matches!(self.open.last(), Some(Open { content: Content::Map(_, None), .. }));
        let data = scalar::resolve(text, is_plain, tag, self.dialect.scalars)
            .and_then(|data| match data {
                Data::Float(number) if self.dialect.scalars.is_go() && !is_key => scalar::as_json(number),
                data => Ok(data),
            })
            .map_err(|reason| Box::new(invalid(reason, span).hint("quote it if it is meant as text")))?;
        self.finish(Node { span, data }, size, anchor)
    }

    fn begin(
        &mut self,
        content: Content<'a>,
        style: StructureStyle,
        anchor: usize,
        span: Span,
    ) -> Outcome<()> {
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep(span));
        }
        let size = Size { weight: NODE_WEIGHT, nodes: 1, depth: 1 };
        self.open.push(Open { span, is_flow: style == StructureStyle::Flow, anchor, size, content });
        Ok(())
    }

    fn end(&mut self, closer: Span) -> Outcome<()> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let span = if open.is_flow { open.span.to(closer) } else { open.span };
        let data = match open.content {
            Content::List(items) => Data::List(items),
            Content::Map(map, _) => Data::Map(map.entries),
        };
        self.finish(Node { span, data }, open.size, open.anchor)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Outcome<()> {
        let Some((node, size)) = self.anchors.get(&anchor) else {
            return Err(invalid("this alias refers to a value that contains it", span));
        };
        if self.open.len() + size.depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        let node = node.clone();
        let size = *size;
        self.pay_for_copy(size, span)?;
        self.aliased_nodes += size.nodes;
        if self.dialect.kubectl_syntax
            && self.aliased_nodes > (self.written_nodes + self.open.len() + 1) * MOST_ALIASED_PER_NODE
        {
            return Err(expands_too_far(span));
        }
        self.attach(node, size, span)
    }

    fn pay_for_copy(&mut self, size: Size, span: Span) -> Outcome<()> {
        self.copied = self.copied.saturating_add(size.weight);
        if self.copied <= self.section.expansion_limit {
            return Ok(());
        }
        Err(expands_too_far(span))
    }

    fn finish(&mut self, node: Node<'a>, size: Size, anchor: usize) -> Outcome<()> {
        if anchor != 0 {
            self.pay_for_copy(size, node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        let written = node.span;
        self.attach(node, size, written)
    }

    /// Gives a finished node to the collection around it. `written` differs from its span for an alias.
    fn attach(&mut self, node: Node<'a>, size: Size, written: Span) -> Outcome<()> {
        let Some(parent) = self.open.last_mut() else {
            self.documents.push(node);
            return Ok(());
        };
        self.written_nodes += 1;
        self.values += usize::from(!matches!(parent.content, Content::Map(_, None)));
        if self.values > MOST_VALUES {
            let fault = Diagnostic::error(codes::YAML_LIMIT, "this document has more than 4 million values")
                .at(written, "the limit was reached here")
                .hint("split it into several documents, with `---` between them");
            return Err(Box::new(fault));
        }
        parent.size.weight += size.weight;
        parent.size.nodes += size.nodes;
        parent.size.depth = parent.size.depth.max(size.depth + 1);
        parent.span.end = parent.span.end.max(written.end);
        match &mut parent.content {
            Content::List(items) => items.push(node),
            Content::Map(map, pending) => match pending.take() {
                None if self.dialect.kubectl_syntax && is_huge_integer(&node, self.section) => {
                    return Err(kubectl::refusal(written, "the number is too large for a key", "quote it"));
                }
                None => *pending = Some(Key::Name(key_text(node.data, written)?, written)),
                Some(Key::Merge) if self.dialect.kubectl_syntax && is_alias_of_list(&node, written) => {
                    let hint = "list the maps after `<<` itself, as in `[*first, *second]`";
                    return Err(kubectl::refusal(written, "`<<` cannot take an alias of a list", hint));
                }
                Some(Key::Merge) => map.merge(node, written, self.dialect)?,
                Some(Key::Name(key, key_span)) => {
                    map.set(Entry { key, key_span, value: node }, self.dialect)?
                }
            },
        }
        Ok(())
    }
}

fn is_alias_of_list(node: &Node<'_>, written: Span) -> bool {
    node.span != written && matches!(node.data, Data::List(_))
}

/// Whether `node` is a whole number that fits 64 bits only without a sign.
fn is_huge_integer(node: &Node<'_>, section: Section<'_>) -> bool {
    let bytes = (node.span.start - section.base) as usize..(node.span.end - section.base) as usize;
    matches!(node.data, Data::Float(_))
        && section
            .text
            .get(bytes)
            .is_some_and(|text| text.parse::<u64>().is_ok_and(|number| i64::try_from(number).is_err()))
}

fn key_text(data: Data<'_>, span: Span) -> Outcome<Cow<'_, str>> {
    match data {
        Data::Text(text) => Ok(text),
        Data::Bool(value) => Ok(Cow::Borrowed(if value { "true" } else { "false" })),
        Data::Int(number) => Ok(Cow::Owned(number.to_string())),
        Data::Float(number) => Ok(Cow::Owned(scalar::float_key(number))),
        Data::Null => Err(Box::new(invalid("a key cannot be null", span).hint("quote the key"))),
        Data::List(_) | Data::Map(_) => {
            let hint = "if this is a template such as `{{ name }}`, render it first or quote it";
            Err(Box::new(invalid("a key cannot be a list or a map", span).hint(hint)))
        }
    }
}

#[derive(Default)]
struct OpenMap<'a> {
    entries: Vec<Entry<'a>>,
    /// Positions by key, once the map is large.
    index: FxHashMap<Cow<'a, str>, usize>,
    /// For each position that a merge key ever filled, whether its key has been written out too.
    merged: FxHashMap<usize, bool>,
}

impl<'a> OpenMap<'a> {
    fn position(&mut self, key: &str) -> Option<usize> {
        if self.entries.len() <= SMALL_MAP {
            return self.entries.iter().position(|entry| entry.key == key);
        }
        let unindexed = self.entries.iter().enumerate().skip(self.index.len());
        self.index.extend(unindexed.map(|(position, entry)| (entry.key.clone(), position)));
        self.index.get(key).copied()
    }

    fn set(&mut self, entry: Entry<'a>, dialect: Dialect) -> Outcome<()> {
        let Some(position) = self.position(&entry.key) else {
            self.entries.push(entry);
            return Ok(());
        };
        let was_written =
            self.merged.get_mut(&position).is_none_or(|written| std::mem::replace(written, true));
        if was_written && dialect.refuse_duplicate_keys {
            let fault =
                Diagnostic::error(codes::DUPLICATE_KEY, format!("the key {:?} is set twice", entry.key))
                    .at(entry.key_span, "set again here")
                    .at(self.entries[position].key_span, "first set here")
                    .hint("keep one of the two");
            return Err(Box::new(fault));
        }
        self.entries[position] = entry;
        Ok(())
    }

    fn merge(&mut self, value: Node<'a>, span: Span, dialect: Dialect) -> Outcome<()> {
        let mut sources = match value.data {
            Data::List(items) => items,
            _ => vec![value],
        };
        // By the standard, whatever is there already wins. kubectl applies a merge where it stands, so it
        // also replaces keys that were written above it.
        let replaces = dialect.scalars == Scalars::Kubernetes;
        if replaces {
            sources.reverse();
        }
        for source in sources {
            let Data::Map(entries) = source.data else {
                return Err(invalid("`<<` takes a map or a list of maps", span));
            };
            for entry in entries {
                match self.position(&entry.key) {
                    Some(position) if replaces => self.entries[position] = entry,
                    Some(_) => {}
                    None => {
                        self.merged.insert(self.entries.len(), false);
                        self.entries.push(entry);
                    }
                }
            }
        }
        Ok(())
    }
}

fn invalid(message: impl Into<String>, span: Span) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(codes::INVALID_YAML, message).at(span, "here"))
}

fn expands_too_far(span: Span) -> Box<Diagnostic> {
    let fault = Diagnostic::error(codes::YAML_LIMIT, "aliases expand this document too far")
        .at(span, "the limit was reached here")
        .hint("repeat less through aliases that hold other aliases");
    Box::new(fault)
}

fn too_deep(span: Span) -> Box<Diagnostic> {
    let message = format!("this document nests more than {MAX_DEPTH} levels deep");
    Box::new(Diagnostic::error(codes::YAML_LIMIT, message).at(span, "here").hint("flatten the data"))
}
