//! Reads the policies that an invocation names, so that the gate needs no disk to apply them.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::policy::{Enforcer, Judgement, Owner, Policies, Policy, Snapshot, SnapshotRecorder, Text};
use ken::{Diagnostic, Input, Limits, Options, SourceMap, Validator};
use ken_packages::{Fetcher, Source};
use ken_project::packages::{WorkDir, module_of};
use ken_project::{PolicyPlace, Request, show};
use ken_review::Objects;
use ken_sandbox::Sandbox;
use ken_source::path;

use crate::package_source::{is_address, is_archive};
use crate::{Failure, Host, Invocation, Outcome, sandbox_fault};

/// Reads the policies of one request.
pub struct PolicyReader<'a> {
    /// The request that names the policies, and says where packages are.
    pub request: &'a Request,
    /// The folder of the module whose dependencies may be named.
    pub module: &'a Path,
    /// The options from which the policies get their arguments and budgets.
    pub options: &'a Options,
    /// The sandbox in which their code must run, if not in this process.
    pub sandbox: Option<&'a Sandbox>,
}

impl PolicyReader<'_> {
    /// Reads all the policies. The faults point into `sources`.
    pub fn read(&self, sources: &SourceMap) -> Result<Vec<Policy>, Vec<Diagnostic>> {
        // Use a separate source map, because a receipt counts each text in the host's map as an input of the program.
        let own = Arc::new(SourceMap::new());
        let policies: Result<_, _> =
            self.request.policies.iter().map(|place| self.policy(place, &own)).collect();
        policies.map_err(|mut faults| {
            sources.adopt(&mut faults, &own, str::to_owned);
            faults
        })
    }

    fn policy(&self, place: &PolicyPlace, sources: &Arc<SourceMap>) -> Result<Policy, Vec<Diagnostic>> {
        let files = place.files(self.request, self.module, sources).map_err(|error| vec![*error])?;
        let workplace = WorkDir { folder: self.request.work_dir.clone(), sources: Arc::clone(sources) };
        let text = |file: &PathBuf| -> Result<Text, Vec<Diagnostic>> {
            let source = workplace.read_source(file).map_err(|error| vec![*error])?;
            Ok(Text { name: source.name().to_owned(), content: source.text().to_owned() })
        };
        let mut packages = Vec::new();
        for request in &files.packages {
            packages.extend(self.snapshot(request, sources)?);
        }
        Ok(Policy {
            name: place.name.clone(),
            owner: Owner::Project,
            packages,
            manifests: files.manifests.iter().map(text).collect::<Result<_, _>>()?,
            waivers: files.waivers.iter().map(text).collect::<Result<_, _>>()?,
            arguments: self.options.arguments.clone(),
            withheld: self.options.withheld.clone(),
            limits: self.options.limits,
        })
    }

    /// Evaluates a package once, to learn which files it needs. It gives nothing if there is no invariant in it.
    fn snapshot(
        &self,
        request: &Request,
        sources: &Arc<SourceMap>,
    ) -> Result<Option<Snapshot>, Vec<Diagnostic>> {
        let Input { files, mut project, sources } =
            ken_project::open(request, sources).map_err(|error| vec![*error])?.input;
        // As in `ken test`, a package reads files from its own folder.
        if let Some(first) = project.entries.first() {
            project.work_dir = path::parent(first).to_owned();
        }
        let recorder = Rc::new(SnapshotRecorder::new(files, project.clone()));
        let input = Input { files: recorder.clone(), project, sources };
        let report = match self.sandbox {
            Some(sandbox) => {
                sandbox.invariants(&input, self.options).map_err(|error| vec![sandbox_fault(error)])?
            }
            None => ken::policy::invariants(&input, self.options),
        };
        let names = report.output.ok_or(report.diagnostics)?;
        Ok((!names.is_empty()).then(|| recorder.take()))
    }
}

