//! The flags that say how far a program is trusted.

use std::path::PathBuf;
use std::time::Duration;

use ken_host::Host;

use crate::console::Outcome;

#[derive(clap::Args)]
#[command(next_help_heading = "Untrusted code")]
pub struct SandboxFlags {
    /// Evaluate in a process that the kernel keeps from files, the network and other programs
    #[arg(long)]
    sandbox: bool,
    /// With --sandbox, stop the program after this long [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "sandbox", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// With --sandbox, the folder outside which the project may name no file [default: its git checkout]
    #[arg(long, value_name = "FOLDER", requires = "sandbox")]
    within: Option<PathBuf>,
}

impl SandboxFlags {
    /// `host`, confined as the flags ask.
    pub fn confine(self, host: Host) -> Outcome<Host> {
        if !self.sandbox {
            return Ok(host);
        }
        let host = host.sandboxed(self.timeout.map(Duration::from_secs));
        match self.within {
            Some(folder) => host.within(folder),
            None => Ok(host),
        }
    }
}
