//! The source as a validator needs it: to keep beside the generated code, or to judge data at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use ken_source::kept_schemas::{FOLDER, Link};
use ken_source::{Diagnostic, SourceFile, Span};
use ken_validate::json_schema::{self, Flaw, JsonSchema, Kept};
use serde_json::Value;

use crate::document::{At, Document, Places};
use crate::lower::Output;
use crate::lower::reference::{Index, Library, REFERENCES, escape_name, is_meta_schema, split};
use crate::model::{Body, DefinitionId, Module};
use crate::sources::schemas::Documents;
use crate::{GeneratedFile, Neighbours, Result, Role, codes};

/// Documents whose references need no file to be resolved.
#[derive(Debug)]
pub struct Bundle {
    members: Vec<Member>,
    is_openapi: bool,
}

#[derive(Debug)]
struct Member {
    uri: String,
    value: Value,
    /// The positions of the documents that this one refers to.
    needs: IndexSet<usize>,
}

impl Bundle {
    /// Bundles JSON Schemas.
    pub fn new(documents: &[Document]) -> Bundle {
        let library = Library::new(documents);
        let member = |(document, index): (&Document, &Index<'_>)| Member {
            uri: index.uri.clone(),
            value: document.value.clone(),
            needs: IndexSet::new(),
        };
        let mut members: Vec<_> = documents.iter().zip(library.indexes()).map(member).collect();
        for part in library.indexes().iter().flat_map(|index| &index.referrers) {
            let member = &mut members[part.document];
            for keyword in REFERENCES {
                let Some((address, fragment)) = part.text(keyword).map(split) else { continue };
                let Some(resource) = library.resource(address, part) else { continue };
                member.needs.insert(resource.part.document);
                if !resource.is_as_addressed
                    && let Some(reference) = member.value.pointer_mut(&part.at.key(keyword).pointer())
                {
                    *reference = format!("{}#{fragment}", resource.uri).into();
                }
            }
        }
        Bundle { members, is_openapi: false }
    }

    /// Bundles OpenAPI documents, and rewrites them as JSON Schemas.
    pub fn of_openapi(documents: &[Document]) -> Bundle {
        let mut members = Bundle::new(documents).members;
        let needs_paths = members.iter().any(|member| member.value.to_string().contains("#/paths/"));
        for Member { value, .. } in &mut members {
            if let Value::Object(sections) = value
                && !needs_paths
            {
                sections.shift_remove("paths");
            }
            json_schema::from_openapi(value);
        }
        Bundle { members, is_openapi: true }
    }

    /// The documents at the positions `first`, and all that they lead to.
    fn reached_from(&self, first: impl IntoIterator<Item = usize>) -> json_schema::Documents {
        let mut reached: IndexSet<usize> = first.into_iter().collect();
        let mut next = 0;
        while let Some(position) = reached.get_index(next) {
            reached.extend(&self.members[*position].needs);
            next += 1;
        }
        let members = reached.into_iter().map(|position| &self.members[position]);
        members.map(|member| (member.uri.clone(), member.value.clone())).collect()
    }
}

