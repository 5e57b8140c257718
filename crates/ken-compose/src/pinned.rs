//! XRs in a comparison that are pinned to a revision which one side was not given.
//!
//! A side lists each XR, and then what it composes. An XR's `spec` holds only its pin. It has no `status` if its
//! revision is unknown, and so nothing was composed.

use std::collections::{HashMap, HashSet};

use ken::Diagnostic;
use ken_object::Object;
use ken_object::json::title;
use ken_review::Objects;

use crate::codes::NO_COMPOSITION;
use crate::read::revision::Pin;

/// Takes such XRs out of the old and the new side, since a revision never changes. One that moves from or to an
/// unknown revision is an error, because nobody can tell what that deletes.
pub fn leave_out_pinned(sides: &mut [Objects; 2]) -> Result<(), Vec<Diagnostic>> {
    let is_unknown = |composite: &Object| composite.data["status"].is_null();
    let new: HashMap<_, _> = composites(&sides[1]).collect();
    let mut unchanged = HashSet::new();
    let mut errors = Vec::new();
    for (name, old) in composites(&sides[0]) {
        let new = new.get(&name).copied();
        if !is_unknown(old) && !new.is_some_and(is_unknown) {
            continue;
        }
        let pin = &old.data["spec"];
        // A selector moves its XR when the new Composition has its labels.
        let stays = new.is_some_and(|new| {
            new.data["spec"] == *pin && (is_unknown(new) || !pin[Pin::REFERENCE].is_null())
        });
        if stays {
            unchanged.insert(name);
        } else {
            let message = format!("{name} changes from or to a revision that was not given");
            let hint = "put its CompositionRevisions beside the Composition, on both sides";
            errors.push(Diagnostic::error(NO_COMPOSITION, message).hint(hint));
        }
    }
    for side in sides {
        let mut is_kept = true;
        side.items.retain(|object| {
            if object.alias.is_none() {
                is_kept = !unchanged.contains(&title(&object.data));
            }
            is_kept
        });
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn composites(side: &Objects) -> impl Iterator<Item = (String, &Object)> {
    side.items.iter().filter(|object| object.alias.is_none()).map(|object| (title(&object.data), object))
}
