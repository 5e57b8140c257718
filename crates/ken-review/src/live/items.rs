//! Finds an item of one form of a list in another form of it.

use ken_validate::{ItemIdentity, SchemaCursor};
use serde_json::Value as Json;

/// The position in `others` of `item`, which is at `position` in its own list. `schema` is that of the lists.
pub fn counterpart(item: &Json, position: usize, others: &[Json], schema: SchemaCursor) -> Option<usize> {
    let identity = schema.item_identity();
    let is_same = |other: &Json| match &identity {
        ItemIdentity::Value => other == item,
        ItemIdentity::Position => other.get("name") == item.get("name"),
        ItemIdentity::Keys(keys) => keys.iter().all(|key| match [&item[key], &other[key]] {
            [Json::Null, Json::Null] => true,
            [only, Json::Null] | [Json::Null, only] => {
                schema.item().field(key).default().as_ref() == Some(only)
            }
            [own, theirs] => own == theirs,
        }),
    };
    if others.get(position).is_some_and(is_same) {
        return Some(position);
    }
    if identity == ItemIdentity::Position && item.get("name").is_none() {
        return None;
    }
    others.iter().position(is_same)
}
