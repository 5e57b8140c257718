//! Reads the main package and, one import after another, every package that it leads to.

mod cycles;
mod locate;
mod shared;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, Files, SourceMap, Span, Str, path};
use ken_syntax::ast::{self, StmtKind};
use rustc_hash::{FxHashMap, FxHashSet};

use self::locate::{Home, Locator, Place};
use self::shared::SharedSources;
pub(crate) use self::shared::SharedSyntax;
use crate::{Definition, File, Import, ImportTarget, Package, PackageId, Program, Project, codes, stdlib};

impl Program {
    /// Loads the project's entries and all that they import. The entries are parsed whole. Of an imported
    /// package only the top-level statements are, and its definitions wait for [`Program::definition`].
    pub fn load(
        files: Rc<dyn Files>,
        sources: Arc<SourceMap>,
        project: Project,
    ) -> Result<Program, Vec<Diagnostic>> {
        let (program, errors) = Program::load_despite_errors(files, sources, project);
        if errors.is_empty() { Ok(program) } else { Err(errors) }
    }

    /// As much of the program as can be loaded, for an editor. Imports that lead nowhere are left out.
    pub fn load_despite_errors(
        files: Rc<dyn Files>,
        sources: Arc<SourceMap>,
        project: Project,
    ) -> (Program, Vec<Diagnostic>) {
        let mut loader = Loader {
            locator: Locator { files: &*files, project: &project },
            sources: &sources,
            shared: SharedSources::default(),
            places: Vec::new(),
            by_path: FxHashMap::default(),
            by_import: FxHashMap::default(),
            errors: Vec::new(),
        };
        let mut packages = vec![loader.main_package()];
        while let Some(place) = loader.places.get(packages.len() - 1).cloned() {
            packages.push(loader.imported_package(&place));
        }
        let (mut errors, warnings): (Vec<_>, _) = loader.errors.into_iter().partition(Diagnostic::is_error);
        errors.extend(cycles::first_cycle(&packages));
        (Program { project, files, sources, packages, warnings }, errors)
    }
}

struct Loader<'a> {
    locator: Locator<'a>,
    sources: &'a Arc<SourceMap>,
    shared: SharedSources,
    /// Every package but the main one, in the order of their ids. Those at the end are not read yet.
    places: Vec<Rc<Place>>,
    by_path: FxHashMap<String, PackageId>,
    /// Hundreds of generated files repeat one import, and each search asks the disk.
    by_import: FxHashMap<(Home, String), PackageId>,
    errors: Vec<Diagnostic>,
}

