//! What is known of every KCLRun in the cluster, whatever its shard: enough to tell which of them may want an object
//! that another is about to delete. Names and revisions are kept as hashes, so a run takes a few hundred bytes.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::Input;
use crate::api::reason::{ARTIFACT_FAILED, COMPILE_FAILED};
use crate::api::{Condition, Inventory, Key, Run, Target};
use crate::locked;

/// What a run's program renders from its source as that is now. `None` if it does not render.
pub type Forecast = Option<Arc<Inventory>>;

struct Peer {
    /// A hash of everything that the other fields are made from, to detect a change.
    stamp: u64,
    source: u64,
    /// The cluster that it applies to.
    cluster: u64,
    applied: u64,
    /// The revision that it could not render, if that is why it is not ready.
    failed: Option<u64>,
    is_ready: bool,
    is_suspended: bool,
    is_leaving: bool,
    inventory: Vec<u64>,
    /// The last forecast, with the hash of the inputs that it was rendered from.
    forecast: Option<(u64, Forecast)>,
    /// The runs to wake at its next change.
    waiting: Vec<Key>,
}

/// A run that may render an object which another no longer does.
pub struct Candidate {
    pub key: Key,
    /// Whether both have one source, so that one commit changes both.
    pub is_sibling: bool,
    /// Whether the run is ready and not suspended, and only has yet to reach the revision.
    pub is_on_its_way: bool,
}

#[derive(Default)]
struct State {
    peers: HashMap<Arc<Key>, Peer>,
    /// For each object, the runs whose inventories list it.
    listers: HashMap<u64, Vec<Arc<Key>>>,
    /// The sources that have an artifact.
    sources: HashMap<u64, Source>,
}

struct Source {
    revision: u64,
    /// The hash of the repository's URL. Each tenant has a source of its own, so one commit can reach several sources.
    address: Option<u64>,
}

/// An index of all runs and their inventories. The watches fill it.
#[derive(Default)]
pub struct Peers {
    hasher: RandomState,
    state: Mutex<State>,
    is_complete: AtomicBool,
}

impl State {
    fn remove(&mut self, key: &Key) -> Option<Peer> {
        let peer = self.peers.remove(key)?;
        for object in &peer.inventory {
            let Some(listers) = self.listers.get_mut(object) else { continue };
            listers.retain(|lister| **lister != *key);
            if listers.is_empty() {
                self.listers.remove(object);
            }
        }
        Some(peer)
    }
}

impl Peers {
    /// The hash by which this index knows `value`.
    pub fn hash(&self, value: impl Hash) -> u64 {
        self.hasher.hash_one(value)
    }

    fn cluster_of(&self, run: &Run) -> u64 {
        let secret = run.spec.kube_config.as_ref().map(|remote| &remote.secret_ref);
        self.hash(secret.map(|secret| (&run.metadata.namespace, &secret.name, &secret.key)))
    }

    /// Records a run as a watch reports it. Returns the runs that must be woken because of the change.
    pub fn update(&self, run: &Run) -> Vec<Key> {
        let Run { metadata, spec, status } = run;
        let cluster = self.cluster_of(run);
        let targets = status.inventory.iter().flat_map(Inventory::targets);
        let inventory: Vec<u64> = targets.map(|target| self.hash((cluster, target.id()))).collect();
        let why = status.condition(Condition::READY).map_or("", |ready| &ready.reason);
        let attempted = self.hash(status.last_attempted_revision.as_deref());
        let is_leaving = metadata.deletion_timestamp.is_some();
        let peer = Peer {
            stamp: self.hash((
                &metadata.uid,
                metadata.generation,
                is_leaving,
                run.progress(),
                why,
                attempted,
                &inventory,
            )),
            source: self.hash(Input::source_of(run)),
            cluster,
            applied: self.hash(status.last_applied_revision.as_deref()),
            failed: [ARTIFACT_FAILED, COMPILE_FAILED].contains(&why).then_some(attempted),
            is_ready: run.is_ready(),
            is_suspended: spec.suspend,
            is_leaving,
            inventory,
            forecast: None,
            waiting: Vec::new(),
        };
        let key = Arc::new(run.key());
        let mut state = locked(&self.state);
        if state.peers.get(&key).is_some_and(|known| known.stamp == peer.stamp) {
            return Vec::new();
        }
        let (mut concerned, listed_before): (Vec<Key>, HashSet<u64>) = match state.remove(&key) {
            Some(before) => (before.waiting, before.inventory.into_iter().collect()),
            None => Default::default(),
        };
        for object in &peer.inventory {
            let listers = state.listers.entry(*object).or_insert_with(|| Vec::with_capacity(1));
            // Two runs can create one object at the same moment, and the earlier must learn that it has lost it.
            if !listed_before.contains(object) {
                concerned.extend(listers.iter().map(|lister| Key::clone(lister)));
            }
            listers.push(key.clone());
        }
        state.peers.insert(key, peer);
        concerned
    }

