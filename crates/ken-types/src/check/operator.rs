//! Which operands each operator takes, and what it gives. With a union, every member must do.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{BinaryOp, CompareOp, UnaryOp};

use super::Checker;
use crate::codes;
use crate::ty::{Constant, Kind, Ty};

/// Two unions with more pairs of members than this are left to the evaluator.
const MOST_PAIRS: usize = 256;

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Ty, span: Span) -> Ty {
        let (symbol, takes): (&str, &[Ty]) = match op {
            // Reference KCL gives `not x` the type of `x`, and lets programs rely on that.
            UnaryOp::Not => return if self.types.base(operand) == Ty::BOOL { Ty::BOOL } else { Ty::ANY },
            UnaryOp::Plus => ("+", &[Ty::INT, Ty::FLOAT, Ty::NUMBER]),
            UnaryOp::Minus => ("-", &[Ty::INT, Ty::FLOAT, Ty::NUMBER]),
            UnaryOp::Invert => ("~", &[Ty::INT, Ty::NUMBER]),
        };
        if self.types.is_unknown(operand) {
            return Ty::ANY;
        }
        if self.types.members(operand).all(|member| takes.contains(&self.types.base(member))) {
            return self.types.widen(operand);
        }
        let found = self.show_found(operand);
        let error = Diagnostic::error(codes::BAD_OPERAND, format!("`{symbol}` cannot be applied to {found}"));
        self.fail(error.at(span, format!("the operand is {found}")))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Ty, right: Ty, span: Span) -> Ty {
        if self.types.is_unknown(left) || self.types.is_unknown(right) {
            return Ty::ANY;
        }
        let divides = matches!(op, BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Remainder);
        if divides
            && matches!(self.types.kind(right), Kind::Constant(Constant::Int(0) | Constant::FloatBits(0)))
        {
            return self.fail(
                Diagnostic::error(codes::DIVISION_BY_ZERO, "division by zero")
                    .at(span, "the divisor is zero"),
            );
        }
        let lefts = self.variants(left);
        let rights = self.variants(right);
        if lefts.len() * rights.len() > MOST_PAIRS {
            return Ty::ANY;
        }
        let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| (*left, *right)));
        match pairs.map(|(left, right)| self.result_of(op, left, right)).collect::<Option<Vec<Ty>>>() {
            Some(results) => self.types.join(results),
            None => self.bad_operands(op.symbol(), left, right, span),
        }
    }

    /// The members of a type, with constants taken for their bases.
    fn variants(&self, ty: Ty) -> Vec<Ty> {
        let ty = if ty == Ty::NONE { ty } else { self.types.widen(ty) };
        self.types.members(ty).collect()
    }

    fn result_of(&mut self, op: BinaryOp, left: Ty, right: Ty) -> Option<Ty> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, ShiftLeft, ShiftRight};
        use Kind::{Dict, Float, Instance, Int, List, Number, Record, Schema, Str};
        Some(match (op, self.types.kind(left), self.types.kind(right)) {
            (BitOr, Kind::None, _) => right,
            (BitOr, _, Kind::None) => left,
            (BitOr, List(_), List(_)) => Ty::ANY_LIST,
            (BitOr, Dict(..) | Record(_), Dict(..) | Record(_)) => Ty::ANY_DICT,
            (BitOr, Instance(_), Dict(..) | Record(_) | Instance(_)) => left,
            (BitOr, Schema(_), _) | (BitOr, _, Schema(_)) => Ty::ANY,
            (BitOr | BitAnd | BitXor | ShiftLeft | ShiftRight, Int | Number, Int | Number) => Ty::INT,
            (BitOr | BitAnd | BitXor | ShiftLeft | ShiftRight, ..) => return None,
            (_, Float, Int | Float | Number) | (_, Int | Number, Float) => Ty::FLOAT,
            (Divide, Int, Int) | (_, Number, Int | Number) | (_, Int, Number) => Ty::NUMBER,
            (_, Int, Int) => Ty::INT,
            (Add, Str, Str) | (Multiply, Str | List(_), Int | Number) => left,
            (Multiply, Int | Number, Str | List(_)) => right,
            (Add, List(first), List(second)) => {
                let item = self.types.join([*first, *second]);
                self.types.list(item)
            }
            _ => return None,
        })
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: Ty, right: Ty, span: Span) {
        let orders = matches!(
            op,
            CompareOp::Less | CompareOp::LessOrEqual | CompareOp::Greater | CompareOp::GreaterOrEqual
        );
        if [left, right].iter().any(|side| self.types.is_unknown(*side) || (*side == Ty::NONE && !orders)) {
            return;
        }
        let classes = |ty: Ty| {
            self.types
                .members(self.types.widen(ty))
                .map(|member| self.class(member))
                .fold(0, |all, bits| all | bits)
        };
        let lefts = classes(left);
        let rights = classes(right);
        let is_ordered = lefts == rights && matches!(lefts, NUMBER | TEXT);
        let both_have = |class: u8| lefts & class != 0 && rights & class != 0;
        let may_be_equal = lefts & rights != 0 || both_have(NUMBER | TEXT | UNIT);
        let (symbol, is_allowed) = match op {
            CompareOp::Less => ("<", is_ordered),
            CompareOp::LessOrEqual => ("<=", is_ordered),
            CompareOp::Greater => (">", is_ordered),
            CompareOp::GreaterOrEqual => (">=", is_ordered),
            CompareOp::Equal => ("==", may_be_equal),
            CompareOp::NotEqual => ("!=", may_be_equal),
            CompareOp::In => ("in", rights & !(TEXT | LIST | DICT) == 0),
            CompareOp::NotIn => ("not in", rights & !(TEXT | LIST | DICT) == 0),
            CompareOp::Is | CompareOp::IsNot => return,
        };
        if !is_allowed {
            self.bad_operands(symbol, left, right, span);
        }
    }

    fn class(&self, ty: Ty) -> u8 {
        match self.types.kind(self.types.base(ty)) {
            Kind::Bool | Kind::Int | Kind::Float | Kind::Number => NUMBER,
            Kind::Str => TEXT,
            Kind::Unit => UNIT,
            Kind::List(_) => LIST,
            Kind::Dict(..) | Kind::Record(_) | Kind::Instance(_) | Kind::Schema(_) => DICT,
            _ => OTHER,
        }
    }

    fn bad_operands(&mut self, symbol: &str, left: Ty, right: Ty, span: Span) -> Ty {
        let sides = [left, right].map(|side| self.types.widen(side));
        let has = |test: fn(&Kind) -> bool| sides.iter().any(|side| test(self.types.kind(*side)));
        let hint = if has(|kind| matches!(kind, Kind::Union(_))) {
            Some("say which of its types the operand has here, as in `(value as int)`")
        } else if has(|kind| *kind == Kind::Unit) {
            Some("`int(...)` or `float(...)` turns a number with a suffix into a plain one")
        } else if symbol == "+" && has(|kind| *kind == Kind::Str) {
            Some("to put a value into text, write `\"...${value}\"` or `str(value)`")
        } else if symbol == "+"
            && has(|kind| matches!(kind, Kind::Dict(..) | Kind::Record(_) | Kind::Instance(_)))
        {
            Some("`|` merges dicts, and `list + [item]` adds an item to a list")
        } else {
            None
        };
        let left = self.show_found(left);
        let right = self.show_found(right);
        let mut error = Diagnostic::error(
            codes::BAD_OPERAND,
            format!("`{symbol}` cannot be applied to {left} and {right}"),
        )
        .at(span, format!("{left} {symbol} {right}"));
        error.hints.extend(hint.map(String::from));
        self.fail(error)
    }
}

// The classes of values that can be compared with one another, as bits.
const NUMBER: u8 = 1;
const TEXT: u8 = 2;
const UNIT: u8 = 4;
const LIST: u8 = 8;
const DICT: u8 = 16;
const OTHER: u8 = 32;
