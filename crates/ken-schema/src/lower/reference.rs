//! Finds what a `$ref` points at.
//!
//! An `$id` starts a resource, and the references inside it are resolved against that. So in
//! `{$defs: {size: A, disk: {$id: disk.json, $defs: {size: B}, $ref: "#/$defs/size"}}}` the reference leads to `B`.
//! An address that no `$id` has is taken for a file beside the one that refers to it.

use std::collections::HashMap;
use std::rc::Rc;

use jsonschema::{Draft, uri};
use ken_validate::json_schema::{DATA_KEYWORDS, MAP_KEYWORDS};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::Part;
use crate::document::Document;
use crate::naming::Unique;

/// The keywords that refer to another schema.
pub const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

const ESCAPED_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// The documents that references can lead to.
#[derive(Default)]
pub struct Library<'a> {
    indexes: Vec<Index<'a>>,
    /// The first document of each file.
    by_file: HashMap<String, usize>,
}

/// What one document declares, and what it refers to.
pub struct Index<'a> {
    root: Part<'a>,
    /// The document's URI. It is made of the file's name alone, so that it is the same wherever the file is.
    pub uri: String,
    /// The base URI of the root: its `$id`, or else `uri`.
    base: Rc<str>,
    /// What `$schema` says, if it names a draft.
    pub draft: Option<Draft>,
    /// Schemas by their `$id`, and by that and their anchor.
    labels: HashMap<String, Part<'a>>,
    /// The schemas that have one of [`REFERENCES`].
    pub referrers: Vec<Part<'a>>,
    /// The base URI of each of those, by its identity.
    bases: HashMap<usize, Rc<str>>,
    dynamic_anchors: Vec<&'a Value>,
}

/// The resource that the address of a reference leads to.
pub struct Resource<'a> {
    pub part: Part<'a>,
    pub uri: String,
    /// Whether any validator would find the resource by that address, without guessing from file names.
    pub is_as_addressed: bool,
}

