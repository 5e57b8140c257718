//! Calls of lambdas, built-ins and schemas.

use std::rc::Rc;

use ken_source::{Diagnostic, Files, Span, Str};
use ken_types::Project;
use smallvec::SmallVec;

use super::fault::{Context, fault};
use super::missing::Read;
use super::progress::Callee;
use super::write_back::WriteBack;
use super::{Env, Vm};
use crate::builtins::{self, Builtin, Runtime, State};
use crate::ir::{self, Call, Kind, Lambda, Statement};
use crate::value::{Arguments, Closure, Dict, Function, Value};
use crate::{Meter, Result, Settings, codes};

pub type Positional = SmallVec<[Value; 4]>;
pub type Named = Vec<(Str, Value)>;

impl Vm<'_> {
    /// It fills the caller's lists, as moving them would cost more than most calls do.
    #[inline(always)]
    pub(super) fn eval_args(
        &mut self,
        args: &[ir::Arg],
        env: Env,
        positional: &mut Positional,
        named: &mut Named,
    ) -> Result<()> {
        if self.tracer.is_some() {
            (*positional, *named) = self.eval_args_traced(args, env)?;
            return Ok(());
        }
        self.meter.steps(args.len())?;
        for arg in args {
            let value = self.eval(&arg.value, env)?;
            match &arg.name {
                None => positional.push(value),
                Some(name) => named.push((name.clone(), value)),
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn eval_call(&mut self, call: &Call, env: Env, span: Span) -> Result<Value> {
        let mut positional = Positional::new();
        let mut named = Named::new();
        if let Kind::Constant(Value::Function(function)) = &call.callee.kind
            && let Function::Builtin(builtin, None) = **function
        {
            self.for_writing(false, |vm| vm.eval_args(&call.args, env, &mut positional, &mut named))?;
            self.release(&call.released, env);
            return self.call_builtin(builtin, None, &mut positional, &mut named, span);
        }
        let callee = match &call.callee.kind {
            // A method is called without being made into a value first.
            Kind::Select { value, name, optional, .. } => {
                let mark = self.mark();
                let receiver = self.eval(value, env)?;
                if *optional && !receiver.is_truthy() {
                    return Ok(Value::Undefined);
                }
                if let Some(method) = builtins::method(&receiver, name) {
                    self.eval_args(&call.args, env, &mut positional, &mut named)?;
                    return self.call_builtin(method, Some(receiver), &mut positional, &mut named, span);
                }
                self.tracing(|tracer| tracer.tested(mark, &receiver));
                match self.select(&receiver, name, Read::UNFOLLOWED).at(call.callee.span)? {
                    absent if *optional && absent.is_nullish() => return Ok(Value::Undefined),
                    callee => callee,
                }
            }
            _ => self.eval(&call.callee, env)?,
        };
        let writes = matches!(&callee, Value::Function(function) if matches!(&**function, Function::Closure(closure) if closure.code.writes_params));
        self.for_writing(writes, |vm| vm.eval_args(&call.args, env, &mut positional, &mut named))?;
        self.release(&call.released, env);
        let result = self.call_value(&callee, &mut positional, &mut named, span)?;
        if !self.write_backs.is_empty() {
            self.apply_write_backs(&call.args, env)?;
        }
        Ok(result)
    }

    /// What `"{}...".format(first, ...)` gives after the text of `first`, which is not evaluated.
    pub(super) fn format_after_first(&mut self, call: &Call, env: Env, span: Span) -> Result<Value> {
        let format = self.eval(&call.callee, env)?;
        let mut positional = Positional::from_iter([Value::from("")]);
        let mut named = Named::new();
        self.eval_args(&call.args[1..], env, &mut positional, &mut named)?;
        self.call_value(&format, &mut positional, &mut named, span)
    }

    pub(super) fn call_value(
        &mut self,
        callee: &Value,
        positional: &mut [Value],
        named: &mut [(Str, Value)],
        span: Span,
    ) -> Result<Value> {
        let Value::Function(function) = callee else { return self.call_other(callee, span) };
        match &**function {
            Function::Builtin(builtin, receiver) => {
                self.call_builtin(builtin, receiver.clone(), positional, named, span)
            }
            Function::Closure(closure) => self
                .in_frame(closure.code.frame, |vm, base| {
                    vm.run_closure(function, closure, base, positional, named, span)
                })
                .via(span, || format!("in this call of `{}`", closure.code.name)),
            Function::Schema(schema) => self
                .instantiate(schema, Arguments::shared(positional, named), &Dict::new(), span)
                .map(Value::from),
            Function::Instances(schema) => {
                let everywhere = positional
                    .first()
                    .or(named.first().map(|(_, value)| value))
                    .is_some_and(Value::is_truthy);
                self.instances_of(schema, everywhere)
            }
        }
    }

    #[cold]
    fn call_other(&mut self, callee: &Value, span: Span) -> Result<Value> {
        if !callee.is_nullish() {
            return Err(fault(codes::NOT_CALLABLE, format!("{} cannot be called", callee.described())));
        }
        let warning = Diagnostic::warning(
            codes::NOT_CALLABLE,
            "there is no function here, so the call gives Undefined",
        );
        self.doubt(
            warning
                .at(span, "this call")
                .hint("dicts and lists have no methods; to call only what is there, write `?.name()`"),
        );
        Ok(Value::Undefined)
    }

    #[inline(always)]
    fn call_builtin(
        &mut self,
        builtin: &'static Builtin,
        receiver: Option<Value>,
        positional: &mut [Value],
        named: &mut [(Str, Value)],
        span: Span,
    ) -> Result<Value> {
        self.meter.written_flaw = None;
        if self.follows_marks() || self.unsettled.ever || self.tracer.is_some() {
            return self.call_builtin_watchfully(builtin, receiver, positional, named, span);
        }
        let mut result =
            (builtin.run)(&mut builtins::Call { builtin, runtime: self, receiver, positional, named, span })?;
        if self.meter.written_flaw.is_some() {
            self.mark_result(&mut result, None, span);
        }
        Ok(result)
    }

    /// For a run that has marked text or unsettled instances, or that is traced.
    #[inline(never)]
    fn call_builtin_watchfully(
        &mut self,
        builtin: &'static Builtin,
        receiver: Option<Value>,
        positional: &mut [Value],
        named: &mut [(Str, Value)],
        span: Span,
    ) -> Result<Value> {
        let arguments = receiver.iter().chain(&*positional).chain(named.iter().map(|(_, value)| value));
        let inherited = self.mark_of_arguments(builtin, arguments)?;
        if self.unsettled.ever && builtin.name.contains(".encode") {
            positional.iter().try_for_each(|value| self.settle(value))?;
        }
        let traced = self.enter_builtin_traced(builtin, positional, named, span);
        let mut result =
            (builtin.run)(&mut builtins::Call { builtin, runtime: self, receiver, positional, named, span })?;
        if let Some(call) = traced {
            self.leave_builtin_traced(call, &mut result)?;
        }
        self.mark_result(&mut result, inherited, span);
        Ok(result)
    }

    #[inline]
    fn run_closure(
        &mut self,
        function: &Rc<Function>,
        closure: &Closure,
        base: usize,
        positional: &mut [Value],
        named: &mut [(Str, Value)],
        span: Span,
    ) -> Result<Value> {
        let code = &*closure.code;
        let env = Env { base, scope: closure.scope.as_ref() };
        self.tracing(|tracer| tracer.entered(function, code, base));
        for ((_, slot), value) in code.captures.iter().zip(&closure.captured) {
            self.slot(env, *slot).clone_from(value);
        }
        if let Some(slot) = code.itself {
            *self.slot(env, slot) = Some(Value::Function(Rc::clone(function)));
        }
        let mut converted = SmallVec::<[usize; 2]>::new();
        for (slot, param) in (0..).zip(&code.params) {
            let given = match positional.get_mut(slot as usize) {
                Some(value) => Some(value),
                None => named.iter_mut().find(|(name, _)| *name == param.name).map(|(_, value)| value),
            };
            let is_instance = |value: &Value| value.as_dict().is_some_and(|dict| dict.instance.is_some());
            let was_instance = given.as_deref().is_some_and(is_instance);
            let value = self.bind_param(param, Some(slot), given.map(std::mem::take), env, span)?;
            // An instance that was made from the caller's dict is the lambda's own.
            if param.write_back_slot.is_some() && !was_instance && is_instance(&value) {
                converted.push(slot as usize);
            }
            *self.slot(env, slot) = Some(value);
        }
        let result = match &code.recursion {
            None => self.run_body(code, env, span),
            Some(recursion) => {
                self.with_progress(recursion, Callee::Lambda(closure.nesting), env, span, |vm| {
                    vm.run_body(code, env, span)
                })
            }
        }?;
        for (position, param) in code.params.iter().enumerate() {
            if let Some(value) = param.write_back_slot.and_then(|slot| self.slot(env, slot).take())
                && !converted.contains(&position)
            {
                self.write_backs.push(WriteBack { position, name: param.name.clone(), value });
            }
        }
        Ok(result)
    }

    /// A parameter that has neither an argument nor a default is `None`. A lambda's has a `slot`.
    #[inline]
    pub(super) fn bind_param(
        &mut self,
        param: &ir::Param,
        slot: Option<ir::Slot>,
        given: Option<Value>,
        env: Env,
        call: Span,
    ) -> Result<Value> {
        let mut value = match (given, &param.default) {
            (Some(value), _) => value,
            (None, Some(default)) => {
                let mark = self.mark();
                let value = self.eval(default, env)?;
                let slot = slot.map(|slot| env.base + slot as usize);
                self.tracing(|tracer| tracer.defaulted(mark, slot, param.span, &value));
                value
            }
            (None, None) => Value::None,
        };
        if let Some(ty) = &param.ty {
            self.convert(&mut value, ty, call)
                .inside(|| param.name.to_string())
                .via(param.span, || "the parameter is declared here".to_owned())?;
        }
        Ok(value)
    }

    #[inline]
    fn run_body(&mut self, code: &Lambda, env: Env, call: Span) -> Result<Value> {
        let mut result = self.run_statements(&code.body, true, env)?;
        if let Some(ty) = &code.returns {
            let last = match code.body.last() {
                Some(Statement::Expr(last)) => last.span,
                _ => code.span,
            };
            self.convert(&mut result, ty, last).via(call, || format!("in the result of `{}`", code.name))?;
        }
        Ok(result)
    }

    /// With `gives_result`, returns the value of the last statement.
    fn run_statements(&mut self, statements: &[Statement], gives_result: bool, env: Env) -> Result<Value> {
        let mut result = Value::Undefined;
        for (index, statement) in statements.iter().enumerate() {
            let is_result = gives_result && index + 1 == statements.len();
            self.meter.tick()?;
            match statement {
                Statement::Expr(expr) if !is_result && self.tracer.is_some() => {
                    self.eval_unused_traced(expr, env)?
                }
                Statement::Expr(expr) => {
                    let value = self.eval(expr, env)?;
                    if self.watch.is_some() {
                        self.note_value(expr.span, &value);
                    }
                    if is_result {
                        result = value;
                    }
                }
                Statement::Store(store) => {
                    result = self.run_store(store, is_result, env).at(store.write.span)?
                }
                Statement::Assert(check) => self.run_assert(check, env)?,
                Statement::Choice(choice) => {
                    result =
                        self.choose(choice, env, |vm, chosen| vm.run_statements(chosen, is_result, env))?;
                }
            }
        }
        Ok(result)
    }
}

impl Runtime for Vm<'_> {
    fn meter(&mut self) -> &mut Meter {
        &mut self.meter
    }

    fn settings(&self) -> &Settings {
        self.settings
    }

    fn note_file(&mut self, path: &str, content: &[u8]) {
        let Some(tracer) = &mut self.tracer else { return };
        let program = self.linker.program;
        let add = |text: &[u8]| {
            program.sources.add_shared(program.files.display_name(path), text.to_vec(), |_| true)
        };
        // A file that is not text still has a name.
        tracer.inputs.file = add(content).or_else(|_| add(&[])).ok().map(|file| file.span());
    }

    fn project(&self) -> &Project {
        &self.linker.program.project
    }

    fn files(&self) -> &dyn Files {
        &*self.linker.program.files
    }

    fn file_of(&self, span: Span) -> &str {
        let mut files = self.linker.program.packages.iter().flat_map(|package| &package.files);
        let holds_span = |source: Span| (source.start..=source.end).contains(&span.start);
        files.find(|file| holds_span(file.source.span())).map_or("", |file| &file.path)
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn doubt(&mut self, warning: Diagnostic) {
        super::add_once(&mut self.doubts, warning.clone());
        self.warn(warning);
    }

    fn call(&mut self, function: &Value, args: &mut [Value], span: Span) -> Result<Value> {
        // Built-ins can call built-ins, so each call takes a frame of its own.
        let result =
            self.in_frame(ir::FrameSize::default(), |vm, _| vm.call_value(function, args, &mut [], span));
        self.write_backs.clear();
        // What the callee wrote before it failed is no part of the built-in's result.
        self.meter.written_flaw = None;
        result
    }

    fn accepts_none(&mut self, function: &Value, param: usize) -> bool {
        let Value::Function(function) = function else { return true };
        let Function::Closure(closure) = &**function else { return true };
        closure.code.params.get(param).is_none_or(|param| matches!(param.ty, None | Some(ir::Type::Any)))
    }
}
