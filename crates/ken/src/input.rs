//! What goes into a run, and what comes out.

use std::rc::Rc;
use std::sync::Arc;

use ken_eval::Limits;
use ken_policy::Policies;
use ken_source::{Diagnostic, Files, MemoryFiles, SourceMap, path};
use ken_types::Project;
use serde::{Deserialize, Serialize};

/// A program, and all that it can see.
#[derive(Clone)]
pub struct Input {
    /// Where its code and data are read from.
    pub files: Rc<dyn Files>,
    /// Which of the files are its entries and its dependencies.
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

/// The format of an output.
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
    /// The names of those `arguments` that are meant for this very program, so that it is a fault if it has no
    /// `option` for one. Leave out what a host adds by itself, and what several programs share.
    pub checked_arguments: Vec<String>,
    /// Names that `option()` refuses, even if it has a default, each with what to do instead.
    pub withheld: Vec<(String, String)>,
    /// The names of those `arguments` that are stored values, which nobody wrote as JSON. `option()` gives such a
    /// value unchanged, unless it asks for another type than `str` or the value is just a number, a boolean, a list or
    /// a dict.
    pub stored_arguments: Vec<String>,
    /// Changes to the program, as in `app.replicas=3`.
    pub overrides: Vec<String>,
    /// The variables or attributes to write, in place of all.
    pub path_selectors: Vec<String>,
    /// The format of the output.
    pub format: Format,
    /// Leaves out attributes that are `None`.
    pub disable_none: bool,
    /// Sorts the keys of each dict.
    pub sort_keys: bool,
    /// Writes names that start with `_` too.
    pub show_hidden: bool,
    /// Gives each instance of a schema a `_type` attribute.
    pub include_schema_type_path: bool,
    /// With `debug`, requires numbers to fit 32 bits.
    pub strict_range_check: bool,
    /// Checks the range of numbers.
    pub debug: bool,
    /// The budgets of the evaluation.
    pub limits: Limits,
    /// Lets [`render`](crate::render()) give no objects.
    pub allow_empty: bool,
    /// What [`render`](crate::render()) also holds the objects to. `ken-host` reads them.
    #[doc(hidden)]
    pub policies: Policies,
    /// Leaves the program and its values in memory, which saves time in a process that is about to end. It is for
    /// ken's own binaries, and says nothing about the result.
    #[doc(hidden)]
    #[serde(skip)]
    pub leak: bool,
    /// How many other threads a [`render`](crate::render()) may validate on. It says nothing about the result.
    #[serde(skip)]
    pub helper_threads: usize,
}

impl Options {
    /// Adds arguments that are meant for this very program. They are [checked](Options::checked_arguments).
    pub fn pass(&mut self, arguments: &[(String, String)]) {
        self.arguments.extend_from_slice(arguments);
        self.checked_arguments.extend(arguments.iter().map(|(name, _)| name.clone()));
    }

    /// The part that says which values are output.
    #[doc(hidden)]
    pub fn output(&self) -> ken_eval::output::Options {
        crate::pipeline::output_options(self)
    }
}

/// What came of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The whole output, or nothing if there was an error.
    pub output: Option<String>,
    /// Warnings, and at least one error if there is no output.
    pub diagnostics: Vec<Diagnostic>,
    /// What the program gave to `print`. After a render, its conditions and its `Normal` events follow.
    pub printed: String,
    /// All the events and conditions of a [`render`](crate::render()), if it has output.
    #[doc(hidden)]
    pub notices: Vec<crate::notice::Notice>,
}
