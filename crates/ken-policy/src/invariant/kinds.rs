//! The names after `Kinds:` in an invariant's docstring.

use std::collections::BTreeSet;

use ken_object::Object;
use ken_source::Diagnostic;
use ken_syntax::ast::{SchemaDef, Stmt, StmtKind};
use ken_types::Program;
use ken_validate::Validator;
use ken_validate::catalog::Catalog;

use crate::codes;
use crate::lambdas::Claim;

/// An error for each of `kinds` that is no kind, since the objects that it was meant for would pass unchecked.
///
/// A kind that no object has may be right, as in a rule for every Ingress that there may one day be. It must then
/// be built in, or have a CRD or a KCL schema.
pub fn unknown<'k>(
    kinds: &'k [Claim],
    objects: &[Object],
    schemas: &Validator,
    program: &Program,
) -> Vec<(&'k str, Diagnostic)> {
    let present: BTreeSet<_> = objects.iter().map(Object::kind).collect();
    let absent: Vec<_> = kinds.iter().filter(|kind| !present.contains(kind.id.as_str())).collect();
    if absent.is_empty() {
        return Vec::new();
    }
    let known = known_kinds(schemas, program);
    let refuse = |Claim { id, span }: &'k Claim| {
        let message = format!("`{id}` is no kind that ken knows, and no object has it");
        let error = Diagnostic::error(codes::BAD_TEST, message)
            .at(*span, "")
            .suggest(id, present.iter().copied().chain(known.iter().map(String::as_str)))
            .hint("if that kind is right, pass its CRD with `--crd`, or test `object.kind` in the body");
        (id.as_str(), error)
    };
    absent.into_iter().filter(|kind| !known.contains(&kind.id)).map(refuse).collect()
}

fn known_kinds(schemas: &Validator, program: &Program) -> BTreeSet<String> {
    let built_in = Catalog::of(schemas.kube_version()).kinds().iter().map(|kind| kind.kind.to_owned());
    let custom =
        schemas.definitions().filter_map(|crd| Some(crd["spec"]["names"]["kind"].as_str()?.to_owned()));
    let files = program.packages.iter().flat_map(|package| &package.files);
    let written =
        files.flat_map(|file| file.statements.iter()).filter_map(|statement| match &statement.kind {
            StmtKind::Schema(schema) if has_kind(schema) => Some(schema.name.text.to_string()),
            _ => None,
        });
    built_in.chain(custom).chain(written).collect()
}

fn has_kind(schema: &SchemaDef) -> bool {
    let is_kind =
        |statement: &Stmt| matches!(&statement.kind, StmtKind::Attribute(field) if field.name.text == "kind");
    schema.body.iter().any(is_kind)
}
