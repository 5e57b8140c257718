//! How secret each field of an object is. That follows from its name, its neighbours and the fields above it.

use std::borrow::Cow;

use ken_source::{FieldPath, Step, nearest};
use serde_json::Value as Json;

use super::names::{self, Secrecy};
use super::{references, shapes};
use crate::json::text;

/// A value in an object, with what the way to it has shown.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub value: &'a Json,
    /// Its key. An item has the key of its list.
    pub name: &'a str,
    /// Its position, if it is an item of a list.
    pub index: Option<usize>,
    pub secrecy: Secrecy,
}

impl<'a> Field<'a> {
    /// A whole object, or any other data.
    pub fn root(value: &'a Json) -> Field<'a> {
        Field { value, name: "", index: None, secrecy: Secrecy::Public }
    }

    /// The entry of this map that has `key` and `value`.
    pub fn entry(self, key: &'a str, value: &'a Json) -> Field<'a> {
        Field { value, name: key, index: None, secrecy: self.secrecy_of_entry(key, value) }
    }

    /// An item of this list. It is as secret as the list, or as the flag before it: `["--password", "…"]`.
    pub fn item(self, index: usize) -> Field<'a> {
        let value = &self.value[index];
        let before = index.checked_sub(1).map_or("", |before| text(&self.value[before]));
        let is_flag_value =
            before.starts_with('-') && !before.contains(['=', ' ']) && !text(value).starts_with("--");
        let mut by_flag = if is_flag_value { Secrecy::of_name(before) } else { Secrecy::Public };
        if is_password_of_program(text(&self.value[0]), before, text(value)) {
            by_flag = by_flag.max(Secrecy::Likely);
        }
        Field { value, name: self.name, index: Some(index), secrecy: self.secrecy.max(by_flag) }
    }

    /// The field at `path` below this one. It is null if there is none.
    pub fn follow(self, path: &'a FieldPath) -> Field<'a> {
        path.steps().iter().fold(self, |field, step| match step {
            Step::Key(key) => field.entry(key, &field.value[key]),
            Step::Index(index) => field.item(*index),
            Step::Each => Field { value: &Json::Null, ..field },
        })
    }

    /// The step from its parent to this field.
    pub fn step(self) -> Step {
        self.index.map_or_else(|| self.name.into(), Step::Index)
    }

    /// The value as text, if it is a scalar that can be secret.
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.value {
            Json::String(text) => Some(text.into()),
            Json::Number(number) => Some(number.to_string().into()),
            Json::Bool(flag) if self.secrecy == Secrecy::Data => Some(flag.to_string().into()),
            _ => None,
        }
    }

    /// Whether this says what type an object has, which is shown in any case.
    pub fn is_type(self) -> bool {
        self.name == "apiVersion" || self.name == "kind"
    }

    fn secrecy_of_entry(self, key: &str, value: &Json) -> Secrecy {
        if self.secrecy == Secrecy::Data || key == "data" && is_secret(self.value) {
            return Secrecy::Data;
        }
        let own = self.secrecy_by_name(key);
        let is_part = self.secrecy.covers_entries() && own <= Secrecy::Doubtful && own != Secrecy::Reference;
        if own == Secrecy::Public && !is_part || references::is_public(self, key, value) {
            Secrecy::Public
        } else if references::is_reference(self, key) {
            Secrecy::Reference
        } else if is_part && !names::is_detail(key) {
            Secrecy::Likely
        } else {
            own
        }
    }

    fn secrecy_by_name(self, key: &str) -> Secrecy {
        if ["value", "values", "default", "defaultValue"].contains(&key) {
            return Secrecy::of_name(label(self.value));
        }
        if names::is_generic(key) && Secrecy::of_name(&format!("{}.{key}", self.name)) == Secrecy::Credential
        {
            return Secrecy::Credential;
        }
        Secrecy::of_name(key)
    }
}

/// Whether `object` is a Secret. One whose kind is misspelt or missing may well be.
pub fn is_secret(object: &Json) -> bool {
    match object.get("kind").map(text) {
        None => object["apiVersion"] == "v1",
        Some(kind) => kind == "Secret" || nearest(kind, ["Secret"]).is_some(),
    }
}

/// Whether `argument` holds a password for a `program` that takes one with a flag of one letter, as `mysql -p` does.
fn is_password_of_program(program: &str, before: &str, argument: &str) -> bool {
    const LONGEST_PROGRAM: usize = 64;
    let flag = if before.len() == 2 && before.starts_with('-') { before } else { "" };
    if program.len() > LONGEST_PROGRAM || flag.is_empty() && !argument.starts_with("-p") {
        return false;
    }
    let in_command = shapes::find_apart_from_settings(&format!("{program} {flag} {argument}"));
    in_command.len() > shapes::find_apart_from_settings(argument).len()
}

/// What a pair calls its value: a variable, a header, a parameter, or the path of a JSON Patch.
fn label(pair: &Json) -> &str {
    let is_selector = pair.get("operator").is_some() || pair.get("effect").is_some();
    match (text(&pair["name"]), text(&pair["key"])) {
        _ if is_selector => "",
        ("", "") => text(&pair["path"]),
        ("", key) => key,
        (name, _) => name,
    }
}
