//! A short cut for everyday sums of local integers, which makes no values on the way.
//!
//! It has no effects and gives up on anything unusual, so the general code decides every error.

use ken_syntax::ast::{BinaryOp, CompareOp};

use super::{Env, Vm};
use crate::ir::{Expr, Kind, Name};
use crate::value::Value;

/// What is tried in vain is not paid for, so it must be little.
const DEEPEST: u32 = 3;

impl Vm<'_> {
    /// `depth` counts the operators above `expr`.
    #[inline(always)]
    pub(super) fn arithmetic(&self, expr: &Expr, env: Env, depth: u32) -> Option<i64> {
        let value = match &expr.kind {
            Kind::Constant(value) => value,
            Kind::Read(Name::Local(slot)) if self.tracer.is_none() => {
                self.slots[env.base + *slot as usize].as_ref()?
            }
            Kind::Binary(op, left, right) if depth < DEEPEST => {
                return self.operation(*op, left, right, env, depth + 1);
            }
            Kind::Grow(growth) if depth < DEEPEST => {
                let Kind::Binary(op, left, right) = &growth.expr.kind else { return None };
                return self.operation(*op, left, right, env, depth + 1);
            }
            _ => return None,
        };
        if let Value::Int(number) = value { Some(*number) } else { None }
    }

    fn operation(&self, op: BinaryOp, left: &Expr, right: &Expr, env: Env, depth: u32) -> Option<i64> {
        let left = self.arithmetic(left, env, depth)?;
        let right = self.arithmetic(right, env, depth)?;
        let result = match op {
            BinaryOp::Add => left.checked_add(right)?,
            BinaryOp::Subtract => left.checked_sub(right)?,
            BinaryOp::Multiply => left.checked_mul(right)?,
            BinaryOp::FloorDivide if right > 0 => left.div_euclid(right),
            BinaryOp::Remainder if right > 0 => left.rem_euclid(right),
            _ => return None,
        };
        // A strict range check may refuse a larger one.
        i32::try_from(result).is_ok().then_some(result)
    }

    #[inline]
    pub(super) fn comparison(&self, left: &Expr, rest: &[(CompareOp, Expr)], env: Env) -> Option<bool> {
        let [(op, right)] = rest else { return None };
        let left = self.arithmetic(left, env, 0)?;
        let right = self.arithmetic(right, env, 0)?;
        Some(match op {
            CompareOp::Less => left < right,
            CompareOp::LessOrEqual => left <= right,
            CompareOp::Greater => left > right,
            CompareOp::GreaterOrEqual => left >= right,
            CompareOp::Equal | CompareOp::Is => left == right,
            CompareOp::NotEqual | CompareOp::IsNot => left != right,
            CompareOp::In | CompareOp::NotIn => return None,
        })
    }
}
