//! Turns what a user names into a line of kcl.mod.

use std::fs::{self};
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_project::cannot_read;
use ken_project::packages::{Download, Manifest, Reference, Remote, exact_package_within};
use ken_project::replace_file;

use super::{Module, edit};
use crate::source::{bad_address, described};
use crate::supply::Trust;
use crate::{Result, Source, codes};
use ken_project::packages::Kind;

/// What is to become a dependency.
#[derive(Clone, Debug)]
pub enum Addition {
    /// A package of the default registry.
    Name {
        name: String,
        version: Option<String>,
    },
    /// A repository of the default registry, wherever that is.
    Repository(Source),
    Source(Source),
    /// A folder, from the working directory, and perhaps the name of a package within it.
    Path(PathBuf, Option<String>),
}

impl Module {
    /// Adds a dependency or changes one. If it cannot be had, no file changes.
    pub fn add(&mut self, addition: &Addition, rename: Option<&str>) -> Result<Vec<String>> {
        self.session.trust = Trust::Verified;
        self.session.settings.refresh = true;
        let path = self.place.folder.join("kcl.mod");
        self.manifest()?;
        let text = fs::read_to_string(&path).map_err(|error| cannot_read(&path, &error))?;
        let (name, fields) = self.describe(addition, rename)?;
        let is_word = |character: char| character.is_alphanumeric() || character == '_' || character == '-';
        if name.is_empty() || !name.chars().all(is_word) {
            return Err(bad_address(format!("no import can name {name:?}"))
                .hint("choose a name with `--rename`")
                .into());
        }
        let old_text = &text;
        let text = edit::with_dependency(&text, &name, &fields)?;
        let file = self.place.sources.add(self.place.show(&path), text.as_str()).map_err(Diagnostic::from)?;
        let packages =
            self.session.search(Manifest::parse(&file, &self.place.folder)?, &self.place, &[], self.lock)?;
        if text == *old_text {
            return self.settle(&packages, false);
        }
        replace_file(&path, text.as_bytes())?;
        let changes = self.settle(&packages, false)?;
        Ok(if changes.is_empty() { vec![format!("changed {name} in kcl.mod")] } else { changes })
    }

    /// The key and the fields that kcl.mod gets.
    fn describe(
        &self,
        addition: &Addition,
        rename: Option<&str>,
    ) -> Result<(String, Vec<(&'static str, String)>)> {
        let default = &self.session.settings.default_registry;
        let (top, mut fields, source) = match addition {
            Addition::Name { name, version } => {
                let reference = version
                    .clone()
                    .filter(|version| version != "latest")
                    .map_or(Reference::Newest, Reference::Tag);
                let Download { remote, .. } =
                    self.session.obtain(&Remote::oci(&default.address_of(name)).at(reference))?;
                let alias = rename.filter(|rename| rename != name);
                let mut fields: Vec<_> = alias.map(|_| ("package", name.clone())).into_iter().collect();
                fields.push(("version", remote.reference.name().unwrap_or_default().to_owned()));
                return Ok((alias.unwrap_or(name).to_owned(), fields));
            }
            Addition::Path(path, package) => {
                let (top, written) = self.locate(path)?;
                (top, vec![("path", written)], Source::from(Remote::oci("")).with_package(package.clone()))
            }
            Addition::Repository(source) | Addition::Source(source) => {
                let remote = if source.inner.as_os_str().is_empty() { source.remote() } else { None };
                let remote = remote.ok_or_else(|| {
                    bad_address("a dependency is a whole repository of a registry or of git")
                        .hint("write `--git URL` or `oci://HOST/REPOSITORY`, and before it the name of a package within")
                })?;
                let is_hostless = matches!(addition, Addition::Repository(_));
                let host = if is_hostless { format!("{}/", default.host) } else { String::new() };
                let Download { folder: top, remote: found, .. } =
                    self.session.obtain(&Remote { address: host + &remote.address, ..remote.clone() })?;
                let address = match remote.kind {
                    _ if is_hostless => ("repo", remote.address.clone()),
                    Kind::Oci => ("oci", format!("oci://{}", remote.address)),
                    Kind::Git => ("git", remote.address.clone()),
                };
                let version = match found.reference {
                    Reference::Newest => None,
                    Reference::Tag(tag) => Some(("tag", tag)),
                    Reference::Branch(branch) => Some(("branch", branch)),
                    Reference::Commit(commit) => Some(("commit", commit)),
                };
                (top, [address].into_iter().chain(version).collect(), source.clone())
            }
        };
        let folder = match source.package() {
            Some((name, version)) => {
                exact_package_within(&top, name, version, &self.place).ok_or_else(|| {
                    Diagnostic::error(
                        codes::MISSING_DEPENDENCY,
                        format!("{} holds no {}, or more than one", fields[0].1, described(name, version)),
                    )
                    .hint("`NAME:VERSION` chooses among the packages within, and `--tag` chooses a tag")
                })?
            }
            None => top.clone(),
        };
        if folder == self.place.folder {
            return Err(bad_address("a module cannot be its own dependency").into());
        }
        let manifest = Manifest::read(&folder, &self.place)?;
        let last_segment = || Remote::git(&fields[0].1, Reference::Newest).base_name().to_owned();
        let own_name = manifest.name.clone().unwrap_or_else(last_segment);
        let name = rename.unwrap_or(&own_name).to_owned();
        if manifest.name.is_some() && (name != own_name || folder != top) {
            fields.push(("package", own_name));
        }
        fields.extend(manifest.version.map(|version| ("version", version)));
        Ok((name, fields))
    }

    /// Where `path` really is, and how kcl.mod should name it.
    fn locate(&self, path: &Path) -> Result<(PathBuf, String)> {
        let real = fs::canonicalize(path).and_then(|real| fs::read_dir(&real).map(|_| real));
        let real = real.map_err(|error| cannot_read(path, &error))?;
        let root = &self.place.folder;
        let shared =
            real.components().zip(root.components()).take_while(|(left, right)| left == right).count();
        let up = PathBuf::from("../".repeat(root.components().count() - shared));
        let relative: PathBuf = up.components().chain(real.components().skip(shared)).collect();
        Ok((real, if path.is_absolute() { path } else { &relative }.display().to_string()))
    }
}
