//! The order of the work. Each stage finds all its faults before the next one starts.

use std::rc::Rc;

use ken::gate::Gate;
use ken::{Diagnostic, Rules, Validator};
use ken_host::source::Loaded;
use ken_krm::function::Opened;
use ken_object::{Object, Secrets};
use ken_source::Span;

use crate::codes::{BAD_COMPOSE_INPUT, BAD_COMPOSITION, NO_COMPOSITION, NO_EFFECT};
use crate::composed::{Composed, Rendering};
use crate::pipeline::{Cluster, Functions, Log, Pipeline, Programs};
use crate::read::composite::Composite;
use crate::read::composition::{self, Composition};
use crate::read::context::Context;
use crate::read::definition::Definition;
use crate::read::observed::{self, Observed, SecretData};
use crate::read::{self, selection};
use crate::{Report, Request, Validation, validate};
use ken_object::Findings;
use ken_object::json::{path, type_of};

/// A runaway program takes seconds to stop, for each XR.
const MOST_FAILURES: usize = 20;

/// Runs each XR's pipeline. `validator` also learns the XRDs. `progress` hears how many XRs are done, of how many.
pub fn compose(request: &Request, validator: Validator, progress: impl Fn(usize, usize)) -> Report {
    compose_with(request, validator, &mut Programs::Local, progress)
}

/// Opens the programs that [`compose`] would run, for a worker. It finds the same faults on its way, and tells them.
pub(crate) fn open_programs(request: &Request, mut validator: Validator) -> Vec<(Opened, Option<Loaded>)> {
    let mut programs = Programs::ForWorker(Vec::new());
    ken_source::with_large_stack(|| drop(Session::new(request).plan(&mut validator, &mut programs)));
    match programs {
        Programs::ForWorker(opened) => opened,
        _ => Vec::new(),
    }
}

pub(crate) fn compose_with(
    request: &Request,
    mut validator: Validator,
    programs: &mut Programs,
    progress: impl Fn(usize, usize),
) -> Report {
    let mut session = Session::new(request);
    let composed = ken_source::with_large_stack(|| {
        let plan = session.plan(&mut validator, programs)?;
        session.run(plan, validator, progress)
    });
    let secrets = Secrets::of(session.secrets.iter().map(|secret| &**secret));
    let mut diagnostics = session.findings.finish();
    diagnostics.iter_mut().for_each(|diagnostic| secrets.mask_diagnostic(diagnostic));
    // Warnings come first, so that the errors are what stays on the screen.
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    Report { composed, diagnostics, printed: session.printed }
}

struct Session<'a> {
    request: &'a Request,
    findings: Findings,
    printed: String,
    /// The Secrets among the inputs.
    secrets: Vec<Rc<Object>>,
}

/// An XR, the position of its Composition, and what it observes.
type Job = (Composite, usize, Observed);

/// What is to run, once all inputs are read.
struct Plan {
    jobs: Vec<Job>,
    /// One for each Composition, if an XR uses it.
    pipelines: Vec<Option<Rc<Pipeline>>>,
    cluster: Cluster,
}