    /// Forgets a deleted run. Returns the runs that waited for it.
    pub fn remove(&self, key: &Key) -> Vec<Key> {
        locked(&self.state).remove(key).map(|peer| peer.waiting).unwrap_or_default()
    }

    /// Forgets the runs that a fresh list lacks. Returns the runs that waited for one of them.
    pub fn keep_only(&self, listed: &HashSet<Key>) -> Vec<Key> {
        let gone: Vec<_> =
            locked(&self.state).peers.keys().filter(|key| !listed.contains(key)).cloned().collect();
        let concerned = gone.iter().flat_map(|key| self.remove(key)).collect();
        self.is_complete.store(true, Ordering::Release);
        concerned
    }

    /// Whether all runs have been listed once.
    pub fn is_complete(&self) -> bool {
        self.is_complete.load(Ordering::Acquire)
    }

    /// Notes the revision that a source has now, or that it has none, and the `url` in its spec.
    pub fn set_source(&self, source: &Input, revision: Option<&str>, url: Option<&str>) {
        let sources = &mut locked(&self.state).sources;
        let address = url.map(|url| self.hash(url.trim_end_matches('/').trim_end_matches(".git")));
        match revision {
            Some(_) => sources.insert(self.hash(source), Source { revision: self.hash(revision), address }),
            None => sources.remove(&self.hash(source)),
        };
    }

    /// The runs that may render one of the objects that `run` has lost at `revision` of its source.
    ///
    /// They are those that list one, and those whose inventories are out of date and which share its source, its
    /// repository or its namespace.
    pub fn candidates(&self, run: &Run, revision: Option<&str>, lost: &[Target]) -> Vec<Candidate> {
        let state = locked(&self.state);
        let own_key = run.key();
        let cluster = self.cluster_of(run);
        let source = self.hash(Input::source_of(run));
        let address_of = |source: u64| state.sources.get(&source)?.address;
        let address = address_of(source);
        let listers = lost.iter().filter_map(|target| state.listers.get(&self.hash((cluster, target.id()))));
        let listers: HashSet<_> = listers.flatten().collect();
        let candidate = |(key, peer): (&Arc<Key>, &Peer)| {
            let is_sibling = peer.source == source;
            let latest = match revision {
                Some(_) if is_sibling => Some(self.hash(revision)),
                _ => state.sources.get(&peer.source).map(|source| source.revision),
            };
            let is_current =
                peer.is_ready && !peer.is_suspended && latest.is_none_or(|latest| latest == peer.applied);
            let is_near =
                key.namespace == own_key.namespace || address.is_some() && address_of(peer.source) == address;
            let is_neighbour = is_near && latest.is_some() && peer.failed != latest;
            let may_want = listers.contains(key) || !is_current && (is_sibling || is_neighbour);
            if !may_want || peer.cluster != cluster || peer.is_leaving || **key == own_key {
                return None;
            }
            let is_on_its_way = peer.is_ready && !peer.is_suspended && !is_current;
            Some(Candidate { key: Key::clone(key), is_sibling, is_on_its_way })
        };
        state.peers.iter().filter_map(candidate).collect()
    }

    /// Arranges for `run` to be woken when `peer` next changes.
    pub fn notify(&self, run: Key, peer: &Key) {
        if let Some(peer) =
            locked(&self.state).peers.get_mut(peer).filter(|peer| !peer.waiting.contains(&run))
        {
            peer.waiting.push(run);
        }
    }

    /// What was last forecast for `peer`, if that was from the same `inputs`.
    pub fn forecast(&self, peer: &Key, inputs: u64) -> Option<Forecast> {
        let (of, forecast) = locked(&self.state).peers.get(peer)?.forecast.clone()?;
        (of == inputs).then_some(forecast)
    }

    /// Keeps a forecast until `peer` changes.
    pub fn keep_forecast(&self, peer: &Key, inputs: u64, forecast: Forecast) {
        if let Some(peer) = locked(&self.state).peers.get_mut(peer) {
            peer.forecast = Some((inputs, forecast));
        }
    }
}
