//! Keeping a [`Trace`] while a program runs: the events of variables, parameters and entries.
//!
//! Each read pushes the event that made its value. An entry or a statement then takes what was pushed while
//! it ran as its causes.

use std::rc::{Rc, Weak};

use ken_source::provenance::{Cause, Digest, EventId, EventKind, Relation};
use ken_source::{Span, Str};
use rustc_hash::FxHashMap;

use super::Scope;
use super::scope::Progress;
use super::traced_inputs::Inputs;
use crate::ir::{Action, Lambda, Write};
use crate::trace::{Trace, is_collection, origin_of};
use crate::value::{Entry, Function, Op, Origin, Value};

pub struct Tracer {
    pub trace: Trace,
    /// What has been read, and is not yet part of an event.
    pub causes: Vec<Cause>,
    /// The last condition that was tested on the way here.
    pub under: Option<EventId>,
    pub call: CallEvents,
    pub inputs: Inputs,
    /// Beside the slots of the frames.
    slots: Vec<Option<EventId>>,
    /// The default that a schema's parameter has just taken.
    default: Option<EventId>,
    /// These hold on to what they are keyed by, so that no address is used twice.
    scopes: FxHashMap<*const Scope, (Weak<Scope>, ScopeEvents)>,
    captures: FxHashMap<*const Function, (Weak<Function>, Vec<Option<EventId>>)>,
}

/// The arguments of the call being made.
#[derive(Default)]
pub struct CallEvents {
    pub arguments: Vec<(Option<Str>, EventId)>,
    /// Whether the next lambda to run is the callee, and not one that a built-in calls.
    pub is_direct: bool,
}

#[derive(Default)]
struct ScopeEvents {
    nodes: FxHashMap<u32, EventId>,
    finals: FxHashMap<u32, EventId>,
}

/// What a later value does to an earlier one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Replace,
    /// As `+=` and a merge do.
    Add,
    /// As `earlier.field = later` does.
    SetMember,
}

impl Change {
    pub fn of_write(write: &Write) -> Change {
        match write.path.as_slice() {
            _ if write.replaces() => Change::Replace,
            [] => Change::Add,
            _ => Change::SetMember,
        }
    }

    fn of_entry(entry: &Entry) -> Change {
        if entry.op == Op::Override || !is_collection(&entry.value) { Change::Replace } else { Change::Add }
    }
}

impl Tracer {
    pub fn new(trace: Trace) -> Tracer {
        Tracer {
            trace,
            causes: Vec::new(),
            under: None,
            call: CallEvents::default(),
            inputs: Inputs::default(),
            slots: Vec::new(),
            default: None,
            scopes: FxHashMap::default(),
            captures: FxHashMap::default(),
        }
    }

    /// Whether the run keeps what values replaced. It must then run every statement, and release no value.
    pub fn keeps_history(&self) -> bool {
        self.trace.history.is_some()
    }

    /// What was read since `mark`.
    pub fn since(&mut self, mark: usize) -> &mut [Cause] {
        self.causes.get_mut(mark..).unwrap_or_default()
    }

    pub fn read(&mut self, event: EventId) {
        self.causes.push(Cause::new(event, Relation::Value));
    }

    /// Makes an event of all that was read since `mark`, and takes that away.
    #[inline(never)]
    pub fn take(&mut self, mark: usize, kind: EventKind, span: Span, value: &Value) -> EventId {
        let event =
            self.trace.add(kind, span, value, self.causes.get(mark..).unwrap_or_default(), self.under);
        self.causes.truncate(mark);
        event
    }

    /// As [`Tracer::take`], and the event counts as read.
    pub fn close(&mut self, mark: usize, kind: EventKind, span: Span, value: &Value) -> EventId {
        let event = self.take(mark, kind, span, value);
        self.read(event);
        event
    }

