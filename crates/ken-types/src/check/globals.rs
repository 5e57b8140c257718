//! A package's top-level names.

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{self, ExprKind, Name, Stmt, StmtKind};
use rustc_hash::FxHashMap;

use super::scope::Variable;
use super::{Checker, Depth, Task};
use crate::ty::{SchemaId, Signature, Ty};
use crate::{Package, PackageId, codes};

#[derive(Default)]
pub(super) struct Globals<'p> {
    pub variables: FxHashMap<Str, Global<'p>>,
    pub aliases: FxHashMap<Str, Alias<'p>>,
    is_checked: bool,
}

pub(super) struct Global<'p> {
    /// The name in its first assignment.
    pub span: Span,
    pub assignments: usize,
    annotation: Option<&'p ast::Type>,
    /// The variable's value, if that is a lambda and is never replaced. Calls above it are held to its parameters.
    lambda: Option<&'p ast::Lambda>,
    /// The schema in the last of its `name: Schema {...}` blocks.
    pub last_schema: Option<&'p ast::DottedName>,
    /// What is known without looking at a value.
    ahead: Option<Variable>,
    /// Set once the first assignment is checked.
    pub assigned: Option<Variable>,
}

pub(super) struct Alias<'p> {
    pub span: Span,
    pub state: AliasState<'p>,
}

#[derive(Clone, Copy)]
pub(super) enum AliasState<'p> {
    Written(&'p ast::Type),
    Resolving,
    Resolved(Ty),
}

impl<'p> Checker<'p> {
    pub(super) fn globals(&mut self, id: PackageId) -> &mut Globals<'p> {
        self.globals[id.0 as usize].get_or_insert_with(|| {
            let package = self.program.package(id);
            let mut declarer = Declarer {
                package,
                globals: Globals::default(),
                changes: Vec::new(),
                errors: &mut self.diagnostics,
            };
            declarer.declare_package();
            declarer.globals
        })
    }

    /// Checks a package's statements, unless that is done or under way.
    pub(super) fn check_package(&mut self, id: PackageId) {
        if std::mem::replace(&mut self.globals(id).is_checked, true) {
            return;
        }
        let package = self.program.package(id);
        self.diagnostics.extend(package.absence.as_deref().cloned());
        let done = self.in_package(id, |this| {
            for file in &package.files {
                this.statements(&file.statements);
            }
        });
        if done.is_none() {
            self.globals(id).is_checked = false;
            self.tasks.push_back(Task::Package(id));
        } else if id == PackageId::MAIN || self.depth == Depth::Everything {
            for index in 0..package.definitions.len() as u32 {
                self.shape(SchemaId { package: id, index });
            }
        }
    }

    /// A variable as a read at `reader` sees it. Above its first assignment only its annotation is known.
    pub(super) fn global(&mut self, package: PackageId, name: &str, reader: Span) -> Option<Variable> {
        let is_foreign = package != self.scope.package;
        let global = self.globals(package).variables.get(name)?;
        match global.assigned {
            Some(variable) if is_foreign || reader.start >= global.span.start => Some(variable),
            _ => self.global_ahead(package, name),
        }
    }

    /// What a call knows of a top-level lambda that is defined further down: its parameters.
    pub(super) fn lambda_below(&mut self, name: &str) -> Ty {
        let package = self.scope.package;
        let is_hidden = self.scope.local(name).is_some()
            || self
                .scope
                .schema
                .is_some_and(|id| self.lineage(id).is_open || self.member(id, name).is_some());
        let global = self.globals(package).variables.get(name);
        if is_hidden {
            return Ty::ANY;
        }
        let Some(lambda) = global.and_then(|global| global.lambda) else { return Ty::ANY };
        let params = self.in_package(package, |this| this.parameters(&lambda.params));
        params.map_or(Ty::ANY, |params| self.types.function(Signature::new(params, Ty::ANY)))
    }

    pub(super) fn global_ahead(&mut self, package: PackageId, name: &str) -> Option<Variable> {
        let global = self.globals(package).variables.get(name)?;
        let span = global.span;
        let annotation = global.annotation;
        if global.ahead.is_some() {
            return global.ahead;
        }
        let ty = self.in_package(package, |this| this.resolve_or_any(annotation));
        let declared = annotation.map_or(Span::NONE, |annotation| annotation.span);
        let variable = Variable::new(ty.unwrap_or(Ty::ANY), declared, span);
        self.globals(package).variables.get_mut(name)?.ahead = Some(variable);
        Some(variable)
    }
}

