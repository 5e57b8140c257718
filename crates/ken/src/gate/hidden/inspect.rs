//! Looks into the values of one object for what its data no longer shows.

use ken_eval::output::Document;
use ken_eval::value::{Dict, Entry, Str, Value};
use ken_eval::{Meter, Result};
use ken_source::{Diagnostic, FieldPath, Span, Step};
use rustc_hash::FxHashSet;

use crate::codes;
use crate::written::{origin_or, place_of};

/// Their messages do not name the object.
pub fn faults(object: &Document, meter: &mut Meter) -> Result<Vec<Diagnostic>> {
    let mut walk =
        Walk { object, path: Vec::new(), meter, faults: Vec::new(), reported: FxHashSet::default() };
    walk.value(&object.value)?;
    Ok(walk.faults)
}

enum Turn<'a> {
    Key(&'a str),
    Index(usize),
}

struct Walk<'a, 'w> {
    object: &'a Document,
    path: Vec<Turn<'a>>,
    meter: &'w mut Meter,
    faults: Vec<Diagnostic>,
    /// Source offsets, since one line in a loop is one fault.
    reported: FxHashSet<u32>,
}

impl<'a> Walk<'a, '_> {
    fn dict(&mut self, dict: &'a Dict) -> Result<()> {
        for entry in dict.entries() {
            self.path.push(Turn::Key(entry.key()));
            if self.object.filter.shows(entry) {
                self.text(entry.key());
                self.value(&entry.value)?;
            } else if self.is_dropped_data(dict, entry) {
                self.dropped(entry);
            }
            self.path.pop();
        }
        Ok(())
    }

    fn value(&mut self, value: &'a Value) -> Result<()> {
        self.meter.visit(self.path.len())?;
        match value {
            Value::Str(text) => self.text(text),
            Value::Dict(dict) => self.dict(dict)?,
            Value::List(list) => {
                let filter = self.object.filter.inside_dict();
                for (index, item) in list.iter().filter(|item| filter.shows_value(item)).enumerate() {
                    self.path.push(Turn::Index(index));
                    self.value(item)?;
                    self.path.pop();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &Str) {
        let Some(offset) = text.undefined_at() else { return };
        if !self.reported.insert(offset) {
            return;
        }
        let path = self.field_path();
        let message = "`Undefined` was formatted into a text";
        let mut error = Diagnostic::error(codes::UNDEFINED_IN_TEXT, message)
            .at(Span::point(offset), "a value here is `Undefined`")
            .with_path(path.clone())
            .hint("a key is probably missing or misspelt; if it is optional, give a default with `or`");
        let field = place_of(self.object, &path);
        if field.start != offset {
            error = error.at(field, "the text goes into this field");
        }
        self.faults.push(error);
    }

    /// A private name is a helper, but a key that had to be quoted or computed is data.
    fn is_dropped_data(&self, dict: &Dict, entry: &Entry) -> bool {
        let (key, filter) = (entry.key(), self.object.filter);
        let is_name = || key.chars().all(|character| character.is_alphanumeric() || character == '_');
        let is_data =
            entry.quoted || !is_name() || entry.origin.span().is_none() && dict.schema_name().is_none();
        filter.is_private(key) && filter.shows_value(&entry.value) && is_data
    }

    fn dropped(&mut self, entry: &Entry) {
        let path = self.field_path();
        let place = origin_or(entry, place_of(self.object, &path));
        if self.reported.insert(place.start) {
            let message = format!("the key \"{}\" is left out, because it starts with `_`", entry.key());
            let warning = Diagnostic::warning(codes::PRIVATE_KEY_DROPPED, message)
                .at(place, "")
                .with_path(path.clone())
                .hint(
                    "to keep it, pass -H, or give `manifests.yaml_stream` `opts = {ignore_private = False}`",
                );
            self.faults.push(warning);
        }
    }

    fn field_path(&self) -> FieldPath {
        let step = |turn: &Turn| match *turn {
            Turn::Key(key) => Step::from(key),
            Turn::Index(index) => Step::Index(index),
        };
        self.path.iter().map(step).collect()
    }
}
