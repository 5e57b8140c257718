//! From the user's files to what a pipeline is given.

pub mod composite;
pub mod composition;
pub mod context;
pub mod definition;
pub mod observed;
pub mod selection;

use std::rc::Rc;
use std::sync::Arc;

use ken_review::Object;
use ken_source::{Diagnostic, SourceFile, Span};
use ken_validate::codes::NOT_AN_OBJECT;
use ken_yaml::{Dialect, Node};

use crate::codes::BAD_COMPOSE_INPUT;
use crate::findings::Findings;
use crate::json::{path, type_of};

/// The objects in `files`, with their places.
pub fn objects(files: &[Arc<SourceFile>], findings: &mut Findings) -> Vec<Rc<Object>> {
    let is_object = |object: &Rc<Object>| !matches!(type_of(&object.data), ("", _) | (_, ""));
    let (objects, others): (Vec<_>, Vec<_>) = everything(files, findings).into_iter().partition(is_object);
    for other in others {
        let mut error = Diagnostic::error(NOT_AN_OBJECT, "this is not a Kubernetes object")
            .at(other.place_of(&path([])), "")
            .hint("every object needs `apiVersion` and `kind`");
        error.hide_excerpts = true;
        findings.add("", error);
    }
    objects
}

/// Passes over all else, but there must be one if there are files. `role` is what the user gave those as.
pub fn objects_of_kind(
    kind: &str,
    role: &str,
    files: &[Arc<SourceFile>],
    findings: &mut Findings,
) -> Vec<Rc<Object>> {
    let (wanted, others): (Vec<_>, Vec<_>) =
        everything(files, findings).into_iter().partition(|object| object.data["kind"] == kind);
    if let Some(file) = files.first().filter(|_| wanted.is_empty() && !findings.has_errors()) {
        let place = others.first().map_or(Span::point(file.base()), |other| other.place_of(&path(["kind"])));
        let mut error =
            Diagnostic::error(BAD_COMPOSE_INPUT, format!("there is no {kind} in {role}")).at(place, "");
        error.hide_excerpts = kind == "Secret";
        findings.add("", error);
    }
    wanted
}

fn everything(files: &[Arc<SourceFile>], findings: &mut Findings) -> Vec<Rc<Object>> {
    let mut objects = Vec::new();
    for file in files {
        each_node(file, findings, |node| objects.push(Rc::new(Object::from_node(node))));
    }
    objects
}

/// Passes over empty documents, and opens a `List`, as `kubectl get` prints one.
pub fn each_node(file: &SourceFile, findings: &mut Findings, visit: impl FnMut(&Node)) {
    match documents(file) {
        Ok(documents) => documents.iter().flat_map(members).for_each(visit),
        Err(error) => findings.add("", *error),
    }
}

pub fn documents(file: &SourceFile) -> Result<Vec<Node<'_>>, Box<Diagnostic>> {
    let mut documents = ken_yaml::read(file, Dialect::KUBERNETES).map_err(|mut error| {
        error.hide_excerpts = file.text().contains("kind: Secret") || file.text().contains("\"Secret\"");
        error
    })?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

fn members<'n, 'a>(document: &'n Node<'a>) -> &'n [Node<'a>] {
    let has_name = document.get("metadata").is_some_and(|metadata| metadata.get("name").is_some());
    let is_list = document.get("kind").and_then(Node::as_str).is_some_and(|kind| kind.ends_with("List"));
    match document.get("items").filter(|_| is_list && !has_name) {
        Some(items) if items.is_null() => &[],
        items => items.and_then(Node::as_list).unwrap_or(std::slice::from_ref(document)),
    }
}
