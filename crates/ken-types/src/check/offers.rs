//! The names and values that a scope or a type has to offer to an editor.

use ken_source::{Span, Str};

use super::Checker;
use super::names::Meaning;
use crate::ImportTarget;
use crate::stdlib::{self, Declaration, Module};
use crate::ty::{Kind, SchemaId, Ty};

/// One completion.
#[derive(Clone, Debug)]
pub struct Offer {
    /// A name without `$` or quotes, or a string's content, or another value as it is written.
    pub name: String,
    pub kind: OfferKind,
    /// The offer's type, as it is written in KCL.
    pub ty: String,
    pub definition: Span,
    pub builtin: Option<Declaration>,
}

/// What sort of thing an [`Offer`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OfferKind {
    /// An attribute that an instance must be given.
    Required,
    Attribute,
    Variable,
    Function,
    Schema,
    Alias,
    Module,
    /// The name of an argument.
    Parameter,
    /// A string that the wanted type lists.
    Text,
    /// Any other value that the wanted type lists, or the schema that it names.
    Value,
}

impl Checker<'_> {
    pub(super) fn offer(&self, name: &str, kind: OfferKind, (ty, definition): Meaning) -> Offer {
        let kind = match (kind, self.types.kind(ty)) {
            (OfferKind::Variable, Kind::Function(_)) => OfferKind::Function,
            (OfferKind::Variable, Kind::Schema(_)) => OfferKind::Schema,
            (OfferKind::Variable, Kind::Module(_)) => OfferKind::Module,
            _ => kind,
        };
        Offer { name: name.to_owned(), kind, ty: self.show(ty), definition, builtin: None }
    }

    /// The values that `wanted` lists, and the schemas that it names.
    pub(super) fn choices(&mut self, wanted: Ty) -> Vec<Offer> {
        let mut offers = Vec::new();
        for member in self.types.members(wanted) {
            let value = |name: &str, kind| self.offer(name, kind, (self.types.base(member), Span::NONE));
            match (self.text_of(member), self.types.kind(member)) {
                (Some(text), _) => offers.push(value(text, OfferKind::Text)),
                (_, Kind::Constant(_)) => offers.push(value(&self.show(member), OfferKind::Value)),
                (_, Kind::Bool) => offers.extend(["True", "False"].map(|word| value(word, OfferKind::Value))),
                (_, Kind::Instance(id)) => offers.extend(self.way_to(*id).map(|name| Offer {
                    definition: self.program.package(id.package).definitions[id.index as usize].name_span,
                    ..value(&name, OfferKind::Value)
                })),
                _ => {}
            }
        }
        offers
    }

    /// What this package calls a schema, if it can name it.
    fn way_to(&self, id: SchemaId) -> Option<String> {
        let name = self.schema_name(id);
        if id.package == self.scope.package {
            return Some(name.to_string());
        }
        let mut imports =
            self.program.package(self.scope.package).files.iter().flat_map(|file| &file.imports);
        let import = imports.find(|import| import.target == ImportTarget::Package(id.package))?;
        Some(format!("{}.{name}", import.name))
    }

    /// The names in scope, nearest first, so that of two equal names the first is the one that counts.
    pub(super) fn names_in_scope(&mut self) -> Vec<Offer> {
        let locals = self.scope.local_names().filter_map(|name| {
            let variable = self.scope.local(name)?.variable;
            Some(self.offer(name, OfferKind::Variable, (self.types.widen(variable.ty), variable.span)))
        });
        let mut offers: Vec<Offer> = locals.collect();
        offers.reverse();
        if let Some(id) = self.scope.schema {
            offers.extend(self.readable(id));
        }
        offers.extend(self.top_level_names(&ImportTarget::Package(self.scope.package)));
        for import in self.program.package(self.scope.package).files.iter().flat_map(|file| &file.imports) {
            let ty = self.types.make(Kind::Module(import.target.clone()));
            offers.push(self.offer(&import.name, OfferKind::Module, (ty, import.span)));
        }
        offers.extend(declarations(&stdlib::BUILTINS));
        offers.retain(|offer| !self.is_at_cursor(offer.definition));
        offers
    }

    pub(super) fn members_of(&mut self, ty: Ty) -> Vec<Offer> {
        let mut offers = Vec::new();
        for member in self.types.members(self.types.widen(ty)) {
            match self.types.kind(member).clone() {
                Kind::Module(module) => offers.extend(self.exports(&module)),
                Kind::Instance(id) => offers.extend(self.readable(id)),
                Kind::Str => offers.extend(declarations(&stdlib::STRING_METHODS)),
                Kind::Schema(_) => {
                    let method = self.instances_method();
                    offers.push(self.offer("instances", OfferKind::Function, (method, Span::NONE)));
                }
                Kind::Record(index) => {
                    let fields = &self.types.record(index).fields;
                    offers.extend(
                        fields.iter().map(|field| {
                            self.offer(&field.name, OfferKind::Attribute, (field.ty, field.span))
                        }),
                    );
                }
                _ => {}
            }
        }
        offers
    }

    /// What another package can use of a module.
    pub(super) fn exports(&mut self, module: &ImportTarget) -> Vec<Offer> {
        let mut offers = self.top_level_names(module);
        offers.retain(|offer| !offer.name.starts_with('_'));
        offers
    }

    fn top_level_names(&mut self, module: &ImportTarget) -> Vec<Offer> {
        let package = match module {
            ImportTarget::Package(id) => *id,
            ImportTarget::System(name) => {
                return stdlib::module(name).into_iter().flat_map(declarations).collect();
            }
        };
        let names: Vec<Str> = self.names_in(module).into_iter().map(Str::from).collect();
        let offer = |name: &Str| {
            if let Some(alias) = self.alias(package, name) {
                return Some(self.offer(name, OfferKind::Alias, alias));
            }
            let meaning = self.top_level(package, name, Span::point(self.cursor))?;
            Some(self.offer(name, OfferKind::Variable, meaning))
        };
        names.iter().filter_map(offer).collect()
    }

    /// What an instance has, be it declared or only assigned.
    fn readable(&mut self, id: SchemaId) -> Vec<Offer> {
        let lineage = self.lineage(id);
        let assigned = lineage.shapes.iter().flat_map(|shape| shape.assigned.keys()).cloned();
        let mut names: Vec<Str> = assigned.chain(lineage.attribute_names()).collect();
        names.sort_unstable();
        names.dedup();
        let offer =
            |name: &Str| self.member(id, name).map(|member| self.offer(name, OfferKind::Attribute, member));
        names.iter().filter_map(offer).collect()
    }

    /// The keys that a config of this type can have, the required ones first.
    pub(super) fn keys_of(&mut self, ty: Ty) -> Vec<Offer> {
        let mut offers = Vec::new();
        for member in self.types.members(ty) {
            let (keys, values) = match *self.types.kind(member) {
                Kind::Dict(keys, values) => (keys, values),
                Kind::Instance(id) => {
                    offers.extend(self.settable(id));
                    let Some(index) = self.lineage(id).index() else { continue };
                    (index.key.ty, index.value.ty)
                }
                _ => continue,
            };
            let listed = self.types.members(keys).filter_map(|key| self.text_of(key));
            offers.extend(listed.map(|key| self.offer(key, OfferKind::Attribute, (values, Span::NONE))));
        }
        offers.sort_by_key(|offer| offer.kind != OfferKind::Required);
        offers
    }

    fn settable(&mut self, id: SchemaId) -> Vec<Offer> {
        let lineage = self.lineage(id);
        let offer = |name: &Str| {
            let attribute = lineage.attribute(name)?;
            let has_value = self.types.is_constant(attribute.want.ty) || lineage.assignment(name).is_some();
            let kind =
                if attribute.optional || has_value { OfferKind::Attribute } else { OfferKind::Required };
            Some(self.offer(name, kind, (attribute.want.ty, attribute.span)))
        };
        lineage.attribute_names().iter().filter_map(offer).collect()
    }
}

/// The declarations of a built-in module that a pure program can use.
fn declarations(module: &Module) -> impl Iterator<Item = Offer> {
    module.declarations().filter(|declaration| declaration.impurity().is_none()).map(|declaration| Offer {
        name: declaration.name.to_owned(),
        kind: match declaration.kind() {
            stdlib::Kind::Function => OfferKind::Function,
            stdlib::Kind::Constant => OfferKind::Variable,
            stdlib::Kind::Type => OfferKind::Alias,
        },
        ty: declaration.signature(),
        definition: Span::NONE,
        builtin: Some(declaration),
    })
}
