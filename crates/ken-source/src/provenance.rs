//! How the values of one run came about, as plain data.
//!
//! The evaluator records it in a second run, which is made only when somebody asks. It holds places and digests, and
//! no value. For
//!
//! ```text
//! _web = {tag = "2.5"}
//! pod = {image = "web:" + _web.tag}
//! ```
//!
//! the [`Field`] `image` points at an [`Event`] with these causes:
//!
//! ```text
//! Set image ── Value ───── Literal "web:"
//!           ── Container ─ Set _web ── Value, inner ─┐
//!           ── Value ─────────────────────────────── Set tag ── Value ── Literal "2.5"
//! ```
//!
//! An event's causes always come before it, so the graph has no cycle.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{FieldPath, SourceMap, Span, Step, Str};

/// The events of a run, and the fields of its objects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    events: Vec<Event>,
    /// The causes of all events, one event's after another's.
    causes: Vec<Cause>,
    fields: Vec<Field>,
    /// For each event that reads an argument, the way to its value. The first step is the argument's name.
    pub arguments: BTreeMap<EventId, FieldPath>,
    /// The texts that the events point into.
    #[serde(skip)]
    pub sources: Arc<SourceMap>,
}

/// The number of an event. They count from one, in the order in which they happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(pub NonZeroU32);

/// A value that was written or worked out somewhere.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    pub span: Span,
    pub digest: Digest,
    /// The last condition that was tested on the way to it. That leads to the ones before.
    pub under: Option<EventId>,
    /// Whether its value is a list or a dict.
    pub is_collection: bool,
    /// Whether it is a collection that a condition or a key has chosen as a whole.
    pub is_chosen: bool,
    /// How many events took their value from it. The count stops at 255.
    pub readers: u8,
    /// Where its causes end. They start where those of the event before it end.
    causes_end: u32,
}

/// What happened at an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    /// A literal in the code.
    Literal,
    /// The fixed text of an interpolation.
    Template,
    /// A read of an argument, or of a part of one.
    Argument,
    /// A read of an argument that was not given.
    MissingArgument,
    /// A read of a whole file.
    File,
    /// A value in a file that was decoded, or in another input that has places.
    Data,
    /// A config's entry, a list's item or an assignment.
    Set,
    /// A schema's or a parameter's default.
    Default,
    /// What a call passes to a lambda or a schema.
    Parameter,
    Condition,
    /// A value that was added to, or merged into. Its place is that of the addition.
    Merged,
    /// It only ties its causes together.
    Link,
}

/// An earlier event that went into a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub event: EventId,
    pub relation: Relation,
    /// It concerns only some members of a collection. Each member has its own event, which says so itself.
    pub is_inner: bool,
}

/// How a cause went into an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relation {
    /// The value is the cause's, or was computed from it.
    Value,
    /// The value was taken out of this collection. Its other members do not matter.
    Container,
    /// The cause decided which value it is, as a condition or an index does.
    Choice,
    /// The cause gave an entry its key.
    Key,
}

/// A hash of a scalar, which tells whether two are the same. Collections all have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(u32);

/// The position of a field among those of a [`Provenance`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldId(u32);

/// An object, or a field or an item in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The event that gave it its value.
    pub event: EventId,
    pub digest: Digest,
    /// The hash of its key, or its index.
    key: u32,
    /// An object is its own parent.
    parent: FieldId,
    /// Sorted by key.
    members: Range<u32>,
}

/// One field of a run, from which its history can be followed.
#[derive(Clone, Debug)]
pub struct Traced {
    pub provenance: Rc<Provenance>,
    pub field: FieldId,
}

impl EventId {
    /// Its position among the events.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    fn at(index: usize) -> EventId {
        EventId(NonZeroU32::MIN.saturating_add(index as u32))
    }
}

impl Event {
    /// An event of a scalar that is under no condition.
    pub fn new(kind: EventKind, span: Span, digest: Digest) -> Event {
        Event {
            kind,
            span,
            digest,
            under: None,
            is_collection: false,
            is_chosen: false,
            readers: 0,
            causes_end: 0,
        }
    }
}

impl Cause {
    /// A cause that concerns the whole value.
    pub fn new(event: EventId, relation: Relation) -> Cause {
        Cause { event, relation, is_inner: false }
    }

    /// A cause that concerns only some members of a collection.
    pub fn inner(event: EventId, relation: Relation) -> Cause {
        Cause { event, relation, is_inner: true }
    }
}

impl Digest {
    /// The digest of `None`. Those of texts are below it.
    pub const NULL: Digest = Digest(1 << 30);

    pub fn of_flag(flag: bool) -> Digest {
        Digest(Digest::NULL.0 + 1 + u32::from(flag))
    }

    pub fn of_number(number: f64) -> Digest {
        let mixed = (number.to_bits() ^ number.to_bits() >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Digest((mixed >> 32) as u32 | 1 << 31)
    }

    pub fn of_text(text: &str) -> Digest {
        Digest(Str::hash_of(text))
    }

    /// As [`Digest::of_text`], for a text that remembers its hash.
    pub fn of_shared_text(text: &Str) -> Digest {
        Digest(text.key_hash())
    }
}

impl Provenance {
    /// One with no events yet.
    pub fn new(sources: Arc<SourceMap>) -> Provenance {
        Provenance { sources, ..Provenance::default() }
    }

    pub fn add(&mut self, event: Event, causes: impl IntoIterator<Item = Cause>) -> EventId {
        for cause in causes {
            let readers = &mut self.events[cause.event.index()].readers;
            *readers = readers.saturating_add(u8::from(cause.relation == Relation::Value));
            self.causes.push(cause);
        }
        self.events.push(Event { causes_end: self.causes.len() as u32, ..event });
        EventId::at(self.events.len() - 1)
    }

