//! No two objects may be the same one: in the cluster, the later would overwrite the earlier.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use ken_object::codes::DUPLICATE_OBJECT;
use ken_object::{Object, Scopes, Slot};
use ken_source::{Diagnostic, FieldPath, Span};
use rustc_hash::FxHashMap;

use super::Candidate;
use crate::written::{Written, describe_route};

/// An object's claim to its slot. It outlives the object, and can cross threads.
pub struct Claim {
    slot: Slot,
    place: Span,
    owner: Option<Box<str>>,
}

impl Claim {
    pub fn of(candidate: Candidate<'_>, scopes: &dyn Scopes) -> Option<Claim> {
        let object = candidate.object;
        Some(Claim {
            slot: Slot::of(object, scopes)?,
            place: object.place(),
            owner: candidate.owner.map(Box::from),
        })
    }

    /// The same claim, for an object that got its name at `place`.
    pub fn at(self, place: Span) -> Claim {
        Claim { place, ..self }
    }
}

#[derive(Default)]
pub struct Duplicates {
    holders: FxHashMap<Slot, Holder>,
}

/// The latest object in a slot.
struct Holder {
    place: Span,
    owner: Option<Box<str>>,
    route: Option<Rc<FieldPath>>,
}

impl Duplicates {
    pub fn reserve(&mut self, object: &Object, scopes: &dyn Scopes) {
        let holder = Holder { place: object.place(), owner: None, route: None };
        self.holders.extend(Slot::of(object, scopes).map(|slot| (slot, holder)));
    }

    /// The fault, if the slot is taken. An `object` from a program also says where in the output it stands.
    pub fn add(&mut self, claim: Claim, object: Option<&Object>) -> Option<Diagnostic> {
        let route = object.and_then(Written::route_of).cloned();
        let second = Holder { place: claim.place, owner: claim.owner, route };
        let mut taken = match self.holders.entry(claim.slot) {
            Entry::Occupied(taken) => taken,
            Entry::Vacant(free) => {
                free.insert(second);
                return None;
            }
        };
        let first = taken.insert(second);
        let is_output = object.is_some_and(|object| !Written::documents_of(object).is_empty());
        let mut fault = fault(&taken.key().identity().title(), &first, taken.get(), is_output);
        fault.trace.extend(object.and_then(Written::holder_of).filter(|holder| holder.span != claim.place));
        Some(fault)
    }
}

fn fault(title: &str, first: &Holder, second: &Holder, is_output: bool) -> Diagnostic {
    let differing_owners =
        first.owner.as_ref().zip(second.owner.as_ref()).filter(|(one, other)| one != other);
    let fault = if let Some((one, other)) = differing_owners {
        Diagnostic::warning(DUPLICATE_OBJECT, format!("{title} has more than one owner")).hint(format!(
            "{one} and {other} both have it, which is right only if they are for different clusters"
        ))
    } else {
        let stream = if is_output { "output" } else { "input" };
        Diagnostic::error(DUPLICATE_OBJECT, format!("{title} is in the {stream} twice"))
            .hint("one would overwrite the other in the cluster: rename one, or leave it out")
    };
    let routes = first.route.as_ref().zip(second.route.as_ref());
    match routes.map(|(one, other)| (describe_route(one), describe_route(other))) {
        Some((one, other)) if first.place == second.place => {
            fault.at(first.place, format!("both {one} and {other} are named here"))
        }
        Some((one, other)) => fault
            .at(second.place, format!("{other} is named here"))
            .at(first.place, format!("and {one} here")),
        None if first.place == second.place => fault.at(first.place, "both are named here"),
        None => fault.at(second.place, "here").at(first.place, "and here"),
    }
}
