//! Reads kcl.mod and kcl.mod.lock.

use std::path::{Path, PathBuf};

use ken_source::{Diagnostic, SourceFile, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::config::{Config, Named, split_argument, unknown_key};
use crate::lock::{Lock, Pin};
use crate::paths::{WorkDir, has_manifest};
use crate::remote::{DefaultRegistry, Kind, Reference, Remote};
use crate::{Result, codes};

const PROFILE_KEYS: [&str; 6] =
    ["entries", "arguments", "overrides", "selectors", "disable_none", "sort_keys"];

/// What a kcl.mod says.
#[derive(Debug, Default)]
pub struct Manifest {
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    /// Patterns for the files that are published.
    pub include: Vec<(String, Span)>,
    pub exclude: Vec<(String, Span)>,
    pub(crate) profile: Config,
    /// The misspelt or unknown keys of the profile. They are reported only for the module that is run.
    pub(crate) profile_faults: Vec<Diagnostic>,
    pub dependencies: Vec<Requirement>,
}

/// One line of `[dependencies]`.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub name: String,
    pub origin: Origin,
    pub version: Option<String>,
    /// The package's own name, when `name` is an alias or the source holds several packages.
    pub package: Option<String>,
    pub span: Span,
}

/// Where a dependency comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Path(PathBuf),
    Remote(Remote),
    /// The address is a repository of the default registry.
    Repository(Remote),
    /// The address is a name in the default registry's namespace.
    Name(Remote),
}

impl Origin {
    /// The remote with its full address. A path has none.
    pub fn remote(&self, default: impl FnOnce() -> DefaultRegistry) -> Option<Remote> {
        let (remote, address) = match self {
            Origin::Path(_) => return None,
            Origin::Remote(remote) => (remote, remote.address.clone()),
            Origin::Repository(remote) => (remote, format!("{}/{}", default().host, remote.address)),
            Origin::Name(remote) => (remote, default().address_of(&remote.address)),
        };
        Some(Remote { address, ..remote.clone() })
    }
}

impl Manifest {
    /// The kcl.mod in `folder`, or an empty one.
    pub fn read(folder: &Path, place: &WorkDir) -> Result<Manifest> {
        if !has_manifest(folder) {
            return Ok(Manifest::default());
        }
        Manifest::parse(&*place.read_source(&folder.join("kcl.mod"))?, folder)
    }

    /// `file` as the kcl.mod of `folder`.
    pub fn parse(file: &SourceFile, folder: &Path) -> Result<Manifest> {
        let (reader, document) = Reader::parse(file, folder)?;
        let mut manifest = Manifest::default();
        if let Some(dependencies) = reader.table(&document, "dependencies")? {
            manifest.dependencies = reader.requirements(dependencies)?;
        }
        if let Some(package) = reader.table(&document, "package")? {
            let text = |key| package.get(key)?.get_ref().as_str().filter(|value| !value.is_empty());
            manifest.name = reader.text(package, "name")?;
            manifest.version = text("version").map(str::to_owned);
            manifest.description = text("description").map(str::to_owned);
            manifest.include = reader.texts(package, "include")?;
            manifest.exclude = reader.texts(package, "exclude")?;
        }
        if let Some(profile) = reader.table(&document, "profile")? {
            manifest.profile = reader.profile(profile)?;
            manifest.profile_faults = reader.unknown_keys(profile, &PROFILE_KEYS);
        }
        let misspelt_tables =
            reader.unknown_keys(&document, &["profile"]).into_iter().filter(Diagnostic::is_error);
        manifest.profile_faults.extend(misspelt_tables);
        Ok(manifest)
    }

    /// Reads the lines of `[dependencies]`, with or without that header.
    pub fn parse_dependencies(file: &SourceFile, folder: &Path) -> Result<Manifest> {
        let (reader, document) = Reader::parse(file, folder)?;
        let dependencies =
            reader.requirements(reader.table(&document, "dependencies")?.unwrap_or(&document))?;
        Ok(Manifest { dependencies, ..Manifest::default() })
    }
}

