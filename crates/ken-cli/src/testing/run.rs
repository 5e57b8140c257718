//! Runs a plan's jobs on several threads, and takes their findings in the plan's order.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;

use ken::Diagnostic;
use ken_review::contract::Contract;
use ken_source::with_large_stack;
use ken_test::{Check, Finding, contract};

use super::Setup;
use super::places::Keeper;
use super::plan::{Entry, Job, Plan};
use super::worker::{Done, Worker};
use crate::console::{Console, Outcome};

pub struct Run {
    /// Those that were to run. One has no finding if an earlier one stopped the run.
    pub checks: Vec<Check>,
    pub contracts: Vec<Contract>,
    /// Where the contracts and the tests do not fit together.
    pub faults: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.faults.is_empty()
            && self.checks.iter().all(|it| it.finding.as_ref().is_some_and(Finding::passed))
    }
}

impl Plan {
    /// `tell` hears of each check as soon as it and all before it are decided.
    pub fn run(
        self,
        setup: &Setup,
        console: &Console,
        mut tell: impl FnMut(&Check, &Console) -> Outcome,
    ) -> Outcome<Run> {
        let Plan { mut entries, jobs, contracts } = self;
        let (mut keeper, mut warned) = (Keeper::new(Arc::clone(&console.sources)), HashSet::new());
        let (total, mut count, mut told) = (entries.iter().filter(|it| it.is_chosen).count(), 0, Ok(()));
        let mut warnings = Vec::new();
        console.progress(&format!("testing: 0 of {total} done"));
        in_order(jobs, setup, |done| {
            let check = &mut entries[done.entry].check;
            let mut finding = settle(done, check, &mut keeper, setup);
            let found = finding.diagnostics.extract_if(.., |diagnostic| !diagnostic.is_error());
            warnings.extend(found.filter(|warning| warned.insert(warning.clone())));
            let goes_on = finding.passed() || !setup.fail_fast;
            check.finding = Some(finding);
            count += 1;
            console.progress("");
            told = tell(check, console);
            console.progress(&format!("testing: {count} of {total} done"));
            goes_on && told.is_ok()
        });
        console.progress("");
        told.map(|()| Run { warnings, ..judge(entries, contracts, console) })
    }
}

/// Does what must not depend on the order in which threads end.
fn settle(done: Done, check: &Check, keeper: &mut Keeper, setup: &Setup) -> Finding {
    let mut finding = done.finding;
    if let Some(sources) = done.sources {
        keeper.keep(&mut finding.diagnostics, &sources);
    }
    let is_about_case = |it: &&mut Diagnostic| {
        it.labels.is_empty()
            && [ken_test::codes::CASE_FAILED, ken_test::codes::GOLDEN_DIFFERS].contains(&it.code)
    };
    if let Some(error) = finding.diagnostics.iter_mut().find(is_about_case) {
        *error = error.clone().at(check.span, "");
        error.hide_excerpts = true;
    }
    match done.update.map(|(golden, output)| golden.write(&output, &setup.request.work_dir)) {
        Some(Ok(name)) => Finding { detail: format!("wrote {name}\n"), ..finding },
        Some(Err(error)) => Finding::error([*error]),
        None => finding,
    }
}

fn judge(entries: Vec<Entry>, mut contracts: BTreeMap<PathBuf, Contract>, console: &Console) -> Run {
    let (mut faults, mut seen) = (Vec::new(), HashSet::new());
    for Entry { check, contract, is_chosen } in &entries {
        let contract = contract.as_ref().and_then(|home| contracts.get_mut(home));
        if *is_chosen || contract.is_some() {
            let unknown = contract::unknown_claims(check, contract.as_deref()).into_iter();
            faults.extend(unknown.filter(|fault| seen.insert(fault.span())));
        }
        contract.into_iter().for_each(|contract| contract::add_evidence(contract, check, &console.sources));
    }
    faults.extend(contracts.values().flat_map(contract::unproven));
    let checks = entries.into_iter().filter(|entry| entry.is_chosen).map(|entry| entry.check).collect();
    Run { checks, contracts: contracts.into_values().collect(), faults, warnings: Vec::new() }
}

/// Gives `take` what each job found, in the order of the jobs, for as long as it answers true.
fn in_order(jobs: Vec<Job>, setup: &Setup, mut take: impl FnMut(Done) -> bool) {
    let threads = setup.threads.get().min(jobs.len());
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = |sender: mpsc::Sender<_>| {
        let mut worker = Worker::new(setup);
        std::iter::from_fn(next)
            .try_for_each(|(position, job)| sender.send((position, worker.work(job))).ok());
    };
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let start =
            |sender| thread::Builder::new().spawn_scoped(scope, || with_large_stack(|| work(sender))).ok();
        match std::iter::repeat_n(sender.clone(), threads).map_while(start).count() {
            0 => work(sender),
            _ => drop(sender),
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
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
