//! Which of a changed field's sources are behind the change.
//!
//! Both sides are traced. If `"${registry}/web:${tag}"` has another value, the source whose own value differs is
//! named. An edit that does not reach the field is on neither trail, and so is never named.

use std::hash::Hash;

use ken_source::Span;
use ken_source::provenance::{Digest, Event, Traced};
use rustc_hash::FxHashMap;

use super::{Follower, Origin, Source, Trail, line_of, origins};

/// The most origins that are named for one field. A list or a dict gets more than one only from edited lines.
const MOST_ORIGINS: usize = 3;
/// How much of a line is compared to tell it from other lines.
const LONGEST_LINE: u32 = 200;

/// The origins behind a change.
#[derive(Debug, Default)]
pub struct Changed {
    /// The origins, the best first.
    pub origins: Vec<Origin>,
    /// Whether `origins` are on the other side, as the value has only lost something.
    pub is_on_other_side: bool,
    /// A value that differs too, and that went into a condition or a key which chose the field's value.
    pub choice: Option<Origin>,
}

/// The origins of `field`, which was set at `place`, that the field on the `other` side lacks.
///
/// To ask for `other` may run a program, so that is done only if there is something to tell apart. `has_changed` says
/// of a source whether its line or its argument differs on the other side, if that is known without a run.
pub fn changed_sources(
    follower: &Follower,
    field: &Traced,
    place: Span,
    has_changed: impl Fn(&Event) -> Option<bool>,
    other: impl FnOnce() -> Option<(Traced, Span)>,
) -> Changed {
    let is_scalar = field.provenance.members(field.field).len() == 0;
    let most = if is_scalar { MOST_ORIGINS } else { 1 };
    let has_changed = |source: &Source| has_changed(field.provenance.event(source.event));
    let is_edited = |source: &&Source| has_changed(source) == Some(true);
    let trail = follower.trail(field);
    let choices = follower.trail_of_choices(field);
    let edited = origins(&trail, trail.sources.iter().filter(is_edited), place, MOST_ORIGINS);
    let edited_choices = origins(&choices, choices.sources.iter().filter(is_edited), place, MOST_ORIGINS);

    let is_all_known =
        trail.sources.iter().chain(&choices.sources).all(|source| has_changed(source).is_some());
    let has_one_edit = matches!(edited.as_slice(), [only] if is_all_known
        && edited_choices.iter().all(|choice| choice.shares_line_with(only.span, &field.provenance.sources)));
    if has_one_edit {
        return Changed { origins: edited, ..Changed::default() };
    }
    let has_one_source =
        trail.whole_source().is_some() && trail.sources.len() == 1 && choices.sources.is_empty();
    let Some((other, other_place)) = (!has_one_source).then(other).flatten() else {
        let mut found = edited;
        if found.is_empty() {
            // Of the many literals in a list or a dict, an unchanged one would say nothing.
            let telling = trail.main_sources().filter(|source| is_scalar || has_changed(source).is_none());
            found = origins(&trail, telling, place, most);
        }
        return Changed {
            origins: found,
            is_on_other_side: false,
            choice: edited_choices.into_iter().next(),
        };
    };

    let other_choices = follower.trail_of_choices(&other);
    let mut new_choices = only_in(&choices, &other_choices);
    // Another branch tests other literals, which have not changed. So a new choice counts only if an old one has
    // gone.
    let gone = only_in(&other_choices, &choices);
    new_choices.retain(|new| gone.iter().any(|old| old.is_operand == new.is_operand));
    let choice = origins(&choices, &new_choices, place, 1).pop();
    let mut changed = Changed { choice, ..Changed::default() };

    let other_trail = follower.trail(&other);
    let gained = only_in(&trail, &other_trail);
    let lost = only_in(&other_trail, &trail);
    if !gained.is_empty() {
        changed.origins = origins(&trail, &gained, place, most);
    } else if !lost.is_empty() {
        changed.origins = origins(&other_trail, &lost, other_place, most);
        changed.is_on_other_side = true;
    }
    changed
}

/// The sources of `trail` that `other` has no match for.
fn only_in(trail: &Trail, other: &Trail) -> Vec<Source> {
    let mut sides = [trail.sources.clone(), other.sources.clone()];
    // Of two equal literals, the one on an edited line is the new one.
    cancel(&mut sides, [trail, other], |trail, source| (digest(trail, source), line_text(trail, source)));
    cancel(&mut sides, [trail, other], digest);
    let [left, _] = sides;
    left
}

/// Takes pairs of sources with equal keys out of `sides`.
fn cancel<K: Eq + Hash>(
    sides: &mut [Vec<Source>; 2],
    trails: [&Trail; 2],
    key: impl Fn(&Trail, &Source) -> K,
) {
    let keys =
        [0, 1].map(|side| sides[side].iter().map(|source| key(trails[side], source)).collect::<Vec<_>>());
    for side in [0, 1] {
        let mut unmatched: FxHashMap<&K, usize> = FxHashMap::default();
        keys[1 - side].iter().for_each(|key| *unmatched.entry(key).or_default() += 1);
        let mut own = keys[side].iter();
        sides[side].retain(|_| {
            let count = own.next().and_then(|key| unmatched.get_mut(key)).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_none()
        });
    }
}

fn digest(trail: &Trail, source: &Source) -> Digest {
    trail.provenance().event(source.event).digest
}

fn line_text(trail: &Trail, source: &Source) -> String {
    let provenance = trail.provenance();
    let line = line_of(provenance.event(source.event).span, &provenance.sources);
    provenance.sources.snippet(Span::new(line.start, line.end.min(line.start.saturating_add(LONGEST_LINE))))
}
