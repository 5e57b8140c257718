//! Python's names and literals. Whatever a source spells stays text.

use serde_json::Value;

use crate::kcl::literal::{doc_lines, is_invisible};
use crate::naming;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// The names that annotations use, and the attributes of pydantic's `BaseModel` that do not start with `model_`.
const TAKEN_IN_CLASSES: &str = "t pydantic bool int float str list dict Config construct copy from_orm json mro \
    parse_file parse_obj parse_raw register schema schema_json update_forward_refs validate";

/// Modules that come with Python or pydantic, and that a schema's file is often called after.
const TAKEN_MODULES: &str = "abc array calendar code collections copy csv dataclasses datetime decimal email enum html \
    http inspect io json logging math numbers operator os platform profile pydantic queue random re resource secrets \
    select signal site socket ssl string sys test time token trace types typing uuid warnings xml";

fn is_listed(name: &str, lists: [&str; 2]) -> bool {
    lists.iter().flat_map(|list| list.split(' ')).any(|word| word == name)
}

/// The attribute for a field: `replicas` stays, and `from`, `x-id` and `$ref` give `from_`, `x_id` and `field_ref`.
pub fn attribute(field: &str) -> String {
    let name = field.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        format!("field_{}", name.trim_start_matches('_'))
    } else if is_listed(&name, [KEYWORDS, TAKEN_IN_CLASSES]) || name.starts_with("model_") {
        name + "_"
    } else {
        name
    }
}

/// A name that `import` can spell, and that hides no other module.
pub fn module(stem: &str) -> String {
    let name = naming::importable(stem);
    if is_listed(&name, [KEYWORDS, TAKEN_MODULES]) { name + "_" } else { name }
}

/// A scalar as a Python literal. None for null, a list or a map.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Bool(true) => Some("True".to_owned()),
        Value::Bool(false) => Some("False".to_owned()),
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) => Some(string(text)),
        _ => None,
    }
}

/// A text as a Python string literal.
pub fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            '\n' => literal += "\\n",
            _ if is_invisible(character) => literal += &format!("\\u{:04x}", u32::from(character)),
            _ => literal.push(character),
        }
    }
    literal + "\""
}

/// A raw string, where one can spell the pattern.
pub fn pattern(pattern: &str) -> String {
    let is_plain = !pattern.contains(|character| character == '"' || is_invisible(character));
    if is_plain && pattern.contains('\\') && !pattern.ends_with('\\') {
        format!("r\"{pattern}\"")
    } else {
        string(pattern)
    }
}

/// The lines of a docstring in a class's body.
pub fn docstring(doc: &str) -> String {
    let escaped = doc.replace('\\', "\\\\").replace("\"\"\"", "\\\"\\\"\\\"");
    let lines: Vec<_> = doc_lines(&escaped).collect();
    match &lines[..] {
        [] => String::new(),
        [line] if !line.ends_with('"') => format!("    \"\"\"{line}\"\"\"\n"),
        [first, others @ ..] => {
            let indented =
                |line: &String| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
            format!("    \"\"\"{first}\n{}    \"\"\"\n", others.iter().map(indented).collect::<String>())
        }
    }
}
