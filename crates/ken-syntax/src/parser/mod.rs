//! Tokens to trees.
//!
//! The parser is predictive: it looks ahead to choose a rule and never goes back (see [`predict`]). So it is
//! linear on any input, and its one error is always at the token that is wrong.

mod collection;
mod definition;
mod expression;
mod operator;
mod predict;
mod report;
mod state;
mod statement;
mod types;

use chumsky::input::Stream;
use chumsky::prelude::*;

use self::predict::{Cursor, Forward, Rule};
use self::state::State;
use crate::Parsed;
use crate::ast::{Expr, Module, Stmt, Type};
use crate::lexer::lex;
use crate::token::Kind;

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

thread_local! {
    // Its input is owned, so one parser serves every file.
    static FILE: Rule<Parsed> = file();
}

/// `base` is the source offset of the first byte of `text`.
pub(crate) fn parse(text: &str, base: u32) -> Parsed {
    let mut state = extra::SimpleState(State::new(text, base, lex(text, base)));
    let kinds: Vec<Kind> = state.tokens.iter().map(|token| token.kind).collect();
    ken_source::with_large_stack(|| {
        let result = FILE.with(|file| file.parse_with_state(Stream::from_iter(kinds), &mut state));
        result.into_result().unwrap_or_else(|misses| Parsed {
            module: Module::default(),
            errors: misses.into_iter().map(|miss| report::explain(&mut state, 0, miss)).collect(),
        })
    })
}

fn file() -> Rule<Parsed> {
    let (mut expression, mut simple, mut statement) =
        (Forward::declare(), Forward::declare(), Forward::declare());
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
    statements(grammar.statement)
}

/// After a fault, goes on at the next line that starts at the margin.
fn statements(statement: Rule<Stmt>) -> Rule<Parsed> {
    predict::rule(move |input| {
        let mut parsed = Parsed::default();
        while input.kind() != Kind::End {
            let start = input.index();
            match input.parse(&statement) {
                Ok(statement) => parsed.module.body.push(statement),
                Err(miss) => {
                    parsed.errors.push(report::explain(input.state(), start, miss));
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
        Ok(parsed)
    })
}
