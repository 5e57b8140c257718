//! The members of lists and dicts in a traced run.
//!
//! Each entry and each item carries its own event wherever it goes. So a read of `apps[0].image` leads straight to
//! the line that set that image, and to no other member of `apps`.

use std::rc::Rc;

use ken_source::Span;
use ken_source::provenance::{Cause, Digest, EventId, EventKind, Relation};
use rustc_hash::FxHashMap;

use super::access::position;
use super::tracer::Tracer;
use super::{Env, Vm};
use crate::Result;
use crate::ir::{Expr, LoopSlots};
use crate::trace::{digest, is_collection, origin_of};
use crate::value::{Entry, List, Op, Value};

/// The most members of one collection that are told what chose it. Each takes an event.
const MOST_TOLD: usize = 1024;

/// What an item is known by when a built-in has moved it: its value, or the address of a collection.
type Identity = (Digest, usize);

fn identity(item: &Value) -> Identity {
    let address = match item {
        Value::List(list) => Rc::as_ptr(list).addr(),
        Value::Dict(dict) => Rc::as_ptr(dict).addr(),
        _ => 0,
    };
    (digest(item), address)
}

impl Vm<'_> {
    /// Adds the value of `item` to `list`, with an event of its own.
    #[inline(never)]
    pub(super) fn push_traced(&mut self, list: &mut List, item: &Expr, env: Env) -> Result<()> {
        let mark = self.mark();
        list.push(self.eval(item, env)?);
        self.tracing(|tracer| tracer.close_item(mark, item.span, list));
        Ok(())
    }
}

impl Tracer {
    /// Gives `entry`, whose origin is still its place, the event of what was read since `mark`.
    #[inline(never)]
    pub fn close_entry(&mut self, mark: usize, entry: &mut Entry) {
        if entry.op != Op::Override {
            self.hand_down_choices(mark, &mut entry.value);
        }
        entry.origin = origin_of(self.close(mark, EventKind::Set, entry.origin.span(), &entry.value));
    }

    /// Gives the last item of `list` the event of what was read since `mark`.
    #[inline(never)]
    pub fn close_item(&mut self, mark: usize, span: Span, list: &mut List) {
        let Some(last) = list.len().checked_sub(1) else { return };
        let event = self.close(mark, EventKind::Set, span, &list[last]);
        list.notes.set_item_origin(last, origin_of(event));
    }

    /// Says that what was read since `mark` went into members of a new collection.
    pub fn built(&mut self, mark: usize) {
        self.since(mark).iter_mut().for_each(|cause| cause.is_inner = true);
    }

    /// Says that no member matters of the collections that were read since `mark`.
    pub fn pass_over_members(&mut self, mark: usize) {
        for cause in self.causes.iter_mut().skip(mark) {
            if cause.relation == Relation::Value && self.trace.provenance.event(cause.event).is_collection {
                cause.relation = Relation::Container;
            }
        }
    }

    /// Counts each member of `value` as read.
    #[inline(never)]
    pub fn read_members(&mut self, value: &Value) {
        let events: Vec<EventId> = match value {
            Value::List(list) => {
                (0..list.len()).filter_map(|at| self.trace.event_of_item(list, at)).collect()
            }
            Value::Dict(dict) => {
                let set = dict.entries().iter().filter(|entry| !entry.value.is_undefined());
                set.map(|entry| self.trace.event_of(entry.origin, &entry.value)).collect()
            }
            _ => Vec::new(),
        };
        self.causes.extend(events.into_iter().map(|event| Cause::inner(event, Relation::Value)));
    }

    /// The member at `key` was taken out of `base`, which was read since `mark`.
    pub fn selected(&mut self, mark: usize, base: &Value, key: &Value) {
        let member = match (base, key) {
            (Value::Dict(dict), Value::Str(key)) => dict
                .position(key)
                .map(|at| &dict.entries()[at])
                .filter(|entry| !entry.value.is_undefined() || self.trace.event_at(entry.origin).is_some())
                .map(|entry| self.trace.event_of(entry.origin, &entry.value)),
            (Value::List(list), Value::Int(index)) => {
                let item =
                    position(*index, list.len()).ok().and_then(|at| self.trace.event_of_item(list, at));
                if item.is_none() {
                    // An item without an event, as `split` gives, comes from whatever its list came from.
                    return;
                }
                item
            }
            _ => return,
        };
        let of_base = self.causes.split_off(mark.min(self.causes.len()));
        self.causes.extend(of_base.into_iter().filter(|cause| !cause.is_inner));
        self.recast(mark, Relation::Container);
        self.causes.extend(member.map(|member| Cause::new(member, Relation::Value)));
    }

    /// Starts a loop over `source`, which was read since `mark`. Its event waits in the first of the loop's slots.
    #[inline(never)]
    pub fn enter_loop(&mut self, mark: usize, span: Span, source: &Value, slot: usize) {
        let event = self.take(mark, EventKind::Link, span, source);
        self.causes.push(Cause::inner(event, Relation::Container));
        *self.slot(slot) = Some(event);
    }