impl<'a> Library<'a> {
    /// Indexes `documents`.
    pub fn new(documents: &'a [Document]) -> Library<'a> {
        let mut library = Library::default();
        let mut names = Unique::default();
        for (position, document) in documents.iter().enumerate() {
            let file = document.at.file_name();
            let name = names.take(&escape_name(ken_source::path::file_name(file)));
            library.indexes.push(Index::new(Part::root(documents, position), &name));
            library.by_file.entry(neighbour(file, "")).or_insert(position);
        }
        library
    }

    /// The index of each document, in order.
    pub fn indexes(&self) -> &[Index<'a>] {
        &self.indexes
    }

    /// The schema that `reference`, which stands in `from`, leads to.
    pub fn resolve(&self, reference: &str, from: &Part<'a>) -> Option<Part<'a>> {
        let (address, fragment) = split(reference);
        let resource = self.resource(address, from)?;
        // Some generators give every schema an `$id`, and still mean the whole document by `#`.
        let in_document = || descend(self.indexes[from.document].root.clone(), &percent_decode(fragment));
        self.inside(resource, fragment).or_else(|| if address.is_empty() { in_document() } else { None })
    }

    /// What stands at an absolute URI.
    pub fn at(&self, uri: &str) -> Option<Part<'a>> {
        let (address, fragment) = split(uri);
        let part = self.indexes.iter().find_map(|index| {
            index.labels.get(address).or_else(|| (index.uri == address).then_some(&index.root))
        })?;
        self.inside(Resource { part: part.clone(), uri: address.to_owned(), is_as_addressed: true }, fragment)
    }

    /// The resource at `address`, as seen from the schema `from`.
    pub fn resource(&self, address: &str, from: &Part<'a>) -> Option<Resource<'a>> {
        let own = self.indexes.get(from.document)?;
        let base = own.base_of(from);
        if address.is_empty() {
            let part = own.labels.get(base).unwrap_or(&own.root).clone();
            return Some(Resource { part, uri: base.to_owned(), is_as_addressed: true });
        }
        let target = join(base, address);
        let by_id = || {
            let uri = target.clone()?;
            let part = [own].into_iter().chain(&self.indexes).find_map(|index| index.labels.get(&uri))?;
            Some(Resource { part: part.clone(), uri, is_as_addressed: true })
        };
        let by_file = || {
            let file = own.file_at(address)?;
            let index = &self.indexes
                [*self.by_file.get(&file).or_else(|| self.by_file.get(&with_extension(file.clone())))?];
            let is_as_addressed = target.as_deref() == Some(&*index.base);
            Some(Resource { part: index.root.clone(), uri: index.base.to_string(), is_as_addressed })
        };
        let by_older_id = || {
            let has_it = |index: &&Index<'_>| index.root.text("id").is_some_and(|id| split(id).0 == address);
            let index = self.indexes.iter().find(has_it)?;
            Some(Resource { part: index.root.clone(), uri: index.base.to_string(), is_as_addressed: false })
        };
        by_id().or_else(by_file).or_else(by_older_id)
    }

    /// Whether what a `$dynamicRef` or a `$recursiveRef` to `target` means depends on the way to it.
    pub fn has_rivals(&self, target: &Part<'a>) -> bool {
        let anchors = self.indexes.iter().flat_map(|index| &index.dynamic_anchors);
        dynamic_anchor(target).is_some_and(|own| anchors.filter(|anchor| **anchor == own).count() > 1)
    }

    fn inside(&self, resource: Resource<'a>, fragment: &str) -> Option<Part<'a>> {
        let fragment = percent_decode(fragment);
        let labels = &self.indexes[resource.part.document].labels;
        descend(resource.part, &fragment)
            .or_else(|| labels.get(&format!("{}#{fragment}", resource.uri)).cloned())
    }
}

impl<'a> Index<'a> {
    fn new(root: Part<'a>, name: &str) -> Index<'a> {
        let uri = format!("file:///{name}");
        let mut index = Index {
            root: root.clone(),
            base: uri.as_str().into(),
            uri,
            draft: root.text("$schema").map(Draft::from_schema_uri).filter(|draft| *draft != Draft::Unknown),
            labels: HashMap::new(),
            referrers: Vec::new(),
            bases: HashMap::new(),
            dynamic_anchors: Vec::new(),
        };
        index.base = index.walk(&root, Rc::clone(&index.base));
        index
    }

    /// Notes `part` and all that is inside it, and gives its base URI.
    fn walk(&mut self, part: &Part<'a>, mut base: Rc<str>) -> Rc<str> {
        let draft = self.draft.unwrap_or_default();
        let id =
            if draft > Draft::Draft7 || !part.has("$ref") { part.text(draft.id_keyword()) } else { None };
        let (address, old_anchor) = id.map(split).unwrap_or_default();
        if let Some(uri) =
            Some(address).filter(|address| !address.is_empty()).and_then(|own| join(&base, own))
        {
            base = uri.as_str().into();
            self.labels.entry(uri).or_insert_with(|| part.clone());
        }
        let anchors = [part.text("$anchor"), part.text("$dynamicAnchor"), Some(old_anchor)];
        for anchor in anchors.into_iter().flatten().filter(|anchor| !anchor.is_empty()) {
            self.labels.entry(format!("{base}#{anchor}")).or_insert_with(|| part.clone());
        }
        self.dynamic_anchors.extend(dynamic_anchor(part));
        if REFERENCES.iter().any(|keyword| part.text(keyword).is_some()) {
            self.referrers.push(part.clone());
            self.bases.insert(part.identity(), Rc::clone(&base));
        }
        for child in children(part) {
            self.walk(&child, Rc::clone(&base));
        }
        base
    }

    fn base_of(&self, part: &Part<'a>) -> &str {
        self.bases.get(&part.identity()).unwrap_or(&self.base)
    }

    /// The file that `address` may stand for: by a relative path, or by a URL in the folder of the document's `$id`.
    fn file_at(&self, address: &str) -> Option<String> {
        let beside_own_id = || address.strip_prefix(self.base.rsplit_once('/')?.0)?.strip_prefix('/');
        let path = if address.contains(':') { beside_own_id()? } else { address };
        if path.starts_with('/') {
            return None;
        }
        Some(neighbour(self.root.at.file_name(), &percent_decode(path)))
    }
}

/// What stands right inside `part` and may be a schema.
fn children<'a>(part: &Part<'a>) -> Vec<Part<'a>> {
    let mut children: Vec<_> = part.items().collect();
    for (keyword, value) in part.value.as_object().into_iter().flatten() {
        if value.is_object() && MAP_KEYWORDS.contains(&keyword.as_str()) {
            children.extend(part.map(keyword).into_iter().map(|(_, schema)| schema));
        } else if (value.is_object() || value.is_array()) && !DATA_KEYWORDS.contains(&keyword.as_str()) {
            children.extend(part.child(keyword));
        }
    }
    children
}

fn dynamic_anchor<'a>(part: &Part<'a>) -> Option<&'a Value> {
    part.get("$dynamicAnchor").or_else(|| part.get("$recursiveAnchor"))
}

/// Follows a JSON Pointer.
fn descend<'a>(root: Part<'a>, pointer: &str) -> Option<Part<'a>> {
    let mut steps = pointer.split('/');
    steps.next().filter(|first| first.is_empty())?;
    steps.try_fold(root, |part, step| match part.value {
        Value::Array(_) => part.item(step.parse().ok()?),
        _ => part.child(&step.replace("~1", "/").replace("~0", "~")),
    })
}

/// Whether `reference` leads to the schema of schemas of some draft, which validators have built in.
pub fn is_meta_schema(reference: &str) -> bool {
    ["http://json-schema.org/draft", "https://json-schema.org/draft"]
        .iter()
        .any(|start| reference.starts_with(start))
}

/// The address of a reference, and its fragment.
pub fn split(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

fn join(base: &str, address: &str) -> Option<String> {
    Some(uri::resolve_against(&uri::from_str(base).ok()?.borrow(), address).ok()?.into_string())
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

/// The JSON and YAML files that `document` may refer to.
pub fn files_referred_to(document: &Document) -> Vec<String> {
    let library = Library::new(std::slice::from_ref(document));
    let index = &library.indexes[0];
    let references = index
        .referrers
        .iter()
        .flat_map(|part| REFERENCES.map(|keyword| Some((split(part.text(keyword)?).0, part))));
    references
        .flatten()
        .filter(|(address, part)| library.resource(address, part).is_none())
        .filter_map(|(address, _)| index.file_at(address))
        .map(with_extension)
        .collect()
}

/// Servers often give `a.json` for the address `a`.
fn with_extension(file: String) -> String {
    if ken_source::path::is_yaml_or_json(&file) { file } else { file + ".json" }
}

/// A file's name in characters that are safe in a URI and in a comment.
pub fn escape_name(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED_IN_NAMES).to_string()
}

fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
