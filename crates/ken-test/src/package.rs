//! A folder's program together with its test files.

use ken::{Compiled, Input, Options};
use ken_eval::value::{Str, Value};
use ken_eval::{Caller, Settings};
use ken_object::Object;
use ken_source::{Diagnostic, with_large_stack};
use ken_syntax::ast::{Expr, ExprKind, Lambda, Name, Stmt, StmtKind, UnaryOp};
use ken_types::{PackageId, Program};

use crate::declared::lambdas;
use crate::{Finding, codes, comparison};

/// A program that has been loaded and type-checked.
pub struct Package {
    compiled: Compiled,
    pub(crate) settings: Settings,
}

impl Package {
    pub fn load(input: &Input, options: &Options) -> Result<Package, Vec<Diagnostic>> {
        let settings = Settings {
            arguments: options.arguments.clone(),
            withheld: options.withheld.clone(),
            strict_range_check: options.strict_range_check,
            debug: options.debug,
            limits: options.limits,
        };
        Ok(Package { compiled: Compiled::new(input, &options.overrides)?, settings })
    }

    pub(crate) fn program(&self) -> &Program {
        self.compiled.program()
    }

    /// Evaluates the package afresh and calls one test, so that no test can see what another did.
    pub fn test(&self, name: &str) -> Finding {
        let (variable, lambda) = match self.lambda(name) {
            Ok(found) => found,
            Err(error) => return Finding::error([*error]),
        };
        if let Some(param) = lambda.params.iter().find(|param| param.default.is_none()) {
            let error = Diagnostic::error(codes::BAD_TEST, format!("the test `{name}` takes an argument"))
                .at(param.name.span, "nothing can give this a value")
                .hint("give it a default; or, if this is a helper, a name that does not start with `test_`");
            return Finding::error([error]);
        }
        with_large_stack(|| {
            let mut caller = Caller::new(self.program(), &self.settings);
            let finding = match self.call(&mut caller, variable, &[], Some(&[])) {
                Ok(Value::Bool(false)) => gave_false(name, lambda),
                Ok(_) => Finding::default(),
                Err(error) => Finding::failed([*error]),
            };
            Finding { printed: caller.take_printed(), ..finding }
        })
    }

    pub(crate) fn lambda(&self, name: &str) -> crate::Result<(&Name, &Lambda)> {
        let files = self.program().package(PackageId::MAIN).files.iter();
        let found = files.flat_map(|file| lambdas(&file.statements)).find(|(it, _)| it.text == name);
        found.ok_or_else(|| {
            let error = Diagnostic::error(codes::BAD_TEST, format!("the package has no lambda `{name}`"));
            error.hint("an override may have replaced it").into()
        })
    }

    /// A failed `assert` tells what it compared, if `objects` is given. Their secrets stay hidden.
    pub(crate) fn call(
        &self,
        caller: &mut Caller,
        name: &Name,
        arguments: &[(Str, Value)],
        objects: Option<&[Object]>,
    ) -> crate::Result<Value> {
        caller.call(&name.text, arguments).map_err(|mut error| {
            if let Some(objects) = objects.filter(|_| error.code == ken_eval::codes::ASSERT_FAILED) {
                let compared = caller.compared(&name.text, arguments, error.span());
                comparison::describe(&mut error, compared, caller, objects, self);
            }
            if error.labels.is_empty() { Box::new(error.at(name.span, "")) } else { error }
        })
    }
}

/// As in `kcl test`, the result of a test is no verdict: a helper that it calls last may give anything. But a
/// condition can only be an `assert` that lacks its keyword, and must not pass when it is false.
fn gave_false(name: &str, lambda: &Lambda) -> Finding {
    let Some(Stmt { kind: StmtKind::Expr(values), span, .. }) = lambda.body.last() else {
        return Finding::default();
    };
    if values.iter().all(is_condition) {
        let error =
            Diagnostic::error(codes::RESULT_IGNORED, format!("`{name}` ends in a condition that is false"));
        return Finding::failed([error
            .at(*span, "")
            .hint("write `assert` before this, so that `kcl test` fails too")]);
    }
    let warning =
        Diagnostic::warning(codes::RESULT_IGNORED, format!("`{name}` gives False, and passes all the same"))
            .at(*span, "")
            .hint("if this must be True, write `assert` before it");
    Finding { diagnostics: vec![warning], ..Finding::default() }
}

fn is_condition(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Paren(inner) => is_condition(inner),
        ExprKind::Compare(..)
        | ExprKind::Logic(..)
        | ExprKind::Quantifier(_)
        | ExprKind::Unary(UnaryOp::Not, _) => true,
        _ => false,
    }
}
