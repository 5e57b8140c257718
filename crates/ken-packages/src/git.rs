//! Takes one commit's files from a repository, with the `git` program.
//!
//! Nothing is checked out, so no hook, filter or submodule of the repository comes into play. Its files go through
//! `git archive`, and so meet the limits of any other archive.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use ken::Diagnostic;
use ken_project::packages::{Reference, Remote, cannot_write};
use reqwest::Url;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::credentials::host_of;
use crate::http::{STALL, authority, failure, forbidden};
use crate::session::Session;
use crate::source::bad_address;
use crate::sum::{cannot_read, files};
use crate::unpack::{too_large, unpack_with_links};
use crate::{Credential, PlainHttp, Result, codes};

/// Answers git from the environment, which other users cannot read as they can a process's arguments.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$KEN_GIT_USERNAME" "$KEN_GIT_PASSWORD"; }; f"#;
/// All that git inherits when it works for a tenant.
const SHARED_VARIABLES: [&str; 7] =
    ["PATH", "HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO"];
/// Set while a hook runs, these would lead git to the user's own repository.
const LOCAL_VARIABLES: [&str; 7] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
];

struct Git<'a> {
    session: &'a Session,
    address: &'a str,
    /// With the scheme and host for which it is.
    credential: Option<(String, Credential)>,
    folder: PathBuf,
}

/// Puts the files of `remote` into `into`, and gives their commit. `pinned` stands for a branch.
pub fn export(
    session: &Session,
    remote: &Remote,
    pinned: Option<&str>,
    scratch: &Path,
    into: &Path,
) -> Result<String> {
    let git = Git::new(session, remote, scratch)?;
    let commit = match (&remote.reference, pinned.filter(|_| remote.reference.moves())) {
        (_, Some(commit)) => git.commit(commit),
        (Reference::Commit(commit), _) => git.commit(commit),
        (Reference::Newest, _) => git.tip("HEAD"),
        (Reference::Branch(branch), _) => git.tip(&format!("refs/heads/{branch}")),
        // As for KCL's tools, a `tag` may name a branch or a commit too.
        (Reference::Tag(tag), _) => {
            git.tip(tag).or_else(|error| if is_commit(tag) { git.commit(tag) } else { Err(error) })
        }
    }?;
    git.run(&["archive", "--format=tar", "--output=files.tar", &commit])?;
    let archive = git.folder.join("files.tar");
    unpack_with_links(
        File::open(&archive).map_err(|it| cannot_read(&archive, &it))?,
        into,
        session.settings.limits,
    )?;
    Ok(commit)
}

/// The commit that `remote` stands for now, if that can be told without a download.
pub fn revision(session: &Session, remote: &Remote, scratch: &Path) -> Result<Option<String>> {
    let names = match &remote.reference {
        Reference::Commit(it) | Reference::Tag(it) if is_commit(it) && it.len() == 40 => {
            return Ok(Some(it.to_ascii_lowercase()));
        }
        Reference::Commit(_) => return Ok(None),
        Reference::Newest => vec!["HEAD".to_owned()],
        Reference::Branch(name) => vec![format!("refs/heads/{name}")],
        Reference::Tag(name) => ["", "refs/tags/", "refs/heads/"]
            .iter()
            .flat_map(|kind| [format!("{kind}{name}^{{}}"), format!("{kind}{name}")])
            .collect(),
    };
    let arguments = ["ls-remote", "--", &remote.address].into_iter().chain(names.iter().map(String::as_str));
    let listed = Git::new(session, remote, scratch)?.run(&arguments.collect::<Vec<_>>())?;
    let commit_of =
        |name: &String| listed.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
    Ok(names.iter().find_map(commit_of).map(str::to_owned))
}

/// Refuses what git could take for an option, a program to run, or a place that is not the asker's.
fn admit(session: &Session, remote: &Remote) -> Result<Option<Url>> {
    let (address, is_user) = (remote.address.as_str(), session.settings.tenant.is_none());
    let is_odd = |it: char| it.is_control() || it.is_whitespace() || "~^:?*[\\".contains(it);
    if let Some(name) = remote.reference.name()
        && (name.is_empty()
            || name.starts_with(['-', '+', '/'])
            || name.contains(is_odd)
            || name.contains(".."))
    {
        return Err(bad_address(format!("{name:?} is not the name of a tag, a branch or a commit")).into());
    }
    let is_short_ssh = !address.contains("://")
        && address
            .split_once(':')
            .is_some_and(|(host, path)| !host.contains('/') && !path.starts_with([':', '-']));
    let url = Url::parse(address).ok().filter(|url| address.starts_with(&format!("{}://", url.scheme())));
    // Git and curl must find the same host in it as the check for allowed hosts does.
    let is_plain = |url: &Url| {
        let rest = address.split_once("://").map_or("", |(_, rest)| rest);
        let written = rest.split('/').next().unwrap_or(rest);
        !written.contains(['\\', '@', '%', '#', '?'])
            && url.host_str().is_some_and(|host| !host.starts_with('-'))
    };
    match url {
        _ if address.starts_with('-') || address.contains(char::is_control) => {}
        Some(url) if ["https", "http", "git"].contains(&url.scheme()) && is_plain(&url) => {
            session.admit(&url)?;
            return Ok(Some(url));
        }
        _ if remote.is_on_disk() && is_user => return Ok(None),
        _ if remote.is_on_disk() => {
            return Err(forbidden("a repository on this machine cannot be used here").into());
        }
        _ if is_short_ssh || address.starts_with("ssh://") => {
            if is_user && !session.settings.offline && session.settings.allowed_hosts.is_empty() {
                return Ok(None);
            }
            return Err(forbidden("SSH cannot be used here")
                .hint("use the repository's `https://` address")
                .into());
        }
        _ => {}
    }
    let hint = "write `https://HOST/PATH`, `ssh://USER@HOST/PATH`, `USER@HOST:PATH` or `file:///PATH`";
    Err(bad_address("that is not the address of a git repository").hint(hint).into())
}

