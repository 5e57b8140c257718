//! Runs the rules of `x-kubernetes-validations`.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::cel::{Budget, CompiledRule, Declaration, Failure, Subject};
use super::place::{Place, shown};
use super::schema::{Rule, Schema};
use crate::{Fault, Report, codes};
use ken_source::FieldPath;

const LONGEST_MESSAGE: usize = 5 << 10;

/// What `oldSelf` is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Old {
    /// The object is new, so rules about changes do not apply unless they ask to.
    Absent,
    Unchanged,
}

pub(super) fn check(value: &Value, schema: &Schema, at: Place<'_>, old: Old, report: &mut Report) {
    // Rules assume that the types and the required fields below them are right.
    let spoils_rules =
        [codes::WRONG_FIELD_TYPE, codes::MISSING_FIELD, codes::UNSUPPORTED_VALUE, codes::UNKNOWN_FIELD];
    let spoilers = report
        .faults
        .iter()
        .filter(|fault| spoils_rules.contains(&fault.code))
        .map(|fault| fault.path.steps());
    let spoilt = spoilers
        .flat_map(|steps| (0..=steps.len()).map(|depth| FieldPath(steps[..depth].to_vec())))
        .collect();
    Walk { old, spoilt, budget: Budget::default(), has_given_up: false, report }.value(value, schema, at);
}

struct Walk<'a> {
    old: Old,
    spoilt: FxHashSet<FieldPath>,
    budget: Budget,
    has_given_up: bool,
    report: &'a mut Report,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, schema: &Schema, at: Place<'_>) {
        if !schema.leads_to_rules || value.is_null() || self.has_given_up {
            return;
        }
        if !schema.rules.is_empty() && (self.spoilt.is_empty() || !self.spoilt.contains(&at.path())) {
            self.run_rules(value, schema, at);
        }
        match (value, &schema.items) {
            (Value::Object(fields), _) => {
                for (key, value) in fields {
                    if let Some(field) = schema.field(key) {
                        self.value(value, field, Place::Field(&at, key));
                    }
                }
            }
            (Value::Array(items), Some(item_schema)) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(item, item_schema, Place::Item(&at, index));
                }
            }
            _ => {}
        }
    }

    fn run_rules(&mut self, value: &Value, schema: &Schema, at: Place<'_>) {
        let Some(declaration) = schema.declaration() else {
            self.report
                .unchecked
                .push(at.unchecked("its rules cannot run, because its schema gives it no type"));
            return;
        };
        let subject = Subject::new(value, schema);
        let old = if self.old == Old::Unchanged { Some(&subject) } else { None };
        for rule in &schema.rules {
            let outcome = match rule.condition(declaration) {
                Ok(program) if program.uses_old_self && old.is_none() && !rule.old_self_is_optional => {
                    continue;
                }
                Ok(program) => program.holds(&subject, old, &mut self.budget),
                Err(error) => Err(Failure::Unsupported(error.describe(&rule.source))),
            };
            self.has_given_up = matches!(outcome, Err(Failure::TooCostly));
            let mut fault = match outcome {
                Ok(true) => continue,
                Ok(false) => self.broken(rule, &subject, declaration, schema, at),
                Err(Failure::Unsupported(reason)) => {
                    let reason = format!("the rule `{}` was not evaluated: {reason}", one_line(&rule.source));
                    self.report.unchecked.push(at.unchecked(reason));
                    continue;
                }
                Err(Failure::Error(cause)) => stumbled(rule, &cause, at),
                Err(Failure::NoOverload) => {
                    stumbled(rule, "a value has a type that the rule does not expect", at)
                }
                Err(Failure::TooCostly) => stumbled(rule, "it costs more than the server allows", at),
            };
            let is_shown = !value.is_array() && !value.is_object() && schema.format_name != "password";
            fault.expected = Some(one_line(&rule.source));
            fault.found = is_shown.then(|| shown(value));
            let reads = rule.condition(declaration).as_ref().map(CompiledRule::reads).unwrap_or_default();
            fault.reads = reads.into_iter().map(|below| FieldPath([at.path().0, below.0].concat())).collect();
            self.report.faults.push(fault);
            if self.has_given_up {
                return;
            }
        }
    }

    fn broken(
        &mut self,
        rule: &Rule,
        subject: &Subject,
        declaration: &Declaration,
        schema: &Schema,
        at: Place<'_>,
    ) -> Fault {
        let computed =
            rule.message_program(declaration).and_then(|program| program.text(subject, &mut self.budget));
        let is_usable =
            |text: &String| (1..=LONGEST_MESSAGE).contains(&text.len()) && !text.contains(['\n', '\r']);
        let message =
            computed.filter(is_usable).or_else(|| Some(rule.message.trim().to_owned()).filter(is_usable));
        let mut path = at.path();
        path.0.extend(schema.follow(&rule.field_path).into_iter().flat_map(|(below, _)| below.0));
        Fault::new(
            codes::FAILED_RULE,
            path,
            message.unwrap_or_else(|| format!("{} breaks a rule", at.subject())),
        )
    }
}

/// The fault for a rule that fails to evaluate, which refuses the object just as a false one does.
fn stumbled(rule: &Rule, cause: &str, at: Place<'_>) -> Fault {
    let message = match rule.message.trim() {
        "" => format!("{} breaks a rule: {cause}", at.subject()),
        message => format!("{message} ({cause})"),
    };
    Fault::new(codes::FAILED_RULE, at.path(), message)
}

fn one_line(source: &str) -> String {
    source.split_whitespace().collect::<Vec<_>>().join(" ")
}
