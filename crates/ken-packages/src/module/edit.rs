//! Changes kcl.mod, and keeps its comments, its order and its line ends.

use ken::Diagnostic;
use ken_project::codes;
use ken_project::packages::import_name;
use toml_edit::{DocumentMut, InlineTable, Item, Key, Table, TableLike, Value};

use crate::Result;

/// The kcl.mod of a new module.
pub fn new_manifest(name: &str, edition: &str, version: &str) -> String {
    let [name, edition, version] = [name, edition, version].map(Value::from);
    format!("[package]\nname = {name}\nedition = {edition}\nversion = {version}\n")
}

/// `text` with this dependency in place of any that imports know by the same name. A lone `version` is written
/// as a plain string.
pub fn with_dependency(text: &str, name: &str, fields: &[(&str, String)]) -> Result<String> {
    let faulty = || Diagnostic::error(codes::BAD_MANIFEST, "kcl.mod cannot be edited");
    let (mark, body) = text.strip_prefix('\u{feff}').map_or(("", text), |body| ("\u{feff}", body));
    let mut body = body.replace("\r\n", "\n");
    if !body.parse::<DocumentMut>().map_err(|_| faulty())?.contains_key("dependencies") {
        // Appended as text, so that comments at the end of the file stay with what they follow.
        body = format!("{}\n\n[dependencies]\n", body.trim_end()).trim_start_matches('\n').to_owned();
    }
    let mut document: DocumentMut = body.parse().map_err(|_| faulty())?;
    let table = document.entry("dependencies").or_insert(Item::Table(Table::new()));
    let table = table.as_table_like_mut().ok_or_else(faulty)?;
    let twins = table.iter().map(|(key, _)| key.to_owned());
    for twin in twins.filter(|key| key != name && import_name(key) == import_name(name)).collect::<Vec<_>>() {
        let comments = table.key(&twin).map(|key| key.leaf_decor().clone()).unwrap_or_default();
        if let Some(old) = table.remove(&twin)
            && !table.contains_key(name)
        {
            table.entry_format(&Key::new(name).with_leaf_decor(comments)).or_insert(old);
        }
    }
    let mut value = match fields {
        [("version", version)] => Value::from(version),
        _ => Value::InlineTable(fields.iter().map(|(key, value)| (*key, value)).collect::<InlineTable>()),
    };
    match table.get_mut(name) {
        Some(Item::Table(old)) => replace_fields(old, fields),
        Some(Item::Value(old)) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => drop(table.insert(name, Item::Value(value))),
    }
    let edited = format!("{mark}{document}");
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

fn replace_fields(table: &mut Table, fields: &[(&str, String)]) {
    table.retain(|key, _| fields.iter().any(|(kept, _)| *kept == key));
    for (key, text) in fields {
        let mut value = Value::from(text);
        match TableLike::get_mut(table, key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(table.insert(key, Item::Value(value))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::with_dependency;

    fn set(text: &str) -> String {
        with_dependency(text, "a-b", &[("version", "2".to_owned())]).unwrap()
    }

    #[test]
    fn comments_and_line_ends_stay() {
        for (before, after) in [
            ("", "[dependencies]\na-b = \"2\"\n"),
            ("[package] # a\n# b", "[package] # a\n# b\n\n[dependencies]\na-b = \"2\"\n"),
            (
                "[dependencies]\n# a\na-b  = '1' # b\nc = '1'\n",
                "[dependencies]\n# a\na-b  = \"2\" # b\nc = '1'\n",
            ),
            ("[dependencies]\n# a\na_b = '1' # b\n", "[dependencies]\n# a\na-b = \"2\" # b\n"),
            ("\u{feff}[dependencies]\r\na_b = '1'", "\u{feff}[dependencies]\r\na-b = \"2\"\r\n"),
            (
                "# a\n[dependencies.a-b]\npath = 'x'\nversion = '1' # b\n",
                "# a\n[dependencies.a-b]\nversion = \"2\" # b\n",
            ),
        ] {
            assert_eq!(set(before), after);
        }
    }
}
