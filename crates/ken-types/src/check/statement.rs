//! Statements, at top level and in the bodies of schemas and lambdas.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{self, Stmt, StmtKind};

use super::assignment::Source;
use super::scope::Role;
use super::{Checker, Want};
use crate::codes;
use crate::ty::Ty;

impl Checker<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    /// Gives the type of the value that a lambda returns if it ends with this statement.
    pub(super) fn statement(&mut self, statement: &Stmt) -> Ty {
        match &statement.kind {
            StmtKind::Assign { targets, ty, value } => return self.assignment(targets, ty.as_ref(), value),
            StmtKind::Update { target, op, value } => self.update(target, *op, value),
            StmtKind::Unify { target, value } => self.unify(target, value),
            StmtKind::Attribute(attribute) => {
                if let Some((_, value)) = &attribute.default {
                    self.assign_name(&attribute.name, Some(&attribute.ty), Source::Expr(value));
                }
            }
            StmtKind::Expr(values) => values.iter().for_each(|value| _ = self.infer(value, Want::ANY)),
            StmtKind::Assert(check) => self.assertion(check),
            StmtKind::If(choice) => self.branches(choice, |this, body| this.statements(body)),
            StmtKind::TypeAlias { name, .. } if self.scope.is_top_level() => {
                let ty = self.alias(self.scope.package, &name.text).map_or(Ty::ANY, |(ty, _)| ty);
                self.mention(name.span, ty, name.span);
            }
            StmtKind::TypeAlias { name, ty } => {
                let ty = self.resolve(ty);
                self.scope.bind_inferred(name, Role::Alias, ty);
            }
            // Reference KCL passes over an import here, and binds no name.
            StmtKind::Import(_) => {}
            StmtKind::Schema(schema) => self.report(
                Diagnostic::error(
                    codes::BAD_DEFINITION,
                    "a schema can be defined only at the top level of a file",
                )
                .at(schema.name.span, "move this out"),
            ),
        }
        Ty::ANY
    }

    /// Checks each condition of an `if`, and hands each body to `check`.
    pub(super) fn branches<T>(&mut self, choice: &ast::If<T>, mut check: impl FnMut(&mut Self, &[T])) {
        for branch in &choice.branches {
            self.aside(&branch.condition);
            check(self, &branch.body);
        }
        check(self, &choice.otherwise);
    }

    pub(super) fn assertion(&mut self, check: &ast::Check) {
        self.aside(&check.test);
        check.guard.iter().for_each(|guard| _ = self.aside(guard));
        if let Some(message) = &check.message {
            self.require(message, Want::new(Ty::STR, Span::NONE), Span::NONE);
        }
    }
}
