//! The types of built-ins, from their declarations.

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{self, ExprKind, StmtKind};

use super::Checker;
use crate::codes;
use crate::stdlib::{Declaration, MORE_NAMED, MORE_POSITIONAL, Module};
use crate::ty::{Signature, Ty};

impl Checker<'_> {
    /// The type of a module's member that is mentioned at `span`, which is a fault if it is impure.
    pub(super) fn declared(&mut self, module: &'static Module, name: &Str, span: Span) -> Option<Ty> {
        self.mention_builtin(span, module, name);
        let key = (module.name, name.clone());
        if let Some(ty) = self.library.get(&key) {
            return Some(*ty);
        }
        let declaration = module.declaration(name)?;
        if let Some(impurity) = declaration.impurity() {
            let message = format!("`{}.{name}` is not pure: {}", module.name, impurity.why);
            let error = Diagnostic::error(codes::IMPURE, message)
                .at(span, "output must depend only on the module's files and the arguments")
                .hint(impurity.instead);
            return Some(self.fail(error));
        }

        let ty = self.declaration_type(declaration).unwrap_or(Ty::ANY);
        self.library.insert(key, ty);
        Some(ty)
    }

    fn declaration_type(&mut self, declaration: Declaration) -> Option<Ty> {
        Some(match declaration.syntax()?.kind {
            StmtKind::Assign { ty: Some(ty), .. } => self.resolve(&ty),
            StmtKind::Assign { value: ast::Expr { kind: ExprKind::Lambda(lambda), .. }, .. } => {
                let signature = self.builtin_signature(&lambda);
                self.types.function(signature)
            }
            StmtKind::TypeAlias { ty, .. } => {
                let example = self.resolve(&ty);
                self.types.base(example)
            }
            _ => return None,
        })
    }

    fn builtin_signature(&mut self, lambda: &ast::Lambda) -> Signature {
        let returns = lambda.returns.as_ref().map_or(Ty::ANY, |ty| self.resolve(ty));
        let is_number = self.types.members(returns).eq([Ty::INT, Ty::FLOAT]);
        let mut signature = Signature::new(Vec::new(), if is_number { Ty::NUMBER } else { returns });
        for mut param in self.parameters(&lambda.params) {
            param.span = Span::NONE;
            match param.name.as_deref() {
                Some(MORE_POSITIONAL) => signature.more_positional = true,
                Some(MORE_NAMED) => signature.more_named = true,
                _ => signature.params.push(param),
            }
        }
        signature
    }
}
