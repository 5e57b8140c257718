//! The rule that makes every program end: recursion must make progress.
//!
//! Each call of a definition has a row of natural numbers, its measures. Against each earlier call that is
//! still in its history, at least one must be smaller. By Dickson's lemma no endless chain can do that.

use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};
use smallvec::SmallVec;

use super::{Env, Scope, Vm};
use crate::ir::{Name, Recursion};
use crate::value::Value;
use crate::{Error, Result, codes};

/// In steps.
const COST_OF_MEASURING: usize = 24;

/// A call that is under way.
pub struct Activation {
    /// Absent for a top-level statement, which has no part in the recursion that happened to read it.
    call: Option<Entered>,
    /// Where on the stack its definition was first entered. That is its own place if it clears all history.
    first: u32,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// With how many closures deep it holds others.
    Lambda(u64),
    /// Its parameters and its config's values are the arguments.
    Schema,
}

struct Entered {
    recursion: Rc<Recursion>,
    base: usize,
    scope: Option<Rc<Scope>>,
    callee: Callee,
    span: Span,
    /// The call before it in its history.
    previous: Option<u32>,
    /// Worked out only once there is a call to compare with.
    measured: Option<Measured>,
}

/// Two rows of one length, in one allocation.
struct Measured(Vec<u64>);

impl Measured {
    /// The arguments' sizes come first.
    fn measures(&self) -> &[u64] {
        &self.0[..self.0.len() / 2]
    }

    /// The least of each measure over this call and its history.
    fn least(&self) -> &[u64] {
        &self.0[self.0.len() / 2..]
    }
}

