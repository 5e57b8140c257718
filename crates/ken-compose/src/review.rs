//! Composes for `ken diff` and `ken test`, which need only text and objects. Those can come from the sandbox.
//!
//! The host reads the files and opens the programs. A worker does all the rest, with the code that runs without it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ken::policy::Policies;
use ken::{Limits, SourceMap, Validator};
use ken_host::{Outcome, Sandbox, sandbox_fault};
use ken_review::Objects;
use ken_sandbox::Task;
use ken_source::SourceFile;
use serde::{Deserialize, Serialize};

use crate::pipeline::Programs;
use crate::session::{compose_with, open_programs};
use crate::{ComposeReport, ComposeRequest, ContextPart, Form, Steps, Validation};

/// What the objects of a composition are wanted for.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Purpose {
    /// For `ken diff`: objects are known by their keys, an XR has only its status, and the text is empty.
    Comparison,
    /// For `ken test`: the text and the objects that `ken compose` prints in this form.
    Output(Form),
}

/// The text and the messages, and the objects unless there was an error.
pub type Reviewed = (ken::Report, Option<Objects>);

/// If this process was started as a sandbox's worker, serves its host and never returns. Such a worker can compose too.
pub fn become_worker_if_asked() {
    ken_sandbox::become_worker_for_tasks(serve);
}

impl ComposeReport {
    pub(crate) fn for_review(self, purpose: Purpose) -> Reviewed {
        let mut report = ken::Report::default();
        report.diagnostics = self.diagnostics;
        report.printed = self.printed;
        let Some(composed) = self.composed else { return (report, None) };
        let Purpose::Output(form) = purpose else {
            report.output = Some(String::new());
            return (report, Some(composed.into_objects()));
        };
        match composed.text(form) {
            Ok(text) => {
                report.output = Some(text);
                (report, Some(composed.into_printed_objects(form.extras)))
            }
            Err(error) => {
                report.diagnostics.push(*error);
                (report, None)
            }
        }
    }
}

pub(crate) fn in_sandbox(
    sandbox: &Sandbox,
    request: &ComposeRequest,
    validator: Validator,
    purpose: Purpose,
) -> Outcome<Reviewed> {
    let (programs, _downloads): (Vec<_>, Vec<_>) =
        open_programs(request, validator.clone()).into_iter().unzip();
    let description = (PackedRequest::pack(request), purpose);
    Ok(sandbox.delegate(&description, &validator, programs, &request.sources).map_err(sandbox_fault)?)
}

fn serve(task: Task) -> Option<Reviewed> {
    let (request, purpose): (PackedRequest, Purpose) = task.description()?;
    let request = request.unpack(task.sources)?;
    let mut programs = Programs::FromHost(task.programs.into_iter());
    Some(compose_with(&request, task.validator, &mut programs, |_, _| ()).for_review(purpose))
}

/// The name and the content of a file.
type Text = (String, String);

/// A [`ComposeRequest`] on its way to a worker, which needs none of the places on the disk.
#[derive(Serialize, Deserialize)]
struct PackedRequest {
    /// The XRs, XRDs, observed and required resources, credentials, and functions.
    lists: [Vec<Text>; 6],
    compositions: Vec<Text>,
    context: Vec<(Option<String>, Text)>,
    addresses: Vec<(String, String)>,
    replaced_steps: Vec<String>,
    embedded_functions: Vec<String>,
    skipped: Vec<String>,
    limits: Limits,
    validation: Validation,
    policies: Policies,
}

impl PackedRequest {
    fn pack(request: &ComposeRequest) -> PackedRequest {
        let ComposeRequest { composites, definitions, observed, required, credentials, steps, .. } = request;
        let text = |file: &Arc<SourceFile>| (file.name().to_owned(), file.text().to_owned());
        let lists = [composites, definitions, observed, required, credentials, &steps.functions];
        PackedRequest {
            lists: lists.map(|files| files.iter().map(text).collect()),
            compositions: request.compositions.iter().map(|(file, _)| text(file)).collect(),
            context: request.context.iter().map(|part| (part.key.clone(), text(&part.text))).collect(),
            addresses: steps
                .addresses
                .iter()
                .map(|(name, address)| (name.clone(), address.to_string()))
                .collect(),
            replaced_steps: steps.sources.iter().map(|(step, _)| step.clone()).collect(),
            embedded_functions: steps.embedded.iter().map(|(name, _)| name.clone()).collect(),
            skipped: steps.skipped.clone(),
            limits: steps.limits,
            validation: request.validation,
            policies: request.policies.clone(),
        }
    }

    fn unpack(self, sources: Arc<SourceMap>) -> Option<ComposeRequest> {
        let file = |(name, text): Text| sources.add_copy(&name, &text).ok();
        let [composites, definitions, observed, required, credentials, functions] =
            self.lists.map(|texts| texts.into_iter().map(file).collect::<Option<Vec<_>>>());
        let compositions = self.compositions.into_iter().map(|text| Some((file(text)?, PathBuf::new())));
        let context =
            self.context.into_iter().map(|(key, text)| Some(ContextPart { key, text: file(text)? }));
        let addresses = self.addresses.into_iter().map(|(name, address)| Some((name, address.parse().ok()?)));
        Some(ComposeRequest {
            work_dir: PathBuf::new(),
            composites: composites?,
            compositions: compositions.collect::<Option<_>>()?,
            definitions: definitions?,
            observed: observed?,
            required: required?,
            credentials: credentials?,
            context: context.collect::<Option<_>>()?,
            steps: Steps {
                functions: functions?,
                addresses: addresses.collect::<Option<_>>()?,
                sources: self.replaced_steps.into_iter().map(|step| (step, "/".into())).collect(),
                embedded: self.embedded_functions.into_iter().map(|name| (name, "/".into())).collect(),
                externals: Vec::new(),
                skipped: self.skipped,
                timeout: Duration::ZERO,
                limits: self.limits,
                network: Default::default(),
                reach: Default::default(),
            },
            validation: self.validation,
            policies: self.policies,
            sources,
        })
    }
}