    /// Says that the values which were read since `mark` have this `relation` to the result.
    #[inline(never)]
    pub fn recast(&mut self, mark: usize, relation: Relation) {
        let values = self.since(mark).iter_mut().filter(|cause| cause.relation == Relation::Value);
        values.for_each(|cause| cause.relation = relation);
    }

    /// Says that the members of `value`, which was read since `mark`, do not matter, as when it is only tested.
    #[inline(never)]
    pub fn tested(&mut self, mark: usize, value: &Value) {
        if is_collection(value) {
            self.recast(mark, Relation::Container);
        }
    }

    /// `later`, as it is once it has changed `earlier`.
    fn after(&mut self, later: EventId, earlier: Option<EventId>, change: Change) -> EventId {
        const LONGEST_HISTORY: usize = 32;
        let Some(earlier) = earlier else { return later };
        let mut replaced = self.trace.replaced(later).to_vec();
        let event = if change != Change::Replace {
            self.sum(later, earlier, change)
        } else if self.keeps_history() {
            let place = |event: EventId| self.trace.provenance.event(event).span.start;
            for &old in [earlier].iter().chain(self.trace.replaced(earlier)) {
                if [later].iter().chain(&replaced).all(|known| place(*known) != place(old)) {
                    replaced.push(old);
                }
            }
            replaced.truncate(LONGEST_HISTORY);
            self.trace.derive(later, &[])
        } else {
            later
        };
        if let Some(history) = self.trace.history.as_mut().filter(|_| !replaced.is_empty()) {
            history.replaced.insert(event, replaced);
        }
        event
    }

    /// The event of a value that is more than `later`, which was added to it.
    fn sum(&mut self, later: EventId, earlier: EventId, change: Change) -> EventId {
        let before = *self.trace.provenance.event(earlier);
        let mut event = *self.trace.provenance.event(later);
        let is_same_collection = change == Change::SetMember;
        event.kind = EventKind::Merged;
        event.digest = Digest::default();
        event.under = None;
        event.readers = 0;
        event.is_collection |= before.is_collection;
        event.is_chosen = is_same_collection && before.is_chosen;
        let causes = [
            Cause::inner(later, Relation::Value),
            Cause { event: earlier, relation: Relation::Value, is_inner: !is_same_collection },
        ];
        self.trace.push(event, &causes, &Value::Undefined)
    }

    fn event_if_set(&mut self, entry: &Entry) -> Option<EventId> {
        (!entry.value.is_undefined()).then(|| self.trace.event_of(entry.origin, &entry.value))
    }

    /// The origin of an entry that `later` is about to be merged into.
    #[inline(never)]
    pub fn merged(&mut self, earlier: &Entry, later: &Entry) -> Origin {
        let before = self.event_if_set(earlier);
        let now = self.trace.event_of(later.origin, &later.value);
        origin_of(self.after(now, before, Change::of_entry(later)))
    }

    /// The origin of an entry that an assignment, whose right side is the event at `written`, is about to change.
    #[inline(never)]
    pub fn written(&mut self, earlier: &Entry, written: Span, change: Change) -> Origin {
        let before = self.event_if_set(earlier);
        let now = self.trace.event_at(written.into());
        now.map_or(written.into(), |now| origin_of(self.after(now, before, change)))
    }

    pub fn slot(&mut self, slot: usize) -> &mut Option<EventId> {
        self.slots.resize(self.slots.len().max(slot + 1), None);
        &mut self.slots[slot]
    }

    /// A lambda's assignment, whose right side is the event at `written`.
    #[inline(never)]
    pub fn stored(&mut self, slot: usize, written: Span, was_set: bool, change: Change) -> Option<EventId> {
        let before = self.slot(slot).filter(|_| was_set);
        *self.slot(slot) = self.trace.event_at(written.into()).map(|now| self.after(now, before, change));
        *self.slot(slot)
    }

