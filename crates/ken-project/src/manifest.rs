//! kcl.mod and kcl.mod.lock.

use std::path::{Path, PathBuf};

use ken_source::{Diagnostic, SourceFile, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::config::{Config, Named, split_argument};
use crate::paths::{Workplace, has_manifest};
use crate::{Result, codes};

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: Option<String>,
    pub profile: Config,
    pub dependencies: Vec<Requirement>,
}

/// One line of `[dependencies]`, or one table of the lock file.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub name: String,
    pub source: Source,
    pub version: Option<String>,
    /// The package's own name, when `name` is an alias or the source holds several packages.
    pub package: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Path(PathBuf),
    /// A registry or a git repository, by its last path segment and a tag, branch or commit.
    Remote {
        repository: String,
        reference: Option<String>,
    },
}

impl Manifest {
    /// The kcl.mod in `folder`, or an empty one.
    pub fn read(folder: &Path, place: &Workplace) -> Result<Manifest> {
        if !has_manifest(folder) {
            return Ok(Manifest::default());
        }
        let file = place.read_source(&folder.join("kcl.mod"))?;
        let (reader, document) = Reader::parse(&file, folder)?;
        let mut manifest = Manifest { dependencies: reader.requirements(&document)?, ..Manifest::default() };
        if let Some(package) = reader.table(&document, "package")? {
            manifest.name = reader.text(package, "name")?;
        }
        if let Some(profile) = reader.table(&document, "profile")? {
            manifest.profile = reader.profile(profile)?;
        }
        Ok(manifest)
    }
}

/// What the kcl.mod.lock in `folder` pins, if there is one.
pub fn read_lock(folder: &Path, place: &Workplace) -> Result<Vec<Requirement>> {
    let path = folder.join("kcl.mod.lock");
    if !path.exists() {
        return Ok(Vec::new());
    }
    let file = place.read_source(&path)?;
    let (reader, document) = Reader::parse(&file, folder)?;
    reader.requirements(&document)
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

    fn requirements(&self, document: &DeTable) -> Result<Vec<Requirement>> {
        let Some(table) = self.table(document, "dependencies")? else { return Ok(Vec::new()) };
        table
            .iter()
            .map(|(name, item)| self.requirement(name.get_ref(), self.span(name.span()), item))
            .collect()
    }

    fn requirement(&self, name: &str, span: Span, item: &Item) -> Result<Requirement> {
        let exact =
            |version: &str| Some(version.to_owned()).filter(|_| !["", "*", "latest"].contains(&version));
        let table = match item.get_ref() {
            DeValue::Table(table) => table,
            DeValue::String(version) => {
                let source = Source::Remote { repository: name.to_owned(), reference: exact(version) };
                return Ok(Requirement {
                    name: name.to_owned(),
                    source,
                    version: exact(version),
                    package: None,
                    span,
                });
            }
            _ => return Err(self.mismatch(item, name, "a version in quotes, or a table")),
        };
        // The later keys of each list are the lock file's.
        let first = |keys: &[&str]| keys.iter().find_map(|key| self.text(table, key).transpose()).transpose();
        let version = first(&["version"])?.and_then(|version| exact(&version));
        let package = first(&["package"])?;
        let source = match first(&["path"])? {
            Some(path) => Source::Path(self.folder.join(path)),
            None => {
                let address = first(&["oci", "git", "repo", "url"])?;
                let reference = first(&["tag", "commit", "branch", "oci_tag", "git_tag"])?;
                let repository = address.as_deref().map(last_segment).or(package.as_deref()).unwrap_or(name);
                Source::Remote { repository: repository.to_owned(), reference: reference.or(version.clone()) }
            }
        };
        Ok(Requirement { name: name.to_owned(), source, version, package, span })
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

fn last_segment(address: &str) -> &str {
    let address = address.split('?').next().unwrap_or(address).trim_end_matches('/');
    address.rsplit(['/', ':']).next().unwrap_or(address).trim_end_matches(".git")
}
