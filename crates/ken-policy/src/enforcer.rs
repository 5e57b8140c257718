//! The policies of all owners, ready to judge any number of batches.

use std::collections::BTreeSet;
use std::sync::Arc;

use ken_object::Object;
use ken_review::policy::RuleVerdict;
use ken_source::{Diagnostic, SourceMap, with_large_stack};
use ken_validate::{Operation, Validator};

use crate::judge::Judge;
use crate::rulebook::Rulebook;
use crate::{Owner, Policy};

/// The loaded policies. An enforcer cannot leave the thread that made it.
pub struct Enforcer {
    /// Holds the policies' own files. A server judges many programs, each with a map of its own.
    sources: Arc<SourceMap>,
    books: [Rulebook; 2],
}

/// Objects that go to a cluster together.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// All the objects, as they will be applied.
    pub objects: &'a [Object],
    /// How many of the first objects are judged. The others are only seen by invariants that take `objects`.
    pub judged: usize,
    /// The gate's validator, which knows the kinds and the cluster.
    pub validator: &'a Validator,
    /// The sources that the objects point into. It gets a copy of each policy file that a diagnostic points at.
    pub sources: &'a SourceMap,
}

/// What the policies say of a [`Batch`].
#[derive(Default)]
pub struct Judgement {
    /// The errors and warnings. The objects may go out only if there is no error.
    pub diagnostics: Vec<Diagnostic>,
    /// The positions of the objects that an error is about.
    pub refused: BTreeSet<usize>,
    /// The positions of the objects for which some rule could not be checked.
    pub unchecked: BTreeSet<usize>,
    /// A verdict for each rule, for a report.
    pub verdicts: Vec<RuleVerdict>,
}

impl Enforcer {
    /// Loads `policies`, unless one could never refuse anything or has a fault. The faults point into `sources`.
    pub fn load(
        policies: &[Policy],
        validator: &Validator,
        sources: &SourceMap,
    ) -> Result<Enforcer, Vec<Diagnostic>> {
        let (enforcer, mut faults) = Enforcer::load_as_is(policies, validator);
        if faults.is_empty() {
            let [operator, project] = &enforcer.books;
            faults.extend(operator.stray_waivers(project));
            faults.extend(project.stray_waivers(operator));
        }
        if faults.is_empty() {
            return Ok(enforcer);
        }
        sources.adopt(&mut faults, &enforcer.sources, str::to_owned);
        Err(faults)
    }

    /// Loads all that can be loaded, and tells what is wrong with the rest.
    pub(crate) fn load_as_is(policies: &[Policy], validator: &Validator) -> (Enforcer, Vec<Diagnostic>) {
        let sources = Arc::new(SourceMap::new());
        let mut faults = Vec::new();
        let mut load = |owner| Rulebook::load(owner, policies, validator, &sources, &mut faults);
        let books = with_large_stack(|| [load(Owner::Operator), load(Owner::Project)]);
        (Enforcer { sources, books }, faults)
    }

    /// Holds the objects to every rule, as objects that are new to the cluster.
    pub fn judge(&self, batch: Batch) -> Judgement {
        with_large_stack(|| {
            let mut judge = Judge::new(batch, &self.sources);
            for book in &self.books {
                judge.invariants(book);
                judge.creations(book);
            }
            judge.finish()
        })
    }

    /// See [`Policies::judge_changes`](crate::Policies::judge_changes).
    pub(crate) fn judge_changes(&self, batch: Batch, changes: &[(Operation, &Object)]) -> Vec<Diagnostic> {
        let mut judge = Judge::new(batch, &self.sources);
        self.books.iter().for_each(|book| judge.changes(book, changes));
        judge.finish().diagnostics
    }
}
