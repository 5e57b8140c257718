//! Stands in for `confine.rs` on systems without seccomp, where a worker refuses to run.

use crate::wire::Confinement;

pub fn confine(_: Confinement) -> Result<(), String> {
    Err(format!("{} has no seccomp", std::env::consts::OS))
}
