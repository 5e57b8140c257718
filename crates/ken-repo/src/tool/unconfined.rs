//! Stands in for `confine.rs` on systems that have no Landlock or seccomp.

use std::path::Path;
use std::process::Child;
use std::time::Duration;

/// Always fails, since the network cannot be blocked here.
pub fn from_network() -> Result<(), String> {
    Err(format!("{} has no seccomp", std::env::consts::OS))
}

/// Always fails, since access to files cannot be limited here.
pub fn to_folder(_program: &Path, _folder: &Path, _home: &Path) -> Result<(), String> {
    from_network()
}

/// Does nothing on this system.
pub fn limit_cpu(_child: &Child, _time_limit: Duration) {}

/// Does nothing on this system.
pub fn limit_memory(_child: &Child) {}
