//! From paths to a [`ComposeRequest`], for `ken compose`, `ken diff`, `ken explain` and `ken test`.

mod kcl;
mod reader;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ken::policy::Policies;
use ken::{Diagnostic, Limits, Validator};
use ken_host::files::is_stdin;
use ken_host::{Failure, Host, Invocation, Messages, Network, Outcome, Revision};
use ken_project::codes::NO_INPUT;
use ken_review::Objects;

use self::reader::Reader;
use crate::{
    Address, ComposeReport, ComposeRequest, Composed, Purpose, Reviewed, Steps, Validation, review, session,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What a Composition is given. Each path is a YAML or JSON file, a folder of them, or `-` for standard input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// XRs and claims.
    pub composites: Vec<PathBuf>,
    /// XRDs.
    pub definitions: Vec<PathBuf>,
    /// The composed resources that exist, and the Secrets with their connection details.
    pub observed: Vec<PathBuf>,
    /// The resources that steps may ask for.
    pub required: Vec<PathBuf>,
    /// The Secrets that steps name in their `credentials`.
    pub credentials: Vec<PathBuf>,
    /// Function objects.
    pub functions: Vec<PathBuf>,
    /// Parts of the first context. Each is a file with a map, a map, or `KEY=VALUE`.
    pub context: Vec<String>,
    /// Keys of the context, each with the file that holds its value. They win over `context`.
    pub context_files: Vec<(String, PathBuf)>,
    /// Keys of the context, each with its value as YAML. They win over `context_files`.
    pub context_values: Vec<(String, String)>,
    /// A file or folder to run in place of a step's source, by the name of the step.
    pub sources: Vec<(String, PathBuf)>,
    /// The steps to leave out.
    pub skipped: Vec<String>,
    /// Where to call a function over gRPC, by its name.
    pub addresses: Vec<(String, Address)>,
    /// How long to wait for each answer over gRPC. The default is a minute.
    pub timeout: Option<Duration>,
}

impl Inputs {
    /// All that may name a file to read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let lists = [
            &self.composites,
            &self.definitions,
            &self.observed,
            &self.required,
            &self.credentials,
            &self.functions,
        ];
        let files = lists
            .into_iter()
            .flatten()
            .chain(self.context_files.iter().chain(&self.sources).map(|(_, file)| file));
        files.map(PathBuf::as_path).chain(self.context.iter().map(Path::new))
    }
}

/// Runs Compositions on one set of inputs, so that both sides of a comparison get the same.
pub struct Composer<'a> {
    host: &'a Host,
    inputs: &'a Inputs,
    limits: Limits,
    network: Network,
    /// The flags that hold for a Composition or an XRD that is written in KCL.
    for_kcl: Invocation,
    externals: Vec<(String, PathBuf)>,
    /// What the composed resources are held to.
    pub policies: Policies,
    /// What standard input and pipes held, since they can be read only once.
    streams: RefCell<HashMap<PathBuf, Vec<u8>>>,
}

