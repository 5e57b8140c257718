//! Calls of a program's lambdas from outside, as a test runner makes them.

use ken_source::{Span, Str, with_large_stack};
use ken_syntax::ast::CompareOp;
use ken_types::Program;

use super::fault::fault;
use super::{Env, Vm};
use crate::ir::{Check, Kind};
use crate::value::{Dict, Value};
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

/// An `assert` whose operands are wanted.
pub(super) struct Watch {
    assertion: Span,
    seen: Option<Comparison>,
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
        let function = self.variables()?.get(name).filter(|it| matches!(it, Value::Function(_))).cloned();
        let function =
            function.ok_or_else(|| fault(codes::NOT_CALLABLE, format!("`{name}` is no lambda")))?;
        self.vm.meter = Meter::new(self.vm.settings.limits);
        let result =
            with_large_stack(|| self.vm.call_value(&function, &mut [], &mut arguments.to_vec(), Span::NONE));
        self.vm.echoes.clear();
        result
    }

    /// Repeats a call that failed at `assertion`, to see what that compared.
    pub fn compared(
        &mut self,
        name: &str,
        arguments: &[(Str, Value)],
        assertion: Span,
    ) -> Option<Comparison> {
        let printed = self.take_printed();
        self.vm.watch = Some(Box::new(Watch { assertion, seen: None }));
        let _ = self.call(name, arguments);
        self.vm.state.printed = printed;
        self.vm.watch.take()?.seen
    }

    /// What the program has given to `print` since this was last asked.
    pub fn take_printed(&mut self) -> String {
        std::mem::take(&mut self.vm.state.printed)
    }
}

impl Vm<'_> {
    #[cold]
    pub(super) fn note_failed(&mut self, check: &Check, env: Env) {
        let Some(mut watch) = self.watch.take_if(|watch| watch.assertion == check.span) else { return };
        if let Kind::Compare(left, rest) = &check.test.kind
            && let [(op, right)] = &rest[..]
            && let (Ok(first), Ok(second)) = (self.eval(left, env), self.eval(right, env))
        {
            watch.seen = Some(Comparison { op: *op, sides: [(first, left.span), (second, right.span)] });
        }
        self.watch = Some(watch);
    }
}
