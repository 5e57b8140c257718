//! The evaluator.

mod access;
mod arithmetic;
mod assign;
mod call;
mod caller;
mod characters;
mod check;
mod collection;
mod conversions;
mod convert;
mod expr;
mod fault;
mod grow;
mod instance;
mod marks;
mod merge;
mod missing;
mod observed;
mod operator;
mod order;
mod package;
mod progress;
mod scope;
mod settle;
mod switches;
mod traced;
mod traced_inputs;
mod traced_members;
mod tracer;
mod write_back;

use std::rc::Rc;
use std::sync::Arc;

pub use caller::{Caller, Comparison};
use ken_source::Diagnostic;
use ken_types::Program;
pub(crate) use scope::Scope;

use crate::ir::{FrameSize, Slot};
use crate::lower::{Linker, Lowered};
use crate::trace::{Depth, Trace};
use crate::value::Value;
use crate::{Evaluation, Meter, Outcome, Result, Settings, builtins};

/// Runs a program's main package. The program should have passed the type checker.
pub fn evaluate(program: &Program, settings: &Settings) -> Evaluation {
    evaluate_again(program, settings, &mut Lowered::default())
}

/// As [`evaluate`], without lowering what earlier evaluations of the same program have left in `lowered`.
pub fn evaluate_again(program: &Program, settings: &Settings, lowered: &mut Lowered) -> Evaluation {
    ken_source::with_large_stack(|| {
        let mut vm = Vm::new(program, settings);
        vm.linker = Linker::resume(program, std::mem::take(lowered));
        let result = vm.run_main();
        let mut warnings = std::mem::take(&mut vm.linker.warnings);
        // A fault can leave the code half lowered, and code that was kept would not warn again.
        if result.is_ok() && warnings.is_empty() {
            *lowered = vm.linker.suspend();
        }
        warnings.append(&mut vm.warnings);
        Evaluation { result, printed: std::mem::take(&mut vm.state.printed), warnings }
    })
}

/// Runs a program again, keeping the history of every value. The origins in the outcome, and the places in an
/// error, mean something only through the trace.
pub fn evaluate_traced(program: &Program, settings: &Settings, depth: Depth) -> Result<(Outcome, Trace)> {
    ken_source::with_large_stack(|| {
        let empty = || Trace::new(depth, Arc::clone(&program.sources));
        let mut vm = Vm::new(program, settings);
        vm.linker.is_traced = true;
        vm.tracer = Some(Box::new(tracer::Tracer::new(empty())));
        Ok((vm.run_main()?, vm.tracer.take().map_or_else(empty, |tracer| tracer.trace)))
    })
}

pub(crate) struct Vm<'p> {
    linker: Linker<'p>,
    settings: &'p Settings,
    meter: Meter,
    state: builtins::State,
    warnings: Vec<Diagnostic>,
    /// Those of the warnings after which a value is probably wrong.
    doubts: Vec<Diagnostic>,
    /// The slots of all frames. One that holds `None` has not been set.
    slots: Vec<Option<Value>>,
    depth: usize,
    height: usize,
    packages: package::Packages,
    calls: progress::CallStack,
    /// What the last call wrote into its parameters.
    write_backs: Vec<write_back::WriteBack>,
    /// An argument is being read for such a write, which makes the call an assignment to its variable.
    reads_for_writing: bool,
    /// The slots that such writes have changed.
    overwritten: Vec<usize>,
    /// Set while an error unwinds only because a statement needs one that is under way.
    blocked: Option<order::Blocked>,
    /// Scopes that closures hold. Those can hold the closures in turn, so they are emptied at the end.
    captured_scopes: Vec<Rc<Scope>>,
    unsettled: settle::Unsettled,
    /// Some text bears a [`Mark`](crate::value::Mark).
    any_marked: bool,
    slips: missing::Slips,
    /// Set while an observed resource is read through a schema.
    observed: Option<observed::Observed>,
    /// How many unions are having their members tried.
    open_unions: usize,
    offsets: characters::RecentOffsets,
    conversions: conversions::Conversions,
    tracer: Option<Box<tracer::Tracer>>,
    watch: Option<Box<caller::Watch>>,
}

/// Where running code finds its locals and attributes.
#[derive(Clone, Copy)]
struct Env<'s> {
    base: usize,
    scope: Option<&'s Rc<Scope>>,
}

/// Levels of expression that one level of the depth budget covers.
const HEIGHT_PER_LEVEL: usize = 16;
const STACK_PER_HEIGHT: usize = if cfg!(debug_assertions) { 16 << 10 } else { 2 << 10 };
/// Enough for a built-in, or for a walk over the most deeply nested value.
const STACK_MARGIN: usize = 2000 * STACK_PER_HEIGHT;

impl<'p> Vm<'p> {
    fn new(program: &'p Program, settings: &'p Settings) -> Vm<'p> {
        Vm {
            linker: Linker::new(program),
            settings,
            meter: Meter::new(settings.limits),
            state: builtins::State::default(),
            warnings: Vec::new(),
            doubts: Vec::new(),
            slots: Vec::with_capacity(256),
            depth: 0,
            height: 0,
            packages: package::Packages::new(program),
            calls: progress::CallStack::default(),
            write_backs: Vec::new(),
            reads_for_writing: false,
            overwritten: Vec::new(),
            blocked: None,
            captured_scopes: Vec::new(),
            unsettled: settle::Unsettled::default(),
            any_marked: false,
            slips: missing::Slips::default(),
            observed: None,
            open_unions: 0,
            offsets: characters::RecentOffsets::default(),
            conversions: conversions::Conversions::default(),
            tracer: None,
            watch: None,
        }
    }

    /// Runs `code` with a fresh frame, whose first slot it is given.
    #[inline]
    fn in_frame<T>(
        &mut self,
        size: FrameSize,
        code: impl FnOnce(&mut Self, usize) -> Result<T>,
    ) -> Result<T> {
        let base = self.slots.len();
        let height = size.height as usize;
        self.meter.check_depth((self.depth + 1).max((self.height + height) / HEIGHT_PER_LEVEL))?;
        self.meter.steps(1 + size.slots as usize / 4)?;
        self.meter.room_for(size_of_val(self.slots.as_slice()))?;
        self.depth += 1;
        self.height += height;
        self.slots.resize(base + size.slots as usize, None);
        let needed = STACK_MARGIN + height * STACK_PER_HEIGHT;
        let result = stacker::maybe_grow(needed, 4 * needed, || code(self, base));
        self.slots.truncate(base);
        if !self.overwritten.is_empty() {
            self.overwritten.retain(|slot| *slot < base);
        }
        self.height -= height;
        self.depth -= 1;
        result
    }

    #[inline]
    fn slot(&mut self, env: Env, slot: Slot) -> &mut Option<Value> {
        &mut self.slots[env.base + slot as usize]
    }

    #[inline(always)]
    fn put(&mut self, env: Env, slot: Slot, value: Value) {
        match self.slot(env, slot).replace(value) {
            // A counter needs no call to drop it.
            number @ Some(Value::Int(_)) => std::mem::forget(number),
            other => drop(other),
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        add_once(&mut self.warnings, warning);
    }
}

/// Adds a warning, once for each place.
fn add_once(warnings: &mut Vec<Diagnostic>, warning: Diagnostic) {
    const MOST: usize = 100;
    if warnings.len() < MOST && warnings.iter().all(|known| known.span() != warning.span()) {
        warnings.push(warning);
    }
}

impl Drop for Vm<'_> {
    fn drop(&mut self) {
        self.captured_scopes.iter().for_each(|scope| scope.empty());
    }
}
