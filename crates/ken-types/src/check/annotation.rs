//! From types as they are written to what they mean.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{self, DottedName, Name, TypeKind};

use super::Checker;
use super::globals::AliasState;
use super::names::Meaning;
use super::scope::Role;
use crate::ty::{Kind, Parameter, Signature, Ty};
use crate::{ImportTarget, PackageId, codes, stdlib};

impl<'p> Checker<'p> {
    pub(super) fn resolve(&mut self, ty: &ast::Type) -> Ty {
        match &ty.kind {
            TypeKind::Any => Ty::ANY,
            TypeKind::Bool => Ty::BOOL,
            TypeKind::Int => Ty::INT,
            TypeKind::Float => Ty::FLOAT,
            TypeKind::Str => Ty::STR,

            TypeKind::Literal(literal) => self.types.literal(literal),
            TypeKind::Named(name) => self.named_type(name),
            TypeKind::List(item) => {
                let item = self.resolve_or_any(item.as_deref());
                self.types.make(Kind::List(item))
            }
            TypeKind::Dict(key, value) => {
                let kind =
                    Kind::Dict(self.resolve_or_any(key.as_deref()), self.resolve_or_any(value.as_deref()));
                self.types.make(kind)
            }
            TypeKind::Union(members) => {
                let members: Vec<Ty> = members.iter().map(|member| self.resolve(member)).collect();
                self.types.union(&members)
            }
            TypeKind::Function(params, returns) => {
                let params = params
                    .iter()
                    .map(|param| Parameter {
                        name: None,
                        ty: self.resolve(param),
                        required: true,
                        span: param.span,
                    })
                    .collect();
                let returns = self.resolve_or_any(returns.as_deref());
                self.types.function(Signature::new(params, returns))
            }
        }
    }

    pub(super) fn resolve_or_any(&mut self, ty: Option<&ast::Type>) -> Ty {
        ty.map_or(Ty::ANY, |ty| self.resolve(ty))
    }

    /// The type that `name` stands for. Attributes and parameters never hide the name of a type.
    pub(super) fn named_type(&mut self, name: &DottedName) -> Ty {
        if self.is_at_cursor(name.span) {
            self.offer_types(name);
        }
        match &name.parts[..] {
            [only] => match self.type_in_scope(only) {
                Some((ty, definition)) => self.mention(only.span, ty, definition),
                None if only.text == "None" => self.fail(none_is_no_type(only.span)),
                None if self.use_import(&only.text).is_some() => self.fail(not_a_type(name)),
                None => self.unknown_type(only),
            },
            [root, member, rest @ ..] => match self.use_import(&root.text) {
                Some((module, definition)) => {
                    let module_ty = self.types.make(Kind::Module(module.clone()));
                    self.mention(root.span, module_ty, definition);
                    let found = self.type_in_module(&module, member);
                    let ty = self.exported(&module, member, found);
                    if rest.is_empty() { ty } else { Ty::ANY }
                }
                None if self.type_in_scope(root).is_some() => Ty::ANY,
                None => self.unknown_type(root),
            },
            [] => Ty::ANY,
        }
    }

    /// Reports a type name that is not defined. In a mixin or a rule, though, any name may turn out to be its host's.
    fn unknown_type(&mut self, name: &Name) -> Ty {
        let is_open = self.scope.schema.is_some_and(|id| self.lineage(id).is_open);
        if is_open { Ty::ANY } else { self.fail(self.unknown_name(&name.text, name.span)) }
    }

    /// A variable or a built-in function may stand for a type, but only the evaluator knows which.
    fn type_in_scope(&mut self, name: &Name) -> Option<Meaning> {
        let local = self.scope.local(&name.text).map(|local| (local.role, local.variable));
        if let Some((Role::Alias, alias)) = local {
            return Some((alias.ty, alias.span));
        }
        self.type_in_package(self.scope.package, &name.text)
            .or(local.map(|(_, variable)| (Ty::ANY, variable.span)))
            .or_else(|| stdlib::BUILTINS.declaration(&name.text).map(|_| (Ty::ANY, Span::NONE)))
    }

    fn type_in_module(&mut self, module: &ImportTarget, name: &Name) -> Option<Meaning> {
        match module {
            ImportTarget::Package(id) => self.type_in_package(*id, &name.text),
            ImportTarget::System(module) => {
                let module = stdlib::module(module)?;
                let is_type = module.declaration(&name.text)?.kind() == stdlib::Kind::Type;
                let ty = self.declared(module, &name.text, name.span)?;
                Some((if is_type { ty } else { Ty::ANY }, Span::NONE))
            }
        }
    }

    fn type_in_package(&mut self, package: PackageId, name: &str) -> Option<Meaning> {
        if let Some((id, span)) = self.definition_named(package, name) {
            return Some((self.types.make(Kind::Instance(id)), span));
        }
        self.alias(package, name)
            .or_else(|| self.globals(package).variables.get(name).map(|global| (Ty::ANY, global.span)))
    }

    pub(super) fn alias(&mut self, package: PackageId, name: &str) -> Option<Meaning> {
        let alias = self.globals(package).aliases.get_mut(name)?;
        let span = alias.span;
        let ty = match std::mem::replace(&mut alias.state, AliasState::Resolving) {
            AliasState::Resolved(ty) => ty,
            AliasState::Written(ty) => self.in_package(package, |this| this.resolve(ty)).unwrap_or(Ty::ANY),
            AliasState::Resolving => self.fail(
                Diagnostic::error(codes::BAD_TYPE, format!("the type `{name}` is defined by itself"))
                    .at(span, "this alias leads back to itself")
                    .hint("a type that holds itself must be a schema"),
            ),
        };
        self.globals(package).aliases.get_mut(name)?.state = AliasState::Resolved(ty);
        Some((ty, span))
    }
}

pub(super) fn dotted(name: &DottedName) -> String {
    name.parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join(".")
}

fn not_a_type(name: &DottedName) -> Diagnostic {
    Diagnostic::error(codes::BAD_TYPE, format!("`{}` is a module, not a type", dotted(name)))
        .at(name.span, "name one of its schemas")
}

fn none_is_no_type(span: Span) -> Diagnostic {
    Diagnostic::error(codes::BAD_TYPE, "`None` is not a type")
        .at(span, "remove this")
        .hint("`None` fits every type; an attribute that may be left out is written `name?: type`")
}
