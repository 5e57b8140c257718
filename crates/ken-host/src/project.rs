//! A project that is ready to evaluate, in this process or in the sandbox.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, Input, Options, Rendered, Report, Rules, Validator};
use ken_project::Opened;
use ken_review::Objects;
use ken_sandbox::Sandbox;

use crate::Host;
use crate::codes::USAGE;

/// A project that is ready to evaluate. It belongs to the thread that opened it.
///
/// What its methods give includes the warnings from opening it.
pub struct OpenProject {
    /// The program, and the files that it can see.
    pub input: Input,
    /// The options of the invocation, laid over those of kcl.mod and the settings files.
    pub options: Options,
    /// The validator for the release and the CRDs that the invocation names.
    pub validator: Validator,
    /// The file to which the settings send the output. No method here writes it.
    pub output_file: Option<PathBuf>,
    /// The warnings about kcl.mod, the settings and the CRDs.
    pub warnings: Vec<Diagnostic>,
    /// Each virtual folder that the program sees, and the real one behind it. The module's is first.
    pub mounts: Vec<(String, PathBuf)>,
    sandbox: Option<Sandbox>,
}

impl OpenProject {
    pub(crate) fn new(opened: Opened, validator: Validator, host: &Host) -> OpenProject {
        let Opened { input, options, output, warnings, mounts, .. } = opened;
        let sandbox = host.sandbox_for(options.limits);
        // An untrusted project must not choose a file to overwrite, even one of its own.
        let output_file = if sandbox.is_none() { output } else { None };
        OpenProject { input, options, validator, output_file, warnings, mounts, sandbox }
    }

    /// The real folder of the module.
    pub fn module(&self) -> &Path {
        self.mounts.first().map_or(Path::new("/"), |(_, real)| real)
    }

    /// Evaluates the program and writes its data, as `ken run` does.
    pub fn run(&self) -> Report {
        self.with_warnings(match &self.sandbox {
            Some(sandbox) => sandbox.run(&self.input, &self.options).unwrap_or_else(stopped),
            None => ken::run(&self.input, &self.options),
        })
    }

    /// Evaluates the program and writes its Kubernetes objects, as `ken render` does.
    pub fn render(&self) -> Report {
        self.with_warnings(match &self.sandbox {
            Some(sandbox) => {
                sandbox.render(&self.input, &self.options, &self.validator).unwrap_or_else(stopped)
            }
            None => ken::render(&self.input, &self.on_all_cores(), self.validator.clone()),
        })
    }

    /// As [`OpenProject::render`], with the source of each field as a comment.
    pub fn render_annotated(&self) -> Report {
        self.with_warnings(match &self.sandbox {
            Some(sandbox) => {
                sandbox.render_annotated(&self.input, &self.options, &self.validator).unwrap_or_else(stopped)
            }
            None => ken::render_annotated(&self.input, &self.options, self.validator.clone()),
        })
    }

    /// As [`OpenProject::render`], and gives the objects too, each with the origins of its fields. A sandboxed
    /// host refuses this.
    pub fn render_objects(&self) -> Rendered {
        let mut rendered = Rendered::default();
        if self.sandbox.is_some() {
            rendered.diagnostics.push(not_in_sandbox());
        } else {
            rendered =
                ken::render_objects(&self.input, &self.on_all_cores(), self.validator.clone(), Rules::Full);
        }
        rendered.diagnostics.splice(..0, self.warnings.iter().cloned());
        rendered
    }

    /// Says where `field` of `object` got its value, as `ken explain` does. A sandboxed host refuses this.
    pub fn explain(&self, object: &str, field: &str) -> Report {
        self.with_warnings(match self.sandbox {
            Some(_) => failed(not_in_sandbox()),
            None => ken::explain(&self.input, &self.options, self.validator.clone(), object, field),
        })
    }

    /// Lists the fields that follow from a line, as `ken explain --uses` does. A sandboxed host refuses this.
    pub fn explain_uses(&self, file: &str, line: usize) -> Report {
        self.with_warnings(match self.sandbox {
            Some(_) => failed(not_in_sandbox()),
            None => ken::explain_uses(&self.input, &self.options, self.validator.clone(), file, line),
        })
    }

    /// Renders under `rules`, and gives the objects as a diff, a report or an invariant takes them.
    #[doc(hidden)]
    pub fn render_for_review(&self, rules: Rules) -> (Report, Option<Objects>) {
        let (report, objects) = match &self.sandbox {
            Some(sandbox) => sandbox
                .render_for_review(&self.input, &self.options, &self.validator, rules)
                .unwrap_or_else(|error| (stopped(error), None)),
            None => ken::render_objects(&self.input, &self.on_all_cores(), self.validator.clone(), rules)
                .for_review(),
        };
        (self.with_warnings(report), objects)
    }

    /// The options for a render. One that has its process to itself may use every core.
    fn on_all_cores(&self) -> ken::Options {
        let mut options = self.options.clone();
        if options.leak {
            options.helper_threads = crate::threads().get() - 1;
        }
        options
    }

    fn with_warnings(&self, mut report: Report) -> Report {
        report.diagnostics.splice(..0, self.warnings.iter().cloned());
        report
    }
}

fn not_in_sandbox() -> Diagnostic {
    Diagnostic::error(USAGE, "the sandbox gives only the text of a render")
        .hint("call `render`, or use a host that is not sandboxed")
}

fn stopped(error: ken_sandbox::Error) -> Report {
    failed(sandbox_fault(error))
}

/// What a user is told of a worker that gave no result.
pub fn sandbox_fault(error: ken_sandbox::Error) -> Diagnostic {
    let raise = |flag: &str| format!("if it really needs more, raise the limit with {flag}");
    match error {
        ken_sandbox::Error::TimedOut(_) => Diagnostic::from(error).hint(raise("--timeout")),
        ken_sandbox::Error::OutOfMemory(_) => Diagnostic::from(error).hint(raise("--max-memory")),
        _ => error.into(),
    }
}

fn failed(error: Diagnostic) -> Report {
    let mut report = Report::default();
    report.diagnostics.push(error);
    report
}
