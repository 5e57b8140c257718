//! A program that is compiled once and evaluated many times.

use std::cell::RefCell;

use ken_eval::{Lowered, Outcome};
use ken_source::{Diagnostic, with_large_stack};
use ken_types::{Depth, Program};

use crate::gate::{CrdCache, ImportedCrds};
use crate::pipeline::{conclude, leave_doubts_to_gate, load, print, settings, static_faults};
use crate::{Input, Options, Report};

/// A program that was loaded and checked. Its evaluations share code and nothing else, so each gives what
/// [`run`](crate::run) would.
///
/// ```
/// let input = ken::Input::from_memory([("main.k", "twice = option('n') * 2")], &["main.k"]);
/// let compiled = ken::Compiled::new(&input, &[]).unwrap();
/// let mut options = ken::Options::default();
/// for (given, output) in [("1", "twice: 2\n"), ("2", "twice: 4\n")] {
///     options.arguments = vec![("n".into(), given.into())];
///     assert_eq!(compiled.run(&options).output.as_deref(), Some(output));
/// }
/// ```
pub struct Compiled {
    program: Program,
    warnings: Vec<Diagnostic>,
    lowered: RefCell<Lowered>,
    crds: RefCell<CrdCache>,
}

/// As [`Report`], for a result that need not be text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Evaluated<T> {
    /// Nothing if there was an error.
    pub value: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    pub printed: String,
}

impl Compiled {
    /// `overrides` change the code, so they are given here. Those in an evaluation's options are not read.
    pub fn new(input: &Input, overrides: &[String]) -> Result<Compiled, Vec<Diagnostic>> {
        with_large_stack(|| {
            let program = load(input, overrides)?;
            let diagnostics = static_faults(&program, Depth::Reachable);
            if diagnostics.iter().any(Diagnostic::is_error) {
                return Err(diagnostics);
            }
            Ok(Compiled {
                program,
                warnings: diagnostics,
                lowered: RefCell::default(),
                crds: RefCell::default(),
            })
        })
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Program {
        &self.program
    }

    #[doc(hidden)]
    pub fn imported_crds(&self) -> ImportedCrds<'_> {
        ImportedCrds { program: &self.program, cache: &self.crds }
    }

    /// Evaluates the program and writes its data.
    pub fn run(&self, options: &Options) -> Report {
        self.conclude(options, |outcome, _| print(outcome, options)).into()
    }

    /// Evaluates the program, and has `write` make the result for a host of the gate. If that adds an error,
    /// there is none. The host must give the gate what [`lost_objects`](crate::gate::lost_objects) finds.
    ///
    /// To call this often, stay inside [`with_large_stack`], or each call maps a stack of its own.
    #[doc(hidden)]
    pub fn evaluate<T>(
        &self,
        options: &Options,
        write: impl FnOnce(&Program, &Outcome, &mut Vec<Diagnostic>) -> ken_eval::Result<T>,
    ) -> Evaluated<T> {
        self.conclude(options, |outcome, diagnostics| {
            leave_doubts_to_gate(outcome, diagnostics);
            write(&self.program, outcome, diagnostics)
        })
    }

    fn conclude<T>(
        &self,
        options: &Options,
        write: impl FnOnce(&Outcome, &mut Vec<Diagnostic>) -> ken_eval::Result<T>,
    ) -> Evaluated<T> {
        with_large_stack(|| {
            let Compiled { program, warnings, lowered, .. } = self;
            let evaluation = ken_eval::evaluate_again(program, &settings(options), &mut lowered.borrow_mut());
            conclude(program, evaluation, warnings.clone(), options, write)
        })
    }
}

impl From<Evaluated<String>> for Report {
    fn from(Evaluated { value, diagnostics, printed }: Evaluated<String>) -> Report {
        Report { output: value, diagnostics, printed, ..Report::default() }
    }
}
