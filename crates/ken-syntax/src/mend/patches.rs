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
        let mut all = Vec::new();
        let mut starts_line = true;
        let mut margin = 0..0;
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

    /// The parser stopped at `offset`, which is the end of the token before if it `found` layout.
    pub fn get_past(&self, offset: usize, found: Kind, expected: &str) -> Vec<Patch> {
        use Kind::{CloseHole, Colon, Comma, Else, End, For, If, Indent, Misaligned, OpenBrace};
        let next = self.all.partition_point(|token| token.range.start < offset);
        let is_at_line_end = found.is_layout() || found == End;
        let culprit = if is_at_line_end { next.checked_sub(1) } else { Some(next) };
        let Some(culprit) = culprit.filter(|index| *index < self.all.len()) else {
            return if next == 0 && !self.all.is_empty() { self.line_up(0) } else { Vec::new() };
        };
        let margin = &self.text[self.all[culprit].margin.clone()];
        let ends_part = is_at_line_end
            || !self.all[culprit].starts_line
                && (found.closes()
                    || matches!(found, CloseHole | Colon | Comma | Else | For | If | OpenBrace));
        let missing = match expected {
            "an indented block" => {
                let colon = &self.all[next.saturating_sub(1)];
                let line = format!("\n{}    {GAP}", &self.text[colon.margin.clone()]);
                return vec![Patch::Insert(colon.range.end, line)];
            }
            _ if matches!(found, Indent | Misaligned) && next < self.all.len() => return self.line_up(next),
            _ if !ends_part || found == Kind::Dedent => None,
            // Items need no commas, so the parser would want one value after another.
            "a value" if next > 0 && self.all[next - 1].kind == Kind::Name => None,
            "a value" | "a name" | "a type" | "an index" => Some(format!(" {GAP} ")),
            "`=`" | "`=`, `:` or `+=` after the key" => Some(format!(" = {GAP} ")),
            "`else`" | "`in`" => Some(format!(" {} {GAP} ", expected.trim_matches('`'))),
            "`{`" if is_at_line_end => Some(format!(" {{\n{margin}    {GAP}\n{margin}}}")),
            "`:`" if is_at_line_end || found.closes() => Some(":".to_owned()),
            _ => None,
        };
        missing.map_or_else(|| self.drop_line(culprit), |text| vec![Patch::Insert(offset, text)])
    }

    /// The patches that take the parser past what a rule refused at `offset`.
    pub fn get_past_refusal(&self, offset: usize) -> Vec<Patch> {
        let culprit = self.all.partition_point(|token| token.range.start < offset);
        if culprit == self.all.len() {
            return Vec::new();
        }
        if self.may_lack_label(culprit) {
            return vec![Patch::Insert(self.all[culprit].range.end, format!("={GAP}"))];
        }
        self.drop_line(culprit)
    }

    /// `b` in `f(a=1, b)`.
    fn may_lack_label(&self, index: usize) -> bool {
        let kind = |index: usize| self.all.get(index).map(|token| token.kind);
        kind(index) == Some(Kind::Name) && matches!(kind(index + 1), Some(Kind::CloseParen | Kind::Comma))
    }

    fn line_start(&self, index: usize) -> usize {
        (0..=index).rfind(|index| self.all[*index].starts_line).unwrap_or(0)
    }

    /// The line that starts with `first` does not fit the one above. Either that one has strayed out of its
    /// block, or this one is dropped, with those that are indented as far.
    fn line_up(&self, first: usize) -> Vec<Patch> {
        let line = &self.all[first];
        let above = first.checked_sub(1).map(|last| self.line_start(last));
        if let Some(above) = above.filter(|above| *above > 0 && !self.all[*above].kind.closes()) {
            let before = &self.all[above - 1];
            let above = &self.all[above];
            let is_in_block = before.margin.len() >= line.margin.len() || before.kind == Kind::Colon;
            let lacking = self.text[line.margin.clone()].strip_prefix(&self.text[above.margin.clone()]);
            if let Some(lacking) = lacking.filter(|lacking| is_in_block && !lacking.is_empty()) {
                return vec![Patch::Insert(above.margin.start, lacking.to_owned())];
            }
        }
        vec![Patch::Blank(line.range.start..self.block_end(first, line.margin.len().saturating_sub(1)))]
    }

    /// Drops the value that the line of `culprit` assigns, or else the line, and the block that it opens.
    fn drop_line(&self, culprit: usize) -> Vec<Patch> {
        let first = self.line_start(culprit);
        let end = self.block_end(first, self.all[first].margin.len());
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

    /// The end of the line that starts with `first`, of its brackets, and of the lines indented beyond `margin`.
    fn block_end(&self, first: usize, margin: usize) -> usize {
        let mut end = self.all[first].range.end;
        let mut depth = 0_usize;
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
