//! The rule that makes every program end: recursion must make progress, or end soon.
//!
//! Each call of a definition has a row of natural numbers, its measures. It makes progress if, against each earlier
//! call in its history, one of them is smaller. Otherwise it is stalled. In `f([1, 2]) → f([1]) → f([3])` the second
//! call makes progress, and the third is stalled. By Dickson's lemma an endless chain has endlessly many stalled
//! calls, so a limit on those ends it.
//!
//! A stack that is lower than the limit cannot break the rule. So nothing is measured until the stack is higher.
//! Then all the calls on it are judged, each once. Until then a re-entry only keeps its arguments. A first entry
//! keeps nothing, so that a helper can grow its argument in place, and the call after it is taken to be stalled.

mod measures;
mod sizes;

use std::rc::Rc;

use ken_source::{Diagnostic, Span};

use self::measures::Measures;
use self::sizes::Sizes;
use super::{Env, Scope, Vm};
use crate::ir::Recursion;
use crate::value::Value;
use crate::{Error, Limits, Meter, Result, codes};

/// How many stalled calls may be under way at once. This is part of the language, and no budget.
const MOST_STALLED: usize = 1000;

/// What a re-entry pays for keeping its frame, so that a runaway recursion spends its budget as fast as a loop.
const REENTRY_STEPS: usize = 8;

/// With this many stalled calls under way, a budget that runs out is put down to them.
const ENOUGH_TO_BLAME: usize = 4;

/// The calls that are under way, the outermost first.
#[derive(Default)]
pub struct CallStack {
    activations: Vec<Activation>,
    /// The frames of the re-entries, as they were on entry.
    frames: Vec<Option<Value>>,
    /// One for each of the first activations. The others have not been judged.
    verdicts: Vec<Verdict>,
    sizes: Sizes,
    /// Whether the error that is unwinding has already been looked at for a stalled recursion.
    is_unwinding: bool,
}

/// What is called.
#[derive(Clone, Copy)]
pub enum Callee {
    /// With how many closures deep it holds others.
    Lambda(u64),
    /// Its parameters and its config's values are the arguments.
    Schema,
}

struct Activation {
    /// Absent for a top-level statement, which has no part in the recursion that happened to read it.
    call: Option<Entered>,
    /// Where on the stack its definition was first entered. That is its own place if it clears all history.
    first: u32,
}

struct Entered {
    recursion: Rc<Recursion>,
    /// Where its frame starts in [`CallStack::frames`], if it is a re-entry.
    frame: usize,
    scope: Option<Rc<Scope>>,
    callee: Callee,
    span: Span,
    /// The place of the latest earlier call of the same definition.
    latest: Option<u32>,
}

/// What the rule makes of an activation.
#[derive(Default)]
struct Verdict {
    /// The place of the call before it in its history.
    previous: Option<usize>,
    /// Worked out only once there is a call to compare with.
    measures: Option<Measures>,
    /// How many calls are stalled, from the innermost top-level statement up to this one.
    stalled: usize,
    /// The places of the last of those, and of the call that it is no smaller than.
    last_stall: Option<[usize; 2]>,
    /// How many sizes were known before it was judged.
    known_sizes: usize,
}

impl CallStack {
    #[inline]
    fn pop(&mut self) {
        if let Some(Activation { call: Some(call), .. }) = self.activations.pop() {
            self.frames.truncate(call.frame);
        }
        if self.verdicts.len() > self.activations.len()
            && let Some(verdict) = self.verdicts.pop()
        {
            self.sizes.truncate(verdict.known_sizes);
        }
    }

    fn entered(&self, place: usize) -> Option<&Entered> {
        self.activations[place].call.as_ref()
    }

    fn measures(&self, place: usize) -> Option<&Measures> {
        self.verdicts[place].measures.as_ref()
    }

    /// The call before the one at `place` in its history. A first entry clears every history, and a re-entry
    /// clears those of the definitions that were first entered after it.
    fn previous(&self, place: usize) -> Option<usize> {
        let latest = self.entered(place)?.latest? as usize;
        let first = self.activations[place].first;
        let keeps_history = |between: usize| {
            let its_first = self.activations[between].first;
            its_first as usize != between && its_first > first
        };
        (latest + 1..place).all(keeps_history).then_some(latest)
    }

