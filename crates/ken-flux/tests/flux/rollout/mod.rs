//! Staged roll-outs.
//!
//! `KEN_ROLLOUT_KILLS=COUNT` runs the test of kills with so many seeds, on 200 services.

mod fleet;
mod gates;
mod manual;
mod objects;
mod ownership;
mod prometheus;
mod scale;
mod steering;
mod store;
