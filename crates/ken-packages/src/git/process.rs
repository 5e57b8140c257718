//! Runs `git` within a deadline and a size, and with no more of the environment than it should have.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use ken::Diagnostic;
use ken_project::cannot_read;
use ken_project::packages::{cannot_write, files_below};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Git;
use crate::http::{STALL, failure};
use crate::outage::outage;
use crate::unpack::too_large;
use crate::{Credential, PlainHttp, Result, codes};

/// Answers git from the environment, which other users cannot read as they can a process's arguments.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$KEN_GIT_USERNAME" "$KEN_GIT_PASSWORD"; }; f"#;

/// All that git inherits when it works for a tenant.
const SHARED_VARIABLES: [&str; 7] =
    ["PATH", "HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO"];

/// Set while a hook runs, these would lead git to the user's own repository.
pub(super) const LOCAL_VARIABLES: [&str; 7] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
];

/// What git says of a server that is down or busy.
const SIGNS_OF_AN_OUTAGE: [&str; 10] = [
    "Could not resolve host",
    "Failed to connect",
    "unable to connect",
    "Connection refused",
    "Connection reset",
    "Connection timed out",
    "Empty reply from server",
    "Operation too slow",
    "returned error: 429",
    "returned error: 5",
];

impl Git<'_> {
    /// Gives what git printed.
    pub(super) fn run(&self, arguments: &[&str]) -> Result<String> {
        let printed = self.folder.join("stdout");
        let complaints = self.folder.join("stderr");
        let create = |path: &Path| File::create(path).map_err(|error| Box::new(cannot_write(path, &error)));
        let mut command = self.command();
        command.args(arguments).stdin(Stdio::null()).stdout(create(&printed)?).stderr(create(&complaints)?);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => failure("the `git` program is not installed"),
            _ => failure(format!("git cannot be run: {}", ken_project::reason(&error))),
        })?;
        let outcome = self.watch(&mut child);
        if outcome.is_err() {
            if self.session.settings.tenant.is_some() {
                let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            }
            let _ = child.kill().and_then(|()| child.wait());
        }
        let text = |path: &Path| {
            let mut bytes = Vec::new();
            let _ = File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut bytes));
            String::from_utf8_lossy(&bytes).trim().to_owned()
        };
        if outcome? { Ok(text(&printed)) } else { Err(self.complaint(&text(&complaints))) }
    }

    /// Waits for git, as long as there is time and what it has written is within the limit.
    fn watch(&self, child: &mut Child) -> Result<bool> {
        let limits = self.session.settings.limits;
        let size = |name: &PathBuf| fs::metadata(self.folder.join(name)).map_or(0, |file| file.len());
        // There is room for the packed objects, and for the archive with its headers.
        let room = limits.bytes.saturating_mul(2).saturating_add(1024 * limits.files as u64);
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(status) = child.try_wait().map_err(|error| cannot_read(Path::new("git"), &error))? {
                return Ok(status.success());
            }
            if self.session.time_left().is_zero() {
                return Err(self.session.out_of_time());
            }
            if files_below(&self.folder, |_| true).unwrap_or_default().iter().map(size).sum::<u64>() > room {
                return Err(too_large(limits).into());
            }
            thread::sleep(pause);
            pause = (pause + Duration::from_millis(1)).min(Duration::from_millis(30));
        }
    }

    fn command(&self) -> Command {
        let settings = &self.session.settings;
        let mut command = Command::new("git");
        let stall = STALL.as_secs().to_string();
        let mut config = vec![
            ("core.autocrlf", "false"),
            ("core.eol", "lf"),
            ("core.hooksPath", "/dev/null"),
            ("maintenance.auto", "false"),
            ("gc.auto", "0"),
            ("fetch.unpackLimit", "1"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", &stall),
        ];
        if settings.skip_tls_verify {
            config.push(("http.sslVerify", "false"));
        }
        if !settings.allowed_hosts.is_empty() {
            config.push(("http.followRedirects", "false"));
        }
        let mut protocols =
            if settings.plain_http == PlainHttp::Never { "https" } else { "https:http:git" }.to_owned();
        if settings.tenant.is_some() {
            let shared = SHARED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
            command
                .env_clear()
                .envs(env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)))
                .envs(shared);
            command.env("HOME", &self.folder).env("GIT_CONFIG_NOSYSTEM", "1").process_group(0);
        } else {
            protocols += ":ssh:file";
            LOCAL_VARIABLES.iter().fold(&mut command, Command::env_remove);
        }
        if settings.tenant.is_some() || !io::stderr().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        for (key, value) in config {
            command.arg("-c").arg(format!("{key}={value}"));
        }
        if let Some((origin, credential)) = &self.credential {
            command.args([
                "-c",
                "credential.helper=",
                "-c",
                &format!("credential.{origin}.helper={CREDENTIAL_HELPER}"),
            ]);
            command
                .env("KEN_GIT_USERNAME", &credential.username)
                .env("KEN_GIT_PASSWORD", &credential.password);
        }
        command.current_dir(&self.folder).env("GIT_DIR", "repository");
        command.env("GIT_ALLOW_PROTOCOL", protocols).env("LC_ALL", "C");
        command
    }

    fn complaint(&self, stderr: &str) -> Box<Diagnostic> {
        // What the server says could repeat the credentials, and so could a URL from the user's git settings.
        let own = stderr.lines().filter(|line| !line.starts_with("remote:") && !line.starts_with("warning:"));
        let line = own
            .into_iter()
            .find(|line| !line.is_empty())
            .unwrap_or("it failed")
            .trim_start_matches("fatal: ");
        let words = line.split('\'').map(|word| ken_project::packages::Login::split(word).0);
        let mut line = words.collect::<Vec<_>>().join("'");
        if let Some((_, Credential { password, .. })) = &self.credential
            && !password.is_empty()
        {
            line = line.replace(password, "***");
        }
        let signs = ["Authentication failed", "could not read Username", "Permission denied", "error: 403"];
        let message = format!("git says: {}", line.chars().take(300).collect::<String>());
        if signs.iter().any(|sign| stderr.contains(sign)) {
            Diagnostic::error(codes::LOGIN_REFUSED, message).into()
        } else if SIGNS_OF_AN_OUTAGE.iter().any(|sign| stderr.contains(sign)) {
            outage(message)
        } else {
            failure(message)
        }
    }
}
