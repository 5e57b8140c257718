//! Lambdas, and the parameters that they share with schemas.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{Lambda, Param, Stmt, StmtKind};

use super::scope::{Role, Variable};
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Parameter, Signature, Ty};

impl Checker<'_> {
    pub(super) fn lambda(&mut self, lambda: &Lambda) -> Ty {
        let params = self.parameters(&lambda.params);
        let declared = lambda.returns.as_ref().map(|ty| Want::new(self.resolve(ty), ty.span));
        let mark = self.scope.mark();
        let outer = (self.scope.lambda.replace(mark), std::mem::take(&mut self.scope.path));
        self.bind_parameters(&lambda.params, &params);
        let mut found = Ty::ANY;
        if let Some((last, rest)) = lambda.body.split_last() {
            self.statements(rest);
            found = self.result(last, declared.unwrap_or(Want::ANY));
        }
        self.scope.release(mark);
        (self.scope.lambda, self.scope.path) = outer;
        let returns = declared.map_or_else(|| self.types.widen(found), |want| want.ty);
        self.types.function(Signature::new(params, returns))
    }

    fn result(&mut self, last: &Stmt, want: Want) -> Ty {
        if let StmtKind::Expr(values) = &last.kind
            && let [value] = &values[..]
        {
            return self.require(value, want, Span::NONE);
        }
        if matches!(last.kind, StmtKind::If(_) | StmtKind::Import(_) | StmtKind::TypeAlias { .. }) {
            let error = Diagnostic::error(codes::BAD_DEFINITION, "a lambda must end with its result")
                .at(last.span, "this statement has no value")
                .hint(
                    "assign to a variable in each branch and name it last, or write `a if condition else b`",
                );
            self.report(error);
        }
        let found = self.statement(last);
        if self.fits(found, want.ty) {
            return found;
        }
        let error = self.mismatch(codes::TYPE_MISMATCH, found, want, last.span);
        self.fail(error)
    }

    pub(super) fn parameters(&mut self, params: &[Param]) -> Vec<Parameter> {
        let parameter = |param: &Param| Parameter {
            name: Some(param.name.text.clone()),
            ty: self.resolve_or_any(param.ty.as_ref()),
            required: param.default.is_none(),
            span: param.ty.as_ref().map_or(Span::NONE, |ty| ty.span),
        };
        params.iter().map(parameter).collect()
    }

    /// As in reference KCL, a default is not held to its parameter's type until it is used.
    pub(super) fn bind_parameters(&mut self, written: &[Param], params: &[Parameter]) {
        let mut optional = None;
        for (written, param) in written.iter().zip(params) {
            let name = &written.name;
            if let Some(default) = &written.default {
                if self.scope.lambda.is_some() {
                    self.aside(default)
                } else {
                    self.aside_leniently(default)
                };
                optional = Some(default.span);
            } else if let Some(default) = optional.take() {
                let message =
                    format!("`{}` needs a default, as it follows a parameter that has one", name.text);
                let error = Diagnostic::error(codes::BAD_DEFINITION, message)
                    .at(name.span, "give this a default, or move it to the front")
                    .at(default, "the earlier default");
                self.report(error);
            }
            self.mention(name.span, param.ty, name.span);
            self.scope.bind(&name.text, Role::Parameter, Variable::new(param.ty, param.span, name.span));
        }
    }
}