impl<'a> Composer<'a> {
    /// Takes budgets, network, packages and policies from `invocation`, whose entries are the Compositions.
    pub fn new(host: &'a Host, inputs: &'a Inputs, invocation: &Invocation) -> Outcome<Composer<'a>> {
        let paths = inputs.paths().chain(invocation.entries.iter().map(PathBuf::as_path));
        if paths.filter(|path| is_stdin(path)).count() > 1 {
            return Err(Failure::usage("standard input can hold only one of the inputs"));
        }
        let mut network = invocation.network;
        network.offline |= invocation.packages.vendor;
        Ok(Composer {
            host,
            inputs,
            limits: invocation.budgets.limits(),
            network,
            for_kcl: Invocation { network, budgets: invocation.budgets, ..Invocation::default() },
            externals: invocation.packages.externals.clone(),
            policies: host.policies(invocation)?,
            streams: RefCell::default(),
        })
    }

    /// Composes in this process, and shows its progress.
    pub fn compose(
        &self,
        compositions: &[PathBuf],
        validator: Validator,
        validation: Validation,
        messages: &mut Messages,
    ) -> Outcome<Composed> {
        let report = self.run_here(&self.request(compositions, None, validation)?, validator);
        messages.printed += &report.printed;
        let Some(composed) = report.composed else { return Err(report.diagnostics.into()) };
        messages.diagnostics.extend(report.diagnostics);
        Ok(composed)
    }

    /// Composes for `purpose`, in the host's sandbox if it has one.
    pub fn review(
        &self,
        request: &ComposeRequest,
        validator: Validator,
        purpose: Purpose,
    ) -> Outcome<Reviewed> {
        match self.host.sandbox_for(self.limits) {
            Some(sandbox) => review::in_sandbox(&sandbox, request, validator, purpose),
            None => Ok(self.run_here(request, validator).for_review(purpose)),
        }
    }

    /// One side of a comparison. The old side adds nothing to `messages`.
    pub fn side(
        &self,
        request: &ComposeRequest,
        validator: Validator,
        messages: &mut Messages,
    ) -> Outcome<Objects> {
        let (report, objects) = self.review(request, validator, Purpose::Comparison)?;
        let mut unheard = Messages::default();
        let messages = if request.validation == Validation::Baseline { &mut unheard } else { messages };
        messages.printed += &report.printed;
        let Some(objects) = objects else { return Err(report.diagnostics.into()) };
        messages.diagnostics.extend(report.diagnostics);
        Ok(objects)
    }

    fn run_here(&self, request: &ComposeRequest, validator: Validator) -> ComposeReport {
        let report = session::compose(request, validator, |done, all| {
            if all > 1 && done.is_multiple_of(20) {
                self.host.progress(&format!("composing {done} of {all}"));
            }
        });
        self.host.progress("");
        report
    }

    /// Reads all the files.
    ///
    /// With a `revision`, the Compositions are as they were then, and so are those XRs, XRDs and sources that it
    /// has. The rest stands for the cluster, which is the same for both sides.
    pub fn request(
        &self,
        compositions: &[PathBuf],
        revision: Option<&Revision>,
        validation: Validation,
    ) -> Outcome<ComposeRequest> {
        let inputs = self.inputs;
        let on_disk = Reader { host: self.host, revision: None, streams: &self.streams };
        let in_revision = Reader { revision, ..on_disk };
        let mut compositions = compositions.to_vec();
        if let Some(revision) = revision {
            compositions.retain(|path| revision.path_of(self.host.work_dir(), path).exists());
        }
        let definitions = in_revision.definitions(&inputs.definitions, &self.for_kcl)?;
        if let Some(folder) = inputs.definitions.first()
            && definitions.is_empty()
            && revision.is_none()
        {
            return Err(
                Diagnostic::error(NO_INPUT, format!("there is no XRD in {}", folder.display())).into()
            );
        }
        let composites = in_revision.files(&inputs.composites)?;
        let compositions = in_revision.compositions(&compositions, &self.for_kcl)?;
        let located = |named: &[(String, PathBuf)]| {
            named.iter().map(|(name, path)| (name.clone(), in_revision.locate(path))).collect()
        };
        let embedded = in_revision.embedded_functions(&compositions, &inputs.composites)?;
        Ok(ComposeRequest {
            sources: Arc::clone(&self.host.sources),
            work_dir: in_revision.locate(Path::new("")),
            composites,
            compositions,
            definitions: definitions.into_iter().map(|(file, _)| file).collect(),
            observed: on_disk.exports(&inputs.observed)?,
            required: on_disk.exports(&inputs.required)?,
            credentials: on_disk.files(&inputs.credentials)?,
            context: on_disk.context(inputs)?,
            steps: Steps {
                functions: on_disk.files(&inputs.functions)?,
                addresses: inputs.addresses.clone(),
                sources: located(&inputs.sources),
                embedded,
                externals: located(&self.externals),
                skipped: inputs.skipped.clone(),
                timeout: inputs.timeout.unwrap_or(DEFAULT_TIMEOUT),
                limits: self.limits,
                network: self.network,
                reach: in_revision.reach(),
            },
            validation,
            policies: if validation == Validation::Baseline {
                Policies::default()
            } else {
                self.policies.clone()
            },
        })
    }
}
