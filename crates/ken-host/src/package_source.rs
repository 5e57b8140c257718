//! Running a package that is published, and not on disk.

use std::path::{Path, PathBuf};

use ken_packages::{Fetcher, Source};
use ken_project::packages::{Kind, Reference, Remote, module_of};
use ken_project::{LockUse, Request};
use serde::{Deserialize, Serialize};

use crate::files::STDIN;
use crate::{Failure, Outcome};

/// Where a published package is. The names are those of the flags of `ken run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PackageSource {
    /// The URL or the folder of a git repository.
    pub git: Option<String>,
    /// A repository in a registry. Without a host, it is in the default registry.
    pub oci: Option<String>,
    /// The tag to take. It wins over `commit` and `branch`.
    pub tag: Option<String>,
    /// The commit to take. It wins over `branch`.
    pub commit: Option<String>,
    /// The branch to take.
    pub branch: Option<String>,
}

#[doc(hidden)]
impl PackageSource {
    /// The tag, commit or branch, if one is set.
    pub fn reference(&self) -> Option<Reference> {
        let tag = self.tag.clone().map(Reference::Tag);
        let commit = self.commit.clone().map(Reference::Commit);
        let branch = self.branch.clone().map(Reference::Branch);
        tag.or(commit).or(branch)
    }

    /// Whether `oci` names a repository and leaves the registry to `KPM_REG`.
    pub fn is_hostless(&self) -> bool {
        let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost";
        self.oci.as_ref().is_some_and(|url| !url.split('/').next().is_some_and(is_host))
    }

    /// The source that the fields name, or else the address among `words`, which is then taken out.
    pub fn take_source(&self, words: &mut Vec<PathBuf>, work_dir: &Path) -> Outcome<Option<Source>> {
        let mut sources = Vec::new();
        for address in words.extract_if(.., |word| is_address(word, work_dir)) {
            sources.push(Source::parse(&address.to_string_lossy())?);
        }
        sources.extend(self.oci.as_deref().map(|url| Remote::oci(url).into()));
        if let Some(url) = &self.git {
            sources.push(match work_dir.join(url).canonicalize() {
                Ok(folder) => Remote::git(&folder.to_string_lossy(), Reference::Newest).into(),
                Err(_) if url.starts_with("git://") => Source::parse(url)?,
                Err(_) => Remote::git(url, Reference::Newest).into(),
            });
        }
        if sources.len() > 1 {
            return Err(Failure::usage("only one address can be given"));
        }
        let Some(source) = sources.pop() else { return Ok(None) };
        let Some(reference) = self.reference() else { return Ok(Some(source)) };
        match (source.remote().map(|remote| remote.kind), &reference) {
            (Some(Kind::Git), _) | (Some(Kind::Oci), Reference::Tag(_)) => Ok(Some(source.at(reference))),
            _ => Err(Failure::usage(format!("{source} is no git repository; for one, write `--git URL`"))),
        }
    }

    /// `source`, in the default registry if `oci` named none.
    pub fn with_host(&self, source: Source, fetcher: &Fetcher) -> Source {
        match source.remote() {
            Some(remote) if self.is_hostless() => {
                let address = format!("{}/{}", fetcher.settings().default_registry.host, remote.address);
                Remote { address, ..remote.clone() }.into()
            }
            _ => source,
        }
    }

    /// Downloads this package and each address or archive among the entries, and makes the copies the entries.
    pub(crate) fn download(&self, request: &mut Request, fetcher: &Fetcher) -> Outcome {
        let work_dir = &request.work_dir;
        let mut downloads = Vec::new();
        if *self != PackageSource::default() {
            let Some(source) = self.take_source(&mut request.entries, work_dir)? else {
                return Err(Failure::usage("a tag, commit or branch needs an address, `--git` or `--oci`"));
            };
            let name = request.entries.pop_if(|word| is_package_name(word, work_dir));
            let source =
                self.with_host(source, fetcher).with_package(name.map(|name| name.display().to_string()));
            let (top, entry) = fetcher.store(&source)?;
            request.entries.insert(0, entry);
            downloads.push(top);
        }
        for entry in &mut request.entries {
            if is_address(entry, work_dir) {
                let (top, inner) = fetcher.store(&Source::parse(&entry.to_string_lossy())?)?;
                *entry = inner;
                downloads.push(top);
            } else if is_archive(entry, work_dir) {
                *entry = fetcher.store_archive(&work_dir.join(&entry))?;
                downloads.push(entry.clone());
            }
        }
        if !downloads.is_empty() {
            distrust(request, downloads);
        }
        Ok(())
    }
}

/// Keeps `downloads` from naming the user's files, other than the modules of those that the user named too.
fn distrust(request: &mut Request, downloads: Vec<PathBuf>) {
    // The working directory's kcl.yaml is about another program.
    request.only_named_settings |= request.entries.iter().any(|entry| request.work_dir.join(entry).is_file());
    for path in request.entries.iter().chain(&request.settings) {
        let is_downloaded = downloads.iter().any(|top| path.starts_with(top));
        if !is_downloaded && let Ok(real) = request.work_dir.join(path).canonicalize() {
            let folder = if real.is_file() { real.parent() } else { None };
            request.boundary.push(module_of(folder.unwrap_or(&real)));
        }
    }
    request.boundary.extend(downloads);
    if request.lock == LockUse::Extend {
        request.lock = LockUse::Follow;
    }
}

pub(crate) fn is_address(word: &Path, work_dir: &Path) -> bool {
    word.to_str().is_some_and(Source::is_remote) && !work_dir.join(word).exists()
}

pub(crate) fn is_archive(word: &Path, work_dir: &Path) -> bool {
    let name = word.to_string_lossy();
    [".tar", ".tgz", ".tar.gz"].iter().any(|ending| name.ends_with(ending)) && work_dir.join(word).is_file()
}

/// As for `kcl run`, a word that is no file is the name of a package within the source.
fn is_package_name(word: &Path, work_dir: &Path) -> bool {
    let text = word.to_string_lossy();
    text != STDIN && !text.contains(['/', '*']) && !text.ends_with(".k") && !work_dir.join(word).exists()
}