    pub fn captured(&mut self, function: &Rc<Function>, code: &Lambda, base: usize) {
        if !code.captures.is_empty() {
            let events = code.captures.iter().map(|(outer, _)| *self.slot(base + *outer as usize)).collect();
            self.captures.insert(Rc::as_ptr(function), (Rc::downgrade(function), events));
        }
    }

    /// The event of the argument for a parameter. When a built-in makes the call, it is all of its arguments.
    pub fn argument(&mut self, position: usize, name: &str) -> Option<EventId> {
        let CallEvents { arguments, is_direct } = &self.call;
        if *is_direct {
            let positional = arguments.get(position).filter(|(given, _)| given.is_none());
            let named = || arguments.iter().find(|(given, _)| given.as_deref() == Some(name));
            return positional.or_else(named).map(|(_, event)| *event);
        }
        let causes: Vec<_> = arguments.iter().map(|(_, event)| Cause::new(*event, Relation::Value)).collect();
        Some(self.trace.add(EventKind::Link, Span::NONE, &Value::Undefined, &causes, None))
    }

    #[inline(never)]
    pub fn entered(&mut self, function: &Rc<Function>, code: &Lambda, base: usize) {
        self.slots.truncate(base);
        let captured = self.captures.get(&Rc::as_ptr(function)).map(|(_, events)| events.clone());
        for ((_, slot), event) in code.captures.iter().zip(captured.unwrap_or_default()) {
            *self.slot(base + *slot as usize) = event;
        }
        for (position, param) in code.params.iter().enumerate() {
            *self.slot(base + position) = self.argument(position, &param.name);
        }
    }

    /// A parameter has taken its default, which was read since `mark`. A lambda's has a `slot`.
    #[inline(never)]
    pub fn defaulted(&mut self, mark: usize, slot: Option<usize>, span: Span, value: &Value) {
        let event = Some(self.take(mark, EventKind::Default, span, value));
        match slot {
            Some(slot) => *self.slot(slot) = event,
            None => self.default = event,
        }
    }

    fn events_of(&mut self, scope: &Rc<Scope>) -> &mut ScopeEvents {
        let fresh = || (Rc::downgrade(scope), ScopeEvents::default());
        &mut self.scopes.entry(Rc::as_ptr(scope)).or_insert_with(fresh).1
    }

    /// An instance is made. Only a closure can still read its scope.
    #[inline(never)]
    pub fn left(&mut self, scope: &Rc<Scope>) {
        if !scope.captured.get() {
            self.scopes.remove(&Rc::as_ptr(scope));
        }
    }

    /// The condition that let a node run, or kept it from running.
    pub fn guard_of(&mut self, scope: &Rc<Scope>, mut node: u32) -> Option<EventId> {
        loop {
            node = scope.block.nodes[node as usize].guard?.node;
            if let Some(condition) = self.events_of(scope).nodes.get(&node) {
                return Some(*condition);
            }
        }
    }

    pub fn decided(&mut self, scope: &Rc<Scope>, node: u32) {
        let condition = self.under;
        self.events_of(scope).nodes.extend(condition.map(|condition| (node, condition)));
    }

    #[inline(never)]
    pub fn parameter(&mut self, scope: &Rc<Scope>, variable: u32, position: usize, name: &Str) {
        let given = if self.call.is_direct { self.argument(position, name) } else { None };
        let event = self.default.take().or(given);
        self.events_of(scope).finals.extend(event.map(|event| (variable, event)));
    }

    /// A statement of a package or a schema, whose right side is the event at `written`.
    #[inline(never)]
    pub fn set(&mut self, scope: &Rc<Scope>, variable: u32, node: u32, written: Span, change: Change) {
        let Some(now) = self.trace.event_at(written.into()) else { return };
        if !scope.is_package {
            self.trace.provenance.event_mut(now).kind = EventKind::Default;
        }
        let before = self.last_set(scope, variable, node);
        let event = self.after(now, before, change);
        self.events_of(scope).nodes.insert(node, event);
    }

