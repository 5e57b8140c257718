//! Makes the simplest shape that allows what any of several shapes does.

use std::collections::HashSet;
use std::mem::discriminant;

use super::Lowerer;
use crate::document::At;
use crate::model::{Kind, Limits, Shape};

impl Lowerer<'_, '_> {
    pub(super) fn union(&mut self, members: Vec<Shape>, at: &At) -> Shape {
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
                    Some(other) => self.widen(&mut other.limits, member.limits, at),
                    None => kept.push(member),
                },
            }
        }
        // Checks tell members apart by their type at run time, so those that share one can have none.
        let sorts: Vec<_> = kept.iter().map(|member| sort_of(&member.kind)).collect();
        for member in &mut kept {
            let is_shared = sorts.iter().filter(|sort| **sort == sort_of(&member.kind)).count() > 1;
            if is_shared && drop_limits(member) {
                self.out.notes.unchecked(ALIKE, at);
            }
        }
        let shape = match kept.len() {
            0 => Shape::of(Kind::Nothing),
            1 => kept.swap_remove(0),
            _ => Shape::of(Kind::Union(kept)),
        };
        Shape { nullable, ..shape }
    }

    fn widen(&mut self, limits: &mut Limits, other: Limits, at: &At) {
        if !limits.values.is_empty() && !other.values.is_empty() {
            let known: HashSet<_> = limits.values.iter().cloned().collect();
            let mut values = std::mem::take(&mut limits.values);
            values.extend(other.values.into_iter().filter(|value| !known.contains(value)));
            *limits = Limits { values, ..Limits::default() };
        } else {
            if *limits != Limits::default() && other != Limits::default() {
                self.out.notes.unchecked(ALIKE, at);
            }
            *limits = Limits::default();
        }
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

/// Whether a value might fit two of `members`.
pub fn may_overlap(members: &[Shape]) -> bool {
    let mut sorts = HashSet::new();
    let open =
        members.iter().filter(|member| member.limits.values.is_empty() && member.kind != Kind::Nothing);
    open.into_iter().any(|member| member.kind == Kind::Any || !sorts.insert(sort_of(&member.kind)))
}
