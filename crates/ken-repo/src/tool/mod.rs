//! Runs the programs that ken leaves a job to, such as kustomize and helm. See `docs/sandbox.md`.

mod complaint;
#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod confine;
mod locate;
mod watch;

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ken::Diagnostic;
use ken_project::{Scratch, reason};

use crate::codes::{MISSING_TOOL, TOOL_FAILED};

/// How long a tool may run outside the sandbox. It leaves time to clone a large remote base.
const USUAL_TIME_LIMIT: Duration = Duration::from_secs(600);

/// What a tool may do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permissions {
    /// Whether the tool is kept from the network.
    pub is_offline: bool,
    /// The time limit in the sandbox. If it is set, the tool may use only its own folder, and no network.
    pub sandbox: Option<Duration>,
}

/// Why a tool gave no output.
#[derive(Clone, Debug)]
pub enum ToolError {
    /// The tool is not on `PATH`.
    Missing,
    /// The tool could not be started, or was stopped, for this reason.
    Stopped(String),
    /// The tool refused its input. This is its standard error, without the secrets that its folder is known to hold.
    /// It may still quote others, so show it only through [`ToolError::explain`].
    Refused(String),
}

impl ToolError {
    /// The error for a user. `job` is what `program` was to do, as in "build apps/web".
    pub fn explain(self, program: &str, job: &str) -> Diagnostic {
        let why = match self {
            ToolError::Missing => {
                let message = format!("ken needs `{program}` to {job}, and it is not on PATH");
                return Diagnostic::error(MISSING_TOOL, message)
                    .hint(format!("install {program}, or add its folder to PATH"));
            }
            ToolError::Stopped(why) => why,
            ToolError::Refused(stderr) => complaint::fit_to_show(&stderr),
        };
        Diagnostic::error(TOOL_FAILED, format!("{program} could not {job}: {why}"))
    }
}

/// Runs `program` in `folder`, which holds all its input, and gives its standard output.
pub fn run(
    program: &str,
    arguments: &[&OsStr],
    folder: &Path,
    permissions: Permissions,
) -> Result<Vec<u8>, ToolError> {
    let mut file = locate::on_path(program).ok_or(ToolError::Missing)?;
    // A version manager obeys files of the checkout, so the sandbox does not ask it.
    if permissions.sandbox.is_none() {
        file = locate::behind_shim(program, file, permissions);
    }
    execute(&file, arguments, folder, permissions).map_err(|error| match error {
        ToolError::Refused(_) if permissions.sandbox.is_some() && locate::manager_of(&file).is_some() => {
            let why = "it is a version manager's shim, which cannot run in the sandbox; put the real program on PATH";
            ToolError::Stopped(why.to_owned())
        }
        ToolError::Refused(stderr) => ToolError::Refused(complaint::without_secrets_of(folder, &stderr)),
        other => other,
    })
}

/// Runs the program at the absolute path `file`.
fn execute(
    file: &Path,
    arguments: &[&OsStr],
    folder: &Path,
    permissions: Permissions,
) -> Result<Vec<u8>, ToolError> {
    let mut command = Command::new(file);
    command.args(arguments).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // At a terminal a tool stays in ken's group, so that Ctrl-C reaches it and git can ask for a password.
    let has_own_group = permissions.sandbox.is_some() || !io::stderr().is_terminal();
    if has_own_group {
        command.process_group(0);
    }
    let Some(time_limit) = permissions.sandbox else {
        let child = if permissions.is_offline { start_offline(&mut command) } else { start(&mut command) }?;
        confine::limit_cpu(&child, USUAL_TIME_LIMIT);
        return watch::output_of(child, USUAL_TIME_LIMIT, has_own_group);
    };
    let home = Scratch::temporary().map_err(|fault| ToolError::Stopped(fault.message))?;
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", home.path()).env("TMPDIR", home.path());
    let child = on_own_thread(|| {
        confine::to_folder(file, folder, home.path())
            .map_err(|why| ToolError::Stopped(format!("the sandbox cannot confine it: {why}")))?;
        start(&mut command)
    })?;
    confine::limit_cpu(&child, time_limit);
    confine::limit_memory(&child);
    watch::output_of(child, time_limit, has_own_group)
}

fn start(command: &mut Command) -> Result<Child, ToolError> {
    command.spawn().map_err(|error| ToolError::Stopped(format!("it cannot be started: {}", reason(&error))))
}

fn start_offline(command: &mut Command) -> Result<Child, ToolError> {
    on_own_thread(|| {
        if confine::from_network().is_err() {
            // Without the kernel's help, git gets no protocol, and HTTP a proxy at a port that cannot exist.
            let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
            command.envs(proxies.map(|name| (name, "http://127.0.0.1:0")));
            command.env_remove("NO_PROXY").env_remove("no_proxy").env("GIT_ALLOW_PROTOCOL", "file");
        }
        start(command)
    })
}

/// Runs `work` on a new thread. Landlock and seccomp bind a thread and its child processes for good, so the rest of
/// ken stays free.
fn on_own_thread(work: impl FnOnce() -> Result<Child, ToolError> + Send) -> Result<Child, ToolError> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let outcome = thread.and_then(|thread| thread.join().ok());
        outcome.unwrap_or_else(|| Err(ToolError::Stopped("no thread could start it".to_owned())))
    })
}
