//! Operators and their precedence.

use std::iter::Peekable;

use chumsky::prelude::*;

use super::Grammar;
use super::expression::primary;
use super::predict::*;
use crate::ast::{BinaryOp, CompareOp, Expr, ExprKind, Literal, LogicOp, UnaryOp};
use crate::literal;
use crate::token::Kind;

#[derive(Clone, Copy)]
enum Infix {
    Logic(LogicOp),
    Compare(CompareOp),
    Binary(BinaryOp),
}

impl Infix {
    /// The operator that comes next, and how many tokens it takes.
    fn at(input: &mut Reader<'_>) -> Option<(Infix, usize)> {
        let infix = match input.kind() {
            Kind::Or => Infix::Logic(LogicOp::Or),
            Kind::And => Infix::Logic(LogicOp::And),
            Kind::Equal => Infix::Compare(CompareOp::Equal),
            Kind::NotEqual => Infix::Compare(CompareOp::NotEqual),
            Kind::Less => Infix::Compare(CompareOp::Less),
            Kind::LessOrEqual => Infix::Compare(CompareOp::LessOrEqual),
            Kind::Greater => Infix::Compare(CompareOp::Greater),
            Kind::GreaterOrEqual => Infix::Compare(CompareOp::GreaterOrEqual),
            Kind::In => Infix::Compare(CompareOp::In),
            Kind::Not if input.ahead(1) == Kind::In => return Some((Infix::Compare(CompareOp::NotIn), 2)),
            Kind::Is if input.ahead(1) == Kind::Not => return Some((Infix::Compare(CompareOp::IsNot), 2)),
            Kind::Is => Infix::Compare(CompareOp::Is),
            Kind::Bar => Infix::Binary(BinaryOp::BitOr),
            Kind::Caret => Infix::Binary(BinaryOp::BitXor),
            Kind::Ampersand => Infix::Binary(BinaryOp::BitAnd),
            Kind::ShiftLeft => Infix::Binary(BinaryOp::ShiftLeft),
            Kind::ShiftRight => Infix::Binary(BinaryOp::ShiftRight),
            Kind::Plus => Infix::Binary(BinaryOp::Add),
            Kind::Minus => Infix::Binary(BinaryOp::Subtract),
            Kind::Star => Infix::Binary(BinaryOp::Multiply),
            Kind::Slash => Infix::Binary(BinaryOp::Divide),
            Kind::SlashSlash => Infix::Binary(BinaryOp::FloorDivide),
            Kind::Percent => Infix::Binary(BinaryOp::Remainder),
            Kind::StarStar => Infix::Binary(BinaryOp::Power),
            _ => return None,
        };
        Some((infix, 1))
    }

    /// Higher binds tighter. All group from the left, `**` too.
    fn precedence(self) -> u8 {
        match self {
            Infix::Logic(LogicOp::Or) => 1,
            Infix::Logic(LogicOp::And) => 2,
            Infix::Compare(CompareOp::Equal | CompareOp::NotEqual) => 3,
            Infix::Compare(CompareOp::In | CompareOp::NotIn) => 4,
            Infix::Compare(CompareOp::Is | CompareOp::IsNot) => 5,
            Infix::Compare(_) => 6,
            Infix::Binary(BinaryOp::BitOr) => 7,
            Infix::Binary(BinaryOp::BitXor) => 8,
            Infix::Binary(BinaryOp::BitAnd) => 9,
            Infix::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight) => 10,
            Infix::Binary(BinaryOp::Add | BinaryOp::Subtract) => 11,
            Infix::Binary(BinaryOp::Power) => 13,
            Infix::Binary(_) => 12,
        }
    }

    /// A comparison whose left side is one goes on its chain, whatever their precedence.
    fn join(self, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        let kind = match (self, left) {
            (Infix::Compare(op), Expr { kind: ExprKind::Compare(first, mut rest), .. }) => {
                rest.push((op, right));
                ExprKind::Compare(first, rest)
            }
            (Infix::Compare(op), left) => ExprKind::Compare(Box::new(left), vec![(op, right)]),
            (Infix::Logic(op), left) => ExprKind::Logic(op, Box::new(left), Box::new(right)),
            (Infix::Binary(op), left) => ExprKind::Binary(op, Box::new(left), Box::new(right)),
        };
        Expr { kind, span }
    }
}

