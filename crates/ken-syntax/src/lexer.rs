//! Text to tokens. Indentation counts inside brackets too, since `if` entries and lambda bodies use it there.

use std::cmp::Ordering;
use std::ops::Range;

use ken_source::{Diagnostic, Span};
use logos::Logos;

use crate::codes::{BAD_INDENTATION, BAD_STRING, FILE_TOO_LARGE, SYNTAX};
use crate::literal::{Quoted, number_length, string_end};
use crate::token::{Kind, Token};

const MOST_TOKENS: usize = 4_000_000;

#[derive(Default)]
pub(crate) struct Lexed {
    /// The last is [`Kind::End`].
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// The fault behind each [`Kind::Invalid`], by the token's index.
    pub faults: Vec<(usize, Diagnostic)>,
}

/// `base` is the source offset of the first byte of `text`.
pub(crate) fn lex(text: &str, base: u32) -> Lexed {
    let mut lexer = Lexer { text, base, out: Lexed::default(), levels: Vec::new(), braces: Vec::new() };
    lexer.out.tokens.reserve((text.len() / 8).clamp(16, 1024));
    lexer.file();
    lexer.out
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Level {
    tabs: usize,
    spaces: usize,
}

impl Level {
    fn of(line: &str) -> Level {
        let margin = || line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
        let tabs = margin().filter(|byte| *byte == b'\t').count();
        Level { tabs, spaces: margin().count() - tabs }
    }

    /// `None` when the answer depends on how wide a tab is.
    fn compare(self, other: Level) -> Option<Ordering> {
        match (self.tabs.cmp(&other.tabs), self.spaces.cmp(&other.spaces)) {
            (Ordering::Equal, order) | (order, Ordering::Equal) => Some(order),
            (tabs, spaces) => (tabs == spaces).then_some(tabs),
        }
    }
}

struct Lexer<'a> {
    text: &'a str,
    base: u32,
    out: Lexed,
    /// The open levels of indentation, without the margin itself.
    levels: Vec<Level>,
    /// The token index of each `{` that is still open.
    braces: Vec<usize>,
}

