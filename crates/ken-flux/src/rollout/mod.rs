//! The parts of a staged roll-out. `reconcile/rollout` puts them together, and `docs/rollouts.md` explains the whole.

pub mod clock;
pub mod gates;
pub mod gauges;
pub mod prometheus;
pub mod recover;
pub mod store;
