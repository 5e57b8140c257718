//! Verdicts on an object of which some values are not known, such as encrypted ones.
//!
//! The object is judged with whatever stands in their places. A fault is then kept only if it does not depend on them:
//!
//! - A fault of such a value is dropped.
//! - A fault of a CEL expression is dropped if the expression may read one.
//! - Any other fault must also arise with other values in their places. `requests: 1Gi` exceeds `limits: ${MEMORY}`,
//!   which reads as zero, but not a large limit. A misspelt field is a fault whatever the limit is.

use ken_object::{Blame, json};
use ken_source::{FieldPath, Step};
use serde_json::Value;

use crate::{Fault, Report, codes};

/// The most enum values that are tried. Each trial judges the whole object again.
const MOST_CHOICES_TRIED: usize = 32;
/// The first stand-in number. It and its successors are valid as counts, ports, node ports and amounts.
const FIRST_NUMBER: usize = 30_000;

/// The lists to whose items other fields refer by name.
const NAMED_LISTS: [&str; 5] = ["volumes", "containers", "initContainers", "resourceClaims", "requests"];

/// What `judge` reports of `object`, without all that depends on the values at or below the `unknown` paths.
pub fn judge_known(object: &Value, unknown: &[FieldPath], judge: impl Fn(&Value) -> Report) -> Report {
    if unknown.is_empty() {
        return judge(object);
    }
    let is_unknown = |path: &FieldPath| unknown.iter().any(|above| path.steps().starts_with(above.steps()));
    if is_unknown(&["apiVersion"].into()) || is_unknown(&["kind"].into()) {
        return Report::default();
    }
    let mut report = judge(object);
    let trials = trials(unknown, &report);
    report.unchecked.retain(|gap| !is_unknown(&gap.path));
    keep(&mut report, |fault| !unknown.iter().any(|path| is_about(fault, path)));
    for trial in trials {
        if report.faults.iter().chain(&report.warnings).all(is_of_expression) {
            break;
        }
        let mut variant = object.clone();
        trial.into_iter().for_each(|(path, value)| json::replace(&mut variant, path.steps(), value));
        let other = judge(&variant);
        let recurs = |fault: &Fault| {
            let mut others = other.faults.iter().chain(&other.warnings);
            others.any(|again| again.code == fault.code && again.path == fault.path)
        };
        keep(&mut report, |fault| is_of_expression(fault) || recurs(fault));
    }
    report
}

fn keep(report: &mut Report, holds: impl Fn(&Fault) -> bool) {
    report.faults.retain(&holds);
    report.warnings.retain(&holds);
}

/// Whether a CEL expression gave `fault`. Such a fault lists what it read, so it needs no trial.
fn is_of_expression(fault: &Fault) -> bool {
    fault.code == codes::FAILED_RULE || fault.code == codes::ADMISSION_POLICY
}

/// Whether `fault` is plainly one that the value at `unknown` can cause or mend.
fn is_about(fault: &Fault, unknown: &FieldPath) -> bool {
    let is_within = fault.path.steps().starts_with(unknown.steps());
    if is_within && fault.path != *unknown {
        return true;
    }
    if is_of_expression(fault) {
        return fault.reads.iter().any(|read| overlap(read, unknown));
    }
    let has_key = |keys: &[&str]| keys.iter().any(|key| unknown.steps().contains(&Step::from(*key)));
    match fault.code {
        codes::UNKNOWN_FIELD => false,
        codes::INVALID_NAME if fault.blame == Blame::Key => false,
        _ if is_within => true,
        // Only the one matching name would fix these faults, and no trial would guess it.
        codes::DANGLING_REFERENCE => {
            let is_name = unknown.steps().last() == Some(&Step::from("name"));
            let is_of_item = matches!(unknown.steps(), [.., Step::Key(list), _, _] if NAMED_LISTS.contains(&list.as_str()));
            is_name && (is_of_item || has_key(&["volumeClaimTemplates"]))
        }
        codes::SELECTOR_MISMATCH => has_key(&["labels", "selector"]),
        codes::INVALID_VALUE => unknown.steps().starts_with(fault.path.steps()),
        _ => false,
    }
}

/// Whether one path leads through the other.
fn overlap(read: &FieldPath, unknown: &FieldPath) -> bool {
    read.steps().iter().zip(unknown.steps()).all(|(read, unknown)| *read == Step::Each || read == unknown)
}

/// Sets of values to put in place of the unknown ones: one of each type, a huge one, and each value that a field's enum lists.
fn trials(unknown: &[FieldPath], report: &Report) -> Vec<Vec<(FieldPath, Value)>> {
    let stand_ins: [fn(usize) -> Value; 5] = [
        |_| Value::Null,
        |position| (FIRST_NUMBER + position).into(),
        |position| format!("unknown-{position}").into(),
        |_| true.into(),
        |_| i64::MAX.into(),
    ];
    let everywhere = |stand_in: fn(usize) -> Value| {
        unknown.iter().enumerate().map(|(position, path)| (path.clone(), stand_in(position))).collect()
    };
    let switches = report
        .faults
        .iter()
        .filter(|fault| fault.code == codes::UNSUPPORTED_VALUE && unknown.contains(&fault.path));
    let choices = switches
        .flat_map(|fault| choices(fault).into_iter().map(|choice| vec![(fault.path.clone(), choice)]));
    stand_ins.into_iter().map(everywhere).chain(choices.take(MOST_CHOICES_TRIED)).collect()
}

/// The values that a fault lists, as in `one of "A", "B"`.
fn choices(fault: &Fault) -> Vec<Value> {
    let listed = fault.expected.as_deref().unwrap_or_default().trim_start_matches("one of ");
    serde_json::from_str(&format!("[{listed}]")).unwrap_or_default()
}
