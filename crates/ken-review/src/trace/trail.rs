//! The events that a value was computed from, and among them its sources.
//!
//! The sources of `"${_registry}/${app.name}:${app.tag}"` are four: three literals and the fixed text. A reader
//! wants the one that is most particular to this field, so they are ranked:
//!
//! 1. A source that is the whole value.
//! 2. Sources that something names, as `tag = "2.5"` does. Those that the fewest other values read come first.
//! 3. Sources inside an expression, such as the fixed text.

use ken_source::provenance::{Digest, EventId, EventKind, Provenance, Relation, Traced};
use rustc_hash::FxHashSet;

use super::MOST_EVENTS;

/// The events behind some values, as a tree with the shortest way to each.
pub struct Trail<'p> {
    provenance: &'p Provenance,
    nodes: Vec<Node>,
    /// The sources, the best first.
    pub sources: Vec<Source>,
    /// Whether events were left unvisited.
    pub is_cut: bool,
}

struct Node {
    event: EventId,
    /// The position of the node that read this one.
    reader: Option<usize>,
    /// The digest of the value at the root.
    goal: Digest,
    /// The most readers that it, or any event between it and the root, has.
    readers: u8,
}

/// A literal, an argument or a file that went into a value.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub event: EventId,
    /// Whether it is only an operand in an expression, as the `2` of `zones * 2` is.
    pub is_operand: bool,
    node: usize,
}

/// The events of the scalars and the empty collections in `field`, or its own if it is one.
pub fn leaves(field: &Traced) -> Vec<EventId> {
    let mut events = Vec::new();
    let mut waiting = vec![field.field];
    while let Some(next) = waiting.pop()
        && events.len() < MOST_EVENTS
    {
        let members = field.provenance.members(next);
        if members.len() == 0 {
            events.push(field.provenance.field(next).event);
        }
        waiting.extend(members);
    }
    // Fields are kept by the hashes of their keys, and events in the order in which they happened.
    events.sort_unstable();
    events
}

impl<'p> Trail<'p> {
    /// Visits at most `most` of the events that `roots` were computed from.
    pub fn new(provenance: &'p Provenance, roots: &[EventId], most: usize) -> Trail<'p> {
        let mut trail = Trail { provenance, nodes: Vec::new(), sources: Vec::new(), is_cut: false };
        let mut seen = FxHashSet::default();
        for &event in roots.iter().filter(|root| seen.insert(**root)).take(most) {
            trail.nodes.push(Node { event, reader: None, goal: provenance.event(event).digest, readers: 0 });
        }
        let mut next = 0;
        let mut room = most;
        while let Some(&Node { event, goal, readers, .. }) = trail.nodes.get(next) {
            let causes = provenance.causes(event);
            trail.is_cut |= causes.len() > room;
            let causes = &causes[..causes.len().min(room)];
            room -= causes.len();
            let values = causes.iter().filter(|cause| cause.relation == Relation::Value);
            for cause in values.filter(|cause| seen.insert(cause.event)) {
                let readers = readers.max(provenance.event(cause.event).readers);
                trail.nodes.push(Node { event: cause.event, reader: Some(next), goal, readers });
            }
            if trail.is_source(event) {
                trail.sources.push(Source { event, is_operand: trail.is_operand(next), node: next });
            }
            next += 1;
        }
        trail.sources.sort_by_key(|source| {
            let node = &trail.nodes[source.node];
            let is_part = provenance.event(source.event).digest != node.goal;
            (is_part, source.is_operand, node.readers)
        });
        trail
    }

    /// The traced run that the events belong to.
    pub fn provenance(&self) -> &'p Provenance {
        self.provenance
    }

    /// The events that were visited, the roots first.
    pub fn events(&self) -> impl ExactSizeIterator<Item = EventId> {
        self.nodes.iter().map(|node| node.event)
    }

    /// The events through which `source` reached its root, in that order, as far as they stand in the code.
    pub fn steps(&self, source: &Source) -> impl Iterator<Item = EventId> {
        self.readers_of(source.node).filter(|step| {
            let event = self.provenance.event(*step);
            event.kind != EventKind::Link && !event.span.is_none()
        })
    }

    /// The source that reached its root unchanged, if there is one.
    pub fn whole_source(&self) -> Option<&Source> {
        self.sources
            .first()
            .filter(|best| self.provenance.event(best.event).digest == self.nodes[best.node].goal)
    }

    /// The best source, and with it all others that are more than operands.
    pub fn main_sources(&self) -> impl Iterator<Item = &Source> {
        let others = self.sources.iter().skip(1).filter(|source| !source.is_operand);
        self.sources.first().into_iter().chain(others)
    }

    fn readers_of(&self, node: usize) -> impl Iterator<Item = EventId> {
        let positions = std::iter::successors(self.nodes[node].reader, |reader| self.nodes[*reader].reader);
        positions.map(|position| self.nodes[position].event)
    }

    /// Whether an event is a source. A decoded collection is not, since its members are.
    fn is_source(&self, id: EventId) -> bool {
        let event = self.provenance.event(id);
        let is_input = matches!(
            event.kind,
            EventKind::Literal
                | EventKind::Template
                | EventKind::Argument
                | EventKind::File
                | EventKind::Data
        );
        is_input
            && !event.span.is_none()
            && self.provenance.causes(id).first().is_none_or(|cause| cause.relation != Relation::Value)
    }

    fn is_operand(&self, node: usize) -> bool {
        let source = self.provenance.event(self.nodes[node].event);
        let mut readers = self.readers_of(node).map(|reader| self.provenance.event(reader));
        match source.kind {
            EventKind::Template => true,
            EventKind::Literal => readers
                .find(|reader| reader.kind != EventKind::Link || reader.digest != source.digest)
                .is_none_or(|reader| reader.digest != source.digest || reader.kind == EventKind::Condition),
            _ => false,
        }
    }
}
