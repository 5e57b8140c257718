//! Tells beforehand whether listing the faults of some data would take too long.
//!
//! The validator remembers what it found while it only gives a verdict, but not while it lists faults. If two branches
//! of an `anyOf` both lead back to the root for the property `a`, then `{a: {a: ...}}` of depth 40 has 2⁴⁰ ways to
//! fail. So this counts the ways through the schema, and compares that with the pairs of a schema and a value on them.

use std::sync::Arc;

use jsonschema::{Registry, Uri, uri};
use ken_object::json::{entries, list};
use rustc_hash::FxHashMap;
use serde_json::Value;

/// Up to this many ways are always quick enough to list.
const FREE_WAYS: usize = 100_000;
const WAYS_PER_PAIR: usize = 20;

type Base = Arc<Uri<String>>;

/// Whether the faults that the schema at the URI `root` finds in `data` are few enough to list.
pub(super) fn is_modest(registry: &Registry<'_>, root: &str, data: &Value) -> bool {
    let Ok(base) = uri::from_str(root.split('#').next().unwrap_or(root)) else { return true };
    let mut counter = Counter { registry, known: FxHashMap::default() };
    let ways = counter.through_reference(root, &Arc::new(base), data);
    ways <= FREE_WAYS + WAYS_PER_PAIR * counter.known.len()
}

struct Counter<'a> {
    registry: &'a Registry<'a>,
    /// The ways from each pair of a schema and a value. It is 0 for one that is being counted, which ends a cycle.
    known: FxHashMap<(*const Value, *const Value), usize>,
}

impl Counter<'_> {
    fn through_reference(&mut self, reference: &str, base: &Base, data: &Value) -> usize {
        let Ok(target) = self.registry.resolver(Uri::clone(base)).lookup(reference) else { return 0 };
        self.ways(target.contents(), &target.resolver().base_uri(), data)
    }

    fn ways(&mut self, schema: &Value, base: &Base, data: &Value) -> usize {
        let pair = (std::ptr::from_ref(schema), std::ptr::from_ref(data));
        if let Some(ways) = self.known.get(&pair) {
            return *ways;
        }
        self.known.insert(pair, 0);
        let mut ways: usize = 1;
        for reference in
            ["$ref", "$dynamicRef", "$recursiveRef"].iter().filter_map(|keyword| schema[keyword].as_str())
        {
            ways = ways.saturating_add(self.through_reference(reference, base, data));
        }
        for (inner, value) in applications(schema, data).into_iter().filter(|(inner, _)| inner.is_object()) {
            let own_base =
                inner["$id"].as_str().and_then(|id| uri::resolve_against(&Uri::borrow(base), id).ok());
            ways = ways.saturating_add(self.ways(
                inner,
                &own_base.map_or_else(|| Arc::clone(base), Arc::new),
                value,
            ));
        }
        self.known.insert(pair, ways);
        ways
    }
}

/// The schemas inside `schema` whose faults may be listed, each with the part of `data` that it judges.
fn applications<'s, 'd>(schema: &'s Value, data: &'d Value) -> Vec<(&'s Value, &'d Value)> {
    let values_of = |keyword: &'static str| entries(&schema[keyword]).map(|(_, inner)| inner);
    let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| list(&schema[keyword]));
    let conditional = values_of("dependentSchemas")
        .chain(values_of("dependencies"))
        .chain([&schema["then"], &schema["else"]]);
    let mut all: Vec<_> = branches.chain(conditional).map(|inner| (inner, data)).collect();
    for (key, value) in entries(data) {
        let own = schema["properties"].get(key).or(schema.get("additionalProperties"));
        all.extend(own.into_iter().chain(values_of("patternProperties")).map(|inner| (inner, value)));
    }
    for (index, item) in list(data).iter().enumerate() {
        let by_position = schema["prefixItems"].get(index).or(schema["items"].get(index));
        let of_the_rest =
            if schema["items"].is_array() { &schema["additionalItems"] } else { &schema["items"] };
        all.push((by_position.unwrap_or(of_the_rest), item));
    }
    all
}
