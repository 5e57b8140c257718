//! Turns a [`Miss`] into a message, by looking at the tokens around it.

use ken_source::{Diagnostic, Span};

use super::predict::Miss;
use super::state::State;
use crate::codes::{BAD_INDENTATION, SYNTAX};
use crate::token::Kind;

/// `start` is the first token of the top-level statement that failed.
pub(super) fn explain(state: &mut State, start: usize, miss: Miss) -> Diagnostic {
    if let Some(refusal) = state.refusal.take() {
        return refusal;
    }
    let site = Site { state, start, at: miss.at, expected: miss.expected };
    site.lexer_fault()
        .or_else(|| site.indentation())
        .or_else(|| site.keyword_as_name())
        .unwrap_or_else(|| site.mismatch())
}

struct Site<'a> {
    state: &'a State,
    start: usize,
    at: usize,
    expected: &'static str,
}

impl Site<'_> {
    fn found(&self) -> Kind {
        self.state.kind(self.at)
    }

    fn before(&self, count: usize) -> Kind {
        self.at.checked_sub(count).map_or(Kind::Newline, |index| self.state.kind(index))
    }

    /// The first token from the fault on that has text.
    fn visible(&self) -> usize {
        (self.at..).find(|index| !self.state.kind(*index).is_layout()).unwrap_or(self.at)
    }

    /// The last token before the fault that has text.
    fn previous(&self) -> Option<usize> {
        (0..self.at).rfind(|index| !self.state.kind(*index).is_layout())
    }

    fn open_bracket(&self) -> Option<usize> {
        let mut closed = 0_usize;
        (self.start..self.at).rfind(|index| {
            let kind = self.state.kind(*index);
            let unmatched = kind.opens() && closed == 0;
            closed = (closed + usize::from(kind.closes())).saturating_sub(usize::from(kind.opens()));
            unmatched
        })
    }

    /// The nearest pair of brackets before the fault that closes at another indentation than it opens at.
    fn uneven_brackets(&self) -> Option<(usize, usize)> {
        let mut depth = 0;
        let mut level = 0;
        let mut close = 0;
        for index in (0..self.at).rev() {
            match self.state.kind(index) {
                kind if kind.closes() => {
                    if depth == 0 {
                        (level, close) = (0, index);
                    }
                    depth += 1;
                }
                kind if kind.opens() && depth > 0 => {
                    depth -= 1;
                    if depth == 0 && level != 0 {
                        return Some((index, close));
                    }
                }
                Kind::Indent => level += 1,
                Kind::Dedent => level -= 1,
                // An earlier statement is to blame only if it ends right before this one.
                Kind::Newline if depth == 0 && index + 1 < self.start => break,
                _ => {}
            }
        }
        None
    }

    fn lexer_fault(&self) -> Option<Diagnostic> {
        let faults = &self.state.lexer_faults;
        let found = faults.binary_search_by_key(&self.at, |(index, _)| *index).ok()?;
        Some(faults[found].1.clone())
    }

    fn indentation(&self) -> Option<Diagnostic> {
        let line = self.state.token_span(self.visible());
        let fault = |message: &str, span: Span| Diagnostic::error(BAD_INDENTATION, message).at(span, "");
        let previous = self.previous();
        if self.expected == Kind::Indent.wanted() {
            let colon = self.state.token_span(previous?);
            return Some(
                fault("expected an indented block", line)
                    .at(colon, "the block belongs to this")
                    .hint("start the block on a new line, indented deeper than the line that opens it"),
            );
        }
        let lost_in_blocks = matches!(self.found(), Kind::Indent | Kind::Dedent | Kind::Misaligned)
            || self.expected == Kind::Dedent.wanted();
        if let Some((open, close)) = lost_in_blocks.then(|| self.uneven_brackets()).flatten() {
            return Some(
                fault(
                    "this closing bracket does not line up with the line that opens it",
                    self.state.token_span(close),
                )
                .at(self.state.token_span(open), "opened here")
                .at(
                    if self.found() == Kind::End { Span::NONE } else { line },
                    "so it is unclear which block this belongs to",
                )
                .hint("put it on a line of its own, indented like the line that opens it"),
            );
        }
        match self.found() {
            Kind::Dedent if self.at == self.start => Some(
                fault("this line ends a block that was never opened", line)
                    .hint("line up each closing bracket above with the line that opens it"),
            ),
            Kind::Indent => Some(
                fault("this line is indented more than its block", line)
                    .hint("line it up with the line above, or end that line with `\\` to carry it on"),
            ),
            Kind::Misaligned => Some(
                fault("this line's indentation matches no block above it", line)
                    .hint("line it up with the block that it belongs to"),
            ),
            kind if kind.closes() && self.expected == Kind::Dedent.wanted() => Some(
                fault("this closing bracket is inside an indented block", line)
                    .hint("put it on a line of its own, indented like the line that opens it"),
            ),
            _ => None,
        }
    }

    /// `map = 1` or `{filter: "a"}`, where the parser fails just after the keyword.
    fn keyword_as_name(&self) -> Option<Diagnostic> {
        use Kind::*;
        let reserved = matches!(
            self.before(1),
            All | Any
                | Filter
                | Map
                | Lambda
                | If
                | Not
                | For
                | Assert
                | Import
                | Type
                | Schema
                | Mixin
                | Protocol
                | Rule
        );
        let follows_name = matches!(self.found(), Assign | Colon | PlusAssign | Question)
            || matches!(self.before(1), All | Any | Filter | Map) && self.expected == "a name";
        (reserved && follows_name && self.before(2) != Dot).then(|| {
            let word = self.state.text(self.at - 1);
            Diagnostic::error(SYNTAX, format!("`{word}` is a keyword here"))
                .at(self.state.token_span(self.at - 1), "")
                .hint(format!("write `${word}` to use it as a name"))
        })
    }

    fn mismatch(&self) -> Diagnostic {
        let bracket = self.open_bracket();
        let open = |index| (self.state.token_span(index), self.state.text(index));
        if let (Kind::End, Some((span, text))) = (self.found(), bracket.map(open)) {
            return Diagnostic::error(SYNTAX, format!("this `{text}` is never closed"))
                .at(span, "")
                .at(self.state.token_span(self.at), "the file ends here")
                .hint(format!("add {}", self.expected));
        }
        let found = match self.found() {
            Kind::Newline => "the end of the line".to_owned(),
            Kind::End => "the end of the file".to_owned(),
            Kind::Dedent => "the end of the block".to_owned(),
            // A string may be a secret, or pages long.
            Kind::String | Kind::OpenText => "a string".to_owned(),
            _ => format!("`{}`", self.state.text(self.at)),
        };
        let expected = if self.at == self.start { "a statement" } else { self.expected };
        let mut fault = Diagnostic::error(SYNTAX, format!("expected {expected}, found {found}"))
            .at(self.state.token_span(self.at), format!("expected {expected}"));
        let wants_close = matches!(self.expected, "`)`" | "`]`" | "`}`");
        if let Some((span, text)) = bracket.map(open).filter(|_| wants_close || self.line_starts_at_margin())
        {
            fault = fault.at(span, format!("this `{text}` is still open"));
        }
        match self.hint(bracket.map(|index| self.state.kind(index))) {
            Some(hint) => fault.hint(hint),
            None => fault,
        }
    }

    /// A statement that was meant to be top-level is the usual sign of a bracket left open above it.
    fn line_starts_at_margin(&self) -> bool {
        let line = (self.start..self.at).rfind(|index| self.state.kind(*index) == Kind::Newline);
        line.is_some_and(|line| self.state.next_statement(line + 1) <= self.at)
    }

    fn first_on_line(&self) -> usize {
        (self.start..self.at)
            .rfind(|index| self.state.kind(*index).is_layout())
            .map_or(self.start, |index| index + 1)
    }

    fn hint(&self, bracket: Option<Kind>) -> Option<&'static str> {
        use Kind::*;
        let first = self.first_on_line();
        let last_on_line = |wanted: &[Kind]| {
            (first..self.at).rev().map(|index| self.state.kind(index)).find(|kind| wanted.contains(kind))
        };
        let is_stray_branch = matches!(self.state.kind(first), Else | Elif)
            && (self.at <= first + 2 && self.expected != "`:`" || self.before(self.at - first + 2) == Comma);
        Some(match (self.before(1), self.found(), self.expected) {
            _ if last_on_line(&[OpenHole, CloseHole]) == Some(OpenHole) => {
                "`${...}` holds a KCL expression; to keep it as text write `\\${...}`"
            }
            (Else, If, _) => "write `elif` for `else if`",
            _ if is_stray_branch => {
                "an `else` or `elif` lines up with its `if`, and no comma comes between them"
            }
            (_, SlashSlash | Slash, "a value") | (Slash, Star, _) => "a comment starts with `#`",
            (Ampersand, Ampersand, _) => "write `and` for `&&`",
            (Bar, Bar, _) => "write `or` for `||`",
            (_, Question, _) => {
                "for a choice write `a if condition else b`; `name?: type` belongs in a schema"
            }
            (_, Assign, "`:`") if matches!(self.state.kind(first), If | Elif) => "compare with `==`",
            (_, _, "`else`") => "a conditional value needs both sides: `a if condition else b`",
            (_, _, "`=`") | (Colon, _, "a type")
                if bracket.is_none() && self.state.kind(first + 1) == Colon && first == self.start =>
            {
                "outside braces, `name: ...` declares a type: assign with `name = value`"
            }
            (_, _, "`{`") => match last_on_line(&[Lambda, All, Any, Filter, Map])? {
                Lambda => "write a lambda as `lambda a, b {a + b}`",
                _ => "work the collection out first, and give it a name",
            },
            (_, Comma, "`)`") => "KCL has no tuples: write a list, as in [a, b]",
            (Colon | Assign, Newline, "a value") => "the value starts on the same line as its key",
            (_, Newline, "`)`") => {
                "to break a call over lines, break right after its `(`; elsewhere end lines with `\\`"
            }
            (_, Newline, "a value") => "end the line with `\\` to carry on below",
            (_, Dot, "a value") if self.state.kind(self.at + 1) == Number => "write a 0 before the point",
            (Dot, Number, _) if self.before(2) == Number => "put a version or an address in quotes",
            (Dot, Number, _) => "take an item of a list with brackets: `a[0]`",
            (_, found, _) if found.closes() && bracket.is_none() => {
                "no bracket is open here: remove this one"
            }
            _ => return Option::None,
        })
    }
}