#[doc(hidden)]
impl Host {
    /// The policies of `invocation`, for objects that come from no project. A dependency is one of the module that
    /// the working directory is in.
    pub fn policies(&self, invocation: &Invocation) -> Outcome<Policies> {
        if invocation.schemas.policies.is_empty() {
            return Ok(Policies::default());
        }
        let surroundings =
            Invocation { arguments: invocation.arguments.clone(), ..invocation.surroundings() };
        self.policies_without_project(&self.request(&surroundings)?)
    }

    /// Holds `objects`, which no program made, to `policies`. Their code runs in the sandbox if this host has one.
    pub fn judge(&self, policies: &Policies, objects: &Objects) -> Judgement {
        match policies.items.first().and_then(|policy| self.sandbox_for(policy.limits)) {
            None => policies.judge(&objects.items, &objects.schemas, &self.sources),
            Some(sandbox) => sandbox.judge(policies, objects, &self.sources).unwrap_or_else(|error| {
                Judgement { diagnostics: vec![sandbox_fault(error)], ..Judgement::default() }
            }),
        }
    }

    /// The policies of `request`, for objects that come from no one project.
    pub fn policies_without_project(&self, request: &Request) -> Outcome<Policies> {
        self.policies_of(request, &module_of(&request.work_dir), &request.options)
    }

    /// The policies of `request`, for the project in `module` that runs with `options`.
    pub(crate) fn policies_of(
        &self,
        request: &Request,
        module: &Path,
        options: &Options,
    ) -> Outcome<Policies> {
        let sandbox = self.sandbox_for(options.limits);
        let reader = PolicyReader { request, module, options, sandbox: sandbox.as_ref() };
        Ok(Policies { items: reader.read(&self.sources)?, ..Policies::default() })
    }

    /// Where the policy that a user has `typed` is. An address is downloaded.
    pub(crate) fn policy_place(
        &self,
        typed: &Path,
        boundary: &[PathBuf],
        fetcher: &Fetcher,
    ) -> Outcome<PolicyPlace> {
        let work_dir = self.work_dir();
        if crate::files::is_stdin(typed) {
            return Err(Failure::usage("a policy cannot come from standard input"));
        }
        if is_address(typed, work_dir) {
            let source = Source::parse(&typed.to_string_lossy())?;
            let (top, entry) = fetcher.store(&source)?;
            return Ok(PolicyPlace { name: source.to_string(), path: Some(entry), boundary: vec![top] });
        }
        self.admit(typed)?;
        if is_archive(typed, work_dir) {
            let top = fetcher.store_archive(&work_dir.join(typed))?;
            return Ok(PolicyPlace {
                name: typed.display().to_string(),
                path: Some(top.clone()),
                boundary: vec![top],
            });
        }
        if typed.is_absolute() {
            // Whoever sets up the Argo CD plugin keeps its policies outside the repositories that it renders.
            return Ok(PolicyPlace {
                name: show(typed, work_dir),
                path: Some(typed.to_owned()),
                boundary: Vec::new(),
            });
        }
        Ok(PolicyPlace::new(typed, work_dir, boundary.to_vec()))
    }
}

/// The policies in `paths` as those of whoever runs a server. No tenant can give them arguments or waivers.
pub fn operator_policies(paths: &[PathBuf], limits: Limits) -> Result<Vec<Policy>, String> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let host = Host::new(".").map_err(|failure| failure.to_string())?.sandboxed(None);
    let read = || -> Outcome<Vec<Policy>> {
        let mut invocation = Invocation::default();
        invocation.schemas.policies = paths.to_vec();
        let mut request = host.request(&invocation)?;
        request.options.limits = limits;
        let mut policies = host.policies_without_project(&request)?.items;
        policies.iter_mut().for_each(|policy| policy.owner = Owner::Operator);
        Enforcer::load(&policies, &Validator::default(), &host.sources)?;
        Ok(policies)
    };
    read().map_err(|failure| {
        let style = Style { colour: false, excerpts: false };
        let text = diagnostics::text(&failure.into_diagnostics(), &host.sources, style);
        format!("cannot use --policy: {}", text.trim_end())
    })
}
