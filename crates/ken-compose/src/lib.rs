//! Runs a Crossplane Composition with no cluster, as `crossplane render` does, and knows where each field was set.
//!
//! `inputs` reads the user's files, `read` makes XRs and Compositions of them, `pipeline` runs the steps, `output`
//! adds what Crossplane does, and `validate` judges the result. `origin` leads from a field back to the step and the
//! line that set it. `review` has all that done in the sandbox. `builtin` has the functions that need no server.

mod builtin;
pub mod codes;
mod composed;
mod explain;
mod inputs;
mod job;
mod names;
mod nested;
mod operation;
mod origin;
mod output;
mod part;
mod pinned;
mod pipeline;
mod plan;
mod project;
mod read;
mod review;
mod session;
mod trace;
mod validate;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ken::policy::Policies;
use ken::{Diagnostic, Limits, Severity, SourceMap};
use ken_host::Network;
use ken_project::Reach;
use ken_source::SourceFile;
use serde::{Deserialize, Serialize};

pub use crate::composed::{Composed, Extras, Form};
pub use crate::inputs::{Composer, Inputs};
pub use crate::job::Job;
pub use crate::pinned::leave_out_pinned;
pub use crate::pipeline::Address;
pub use crate::project::Project;
pub use crate::review::{Purpose, Reviewed, become_worker_if_asked};

/// What to compose. Each file is YAML or JSON, and is in `sources`.
pub struct ComposeRequest {
    pub sources: Arc<SourceMap>,
    /// The absolute folder that the names of the files, and other relative paths, start from.
    pub work_dir: PathBuf,
    /// XRs and claims.
    pub composites: Vec<Arc<SourceFile>>,
    /// The files with Compositions, each with its folder.
    pub compositions: Vec<(Arc<SourceFile>, PathBuf)>,
    /// XRDs.
    pub definitions: Vec<Arc<SourceFile>>,
    /// The composed resources that exist.
    pub observed: Vec<Arc<SourceFile>>,
    /// The resources that steps may ask for.
    pub required: Vec<Arc<SourceFile>>,
    /// The Secrets that steps name in their `credentials`.
    pub credentials: Vec<Arc<SourceFile>>,
    /// Of two parts with one key, the later wins.
    pub context: Vec<ContextPart>,
    pub steps: Steps,
    pub validation: Validation,
    /// What the composed resources are held to, whatever the `validation`.
    pub policies: Policies,
}

/// One file or value of the context that a pipeline starts with.
pub struct ContextPart {
    /// The key whose value `text` is. Without one, `text` is a map of keys.
    pub key: Option<String>,
    pub text: Arc<SourceFile>,
}

/// How steps are run.
pub struct Steps {
    /// Function objects, which tell each function's package and may give its address.
    pub functions: Vec<Arc<SourceFile>>,
    /// The addresses of functions that are called over gRPC, by the name of the function.
    pub addresses: Vec<(String, Address)>,
    /// A file or folder to run in place of a step's source, by the name of the step.
    pub sources: Vec<(String, PathBuf)>,
    /// The folders of the project's own KCL functions, by the name of the function.
    pub embedded: Vec<(String, PathBuf)>,
    /// The folders of packages that every KCL step gets, by their names.
    pub externals: Vec<(String, PathBuf)>,
    /// The names of the steps to leave out.
    pub skipped: Vec<String>,
    /// The time limit of each call over gRPC.
    pub timeout: Duration,
    /// The budgets of each evaluation.
    pub limits: Limits,
    /// The settings for downloading sources and packages.
    pub network: Network,
    /// How far the paths in a step's input may reach.
    pub reach: Reach,
}

/// What becomes of a resource that the cluster would refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validation {
    /// The resource's faults are errors.
    Refuse,
    /// The resource is printed, and its faults are warnings.
    Warn,
    /// For the old side of a comparison, which may also have no XRs, or no Composition for some.
    Baseline,
}

impl Validation {
    /// Adjusts the faults of validation to this mode: keeps them, makes them warnings, or drops them.
    fn weigh(self, mut faults: Vec<Diagnostic>) -> Vec<Diagnostic> {
        match self {
            Validation::Refuse => {}
            Validation::Warn => faults.iter_mut().for_each(|fault| fault.severity = Severity::Warning),
            Validation::Baseline => faults.clear(),
        }
        faults
    }
}

/// What came of a [`ComposeRequest`].
pub struct ComposeReport {
    /// The result, unless there was an error.
    pub composed: Option<Composed>,
    pub diagnostics: Vec<Diagnostic>,
    /// What the programs gave to `print`.
    pub printed: String,
}
