//! What a KCLRun and the controller's flags ask of a render.

use std::path::PathBuf;

use ken::KubeVersion;
use ken_host::{Budgets, Invocation, Network, OutputOptions, Packages, Schemas};

use crate::api::Run;
use crate::flags::Flags;

/// The part that the controller and the cluster decide. No run has a field for any of it.
pub fn of_controller(flags: &Flags, release: KubeVersion) -> Invocation {
    Invocation {
        // The guard against emptying the inventory takes the place of the error for no objects.
        options: OutputOptions { allow_empty: true, ..OutputOptions::default() },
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

/// The part that `run` decides. `arguments` include those from its ConfigMaps and Secrets.
pub fn of_run(run: &Run, entries: Vec<PathBuf>, arguments: Vec<(String, String)>) -> Invocation {
    let config = &run.spec.config;
    let settings: Vec<_> = config.settings.iter().map(PathBuf::from).collect();
    // A ConfigMap or a Secret of `argumentsReferences` may serve many programs.
    let own: Vec<_> = config.arguments.iter().filter_map(|argument| argument.split('=').next()).collect();
    let names = arguments.iter().map(|(name, _)| name);
    let shared_arguments = names.filter(|name| !own.contains(&name.as_str())).cloned().collect();
    Invocation {
        entries,
        settings: if settings.is_empty() { None } else { Some(settings) },
        arguments,
        shared_arguments,
        overrides: config.overrides.clone(),
        options: OutputOptions {
            path_selectors: config.path_selectors.clone(),
            disable_none: config.disable_none,
            show_hidden: config.show_hidden,
            sort_keys: config.sort_keys,
            ..OutputOptions::default()
        },
        ..Invocation::default()
    }
}
