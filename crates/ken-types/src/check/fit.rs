//! Whether a value of one type may stand where another is wanted.

use super::Checker;
use crate::ty::{Kind, Signature, Ty};

impl Checker<'_> {
    /// False only if the types rule it out. A `str` fits `"a" | "b"`, and a dict fits a schema, because the
    /// value may turn out to; the evaluator has the last word.
    pub(super) fn fits(&mut self, found: Ty, wanted: Ty) -> bool {
        let is_unknown = self.types.is_unknown(found) || self.types.is_unknown(wanted);
        if found == wanted || is_unknown || found == Ty::NONE || self.types.has_member(wanted, found) {
            return true;
        }
        let is_scalar = |kind: &Kind| {
            use Kind::{Bool, Constant, Float, Int, Number, Str, Unit};
            matches!(kind, Bool | Int | Float | Number | Str | Unit | Constant(_))
        };
        if is_scalar(self.types.kind(found)) && is_scalar(self.types.kind(wanted)) {
            return self.scalar_fits(found, wanted);
        }
        // Types share their parts, so without this the work could double with each level.
        if let Some(known) = self.fitting.get(&(found, wanted)) {
            return *known;
        }
        let fits = self.compound_fits(found, wanted);
        self.fitting.insert((found, wanted), fits);
        fits
    }

    fn scalar_fits(&self, found: Ty, wanted: Ty) -> bool {
        if self.types.is_constant(found) && self.types.is_constant(wanted) {
            return false;
        }
        match (self.types.base(found), self.types.base(wanted)) {
            (Ty::INT, Ty::FLOAT) | (Ty::NUMBER, Ty::INT | Ty::FLOAT) | (Ty::INT | Ty::FLOAT, Ty::NUMBER) => {
                true
            }
            (found, wanted) => found == wanted,
        }
    }

    fn compound_fits(&mut self, found: Ty, wanted: Ty) -> bool {
        match (self.types.kind(found).clone(), self.types.kind(wanted).clone()) {
            (Kind::Union(members), _) => members.iter().all(|member| self.fits(*member, wanted)),
            (Kind::Constant(_), Kind::Union(_)) => {
                // The found type is none of the constants, so only a member that is a base type can take it.
                let mut bases = self.types.members(self.types.widen(wanted));
                bases.any(|base| self.types.has_member(wanted, base) && self.fits(found, base))
            }
            (_, Kind::Union(_)) => {
                self.types.members(self.types.widen(wanted)).any(|member| self.fits(found, member))
            }
            (Kind::List(found), Kind::List(wanted)) => self.fits(found, wanted),
            (Kind::Dict(..) | Kind::Record(_), Kind::Instance(_)) => true,
            (Kind::Instance(found) | Kind::Schema(found), Kind::Instance(wanted) | Kind::Schema(wanted)) => {
                self.may_descend_from(found, wanted)
            }
            (Kind::Function(found), Kind::Function(wanted)) => {
                self.function_fits(&self.types.signature(found), &self.types.signature(wanted))
            }
            _ => match (self.dict_parts(found), self.dict_parts(wanted)) {
                (Some(found), Some(wanted)) => self.fits(found.0, wanted.0) && self.fits(found.1, wanted.1),
                _ => false,
            },
        }
    }

    /// A dict's key and value types.
    pub(super) fn dict_parts(&self, ty: Ty) -> Option<(Ty, Ty)> {
        match self.types.kind(ty) {
            Kind::Dict(key, value) => Some((*key, *value)),
            Kind::Record(index) => Some((Ty::STR, self.types.record(*index).values)),
            _ => None,
        }
    }

    fn function_fits(&mut self, found: &Signature, wanted: &Signature) -> bool {
        let takes_all = found.more_positional || found.params.len() >= wanted.params.len();
        let needs_no_more = found.params.iter().skip(wanted.params.len()).all(|param| !param.required);
        takes_all
            && needs_no_more
            && found.params.iter().zip(&wanted.params).all(|(found, wanted)| self.fits(wanted.ty, found.ty))
            && self.fits(found.returns, wanted.returns)
    }

    /// Whether a declared type stays within another. Here `any` is the widest type, not an unknown one.
    pub(super) fn narrows(&mut self, inner: Ty, outer: Ty) -> bool {
        if self.types.is_unknown(outer) {
            return true;
        }
        match (self.types.kind(inner).clone(), self.types.kind(outer).clone()) {
            (Kind::Any, _) | (Kind::Dict(..), Kind::Instance(_)) => false,
            (Kind::List(inner), Kind::List(outer)) | (Kind::Dict(_, inner), Kind::Dict(_, outer))
                if !self.narrows(inner, outer) =>
            {
                false
            }
            _ => self.fits(inner, outer),
        }
    }
}
