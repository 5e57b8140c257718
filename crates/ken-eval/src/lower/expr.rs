//! Lowers expressions.

use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{self, ExprKind, Literal};

use super::Lowerer;
use super::names::Role;
use crate::ir::{Arg, Call, Choice, Clause, Expr, Item, Kind, LoopSlots, Name, Quantifier, TextPart};
use crate::value::{Function, Unit, Value};
use crate::{Result, codes};

pub fn literal(literal: &Literal) -> Value {
    match literal {
        Literal::None => Value::None,
        Literal::Undefined => Value::Undefined,
        Literal::Bool(flag) => Value::Bool(*flag),
        Literal::Int(number) => Value::Int(*number),
        Literal::Float(number) => Value::Float(*number),
        Literal::Unit(amount, suffix) => Value::Unit(Rc::new(Unit { amount: *amount, suffix })),
        Literal::Str(text) => Value::Str(text.clone()),
    }
}

/// The names of `a.b.c`, or nothing if the expression is anything else.
pub fn dotted(mut expr: &ast::Expr, through_optional: bool) -> Option<Vec<(&Str, Span)>> {
    let mut names = Vec::new();
    loop {
        match &expr.kind {
            ExprKind::Select { value, name, optional } if through_optional || !optional => {
                names.push((&name.text, name.span));
                expr = value;
            }
            ExprKind::Name(name) => {
                names.push((name, expr.span));
                names.reverse();
                return Some(names);
            }
            _ => return None,
        }
    }
}

fn read(name: Name) -> Kind {
    match name {
        Name::Constant(value) => Kind::Constant(value),
        name => Kind::Read(name),
    }
}

