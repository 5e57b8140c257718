//! Finds what a `$ref` points at.

use std::collections::HashMap;

use serde_json::Value;

use super::Part;
use crate::document::{At, Document};

/// The documents that references can lead to.
#[derive(Default)]
pub struct Library<'a> {
    documents: &'a [Document],
    /// Schemas by their `$id`, and by `#` and their `$anchor`, with the document that has them.
    labels: Vec<HashMap<String, Part<'a>>>,
}

impl<'a> Library<'a> {
    pub fn new(documents: &'a [Document]) -> Library<'a> {
        let labels = (0..documents.len()).map(|index| {
            let mut labels = HashMap::new();
            collect_labels(&Part::root(documents, index), &mut labels);
            labels
        });
        Library { documents, labels: labels.collect() }
    }

    pub fn resolve(&self, reference: &str, from: &Part<'a>) -> Option<Part<'a>> {
        let reference = percent_decode(reference);
        let (address, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
        let root = match address {
            "" if from.document < self.documents.len() => Part::root(self.documents, from.document),
            "" => return None,
            _ => self.by_address(address, from)?,
        };
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self.labels[root.document].get(&format!("#{fragment}")).cloned();
        }
        fragment.split('/').skip(1).try_fold(root, |part, step| match part.value {
            Value::Array(_) => part.item(step.parse().ok()?),
            _ => part.child(&step.replace("~1", "/").replace("~0", "~")),
        })
    }

    fn by_address(&self, address: &str, from: &Part<'a>) -> Option<Part<'a>> {
        let file = neighbour(from.at.file_name(), address);
        let by_file = || {
            let index = self.documents.iter().position(|it| neighbour(it.at.file_name(), "") == file)?;
            Some(Part::root(self.documents, index))
        };
        let by_id = |id: &str| self.labels.iter().find_map(|labels| labels.get(id).cloned());
        let beside_own_id = || {
            let own = self.documents.get(from.document)?.value.get("$id")?.as_str()?;
            let (scheme, rest) = own.split_once("://")?;
            let (host, path) = rest.split_once('/')?;
            let path = ken_source::path::join(ken_source::path::parent(&format!("/{path}")), address);
            by_id(&format!("{scheme}://{host}{path}"))
        };
        by_id(address).or_else(beside_own_id).or_else(by_file)
    }
}

fn collect_labels<'a>(part: &Part<'a>, labels: &mut HashMap<String, Part<'a>>) {
    for (keyword, prefix) in [("$id", ""), ("id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")] {
        if let Some(label) = part.text(keyword) {
            labels.entry(format!("{prefix}{}", label.trim_end_matches('#'))).or_insert_with(|| part.clone());
        }
    }
    let is_container = |value: &Value| value.is_object() || value.is_array();
    match part.value {
        Value::Object(map) => map
            .iter()
            .filter(|(key, value)| is_container(value) && !["example", "examples"].contains(&key.as_str()))
            .filter_map(|(key, _)| part.child(key))
            .for_each(|child| collect_labels(&child, labels)),
        Value::Array(_) => part.items().for_each(|item| collect_labels(&item, labels)),
        _ => {}
    }
}

/// The file at `address`, as seen from the file `from`. An empty address gives `from`, tidied.
pub fn neighbour(from: &str, address: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    let up = (!address.is_empty()).then_some("..");
    for part in from.split('/').chain(up).chain(address.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if from.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// The JSON and YAML files that `value` refers to by a relative path.
pub fn files_referred_to(value: &Value, at: &At, found: &mut Vec<String>) {
    if let Some(reference) = value.get("$ref").and_then(Value::as_str) {
        let address = percent_decode(reference.split('#').next().unwrap_or_default());
        let is_data = ken_source::path::is_yaml_or_json(&address);
        if is_data && !address.contains(':') && !address.starts_with('/') {
            found.push(neighbour(at.file_name(), &address));
        }
    }
    let children = value.as_object().into_iter().flat_map(|map| map.values());
    for child in children.chain(value.as_array().into_iter().flatten()) {
        files_referred_to(child, at, found);
    }
}

fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
