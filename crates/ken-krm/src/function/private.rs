//! KCL leaves keys that start with `_` out of its output. In a resource they are data, like a ConfigMap's
//! `_helpers.tpl`, and must not vanish on their way through a program.

use std::collections::HashSet;

use ken::Object;
use ken::gate::Written;
use ken_eval::output::{self, Filter};
use ken_eval::value::Value;
use ken_eval::{Limits, Meter, Result};
use serde_json::Value as Json;

/// Puts back the private keys that `items` still hold, and that occur in `input`.
pub fn restore(items: &mut [Object], input: &Json, limits: Limits) -> Result<()> {
    let mut keys = HashSet::new();
    gather(input, &mut keys);
    if keys.is_empty() {
        return Ok(());
    }
    let meter = &mut Meter::new(limits);
    for item in items {
        for document in Written::documents_of(item).to_vec() {
            put_back(&document.value, &mut item.data, document.filter.inside_dict(), &keys, meter)?;
        }
    }
    Ok(())
}

fn gather<'a>(value: &'a Json, keys: &mut HashSet<&'a str>) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| gather(item, keys)),
        Json::Object(map) => {
            keys.extend(map.keys().map(String::as_str).filter(|key| key.starts_with('_')));
            map.values().for_each(|child| gather(child, keys));
        }
        _ => {}
    }
}

fn put_back(
    value: &Value,
    data: &mut Json,
    filter: Filter,
    keys: &HashSet<&str>,
    meter: &mut Meter,
) -> Result<()> {
    match (value, data) {
        (Value::List(list), Json::Array(items)) => {
            let mut pairs = list.iter().filter(|item| filter.shows_value(item)).zip(items);
            pairs.try_for_each(|(value, data)| put_back(value, data, filter, keys, meter))
        }
        (Value::Dict(dict), Json::Object(map)) => {
            for (key, value) in dict.iter().filter(|(_, value)| filter.shows_value(value)) {
                if filter.is_private(key) && keys.contains(key.as_str()) {
                    map.insert(key.to_string(), output::to_json(value, filter, meter)?);
                }
                if let Some(data) = map.get_mut(key.as_str()) {
                    put_back(value, data, filter, keys, meter)?;
                }
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
