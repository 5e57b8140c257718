//! Stands in for `confine.rs` on systems that have no Landlock or seccomp.

use std::path::Path;
use std::process::Child;
use std::time::Duration;

pub fn from_network() -> Result<(), String> {
    Err(format!("{} has no seccomp", std::env::consts::OS))
}

pub fn to_folder(_program: &Path, _folder: &Path, _home: &Path) -> Result<(), String> {
    from_network()
}

pub fn limit_cpu(_child: &Child, _time_limit: Duration) {}

pub fn limit_memory(_child: &Child) {}