impl Loader<'_> {
    fn main_package(&mut self) -> Package {
        let mut package = Package::new("__main__");
        let mut seen = FxHashSet::default();
        for entry in self.locator.project.entries.iter().filter(|entry| seen.insert(*entry)) {
            self.add_file(&mut package, entry, self.locator.home_of(entry), true);
        }
        let declared: Vec<Str> =
            package.imports.keys().chain(package.definition_names.keys()).cloned().collect();
        let mut bodies: Vec<_> = package.files.iter_mut().map(|file| &mut file.statements).collect();
        let overrides = &self.locator.project.overrides;
        self.errors.extend(ken_syntax::apply_overrides(&mut bodies, &declared, overrides, self.sources));
        package
    }

    fn imported_package(&mut self, place: &Place) -> Package {
        let mut package = Package::new(&place.name);
        if place.absence.is_some() {
            return Package { absence: place.absence.clone(), ..package };
        }
        match self.locator.files_of(place) {
            Ok(paths) => paths.iter().for_each(|path| self.add_file(&mut package, path, place.home, false)),
            Err(error) => self.errors.push(*error),
        }
        package
    }

    fn add_file(&mut self, package: &mut Package, path: &str, home: Home, whole: bool) {
        let files = self.locator.files;
        let is_shared = !whole && self.locator.project.shares_imports;
        let source = match files.read(path) {
            Ok(content) if is_shared => {
                let previous = package.files.last().map(|file| &*file.source);
                let name = files.display_name(path);
                self.shared.add(self.sources, name, content, previous).map_err(Diagnostic::from)
            }
            Ok(content) => self.sources.add(files.display_name(path), content).map_err(Diagnostic::from),
            Err(error) => Err(self.locator.unreadable(path, &error)),
        };
        let source = match source {
            Ok(source) => source,
            Err(error) => return self.errors.push(error),
        };
        let shared = is_shared.then(|| SharedSyntax::of(&source, self.sources));
        let body = if whole {
            let parsed = ken_syntax::parse(&source);
            self.errors.extend(blame_format(path, parsed.errors).into_iter().chain(parsed.warnings));
            parsed.module.body
        } else {
            let outline = match &shared {
                Some(shared) => shared.outline.clone(),
                None => ken_syntax::outline(&source),
            };
            self.errors.extend(outline.errors);
            for (name, span) in outline.definitions {
                package.define(name, span, OnceCell::new());
            }
            outline.statements
        };
        let mut file =
            File { path: path.to_owned(), source, imports: Vec::new(), statements: Vec::new(), shared };
        for statement in body {
            match statement.kind {
                StmtKind::Schema(schema) => {
                    package.define(schema.name.clone(), statement.span, OnceCell::from(schema));
                }
                StmtKind::Import(import) => match self.import(&import, statement.span, path, home) {
                    Ok(import) => file.imports.push(import),
                    Err(error) => self.errors.push((*error).at(statement.span, "imported here")),
                },
                _ => file.statements.push(statement),
            }
        }
        for import in &file.imports {
            package.imports.entry(import.name.clone()).or_insert_with(|| import.clone());
        }
        package.files.push(file);
    }

    fn import(
        &mut self,
        import: &ast::Import,
        span: Span,
        file: &str,
        home: Home,
    ) -> Result<Import, Box<Diagnostic>> {
        let parts: Vec<&str> = import.path.parts.iter().map(|part| part.text.as_str()).collect();
        let name = import.alias.as_ref().or(import.path.parts.last());
        let name = name.map(|name| name.text.clone()).unwrap_or_default();
        let route = match import.leading_dots {
            0 => parts.join("/"),
            dots => self.locator.route(path::parent(file), home, dots - 1, &parts)?,
        };
        if stdlib::module(&route).is_some() {
            return Ok(Import { name, target: ImportTarget::System(Str::from(route)), span });
        }
        if route.starts_with("kcl_plugin/") {
            let message = format!("`{}` is a plugin, and ken runs only pure programs", parts.join("."));
            let hint = "a plugin can reach anything, so the output would depend on more than the files and \
                        the arguments: run it before ken, and pass its result with `-D name=value`";
            return Err(Box::new(Diagnostic::error(codes::IMPURE, message).hint(hint)));
        }
        let key = (home, route);
        let id = match self.by_import.get(&key) {
            Some(id) => *id,
            None => {
                let mut place = self.locator.find(home, &key.1)?;
                place.absence = place.absence.map(|error| Box::new(error.at(span, "imported here")));
                let id = self.register(place);
                self.by_import.insert(key, id);
                id
            }
        };
        Ok(Import { name, target: ImportTarget::Package(id), span })
    }

    fn register(&mut self, place: Place) -> PackageId {
        *self.by_path.entry(place.path.clone()).or_insert_with(|| {
            self.places.push(Rc::new(place));
            PackageId(self.places.len() as u32)
        })
    }
}

/// Explains the syntax errors of a data file that was named as a program. It has an error on most lines, and none
/// says why.
fn blame_format(path: &str, mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if ken_source::path::is_yaml_or_json(path) {
        errors.truncate(1);
        let hint =
            "this file is read as KCL: `ken vet` validates YAML or JSON, and `ken import` turns it into KCL";
        errors.iter_mut().for_each(|error| error.hints = vec![hint.to_owned()]);
    }
    errors
}

impl Package {
    fn new(name: &str) -> Package {
        Package {
            name: Str::from(name),
            files: Vec::new(),
            definitions: Vec::new(),
            definition_names: FxHashMap::default(),
            imports: FxHashMap::default(),
            absence: None,
        }
    }

    /// Adds a definition of the file that is being read. A repeated name is the checker's to report, since
    /// a package that is imported and never used may hold one.
    fn define(&mut self, name: ast::Name, span: Span, syntax: OnceCell<Rc<ast::SchemaDef>>) {
        self.definition_names.entry(name.text.clone()).or_insert(self.definitions.len() as u32);
        let file = self.files.len() as u32;
        self.definitions.push(Definition { name: name.text, name_span: name.span, file, span, syntax });
    }
}
