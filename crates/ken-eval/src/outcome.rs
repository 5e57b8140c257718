//! What goes into an evaluation, and what comes out.

use std::collections::BTreeSet;
use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};

use crate::value::{Dict, List, Origin, Value};
use crate::{Limits, Lineage, Result};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// What `option()` reads, as names and the text after `=`. The last of a name wins.
    pub arguments: Vec<(String, String)>,
    /// Names that `option()` refuses, each with what to do instead.
    pub withheld: Vec<(String, String)>,
    /// The arguments whose quotes and spaces are part of their values.
    pub stored_arguments: Vec<String>,
    /// With `debug`, numbers must fit 32 bits.
    pub strict_range_check: bool,
    pub debug: bool,
    pub limits: Limits,
}

#[derive(Debug)]
pub struct Evaluation {
    pub result: Result<Outcome>,
    /// What the program gave to `print`.
    pub printed: String,
    pub warnings: Vec<Diagnostic>,
}

/// All that a program made, before any of it is chosen or written.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The main package's variables in output order, private ones included.
    pub variables: Dict,
    /// The values of its top-level expression statements, other than calls.
    pub expressions: Vec<(Value, Span)>,
    /// The places of those `expressions` that are written as `Schema {...}`, in order.
    pub bare_instances: Vec<Span>,
    /// The lists and dicts that its top-level calls gave, which no variable took.
    pub unused_results: Vec<(Value, Span)>,
    /// The lists and dicts that it lists in its output only under a condition, whether or not that held.
    pub switched: Vec<Value>,
    /// Each call of `manifests.yaml_stream`, in order.
    pub streams: Vec<Stream>,
    /// The calls of `option` that parsed an argument. All its entries have that call for their origin.
    pub argument_reads: Vec<Origin>,
    /// The names that `option` was called with, whether or not they were given.
    pub asked_options: BTreeSet<Str>,
    /// Which objects were made from which.
    pub lineage: Lineage,
    /// The warnings after which a value is probably wrong. The run went on, as it does in reference KCL, but the
    /// gate takes each for an error.
    pub doubts: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Stream {
    pub documents: Rc<List>,
    pub options: StreamOptions,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamOptions {
    pub sort_keys: bool,
    pub ignore_private: bool,
    pub ignore_none: bool,
    pub separator: String,
}
