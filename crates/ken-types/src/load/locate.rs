//! Where an import leads.
//!
//! A route is an import's path with `/` for its dots, as seen from the root of the importing module.

use ken_source::{Diagnostic, FileError, FileKind, Files, path};

use crate::{Project, codes, stdlib};

/// The module that a file belongs to, from whose root its absolute imports start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Home {
    Project,
    /// Indexes the project's `entry_roots`.
    Entry(usize),
    /// Indexes the project's `dependencies`.
    Dependency(usize),
}

/// A package on the disk: a folder, or a single file.
pub(super) struct Place {
    pub name: String,
    pub home: Home,
    pub path: String,
    kind: FileKind,
    /// Why there is no such package, if there is none.
    pub absence: Option<Box<Diagnostic>>,
}

pub(super) struct Locator<'a> {
    pub files: &'a dyn Files,
    pub project: &'a Project,
}

type Found<T> = Result<T, Box<Diagnostic>>;

impl Locator<'_> {
    fn root(&self, home: Home) -> &str {
        match home {
            Home::Project => &self.project.root,
            Home::Entry(index) => &self.project.entry_roots[index],
            Home::Dependency(index) => &self.project.dependencies[index].root,
        }
    }

    /// The innermost module that holds an entry.
    pub fn home_of(&self, file: &str) -> Home {
        // On a tie the last wins, so the project's own roots come last.
        let homes = (0..self.project.dependencies.len())
            .map(Home::Dependency)
            .chain((0..self.project.entry_roots.len()).map(Home::Entry))
            .chain([Home::Project]);
        let holders = homes.filter(|home| path::relative_to(file, self.root(*home)).is_some());
        holders.max_by_key(|home| self.root(*home).len()).unwrap_or(Home::Project)
    }

    /// The route of a relative import. For an entry that lies outside its module it is a whole path.
    pub fn route(&self, folder: &str, home: Home, levels_up: usize, parts: &[&str]) -> Found<String> {
        let target = path::join(folder, &("../".repeat(levels_up) + &parts.join("/")));
        let Some(inside) = path::relative_to(folder, self.root(home)) else { return Ok(target) };
        let depth = inside.split('/').filter(|part| !part.is_empty()).count();
        match path::relative_to(&target, self.root(home)) {
            Some(route) if levels_up <= depth => Ok(route.to_owned()),
            _ => {
                let message = format!(
                    "`{}{}` leads above the module's root",
                    ".".repeat(levels_up + 1),
                    parts.join(".")
                );
                let hint = "the root is the nearest folder with a kcl.mod, or else the entry's own folder: \
                            add a kcl.mod higher up, or name the package as a dependency";
                Err(Box::new(Diagnostic::error(codes::UNKNOWN_PACKAGE, message).hint(hint)))
            }
        }
    }

    /// The package that `route` leads to from the module `home`.
    pub fn find(&self, home: Home, route: &str) -> Found<Place> {
        let (first, rest) = route.split_once('/').unwrap_or((route, ""));
        let dependency = self.project.dependencies.iter().position(|dependency| dependency.name == first);
        match (self.look(home, route)?, dependency.map(Home::Dependency)) {
            (Some(own), None) => Ok(self.widen(own)),
            (Some(own), Some(_)) => {
                let message = format!(
                    "`{}` could be {} or a part of the dependency `{first}`",
                    route.replace('/', "."),
                    self.files.display_name(&own.path)
                );
                let hint = format!("rename or remove one of the two things called `{first}`");
                Err(Box::new(Diagnostic::error(codes::AMBIGUOUS_IMPORT, message).hint(hint)))
            }
            (None, Some(other)) => Ok(self.look(other, rest)?.unwrap_or_else(|| Place {
                name: self.name(other, rest),
                home: other,
                path: path::join(self.root(other), rest),
                kind: FileKind::Folder,
                absence: Some(self.missing(route, other, rest)),
            })),
            (None, None) => {
                Err(self.not_installed(first).unwrap_or_else(|| self.missing(route, home, route)))
            }
        }
    }

    /// The package at `route`, if there is one. A folder hides a file of the same name.
    fn look(&self, home: Home, route: &str) -> Found<Option<Place>> {
        let folder = path::join(self.root(home), route);
        let file = format!("{folder}.k");
        for (path, kind) in [(folder, FileKind::Folder), (file, FileKind::File)] {
            match self.files.kind(&path) {
                Ok(found) if found == kind => {
                    return Ok(Some(Place { name: self.name(home, route), home, path, kind, absence: None }));
                }
                Ok(_) | Err(FileError::NotFound) => {}
                Err(error) => return Err(Box::new(self.unreadable(&path, &error))),
            }
        }
        Ok(None)
    }

    fn name(&self, home: Home, route: &str) -> String {
        let dotted = route.trim_start_matches('/').replace('/', ".");
        match home {
            Home::Project | Home::Entry(_) => dotted,
            Home::Dependency(index) if dotted.is_empty() => self.project.dependencies[index].name.clone(),
            Home::Dependency(index) => format!("{}.{dotted}", self.project.dependencies[index].name),
        }
    }

    /// Below the project's root, a folder and its only source file are one package.
    fn widen(&self, place: Place) -> Place {
        let folder = path::parent(&place.path);
        let alone = || {
            let entries = self
                .files
                .list_where(folder, &|entry| entry.kind == FileKind::File && is_source(&entry.name));
            let mut sources = entries.iter().flatten();
            sources
                .next()
                .is_some_and(|only| only.name == path::file_name(&place.path) && !is_private(&only.name))
                && sources.next().is_none()
        };
        match place.name.rsplit_once('.') {
            Some((name, _)) if place.home == Home::Project && place.kind == FileKind::File && alone() => {
                Place { name: name.to_owned(), path: folder.to_owned(), kind: FileKind::Folder, ..place }
            }
            _ => place,
        }
    }

    /// The source files of a package.
    pub fn files_of(&self, place: &Place) -> Found<Vec<String>> {
        if place.kind == FileKind::File {
            return Ok(vec![place.path.clone()]);
        }
        let sources = self.files.list_where(&place.path, &|entry| {
            entry.kind == FileKind::File && is_source(&entry.name) && !is_private(&entry.name)
        });
        let sources = sources.map_err(|error| self.unreadable(&place.path, &error))?;
        let folder = place.path.trim_end_matches('/');
        Ok(sources.iter().map(|entry| [folder, "/", &entry.name].concat()).collect())
    }

    /// The error for a path that cannot be read.
    pub fn unreadable(&self, path: &str, error: &FileError) -> Diagnostic {
        let message = format!("cannot read {}: {error}", self.files.display_name(path));
        Diagnostic::error(codes::CANNOT_READ, message)
    }

    fn not_installed(&self, name: &str) -> Option<Box<Diagnostic>> {
        let missing = self.project.missing.iter().find(|missing| missing.name == name)?;
        let error =
            Diagnostic::error(codes::UNKNOWN_PACKAGE, format!("the package `{name}` is not installed"));
        Some(Box::new(missing.hints.iter().fold(error, Diagnostic::hint)))
    }

    /// Says that `route` leads nowhere. `inner` is the part of it that was sought in `home`.
    fn missing(&self, route: &str, home: Home, inner: &str) -> Box<Diagnostic> {
        let dotted = route.trim_start_matches('/').replace('/', ".");
        let sought = self.files.display_name(&path::join(self.root(home), inner));
        let mut error =
            Diagnostic::error(codes::UNKNOWN_PACKAGE, format!("cannot find the package `{dotted}`"))
                .hint(format!("there is no folder {sought} and no file {sought}.k"));
        let mut folder = self.root(home).to_owned();
        for (depth, part) in inner.split('/').enumerate() {
            let next = path::join(&folder, part);
            if self.files.kind(&next) == Ok(FileKind::Folder) {
                folder = next;
                continue;
            }
            let entries = self.files.list(&folder).unwrap_or_default();
            let mut names: Vec<&str> = entries
                .iter()
                .filter_map(|entry| match entry.kind {
                    FileKind::Folder => Some(entry.name.as_str()),
                    FileKind::File => entry.name.strip_suffix(".k"),
                })
                .collect();
            if depth == 0 && inner == route {
                names.extend(self.project.dependencies.iter().map(|dependency| dependency.name.as_str()));
                names.extend(stdlib::modules().map(|module| module.name));
                error = error.hint(format!(
                    "if `{part}` is a dependency, add it to kcl.mod or pass `-E {part}=FOLDER`"
                ));
            }
            return Box::new(error.suggest(part, names));
        }
        Box::new(error)
    }
}

fn is_source(name: &str) -> bool {
    name.ends_with(".k") && !name.ends_with("_test.k")
}

fn is_private(name: &str) -> bool {
    name.starts_with('_')
}
