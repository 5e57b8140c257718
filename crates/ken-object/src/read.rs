//! The one reader of objects in YAML and JSON files. It reads as kubectl does, and judges nothing: a document
//! that is no object comes out too, for the gate to refuse.

use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, FieldPath, SourceFile, Span};
use ken_yaml::{Dialect, Node, Section};

use crate::places::{InSection, Places, SectionPlaces};
use crate::{List, Object, may_hold_secret};

/// The objects in `file`, or its first fault. Empty documents are passed over, and lists are opened.
pub fn objects(file: &Arc<SourceFile>) -> Result<Vec<Object>, Box<Diagnostic>> {
    let mut objects = Vec::new();
    for section in ken_yaml::sections(file) {
        each_object(file, section, Dialect::KUBERNETES, |object, _| objects.push(object))?;
    }
    Ok(objects)
}

/// As [`objects`], for one section of `file`. `visit` gets each object with the node that it was made from.
pub fn each_object(
    file: &Arc<SourceFile>,
    section: Section<'_>,
    dialect: Dialect,
    visit: impl FnMut(Object, &Node<'_>),
) -> Result<(), Box<Diagnostic>> {
    let places = SectionPlaces::new(file, section.bookmark(), dialect);
    let mut walk = Walk { places, document: 0, route: FieldPath::default(), visit };
    for (index, document) in nodes(file, section, dialect)?.iter().enumerate() {
        if !document.is_null() {
            walk.document = index;
            walk.node(document, None);
        }
    }
    Ok(())
}

/// The documents in one section of `file`. A fault in them quotes no line that may hold a secret.
pub fn nodes<'a>(
    file: &SourceFile,
    section: Section<'a>,
    dialect: Dialect,
) -> Result<Vec<Node<'a>>, Box<Diagnostic>> {
    section.read(dialect).map_err(|mut fault| {
        let text = file.slice(file.whole_lines(section.span()));
        // Without a kind, nothing says that this is not a Secret's data.
        fault.hide_excerpts |= may_hold_secret(text) || !text.contains("kind");
        fault
    })
}

/// The documents in `file` that are not empty, whatever they hold.
pub fn documents(file: &SourceFile, dialect: Dialect) -> Result<Vec<Node<'_>>, Box<Diagnostic>> {
    let mut documents = Vec::new();
    for section in ken_yaml::sections(file) {
        documents.extend(nodes(file, section, dialect)?.into_iter().filter(|node| !node.is_null()));
    }
    Ok(documents)
}

/// Any data, with the places at which it was written.
pub fn data(node: &Node<'_>) -> Object {
    Object::with_origins(node.to_json(), Places::of(node))
}

/// The list that `node` is, with its items.
pub fn list_of<'n, 'a>(node: &'n Node<'a>) -> Option<(List, &'n [Node<'a>])> {
    let items = node.get("items")?;
    let items = if items.is_null() { &[] } else { items.as_list()? };
    let text = |path: &[&str]| {
        path.iter().try_fold(node, |node, key| node.get(key)).and_then(Node::as_str).unwrap_or_default()
    };
    let has_name = !text(&["metadata", "name"]).is_empty() || !text(&["metadata", "generateName"]).is_empty();
    Some((List::new(text(&["apiVersion"]), text(&["kind"]), has_name)?, items))
}

struct Walk<F> {
    places: Rc<SectionPlaces>,
    document: usize,
    route: FieldPath,
    visit: F,
}

impl<F: FnMut(Object, &Node<'_>)> Walk<F> {
    fn node(&mut self, node: &Node<'_>, holder: Option<&List>) {
        let Some((list, items)) = list_of(node) else { return self.object(node, holder) };
        let depth = self.route.0.len();
        for (index, item) in items.iter().enumerate() {
            self.route.0.extend(["items".into(), index.into()]);
            self.node(item, Some(&list));
            self.route.0.truncate(depth);
        }
    }

    fn object(&mut self, node: &Node<'_>, holder: Option<&List>) {
        let mut data = node.to_json();
        if let Some(list) = holder {
            list.complete(&mut data);
        }
        let metadata = node.entry("metadata");
        let nearest_to_name = metadata.and_then(|metadata| metadata.value.entry("name")).or(metadata);
        let origins = InSection {
            section: Rc::clone(&self.places),
            document: self.document,
            route: self.route.clone(),
            name: Span::point(nearest_to_name.map_or(node.span.start, |entry| entry.key_span.start)),
        };
        (self.visit)(Object::with_origins(data, origins), node);
    }
}

#[cfg(test)]
mod tests {
    use ken_source::SourceMap;

    use super::*;
    use crate::Blame;

    fn types(text: &str) -> Vec<String> {
        let file = SourceMap::new().add("all.yaml", text).unwrap();
        objects(&file)
            .unwrap()
            .iter()
            .map(|object| format!("{} {}", object.api_version(), object.kind()))
            .collect()
    }

    #[test]
    fn lists_are_opened_at_any_depth_and_give_their_type() {
        let nested =
            "{apiVersion: v1, kind: List, items: [{apiVersion: a.io/v1, kind: AccessListList, items: [{}]}]}";
        assert_eq!(types(nested), ["a.io/v1 AccessList"]);
        assert_eq!(types("{apiVersion: v1, kind: PodList, items: null}"), [""; 0]);
        assert_eq!(types("{apiVersion: v1, kind: List, items: [{kind: Pod}]}"), [" Pod"]);
    }

    #[test]
    fn a_named_kind_that_ends_in_list_is_an_object() {
        for kind in ["AccessList", "List"] {
            let text = format!("{{apiVersion: a.io/v1, kind: {kind}, metadata: {{name: a}}, items: [{{}}]}}");
            assert_eq!(types(&text), [format!("a.io/v1 {kind}")]);
        }
    }

    #[test]
    fn an_item_knows_its_lines_in_a_file_as_windows_saves_it() {
        let text = "\u{feff}---\n---\nkind: List\nitems:\n- a: 1\n- metadata:\n    name: web\n  port: 80\n";
        let file = SourceMap::new().add("all.yaml", text.replace('\n', "\r\n")).unwrap();
        let [_, web] = &objects(&file).unwrap()[..] else { panic!("two items") };
        assert_eq!(file.locate(web.place().start).to_string(), "all.yaml:7:5");
        assert_eq!(file.locate(web.place_of(&["port", "absent"].into()).start).to_string(), "all.yaml:8:3");
        assert_eq!(file.slice(web.underline(&["port"].into(), Blame::Value)), "80");
        assert_eq!(file.slice(web.underline(&["port"].into(), Blame::Key)), "port");
    }
}
