//! The forbidden system calls that the self-test tries.

use std::fs::File;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde::{Deserialize, Serialize};

/// Something that the kernel must not let a worker do. The self-test has workers try.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Probe {
    Open,
    Socket,
    Exec,
}

impl Probe {
    pub const ALL: [(Probe, &str); 3] =
        [(Probe::Open, "open"), (Probe::Socket, "socket"), (Probe::Exec, "exec")];

    /// Makes the forbidden call. None of these has any effect, should the kernel let it through.
    pub fn attempt(self) {
        match self {
            Probe::Open => drop(File::open("")),
            Probe::Socket => drop(UnixDatagram::unbound()),
            Probe::Exec => drop(Command::new("/").exec()),
        }
    }
}
