//! The numbers by which one call of a definition is smaller than another.

use ken_source::Str;
use smallvec::SmallVec;

use super::{Callee, Entered};
use crate::Result;
use crate::ir::Name;
use crate::value::Value;
use crate::vm::Vm;

const STEPS_PER_CALL: usize = 24;
const MOST_BOUNDS: usize = 100;

/// The measures of a call. The rows of all calls of one definition line up.
#[derive(Default)]
pub(super) struct Measures {
    own: Vec<u64>,
    /// The least of each measure over this call and its history.
    least: Vec<u64>,
}

impl Measures {
    /// Whether some measure is smaller than in `earlier`.
    pub fn beats(&self, earlier: &Measures) -> bool {
        any_smaller(&self.own, &earlier.own)
    }

    /// Whether one measure is smaller than in `previous` and in all of its history.
    pub fn beats_all_up_to(&self, previous: &Measures) -> bool {
        any_smaller(&self.own, &previous.least)
    }

    /// Takes `previous` and its history for the history of this call.
    pub fn follow(&mut self, previous: &Measures) {
        for (least, before) in self.least.iter_mut().zip(&previous.least) {
            *least = (*least).min(*before);
        }
    }
}

fn any_smaller(now: &[u64], then: &[u64]) -> bool {
    now.iter().zip(then).any(|(now, then)| now < then)
}

impl Vm<'_> {
    /// Measures the call at `place` on the stack.
    pub(super) fn measure(&mut self, place: usize) -> Result<Measures> {
        let Some(call) = self.calls.entered(place) else { return Ok(Measures::default()) };
        let arguments = self.arguments(call);
        let bounds = self.bounds(call, &arguments);
        let mut own = Vec::with_capacity(1 + arguments.len() * (2 + bounds.len()));
        own.push(match call.callee {
            Callee::Lambda(nesting) => nesting,
            // Giving an attribute that was left to its default is a step, as a count may start from that.
            Callee::Schema => arguments.iter().filter(|argument| argument.is_undefined()).count() as u64,
        });
        self.meter.steps(STEPS_PER_CALL + arguments.len() * bounds.len() / 8)?;
        for argument in &arguments {
            let number = if let Value::Int(number) = argument { Some(*number) } else { None };
            own.push(self.calls.sizes.of(argument, &mut self.meter)?);
            own.push(number.map_or(0, i64::unsigned_abs));
            own.extend(bounds.iter().map(|bound| number.zip(*bound).map_or(0, distance)));
        }
        self.meter.room_for(2 * place * size_of_val(own.as_slice()))?;
        Ok(Measures { least: own.clone(), own })
    }

    /// The arguments of a re-entry, as they came.
    pub(super) fn arguments(&self, call: &Entered) -> SmallVec<[Value; 4]> {
        let count = call.recursion.arguments.len();
        let Some(scope) = call.scope.as_ref().filter(|_| matches!(call.callee, Callee::Schema)) else {
            return self.calls.frames[call.frame..call.frame + count]
                .iter()
                .map(|slot| slot.clone().unwrap_or_default())
                .collect();
        };
        let states = scope.variables.borrow();
        let extras = scope.extras.borrow();
        let given = states.iter().zip(&scope.block.variables).map(|(state, variable)| match &state.given {
            Some(entry) => entry.value.clone(),
            None if variable.setters.is_empty() => state.value.clone().unwrap_or_default(),
            None => Value::Undefined,
        });
        given.chain([extras.clone().map(Value::from).unwrap_or_default()]).collect()
    }

    /// What an integer argument may count up to.
    fn bounds(&self, call: &Entered, arguments: &[Value]) -> SmallVec<[Option<i64>; 8]> {
        let named = call.recursion.bounds.iter().map(|(root, path)| self.peek(root, path, call));
        let mut bounds: SmallVec<_> = arguments.iter().map(as_bound).collect();
        bounds.extend(named.map(|value| as_bound(&value)));
        bounds.push(call.recursion.largest_literal);
        // A row grows with the square of this, so a schema with very many attributes has only its largest bound.
        if bounds.len() > MOST_BOUNDS {
            return [bounds.into_iter().max().flatten()].into_iter().collect();
        }
        bounds
    }

    /// What a variable of `call` holds, without running anything to find out.
    fn peek(&self, root: &Name, path: &[Str], call: &Entered) -> Value {
        let value = match root {
            Name::Local(slot) | Name::LocalOr(slot, _) => {
                self.calls.frames.get(call.frame + *slot as usize).cloned().flatten()
            }
            Name::Global(package, variable) => {
                self.packages.scope(*package).and_then(|scope| scope.peek(*variable))
            }
            Name::Attribute(variable, _) => call.scope.as_ref().and_then(|scope| scope.peek(*variable)),
            Name::Extra(..) | Name::Constant(_) => None,
        };
        let field = |value: Value, name: &Str| value.as_dict()?.lookup(name).cloned();
        value.and_then(|value| path.iter().try_fold(value, field)).unwrap_or_default()
    }
}

/// It counts to one past the bound, so that a loop may include its end.
fn distance((number, bound): (i64, i64)) -> u64 {
    if number > bound { 0 } else { bound.abs_diff(number).saturating_add(1) }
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
