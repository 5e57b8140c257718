//! `assert` statements and `check` blocks.

use ken_source::{Code, Diagnostic, Str};

use super::fault::Context;
use super::instance::Instantiation;
use super::settle::missing_attribute;
use super::{Env, Vm};
use crate::ir::{Check, Plan};
use crate::output::text;
use crate::value::{Dict, Entry, Value};
use crate::{Result, codes};

impl Vm<'_> {
    pub(super) fn run_assert(&mut self, check: &Check, env: Env) -> Result<()> {
        self.run_check(check, env, codes::ASSERT_FAILED, "assertion")
    }

    #[inline]
    fn run_check(&mut self, check: &Check, env: Env, code: Code, noun: &str) -> Result<()> {
        let mark = self.mark();
        let verdict = self.with_own_conditions(|vm| -> Result<Option<bool>> {
            let applies = check.guard.as_ref().map_or(Ok(true), |guard| vm.holds(guard, env))?;
            applies.then(|| vm.holds(&check.test, env)).transpose()
        })?;
        if verdict != Some(false) {
            self.tracing(|tracer| {
                if verdict.is_some() { tracer.passed(mark, check.span) } else { tracer.causes.truncate(mark) }
            });
            return Ok(());
        }
        self.note_failed(check, env);
        let condition = self.linker.program.sources.snippet(check.test.span);
        let condition = condition.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut message = String::new();
        if let Some(own) = &check.message {
            text::write(&self.eval(own, env)?, &mut message, &mut self.meter)?;
        }
        let label = format!("`{condition}` does not hold");
        if message.is_empty() {
            message = format!("{noun} failed: {condition}");
        }
        Err(Diagnostic::error(code, message).at(check.span, label).into())
    }

    /// `keys` are those that the index signature let in.
    pub(super) fn run_checks(
        &mut self,
        plan: &Plan,
        instantiation: Instantiation,
        made: &Dict,
        keys: &[Str],
        env: Env,
    ) -> Result<()> {
        let key_variable = plan.index_signature.as_ref().and_then(|signature| signature.key_variable);
        let result = plan.checks.iter().try_for_each(|planned| {
            self.meter.tick()?;
            let Some((scope, variable)) = env.scope.zip(key_variable).filter(|_| planned.per_key) else {
                return self.run_check(&planned.check, env, codes::CHECK_FAILED, "check");
            };
            keys.iter().try_for_each(|key| {
                scope.set_final(variable, key.clone().into());
                self.run_check(&planned.check, env, codes::CHECK_FAILED, "check").inside(|| key.to_string())
            })
        });
        let schema = &instantiation.schema.name.name;
        let names_a_missing_attribute = |error: &Diagnostic| {
            let check = self.linker.program.sources.snippet(error.span());
            let mut required = plan.required.iter().map(|slot| plan.blank.entries()[*slot as usize].key());
            required.any(|name| {
                made.lookup(name).is_none_or(Value::is_nullish)
                    && words(&check).any(|word| word == name.as_str())
            })
        };
        result.amend(|error| match missing_attribute(plan, made) {
            // A check that trips over an absent attribute, or fails for it, is not the fault to report.
            Some(slot)
                if [
                    codes::BAD_OPERAND,
                    codes::BAD_ARGUMENT,
                    codes::TYPE_MISMATCH,
                    codes::UNKNOWN_ATTRIBUTE,
                ]
                .contains(&error.code)
                    || error.code == codes::CHECK_FAILED && names_a_missing_attribute(error) =>
            {
                *error = super::settle::missing(schema, plan, slot, instantiation.site);
            }
            _ if error.code == codes::CHECK_FAILED && error.labels.len() == 1 => {
                let check = self.linker.program.sources.snippet(error.span());
                *error = with_culprits(
                    error.clone().at(instantiation.site, format!("for this `{schema}`")),
                    &check,
                    made,
                );
            }
            _ => {}
        })
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character: char| !character.is_alphanumeric() && character != '_')
}

/// Points at the config's entries that a failed check names, since the check itself may be in generated code.
fn with_culprits(mut error: Diagnostic, check: &str, made: &Dict) -> Diagnostic {
    const MOST: usize = 3;
    let words: Vec<&str> = words(check).collect();
    let named =
        made.entries().iter().filter(|entry| entry.configured && words.contains(&entry.key().as_str()));
    let culprits: Vec<&Entry> = named.take(MOST).collect();
    if let [only] = culprits[..] {
        error.path.get_or_insert_with(|| [only.key().as_str()].into());
    }
    culprits
        .iter()
        .fold(error, |error, entry| error.at(entry.origin.span(), format!("`{}` is set here", entry.key())))
}
