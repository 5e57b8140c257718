//! Keeps a controller from writing while another may be at work.
//!
//! A process that was frozen wakes with all its tasks at once, and one could write before another has noticed that the
//! Lease has run out. So each write asks the clock itself.

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::locked;

/// A gate that every write must pass. It starts open.
#[derive(Clone, Default)]
pub struct Fence(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// When the Lease can no longer be counted on.
    deadline: Option<Instant>,
    is_barred: bool,
}

impl Fence {
    /// Lets writes through only until `deadline`.
    pub fn close_at(&self, deadline: Instant) {
        locked(&self.0).deadline = Some(deadline);
    }

    /// Stops all writes, or lets them through again.
    pub fn bar(&self, is_barred: bool) {
        locked(&self.0).is_barred = is_barred;
    }

    /// Whether this process may write at this moment.
    pub fn is_open(&self) -> bool {
        let state = locked(&self.0);
        !state.is_barred && state.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }
}
