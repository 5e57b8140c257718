//! Where a package is downloaded from.

use std::{env, fmt, fs};

/// A repository in a registry or in git, and a version in it. It displays without credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub kind: Kind,
    /// `host/repository` for a registry, and the URL for git.
    pub address: String,
    pub reference: Reference,
    pub login: Option<Login>,
}

/// The protocol of a remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Oci,
    Git,
}

/// A version of a remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reference {
    /// A registry's highest version, or git's default branch.
    Newest,
    /// For a registry, this can also be a digest.
    Tag(String),
    Branch(String),
    Commit(String),
}

/// The `user:password` that was written in a URL, still percent-encoded.
#[derive(Clone, PartialEq, Eq)]
pub struct Login(pub String);

impl fmt::Debug for Login {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Login(..)")
    }
}

impl Login {
    /// Takes the credentials out of `url`. The user of an SSH address is part of the address.
    pub fn split(url: &str) -> (String, Option<Login>) {
        let Some((scheme, rest)) = url.split_once("://") else { return (url.to_owned(), None) };
        let authority = rest.split('/').next().unwrap_or(rest);
        // A password with a bare `/` makes no valid URL, yet must stay out of the message that says so.
        let is_cut = authority.rsplit_once(':').is_some_and(|(_, port)| {
            port.parse::<u16>().is_err() && !port.ends_with(']') && !authority.contains('@')
        });
        let end = if is_cut { rest.find('@') } else { authority.rfind('@') };
        match end.map(|end| (&rest[..end], &rest[end + 1..])) {
            Some((login, place)) if !scheme.contains("ssh") || login.contains(':') => {
                (format!("{scheme}://{place}"), Some(Login(login.to_owned())))
            }
            _ => (url.to_owned(), None),
        }
    }
}

impl Reference {
    /// The tag, branch or commit, unless the newest version is meant.
    pub fn name(&self) -> Option<&str> {
        match self {
            Reference::Newest => None,
            Reference::Tag(name) | Reference::Branch(name) | Reference::Commit(name) => Some(name),
        }
    }

    /// Whether the reference is mutable, such as a branch or `latest`.
    pub fn moves(&self) -> bool {
        matches!(self, Reference::Newest | Reference::Branch(_)) || self.name() == Some("latest")
    }
}

impl Remote {
    /// Reads `oci://host/repository`, which may end in `:TAG`, `?tag=TAG` or `@DIGEST`.
    pub fn oci(url: &str) -> Remote {
        let (url, login) = Login::split(url);
        let place = url.split_once("://").map_or(url.as_str(), |(_, place)| place);
        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        let (place, digest) = match place.split_once('@') {
            Some((place, digest)) => (place, Some(digest)),
            None => (place, None),
        };
        let (place, tag) = match place.rsplit_once(':') {
            Some((before, tag)) if before.contains('/') && !tag.contains('/') => (before, Some(tag)),
            _ => (place, None),
        };
        let tag = digest.or(query.split('&').find_map(|pair| pair.strip_prefix("tag="))).or(tag);
        let reference = tag.filter(|tag| !tag.is_empty()).map(|tag| Reference::Tag(tag.to_owned()));
        let address = place.trim_matches('/').to_owned();
        Remote { kind: Kind::Oci, address, reference: reference.unwrap_or(Reference::Newest), login }
    }

    /// The git repository at `url`, which may start with `git::`.
    pub fn git(url: &str, reference: Reference) -> Remote {
        let (address, login) = Login::split(url.strip_prefix("git::").unwrap_or(url));
        Remote { kind: Kind::Git, address, reference, login }
    }

    /// The same repository at another version.
    pub fn at(&self, reference: Reference) -> Remote {
        Remote { reference, ..self.clone() }
    }

    /// The last segment of the address.
    pub fn base_name(&self) -> &str {
        let address = self.address.trim_end_matches('/');
        address.rsplit(['/', ':']).next().unwrap_or(address).trim_end_matches(".git")
    }

    /// Whether it is a git repository on this machine's disk.
    pub fn is_on_disk(&self) -> bool {
        self.kind == Kind::Git && (self.address.starts_with('/') || self.address.starts_with("file://"))
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = &self.address;
        match (self.kind, &self.reference) {
            (Kind::Oci, reference) => match reference.name() {
                Some(digest) if digest.contains(':') => write!(formatter, "oci://{address}@{digest}"),
                Some(tag) => write!(formatter, "oci://{address}:{tag}"),
                None => write!(formatter, "oci://{address}"),
            },
            (Kind::Git, Reference::Newest) => formatter.write_str(address),
            (Kind::Git, Reference::Tag(name)) => write!(formatter, "{address}?tag={name}"),
            (Kind::Git, Reference::Branch(name)) => write!(formatter, "{address}?branch={name}"),
            (Kind::Git, Reference::Commit(name)) => write!(formatter, "{address}?commit={name}"),
        }
    }
}

/// Where a dependency that names no registry comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefaultRegistry {
    pub host: String,
    /// What precedes a package's name in its repository.
    pub namespace: String,
}

impl Default for DefaultRegistry {
    fn default() -> DefaultRegistry {
        DefaultRegistry { host: "ghcr.io".to_owned(), namespace: "kcl-lang".to_owned() }
    }
}

impl DefaultRegistry {
    /// Reads `KPM_REG` and `KPM_REPO`, or else the `kpm.json` in the store.
    pub fn from_environment() -> DefaultRegistry {
        let file = crate::stores().iter().find_map(|store| fs::read(store.join(".kpm/config/kpm.json")).ok());
        let file: serde_json::Value =
            file.and_then(|content| serde_json::from_slice(&content).ok()).unwrap_or_default();
        let setting = |variable: &str, key: &str| {
            let places = [env::var(variable).ok(), file[key].as_str().map(str::to_owned)];
            places.into_iter().flatten().find(|value| !value.is_empty())
        };
        let usual = DefaultRegistry::default();
        DefaultRegistry {
            host: setting("KPM_REG", "DefaultOciRegistry").unwrap_or(usual.host),
            namespace: setting("KPM_REPO", "DefaultOciRepo").unwrap_or(usual.namespace),
        }
    }

    /// The address of the package of this name.
    pub fn address_of(&self, name: &str) -> String {
        let parts = [self.host.as_str(), self.namespace.trim_matches('/'), name];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_not_a_tag() {
        for (written, shown) in [
            ("oci://localhost:5000/a/b", "oci://localhost:5000/a/b"),
            ("oci://localhost:5000/a/b:1.0", "oci://localhost:5000/a/b:1.0"),
            ("https://[::1]:5000/b?tag=v2&mod=c", "oci://[::1]:5000/b:v2"),
            ("oci://host/b:1@sha256:00", "oci://host/b@sha256:00"),
        ] {
            assert_eq!(Remote::oci(written).to_string(), shown);
        }
        assert_eq!(Remote::oci("oci://localhost:5000/a").reference, Reference::Newest);
    }

    #[test]
    fn credentials_are_no_part_of_an_address() {
        for (written, address) in [
            ("https://me:hunter2@host/a@b.git", "https://host/a@b.git"),
            ("https://hunter2@host:8443/a", "https://host:8443/a"),
            ("https://me:hun/ter2@host/a", "https://host/a"),
            ("ssh://git@host/a", "ssh://git@host/a"),
            ("git@host:a", "git@host:a"),
        ] {
            let remote = Remote::git(written, Reference::Newest);
            assert_eq!(remote.address, address);
            assert!(!format!("{remote} {remote:?}").contains("ter2"));
        }
    }
}
