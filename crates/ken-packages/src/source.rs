//! The addresses of programs in KCLRun resources and composition functions.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use ken::Diagnostic;
use ken_project::packages::{Login, Reference, Remote};
use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::credentials::host_of;
use crate::{Result, codes};

/// Hosts whose addresses need no scheme. The repository is the first two segments of the path.
const FORGES: [&str; 3] = ["github.com/", "gitlab.com/", "bitbucket.org/"];

/// Something to download. It is shown without its credentials or its query.
#[derive(Clone, PartialEq, Eq)]
pub struct Source {
    pub(crate) place: Place,
    /// The folder or file within it, after `//`.
    pub(crate) inner: PathBuf,
    /// The package within it, as `name` or `name:version`, after `?mod=`.
    pub(crate) package: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Remote(Remote),
    Http { url: Url, login: Option<Login>, is_archive: bool, checksum: Option<String> },
}

impl Source {
    /// Whether `text` is an address, and so neither a path nor code.
    pub fn is_remote(text: &str) -> bool {
        let schemes = ["oci://", "http://", "https://", "git::", "git://", "ssh://", "git@"];
        schemes.iter().chain(&FORGES).any(|prefix| text.trim_start().starts_with(prefix))
    }

    /// Reads `oci://HOST/REPOSITORY[:TAG]`, `git::URL[//PATH][?ref=REF]`, `github.com/OWNER/NAME[/PATH]` and the
    /// like, and the `http(s)://` address of a tar file or of one KCL file.
    pub fn parse(text: &str) -> Result<Source> {
        let text = text.trim();
        if !Source::is_remote(text) || text.contains(char::is_whitespace) {
            let error = bad_address("that is not the address of a package");
            return Err(error
                .hint("one starts with `oci://`, `git::` or `https://`, and has no spaces")
                .into());
        }
        let (clean, login) = Login::split(text.strip_prefix("git::").unwrap_or(text));
        let (location, query) = clean.split_once('?').unwrap_or((&clean, ""));
        let parameter = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned()).filter(|value| !value.is_empty())
        };
        let after_scheme = location.find("://").map_or(0, |at| at + 3);
        let (mut location, mut inner) = match location[after_scheme..].find("//").map(|at| after_scheme + at)
        {
            Some(at) => (location[..at].to_owned(), location[at..].trim_start_matches('/').to_owned()),
            None => (location.to_owned(), String::new()),
        };
        let is_forge = FORGES.iter().any(|forge| location.starts_with(forge));
        if is_forge {
            if inner.is_empty()
                && let Some((at, _)) = location.match_indices('/').nth(2)
            {
                inner = location.split_off(at)[1..].to_owned();
            }
            location = format!("https://{}.git", location.trim_end_matches(".git"));
        }
        let place = if text.starts_with("oci://") {
            Place::Remote(Remote { login, ..Remote::oci(&format!("{location}?{query}")) })
        } else if text.starts_with("http") && !location.ends_with(".git") {
            let is_own = |pair: &&str| pair.starts_with("checksum=") || pair.starts_with("archive=");
            let mut url =
                Url::parse(&location).map_err(|error| bad_address(format!("the URL is faulty: {error}")))?;
            let kept: Vec<_> = query.split('&').filter(|pair| !pair.is_empty() && !is_own(pair)).collect();
            let kept = kept.join("&");
            url.set_query(if kept.is_empty() { None } else { Some(&kept) });
            let format = parameter("archive").map_or(url.path().to_owned(), |format| format!(".{format}"));
            if [".zip", ".bz2", ".xz", ".zst"].iter().any(|end| format.ends_with(end)) {
                return Err(
                    bad_address("only tar files can be unpacked, plain or compressed with gzip").into()
                );
            }
            let is_archive = [".tar", ".tgz", ".tar.gz"].iter().any(|end| format.ends_with(end));
            Place::Http { url, login, is_archive, checksum: parameter("checksum") }
        } else {
            // KCL's tools write `git://` for a repository that is reached by HTTPS.
            if text.starts_with("git://") && !host_of(text).contains(':') {
                location.replace_range(..3, "https");
            }
            let tag = parameter("ref").or_else(|| parameter("tag")).map(Reference::Tag);
            let commit = || parameter("commit").map(Reference::Commit);
            let reference = tag.or_else(commit).or_else(|| parameter("branch").map(Reference::Branch));
            Place::Remote(Remote { login, ..Remote::git(&location, reference.unwrap_or(Reference::Newest)) })
        };
        if !Path::new(&inner)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(bad_address("the path after `//` leads outside the download").into());
        }
        Ok(Source { place, inner: inner.into(), package: parameter("mod") })
    }

    /// The host, with its port if one was written.
    pub fn host(&self) -> String {
        match &self.place {
            Place::Remote(remote) => host_of(&remote.address),
            Place::Http { url, .. } => host_of(url.as_str()),
        }
    }

    /// The registry's or git's repository, unless it is a plain download.
    pub fn remote(&self) -> Option<&Remote> {
        if let Place::Remote(remote) = &self.place { Some(remote) } else { None }
    }

    /// The same source at another version.
    pub fn at(mut self, reference: Reference) -> Source {
        if let Place::Remote(remote) = &mut self.place {
            remote.reference = reference;
        }
        self
    }

    /// The package within it, as `name` or `name:version`.
    pub fn with_package(self, package: Option<String>) -> Source {
        Source { package: package.or(self.package), ..self }
    }

    pub(crate) fn package(&self) -> Option<(&str, Option<&str>)> {
        let package = self.package.as_deref()?;
        Some(package.split_once(':').map_or((package, None), |(name, version)| (name, Some(version))))
    }
}