impl Lock {
    /// The kcl.mod.lock in `folder`, or an empty one.
    pub fn read(folder: &Path, place: &WorkDir) -> Result<Lock> {
        let path = folder.join(Lock::FILE);
        let mut lock = Lock::default();
        if !path.exists() {
            return Ok(lock);
        }
        let file = place.read_source(&path)?;
        let (reader, document) = Reader::parse(&file, folder)?;
        for (name, item) in reader.table(&document, "dependencies")?.into_iter().flatten() {
            let span = reader.span(name.span());
            let name = name.get_ref();
            let table = item.get_ref().as_table().ok_or_else(|| reader.mismatch(item, name, "a table"))?;
            let mut pin = Pin::new(span);
            for key in Pin::KEYS {
                pin.set(key, reader.text(table, key)?);
            }
            lock.pins.insert(name.to_string(), pin);
        }
        Ok(lock)
    }
}

type Item<'a> = Spanned<DeValue<'a>>;

struct Reader<'a> {
    file: &'a SourceFile,
    folder: &'a Path,
}

impl<'a> Reader<'a> {
    fn parse(file: &'a SourceFile, folder: &'a Path) -> Result<(Reader<'a>, DeTable<'a>)> {
        let reader = Reader { file, folder };
        let document = DeTable::parse(file.text()).map_err(|error| {
            Diagnostic::error(codes::BAD_MANIFEST, format!("{} is not valid TOML", file.name()))
                .at(reader.span(error.span().unwrap_or_default()), error.message())
        })?;
        Ok((reader, document.into_inner()))
    }

    fn profile(&self, table: &DeTable) -> Result<Config> {
        let mut profile = Config::default();
        let texts =
            |key| Ok::<_, Box<_>>(self.texts(table, key)?.into_iter().map(|(text, _)| text).collect());
        let entries = self.texts(table, "entries")?.into_iter();
        profile.entries = entries.map(|(path, span)| Named::new(path, self.folder, span)).collect();
        let options = &mut profile.options;
        options.disable_none = self.switch(table, "disable_none")?;
        options.sort_keys = self.switch(table, "sort_keys")?;
        options.path_selectors = texts("selectors")?;
        options.overrides = texts("overrides")?;
        for (argument, span) in self.texts(table, "arguments")? {
            options.arguments.push(split_argument(&argument).map_err(|error| error.at(span, ""))?);
        }
        Ok(profile)
    }

    fn unknown_keys(&self, table: &DeTable, known: &[&str]) -> Vec<Diagnostic> {
        let unknown = table.iter().map(|(key, _)| key).filter(|key| !known.contains(&&**key.get_ref()));
        unknown.map(|key| unknown_key(key.get_ref(), self.span(key.span()), known)).collect()
    }

    fn requirements(&self, table: &DeTable) -> Result<Vec<Requirement>> {
        let each =
            table.iter().map(|(name, item)| self.requirement(name.get_ref(), self.span(name.span()), item));
        each.collect()
    }

