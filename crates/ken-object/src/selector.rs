//! Label selectors.

use serde_json::Value as Json;

use crate::json::{entries, list, text};

/// Whether `selector` selects what has the map `labels`. An empty selector selects everything.
pub fn matches(selector: &Json, labels: &Json) -> bool {
    matches_if_known(selector, |key| Some(labels[key].as_str())) == Some(true)
}

/// As [`matches`], where `label` gives `None` if it is not known whether there is such a label. The answer is then
/// `None` too, unless the known labels settle it.
pub fn matches_if_known<'a>(
    selector: &Json,
    label: impl Fn(&str) -> Option<Option<&'a str>>,
) -> Option<bool> {
    let equalities =
        entries(&selector["matchLabels"]).map(|(key, value)| Some(label(key)? == value.as_str()));
    let expressions = list(&selector["matchExpressions"]).iter().map(|expression| {
        let found = label(text(&expression["key"]))?;
        let is_listed =
            found.is_some_and(|found| list(&expression["values"]).iter().any(|value| value == found));
        Some(match text(&expression["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => found.is_some(),
            _ => found.is_none(),
        })
    });
    let mut verdict = Some(true);
    for term in equalities.chain(expressions) {
        match term {
            Some(false) => return Some(false),
            Some(true) => {}
            None => verdict = None,
        }
    }
    verdict
}
