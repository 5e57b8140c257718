//! Renders the KCL programs of a target.

use std::path::{Path, PathBuf};

use ken::{Input, Rules, Validator};
use ken_host::{OpenProject, Outcome, kclrun};
use ken_object::{Object, json};
use ken_project::Request;
use ken_project::reads;

use super::{Assembler, Owner};
use crate::checkout::Checkout;
use crate::flux::{self, run};
use crate::target::{Certainty, Target};

/// Opens the program that `entries` of `target` name.
pub fn open_program(
    checkout: &Checkout,
    target: &Target,
    request: &Request,
    entries: &[PathBuf],
    validator: Validator,
) -> Outcome<OpenProject> {
    let mut request = Request { entries: entries.to_vec(), ..request.clone() };
    // A folder that was only found may be a library.
    request.options.allow_empty |= target.certainty != Certainty::Named;
    open(checkout, request, validator)
}

fn open(checkout: &Checkout, mut request: Request, validator: Validator) -> Outcome<OpenProject> {
    if checkout.is_old() {
        request.policies.clear();
    }
    let mut project = checkout.host.open_request(&request, validator)?;
    // The old side may lack an option that the change adds or renames.
    if checkout.is_old() {
        project.options.checked_arguments.clear();
    }
    Ok(project)
}

impl Assembler<'_> {
    pub(super) fn add_program(&mut self, entries: &[PathBuf], rules: Rules) -> Outcome {
        let (objects, read) = reads::during(|| {
            let validator = self.assembly.validator.clone();
            let project = open_program(self.checkout, self.target, self.request, entries, validator)?;
            if self.target.is_program() {
                let names = project.options.arguments.iter().map(|(name, _)| name.clone());
                self.assembly.program = Some((project.module().to_owned(), names.collect()));
                self.assembly.policies = project.options.policies.clone();
            }
            self.render(project, rules)
        });
        self.trail.reads.add_all(&read);
        let own =
            self.target.marks.iter().find(|mark| entries.iter().any(|entry| mark.parent() == Some(entry)));
        self.trail.apply(own);
        self.add(objects?, &Owner::Part(own.cloned().unwrap_or_default()), true);
        Ok(())
    }

    /// The objects that the controller would apply for `run`. The files that they come from are added to `applied`.
    pub(super) fn run_objects(
        &mut self,
        run: &Object,
        program: run::RunProgram,
        applied: &mut reads::FileSet,
    ) -> Outcome<Vec<Object>> {
        self.assembly.secret_inputs.extend(program.secrets);
        let (objects, read) = reads::during(|| {
            let mut surroundings = self.checkout.invocation(None).surroundings();
            surroundings.schemas.policies.clear();
            let stored = program.invocation.shared_arguments.clone();
            let request = self.checkout.request_of(&program.invocation.over(&surroundings))?;
            let mut project = open(self.checkout, request, self.assembly.validator.clone())?;
            project.options.stored_arguments = stored;
            project.options.withheld.extend(kclrun::withheld(&program.binary));
            let inside = program
                .folder
                .canonicalize()
                .ok()
                .and_then(|folder| Some(folder.strip_prefix(project.module()).ok()?.to_owned()));
            project.input.project.work_dir = ken_source::path::join(
                Input::ROOT,
                &inside.as_deref().unwrap_or(Path::new("")).to_string_lossy(),
            );
            self.render(project, Rules::Compared)
        });
        applied.add_all(&read);

        let spec = &run.data["spec"];
        let namespace = spec["targetNamespace"].as_str().unwrap_or(json::namespace(&run.data));
        let mut objects = objects?;
        for object in &mut objects {
            let is_namespaced =
                self.assembly.validator.is_namespaced(object.api_version(), object.kind()) != Some(false);
            if is_namespaced && json::namespace(&object.data).is_empty() && !namespace.is_empty() {
                json::set(&mut object.data, &["metadata", "namespace"], namespace);
            }
            flux::kustomization::add_common_metadata(&mut object.data, spec);
        }
        Ok(objects)
    }

    fn render(&mut self, mut project: OpenProject, rules: Rules) -> Outcome<Vec<Object>> {
        if rules != Rules::Full {
            // The policies judge the whole target later.
            project.options.policies = Default::default();
        }
        let (report, objects) = project.render_for_review(self.checkout.rules_or(rules));
        let Some(objects) = objects else { return Err(report.diagnostics.into()) };
        let output = if self.checkout.is_old() {
            report.output.unwrap_or_default()
        } else {
            self.trail.messages.output_of(report)?
        };
        let assembly = &mut self.assembly;
        assembly.rendered = (rules == Rules::Full).then_some((output, objects.policies));
        assembly.validator = objects.schemas;
        // Each program has the same virtual paths, so only a lone one keeps them.
        let is_lone = self.target.is_program() && assembly.code.is_empty();
        let key = |path: String, name: &str| if is_lone { path } else { name.to_owned() };
        assembly.code.extend(objects.program.into_iter().map(|(path, file)| (key(path, file.name()), file)));
        assembly.secret_inputs.extend(objects.secret_inputs);
        Ok(objects.items)
    }
}
