//! Spells what a change adds as its manifest does. A new container then shows without its dozen defaults.

use ken_object::json::{list, type_of};
use ken_review::live::counterpart;
use ken_validate::{SchemaCursor, Validator};
use serde_json::Value as Json;

/// Gives `after` the manifest's form of each part that `live` lacks, unless the server has added more than defaults.
pub fn respell_additions(after: &mut Json, live: &Json, manifest: &Json, schemas: &Validator) {
    let (api_version, kind) = type_of(manifest);
    // The `data` of a Secret also has the keys that its manifest wrote under `stringData`.
    if (api_version, kind) == ("v1", "Secret") {
        return;
    }
    respell(after, live, [manifest, &schemas.stored(manifest)], schemas.schema(api_version, kind));
}

/// `stored` is `written` with its defaults.
fn respell(after: &mut Json, live: &Json, [written, stored]: [&Json; 2], schema: SchemaCursor) {
    if written.is_null() || after == live {
        return;
    }
    match after {
        _ if live.is_null() && schema.is_same(after, stored) => after.clone_from(written),
        Json::Object(fields) => {
            for (key, value) in fields {
                respell(value, &live[key], [&written[key], &stored[key]], schema.field(key));
            }
        }
        Json::Array(items) => {
            for (position, item) in items.iter_mut().enumerate() {
                let Some(own) = counterpart(item, position, list(written), schema) else { continue };
                let before =
                    counterpart(item, position, list(live), schema).map_or(&Json::Null, |at| &live[at]);
                respell(item, before, [&written[own], &stored[own]], schema.item());
            }
        }
        _ => {}
    }
}
