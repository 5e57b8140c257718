//! The runs of this shard, and an index from each input to the runs that use it. No object is cached: a
//! reconcile reads its run afresh, since a stale inventory would orphan objects.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Mutex;

use tokio::sync::watch;

use crate::api::{APPROVE_PRUNE, KIND, Key, Kind, Reference, Run, rollout};
use crate::locked;

/// An object that a run reads: its source, a ConfigMap, a Secret or a dependency.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub kind: String,
    pub key: Key,
}

impl Input {
    pub fn new(kind: &str, key: Key) -> Input {
        Input { kind: kind.to_owned(), key }
    }

    /// The source that `run` renders.
    pub fn source_of(run: &Run) -> Input {
        Input::new(&run.spec.source_ref.kind, run.key_of(&run.spec.source_ref))
    }

    /// What an item of `dependsOn` names.
    pub fn of_dependency(run: &Run, reference: &Reference) -> Input {
        Input::new(if reference.kind.is_empty() { KIND } else { &reference.kind }, run.key_of(reference))
    }

    /// The ExternalArtifact of a KCLArtifact.
    pub fn published_by(run: &Run) -> Input {
        Input::new("ExternalArtifact", run.key())
    }

    fn all_of(run: &Run, kind: Kind) -> Vec<Input> {
        let spec = &run.spec;
        let local = |kind: &str, name: &str| Input::new(kind, Key::new(&run.metadata.namespace, name));
        let mut inputs = vec![Input::source_of(run)];
        inputs.extend(
            spec.arguments_references.iter().map(|reference| local(&reference.kind, &reference.name)),
        );
        inputs.extend(spec.kube_config.iter().map(|remote| local("Secret", &remote.secret_ref.name)));
        let keys = spec.decryption.iter().flat_map(|decryption| &decryption.secret_ref);
        inputs.extend(keys.map(|secret| local("Secret", &secret.name)));
        inputs.extend(spec.depends_on.iter().map(|reference| Input::of_dependency(run, reference)));
        if kind == Kind::Artifact {
            inputs.push(Input::published_by(run));
        }
        inputs
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.key)
    }
}

/// What a run last saw of an input. The run is woken when a watch reports something else.
#[derive(Clone, PartialEq, Eq)]
pub enum Seen {
    /// The run has not read the input yet, so any report wakes it.
    Nothing,
    Absent,
    Version(String),
    /// No change matters.
    Enough,
}

struct Entry {
    /// Counts the times that the run was woken.
    woken: watch::Sender<u64>,
    /// The value of `woken` for which the run last applied what it could.
    served: u64,
    /// The parts of the run whose change asks for a reconcile. `None` once the run is gone.
    trigger: Option<String>,
    inputs: Vec<Input>,
}

impl Entry {
    fn wake(&self) {
        self.woken.send_modify(|count| *count += 1);
    }
}

#[derive(Default)]
struct State {
    runs: HashMap<Key, Entry>,
    users: HashMap<Input, HashMap<Key, Seen>>,
}

impl State {
    fn change(&mut self, key: &Key, trigger: Option<String>, inputs: Vec<Input>) {
        let Some(entry) = self.runs.get_mut(key).filter(|entry| entry.trigger != trigger) else { return };
        for old in std::mem::replace(&mut entry.inputs, inputs) {
            if self.users.get_mut(&old).is_some_and(|users| users.remove(key).is_some() && users.is_empty()) {
                self.users.remove(&old);
            }
        }
        for input in &entry.inputs {
            self.users.entry(input.clone()).or_default().insert(key.clone(), Seen::Nothing);
        }
        entry.trigger = trigger;
        entry.wake();
    }
}

/// Wakes each run of this shard when the run or one of its inputs changes.
#[derive(Default)]
pub struct Runs(Mutex<State>);

