//! Holds data to the source that `ken import` kept, which has the rules that KCL cannot say.

use ken_object::json::{group, text};
use ken_object::{Object, read};
use ken_source::kept_schemas::Link;
use ken_source::{Diagnostic, SourceFile, Span, path, stored_crds};
use ken_types::{File, Program};
use ken_validate::json_schema::{JsonSchema, Kept};
use ken_validate::{Fault, Validator};
use ken_yaml::{Data, Dialect, Node};

use super::documents;
use crate::codes;

/// The JSON Schema from which a type was generated.
pub(super) struct Source {
    pub schema: JsonSchema,
    /// Whether the generated code must have its say too.
    pub code_is_stricter: bool,
}

/// Holds each YAML or JSON document in `file` to `schema`, as it is written. `place_of_rule` says where the keyword
/// with a URI stands. Call it inside [`ken_source::with_large_stack`].
pub fn vet_against(
    schema: &JsonSchema,
    file: &SourceFile,
    place_of_rule: &dyn Fn(&str) -> Span,
) -> Vec<Diagnostic> {
    match documents(file) {
        Ok(documents) => documents.iter().flat_map(|node| judge(schema, node, place_of_rule)).collect(),
        Err(fault) => vec![*fault],
    }
}

pub(super) fn judge(
    schema: &JsonSchema,
    node: &Node<'_>,
    place_of_rule: &dyn Fn(&str) -> Span,
) -> Vec<Diagnostic> {
    if let Some(span) = number_beyond_json(node) {
        let fault =
            Diagnostic::error(codes::BAD_DATA, "a JSON Schema cannot judge a number that is not finite");
        return vec![fault.at(span, "here").hint("put it in quotes if it is text")];
    }
    let object = read::data(node);
    let placed = schema.check(&object.data).into_iter().map(|breach| {
        let rule = breach.rule.as_deref().map_or(Span::NONE, place_of_rule);
        place(breach.fault, &object).at(rule, "the rule")
    });
    let mut faults: Vec<_> = placed.collect();
    faults.sort_by_key(|fault| fault.span().start);
    faults.dedup();
    faults
}

fn place(fault: Fault, object: &Object) -> Diagnostic {
    let span = object.underline(&fault.path, fault.blame);
    fault.into_diagnostic(span, "")
}

fn number_beyond_json(node: &Node<'_>) -> Option<Span> {
    match &node.data {
        Data::Float(number) if !number.is_finite() => Some(node.span),
        Data::List(items) => items.iter().find_map(number_beyond_json),
        Data::Map(entries) => entries.iter().find_map(|entry| number_beyond_json(&entry.value)),
        _ => None,
    }
}

/// The source of the type `name`, which `code` defines. `Ok(None)` if the code was not made from a JSON Schema, and a
/// warning if it was and its source cannot be used.
pub(super) fn source_of(
    program: &Program,
    code: &File,
    name: &str,
) -> Result<Option<Source>, Box<Diagnostic>> {
    let Some(link) = Link::of(code.source.text()) else { return Ok(None) };
    let inexact = |why: String, way_out: &str| {
        let message = format!("the data is held only to the rules that KCL can say, as {why}");
        Box::new(Diagnostic::warning(codes::NOT_CHECKED, message).hint(way_out))
    };
    let import_again = "import the schema again, and keep that file with the code";
    let content = program.files.read(&path::join(path::parent(&code.path), link.file));
    let content = content.map_err(|_| inexact(format!("{} is missing", link.file), import_again))?;
    let kept =
        serde_json::from_slice::<Kept>(content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content)).ok();
    let Some(kept) = kept.filter(|kept| kept.fingerprint() == link.fingerprint) else {
        return Err(inexact(format!("{} is not the source of this code", link.file), import_again));
    };
    let Some((uri, pointer)) = kept.types.get(name) else {
        let why = format!("`{name}` is made from several parts of its source");
        return Err(inexact(why, "name a type that the source defines"));
    };
    let schema = JsonSchema::compile(&kept.documents, uri, pointer).map_err(|flaw| {
        inexact(format!("its source has a fault: {}", flaw.message), "mend the schema, and import it again")
    })?;
    Ok(Some(Source { schema, code_is_stricter: kept.code_is_stricter }))
}

/// The faults that the CRDs which are kept beside `code` find in the objects of `file`.
pub(super) fn against_crds(program: &Program, code: &File, file: &SourceFile) -> Vec<Diagnostic> {
    let mut validator = Validator::default();
    let mut faults = Vec::new();
    let documents = read::documents(file, Dialect::KUBERNETES_DATA).unwrap_or_default();
    for node in documents.iter().flat_map(|node| node.as_list().unwrap_or(std::slice::from_ref(node))) {
        let object = read::data(node);
        let kind = text(&object.data["kind"]);
        let Some(stored) =
            stored_crds::find(&*program.files, path::parent(&code.path), group(&object.data), kind)
        else {
            continue;
        };
        if !validator.has_schema(object.api_version(), kind) {
            let crd =
                program.files.read(&stored).ok().and_then(|content| serde_json::from_slice(&content).ok());
            validator.add_definition(&crd.unwrap_or_default());
        }
        let report = validator.validate(&object.data);
        faults.extend(report.faults.into_iter().map(|fault| place(fault, &object)));
        faults.extend(report.unchecked.into_iter().map(|part| {
            Diagnostic::warning(codes::NOT_CHECKED, part.reason)
                .at(object.place_of(&part.path), "")
                .with_path(part.path)
        }));
    }
    faults
}
