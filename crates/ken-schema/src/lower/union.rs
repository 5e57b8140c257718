//! Makes the simplest shape that allows what any of several shapes does.

use std::collections::HashSet;
use std::mem::discriminant;

use super::Lowerer;
use crate::document::At;
use crate::model::{Kind, Limits, Shape};
use crate::notes::Notes;

impl Lowerer<'_, '_> {
    pub(super) fn union(&mut self, members: Vec<Shape>, at: &At) -> Shape {
        union(members, at, &mut self.out.notes)
    }
}

/// The union of `members`. Limits that cannot be kept are reported to `notes`.
///
/// ```text
/// "a" | "b"                          string, one of "a" and "b"
/// integer | null                     integer, nullable
/// string(max 3) | string(min 9)      string, with a note that the limits are not checked
/// integer | any                      any
/// ```
pub fn union(members: Vec<Shape>, at: &At, notes: &mut Notes) -> Shape {
    let nullable = members.iter().any(|member| member.nullable);
    let mut kept: Vec<Shape> = Vec::new();
    let flat = members.into_iter().flat_map(|member| match member.kind {
        Kind::Union(inner) => inner,
        _ => vec![Shape { nullable: false, ..member }],
    });
    for member in flat {
        match member.kind {
            Kind::Any => return Shape { nullable, ..Shape::default() },
            Kind::Nothing => {}
            _ if kept.contains(&member) => {}
            _ => match kept.iter_mut().find(|other| other.kind == member.kind) {
                Some(other) => widen(&mut other.limits, member.limits, at, notes),
                None => kept.push(member),
            },
        }
    }
    // Checks tell members apart by their type at run time, so members that share a type can have no checks.
    let sorts: Vec<_> = kept.iter().map(|member| sort_of(&member.kind)).collect();
    for member in &mut kept {
        let is_shared = sorts.iter().filter(|sort| **sort == sort_of(&member.kind)).count() > 1;
        if is_shared && drop_limits(member) {
            notes.unchecked(ALIKE, at);
        }
    }
    let shape = match kept.len() {
        0 => Shape::of(Kind::Nothing),
        1 => kept.swap_remove(0),
        _ => Shape::of(Kind::Union(kept)),
    };
    Shape { nullable, ..shape }
}

fn widen(limits: &mut Limits, other: Limits, at: &At, notes: &mut Notes) {
    if !limits.values.is_empty() && !other.values.is_empty() {
        let known: HashSet<_> = limits.values.iter().cloned().collect();
        let mut values = std::mem::take(&mut limits.values);
        values.extend(other.values.into_iter().filter(|value| !known.contains(value)));
        *limits = Limits { values, ..Limits::default() };
    } else {
        if *limits != Limits::default() && other != Limits::default() {
            notes.unchecked(ALIKE, at);
        }
        *limits = Limits::default();
    }
}

const ALIKE: &str = "the limits of alternatives that are of one type";

fn sort_of(kind: &Kind) -> std::mem::Discriminant<Kind> {
    discriminant(match kind {
        Kind::Integer => &Kind::Number,
        Kind::Map(_) | Kind::Record(_) => &Kind::Object,
        other => other,
    })
}

fn drop_limits(shape: &mut Shape) -> bool {
    let had_some = std::mem::take(&mut shape.limits) != Limits::default();
    match &mut shape.kind {
        Kind::List(inner) | Kind::Map(inner) => drop_limits(inner) | had_some,
        Kind::Union(members) => members.iter_mut().fold(had_some, |any, member| drop_limits(member) | any),
        _ => had_some,
    }
}

/// Whether a value might fit two of `branches`.
pub fn may_overlap(branches: &[Shape]) -> bool {
    let mut open = HashSet::new();
    let mut listed = HashSet::new();
    let mut values = HashSet::new();
    let members = branches.iter().flat_map(|branch| match &branch.kind {
        Kind::Union(members) => members,
        _ => std::slice::from_ref(branch),
    });
    for member in members.filter(|member| member.kind != Kind::Nothing) {
        let sort = sort_of(&member.kind);
        let is_apart = if member.limits.values.is_empty() {
            member.kind != Kind::Any && open.insert(sort)
        } else {
            listed.insert(sort);
            member.limits.values.iter().all(|value| values.insert(value))
        };
        if !is_apart {
            return branches.len() > 1;
        }
    }
    !open.is_disjoint(&listed)
}