/// Tells the reads that give the value of `expr` that it is only tested.
fn mark_tested(expr: &mut Expr) {
    match &mut expr.kind {
        Kind::Select { is_tested, .. } | Kind::Index { is_tested, .. } => *is_tested = true,
        Kind::Logic(_, _, right) => mark_tested(right),
        _ => {}
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let kind = match self.nested(1, |this| this.expr_kind(expr))? {
            Kind::Constant(value) if self.linker.is_traced && !matches!(value, Value::Function(_)) => {
                Kind::Literal(value)
            }
            kind => kind,
        };
        Ok(Expr { kind, span: expr.span })
    }

    /// Lowers something that takes `levels` of native stack to run.
    pub(super) fn nested<T>(
        &mut self,
        levels: usize,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.frame.depth += levels as u32;
        self.frame.size.height = self.frame.size.height.max(self.frame.depth);
        let lowered = lower(self)?;
        self.frame.depth -= levels as u32;
        Ok(lowered)
    }

    pub(super) fn optional_expr(&mut self, expr: Option<&ast::Expr>) -> Result<Option<Expr>> {
        expr.map(|expr| self.expr(expr)).transpose()
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    /// Lowers an expression for which a missing key is an answer: a condition, or what stands before `or`.
    pub(super) fn tested(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let mut lowered = self.expr(expr)?;
        mark_tested(&mut lowered);
        Ok(lowered)
    }

    /// Lowers what stands before `.` or `[`. Before `?.` and `?[`, it is tested.
    fn container(&mut self, expr: &ast::Expr, optional: bool) -> Result<Box<Expr>> {
        if optional { self.tested(expr).map(Box::new) } else { self.boxed(expr) }
    }

    fn expr_kind(&mut self, expr: &ast::Expr) -> Result<Kind> {
        Ok(match &expr.kind {
            ExprKind::Literal(value) => {
                if let Literal::Int(number) = value {
                    self.frame.largest_literal = self.frame.largest_literal.max(Some(*number));
                }
                Kind::Constant(literal(value))
            }
            ExprKind::Interpolation(parts) => {
                let parts = parts.iter().map(|part| match part {
                    ast::StringPart::Text(text) => Ok(TextPart::Text(text.clone())),
                    ast::StringPart::Value(value, format) => Ok(TextPart::Value(self.expr(value)?, *format)),
                });
                Kind::Text(parts.collect::<Result<_>>()?)
            }
            ExprKind::Name(name) => {
                self.resolve(name, expr.span, false).map_or_else(Kind::Fault, |resolved| {
                    self.note_bound(vec![name.clone()], &resolved);
                    read(resolved)
                })
            }
            ExprKind::Paren(inner) => self.expr(inner)?.kind,
            ExprKind::Unary(op, operand) => Kind::Unary(*op, Box::new(self.tested(operand)?)),
            ExprKind::Binary(op, left, right) => {
                self.frame.calls |= *op == ast::BinaryOp::BitOr;
                Kind::Binary(*op, self.boxed(left)?, self.boxed(right)?)
            }
            ExprKind::Logic(op, left, right) => {
                Kind::Logic(*op, Box::new(self.tested(left)?), self.boxed(right)?)
            }
            ExprKind::Compare(first, rest) => {
                let first = Box::new(self.tested(first)?);
                let rest = rest.iter().map(|(op, operand)| Ok((*op, self.tested(operand)?)));
                Kind::Compare(first, rest.collect::<Result<_>>()?)
            }
            ExprKind::Cast(value, ty) => Kind::Cast(self.boxed(value)?, self.resolve_type(ty)?),
            ExprKind::Conditional { then, condition, otherwise } => Kind::Conditional(Box::new([
                self.tested(condition)?,
                self.expr(then)?,
                self.expr(otherwise)?,
            ])),
            ExprKind::Select { value, name, optional } => self.select(expr, value, name, *optional)?,
            ExprKind::Index { value, index, optional } => {
                let value = self.container(value, *optional)?;
                Kind::Index { value, index: self.boxed(index)?, optional: *optional, is_tested: false }
            }
            ExprKind::Slice { value, bounds, optional } => {
                let value = self.boxed(value)?;
                let [start, stop, step] = bounds.each_ref().map(|bound| self.optional_expr(bound.as_ref()));
                Kind::Slice { value, bounds: Box::new([start?, stop?, step?]), optional: *optional }
            }
            ExprKind::Call { callee, args } => {
                let callee = match &callee.kind {
                    ExprKind::Name(name) => Expr {
                        kind: self.resolve(name, callee.span, true).map_or_else(Kind::Fault, read),
                        span: callee.span,
                    },
                    _ => self.expr(callee)?,
                };
                Kind::Call(Box::new(self.call(callee, args)?))
            }
            ExprKind::Instance(instance) => {
                let callee = self.dotted_name(&instance.schema)?;
                let call = self.call(callee, &instance.args)?;
                let kind = self.nested(1, |this| match &instance.config.kind {
                    ExprKind::Config(entries) => this.config(entries, Role::Configured),
                    _ => this.expr_kind(&instance.config),
                })?;
                Kind::Instance(Box::new((call, Expr { kind, span: instance.config.span })))
            }
            ExprKind::List(items) => self.list(items)?,
            ExprKind::ListComprehension(item, clauses) => {
                let (item, clauses) = self.comprehension(clauses, |this| this.item(item))?;
                Kind::ListComprehension(Box::new(item), clauses)
            }
            ExprKind::Config(entries) => self.config(entries, Role::Sibling)?,
            ExprKind::DictComprehension(pair, clauses) => {
                let (pair, clauses) = self.comprehension(clauses, |this| this.computed_pair(pair))?;
                Kind::DictComprehension(Box::new(pair), clauses)
            }
            ExprKind::Quantifier(quantifier) => Kind::Quantifier(Box::new(self.quantifier(quantifier)?)),
            ExprKind::Lambda(lambda) => self.lambda(lambda, None, expr.span)?.kind,
            ExprKind::Error => {
                let error = Diagnostic::error(codes::BAD_OPERAND, "this is not an expression");
                return Err(error.at(expr.span, "cannot be evaluated").into());
            }
        })
    }

    fn select(
        &mut self,
        whole: &ast::Expr,
        value: &ast::Expr,
        name: &ast::Name,
        optional: bool,
    ) -> Result<Kind> {
        if let ExprKind::Name(module) = &value.kind
            && let Some(member) = self.imported(module, &name.text, whole.span).transpose()
        {
            let member = member
                .inspect(|member| self.note_bound(vec![format!("{module}.{}", name.text).into()], member));
            return Ok(member.map_or_else(Kind::Fault, read));
        }
        let value = self.container(value, optional)?;
        if let Some(root) = root_of(&value, 4)
            && let Some(path) = dotted(whole, true)
        {
            self.note_bound(path.into_iter().map(|(name, _)| name.clone()).collect(), root);
        }
        Ok(Kind::Select { value, name: self.linker.key(&name.text), optional, is_tested: false })
    }

    fn dotted_name(&mut self, name: &ast::DottedName) -> Result<Expr> {
        let first = &name.parts[0];
        let span = name.span;
        let member = match name.parts.get(1) {
            Some(second) => self.imported(&first.text, &second.text, span)?,
            None => None,
        };
        let (root, rest) = match member {
            Some(member) => (member, &name.parts[2..]),
            None => (self.resolve(&first.text, first.span, false)?, &name.parts[1..]),
        };
        Ok(rest.iter().fold(Expr { kind: read(root), span }, |value, field| Expr {
            kind: Kind::Select {
                value: Box::new(value),
                name: field.text.clone(),
                optional: false,
                is_tested: false,
            },
            span,
        }))
    }

    fn call(&mut self, callee: Expr, args: &[ast::Arg]) -> Result<Call> {
        let builtin = match &callee.kind {
            Kind::Constant(Value::Function(function)) => match &**function {
                Function::Builtin(builtin, _) => Some(builtin.name),
                _ => None,
            },
            _ => None,
        };
        self.frame.calls |= builtin.is_none_or(|name| matches!(name, "reduce" | "runtime.catch"));
        let mut lowered = Vec::with_capacity(args.len());
        for arg in args {
            let name = arg.name.as_ref().map(|name| name.text.clone());
            lowered.push(Arg { name, ..self.passed(&arg.value, builtin.is_none())? });
        }
        Ok(Call { callee, args: lowered, released: Vec::new() })
    }

    fn passed(&mut self, value: &ast::Expr, may_change: bool) -> Result<Arg> {
        let mut root = value;
        while let ExprKind::Select { value, .. } | ExprKind::Index { value, .. } = &root.kind {
            root = value;
        }
        let write_back_slot = match &root.kind {
            ExprKind::Name(name) if may_change => self.write_back_slot_of(name),
            _ => None,
        };
        Ok(Arg { name: None, value: self.nested(1, |this| this.expr(value))?, write_back_slot })
    }

    fn list(&mut self, items: &[ast::Item]) -> Result<Kind> {
        let items: Vec<Item> = items.iter().map(|item| self.item(item)).collect::<Result<_>>()?;
        let constants = items.iter().map(|item| match item {
            Item::Value(Expr { kind: Kind::Constant(value), .. }) => Some(value.clone()),
            _ => None,
        });
        Ok(match constants.collect::<Option<Vec<Value>>>() {
            Some(values) => Kind::Constant(values.into()),
            None => Kind::List(items),
        })
    }

    fn item(&mut self, item: &ast::Item) -> Result<Item> {
        Ok(match item {
            ast::Item::Value(value) => Item::Value(self.expr(value)?),
            ast::Item::Spread(value) => Item::Spread(self.expr(value)?),
            ast::Item::If(choice) => Item::Choice(
                self.choice(choice, |this, items| items.iter().map(|item| this.item(item)).collect())?,
            ),
        })
    }

    pub(super) fn choice<S, T>(
        &mut self,
        choice: &ast::If<S>,
        mut body: impl FnMut(&mut Self, &[S]) -> Result<Vec<T>>,
    ) -> Result<Choice<T>> {
        self.nested(1, |this| {
            let branches = choice
                .branches
                .iter()
                .map(|branch| Ok((this.tested(&branch.condition)?, body(this, &branch.body)?)));
            Ok(Choice {
                branches: branches.collect::<Result<_>>()?,
                otherwise: body(this, &choice.otherwise)?,
            })
        })
    }

    fn comprehension<T>(
        &mut self,
        clauses: &[ast::Clause],
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<Clause>)> {
        let mark = self.bindings.stack.len();
        let lowered = self.nested(clauses.len(), |this| {
            let mut lowered = Vec::with_capacity(clauses.len());
            for clause in clauses {
                let source = this.passed(&clause.source, true)?;
                let slots = this.loop_slots(&clause.first, clause.second.as_ref());
                let filters =
                    clause.filters.iter().map(|filter| this.tested(filter)).collect::<Result<_>>()?;
                lowered.push(Clause { slots, source, filters });
            }
            Ok((body(this)?, lowered))
        });
        self.bindings.leave(mark);
        lowered
    }

    fn quantifier(&mut self, quantifier: &ast::Quantifier) -> Result<Quantifier> {
        let source = self.passed(&quantifier.source, true)?;
        let mark = self.bindings.stack.len();
        let slots = self.loop_slots(&quantifier.first, quantifier.second.as_ref());
        let test = self.expr(&quantifier.test)?;
        let guard = self.optional_expr(quantifier.guard.as_ref())?;
        self.bindings.leave(mark);
        Ok(Quantifier { op: quantifier.op, slots, source, test, guard })
    }

    fn loop_slots(&mut self, first: &ast::Name, second: Option<&ast::Name>) -> LoopSlots {
        let mut bind = |name: &ast::Name| {
            let slot = self.frame.new_slot();
            self.bind(&name.text, Role::Loop, Some(slot), true);
            slot
        };
        LoopSlots(bind(first), second.map(bind))
    }
}

/// The variable at the start of at most `steps` selections.
fn root_of(expr: &Expr, steps: usize) -> Option<&Name> {
    match &expr.kind {
        Kind::Read(name) => Some(name),
        Kind::Select { value, .. } if steps > 0 => root_of(value, steps - 1),
        _ => None,
    }
}
