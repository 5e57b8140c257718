//! The real binary against a real kube-apiserver with Flux's CRDs. A loopback server stands in for
//! source-controller and notification-controller.
//!
//! `KEN_FLUX_CRD=FILE` runs them under another CRD of KCLRun, such as that of flux-kcl-controller.
#![allow(clippy::unwrap_used, clippy::panic, reason = "these are tests")]

/// A [`World`](crate::harness::World) on the shared server. Without the programs for one, the test ends.
macro_rules! world {
    ($name:literal) => {
        match crate::harness::Server::shared() {
            Some(server) => crate::harness::World::new(server, $name),
            None => return,
        }
    };
}

mod applying;
mod artifacts;
mod crashes;
mod decryption;
mod expressions;
mod failures;
mod harness;
mod hosts;
mod install;
mod lifecycle;
mod newer;
mod notices;
mod operations;
mod ownership;
mod packages;
mod policies;
mod pruning;
mod rollout;
mod secrets;
mod strain;
mod take_over;
mod tenants;
mod warnings;
