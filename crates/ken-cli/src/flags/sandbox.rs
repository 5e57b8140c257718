//! The flags that say how far a program is trusted.

use std::time::Duration;

use ken_host::Host;

#[derive(clap::Args)]
#[command(next_help_heading = "Untrusted code")]
pub struct SandboxFlags {
    /// Evaluate in a process that the kernel keeps from files, the network and other programs
    #[arg(long)]
    sandbox: bool,
    /// With --sandbox, stop the program after this long [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "sandbox", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
}

impl SandboxFlags {
    /// `host`, in the sandbox if the flags ask for that.
    pub fn confine(self, host: Host) -> Host {
        if self.sandbox { host.sandboxed(self.timeout.map(Duration::from_secs)) } else { host }
    }
}
