//! The desired state while a step changes it. What the step does not touch stays encoded.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ken::gate::Written;
use ken::{Diagnostic, Object};
use ken_object::codes::NOT_AN_OBJECT;
use ken_object::json::type_name;
use ken_source::FieldPath;
use ken_validate::codes::WRONG_FIELD_TYPE;
use serde_json::{Map, Value as Json};

use super::{Answer, Result, annotations, fault_at, merge_deeply, patch};
use crate::arguments::desired_composite;
use crate::proto::{Ready, Resource, RunFunctionRequest, RunFunctionResponse};
use crate::wire::json_of;
use crate::{Struct, codes};

/// The XR and the composed resources, with this step's changes so far.
pub struct Desired<'a> {
    earlier: Option<&'a BTreeMap<String, Resource>>,
    composite: Object,
    changed: BTreeMap<String, (Object, Ready)>,
}

impl<'a> Desired<'a> {
    pub fn new(request: &'a RunFunctionRequest) -> Result<Desired<'a>> {
        Ok(Desired {
            earlier: request.desired.as_ref().map(|state| &state.resources),
            composite: Object::without_origins(desired_composite(request)?),
            changed: BTreeMap::new(),
        })
    }

    /// Whether `item` has the XR's `apiVersion` and `kind`.
    pub fn is_composite(&self, item: &Object) -> bool {
        ["apiVersion", "kind"]
            .iter()
            .all(|key| self.composite.data[key] == item.data[key].as_str().unwrap_or_default())
    }

    /// Merges the `status` of `item` into the XR's, and ignores its other fields.
    pub fn merge_status(&mut self, mut item: Object) -> Result<()> {
        require_resource(&item)?;
        let status = item.data["status"].take();
        if !status.is_object() && !status.is_null() {
            let error = Diagnostic::error(WRONG_FIELD_TYPE, "the XR's `status` has the wrong type");
            let error = error.with_mismatch("an object", type_name(&status));
            return Err(fault_at(error, &item, &FieldPath::from_iter(["status"])));
        }
        merge_deeply(
            &mut self.composite.data["status"],
            if status.is_null() { Map::new().into() } else { status },
        );
        add_origins(&mut self.composite, &item);
        Ok(())
    }

    /// Sets each leaf of `item` in the XR.
    pub fn patch_composite(&mut self, item: Object) -> Result<()> {
        patch::set_leaves(&mut self.composite.data, &item, &[])?;
        add_origins(&mut self.composite, &item);
        Ok(())
    }

    /// Adds a base of `spec.resources`, for later items to patch.
    pub fn add_base(&mut self, key: &str, base: &Json) {
        let composed = Object::without_origins(base.clone());
        self.changed.insert(key.to_owned(), (composed, Ready::Unspecified));
    }

    /// Adds `item` as a composed resource, in place of any that an earlier step has under its key.
    pub fn replace(&mut self, mut item: Object) -> Result<()> {
        require_resource(&item)?;
        let ready = annotations::take_ready(&mut item)?;
        let key = self.new_key(&mut item)?;
        self.changed.insert(key, (item, ready.unwrap_or_default()));
        Ok(())
    }

    /// Adds `item` as a composed resource. Its top-level fields replace an earlier step's, and readiness is reset.
    pub fn merge(&mut self, mut item: Object) -> Result<()> {
        require_resource(&item)?;
        let key = self.new_key(&mut item)?;
        let earlier = self.earlier.and_then(|earlier| earlier.get(&key));
        let mut data = json_of(earlier.and_then(|resource| resource.resource.as_ref()))?;
        if let (Json::Object(into), Json::Object(from)) = (&mut data, item.data.take()) {
            into.extend(from);
        }
        let composed = item.holding(data);
        self.changed.insert(key, (composed, Ready::Unspecified));
        Ok(())
    }

    /// Sets each leaf of `item` in the desired resource that has its key.
    pub fn patch(&mut self, mut item: Object) -> Result<()> {
        const KEPT: [&[&str]; 3] = [&["apiVersion"], &["kind"], &["metadata", "name"]];
        let key = annotations::take_key(&mut item)?;
        let Some((composed, _)) = self.open(&key)? else {
            let message = format!("failed to match all resources: no desired resource has the key {key:?}");
            let keys = self.changed.keys().chain(self.earlier.into_iter().flat_map(BTreeMap::keys));
            let error = Diagnostic::error(codes::BAD_PATCH, message).suggest(&key, keys);
            let hint =
                format!("a patch gives the key in the annotation {}, or as its name", annotations::NAME);
            return Err(error.at(place(&item), "").hint(hint).into());
        };
        patch::set_leaves(&mut composed.data, &item, &KEPT)?;
        add_origins(composed, &item);
        Ok(())
    }

    /// Turns readiness annotations into readiness, including those that earlier steps left.
    pub fn read_ready_annotations(&mut self) -> Result<()> {
        for (key, resource) in self.earlier.into_iter().flatten() {
            let metadata = resource.resource.as_ref().and_then(|resource| resource.field("metadata"));
            if metadata.is_some_and(|metadata| metadata["annotations"].get(annotations::READY).is_some()) {
                self.open(key)?;
            }
        }
        for (composed, ready) in self.changed.values_mut() {
            *ready = annotations::take_ready(composed)?.unwrap_or(*ready);
        }
        Ok(())
    }

    /// Writes the changes into `response`, which must have the desired state of the request.
    pub fn finish(self, mut response: RunFunctionResponse) -> Answer {
        let state = response.desired.get_or_insert_default();
        state.composite.get_or_insert_default().resource = Some(Struct::from_json(&self.composite.data));
        let mut all = BTreeMap::new();
        for (key, (composed, ready)) in self.changed {
            let resource = Some(Struct::from_json(&composed.data));
            state
                .resources
                .insert(key.clone(), Resource { resource, ready: ready.into(), ..Resource::default() });
            all.insert(key, composed);
        }
        Answer { response, composed: all, composite: self.composite, meta: Vec::new() }
    }

    fn open(&mut self, key: &str) -> Result<Option<&mut (Object, Ready)>> {
        Ok(match (self.changed.entry(key.to_owned()), self.earlier.and_then(|earlier| earlier.get(key))) {
            (Entry::Occupied(changed), _) => Some(changed.into_mut()),
            (Entry::Vacant(_), None) => None,
            (Entry::Vacant(slot), Some(earlier)) => {
                let data = json_of(earlier.resource.as_ref())?;
                Some(slot.insert((Object::without_origins(data), earlier.ready())))
            }
        })
    }

    fn new_key(&self, item: &mut Object) -> Result<String> {
        let key = annotations::take_key(item)?;
        let Some((first, _)) = self.changed.get(&key) else { return Ok(key) };
        let [earlier, later] = [&first.data, &item.data].map(|data| {
            [&data["kind"], &data["metadata"]["name"]].map(|part| part.as_str().unwrap_or_default()).join("/")
        });
        // In function-kcl's words, which alerts may match on.
        let message = format!(
            "multiple composed resources with name {key:?} returned: {earlier} and {later}. \
             Set different metadata.name or metadata.annotations.{:?} to distinguish them.",
            annotations::NAME
        );
        let error = Diagnostic::error(codes::DUPLICATE_KEY, message).at(place(item), "");
        Err(error.at(place(first), "the first").into())
    }
}

/// Records that `item` went into `object` too.
fn add_origins(object: &mut Object, item: &Object) {
    let documents = [Written::documents_of(object), Written::documents_of(item)].concat();
    *object = Written::new(documents).into_object(object.data.take());
}

/// Where a resource got its name, or else its first field.
fn place(item: &Object) -> ken_source::Span {
    match ken_object::json::entries(&item.data).next() {
        Some((first, _)) if item.data.get("metadata").is_none() => item.place_of(&[first.as_str()].into()),
        _ => item.place(),
    }
}

/// A later step may fill in any field. But variables with none of these three mean that `items` was misspelt or
/// forgotten, and the program's real resources would be missing from the desired state.
fn require_resource(item: &Object) -> Result<()> {
    if !ken_krm::is_implied(item)
        || ["apiVersion", "kind", "metadata"].iter().any(|key| item.data.get(key).is_some())
    {
        return Ok(());
    }
    let error =
        Diagnostic::error(NOT_AN_OBJECT, "the program has no `items`, and its variables are not a resource");
    let hint = "list the resources in `items`, or write `items = []` for none";
    Err(error.at(place(item), "").hint(hint).into())
}
