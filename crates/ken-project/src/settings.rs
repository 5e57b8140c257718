//! kcl.yaml, and the files that `-Y` names.

use std::path::Path;

use ken_source::{Diagnostic, SourceFile};
use ken_yaml::{Data, Dialect, Entry, Node};

use crate::config::{Config, Named, accumulate, unknown_key, warn_or_fail};
use crate::paths::WorkDir;
use crate::{Result, codes};

const SECTIONS: [&str; 2] = ["kcl_cli_configs", "kcl_options"];
const SETTINGS: [&str; 13] = [
    "files",
    "file",
    "output",
    "overrides",
    "path_selector",
    "package_maps",
    "strict_range_check",
    "disable_none",
    "sort_keys",
    "show_hidden",
    "include_schema_type_path",
    "debug",
    "verbose",
];

/// Lays the settings file at `path` over `config`.
pub fn read(path: &Path, place: &WorkDir, config: &mut Config, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let file = place.read_source(path)?;
    let folder = path.parent().unwrap_or(path);
    let documents = ken_yaml::read(&file, Dialect::CORE)?;
    let mut documents = documents.iter().filter(|document| !document.is_null());
    let Some(document) = documents.next() else { return Ok(()) };
    if let Some(second) = documents.next() {
        let error = Diagnostic::error(codes::BAD_SETTINGS, "a settings file holds one YAML document");
        return Err(error.at(second.span, "this is a second").hint("give each file to -Y").into());
    }

    let sections = map(document, "a settings file")?;
    let mut layer = Config::default();
    for section in sections {
        match &*section.key {
            "kcl_cli_configs" => {
                for setting in map(&section.value, "`kcl_cli_configs`")? {
                    read_setting(setting, folder, &mut layer, warnings)?;
                }
            }
            "kcl_options" => {
                for option in list(&section.value, "`kcl_options`")? {
                    layer.options.arguments.push(read_option(option, &file)?);
                }
            }
            key if SETTINGS.contains(&key) => return Err(misplaced(section, "under `kcl_cli_configs`")),
            key => warn_or_fail(unknown_key(key, section.key_span, &SECTIONS), warnings)?,
        }
    }
    // A kcl.yaml is read implicitly, and may be an unrelated file of that name.
    if let Some(first) = sections.first()
        && !sections.iter().any(|section| SECTIONS.contains(&&*section.key))
        && !path.ends_with("kcl.yaml")
    {
        return Err(no_settings(file.name(), first));
    }
    if !layer.entries.is_empty() {
        config.entries = layer.entries;
    }
    config.output = layer.output.or(config.output.take());
    config.packages.append(&mut layer.packages);
    config.options = accumulate(std::mem::take(&mut config.options), layer.options);
    Ok(())
}

fn read_setting(
    setting: &Entry,
    folder: &Path,
    layer: &mut Config,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let value = &setting.value;
    let what = &format!("`{}`", setting.key);
    let named = |node: &Node| Ok(Named::new(text(node, what)?, folder, node.span));
    let texts = || list(value, what)?.iter().map(|item| text(item, what)).collect::<Result<_>>();
    let options = &mut layer.options;
    match &*setting.key {
        _ if value.is_null() => {}
        "file" if !layer.entries.is_empty() => {}
        "files" | "file" => layer.entries = list(value, what)?.iter().map(named).collect::<Result<_>>()?,
        "output" => layer.output = Some(named(value)?).filter(|file| !file.path.as_os_str().is_empty()),
        "overrides" => options.overrides = texts()?,
        "path_selector" => options.path_selectors = texts()?,
        "package_maps" => {
            for package in map(value, what)? {
                layer.packages.push((package.key.to_string(), named(&package.value)?));
            }
        }
        "strict_range_check" => options.strict_range_check = switch(value, what)?,
        "disable_none" => options.disable_none = switch(value, what)?,
        "sort_keys" => options.sort_keys = switch(value, what)?,
        "show_hidden" => options.show_hidden = switch(value, what)?,
        "include_schema_type_path" => options.include_schema_type_path = switch(value, what)?,
        "debug" => options.debug = switch(value, what)?,
        "verbose" => {}
        key if SECTIONS.contains(&key) => return Err(misplaced(setting, "at the top of the file")),
        key => warn_or_fail(unknown_key(key, setting.key_span, &SETTINGS), warnings)?,
    }
    Ok(())
}

fn read_option(option: &Node, file: &SourceFile) -> Result<(String, String)> {
    let (Some(key), Some(value)) = (option.get("key"), option.get("value")) else {
        let error =
            Diagnostic::error(codes::BAD_SETTINGS, "an item of `kcl_options` needs `key` and `value`");
        return Err(error.at(option.span, "").hint("write `- {key: replicas, value: 3}`").into());
    };
    let name = match key.data {
        Data::Int(_) | Data::Float(_) | Data::Bool(_) => key.to_json().to_string(),
        _ => text(key, "`key`")?,
    };
    // A decimal number is passed as it is spelt, as with `-D`, so that `1.10` does not become 1.1.
    let spelling = file.slice(value.span);
    let is_decimal = matches!(value.data, Data::Int(_) | Data::Float(_)) && spelling.parse::<f64>().is_ok();
    Ok((name, if is_decimal { spelling.to_owned() } else { value.to_json().to_string() }))
}

fn misplaced(entry: &Entry, right_place: &str) -> Box<Diagnostic> {
    Diagnostic::error(codes::UNKNOWN_SETTING, format!("`{}` has no effect here", entry.key))
        .at(entry.key_span, "")
        .hint(format!("it belongs {right_place}"))
        .into()
}

/// A file of plain values is a common mistake. It may hold secrets, so no line of it is quoted.
fn no_settings(file: &str, first: &Entry) -> Box<Diagnostic> {
    Diagnostic::error(codes::BAD_SETTINGS, format!("{file} has neither `kcl_cli_configs` nor `kcl_options`"))
        .at(first.key_span, "")
        .hint("to give values to `option()`, write `kcl_options: [{key: replicas, value: 3}]`")
        .without_excerpts()
        .into()
}

fn map<'n, 'a>(node: &'n Node<'a>, what: &str) -> Result<&'n [Entry<'a>]> {
    node.as_map().or(node.is_null().then_some(&[])).ok_or_else(|| mismatch(node, what, "a map"))
}

fn list<'n, 'a>(node: &'n Node<'a>, what: &str) -> Result<&'n [Node<'a>]> {
    node.as_list().or(node.is_null().then_some(&[])).ok_or_else(|| mismatch(node, what, "a list"))
}

fn text(node: &Node, what: &str) -> Result<String> {
    node.as_str().map(str::to_owned).ok_or_else(|| mismatch(node, what, "a string"))
}

fn switch(node: &Node, what: &str) -> Result<bool> {
    match node.data {
        Data::Bool(on) => Ok(on),
        _ => Err(mismatch(node, what, "true or false")),
    }
}

fn mismatch(node: &Node, what: &str, expected: &str) -> Box<Diagnostic> {
    Diagnostic::error(codes::BAD_SETTINGS, format!("{what} has the wrong shape"))
        .at(node.span, "")
        .with_mismatch(expected, node.describe())
        .into()
}
