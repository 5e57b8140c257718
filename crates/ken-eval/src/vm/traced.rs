//! Expressions as a traced run evaluates them. Each gives the value that it gives in any run.

use std::rc::Rc;

use ken_source::{Span, Str};

use super::call::{Named, Positional};
use super::missing::Read;
use super::tracer::Tracer;
use super::{Env, Vm};
use crate::Result;
use crate::builtins::Builtin;
use crate::ir::{Arg, Expr, Kind, Name};
use crate::trace::{EventId, EventKind};
use crate::value::{Dict, Origin, Value};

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

    /// The origin of a value that was set at `span`, from what was read since `mark`.
    #[inline]
    pub(super) fn origin(&mut self, mark: usize, span: Span, value: &Value) -> Origin {
        self.tracing(|tracer| tracer.close(mark, EventKind::Set, span, value).origin()).unwrap_or(span.into())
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
        let holds = self.eval(condition, env)?.is_truthy();
        self.tracing(|tracer| {
            tracer.under = Some(tracer.close(mark, EventKind::Condition, condition.span, &holds.into()))
        });
        Ok(holds)
    }

    #[inline(never)]
    pub(super) fn eval_traced(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let mark = self.mark();
        let (Kind::Select { value, optional, .. } | Kind::Index { value, optional, .. }) = &expr.kind else {
            return self.eval_other_traced(expr, env);
        };
        let base = self.eval(value, env)?;
        if *optional && !base.is_truthy() {
            return Ok(Value::None);
        }
        let after_base = self.mark();
        let (value, key) = match &expr.kind {
            Kind::Select { name, .. } => (self.select(&base, name, Read::UNFOLLOWED)?, name.clone().into()),
            Kind::Index { index, .. } => {
                self.eval(index, env).and_then(|key| Ok((self.index(&base, &key, Read::UNFOLLOWED)?, key)))?
            }
            _ => Default::default(),
        };
        // A field knows better than its dict where it came from.
        if let Some(entry) = base.as_dict().zip(key.as_str()).and_then(|(dict, key)| dict.entry(key)) {
            self.tracing(|tracer| {
                let event = tracer.event_of(entry.origin, &entry.value);
                tracer.causes.splice(mark..after_base, [event]);
            });
        }
        Ok(value)
    }

    fn eval_other_traced(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let events = self.tracing(|tracer| tracer.trace.events.len()).unwrap_or(0);
        self.meter.room_for(events * size_of::<crate::trace::Event>())?;
        match &expr.kind {
            Kind::Read(name) => {
                let value = self.read(name, env)?;
                let event = self.event_of_name(name, env);
                self.tracing(|tracer| tracer.causes.extend(event));
                Ok(value)
            }
            Kind::Grow(growth) => self.eval(&growth.expr, env),
            Kind::Record(fields) => {
                let mut dict = Dict::with_capacity(fields.len());
                for field in fields {
                    let mark = self.mark();
                    let mut entry = field.blank.holding(self.eval(&field.value, env)?);
                    entry.origin = self.origin(mark, entry.origin.span(), &entry.value);
                    self.set_sibling(field.sibling, &entry, env);
                    dict.push(entry);
                }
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
                let outer = self.tracing(|tracer| std::mem::take(&mut tracer.arguments));
                let value = self.eval_compound(expr, env);
                self.tracing(|tracer| tracer.arguments = outer.unwrap_or_default());
                value
            }
            _ => self.with_own_conditions(|vm| vm.eval_compound(expr, env)),
        }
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
            Name::Extra(..) | Name::Constant(_) => return None,
        };
        self.tracing(|tracer| tracer.variable(&scope, variable))?
    }

    /// An argument counts as a cause only where the callee reads it.
    #[inline(never)]
    pub(super) fn eval_args_traced(&mut self, args: &[Arg], env: Env) -> Result<(Positional, Named)> {
        let (mut positional, mut named, mut events) = (Positional::new(), Named::new(), Vec::new());
        for arg in args {
            let mark = self.mark();
            let value = self.eval(&arg.value, env)?;
            let kind =
                if matches!(arg.value.kind, Kind::Constant(_)) { EventKind::Set } else { EventKind::Link };
            events.extend(self.tracing(|tracer| {
                let event = tracer.close(mark, kind, arg.value.span, &value);
                tracer.causes.pop();
                (arg.name.clone(), event)
            }));
            match &arg.name {
                None => positional.push(value),
                Some(name) => named.push((name.clone(), value)),
            }
        }
        self.tracing(|tracer| tracer.arguments = (events, true));
        Ok((positional, named))
    }

    /// A built-in reads all its arguments. Constants among them stand in the line that calls it.
    #[inline(never)]
    pub(super) fn enter_builtin_traced(
        &mut self,
        builtin: &Builtin,
        positional: &[Value],
        named: &[(Str, Value)],
    ) -> (usize, EventKind) {
        let mark = self.mark();
        self.tracing(|tracer| {
            let read = tracer.arguments.0.iter().map(|(_, id)| *id);
            let read: Vec<EventId> =
                read.filter(|id| tracer.trace.event(*id).kind == EventKind::Link).collect();
            tracer.causes.extend(read);
            tracer.arguments.1 = false;
        });
        match positional.first().or_else(|| named.iter().find(|(name, _)| name == "key").map(|(_, key)| key))
        {
            Some(Value::Str(name)) if builtin.name == "option" => {
                let is_given = self.settings.arguments.iter().any(|(given, _)| name == given.as_str());
                (mark, EventKind::Argument(name.clone(), is_given))
            }
            _ => (mark, EventKind::Link),
        }
    }

    /// Gives the entries that a built-in made, such as decoded ones, the event of its call.
    #[inline(never)]
    pub(super) fn leave_builtin_traced(
        &mut self,
        mark: usize,
        kind: EventKind,
        span: Span,
        result: &mut Value,
    ) -> Result<()> {
        let origin = self.tracing(|tracer| tracer.close(mark, kind, span, result).origin());
        self.adopt(result, span.into(), origin.unwrap_or_default(), 0)
    }

    fn adopt(&mut self, value: &mut Value, made_at: Origin, origin: Origin, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match value {
            Value::List(list) => Rc::make_mut(list)
                .iter_mut()
                .try_for_each(|item| self.adopt(item, made_at, origin, depth + 1)),
            Value::Dict(dict)
                if dict.entries().iter().any(|entry| [made_at, Origin::NONE].contains(&entry.origin)) =>
            {
                Rc::make_mut(dict).entries_mut().iter_mut().try_for_each(|entry| {
                    entry.origin = origin;
                    self.adopt(&mut entry.value, made_at, origin, depth + 1)
                })
            }
            _ => Ok(()),
        }
    }
}
