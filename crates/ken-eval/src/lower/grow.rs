//! Finds where a lambda ends by adding to a local, which can then grow in place.

use ken_syntax::ast::BinaryOp;

use crate::ir::{Expr, Item, Kind, Name, Part, Slot, Statement};
use crate::value::Value;

/// `copies` pairs each argument's slot with that of the parameter that the body assigns to.
pub fn mark_growth(body: &mut [Statement], copies: &[(Slot, Slot)]) {
    match body {
        [.., before, Statement::Expr(Expr { kind: Kind::Read(Name::Local(_)), .. })] => {
            mark_last_write(before, copies);
        }
        [.., Statement::Expr(last)] => mark_result(last),
        [.., Statement::Choice(choice)] => choice.bodies_mut().for_each(|body| mark_growth(body, copies)),
        _ => {}
    }
}

fn mark_last_write(statement: &mut Statement, copies: &[(Slot, Slot)]) {
    match statement {
        Statement::Store(store) => {
            store.argument = copies.iter().find(|(_, copy)| *copy == store.slot).map(|(from, _)| *from);
        }
        Statement::Choice(choice) => {
            choice.bodies_mut().filter_map(|body| body.last_mut()).for_each(|it| mark_last_write(it, copies))
        }
        _ => {}
    }
}

fn mark_result(last: &mut Expr) {
    if let Kind::Conditional(parts) = &mut last.kind {
        return parts[1..].iter_mut().for_each(mark_result);
    }
    if let Some(Expr { kind: Kind::Read(Name::Local(local)), .. }) = what_grows(&last.kind) {
        let local = *local;
        let kind = std::mem::replace(&mut last.kind, Kind::Constant(Value::Undefined));
        last.kind = Kind::Grow(local, Box::new(Expr { kind, span: last.span }));
    }
}

fn what_grows(kind: &Kind) -> Option<&Expr> {
    let stands_alone = |part: &Part| matches!(part, Part::Pair(pair) if pair.sibling.is_none());
    match kind {
        Kind::Binary(BinaryOp::Add | BinaryOp::BitOr, left, _) => Some(left),
        Kind::List(items) => match items.first()? {
            Item::Spread(first) => Some(first),
            _ => None,
        },
        Kind::Config(config) => match config.parts.split_first()? {
            (Part::Spread(first), rest) if rest.iter().all(stands_alone) => Some(first),
            _ => None,
        },
        _ => None,
    }
}
