//! Tells which masked values have changed. All masks look alike, so a diff has to point that out.

use ken_object::{MASK, Secrets};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

/// A masked value, and the text behind each of its masks.
type Masked = (Json, Vec<String>);

/// The lines of `new` whose masks hide other values than in `old`. Added lines are left out.
pub fn changed_lines(old: &Masked, new: &Masked) -> Vec<String> {
    let old_lines: FxHashSet<_> = lines_with_masks(old).collect();
    let old_shown: FxHashSet<_> = old_lines.iter().map(|(shown, _)| *shown).collect();
    let [old_hidden, new_hidden] = [old, new].map(|(_, hidden)| hidden.iter().collect::<FxHashSet<_>>());
    let has_lost_a_secret = !old_hidden.is_subset(&new_hidden);
    let is_changed = |line: &(&str, &[String])| {
        let (shown, hidden) = line;
        let has_new_secret = hidden.iter().any(|secret| !old_hidden.contains(secret));
        if old_shown.contains(shown) {
            !old_lines.contains(line)
        } else {
            has_lost_a_secret && has_new_secret
        }
    };
    lines_with_masks(new).filter(is_changed).map(|(shown, _)| shown.trim().to_owned()).collect()
}

/// A JSON Pointer with its keys masked as they are in objects.
pub fn pointer(pointer: &str, secrets: &Secrets) -> String {
    let mask = |escaped: &str| {
        let key = escaped.replace("~1", "/").replace("~0", "~");
        secrets.mask_key(&key).replace('~', "~0").replace('/', "~1")
    };
    pointer.split('/').map(mask).collect::<Vec<_>>().join("/")
}

/// Each line of a text that has a mask, with what its masks hide.
fn lines_with_masks((shown, hidden): &Masked) -> impl Iterator<Item = (&str, &[String])> {
    let mut rest = hidden.as_slice();
    shown.as_str().unwrap_or_default().lines().filter_map(move |line| {
        let own = rest.split_off(..line.matches(MASK).count().min(rest.len()))?;
        (!own.is_empty()).then_some((line, own))
    })
}
