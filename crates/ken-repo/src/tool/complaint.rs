//! Takes the secrets out of a tool's standard error.
//!
//! A tool quotes its input as it likes: one value, or a whole resource as JSON, as YAML or as Go prints it. So the
//! secret values of the input are masked wherever they stand, and whole resources are left out.

use std::fs;
use std::path::Path;

use ken::{Json, SourceMap};
use ken_object::{Secrets, SecretsBuilder, json, read};
use ken_yaml::Dialect;
use walkdir::WalkDir;

/// How much of a tool's standard error is searched. Far less is shown.
const LONGEST_SEARCHED: usize = 1 << 20;
const LONGEST_SHOWN: usize = 2000;
/// A larger input file is not searched for secrets.
const LARGEST_INPUT: u64 = 1 << 20;
const LEFT_OUT: &str = "…";

/// How a quoted resource or patch starts, and the bracket that ends it.
const BRACKETED: [(&str, char); 5] = [("{\"", '}'), ("{\\\"", '}'), ("{\n", '}'), ("map[", ']'), ("[{", ']')];
/// How quoted YAML starts. Its end cannot be recognised.
const UNBOUNDED: [&str; 5] = ["apiVersion: ", "stringData:", "data:\n", "data:\\n", "[patch: "];

/// `stderr` with a mask for each secret value that the files in `folder` hold.
pub fn without_secrets_of(folder: &Path, stderr: &str) -> String {
    let mut secrets = SecretsBuilder::default();
    let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy();
        if ken_source::path::is_yaml_or_json(&name) || name == "Kustomization" {
            for document in documents(entry.path()) {
                secrets.add_data(&document);
                add_generated(&mut secrets, &document, entry.path());
            }
        }
    }
    secrets.build().scrub(&stderr[..stderr.floor_char_boundary(LONGEST_SEARCHED)])
}

/// The part of `stderr` that helps a user, with no resource in it, and nothing that has the shape of a secret.
pub fn fit_to_show(stderr: &str) -> String {
    let is_warning = |line: &&str| {
        ["# Warning:", "WARNING:", "level=WARN", "Use --debug"].iter().any(|start| line.starts_with(start))
    };
    let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty() && !is_warning(line)).collect();
    let text = without_resources(lines.join("\n").trim_start_matches("Error: "));
    let mut text = Secrets::of([]).scrub(&text);
    text.retain(|character| character == '\n' || !character.is_control());
    if text.len() > LONGEST_SHOWN {
        text.replace_range(text.floor_char_boundary(LONGEST_SHOWN).., LEFT_OUT);
    }
    if text.is_empty() { "it failed and gave no reason".to_owned() } else { text }
}

fn small_text(path: &Path) -> Option<String> {
    fs::symlink_metadata(path).ok().filter(|found| found.is_file() && found.len() <= LARGEST_INPUT)?;
    fs::read_to_string(path).ok()
}

/// The documents of a file that can be read, even if others in it cannot.
fn documents(path: &Path) -> Vec<Json> {
    let Some(file) = small_text(path).and_then(|text| SourceMap::new().add("", text).ok()) else {
        return Vec::new();
    };
    let dialect = Dialect { refuse_duplicate_keys: false, ..Dialect::KUSTOMIZE };
    let sections = ken_yaml::sections(&file).into_iter();
    let nodes = sections.filter_map(|section| read::nodes(&file, section, dialect).ok()).flatten();
    nodes.map(|node| node.to_json()).collect()
}

/// Adds the values from which the Kustomization at `path` makes Secrets.
fn add_generated(secrets: &mut SecretsBuilder, kustomization: &Json, path: &Path) {
    for generator in json::list(&kustomization["secretGenerator"]) {
        let literals =
            json::list(&generator["literals"]).iter().map(|literal| json::text(literal).to_owned());
        let names = json::list(&generator["envs"]).iter().chain(generator.get("env")).map(json::text);
        let files = names.filter_map(|name| small_text(&path.parent()?.join(name)));
        for text in literals.chain(files) {
            for line in text.lines() {
                secrets.add_value(line.split_once('=').map_or(line, |(_, value)| value));
            }
        }
    }
}

fn without_resources(text: &str) -> String {
    let mut shown = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next()
        && shown.len() < 2 * LONGEST_SHOWN
    {
        if let Some(length) = quotation_at(rest) {
            shown += LEFT_OUT;
            rest = &rest[length..];
        } else {
            shown.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    shown
}

/// The length of the quoted input with which `text` starts, if it does.
fn quotation_at(text: &str) -> Option<usize> {
    if let Some(quoted) = text.strip_prefix("`\n") {
        return Some(quoted.rfind("\n`").map_or(text.len(), |end| end + 4));
    }
    if UNBOUNDED.iter().any(|start| text.starts_with(start)) {
        return Some(text.len());
    }
    // Go's YAML reader quotes the start of a value, which is too short to be found as a copy.
    if let Some(quoted) = text.strip_prefix("!!str `") {
        return Some(quoted.find("` into").map_or(text.len(), |end| text.len() - quoted.len() + end + 1));
    }
    // This is the name of a type.
    if text.starts_with("map[string]") {
        return None;
    }
    // A value may hold brackets of its own, so only the last one is sure to be past it.
    let (_, close) = BRACKETED.iter().find(|(start, _)| text.starts_with(start))?;
    Some(text.rfind(*close).map_or(text.len(), |end| end + 1))
}
