//! Writes names and values as KCL, so that no text is ever taken for code.

use serde_json::{Number, Value};

const KEYWORDS: [&str; 29] = [
    "True",
    "False",
    "None",
    "Undefined",
    "import",
    "as",
    "rule",
    "schema",
    "mixin",
    "protocol",
    "relaxed",
    "check",
    "for",
    "assert",
    "if",
    "elif",
    "else",
    "or",
    "and",
    "not",
    "in",
    "is",
    "final",
    "lambda",
    "all",
    "any",
    "filter",
    "map",
    "type",
];

/// How code refers to `name`, if it can.
pub fn identifier(name: &str) -> Option<String> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word.then(|| if KEYWORDS.contains(&name) { format!("${name}") } else { name.to_owned() })
}

/// An attribute's or an entry's name.
pub fn key(name: &str) -> String {
    identifier(name).unwrap_or_else(|| string(name))
}

/// Characters that an editor would hide, or that would change how it shows the rest of the line.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200B}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

/// A KCL expression for `text`. No escape stops KCL from interpolating `${`, so such a text becomes a raw string or
/// is split in two.
pub fn string(text: &str) -> String {
    if !text.contains("${") {
        format!("\"{}\"", escape(text))
    } else if can_be_raw(text) {
        format!("r\"{text}\"")
    } else {
        format!("(\"{}\")", escape(text).replace("${", "$\" + \"{"))
    }
}

/// A string that keeps its line breaks, where that can be. Its lines are not indented, as that would be text.
pub fn long_string(text: &str) -> String {
    // KCL takes away the indentation that all lines share, and none is shared if the first has none.
    let can_be_long = text.trim_end().contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.contains(|character| is_invisible(character) && character != '\n' && character != '\t')
        && !text.contains("\"\"\"")
        && !text.ends_with(['"', '\\']);
    if can_be_long { format!("r\"\"\"\n{text}\"\"\"") } else { string(text) }
}

/// A string in which backslashes are not doubled, where that can be.
pub fn raw_string(text: &str) -> String {
    if can_be_raw(text) && text.contains('\\') { format!("r\"{text}\"") } else { string(text) }
}

/// An attribute's name where it is declared, which cannot be an expression.
pub fn attribute(name: &str) -> Option<String> {
    (!name.contains("${") || can_be_raw(name)).then(|| key(name))
}

fn can_be_raw(text: &str) -> bool {
    !text.contains(|character| character == '"' || is_invisible(character)) && !text.ends_with('\\')
}

fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' => out += "\\\"",
            '\\' => out += "\\\\",
            '\n' => out += "\\n",
            '\r' => out += "\\r",
            '\t' => out += "\\t",
            _ if is_invisible(character) => out += &format!("\\u{:04x}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out
}

/// A float as KCL, including the infinities and NaN.
pub fn float(value: f64) -> String {
    if value.is_finite() { format!("{value:?}") } else { format!("float(\"{value}\")") }
}

/// A JSON number as KCL.
pub fn number(number: &Number) -> String {
    number.as_i64().map_or_else(|| float(number.as_f64().unwrap_or_default()), |integer| integer.to_string())
}

/// A JSON value as KCL, on one line.
pub fn value(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        Value::Number(amount) => number(amount),
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", values(items, ", ")),
        Value::Object(map) => {
            let entries: Vec<_> =
                map.iter().map(|(name, entry)| format!("{}: {}", string(name), self::value(entry))).collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

/// JSON values as KCL, joined by `separator`.
pub fn values(values: &[Value], separator: &str) -> String {
    values.iter().map(value).collect::<Vec<_>>().join(separator)
}

/// Whether `value` can be a type. Reference KCL trips on quotes and brackets in one, and may refuse `True`
/// for the type `True`.
pub fn can_be_type(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i64().is_some_and(|integer| integer >= 0),
        Value::String(text) => {
            !text.contains(|character| "\"\\|[]{}".contains(character) || is_invisible(character))
        }
        _ => false,
    }
}

/// The lines of a description, for a comment or a docstring.
pub fn doc_lines(text: &str) -> impl Iterator<Item = String> {
    text.trim().lines().map(|line| line.replace(is_invisible, " ").trim_end().to_owned())
}
