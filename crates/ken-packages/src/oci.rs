//! KCL packages as OCI artifacts: one layer, which is a tar file.

use std::io::Seek;
use std::path::Path;

use ken::Diagnostic;
use ken_project::packages::{Checksums, Reference, Remote};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, LINK, LOCATION};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use crate::http::{Call, Reply, failure};
use crate::registry::Registry;
use crate::session::Session;
use crate::source::bad_address;
use crate::sum::has_digest;
use crate::{Archive, Credential, Result, codes, unpack};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.index.v1+json";
/// KCL's tools give this type to plain tar files too.
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
const TITLE: &str = "org.opencontainers.image.title";
const SUM: &str = "org.kcllang.package.sum";
const CONTENT_DIGEST: HeaderName = HeaderName::from_static("docker-content-digest");
const MOST_PAGES: usize = 100;

/// Checks the address and the tag of `remote`, and connects to its registry.
pub fn connect<'a>(session: &'a Session, remote: &Remote) -> Result<Registry<'a>> {
    let (host, repository) = remote.address.split_once('/').unwrap_or((&remote.address, ""));
    let is_word = |word: &str| {
        word.starts_with(|character: char| character.is_ascii_alphanumeric() || character == '_')
            && word.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
    };
    if !repository.split('/').all(is_word) {
        return Err(bad_address("a package in a registry is written `oci://HOST/REPOSITORY`").into());
    }
    match &remote.reference {
        Reference::Newest => {}
        Reference::Tag(tag) if tag.splitn(2, ':').all(is_word) => {}
        Reference::Tag(tag) => {
            let error = bad_address(format!("{tag:?} is not a tag"));
            return Err(error.hint("a version is exact, as in `1.2.3`, or else `*` for the highest").into());
        }
        _ => return Err(bad_address("a registry has tags, and no branches or commits").into()),
    }
    Registry::connect(
        session,
        host,
        repository,
        remote.login.as_ref().map(|login| Credential::from_login(host, login)),
    )
}

