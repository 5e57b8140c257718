//! `ken registry`: logins for registries.

use ken_packages::Credential;

use crate::console::{Console, Failure, Outcome};
use crate::flags::NetworkFlags;

/// Logs in to a registry, or out, where there is no `docker` to do it
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Action {
    /// Tries a password, and saves it where Docker keeps its credentials
    Login {
        /// The registry's host, with its port if it has one
        registry: String,
        /// The user's name
        #[arg(short, long)]
        username: String,
        /// Read the password or token from standard input. No flag takes it, since others can see arguments
        #[arg(long, required = true)]
        password_stdin: bool,
        #[command(flatten)]
        network: NetworkFlags,
    },
    /// Forgets the credentials for a registry
    Logout {
        /// The registry's host, with its port if it has one
        registry: String,
    },
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    match args.action {
        Action::Login { registry, username, network, .. } => {
            let password = String::from_utf8(console.read_stdin()?).unwrap_or_default();
            let password = password.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
            if password.is_empty() {
                return Err(Failure::Usage("standard input holds no password".to_owned()));
            }
            let place = ken_packages::log_in(
                &console.host()?.fetcher(network.into()),
                &Credential::new(&registry, username, password),
            )?;
            console.note(format!("logged in; {place} has the credentials"));
        }
        Action::Logout { registry } => {
            let had_any = ken_packages::log_out(&registry)?;
            console.note(if had_any { "logged out" } else { "there was no login" });
        }
    }
    Ok(())
}
