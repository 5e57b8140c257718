//! The history of a run, kept only when it is asked for.

use std::num::NonZeroU32;
use std::sync::Arc;

use ken_source::provenance::{Cause, Digest, Event, EventId, EventKind, FieldId, Provenance, Relation};
use ken_source::{FieldPath, SourceMap, Span, Step};
use rustc_hash::FxHashMap;

use crate::output::{Document, Filter};
use crate::value::{List, Origin, Value};

/// How much a traced run keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Where each value came from.
    Places,
    /// Also the values on the way, what they replaced and the checks that they passed.
    History,
}

/// What a traced run has recorded. In such a run, an [`Origin`] may name an event in place of a source offset.
#[derive(Debug)]
pub struct Trace {
    pub provenance: Provenance,
    /// Absent at [`Depth::Places`].
    pub(crate) history: Option<History>,
    /// A literal has one event, however often it is evaluated.
    literals: FxHashMap<(u32, Digest), EventId>,
}

#[derive(Debug, Default)]
pub(crate) struct History {
    /// By the index of the event. A collection is not kept, and stands as `Undefined`.
    values: Vec<Value>,
    pub replaced: FxHashMap<EventId, Vec<EventId>>,
    pub checks: FxHashMap<EventId, Vec<Span>>,
}

/// Events count down from the top, where no source offset gets to.
pub(crate) fn origin_of(event: EventId) -> Origin {
    Origin(!event.0.get())
}

pub(crate) fn is_collection(value: &Value) -> bool {
    matches!(value, Value::List(_) | Value::Dict(_))
}

pub(crate) fn digest(value: &Value) -> Digest {
    match value {
        Value::None => Digest::NULL,
        Value::Bool(flag) => Digest::of_flag(*flag),
        Value::Int(number) => Digest::of_number(*number as f64),
        Value::Float(number) => Digest::of_number(*number),
        Value::Unit(unit) => Digest::of_number(unit.value()),
        Value::Str(text) => Digest::of_shared_text(text),
        _ => Digest::default(),
    }
}

impl Trace {
    pub(crate) fn new(depth: Depth, sources: Arc<SourceMap>) -> Trace {
        let history = (depth == Depth::History).then(History::default);
        Trace { provenance: Provenance::new(sources), history, literals: FxHashMap::default() }
    }

    /// The value of an event. It is `Undefined` for a collection, and for a default that was never worked out.
    pub fn value(&self, event: EventId) -> &Value {
        self.history.as_ref().map_or(&Value::Undefined, |history| &history.values[event.index()])
    }

    /// What an event took the place of, latest first.
    pub fn replaced(&self, event: EventId) -> &[EventId] {
        self.history.as_ref().and_then(|history| history.replaced.get(&event)).map_or(&[], Vec::as_slice)
    }

    /// The checks, assertions and declared types that an event's value passed.
    pub fn checks(&self, event: EventId) -> &[Span] {
        self.history.as_ref().and_then(|history| history.checks.get(&event)).map_or(&[], Vec::as_slice)
    }

    /// Adds the fields of `object`, to which `route` leads from `output`.
    pub fn add_object(&mut self, object: &Document, output: &Value, route: &FieldPath) -> FieldId {
        let mut holders = Vec::new();
        let mut reached = Some(output);
        for step in route.steps() {
            reached = match (reached, step) {
                (Some(Value::Dict(dict)), Step::Key(key)) => dict.entry(key).map(|entry| {
                    holders.extend(self.event_at(entry.origin));
                    &entry.value
                }),
                (Some(Value::List(list)), Step::Index(index)) => {
                    holders.extend(self.event_of_item(list, *index));
                    list.get(*index)
                }
                _ => None,
            };
        }
        let causes: Vec<_> =
            holders.into_iter().map(|holder| Cause::new(holder, Relation::Container)).collect();
        let event = self.add(EventKind::Link, Span::NONE, &object.value, &causes, None);
        let field = self.provenance.add_object(event);
        self.add_members(field, &object.value, object.filter.inside_dict());
        field
    }

