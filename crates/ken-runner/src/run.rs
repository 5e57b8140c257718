//! Runs a plan's jobs on several threads, and takes their findings in the plan's order.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use ken::{Diagnostic, SourceMap};
use ken_host::Outcome;
use ken_review::contract::{Contract, Verdict};
use ken_source::large_stack_thread;
use ken_test::codes::{CASE_FAILED, GOLDEN_DIFFERS};
use ken_test::{Check, Finding, contract};

use crate::plan::{Entry, Job, Plan};
use crate::worker::{Done, Worker};
use crate::{Results, Setup};

/// What came of a plan. Its places are in the host's source map.
pub struct Run {
    /// The checks that were to run. One has no finding if an earlier one stopped the run.
    pub checks: Vec<Check>,
    /// The contracts that cover them, with the evidence for each promise.
    pub contracts: Vec<Contract>,
    /// Where the contracts and the tests do not fit together.
    pub faults: Vec<Diagnostic>,
    /// The warnings of all checks, each once.
    pub warnings: Vec<Diagnostic>,
}

impl Run {
    /// Whether every check ran and passed, and every contract holds.
    pub fn passed(&self) -> bool {
        self.faults.is_empty()
            && !Contract::tally(&self.contracts).contains_key(&Verdict::Fail)
            && self.checks.iter().all(|check| check.finding.as_ref().is_some_and(Finding::passed))
    }
}

impl Plan {
    /// Runs the jobs. `tell` is called for each check, as soon as it and all before it are decided.
    pub fn run(self, setup: &Setup, mut tell: impl FnMut(&Check) -> Outcome) -> Outcome<Run> {
        let Plan { mut entries, jobs, contracts } = self;
        let host = &setup.host;
        let total = entries.iter().filter(|entry| entry.is_chosen).count();
        let mut count = 0;
        let mut told = Ok(());
        let mut warnings = Vec::new();
        let mut warned = HashSet::new();
        host.progress(&format!("testing: 0 of {total} done"));
        in_order(jobs, setup, |done| {
            let check = &mut entries[done.entry].check;
            let mut finding = settle(done, check, setup);
            let found = finding.diagnostics.extract_if(.., |diagnostic| !diagnostic.is_error());
            warnings.extend(found.filter(|warning| warned.insert(warning.clone())));
            let goes_on = finding.passed() || !setup.fail_fast;
            check.finding = Some(finding);
            count += 1;
            host.progress("");
            told = tell(check);
            host.progress(&format!("testing: {count} of {total} done"));
            goes_on && told.is_ok()
        });
        host.progress("");
        told?;
        Ok(Run { warnings, ..judge(entries, contracts, &setup.results, &host.sources) })
    }
}

/// Does what must not depend on the order in which threads end: it keeps the places, and writes the golden file.
fn settle(done: Done, check: &Check, setup: &Setup) -> Finding {
    let mut finding = done.finding;
    if let Some(sources) = done.sources {
        setup.host.sources.adopt(&mut finding.diagnostics, &sources, str::to_owned);
    }
    let is_about_case = |error: &&mut Diagnostic| {
        error.labels.is_empty() && [CASE_FAILED, GOLDEN_DIFFERS].contains(&error.code)
    };
    if let Some(error) = finding.diagnostics.iter_mut().find(is_about_case) {
        *error = error.clone().at(check.span, "").without_excerpts();
    }
    match done.update.map(|(golden, output)| golden.write(&output, setup.host.work_dir())) {
        Some(Ok(name)) => Finding { detail: format!("wrote {name}\n"), ..finding },
        Some(Err(error)) => Finding::error([*error]),
        None => finding,
    }
}

/// Holds the contracts against the checks that name their promises.
fn judge(
    entries: Vec<Entry>,
    mut contracts: BTreeMap<PathBuf, Contract>,
    results: &Results,
    sources: &SourceMap,
) -> Run {
    let mut faults = Vec::new();
    let mut seen = HashSet::new();
    for Entry { check, contract, is_chosen } in &entries {
        let contract = contract.as_ref().and_then(|home| contracts.get_mut(home));
        if *is_chosen || contract.is_some() {
            let unknown = contract::unknown_claims(check, contract.as_deref()).into_iter();
            faults.extend(unknown.filter(|fault| seen.insert(fault.span())));
        }
        if let Some(contract) = contract {
            contract::add_evidence(contract, check, sources);
        }
    }
    faults.extend(results.add_to(&mut contracts));
    faults.extend(contracts.values().flat_map(contract::unproven));
    let checks = entries.into_iter().filter(|entry| entry.is_chosen).map(|entry| entry.check).collect();
    Run { checks, contracts: contracts.into_values().collect(), faults, warnings: Vec::new() }
}

/// Runs the jobs on several threads, and passes their results to `take` in the jobs' order until it returns false.
fn in_order(jobs: Vec<Job>, setup: &Setup, mut take: impl FnMut(Done) -> bool) {
    let threads = setup.threads.get().min(jobs.len());
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = |sender: mpsc::Sender<_>| {
        let mut worker = Worker::new(setup);
        while let Some((position, job)) = next() {
            // The receiver is gone once `take` has had enough.
            if sender.send((position, worker.work(job))).is_err() {
                return;
            }
        }
    };
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let start = |sender| large_stack_thread().spawn_scoped(scope, || work(sender)).ok();
        let started = std::iter::repeat_n(sender.clone(), threads).map_while(start).count();
        if started == 0 {
            work(sender);
        } else {
            drop(sender);
        }
        // Results that arrive early wait here, by the position of their job.
        let mut early = BTreeMap::new();
        let mut due = 0;
        for (position, found) in receiver {
            early.insert(position, found);
            while let Some(found) = early.remove(&due) {
                due += 1;
                if !found.into_iter().all(&mut take) {
                    return;
                }
            }
        }
    });
}