fn group(mut left: Expr, above: u8, rest: &mut Peekable<std::vec::IntoIter<(Infix, Expr)>>) -> Expr {
    while let Some((infix, right)) = rest.next_if(|(infix, _)| infix.precedence() > above) {
        left = infix.join(left, group(right, infix.precedence(), rest));
    }
    left
}

/// Operands joined by operators, then any `as`, which binds loosest of all.
pub(super) fn operation(grammar: &Grammar) -> Rule<Expr> {
    let primary = primary(grammar);
    let ty = grammar.ty.clone();
    rule(move |input| {
        let mut value = read_operand(input, &primary)?;
        let mut rest = Vec::new();
        while let Some((infix, width)) = Infix::at(input) {
            (0..width).for_each(|_| input.skip());
            let operand = read_operand(input, &primary)?;
            input.state().link(operand.span)?;
            rest.push((infix, operand));
        }
        if !rest.is_empty() {
            value = group(value, 0, &mut rest.into_iter().peekable());
        }
        while input.eat(Kind::As) {
            let ty = input.parse(&ty)?;
            input.state().link(ty.span)?;
            value =
                Expr { span: value.span.to(ty.span), kind: ExprKind::Cast(Box::new(value), Box::new(ty)) };
            if Infix::at(input).is_some() || input.kind().opens() {
                let span = input.next_span();
                let hint = "put the conversion in parentheses: (value as Type)";
                return Err(input.state().forbid(span, "only a type can follow `as`", hint));
            }
        }
        Ok(value)
    })
}

fn prefix(kind: Kind) -> Option<UnaryOp> {
    match kind {
        Kind::Plus => Some(UnaryOp::Plus),
        Kind::Minus => Some(UnaryOp::Minus),
        Kind::Tilde => Some(UnaryOp::Invert),
        Kind::Not => Some(UnaryOp::Not),
        _ => None,
    }
}

/// A prefix binds tighter than every other operator: `not a == b` is `(not a) == b`, and `-2 ** 2` is 4.
fn read_operand(input: &mut Reader<'_>, primary: &Rule<Expr>) -> Result<Expr, Miss> {
    let Some(op) = prefix(input.kind()) else { return input.parse(primary) };
    let start = input.index();
    input.skip();
    let span = input.next_span();
    if prefix(input.kind()).is_some() {
        let hint = "put the second and its operand in parentheses";
        return Err(input.state().forbid(span, "two prefix operators cannot follow each other", hint));
    }
    if op == UnaryOp::Minus && input.kind() == Kind::Number {
        let smallest = Literal::Int(i64::MIN);
        if literal::number(input.state().slice(span), true, span).is_ok_and(|number| number == smallest) {
            input.skip();
            return Ok(Expr { kind: ExprKind::Literal(smallest), span: input.span_after(start) });
        }
    }
    let operand = input.parse(primary)?;
    Ok(Expr { kind: ExprKind::Unary(op, Box::new(operand)), span: input.span_after(start) })
}

/// `a if b else c if d else e`, read as a chain so that its length is no nesting.
pub(super) fn conditional(operation: Rule<Expr>) -> Rule<Expr> {
    let tail = operation.clone().then_ignore(token(Kind::Else)).then(operation.clone()).boxed();
    nested(
        custom(move |input: &mut Reader<'_>| {
            let mut last = input.parse(&operation)?;
            let mut branches = Vec::new();
            while input.eat(Kind::If) {
                let (condition, next) = input.parse(&tail)?;
                input.state().link(condition.span)?;
                branches.push((std::mem::replace(&mut last, next), condition));
            }
            Ok(branches.into_iter().rfold(last, |otherwise, (then, condition)| Expr {
                span: then.span.to(otherwise.span),
                kind: ExprKind::Conditional {
                    then: Box::new(then),
                    condition: Box::new(condition),
                    otherwise: Box::new(otherwise),
                },
            }))
        })
        .boxed(),
    )
}

/// The operator of the `+=` or its like that comes next.
pub(super) fn eat_update(input: &mut Reader<'_>) -> Option<BinaryOp> {
    use BinaryOp::*;
    if !matches!(input.kind(), Kind::PlusAssign | Kind::OperatorAssign) {
        return None;
    }
    let index = input.index();
    input.skip();
    let symbol = input.state().text(index).trim_end_matches('=');
    [
        Add,
        Subtract,
        Multiply,
        Divide,
        FloorDivide,
        Remainder,
        Power,
        ShiftLeft,
        ShiftRight,
        BitAnd,
        BitXor,
        BitOr,
    ]
    .into_iter()
    .find(|op| op.symbol() == symbol)
}
