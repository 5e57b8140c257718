//! A project that is ready to evaluate, in this process or in the sandbox.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, Input, Options, Rendered, Report, Rules, Validator};
use ken_project::Opened;
use ken_sandbox::Sandbox;

use crate::codes::USAGE;

/// A project that is ready to evaluate. It belongs to the thread that opened it.
///
/// What its methods give includes the warnings from opening it.
pub struct OpenProject {
    /// The program, and the files that it can see.
    pub input: Input,
    /// Those of the invocation, laid over those of kcl.mod and the settings files.
    pub options: Options,
    /// It knows the release and the CRDs that the invocation names.
    pub validator: Validator,
    /// The file to which the settings send the output. No method here writes it.
    pub output_file: Option<PathBuf>,
    /// What there was to say of kcl.mod, the settings and the CRDs.
    pub warnings: Vec<Diagnostic>,
    /// Each virtual folder that the program sees, and the real one behind it. The module's is first.
    pub mounts: Vec<(String, PathBuf)>,
    sandbox: Option<Sandbox>,
}

impl OpenProject {
    pub(crate) fn new(opened: Opened, validator: Validator, mut sandbox: Option<Sandbox>) -> OpenProject {
        let Opened { input, options, output, warnings, mounts, .. } = opened;
        if let Some(sandbox) = &mut sandbox {
            // The budget counts values only, and should be what stops a program.
            sandbox.memory = sandbox.memory.max(options.limits.memory.saturating_mul(4));
        }
        OpenProject { input, options, validator, output_file: output, warnings, mounts, sandbox }
    }

    /// The real folder of the module.
    pub fn module(&self) -> &Path {
        self.mounts.first().map_or(Path::new("/"), |(_, real)| real)
    }

    /// Evaluates the program and writes its data, as `ken run` does. A sandboxed host refuses this.
    pub fn run(&self) -> Report {
        self.in_process(|| ken::run(&self.input, &self.options))
    }

    /// Evaluates the program and writes its Kubernetes objects, as `ken render` does.
    pub fn render(&self) -> Report {
        self.with_warnings(match &self.sandbox {
            Some(sandbox) => {
                sandbox.render(&self.input, &self.options, &self.validator).unwrap_or_else(stopped)
            }
            None => ken::render(&self.input, &self.options, self.validator.clone()),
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
        self.render_objects_under(Rules::Full)
    }

    /// Says where `field` of `object` got its value, as `ken explain` does. A sandboxed host refuses this.
    pub fn explain(&self, object: &str, field: &str) -> Report {
        self.in_process(|| ken::explain(&self.input, &self.options, self.validator.clone(), object, field))
    }

    pub(crate) fn render_objects_under(&self, rules: Rules) -> Rendered {
        let mut rendered = Rendered::default();
        if self.sandbox.is_some() {
            rendered.diagnostics.push(not_in_sandbox());
        } else {
            rendered = ken::render_objects(&self.input, &self.options, self.validator.clone(), rules);
        }
        rendered.diagnostics.splice(..0, self.warnings.iter().cloned());
        rendered
    }

    /// Does work that no sandboxed worker can do, unless the host asks for one.
    fn in_process(&self, work: impl FnOnce() -> Report) -> Report {
        self.with_warnings(if self.sandbox.is_some() { failed(not_in_sandbox()) } else { work() })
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
    let raise = |flag: &str| format!("if it really needs more, raise the limit with {flag}");
    failed(match error {
        ken_sandbox::Error::TimedOut(_) => Diagnostic::from(error).hint(raise("--timeout")),
        ken_sandbox::Error::OutOfMemory(_) => Diagnostic::from(error).hint(raise("--max-memory")),
        _ => error.into(),
    })
}

fn failed(error: Diagnostic) -> Report {
    let mut report = Report::default();
    report.diagnostics.push(error);
    report
}
