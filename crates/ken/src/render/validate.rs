//! Has the validator judge each object, and points its faults at the KCL that set the field.

use std::collections::BTreeSet;

use ken_eval::{Meter, Result, output};
use ken_source::{Diagnostic, Span, path, stored_crds};
use ken_types::Program;
use ken_validate::{FieldPath, Unchecked, Validator};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::findings::Findings;
use super::object::{Identity, Object};
use crate::codes;

pub fn find<'a>(
    objects: &[&'a Object],
    program: &Program,
    validator: &mut Validator,
    meter: &mut Meter,
    findings: &mut Findings<'a>,
    mut keep: impl FnMut(&Object, Json),
) -> Result<()> {
    let mut json = |object: &Object| output::to_json(&object.document().value, object.filter, meter);
    for object in objects.iter().filter(|object| is_definition(object.identity())) {
        validator.add_definition(&json(object)?);
    }

    let mut sought = FxHashSet::default();
    for object in objects {
        let (data, identity) = (json(object)?, object.identity());
        let mut report = validator.validate(&data);
        let is_unknown = |fault: &ken_validate::Fault| fault.code == ken_validate::codes::UNKNOWN_KIND;
        let has_no_schema =
            report.faults.iter().any(is_unknown) || report.unchecked.iter().any(|it| it.path.is_root());
        if has_no_schema
            && sought.insert((identity.group, identity.kind))
            && let Some(definition) = match validator.look_up(&data) {
                None => stored_definition(program, identity)?,
                found => found,
            }
        {
            validator.add_definition(&definition);
            report = validator.validate(&data);
        }
        if let Some(schema) = object.dict.schema_name()
            && let Some(unknown) = report.faults.iter().position(is_unknown)
        {
            let fault = report.faults.remove(unknown);
            let reason =
                format!("{}, so only the KCL schema `{}` has checked it", fault.message, schema.name);
            report.unchecked.push(Unchecked { path: FieldPath::default(), reason });
        }
        for fault in report.faults {
            let place = object.place_of(&fault.path);
            findings.add(object, fault.into_diagnostic(place, ""));
        }
        for unchecked in report.unchecked {
            let place =
                if unchecked.path.is_root() { object.place() } else { object.place_of(&unchecked.path) };
            findings.add(object, not_checked(unchecked, place));
        }
        keep(object, data);
    }
    Ok(())
}

fn is_definition(identity: Identity) -> bool {
    ["CustomResourceDefinition", "CompositeResourceDefinition"].contains(&identity.kind)
}

pub fn not_checked(Unchecked { path, reason }: Unchecked, place: Span) -> Diagnostic {
    let warning = Diagnostic::warning(codes::NOT_CHECKED, format!("not checked: {reason}")).at(place, "");
    if path.is_root() {
        warning.hint("to check it as the API server would, pass its CRD with --crd")
    } else {
        warning.with_path(path.to_string())
    }
}

/// The CRD that `ken import` keeps beside any code that the program has loaded.
pub fn stored_definition(program: &Program, identity: Identity) -> Result<Option<Json>> {
    let files = program.packages.iter().flat_map(|package| &package.files);
    let folders: BTreeSet<&str> = files.map(|file| path::parent(&file.path)).collect();
    let find = |folder| stored_crds::find(&*program.files, folder, identity.group, identity.kind);
    let Some(path) = folders.into_iter().find_map(find) else { return Ok(None) };
    let unreadable = |reason: String| {
        let message = format!("cannot read {}: {reason}", program.files.display_name(&path));
        Diagnostic::error(ken_types::codes::CANNOT_READ, message).hint("run `ken import` again")
    };
    let content = program.files.read(&path).map_err(|error| unreadable(error.to_string()))?;
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content);
    Ok(Some(serde_json::from_slice(content).map_err(|error| unreadable(error.to_string()))?))
}