    /// The value has been written before, so it is not nested beyond the limit.
    fn add_members(&mut self, field: FieldId, value: &Value, filter: Filter) {
        let mut members: Vec<(u32, EventId, &Value)> = match value {
            Value::Dict(dict) => {
                let shown = dict.entries().iter().filter(|entry| filter.shows(entry));
                shown
                    .map(|entry| {
                        (entry.key().key_hash(), self.event_of(entry.origin, &entry.value), &entry.value)
                    })
                    .collect()
            }
            Value::List(list) => {
                let whole = self.provenance.field(field).event;
                let shown = list.iter().enumerate().filter(|(_, item)| filter.shows_value(item));
                (0..)
                    .zip(shown)
                    .map(|(key, (position, item))| {
                        (key, self.event_of_item(list, position).unwrap_or(whole), item)
                    })
                    .collect()
            }
            _ => return,
        };
        members.sort_unstable_by_key(|(key, ..)| *key);
        self.provenance
            .add_members(field, members.iter().map(|(key, event, value)| (*key, *event, digest(value))));
        for (member, (_, _, value)) in self.provenance.members(field).zip(members) {
            self.add_members(member, value, filter);
        }
    }

    pub(crate) fn add(
        &mut self,
        kind: EventKind,
        span: Span,
        value: &Value,
        causes: &[Cause],
        under: Option<EventId>,
    ) -> EventId {
        let mut event = Event::new(kind, span, digest(value));
        event.under = under;
        event.is_collection = is_collection(value);
        event.is_chosen = event.is_collection && (under.is_some() || self.has_choice(causes));
        self.push(event, causes, if event.is_collection { &Value::Undefined } else { value })
    }

    pub(crate) fn push(&mut self, event: Event, causes: &[Cause], value: &Value) -> EventId {
        if let Some(history) = &mut self.history {
            history.values.push(value.clone());
        }
        self.provenance.add(event, causes.iter().copied())
    }

    /// An event at the place of `original` and with its value, which also has the causes `more`.
    pub(crate) fn derive(&mut self, original: EventId, more: &[Cause]) -> EventId {
        let mut event = *self.provenance.event(original);
        if !matches!(event.kind, EventKind::Set | EventKind::Default | EventKind::Merged) {
            event.kind = EventKind::Link;
        }
        event.readers = 0;
        event.is_chosen |= event.is_collection && self.has_choice(more);
        let causes = [&[Cause::new(original, Relation::Value)], more].concat();
        let derived = self.push(event, &causes, &self.value(original).clone());
        if let Some(history) = &mut self.history
            && let Some(replaced) = history.replaced.get(&original).cloned()
        {
            history.replaced.insert(derived, replaced);
        }
        derived
    }

    /// Whether a condition or a key has chosen the whole of a collection that has these causes.
    pub(crate) fn has_choice(&self, causes: &[Cause]) -> bool {
        causes.iter().filter(|cause| !cause.is_inner).any(|cause| match cause.relation {
            Relation::Choice | Relation::Key => true,
            Relation::Value | Relation::Container => self.provenance.event(cause.event).is_chosen,
        })
    }

    pub(crate) fn literal(&mut self, kind: EventKind, span: Span, value: &Value) -> EventId {
        let key = (span.start, digest(value));
        if let Some(known) = self.literals.get(&key) {
            return *known;
        }
        let event = self.add(kind, span, value, &[], None);
        self.literals.insert(key, event);
        event
    }

    /// The event behind an origin, unless that is a source offset.
    pub(crate) fn event_at(&self, origin: Origin) -> Option<EventId> {
        NonZeroU32::new(!origin.0).map(EventId).filter(|event| event.index() < self.provenance.ids().len())
    }

    /// The event of an entry. One that was set without running any code, as a constant default is, gets it now.
    pub(crate) fn event_of(&mut self, origin: Origin, value: &Value) -> EventId {
        self.event_at(origin).unwrap_or_else(|| self.literal(EventKind::Data, origin.span(), value))
    }

    /// The event of a list's item, if it has one and has not been changed since.
    pub(crate) fn event_of_item(&self, list: &List, position: usize) -> Option<EventId> {
        let event = self.event_at(list.notes.item_origin(position)?)?;
        (self.provenance.event(event).digest == digest(list.get(position)?)).then_some(event)
    }

    pub(crate) fn place(&self, origin: Origin) -> Span {
        self.event_at(origin).map_or(origin.span(), |event| self.provenance.event(event).span)
    }
}
