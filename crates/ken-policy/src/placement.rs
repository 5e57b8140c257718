//! Objects as they will be applied. Any difference from what a policy sees would be a way around it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ken_object::{List, Object, json};
use ken_validate::Validator;
use serde::{Deserialize, Serialize};

/// What a host adds to objects after the gate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// The namespace of the objects that need one and name none.
    pub namespace: Option<String>,
    /// The labels to add. They win over an object's own.
    pub labels: BTreeMap<String, String>,
    /// The annotations to add. They win over an object's own.
    pub annotations: BTreeMap<String, String>,
}

impl Placement {
    /// `objects` as they will be applied. The items of lists come last, and the lists themselves are left out.
    pub(crate) fn apply<'o>(&self, objects: &'o [Object], validator: &Validator) -> Cow<'o, [Object]> {
        if *self == Placement::default() && objects.iter().all(|object| object.data.get("items").is_none()) {
            return objects.into();
        }
        let mut all = objects.to_vec();
        let mut position = 0;
        while let Some(object) = all.get(position) {
            all.extend(items_of(object));
            position += 1;
        }
        all.retain(|object| List::of(&object.data).is_none());
        all.iter_mut().for_each(|object| self.place(object, validator));
        all.into()
    }

    fn place(&self, object: &mut Object, validator: &Validator) {
        let is_namespaced = validator.is_namespaced(object.api_version(), object.kind());
        let data = &mut object.data;
        match (&self.namespace, is_namespaced) {
            (Some(_), Some(false)) => drop(json::remove(data, &["metadata", "namespace"])),
            (Some(namespace), _) if json::namespace(data).is_empty() => {
                json::set(data, &["metadata", "namespace"], namespace.as_str());
            }
            _ => {}
        }
        for (field, pairs) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            for (key, value) in pairs {
                json::set(data, &["metadata", field, key], value.as_str());
            }
        }
    }
}

/// The objects in the `items` of `holder`. kubectl and Helm apply those, even if its kind is no list.
fn items_of(holder: &Object) -> Vec<Object> {
    let (api_version, kind) = json::type_of(&holder.data);
    let list = List::new(api_version, kind, false);
    let mut items = Vec::new();
    for (index, item) in json::list(&holder.data["items"]).iter().enumerate() {
        let mut data = item.clone();
        list.iter().for_each(|list| list.complete(&mut data));
        if data.get("kind").is_some() && data.get("metadata").is_some() || data.get("items").is_some() {
            let origins = holder.holding(serde_json::Value::Null);
            items.push(Object::new(data, move |path| {
                origins.place_of(&path.clone().below(index).below("items"))
            }));
        }
    }
    items
}
