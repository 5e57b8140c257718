//! Runs the rules of `x-kubernetes-validations` that compare a value with `oldSelf`.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cel::{Budget, Failure, Subject};
use super::place::Place;
use super::schema::{ListType, Schema};
use crate::{Fault, Report, codes};

/// Runs the transition rules at and below one place. A refusal must hold no values, so `messageExpression` is not
/// run.
pub(super) fn check(
    [old, new]: [&Value; 2],
    schema: &Schema,
    at: Place<'_>,
    budget: &mut Budget,
    report: &mut Report,
) {
    if !schema.leads_to_rules || old.is_null() || new.is_null() {
        return;
    }
    run_rules([old, new], schema, at, budget, report);
    match (old, new, &schema.items, &schema.list_type) {
        (Value::Object(before), Value::Object(after), ..) => {
            for (key, new) in after {
                if let (Some(old), Some(field)) = (before.get(key), schema.field(key)) {
                    check([old, new], field, Place::Field(&at, key), budget, report);
                }
            }
        }
        // Only the items of a list with keys have an old value.
        (Value::Array(before), Value::Array(after), Some(items), ListType::Map(keys)) => {
            let key_of = |item: &Value| keys.iter().map(|key| item[key].to_string()).collect::<Vec<_>>();
            let before: FxHashMap<_, _> = before.iter().map(|item| (key_of(item), item)).collect();
            for (index, new) in after.iter().enumerate() {
                if let Some(old) = before.get(&key_of(new)) {
                    check([old, new], items, Place::Item(&at, index), budget, report);
                }
            }
        }
        _ => {}
    }
}

fn run_rules(values: [&Value; 2], schema: &Schema, at: Place<'_>, budget: &mut Budget, report: &mut Report) {
    let mut rules = schema.rules.iter().filter(|rule| rule.source.contains("oldSelf")).peekable();
    let Some(declaration) = rules.peek().and_then(|_| schema.declaration()) else { return };
    let [old, new] = values.map(|value| Subject::new(value, schema));
    for rule in rules {
        let outcome = match rule.condition(declaration) {
            Ok(program) if !program.uses_old_self => continue,
            Ok(program) => program.holds(&new, Some(&old), budget),
            Err(error) => Err(Failure::Unsupported(error.describe(&rule.source))),
        };
        match outcome {
            Ok(true) => {}
            Err(Failure::Unsupported(reason)) => report.unchecked.push(at.unchecked(reason)),
            _ => {
                let mut path = at.path();
                path.0.extend(schema.follow(&rule.field_path).into_iter().flat_map(|(below, _)| below.0));
                let message = if rule.message.trim().is_empty() { &rule.source } else { &rule.message };
                report.faults.push(Fault::new(codes::FAILED_RULE, path, message.trim()));
            }
        }
    }
}
