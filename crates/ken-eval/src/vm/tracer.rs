//! Keeping a [`Trace`] while a program runs.
//!
//! Each read pushes the event that made its value. An entry or a statement then takes what was pushed while
//! it ran as its causes.

use std::rc::Rc;

use ken_source::{Span, Str};
use rustc_hash::FxHashMap;

use super::Scope;
use super::scope::Progress;
use crate::ir::{Action, Lambda};
use crate::trace::{Event, EventId, EventKind, Trace};
use crate::value::{Entry, Function, Op, Origin, Value};

#[derive(Default)]
pub struct Tracer {
    pub trace: Trace,
    pub causes: Vec<EventId>,
    pub under: Option<EventId>,
    /// Beside the slots of the frames.
    slots: Vec<Option<EventId>>,
    /// The arguments of the call being made, and whether the next lambda to run is its callee.
    pub arguments: (Vec<(Option<Str>, EventId)>, bool),
    /// These hold on to what they are keyed by, so that no address is used twice.
    scopes: FxHashMap<*const Scope, (Rc<Scope>, ScopeEvents)>,
    captures: FxHashMap<*const Function, (Rc<Function>, Vec<Option<EventId>>)>,
}

#[derive(Default)]
struct ScopeEvents {
    nodes: FxHashMap<u32, EventId>,
    finals: FxHashMap<u32, EventId>,
}

fn is_collection(value: &Value) -> bool {
    matches!(value, Value::List(_) | Value::Dict(_))
}

impl Tracer {
    fn add(&mut self, event: Event) -> EventId {
        self.trace.events.push(event);
        EventId(self.trace.events.len() as u32 - 1)
    }

    fn add_plain(&mut self, kind: EventKind, span: Span, value: Option<&Value>) -> EventId {
        let value = value.filter(|value| !is_collection(value)).cloned();
        self.add(Event {
            kind,
            span,
            value,
            causes: Vec::new(),
            under: None,
            replaced: Vec::new(),
            checks: Vec::new(),
        })
    }

    fn edit(&mut self, id: EventId) -> &mut Event {
        &mut self.trace.events[id.0 as usize]
    }

    /// Makes an event of all that was read since `mark`, and pushes it in their place.
    pub fn close(&mut self, mark: usize, kind: EventKind, span: Span, value: &Value) -> EventId {
        let (mut causes, under) = (self.causes.split_off(mark.min(self.causes.len())), self.under);
        causes.dedup();
        let id = self.add_plain(kind, span, Some(value));
        (self.edit(id).causes, self.edit(id).under) = (causes, under);
        self.causes.push(id);
        id
    }

    /// The event of an entry, made now if the entry is a constant.
    pub fn event_of(&mut self, origin: Origin, value: &Value) -> EventId {
        self.trace
            .event_at(origin)
            .unwrap_or_else(|| self.add_plain(EventKind::Set, origin.span(), Some(value)))
    }

    /// `later`, as it is once it has replaced `earlier` or has been added to it.
    fn after(&mut self, later: EventId, earlier: Option<EventId>, replaces: bool) -> EventId {
        const LONGEST_HISTORY: usize = 32;
        let mut event = self.trace.event(later).clone();
        if let Some(earlier) = earlier {
            let history = [earlier].into_iter().chain(self.trace.event(earlier).replaced.iter().copied());
            let place = |id: &EventId| self.trace.event(*id).span.start;
            let is_new = |id: &EventId| {
                place(id) != event.span.start && event.replaced.iter().all(|known| place(known) != place(id))
            };
            let new: Vec<EventId> = history.filter(is_new).take(LONGEST_HISTORY).collect();
            if replaces {
                event.replaced.extend(new);
            } else {
                // What it holds now is more than what was added.
                event.causes.push(earlier);
                event.value = None;
            }
            event.replaced.truncate(LONGEST_HISTORY);
        }
        self.add(event)
    }

    /// The origin of an entry that `later` is about to be merged into.
    pub fn merged(&mut self, earlier: &Entry, later: &Entry) -> Origin {
        let before = (!earlier.value.is_undefined()).then(|| self.event_of(earlier.origin, &earlier.value));
        let now = self.event_of(later.origin, &later.value);
        self.after(now, before, later.op == Op::Override || !is_collection(&later.value)).origin()
    }

    /// The origin of an entry that an assignment, whose right side is the event at `written`, is about to change.
    pub fn written(&mut self, earlier: &Entry, written: Span, replaces: bool) -> Origin {
        let before = (!earlier.value.is_undefined()).then(|| self.event_of(earlier.origin, &earlier.value));
        self.trace
            .event_at(written.into())
            .map_or(written.into(), |now| self.after(now, before, replaces).origin())
    }

    pub fn slot(&mut self, slot: usize) -> &mut Option<EventId> {
        self.slots.resize(self.slots.len().max(slot + 1), None);
        &mut self.slots[slot]
    }

    /// A lambda's assignment, whose right side is the event at `written`.
    pub fn stored(&mut self, slot: usize, written: Span, was_set: bool, replaces: bool) -> Option<EventId> {
        let before = self.slot(slot).filter(|_| was_set);
        *self.slot(slot) = self.trace.event_at(written.into()).map(|now| self.after(now, before, replaces));
        *self.slot(slot)
    }

