//! The type of each kind of expression.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{self, BinaryOp, Expr, ExprKind, LogicOp, StringPart};

use super::mismatch::unwrapped;
use super::{Checker, Want};
use crate::codes;
use crate::ty::Ty;

impl Checker<'_> {
    /// Checks an expression and gives its type. Config and list literals are held to `want` part by part,
    /// which finds the very key or item at fault; whether the whole fits is the caller's question.
    pub(super) fn infer(&mut self, expr: &Expr, want: Want) -> Ty {
        if self.is_at_cursor(expr.span) {
            self.offer_values(expr, want.ty);
        }
        match &expr.kind {
            ExprKind::Literal(literal) => self.types.literal(literal),
            ExprKind::Interpolation(parts) => {
                for part in parts {
                    if let StringPart::Value(value, _) = part {
                        self.aside(value);
                    }
                }
                Ty::STR
            }
            ExprKind::Name(name) => self.name(name, expr.span),
            ExprKind::Paren(inner) => self.infer(inner, want),
            ExprKind::Unary(op, operand) => {
                let ty = self.aside(operand);
                self.unary(*op, ty, expr.span)
            }
            ExprKind::Binary(op, left, right) => {
                let hint =
                    if matches!(op, BinaryOp::Add | BinaryOp::BitOr) { want.as_hint() } else { Want::ANY };
                let left = self.infer(left, hint);
                let right = self.infer(right, self.sharpened(hint, left, right));
                self.binary(*op, left, right, expr.span)
            }
            ExprKind::Logic(LogicOp::Or, left, right) => self.either(left, right, want),
            ExprKind::Logic(LogicOp::And, left, right) => {
                let sides = [self.aside(left), self.infer(right, want.as_hint())];
                if sides.iter().all(|side| self.types.base(*side) == Ty::BOOL) { Ty::BOOL } else { Ty::ANY }
            }
            ExprKind::Compare(first, rest) => {
                let mut left = (self.aside(first), first.span);
                for (position, (op, operand)) in rest.iter().enumerate() {
                    let span = left.1.to(operand.span);
                    let link = |this: &mut Self| {
                        if this.is_at_cursor(operand.span) {
                            this.offer_values(operand, left.0);
                        }
                        let right = this.aside(operand);
                        this.compare(*op, left.0, right, span);
                        right
                    };
                    left =
                        (if position == 0 { link(self) } else { self.leniently(span, link) }, operand.span);
                }
                Ty::BOOL
            }
            ExprKind::Cast(value, ty) => self.cast(value, ty, expr.span),
            ExprKind::Conditional { then, condition, otherwise } => {
                self.aside(condition);
                self.either(then, otherwise, want)
            }
            ExprKind::Select { value, name, optional } => {
                let ty = match &value.kind {
                    ExprKind::Name(root) => self.name_before(root, value.span, &name.text),
                    _ => self.aside(value),
                };
                if *optional && ty == Ty::NONE { Ty::ANY } else { self.select(ty, name) }
            }
            ExprKind::Index { value, index, optional } => {
                let ty = self.subject(value, *optional);
                self.index(ty, index, expr.span)
            }
            ExprKind::Slice { value, bounds, optional } => {
                let ty = self.subject(value, *optional);
                self.slice(ty, &bounds[..], expr.span)
            }
            ExprKind::Call { callee, args } => self.call(callee, args, expr.span),
            ExprKind::List(items) => self.list(items, want, expr.span),
            ExprKind::ListComprehension(item, clauses) => {
                self.list_comprehension(item, clauses, want, expr.span)
            }
            ExprKind::Config(entries) => self.config(entries, want),
            ExprKind::DictComprehension(pair, clauses) => self.dict_comprehension(pair, clauses, want),
            ExprKind::Instance(instance) => self.instance(instance, expr.span),
            ExprKind::Quantifier(quantifier) => self.quantifier(quantifier),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::Error => Ty::ANY,
        }
    }

    /// Infers an expression that is not itself the value of the attribute at hand, such as a condition.
    pub(super) fn aside(&mut self, expr: &Expr) -> Ty {
        let path = std::mem::take(&mut self.scope.path);
        let ty = self.infer(expr, Want::ANY);
        self.scope.path = path;
        ty
    }

    pub(super) fn aside_leniently(&mut self, expr: &Expr) -> Ty {
        self.leniently(expr.span, |this| this.aside(expr))
    }

    fn subject(&mut self, value: &Expr, optional: bool) -> Ty {
        let ty = self.aside(value);
        if optional && ty == Ty::NONE { Ty::ANY } else { ty }
    }

    fn either(&mut self, first: &Expr, second: &Expr, want: Want) -> Ty {
        let types = [self.infer(first, want.as_hint()), self.infer(second, want.as_hint())];
        // A loose type covers any fallback, as in `option("params") or {}`.
        if self.likely_kind(types[0]).is_some() { types[0] } else { self.types.join(types) }
    }

    fn cast(&mut self, value: &Expr, ty: &ast::Type, span: Span) -> Ty {
        let from = self.aside(unwrapped(value));
        let to = self.resolve(ty);
        let targets = self.types.members(to);
        // A cast converts nothing, so an int does not become a float by it.
        let overlaps = self.types.members(from).any(|source| {
            targets.clone().any(|target| {
                let converts = self.types.base(source) == Ty::INT && target == Ty::FLOAT;
                self.fits(target, source) || (!converts && self.fits(source, target))
            })
        });
        if !overlaps {
            let found = self.show_found(from);
            let wanted = self.show(to);
            let error = Diagnostic::error(codes::TYPE_MISMATCH, format!("{found} can never be {wanted}"))
                .at(span, format!("this is {found}"))
                .with_mismatch(wanted, found)
                .hint("`as` only narrows a type; `str(...)`, `int(...)` and `float(...)` convert a value");
            self.report(error);
        }
        to
    }
}
