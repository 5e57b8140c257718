//! The one rule for a `List`: which objects are only wrappers, and what their items inherit.

use serde_json::Value as Json;

use crate::json;

/// A `List`, or a typed one such as `PodList`, whose items need not repeat their type.
#[derive(Clone, Debug)]
pub struct List {
    api_version: String,
    /// Empty for a plain `List`.
    item_kind: String,
}

impl List {
    /// The list that an object of this type is, if it has `items`. A custom kind may end in `List` too, as
    /// `AccessList` does, but then it has a name.
    pub fn new(api_version: &str, kind: &str, has_name: bool) -> Option<List> {
        let item_kind = kind.strip_suffix("List")?;
        let is_plain = item_kind.is_empty() && !api_version.contains('/');
        if has_name && !is_plain {
            return None;
        }
        Some(List { api_version: api_version.to_owned(), item_kind: item_kind.to_owned() })
    }

    /// The list that `data` is. kubectl writes an empty one with `items: null`.
    pub fn of(data: &Json) -> Option<List> {
        data.get("items").filter(|items| items.is_array() || items.is_null())?;
        let (api_version, kind) = json::type_of(data);
        List::new(api_version, kind, json::has_name(data))
    }

    /// The fields that an item gets if it lacks them.
    pub fn inherited(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let fields = [("apiVersion", self.api_version.as_str()), ("kind", self.item_kind.as_str())];
        fields.into_iter().filter(|_| !self.item_kind.is_empty())
    }

    /// Gives `item` the type that it may have left out.
    pub fn complete(&self, item: &mut Json) {
        let Some(fields) = item.as_object_mut() else { return };
        for (key, value) in self.inherited() {
            fields.entry(key).or_insert(value.into());
        }
    }
}