impl Registry<'_> {
    /// The highest version among the tags. A release goes before any pre-release.
    pub fn newest(&mut self) -> Result<String> {
        highest(&self.tags()?).ok_or_else(|| failure("none of its tags is a version"))
    }

    /// All tags of the repository, from every page of the list.
    pub fn tags(&mut self) -> Result<Vec<String>> {
        let mut tags = Vec::new();
        let mut url = self.url("tags/list");
        for _ in 0..MOST_PAGES {
            let mut reply = self.call(Call::new(Method::GET, url))?;
            if reply.status == StatusCode::NOT_FOUND {
                return Err(failure("the registry has no such repository"));
            }
            self.expect_success(&mut reply)?;
            let page = reply.json();
            let is_plain = |tag: &&str| {
                tag.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
            };
            let names = page["tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
            tags.extend(names.filter(is_plain).map(str::to_owned));
            match reply.header(LINK).and_then(|link| link.split_once('<')?.1.split_once('>')) {
                Some((next, _)) if tags.len() < 100_000 => url = self.follow(next)?,
                Some(_) => break,
                None => return Ok(tags),
            }
        }
        Err(failure("its list of tags does not end"))
    }

    fn manifest(&mut self, method: Method, reference: &str) -> Result<Reply> {
        let call = Call::new(method, self.url(&format!("manifests/{reference}")));
        self.call(Call { headers: vec![(ACCEPT, ACCEPTED)], ..call })
    }

    /// The digest of the manifest that has this tag.
    pub fn digest(&mut self, tag: &str) -> Result<String> {
        // Registries count a GET as a pull, against their rate limits.
        let mut reply = self.manifest(Method::HEAD, tag)?;
        if ![StatusCode::METHOD_NOT_ALLOWED, StatusCode::NOT_IMPLEMENTED].contains(&reply.status) {
            self.expect_success(&mut reply)?;
            if let Some(digest) = reply.header(CONTENT_DIGEST).filter(|digest| digest.starts_with("sha256:"))
            {
                return Ok(digest.to_owned());
            }
        }
        let mut reply = self.manifest(Method::GET, tag)?;
        self.expect_success(&mut reply)?;
        Ok(ken::digest(reply.bytes()))
    }

    /// The manifest with this tag or digest.
    pub fn verified_manifest(&mut self, reference: &str) -> Result<Vec<u8>> {
        let mut reply = self.manifest(Method::GET, reference)?;
        if reply.status == StatusCode::NOT_FOUND {
            let mut error = *failure("the registry has no such package or version");
            let mut tags = self.tags().unwrap_or_default();
            tags.sort_by_cached_key(|tag| std::cmp::Reverse(rank(tag)));
            tags.truncate(8);
            if !tags.is_empty() {
                error.hints.push(format!("its newest tags are {}", tags.join(", ")));
            }
            return Err(error.into());
        }
        self.expect_success(&mut reply)?;
        let manifest = reply.bytes();
        if reference.contains(':') && !has_digest(&manifest[..], reference) {
            return Err(tampered("manifest"));
        }
        Ok(manifest)
    }

    /// The layer with this digest. A large one is spooled to `scratch`.
    pub fn verified_blob(&mut self, digest: &str, scratch: &Path) -> Result<Reply> {
        let call = Call::new(Method::GET, self.url(&format!("blobs/{digest}")));
        let mut layer = self.call(Call { spill_to: Some(scratch), ..call })?;
        self.expect_success(&mut layer)?;
        if !has_digest(&mut layer.body, digest) || layer.body.rewind().is_err() {
            return Err(tampered("layer"));
        }
        Ok(layer)
    }

    /// Unpacks the package with this tag or digest. Gives its manifest's digest, and the sum that the manifest states.
    pub fn pull(&mut self, reference: &str, scratch: &Path, into: &Path) -> Result<(String, Option<String>)> {
        let manifest = self.verified_manifest(reference)?;
        let fields: Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let layer = self.verified_blob(&package_layer(&fields)?, scratch)?;
        unpack(layer.body, into, self.session.settings.limits)?;
        if let Some(name) = Checksums::of(into)?.unsummed_code {
            let why = format!("it holds {name:?}, and no sum covers a name with `.git` or `.tar` in it");
            return Err(Diagnostic::error(codes::BAD_ARCHIVE, why).into());
        }
        // The sum goes into a line of the store's index, so it must be short and plain.
        let sum = fields["annotations"][SUM]
            .as_str()
            .filter(|sum| sum.len() < 100 && !sum.contains(char::is_control));
        Ok((ken::digest(manifest), sum.map(str::to_owned)))
    }

    /// Uploads `archive`, and returns the manifest's digest. The same archive always gets the same digest.
    pub fn push(&mut self, archive: &Archive, tag: &str, may_replace: bool) -> Result<String> {
        self.actions = "pull,push";
        let layer = json!({
            "mediaType": LAYER,
            "digest": ken::digest(&archive.tar),
            "size": archive.tar.len(),
            "annotations": {TITLE: archive.file_name()},
        });
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "artifactType": LAYER,
            "config": {"mediaType": "application/vnd.oci.empty.v1+json", "digest": ken::digest("{}"), "size": 2},
            "layers": [layer],
            "annotations": {
                "org.kcllang.package.description": archive.description,
                "org.kcllang.package.name": archive.name,
                SUM: archive.sum,
                "org.kcllang.package.version": archive.version,
            },
        })
        .to_string();
        let mut existing = self.manifest(Method::GET, tag)?;
        if !may_replace && existing.status != StatusCode::NOT_FOUND {
            self.expect_success(&mut existing)?;
            let error = Diagnostic::error(codes::CANNOT_PUBLISH, "that version is in the registry already");
            let hint =
                "raise `version` in kcl.mod; `--force` replaces it, and so breaks the locks of its users";
            return Err(error.hint(hint).into());
        }
        self.upload(b"{}")?;
        self.upload(&archive.tar)?;
        let call = Call::new(Method::PUT, self.url(&format!("manifests/{tag}")));
        let call = Call { headers: vec![(CONTENT_TYPE, MANIFEST)], body: Some(manifest.as_bytes()), ..call };
        let mut reply = self.call(call)?;
        self.expect_success(&mut reply)?;
        Ok(ken::digest(manifest))
    }

    fn upload(&mut self, blob: &[u8]) -> Result<()> {
        let digest = ken::digest(blob);
        if self.call(Call::new(Method::HEAD, self.url(&format!("blobs/{digest}"))))?.status.is_success() {
            return Ok(());
        }
        let mut reply =
            self.call(Call { body: Some(&[]), ..Call::new(Method::POST, self.url("blobs/uploads/")) })?;
        self.expect_success(&mut reply)?;
        let mut url = self.follow(reply.header(LOCATION).unwrap_or_default())?;
        url.query_pairs_mut().append_pair("digest", &digest);
        let headers = vec![(CONTENT_TYPE, "application/octet-stream")];
        let mut reply = self.call(Call { headers, body: Some(blob), ..Call::new(Method::PUT, url) })?;
        self.expect_success(&mut reply)
    }
}

