//! Writing to variables, attributes and their parts.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{self, BinaryOp, Expr, ExprKind, Name, Target};

use super::annotation::dotted;
use super::globals::immutable;
use super::scope::{Role, Step, Variable};
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Kind, Ty};

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        targets: &[Target],
        annotation: Option<&ast::Type>,
        value: &Expr,
    ) -> Ty {
        let source = match targets {
            [_] => Source::Expr(value),
            _ => Source::Checked(self.infer(value, Want::ANY), value.span),
        };
        let mut found = Ty::ANY;
        for target in targets {
            found = if target.path.is_empty() {
                self.assign_name(&target.name, annotation, source)
            } else if is_simple(target) {
                let root = self.written_root(target);
                let want = self.place_in(root, target);
                self.store(source, want, target)
            } else {
                let found = self.store(source, Want::ANY, target);
                self.store_deep(target, value.span, |_, _| found);
                found
            };
        }
        found
    }

    pub(super) fn assign_name(
        &mut self,
        name: &Name,
        annotation: Option<&ast::Type>,
        source: Source<'_>,
    ) -> Ty {
        let earlier = self.assignable(name);
        let written = annotation.map(|ty| Variable::new(self.resolve(ty), ty.span, name.span));
        if let (Some(earlier), Some(written)) = (earlier, written) {
            self.check_same_annotation(name, earlier, written);
        }
        let known = written.or(earlier);
        let is_new_local = earlier.is_none() && !self.scope.is_top_level();
        if is_new_local {
            // The value may mention the name: a lambda may call itself.
            self.scope.bind_inferred(name, Role::Assigned, known.map_or(Ty::ANY, |variable| variable.ty));
        }
        let target = Target { name: name.clone(), path: Vec::new(), span: name.span };
        let found = match known {
            Some(variable) if variable.declared.is_none() => self.reassign(source, variable, &target),
            Some(variable) => self.store(source, Want::new(variable.bound, variable.declared), &target),
            None => self.store(source, Want::ANY, &target),
        };
        if is_new_local {
            self.mention_outer(name);
        }
        let found = self.refuse_module(found, name);
        let variable = match known {
            Some(variable) if variable.declared.is_none() => {
                Variable { ty: self.changed(variable.ty), ..variable }
            }
            Some(variable) => {
                Variable { span: earlier.map_or(name.span, |earlier| earlier.span), ..variable }
            }
            None => Variable::new(self.types.widen(found), Span::NONE, name.span),
        };
        self.mention(name.span, variable.ty, variable.span);
        self.remember(name, variable);
        found
    }

    fn refuse_module(&mut self, found: Ty, name: &Name) -> Ty {
        if !matches!(self.types.kind(found), Kind::Module(_)) {
            return found;
        }
        let error =
            Diagnostic::error(codes::TYPE_MISMATCH, "a module is not a value, so no variable can hold one");
        self.fail(
            error.at(name.span, "assigned here").hint("to give it another name, write `import ... as name`"),
        )
    }

    /// The variable that `name = ...` changes, unless that makes a new one.
    fn assignable(&mut self, name: &Name) -> Option<Variable> {
        if self.scope.is_top_level() {
            let package = self.scope.package;
            let assigned = self.globals(package).variables.get(&name.text)?.assigned;
            return assigned.or_else(|| {
                self.global_ahead(package, &name.text).filter(|global| !global.declared.is_none())
            });
        }
        if let Some(local) = self.scope.own_local(&name.text) {
            return Some(local.variable);
        }
        if self.scope.lambda.is_some() {
            return None;
        }
        let schema = self.scope.schema?;
        let attribute = self.lineage(schema).attribute(&name.text)?;
        Some(Variable::new(attribute.want.ty, attribute.want.declared, attribute.span))
    }

    fn remember(&mut self, name: &Name, variable: Variable) {
        if let Some(local) = self.scope.local_mut(&name.text) {
            local.variable = variable;
        } else if self.scope.is_top_level()
            && let Some(global) = self.globals(self.scope.package).variables.get_mut(&name.text)
        {
            global.assigned = Some(variable);
        }
    }

    fn check_same_annotation(&mut self, name: &Name, earlier: Variable, written: Variable) {
        let may_narrow = !self.scope.is_top_level();
        let is_same = self.narrows(written.bound, earlier.bound)
            && (may_narrow || self.narrows(earlier.bound, written.bound));
        if earlier.declared.is_none() || is_same || (may_narrow && written.bound == Ty::ANY) {
            return;
        }
        let before = self.show(earlier.bound);
        let now = self.show(written.bound);
        let message = format!("the type of `{}` cannot change from {before} to {now}", name.text);
        let error = Diagnostic::error(codes::TYPE_MISMATCH, message)
            .at(written.declared, "declared again here")
            .at(earlier.declared, "first declared here");
        self.report(error.with_mismatch(before, now));
    }

    /// The type of a value after a change. A changed dict may have other keys than it began with.
    fn changed(&mut self, ty: Ty) -> Ty {
        match *self.types.kind(ty) {
            Kind::Record(_) => Ty::OPEN_DICT,
            Kind::List(item) => {
                let item = self.changed(item);
                self.types.make(Kind::List(item))
            }
            _ => ty,
        }
    }

    /// Checks a new value for `variable`. Without an annotation, a variable keeps the type of its first value.
    fn reassign(&mut self, source: Source<'_>, variable: Variable, target: &Target) -> Ty {
        let is_instance = matches!(self.types.kind(variable.bound), Kind::Instance(_));
        let hint = if is_instance { Want::new(variable.bound, Span::NONE) } else { Want::ANY };
        let found = self.store(source, hint, target);
        if self.fits(found, variable.bound) {
            return found;
        }
        let before = self.show(variable.bound);
        let now = self.show_found(found);
        let name = &target.name.text;
        let error = Diagnostic::error(
            codes::TYPE_MISMATCH,
            format!("`{name}` holds {before}, and cannot become {now}"),
        )
        .at(target.span, format!("given {now} here"))
        .at(variable.span, "it takes its type from this first value")
        .with_mismatch(before, now)
        .hint(format!("to allow both, declare the first as `{name}: any = ...`"));
        self.fail(error)
    }

    fn store(&mut self, source: Source<'_>, want: Want, target: &Target) -> Ty {
        let steps = target.path.iter().map(|step| match step {
            ast::Step::Field(name) => Step::Key(name.text.clone()),
            ast::Step::Index(_) => Step::Each,
        });
        self.scope.path = std::iter::once(Step::Key(target.name.text.clone())).chain(steps).collect();
        let found = match source {
            Source::Expr(value) => self.require(value, want, target.span),
            Source::Checked(found, _) if self.fits(found, want.ty) => found,
            Source::Checked(found, span) => {
                let error = self.mismatch(codes::TYPE_MISMATCH, found, want, span);
                self.fail(self.with_site(error, target.span))
            }
        };
        self.scope.path.clear();
        found
    }

    /// A write that reference KCL does not check. `new` gives the value's type from that of the old value.
    fn store_deep(&mut self, target: &Target, value: Span, new: impl FnOnce(&mut Self, Ty) -> Ty) {
        let root = self.written_root(target);
        self.leniently(target.span.to(value), |this| {
            let want = this.place_in(root, target);
            let found = new(this, want.ty);
            this.store(Source::Checked(found, value), want, target);
        });
    }

    /// The type of `a` in `a.b[0] = ...`, which loses what was known of its keys.
    fn written_root(&mut self, target: &Target) -> Ty {
        let name = &target.name;
        let root = self.name(&name.text, name.span);
        let ty = self.changed(root);
        if let Some(local) = self.scope.local_mut(&name.text) {
            let role = local.role;
            if ty != root {
                local.variable = Variable::new(ty, Span::NONE, local.variable.span);
            }
            if role == Role::Parameter && self.scope.lambda.is_some() && self.gives_warnings() {
                self.report(parameter_write(target));
            }
        } else if ty != root
            && let Some(global) = self.globals(self.scope.package).variables.get_mut(&name.text)
        {
            global.assigned = Some(Variable::new(ty, Span::NONE, global.span));
        }
        if self.scope.schema.is_some()
            && self.program.package(self.scope.package).imports.contains_key(&name.text)
        {
            self.forbid_write_to_module(target);
        }

        ty
    }

    /// What `a.b[0] = ...` must be given, if `a` is of type `ty`.
    fn place_in(&mut self, mut ty: Ty, target: &Target) -> Want {
        for step in &target.path {
            let part = match step {
                ast::Step::Field(field) => self.select(ty, field),
                ast::Step::Index(index) => {
                    self.leniently(index.span, |this| this.index(ty, index, target.span))
                }
            };
            ty = self.changed(part);
        }
        Want::new(ty, Span::NONE)
    }

    /// In a schema, `pkg.a = 1` would seem to change the package.
    fn forbid_write_to_module(&mut self, target: &Target) {
        let is_attribute =
            self.scope.schema.is_some_and(|id| self.lineage(id).attribute(&target.name.text).is_some());
        if !is_attribute && self.scope.local(&target.name.text).is_none() {
            let message = format!("`{}` is an import, and cannot be changed", target.name.text);
            self.report(Diagnostic::error(codes::IMMUTABLE, message).at(target.span, "changed here"));
        }
    }

    pub(super) fn update(&mut self, target: &Target, op: BinaryOp, value: &Expr) {
        let name = &target.name;
        if !target.path.is_empty() {
            let right = self.infer(value, Want::ANY);
            let span = target.span.to(value.span);
            return self.store_deep(target, value.span, |this, left| this.binary(op, left, right, span));
        }
        let left = self.name(&name.text, name.span);
        let is_captured = self.scope.schema.is_none()
            && self.scope.lambda.is_some()
            && self.scope.local(&name.text).is_none();
        if is_captured
            && !name.text.starts_with('_')
            && let Some(variable) = self.global(self.scope.package, &name.text, name.span)
            && variable.span.start < name.span.start
        {
            self.report(immutable(name, variable.span));
        }
        let variable = self.assignable(name);
        // Only an attribute's final value is sure to be held to its type, and a union may add what a subschema has.
        let is_attribute = self.scope.schema.is_some() && self.scope.local(&name.text).is_none();
        let attribute = if is_attribute && op == BinaryOp::Add { variable } else { None };
        let hint =
            attribute.map_or(Want::ANY, |attribute| Want::new(attribute.bound, attribute.declared).as_hint());
        let right = self.infer(value, self.sharpened(hint, left, value));
        let found = self.binary(op, left, right, target.span.to(value.span));
        let source = Source::Checked(found, value.span);
        match variable {
            Some(variable) if variable.declared.is_none() => {
                self.reassign(source, variable, target);
                let ty = self.changed(variable.ty);
                self.remember(name, Variable { ty, ..variable });
            }
            Some(variable) => _ = self.store(source, Want::new(variable.bound, variable.declared), target),
            None => {}
        }
    }

    /// `name: Schema {...}`, which may be given several times to be merged.
    pub(super) fn unify(&mut self, name: &Name, value: &Expr) {
        let is_top_level = self.scope.is_top_level();
        let global = self.globals(self.scope.package).variables.get(&name.text).filter(|_| is_top_level);
        let is_alone = global.is_some_and(|global| global.assignments == 1);
        // The blocks are merged into one instance, of the last one's schema.
        if let (ExprKind::Instance(block), Some(last)) =
            (&value.kind, global.and_then(|global| global.last_schema))
            && dotted(&block.schema) != dotted(last)
        {
            self.named_type(&block.schema);
            self.aside(&block.config);
            return;
        }
        let outer = std::mem::replace(&mut self.scope.may_be_partial, !is_alone);
        let target = Target { name: name.clone(), path: Vec::new(), span: name.span };
        let found = self.store(Source::Expr(value), Want::ANY, &target);
        self.scope.may_be_partial = outer;
        let earlier = self.assignable(name);
        match earlier {
            Some(earlier) if earlier.ty == found || !earlier.declared.is_none() => {}
            Some(earlier) => self.remember(name, Variable::new(Ty::ANY, Span::NONE, earlier.span)),
            None if self.scope.is_top_level() => {
                self.remember(name, Variable::new(found, Span::NONE, name.span))
            }
            None => self.scope.bind_inferred(name, Role::Assigned, found),
        }
        self.mention(name.span, found, earlier.map_or(name.span, |earlier| earlier.span));
    }
}

/// The value of an assignment.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Expr(&'a Expr),
    Checked(Ty, Span),
}

/// `a.b` or `a[0]`.
fn is_simple(target: &Target) -> bool {
    matches!(
        &target.path[..],
        [ast::Step::Field(_) | ast::Step::Index(Expr { kind: ExprKind::Literal(_), .. })]
    )
}

fn parameter_write(target: &Target) -> Diagnostic {
    let name = &target.name.text;
    Diagnostic::warning(
        codes::PARAMETER_WRITE,
        format!("writing into `{name}` changes the caller's variable too"),
    )
    .at(target.span, "this writes into a parameter")
    .hint(format!("return a changed copy instead, as in `{name} | {{key = value}}`"))
}