    /// The latest call, of `previous` and its history, against which none of `measures` is smaller.
    fn unbeaten(&self, measures: &Measures, previous: usize, meter: &mut Meter) -> Result<Option<usize>> {
        if self.measures(previous).is_some_and(|before| measures.beats_all_up_to(before)) {
            return Ok(None);
        }
        for earlier in std::iter::successors(Some(previous), |place| self.verdicts[*place].previous) {
            meter.tick()?;
            if self.measures(earlier).is_some_and(|then| !measures.beats(then)) {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    /// The last stalled call and the one that it is no smaller than, if at least `count` calls are stalled.
    fn stall_among(&self, count: usize) -> Option<[usize; 2]> {
        self.verdicts.last().filter(|verdict| verdict.stalled >= count)?.last_stall
    }
}

impl Vm<'_> {
    /// Runs a top-level statement, for which the calls that are under way do not count.
    pub(super) fn without_history<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let first = self.calls.activations.len() as u32;
        self.calls.activations.push(Activation { call: None, first });
        let result = run(self);
        self.calls.pop();
        result
    }

    /// Runs the body of a lambda or a schema, unless too many calls are stalled.
    #[inline]
    pub(super) fn with_progress<T>(
        &mut self,
        recursion: &Rc<Recursion>,
        callee: Callee,
        env: Env,
        span: Span,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let place = self.calls.activations.len() as u32;
        let before = recursion.on_stack.get();
        let first = before.map_or(place, |(first, _)| first);
        let call = Entered {
            recursion: Rc::clone(recursion),
            frame: self.calls.frames.len(),
            scope: env.scope.cloned(),
            callee,
            span,
            latest: before.map(|(_, latest)| latest),
        };
        self.calls.activations.push(Activation { call: Some(call), first });
        let mut allowed = Ok(());
        if before.is_some() {
            self.calls.frames.extend_from_slice(&self.slots[env.base..]);
            allowed = self.meter.steps(REENTRY_STEPS);
        }
        self.calls.is_unwinding = false;
        recursion.on_stack.set(Some((first, place)));
        if allowed.is_ok() && place as usize > MOST_STALLED {
            allowed = self.require_progress();
        }
        let result = allowed.and_then(|()| run(self)).map_err(|error| self.blame_recursion(error));
        recursion.on_stack.set(before);
        self.calls.pop();
        result
    }

    #[inline(never)]
    fn require_progress(&mut self) -> Result<()> {
        self.judge_all()?;
        let Some(stall) = self.calls.stall_among(MOST_STALLED + 1) else { return Ok(()) };
        let hint = format!("at most {MOST_STALLED} calls without progress may be under way at once");
        Err(with_advice(self.no_progress(stall).hint(hint)))
    }

    /// A recursion whose arguments double spends a budget long before it reaches the limit. A larger budget would
    /// not help, so the error is about the recursion.
    #[cold]
    fn blame_recursion(&mut self, error: Error) -> Error {
        if error.code != codes::BUDGET_EXCEEDED || std::mem::replace(&mut self.calls.is_unwinding, true) {
            return error;
        }
        let spent = std::mem::replace(&mut self.meter, Meter::new(Limits::default()));
        let judged = self.judge_all();
        self.meter = spent;
        let Some(stall) = judged.ok().and(self.calls.stall_among(ENOUGH_TO_BLAME)) else { return error };
        let mut blamed = self.no_progress(stall).hint(format!("during these calls, {}", error.message));
        blamed.hints.extend(error.hints);
        with_advice(blamed)
    }

    fn judge_all(&mut self) -> Result<()> {
        for place in self.calls.verdicts.len()..self.calls.activations.len() {
            let verdict = self.judge(place)?;
            self.calls.verdicts.push(verdict);
        }
        Ok(())
    }

    /// Judges the activation at `place`. All those before it have their verdicts.
    fn judge(&mut self, place: usize) -> Result<Verdict> {
        let mut verdict = Verdict { known_sizes: self.calls.sizes.count(), ..Verdict::default() };
        let Some(call) = self.calls.entered(place) else { return Ok(verdict) };
        self.meter.steps(call.latest.map_or(0, |latest| place - latest as usize))?;
        if let Some(caller) = self.calls.verdicts.last() {
            verdict.stalled = caller.stalled;
            verdict.last_stall = caller.last_stall;
        }
        let Some(previous) = self.calls.previous(place) else { return Ok(verdict) };
        if self.calls.entered(previous).is_some_and(|call| call.latest.is_none()) {
            verdict.stalled += 1;
            return Ok(verdict);
        }
        if self.calls.measures(previous).is_none() {
            self.calls.verdicts[previous].measures = Some(self.measure(previous)?);
        }
        let mut measures = self.measure(place)?;
        if let Some(earlier) = self.calls.unbeaten(&measures, previous, &mut self.meter)? {
            verdict.stalled += 1;
            verdict.last_stall = Some([place, earlier]);
        }
        if let Some(before) = self.calls.measures(previous) {
            measures.follow(before);
        }
        Ok(Verdict { previous: Some(previous), measures: Some(measures), ..verdict })
    }

    #[cold]
    fn no_progress(&self, [stalled, earlier]: [usize; 2]) -> Diagnostic {
        let name = self.calls.entered(stalled).map_or("", |call| &call.recursion.name);
        let mut error =
            Diagnostic::error(codes::NO_PROGRESS, format!("`{name}` calls itself without making progress"));
        for (place, role) in [(stalled, "this call"), (earlier, "is no smaller than this earlier call")] {
            if let Some(call) = self.calls.entered(place) {
                error = error.at(call.span, format!("{role}: {name}({})", self.shown_arguments(call)));
            }
        }
        error
    }

    /// A text may be a secret, so only its length is shown.
    fn shown_arguments(&self, call: &Entered) -> String {
        let arguments = call.recursion.arguments.iter().zip(self.arguments(call));
        let shown = arguments.filter(|(_, value)| !value.is_undefined()).map(|(name, value)| match value {
            Value::Str(text) => format!("{name} = <str of {} bytes>", text.len()),
            other => format!("{name} = {}", other.brief()),
        });
        shown.collect::<Vec<_>>().join(", ")
    }
}

fn with_advice(error: Diagnostic) -> Error {
    error
        .hint("if it should end, look for a cycle in the data or a missing base case")
        .hint("a call makes progress if it shrinks an argument, or moves an integer towards zero or up to a bound")
        .into()
}
