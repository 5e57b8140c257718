//! Combinators that choose by looking ahead.
//!
//! chumsky's `or`, `or_not` and `repeated` go back when a branch fails. KCL needs no separator between items,
//! so a broken `a [1, 2]` would then be read again as two sound items, at a cost exponential in its depth.

use chumsky::DefaultExpected;
use chumsky::input::{InputRef, MapExtra, Stream};
use chumsky::label::LabelError;
use chumsky::prelude::*;
use chumsky::recursive::Indirect;
use chumsky::util::MaybeRef;
use ken_source::Span;

use super::state::State;
use crate::ast::{DottedName, Name};
use crate::token::Kind;

pub(super) type Tokens = Stream<std::vec::IntoIter<Kind>>;
pub(super) type Extra = extra::Full<Miss, extra::SimpleState<State>, ()>;
pub(super) type Rule<T> = Boxed<'static, 'static, Tokens, T, Extra>;
pub(super) type Forward<T> = Recursive<Indirect<'static, 'static, Tokens, T, Extra>>;
pub(super) type Reader<'parse> = InputRef<'static, 'parse, Tokens, Extra>;
pub(super) type Matched<'parse> = MapExtra<'static, 'parse, Tokens, Extra>;

pub(super) trait Reads<T>: Parser<'static, Tokens, T, Extra> + Clone + 'static {}
impl<T, P: Parser<'static, Tokens, T, Extra> + Clone + 'static> Reads<T> for P {}

/// A failure, as cheap as a span. [`report`](super::report) makes the message from it and the tokens.
#[derive(Clone, Copy, Debug)]
pub(super) struct Miss {
    /// The index of the token.
    pub at: usize,
    pub expected: &'static str,
}

impl chumsky::error::Error<'static, Tokens> for Miss {}

impl LabelError<'static, Tokens, DefaultExpected<'static, Kind>> for Miss {
    fn expected_found<E: IntoIterator<Item = DefaultExpected<'static, Kind>>>(
        expected: E,
        _: Option<MaybeRef<'static, Kind>>,
        span: SimpleSpan,
    ) -> Miss {
        let expected = match expected.into_iter().next() {
            Some(DefaultExpected::Token(kind)) => kind.wanted(),
            _ => Kind::End.wanted(),
        };
        Miss { at: span.start, expected }
    }
}

pub(super) trait Cursor {
    fn index(&self) -> usize;
    /// The kind of the token that many after the next.
    fn ahead(&mut self, count: usize) -> Kind;
    fn kind(&mut self) -> Kind {
        self.ahead(0)
    }
    /// Takes the next token if it is a `kind`.
    fn eat(&mut self, kind: Kind) -> bool;
    fn skip_layout(&mut self);
    fn next_span(&mut self) -> Span;
    fn span_after(&mut self, start: usize) -> Span;
    fn miss(&self, expected: &'static str) -> Miss {
        Miss { at: self.index(), expected }
    }
}

impl Cursor for Reader<'_> {
    fn index(&self) -> usize {
        *self.cursor().inner()
    }

    fn ahead(&mut self, count: usize) -> Kind {
        let index = self.index() + count;
        self.state().kind(index)
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.skip();
        }
        found
    }

    fn skip_layout(&mut self) {
        while self.kind().is_layout() {
            self.skip();
        }
    }

    fn next_span(&mut self) -> Span {
        let index = self.index();
        self.state().token_span(index)
    }

    fn span_after(&mut self, start: usize) -> Span {
        let end = self.index();
        self.state().span(start, end)
    }
}

pub(super) fn span_of(matched: &mut Matched<'_>) -> Span {
    let tokens = matched.span();
    matched.state().span(tokens.start, tokens.end)
}

/// A rule that steers itself.
pub(super) fn rule<T: 'static>(read: impl Fn(&mut Reader<'_>) -> Result<T, Miss> + 'static) -> Rule<T> {
    custom(read).boxed()
}

pub(super) fn token(kind: Kind) -> impl Reads<()> {
    just(kind).ignored()
}

/// Whether a `kind` came next.
pub(super) fn maybe(kind: Kind) -> impl Reads<bool> {
    custom(move |input: &mut Reader<'_>| Ok(input.eat(kind)))
}

/// Any line breaks and changes of indentation.
pub(super) fn layout() -> impl Reads<()> {
    custom(|input: &mut Reader<'_>| {
        input.skip_layout();
        Ok(())
    })
}

