//! Tells an object that went into the output in some other form from one that was forgotten.

use std::ops::Range;
use std::ptr;

use ken_eval::output::{Document, Filter};
use ken_eval::value::{Dict, Origin, Value};
use ken_eval::{Bases, Meter, Outcome, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::written::{meta, text};

/// All that the output's objects hold, and were made from.
pub struct Uses<'a> {
    /// The lists and dicts in them, at any depth.
    held: FxHashSet<*const ()>,
    bases: Bases,
    /// For the kind of an object and each list or dict that is one of its fields, where that field was set.
    bodies: FxHashMap<(&'a str, *const ()), Origin>,
    /// The texts that may be encoded objects.
    manifests: Vec<&'a str>,
}

impl<'a> Uses<'a> {
    /// What the program would output under a condition counts as output.
    pub fn of(output: &'a [Document], outcome: &'a Outcome, meter: &mut Meter) -> Result<Uses<'a>> {
        let mut held = FxHashSet::default();
        let mut objects = Vec::new();
        let mut manifests = Vec::new();
        let mut waiting: Vec<_> = output.iter().map(|document| (&document.value, document.filter)).collect();
        waiting.extend(outcome.switched.iter().map(|value| (value, Filter::default())));
        while let Some((value, filter)) = waiting.pop() {
            meter.tick()?;
            match value {
                _ if address(value).is_some_and(|address| !held.insert(address)) => {}
                Value::Str(text) if text.contains("apiVersion") => manifests.push(text.as_str()),
                Value::List(list) => waiting.extend(list.iter().map(|item| (item, filter))),
                Value::Dict(dict) => {
                    objects.extend(dict.get("kind").map(|_| &**dict));
                    let shown = dict.entries().iter().filter(|entry| filter.shows(entry));
                    waiting.extend(shown.map(|entry| (&entry.value, filter)));
                }
                _ => {}
            }
        }
        let mut bodies = FxHashMap::default();
        for object in &objects {
            let kind = text(object, "kind");
            let fields = object.entries().iter();
            bodies.extend(fields.filter_map(|field| Some(((kind, address(&field.value)?), field.origin))));
        }
        Ok(Uses { held, bases: outcome.lineage.bases_of(objects), bodies, manifests })
    }

    /// Whether `object` is a part or a base of the output. `statement` is the source of the variable that holds it.
    pub fn includes(&self, object: &Dict, statement: &Range<u32>, meter: &mut Meter) -> Result<bool> {
        Ok(self.held.contains(&ptr::from_ref(object).cast())
            || self.bases.contains(object)
            || self.has_body_of(object, statement)
            || self.has_encoded(object, meter)?)
    }

    /// Whether an object of the same kind took a whole field of `object`, as `spec = base.spec` does. A field that
    /// is written within `statement`, and set outside it, can have come no other way.
    fn has_body_of(&self, object: &Dict, statement: &Range<u32>) -> bool {
        let kind = text(object, "kind");
        object.iter().filter(|(key, _)| *key != "metadata").any(|(_, body)| {
            let first_item = body.as_list().and_then(<[Value]>::first);
            let first_entry = first_item.unwrap_or(body).as_dict().and_then(|dict| dict.entries().first());
            let taken_at = address(body).and_then(|address| self.bodies.get(&(kind, address)));
            first_entry.is_some_and(|entry| statement.contains(&entry.origin.0))
                && taken_at.is_some_and(|origin| !statement.contains(&origin.0))
        })
    }

    /// Whether a text in the output is `object` as YAML or JSON. A hash of it, as in a checksum, is not.
    fn has_encoded(&self, object: &Dict, meter: &mut Meter) -> Result<bool> {
        let words = ["metadata", text(object, "apiVersion"), text(object, "kind"), meta(object, "name")];
        for manifest in &self.manifests {
            meter.scan(manifest.len())?;
            let is_between = |character: char| character.is_whitespace() || "\"',:{}".contains(character);
            let has_word = |word: &str| manifest.split(is_between).any(|found| found == word);
            if words.iter().flat_map(|word| word.split(is_between)).all(has_word) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// What tells a list or a dict from an equal one.
pub fn address(value: &Value) -> Option<*const ()> {
    match value {
        Value::List(list) => Some(ptr::from_ref(&**list).cast()),
        Value::Dict(dict) => Some(ptr::from_ref(&**dict).cast()),
        _ => None,
    }
}