/// The files that keep the source of the KCL in `out`, and the line that links each module to its file.
pub fn keep(out: &mut Output) -> (Vec<GeneratedFile>, BTreeMap<Module, String>) {
    let mut files = Vec::new();
    let mut links = BTreeMap::new();
    let Some(bundle) = &out.bundle else { return (files, links) };
    let modules: Vec<_> = out.model.modules().into_iter().collect();
    // OpenAPI has a module for each type, and those share one source.
    for group in modules.chunks(if bundle.is_openapi { modules.len().max(1) } else { 1 }) {
        let ids = group.iter().flat_map(|(_, ids)| ids);
        let origins: Vec<_> =
            ids.filter_map(|id| Some((&out.model.get(*id).name, out.origins.get(id)?))).collect();
        let types = origins.iter().map(|(name, origin)| {
            ((*name).clone(), (bundle.members[origin.document].uri.clone(), origin.at.pointer()))
        });
        let kept = Kept {
            code_is_stricter: bundle.is_openapi,
            types: types.collect(),
            documents: bundle.reached_from(origins.iter().map(|(_, origin)| origin.document)),
        };
        let path = format!("{FOLDER}/{}.json", escape_name(&group[0].0.stem));
        let inputs = origins.iter().map(|(_, origin)| origin.at.file_name().to_owned());
        out.made_from
            .insert(path.clone(), inputs.take(if bundle.is_openapi { usize::MAX } else { 1 }).collect());
        let fingerprint = kept.fingerprint();
        for (module, ids) in group {
            let is_root = |id: &&DefinitionId| out.origins.get(id).is_some_and(|origin| origin.is_root);
            let is_record = |id: &&DefinitionId| matches!(out.model.get(**id).body, Body::Record(_));
            let root = ids.iter().find(is_root).or_else(|| ids.iter().find(is_record)).unwrap_or(&ids[0]);
            let link = Link { root: &out.model.get(*root).name, file: &path, fingerprint: &fingerprint };
            links.insert((*module).clone(), link.comment());
        }
        files.push(GeneratedFile {
            path,
            text: format!("{}\n", serde_json::json!(kept)),
            role: Role::StoredSchema,
        });
    }
    (files, links)
}

/// Reads the JSON Schema in `file`, and the files that it refers to. `work` gets it, with a function that says where
/// the keyword with a URI stands. Call it inside [`ken_source::with_large_stack`].
pub fn with_json_schema<T>(
    file: &Arc<SourceFile>,
    neighbours: Neighbours<'_>,
    work: impl FnOnce(&JsonSchema, &dyn Fn(&str) -> Span) -> T,
) -> Result<T> {
    let Documents { all, given } = Documents::read(std::slice::from_ref(file), neighbours)?;
    let is_schema = |root: &Value| {
        let is_other = ["openapi", "swagger", "apiVersion"].iter().any(|key| root.get(key).is_some());
        root.is_boolean() || root.is_object() && (!is_other || root.get("$schema").is_some())
    };
    if given != 1 || !is_schema(&all[0].value) {
        let fault =
            Diagnostic::error(codes::INVALID_SCHEMA, format!("{} is not one JSON Schema", file.name()));
        return Err(vec![fault.hint("CRDs go with `--crd`, and OpenAPI through `ken import`")]);
    }
    let bundle = Bundle::new(&all);
    let library = Library::new(&all);
    let places = Places::new(all.iter().map(|document| &document.at));
    let schema = JsonSchema::compile(&bundle.reached_from([0]), &bundle.members[0].uri, "");
    let schema = schema.map_err(|flaw| vec![explain(flaw, file, &library, &places)])?;
    Ok(work(&schema, &|rule| library.at(rule).map_or(Span::NONE, |part| places.span_of(&part.at))))
}

fn explain(flaw: Flaw, file: &SourceFile, library: &Library<'_>, places: &Places<'_>) -> Diagnostic {
    let code = if flaw.is_reference { codes::UNRESOLVED_REFERENCE } else { codes::INVALID_SCHEMA };
    let fault = Diagnostic::error(code, format!("{} cannot be used: {}", file.name(), flaw.message));
    let broken_reference = || {
        let mut referrers = library.indexes().iter().flat_map(|index| &index.referrers);
        let part = referrers.find(|part| {
            part.text("$ref").is_some_and(|reference| {
                !is_meta_schema(reference) && library.resolve(reference, part).is_none()
            })
        })?;
        Some(part.at.key("$ref"))
    };
    let at: Option<At> = match flaw.place {
        Some((uri, path)) => library.at(&uri).map(|root| root.at.below(&path)),
        None if flaw.is_reference => broken_reference(),
        None => None,
    };
    let fault = fault.at(at.as_ref().map_or(Span::NONE, |at| places.span_of(at)), "here");
    let fault = fault.with_path(at.unwrap_or_default().path());
    if flaw.is_reference {
        fault.hint("ken fetches nothing: download a remote schema, and refer to it by a relative path")
    } else {
        fault
    }
}
