//! Opens the programs of a KRM function, and runs it in this process or in the sandbox.

use std::path::Path;

use ken::{Diagnostic, Report};
use ken_krm::Source;
use ken_krm::function::{Job, KclRun, NamedProgram, Opened};

use crate::source::{Loaded, SourceHost, admit_spec, open_spec};
use crate::{Host, Invocation, Outcome, sandbox_fault};

/// The KCLRuns in a YAML or JSON file, or else the code at that path or address.
pub fn program(name: &str, host: &Host) -> Outcome<NamedProgram> {
    let is_remote = matches!(Source::of(name), Source::Remote(_));
    if is_remote || !ken_source::path::is_yaml_or_json(name) || host.work_dir().join(name).is_dir() {
        return Ok(NamedProgram::Location(name.to_owned()));
    }
    Ok(NamedProgram::Runs(host.read(Path::new(name))?))
}

/// Runs `job`, with the arguments and the budgets of `flags`.
pub fn run(job: &Job, flags: &Invocation, host: &Host) -> Outcome<Report> {
    let mut opener = Opener { host, flags, kept: Vec::new() };
    let Some(sandbox) = host.sandbox_for(job.limits) else {
        return Ok(job.run(&host.sources, |run, count| opener.open(run, count)));
    };
    // The host opens the programs, as the worker is not trusted to choose them. The worker reports faults in the input.
    let runs = job.runs().unwrap_or_default();
    let mut opened: Vec<Opened> = Vec::new();
    for run in &runs {
        if opened.last().is_none_or(|last| last.program.is_some()) {
            opened.push(opener.open(run, runs.len()));
        }
    }
    Ok(sandbox.transform(job, opened, &host.sources).map_err(sandbox_fault)?)
}

struct Opener<'a> {
    host: &'a Host,
    flags: &'a Invocation,
    /// The opened programs, whose downloaded files must last until the job ends.
    kept: Vec<Loaded>,
}

impl Opener<'_> {
    /// Opens one of `count` programs.
    fn open(&mut self, run: &KclRun, count: usize) -> Opened {
        let Opener { host, flags, .. } = self;
        let mut options = run.program.config.options();
        if count == 1 {
            options.pass(&flags.arguments);
        } else {
            // Each of several programs may read only some of the arguments.
            options.arguments.extend_from_slice(&flags.arguments);
        }
        options.limits = flags.budgets.limits();
        let mut source_host = SourceHost::new(host.work_dir().to_owned());
        source_host.packages.reach = host.reach().clone();
        let admitted = admit(run, &source_host, host);
        match admitted.and_then(|()| open_spec(&run.program, options, &source_host, &host.sources)) {
            Ok(loaded) => {
                let program = Some((loaded.input.clone(), loaded.options.clone()));
                let diagnostics = loaded.warnings.clone();
                self.kept.push(loaded);
                Opened { program, diagnostics }
            }
            Err(error) => Opened { program: None, diagnostics: vec![*error] },
        }
    }
}

/// Holds a KCLRun to the checkout of its file. One from standard input is held to that of the working directory.
fn admit(run: &KclRun, source_host: &SourceHost, host: &Host) -> Result<(), Box<Diagnostic>> {
    let Some(written) = &run.written else { return Ok(()) };
    let file = host.sources.file_at(written.place_of(&["spec"].into()).start);
    let home = host.work_dir().join(file.as_ref().map_or("", |file| file.name()));
    let mut boundary = host.reach().boundary_of(&home);
    if boundary.is_open() {
        // The paths start at the working directory, wherever the file is.
        boundary = host.reach().boundary_of(host.work_dir());
    }
    admit_spec(&run.program, &boundary, source_host, |field| written.place_of(&field.below("spec")))
}
