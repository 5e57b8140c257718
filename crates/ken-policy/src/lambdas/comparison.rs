//! Tells what a failed `assert` compared, without giving away a secret.

use ken_eval::output::{self, Filter};
use ken_eval::value::Value;
use ken_eval::{Caller, Comparison, Meter};
use ken_object::{MASK, Object, SecretsBuilder, may_hold_secret};
use ken_source::{Diagnostic, FieldPath, Step, path};
use ken_syntax::ast::CompareOp;
use serde_json::Value as Json;

use super::Lambdas;

const LONGEST_VALUE: usize = 200;

/// Adds the sides that were `compared` to the `error` of an `assert`, and masks the secrets in it.
pub fn describe(
    error: &mut Diagnostic,
    compared: Option<Comparison>,
    caller: &Caller,
    objects: &[Object],
    package: Lambdas,
) {
    let json = |value: &Value| {
        let data = output::to_json(value, Filter::default(), &mut Meter::new(package.settings.limits));
        data.ok().map(Object::without_origins)
    };
    let sides = compared.as_ref().map(|compared| compared.sides.each_ref().map(|(value, _)| json(value)));
    let variables = caller.variables().ok().and_then(|variables| json(&variables.clone().into()));
    let mut builder = SecretsBuilder::default();
    for object in objects.iter().chain(&variables).chain(sides.iter().flatten().flatten()) {
        builder.add_object(object);
    }
    package.settings.arguments.iter().for_each(|(name, value)| builder.add_argument(name, value));
    let secrets = builder.build();
    error.message = secrets.scrub(&error.message);
    error.labels.iter_mut().for_each(|label| label.message = secrets.scrub(&label.message));
    let source = package.program.sources.snippet(error.span());
    // What a test expects may be a copy of a secret that only the run has shown.
    error.hide_excerpts |= secrets.is_in(&source);

    let (Some(Comparison { op, sides: values }), Some([Some(left), Some(right)])) = (compared, sides) else {
        return;
    };
    if may_fetch_secret(&source, package) {
        return error.hints.push("the values are not shown, since they may be secret".to_owned());
    }
    let at =
        if op == CompareOp::Equal { first_difference(&left.data, &right.data) } else { FieldPath::default() };
    let [mut left, mut right] = [(&left, &values[0].0), (&right, &values[1].0)].map(|(side, value)| {
        match (value, secrets.mask_at(&side.data, &at)) {
            (Value::Undefined | Value::Missing(_) | Value::Function(_), _) => value.brief(),
            (_, Json::Null) if side.at(&at).is_none() => "nothing".to_owned(),
            (_, Json::String(text)) if text == MASK || secrets.is_in(&text) => MASK.to_owned(),
            (_, masked) => shortened(written(&masked)),
        }
    });
    if op != CompareOp::Equal {
        return error.found = Some(format!("{left} on the left, and {right} on the right"));
    }
    // A literal is what the test expects, on whichever side it stands.
    let first = package.program.sources.snippet(values[0].1);
    if first.starts_with(|start: char| start.is_ascii_digit() || "\"'[{".contains(start))
        && !first.contains(" for ")
    {
        std::mem::swap(&mut left, &mut right);
    }
    let masked_step = |step: &Step| match step {
        Step::Key(key) => Step::Key(secrets.scrub(key)),
        other => other.clone(),
    };
    error.path = (!at.is_root()).then(|| at.steps().iter().map(masked_step).collect());
    (error.found, error.expected) = (Some(left), Some(right));
}

/// Whether the code `source` may have fetched a secret. The value alone cannot tell that.
fn may_fetch_secret(source: &str, package: Lambdas) -> bool {
    let has_secrets = || {
        let files = package.program.packages.iter().flat_map(|package| &package.files);
        let mut own =
            files.filter(|file| path::relative_to(&file.path, &package.program.project.root).is_some());
        own.any(|file| may_hold_secret(file.source.text()))
    };
    let reads_data = source.split(|character: char| !character.is_alphanumeric()).any(|word| word == "data");
    may_hold_secret(source) || reads_data && has_secrets()
}

/// The way to the first part in which two values differ.
fn first_difference<'a>(mut left: &'a Json, mut right: &'a Json) -> FieldPath {
    let mut path = FieldPath::default();
    loop {
        match (left, right) {
            (Json::Object(ours), Json::Object(theirs)) => {
                let differs = |key: &&String| ours.get(*key) != theirs.get(*key);
                let Some(key) = ours.keys().chain(theirs.keys()).find(differs) else { return path };
                (path, left, right) = (path.join(key.as_str()), &left[key], &right[key]);
            }
            (Json::Array(ours), Json::Array(theirs)) => {
                let differs = |index: &usize| ours.get(*index) != theirs.get(*index);
                let Some(index) = (0..ours.len().max(theirs.len())).find(differs) else { return path };
                (path, left, right) = (path.join(index), &left[index], &right[index]);
            }
            _ => return path,
        }
    }
}

fn written(data: &Json) -> String {
    match data {
        Json::Null => "None".to_owned(),
        Json::Bool(flag) => Value::Bool(*flag).brief(),
        _ => data.to_string(),
    }
}

fn shortened(mut text: String) -> String {
    if text.len() > LONGEST_VALUE {
        text.truncate(text.floor_char_boundary(LONGEST_VALUE));
        text.push('…');
    }
    text
}