    pub fn captured(&mut self, function: &Rc<Function>, code: &Lambda, base: usize) {
        let events = code.captures.iter().map(|(outer, _)| *self.slot(base + *outer as usize)).collect();
        self.captures.insert(Rc::as_ptr(function), (Rc::clone(function), events));
    }

    /// The event of the argument for a parameter. When a built-in makes the call, it is all of its arguments.
    pub fn argument(&mut self, position: usize, name: &Str) -> Option<EventId> {
        let (arguments, is_direct) = &self.arguments;
        if *is_direct {
            let positional = arguments.get(position).filter(|(given, _)| given.is_none());
            return positional
                .or_else(|| arguments.iter().find(|(given, _)| given.as_ref() == Some(name)))
                .map(|(_, id)| *id);
        }
        let causes = arguments.iter().map(|(_, id)| *id).collect();
        let id = self.add_plain(EventKind::Link, Span::NONE, None);
        self.edit(id).causes = causes;
        Some(id)
    }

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

    fn events_of(&mut self, scope: &Rc<Scope>) -> &mut ScopeEvents {
        &mut self
            .scopes
            .entry(Rc::as_ptr(scope))
            .or_insert_with(|| (Rc::clone(scope), ScopeEvents::default()))
            .1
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

    pub fn parameter(&mut self, scope: &Rc<Scope>, variable: u32, position: usize, name: &Str) {
        let event = if self.arguments.1 { self.argument(position, name) } else { None };
        self.events_of(scope).finals.extend(event.map(|event| (variable, event)));
    }

    /// A statement of a package or a schema, whose right side is the event at `written`.
    pub fn set(&mut self, scope: &Rc<Scope>, variable: u32, node: u32, written: Span, replaces: bool) {
        let Some(now) = self.trace.event_at(written.into()) else { return };
        let before = self.last_set(scope, variable, node);
        let event = self.after(now, before, replaces);
        if !scope.is_package {
            self.edit(event).kind = EventKind::Default;
        }
        self.events_of(scope).nodes.insert(node, event);
    }

    fn last_set(&mut self, scope: &Rc<Scope>, variable: u32, before: u32) -> Option<EventId> {
        let setters = &scope.block.variables[variable as usize].setters;
        let earlier = &setters[..setters.partition_point(|setter| *setter < before)];
        let events = self.events_of(scope);
        earlier.iter().rev().find_map(|setter| events.nodes.get(setter).copied())
    }

    /// The event of the value that a read of the variable now sees.
    pub fn variable(&mut self, scope: &Rc<Scope>, variable: u32) -> Option<EventId> {
        if let Some(known) = self.events_of(scope).finals.get(&variable) {
            return Some(*known);
        }
        let is_final = scope.is_final(variable);
        let setters = &scope.block.variables[variable as usize].setters;
        let mut event = self.last_set(scope, variable, if is_final { u32::MAX } else { scope.current.get() });
        let (given, is_fixed) = scope.variable(variable, |state| (state.given.clone(), state.fixed));
        if let Some(given) = given.filter(|given| is_fixed || !given.value.is_nullish()) {
            let nodes = setters.iter().rev().map(|setter| &scope.block.nodes[*setter as usize]);
            let unused =
                nodes.filter(|node| node.guard.is_none()).find(|node| matches!(node.action, Action::Set(..)));
            let default =
                event.or_else(|| unused.map(|node| self.add_plain(EventKind::Default, node.span, None)));
            let now = self.event_of(given.origin, &given.value);
            event = Some(self.after(now, default, given.op == Op::Override || !is_collection(&given.value)));
        } else if let Some(set) = event.filter(|_| is_final) {
            // A later statement that was passed over explains the value as much as the one that ran.
            let passed_over = setters
                .iter()
                .rev()
                .take_while(|setter| matches!(scope.progress(**setter), Progress::Skipped));
            let conditions: Vec<EventId> =
                passed_over.filter_map(|setter| self.guard_of(scope, *setter)).collect();
            self.edit(set).causes.extend(conditions);
        }
        self.events_of(scope).finals.extend(event.filter(|_| is_final).map(|event| (variable, event)));
        event
    }

    pub fn typed(&mut self, event: EventId, declaration: Option<Span>) {
        let checks = &mut self.edit(event).checks;
        checks.extend(declaration.filter(|span| !checks.contains(span)));
    }

    /// Notes that what was read since `mark` passed the check at `span`.
    pub fn passed(&mut self, mark: usize, span: Span) {
        let mut read = self.causes.split_off(mark.min(self.causes.len()));
        while let Some(id) = read.pop() {
            let event = self.edit(id);
            match event.kind {
                EventKind::Condition | EventKind::Link
                    if event.span.start >= span.start && event.span.end <= span.end =>
                {
                    read.append(&mut event.causes);
                }
                _ if !event.checks.contains(&span) => event.checks.push(span),
                _ => {}
            }
        }
    }
}
