//! The transforms of `type: string`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_krm::Fields;
use ken_source::FieldPath;
use ken_validate::Fault;
use regex::Regex;
use serde_json::Value as Json;
use sha2::Digest;

use super::go::{self, LONGEST_TEXT, TOO_LONG};
use super::transform::{regexp, type_or_first};
use crate::builtin::{Dialect, Result, failure, integer, needed, needed_object, needed_text};
use crate::codes::{GARBLED_TEXT, STEP_RESULT};

/// One transform that gives a string.
pub enum TextTransform {
    Format(String),
    Convert(Converter),
    TrimPrefix(String),
    TrimSuffix(String),
    /// One group of the first match.
    Regexp(Regex, usize),
    Join(String, Dialect),
    Replace {
        search: String,
        replacement: String,
    },
}

/// None if the value is not the base64 of a text.
type Converter = fn(&Json) -> Option<String>;
type Reader = fn(&Fields, Dialect) -> Result<TextTransform>;

const CONVERTERS: [(&str, Converter); 9] = [
    ("ToUpper", |value| Some(go::plain(value).to_uppercase())),
    ("ToLower", |value| Some(go::plain(value).to_lowercase())),
    ("ToJson", |value| Some(go::to_json(value))),
    ("ToBase64", |value| Some(BASE64.encode(go::plain(value)))),
    ("FromBase64", |value| {
        String::from_utf8(BASE64.decode(go::plain(value).replace(['\r', '\n'], "")).ok()?).ok()
    }),
    ("ToSha1", |value| Some(hex(&sha1::Sha1::digest(text_or_json(value))))),
    ("ToSha256", |value| Some(hex(&sha2::Sha256::digest(text_or_json(value))))),
    ("ToSha512", |value| Some(hex(&sha2::Sha512::digest(text_or_json(value))))),
    ("ToAdler32", |value| Some(adler2::adler32_slice(text_or_json(value).as_bytes()).to_string())),
];

const READERS: [(&str, Reader); 7] = [
    ("Format", |fields, _| needed_text(fields, "fmt").map(TextTransform::Format)),
    ("Convert", |fields, _| {
        needed(fields, "convert", fields.choice("convert", &CONVERTERS)?).map(TextTransform::Convert)
    }),
    ("TrimPrefix", |fields, _| needed_text(fields, "trim").map(TextTransform::TrimPrefix)),
    ("TrimSuffix", |fields, _| needed_text(fields, "trim").map(TextTransform::TrimSuffix)),
    ("Regexp", |fields, _| {
        let fields = needed_object(fields, "regexp", &["match", "group"])?;
        let group = integer(&fields, "group")?.unwrap_or_default().try_into().unwrap_or(usize::MAX);
        Ok(TextTransform::Regexp(regexp(&fields, "match")?, group))
    }),
    ("Join", |fields, dialect| {
        let fields = needed_object(fields, "join", &["separator"])?;
        Ok(TextTransform::Join(fields.text("separator")?.to_owned(), dialect))
    }),
    ("Replace", |fields, _| {
        let fields = needed_object(fields, "replace", &["search", "replace"])?;
        let search = needed(&fields, "search", Some(fields.text("search")?).filter(|text| !text.is_empty()))?;
        Ok(TextTransform::Replace {
            search: search.to_owned(),
            replacement: fields.text("replace")?.to_owned(),
        })
    }),
];

impl TextTransform {
    /// Reads the `string` of a transform.
    pub fn read(transform: &Fields, dialect: Dialect) -> Result<TextTransform> {
        let known = ["type", "fmt", "convert", "trim", "regexp", "join", "replace"];
        let fields = needed_object(transform, "string", &known)?;
        type_or_first(&fields, &READERS, dialect)?(&fields, dialect)
    }

    /// Transforms `value`. `at` is where the transform is written.
    pub fn apply(&self, value: &Json, at: &FieldPath, notes: &mut Vec<Fault>) -> Result<String> {
        let plain = go::plain(value);
        let within_limit =
            |length: usize| if length > LONGEST_TEXT { Err(failure(at, TOO_LONG)) } else { Ok(()) };
        within_limit(plain.len())?;
        Ok(match self {
            TextTransform::Format(format) => format_values(format, std::slice::from_ref(value), at, notes)?,
            TextTransform::Convert(convert) => {
                convert(value).ok_or_else(|| failure(at, "the value is not the base64 of a text"))?
            }
            TextTransform::TrimPrefix(prefix) => plain.strip_prefix(prefix).unwrap_or(&plain).to_owned(),
            TextTransform::TrimSuffix(suffix) => plain.strip_suffix(suffix).unwrap_or(&plain).to_owned(),
            TextTransform::Regexp(regex, group) => {
                let groups = regex.captures(&plain).filter(|groups| *group < groups.len());
                let groups =
                    groups.ok_or_else(|| failure(at, format!("the value has no match for group {group}")))?;
                groups.get(*group).map_or("", |found| found.as_str()).to_owned()
            }
            TextTransform::Join(separator, dialect) => {
                let items = value.as_array().ok_or_else(|| failure(at, "only a list can be joined"))?;
                within_limit(items.len().saturating_mul(separator.len()))?;
                if separator.len() > 1 && !items.is_empty() && *dialect == Dialect::Function {
                    let message = "the function also puts all but the last byte of this separator at the end";
                    notes.push(
                        Fault::new(STEP_RESULT, at.clone(), message).with_hint("use a separator of one byte"),
                    );
                }
                items.iter().map(go::plain).collect::<Vec<_>>().join(separator)
            }
            TextTransform::Replace { search, replacement } => {
                within_limit(plain.matches(search).count().saturating_mul(replacement.len()))?;
                plain.replace(search, replacement)
            }
        })
    }
}

/// Fills the `fmt` that is written below `at`.
pub fn format_values(
    format: &str,
    values: &[Json],
    at: &FieldPath,
    notes: &mut Vec<Fault>,
) -> Result<String> {
    let at = at.clone().join("fmt");
    let printed = go::sprintf(format, values).map_err(|why| failure(&at, why))?;
    if let Some(complaint) = printed.complaint {
        let hint = if complaint.ends_with("float64") {
            "a function gets every number as a float: write `%.0f`, or first `convert` it to `int64`"
        } else {
            "give each value one verb: `%v` prints any"
        };
        let message = format!("this format would put `%!` into its text: {complaint}");
        notes.push(Fault::new(GARBLED_TEXT, at, message).with_hint(hint));
    }
    Ok(printed.text)
}

/// A string as it is, and any other value as JSON.
pub fn text_or_json(value: &Json) -> String {
    value.as_str().map_or_else(|| go::to_json(value), str::to_owned)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