    fn last_set(&mut self, scope: &Rc<Scope>, variable: u32, before: u32) -> Option<EventId> {
        let setters = &scope.block.variables[variable as usize].setters;
        let earlier = &setters[..setters.partition_point(|setter| *setter < before)];
        let events = self.events_of(scope);
        earlier.iter().rev().find_map(|setter| events.nodes.get(setter).copied())
    }

    /// The event of the value that a read of the variable now sees.
    #[inline(never)]
    pub fn variable(&mut self, scope: &Rc<Scope>, variable: u32) -> Option<EventId> {
        if let Some(known) = self.events_of(scope).finals.get(&variable) {
            return Some(*known);
        }
        let is_final = scope.is_final(variable);
        let mut event = self.last_set(scope, variable, if is_final { u32::MAX } else { scope.current.get() });
        let (given, is_fixed) = scope.variable(variable, |state| (state.given.clone(), state.fixed));
        if let Some(given) = given.filter(|given| is_fixed || !given.value.is_nullish()) {
            let change = Change::of_entry(&given);
            let default =
                event.or_else(|| self.unused_default(scope, variable).filter(|_| change == Change::Replace));
            let now = self.trace.event_of(given.origin, &given.value);
            event = Some(self.after(now, default, change));
        } else if let Some(set) = event.filter(|_| is_final) {
            let passed_over = self.passed_over(scope, variable);
            if !passed_over.is_empty() {
                event = Some(self.trace.derive(set, &passed_over));
            }
        }
        self.events_of(scope).finals.extend(event.filter(|_| is_final).map(|event| (variable, event)));
        event
    }

    /// The default of an attribute that the config has set, so that it never ran.
    fn unused_default(&mut self, scope: &Scope, variable: u32) -> Option<EventId> {
        self.trace.history.as_ref()?;
        let setters = &scope.block.variables[variable as usize].setters;
        let mut nodes = setters.iter().rev().map(|setter| &scope.block.nodes[*setter as usize]);
        let node = nodes.find(|node| node.guard.is_none() && matches!(node.action, Action::Set(..)))?;
        Some(self.trace.add(EventKind::Default, node.span, &Value::Undefined, &[], None))
    }

    /// The conditions that kept a variable's last statements from running. They explain its value as much as the
    /// statement that did run.
    fn passed_over(&mut self, scope: &Rc<Scope>, variable: u32) -> Vec<Cause> {
        let setters = scope.block.variables[variable as usize].setters.iter().rev();
        let skipped = setters.take_while(|setter| matches!(scope.progress(**setter), Progress::Skipped));
        let cause = |setter: &u32| {
            let action = &scope.block.nodes[*setter as usize].action;
            let is_inner = !matches!(action, Action::Set(_, write) if write.replaces());
            Some(Cause { event: self.guard_of(scope, *setter)?, relation: Relation::Choice, is_inner })
        };
        skipped.filter_map(cause).collect()
    }

    /// Notes that the value of `event` passed the check or the declared type at `span`.
    pub fn checked(&mut self, event: EventId, span: Span) {
        if let Some(history) = &mut self.trace.history {
            let checks = history.checks.entry(event).or_default();
            if !checks.contains(&span) {
                checks.push(span);
            }
        }
    }

    /// Notes that what was read since `mark` passed the check at `span`.
    #[inline(never)]
    pub fn passed(&mut self, mark: usize, span: Span) {
        let mut read = self.causes.split_off(mark.min(self.causes.len()));
        while let Some(cause) = read.pop().filter(|_| self.keeps_history()) {
            let event = self.trace.provenance.event(cause.event);
            let is_part_of_check = matches!(event.kind, EventKind::Condition | EventKind::Link)
                && event.span.start >= span.start
                && event.span.end <= span.end;
            if is_part_of_check {
                let inside = self.trace.provenance.causes(cause.event).iter();
                read.extend(inside.filter(|cause| cause.relation != Relation::Choice));
            } else {
                self.checked(cause.event, span);
            }
        }
    }
}
