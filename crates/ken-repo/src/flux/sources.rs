//! Tells whether a Flux source is this repository, and which files its artifact then has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use ken::Json;
use ken_object::Object;
use ken_object::json::{list, text};

use super::index::{Index, Key};
use crate::artifact::{Artifact, Entry, normalised};
use crate::charts;
use crate::checkout::Checkout;

/// What `flux bootstrap` and the Flux Operator call the source of the repository itself.
const OWN_SOURCE: &str = "flux-system";

/// The sources of one cluster.
pub struct Sources<'a> {
    /// The side that the cluster is on.
    pub checkout: &'a Checkout,
    /// The cluster's objects.
    pub index: Index<'a>,
    /// The folder of the target.
    pub home: &'a Path,
}

/// Why the files of a source are not at hand.
pub enum Elsewhere {
    /// The reason, as in "its source is another repository".
    Because(String),
    /// The source is certainly this repository, and the path does not exist in it.
    NoSuchPath,
}

impl Sources<'_> {
    /// The artifact of `source`, if it comes from this repository and has `path`.
    pub fn artifact(&self, source: &Key, path: &str) -> Result<Artifact, Elsewhere> {
        let artifact = match source.kind.as_str() {
            "ExternalArtifact" => self.generated(source)?,
            _ => return self.repository(source, path),
        };
        match artifact.entry(&artifact.path_of(path)) {
            Entry::Missing => Err(Elsewhere::NoSuchPath),
            _ => Ok(artifact),
        }
    }

    /// Whether objects that are yet to be built can tell nothing more about `source`.
    pub fn is_settled(&self, source: &Key) -> bool {
        source.name == OWN_SOURCE
            || self.index.find(source).is_some()
            || self.generator_of(source).is_some()
            || self.publisher_of(source).is_some()
    }

    /// The KCLArtifact that makes `source`.
    pub fn publisher_of(&self, source: &Key) -> Option<&Object> {
        let publisher = Key::new("KCLArtifact", &source.namespace, &source.name);
        if source.kind == "ExternalArtifact" { self.index.find(&publisher) } else { None }
    }

    /// The objects that say what `source` holds.
    pub fn objects_of(&self, source: &Key) -> Vec<Key> {
        let Some((generator, _)) = self.generator_of(source) else { return vec![source.clone()] };
        let inputs = list(&generator.data["spec"]["sources"]).iter();
        inputs.map(|input| Key::referred(input, &generator.data)).collect()
    }

    fn repository(&self, source: &Key, path: &str) -> Result<Artifact, Elsewhere> {
        let spec = self.index.find(source).map(|object| &object.data["spec"]);
        let address = spec.map(|spec| address_of(text(&spec["url"])));
        let remotes: Vec<_> = self
            .checkout
            .remotes()
            .iter()
            .filter(|remote| remote.contains(':'))
            .map(|remote| address_of(remote))
            .collect();
        let is_declared = self.checkout.config.iter().any(|config| config.sources.contains(&source.name));
        let is_certain = is_declared || address.as_ref().is_some_and(|address| remotes.contains(address));
        // Every repository has a root, so finding that proves nothing.
        let is_telling = ken_source::path::join("/", path) != "/";
        let is_likely = match &address {
            _ if source.name == OWN_SOURCE => true,
            None => is_telling,
            Some(_) if source.kind != "GitRepository" => false,
            // A fork keeps the name, and a copy may have no remote at all.
            Some(address) => {
                let name = |address: &str| address.rsplit('/').next().map(str::to_owned);
                is_telling
                    && (remotes.is_empty() || remotes.iter().any(|remote| name(remote) == name(address)))
            }
        };
        if !is_certain && !is_likely {
            return Err(Elsewhere::Because(format!(
                "its source, {source}, is not known to be this repository"
            )));
        }
        let rules = spec.map_or("", |spec| text(&spec["ignore"]));
        let mut artifacts = self
            .roots()
            .into_iter()
            .map(|root| Artifact::of_source(root, self.checkout.boundary(self.home), rules));
        match artifacts.find(|artifact| !matches!(artifact.entry(&artifact.path_of(path)), Entry::Missing)) {
            Some(artifact) => Ok(artifact),
            // A source may include other repositories.
            None if is_certain && spec.is_none_or(|spec| list(&spec["include"]).is_empty()) => {
                Err(Elsewhere::NoSuchPath)
            }
            None => Err(Elsewhere::Because(format!("this repository has no {path}"))),
        }
    }

    /// The folders that may be the repository's root, the likeliest first. A repository that is copied into a folder
    /// of another, or that is no checkout, starts at some folder above its target.
    fn roots(&self) -> Vec<PathBuf> {
        let home = self.home.canonicalize().unwrap_or_else(|_| self.home.to_owned());
        let top = home.ancestors().find(|above| above.join(".git").exists());
        let work_dir = Some(self.checkout.host.work_dir()).filter(|work_dir| home.starts_with(work_dir));
        let highest = top.or(work_dir).unwrap_or(Path::new("/"));
        let above = home.ancestors().take_while(|above| above.starts_with(highest));
        top.into_iter().chain(above).map(Path::to_owned).collect()
    }

    /// The ArtifactGenerator that makes `source`, and its entry for it.
    fn generator_of(&self, source: &Key) -> Option<(&Object, &Json)> {
        if source.kind != "ExternalArtifact" {
            return None;
        }
        let generators = self.index.of_kind("ArtifactGenerator").into_iter();
        generators.filter(|generator| generator.identity().namespace == source.namespace).find_map(
            |generator| {
                let mut artifacts = list(&generator.data["spec"]["artifacts"]).iter();
                Some((generator, artifacts.find(|artifact| artifact["name"] == *source.name)?))
            },
        )
    }

    fn generated(&self, source: &Key) -> Result<Artifact, Elsewhere> {
        let because = |why: &str| Elsewhere::Because(format!("its source, {source}, {why}"));
        let (generator, entry) =
            self.generator_of(source).ok_or_else(|| because("is made in the cluster"))?;
        let mut copies = BTreeMap::new();
        for copy in list(&entry["copy"]) {
            if copy["strategy"].as_str().is_some_and(|strategy| strategy != "Overwrite") {
                return Err(because("merges or extracts files"));
            }
            let (alias, from) =
                text(&copy["from"]).trim_start_matches('@').split_once('/').unwrap_or_default();
            let input = list(&generator.data["spec"]["sources"]).iter().find(|input| input["alias"] == alias);
            let input = Key::referred(input.unwrap_or(&Json::Null), &generator.data);
            let fixed: Vec<_> =
                from.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
            let repository = self.repository(&input, &fixed.join("/"))?;
            copies.extend(
                copies_of(&repository, copy, from, &fixed.join("/"))
                    .ok_or_else(|| because("has a pattern that ken cannot read"))?,
            );
        }
        Ok(Artifact::of_copies(copies, self.checkout.boundary(self.home)))
    }
}

