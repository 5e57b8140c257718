//! Looks into the values of one object for what its data no longer shows.

use ken_eval::output::Document;
use ken_eval::value::{Dict, Entry, Flaw, Mark, MissingKey, Str, Value};
use ken_eval::{Meter, Result};
use ken_source::{Diagnostic, FieldPath, Span, Step};
use rustc_hash::FxHashSet;

use super::{at_read, selector};
use crate::codes;
use crate::written::{origin_or, place_of};

/// The fields whose keys are the user's data, and mean nothing to Kubernetes.
const DATA_MAPS: [&str; 5] = ["data", "stringData", "binaryData", "labels", "annotations"];

/// Their messages do not name the object.
pub fn faults(object: &Document, meter: &mut Meter) -> Result<Vec<Diagnostic>> {
    let mut walk =
        Walk { object, path: Vec::new(), meter, faults: Vec::new(), reported: FxHashSet::default() };
    walk.value(&object.value)?;
    Ok(walk.faults)
}

/// One step from an object into its values.
pub struct Level<'a> {
    /// The key that holds the value. A list's item has none.
    pub key: Option<&'a str>,
    /// For a list's item, how many written ones come before it.
    index: usize,
    pub value: &'a Value,
}

/// Whether `path` leads to a map of the user's data.
pub fn is_data_map(path: &[Level]) -> bool {
    path.last().and_then(|level| level.key).is_some_and(|key| DATA_MAPS.contains(&key))
}

struct Walk<'a, 'w> {
    object: &'a Document,
    path: Vec<Level<'a>>,
    meter: &'w mut Meter,
    faults: Vec<Diagnostic>,
    /// The places of the faults, since one line in a loop is one fault.
    reported: FxHashSet<Span>,
}

impl<'a> Walk<'a, '_> {
    fn value(&mut self, value: &'a Value) -> Result<()> {
        self.meter.visit(self.path.len())?;
        if let Some(missing) = value.missing_key() {
            self.missing_key(&missing)?;
        }
        match value {
            Value::Str(text) => self.text(text),
            Value::Dict(dict) => self.dict(dict)?,
            Value::List(list) => self.list(list)?,
            _ => {}
        }
        Ok(())
    }

    fn dict(&mut self, dict: &'a Dict) -> Result<()> {
        let filter = self.object.filter.inside_dict();
        for entry in dict.entries() {
            // An instance also has each optional attribute that nobody set.
            let is_written = || dict.schema_name().is_none() || entry.is_configured();
            if matches!(entry.value, Value::None | Value::Undefined) {
                if is_written() && entry.has_bare_key() && !filter.is_private(entry) {
                    self.nothing(entry)?;
                }
                if matches!(entry.value, Value::Undefined) {
                    continue;
                }
            }
            let is_private = filter.is_private(entry);
            // A schema's own private attributes are its helpers, wherever an instance goes.
            let is_lost_data =
                is_private && is_data_map(&self.path) && filter.shows_value(&entry.value) && is_written();
            self.path.push(Level { key: Some(entry.key()), index: 0, value: &entry.value });
            if is_lost_data {
                self.unquoted_key(entry);
            } else if !is_private {
                if filter.shows_value(&entry.value) {
                    self.text(entry.key());
                }
                self.value(&entry.value)?;
            }
            self.path.pop();
        }
        Ok(())
    }

    fn list(&mut self, items: &'a [Value]) -> Result<()> {
        let filter = self.object.filter.inside_dict();
        let mut index = 0;
        for value in items {
            self.path.push(Level { key: None, index, value });
            self.value(value)?;
            self.path.pop();
            index += usize::from(filter.shows_value(value));
        }
        Ok(())
    }

    fn text(&mut self, text: &Str) {
        let Some(Mark { flaw, span }) = Mark::of(text) else { return };
        let error = match flaw {
            Flaw::Undefined => {
                Diagnostic::error(codes::UNDEFINED_IN_TEXT, "`Undefined` was formatted into a text")
                    .at(span, "a value here is `Undefined`")
                    .hint(
                        "a key is probably missing or misspelt; if it is optional, give a default with `or`",
                    )
            }
            Flaw::None => Diagnostic::error(codes::NONE_IN_TEXT, "`None` was formatted into a text")
                .at(span, "a value here is `None`")
                .hint(
                    "an argument or a key is probably missing; if it is optional, give a default with `or`",
                ),
            Flaw::MisspeltKey => {
                Diagnostic::error(codes::MISSPELT_KEY, "a misspelt key leaves a field out of an encoded text")
                    .at(span, "this key is one slip away from one that its dict has")
                    .hint("if it is right, and may be absent, read it with `?.`")
            }
        };
        self.report(error, "the text goes into this field");
    }

    /// The path leads to the `Undefined` that `missing` gave, or to the list or dict that it was merged into.
    fn missing_key(&mut self, missing: &MissingKey) -> Result<()> {
        if self.reported.contains(&missing.span) {
            return Ok(());
        }
        if let Some(error) = selector::fault(&self.path, missing, self.object.filter, self.meter)? {
            self.report(error, "");
        } else if missing.meant.is_some() {
            let message = format!("the key `{}` is missing, and is probably misspelt", missing.key);
            let error = at_read(codes::MISSPELT_KEY, message, missing)
                .hint("if it is right, and may be absent, read it with `?.` or `?[...]`");
            self.report(error, "");
        }
        Ok(())
    }

    /// The program gave `entry` the value `None` or `Undefined`.
    fn nothing(&mut self, entry: &'a Entry) -> Result<()> {
        self.path.push(Level { key: Some(entry.key()), index: 0, value: &entry.value });
        if let Some(error) = selector::emptied_by_nothing(&self.path, self.object.filter, self.meter)? {
            let place = origin_or(entry, place_of(self.object, &self.field_path()));
            self.report(error.at(place, format!("this is `{}`", entry.value.brief())), "");
        }
        self.path.pop();
        Ok(())
    }

    fn unquoted_key(&mut self, entry: &Entry) {
        let key = entry.key();
        let place = origin_or(entry, place_of(self.object, &self.field_path()));
        let message =
            format!("the key `{key}` would be left out, because a name that starts with `_` is private");
        let error = Diagnostic::error(codes::UNQUOTED_KEY, message).at(place, "").hint(format!(
            "to keep it, quote it: \"{key}\" = ...; if it is a helper, set it outside this dict"
        ));
        self.report(error, "");
    }

    /// Adds `error` with the path so far. With a `field_label`, it also points at the field.
    fn report(&mut self, mut error: Diagnostic, field_label: &str) {
        if !self.reported.insert(error.span()) {
            return;
        }
        let path = self.field_path();
        let field = place_of(self.object, &path);
        if !field_label.is_empty() && field.start != error.span().start {
            error = error.at(field, field_label);
        }
        self.faults.push(if path.is_root() { error } else { error.with_path(path) });
    }

    fn field_path(&self) -> FieldPath {
        self.path.iter().map(|level| level.key.map_or(Step::Index(level.index), Step::from)).collect()
    }
}
