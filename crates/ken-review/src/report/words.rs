//! Data for a reader who does not know JSON.

use serde_json::Value as Json;

use super::html::{Html, aside, capitalised, html, listed};
use super::model::plain;

/// `DBInstance` as `db instance`, and `notNamespaces` as `not namespaces`.
pub fn split_name(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut words = String::new();
    for (position, letter) in letters.iter().enumerate() {
        let follows_word = position > 0 && !letters[position - 1].is_uppercase();
        let starts_word = position > 0 && letters.get(position + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (follows_word || starts_word) {
            words.push(' ');
        }
        words.extend(letter.to_lowercase());
    }
    words
}

/// A setting's name in words, above its path.
pub fn setting(path: &str) -> Html {
    let (parent, last) = path.rsplit_once('.').unwrap_or(("", path));
    let item =
        path.rsplit_once("[name=").and_then(|(_, rest)| rest.split_once(']')).map_or("", |(name, _)| name);
    let keyed = |map: &str| {
        path.split_once(&format!("{map}."))
            .filter(|(above, _)| above.is_empty() || above.ends_with('.'))
            .map(|(_, key)| key)
    };
    let maps = [
        ("labels", "Label"),
        ("matchLabels", "Label"),
        ("annotations", "Note"),
        ("data", "Entry"),
        ("stringData", "Entry"),
    ];
    let entry = maps.iter().find_map(|(map, noun)| Some(format!("{noun} {}", keyed(map)?)));
    let words = entry.unwrap_or_else(|| match last.split('[').next().unwrap_or_default() {
        _ if path.contains(".env[name=") => format!("Variable {item}"),
        "replicas" => "Number of copies".to_owned(),
        "cpu" | "memory" => {
            let amount = if last == "cpu" { "Processor" } else { "Memory" };
            format!("{amount} {}", if parent.ends_with("limits") { "limit" } else { "reserved" })
        }
        name => capitalised(&split_name(name)),
    });
    html!("{} <code class=\"path\">{}</code>", words, path)
}

/// A setting's value, with one part of it to a line.
pub fn value(value: Option<&Json>) -> Html {
    match value {
        None | Some(Json::Null) => aside("not set"),
        Some(value) => html!("<div class=\"value\">{}</div>", outline(value).join("\n")),
    }
}

fn outline(value: &Json) -> Vec<String> {
    let mut lines = Vec::new();
    match value {
        Json::Object(fields) => {
            for (key, field) in fields {
                match outline(field).as_slice() {
                    [only] if !field.is_object() && !field.is_array() => lines.push(format!("{key}: {only}")),
                    inner => {
                        lines.push(format!("{key}:"));
                        lines.extend(inner.iter().map(|line| format!("  {line}")));
                    }
                }
            }
        }
        Json::Array(items) => {
            for item in items {
                let marks = std::iter::once("•").chain(std::iter::repeat(" "));
                lines.extend(marks.zip(outline(item)).map(|(mark, line)| format!("{mark} {line}")));
            }
        }
        scalar => lines.extend(plain(scalar).lines().map(str::to_owned)),
    }
    if lines.is_empty() {
        lines.push("(empty)".to_owned());
    }
    lines
}

/// `message` with each JSON map or list in it as a phrase: `from {"namespaces":["a","b"]}` is `from namespaces a and b`.
pub fn without_json(message: &str) -> String {
    let mut told = String::new();
    let mut rest = message;
    while let Some(start) = rest.find(['{', '[']) {
        told += &rest[..start];
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Json>();
        // In `ports[0]` the brackets are a part of a path.
        let length = match values.next() {
            Some(Ok(value)) if told.is_empty() || told.ends_with(' ') => {
                told += &phrase(&value);
                values.byte_offset()
            }
            _ => {
                told += &rest[start..=start];
                1
            }
        };
        rest = &rest[start + length..];
    }
    told + rest
}

fn phrase(value: &Json) -> String {
    let parts: Vec<String> = match value {
        Json::Object(fields) => {
            fields.iter().map(|(key, field)| format!("{} {}", split_name(key), phrase(field))).collect()
        }
        Json::Array(items) => vec![listed(items.iter().map(phrase))],
        scalar => return plain(scalar),
    };
    match parts.join(", with ").as_str() {
        "" => "(empty)".to_owned(),
        words => words.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn json_in_a_message_becomes_words() {
        for (message, told) in [
            (
                r#"from {"notNamespaces":["a","b"]} to [{"ports":["80"]}]"#,
                "from not namespaces a and b to ports 80",
            ),
            (r#"now takes only ["a",1]"#, "now takes only a and 1"),
            ("spec.ports[0] of {name} is [cut", "spec.ports[0] of {name} is [cut"),
        ] {
            assert_eq!(without_json(message), told);
        }
    }

    #[test]
    fn a_value_is_an_outline() {
        let value = json!({"ports": [{"name": "http", "port": 80}], "labels": {}});
        assert_eq!(outline(&value), ["ports:", "  • name: http", "    port: 80", "labels:", "  (empty)"]);
    }

    #[test]
    fn names_split_into_words() {
        assert_eq!(split_name("DBInstance"), "db instance");
        assert_eq!(split_name("BucketACL"), "bucket acl");
    }
}
