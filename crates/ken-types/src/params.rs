//! The keys that function-kcl puts into `option("params")`, beside those of the step's own `params`.

use ken_source::is_slip;

/// The names of the keys.
pub const KEYS: [&str; 7] = ["oxr", "dxr", "ocds", "dcds", "ctx", "extraResources", "requiredResources"];

/// The one of [`KEYS`] that `read` misspells.
///
/// A step may leave out a parameter of its own, and short words such as `dir` and `dcs` are one letter from a key by
/// chance. So a word of three letters counts only if it has a key's letters, or is its start.
pub fn meant_key(read: &str) -> Option<&'static str> {
    let letters = |word: &str| {
        let mut letters = word.to_ascii_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    let is_meant = |key: &&str| {
        is_slip(read, key)
            && (read.len() > 3 || letters(read) == letters(key) || key.len() > 3 && key.starts_with(read))
    };
    if KEYS.contains(&read) { None } else { KEYS.into_iter().find(is_meant) }
}

#[cfg(test)]
mod tests {
    use super::meant_key;

    #[test]
    fn slips_are_told_from_a_steps_own_parameters() {
        for (read, meant) in [
            ("ocsd", "ocds"),
            ("ocd", "ocds"),
            ("cxt", "ctx"),
            ("OXR", "oxr"),
            ("extraResource", "extraResources"),
        ] {
            assert_eq!(meant_key(read), Some(meant));
        }
        for own in ["dir", "dcs", "xr", "ocid", "dcds", "region"] {
            assert_eq!(meant_key(own), None, "{own}");
        }
    }
}
