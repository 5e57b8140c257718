//! What the rules share while they read one text.

use ken_source::{Diagnostic, SourceFile, Span};

use super::predict::Miss;
use crate::ast::Name;
use crate::codes::{NESTING_TOO_DEEP, SYNTAX};
use crate::lexer::lex;
use crate::token::{Kind, Token};

/// Brackets, blocks and lambdas inside one another.
const DEEPEST_NESTING: usize = 256;
/// Bounds a tree's height, which every link of a chain such as `a + b + c` or `a.b.c` adds to.
const TALLEST_TREE: usize = 4096;

pub(super) struct State {
    text: String,
    base: u32,
    pub at_file_start: bool,
    pub warnings: Vec<Diagnostic>,
    pub tokens: Vec<Token>,
    pub lexer_faults: Vec<(usize, Diagnostic)>,
    /// Why the statement failed, when a rule had more to say than what it expected.
    pub refusal: Option<Diagnostic>,
    depth: usize,
    height: Height,
}

/// An upper bound on the height of the innermost construct being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Height {
    tallest_child: usize,
    links: usize,
}

impl State {
    pub fn new(file: &SourceFile, span: Span) -> State {
        let lexed = lex(file.slice(span), span.start);
        State {
            text: file.slice(span).to_owned(),
            base: span.start,
            at_file_start: span.start == file.base(),
            warnings: Vec::new(),
            tokens: lexed.tokens,
            lexer_faults: lexed.faults,
            refusal: None,
            depth: 0,
            height: Height::default(),
        }
    }

    pub fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::End, |token| token.kind)
    }

    /// The source under the tokens from `start` up to `end`.
    pub fn span(&self, start: usize, end: usize) -> Span {
        let span = |index: usize| self.tokens.get(index).map_or(Span::NONE, |token| token.span);
        span(start).to(span(end.saturating_sub(1).max(start)))
    }

    pub fn token_span(&self, index: usize) -> Span {
        self.span(index, index + 1)
    }

    pub fn slice(&self, span: Span) -> &str {
        let local = |offset: u32| offset.wrapping_sub(self.base) as usize;
        self.text.get(local(span.start)..local(span.end)).unwrap_or_default()
    }

    pub fn text(&self, index: usize) -> &str {
        self.slice(self.token_span(index))
    }

    pub fn is_on_first_line(&self, index: usize) -> bool {
        !self.slice(Span::new(self.base, self.token_span(index).start)).contains('\n')
    }

    pub fn starts_line(&self, index: usize) -> bool {
        index == 0 || self.kind(index - 1).is_layout()
    }

    pub fn name(&self, index: usize) -> Name {
        let span = self.token_span(index);
        let text = self.slice(span);
        Name { text: text.strip_prefix('$').unwrap_or(text).into(), span }
    }

    /// The first token from `index` on that can start a statement at the margin, or the end.
    pub fn next_statement(&self, index: usize) -> usize {
        let end = self.tokens.len() - 1;
        let starts = |index: &usize| {
            let Token { kind, span, .. } = self.tokens[*index];
            (kind.is_word() || kind == Kind::At)
                && !matches!(kind, Kind::Else | Kind::Elif)
                && self.kind(index - 1).is_layout()
                && self.slice(Span::new(span.start - 1, span.start)) == "\n"
        };
        (index..end).find(starts).unwrap_or(end)
    }

    /// Fails the statement with `fault`. Nothing reads the result, as a refusal comes before any other report.
    pub fn refuse(&mut self, fault: Diagnostic) -> Miss {
        self.refusal.get_or_insert(fault);
        Miss { at: 0, expected: "a statement" }
    }

    /// Refuses what is under `span` as a plain syntax error.
    pub fn forbid(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Miss {
        self.refuse(Diagnostic::error(SYNTAX, message).at(span, "").hint(hint))
    }

    /// Starts a nested construct. The result goes to [`State::leave`].
    pub fn enter(&mut self, index: usize) -> Result<Height, Miss> {
        if self.depth == DEEPEST_NESTING {
            let message = format!("the code is nested more than {DEEPEST_NESTING} levels deep");
            return Err(self.too_deep(self.token_span(index), message));
        }
        self.depth += 1;
        Ok(std::mem::take(&mut self.height))
    }

    pub fn leave(&mut self, outer: Height) {
        let own = self.height.tallest_child + self.height.links + 1;
        self.depth -= 1;
        self.height = Height { tallest_child: outer.tallest_child.max(own), ..outer };
    }

    /// Counts one link of a chain, before the node for it is built.
    pub fn link(&mut self, span: Span) -> Result<(), Miss> {
        self.height.links += 1;
        if self.height.links + self.height.tallest_child > TALLEST_TREE {
            let message = format!("the expression nests more than {TALLEST_TREE} operations");
            return Err(self.too_deep(span, message));
        }
        Ok(())
    }

    fn too_deep(&mut self, span: Span, message: String) -> Miss {
        self.refuse(
            Diagnostic::error(NESTING_TOO_DEEP, message)
                .at(span, "the limit is reached here")
                .hint("give parts of it names of their own"),
        )
    }
}
