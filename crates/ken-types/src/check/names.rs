//! What a name means.

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::Name;

use super::Checker;
use super::scope::Role;
use crate::ty::{Kind, SchemaId, Ty};
use crate::{ImportTarget, PackageId, codes, stdlib};

/// A name's type, and where it is defined.
pub(super) type Meaning = (Ty, Span);

impl Checker<'_> {
    pub(super) fn name(&mut self, name: &Str, span: Span) -> Ty {
        if self.is_at_cursor(span) {
            self.offer_names(span, Ty::ANY);
        }
        match self.look_up(name, span) {
            Some((ty, definition)) => self.mention(span, ty, definition),
            None => self.fail(self.unknown_name(name, span)),
        }
    }

    pub(super) fn look_up(&mut self, name: &Str, span: Span) -> Option<Meaning> {
        let Some(local) = self.scope.local(name) else { return self.beyond_locals(name, span) };
        let role = local.role;
        let variable = local.variable;
        // Whether an earlier key or an outer name wins is for the evaluator to say.
        let is_doubtful =
            role == Role::Sibling && (local.hides_another() || self.beyond_locals(name, span).is_some());
        if is_doubtful
            && self.notes.is_some()
            && let Some((ty, definition)) = self.beyond_locals(name, span)
        {
            self.mention(span, ty, definition);
        }
        let ty = match role {
            Role::Alias => self.alias_as_value(variable.ty),
            _ if is_doubtful => Ty::ANY,
            _ => variable.ty,
        };
        Some((ty, variable.span))
    }

    pub(super) fn beyond_locals(&mut self, name: &Str, span: Span) -> Option<Meaning> {
        let schema = self.scope.schema;
        if let Some(found) = schema.and_then(|id| self.member(id, name)) {
            return Some(found);
        }
        if let Some(found) = self.top_level(self.scope.package, name, span) {
            return Some(found);
        }
        if let Some((target, span)) = self.use_import(name) {
            return Some((self.types.make(Kind::Module(target)), span));
        }
        // A mixin or a rule may read any attribute of its host, even one that is named like a built-in.
        if schema.is_some_and(|id| self.lineage(id).is_open) {
            return Some((Ty::ANY, Span::NONE));
        }
        self.declared(&stdlib::BUILTINS, name, span).map(|ty| (ty, Span::NONE))
    }

    /// A package's variable, definition or alias.
    pub(super) fn top_level(&mut self, package: PackageId, name: &str, reader: Span) -> Option<Meaning> {
        if let Some(variable) = self.global(package, name, reader) {
            return Some((variable.ty, variable.span));
        }
        if let Some((id, span)) = self.definition_named(package, name) {
            return Some((self.types.make(Kind::Schema(id)), span));
        }
        let (ty, span) = self.alias(package, name)?;
        Some((self.alias_as_value(ty), span))
    }

    pub(super) fn definition_named(&self, package: PackageId, name: &str) -> Option<(SchemaId, Span)> {
        let names = self.program.package(package);
        let index = *names.definition_names.get(name)?;
        Some((SchemaId { package, index }, names.definitions[index as usize].name_span))
    }

    fn alias_as_value(&mut self, ty: Ty) -> Ty {
        match *self.types.kind(ty) {
            Kind::Instance(id) => self.types.make(Kind::Schema(id)),
            _ => Ty::ANY,
        }
    }

    /// The module that an import of this package calls `name`. Using a package is what gets it checked.
    pub(super) fn use_import(&mut self, name: &Str) -> Option<(ImportTarget, Span)> {
        let import = self.program.package(self.scope.package).imports.get(name)?;
        if self.scope.package == PackageId::MAIN {
            self.used_imports.insert(name.clone());
        }
        if let ImportTarget::Package(id) = import.target {
            self.check_package(id);
        }
        Some((import.target.clone(), import.span))
    }

    /// The type of `root` in `root.member`, where only a parameter or a loop variable hides an import.
    pub(super) fn name_before(&mut self, root: &Str, span: Span, member: &str) -> Ty {
        let is_hidden =
            self.scope.local(root).is_some_and(|local| matches!(local.role, Role::Parameter | Role::Loop));
        let import =
            if is_hidden { None } else { self.program.package(self.scope.package).imports.get(root) };
        if import.is_some_and(|import| self.module_has(&import.target, member))
            && let Some((target, definition)) = self.use_import(root)
        {
            let ty = self.types.make(Kind::Module(target));
            return self.mention(span, ty, definition);
        }
        self.name(root, span)
    }

    fn module_has(&mut self, module: &ImportTarget, name: &str) -> bool {
        match module {
            ImportTarget::System(module) => {
                stdlib::module(module).and_then(|module| module.declaration(name)).is_some()
            }
            ImportTarget::Package(id) => {
                self.definition_named(*id, name).is_some() || {
                    let globals = self.globals(*id);
                    globals.variables.contains_key(name) || globals.aliases.contains_key(name)
                }
            }
        }
    }

    pub(super) fn module_member(&mut self, module: &ImportTarget, name: &Name) -> Ty {
        let found = match module {
            ImportTarget::Package(id) => self.top_level(*id, &name.text, name.span),
            ImportTarget::System(module) => stdlib::module(module)
                .and_then(|module| self.declared(module, &name.text, name.span))
                .map(|ty| (ty, Span::NONE)),
        };
        self.exported(module, name, found)
    }

    /// Reports a member that a module lacks or keeps to itself.
    pub(super) fn exported(&mut self, module: &ImportTarget, name: &Name, found: Option<Meaning>) -> Ty {
        let module_name = match module {
            ImportTarget::Package(id) if self.program.package(*id).absence.is_some() => return Ty::ANY,
            ImportTarget::Package(id) => &self.program.package(*id).name,
            ImportTarget::System(name) => name,
        };
        // Libraries written for older KCL, such as konfig, share `__NAMES` among their packages.
        let is_shared = name.text.starts_with("__") && self.scope.package != PackageId::MAIN;
        match found {
            Some((_, definition)) if name.text.starts_with('_') && !is_shared => {
                let message = format!("`{}` is private to the package `{module_name}`", name.text);
                let error = Diagnostic::error(codes::PRIVATE_NAME, message)
                    .at(name.span, "used here")
                    .at(definition, "defined here")
                    .hint("only names without a leading `_` can be used from another package");
                self.fail(error)
            }
            Some((ty, definition)) => self.mention(name.span, ty, definition),
            None => {
                let message = format!("`{module_name}` has nothing called `{}`", name.text);
                let mut error = Diagnostic::error(codes::UNKNOWN_NAME, message).at(name.span, "not found");
                if self.may_suggest() {
                    error = error.suggest(&name.text, self.names_in(module));
                }
                self.fail(error)
            }
        }
    }

    /// The names that a module has. They are sorted, so that a suggestion does not depend on a hash map's order.
    pub(super) fn names_in(&self, module: &ImportTarget) -> Vec<&str> {
        let mut names: Vec<&str> = match module {
            ImportTarget::System(name) => stdlib::module(name)
                .iter()
                .flat_map(|module| module.declarations())
                .map(|declaration| declaration.name)
                .collect(),
            ImportTarget::Package(id) => {
                let globals = self.globals[id.0 as usize].iter();
                let globals =
                    globals.flat_map(|globals| globals.variables.keys().chain(globals.aliases.keys()));
                globals.chain(self.program.package(*id).definition_names.keys()).map(Str::as_str).collect()
            }
        };
        names.sort_unstable();
        names
    }

    pub(super) fn unknown_name(&self, name: &str, span: Span) -> Diagnostic {
        let error =
            Diagnostic::error(codes::UNKNOWN_NAME, format!("`{name}` is not defined")).at(span, "not found");
        if stdlib::module(name).is_some() {
            return error.hint(format!("to use the system module, add `import {name}`"));
        }
        let from_other_languages = match name {
            "true" => Some("True"),
            "false" => Some("False"),
            "null" | "nil" | "none" => Some("None"),
            "string" => Some("str"),
            "integer" => Some("int"),
            "boolean" => Some("bool"),
            _ => None,
        };
        if let Some(word) = from_other_languages {
            let mut error = error;
            error.suggestion = Some(word.to_owned());
            return error;
        }
        if !self.may_suggest() {
            return error;
        }
        let package = self.scope.package;
        let attributes = self.scope.schema.map(|id| self.known_attribute_names(id)).unwrap_or_default();
        let imports = self.program.package(package).files.iter().flat_map(|file| &file.imports);
        let near = self.scope.local_names().chain(&attributes).chain(imports.map(|import| &import.name));
        let far = self.names_in(&ImportTarget::Package(package));
        let builtins = stdlib::BUILTINS.declarations().map(|declaration| declaration.name);
        error.suggest(name, near.map(Str::as_str).chain(far).chain(builtins.map(|name| name as &str)))
    }
}