fn is_commit(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.chars().all(|it| it.is_ascii_hexdigit())
}

impl<'a> Git<'a> {
    fn new(session: &'a Session, remote: &'a Remote, scratch: &Path) -> Result<Git<'a>> {
        let url = admit(session, remote)?;
        let credential = url.filter(|url| url.scheme().starts_with("http")).and_then(|url| {
            let host = authority(&url);
            let written = remote.login.as_ref().map(|login| Credential::from_login(&host, login));
            Some((
                url.origin().ascii_serialization(),
                written.or_else(|| session.credential_for(&host_of(&host)))?,
            ))
        });
        if credential
            .iter()
            .any(|(_, it)| [&it.username, &it.password].iter().any(|it| it.contains(char::is_control)))
        {
            return Err(
                Diagnostic::error(codes::LOGIN_REFUSED, "the credentials have a line break in them").into()
            );
        }
        let git = Git { session, address: &remote.address, credential, folder: scratch.join("git") };
        let repository = git.folder.join("repository");
        let attributes = "* -export-ignore -export-subst -filter\n";
        let prepared = fs::create_dir_all(repository.join("info"));
        prepared
            .and_then(|()| fs::write(repository.join("info/attributes"), attributes))
            .map_err(|it| cannot_write(scratch, &it))?;
        git.run(&["init", "--quiet", "--bare", "--template="])?;
        Ok(git)
    }

    fn fetch(&self, is_shallow: bool, refspecs: &[&str]) -> Result<String> {
        let depth: &[&str] = if is_shallow { &["--depth=1"] } else { &[] };
        let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        match self.run(&[&options[..], depth, &["--", self.address], refspecs].concat()) {
            Err(error) if is_shallow && error.message.contains("shallow") => self.fetch(false, refspecs),
            outcome => outcome,
        }
    }

    fn tip(&self, name: &str) -> Result<String> {
        self.fetch(true, &[&format!("{name}:refs/wanted")])?;
        self.run(&["rev-parse", "--verify", "refs/wanted^{commit}"])
    }

    fn commit(&self, commit: &str) -> Result<String> {
        if !is_commit(commit) {
            return Err(bad_address(format!("{commit:?} is not the hash of a commit")).into());
        }
        // A server gives a single commit only by its whole hash, and some never do.
        if commit.len() < 40 || self.fetch(true, &[commit]).is_err() {
            self.fetch(false, &["refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"])?;
        }
        let found = self.run(&["rev-parse", "--verify", "--quiet", &format!("{commit}^{{commit}}")]).ok();
        found.ok_or_else(|| failure(format!("the repository has no commit {commit}")))
    }

    /// Gives what git printed.
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let (printed, complaints) = (self.folder.join("stdout"), self.folder.join("stderr"));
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
        let size = |name: &PathBuf| fs::metadata(self.folder.join(name)).map_or(0, |it| it.len());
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
            if files(&self.folder, |_| true).unwrap_or_default().iter().map(size).sum::<u64>() > room {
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
        config.extend(settings.skip_tls_verify.then_some(("http.sslVerify", "false")));
        config.extend((!settings.allowed_hosts.is_empty()).then_some(("http.followRedirects", "false")));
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
        for (_, Credential { password, .. }) in
            self.credential.iter().filter(|(_, it)| !it.password.is_empty())
        {
            line = line.replace(password, "***");
        }
        let signs = ["Authentication failed", "could not read Username", "Permission denied", "error: 403"];
        let is_login = signs.iter().any(|sign| stderr.contains(sign));
        let code = if is_login { codes::LOGIN_REFUSED } else { codes::CANNOT_DOWNLOAD };
        Diagnostic::error(code, format!("git says: {}", line.chars().take(300).collect::<String>())).into()
    }
}