impl Session<'_> {
    fn new(request: &Request) -> Session<'_> {
        Session { request, findings: Findings::default(), printed: String::new(), secrets: Vec::new() }
    }

    fn plan(&mut self, validator: &mut Validator, programs: &mut Programs) -> Option<Plan> {
        let request = self.request;
        let findings = &mut self.findings;
        let definitions = read::objects_of_kind(Definition::KIND, "--xrd", &request.definitions, findings);
        let definitions: Vec<_> = definitions.into_iter().map(Definition).collect();
        for definition in &definitions {
            validator.add_definition(&definition.0.data);
        }
        let observed = read::objects(&request.observed, findings);
        // An empty file usually means that `kubectl get` failed, and would make every resource look new.
        for file in request.observed.iter().filter(|file| file.text().trim().is_empty()) {
            let message = format!("nothing is observed in {}, which is empty", file.name());
            findings.add(Diagnostic::warning(NO_EFFECT, message));
        }
        let cluster = self.cluster(&observed);
        let mut functions = Functions::read(request, programs, &cluster.credentials, &mut self.findings);
        let composites = self.composites(&definitions, validator);
        let compositions = self.compositions();
        self.proceed()?;

        let jobs = self.jobs(composites, &compositions, &observed, validator);
        self.proceed()?;
        if request.validation != Validation::Baseline {
            self.findings.extend(Functions::unknown_names(request, &compositions));
        }
        let mut load = |(position, composition): (usize, Composition)| {
            let is_used = jobs.iter().any(|(_, chosen, _)| *chosen == position);
            is_used.then(|| Pipeline::load(composition, &mut functions, &mut self.findings))?.map(Rc::new)
        };
        let pipelines: Vec<_> = compositions.into_iter().enumerate().map(&mut load).collect();
        self.proceed()?;
        Some(Plan { jobs, pipelines, cluster })
    }

    fn run(&mut self, plan: Plan, validator: Validator, progress: impl Fn(usize, usize)) -> Option<Composed> {
        let request = self.request;
        let Plan { jobs, pipelines, cluster } = plan;
        let count = jobs.len();
        let mut failures = 0;
        let mut renderings = Vec::new();
        for (done, (composite, chosen, observed)) in jobs.into_iter().enumerate() {
            progress(done, count);
            let subject = composite.title();
            let mut log = Log::default();
            let pipeline = Rc::clone(pipelines[chosen].as_ref()?);
            let rendering = Rendering::new(composite, pipeline, observed, &cluster, &validator, &mut log);
            failures += usize::from(rendering.is_none());
            renderings.extend(rendering.map(Rc::new));
            self.printed += &log.printed;
            log.diagnostics.into_iter().for_each(|diagnostic| self.findings.add_about(&subject, diagnostic));
            if failures == MOST_FAILURES && done + 1 < count {
                self.findings
                    .hint(format!("{MOST_FAILURES} XRs failed, so {} were not tried", count - done - 1));
                break;
            }
        }
        let (validator, faults) = validate::judge(&renderings, validator, request.steps.limits, count > 1);
        self.findings.extend(request.validation.weigh(faults));
        self.findings.extend(validate::hold_to_policies(&renderings, request, &validator));
        self.proceed()?;
        let (sources, secrets) = (request.sources.clone(), self.secrets.clone());
        Some(Composed { renderings, cluster, validator, sources, secrets })
    }

    fn proceed(&self) -> Option<()> {
        (!self.findings.has_errors()).then_some(())
    }

    fn cluster(&mut self, observed: &[Rc<Object>]) -> Cluster {
        let request = self.request;
        let findings = &mut self.findings;
        let required = read::objects(&request.required, findings);
        let credentials =
            read::objects_of_kind("Secret", "--function-credentials", &request.credentials, findings);
        let mut context = Context::default();
        findings.extend(request.context.iter().filter_map(|part| context.add(part).err().map(|it| *it)));
        let all = observed.iter().chain(&required).chain(&credentials);
        self.secrets = all.filter(|object| type_of(&object.data) == ("v1", "Secret")).cloned().collect();
        Cluster {
            secrets: SecretData::new(observed.iter().chain(&required), findings),
            credentials: SecretData::new(&credentials, findings),
            required,
            context,
        }
    }

    fn compositions(&mut self) -> Vec<Composition> {
        let files = self.request.compositions.iter();
        let findings = &mut self.findings;
        let found: Vec<_> =
            files.flat_map(|(file, folder)| composition::read(file, folder, findings)).collect();
        if found.is_empty() && !findings.has_errors() && self.request.validation != Validation::Baseline {
            let place = match &self.request.compositions[..] {
                [(only, _)] => only.name(),
                _ => "COMPOSITION",
            };
            let error = Diagnostic::error(BAD_COMPOSITION, format!("there is no Composition in {place}"));
            self.findings.add(error.hint("a Composition's apiVersion is `apiextensions.crossplane.io/v1`"));
        }
        found
    }

    fn composites(&mut self, definitions: &[Definition], validator: &Validator) -> Vec<Composite> {
        let written = read::objects(&self.request.composites, &mut self.findings);
        if written.is_empty()
            && !self.findings.has_errors()
            && self.request.validation != Validation::Baseline
        {
            let place = self.request.composites.first().map_or(Span::NONE, |file| Span::point(file.base()));
            self.findings
                .add(Diagnostic::error(BAD_COMPOSE_INPUT, "there is no XR to compose").at(place, ""));
        }
        let mut composites = Vec::new();
        let mut gate = Gate::new(validator.clone(), Rules::WithoutSchemas, self.request.steps.limits);
        for object in written {
            let composite = match type_of(&object.data) {
                ("apiextensions.crossplane.io/v1", "Composition") => {
                    let error = Diagnostic::error(
                        BAD_COMPOSE_INPUT,
                        "this is a Composition, where an XR is expected",
                    );
                    Err(error.at(object.place_of(&path(["kind"])), "").hint("the XR comes first").into())
                }
                _ => Composite::new(object, definitions, validator),
            };
            match composite {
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

    fn jobs(
        &mut self,
        composites: Vec<Composite>,
        compositions: &[Composition],
        observed: &[Rc<Object>],
        validator: &Validator,
    ) -> Vec<Job> {
        let observed = observed::assign(observed, &composites, validator, &mut self.findings);
        let is_many = composites.len() > 1;
        let is_baseline = self.request.validation == Validation::Baseline;
        let mut jobs = Vec::new();
        for (composite, observed) in composites.into_iter().zip(observed) {
            let subject = composite.title();
            let selection = selection::select(&composite, compositions, is_many);
            if !is_baseline && let Some(diagnostic) = selection.diagnostic {
                self.findings.add_about(&subject, diagnostic);
            }
            if let Some(chosen) = selection.chosen {
                for fault in self.request.validation.weigh(composite.faults(validator)) {
                    self.findings.add_about(&subject, fault);
                }
                jobs.push((composite, chosen, observed));
            }
        }
        if jobs.is_empty() && !is_baseline && !self.findings.has_errors() {
            self.findings.add(Diagnostic::error(NO_COMPOSITION, "every XR uses some other Composition"));
        }
        jobs
    }
}
