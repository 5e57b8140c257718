//! Reads the inputs, and decides which pipeline runs for which XR. Each stage finds all its faults before the next.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ken::gate::Gate;
use ken::{Diagnostic, Rules, Validator};
use ken_object::json::{path, title, type_of};
use ken_object::{Findings, Object};
use ken_source::Span;

use crate::codes::{BAD_COMPOSE_INPUT, BAD_COMPOSITION, NO_COMPOSITION, NO_EFFECT};
use crate::operation::{self, is_operation};
use crate::pipeline::{Catalog, Cluster, Functions, Programs};
use crate::read::beside::{self, Verdict};
use crate::read::composite::Composite;
use crate::read::composition::{self, Composition, is_composition};
use crate::read::context::Context;
use crate::read::definition::Definition;
use crate::read::observed::{self, Controlled, Observed, SecretData};
use crate::read::selection::{self, SelectionMode};
use crate::{ComposeRequest, Validation, read};

/// One run of a pipeline.
pub struct Job {
    pub composite: Composite,
    /// The position of its Composition.
    pub chosen: usize,
    pub observed: Observed,
}

/// What is to run, once all inputs are read.
pub struct Plan<'a> {
    pub jobs: Vec<Job>,
    /// Whether there are several jobs, so that a message must name its XR.
    pub is_many: bool,
    /// The XRs that are pinned to a revision which was not given.
    pub held: Vec<Composite>,
    pub catalog: Catalog<'a>,
    pub definitions: Vec<Definition>,
    pub controlled: Controlled,
    pub cluster: Cluster,
}

struct Planner<'a> {
    request: &'a ComposeRequest,
    validator: &'a Validator,
    findings: &'a mut Findings,
    is_baseline: bool,
    is_compared: bool,
}

impl<'a> Plan<'a> {
    /// `validator` learns the XRDs, and `secrets` gets the Secrets among the inputs. None if there is an error.
    pub fn new(
        request: &'a ComposeRequest,
        validator: &mut Validator,
        programs: &'a mut Programs,
        findings: &mut Findings,
        secrets: &mut Vec<Rc<Object>>,
    ) -> Option<Plan<'a>> {
        let definitions = read::objects_of_kind(Definition::KIND, "--xrd", &request.definitions, findings);
        let definitions: Vec<_> = definitions.into_iter().map(Definition).collect();
        for definition in &definitions {
            validator.add_definition(&definition.0.data);
        }
        let is_baseline = request.validation == Validation::Baseline;
        let is_compared = is_baseline || validator.delivery().is_compared;
        let mut planner = Planner { request, validator, findings, is_baseline, is_compared };
        let mut observed = planner.observed();
        let mut cluster = planner.cluster(&observed, secrets);
        let mut declared =
            read::objects_of_kind("Function", "FUNCTIONS", &request.steps.functions, planner.findings);
        let written = read::objects(&request.composites, planner.findings);
        secrets.extend(written.iter().filter(|object| is_secret(object)).cloned());
        let compositions = planner.compositions(&written);
        planner.proceed()?;

        let mut held = Vec::new();
        let jobs = if compositions.iter().any(|found| is_operation(&found.object.data)) {
            // As in `crossplane operation render`, the second argument may hold the Functions.
            let files: Vec<_> = request.compositions.iter().map(|(file, _)| file.clone()).collect();
            declared.extend(
                read::objects(&files, planner.findings)
                    .into_iter()
                    .filter(|found| found.kind() == "Function"),
            );
            planner.operations(&compositions, &written, &mut cluster)
        } else {
            let composites = planner.composites(written, &compositions, &definitions);
            planner.proceed()?;
            planner.jobs(composites, &compositions, &mut observed, &mut held)
        };
        planner.proceed()?;

        if !is_baseline {
            findings.extend(Functions::unknown_names(request, &compositions));
        }
        let is_principal = |candidate: &&Composition| {
            candidate.revision().is_none()
                && jobs.iter().any(|job| candidate.is_for_kind_of(&job.composite.data))
        };
        let principal: Vec<_> = compositions.iter().filter(is_principal).collect();
        let functions = Functions::new(request, programs, cluster.credentials.clone(), declared, &principal);
        let mut catalog = Catalog::new(compositions, functions);
        for job in &jobs {
            catalog.get(job.chosen, findings);
        }
        if findings.has_errors() {
            return None;
        }
        catalog.load_all_for_a_worker();
        let controlled = Controlled::new(&observed);
        Some(Plan { is_many: jobs.len() > 1, jobs, held, catalog, definitions, controlled, cluster })
    }
}

