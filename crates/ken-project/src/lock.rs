//! What kcl.mod.lock pins, and its text as KCL's tools write it.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use ken_source::{Diagnostic, Span};

use crate::codes;
use crate::manifest::{Manifest, Origin, Requirement};
use crate::remote::{Kind, Login, Reference, Remote};
use crate::supply::Download;

/// What opening a project does with its lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LockUse {
    /// Follows the lock where it fits kcl.mod.
    #[default]
    Follow,
    /// Follows the lock, and updates it after a download.
    Extend,
    /// Refuses a lock that does not fit kcl.mod.
    Require,
    /// Takes the newest of what kcl.mod leaves open. The sums of the rest still hold.
    Renew,
    /// Neither reads nor writes the lock.
    Ignore,
}

/// The contents of a kcl.mod.lock: a pin for each dependency, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pub pins: BTreeMap<String, Pin>,
}

/// One table of the lock.
#[derive(Clone, Debug, Eq)]
pub struct Pin {
    values: [Option<String>; Pin::KEYS.len()],
    pub span: Span,
}

impl PartialEq for Pin {
    fn eq(&self, other: &Pin) -> bool {
        self.values == other.values
    }
}

impl Lock {
    /// The name of the lock file.
    pub const FILE: &str = "kcl.mod.lock";

    /// The error for a lock that does not fit kcl.mod.
    pub fn stale(why: &str, span: Span) -> Diagnostic {
        Diagnostic::error(codes::STALE_LOCK, format!("kcl.mod.lock is out of date: {why}"))
            .at(span, "")
            .hint("run `ken mod update`, and commit the lock")
    }
}

impl Pin {
    /// The keys, in the order in which they are written. The last two are ken's own, and KCL's tools ignore them.
    pub(crate) const KEYS: [&str; 14] = [
        "name",
        "full_name",
        "version",
        "sum",
        "url",
        "branch",
        "commit",
        "git_tag",
        "package",
        "reg",
        "repo",
        "oci_tag",
        "git_revision",
        "ken_digest",
    ];

    pub(crate) fn new(span: Span) -> Pin {
        Pin { values: Default::default(), span }
    }

    /// The value of `key`, if the pin has one.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values[Pin::KEYS.iter().position(|known| *known == key)?].as_deref()
    }

    pub(crate) fn set(&mut self, key: &str, value: Option<impl Into<String>>) {
        if let Some(index) = Pin::KEYS.iter().position(|known| *known == key) {
            self.values[index] = value.map(Into::into);
        }
    }

    /// The pin of a package that has this kcl.mod.
    pub(crate) fn of(requirement: &Requirement, manifest: &Manifest, download: Option<&Download>) -> Pin {
        let mut pin = Pin::new(Span::NONE);
        let tag = download.and_then(|download| download.remote.reference.name());
        let version = manifest.version.as_deref().or(tag);
        let own_name = manifest.name.as_ref().unwrap_or(&requirement.name);
        pin.set("name", Some(&requirement.name));
        pin.set("full_name", Some(format!("{own_name}_{}", version.unwrap_or_default())));
        pin.set("version", version);
        let Some(Download { remote, sum, digest, revision, .. }) = download else { return pin };
        pin.set("sum", sum.as_ref());
        pin.set("ken_digest", digest.as_ref());
        match (remote.kind, &remote.reference) {
            (Kind::Oci, _) => {
                let (host, repository) = remote.address.split_once('/').unzip();
                if !matches!(requirement.origin, Origin::Repository(_)) {
                    pin.set("reg", host);
                }
                pin.set("repo", repository);
                pin.set("oci_tag", tag);
            }
            (Kind::Git, reference) => {
                pin.set("url", Some(&remote.address));
                pin.set("git_revision", revision.as_ref().filter(|commit| Some(commit.as_str()) != tag));
                match reference {
                    Reference::Newest | Reference::Tag(_) => pin.set("git_tag", tag),
                    Reference::Branch(_) => pin.set("branch", tag),
                    Reference::Commit(_) => pin.set("commit", tag),
                }
            }
        }
        pin
    }

    /// This pin, with the name and version of `fresh` if that is another package within the same download.
    pub(crate) fn describing(&self, fresh: &Pin) -> Pin {
        let mut pin = self.clone();
        // Older locks have the tag or the commit for a version.
        let versions = ["version", "oci_tag", "git_tag", "commit", "branch"].map(|key| fresh.get(key));
        if self.get("version").is_some() && !versions.contains(&self.get("version")) {
            ["version", "full_name"].into_iter().for_each(|key| pin.set(key, fresh.get(key)));
        }
        pin
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.get("url").is_some() || self.get("repo").is_some()
    }

    /// The pinned version, if the pin is for the repository of `origin`. Where kcl.mod names no registry, any registry
    /// matches, so that a mirror is held to the same sums.
    pub(crate) fn reference_in(&self, origin: &Origin) -> Option<Reference> {
        let named =
            |key: &str, kind: fn(String) -> Reference| self.get(key).map(|value| kind(value.to_owned()));
        let bare = |url: &str| Login::split(url).0.trim_end_matches('/').trim_end_matches(".git").to_owned();
        let is_same = match (origin, self.get("repo")) {
            (Origin::Path(_), _) => false,
            (Origin::Remote(remote), _) if remote.kind == Kind::Git => {
                self.get("url").filter(|url| bare(url) == bare(&remote.address))?;
                let tag = named("git_tag", Reference::Tag).or_else(|| named("commit", Reference::Commit));
                return tag.or_else(|| named("branch", Reference::Branch)).or(Some(Reference::Newest));
            }
            (_, None) if self.is_remote() => return None,
            (_, None) => return named("version", Reference::Tag),
            (Origin::Remote(remote), Some(repository)) => {
                remote.address.split_once('/') == self.get("reg").map(|host| (host, repository))
            }
            (Origin::Repository(remote), Some(repository)) => remote.address == repository,
            (Origin::Name(remote), Some(repository)) => {
                repository.rsplit('/').next() == Some(&remote.address)
            }
        };
        if !is_same {
            return None;
        }
        named("oci_tag", Reference::Tag).or_else(|| named("version", Reference::Tag))
    }

    /// Whether this pin satisfies what `origin` asks for.
    pub(crate) fn fits(&self, origin: &Origin) -> bool {
        let (Origin::Remote(remote) | Origin::Repository(remote) | Origin::Name(remote)) = origin else {
            return !self.is_remote();
        };
        let is_open = matches!(remote, Remote { kind: Kind::Oci, reference: Reference::Newest, .. });
        self.reference_in(origin).is_some_and(|pinned| is_open || pinned == remote.reference)
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.pins.is_empty() {
            writeln!(formatter, "[dependencies]")?;
        }
        for (name, pin) in &self.pins {
            let is_bare =
                |character: char| character.is_ascii_alphanumeric() || character == '_' || character == '-';
            let is_bare = !name.is_empty() && name.chars().all(is_bare);
            writeln!(formatter, "  [dependencies.{}]", if is_bare { name.clone() } else { quoted(name)? })?;
            for (key, value) in Pin::KEYS.iter().filter_map(|key| Some((key, pin.get(key)?))) {
                let value = if *key == "url" { &Login::split(value).0 } else { value };
                writeln!(formatter, "    {key} = {}", quoted(value)?)?;
            }
        }
        Ok(())
    }
}

fn quoted(text: &str) -> Result<String, fmt::Error> {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => write!(quoted, "\\{character}")?,
            _ if character.is_control() => write!(quoted, "\\u{:04x}", u32::from(character))?,
            _ => quoted.push(character),
        }
    }
    Ok(quoted + "\"")
}
