//! kubebuilder's markers, as JSON Schema.

use ken_source::Diagnostic;
use serde_json::{Value, json};

use super::syntax::{Marker, unquote};
use crate::codes;
use crate::document::At;
use crate::notes::Notes;

const DEEPEST_VALUE: usize = 16;

/// Keywords that are markers too, with a capital first letter, and whose argument is JSON.
const KEYWORDS: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength \
    minItems maxItems uniqueItems minProperties maxProperties nullable";

/// A marker's name and argument, without what `kubebuilder:validation:` and `k8s:` markers start with.
fn split(marker: &Marker) -> (&str, &str) {
    let (name, argument) = marker.text.split_once('=').unwrap_or((&marker.text, "true"));
    let name = name.trim().trim_end_matches(':');
    let short = ["kubebuilder:validation:", "k8s:"].iter().find_map(|prefix| name.strip_prefix(prefix));
    (short.unwrap_or(name), argument.trim())
}

/// The argument of the marker that has one of `names`.
pub fn find<'a>(markers: &'a [Marker], names: &[&str]) -> Option<&'a str> {
    markers.iter().map(split).find(|(name, _)| names.contains(name)).map(|(_, argument)| argument)
}

/// Whether the markers make a field required or optional, if they say.
pub fn is_required(markers: &[Marker]) -> Option<bool> {
    let optional = || find(markers, &["optional", "Optional"]).map(|_| false);
    find(markers, &["required", "Required"]).map(|_| true).or_else(optional)
}

/// The schema that the markers put in the place of the Go type's.
pub fn replacement(markers: &[Marker]) -> Option<Value> {
    let is_schemaless = find(markers, &["Schemaless"]).is_some();
    match find(markers, &["Type"]).map(unquote).as_deref() {
        _ if find(markers, &["XIntOrString"]).is_some() => Some(json!({"x-kubernetes-int-or-string": true})),
        Some("object" | "array") if !is_schemaless => None,
        Some("") => Some(json!({})),
        Some(ty) => Some(json!({"type": ty})),
        None => is_schemaless.then(|| json!({})),
    }
}

/// Adds the keywords that `markers` stand for to `schema`.
pub fn apply(markers: &[Marker], schema: &mut Value, notes: &mut Notes) {
    for marker in markers {
        let (name, argument) = split(marker);
        let (name, of_items) = name.strip_prefix("items:").map_or((name, false), |name| (name, true));
        let (keyword, value) =
            match (name, KEYWORDS.split(' ').find(|known| known.eq_ignore_ascii_case(name))) {
                (_, Some(keyword)) => (keyword, value(argument, 0)),
                ("Pattern", _) => ("pattern", json!(unquote(argument))),
                ("Format", _) => ("format", json!(unquote(argument))),
                ("Enum", _) => {
                    let listed = argument.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
                    let values = listed.map_or_else(|| pieces(argument, ';'), |listed| pieces(listed, ','));
                    ("enum", values.into_iter().map(|choice| value(choice, 0)).collect())
                }
                ("kubebuilder:default" | "default", _) if !argument.starts_with("ref(") => {
                    ("default", value(argument, 0))
                }
                ("listType", _) => ("x-kubernetes-list-type", json!(argument)),
                ("listMapKey", _) => ("x-kubernetes-list-map-keys", json!([argument])),
                ("kubebuilder:pruning:PreserveUnknownFields" | "XPreserveUnknownFields", _) => {
                    ("x-kubernetes-preserve-unknown-fields", json!(true))
                }
                (
                    "Required" | "Optional" | "Type" | "Schemaless" | "XIntOrString" | "EmbeddedResource",
                    _,
                ) => continue,
                _ if marker.text.starts_with("kubebuilder:validation:") || name == "default" => {
                    let name = name.split(':').next().unwrap_or(name);
                    let message = format!("the generated code does not follow the marker `{name}`");
                    notes.add(
                        Diagnostic::warning(codes::RULE_NOT_GENERATED, message).at(marker.span, "here"),
                        &At::default(),
                    );
                    continue;
                }
                _ => continue,
            };
        let target = if of_items { &mut schema["items"] } else { &mut *schema };
        target[keyword] = value;
    }
}

/// JSON, a bare word, `{a,b}` or `a;b` for a list, or `{key: value}` for a map.
fn value(text: &str, depth: usize) -> Value {
    if let Ok(json) = serde_json::from_str(text) {
        return json;
    }
    let items = match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        _ if depth > DEEPEST_VALUE => return json!(text),
        Some(inside) => pieces(inside, ','),
        None if pieces(text, ';').len() > 1 => pieces(text, ';'),
        None => return json!(unquote(text)),
    };
    let entry = |item: &&str| {
        let key = *pieces(item, ':').first()?;
        Some((unquote(key), value(item.strip_prefix(key)?.trim_start().strip_prefix(':')?.trim(), depth + 1)))
    };
    let is_map = items.iter().all(|item| pieces(item, ':').len() > 1);
    if is_map {
        Value::Object(items.iter().filter_map(entry).collect())
    } else {
        items.iter().map(|item| value(item, depth + 1)).collect()
    }
}

/// Splits at each `separator` that is outside quotes and braces.
fn pieces(text: &str, separator: char) -> Vec<&str> {
    let mut quote = None;
    let mut escaped = false;
    let mut depth = 0usize;
    let at_separator = |character: char| {
        match (quote, character) {
            _ if std::mem::take(&mut escaped) => {}
            (Some('"'), '\\') => escaped = true,
            (Some(open), _) => quote = quote.filter(|_| open != character),
            (None, '"' | '`') => quote = Some(character),
            (None, '{') => depth += 1,
            (None, '}') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && character == separator,
        }
        false
    };
    text.split(at_separator).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_by_controller_gen() {
        assert_eq!(value("Always", 0), json!("Always"));
        assert_eq!(value("{a,\"b,c\",1}", 0), json!(["a", "b,c", 1]));
        assert_eq!(
            value("{name: default, at: {x: `a:b`}}", 0),
            json!({"name": "default", "at": {"x": "a:b"}})
        );
        assert_eq!(pieces(r#"A;"";"x;y""#, ';'), ["A", "\"\"", "\"x;y\""]);
    }
}
