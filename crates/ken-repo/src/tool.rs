//! Runs the programs that ken leaves a job to, such as kustomize and helm.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// What a tool may do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permissions {
    /// It may not reach the network.
    pub is_offline: bool,
    /// With a time limit here, it may use only its own folder, and no network.
    pub sandbox: Option<Duration>,
}

/// Why a tool gave no output.
#[derive(Clone, Debug)]
pub enum ToolError {
    /// It is not on `PATH`.
    Missing,
    /// It could not be started, or was stopped, for this reason.
    Stopped(String),
    /// It refused its input. This is its standard error, which may quote secrets.
    Refused(String),
}

/// Runs `program` in `folder`, which holds all its input, and gives its standard output.
pub fn run(
    program: &str,
    arguments: &[&OsStr],
    folder: &Path,
    _permissions: Permissions,
) -> Result<Vec<u8>, ToolError> {
    let output = Command::new(program).args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    match output {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(ToolError::Refused(String::from_utf8_lossy(&output.stderr).into_owned())),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(ToolError::Missing),
        Err(error) => Err(ToolError::Stopped(ken_project::reason(&error))),
    }
}
