//! What the `spec.config` of a KCLRun asks of a render, in the controller and in a review of a repository.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{Invocation, OutputOptions};

/// The `spec.config` of a KCLRun. The controller's CRD describes each field.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    /// Each as `NAME=VALUE`.
    pub arguments: Vec<String>,
    disable_none: bool,
    overrides: Vec<String>,
    path_selectors: Vec<String>,
    settings: Vec<String>,
    show_hidden: bool,
    sort_keys: bool,
}

impl Config {
    /// The invocation for `entries`. `arguments` include those from the run's ConfigMaps and Secrets.
    pub fn invocation(&self, entries: Vec<PathBuf>, arguments: Vec<(String, String)>) -> Invocation {
        let settings: Vec<_> = self.settings.iter().map(PathBuf::from).collect();
        // A ConfigMap or a Secret of `argumentsReferences` may serve many programs.
        let own: Vec<_> = self.arguments.iter().filter_map(|argument| argument.split('=').next()).collect();
        let names = arguments.iter().map(|(name, _)| name);
        let shared_arguments = names.filter(|name| !own.contains(&name.as_str())).cloned().collect();
        Invocation {
            entries,
            settings: if settings.is_empty() { None } else { Some(settings) },
            arguments,
            shared_arguments,
            overrides: self.overrides.clone(),
            options: OutputOptions {
                path_selectors: self.path_selectors.clone(),
                disable_none: self.disable_none,
                show_hidden: self.show_hidden,
                sort_keys: self.sort_keys,
                ..OutputOptions::default()
            },
            ..Invocation::default()
        }
    }
}

/// What `option()` says of the keys of `argumentsReferences` whose values are `binary`.
pub fn withheld(binary: &[String]) -> Vec<(String, String)> {
    let hint = "its value in `argumentsReferences` is not UTF-8 text: store it there as base64 text";
    binary.iter().map(|name| (name.clone(), hint.to_owned())).collect()
}