impl Lexer<'_> {
    fn file(&mut self) {
        let mut raw = Kind::lexer(self.text);
        let mut new_line = None;
        while let Some(kind) = raw.next() {
            match kind {
                Ok(Kind::Newline) => new_line = Some(raw.span().end),
                Ok(Kind::Comment) => {
                    let rest = raw.remainder();
                    raw.bump(memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len()));
                    self.out.comments.push(self.span(raw.span()));
                }
                _ => {
                    if let Some(start) = new_line.take() {
                        self.start_line(start..raw.span().start);
                    }
                    self.token(kind.ok(), &mut raw, 0);
                    if self.out.tokens.len() > MOST_TOKENS {
                        self.give_up(raw.span());
                        break;
                    }
                }
            }
        }
        self.start_line(self.text.len()..self.text.len());
        self.layout(Kind::End);
    }

    /// Leaves only the fault, as parsing what came before it would take gigabytes.
    fn give_up(&mut self, at: Range<usize>) {
        (self.out, self.levels) = Default::default();
        self.invalid(
            Diagnostic::error(FILE_TOO_LARGE, "the file has more than 4 million names, values and signs")
                .at(self.span(at), "the limit was reached here")
                .hint("split it into several files, or keep data in JSON and read it with `file.read`"),
        );
    }

    fn start_line(&mut self, margin: Range<usize>) {
        if !self.out.tokens.is_empty() {
            self.layout(Kind::Newline);
        }
        let level = Level::of(&self.text[margin.clone()]);
        let below = |levels: &[Level], depth| levels.iter().rev().nth(depth).copied().unwrap_or_default();
        match level.compare(below(&self.levels, 0)) {
            Some(Ordering::Equal) => {}
            Some(Ordering::Greater) => {
                self.levels.push(level);
                self.layout(Kind::Indent);
            }
            Some(Ordering::Less) => {
                while level != below(&self.levels, 0) {
                    if !level.compare(below(&self.levels, 1)).is_some_and(Ordering::is_le) {
                        return self.layout(Kind::Misaligned);
                    }
                    self.levels.pop();
                    self.layout(Kind::Dedent);
                }
            }
            None => self.invalid(
                Diagnostic::error(BAD_INDENTATION, "tabs and spaces are mixed in the indentation")
                    .at(self.span(margin), "how deep this is depends on the width of a tab")
                    .hint("indent the whole file with spaces"),
            ),
        }
    }

    /// `raw` reads a slice of the text that begins at `offset`.
    fn token(&mut self, kind: Option<Kind>, raw: &mut logos::Lexer<'_, Kind>, offset: usize) {
        let start = raw.span().start;
        let range = |raw: &logos::Lexer<'_, Kind>| offset + start..offset + raw.span().end;
        let Some(kind) = kind else { return self.stray(offset + start) };
        match kind {
            Kind::Number => raw.bump(number_length(&raw.source()[start..]) - 1),
            Kind::String => {
                let end = string_end(raw.source().as_bytes(), raw.span().end - 1);
                raw.bump(end.unwrap_or_else(|stop| stop) - raw.span().end);
                return if end.is_ok() {
                    self.string(range(raw))
                } else {
                    self.unclosed(range(raw), offset > 0)
                };
            }
            Kind::Name if !raw.slice().is_ascii() => {
                let fits = |at, letter| match at {
                    0 => unicode_ident::is_xid_start(letter) || matches!(letter, '_' | '$'),
                    _ => unicode_ident::is_xid_continue(letter),
                };
                if let Some((at, _)) = raw.slice().char_indices().find(|(at, letter)| !fits(*at, *letter)) {
                    return self.stray(offset + start + at);
                }
            }
            Kind::OpenBrace => self.braces.push(self.out.tokens.len()),
            Kind::CloseBrace => {
                let open = self.braces.pop().filter(|open| *open > 0);
                if let Some(open) = open
                    && self.out.tokens[open - 1].kind == Kind::Lambda
                    && raw.remainder().trim_start_matches([' ', '\t']).starts_with("->")
                {
                    self.out.tokens[open].kind = Kind::OpenParams;
                }
            }
            _ => {}
        }
        self.push(kind, range(raw));
    }

    fn string(&mut self, range: Range<usize>) {
        let quoted = Quoted::new(&self.text[range.clone()]);
        if quoted.raw || !has_hole(quoted.content) {
            return self.push(Kind::String, range);
        }
        let start = range.start + quoted.opening;
        let end = start + quoted.content.len();
        self.push(Kind::OpenText, range.start..start);
        let mut next = start;
        while let Some(open) = self.text[next..end].find("${").map(|at| next + at) {
            let Some(close) = self.text[open..end].find('}').map(|at| open + at) else {
                return self.invalid(
                    Diagnostic::error(BAD_STRING, "this `${` has no `}` before the string ends")
                        .at(self.span(open..open + 2), "opened here")
                        .hint("inside `${...}`, quote strings with the other kind of quote")
                        .hint("to keep `${` as text, make the string raw: r\"...\""),
                );
            };
            if self.text[..open].ends_with('\\') {
                self.push_text(next..close + 1);
            } else {
                self.push_text(next..open);
                self.hole(open, close);
            }
            next = close + 1;
        }
        self.push_text(next..end);
        self.push(Kind::CloseText, end..range.end);
    }

    fn push_text(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.push(Kind::Text, range);
        }
    }

    /// A hole ends at the first `}`, so holes never nest.
    fn hole(&mut self, open: usize, close: usize) {
        let start = open + 2;
        self.push(Kind::OpenHole, open..start);
        let mut raw = Kind::lexer(&self.text[start..close]);
        while let Some(kind) = raw.next() {
            if kind == Ok(Kind::Comment) {
                self.push(Kind::Format, start + raw.span().start..close);
                break;
            }
            self.token(kind.ok(), &mut raw, start);
        }
        self.push(Kind::CloseHole, close..close + 1);
    }

    fn unclosed(&mut self, range: Range<usize>, in_hole: bool) {
        let quoted = Quoted::new(&self.text[range.clone()]);
        let hint = if in_hole {
            "`${...}` ends at its first `}`: work the value out before the string"
        } else if !quoted.is_long() {
            "close it on the same line, or use \"\"\"triple quotes\"\"\" for several lines"
        } else {
            "close it with the same three quotes"
        };
        self.invalid(
            Diagnostic::error(BAD_STRING, "this string is never closed")
                .at(self.span(range.start..range.start + quoted.opening), "it opens here")
                .hint(hint),
        );
    }

    fn stray(&mut self, at: usize) {
        let letter = self.text[at..].chars().next().unwrap_or_default();
        let shown = match letter {
            '!'..='~' => format!("`{letter}`"),
            _ => format!("the character U+{:04X}", u32::from(letter)),
        };
        let hint = match letter {
            ';' => "remove it, and put each statement on its own line",
            '!' => "write `not` to negate a condition",
            '\\' => "a `\\` joins two lines only when it is the last character of the first",
            '`' | '\u{2018}'..='\u{201f}' => "strings are quoted with \" or '",
            '$' => "`$` goes before a keyword to make it a name, and `${...}` works only inside a string",
            _ if letter.is_whitespace() => "replace it with an ordinary space",
            _ => "remove it, or put it in a string",
        };
        self.invalid(
            Diagnostic::error(SYNTAX, format!("{shown} has no meaning here"))
                .at(self.span(at..at + letter.len_utf8()), "not part of KCL")
                .hint(hint),
        );
    }

    fn invalid(&mut self, fault: Diagnostic) {
        // The parser gives up on a statement at its first fault, so those that follow at once are never shown.
        if self.out.tokens.last().is_none_or(|last| last.kind != Kind::Invalid) {
            self.emit(Kind::Invalid, fault.span());
            self.out.faults.push((self.out.tokens.len() - 1, fault));
        }
    }

    fn layout(&mut self, kind: Kind) {
        let at = self.out.tokens.last().map_or(self.base, |token| token.span.end);
        self.emit(kind, Span::point(at));
    }

    fn push(&mut self, kind: Kind, range: Range<usize>) {
        self.emit(kind, self.span(range));
    }

    fn emit(&mut self, kind: Kind, span: Span) {
        self.out.tokens.push(Token { kind, level: self.levels.len() as u16, span });
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.base + range.start as u32, self.base + range.end as u32)
    }
}

fn has_hole(content: &str) -> bool {
    memchr::memchr_iter(b'$', content.as_bytes()).any(|at| content[at..].starts_with("${"))
}
