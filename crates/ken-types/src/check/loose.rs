//! Loose types, of the form `T | any`: `option("params")`, and the `metadata` of a generated schema.
//!
//! A value of such a type may be anything, so no use of it is a fault. But `T` says what it most likely has. The
//! editor offers that, and `ken check` refuses a name that misspells it. A run is not held to any of this.

use ken_source::{Diagnostic, Span, Str, is_slip};
use ken_syntax::ast::{Arg, Expr, ExprKind, Literal, Name};

use super::Checker;
use crate::ty::{Constant, Field, Kind, Ty};
use crate::{codes, params};

const METADATA: [&str; 11] = [
    "name",
    "namespace",
    "labels",
    "annotations",
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "deletionTimestamp",
    "finalizers",
    "ownerReferences",
];

impl Checker<'_> {
    /// The type of a call, if it is `option("params")`.
    pub(super) fn params_call(&mut self, callee: &Expr, args: &[Arg]) -> Option<Ty> {
        let is_option = matches!(&callee.kind, ExprKind::Name(name) if name == "option");
        let is_params =
            matches!(&args.first()?.value.kind, ExprKind::Literal(Literal::Str(key)) if key == "params");
        if !is_option || !is_params || !self.gives_warnings() {
            return None;
        }
        let key = ("option", Str::from("params"));
        let ty = self.library.get(&key).copied().unwrap_or_else(|| self.params_type());
        self.library.insert(key, ty);
        Some(ty)
    }

    fn params_type(&mut self) -> Ty {
        let metadata = self.loose_record(&METADATA.map(|name| (name, Ty::ANY)));
        let any = Ty::ANY;
        let object = self.loose_record(&[
            ("apiVersion", any),
            ("kind", any),
            ("metadata", metadata),
            ("spec", any),
            ("status", any),
        ]);
        let observed = self.loose_record(&[("Resource", object), ("ConnectionDetails", any)]);
        let desired = self.loose_record(&[("Resource", object), ("Ready", any)]);
        let fetched = self.loose_record(&[("Resource", object)]);
        let fetched = self.loose(Kind::List(fetched));
        let [ocds, dcds, required] =
            [observed, desired, fetched].map(|value| self.loose(Kind::Dict(Ty::STR, value)));
        let types = [object, object, ocds, dcds, any, required, required];
        self.loose_record(&params::KEYS.into_iter().zip(types).collect::<Vec<_>>())
    }

    fn loose(&mut self, kind: Kind) -> Ty {
        let likely = self.types.make(kind);
        self.types.union(&[likely, Ty::ANY])
    }

    fn loose_record(&mut self, fields: &[(&str, Ty)]) -> Ty {
        let fields =
            fields.iter().map(|(name, ty)| Field { name: (*name).into(), ty: *ty, span: Span::NONE });
        let record = self.types.record_of(fields.collect());
        self.types.union(&[record, Ty::ANY])
    }

    /// The `T` of `T | any`.
    pub(super) fn likely_kind(&self, ty: Ty) -> Option<Kind> {
        let mut members = self.types.members(ty);
        if !self.gives_warnings() || members.len() != 2 || !self.types.is_unknown(ty) {
            return None;
        }
        members.find(|member| *member != Ty::ANY).map(|member| self.types.kind(member).clone())
    }

    /// `value.name`, where the value's type is a union.
    pub(super) fn select_in_union(&mut self, union: Ty, name: &Name) -> Ty {
        self.mention_in_union(union, name);
        let slip = |known: &Str| is_slip(&name.text, known);
        let meant = match self.likely_kind(union) {
            Some(Kind::Dict(_, value)) if self.types.is_unknown(value) => return value,
            Some(Kind::Instance(id))
                if self.member(id, &name.text).is_none() && self.lineage(id).index().is_none() =>
            {
                self.lineage(id).attribute_names().into_iter().find(slip)
            }
            Some(Kind::Record(index)) => {
                let record = self.types.record(index);
                if let Some(field) = record.field(&name.text) {
                    return self.mention(name.span, field.ty, Span::NONE);
                }
                if record.field(params::KEYS[0]).is_some() {
                    params::meant_key(&name.text).map(Str::from)
                } else {
                    record.fields.iter().map(|field| field.name.clone()).find(slip)
                }
            }
            _ => None,
        };
        let Some(meant) = meant else { return Ty::ANY };
        let mut error = Diagnostic::error(
            codes::UNKNOWN_ATTRIBUTE,
            format!("there is no attribute `{}` here", name.text),
        )
        .at(name.span, "unknown attribute")
        .hint("if the value does have it, read it through a variable of the type `any`");
        error.suggestion = Some(meant.to_string());
        self.fail(error)
    }

    /// `value[index]`, where the value's type is a union. `key` is the type of the index.
    pub(super) fn index_in_union(&mut self, union: Ty, key: Ty, span: Span) -> Ty {
        match (self.likely_kind(union), self.types.kind(key).clone()) {
            (Some(Kind::Dict(_, part) | Kind::List(part)), _) if self.types.is_unknown(part) => part,
            (Some(_), Kind::Constant(Constant::Str(text))) => {
                self.select_in_union(union, &Name { text, span })
            }
            _ => Ty::ANY,
        }
    }
}
