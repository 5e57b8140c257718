//! The flags about packages that a run hands on to its cases, so that `--offline` holds for all of it.

use clap::{ArgMatches, Command, Error};

const NAMES: [&str; 4] = ["offline", "locked", "vendor", "insecure_skip_tls_verify"];

/// Those that are set, as they are typed. It adds no flag, but reads those of the subcommand that it is in,
/// and must stand above the field that takes them.
#[derive(Clone, Default)]
pub struct Switches(pub Vec<String>);

impl clap::FromArgMatches for Switches {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Switches, Error> {
        let set = NAMES.iter().filter(|name| matches.get_flag(name));
        Ok(Switches(set.map(|name| format!("--{}", name.replace('_', "-"))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Switches::from_arg_matches(matches).map(|switches| *self = switches)
    }
}

impl clap::Args for Switches {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