    fn requirement(&self, name: &str, span: Span, item: &Item) -> Result<Requirement> {
        let text = |key: &str| match item.get_ref() {
            DeValue::Table(table) => self.text(table, key),
            DeValue::String(version) => Ok((key == "version").then(|| version.to_string())),
            _ => Err(self.mismatch(item, name, "a version in quotes, or a table")),
        };
        let version = text("version")?.filter(|version| !["", "*", "latest"].contains(&version.as_str()));
        let package = text("package")?;
        let tag = text("tag")?;
        let in_registry = |address: &str| {
            let mut remote = Remote::oci(address);
            let tag = tag.as_deref().or(remote.reference.name()).or(version.as_deref());
            remote.reference = tag.map_or(Reference::Newest, |tag| Reference::Tag(tag.to_owned()));
            remote
        };
        let key_besides = |known: &[&str]| {
            let mut keys = item.get_ref().as_table().into_iter().flatten().map(|(key, _)| key);
            keys.find(|key| !known.contains(&&**key.get_ref()))
        };
        let origin = if let Some(path) = text("path")? {
            Origin::Path(self.folder.join(path))
        } else if let Some(url) = text("git")? {
            let commit = text("commit")?.map(Reference::Commit);
            let branch = text("branch")?;
            let given = [tag.clone().map(Reference::Tag), commit, branch.map(Reference::Branch)];
            let mut given = given.into_iter().flatten();
            let reference = given.next().unwrap_or(Reference::Newest);
            if given.next().is_some() {
                let message = format!("`{name}` has more than one of `tag`, `commit` and `branch`");
                return Err(Diagnostic::error(codes::BAD_MANIFEST, message).at(span, "keep one").into());
            }
            Origin::Remote(Remote::git(&url, reference))
        } else if let Some(url) = text("oci")? {
            let origin = if url.starts_with("oci:///") { Origin::Repository } else { Origin::Remote };
            origin(in_registry(&url))
        } else if let Some(repository) = text("repo")? {
            match text("reg")? {
                Some(host) => Origin::Remote(in_registry(&format!("{host}/{repository}"))),
                None => Origin::Repository(in_registry(&repository)),
            }
        } else {
            // A misspelt `git` or `path` must not turn into a download of a stranger's package of that name.
            if let Some(key) = key_besides(&["version", "package", "tag"]) {
                let error = Diagnostic::error(codes::BAD_MANIFEST, format!("`{name}` has no source"))
                    .at(self.span(key.span()), "this is none of `path`, `git`, `oci` and `repo`");
                return Err(error.suggest(key.get_ref(), ["path", "git", "oci", "repo", "version"]).into());
            }
            let address = package.as_deref().unwrap_or(name).to_owned();
            Origin::Name(Remote { kind: Kind::Oci, address, ..in_registry("") })
        };
        // Likewise, a misspelt `tag` or `commit` must not select the newest version.
        if let Origin::Remote(remote) | Origin::Repository(remote) = &origin
            && remote.reference == Reference::Newest
        {
            let known: &[&str] = match remote.kind {
                Kind::Git => &["git", "tag", "commit", "branch", "version", "package"],
                Kind::Oci => &["oci", "reg", "repo", "tag", "version", "package"],
            };
            if let Some(key) = key_besides(known) {
                let error = Diagnostic::error(codes::BAD_MANIFEST, format!("`{name}` names no version"))
                    .at(self.span(key.span()), "unknown key")
                    .hint(format!("the keys are {}", known.join(", ")));
                return Err(error.suggest(key.get_ref(), known).into());
            }
        }
        Ok(Requirement { name: name.to_owned(), origin, version, package, span })
    }

    fn table<'t>(&self, table: &'t DeTable<'t>, key: &str) -> Result<Option<&'t DeTable<'t>>> {
        let item = table.get(key);
        item.map(|item| item.get_ref().as_table().ok_or_else(|| self.mismatch(item, key, "a table")))
            .transpose()
    }

    fn text(&self, table: &DeTable, key: &str) -> Result<Option<String>> {
        let text = table.get(key).map(|item| self.string(item, key)).transpose()?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    fn texts(&self, table: &DeTable, key: &str) -> Result<Vec<(String, Span)>> {
        let Some(item) = table.get(key) else { return Ok(Vec::new()) };
        let items = item.get_ref().as_array().ok_or_else(|| self.mismatch(item, key, "a list of strings"))?;
        items.iter().map(|item| Ok((self.string(item, key)?, self.span(item.span())))).collect()
    }

    fn string(&self, item: &Item, key: &str) -> Result<String> {
        item.get_ref().as_str().map(str::to_owned).ok_or_else(|| self.mismatch(item, key, "a string"))
    }

    fn switch(&self, table: &DeTable, key: &str) -> Result<bool> {
        let Some(item) = table.get(key) else { return Ok(false) };
        item.get_ref().as_bool().ok_or_else(|| self.mismatch(item, key, "true or false"))
    }

    fn mismatch(&self, item: &Item, key: &str, expected: &str) -> Box<Diagnostic> {
        Diagnostic::error(codes::BAD_MANIFEST, format!("`{key}` has the wrong shape"))
            .at(self.span(item.span()), "")
            .with_mismatch(expected, item.get_ref().type_str())
            .into()
    }

    fn span(&self, bytes: std::ops::Range<usize>) -> Span {
        Span::new(self.file.base() + bytes.start as u32, self.file.base() + bytes.end as u32)
    }
}
