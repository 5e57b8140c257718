//! Tells whether helm could check values against a `values.schema.json` with no network.

use ken::Json;
use ken_object::json;

/// The name of a chart's schema file.
pub const FILE: &str = "values.schema.json";

/// Whether `schema` refers to another document. Invalid JSON gives false, and helm reports it.
pub fn refers_outside(schema: &[u8]) -> bool {
    let schema: Json = serde_json::from_slice(schema).unwrap_or_default();
    let own_names = texts_under("$id", &schema);
    let is_outside = |reference: &str| {
        let document = reference.split('#').next().unwrap_or_default();
        let is_own = |name: &&str| name.trim_end_matches('#').ends_with(document);
        !document.is_empty() && !own_names.iter().any(is_own)
    };
    let has_own_dialect =
        schema["$schema"].as_str().is_some_and(|dialect| !dialect.contains("json-schema.org"));
    has_own_dialect || texts_under("$ref", &schema).into_iter().any(is_outside)
}

fn texts_under<'a>(key: &str, data: &'a Json) -> Vec<&'a str> {
    let parts = json::entries(data).map(|(_, value)| value).chain(json::list(data));
    data[key].as_str().into_iter().chain(parts.flat_map(|part| texts_under(key, part))).collect()
}
