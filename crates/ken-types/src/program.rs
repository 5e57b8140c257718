//! A program: the main package and every package that it imports.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, Files, SourceFile, SourceMap, Span, Str};
use ken_syntax::ast;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::load::SharedSyntax;

/// What to load. All paths are virtual.
///
/// Later releases may add fields, so end a literal with `..Project::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    /// The module's folder, from which absolute imports start.
    pub root: String,
    /// The folder from which a program's relative file paths start.
    pub work_dir: String,
    /// The files of the main package, in order.
    pub entries: Vec<String>,
    /// The roots of other modules that hold entries. An entry's absolute imports start from its own.
    pub entry_roots: Vec<String>,
    pub dependencies: Vec<Dependency>,
    pub missing: Vec<MissingDependency>,
    /// Changes to the main package, as `-O` takes them.
    pub overrides: Vec<String>,
    /// Keeps the imported files parsed for later programs with the same source map. It is for ken's own commands, and
    /// says nothing about the result.
    #[doc(hidden)]
    #[serde(skip)]
    pub shares_imports: bool,
}

/// A dependency that is declared but not installed. It is a fault only once something imports it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingDependency {
    /// The dependency's name, as imports spell it.
    pub name: String,
    /// Where the host looked, and what to do.
    pub hints: Vec<String>,
}

/// A module that imports can name, and the folder that holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    /// The dependency's name, as imports spell it.
    pub name: String,
    pub root: String,
}

/// A loaded KCL program: its packages, with the files and sources that they came from.
pub struct Program {
    pub project: Project,
    pub files: Rc<dyn Files>,
    pub sources: Arc<SourceMap>,
    /// Indexed by [`PackageId`].
    pub packages: Vec<Package>,
    /// The warnings from parsing the main package and applying the overrides.
    pub warnings: Vec<ken_source::Diagnostic>,
}

/// The position of a package in [`Program::packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageId(pub u32);

impl PackageId {
    /// The package of the entries.
    pub const MAIN: PackageId = PackageId(0);
}

/// The files of one package, with their definitions and imports.
pub struct Package {
    /// The dotted path, such as `k8s.api.apps.v1`, or `__main__`.
    pub name: Str,
    pub files: Vec<File>,
    pub definitions: Vec<Definition>,
    /// Indexes into `definitions`.
    pub definition_names: FxHashMap<Str, u32>,
    /// The imports of all its files, by the name that they bind. An import holds for the whole package.
    pub imports: FxHashMap<Str, Import>,
    /// Set for a part of a dependency that does not exist. Importing one is a fault only once it is used.
    pub(crate) absence: Option<Box<Diagnostic>>,
}

/// One parsed source file of a package.
pub struct File {
    pub path: String,
    pub source: Arc<SourceFile>,
    pub imports: Vec<Import>,
    /// The top-level statements, in order, without imports and definitions.
    pub statements: Vec<ast::Stmt>,
    /// Set if other programs may hold the same file.
    pub(crate) shared: Option<Rc<SharedSyntax>>,
}

/// One resolved `import`.
#[derive(Clone, Debug)]
pub struct Import {
    /// The name that the import binds.
    pub name: Str,
    pub target: ImportTarget,
    pub span: Span,
}

/// What an import leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ImportTarget {
    Package(PackageId),
    /// A system module, such as `regex`.
    System(Str),
}

/// A schema, mixin, protocol or rule. In an imported package it is parsed on first use.
pub struct Definition {
    pub name: Str,
    pub name_span: Span,
    /// Indexes its package's `files`.
    pub file: u32,
    /// From the first decorator to the end of the body.
    pub span: Span,
    pub(crate) syntax: OnceCell<Rc<ast::SchemaDef>>,
}

impl Package {
    /// The files that have statements, or a definition that was needed. Of a large library, that is a few.
    pub fn files_in_use(&self) -> impl Iterator<Item = &File> {
        let needed = self.definitions.iter().filter(|definition| definition.syntax.get().is_some());
        let needed: FxHashSet<_> = needed.map(|definition| definition.file as usize).collect();
        let files = self.files.iter().enumerate();
        files
            .filter(move |(index, file)| !file.statements.is_empty() || needed.contains(index))
            .map(|(_, file)| file)
    }
}

impl Program {
    /// The package with this id.
    pub fn package(&self, id: PackageId) -> &Package {
        &self.packages[id.0 as usize]
    }

    /// The syntax tree of one of a package's `definitions`.
    pub fn definition(&self, package: PackageId, index: u32) -> Result<Rc<ast::SchemaDef>, Box<Diagnostic>> {
        self.parse_definition(package, index).map_err(|errors| {
            let unexplained =
                || Diagnostic::error(ken_syntax::codes::SYNTAX, "this definition cannot be parsed");
            Box::new(errors.into_iter().next().unwrap_or_else(unexplained))
        })
    }

    pub(crate) fn parse_definition(
        &self,
        package: PackageId,
        index: u32,
    ) -> Result<Rc<ast::SchemaDef>, Vec<Diagnostic>> {
        let package = self.package(package);
        let definition = &package.definitions[index as usize];
        if let Some(syntax) = definition.syntax.get() {
            return Ok(Rc::clone(syntax));
        }
        let file = &package.files[definition.file as usize];
        let syntax = match &file.shared {
            Some(shared) => shared.definition(&file.source, definition.span)?,
            None => ken_syntax::parse_definition(&file.source, definition.span)?,
        };
        Ok(Rc::clone(definition.syntax.get_or_init(|| syntax)))
    }

    /// Sorts `diagnostics` by their places, with the files in the order in which this program loaded them. The offsets
    /// of shared files do not tell that order, since another program may have loaded them first.
    pub(crate) fn sort_by_place(&self, diagnostics: &mut [Diagnostic]) {
        if diagnostics.len() < 2 {
            return;
        }
        let files = self.packages.iter().flat_map(|package| &package.files);
        let shared = files.filter(|file| file.shared.is_some());
        let ranks: FxHashMap<u32, usize> = shared.map(|file| file.source.base()).zip(0..).collect();
        diagnostics.sort_by_cached_key(|diagnostic| {
            let file = self.sources.file_at(diagnostic.span().start);
            (file.and_then(|file| ranks.get(&file.base()).copied()), diagnostic.span())
        });
    }
}
