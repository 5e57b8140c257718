//! Expressions as a traced run evaluates them. Each gives the value that it gives in any run.

use ken_source::provenance::{Cause, EventId, EventKind, Relation};
use ken_source::{Span, Str};
use ken_syntax::ast::{BinaryOp, CompareOp, LogicOp, UnaryOp};

use super::call::{Named, Positional};
use super::missing::Read;
use super::tracer::{CallEvents, Tracer};
use super::{Env, Vm};
use crate::Result;
use crate::ir::{Arg, Expr, Growth, Kind, Name, Place, TextPart};
use crate::trace::is_collection;
use crate::value::{Dict, Value};

/// A longer list or dict that a lambda adds to is an accumulator, and must not be copied in each round.
const LONGEST_COPIED: usize = 32;

impl Vm<'_> {
    /// Does something to the tracer, if there is one.
    #[inline]
    pub(super) fn tracing<T>(&mut self, change: impl FnOnce(&mut Tracer) -> T) -> Option<T> {
        self.tracer.as_deref_mut().map(change)
    }

    #[inline]
    pub(super) fn mark(&self) -> usize {
        self.tracer.as_ref().map_or(0, |tracer| tracer.causes.len())
    }

    /// Whether the run must take no short cut that passes over a statement or gives up a value.
    #[inline]
    pub(super) fn keeps_history(&self) -> bool {
        self.tracer.as_ref().is_some_and(|tracer| tracer.keeps_history())
    }

    /// Runs `work`. The conditions that it tests apply only until it ends.
    #[inline]
    pub(super) fn with_own_conditions<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let under = self.tracing(|tracer| tracer.under);
        let result = work(self);
        if let Some(under) = under {
            self.tracing(|tracer| tracer.under = under);
        }
        result
    }

    #[inline(never)]
    pub(super) fn holds_traced(&mut self, condition: &Expr, env: Env) -> Result<bool> {
        let mark = self.mark();
        let holds = self.eval_tested(condition, env)?.is_truthy();
        self.tracing(|tracer| {
            let event = tracer.take(mark, EventKind::Condition, condition.span, &holds.into());
            tracer.causes.push(Cause::inner(event, Relation::Choice));
            tracer.under = Some(event);
        });
        Ok(holds)
    }

    fn eval_tested(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let mark = self.mark();
        let value = self.eval(expr, env)?;
        self.tracing(|tracer| tracer.tested(mark, &value));
        Ok(value)
    }

    /// Evaluates a statement whose value is dropped, and so is no cause of its lambda's result.
    #[inline(never)]
    pub(super) fn eval_unused_traced(&mut self, expr: &Expr, env: Env) -> Result<()> {
        let mark = self.mark();
        self.eval(expr, env)?;
        self.tracing(|tracer| tracer.causes.truncate(mark));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn eval_traced(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        self.meter.tick()?;
        self.meter.room_for(self.tracer.as_ref().map_or(0, |tracer| tracer.trace.provenance.footprint()))?;
        if let Kind::Unary(UnaryOp::Minus, operand) = &expr.kind
            && let Kind::Literal(number) = &operand.kind
        {
            let negative = self.unary(UnaryOp::Minus, number)?;
            return Ok(self.literal_traced(negative, expr.span));
        }
        let mark = self.mark();
        match &expr.kind {
            Kind::Literal(value) => Ok(self.literal_traced(value.clone(), expr.span)),
            Kind::Unary(UnaryOp::Not, operand) => Ok((!self.eval_tested(operand, env)?.is_truthy()).into()),
            Kind::Read(name) => self.read_traced(name, env),
            Kind::Select { value, name, optional, .. } => {
                let Some(base) = self.eval_base(value, *optional, env)? else { return Ok(Value::None) };
                let member = self.select(&base, name, Read::UNFOLLOWED)?;
                self.tracing(|tracer| tracer.selected(mark, &base, &name.clone().into()));
                Ok(member)
            }
            Kind::Index { value, index, optional, .. } => {
                let Some(base) = self.eval_base(value, *optional, env)? else { return Ok(Value::None) };
                self.index_traced(mark, &base, index, env)
            }
            Kind::Text(parts) => self.interpolate_traced(parts, env, expr.span),
            Kind::Logic(op, left, right) => {
                let left = self.eval(left, env)?;
                if left.is_truthy() == (*op == LogicOp::Or) {
                    return Ok(left);
                }
                self.tracing(|tracer| {
                    tracer.tested(mark, &left);
                    tracer.recast(mark, Relation::Choice);
                });
                self.eval(right, env)
            }
            Kind::Compare(first, rest) => self.compare_traced(first, rest, env).map(Value::Bool),
            Kind::Binary(op, left, right) => self.binary_traced(*op, [left, right], &[], env, expr.span),
            Kind::Grow(growth) => self.grow_traced(expr, growth, env),
            Kind::Record(fields) => {
                let mut dict = Dict::with_capacity(fields.len());
                for field in fields {
                    let mark = self.mark();
                    let mut entry = field.blank.holding(self.eval(&field.value, env)?);
                    self.tracing(|tracer| tracer.close_entry(mark, &mut entry));
                    self.set_sibling(field.sibling, &entry, env);
                    dict.push(entry);
                }
                self.tracing(|tracer| tracer.built(mark));
                Ok(dict.into())
            }
            Kind::Lambda(code) => {
                let value = self.eval_compound(expr, env)?;
                if let Value::Function(function) = &value {
                    self.tracing(|tracer| tracer.captured(function, code, env.base));
                }
                Ok(value)
            }
            Kind::Call(_) | Kind::Instance(_) => {
                let outer = self.tracing(|tracer| std::mem::take(&mut tracer.call));
                let value = self.eval_compound(expr, env);
                self.tracing(|tracer| tracer.call = outer.unwrap_or_default());
                if let (Kind::Instance(_), Ok(instance)) = (&expr.kind, &value) {
                    self.tracing(|tracer| {
                        tracer.causes.truncate(mark);
                        tracer.read_members(instance);
                    });
                }
                value
            }
            Kind::Conditional(_) | Kind::Cast(..) | Kind::Slice { .. } => {
                self.with_own_conditions(|vm| vm.eval_compound(expr, env))
            }
            _ => self.build_traced(expr, env),
        }
    }

    /// Evaluates what may make a new collection out of several values.
    fn build_traced(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let mark = self.mark();
        let value = self.with_own_conditions(|vm| vm.eval_compound(expr, env))?;
        if is_collection(&value) {
            self.tracing(|tracer| tracer.built(mark));
        }
        Ok(value)
    }

    fn literal_traced(&mut self, value: Value, span: Span) -> Value {
        self.tracing(|tracer| {
            let event = tracer.trace.literal(EventKind::Literal, span, &value);
            // An empty list or dict is no part of what is added to it later.
            tracer.causes.push(Cause { event, relation: Relation::Value, is_inner: is_collection(&value) });
        });
        value
    }

    fn read_traced(&mut self, name: &Name, env: Env) -> Result<Value> {
        let value = self.read(name, env)?;
        let event = self.event_of_name(name, env);
        self.tracing(|tracer| {
            tracer.causes.extend(event.map(|event| Cause::new(event, Relation::Value)));
            // Its members were made elsewhere, and do not know of the condition that lets them through here.
            if let Some(condition) = tracer.under.filter(|_| is_collection(&value)) {
                tracer.causes.push(Cause::new(condition, Relation::Choice));
            }
        });
        Ok(value)
    }

    fn event_of_name(&mut self, name: &Name, env: Env) -> Option<EventId> {
        let (scope, variable) = match name {
            Name::LocalOr(slot, otherwise) if self.slot(env, *slot).is_none() => {
                return self.event_of_name(otherwise, env);
            }
            Name::Local(slot) | Name::LocalOr(slot, _) => {
                return self.tracing(|tracer| *tracer.slot(env.base + *slot as usize))?;
            }
            Name::Attribute(variable, Some(otherwise))
                if env.scope?.final_value(*variable).is_some_and(|value| value.is_undefined()) =>
            {
                return self.event_of_name(otherwise, env);
            }
            Name::Attribute(variable, _) => (env.scope?.clone(), *variable),
            Name::Global(package, variable) => (self.packages.scope(*package)?.clone(), *variable),
            Name::Extra(key, otherwise) => {
                let given = env.scope.and_then(|scope| scope.extras.borrow().as_ref()?.entry(key).cloned());
                let Some(entry) = given else { return self.event_of_name(otherwise, env) };
                return self.tracing(|tracer| tracer.trace.event_of(entry.origin, &entry.value));
            }
            Name::Constant(_) => return None,
        };
        self.tracing(|tracer| tracer.variable(&scope, variable))?
    }

    /// What stands before `.` or `[`, unless it is absent and may be.
    fn eval_base(&mut self, base: &Expr, optional: bool, env: Env) -> Result<Option<Value>> {
        Ok(Some(self.eval(base, env)?).filter(|value| !optional || value.is_truthy()))
    }

    /// `base[index]`, where `base` was read since `mark`.
    fn index_traced(&mut self, mark: usize, base: &Value, index: &Expr, env: Env) -> Result<Value> {
        let after_base = self.mark();
        let key = self.eval(index, env)?;
        let member = self.index(base, &key, Read::UNFOLLOWED)?;
        self.tracing(|tracer| {
            tracer.recast(after_base, Relation::Choice);
            let choices = tracer.causes.split_off(after_base);
            tracer.selected(mark, base, &key);
            // `labels["app"]` says no more than `labels.app`.
            if !matches!(index.kind, Kind::Literal(_)) {
                tracer.causes.extend(choices);
            }
        });
        Ok(member)
    }

    fn interpolate_traced(&mut self, parts: &[TextPart], env: Env, span: Span) -> Result<Value> {
        let text = self.interpolate(parts, env, span)?;
        let pieces = parts.iter().filter_map(|part| match part {
            TextPart::Text(piece) => Some(piece.as_str()),
            TextPart::Value(..) => None,
        });
        let fixed: String = pieces.collect();
        if !fixed.is_empty() {
            self.tracing(|tracer| {
                let template = tracer.trace.literal(EventKind::Template, span, &fixed.into());
                tracer.read(template);
            });
        }
        Ok(text)
    }

    /// The members of a collection count only where they are compared: not in `key in dict` or `list == None`.
    fn compare_traced(&mut self, first: &Expr, rest: &[(CompareOp, Expr)], env: Env) -> Result<bool> {
        let mark = self.mark();
        let mut left = self.eval(first, env)?;
        let mut compares_members = false;
        let mut holds = true;
        for (op, operand) in rest {
            let right = self.eval(operand, env)?;
            let is_search = matches!(op, CompareOp::In | CompareOp::NotIn) && right.as_list().is_some();
            compares_members |= is_search || is_collection(&left) && is_collection(&right);
            holds = self.compare(*op, &left, &right)?;
            if !holds {
                break;
            }
            left = right;
        }
        if !compares_members {
            self.tracing(|tracer| tracer.pass_over_members(mark));
        }
        Ok(holds)
    }

    fn binary_traced(
        &mut self,
        op: BinaryOp,
        [left, right]: [&Expr; 2],
        released: &[Place],
        env: Env,
        span: Span,
    ) -> Result<Value> {
        let mark = self.mark();
        let mut left = self.eval(left, env)?;
        if released.is_empty() || !is_long(&left) {
            self.tracing(|tracer| tracer.hand_down_choices(mark, &mut left));
        }
        let right = self.eval_part(right, env)?;
        self.release(released, env);
        let result = self.binary(op, left, &right, span)?;
        if is_collection(&result) {
            self.tracing(|tracer| tracer.built(mark));
        }
        Ok(result)
    }

    fn grow_traced(&mut self, whole: &Expr, growth: &Growth, env: Env) -> Result<Value> {
        let expr = &growth.expr;
        if let Kind::Binary(op, left, right) = &expr.kind {
            return self.binary_traced(*op, [left, right], &growth.released, env, expr.span);
        }
        // Any other base has no effects, so it can be looked at first.
        let mark = self.mark();
        let base = expr.kind.base_of_growth().map(|base| self.eval(base, env)).transpose()?;
        let is_accumulator = base.is_some_and(|base| is_long(&base));
        self.tracing(|tracer| tracer.causes.truncate(mark));
        if is_accumulator { self.build_traced(whole, env) } else { self.eval(expr, env) }
    }

    /// Evaluates what may be spread or merged into another collection.
    #[inline]
    pub(super) fn eval_part(&mut self, part: &Expr, env: Env) -> Result<Value> {
        if self.tracer.is_some() { self.eval_part_traced(part, env) } else { self.eval(part, env) }
    }

    #[inline(never)]
    fn eval_part_traced(&mut self, part: &Expr, env: Env) -> Result<Value> {
        let mark = self.mark();
        let mut value = self.eval(part, env)?;
        self.tracing(|tracer| tracer.hand_down_choices(mark, &mut value));
        Ok(value)
    }

    /// An argument counts as a cause only where the callee reads it.
    #[inline(never)]
    pub(super) fn eval_args_traced(&mut self, args: &[Arg], env: Env) -> Result<(Positional, Named)> {
        let mut positional = Positional::new();
        let mut named = Named::new();
        let mut arguments: Vec<(Option<Str>, EventId)> = Vec::new();
        for arg in args {
            let mark = self.mark();
            let value = self.eval(&arg.value, env)?;
            let event =
                self.tracing(|tracer| tracer.take(mark, EventKind::Parameter, arg.value.span, &value));
            arguments.extend(event.map(|event| (arg.name.clone(), event)));
            match &arg.name {
                None => positional.push(value),
                Some(name) => named.push((name.clone(), value)),
            }
        }
        self.tracing(|tracer| tracer.call = CallEvents { arguments, is_direct: true });
        Ok((positional, named))
    }
}

fn is_long(value: &Value) -> bool {
    match value {
        Value::List(list) => list.len() > LONGEST_COPIED,
        Value::Dict(dict) => dict.len() > LONGEST_COPIED,
        _ => false,
    }
}
