//! One `ken compose` command, as a user or a test case gives it.

use std::path::PathBuf;

use ken_host::Invocation;

use crate::{Extras, Form, Inputs, Validation};

/// One `ken compose` command, as a user or a test case gives it.
pub struct Job {
    /// Its entries are the files or folders with Compositions. The format, budgets, schemas and network count too.
    pub invocation: Invocation,
    /// What the Compositions are given.
    pub inputs: Inputs,
    /// What becomes of a resource that the cluster would refuse.
    pub validation: Validation,
    /// What is printed beside the resources.
    pub extras: Extras,
    /// Adds the source of each field as a comment.
    pub annotate: bool,
}

impl Job {
    /// The files or folders with Compositions.
    pub fn compositions(&self) -> &[PathBuf] {
        &self.invocation.entries
    }

    /// How the command prints its result.
    pub fn form(&self) -> Form {
        let format = self.invocation.options.format.unwrap_or_default();
        Form { format, extras: self.extras, annotate: self.annotate }
    }
}
