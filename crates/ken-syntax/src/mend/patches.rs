//! What to change so that the parser gets past a fault.

use std::ops::Range;

use super::{GAP, Patch};
use crate::lexer::lex;
use crate::literal::string_end;
use crate::token::Kind;

/// A round makes no more patches of one kind than this, since each costs a pass over the text.
pub(super) const MOST_PATCHES: usize = 64;

pub(super) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
    pub starts_line: bool,
    /// The indentation of its line.
    pub margin: Range<usize>,
}

/// The tokens that have text.
pub(super) struct Tokens<'a> {
    pub text: &'a str,
    pub all: Vec<Token>,
}

impl Tokens<'_> {
    pub fn of(text: &str) -> Tokens<'_> {
        let (mut all, mut starts_line, mut margin) = (Vec::new(), true, 0..0);
        // Offset 0 is no place, and the lexer drops a fault's label there.
        for token in lex(text, 1).tokens {
            if token.kind.is_layout() || token.kind == Kind::End {
                starts_line = true;
                continue;
            }
            let range = token.span.start as usize - 1..token.span.end as usize - 1;
            if starts_line {
                let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
                let line = &text[start..];
                margin = start..start + line.len() - line.trim_start_matches([' ', '\t']).len();
            }
            all.push(Token { kind: token.kind, range, starts_line, margin: margin.clone() });
            starts_line = false;
        }
        Tokens { text, all }
    }

    /// Ends each open string at the gap, or else with its line, and each open `${` with its string.
    pub fn close_strings(&self) -> Vec<Patch> {
        let mut opening = 0;
        let close = |token: &Token| {
            let written = &self.text[token.range.clone()];
            let quotes = written.trim_start_matches(['r', 'R']);
            if token.kind == Kind::OpenText {
                opening = token.range.end - 1;
            }
            let (limit, closing) = match token.kind {
                Kind::Invalid if written == "${" => {
                    (string_end(self.text.as_bytes(), opening).ok()? - 1, "}")
                }
                Kind::Invalid if quotes.starts_with(['"', '\'']) => (self.text.len(), quotes),
                _ => return None,
            };
            let line = self.text.get(token.range.end..limit)?.split('\n').next()?;
            let length = line.find(GAP).map_or(line.len(), |at| at + GAP.len());
            // One that is closed already is at fault in some other way.
            (!line.contains(closing)).then(|| Patch::Insert(token.range.end + length, closing.to_owned()))
        };
        self.all.iter().filter_map(close).take(MOST_PATCHES).collect()
    }

    /// The parser stopped at `offset`, which is the end of a token if it met the end of the line.
    pub fn get_past(&self, offset: usize, expected: &str) -> Vec<Patch> {
        let next = self.all.partition_point(|token| token.range.start < offset);
        let found = self.all.get(next).filter(|token| token.range.start == offset);
        let Some(culprit) = found.map(|_| next).or(next.checked_sub(1)) else { return Vec::new() };
        let is_at_end = found.is_none_or(|token| {
            use Kind::{CloseHole, Colon, Comma, Else, For, If, OpenBrace};
            token.kind.closes()
                || matches!(token.kind, CloseHole | Colon | Comma | Else | For | If | OpenBrace)
        });
        let margin = &self.text[self.all[culprit].margin.clone()];
        let missing = match expected {
            _ if self.may_lack_label(culprit) && expected.is_empty() => {
                return vec![Patch::Insert(self.all[culprit].range.end, format!("={GAP}"))];
            }
            "an indented block" => {
                let colon = &self.all[next.saturating_sub(1)];
                let line = format!("\n{}    {GAP}", &self.text[colon.margin.clone()]);
                return vec![Patch::Insert(colon.range.end, line)];
            }
            _ if !is_at_end || found.is_some_and(|token| token.starts_line) => None,
            "a value" | "a name" | "a type" | "an index" => Some(format!(" {GAP} ")),
            "`=`" | "`=`, `:` or `+=` after the key" => Some(format!(" = {GAP} ")),
            "`else`" | "`in`" => Some(format!(" {} {GAP} ", expected.trim_matches('`'))),
            "`{`" if found.is_none() => Some(format!(" {{\n{margin}    {GAP}\n{margin}}}")),
            "`:`" if found.is_none_or(|token| token.kind.closes()) => Some(":".to_owned()),
            _ => None,
        };
        match missing {
            Some(text) => vec![Patch::Insert(offset, text)],
            None => self.drop_line(culprit, found.is_none() && expected != "the end of the line"),
        }
    }

    /// `b` in `f(a=1, b)`.
    fn may_lack_label(&self, index: usize) -> bool {
        let kind = |index: usize| self.all.get(index).map(|token| token.kind);
        kind(index) == Some(Kind::Name) && matches!(kind(index + 1), Some(Kind::CloseParen | Kind::Comma))
    }

    /// Drops the value that the line of `culprit` assigns, or else the line, and the block that it opens.
    fn drop_line(&self, culprit: usize, is_after: bool) -> Vec<Patch> {
        let first = (0..=culprit).rfind(|index| self.all[*index].starts_line).unwrap_or(0);
        let next = self.all.get(culprit + 1).filter(|token| is_after && token.starts_line);
        // The fault is in the indentation, and so in the line below.
        if next.is_some() && self.is_misplaced(culprit + 1) {
            return vec![Patch::Blank(self.all[culprit + 1].range.start..self.block_end(culprit + 1))];
        }
        let end = self.block_end(first);
        let is_key = |token: &&Token| token.kind.is_word() || matches!(token.kind, Kind::Dot | Kind::String);
        let operator = first + self.all[first..].iter().take_while(is_key).count();
        if first < operator && operator < culprit && self.all[operator].kind == Kind::Assign {
            let value = self.all[operator].range.end..end;
            if self.text[value.clone()].trim() != GAP {
                return vec![Patch::Insert(value.start, GAP.to_owned()), Patch::Blank(value)];
            }
        }
        vec![Patch::Blank(self.all[first].range.start..end)]
    }

    /// Whether a line is indented unlike the one above it, which opens no block.
    fn is_misplaced(&self, first: usize) -> bool {
        let (above, line) = (&self.all[first - 1], &self.all[first]);
        let lines_up = || {
            let mut earlier = self.all[..first].iter().rev().map(|token| token.margin.len());
            earlier.find(|margin| *margin <= line.margin.len()) == Some(line.margin.len())
        };
        !above.kind.opens() && above.kind != Kind::Colon && !line.kind.closes() && !lines_up()
    }

    /// The end of the line that starts with `first`, of its brackets, and of the lines indented under it.
    fn block_end(&self, first: usize) -> usize {
        let (margin, mut depth) = (self.all[first].margin.len(), 0_usize);
        let mut end = self.all[first].range.end;
        for (index, token) in self.all.iter().enumerate().skip(first) {
            if index > first && depth == 0 && token.starts_line && token.margin.len() <= margin {
                break;
            }
            depth =
                (depth + usize::from(token.kind.opens())).saturating_sub(usize::from(token.kind.closes()));
            end = end.max(token.range.end);
        }
        // What the lexer refused may be longer than its token.
        self.text[end..].find('\n').map_or(self.text.len(), |length| end + length)
    }
}