impl Vm<'_> {
    pub(super) fn without_history<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.calls.push(Activation { call: None, first: self.calls.len() as u32 });
        let result = run(self);
        self.calls.pop();
        result
    }

    #[inline]
    pub(super) fn with_progress<T>(
        &mut self,
        recursion: &Rc<Recursion>,
        callee: Callee,
        env: Env,
        span: Span,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (place, before) = (self.calls.len() as u32, recursion.on_stack.get());
        let first = before.map_or(place, |(first, _)| first);
        // A first entry clears every history, and a re-entry those of the definitions first entered after it.
        let previous = before.map(|(_, latest)| latest).filter(|latest| {
            let mut since = (*latest + 1..).zip(&self.calls[*latest as usize + 1..]);
            since.all(|(place, other)| other.first != place && other.first > first)
        });
        let call = Entered {
            recursion: Rc::clone(recursion),
            base: env.base,
            scope: env.scope.cloned(),
            callee,
            span,
            previous,
            measured: None,
        };
        self.calls.push(Activation { call: Some(call), first });
        recursion.on_stack.set(Some((first, place)));
        let result = previous
            .map_or(Ok(()), |previous| self.require_progress(place, previous))
            .and_then(|()| run(self));
        recursion.on_stack.set(before);
        self.calls.pop();
        result
    }

    fn entered(&self, place: u32) -> Option<&Entered> {
        self.calls[place as usize].call.as_ref()
    }

    fn measured(&self, place: u32) -> Option<&Measured> {
        self.entered(place)?.measured.as_ref()
    }

    #[inline(never)]
    fn require_progress(&mut self, place: u32, previous: u32) -> Result<()> {
        self.meter.steps(COST_OF_MEASURING + (place - previous) as usize)?;
        if self.measured(previous).is_none() {
            self.measure(previous, None)?;
        }
        self.measure(place, Some(previous))?;
        let Some(now) = self.measured(place) else { return Ok(()) };
        let falls_below = |row: &[u64]| now.measures().iter().zip(row).any(|(now, then)| now < then);
        if self.measured(previous).is_some_and(|before| falls_below(before.least())) {
            return Ok(());
        }
        let mut compared = 0;
        let mut history = std::iter::successors(Some(previous), |earlier| self.entered(*earlier)?.previous)
            .inspect(|_| compared += 1);
        match history
            .find(|earlier| self.measured(*earlier).is_some_and(|then| !falls_below(then.measures())))
        {
            Some(earlier) => Err(self.no_progress(place, earlier)),
            None => self.meter.steps(compared),
        }
    }

    fn arguments(&self, call: &Entered) -> SmallVec<[Value; 4]> {
        let count = call.recursion.arguments.len();
        let Some(scope) = call.scope.as_ref().filter(|_| matches!(call.callee, Callee::Schema)) else {
            return self.slots[call.base..call.base + count]
                .iter()
                .map(|slot| slot.clone().unwrap_or_default())
                .collect();
        };
        let (states, extras) = (scope.variables.borrow(), scope.extras.borrow());
        let given = states.iter().zip(&scope.block.variables).map(|(state, variable)| match &state.given {
            Some(entry) => entry.value.clone(),
            None if variable.setters.is_empty() => state.value.clone().unwrap_or_default(),
            None => Value::Undefined,
        });
        given.chain([extras.clone().map(Value::from).unwrap_or_default()]).collect()
    }

    fn measure(&mut self, place: u32, previous: Option<u32>) -> Result<()> {
        let Some(call) = self.entered(place) else { return Ok(()) };
        let arguments = self.arguments(call);
        let own_measure = match call.callee {
            Callee::Lambda(nesting) => nesting,
            // Giving an attribute that was left to its default is a step, as a count may start from that.
            Callee::Schema => arguments.iter().filter(|argument| argument.is_undefined()).count() as u64,
        };
        let env = Env { base: call.base, scope: call.scope.as_ref() };
        let named = call.recursion.bounds.iter().map(|(root, path)| self.peek(root, path, env));
        let mut bounds: SmallVec<[Option<i64>; 8]> = arguments.iter().map(as_bound).collect();
        bounds.extend(named.map(|value| as_bound(&value)));
        bounds.push(call.recursion.largest_literal);
        let earlier = previous.and_then(|previous| {
            Some((self.arguments(self.entered(previous)?), self.measured(previous)?.measures()))
        });
        // An argument that is passed on as it is needs no second count.
        let known: SmallVec<[Option<u64>; 4]> = (0..arguments.len())
            .map(|at| {
                earlier
                    .as_ref()
                    .filter(|(values, _)| values[at].is_same_collection(&arguments[at]))
                    .map(|(_, sizes)| sizes[at])
            })
            .collect();
        drop(earlier);
        // Rows must line up, so a schema with very many attributes has all their bounds as one.
        if bounds.len() > 100 {
            bounds = [bounds.iter().copied().max().flatten()].into_iter().collect();
        }

        let length = 1 + arguments.len() * (2 + bounds.len());
        let mut measures = Vec::with_capacity(2 * length);
        for (argument, known) in arguments.iter().zip(known) {
            measures.push(known.map_or_else(|| self.size(argument), Ok)?);
        }
        measures.push(own_measure);
        self.meter.steps(arguments.len() * bounds.len() / 8)?;
        for argument in &arguments {
            let number = if let Value::Int(number) = argument { Some(*number) } else { None };
            measures.push(number.map_or(0, i64::unsigned_abs));
            // One past the bound, so that a loop may include its end.
            let distance = |(number, bound): (i64, i64)| {
                if number > bound { 0 } else { bound.abs_diff(number).saturating_add(1) }
            };
            measures.extend(bounds.iter().map(|bound| number.zip(*bound).map_or(0, distance)));
        }
        measures.extend_from_within(..);
        if let Some(before) = previous.and_then(|previous| self.measured(previous)) {
            let least = measures[length..].iter_mut().zip(before.least());
            least.for_each(|(now, before)| *now = (*now).min(*before));
        }
        self.meter.room_for(self.calls.len() * size_of_val(measures.as_slice()))?;
        if let Some(call) = &mut self.calls[place as usize].call {
            call.measured = Some(Measured(measures));
        }
        Ok(())
    }

    /// What a variable holds now, without running anything to find out.
    fn peek(&self, root: &Name, path: &[Str], env: Env) -> Value {
        let value = match root {
            Name::Local(slot) | Name::LocalOr(slot, _) => {
                self.slots.get(env.base + *slot as usize).cloned().flatten()
            }
            Name::Global(package, variable) => {
                self.packages.scope(*package).and_then(|scope| scope.peek(*variable))
            }
            Name::Attribute(variable, _) => env.scope.and_then(|scope| scope.peek(*variable)),
            Name::Extra(..) | Name::Constant(_) => None,
        };
        let field = |value: Value, name: &Str| value.as_dict()?.lookup(name).cloned();
        value.and_then(|value| path.iter().try_fold(value, field)).unwrap_or_default()
    }

    /// Nodes, plus the bytes of strings and keys.
    fn size<'v>(&mut self, value: &'v Value) -> Result<u64> {
        let (mut size, mut waiting) = (0, SmallVec::<[&Value; 16]>::new());
        let mut add = |part: &'v Value, waiting: &mut SmallVec<_>| match part {
            Value::Str(text) => size += 1 + text.len() as u64,
            Value::List(_) | Value::Dict(_) => {
                size += 1;
                waiting.push(part);
            }
            Value::Function(function) => size += 1 + function.nesting(),
            _ => size += 1,
        };
        if !value.is_undefined() {
            add(value, &mut waiting);
        }
        let mut key_bytes = 0;
        while let Some(collection) = waiting.pop() {
            let items = collection.as_list().unwrap_or_default();
            let entries = collection.as_dict().map_or(&[][..], |dict| dict.entries());
            key_bytes += entries.iter().map(|entry| entry.key().len() as u64).sum::<u64>();
            self.meter.steps(1 + (items.len() + entries.len()) / 4)?;
            items
                .iter()
                .chain(entries.iter().map(|entry| &entry.value))
                .for_each(|part| add(part, &mut waiting));
        }
        Ok(size + key_bytes)
    }

    #[cold]
    fn no_progress(&self, place: u32, earlier: u32) -> Error {
        let name = self.entered(place).map_or("", |call| &call.recursion.name);
        let mut error =
            Diagnostic::error(codes::NO_PROGRESS, format!("`{name}` calls itself without making progress"));
        for (call, role) in [(place, "this call"), (earlier, "is no smaller than this earlier call")] {
            let Some(call) = self.entered(call) else { continue };
            let shown = call
                .recursion
                .arguments
                .iter()
                .zip(self.arguments(call))
                .filter(|(_, value)| !value.is_undefined());
            let shown = shown.map(|(name, value)| match value {
                Value::Str(text) => format!("{name} = <str of {} bytes>", text.len()),
                other => format!("{name} = {}", other.brief()),
            });
            error = error.at(call.span, format!("{role}: {name}({})", shown.collect::<Vec<_>>().join(", ")));
        }
        let error =
            error.hint("each call must shrink an argument, or move an integer towards zero or up to a bound");
        error.hint("to repeat something, use a comprehension or `reduce`").into()
    }
}

fn as_bound(value: &Value) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        Value::Str(text) => Some(text.len() as i64),
        Value::List(list) => Some(list.len() as i64),
        Value::Dict(dict) => Some(dict.len() as i64),
        _ => None,
    }
}
