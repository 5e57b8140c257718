//! Formats lambdas.

use ken_source::Span;

use super::page::Page;
use crate::ast::{Expr, ExprKind, Lambda, Param};

const LONGEST_SIGNATURE: usize = 80;

impl Page<'_> {
    pub fn lambda(&mut self, lambda: &Lambda, span: Span) {
        if self.needs_braces(lambda, span) {
            self.enclosed("lambda {", "}", |page| page.separated(&lambda.params, ", ", Self::parameter));
            self.optional(" -> ", &lambda.returns, Self::ty);
        } else {
            self.signature(lambda);
        }
        self.write(" {");
        self.indented(|page| {
            page.statements(&lambda.body);
            page.comments_before(span.end);
        });
        self.write("}");
    }

    /// Whether the last of parameters in braces could take the `->` for its own, as `f: (int)` would.
    fn needs_braces(&self, lambda: &Lambda, span: Span) -> bool {
        let is_braced =
            |first: &Param| self.source(Span::new(span.start, first.name.span.start)).contains('{');
        let may_clash = |last: &Param| match (&last.default, &last.ty) {
            (Some(Expr { kind: ExprKind::Config(_), .. }), _) => false,
            (Some(default), _) => self.source(default.span).ends_with([')', '}']),
            (None, ty) => ty.as_ref().is_some_and(|ty| self.source(ty.span).ends_with(')')),
        };

        lambda.params.first().is_some_and(is_braced) && lambda.params.last().is_some_and(may_clash)
    }

    fn signature(&mut self, lambda: &Lambda) {
        let start = self.mark();
        self.write("lambda");
        let mut params = Vec::new();
        for param in &lambda.params {
            self.write(if params.is_empty() { " " } else { ", " });
            let before = self.mark();
            self.parameter(param);
            params.push(before..self.mark());
        }
        let before_returns = self.mark();
        self.optional(" -> ", &lambda.returns, Self::ty);
        // Parameters can take several lines only in braces, and those need the `->`.
        let signature = self.written_since(start);
        let is_long = signature.chars().count() > LONGEST_SIGNATURE && !signature.contains('\n');
        if is_long && lambda.returns.is_some() && !params.is_empty() {
            let line = self.take_back(start);
            self.write("lambda {");
            self.indented(|page| {
                for param in params {
                    page.write(&line[param.start - start..param.end - start]);
                    page.write(",");
                    page.end_line();
                }
            });
            self.write("}");
            self.write(&line[before_returns - start..]);
        }
    }
}
