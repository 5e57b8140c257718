//! Values that only the cluster fills in: those that SOPS has encrypted, and the variables of a Flux Kustomization.
//!
//! A live object holds them in the clear. So each counts as unchanged where the manifest still has its field, and is
//! masked where the manifest has dropped that.

use ken_object::MASK;
use ken_object::json::{list, text};
use ken_object::sops::{self, Ciphertext};
use ken_validate::{SchemaCursor, Validator};
use serde_json::Value as Json;

use super::counterpart;

/// Hides the values in `old` that the manifest `new` leaves unknown. `old` is spelt as `new` is.
pub fn hide_unknown_values(old: &mut Json, new: &Json, schemas: &Validator) {
    let schema = schemas.schema(text(&new["apiVersion"]), text(&new["kind"]));
    hide(old, new, &schemas.stored(new), schema);
    if sops::is_encrypted(new) {
        old[sops::BLOCK] = new[sops::BLOCK].clone();
    }
}

/// Whether `value` holds a text with a `${…}` in it.
pub fn has_variable(value: &Json) -> bool {
    match value {
        Json::Object(fields) => fields.values().any(has_variable),
        Json::Array(items) => items.iter().any(has_variable),
        _ => text(value).contains("${"),
    }
}

/// Hides the unknown values below one place. `stored` is `new` with its defaults, which are no secret.
fn hide(old: &mut Json, new: &Json, stored: &Json, schema: SchemaCursor) {
    match old {
        _ if is_unknown(new) => old.clone_from(new),
        Json::Object(fields) => {
            for (key, value) in fields {
                hide(value, &new[key], &stored[key], schema.field(key));
            }
        }
        Json::Array(items) => {
            for (position, item) in items.iter_mut().enumerate() {
                let by_position = has_unknown_keys(&new[position]).then_some(position);
                let found = counterpart(item, position, list(new), schema).or(by_position);
                let [new, stored] = [new, stored].map(|side| found.map_or(&Json::Null, |at| &side[at]));
                hide(item, new, stored, schema.item());
            }
        }
        _ if new.is_null() && old != stored => *old = MASK.into(),
        _ => {}
    }
}

fn is_unknown(value: &Json) -> bool {
    Ciphertext::of(value).is_some() || text(value).contains("${")
}

/// Whether the fields that identify a list item may be unknown.
fn has_unknown_keys(item: &Json) -> bool {
    item.as_object().map_or_else(|| is_unknown(item), |fields| fields.values().any(is_unknown))
}
