//! From types as they are written to the model's.

use ken_syntax::ast::{self, DottedName, StmtKind, TypeKind};
use ken_types::{ImportTarget, PackageId};

use super::constants::data_of;
use super::{Definition, Reader};
use crate::model::Type;

/// Aliases can double a type's size with each line. Past this many parts, the rest of a type is `any`.
const MOST_PARTS: usize = 10_000;

/// What the name of a type stands for.
enum Named {
    Definition(Definition),
    Alias(PackageId, ast::Type),
    /// A system module's type, such as `units.NumberMultiplier`.
    System,
    /// A variable, or a built-in function such as `list`.
    Other,
}

impl Reader<'_> {
    pub(super) fn ty(&mut self, package: PackageId, written: &ast::Type) -> Type {
        self.type_within(package, written, &mut { MOST_PARTS })
    }

    fn type_within(&mut self, package: PackageId, written: &ast::Type, parts_left: &mut usize) -> Type {
        if *parts_left == 0 {
            return Type::Foreign(self.text(written.span));
        }
        *parts_left -= 1;
        let mut part =
            |ty: Option<&ast::Type>| ty.map_or(Type::Any, |ty| self.type_within(package, ty, parts_left));
        let ty = match &written.kind {
            TypeKind::Any => Some(Type::Any),
            TypeKind::Bool => Some(Type::Bool),
            TypeKind::Int => Some(Type::Int),
            TypeKind::Float => Some(Type::Float),
            TypeKind::Str => Some(Type::Str),
            TypeKind::Literal(literal) => data_of(literal).map(Type::Literal),
            TypeKind::List(item) => Some(Type::List(part(item.as_deref()).into())),
            TypeKind::Dict(key, value) => {
                Some(Type::Dict(part(key.as_deref()).into(), part(value.as_deref()).into()))
            }
            TypeKind::Union(members) => {
                Some(Type::union(members.iter().map(|member| part(Some(member))).collect()))
            }
            TypeKind::Function(..) => None,
            TypeKind::Named(name) => match self.look_up(package, name) {
                Named::Definition(definition) => Some(Type::Schema(self.enlist(definition))),
                Named::Alias(owner, ty) => Some(self.type_within(owner, &ty, parts_left)),
                Named::System => None,
                Named::Other => Some(match self.text(name.span).as_str() {
                    "list" => Type::List(Type::Any.into()),
                    "dict" => Type::Dict(Type::Any.into(), Type::Any.into()),
                    _ => Type::Any,
                }),
            },
        };
        ty.unwrap_or_else(|| Type::Foreign(self.text(written.span)))
    }

    /// The schema, mixin or protocol that `name` stands for, perhaps through aliases.
    pub(super) fn definition_named(&self, package: PackageId, name: &DottedName) -> Option<Definition> {
        let mut named = self.look_up(package, name);
        for _ in 0..MOST_PARTS {
            match named {
                Named::Definition(definition) => return Some(definition),
                Named::Alias(owner, ast::Type { kind: TypeKind::Named(name), .. }) => {
                    named = self.look_up(owner, &name)
                }
                _ => break,
            }
        }
        None
    }

    fn look_up(&self, package: PackageId, name: &DottedName) -> Named {
        let program = &self.constants.program;
        let (owner, member) = match &name.parts[..] {
            [only] => (package, only),
            [module, member] => {
                match program.package(package).imports.get(&module.text).map(|import| &import.target) {
                    Some(ImportTarget::Package(owner)) => (*owner, member),
                    Some(ImportTarget::System(_)) => return Named::System,
                    None => return Named::Other,
                }
            }
            _ => return Named::Other,
        };
        if let Some(index) = program.package(owner).definition_names.get(&member.text) {
            return Named::Definition(Definition { package: owner, index: *index });
        }
        let statements = program.package(owner).files.iter().flat_map(|file| &file.statements);
        let alias = statements.rev().find_map(|statement| match &statement.kind {
            StmtKind::TypeAlias { name, ty } if name.text == member.text => Some(ty),
            _ => None,
        });
        alias.map_or(Named::Other, |ty| Named::Alias(owner, ty.clone()))
    }
}
