//! The places that the rest of a lambda may still read.

use crate::ir::{Place, Slot};

/// Past this many reads, all places count as live. That keeps the analysis of a very long lambda linear.
const MOST_READS: usize = 256;

/// The reads that may still come, at one point of a lambda.
#[derive(Clone, Default)]
pub struct Live {
    reads: Vec<Read>,
}

#[derive(Clone, PartialEq)]
struct Read {
    place: Place,
    /// The parts of the place that the reader replaces without looking at them.
    overwritten: Vec<Place>,
}

impl Live {
    fn is_full(&self) -> bool {
        self.reads.len() >= MOST_READS
    }

    fn push(&mut self, read: Read) {
        let covers = |known: &Read| known.overwritten.is_empty() && read.place.is_within(&known.place);
        if !self.is_full() && !self.reads.iter().any(|known| *known == read || covers(known)) {
            self.reads.push(read);
        }
    }

    /// Adds a read of `place`, and of its computed keys.
    pub fn read(&mut self, place: Place) {
        self.read_except(place, Vec::new());
    }

    /// Adds a read of all of `place` but the `overwritten` parts.
    pub fn read_except(&mut self, place: Place, overwritten: Vec<Place>) {
        self.read_keys_of(&place);
        self.push(Read { place, overwritten });
    }

    /// Adds the reads that it takes to find `place`.
    pub fn read_keys_of(&mut self, place: &Place) {
        place.key_places().for_each(|key| self.read(key.clone()));
    }

    /// Adds the reads of another branch.
    pub fn extend(&mut self, other: Live) {
        if other.is_full() {
            *self = other;
            return;
        }
        other.reads.into_iter().for_each(|read| self.push(read));
    }

    /// Steps back over an assignment to `slot`. Later reads see the new value.
    pub fn assign(&mut self, slot: Slot) {
        self.may_change(slot);
        if !self.is_full() {
            self.reads.retain(|read| read.place.slot != slot);
        }
    }

    /// Steps back over what may change `slot`. A key that it holds may be another key before that.
    pub fn may_change(&mut self, slot: Slot) {
        for read in &mut self.reads {
            read.overwritten.retain(|place| place.key_places().all(|key| key.slot != slot));
        }
    }

    /// The outermost place around `place` that nothing will read.
    pub fn dead_around(&self, place: &Place) -> Option<Place> {
        let mut around = (0..=place.path.len())
            .map(|depth| Place { slot: place.slot, path: place.path[..depth].to_vec() });
        around.find(|outer| self.is_dead(outer))
    }

    fn is_dead(&self, place: &Place) -> bool {
        let spares = |read: &Read| {
            !read.place.may_overlap(place) || read.overwritten.iter().any(|part| place.is_within(part))
        };
        !self.is_full() && self.reads.iter().all(spares)
    }
}
