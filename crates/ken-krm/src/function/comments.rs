//! The input's comments, each tied to the key or scalar that it is about.

use std::collections::HashMap;

use ken_source::{SourceFile, Span};
use ken_yaml::{Data, Node};

/// The comments, by the offset of their key or scalar. Each is given out once, though aliases repeat their places.
#[derive(Default)]
pub struct Comments<'a> {
    above: HashMap<u32, Vec<&'a str>>,
    beside: HashMap<u32, &'a str>,
    /// By the offset of the document that they end.
    below: HashMap<u32, Vec<&'a str>>,
}

impl<'a> Comments<'a> {
    /// Finds the comments of `file`. `roots` must hold all its scalars that could have a `#` in them.
    pub fn of<'n>(file: &'a SourceFile, roots: impl Iterator<Item = &'n Node<'n>>) -> Comments<'a> {
        let mut tokens = Vec::new();
        let mut comments = Comments::default();
        roots.for_each(|root| gather(root, root.span.start, &mut tokens));
        tokens.sort_unstable();
        tokens.push((Span::point(file.span().end), 0));

        let mut from = file.base();
        let mut last = None;
        for (token, root) in tokens {
            let gap = file.slice(Span::new(from, token.start.max(from)));
            let ends_line = from == file.base() || file.slice(Span::new(from - 1, from)) == "\n";
            let mut pending = Vec::new();
            for (index, line) in gap.split('\n').enumerate() {
                let is_own_line = index > 0 || ends_line;
                if is_own_line && line.starts_with("---") {
                    comments.end_document(last, &mut pending);
                }
                match (comment_in(line), last) {
                    (Some(comment), Some((offset, _))) if !is_own_line => {
                        comments.beside.insert(offset, comment);
                    }
                    (comment, _) => pending.extend(comment),
                }
            }
            if root == 0 {
                comments.end_document(last, &mut pending);
            } else if !pending.is_empty() {
                comments.above.insert(token.start, pending);
            }
            from = from.max(token.end);
            last = Some((token.start, root));
        }
        comments
    }

    fn end_document(&mut self, last: Option<(u32, u32)>, pending: &mut Vec<&'a str>) {
        if let Some((_, root)) = last {
            self.below.entry(root).or_default().append(pending);
        }
    }

    /// Takes the comment lines above `token`.
    pub fn above(&mut self, token: Span) -> Vec<&'a str> {
        self.above.remove(&token.start).unwrap_or_default()
    }

    /// Takes the comment at the end of the line of `token`.
    pub fn beside(&mut self, token: Span) -> Option<&'a str> {
        self.beside.remove(&token.start)
    }

    /// Takes the comment lines that end the document `root`.
    pub fn below(&mut self, root: &Node) -> Vec<&'a str> {
        self.below.remove(&root.span.start).unwrap_or_default()
    }
}

fn gather(node: &Node, root: u32, tokens: &mut Vec<(Span, u32)>) {
    match &node.data {
        Data::List(items) if !items.is_empty() => items.iter().for_each(|item| gather(item, root, tokens)),
        Data::Map(entries) if !entries.is_empty() => {
            for entry in entries {
                tokens.push((entry.key_span, root));
                gather(&entry.value, root, tokens);
            }
        }
        // An absent value has no text.
        _ if node.span.start == node.span.end => {}
        _ => tokens.push((node.span, root)),
    }
}

/// The comment in a line that lies between scalars, unless some reader would see a line break in it.
fn comment_in(line: &str) -> Option<&str> {
    let (at, _) = line.match_indices('#').find(|(at, _)| *at == 0 || line[..*at].ends_with([' ', '\t']))?;
    Some(line[at..].trim_end()).filter(|comment| !comment.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']))
}
