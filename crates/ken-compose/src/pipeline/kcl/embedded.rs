//! Places in KCL that a Composition holds as a YAML string, as places in the Composition's file.

use ken_source::{Diagnostic, SourceFile, SourceMap, Span};

/// Maps positions in inline code to positions in its Composition. The default maps each position to itself.
#[derive(Default)]
pub struct Embedding {
    code: Span,
    /// Pairs of an offset in the code and one in the file, from which both run on in step.
    anchors: Vec<(u32, u32)>,
    end_in_file: u32,
}

impl Embedding {
    /// `code` is what YAML made of the string at `written`.
    pub fn new(code: &SourceFile, written: Span, sources: &SourceMap) -> Embedding {
        // YAML indents and folds, which changes only white space. So the other characters pair up.
        let in_code = visible(code.text());
        let source = sources.snippet(written);
        let in_file = match source.trim_start().chars().next() {
            _ if visible(&source).len() == in_code.len() => visible(&source),
            Some(quote @ ('"' | '\'')) => visible_in_quotes(&source, quote),
            // A block's header comes first.
            _ => visible(&source).split_off(visible(&source).len().saturating_sub(in_code.len())),
        };
        let mut anchors: Vec<(u32, u32)> = Vec::new();
        for (from, to) in in_code.into_iter().zip(in_file) {
            let anchor = (code.base() + from as u32, written.start + to as u32);
            if anchors.last().is_none_or(|last| anchor.0 - last.0 != anchor.1 - last.1) {
                anchors.push(anchor);
            }
        }
        if anchors.is_empty() {
            anchors.push((code.base(), written.start));
        }
        Embedding { code: code.span(), anchors, end_in_file: written.start + source.trim_end().len() as u32 }
    }

    /// `span` as a place in the Composition, if it is in the inline code.
    pub fn span(&self, span: Span) -> Span {
        if span.is_none() || !(self.code.start..=self.code.end).contains(&span.start) {
            return span;
        }
        let start = self.offset(span.start);
        let end = if span.end > span.start { self.offset(span.end - 1) + 1 } else { start };
        Span::new(start, end.min(self.end_in_file).max(start))
    }

    /// `diagnostic` with all its places mapped.
    pub fn diagnostic(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        for label in diagnostic.labels.iter_mut().chain(&mut diagnostic.trace) {
            label.span = self.span(label.span);
        }
        diagnostic
    }

    fn offset(&self, offset: u32) -> u32 {
        let next = self.anchors.partition_point(|(from, _)| *from <= offset);
        let (from, to) = self.anchors[next.saturating_sub(1)];
        let limit = self.anchors.get(next).map_or(self.end_in_file, |(_, to)| *to);
        (to + offset.saturating_sub(from)).min(limit)
    }
}

/// The offsets of the characters that are not white space.
fn visible(text: &str) -> Vec<usize> {
    text.char_indices().filter(|(_, character)| !character.is_whitespace()).map(|(at, _)| at).collect()
}

/// As [`visible`], for what a quoted string stands for.
fn visible_in_quotes(source: &str, quote: char) -> Vec<usize> {
    let mut offsets = Vec::new();
    let mut rest = source.char_indices().skip_while(|(_, character)| *character != quote).skip(1);
    while let Some((at, character)) = rest.next() {
        let meant = match (quote, character) {
            ('\'', '\'') => rest.next().map_or(' ', |(_, doubled)| doubled),
            ('"', '\\') => match rest.next().map_or(' ', |(_, name)| name) {
                'n' | 'r' | 't' | 'f' | 'v' | 'N' | 'L' | 'P' | '_' => ' ',
                name @ ('x' | 'u' | 'U') => {
                    let length = if name == 'x' {
                        2
                    } else if name == 'u' {
                        4
                    } else {
                        8
                    };
                    let digits: String = rest.by_ref().take(length).map(|(_, digit)| digit).collect();
                    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).unwrap_or(name)
                }
                other => other,
            },
            _ => character,
        };
        if !meant.is_whitespace() {
            offsets.push(at);
        }
    }
    offsets
}