    pub fn event(&self, id: EventId) -> &Event {
        &self.events[id.index()]
    }

    pub fn event_mut(&mut self, id: EventId) -> &mut Event {
        &mut self.events[id.index()]
    }

    /// All events, each after its causes.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = EventId> + use<> {
        (0..self.events.len()).map(EventId::at)
    }

    pub fn causes(&self, id: EventId) -> &[Cause] {
        let start = id.index().checked_sub(1).map_or(0, |before| self.events[before].causes_end);
        &self.causes[start as usize..self.event(id).causes_end as usize]
    }

    /// The bytes that the events hold.
    pub fn footprint(&self) -> usize {
        size_of_val(self.events.as_slice()) + size_of_val(self.causes.as_slice())
    }

    /// Adds an object, which has no members yet.
    pub fn add_object(&mut self, event: EventId) -> FieldId {
        let id = FieldId(self.fields.len() as u32);
        self.fields.push(Field { event, digest: Digest::default(), key: 0, parent: id, members: 0..0 });
        id
    }

    /// Gives `parent` its members, which must be sorted by their keys: an index, or [`Str::hash_of`] a key.
    pub fn add_members(&mut self, parent: FieldId, members: impl Iterator<Item = (u32, EventId, Digest)>) {
        let start = self.fields.len() as u32;
        self.fields.extend(members.map(|(key, event, digest)| Field {
            event,
            digest,
            key,
            parent,
            members: 0..0,
        }));
        self.fields[parent.0 as usize].members = start..self.fields.len() as u32;
    }

    pub fn field(&self, id: FieldId) -> &Field {
        &self.fields[id.0 as usize]
    }

    pub fn members(&self, id: FieldId) -> impl ExactSizeIterator<Item = FieldId> + use<> {
        self.field(id).members.clone().map(FieldId)
    }

    /// The fields around `id`, from the nearest to its object.
    pub fn ancestors(&self, id: FieldId) -> impl Iterator<Item = FieldId> {
        let parent = |id: &FieldId| Some(self.field(*id).parent).filter(|parent| parent != id);
        std::iter::successors(parent(&id), parent)
    }

    /// The field to which `steps` lead from `start`, if it exists.
    pub fn follow(&self, start: FieldId, steps: &[Step]) -> Option<FieldId> {
        steps.iter().try_fold(start, |parent, step| {
            let key = match step {
                Step::Key(key) => Str::hash_of(key),
                Step::Index(index) => u32::try_from(*index).ok()?,
                Step::Each => return None,
            };
            let Range { start, end } = self.field(parent).members;
            let members = &self.fields[start as usize..end as usize];
            let position = members.binary_search_by_key(&key, |member| member.key).ok()?;
            Some(FieldId(start + position as u32))
        })
    }

    /// Gives each event the place that `moved` makes of its own.
    pub fn move_spans(&mut self, mut moved: impl FnMut(Span) -> Span) {
        self.events.iter_mut().for_each(|event| event.span = moved(event.span));
    }

    pub fn has_field(&self, id: FieldId) -> bool {
        (id.0 as usize) < self.fields.len()
    }

    /// Whether every number in it leads somewhere, and none in a circle. One from another process must be asked.
    pub fn is_well_formed(&self) -> bool {
        let ends = self.events.iter().map(|event| event.causes_end as usize);
        let has_sound_event = |id: EventId| {
            let mut earlier = self.causes(id).iter().map(|cause| cause.event).chain(self.event(id).under);
            earlier.all(|cause| cause < id)
        };
        let has_sound_field = |id: FieldId| {
            let Field { event, parent, members, .. } = self.field(id);
            event.index() < self.events.len()
                && parent.0 <= id.0
                && members.start <= members.end
                && members.end as usize <= self.fields.len()
                && self.members(id).all(|member| member != id && self.field(member).parent == id)
        };
        ends.chain([self.causes.len()]).is_sorted()
            && self.ids().all(has_sound_event)
            && (0..self.fields.len() as u32).map(FieldId).all(has_sound_field)
    }
}

impl Traced {
    /// The field to which `steps` lead from this one, if it exists.
    pub fn follow(&self, steps: &[Step]) -> Option<Traced> {
        let field = self.provenance.follow(self.field, steps)?;
        Some(Traced { provenance: Rc::clone(&self.provenance), field })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_that_comes_later_or_a_field_inside_itself_is_refused() {
        let mut sound = Provenance::default();
        let event = Event::new(EventKind::Literal, Span::NONE, Digest::NULL);
        let literal = sound.add(event, []);
        let set = sound.add(event, [Cause::new(literal, Relation::Value)]);
        let object = sound.add_object(set);
        sound.add_members(object, [(Str::hash_of("a"), set, Digest::NULL)].into_iter());
        assert!(sound.is_well_formed());
        assert_eq!(sound.follow(object, &["a".into()]), sound.members(object).next());
        assert_eq!(sound.follow(object, &["b".into()]), None);

        let damages: [fn(&mut Provenance); 4] = [
            |broken| broken.causes[0].event = EventId::at(1),
            |broken| broken.events[1].causes_end = 2,
            |broken| broken.fields[0].members = 0..2,
            |broken| broken.fields[1].event = EventId::at(2),
        ];
        for damage in damages {
            let mut broken = sound.clone();
            damage(&mut broken);
            assert!(!broken.is_well_formed());
        }
    }
}
