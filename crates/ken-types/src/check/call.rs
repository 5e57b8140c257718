//! Calls and their arguments.

use ken_source::{Diagnostic, Span};
use ken_syntax::ast::{Arg, Expr, ExprKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Step;
use super::{Checker, Want};
use crate::codes;
use crate::ty::{Kind, Parameter, SchemaId, Signature, Ty};

impl Checker<'_> {
    pub(super) fn call(&mut self, callee: &Expr, args: &[Arg], span: Span) -> Ty {
        let name = match &callee.kind {
            ExprKind::Name(name) | ExprKind::Select { name: Name { text: name, .. }, .. } => name.as_str(),
            _ => "lambda",
        };
        let ty = match (self.aside(callee), &callee.kind) {
            (Ty::ANY, ExprKind::Name(name)) => self.lambda_below(name),
            (ty, _) => ty,
        };
        match *self.types.kind(ty) {
            Kind::Function(index) => {
                let signature = self.types.signature(index);
                self.arguments(name, &signature, args, span);
                return self
                    .params_call(callee, args)
                    .filter(|_| signature.returns == Ty::ANY)
                    .unwrap_or(signature.returns);
            }
            Kind::Schema(id) => return self.construct(id, args, span),
            _ => self.unchecked_arguments(args),
        }
        let may_call =
            |ty: Ty| matches!(self.types.kind(ty), Kind::Any | Kind::Function(_) | Kind::Schema(_));
        if self.types.members(ty).any(may_call) {
            return Ty::ANY;
        }
        let found = self.show_found(ty);
        let error = Diagnostic::error(codes::NOT_CALLABLE, format!("{found} cannot be called"));
        self.fail(error.at(callee.span, format!("this is {found}, not a function")))
    }

    /// Checks a schema's arguments, and gives the type of its instances.
    pub(super) fn construct(&mut self, id: SchemaId, args: &[Arg], span: Span) -> Ty {
        match self.shape(id) {
            Some(shape) => self.arguments(self.schema_name(id), &shape.constructor, args, span),
            None => self.unchecked_arguments(args),
        }
        self.types.make(Kind::Instance(id))
    }

    pub(super) fn unchecked_arguments(&mut self, args: &[Arg]) {
        args.iter().for_each(|arg| self.argument(arg, None));
    }

    pub(super) fn arguments(&mut self, callee: &str, signature: &Signature, args: &[Arg], span: Span) {
        if self.is_at_cursor(span) {
            self.note_call(callee, signature, args, span);
        }
        let params = &signature.params;
        let positional = args.iter().take_while(|arg| arg.name.is_none()).count();
        let (by_place, by_name) = args.split_at(positional);
        for (position, arg) in by_place.iter().enumerate() {
            self.argument(arg, params.get(position));
        }
        if let Some(extra) = by_place.get(params.len())
            && !signature.more_positional
        {
            let takes = match params.len() {
                0 => "no arguments".to_owned(),
                1 => "at most 1 argument".to_owned(),
                count => format!("at most {count} arguments"),
            };
            let message = format!("`{callee}` takes {takes}, but is given {positional}");
            let error = Diagnostic::error(codes::BAD_ARGUMENT, message).at(extra.value.span, "one too many");
            self.report(self.with_site(error, span));
        }
        let Some(given) = self.named_arguments(callee, signature, by_name) else { return };
        let is_given = |param: &&Parameter| param.name.as_deref().is_some_and(|name| given.contains(name));
        // Reference KCL only counts the arguments, and leaves a parameter that gets none as `None`.
        let required = params.iter().filter(|param| param.required);
        if positional + required.clone().filter(is_given).count() >= required.clone().count() {
            return;
        }
        if let Some(missing) = required.skip(positional).find(|param| !is_given(param)) {
            let message = match &missing.name {
                Some(name) => format!("`{callee}` needs the argument `{name}`"),
                None => format!("`{callee}` needs {} arguments, but is given {positional}", params.len()),
            };
            self.report(Diagnostic::error(codes::BAD_ARGUMENT, message).at(span, "in this call"));
        }
    }

    /// The names that are given, or `None` if they cannot all be matched to parameters.
    fn named_arguments<'a>(
        &mut self,
        callee: &str,
        signature: &Signature,
        args: &'a [Arg],
    ) -> Option<FxHashSet<&'a str>> {
        let mut given = FxHashSet::default();
        if args.is_empty() {
            return Some(given);
        }
        let named = signature.params.iter().filter_map(|param| Some((param.name.as_deref()?, param)));
        let params: FxHashMap<&str, &Parameter> = named.clone().collect();
        let has_names = signature.params.iter().all(|param| param.name.is_some());
        let mut all_match = has_names;
        for arg in args {
            let Some(name) = &arg.name else { continue };
            let param = params.get(name.text.as_str()).copied();
            self.argument(arg, param);
            if !given.insert(name.text.as_str()) {
                let message = format!("the argument `{}` is given twice", name.text);
                self.report(
                    Diagnostic::error(codes::BAD_ARGUMENT, message).at(name.span, "given again here"),
                );
            } else if param.is_none() && has_names && !signature.more_named {
                all_match = false;
                let message = format!("`{callee}` has no parameter `{}`", name.text);
                let error =
                    Diagnostic::error(codes::BAD_ARGUMENT, message).at(name.span, "unknown parameter");
                let candidates = named.clone().map(|(name, _)| name).take_while(|_| self.may_suggest());
                self.report(error.suggest(&name.text, candidates));
            }
        }
        all_match.then_some(given)
    }

    fn argument(&mut self, arg: &Arg, param: Option<&Parameter>) {
        let Some(param) = param else {
            if arg.name.is_some() {
                self.aside_leniently(&arg.value)
            } else {
                self.aside(&arg.value)
            };
            return;
        };
        if param.ty == Ty::ANY {
            self.aside(&arg.value);
            return;
        }
        let outer =
            std::mem::replace(&mut self.scope.path, param.name.iter().cloned().map(Step::Key).collect());
        let want = Want::new(param.ty, param.span);
        let found = self.infer(&arg.value, want);
        if !self.fits(found, want.ty) {
            let mut error = self.mismatch(codes::TYPE_MISMATCH, found, want, arg.value.span);
            if error.path.take().is_some() && error.message.starts_with('`') {
                error.message.insert_str(0, "the argument ");
            }
            self.report(error);
        }
        self.scope.path = outer;
    }
}
