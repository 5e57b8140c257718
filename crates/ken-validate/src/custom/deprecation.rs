//! The warning for a version that its CRD marks as deprecated.

use ken_object::json::{list, text};
use serde_json::Value;

/// The longest `deprecationWarning` that the server accepts.
const MOST_BYTES: usize = 256;

/// The CRD's own warning, or else one that names the best version to move to. `version` is one of `spec.versions`.
pub(super) fn warning(spec: &Value, version: &Value) -> Option<String> {
    if version["deprecated"] != true {
        return None;
    }
    let own = text(&version["deprecationWarning"]);
    if !own.is_empty() {
        // A CRD that is only used as a schema has not been checked, and its text goes to a terminal.
        return Some(own[..own.floor_char_boundary(MOST_BYTES)].replace(char::is_control, " "));
    }
    let group = text(&spec["group"]);
    let name = text(&version["name"]);
    let message = format!("{group}/{name} {} is deprecated", text(&spec["names"]["kind"]));
    let current =
        list(&spec["versions"]).iter().filter(|other| other["served"] == true && other["deprecated"] != true);
    let best = current.map(|other| text(&other["name"])).max_by_key(|other| rank(other));
    Some(match best.filter(|best| rank(best) > rank(name)) {
        Some(best) => format!("{message}; use {group}/{best}"),
        None => message,
    })
}

/// Orders versions as Kubernetes does: `v2` above `v1`, above `v3beta1`, above `v4alpha2`, above any other name.
fn rank(name: &str) -> Option<(u8, u32, u32)> {
    let numbers = name.strip_prefix('v')?;
    for (stability, word) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = numbers.split_once(word) {
            return Some((stability, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, numbers.parse().ok()?, 0))
}
