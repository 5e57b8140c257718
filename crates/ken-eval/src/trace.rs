//! The history of a run, kept only when it is asked for.

use ken_source::{Span, Str};

use crate::value::{Origin, Value};

/// In a traced run, an entry's [`Origin`] may name an event here in place of a source offset.
#[derive(Debug, Default)]
pub struct Trace {
    pub(crate) events: Vec<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId(pub(crate) u32);

/// A value that was worked out somewhere.
#[derive(Clone, Debug)]
pub struct Event {
    pub kind: EventKind,
    pub span: Span,
    /// Absent for a list or a dict, and for a default that never had to be worked out.
    pub value: Option<Value>,
    /// What was read to work it out.
    pub causes: Vec<EventId>,
    /// The last condition that was tested on the way to it. That leads to the ones before.
    pub under: Option<EventId>,
    /// What it took the place of, latest first.
    pub replaced: Vec<EventId>,
    /// The checks, assertions and declared types that it passed.
    pub checks: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A config's entry, an assignment or a call's argument.
    Set,
    /// A statement in a schema's body.
    Default,
    /// A call of `option`, and whether the run was given that argument.
    Argument(Str, bool),
    Condition,
    /// It only ties its causes together.
    Link,
}

impl EventId {
    /// Events count down from the top, where no source offset gets to.
    pub(crate) fn origin(self) -> Origin {
        Origin(u32::MAX - self.0)
    }
}

impl Trace {
    pub fn event(&self, id: EventId) -> &Event {
        &self.events[id.0 as usize]
    }

    /// The event behind an origin. A constant has none: its origin is all there is to say.
    pub fn event_at(&self, origin: Origin) -> Option<EventId> {
        Some(EventId(u32::MAX - origin.0)).filter(|id| (id.0 as usize) < self.events.len())
    }

    pub fn place(&self, origin: Origin) -> Span {
        self.event_at(origin).map_or(origin.span(), |id| self.event(id).span)
    }
}
