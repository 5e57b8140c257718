//! Takes one commit's files from a repository, with the `git` program.
//!
//! Nothing is checked out, so no hook, filter or submodule of the repository comes into play. Its files go through
//! `git archive`, and so meet the limits of any other archive.

mod process;
mod work_tree;

pub use work_tree::WorkTree;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_project::cannot_read;
use ken_project::packages::{Reference, Remote, cannot_write};
use reqwest::Url;

use crate::credentials::host_of;
use crate::http::{authority, failure, forbidden};
use crate::session::Session;
use crate::source::bad_address;
use crate::unpack::unpack_with_links;
use crate::{Credential, Result, codes};

struct Git<'a> {
    session: &'a Session,
    address: &'a str,
    /// The credential, with the scheme and host that it is for.
    credential: Option<(String, Credential)>,
    folder: PathBuf,
}

/// Puts the files of `remote` into `into`, and returns their commit. `pinned` replaces a mutable reference.
pub fn export(
    session: &Session,
    remote: &Remote,
    pinned: Option<&str>,
    scratch: &Path,
    into: &Path,
) -> Result<String> {
    let git = Git::new(session, remote, scratch)?;
    let commit = match (&remote.reference, pinned) {
        (reference, Some(commit)) if reference.moves() => git.commit(commit),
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
        File::open(&archive).map_err(|error| cannot_read(&archive, &error))?,
        into,
        session.settings.limits,
    )?;
    Ok(commit)
}

/// The commit that `remote` stands for now, if that can be told without a download.
pub fn revision(session: &Session, remote: &Remote, scratch: &Path) -> Result<Option<String>> {
    let names = match &remote.reference {
        Reference::Commit(hash) | Reference::Tag(hash) if is_commit(hash) && hash.len() == 40 => {
            return Ok(Some(hash.to_ascii_lowercase()));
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

/// Refuses an address that git could take for an option or a program to run, or that the caller may not use.
fn admit(session: &Session, remote: &Remote) -> Result<Option<Url>> {
    let address = remote.address.as_str();
    let is_user = session.settings.tenant.is_none();
    let is_odd = |character: char| {
        character.is_control() || character.is_whitespace() || "~^:?*[\\".contains(character)
    };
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
    (4..=64).contains(&text.len()) && text.chars().all(|digit| digit.is_ascii_hexdigit())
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
        let has_control = |text: &str| text.contains(char::is_control);
        if credential
            .as_ref()
            .is_some_and(|(_, login)| has_control(&login.username) || has_control(&login.password))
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
            .map_err(|error| cannot_write(scratch, &error))?;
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
}
