//! The function's input.

use ken::Diagnostic;
use ken_object::codes::NOT_AN_OBJECT;
use ken_source::{SourceFile, Span};
use ken_yaml::{Dialect, Node, Section};

use super::Result;
use super::resource::Resource;

/// The `ResourceList` or `List` that holds the resources.
pub struct Wrapper<'a> {
    pub api_version: String,
    pub kind: String,
    pub config: Option<Node<'a>>,
}

impl Wrapper<'_> {
    pub fn is_resource_list(&self) -> bool {
        self.kind == "ResourceList"
    }
}

/// The resources in `file`, and the list that wraps them if there is one.
pub fn read(file: &SourceFile) -> Result<(Option<Wrapper<'_>>, Vec<Resource<'_>>)> {
    let documents = documents(file)?;
    let text = |node: &Node, key| node.get(key).and_then(Node::as_str).unwrap_or_default().to_owned();
    // A custom resource may have the kind `List` too.
    let is_wrapper = |node: &Node| match text(node, "kind").as_str() {
        "List" => node.get("items").is_some() || !text(node, "apiVersion").contains('/'),
        kind => kind == "ResourceList",
    };
    let list = match documents.as_slice() {
        [(only, _)] if is_wrapper(only) => only,
        _ => {
            let resources = documents.into_iter().map(|(node, section)| resource(node, section));
            return Ok((None, resources.collect::<Result<_>>()?));
        }
    };
    let field = |key| list.get(key).filter(|node| !node.is_null());
    let items =
        field("items").map(|items| items.as_list().ok_or_else(|| stray(items, "a list of resources")));
    let items = items.transpose()?.unwrap_or_default().iter().filter(|item| !item.is_null());
    let config = field("functionConfig").filter(|config| config.as_map() != Some(&[])).cloned();
    let wrapper = Wrapper { api_version: text(list, "apiVersion"), kind: text(list, "kind"), config };
    Ok((Some(wrapper), items.map(|item| resource(item.clone(), None)).collect::<Result<_>>()?))
}

/// Each document that is not empty, with its section of the file if it is alone there.
pub fn documents(file: &SourceFile) -> Result<Vec<(Node<'_>, Option<Section<'_>>)>> {
    let mut documents = Vec::new();
    for section in ken_yaml::sections(file) {
        // The input may hold Secrets and credentials.
        let nodes = section.read(Dialect::KUSTOMIZE).map_err(|fault| fault.without_excerpts())?;
        let own = (nodes.len() == 1).then_some(section);
        documents.extend(nodes.into_iter().filter(|node| !node.is_null()).map(|node| (node, own)));
    }
    Ok(documents)
}

fn resource<'a>(node: Node<'a>, section: Option<Section<'a>>) -> Result<Resource<'a>> {
    if node.as_map().is_none() {
        return Err(stray(&node, "a map"));
    }
    Ok(Resource::given(node, section))
}

fn stray(node: &Node, expected: &str) -> Box<Diagnostic> {
    let error = Diagnostic::error(NOT_AN_OBJECT, "the input holds something that is not a resource");
    error
        .at(Span::point(node.span.start), "")
        .with_mismatch(expected, node.describe())
        .without_excerpts()
        .into()
}
