//! Equality as the server has it, for objects in their stored form.

use ken_source::{FieldPath, Step};
use serde_json::Value;

use crate::node::{lookup, whole_number};
use crate::{SchemaCursor, quantity_in_billionths};

impl SchemaCursor<'_> {
    /// Whether the server takes two stored values at this place as equal. Quantities are compared by their amounts,
    /// and the order of every list counts.
    pub fn is_same(self, old: &Value, new: &Value) -> bool {
        steps_from_leaf(old, new, self).is_none()
    }
}

/// The way from two stored values to the first place where they differ.
pub(super) fn first(old: &Value, new: &Value, schema: SchemaCursor<'_>) -> Option<FieldPath> {
    let mut steps = steps_from_leaf(old, new, schema)?;
    steps.reverse();
    Some(FieldPath(steps))
}

fn steps_from_leaf(old: &Value, new: &Value, schema: SchemaCursor<'_>) -> Option<Vec<Step>> {
    let below = |mut steps: Vec<Step>, step: Step| {
        steps.push(step);
        steps
    };
    match (old, new) {
        (Value::Object(before), Value::Object(after)) => {
            let removed = before.keys().filter(|key| lookup(new, key).is_none()).map(|key| (key, None));
            after.iter().map(|(key, value)| (key, Some(value))).chain(removed).find_map(|(key, new)| {
                let schema = schema.field(key);
                let steps = match (lookup(old, key), new) {
                    (Some(old), Some(new)) => steps_from_leaf(old, new, schema)?,
                    (Some(only), None) | (None, Some(only)) if schema.drops_null() => {
                        steps_from_leaf(only, &Value::Null, schema)?
                    }
                    _ => Vec::new(),
                };
                Some(below(steps, key.as_str().into()))
            })
        }
        (Value::Array(before), Value::Array(after)) => {
            let mut pairs = before.iter().zip(after).enumerate();
            let changed = pairs.find_map(|(index, (old, new))| {
                Some(below(steps_from_leaf(old, new, schema.item())?, index.into()))
            });
            changed
                .or_else(|| (before.len() != after.len()).then(|| vec![before.len().min(after.len()).into()]))
        }
        (Value::Array(items), Value::Null) | (Value::Null, Value::Array(items))
            if items.is_empty() && schema.is_built_in() =>
        {
            None
        }
        _ if old == new => None,
        _ => {
            let amount = |value| {
                if schema.is_quantity() {
                    quantity_in_billionths(value)
                } else {
                    whole_number(value).map(i128::from)
                }
            };
            (amount(old).is_none() || amount(old) != amount(new)).then(Vec::new)
        }
    }
}
