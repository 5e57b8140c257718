//! A folder's program together with its test files.

use ken::{Compiled, Input, Options};
use ken_eval::{Caller, Settings};
use ken_policy::lambdas::{Answer, Lambdas, is_condition};
use ken_source::{Diagnostic, with_large_stack};

use crate::{Finding, codes};

/// A program that has been loaded and type-checked.
pub struct Package {
    compiled: Compiled,
    settings: Settings,
}

impl Package {
    /// Compiles the program of `input`, whose entries include the test files.
    pub fn load(input: &Input, options: &Options) -> Result<Package, Vec<Diagnostic>> {
        let settings = Settings {
            arguments: options.arguments.clone(),
            withheld: options.withheld.clone(),
            stored_arguments: options.stored_arguments.clone(),
            strict_range_check: options.strict_range_check,
            debug: options.debug,
            limits: options.limits,
        };
        Ok(Package { compiled: Compiled::new(input, &options.overrides)?, settings })
    }

    pub(crate) fn lambdas(&self) -> Lambdas<'_> {
        Lambdas { program: self.compiled.program(), settings: &self.settings }
    }

    /// Evaluates the package afresh and calls one test, so that no test can see what another did.
    pub fn test(&self, name: &str) -> Finding {
        with_large_stack(|| {
            let mut caller = self.lambdas().caller();
            let finding = self.run_test(&mut caller, name).unwrap_or_else(|error| Finding::error([*error]));
            Finding { printed: caller.take_printed(), ..finding }
        })
    }

    fn run_test(&self, caller: &mut Caller, name: &str) -> crate::Result<Finding> {
        let lambdas = self.lambdas();
        let variable = lambdas.variable(name)?;
        if let Err(error) = caller.variables() {
            return Ok(Finding::failed([*lambdas.explained(error, caller, variable, &[], Some(&[]))]));
        }
        let lambda = lambdas.lambda(caller, variable)?;
        if let Some(param) = lambda.params.iter().find(|param| param.default.is_none()) {
            let error = Diagnostic::error(codes::BAD_TEST, format!("the test `{name}` takes an argument"))
                .at(param.name.span, "nothing can give this a value")
                .hint("give it a default; or, if this is a helper, a name that does not start with `test_`");
            return Err(error.into());
        }
        let answers = match lambdas.call(caller, variable, lambda, &[], Some(&[])) {
            Ok(answers) => answers,
            Err(error) => return Ok(Finding::failed([*error])),
        };
        let says_no = |answer: &&Answer| {
            answer.is_false()
                || (answer.expression.is_some_and(is_condition) && answer.is_missing(lambdas.program))
        };
        let Some(answer) = answers.iter().find(says_no) else { return Ok(Finding::default()) };
        let error = Diagnostic::error(codes::RESULT_IGNORED, format!("a condition in `{name}` is not True"))
            .at(answer.span, "")
            .hint("write `assert` before this, so that `kcl test` fails too");
        Ok(Finding::failed([error]))
    }
}
