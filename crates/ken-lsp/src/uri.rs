//! URIs and the paths that they name.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const NEVER_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// The path of `uri`, if it names a file on this machine.
pub fn to_path(uri: &Uri) -> Option<String> {
    let is_file = uri.scheme()?.as_str().eq_ignore_ascii_case("file");
    let is_local = uri.authority().is_none_or(|host| matches!(host.as_str(), "" | "localhost"));
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    (is_file && is_local).then(|| ken_source::path::join("/", &path))
}

/// The `file://` URI of an absolute path.
pub fn from_path(path: &str) -> Option<Uri> {
    format!("file://{}", utf8_percent_encode(path, IN_PATH)).parse().ok()
}

/// Encodes what some editors leave bare in the URIs of a message, and a strict reader would refuse.
pub fn encode_all(value: &mut serde_json::Value) {
    use serde_json::Value;
    match value {
        Value::Array(items) => items.iter_mut().for_each(encode_all),
        Value::Object(fields) => {
            for (name, field) in fields {
                match field {
                    Value::String(uri) if name == "uri" || name == "rootUri" => {
                        *uri = utf8_percent_encode(uri, NEVER_IN_URI).to_string();
                    }
                    _ => encode_all(field),
                }
            }
        }
        _ => {}
    }
}