/// Collects a package's names, and reports those that are given twice.
struct Declarer<'a, 'p> {
    package: &'p Package,
    globals: Globals<'p>,
    /// Later writes to public variables, and whether each is an update such as `|=`.
    changes: Vec<(&'p Name, bool)>,
    errors: &'a mut Vec<Diagnostic>,
}

impl<'p> Declarer<'_, 'p> {
    fn declare_package(&mut self) {
        let package = self.package;
        for import in package.files.iter().flat_map(|file| &file.imports) {
            if let Some(first) =
                package.imports.get(&import.name).filter(|first| first.target != import.target)
            {
                let hint = "an import holds for every file of its package: rename one with `as`";
                self.errors.push(defined_twice(&import.name, import.span, first.span).hint(hint));
            }
        }
        for definition in &package.definitions {
            if let Some(first) =
                self.fixed_name(&definition.name).filter(|first| *first != definition.name_span)
            {
                self.errors.push(defined_twice(&definition.name, definition.name_span, first));
            }
        }
        for file in &package.files {
            self.declare(&file.statements);
        }
        self.forbid_changes();
        for (name, alias) in &self.globals.aliases {
            if let Some(variable) = self.globals.variables.get(name)
                && !name.starts_with('_')
            {
                self.errors.push(defined_twice(name, variable.span, alias.span));
            }
        }
    }

    /// The import or definition that has this name.
    fn fixed_name(&self, name: &str) -> Option<Span> {
        let definition = || self.package.definition_names.get(name);
        let definition = || definition().map(|index| self.package.definitions[*index as usize].name_span);
        self.package.imports.get(name).map(|import| import.span).or_else(definition)
    }

    fn declare(&mut self, statements: &'p [Stmt]) {
        for statement in statements {
            match &statement.kind {
                StmtKind::Assign { targets, ty, value } => {
                    for target in targets {
                        self.note_change(&target.name, false);
                        let global = self.assign(&target.name);
                        if target.path.is_empty() {
                            global.annotation = global.annotation.or(ty.as_ref());
                            if let (ExprKind::Lambda(lambda), 1) = (&value.kind, global.assignments) {
                                global.lambda = Some(lambda);
                            }
                        }
                    }
                }
                StmtKind::Unify { target, value } => {
                    let global = self.assign(target);
                    if let ExprKind::Instance(instance) = &value.kind {
                        global.last_schema = Some(&instance.schema);
                    }
                }
                StmtKind::Update { target, .. } => self.note_change(&target.name, true),
                StmtKind::TypeAlias { name, ty } => self.alias(name, ty),
                StmtKind::If(choice) => {
                    choice.branches.iter().for_each(|branch| self.declare(&branch.body));
                    self.declare(&choice.otherwise);
                }
                _ => {}
            }
        }
    }

    fn assign(&mut self, name: &Name) -> &mut Global<'p> {
        if let Some(first) = self.fixed_name(&name.text) {
            self.errors.push(defined_twice(&name.text, name.span, first));
        }
        let global = self.globals.variables.entry(name.text.clone()).or_insert(Global {
            span: name.span,
            assignments: 0,
            annotation: None,
            lambda: None,
            last_schema: None,
            ahead: None,
            assigned: None,
        });
        global.assignments += 1;
        global.lambda = None;
        global
    }

    fn note_change(&mut self, name: &'p Name, is_update: bool) {
        if !name.text.starts_with('_') && self.globals.variables.contains_key(&name.text) {
            self.changes.push((name, is_update));
        }
    }

    /// A variable that is built from `name: Schema {...}` blocks is open until the last, and to updates after it.
    fn forbid_changes(&mut self) {
        for (name, is_update) in &self.changes {
            let Some(global) = self.globals.variables.get(&name.text) else { continue };
            if !global.last_schema.is_some_and(|last| *is_update || last.span > name.span) {
                self.errors.push(immutable(name, global.span));
            }
        }
    }

    fn alias(&mut self, name: &Name, ty: &'p ast::Type) {
        if ["any", "bool", "float", "int", "str"].contains(&name.text.as_str()) {
            let message = format!("`{}` is a built-in type, so an alias cannot have that name", name.text);
            self.errors.push(Diagnostic::error(codes::DUPLICATE_NAME, message).at(name.span, "rename this"));
        } else if let Some(first) = self.fixed_name(&name.text) {
            self.errors.push(defined_twice(&name.text, name.span, first));
        }
        // Reference KCL lets an alias be given again, with a meaning that depends on where it is used.
        let alias = self.globals.aliases.entry(name.text.clone());
        alias
            .and_modify(|alias| alias.state = AliasState::Resolved(Ty::ANY))
            .or_insert(Alias { span: name.span, state: AliasState::Written(ty) });
    }
}

fn defined_twice(name: &str, again: Span, first: Span) -> Diagnostic {
    Diagnostic::error(codes::DUPLICATE_NAME, format!("`{name}` is defined twice"))
        .at(again, "defined here")
        .at(first, "and here")
}

pub(super) fn immutable(name: &Name, first: Span) -> Diagnostic {
    Diagnostic::error(codes::IMMUTABLE, format!("`{}` is public, so it can be assigned only once", name.text))
        .at(name.span, "changed here")
        .at(first, "first assigned here")
        .hint(format!("work on a private `_{0}`, which may change, and end with `{0} = _{0}`", name.text))
}