/// `then`, if a `kind` comes next. The token is left for `then`.
pub(super) fn when<T: 'static>(kind: Kind, then: impl Reads<T>) -> Rule<Option<T>> {
    rule(move |input| (input.kind() == kind).then(|| input.parse(&then)).transpose())
}

/// A `kind` and `then`, or nothing.
pub(super) fn after<T: 'static>(kind: Kind, then: impl Reads<T>) -> Rule<Option<T>> {
    rule(move |input| input.eat(kind).then(|| input.parse(&then)).transpose())
}

/// `item`, for as long as the next token passes `more`.
pub(super) fn many<T: 'static>(more: impl Fn(Kind) -> bool + 'static, item: impl Reads<T>) -> Rule<Vec<T>> {
    rule(move |input| {
        let mut items = Vec::new();
        while more(input.kind()) {
            items.push(input.parse(&item)?);
        }
        Ok(items)
    })
}

/// Items up to a `close`, on one line. Commas are optional.
pub(super) fn on_one_line<T: 'static>(item: impl Reads<T>, close: Kind) -> Rule<Vec<T>> {
    many(|kind| !ends_items(kind) && !kind.is_layout(), item.then_ignore(maybe(Kind::Comma)))
        .then_ignore(token(close))
        .boxed()
}

/// Items laid out freely, up to a closing bracket, which is left. Commas are optional.
pub(super) fn on_any_lines<T: 'static>(item: impl Reads<T>) -> Rule<Vec<T>> {
    let item = item.then_ignore(maybe(Kind::Comma)).then_ignore(layout());
    layout().ignore_then(many(|kind| !ends_items(kind), item)).boxed()
}

/// Items up to a `close`. They may take several lines if a line break comes before the first.
pub(super) fn on_one_line_or_below<T: 'static>(item: impl Reads<T>, close: Kind) -> Rule<Vec<T>> {
    let beside = on_one_line(item.clone(), close);
    let below = on_any_lines(item).then_ignore(token(close)).boxed();
    rule(move |input| {
        let items = if input.kind() == Kind::Newline { &below } else { &beside };
        input.parse(items)
    })
}

pub(super) fn ends_items(kind: Kind) -> bool {
    kind.closes() || kind == Kind::End
}

/// An indented block of `line`s.
pub(super) fn block<T: 'static>(line: impl Reads<T>) -> Rule<Vec<T>> {
    let lines = rule(move |input| {
        let first = input.index();
        let mut lines = Vec::new();
        while !input.eat(Kind::Dedent) && input.kind() != Kind::End {
            let index = input.index();
            let next = input.kind();
            let tokens = &input.state().tokens;
            // Brackets above can swallow the block's end, and a line outside it must not be taken in.
            if next.closes() || !next.is_layout() && tokens[index].level != tokens[first].level {
                return Err(input.miss(Kind::Dedent.wanted()));
            }
            lines.push(input.parse(&line)?);
        }
        Ok(lines)
    });
    maybe(Kind::Newline).ignore_then(token(Kind::Indent)).ignore_then(lines).boxed()
}

/// Counts `inner` as a level of nesting. Every circle in the grammar passes through one of these.
pub(super) fn nested<T: 'static>(inner: impl Reads<T>) -> Rule<T> {
    rule(move |input| {
        let index = input.index();
        let outer = input.state().enter(index)?;
        let result = input.parse(&inner);
        input.state().leave(outer);
        result
    })
}

pub(super) fn read_name(input: &mut Reader<'_>) -> Result<Name, Miss> {
    if !input.kind().is_word() {
        return Err(input.miss("a name"));
    }
    let index = input.index();
    input.skip();
    Ok(input.state().name(index))
}

pub(super) fn name() -> impl Reads<Name> {
    custom(read_name)
}

pub(super) fn dotted_name() -> Rule<DottedName> {
    rule(|input| {
        let start = input.index();
        let mut parts = vec![read_name(input)?];
        while input.eat(Kind::Dot) {
            parts.push(read_name(input)?);
        }
        Ok(DottedName { parts, span: input.span_after(start) })
    })
}