impl Runs {
    /// Records a run as a watch reports it. For a new run, returns the receiver with which to start its task.
    pub fn update(&self, run: &Run, kind: Kind) -> Option<watch::Receiver<u64>> {
        let mut state = locked(&self.0);
        let key = run.key();
        let metadata = &run.metadata;
        let mut handle = None;
        if !state.runs.contains_key(&key) {
            let (woken, receiver) = watch::channel(0);
            state.runs.insert(key.clone(), Entry { woken, served: 0, trigger: None, inputs: Vec::new() });
            handle = Some(receiver);
        }
        let asked = (run.requested_at(), run.annotation(APPROVE_PRUNE), &metadata.deletion_timestamp);
        let steered = [rollout::APPROVE, rollout::ABORT, rollout::RETRY].map(|name| run.annotation(name));
        let steered = run.spec.rollout.is_some().then_some(steered);
        let trigger = format!("{} {} {asked:?} {steered:?}", metadata.uid, metadata.generation);
        let inputs = if run.spec.suspend { Vec::new() } else { Input::all_of(run, kind) };
        state.change(&key, Some(trigger), inputs);
        handle
    }

    /// Ends the task of a run that was deleted, or has moved to another shard.
    pub fn remove(&self, key: &Key) {
        locked(&self.0).change(key, None, Vec::new());
    }

    /// Whether the run's task must end. Only the task removes its run from the list, so no run ever has two tasks.
    pub fn retire(&self, key: &Key, clean_up: impl FnOnce()) -> bool {
        let mut state = locked(&self.0);
        let is_gone = state.runs.get(key).is_none_or(|entry| entry.trigger.is_none());
        if is_gone {
            state.runs.remove(key);
            clean_up();
        }
        is_gone
    }

    pub fn keys(&self) -> Vec<Key> {
        locked(&self.0).runs.keys().cloned().collect()
    }

    /// Wakes those of `keys` that are in this shard.
    pub fn wake(&self, keys: &[Key]) {
        let state = locked(&self.0);
        keys.iter().filter_map(|key| state.runs.get(key)).for_each(Entry::wake);
    }

    pub fn wake_all(&self) {
        locked(&self.0).runs.values().for_each(Entry::wake);
    }

    /// Records what a run saw. Record [`Seen::Nothing`] before reading an input, or a concurrent change could be
    /// missed.
    pub fn record(&self, key: &Key, input: &Input, seen: Seen) {
        if let Some(known) = locked(&self.0).users.get_mut(input).and_then(|users| users.get_mut(key)) {
            *known = seen;
        }
    }

    /// Wakes the runs that have not seen this state of `input`. Returns whether any run uses the input.
    pub fn report(&self, input: &Input, now: &Seen) -> bool {
        let state = locked(&self.0);
        let Some(users) = state.users.get(input) else { return false };
        let outdated = users.iter().filter(|(_, seen)| *seen != now && **seen != Seen::Enough);
        outdated.filter_map(|(key, _)| state.runs.get(key)).for_each(Entry::wake);
        true
    }

    /// Reports the inputs that a fresh list of `kind` lacks as deleted. That happened while the watch was down.
    pub fn report_all_absent_but(&self, kind: &str, listed: &HashSet<Key>) {
        let state = locked(&self.0);
        let absent =
            state.users.iter().filter(|(input, _)| input.kind == kind && !listed.contains(&input.key));
        let outdated =
            absent.flat_map(|(_, users)| users).filter(|(_, seen)| matches!(seen, Seen::Version(_)));
        outdated.filter_map(|(key, _)| state.runs.get(key)).for_each(Entry::wake);
    }

    /// Records that the run has applied what it could for its first `count` wake-ups.
    pub fn mark_served(&self, key: &Key, count: u64) {
        if let Some(entry) = locked(&self.0).runs.get_mut(key) {
            entry.served = count;
        }
    }

    /// Whether another run of this source has been woken, and has yet to apply.
    pub fn has_waiting_sibling(&self, key: &Key, source: &Input) -> bool {
        let state = locked(&self.0);
        let siblings =
            state.users.get(source).into_iter().flat_map(HashMap::keys).filter(|sibling| *sibling != key);
        siblings
            .filter_map(|sibling| state.runs.get(sibling))
            .any(|entry| entry.served < *entry.woken.borrow())
    }
}
