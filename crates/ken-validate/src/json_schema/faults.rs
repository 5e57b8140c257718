//! Words the errors of the `jsonschema` crate as ken's faults.
//!
//! When no branch of an `anyOf` or a `oneOf` fits, the user usually meant one of them. With the branches
//! `{type: string}` and `{type: object, required: [url]}`, the data `{ulr: a}` can only have meant the second. So a
//! branch that refuses the value's type, tag or keys is set aside, and if one is left its faults are the ones told.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::paths::{Location, LocationSegment};
use ken_object::json::type_name;
use ken_source::{FieldPath, Step};
use serde_json::Value;

use super::{Breach, JsonSchema};
pub(super) use crate::custom::place::shown;
use crate::{Fault, codes};

/// A message lists no more values or alternatives than this.
const MOST_LISTED: usize = 12;

impl JsonSchema {
    /// Adds what `error` says of `data`.
    pub(super) fn explain(&self, error: &ValidationError<'_>, data: &Value, breaches: &mut Vec<Breach>) {
        let path = path_in(data, error.instance_path());
        let faults = match error.kind() {
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                match meant_branches(error, context)[..] {
                    [only] => return only.iter().for_each(|inner| self.explain(inner, data, breaches)),
                    [] => vec![self.no_alternative(error, context.iter(), data, path)],
                    ref several => vec![self.no_alternative(error, several.iter().copied(), data, path)],
                }
            }
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                let known = self.properties_beside(error);
                let unknown = |key: &String| {
                    let path = path.clone().join(key.as_str());
                    let message = format!("{} is not a known field", subject(&path));
                    Fault::new(codes::UNKNOWN_FIELD, path, message).on_key().suggest(key, &known)
                };
                unexpected.iter().take(super::MOST_FAULTS).map(unknown).collect()
            }
            _ => vec![fault_of(error, path)],
        };
        let rule = error.absolute_keyword_location().map(ToString::to_string);
        breaches.extend(faults.into_iter().map(|fault| Breach { fault, rule: rule.clone() }));
    }

    fn no_alternative<'e>(
        &self,
        error: &ValidationError<'_>,
        branches: impl Iterator<Item = &'e Vec<ValidationError<'static>>>,
        data: &Value,
        path: FieldPath,
    ) -> Fault {
        let mut reasons = Vec::new();
        for first in branches.filter_map(|errors| errors.first()).take(MOST_LISTED) {
            let mut breaches = Vec::new();
            self.explain(first, data, &mut breaches);
            let Some(Breach { fault, .. }) = breaches.into_iter().next() else { continue };
            let reason = match fault.expected {
                Some(expected) => format!("{} must be {expected}", subject(&fault.path)),
                None => fault.message,
            };
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        let message = format!("{} fits none of its alternatives", subject(&path));
        let fault = Fault::new(codes::INVALID_VALUE, path, message);
        let fault = fault.with_hint(format!("mend one of these: {}", reasons.join("; ")));
        Fault { found: Some(shown(error.instance())), ..fault }
    }

    /// The names under `properties` in the schema that gave `error`.
    fn properties_beside(&self, error: &ValidationError<'_>) -> Vec<String> {
        let names = || {
            let rule = error.absolute_keyword_location()?;
            let (schema, _) = rule.as_str().rsplit_once('/')?;
            let resolver = self.registry.resolver(rule.clone());
            let properties = resolver.lookup(&format!("{schema}/properties")).ok()?;
            Some(properties.contents().as_object()?.keys().cloned().collect())
        };
        names().unwrap_or_default()
    }
}

/// The branches that take the value's type. Of those, the ones that take its tag, such as `kind`, and then
/// its keys, wherever some do.
fn meant_branches<'e>(
    error: &ValidationError<'_>,
    branches: &'e [Vec<ValidationError<'static>>],
) -> Vec<&'e Vec<ValidationError<'static>>> {
    let depth = |error: &ValidationError<'_>| error.instance_path().segments().count();
    let own_depth = depth(error);
    let refuses_type = |inner: &ValidationError<'_>| {
        depth(inner) == own_depth
            && matches!(inner.kind(), Kind::Type { .. } | Kind::Constant { .. } | Kind::FalseSchema)
    };
    let refuses_tag = |inner: &ValidationError<'_>| {
        depth(inner) == own_depth + 1 && matches!(inner.kind(), Kind::Constant { .. } | Kind::Enum { .. })
    };
    let refuses_keys = |inner: &ValidationError<'_>| {
        depth(inner) == own_depth
            && matches!(inner.kind(), Kind::Required { .. } | Kind::AdditionalProperties { .. })
    };
    let mut meant: Vec<_> = branches.iter().filter(|errors| !errors.iter().any(refuses_type)).collect();
    for refuses in [&refuses_tag as &dyn Fn(&ValidationError<'_>) -> bool, &refuses_keys] {
        if meant.iter().any(|errors| !errors.iter().any(refuses)) {
            meant.retain(|errors| !errors.iter().any(refuses));
        }
    }
    meant
}

