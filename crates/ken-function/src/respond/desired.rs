//! The desired state while a step changes it. What the step does not touch stays encoded.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ken::Diagnostic;
use ken_eval::output::Document;
use ken_krm::{Item, type_name};
use ken_validate::FieldPath;
use ken_validate::codes::{NOT_AN_OBJECT, WRONG_FIELD_TYPE};
use serde_json::{Map, Value as Json};

use super::{Answer, Composed, Result, annotations, fault_at, merge_deeply, patch};
use crate::arguments::desired_composite;
use crate::proto::{Ready, Resource, RunFunctionRequest, RunFunctionResponse};
use crate::wire::json_of;
use crate::{Struct, codes};

pub struct Desired<'a> {
    earlier: Option<&'a BTreeMap<String, Resource>>,
    composite: Json,
    composite_documents: Vec<Document>,
    changed: BTreeMap<String, (Composed, Ready)>,
}

impl<'a> Desired<'a> {
    pub fn new(request: &'a RunFunctionRequest) -> Result<Desired<'a>> {
        Ok(Desired {
            earlier: request.desired.as_ref().map(|state| &state.resources),
            composite: desired_composite(request)?,
            composite_documents: Vec::new(),
            changed: BTreeMap::new(),
        })
    }

    pub fn is_composite(&self, item: &Item) -> bool {
        ["apiVersion", "kind"]
            .iter()
            .all(|key| self.composite[key] == item.data[key].as_str().unwrap_or_default())
    }

    pub fn merge_status(&mut self, mut item: Item) -> Result<()> {
        require_resource(&item)?;
        let status = item.data["status"].take();
        if !status.is_object() && !status.is_null() {
            let error = Diagnostic::error(WRONG_FIELD_TYPE, "the XR's `status` has the wrong type");
            let error = error.with_mismatch("an object", type_name(&status));
            return Err(fault_at(error, &item, &FieldPath::from_iter(["status"])));
        }
        merge_deeply(
            &mut self.composite["status"],
            if status.is_null() { Map::new().into() } else { status },
        );
        self.composite_documents.push(item.document);
        Ok(())
    }

    pub fn patch_composite(&mut self, item: Item) -> Result<()> {
        patch::set_leaves(&mut self.composite, &item, &[])?;
        self.composite_documents.push(item.document);
        Ok(())
    }

    pub fn add_base(&mut self, key: &str, base: &Json) {
        let composed = Composed { data: base.clone(), documents: Vec::new(), replaces: true };
        self.changed.insert(key.to_owned(), (composed, Ready::Unspecified));
    }

    pub fn replace(&mut self, mut item: Item) -> Result<()> {
        require_resource(&item)?;
        let ready = annotations::take_ready(&mut item.data, |path| ken::place_of(&item.document, path))?;
        let key = self.new_key(&mut item)?;
        let composed = Composed { data: item.data, documents: vec![item.document], replaces: true };
        self.changed.insert(key, (composed, ready.unwrap_or_default()));
        Ok(())
    }

    /// Top-level fields replace those of an earlier step's resource, which loses its readiness.
    pub fn merge(&mut self, mut item: Item) -> Result<()> {
        require_resource(&item)?;
        let key = self.new_key(&mut item)?;
        let earlier = self.earlier.and_then(|earlier| earlier.get(&key));
        let mut data = json_of(earlier.and_then(|it| it.resource.as_ref()))?;
        if let (Json::Object(into), Json::Object(from)) = (&mut data, item.data) {
            into.extend(from);
        }
        let composed = Composed { data, documents: vec![item.document], replaces: earlier.is_none() };
        self.changed.insert(key, (composed, Ready::Unspecified));
        Ok(())
    }

    pub fn patch(&mut self, mut item: Item) -> Result<()> {
        const KEPT: [&[&str]; 3] = [&["apiVersion"], &["kind"], &["metadata", "name"]];
        let key = annotations::take_key(&mut item)?;
        let Some((composed, _)) = self.open(&key)? else {
            let message = format!("failed to match all resources: no desired resource has the key {key:?}");
            let keys = self.changed.keys().chain(self.earlier.into_iter().flat_map(BTreeMap::keys));
            let error = Diagnostic::error(codes::BAD_PATCH, message).suggest(&key, keys);
            let hint =
                format!("a patch gives the key in the annotation {}, or as its name", annotations::NAME);
            return Err(error.at(place(&item.document), "").hint(hint).into());
        };
        patch::set_leaves(&mut composed.data, &item, &KEPT)?;
        composed.documents.push(item.document);
        Ok(())
    }

    /// Those that earlier steps left count too.
    pub fn read_ready_annotations(&mut self) -> Result<()> {
        for (key, resource) in self.earlier.into_iter().flatten() {
            let metadata = resource.resource.as_ref().and_then(|it| it.field("metadata"));
            if metadata.is_some_and(|it| it["annotations"].get(annotations::READY).is_some()) {
                self.open(key)?;
            }
        }
        for (composed, ready) in self.changed.values_mut() {
            let mut data = composed.data.take();
            *ready = annotations::take_ready(&mut data, |path| composed.place_of(path))?.unwrap_or(*ready);
            composed.data = data;
        }
        Ok(())
    }

    /// `response` has the desired state of the request.
    pub fn finish(self, mut response: RunFunctionResponse) -> Answer {
        let state = response.desired.get_or_insert_default();
        state.composite.get_or_insert_default().resource = Some(Struct::from_json(&self.composite));
        let mut all = BTreeMap::new();
        for (key, (composed, ready)) in self.changed {
            let resource = Some(Struct::from_json(&composed.data));
            state
                .resources
                .insert(key.clone(), Resource { resource, ready: ready.into(), ..Resource::default() });
            all.insert(key, composed);
        }
        Answer { response, composed: all, composite_documents: self.composite_documents }
    }

    fn open(&mut self, key: &str) -> Result<Option<&mut (Composed, Ready)>> {
        Ok(match (self.changed.entry(key.to_owned()), self.earlier.and_then(|earlier| earlier.get(key))) {
            (Entry::Occupied(changed), _) => Some(changed.into_mut()),
            (Entry::Vacant(_), None) => None,
            (Entry::Vacant(slot), Some(earlier)) => {
                let data = json_of(earlier.resource.as_ref())?;
                Some(
                    slot.insert((Composed { data, documents: Vec::new(), replaces: false }, earlier.ready())),
                )
            }
        })
    }

    fn new_key(&self, item: &mut Item) -> Result<String> {
        let key = annotations::take_key(item)?;
        let Some((first, _)) = self.changed.get(&key) else { return Ok(key) };
        let [earlier, later] = [&first.data, &item.data].map(|data| {
            [&data["kind"], &data["metadata"]["name"]].map(|it| it.as_str().unwrap_or_default()).join("/")
        });
        // In function-kcl's words, which alerts may match on.
        let message = format!(
            "multiple composed resources with name {key:?} returned: {earlier} and {later}. \
             Set different metadata.name or metadata.annotations.{:?} to distinguish them.",
            annotations::NAME
        );
        let error = Diagnostic::error(codes::DUPLICATE_KEY, message).at(place(&item.document), "");
        Err(first.documents.iter().fold(error, |error, first| error.at(place(first), "the first")).into())
    }
}

/// Where a resource got its name, or else its first field.
fn place(document: &Document) -> ken_source::Span {
    let dict = document.value.as_dict();
    match dict.and_then(|dict| dict.entries().first()) {
        Some(first) if dict.is_some_and(|dict| dict.get("metadata").is_none()) => {
            ken::place_of(document, &FieldPath::from_iter([first.key().as_str()]))
        }
        _ => ken::place_of(document, &FieldPath::from_iter(["metadata", "name"])),
    }
}

/// A later step may fill in any field. But variables with none of these three mean that `items` was misspelt or
/// forgotten, and the program's real resources would be missing from the desired state.
fn require_resource(item: &Item) -> Result<()> {
    if !item.is_implied() || ["apiVersion", "kind", "metadata"].iter().any(|key| item.data.get(key).is_some())
    {
        return Ok(());
    }
    let error =
        Diagnostic::error(NOT_AN_OBJECT, "the program has no `items`, and its variables are not a resource");
    let hint = "list the resources in `items`, or write `items = []` for none";
    Err(error.at(place(&item.document), "").hint(hint).into())
}
