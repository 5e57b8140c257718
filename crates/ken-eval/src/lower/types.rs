//! Type annotations. Naming a schema does not parse it.

use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{self, TypeKind};
use ken_types::{ImportTarget, PackageId};

use super::expr::literal;
use super::{Linker, Lowerer, unknown_name};
use crate::ir::Type;
use crate::value::{Dict, Function, Value};
use crate::{Result, codes};

const DEEPEST_ALIAS: usize = 200;

impl Lowerer<'_, '_> {
    pub(super) fn resolve_type(&mut self, ty: &ast::Type) -> Result<Type> {
        let resolved = self.linker.resolve_type(self.package, ty)?;
        // A dict that meets a schema's name becomes an instance, which runs that schema's code.
        self.frame.calls |= self.schema.is_none() && names_anything(ty);
        Ok(resolved)
    }

    pub(super) fn optional_type(&mut self, ty: Option<&ast::Type>) -> Result<Option<Type>> {
        ty.map(|ty| self.resolve_type(ty)).transpose()
    }
}

fn names_anything(ty: &ast::Type) -> bool {
    match &ty.kind {
        TypeKind::Named(_) => true,
        TypeKind::List(Some(inner)) | TypeKind::Dict(_, Some(inner)) => names_anything(inner),
        TypeKind::Union(members) => members.iter().any(names_anything),
        _ => false,
    }
}

/// `list` and `dict` are functions, but people write them for `[]` and `{:}`, and reference KCL lets them.
fn collection_type(name: &str) -> Option<Type> {
    match name {
        "list" => Some(Type::List(Rc::new(Type::Any))),
        "dict" => Some(Type::Dict(Rc::new((Type::Any, Type::Any)))),
        _ => None,
    }
}

impl Linker<'_> {
    fn resolve_type(&mut self, package: PackageId, ty: &ast::Type) -> Result<Type> {
        let mut or_any = |ty: &Option<Box<ast::Type>>| {
            ty.as_ref().map_or(Ok(Type::Any), |ty| self.resolve_type(package, ty))
        };
        Ok(match &ty.kind {
            TypeKind::Any => Type::Any,
            TypeKind::Bool => Type::Bool,
            TypeKind::Int => Type::Int,
            TypeKind::Float => Type::Float,
            TypeKind::Str => Type::Str,
            TypeKind::Function(..) => Type::Function,
            TypeKind::Literal(value) => Type::Literal(literal(value)),
            TypeKind::List(item) => Type::List(Rc::new(or_any(item)?)),
            TypeKind::Dict(key, value) => Type::Dict(Rc::new((or_any(key)?, or_any(value)?))),
            TypeKind::Union(members) => Type::Union(
                members.iter().map(|member| self.resolve_type(package, member)).collect::<Result<_>>()?,
            ),
            TypeKind::Named(name) => self.named_type(package, name)?,
        })
    }

    pub(super) fn named_type(&mut self, package: PackageId, name: &ast::DottedName) -> Result<Type> {
        let import = |module: &ast::Name| {
            self.program.package(package).imports.get(&module.text).map(|import| &import.target)
        };
        let found = match name.parts.as_slice() {
            [only] => self.type_in(package, &only.text, name.span)?.or_else(|| collection_type(&only.text)),
            [module, member] => match import(module) {
                Some(ImportTarget::Package(owner)) => self.type_in(*owner, &member.text, name.span)?,
                Some(ImportTarget::System(_)) => (member.text == "NumberMultiplier").then_some(Type::Unit),
                None => None,
            },
            _ => None,
        };
        found.ok_or_else(|| unknown_name(&self.program.sources.snippet(name.span), name.span))
    }

    fn type_in(&mut self, package: PackageId, name: &Str, span: Span) -> Result<Option<Type>> {
        if let Some(schema) = self.schema(package, name) {
            return Ok(Some(Type::Schema(schema)));
        }
        let Some(alias) = self.names(package).aliases.get(name).copied() else {
            // A variable in the place of a type, such as `Zone = str`, checks nothing in reference KCL.
            return Ok(self.names(package).variables.contains_key(name).then_some(Type::Any));
        };
        let key = (package, name.clone());
        match self.aliases.get(&key) {
            Some(Some(resolved)) => return Ok(Some(resolved.clone())),
            None if self.aliases_under_way < DEEPEST_ALIAS => {}
            _ => {
                let message = format!(
                    "the type `{name}` leads back to itself, or through over {DEEPEST_ALIAS} aliases"
                );
                return Err(Diagnostic::error(codes::CYCLE, message).at(span, "named here").into());
            }
        }
        self.aliases.insert(key.clone(), None);
        self.aliases_under_way += 1;
        let resolved = self.resolve_type(package, alias);
        self.aliases_under_way -= 1;
        self.aliases.remove(&key);
        self.aliases.insert(key, Some(resolved.clone()?));
        resolved.map(Some)
    }

    /// What the name of a type stands for before a config: its schema, or an empty dict if it is a map type.
    pub(super) fn aliased_value(&mut self, package: PackageId, name: &Str) -> Option<Value> {
        match self.type_in(package, name, Span::NONE) {
            Ok(Some(Type::Schema(schema))) => Some(Function::Schema(schema).into()),
            Ok(Some(Type::Dict(_))) => Some(Dict::new().into()),
            _ => None,
        }
    }
}
