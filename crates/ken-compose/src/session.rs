//! The order of the work: plan, compose each XR and those nested in it, and judge the result.

use std::rc::Rc;

use ken::{Diagnostic, Validator};
use ken_host::source::Loaded;
use ken_krm::function::Opened;
use ken_object::{Findings, Object, Secrets};

use crate::composed::{Composed, Rendering};
use crate::pipeline::{Log, Programs};
use crate::plan::{Job, Plan};
use crate::read::selection::{self, SelectionMode};
use crate::{ComposeReport, ComposeRequest, Validation, nested, validate};

/// A runaway program takes seconds to stop, for each XR.
const MOST_FAILURES: usize = 20;

/// Runs each XR's pipeline. `validator` also learns the XRDs. `progress` gets the number of XRs done, and the total.
pub fn compose(
    request: &ComposeRequest,
    validator: Validator,
    progress: impl Fn(usize, usize),
) -> ComposeReport {
    compose_with(request, validator, &mut Programs::Local, progress)
}

/// Opens the programs that [`compose`] would run, for a worker. Faults are dropped, as the worker finds them again.
pub(crate) fn open_programs(
    request: &ComposeRequest,
    mut validator: Validator,
) -> Vec<(Opened, Option<Loaded>)> {
    let mut programs = Programs::ForWorker(Vec::new());
    ken_source::with_large_stack(|| {
        drop(Plan::new(request, &mut validator, &mut programs, &mut Findings::default(), &mut Vec::new()));
    });
    match programs {
        Programs::ForWorker(opened) => opened,
        _ => Vec::new(),
    }
}

pub(crate) fn compose_with(
    request: &ComposeRequest,
    mut validator: Validator,
    programs: &mut Programs,
    progress: impl Fn(usize, usize),
) -> ComposeReport {
    let mut findings = Findings::default();
    let mut printed = String::new();
    let mut secrets = Vec::new();
    let composed = ken_source::with_large_stack(|| {
        let plan = Plan::new(request, &mut validator, programs, &mut findings, &mut secrets)?;
        let renderings = Vec::new();
        let mut session =
            Session { request, plan, validator, findings: &mut findings, printed: &mut printed, renderings };
        session.compose_all(progress);
        session.judge(secrets.clone())
    });
    let secrets = Secrets::of(secrets.iter().map(|secret| &**secret));
    let mut diagnostics = findings.finish();
    diagnostics.iter_mut().for_each(|diagnostic| secrets.mask_diagnostic(diagnostic));
    // Warnings come first, so that the errors are what stays on the screen.
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    ComposeReport { composed, diagnostics, printed }
}

struct Session<'a> {
    request: &'a ComposeRequest,
    plan: Plan<'a>,
    validator: Validator,
    findings: &'a mut Findings,
    printed: &'a mut String,
    /// Each XR comes before those that it composes.
    renderings: Vec<Rc<Rendering>>,
}

/// The way from an XR that the user gave to the one that is being composed.
#[derive(Default)]
struct Descent {
    ancestors: Vec<Rc<Rendering>>,
    /// How many XRs below the first were composed so far.
    count: usize,
}

impl Session<'_> {
    fn compose_all(&mut self, progress: impl Fn(usize, usize)) {
        let jobs = std::mem::take(&mut self.plan.jobs);
        let count = jobs.len();
        let mut failures = 0;
        for (done, job) in jobs.into_iter().enumerate() {
            progress(done, count);
            failures += usize::from(self.compose(job, &mut Descent::default()).is_none());
            if failures == MOST_FAILURES && done + 1 < count {
                self.findings
                    .hint(format!("{MOST_FAILURES} XRs failed, so {} were not tried", count - done - 1));
                break;
            }
        }
    }

    /// What was composed, unless there is an error.
    fn judge(self, secrets: Vec<Rc<Object>>) -> Option<Composed> {
        let Session { request, plan, validator, findings, renderings, .. } = self;
        let names_composites = plan.is_many || renderings.len() > 1;
        let (validator, faults) =
            validate::judge(&renderings, validator, request.steps.limits, names_composites);
        findings.extend(request.validation.weigh(faults));
        findings.extend(validate::hold_to_policies(&renderings, request, &validator));
        let Plan { held, cluster, .. } = plan;
        let sources = request.sources.clone();
        if findings.has_errors() {
            return None;
        }
        Some(Composed { renderings, held, cluster, validator, sources, secrets })
    }

    /// Composes an XR, and then each XR among its resources. It stops at the first that fails.
    fn compose(&mut self, job: Job, descent: &mut Descent) -> Option<()> {
        let Job { composite, chosen, observed } = job;
        let subject = composite.title();
        let pipeline = self.plan.catalog.get(chosen, self.findings)?;
        let mut log = Log::default();
        let rendering =
            Rendering::new(composite, pipeline, observed, &self.plan.cluster, &self.validator, &mut log);
        *self.printed += &log.printed;
        log.diagnostics.into_iter().for_each(|diagnostic| self.findings.add_about(&subject, diagnostic));
        let rendering = Rc::new(rendering?);
        self.renderings.push(Rc::clone(&rendering));

        descent.ancestors.push(Rc::clone(&rendering));
        for (key, resource) in &rendering.resources {
            if !nested::is_composite(resource, &self.plan.catalog.compositions, &self.plan.definitions) {
                continue;
            }
            match self.nested_job(&rendering, key, descent) {
                Ok(Some(job)) => self.compose(job, descent)?,
                Ok(None) => {}
                Err(error) => {
                    self.findings.add_about(&rendering.composite.title_of_top(), *error);
                    return None;
                }
            }
        }
        descent.ancestors.pop();
        Some(())
    }

    /// The job for the resource `key` of `parent`, unless that uses a Composition which was not given.
    fn nested_job(
        &mut self,
        parent: &Rc<Rendering>,
        key: &str,
        descent: &mut Descent,
    ) -> Result<Option<Job>, Box<Diagnostic>> {
        let composite = nested::child(parent, key, &self.plan.definitions, &self.validator)?;
        nested::check_depth(&composite, &descent.ancestors, descent.count)?;
        descent.count += 1;
        let mode = SelectionMode { is_one_of_many: true, is_compared: false };
        let selection = selection::select(&composite, &self.plan.catalog.compositions, mode);
        if self.request.validation != Validation::Baseline
            && let Some(diagnostic) = selection.diagnostic
        {
            self.findings.add_about(&composite.title(), diagnostic);
        }
        let Some(chosen) = selection.chosen else { return Ok(None) };
        let observed = self.plan.controlled.by(&composite, self.findings);
        Ok(Some(Job { composite, chosen, observed }))
    }
}
