//! `google.protobuf.Struct`, kept as it came.
//!
//! Most of a request is only turned into JSON text or passed on untouched, so no tree is built for it. That
//! also avoids the decoder's limit of 100 nested messages, which is only 33 levels of JSON.

mod read;
mod write;

use ken_source::Diagnostic;
use prost::bytes::Bytes;
use serde_json::{Map, Value as Json};

use crate::codes;

/// A `google.protobuf.Struct` whose entries stay encoded until they are read.
#[derive(Clone, prost::Message)]
#[prost(skip_debug)]
pub struct Struct {
    /// Each is a key and its value, encoded.
    #[prost(bytes = "bytes", repeated, tag = "1")]
    entries: Vec<Bytes>,
}

/// The numbers of the fields of `google.protobuf.Value`.
const NULL: u8 = 1;
const NUMBER: u8 = 2;
const STRING: u8 = 3;
const BOOL: u8 = 4;
const STRUCT: u8 = 5;
const LIST: u8 = 6;

impl Struct {
    /// Encodes a JSON object. Anything else gives an empty struct. Every number becomes a double.
    pub fn from_json(object: &Json) -> Struct {
        Struct { entries: object.as_object().map(write::entries).unwrap_or_default() }
    }

    /// Decodes to JSON as Go does: keys are sorted, and whole numbers are integers.
    pub fn to_json(&self) -> Result<Json, Box<Diagnostic>> {
        serde_json::to_value(self.view()?).map_err(unreadable)
    }

    /// As [`Struct::to_json`], as text.
    pub(crate) fn to_text(&self) -> Result<String, Box<Diagnostic>> {
        serde_json::to_string(&self.view()?).map_err(unreadable)
    }

    /// One field, without reading the others.
    pub(crate) fn field(&self, key: &str) -> Option<Json> {
        serde_json::to_value(self.view().ok()?.get(key)?).ok()
    }

    fn view(&self) -> Result<read::Object<'_>, Box<Diagnostic>> {
        read::Object::new(self.entries.iter().map(|entry| Ok(&entry[..])), 0).map_err(unreadable)
    }
}

/// A missing struct is an empty object.
pub(crate) fn json_of(object: Option<&Struct>) -> Result<Json, Box<Diagnostic>> {
    object.map_or_else(|| Ok(Map::new().into()), Struct::to_json)
}

/// The order of entries on the wire means nothing.
impl PartialEq for Struct {
    fn eq(&self, other: &Struct) -> bool {
        self.entries == other.entries || self.to_text().is_ok_and(|text| other.to_text() == Ok(text))
    }
}

/// The values may be secret.
impl std::fmt::Debug for Struct {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "<struct of {}>", self.entries.len())
    }
}

fn unreadable(reason: impl std::fmt::Display) -> Box<Diagnostic> {
    Diagnostic::error(codes::BAD_REQUEST, format!("an object in the request {reason}")).into()
}