    /// Gives a loop's variables their events for the member at `at` of `source`, whose event is `whole`.
    #[inline(never)]
    pub fn enter_round(&mut self, whole: EventId, source: &Value, at: usize, slots: LoopSlots, base: usize) {
        let container = Cause::new(whole, Relation::Container);
        let (key, member) = match source {
            Value::Dict(dict) => {
                let entry = &dict.entries()[at];
                let member = self.trace.event_of(entry.origin, &entry.value);
                (Some(self.key_of(entry, member, container)), Some(member))
            }
            Value::List(list) => (None, self.trace.event_of_item(list, at)),
            _ => (None, None),
        };
        *self.slot(base + slots.0 as usize) = key;
        if slots.1.is_some() || key.is_none() {
            let member = member.map_or(whole, |member| self.trace.derive(member, &[container]));
            *self.slot(base + slots.1.unwrap_or(slots.0) as usize) = Some(member);
        }
    }

    /// The event of the key of `entry`: what the key was computed from, or else the place where it stands.
    fn key_of(&mut self, entry: &Entry, member: EventId, container: Cause) -> EventId {
        let key = entry.key().clone().into();
        let provenance = &self.trace.provenance;
        // A member that was handed on has its earlier event, at the same place, as its first cause.
        let earlier = |event: &EventId| provenance.causes(*event).first().map(|cause| cause.event);
        let mut written = provenance.event(member).span;
        let mut causes = Vec::new();
        for id in std::iter::successors(Some(member), earlier) {
            let event = provenance.event(id);
            match event.kind {
                EventKind::Argument if event.span == written => causes.push(Cause::new(id, Relation::Value)),
                // The place of a decoded member is that of the call, and its first cause is in the file.
                EventKind::Data if event.span.end > event.span.start => written = event.span,
                _ if event.span == written => {
                    let keys = provenance.causes(id).iter().filter(|cause| cause.relation == Relation::Key);
                    causes.extend(keys.map(|cause| Cause::new(cause.event, Relation::Value)));
                    if causes.is_empty() {
                        continue;
                    }
                }
                _ => {}
            }
            break;
        }
        if causes.is_empty() {
            causes.push(Cause::new(self.trace.literal(EventKind::Data, written, &key), Relation::Value));
        }
        causes.push(container);
        self.trace.add(EventKind::Link, Span::NONE, &key, &causes, None)
    }

    /// Tells the members of `value`, which was read since `mark`, what has chosen it. That is needed before they
    /// are mixed with others: in `base | overlays[env]`, only some fields of the result depend on `env`.
    #[inline(never)]
    pub fn hand_down_choices(&mut self, mark: usize, value: &mut Value) {
        let causes = self.causes.get(mark..).unwrap_or_default();
        if is_collection(value) && self.trace.has_choice(causes) {
            let choice = self.trace.add(EventKind::Link, Span::NONE, value, causes, None);
            self.tell_members(value, Cause::new(choice, Relation::Container), &mut { MOST_TOLD });
        }
    }

    fn tell_members(&mut self, value: &mut Value, choice: Cause, room: &mut usize) {
        match value {
            Value::List(list) if list.len() <= *room => {
                *room -= list.len();
                let list = Rc::make_mut(list);
                for at in 0..list.len() {
                    if let Some(item) = self.trace.event_of_item(list, at) {
                        list.notes.set_item_origin(at, origin_of(self.trace.derive(item, &[choice])));
                    }
                }
            }
            Value::Dict(dict) if dict.len() <= *room => {
                *room -= dict.len();
                for entry in
                    Rc::make_mut(dict).entries_mut().iter_mut().filter(|entry| !entry.value.is_undefined())
                {
                    let member = self.trace.event_of(entry.origin, &entry.value);
                    entry.origin = origin_of(self.trace.derive(member, &[choice]));
                    // An observed resource is known by its very `metadata`, so that must not be copied.
                    let is_observed = entry.is_data && entry.key() == "metadata";
                    // A merge goes on into plain dicts, and mixes their members too.
                    if !is_observed && entry.value.as_dict().is_some_and(|inner| inner.instance.is_none()) {
                        self.tell_members(&mut entry.value, choice, room);
                    }
                }
            }
            _ => {}
        }
    }

    /// Gives the items of `result` the events that they have in `sources`, out of which they were sliced or sorted.
    #[inline(never)]
    pub fn inherit_items(&mut self, result: &mut Value, sources: &[Value]) {
        let Value::List(result) = result else { return };
        let mut events = FxHashMap::default();
        // `sum` joins a list of lists, and `zip` makes one.
        let inner = sources.iter().filter_map(Value::as_list).flatten();
        for source in sources.iter().chain(inner) {
            let Value::List(list) = source else { continue };
            for (at, item) in list.iter().enumerate() {
                if let Some(event) = self.trace.event_of_item(list, at) {
                    // Of two equal items, neither can be told from the other.
                    events.entry(identity(item)).and_modify(|known| *known = None).or_insert(Some(event));
                }
            }
        }
        let Some(result) = Rc::get_mut(result).filter(|_| !events.is_empty()) else { return };
        self.give_events(result, &events);
        for row in result.iter_mut() {
            if let Value::List(row) = row
                && let Some(row) = Rc::get_mut(row)
            {
                self.give_events(row, &events);
            }
        }
    }

    fn give_events(&self, list: &mut List, events: &FxHashMap<Identity, Option<EventId>>) {
        for at in 0..list.len() {
            if let Some(Some(event)) = events.get(&identity(&list[at]))
                && self.trace.event_of_item(list, at).is_none()
            {
                list.notes.set_item_origin(at, origin_of(*event));
            }
        }
    }
}
