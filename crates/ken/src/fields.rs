//! Reads typed fields from JSON. A fault names the field and never its value, which may be a password.

use ken_object::json::type_name;
use ken_source::FieldPath;
use ken_validate::Fault;
use ken_validate::codes::{UNKNOWN_FIELD, UNSUPPORTED_VALUE, WRONG_FIELD_TYPE};
use serde_json::{Map, Value as Json};

type Result<T> = std::result::Result<T, Box<Fault>>;

/// An object at a known path. As in Go, a field that is null is absent, and one that is absent is empty.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    map: Option<&'a Map<String, Json>>,
    path: FieldPath,
}

impl<'a> Fields<'a> {
    pub fn root(value: &'a Json) -> Result<Fields<'a>> {
        Fields::at(Some(value), FieldPath::default())
    }

    fn at(value: Option<&'a Json>, path: FieldPath) -> Result<Fields<'a>> {
        match value {
            None | Some(Json::Null) => Ok(Fields { map: None, path }),
            Some(Json::Object(map)) => Ok(Fields { map: Some(map), path }),
            Some(other) => Err(wrong_type(path, "an object", other)),
        }
    }

    pub fn path_to(&self, key: &str) -> FieldPath {
        self.path.clone().join(key)
    }

    pub fn get(&self, key: &str) -> Option<&'a Json> {
        self.map?.get(key).filter(|value| !value.is_null())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a String, &'a Json)> + use<'a> {
        self.map.into_iter().flatten()
    }

    /// Refuses any field that is in none of the lists.
    pub fn only(&self, known: &[&[&str]]) -> Result<()> {
        let known = || known.iter().copied().flatten();
        let Some((key, _)) = self.entries().find(|(key, _)| !known().any(|name| name == key)) else {
            return Ok(());
        };
        let fault = Fault::new(UNKNOWN_FIELD, self.path_to(key), format!("unknown field `{key}`"));
        let names = known().copied().collect::<Vec<_>>().join(", ");
        Err(fault.on_key().suggest(key, known()).with_hint(format!("the fields here are {names}")).into())
    }

    pub fn object(&self, key: &str) -> Result<Fields<'a>> {
        Fields::at(self.get(key), self.path_to(key))
    }

    pub fn objects(&self, key: &str) -> Result<Vec<Fields<'a>>> {
        let items = self.list(key)?.iter().enumerate();
        items.map(|(index, item)| Fields::at(Some(item), self.path_to(key).join(index))).collect()
    }

    pub fn optional_text(&self, key: &str) -> Result<Option<&'a str>> {
        self.typed(key, "a string", Json::as_str)
    }

    pub fn text(&self, key: &str) -> Result<&'a str> {
        Ok(self.optional_text(key)?.unwrap_or_default())
    }

    /// The value that goes with the word at `key`, or none if the field is empty. Any other word is refused.
    ///
    /// The fault quotes the word only if it looks like a slip for one of `choices`, and so is no secret.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let written = self.text(key)?;
        let chosen = choices.iter().find(|(word, _)| *word == written).map(|(_, value)| *value);
        if chosen.is_some() || written.is_empty() {
            return Ok(chosen);
        }
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        let message = match ken_source::nearest(written, words.iter().copied()) {
            Some(_) => format!("`{key}` cannot be `{written}`"),
            None => format!("`{key}` has a value that is not supported"),
        };
        let fault = Fault::new(UNSUPPORTED_VALUE, self.path_to(key), message);
        Err(fault
            .suggest(written, words.iter().copied())
            .with_hint(format!("it is one of {}", words.join(", ")))
            .into())
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        let text = |(index, item): (usize, &Json)| {
            let refuse = || wrong_type(self.path_to(key).join(index), "a string", item);
            item.as_str().map(str::to_owned).ok_or_else(refuse)
        };
        self.list(key)?.iter().enumerate().map(text).collect()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.typed(key, "true or false", Json::as_bool)?.unwrap_or_default())
    }

    fn list(&self, key: &str) -> Result<&'a [Json]> {
        Ok(self.typed(key, "a list", Json::as_array)?.map_or(&[], Vec::as_slice))
    }

    fn typed<T>(&self, key: &str, expected: &str, read: fn(&'a Json) -> Option<T>) -> Result<Option<T>> {
        let read = |value| read(value).ok_or_else(|| wrong_type(self.path_to(key), expected, value));
        self.get(key).map(read).transpose()
    }
}

fn wrong_type(path: FieldPath, expected: &str, found: &Json) -> Box<Fault> {
    let message = format!("`{path}` has the wrong type");
    Fault::new(WRONG_FIELD_TYPE, path, message).with_mismatch(expected, type_name(found)).into()
}
