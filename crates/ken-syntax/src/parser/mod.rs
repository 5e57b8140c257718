//! Tokens to trees.
//!
//! The parser is predictive: it looks ahead to choose a rule and never goes back (see [`predict`]). So it is
//! linear on any input, and its one error is always at the token that is wrong.

mod collection;
mod definition;
mod expression;
mod interpolation;
mod line_end;
mod operator;
mod predict;
mod report;
mod state;
mod statement;
mod types;

use chumsky::input::Stream;
use chumsky::prelude::*;
use ken_source::{Diagnostic, SourceFile, Span};

use self::predict::{Cursor, Forward, Rule};
use self::state::State;
use crate::ast::{Expr, Stmt, Type};
use crate::literal::Quoted;
use crate::token::Kind;
use crate::{Parsed, Stop};

/// A file with more faults than this is most likely not KCL.
const MOST_ERRORS: usize = 50;

/// The rules that refer to each other in a circle.
struct Grammar {
    expression: Rule<Expr>,
    /// An expression without `if ... else`, for places where an `if` may follow.
    simple: Rule<Expr>,
    ty: Rule<Type>,
    statement: Rule<Stmt>,
}

struct Entries {
    file: Rule<Parsed>,
    value: Rule<Expr>,
}

thread_local! {
    // The input is owned, so one parser serves every file.
    static ENTRIES: Entries = entries();
}

/// Parses the statements under `span`.
pub(crate) fn parse(file: &SourceFile, span: Span) -> Parsed {
    run(file, span, |entries| &entries.file).unwrap_or_else(|errors| Parsed { errors, ..Parsed::default() })
}

/// Parses the one expression under `span`.
pub(crate) fn parse_value(file: &SourceFile, span: Span) -> Result<Expr, Vec<Diagnostic>> {
    run(file, span, |entries| &entries.value)
}

fn run<T>(file: &SourceFile, span: Span, entry: fn(&Entries) -> &Rule<T>) -> Result<T, Vec<Diagnostic>> {
    let mut state = extra::SimpleState(State::new(file, span));
    let kinds: Vec<Kind> = state.tokens.iter().map(|token| token.kind).collect();
    ken_source::with_large_stack(|| {
        ENTRIES
            .with(|entries| entry(entries).parse_with_state(Stream::from_iter(kinds), &mut state))
            .into_result()
            .map_err(|misses| misses.into_iter().map(|miss| report::explain(&mut state, 0, miss)).collect())
    })
}

fn entries() -> Entries {
    let mut expression = Forward::declare();
    let mut simple = Forward::declare();
    let mut statement = Forward::declare();
    let grammar = Grammar {
        expression: expression.clone().boxed(),
        simple: simple.clone().boxed(),
        ty: types::ty(),
        statement: statement.clone().boxed(),
    };
    let operation = operator::operation(&grammar);
    expression.define(operator::conditional(operation.clone()));
    simple.define(predict::nested(operation));
    statement.define(statement::statement(&grammar));
    let end = predict::token(Kind::Newline).then(predict::token(Kind::End));
    Entries { file: statements(grammar.statement), value: grammar.expression.then_ignore(end).boxed() }
}

/// After a fault, goes on at the next line that starts at the margin.
fn statements(statement: Rule<Stmt>) -> Rule<Parsed> {
    predict::rule(move |input| {
        let mut parsed = Parsed::default();
        if opens_with_docstring(input.state()) {
            parsed.module.doc = definition::eat_docstring(input);
        }
        while input.kind() != Kind::End {
            let start = input.index();
            match input.parse(&statement) {
                Ok(statement) => parsed.module.body.push(statement),
                Err(miss) => {
                    let state = input.state();
                    let is_refusal = state.refusal.is_some();
                    let error = report::explain(state, start, miss);
                    parsed.stops.push(if is_refusal {
                        Stop::Refused { offset: error.span().start }
                    } else {
                        let offset = state.token_span(miss.at).start;
                        Stop::Unexpected { offset, found: state.kind(miss.at), expected: miss.expected }
                    });
                    parsed.errors.push(error);
                    let end = input.state().tokens.len() - 1;
                    let reached = miss.at.max(input.index()).max(start + 1);
                    let resume = match parsed.errors.len() {
                        MOST_ERRORS.. => end,
                        _ => input.state().next_statement(reached),
                    };
                    (input.index()..resume).for_each(|_| input.skip());
                }
            }
        }
        input.skip();
        parsed.warnings = std::mem::take(&mut input.state().warnings);
        Ok(parsed)
    })
}

/// A triple-quoted string that is all the code of a file, and is not on its first line, is its output.
fn opens_with_docstring(state: &State) -> bool {
    let is_output = || {
        let lines = state.tokens.iter().filter(|token| token.kind == Kind::Newline);
        !state.is_on_first_line(0) && lines.take(2).count() == 1
    };
    state.at_file_start && Quoted::new(state.text(0)).is_long() && !is_output()
}
