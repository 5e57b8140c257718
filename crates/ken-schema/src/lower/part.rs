//! One schema in a document.

use jsonschema::Draft;
use serde_json::Value;

use crate::document::{At, Document};

/// One of the schemas that all hold for a value, by way of `allOf` and `$ref`.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub value: &'a Value,
    pub at: At,
    pub document: usize,
    /// Whether its `oneOf` and its `anyOf` have been resolved by taking one branch.
    pub(super) opened: [bool; 2],
    /// If set, only the keywords that this draft knows are visible.
    pub(super) draft: Option<Draft>,
}

/// The keywords that offer a choice of schemas.
pub const JUNCTIONS: [&str; 2] = ["oneOf", "anyOf"];

impl<'a> Part<'a> {
    /// The schema `value`, which stands at `at` in the document with the index `document`.
    pub fn new(value: &'a Value, at: At, document: usize) -> Part<'a> {
        Part { value, at, document, opened: [false; 2], draft: None }
    }

    /// The root schema of one of `documents`.
    pub fn root(documents: &'a [Document], index: usize) -> Part<'a> {
        Part::new(&documents[index].value, documents[index].at.clone(), index)
    }

    /// The schema's address, which tells it from every other, even an equal one.
    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self.value).addr()
    }

    /// The value of a keyword, unless it is null or the draft ignores it.
    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        if !self.counts(keyword) {
            return None;
        }
        // `properties:` with nothing after it is common in hand-written YAML.
        self.value.get(keyword).filter(|value| !value.is_null() || keyword == "const")
    }

    /// Whether the draft heeds `keyword`. A draft ignores the keywords of later ones, and up to draft 7 all that
    /// stand beside a `$ref`.
    fn counts(&self, keyword: &str) -> bool {
        let Some(draft) = self.draft.filter(|draft| *draft <= Draft::Draft7) else { return true };
        let is_rule = draft.is_known_keyword(keyword) || Draft::Draft202012.is_known_keyword(keyword);
        !is_rule || keyword == "$ref" || draft.is_known_keyword(keyword) && self.value.get("$ref").is_none()
    }

    /// Whether the schema has the keyword.
    pub fn has(&self, keyword: &str) -> bool {
        self.get(keyword).is_some()
    }

    /// Whether the keyword is `true`.
    pub fn is_set(&self, keyword: &str) -> bool {
        self.get(keyword) == Some(&Value::Bool(true))
    }

    /// The value of a keyword, if it is a string.
    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.get(keyword)?.as_str()
    }

    /// The strings of a list.
    pub fn texts(&self, keyword: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(keyword).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The value of a keyword, as a schema.
    pub fn child(&self, key: &str) -> Option<Part<'a>> {
        Some(Part::new(self.get(key)?, self.at.key(key), self.document))
    }

    /// One item of this list, as a schema.
    pub fn item(&self, index: usize) -> Option<Part<'a>> {
        Some(Part::new(self.value.get(index)?, self.at.index(index), self.document))
    }

    /// The items of this list, as schemas.
    pub fn items(&self) -> impl Iterator<Item = Part<'a>> {
        (0..).map_while(|index| self.item(index))
    }

    /// The schemas of a list such as `allOf`.
    pub fn list(&self, keyword: &str) -> Vec<Part<'a>> {
        self.child(keyword).map(|list| list.items().collect()).unwrap_or_default()
    }

    /// The schemas of a map such as `properties`.
    pub fn map(&self, keyword: &str) -> Vec<(&'a str, Part<'a>)> {
        let Some(map) = self.get(keyword).and_then(Value::as_object) else { return Vec::new() };
        let at = self.at.key(keyword);
        map.iter().map(|(key, value)| (key.as_str(), Part::new(value, at.key(key), self.document))).collect()
    }

    /// The indices into [`JUNCTIONS`] of the schema's junctions that are not yet resolved.
    pub fn junctions(&self) -> impl Iterator<Item = usize> {
        (0..2).filter(|index| !self.opened[*index] && self.has(JUNCTIONS[*index]))
    }

    /// Whether the schema lists at least one property.
    pub fn has_properties(&self) -> bool {
        self.get("properties").and_then(Value::as_object).is_some_and(|map| !map.is_empty())
    }

    /// Whether the schema affects which fields a record has.
    pub fn shapes_records(&self) -> bool {
        let keywords = ["properties", "additionalProperties", "patternProperties", "unevaluatedProperties"];
        keywords.iter().any(|keyword| self.has(keyword))
            || self.texts("required").next().is_some()
            || self.junctions().next().is_some()
    }
}
