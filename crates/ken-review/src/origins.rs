//! Objects as JSON for other programs, with the source of each field. See `schemas/origins.schema.json`.

use ken_object::{Object, Secrets};
use ken_source::{FieldPath, SourceMap, Span};
use serde_json::{Map, Value as Json, json};

use crate::Objects;
use crate::trace::{Follower, Origin, OriginKind};

/// The whole document, from what [`target`] made of each target.
pub fn document(targets: impl IntoIterator<Item = Json>) -> String {
    format!("{}\n", json!({"version": 1, "targets": Json::from_iter(targets)}))
}

/// One target's objects. Like any render, it holds their secret values.
pub fn target(name: &str, objects: &Objects, sources: &SourceMap) -> Json {
    let secrets = Secrets::of(objects.items.iter().chain(&objects.secret_inputs));
    let follower = Follower::default();
    let described = objects.items.iter().map(|object| {
        let mut walk =
            Walk { object, sources, follower: &follower, path: FieldPath::default(), origins: Map::new() };
        walk.below(&object.data, "");
        let (_, secret_values) = secrets.split_at(&object.data, &FieldPath::default());
        json!({"data": object.data, "origins": walk.origins, "secrets": secret_values})
    });
    json!({"name": name, "objects": Json::from_iter(described)})
}

struct Walk<'a> {
    object: &'a Object,
    sources: &'a SourceMap,
    follower: &'a Follower,
    path: FieldPath,
    /// The source of each field, by JSON Pointer.
    origins: Map<String, Json>,
}

impl Walk<'_> {
    fn below(&mut self, value: &Json, pointer: &str) {
        for (key, inner) in value.as_object().into_iter().flatten() {
            self.path.0.push(key.as_str().into());
            self.field(inner, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")));
            self.path.0.pop();
        }
        for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
            self.path.0.push(index.into());
            self.field(inner, format!("{pointer}/{index}"));
            self.path.0.pop();
        }
    }

    fn field(&mut self, value: &Json, pointer: String) {
        let set_at = self.object.place_of(&self.path);
        if let Some(mut entry) = self.place(set_at) {
            let is_scalar = !value.is_object() && !value.is_array();
            if is_scalar && let Some(origin) = self.origin(set_at) {
                entry["from"] = origin;
            }
            self.origins.insert(pointer.clone(), entry);
        }
        self.below(value, &pointer);
    }

    /// The literal, argument or file that says most about the current field, unless its own line does.
    fn origin(&self, set_at: Span) -> Option<Json> {
        let traced = self.object.trace(&self.path)?;
        let trail = self.follower.trail(&traced);
        let origin = Origin::of(&trail, trail.sources.first()?, set_at);
        let mut entry = self.place(origin.span)?;
        if origin.is_at(set_at, self.sources) {
            return None;
        }
        if let OriginKind::Argument(name) = origin.kind {
            entry["argument"] = name.into();
        }
        Some(entry)
    }

    fn place(&self, span: Span) -> Option<Json> {
        let place = self.sources.locate(span.start)?;
        Some(json!({"file": place.file, "line": place.line, "column": place.column}))
    }
}
