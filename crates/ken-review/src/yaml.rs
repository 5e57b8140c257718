//! Objects from YAML or JSON files.

use std::sync::Arc;

use ken_source::{Code, Diagnostic, SourceFile, Span};
use ken_validate::{FieldPath, Step, Validator, codes};
use ken_yaml::{Data, Dialect, Node};
use rustc_hash::FxHashMap;

use crate::{Object, Objects};

const DUPLICATE_OBJECT: Code = Code("duplicate-object");

impl Objects {
    /// Reads the objects in `files` as kubectl does, without validating them. `schemas` learns their CRDs.
    pub fn from_yaml(files: &[Arc<SourceFile>], mut schemas: Validator) -> Result<Objects, Vec<Diagnostic>> {
        let (mut items, mut faults) = (Vec::new(), Vec::new());
        for section in files.iter().flat_map(|file| ken_yaml::sections(file)) {
            match section.read(Dialect::KUBERNETES) {
                Ok(documents) => {
                    let documents = documents.iter().filter(|document| !document.is_null());
                    documents.for_each(|document| gather(document, None, &mut items, &mut faults));
                }
                Err(mut fault) => {
                    fault.hide_excerpts = true;
                    faults.push(*fault);
                }
            }
        }
        let mut seen = FxHashMap::default();
        for object in items.iter().filter(|object| !object.identity().name.is_empty()) {
            schemas.add_definition(&object.data);
            if let Some(first) = seen.insert(object.identity(), object) {
                let message = format!("{} is in the input twice", object.identity());
                let mut fault = Diagnostic::error(DUPLICATE_OBJECT, message)
                    .at(object.place(), "here")
                    .at(first.place(), "and here")
                    .hint("one would overwrite the other in the cluster: rename one, or leave it out");
                fault.hide_excerpts = true;
                faults.push(fault);
            }
        }
        if faults.is_empty() { Ok(Objects { items, schemas, ..Objects::default() }) } else { Err(faults) }
    }
}

impl Object {
    /// Any data, with the places at which it was written.
    pub fn from_node(node: &Node<'_>) -> Object {
        let places = Places::of(node, node.span);
        Object::new(node.to_json(), move |path| places.find(path))
    }
}

fn text<'n>(node: &'n Node<'_>, path: &[&str]) -> &'n str {
    path.iter().try_fold(node, |node, key| node.get(key)).and_then(Node::as_str).unwrap_or_default()
}

/// Opens a `List`, or a typed one such as `PodList`, whose items need not repeat their type.
fn gather(node: &Node<'_>, list: Option<&Node<'_>>, objects: &mut Vec<Object>, faults: &mut Vec<Diagnostic>) {
    let has_name = ["name", "generateName"].iter().any(|key| !text(node, &["metadata", key]).is_empty());
    let is_list = text(node, &["kind"]).ends_with("List") && !has_name;
    if let Some(items) = node.get("items").filter(|it| is_list && (it.is_null() || it.as_list().is_some())) {
        let items = items.as_list().unwrap_or_default();
        return items.iter().for_each(|item| gather(item, Some(node), objects, faults));
    }
    let mut object = Object::from_node(node);
    if let (Some(list), Some(fields)) = (list, object.data.as_object_mut()) {
        fields.entry("apiVersion").or_insert(text(list, &["apiVersion"]).into());
        fields.entry("kind").or_insert(text(list, &["kind"]).trim_end_matches("List").into());
    }
    if has_name && !object.api_version().is_empty() && !object.identity().kind.is_empty() {
        return objects.push(object);
    }
    let mut fault = Diagnostic::error(codes::NOT_AN_OBJECT, "this is not a Kubernetes object")
        .at(Span::point(node.span.start), "")
        .hint("every object needs `apiVersion`, `kind` and `metadata.name`");
    fault.hide_excerpts = true;
    faults.push(fault);
}

/// Where a value and all its parts were written.
struct Places {
    span: Span,
    parts: Vec<(Step, Places)>,
}

impl Places {
    fn of(node: &Node<'_>, span: Span) -> Places {
        let mut parts: Vec<_> = match &node.data {
            Data::List(items) => {
                items.iter().enumerate().map(|(index, it)| (index.into(), Places::of(it, it.span))).collect()
            }
            Data::Map(entries) => {
                entries.iter().map(|it| (Step::from(&*it.key), Places::of(&it.value, it.key_span))).collect()
            }
            _ => Vec::new(),
        };
        parts.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Places { span: Span::point(span.start), parts }
    }

    fn find(&self, path: &FieldPath) -> Span {
        let mut places = self;
        for step in path.steps() {
            let Ok(position) = places.parts.binary_search_by(|(known, _)| known.cmp(step)) else { break };
            places = &places.parts[position].1;
        }
        places.span
    }
}
