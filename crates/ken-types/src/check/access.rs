//! Reading a part of a value: `a.b`, `a[b]` and `a[b:c]`.

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{Expr, Name};

use super::{Checker, Want};
use crate::ty::{Constant, Kind, Parameter, SchemaId, Signature, Ty};
use crate::{codes, stdlib};

impl Checker<'_> {
    pub(super) fn select(&mut self, ty: Ty, name: &Name) -> Ty {
        if self.is_at_cursor(name.span) {
            self.offer_members(ty, name.span);
        }
        let found = match self.types.kind(self.types.base(ty)).clone() {
            Kind::Any => return Ty::ANY,
            Kind::Union(_) => return self.select_in_union(ty, name),
            Kind::Module(module) => return self.module_member(&module, name),
            Kind::Instance(id) => return self.attribute_of(id, name),
            Kind::Schema(_) if name.text == "instances" => Some((self.instances_method(), Span::NONE)),
            Kind::Schema(id) => self.member(id, &name.text).map(|(_, span)| (Ty::ANY, span)),
            Kind::Dict(_, value) => Some((value, Span::NONE)),
            // A key that is not there gives `Undefined`, which programs test for.
            Kind::Record(index) => Some(
                self.types
                    .record(index)
                    .field(&name.text)
                    .map_or((Ty::ANY, Span::NONE), |field| (field.ty, field.span)),
            ),
            Kind::Str => {
                self.declared(&stdlib::STRING_METHODS, &name.text, name.span).map(|ty| (ty, Span::NONE))
            }
            _ => None,
        };
        match found {
            Some((ty, definition)) => self.mention(name.span, ty, definition),
            None => self.no_such_member(ty, name),
        }
    }

    fn no_such_member(&mut self, ty: Ty, name: &Name) -> Ty {
        let message = format!("{} has no attribute `{}`", self.show_found(ty), name.text);
        let error = Diagnostic::error(codes::UNKNOWN_ATTRIBUTE, message).at(name.span, "not found");
        self.fail(match self.types.kind(self.types.base(ty)) {
            Kind::Str => {
                error.suggest(&name.text, stdlib::STRING_METHODS.declarations().map(|method| method.name))
            }
            Kind::Schema(_) => error.suggest(&name.text, ["instances"]),
            Kind::List(_) => error.hint("lists have no methods: use `+`, `len(list)` or a comprehension"),
            _ => error,
        })
    }

    pub(super) fn instances_method(&mut self) -> Ty {
        let name = Some(Str::from("full_pkg"));
        let full_pkg = Parameter { name, ty: Ty::BOOL, required: false, span: Span::NONE };
        self.types.function(Signature::new(vec![full_pkg], Ty::ANY_LIST))
    }

    fn attribute_of(&mut self, id: SchemaId, name: &Name) -> Ty {
        if let Some((ty, definition)) = self.member(id, &name.text) {
            return self.mention(name.span, ty, definition);
        }
        let lineage = self.lineage(id);
        if lineage.is_open || lineage.index().is_some() {
            return Ty::ANY;
        }
        let error = self.unknown_attribute(&[id], name);
        self.fail(error)
    }

    /// Says that none of `schemas` has the attribute.
    pub(super) fn unknown_attribute(&mut self, schemas: &[SchemaId], name: &Name) -> Diagnostic {
        const MOST_LISTED: usize = 24;
        let owners: Vec<String> = schemas.iter().map(|id| format!("`{}`", self.schema_name(*id))).collect();
        let message = match &owners[..] {
            [only] => format!("{only} has no attribute `{}`", name.text),
            _ => format!("none of {} has an attribute `{}`", owners.join(", "), name.text),
        };
        let error = Diagnostic::error(codes::UNKNOWN_ATTRIBUTE, message).at(name.span, "unknown attribute");
        if !self.may_suggest() {
            return error;
        }
        let names: Vec<Str> = schemas.iter().flat_map(|id| self.lineage(*id).attribute_names()).collect();
        let error = error.suggest(&name.text, &names);
        if error.suggestion.is_some() || names.is_empty() {
            return error;
        }
        let mut listed: Vec<&str> = names.iter().take(MOST_LISTED).map(Str::as_str).collect();
        listed.extend((names.len() > MOST_LISTED).then_some("…"));
        error.hint(format!("the attributes are: {}", listed.join(", ")))
    }

    pub(super) fn index(&mut self, ty: Ty, index: &Expr, span: Span) -> Ty {
        let kind = self.types.kind(self.types.base(ty)).clone();
        let wanted = match kind {
            Kind::Str | Kind::List(_) => Ty::INT,
            Kind::Dict(..) | Kind::Record(_) | Kind::Instance(_) => Ty::STR,
            _ => Ty::ANY,
        };
        let key = if wanted == Ty::ANY { self.aside_leniently(index) } else { self.position(index, wanted) };
        let known_key = match self.types.kind(key) {
            Kind::Constant(Constant::Str(text)) => Some(Name { text: text.clone(), span: index.span }),
            _ => None,
        };
        match (kind, known_key) {
            (Kind::Str, _) => Ty::STR,
            (Kind::List(value) | Kind::Dict(_, value), _) => value,
            (Kind::Record(_) | Kind::Instance(_), Some(name)) => self.select(ty, &name),
            (Kind::Record(_), None) => {
                self.dict_parts(ty).map_or(Ty::ANY, |(_, values)| self.if_uniform(values))
            }
            (Kind::Union(_), _) if self.may_have_parts(ty) => self.index_in_union(ty, key, index.span),
            _ if self.may_have_parts(ty) => Ty::ANY,
            _ => self.has_no_parts(ty, "indexed", span),
        }
    }

    /// `values`, unless it is a union. A record's values are read one at a time, and the program may know which one
    /// it reads.
    pub(super) fn if_uniform(&self, values: Ty) -> Ty {
        if matches!(self.types.kind(values), Kind::Union(_)) { Ty::ANY } else { values }
    }

    fn may_have_parts(&self, ty: Ty) -> bool {
        use Kind::{Any, Dict, Instance, List, Record, Schema, Str};
        let has_parts = |member: Ty| {
            matches!(
                self.types.kind(self.types.base(member)),
                Any | Str | List(_) | Dict(..) | Record(_) | Instance(_) | Schema(_)
            )
        };
        self.types.is_unknown(ty) || self.types.members(ty).all(has_parts)
    }

    pub(super) fn slice(&mut self, ty: Ty, bounds: &[Option<Expr>], span: Span) -> Ty {
        for bound in bounds.iter().flatten() {
            if ty == Ty::ANY {
                self.aside_leniently(bound)
            } else {
                self.position(bound, Ty::INT)
            };
        }
        match self.types.kind(self.types.base(ty)) {
            Kind::Str => Ty::STR,
            Kind::List(_) => ty,
            Kind::Any | Kind::Union(_) if self.may_have_parts(ty) => Ty::ANY,
            _ => self.has_no_parts(ty, "sliced", span),
        }
    }

    fn position(&mut self, index: &Expr, wanted: Ty) -> Ty {
        let path = std::mem::take(&mut self.scope.path);
        let found = self.require(index, Want::new(wanted, Span::NONE), Span::NONE);
        self.scope.path = path;
        found
    }

    fn has_no_parts(&mut self, ty: Ty, verb: &str, span: Span) -> Ty {
        let found = self.show_found(ty);
        let error = Diagnostic::error(codes::BAD_OPERAND, format!("{found} cannot be {verb}"));
        self.fail(error.at(span, format!("this is {found}")))
    }
}
