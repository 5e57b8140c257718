//! Finds and calls the tests and invariants of a package.

mod answer;
mod comparison;
mod declared;
pub(crate) mod tree;

use ken_eval::value::{Str, Value};
use ken_eval::{Caller, Settings};
use ken_object::Object;
use ken_source::Diagnostic;
use ken_syntax::ast::{Lambda, Name};
use ken_types::{PackageId, Program};

use self::answer::bare_expressions;
pub(crate) use self::answer::only_calls;
pub use self::answer::{Answer, is_condition};
pub(crate) use self::declared::listed;
pub use self::declared::{Claim, Declared, Role, declared};
use self::tree::{assignments, flattened, lambda_at};
use crate::{Result, codes};

/// The lambdas in the variables of a program's main package.
#[derive(Clone, Copy)]
pub struct Lambdas<'p> {
    /// The program, which must have passed the type checker.
    pub program: &'p Program,
    /// The arguments, and the budgets of each call.
    pub settings: &'p Settings,
}

impl<'p> Lambdas<'p> {
    /// Evaluates the package afresh, so that its lambdas can be called.
    pub fn caller(self) -> Caller<'p> {
        Caller::new(self.program, self.settings)
    }

    /// Where the main package assigns `name`.
    pub fn variable(self, name: &str) -> Result<&'p Name> {
        let files = self.program.package(PackageId::MAIN).files.iter();
        let mut variables =
            files.flat_map(|file| assignments(&file.statements)).map(|(variable, _)| variable);
        variables.find(|variable| variable.text == name).ok_or_else(|| {
            let error = Diagnostic::error(codes::BAD_TEST, format!("the package has no lambda `{name}`"));
            error.hint("an override may have removed it").into()
        })
    }

    /// The lambda that `variable` holds once the package has run. It may be written in any package.
    pub fn lambda(self, caller: &Caller, variable: &Name) -> Result<&'p Lambda> {
        let name = &variable.text;
        let refuse = |why: String, hint: &str| {
            let message = format!("`{name}` cannot be run, since {why}");
            Box::new(Diagnostic::error(codes::BAD_TEST, message).at(variable.span, "").hint(hint))
        };
        let Some(span) = caller.lambda_span(name) else {
            return Err(match caller.variables()?.get(name).filter(|value| !value.is_nullish()) {
                None => {
                    refuse("it has no value".to_owned(), "give it a lambda, and put any `if` inside that")
                }
                Some(_) => {
                    refuse("it is no lambda".to_owned(), "give it a lambda; or, if it is data, another name")
                }
            });
        };
        let mut files = self.program.packages.iter().flat_map(|package| &package.files);
        files.find_map(|file| lambda_at(&file.statements, span)).ok_or_else(|| {
            refuse(
                "its lambda is a part of a schema or a list".to_owned(),
                "call that from a lambda of its own",
            )
        })
    }

    /// Calls `lambda`, and gives what its bare expressions and its last statement gave.
    ///
    /// A failed `assert` tells what it compared, if `objects` is given. Their secrets stay hidden.
    pub fn call<'a>(
        self,
        caller: &mut Caller,
        name: &Name,
        lambda: &'a Lambda,
        arguments: &[(Str, Value)],
        objects: Option<&[Object]>,
    ) -> Result<Vec<Answer<'a>>> {
        let expressions = bare_expressions(lambda);
        let (result, values) = caller
            .call_watching(&name.text, arguments, expressions.iter().map(|expression| expression.span))
            .map_err(|error| self.explained(error, caller, name, arguments, objects))?;
        let reached = expressions.into_iter().zip(values).filter_map(|(expression, value)| {
            Some(Answer { span: expression.span, expression: Some(expression), value: value? })
        });
        let last = flattened(&lambda.body).pop().map_or(name.span, |statement| statement.span);
        Ok(reached.chain([Answer { span: last, expression: None, value: result }]).collect())
    }

    /// Adds to the `error` of a failed `assert` what it compared, if `objects` is given.
    pub fn explained(
        self,
        mut error: Box<Diagnostic>,
        caller: &mut Caller,
        name: &Name,
        arguments: &[(Str, Value)],
        objects: Option<&[Object]>,
    ) -> Box<Diagnostic> {
        if let Some(objects) = objects
            && error.code == ken_eval::codes::ASSERT_FAILED
        {
            let compared = caller.compared(&name.text, arguments, error.span());
            comparison::describe(&mut error, compared, caller, objects, self);
        }
        if error.labels.is_empty() { Box::new(error.at(name.span, "")) } else { error }
    }
}