/// The files that one `copy` of an ArtifactGenerator makes, as `cp -r` would. `fixed` is the start of `from` that is
/// no pattern.
fn copies_of(repository: &Artifact, copy: &Json, from: &str, fixed: &str) -> Option<Vec<(PathBuf, PathBuf)>> {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let pattern = |text: &str| if text.contains('{') { None } else { Pattern::new(text).ok() };
    let excluded: Vec<_> =
        list(&copy["exclude"]).iter().map(|rule| pattern(text(rule))).collect::<Option<_>>()?;
    let wanted = pattern(from.trim_start_matches("./"))?;
    let to = text(&copy["to"]).strip_prefix("@artifact")?;
    let destination = normalised(&Path::new("/").join(to));
    let start = repository.path_of(fixed);
    let is_pattern = fixed != from;

    let mut copies = Vec::new();
    for (path, real) in repository.files_below(&start) {
        let whole = path.strip_prefix(&repository.root).ok()?;
        let inner = path.strip_prefix(&start).ok()?;
        let spellings = [whole, inner, Path::new(path.file_name()?)];
        let is_excluded = excluded
            .iter()
            .any(|rule| spellings.iter().any(|spelling| rule.matches_path_with(spelling, options)));
        if is_excluded || (is_pattern && !wanted.matches_path_with(whole, options)) {
            continue;
        }
        let copied = if is_pattern {
            destination.join(inner)
        } else if path == start && !to.ends_with('/') {
            destination.clone()
        } else if start == repository.root {
            destination.join(inner)
        } else {
            normalised(&destination.join(start.file_name()?).join(inner))
        };
        copies.push((copied, real));
    }
    Some(copies)
}

/// The host and the path of a git address, which are the same over SSH and HTTPS.
fn address_of(url: &str) -> String {
    let url = url.to_lowercase();
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => url.split_once(':'),
    }
    .unwrap_or_default();
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git"))
}

impl charts::Cluster for Sources<'_> {
    fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Json> {
        self.index.find(&Key::new(kind, namespace, name)).map(|object| &object.data)
    }

    fn local_path(&self, kind: &str, namespace: &str, name: &str, path: &str) -> Option<PathBuf> {
        let artifact = self.artifact(&Key::new(kind, namespace, name), path).ok()?;
        let path = artifact.path_of(path);
        if artifact.is_on_disk() {
            return Some(path);
        }
        // A generated folder is on the disk only if it is a plain copy of one.
        let files = artifact.files_below(&path);
        let mut homes = files.iter().map(|(copy, real)| {
            let inner = copy.strip_prefix(&path).ok()?;
            if real.ends_with(inner) { real.ancestors().nth(inner.iter().count()) } else { None }
        });
        let first = homes.next()??;
        homes.all(|home| home == Some(first)).then(|| first.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::address_of;

    #[test]
    fn every_spelling_of_a_git_address_is_the_same() {
        for url in [
            "https://token@Git.example.com/team/fleet.git",
            "ssh://git@git.example.com:22/team/fleet",
            "git@git.example.com:team/fleet.git",
            "https://git.example.com/team/fleet/",
        ] {
            assert_eq!(address_of(url), "git.example.com/team/fleet");
        }
    }
}
