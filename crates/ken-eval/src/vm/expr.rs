//! Expressions.

use std::rc::Rc;

use ken_source::{Span, Str};
use ken_syntax::ast::{CompareOp, LogicOp, TextFormat};

use super::fault::Context;
use super::missing::Read;
use super::{Env, Vm};
use crate::Result;
use crate::ir::{Choice, Expr, Kind, Lambda, Name, TextPart};
use crate::output::text;
use crate::value::{Closure, Function, Value};

impl Vm<'_> {
    #[inline(always)]
    pub(super) fn eval(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        match &expr.kind {
            Kind::Constant(value) => Ok(value.clone()),
            _ if self.tracer.is_some() => self.eval_traced(expr, env),
            Kind::Read(Name::Local(slot)) => {
                Ok(self.slot(env, *slot).as_ref().map_or(Value::Undefined, Value::clone))
            }
            _ => self.eval_compound(expr, env),
        }
    }

    #[inline(never)]
    pub(super) fn eval_compound(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        self.compute(expr, env).at(expr.span)
    }

    #[inline(always)]
    fn compute(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        self.meter.tick()?;
        match &expr.kind {
            Kind::Constant(value) | Kind::Literal(value) => Ok(value.clone()),
            Kind::Read(name) => self.read(name, env),
            Kind::Text(parts) => self.interpolate(parts, env, expr.span),
            Kind::Unary(op, operand) => {
                let operand = self.eval(operand, env)?;
                self.unary(*op, &operand)
            }
            Kind::Binary(op, left, right) => {
                if let Some(result) = self.arithmetic(expr, env, 0) {
                    return Ok(Value::Int(result));
                }
                let left = self.eval(left, env)?;
                let right = self.eval(right, env)?;
                self.binary(*op, left, &right, expr.span)
            }
            Kind::Grow(growth) => self.eval_growing(growth, env),
            Kind::Logic(op, left, right) => {
                let left = self.eval(left, env)?;
                if left.is_truthy() == (*op == LogicOp::Or) { Ok(left) } else { self.eval(right, env) }
            }
            Kind::Compare(first, rest) => self.compare_chain(first, rest, env).map(Value::Bool),
            Kind::Cast(value, ty) => {
                let value = self.eval(value, env)?;
                self.cast(value, ty, expr.span)
            }
            Kind::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.holds(condition, env)? { then } else { otherwise };
                self.eval(chosen, env)
            }
            Kind::Select { value, name, optional, is_tested } => {
                if let Kind::Read(Name::Local(slot)) = value.kind
                    && let Some(Value::Dict(dict)) = self.slot(env, slot)
                    && let Some(field) = dict.lookup(name)
                {
                    return Ok(field.clone());
                }
                let value = self.eval(value, env)?;
                if *optional && !value.is_truthy() {
                    return Ok(Value::None);
                }
                self.select(
                    &value,
                    name,
                    Read { span: expr.span, optional: *optional, is_tested: *is_tested },
                )
            }
            Kind::Index { value, index, optional, is_tested } => {
                let value = self.eval(value, env)?;
                if *optional && !value.is_truthy() {
                    return Ok(Value::None);
                }
                let index = self.eval(index, env)?;
                self.index(
                    &value,
                    &index,
                    Read { span: expr.span, optional: *optional, is_tested: *is_tested },
                )
            }
            Kind::Slice { value, bounds, optional } => self.eval_slice(value, bounds, *optional, env),
            Kind::Call(call) => self.eval_call(call, env, expr.span),
            Kind::Instance(parts) => self.eval_instance(&parts.0, &parts.1, env, expr.span),
            Kind::List(items) => self.eval_list(items, env),
            Kind::ListComprehension(item, clauses) => self.eval_list_comprehension(item, clauses, env),
            Kind::Record(fields) => self.eval_record(fields, env),
            Kind::Config(config) => self.eval_config(config, env),
            Kind::DictComprehension(pair, clauses) => self.eval_dict_comprehension(pair, clauses, env),
            Kind::Quantifier(quantifier) => self.eval_quantifier(quantifier, env),
            Kind::Fault(error) => Err(error.clone()),
            Kind::Lambda(code) => Ok(self.close_over(code, env)),
        }
    }

    #[inline(always)]
    pub(super) fn holds(&mut self, condition: &Expr, env: Env) -> Result<bool> {
        if self.tracer.is_some() {
            return self.holds_traced(condition, env);
        }
        if let Kind::Compare(left, rest) = &condition.kind
            && let Some(holds) = self.comparison(left, rest, env)
        {
            return self.meter.tick().map(|()| holds);
        }
        Ok(self.eval(condition, env)?.is_truthy())
    }

    /// Gives `run` the branch that the conditions choose.
    #[inline]
    pub(super) fn choose<'c, T, R>(
        &mut self,
        choice: &'c Choice<T>,
        env: Env,
        run: impl FnOnce(&mut Self, &'c [T]) -> Result<R>,
    ) -> Result<R> {
        self.with_own_conditions(|vm| {
            for (condition, body) in &choice.branches {
                vm.meter.tick()?;
                if vm.holds(condition, env)? {
                    return run(vm, body);
                }
            }
            run(vm, &choice.otherwise)
        })
    }

    pub(super) fn read(&mut self, name: &Name, env: Env) -> Result<Value> {
        match name {
            Name::Constant(value) => Ok(value.clone()),
            Name::Local(slot) => Ok(self.slot(env, *slot).clone().unwrap_or_default()),
            Name::LocalOr(slot, otherwise) => match self.slot(env, *slot) {
                Some(value) => Ok(value.clone()),
                None => self.read(otherwise, env),
            },
            Name::Global(package, variable) => self.read_global(*package, *variable),
            Name::Attribute(variable, otherwise) => {
                let Some(scope) = env.scope else { return Ok(Value::Undefined) };
                match (self.read_variable(scope, *variable)?, otherwise) {
                    (value, Some(otherwise)) if value.is_undefined() && scope.is_final(*variable) => {
                        let outer = self.read(otherwise, env)?;
                        Ok(if outer.is_undefined() { value } else { outer })
                    }
                    (value, _) => Ok(value),
                }
            }
            Name::Extra(key, otherwise) => match env.scope.and_then(|scope| scope.extra(key)) {
                Some(value) => Ok(value),
                None => self.read(otherwise, env),
            },
        }
    }

    #[inline]
    fn compare_chain(&mut self, first: &Expr, rest: &[(CompareOp, Expr)], env: Env) -> Result<bool> {
        let mut left = self.eval(first, env)?;
        for (op, operand) in rest {
            self.meter.tick()?;
            let right = self.eval(operand, env)?;
            if !self.compare(*op, &left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    #[inline(never)]
    pub(super) fn interpolate(&mut self, parts: &[TextPart], env: Env, span: Span) -> Result<Value> {
        let mut out = String::with_capacity(64);
        let mut mark = None;
        for part in parts {
            let (expr, format) = match part {
                TextPart::Text(text) => {
                    out.push_str(text);
                    continue;
                }
                TextPart::Value(expr, format) => (expr, format),
            };
            let value = self.eval(expr, env)?;
            self.meter.written_flaw = None;
            match format {
                None => text::write(&value, &mut out, &mut self.meter),
                Some(TextFormat::Json) => text::write_json(&value, &mut out, &mut self.meter),
                Some(TextFormat::Yaml) => text::write_yaml(&value, &mut out, &mut self.meter),
            }?;
            self.meter.room_for(out.len())?;
            mark = mark.or(self.mark_of_written(&value, span)?);
        }
        self.meter.scan(out.len())?;
        let mut text = Str::from(out.as_str());
        if let Some(mark) = mark {
            mark.put_on(&mut text);
        }
        Ok(Value::Str(text))
    }

    #[inline(never)]
    fn close_over(&mut self, code: &Rc<Lambda>, env: Env) -> Value {
        let captured = code.captures.iter().map(|(outer, _)| self.slot(env, *outer).clone()).collect();
        let scope = env.scope.filter(|_| code.reads_instance).cloned();
        if let Some(scope) = &scope
            && !scope.captured.replace(true)
        {
            self.captured_scopes.push(Rc::clone(scope));
        }
        Function::Closure(Closure::new(Rc::clone(code), captured, scope)).into()
    }
}
