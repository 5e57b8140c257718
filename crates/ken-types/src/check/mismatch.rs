//! Holding an expression to a type, and saying what is wrong when it does not fit.

use ken_source::{Code, Diagnostic, Span};
use ken_syntax::ast::{Expr, ExprKind};

use super::{Checker, Want};
use crate::codes;
use crate::ty::{Constant, Kind, Naming, Ty};

impl Checker<'_> {
    /// Checks `expr`, and reports it unless it fits. `site` is the key or variable that receives it.
    pub(super) fn require(&mut self, expr: &Expr, want: Want, site: Span) -> Ty {
        let found = self.infer(expr, want);
        if self.fits(found, want.ty) {
            return found;
        }
        let error = self.mismatch(codes::TYPE_MISMATCH, found, want, expr.span);
        let error = self.with_site(error, site);
        self.fail(error)
    }

    /// Also shows where the value goes, if that is on another line.
    pub(super) fn with_site(&self, error: Diagnostic, site: Span) -> Diagnostic {
        let line = |span: Span| self.program.sources.locate(span.start).map(|place| place.line);
        if site.is_none() || line(site) == line(error.span()) {
            error
        } else {
            error.at(site, "given to this")
        }
    }

    pub(super) fn mismatch(&mut self, code: Code, found: Ty, want: Want, span: Span) -> Diagnostic {
        let bases = self.types.widen(want.ty);
        let is_choice =
            |ty: Ty| self.types.is_constant(ty) && self.types.has_member(bases, self.types.base(ty));
        let is_wrong_choice = self.types.members(found).all(is_choice);
        let mut expected = self.show(want.ty);
        let mut actual = if is_wrong_choice { self.show(found) } else { self.show_found(found) };
        if expected == actual {
            [expected, actual] = [want.ty, found].map(|ty| self.types.show(ty, self.program, Naming::Full));
        }
        let path = self.scope.field_path();
        let (message, label) = match (&path, is_wrong_choice) {
            (Some(path), true) => {
                (format!("{actual} is not an allowed value of `{path}`"), "not allowed".into())
            }
            (None, true) => (format!("{actual} is not an allowed value here"), "not allowed".into()),
            (Some(path), false) => {
                (format!("`{path}` must be {expected}, not {actual}"), format!("this is {actual}"))
            }
            (None, false) => (format!("this must be {expected}, not {actual}"), format!("this is {actual}")),
        };
        let mut error = Diagnostic::error(code, message)
            .at(span, label)
            .at(want.declared, "the type is declared here")
            .with_mismatch(expected, actual);
        error.path = path;
        if let Some(text) = self.text_of(found)
            && self.may_suggest()
        {
            error =
                error.suggest(text, self.types.members(want.ty).filter_map(|choice| self.text_of(choice)));
        }
        error.hints.extend(self.way_out(found, want.ty).map(String::from));
        error
    }

    pub(super) fn text_of(&self, ty: Ty) -> Option<&str> {
        match self.types.kind(ty) {
            Kind::Constant(Constant::Str(text)) => Some(text),
            _ => None,
        }
    }

    /// Advice for the slips that people who come from YAML make.
    fn way_out(&mut self, found: Ty, wanted: Ty) -> Option<&'static str> {
        let takes = |this: &Self, ty: Ty| this.types.has_member(wanted, ty);
        if let Some(text) = self.text_of(found) {
            let is_int = text.parse::<i64>().is_ok();
            let is_float = text.parse::<f64>().is_ok_and(f64::is_finite);
            if (is_int && takes(self, Ty::INT)) || (is_float && takes(self, Ty::FLOAT)) {
                return Some("write the number without quotes");
            }
            if takes(self, Ty::BOOL) && ["true", "false", "yes", "no"].contains(&text.to_lowercase().as_str())
            {
                return Some("write `True` or `False`, without quotes");
            }
        }
        let is_printable =
            matches!(self.types.base(found), Ty::INT | Ty::FLOAT | Ty::NUMBER | Ty::BOOL | Ty::UNIT);
        if is_printable && takes(self, Ty::STR) {
            let is_literal = self.types.is_constant(found);
            return Some(if is_literal { "put the value in quotes" } else { "convert it with `str(...)`" });
        }
        match (self.types.kind(found).clone(), self.types.kind(wanted).clone()) {
            (Kind::List(_), Kind::List(_)) => None,
            (_, Kind::List(item)) if self.fits(found, item) => {
                Some("a list is wanted: put the value in `[...]`")
            }
            (Kind::Instance(_), Kind::Dict(..)) => Some("`{**value}` turns an instance into a dict"),
            (Kind::Union(_), _)
                if !self.types.members(found).all(|member| self.types.is_constant(member)) =>
            {
                Some("if you know which of its types the value has, say so with `as`")
            }
            _ => None,
        }
    }
}

/// The expression inside any parentheses.
pub(super) fn unwrapped(mut expr: &Expr) -> &Expr {
    while let ExprKind::Paren(inner) = &expr.kind {
        expr = inner;
    }
    expr
}
