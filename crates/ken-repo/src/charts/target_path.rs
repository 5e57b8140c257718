//! The `targetPath` of a `valuesFrom`, which has the syntax of `helm --set`.
//!
//! helm is not asked to do this, because the value would be on its command line.

use ken::{Json, Step};
use serde_json::json;

use super::values::merge;

/// Helm's own limits.
const HIGHEST_INDEX: usize = 65536;
const DEEPEST: usize = 30;

/// A value, and where it goes.
pub struct TargetPath {
    steps: Vec<Step>,
    pub value: Json,
}

impl TargetPath {
    /// Parses `path`, and the value `text` that goes there. The error completes a sentence about `text`, and quotes
    /// none of it.
    pub fn parse(path: &str, text: &str, is_literal: bool) -> Result<TargetPath, String> {
        let steps = steps(path)
            .ok_or_else(|| format!("cannot go to `{path}`, which is not a path such as `a.b[0].c`"))?;
        let value = if is_literal { Some(json!(text)) } else { value(text) };
        let value =
            value.ok_or("has a comma, at which Helm would cut it; escape that, or set `literal: true`")?;
        Ok(TargetPath { steps, value })
    }

    /// Sets the value in `merged`, after laying the release's own values `inline` over that.
    ///
    /// Flux lays `inline` over the result once more at the end. Yet the value often wins, because Flux's merge shares
    /// each list, and each map that only `inline` has, and so the value lands in `inline` too.
    pub fn apply(&self, merged: &mut Json, inline: &mut Json) {
        let is_shared = (1..self.steps.len()).any(|depth| {
            let at = |data| ken_object::json::at(data, &self.steps[..depth]);
            match at(inline) {
                Some(Json::Object(_)) => !at(merged).is_some_and(Json::is_object),
                other => other.is_some_and(Json::is_array),
            }
        });
        merge(merged, inline);
        self.set(merged);
        if is_shared {
            self.set(inline);
        }
    }

    fn set(&self, mut data: &mut Json) {
        for step in &self.steps {
            data = match step {
                Step::Index(index) => {
                    let mut items = if let Json::Array(items) = data.take() { items } else { Vec::new() };
                    items.resize(items.len().max(index + 1), Json::Null);
                    *data = items.into();
                    &mut data[index]
                }
                Step::Key(key) => {
                    if !data.is_object() {
                        *data = json!({});
                    }
                    &mut data[key]
                }
                Step::Each => data,
            };
        }
        *data = self.value.clone();
    }
}

fn steps(path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for (text, end) in pieces(path, &['.', '[', ']']) {
        let follows_index = matches!(steps.last(), Some(Step::Index(_)));
        if end == Some(']') {
            steps.push(Step::Index(text.parse().ok().filter(|index| *index <= HIGHEST_INDEX)?));
        } else if !text.is_empty() {
            steps.push(Step::Key(text));
        } else if !follows_index {
            return None;
        }
    }
    (matches!(steps.first(), Some(Step::Key(_))) && steps.len() <= DEEPEST).then_some(steps)
}

fn value(text: &str) -> Option<Json> {
    let is_quoted = ['"', '\''].iter().any(|quote| text.starts_with(*quote) && text.ends_with(*quote));
    let text = if is_quoted { text.trim_matches(['"', '\'']) } else { text };
    let scalar = |(text, _): (String, _)| if is_quoted { json!(text) } else { typed(&text) };
    if let Some(items) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return Some(pieces(items, &[',']).into_iter().map(scalar).collect());
    }
    let mut parts = pieces(text, &[',']).into_iter();
    let first = parts.next().map(scalar);
    if parts.all(|(rest, _)| rest.is_empty()) { first } else { None }
}

fn typed(text: &str) -> Json {
    match text.to_ascii_lowercase().as_str() {
        "true" => json!(true),
        "false" => json!(false),
        "null" => Json::Null,
        digits if digits.starts_with('0') && digits != "0" => json!(text),
        _ => text.parse::<i64>().map_or_else(|_| json!(text), Json::from),
    }
}

/// Cuts `text` at each of `stops` that no backslash precedes. Each piece comes with the character that ended it.
fn pieces(text: &str, stops: &[char]) -> Vec<(String, Option<char>)> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if stops.contains(&character) {
            pieces.push((std::mem::take(&mut piece), Some(character)));
        } else if character == '\\' {
            piece.extend(characters.next());
        } else {
            piece.push(character);
        }
    }
    pieces.push((piece, None));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_values_are_read_as_helm_reads_them() {
        for (path, text, expected) in [
            ("a.b", "7", json!({"a": {"b": 7}})),
            ("a", "007", json!({"a": "007"})),
            ("a", "'7'", json!({"a": "7"})),
            ("a", "True", json!({"a": true})),
            ("a", "1.5", json!({"a": "1.5"})),
            ("a", r"x\,y=z", json!({"a": "x,y=z"})),
            ("a", "{x,2}", json!({"a": ["x", 2]})),
            (r"a\.yml.b[1].c", "", json!({"a.yml": {"b": [null, {"c": ""}]}})),
            ("a[0][1]", "x", json!({"a": [[null, "x"]]})),
        ] {
            let mut merged = json!({});
            TargetPath::parse(path, text, false).unwrap().apply(&mut merged, &mut json!({}));
            assert_eq!(merged, expected, "{path}={text}");
        }
        for (path, text) in [("a..b", "x"), ("[0]", "x"), ("a[-1]", "x"), ("a[99999999]", "x"), ("a", "x,y")]
        {
            assert!(TargetPath::parse(path, text, false).is_err(), "{path}={text}");
        }
    }
}
