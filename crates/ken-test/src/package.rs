//! A folder's program together with its test files.

use ken::{Compiled, Input, Options};
use ken_eval::value::{Str, Value};
use ken_eval::{Caller, Settings};
use ken_object::Object;
use ken_source::{Diagnostic, with_large_stack};
use ken_syntax::ast::{Lambda, Name};
use ken_types::{PackageId, Program};

use crate::answer::{Answer, bare_expressions, is_condition};
use crate::tree::{assignments, flattened, lambda_at};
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
        with_large_stack(|| {
            let mut caller = Caller::new(self.program(), &self.settings);
            let finding = self.run_test(&mut caller, name).unwrap_or_else(|error| Finding::error([*error]));
            Finding { printed: caller.take_printed(), ..finding }
        })
    }

    fn run_test(&self, caller: &mut Caller, name: &str) -> crate::Result<Finding> {
        let variable = self.variable(name)?;
        if let Err(error) = caller.variables() {
            return Ok(Finding::failed([*self.explained(error, caller, variable, &[], Some(&[]))]));
        }
        let lambda = self.lambda(caller, variable)?;
        if let Some(param) = lambda.params.iter().find(|param| param.default.is_none()) {
            let error = Diagnostic::error(codes::BAD_TEST, format!("the test `{name}` takes an argument"))
                .at(param.name.span, "nothing can give this a value")
                .hint("give it a default; or, if this is a helper, a name that does not start with `test_`");
            return Err(error.into());
        }
        let answers = match self.call(caller, variable, lambda, &[], Some(&[])) {
            Ok(answers) => answers,
            Err(error) => return Ok(Finding::failed([*error])),
        };
        let says_no = |answer: &&Answer| {
            answer.is_false()
                || (answer.expression.is_some_and(is_condition) && answer.is_missing(self.program()))
        };
        let Some(answer) = answers.iter().find(says_no) else { return Ok(Finding::default()) };
        let error = Diagnostic::error(codes::RESULT_IGNORED, format!("a condition in `{name}` is not True"))
            .at(answer.span, "")
            .hint("write `assert` before this, so that `kcl test` fails too");
        Ok(Finding::failed([error]))
    }

    /// Where the main package assigns `name`.
    pub(crate) fn variable(&self, name: &str) -> crate::Result<&Name> {
        let files = self.program().package(PackageId::MAIN).files.iter();
        let mut variables =
            files.flat_map(|file| assignments(&file.statements)).map(|(variable, _)| variable);
        variables.find(|variable| variable.text == name).ok_or_else(|| {
            let error = Diagnostic::error(codes::BAD_TEST, format!("the package has no lambda `{name}`"));
            error.hint("an override may have removed it").into()
        })
    }

    /// The lambda that `variable` holds once the package has run. It may be written in any package.
    pub(crate) fn lambda(&self, caller: &Caller, variable: &Name) -> crate::Result<&Lambda> {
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
        let mut files = self.program().packages.iter().flat_map(|package| &package.files);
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
    pub(crate) fn call<'a>(
        &self,
        caller: &mut Caller,
        name: &Name,
        lambda: &'a Lambda,
        arguments: &[(Str, Value)],
        objects: Option<&[Object]>,
    ) -> crate::Result<Vec<Answer<'a>>> {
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

    fn explained(
        &self,
        mut error: Box<Diagnostic>,
        caller: &mut Caller,
        name: &Name,
        arguments: &[(Str, Value)],
        objects: Option<&[Object]>,
    ) -> Box<Diagnostic> {
        if let Some(objects) = objects.filter(|_| error.code == ken_eval::codes::ASSERT_FAILED) {
            let compared = caller.compared(&name.text, arguments, error.span());
            comparison::describe(&mut error, compared, caller, objects, self);
        }
        if error.labels.is_empty() { Box::new(error.at(name.span, "")) } else { error }
    }
}
