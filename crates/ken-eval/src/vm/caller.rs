//! Calls of a program's lambdas from outside, as a test runner makes them.

use ken_source::{Span, Str, with_large_stack};
use ken_syntax::ast::CompareOp;
use ken_types::Program;

use super::fault::fault;
use super::{Env, Vm};
use crate::ir::{Check, Kind};
use crate::value::{Dict, Function, Value};
use crate::{Meter, Result, Settings, codes};

/// A program whose main package has run.
pub struct Caller<'p> {
    vm: Vm<'p>,
    variables: Result<Dict>,
}

/// The two sides of a comparison that an `assert` made.
pub struct Comparison {
    pub op: CompareOp,
    pub sides: [(Value, Span); 2],
}

/// What a caller wants to see of a call, besides its result.
pub(super) enum Watch {
    /// The operands of the `assert` at this place.
    Assertion(Span, Option<Comparison>),
    /// The value of each of these expression statements, which are in the order of their places.
    Statements(Vec<(Span, Option<Value>)>),
}

impl<'p> Caller<'p> {
    /// The program should have passed the type checker.
    pub fn new(program: &'p Program, settings: &'p Settings) -> Caller<'p> {
        let mut vm = Vm::new(program, settings);
        let variables = with_large_stack(|| vm.run_main()).map(|outcome| outcome.variables);
        Caller { vm, variables }
    }

    /// The main package's variables, or why it did not run to its end.
    pub fn variables(&self) -> Result<&Dict> {
        self.variables.as_ref().map_err(Clone::clone)
    }

    /// Calls the lambda in the variable `name`, with budgets of its own.
    pub fn call(&mut self, name: &str, arguments: &[(Str, Value)]) -> Result<Value> {
        let function =
            self.variables()?.get(name).filter(|value| matches!(value, Value::Function(_))).cloned();
        let function =
            function.ok_or_else(|| fault(codes::NOT_CALLABLE, format!("`{name}` is no lambda")))?;
        self.vm.meter = Meter::new(self.vm.settings.limits);
        let result =
            with_large_stack(|| self.vm.call_value(&function, &mut [], &mut arguments.to_vec(), Span::NONE));
        self.vm.write_backs.clear();
        result
    }

    /// Where the lambda in the variable `name` is written. It is `None` if the variable holds no lambda.
    pub fn lambda_span(&self, name: &str) -> Option<Span> {
        let Value::Function(function) = self.variables.as_ref().ok()?.get(name)? else { return None };
        let Function::Closure(closure) = &**function else { return None };
        Some(closure.code.span)
    }

    /// As [`Caller::call`], and also gives the value of each of the expression `statements` that was reached.
    /// They must be in the order of their places.
    pub fn call_watching(
        &mut self,
        name: &str,
        arguments: &[(Str, Value)],
        statements: impl Iterator<Item = Span>,
    ) -> Result<(Value, Vec<Option<Value>>)> {
        self.vm.watch = Some(Box::new(Watch::Statements(statements.map(|span| (span, None)).collect())));
        let result = self.call(name, arguments);
        let values = match self.vm.watch.take().map(|watch| *watch) {
            Some(Watch::Statements(seen)) => seen.into_iter().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        };
        Ok((result?, values))
    }

    /// Repeats a call that failed at `assertion`, to see what that compared.
    pub fn compared(
        &mut self,
        name: &str,
        arguments: &[(Str, Value)],
        assertion: Span,
    ) -> Option<Comparison> {
        let printed = self.take_printed();
        self.vm.watch = Some(Box::new(Watch::Assertion(assertion, None)));
        let _ = self.call(name, arguments);
        self.vm.state.printed = printed;
        let Watch::Assertion(_, seen) = *self.vm.watch.take()? else { return None };
        seen
    }

    /// What the program has given to `print` since this was last asked.
    pub fn take_printed(&mut self) -> String {
        std::mem::take(&mut self.vm.state.printed)
    }
}

impl Vm<'_> {
    #[cold]
    pub(super) fn note_failed(&mut self, check: &Check, env: Env) {
        let is_wanted =
            |watch: &mut Box<Watch>| matches!(**watch, Watch::Assertion(at, _) if at == check.span);
        let Some(mut watch) = self.watch.take_if(is_wanted) else { return };
        if let Kind::Compare(left, rest) = &check.test.kind
            && let [(op, right)] = &rest[..]
            && let (Ok(first), Ok(second)) = (self.eval(left, env), self.eval(right, env))
        {
            let seen = Comparison { op: *op, sides: [(first, left.span), (second, right.span)] };
            *watch = Watch::Assertion(check.span, Some(seen));
        }
        self.watch = Some(watch);
    }

    /// A lambda inside a watched statement ends before that statement, whose own value is so the last to be noted.
    #[cold]
    pub(super) fn note_value(&mut self, place: Span, value: &Value) {
        let Some(Watch::Statements(statements)) = self.watch.as_deref_mut() else { return };
        let index = statements.partition_point(|(statement, _)| statement.end <= place.start);
        if let Some((statement, seen)) = statements.get_mut(index)
            && statement.start <= place.start
        {
            *seen = Some(value.clone());
        }
    }
}