fn fault_of(error: &ValidationError<'_>, path: FieldPath) -> Fault {
    let subject = subject(&path);
    let value = error.instance();
    let fault = |code, predicate: &str| Fault::new(code, path.clone(), format!("{subject} {predicate}"));
    let as_worded = |code| Fault::new(code, path.clone(), error.masked_with(subject.as_str()).to_string());
    let with_value = |code| Fault { found: Some(shown(value)), ..as_worded(code) };
    match error.kind() {
        Kind::Required { property } => {
            let path = path.clone().join(property.as_str().unwrap_or_default());
            let message = format!("{} is required, and is missing", self::subject(&path));
            Fault::new(codes::MISSING_FIELD, path, message)
        }
        Kind::Type { kind } => {
            let expected: Vec<_> = match kind {
                TypeKind::Single(only) => vec![only.to_string()],
                TypeKind::Multiple(several) => several.iter().map(|name| name.to_string()).collect(),
            };
            fault(codes::WRONG_FIELD_TYPE, "has the wrong type")
                .with_mismatch(expected.join(" or "), type_name(value))
        }
        Kind::Constant { expected_value } => {
            fault(codes::UNSUPPORTED_VALUE, "has a value that is not allowed")
                .with_mismatch(expected_value.to_string(), shown(value))
        }
        Kind::Enum { options } => {
            let options = ken_object::json::list(options);
            let mut listed: Vec<_> = options.iter().take(MOST_LISTED).map(Value::to_string).collect();
            listed.extend((options.len() > MOST_LISTED).then(|| "…".to_owned()));
            fault(codes::UNSUPPORTED_VALUE, "has a value that is not allowed")
                .with_mismatch(format!("one of {}", listed.join(", ")), shown(value))
                .suggest(value.as_str().unwrap_or_default(), options.iter().filter_map(Value::as_str))
        }
        Kind::FalseSchema => fault(codes::FORBIDDEN_FIELD, "is not allowed").on_key(),
        Kind::Not { .. } => fault(codes::INVALID_VALUE, "is what a `not` rules out"),
        Kind::OneOfMultipleValid { .. } => {
            fault(codes::INVALID_VALUE, "fits several alternatives of a `oneOf`, and must fit only one")
        }
        Kind::PropertyNames { error: inner } => {
            let path = path.clone().join(inner.instance().as_str().unwrap_or_default());
            let message = inner.masked_with(format!("the key {}", self::subject(&path))).to_string();
            Fault::new(codes::INVALID_NAME, path, message).on_key()
        }
        Kind::UniqueItems => fault(codes::DUPLICATE_ENTRY, "repeats an item"),
        Kind::Minimum { .. }
        | Kind::Maximum { .. }
        | Kind::ExclusiveMinimum { .. }
        | Kind::ExclusiveMaximum { .. } => with_value(codes::OUT_OF_RANGE),
        Kind::AdditionalItems { .. } | Kind::UnevaluatedItems { .. } => {
            fault(codes::OUT_OF_RANGE, "has more items than its schema provides for")
        }
        Kind::MinItems { .. }
        | Kind::MaxItems { .. }
        | Kind::MinLength { .. }
        | Kind::MaxLength { .. }
        | Kind::MinProperties { .. }
        | Kind::MaxProperties { .. } => as_worded(codes::OUT_OF_RANGE),
        _ => with_value(codes::INVALID_VALUE),
    }
}

/// What a message calls the value at `path`.
fn subject(path: &FieldPath) -> String {
    let key = path.steps().iter().rev().find_map(|step| match step {
        Step::Key(key) => Some(format!("`{}`", key[..key.floor_char_boundary(80)].escape_debug())),
        _ => None,
    });
    match (path.steps().last(), key) {
        (Some(Step::Key(_)), Some(key)) => key,
        (_, Some(key)) => format!("this item of {key}"),
        (Some(_), None) => "this item".to_owned(),
        (None, None) => "the document".to_owned(),
    }
}

/// A pointer does not tell the key `0` from an index, but the data does.
pub(super) fn path_in(data: &Value, location: &Location) -> FieldPath {
    let mut value = data;
    let steps = location.segments().map(|segment| match segment {
        LocationSegment::Index(index) if value.is_array() => {
            value = &value[index];
            Step::Index(index)
        }
        LocationSegment::Index(index) => {
            value = &value[index.to_string()];
            Step::Key(index.to_string())
        }
        LocationSegment::Property(key) => {
            value = &value[key.as_ref()];
            Step::Key(key.into_owned())
        }
    });
    steps.collect()
}
