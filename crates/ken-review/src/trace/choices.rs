//! The conditions and keys that decided which value a field has.
//!
//! In `_sizes[_env].replicas`, the value comes from a literal in `_sizes`. `_env` chose it, though nothing of `_env` is
//! in it. So an event can matter in two ways: with all of its value, or only as the collection that a member was
//! taken out of. Of such a container, only what chose it as a whole counts.

use ken_source::provenance::{EventId, Provenance, Relation, Traced};
use rustc_hash::FxHashSet;

use super::leaves;

/// How much of an event matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    Value,
    Container,
}

/// An event that another depends on.
pub(super) struct Dependency {
    pub event: EventId,
    pub extent: Extent,
    pub is_choice: bool,
}

/// What `id` depends on, if so much of it matters.
pub(super) fn dependencies(
    provenance: &Provenance,
    id: EventId,
    extent: Extent,
) -> impl Iterator<Item = Dependency> {
    let event = provenance.event(id);
    let matters = extent == Extent::Value || event.is_collection;
    let choice = |event| Dependency { event, extent: Extent::Value, is_choice: true };
    let causes = if matters { provenance.causes(id) } else { &[] };
    let causes = causes.iter().filter(move |cause| extent == Extent::Value || !cause.is_inner);
    let dependencies = causes.map(move |cause| match cause.relation {
        Relation::Value => Dependency { event: cause.event, extent, is_choice: false },
        Relation::Container => Dependency { event: cause.event, extent: Extent::Container, is_choice: false },
        Relation::Choice | Relation::Key => choice(cause.event),
    });
    let condition = if matters { event.under } else { None };
    dependencies.chain(condition.map(choice))
}

/// The events that chose the value of `field`, the nearest first, and how many were visited to find them.
pub fn choices(field: &Traced, most: usize) -> (Vec<EventId>, usize) {
    let provenance = &*field.provenance;
    let around = [field.field].into_iter().chain(provenance.ancestors(field.field));
    let containers = around.map(|holder| (provenance.field(holder).event, Extent::Container));
    let mut waiting: Vec<_> =
        leaves(field).into_iter().map(|leaf| (leaf, Extent::Value)).chain(containers).collect();
    let mut seen: FxHashSet<_> = waiting.iter().copied().collect();
    let mut found = Vec::new();
    let mut known = FxHashSet::default();
    let mut next = 0;
    let mut visited = 0;
    while let Some(&(id, extent)) = waiting.get(next)
        && visited < most
    {
        // A collection that nothing chose has nothing to add, however many members it has.
        if extent == Extent::Value || provenance.event(id).is_chosen {
            for Dependency { event, extent, is_choice } in
                dependencies(provenance, id, extent).take(most - visited)
            {
                visited += 1;
                if is_choice && known.insert(event) {
                    found.push(event);
                }
                if seen.insert((event, extent)) {
                    waiting.push((event, extent));
                }
            }
        }
        next += 1;
    }
    (found, visited)
}
