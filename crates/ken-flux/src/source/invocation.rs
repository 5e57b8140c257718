//! What the controller's flags ask of a render.

use ken::KubeVersion;
use ken_host::{Budgets, Invocation, Network, OutputOptions, Packages, Schemas};

use crate::api::Kind;
use crate::flags::Flags;

/// The part of an invocation that the controller and the cluster decide. A run has no field for any of it.
pub fn of_controller(flags: &Flags, release: KubeVersion) -> Invocation {
    Invocation {
        // The guard against emptying the inventory takes the place of the error for no objects. An artifact has
        // no inventory.
        options: OutputOptions { allow_empty: flags.kind == Kind::Run, ..OutputOptions::default() },
        budgets: Budgets {
            steps: Some(flags.max_steps),
            memory: Some(flags.max_memory),
            depth: None,
            output: Some(flags.max_output),
        },
        schemas: Schemas { kube_version: Some(release), ..Schemas::default() },
        packages: Packages { locked: flags.locked, ..Packages::default() },
        network: Network { offline: flags.offline, ..Network::default() },
        ..Invocation::default()
    }
}
