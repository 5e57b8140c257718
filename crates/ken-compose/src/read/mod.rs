//! From the user's files to what a pipeline is given.

pub mod beside;
pub mod composite;
pub mod composition;
pub mod context;
pub mod definition;
pub mod observed;
mod resources_mode;
pub mod revision;
pub mod selection;

use std::rc::Rc;
use std::sync::Arc;

use ken_object::Object;
use ken_object::codes::NOT_AN_OBJECT;
use ken_source::{Diagnostic, SourceFile, Span};

use crate::codes::BAD_COMPOSE_INPUT;
use ken_object::Findings;
use ken_object::json::{path, type_of};

/// The objects in `files`, with their places.
pub fn objects(files: &[Arc<SourceFile>], findings: &mut Findings) -> Vec<Rc<Object>> {
    let is_object = |object: &Rc<Object>| !matches!(type_of(&object.data), ("", _) | (_, ""));
    let (objects, others): (Vec<_>, Vec<_>) = everything(files, findings).into_iter().partition(is_object);
    for other in others {
        let error = Diagnostic::error(NOT_AN_OBJECT, "this is not a Kubernetes object")
            .at(other.place_of(&path([])), "")
            .hint("every object needs `apiVersion` and `kind`");
        findings.add(error.without_excerpts());
    }
    objects
}

/// The objects of `kind` in `files`. It is an error if there are files and no such object. `role` names the files'
/// flag in that message.
pub fn objects_of_kind(
    kind: &str,
    role: &str,
    files: &[Arc<SourceFile>],
    findings: &mut Findings,
) -> Vec<Rc<Object>> {
    let (wanted, others): (Vec<_>, Vec<_>) =
        everything(files, findings).into_iter().partition(|object| object.data["kind"] == kind);
    if let Some(file) = files.first()
        && wanted.is_empty()
        && !findings.has_errors()
    {
        let place = others.first().map_or(Span::point(file.base()), |other| other.place_of(&path(["kind"])));
        let error =
            Diagnostic::error(BAD_COMPOSE_INPUT, format!("there is no {kind} in {role}")).at(place, "");
        // What was given in place of a Secret may hold its values in any form.
        findings.add(if kind == "Secret" { error.without_excerpts() } else { error });
    }
    wanted
}

fn everything(files: &[Arc<SourceFile>], findings: &mut Findings) -> Vec<Rc<Object>> {
    let mut objects = Vec::new();
    for file in files {
        match ken_object::read::objects(file) {
            Ok(found) => objects.extend(found.into_iter().map(Rc::new)),
            Err(error) => findings.add(*error),
        }
    }
    objects
}
