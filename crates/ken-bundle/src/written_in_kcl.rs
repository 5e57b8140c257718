//! Compositions and XRDs that are written in KCL.

use std::path::Path;

use ken::{Diagnostic, Json, Object, Rules};
use ken_export::{DefinitionKind, Model, Naming};
use ken_host::{Host, Invocation, OpenProject, Outcome};

use crate::codes::NOT_A_COMPOSITION;

const FOR_A_STEP: &str =
    "to run a step's program, name its Composition, and add `--source STEP=PATH` if that has another source";

/// The Compositions among the objects that the program at `path` makes. `flags` gives the network and the budgets.
pub fn compositions(host: &Host, path: &Path, flags: &Invocation) -> Outcome<Vec<Object>> {
    let project = open(host, path, flags)?;
    let asks_for_params = |entry: &String| {
        let code = project
            .input
            .files
            .read(entry)
            .ok()
            .and_then(|code| ken::SourceMap::new().add(entry.as_str(), code).ok());
        code.is_some_and(|code| ken_syntax::option_names(&code).iter().any(|(name, _)| *name == "params"))
    };
    made_by(&project, "Composition", path).map_err(|failure| {
        // Such a program fails for the lack of its arguments, which would not tell its author what is wrong.
        if !project.input.project.entries.iter().any(asks_for_params) {
            return failure;
        }
        let message = format!("{} looks like a step's program, and gave no Composition", path.display());
        let error = Diagnostic::error(NOT_A_COMPOSITION, message).hint(FOR_A_STEP);
        std::iter::once(error)
            .chain(failure.into_diagnostics().into_iter().filter(|fault| fault.code != NOT_A_COMPOSITION))
            .collect::<Vec<_>>()
            .into()
    })
}

/// The XRDs for the resources' schemas in the program at `path`, or else those that it makes.
pub fn definitions(host: &Host, path: &Path, flags: &Invocation) -> Outcome<Vec<Json>> {
    let project = open(host, path, flags)?;
    let mut model = Model::default();
    model.add(&project.input, &project.options, "", None)?;
    if model.keep_resources(|api_version, _| !api_version.starts_with("apiextensions.crossplane.io/")) {
        // What an XRD lacks is told where it is written out, by `ken bundle` and `ken export`.
        return Ok(model.definitions(DefinitionKind::Xrd, &Naming::default(), &project.validator)?.value);
    }
    Ok(made_by(&project, "CompositeResourceDefinition", path)?
        .into_iter()
        .map(|object| object.data)
        .collect())
}

fn open(host: &Host, path: &Path, flags: &Invocation) -> Outcome<OpenProject> {
    let mut invocation = Invocation {
        entries: vec![path.to_owned()],
        network: flags.network,
        budgets: flags.budgets,
        ..Invocation::default()
    };
    invocation.options.allow_empty = true;
    host.for_many_runs().open(&invocation)
}

fn made_by(project: &OpenProject, kind: &str, path: &Path) -> Outcome<Vec<Object>> {
    let (report, objects) = project.render_for_review(Rules::Compared);
    let Some(mut objects) = objects.map(|objects| objects.items) else {
        return Err(report.diagnostics.into());
    };
    objects.retain(|object| object.kind() == kind);
    if objects.is_empty() {
        let mut error = Diagnostic::error(NOT_A_COMPOSITION, format!("{} makes no {kind}", path.display()));
        error.hints.extend((kind == "Composition").then(|| FOR_A_STEP.to_owned()));
        return Err(error.into());
    }
    Ok(objects)
}
