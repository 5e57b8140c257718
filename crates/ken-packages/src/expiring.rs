//! What a process remembers of servers for a while, from one session to the next.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A map whose entries each have a lifetime.
pub struct Expiring<V>(Mutex<BTreeMap<String, (V, Instant)>>);

impl<V: Clone> Expiring<V> {
    pub const fn new() -> Expiring<V> {
        Expiring(Mutex::new(BTreeMap::new()))
    }

    /// Gives the value and the time that it has left, unless it has expired.
    pub fn get(&self, key: &str) -> Option<(V, Duration)> {
        let (value, end) = self.entries().get(key).cloned()?;
        Some((value, end.checked_duration_since(Instant::now())?))
    }

    /// Keeps `value` for `lifetime`, and forgets all that has expired.
    pub fn insert(&self, key: String, value: V, lifetime: Duration) {
        let now = Instant::now();
        let mut entries = self.entries();
        entries.retain(|_, (_, end)| *end > now);
        entries.insert(key, (value, now + lifetime));
    }

    pub fn remove(&self, key: &str) {
        self.entries().remove(key);
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<String, (V, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
