//! Keeps Secrets' values out of messages.
//!
//! A program can slice, join or encode a value past any search for it. So the controller renders again with a
//! decoy in place of each value: a message or an object that comes out the same was not made from one.

use ken_object::json::{entries, list};
use ken_object::{Object, Secrets, SecretsBuilder};
use serde_json::Value as Json;

use crate::cluster::Error;

/// Ends a message from which text was removed.
pub const WITHHELD: &str = "the rest is withheld, as it may hold a Secret's value";

/// The arguments that `option()` reads. Of two with the same name, the later wins.
#[derive(Default)]
pub struct Arguments {
    given: Vec<Argument>,
    /// The names of the keys whose values are not text, such as a keystore.
    binary: Vec<String>,
}

struct Argument {
    name: String,
    value: String,
    is_secret: bool,
}

impl Arguments {
    pub fn push(&mut self, name: String, value: String, is_secret: bool) {
        self.binary.retain(|binary| *binary != name);
        self.given.push(Argument { name, value, is_secret });
    }

    /// Makes reading `name` an error, because its value is not text.
    pub fn withhold(&mut self, name: String) {
        self.binary.push(name);
    }

    /// The names that `option()` refuses, each with what to do instead.
    pub fn withheld(&self) -> Vec<(String, String)> {
        ken_host::kclrun::withheld(&self.binary)
    }

    pub fn has_secrets(&self) -> bool {
        self.given.iter().any(|argument| argument.is_secret)
    }

    /// The names with their real values.
    pub fn real(&self) -> Vec<(String, String)> {
        self.given.iter().map(|argument| (argument.name.clone(), argument.value.clone())).collect()
    }

    /// The names with their values, where a decoy replaces each secret one.
    pub fn decoys(&self) -> Vec<(String, String)> {
        let value = |Argument { value, is_secret, .. }: &Argument| {
            if *is_secret { decoy(value) } else { value.clone() }
        };
        self.given.iter().map(|argument| (argument.name.clone(), value(argument))).collect()
    }

    /// Finds copies of the secret arguments, and of the secrets in `objects`.
    pub fn secrets<'a>(&self, objects: impl IntoIterator<Item = &'a Json>) -> Secrets {
        let mut builder = SecretsBuilder::default();
        for Argument { name, value, is_secret } in &self.given {
            builder.add_argument(name, value);
            if *is_secret {
                builder.add_value(value);
                add_keys(&serde_json::from_str(value).unwrap_or_default(), &mut builder);
            }
        }
        for object in objects {
            builder.add_object(&Object::without_origins(object.clone()));
        }
        builder.build()
    }
}

/// A decoy keeps the keys of a JSON value, so they have to be searched for.
fn add_keys(value: &Json, builder: &mut SecretsBuilder) {
    entries(value).for_each(|(key, _)| builder.add_value(key));
    entries(value).map(|(_, inner)| inner).chain(list(value)).for_each(|inner| add_keys(inner, builder));
}

/// A value of the same type and shape, which differs in each character.
fn decoy(value: &str) -> String {
    match serde_json::from_str(value) {
        Ok(parsed) => other_value(&parsed).to_string(),
        Err(_) => other_text(value),
    }
}

fn other_value(value: &Json) -> Json {
    match value {
        Json::Null => Json::Null,
        Json::Bool(flag) => Json::Bool(!flag),
        Json::Number(number) => {
            let digits = number
                .to_string()
                .chars()
                .map(|character| if character.is_ascii_digit() { other(character) } else { character })
                .collect::<String>();
            serde_json::from_str(&digits).unwrap_or_default()
        }
        Json::String(text) => other_text(text).into(),
        Json::Array(items) => items.iter().map(other_value).collect(),
        Json::Object(fields) => fields.iter().map(|(key, inner)| (key.clone(), other_value(inner))).collect(),
    }
}

/// A text that differs from `text` in each character, in its length and in its last character.
fn other_text(text: &str) -> String {
    let last = if text.ends_with(['x', 'X']) { 'y' } else { 'x' };
    text.chars().map(other).chain([last]).collect()
}

fn other(character: char) -> char {
    match character {
        'a'..='y' | 'A'..='Y' | '0'..='8' => char::from(character as u8 + 1),
        '9' => '1',
        'Z' => 'A',
        _ => 'a',
    }
}

/// Describes a refusal without quoting any message that could contain the object's values.
pub fn terse(error: &Error) -> String {
    let Some(status) = error.status() else { return error.to_string() };
    let is_from_rbac = status.message.split_once(" is forbidden: ").is_some_and(|(subject, why)| {
        status.code == 403 && !subject.starts_with("admission") && why.starts_with("User \"")
    });
    if is_from_rbac {
        return status.message.clone();
    }
    if status.code == 404 && status.details.as_ref().is_some_and(|details| details.kind == "namespaces") {
        return "its namespace does not exist".to_owned();
    }
    let mut text = format!("the API server refused it with status {}", status.code);
    for cause in error.causes().iter().filter(|cause| !cause.field.is_empty()) {
        let fault = match cause.reason.as_str() {
            _ if cause.message.contains("field is immutable") => "immutable",
            "FieldValueRequired" => "required",
            "FieldValueForbidden" => "forbidden",
            _ => "invalid",
        };
        text += &format!("; {} is {fault}", without_keys(&cause.field));
    }
    format!("{text}; {WITHHELD}")
}

/// A field's path, up to the first key of a map.
fn without_keys(path: &str) -> &str {
    let is_key = |(at, _): &(usize, &str)| {
        path[at + 1..].split(']').next().is_some_and(|inside| inside.parse::<u16>().is_err())
    };
    path.match_indices('[').find(is_key).map_or(path, |(at, _)| &path[..at])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_decoy_keeps_the_shape_and_nothing_else() {
        assert_eq!(decoy("Zebra-z9é"), "Afcsbaa1ax");
        assert_eq!(decoy("5409"), "6511");
        assert_eq!(decoy(r#"{"a": [true, "x", -1.5]}"#), r#"{"a":[false,"yy",-2.6]}"#);
    }

    #[test]
    fn a_terse_refusal_names_fields_and_no_values() {
        let cause =
            json!({"reason": "FieldValueInvalid", "field": "spec.a[0].b[hunter2].c", "message": "hunter2"});
        let status = json!({"code": 422, "message": "hunter2", "details": {"causes": [cause]}});
        let said = terse(&Error::Refused(serde_json::from_value(status).unwrap()));
        assert_eq!(
            said,
            format!("the API server refused it with status 422; spec.a[0].b is invalid; {WITHHELD}")
        );
    }
}