impl From<Remote> for Source {
    fn from(remote: Remote) -> Source {
        Source { place: Place::Remote(remote), inner: PathBuf::new(), package: None }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Remote(remote) => remote.fmt(formatter),
            Place::Http { url, .. } => {
                write!(formatter, "{}{}", url.origin().ascii_serialization(), url.path())
            }
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Source({self})")
    }
}

pub(crate) fn described(name: &str, version: Option<&str>) -> String {
    version.map_or(format!("package `{name}`"), |version| format!("package `{name}` of version {version}"))
}

/// The error for a malformed address.
pub fn bad_address(why: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::BAD_ADDRESS, why)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_has_its_repository_version_and_folder() {
        for (text, shown, inner) in [
            ("oci://localhost:5000/a/b:1.0\n", "oci://localhost:5000/a/b:1.0", ""),
            ("oci://host/a?tag=2", "oci://host/a:2", ""),
            ("github.com/team/repo/x/y?ref=v1", "https://github.com/team/repo.git?tag=v1", "x/y"),
            ("gitlab.com/a/b/c.git//x", "https://gitlab.com/a/b/c.git", "x"),
            ("git::https://me:secret@host/r//x/main.k?ref=a%2Fb", "https://host/r?tag=a/b", "x/main.k"),
            ("git::file:///srv/r", "file:///srv/r", ""),
            ("git://host/r?commit=abcd", "https://host/r?commit=abcd", ""),
            ("git://localhost:9418/r", "git://localhost:9418/r", ""),
            ("https://me:secret@host/a.tgz//x?token=secret", "https://host/a.tgz", "x"),
        ] {
            let source = Source::parse(text).unwrap();
            assert_eq!((source.to_string().as_str(), source.inner.as_path()), (shown, Path::new(inner)));
        }
    }

    #[test]
    fn the_rest_is_refused() {
        for text in
            ["a = 1", "./x", "git::https://host/r//../x", "https://host/a.zip", "https://", "oci://a b"]
        {
            assert_eq!(Source::parse(text).unwrap_err().code, codes::BAD_ADDRESS, "{text}");
        }
    }
}