impl Planner<'_> {
    fn proceed(&self) -> Option<()> {
        (!self.findings.has_errors()).then_some(())
    }

    fn observed(&mut self) -> Vec<Rc<Object>> {
        let observed = read::objects(&self.request.observed, self.findings);
        // An empty file usually means that `kubectl get` failed, and would make every resource look new.
        for file in self.request.observed.iter().filter(|file| file.text().trim().is_empty()) {
            let message = format!("nothing is observed in {}, which is empty", file.name());
            self.findings.add(Diagnostic::warning(NO_EFFECT, message));
        }
        observed
    }

    fn cluster(&mut self, observed: &[Rc<Object>], secrets: &mut Vec<Rc<Object>>) -> Cluster {
        let request = self.request;
        let required = read::objects(&request.required, self.findings);
        let credentials =
            read::objects_of_kind("Secret", "--function-credentials", &request.credentials, self.findings);
        let mut context = Context::default();
        self.findings
            .extend(request.context.iter().filter_map(|part| context.add(part).err().map(|error| *error)));
        secrets.extend(
            observed.iter().chain(&required).chain(&credentials).filter(|object| is_secret(object)).cloned(),
        );
        Cluster {
            secrets: SecretData::new(observed.iter().chain(&required), self.findings),
            credentials: SecretData::new(&credentials, self.findings),
            required,
            context,
        }
    }

    /// The Compositions and their revisions, or else the Operations, which may also be among the `written` XRs.
    fn compositions(&mut self, written: &[Rc<Object>]) -> Vec<Composition> {
        let request = self.request;
        let mut read_all = |files: &[(_, _)], is_wanted| -> Vec<Composition> {
            let read =
                |(file, folder): &(_, PathBuf)| composition::read(file, folder, is_wanted, self.findings);
            files.iter().flat_map(read).collect()
        };
        let mut found = read_all(&request.compositions, is_composition);
        // An Operation deletes nothing, so two of them cannot be compared as Compositions are.
        if found.is_empty() && !self.is_compared {
            found = read_all(&request.compositions, is_operation);
            if found.is_empty() {
                let folder_of =
                    |name: &str| request.work_dir.join(Path::new(name).parent().unwrap_or(Path::new("")));
                let files: Vec<_> =
                    request.composites.iter().map(|file| (file.clone(), folder_of(file.name()))).collect();
                found = read_all(&files, is_operation);
            }
        }
        if found.is_empty() && !self.findings.has_errors() && !self.is_baseline {
            let place = match &request.compositions[..] {
                [(only, _)] => only.name(),
                _ => "COMPOSITION",
            };
            self.findings.add(match written.iter().find(|object| is_composition(&object.data)) {
                Some(misplaced) => {
                    Diagnostic::error(BAD_COMPOSE_INPUT, "this is a Composition, where an XR is expected")
                        .at(misplaced.place_of(&path(["kind"])), "")
                        .hint("the XR comes first")
                }
                None => Diagnostic::error(BAD_COMPOSITION, format!("there is no Composition in {place}"))
                    .hint("a Composition's apiVersion is `apiextensions.crossplane.io/v1`"),
            });
        }
        found
    }

    /// The `written` objects beside the Operations are what those find in the cluster.
    fn operations(
        &mut self,
        templates: &[Composition],
        written: &[Rc<Object>],
        cluster: &mut Cluster,
    ) -> Vec<Job> {
        let known: HashSet<_> = cluster.required.iter().map(|object| title(&object.data)).collect();
        let is_new =
            |object: &&Rc<Object>| !is_operation(&object.data) && !known.contains(&title(&object.data));
        cluster.required.extend(written.iter().filter(is_new).cloned());
        let mut jobs = Vec::new();
        for (chosen, template) in templates.iter().enumerate() {
            let operations = operation::started_by(template, &cluster.required, self.findings);
            jobs.extend(operations.into_iter().map(|composite| Job {
                composite,
                chosen,
                observed: Observed::new(),
            }));
        }
        jobs
    }

    /// The XRs and claims among the `written` objects.
    fn composites(
        &mut self,
        written: Vec<Rc<Object>>,
        compositions: &[Composition],
        definitions: &[Definition],
    ) -> Vec<Composite> {
        let mut composites = Vec::new();
        let mut gate = Gate::new(self.validator.clone(), Rules::WithoutSchemas, self.request.steps.limits);
        for object in self.without_others(written, compositions, definitions) {
            let composite = Composite::new(object, definitions, self.validator);
            match composite.and_then(|composite| composite.defined(definitions)) {
                Ok(composite) => {
                    // A claim and its XR are the same one.
                    gate.admit(&composite.written.holding(composite.data.clone()));
                    composites.push(composite);
                }
                Err(error) => self.findings.add(*error),
            }
        }
        for fault in gate.take_diagnostics() {
            let is_duplicate = fault.code == ken::codes::DUPLICATE_OBJECT;
            self.findings.add(if is_duplicate {
                fault.hint("give a claim or its XR, and each only once")
            } else {
                fault
            });
        }
        composites
    }

    fn without_others(
        &mut self,
        written: Vec<Rc<Object>>,
        compositions: &[Composition],
        definitions: &[Definition],
    ) -> Vec<Rc<Object>> {
        let mut composites = Vec::new();
        let mut unknown = Vec::new();
        for object in &written {
            match beside::judge(object, compositions, definitions, self.validator) {
                Verdict::Composite => composites.push(Rc::clone(object)),
                Verdict::Unknown(warning) => unknown.push((Rc::clone(object), *warning)),
                Verdict::Other => {}
            }
        }
        if self.is_baseline {
            return composites;
        }
        if !composites.is_empty() {
            self.findings.extend(unknown.into_iter().map(|(_, warning)| warning));
            return composites;
        }
        if unknown.is_empty() {
            let place = self.request.composites.first().map_or(Span::NONE, |file| Span::point(file.base()));
            let error = Diagnostic::error(BAD_COMPOSE_INPUT, "there is no XR to compose").at(place, "");
            self.findings.add(error.without_excerpts());
        }
        // The unknown objects were meant as XRs. Keep them, so that the user learns why they are not.
        unknown.into_iter().map(|(object, _)| object).collect()
    }

    /// An XR whose parent is composed too has no job of its own. It is one of the `observed` resources.
    fn jobs(
        &mut self,
        composites: Vec<Composite>,
        compositions: &[Composition],
        observed: &mut Vec<Rc<Object>>,
        held: &mut Vec<Composite>,
    ) -> Vec<Job> {
        let mode = SelectionMode { is_one_of_many: composites.len() > 1, is_compared: self.is_compared };
        let selections: Vec<_> =
            composites.iter().map(|composite| selection::select(composite, compositions, mode)).collect();
        let has_parent =
            |parent: Option<usize>| parent.is_some_and(|parent| selections[parent].chosen.is_some());
        let are_nested: Vec<bool> = observed::parents(&composites).into_iter().map(has_parent).collect();
        let known: HashSet<_> = observed.iter().map(|object| title(&object.data)).collect();
        let mut tops = Vec::new();
        for ((composite, selection), is_nested) in composites.into_iter().zip(selections).zip(are_nested) {
            if !is_nested {
                tops.push((composite, selection));
            } else if !known.contains(&composite.title()) {
                observed.push(composite.written);
            }
        }
        let (composites, selections): (Vec<_>, Vec<_>) = tops.into_iter().unzip();
        let observed = observed::assign(observed, &composites, compositions, self.validator, self.findings);
        let mut jobs = Vec::new();
        for ((composite, selection), observed) in composites.into_iter().zip(selections).zip(observed) {
            let subject = composite.title();
            if !self.is_baseline
                && let Some(diagnostic) = selection.diagnostic
            {
                self.findings.add_about(&subject, diagnostic);
            }
            if let Some(chosen) = selection.chosen {
                for fault in self.request.validation.weigh(composite.faults(self.validator)) {
                    self.findings.add_about(&subject, fault);
                }
                jobs.push(Job { composite, chosen, observed });
            } else if selection.is_held {
                held.push(composite);
            }
        }
        let all_stay = self.is_compared && !held.is_empty();
        if jobs.is_empty() && !all_stay && !self.is_baseline && !self.findings.has_errors() {
            self.findings.add(Diagnostic::error(NO_COMPOSITION, "every XR uses some other Composition"));
        }
        jobs
    }
}

fn is_secret(object: &Object) -> bool {
    type_of(&object.data) == ("v1", "Secret")
}
