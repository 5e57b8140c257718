//! Objects that two deployers of one cluster both apply.

use std::collections::HashMap;

use ken::codes::DUPLICATE_OBJECT;
use ken::{Diagnostic, Validator};
use ken_object::Slot;

use super::{Member, Owner};

/// Resolves the objects that several deployers apply, so that `members` can pass the gate together. A cluster allows
/// that, as with a Namespace that each application brings. Equal copies become one. Unequal copies get a warning, and
/// each gets an alias.
pub(super) fn settle(members: &mut Vec<Member>, scopes: &Validator) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut first_in_slot = HashMap::new();
    let mut is_kept = vec![true; members.len()];
    for position in 0..members.len() {
        let Some(slot) = Slot::of(&members[position].object, scopes) else { continue };
        let first = *first_in_slot.entry(slot).or_insert(position);
        let (earlier, later) = members.split_at_mut(position);
        let (Some(first), Member { object, owner, .. }) = (earlier.get(first), &mut later[0]) else {
            continue;
        };
        let Owner::Deployer(deployer, _) = owner else { continue };
        if matches!(&first.owner, Owner::Deployer(same, _) if same == deployer) {
            continue;
        }
        if first.object.data == object.data {
            is_kept[position] = false;
            continue;
        }
        let message = format!("{} is applied twice, in different forms", object.identity().title());
        let warning = Diagnostic::warning(DUPLICATE_OBJECT, message)
            .at(object.place(), format!("{deployer} applies this"))
            .at(first.object.place(), "and this is applied too")
            .hint("the two will overwrite each other, unless they are for different clusters or are merged");
        warnings.push(warning.without_excerpts());
        object.alias = Some(format!("{} (of {deployer})", object.identity().name));
    }
    let mut is_kept = is_kept.into_iter();
    members.retain(|_| is_kept.next().unwrap_or(true));
    warnings
}
