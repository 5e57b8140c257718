//! A target: the things in a repository that go to one cluster together.

use std::path::{Path, PathBuf};

use ken_host::Invocation;

/// What one target starts from, on one side. Flux objects among these bring in more.
#[derive(Clone, Default)]
pub struct Target {
    /// Its name in ken.yaml, or else its folder as messages call it.
    pub name: String,
    /// Its folder.
    pub home: PathBuf,
    /// Plain manifests.
    pub files: Vec<PathBuf>,
    /// The folders of Kustomizations.
    pub kustomizations: Vec<PathBuf>,
    /// KCL programs, each as its entries.
    pub programs: Vec<Vec<PathBuf>>,
    /// Its flags in ken.yaml.
    pub flags: Option<Invocation>,
    /// How certain it is that the target is deployed.
    pub certainty: Certainty,
    /// The phase in which the target is processed.
    pub phase: Phase,
    /// Whether the Kustomizations and KCLRuns among its objects are followed.
    pub follows: bool,
    /// The files that identify the target. If an earlier target has applied them all, this one is only a part of that
    /// one.
    pub marks: Vec<PathBuf>,
}

/// How certain it is that a target is deployed. The most certain is first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The user or ken.yaml names the target.
    #[default]
    Named,
    /// The target was found below a folder.
    Found,
    /// A Kustomization that another builds on. It may be deployed as well, so a diff has it. It may be incomplete, so
    /// it is not validated.
    Base,
    /// KCL files that nothing declares to be a program. They are a library if they are imported, or give no objects.
    Undeclared,
}

/// The order in which targets are processed. A target that may bring in another comes before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// What the user or ken.yaml names.
    #[default]
    Named,
    /// The entry point of a cluster: it has Flux objects, and no Flux object names it.
    Entry,
    /// Anything else that has Flux objects.
    Deployers,
    /// Declared KCL programs.
    Programs,
    /// The other Kustomizations and KCL folders.
    Rest,
}

impl Target {
    /// A target with nothing in it yet.
    pub fn new(name: String, home: &Path, certainty: Certainty, phase: Phase) -> Target {
        Target { name, home: home.to_owned(), certainty, phase, follows: true, ..Target::default() }
    }

    /// Whether it is one KCL program and nothing else.
    pub fn is_program(&self) -> bool {
        self.programs.len() == 1 && self.files.is_empty() && self.kustomizations.is_empty()
    }

    /// Whether there is nothing in it.
    pub fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.files.is_empty() && self.kustomizations.is_empty()
    }

    /// Takes in all of `other`.
    pub fn absorb(&mut self, other: Target) {
        for (own, more) in [
            (&mut self.files, other.files),
            (&mut self.kustomizations, other.kustomizations),
            (&mut self.marks, other.marks),
        ] {
            own.extend(more);
            own.sort();
            own.dedup();
        }
        self.programs.extend(other.programs);
        self.programs.dedup();
        self.certainty = self.certainty.min(other.certainty);
        self.phase = self.phase.min(other.phase);
    }
}
