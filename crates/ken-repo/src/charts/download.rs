//! Gets the charts that are not in the repository, as the lock has them.

use std::path::PathBuf;
use std::sync::Arc;

use ken::Diagnostic;
use ken_packages::{ChartArchive, ChartServer, Credential, Fetcher, Source};
use ken_project::codes::CHECKSUM_MISMATCH;
use ken_project::packages::{Reference, Remote};
use regex::Regex;

use super::Result;
use super::chart::Chart;
use super::index::Index;
use super::lock::{self, Key, Lock, Pin};
use super::memo::Memo;
use super::range::{self, Range};
use crate::codes::BAD_CHART;

/// The types of the layer that `helm push` writes, today and before Helm 3.7.
const CHART_LAYERS: [&str; 2] =
    ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];

/// How an OCIRepository picks its artifact.
pub enum Selector<'a> {
    Digest(&'a str),
    Tag(&'a str),
    /// The highest tag in `range`, of those that the pattern `filter` finds.
    Highest {
        range: &'a str,
        filter: &'a str,
    },
}

/// A chart, with the version and the digest under which it was found.
pub type Pinned = (Chart, Pin);

/// The downloads of one side. Each is made once.
pub struct Downloads {
    pub lock: Lock,
    fetcher: Fetcher,
    indexes: Memo<String, Result<Arc<Index>>>,
    /// The charts, by the request and the types of layer that may hold them.
    charts: Memo<(Key, Vec<String>), Result<Pinned>>,
    checkouts: Memo<Key, Result<PathBuf>>,
}

impl Downloads {
    /// Downloads that follow `lock` and go through `fetcher`.
    pub fn new(lock: Lock, fetcher: Fetcher) -> Downloads {
        Downloads { lock, fetcher, indexes: Memo::new(), charts: Memo::new(), checkouts: Memo::new() }
    }

    /// The chart `name` in the Helm repository at `url`, which is on the web or in an OCI registry.
    pub fn chart(&self, url: &str, credentials: Vec<Credential>, name: &str, wanted: &str) -> Result<Chart> {
        let wanted = if wanted.is_empty() { "*" } else { wanted };
        let (chart, pin) = if url.starts_with("oci://") {
            let url = format!("{}/{name}", url.trim_end_matches('/'));
            let selector = Selector::Highest { range: wanted, filter: "" };
            self.artifact(&url, credentials, &selector, &CHART_LAYERS.map(str::to_owned))?
        } else {
            let server = self.fetcher.chart_server(url, credentials);
            let key = Key { chart: name.to_owned(), ..key_of(&server, wanted) };
            self.pinned(&server, &key, &[], |pin| self.listed(&server, &key, pin))?
        };
        require_version(&chart, &pin)?;
        Ok(chart)
    }

    /// The chart in the OCI repository at `url`.
    pub fn artifact(
        &self,
        url: &str,
        credentials: Vec<Credential>,
        selector: &Selector,
        layers: &[String],
    ) -> Result<Pinned> {
        let server = self.fetcher.chart_server(url, credentials);
        let key = match *selector {
            Selector::Highest { range, filter } => {
                Key { filter: filter.to_owned(), ..key_of(&server, range) }
            }
            Selector::Tag(tag) => key_of(&server, tag),
            // A digest is its own pin.
            Selector::Digest(digest) => {
                return self.charts.get((key_of(&server, digest), layers.to_vec()), || {
                    let archive = server
                        .stored_layer(digest, layers)
                        .map_or_else(|| server.layer(digest, layers), Ok)?;
                    Ok((
                        Chart::unpack(&archive.content)?,
                        Pin { version: String::new(), digest: archive.digest },
                    ))
                });
            }
        };
        self.pinned(&server, &key, layers, |pin| {
            let Some(Pin { version, digest }) = pin else {
                let tag = if let Selector::Tag(tag) = selector {
                    (*tag).to_owned()
                } else {
                    highest_tag(&server, &key)?
                };
                return Ok((server.layer(&tag, layers)?, tag));
            };
            // A tag such as `latest` is meant to move. A version is not, so it is asked for by name and compared.
            let reference = if range::version(version).is_some() { version } else { digest };
            let archive =
                server.stored_layer(digest, layers).map_or_else(|| server.layer(reference, layers), Ok)?;
            Ok((archive, version.clone()))
        })
    }

    /// The folder in the store that has the files of another git repository.
    pub fn checkout(&self, remote: &Remote) -> Result<PathBuf> {
        let folder_at = |commit: &str| {
            Ok(self.fetcher.store(&Source::from(remote.at(Reference::Commit(commit.to_owned()))))?.0)
        };
        let wanted = remote.reference.name().unwrap_or_default().to_owned();
        let key = Key { source: remote.address.clone(), chart: String::new(), wanted, filter: String::new() };
        self.checkouts.get(key.clone(), || {
            if let Reference::Commit(commit) = &remote.reference {
                return folder_at(commit);
            }
            if let Some(pin) = self.lock.pin(&key)? {
                return folder_at(&pin.digest);
            }
            let commit = self.fetcher.revision(&Source::from(remote.clone()))?;
            let commit = commit.ok_or_else(|| Diagnostic::error(BAD_CHART, format!("there is no {key}")))?;
            let folder = folder_at(&commit)?;
            self.lock.add(&key, Pin { version: String::new(), digest: commit });
            Ok(folder)
        })
    }

    /// The chart for `key`. `obtain` gives the archive and the version of a pin, or without one of the best match.
    fn pinned(
        &self,
        server: &ChartServer,
        key: &Key,
        layers: &[String],
        obtain: impl FnOnce(Option<&Pin>) -> Result<(ChartArchive, String)>,
    ) -> Result<Pinned> {
        self.charts.get((key.clone(), layers.to_vec()), || {
            let locked = self.lock.pin(key)?;
            if let Some(pin) = locked
                && range::choose(&key.wanted, [pin.version.as_str()].into_iter()).is_none()
            {
                return Err(lock::faulty(
                    lock::FILE,
                    &format!("pins {key} to {}, which is not that", pin.version),
                )
                .into());
            }
            let expected = locked.cloned().or_else(|| self.last_seen(server, key));
            let (archive, version) = obtain(expected.as_ref())?;
            if let Some(pin) = expected.filter(|pin| pin.digest != archive.digest) {
                let error =
                    Diagnostic::error(CHECKSUM_MISMATCH, format!("{key} is not what {} has", lock::FILE))
                        .hint(format!(
                            "{version} was published again; if you trust that, delete its entry in the lock"
                        ));
                return Err(error.with_mismatch(pin.digest, archive.digest).into());
            }
            let chart = Chart::unpack(&archive.content)?;
            let pin = Pin { version, digest: archive.digest };
            if locked.is_none() {
                server.remember(&key.to_string(), &format!("{} {}", pin.version, pin.digest));
                self.lock.add(key, pin.clone());
            }
            Ok((chart, pin))
        })
    }

    /// The pin that the server last gave for an exact version. It stands in offline, since an old side often has no
    /// pin.
    fn last_seen(&self, server: &ChartServer, key: &Key) -> Option<Pin> {
        range::version(&key.wanted)?;
        if !self.fetcher.settings().offline {
            return None;
        }
        let answer = server.recall(&key.to_string())?;
        let (version, digest) = answer.rsplit_once(' ')?;
        Some(Pin { version: version.to_owned(), digest: digest.to_owned() })
    }

    /// The archive and the version that a repository's index leads to.
    fn listed(&self, server: &ChartServer, key: &Key, pin: Option<&Pin>) -> Result<(ChartArchive, String)> {
        if let Some(pin) = pin
            && let Some(archive) = server.stored_file(&pin.digest)
        {
            return Ok((archive, pin.version.clone()));
        }
        let index = self.indexes.get(key.source.clone(), || Index::download(server).map(Arc::new))?;
        let entries = index.versions(&key.chart);
        if entries.clone().next().is_none() {
            let error = Diagnostic::error(BAD_CHART, format!("{server} has no chart `{}`", key.chart));
            return Err(error.suggest(&key.chart, index.charts()).into());
        }
        let wanted = pin.map_or(&key.wanted, |pin| &pin.version);
        let version = choose(key, wanted, entries.clone().map(|entry| entry.version.as_str()))?;
        let entry = entries.clone().find(|entry| entry.version == version);
        let Some((entry, address)) = entry.and_then(|entry| Some((entry, entry.address()?))) else {
            return Err(Diagnostic::error(BAD_CHART, format!("the index has no address for {key}")).into());
        };
        let stated = entry.digest();
        let archive = match stated.as_ref().and_then(|digest| server.stored_file(digest)) {
            Some(archive) => archive,
            None if address.starts_with("oci://") => return Ok((self.listed_artifact(address)?, version)),
            None => server.file(address)?,
        };
        if let Some(stated) = stated.filter(|stated| *stated != archive.digest) {
            let error = Diagnostic::error(CHECKSUM_MISMATCH, format!("{key} is not what its index says"));
            return Err(error
                .with_mismatch(stated, archive.digest)
                .hint("tell those who run the repository")
                .into());
        }
        Ok((archive, version))
    }

    /// An index may point into a registry. The lock still has the digest of the archive.
    fn listed_artifact(&self, address: &str) -> Result<ChartArchive> {
        let tag = Remote::oci(address).reference;
        let server = self.fetcher.chart_server(address, Vec::new());
        let content = server.layer(tag.name().unwrap_or("latest"), &CHART_LAYERS.map(str::to_owned))?.content;
        Ok(ChartArchive { digest: ken::digest(&content), content })
    }
}

/// Refuses a chart whose own version differs from the one under which it was found. Otherwise a lock could hide an
/// upgrade.
pub fn require_version(chart: &Chart, pin: &Pin) -> Result<()> {
    let own = chart.version()?;
    match (range::version(&pin.version), range::loose_version(&own)) {
        (Some(found_as), Some(stated)) if found_as.cmp_precedence(&stated).is_ne() => {
            let message =
                format!("the chart was taken as version {}, and its Chart.yaml says {own}", pin.version);
            Err(Diagnostic::error(BAD_CHART, message)
                .hint(format!("check its entry in {}", lock::FILE))
                .into())
        }
        _ => Ok(()),
    }
}

fn key_of(server: &ChartServer, wanted: &str) -> Key {
    Key { source: server.to_string(), chart: String::new(), wanted: wanted.to_owned(), filter: String::new() }
}

fn highest_tag(server: &ChartServer, key: &Key) -> Result<String> {
    let filter = Regex::new(&key.filter).map_err(|_| {
        Diagnostic::error(BAD_CHART, format!("the `semverFilter` of {key} is no regular expression"))
    })?;
    // Some registries list no tags, and an exact version needs no list.
    let tags = match server.tags() {
        Err(_) if range::version(&key.wanted).is_some() => return Ok(key.wanted.replace('+', "_")),
        tags => tags?,
    };
    choose(key, &key.wanted, tags.iter().map(String::as_str).filter(|tag| filter.is_match(tag)))
}

/// As [`range::choose`], with an error that lists the available versions.
fn choose<'a>(key: &Key, wanted: &str, offered: impl Iterator<Item = &'a str> + Clone) -> Result<String> {
    if let Some(version) = range::choose(wanted, offered.clone()) {
        return Ok(version.to_owned());
    }
    let mut versions: Vec<_> = offered.filter(|text| range::version(text).is_some()).collect();
    versions.sort_by_cached_key(|text| std::cmp::Reverse(range::version(text)));
    versions.truncate(8);
    let mut error = Diagnostic::error(
        BAD_CHART,
        format!("there is no {}", Key { wanted: wanted.to_owned(), ..key.clone() }),
    );
    if Range::parse(wanted).is_none() {
        error = error.hint("write a version such as `1.2.3`, or a range such as `1.x` or `>=1.2 <2`");
    }
    error
        .hints
        .extend((!versions.is_empty()).then(|| format!("its newest versions are {}", versions.join(", "))));
    Err(error.into())
}