/// The digest of the one layer that is a tar file.
fn package_layer(manifest: &Value) -> Result<String> {
    let is_tar = |layer: &&Value| {
        [&layer["mediaType"], &layer["annotations"][TITLE]].into_iter().filter_map(Value::as_str).any(
            |text| {
                [".tar", ".tgz", ".tar+gzip", ".tar.gz", ".tar.gzip"].iter().any(|end| text.ends_with(end))
            },
        )
    };
    let layers: Vec<_> = manifest["layers"].as_array().into_iter().flatten().filter(is_tar).collect();
    let digest = layers.first().and_then(|layer| layer["digest"].as_str()).filter(|digest| is_digest(digest));
    let why = "it is no KCL package, which has one layer that is a tar file";
    match digest {
        Some(digest) if layers.len() == 1 => Ok(digest.to_owned()),
        _ => Err(Diagnostic::error(codes::BAD_ARCHIVE, why).into()),
    }
}

/// Whether `text` can stand for a digest in a URL.
pub fn is_digest(text: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphanumeric() || character == ':')
}

fn tampered(part: &str) -> Box<Diagnostic> {
    Diagnostic::error(
        codes::CHECKSUM_MISMATCH,
        format!("the {part} that the registry sent does not have its digest"),
    )
    .hint("it was damaged or changed after it was published; tell those who run the registry")
    .into()
}

/// Whether `tag` is a version number, which is not meant to move.
pub fn is_version(tag: &str) -> bool {
    rank(tag).is_some()
}

/// The highest version among `tags`, or else `latest`.
pub fn highest(tags: &[String]) -> Option<String> {
    let versions = tags.iter().filter_map(|tag| Some((rank(tag)?, tag)));
    versions.max().map(|(_, tag)| tag).or(tags.iter().find(|tag| *tag == "latest")).cloned()
}

/// Orders tags such as `1.9`, `v1.10.0` and `2.0.0-rc.1`.
fn rank(tag: &str) -> Option<(bool, Vec<u64>, semver::Prerelease)> {
    let version = tag.strip_prefix('v').unwrap_or(tag);
    let (numbers, suffix) = version.split_once('-').unwrap_or((version, ""));
    let numbers = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    Some((suffix.is_empty(), numbers, semver::Prerelease::new(suffix).ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_ordered_by_number() {
        let rising = ["latest", "3.0.0-rc.2", "3.0.0-rc.10", "0.9.9", "1.9", "v1.10", "1.10.1"];
        assert!(rising.map(super::rank).is_sorted_by(|lower, higher| lower < higher));
    }
}
