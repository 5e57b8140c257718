//! What goes into a run, and what comes out.

use std::rc::Rc;
use std::sync::Arc;

use ken_eval::Limits;
use ken_source::{Diagnostic, Files, MemoryFiles, SourceMap, path};
use ken_types::Project;
use serde::{Deserialize, Serialize};

/// A program, and all that it can see.
#[derive(Clone)]
pub struct Input {
    pub files: Rc<dyn Files>,
    pub project: Project,
    /// Takes in each text that is read. Diagnostics point into it.
    pub sources: Arc<SourceMap>,
}

impl Input {
    /// The virtual folder of the module, wherever its files really are.
    pub const ROOT: &str = "/module";

    /// A module held in memory. All paths start at the module's folder.
    pub fn from_memory<P: AsRef<str>, C: Into<Vec<u8>>>(
        files: impl IntoIterator<Item = (P, C)>,
        entries: &[&str],
    ) -> Input {
        let mounted = |name: &str| path::join(Input::ROOT, name);
        let files = files.into_iter().map(|(name, content)| (mounted(name.as_ref()), content));
        let project = Project {
            root: Input::ROOT.to_owned(),
            work_dir: Input::ROOT.to_owned(),
            entries: entries.iter().map(|name| mounted(name)).collect(),
            ..Project::default()
        };
        Input { files: Rc::new(files.collect::<MemoryFiles>()), project, sources: Arc::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    #[default]
    Yaml,
    Json,
}

/// How to evaluate a program and write its result. The names are those of the flags of `ken run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// What `option()` reads: names, and values as JSON or else as plain text. The last of a name wins.
    pub arguments: Vec<(String, String)>,
    /// Names that `option()` refuses, even if it has a default, each with what to do instead.
    pub withheld: Vec<(String, String)>,
    pub overrides: Vec<String>,
    pub path_selectors: Vec<String>,
    pub format: Format,
    pub disable_none: bool,
    pub sort_keys: bool,
    pub show_hidden: bool,
    pub include_schema_type_path: bool,
    pub strict_range_check: bool,
    pub debug: bool,
    pub limits: Limits,
    /// Lets [`render`](crate::render()) give no objects.
    pub allow_empty: bool,
    /// Leaves the program and its values in memory, which saves time in a process that is about to end. It is for
    /// ken's own binaries, and says nothing about the result.
    #[doc(hidden)]
    #[serde(skip)]
    pub leak: bool,
}

impl Options {
    /// The part that says which values are output.
    #[doc(hidden)]
    pub fn output(&self) -> ken_eval::output::Options {
        crate::pipeline::output_options(self)
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The whole output, or nothing if there was an error.
    pub output: Option<String>,
    /// Warnings, and at least one error if there is no output.
    pub diagnostics: Vec<Diagnostic>,
    /// What the program gave to `print`.
    pub printed: String,
}
