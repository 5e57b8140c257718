//! The constraints of an OpenAPI schema, as the API server applies them.

use serde_json::{Map, Value};

use super::place::{Place, shown};
use super::schema::{Count, Kind, Schema};
use super::shape::duplicates;
use super::text::{Matches, PaidPatterns, Pattern, PatternError, name_format};
use crate::node::{quote, whole_number};
use crate::syntax::names;
use crate::{Fault, KubeVersion, Report, codes, metadata};

/// The steps that the patterns of one object may take.
const PATTERN_STEPS: u64 = 200_000_000;

pub(super) fn check(
    value: &Value,
    schema: &Schema,
    at: Place<'_>,
    release: KubeVersion,
    report: &mut Report,
) {
    Walk { release, report, patterns: &mut PatternBudget::default() }.value(value, schema, at);
}

struct Walk<'a> {
    release: KubeVersion,
    report: &'a mut Report,
    patterns: &'a mut PatternBudget,
}

/// What the patterns of one object have used so far.
#[derive(Default)]
struct PatternBudget {
    steps: u64,
    paid: PaidPatterns,
}

impl PatternBudget {
    /// Whether `text` matches `pattern`, or why ken cannot tell.
    fn matches(&mut self, pattern: &Pattern, text: &str) -> Result<bool, &'static str> {
        self.steps = self.steps.saturating_add(self.paid.pay(pattern));
        let searching = pattern.steps(text, Matches::First, PATTERN_STEPS.saturating_sub(self.steps));
        self.steps = self.steps.saturating_add(searching);
        if self.steps > PATTERN_STEPS {
            return Err("it takes more work than ken allows");
        }
        match pattern.regex() {
            Ok(regex) => Ok(regex.is_match(text)),
            Err(PatternError::Invalid(why)) => Err(why),
            Err(PatternError::TooLarge) => Err("it is too large"),
        }
    }
}

impl Walk<'_> {
    fn refuse(&mut self, fault: Fault) {
        self.report.faults.push(fault);
    }

    fn value(&mut self, value: &Value, schema: &Schema, at: Place<'_>) {
        if !has_type(value, schema) {
            return self.refuse(wrong_type(value, schema, at));
        }
        if !schema.allowed.is_empty() && !schema.allowed.iter().any(|allowed| matches_choice(value, allowed))
        {
            return self.refuse(unsupported(value, schema, at));
        }
        match value {
            Value::Null => return,
            Value::Bool(_) => {}
            Value::Number(number) => self.number(value, number.as_f64().unwrap_or_default(), schema, at),
            Value::String(text) => self.text(text, schema, at),
            Value::Array(items) => self.list(items, schema, at),
            Value::Object(fields) => self.object(fields, schema, at),
        }
        self.combinations(value, schema, at);
    }

    /// Checks a number. For an integer, the server first cuts any fraction off the schema's bounds.
    fn number(&mut self, value: &Value, number: f64, schema: &Schema, at: Place<'_>) {
        let whole = whole_number(value);
        let bounds =
            [(schema.minimum, 1, ["at least", "more than"]), (schema.maximum, -1, ["at most", "less than"])];
        for (bound, side, words) in bounds {
            let Some(bound) = bound else { continue };
            let order =
                whole.map_or(number.total_cmp(&bound.limit), |whole| whole.cmp(&(bound.limit as i64)));
            if side * (order as i8) < i8::from(bound.is_exclusive) {
                let expected = format!("{} {}", words[usize::from(bound.is_exclusive)], bound.limit);
                self.refuse(
                    at.fault(codes::OUT_OF_RANGE, "is out of range").with_mismatch(expected, shown(value)),
                );
            }
        }
        if self.release.minor() >= 36
            && let Some(expected) = overflown_format(number, schema)
        {
            self.refuse(at.fault(codes::OUT_OF_RANGE, "is too large").with_mismatch(expected, shown(value)));
        }
        let Some(factor) = schema.multiple_of else { return };
        let is_multiple = match whole {
            Some(whole) => factor >= 1.0 && whole % factor as i64 == 0,
            None if factor < 1.0 => factor > 0.0 && is_nearly_whole(1.0 / factor * number),
            None => is_nearly_whole(number / factor),
        };
        if !is_multiple {
            let mut fault = at.fault(codes::INVALID_VALUE, &format!("is not a multiple of {factor}"));
            if whole.is_some() && factor.fract() != 0.0 {
                fault = fault.with_hint("for a whole number, the server drops the fraction of `multipleOf`");
            }
            self.refuse(Fault { found: Some(shown(value)), ..fault });
        }
    }

    fn text(&mut self, text: &str, schema: &Schema, at: Place<'_>) {
        self.count(text.chars().count(), schema.length, "character", at);
        let found = || if is_confidential(schema) { "a string".to_owned() } else { quote(text) };
        if let Some(pattern) = &schema.pattern {
            match self.patterns.matches(pattern, text) {
                Ok(true) => {}
                Ok(false) => {
                    let expected = format!("text that matches `{}`", pattern.source());
                    self.refuse(
                        at.fault(codes::INVALID_VALUE, "does not match its pattern")
                            .with_mismatch(expected, found()),
                    );
                }
                Err(why) => {
                    self.report.unchecked.push(at.unchecked(format!("its pattern cannot be used: {why}")));
                }
            }
        }
        let format = schema.format.or_else(|| name_format(&schema.format_name, self.release));
        if let Some(format) = format.filter(|format| !(format.accepts)(text)) {
            self.refuse(
                at.fault(codes::INVALID_VALUE, "has the wrong format")
                    .with_mismatch(format.expected, found()),
            );
        }
    }

    fn count(&mut self, count: usize, limits: Count, unit: &str, at: Place<'_>) {
        let count = count as i64;
        let (predicate, side, limit) = match (limits.min, limits.max) {
            (Some(min), _) if count < min => ("is too short", "least", min),
            (_, Some(max)) if count > max => ("is too long", "most", max),
            _ => return,
        };
        let amount = |count: i64| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
        self.refuse(
            at.fault(codes::OUT_OF_RANGE, predicate)
                .with_mismatch(format!("at {side} {}", amount(limit)), amount(count)),
        );
    }

    fn list(&mut self, items: &[Value], schema: &Schema, at: Place<'_>) {
        self.count(items.len(), schema.item_count, "item", at);
        if let Some(item_schema) = &schema.items {
            for (index, item) in items.iter().enumerate() {
                self.value(item, item_schema, Place::Item(&at, index));
            }
        }
        self.report.faults.extend(duplicates(items, schema, at));
    }

    fn object(&mut self, fields: &Map<String, Value>, schema: &Schema, at: Place<'_>) {
        self.count(fields.len(), schema.property_count, "field", at);
        for name in schema.required.iter().filter(|name| !fields.contains_key(*name)) {
            self.refuse(Place::Field(&at, name).fault(codes::MISSING_FIELD, "is required"));
        }
        for (key, value) in fields {
            if let Some(field) = schema.field(key) {
                self.value(value, field, Place::Field(&at, key));
            }
        }
        if schema.is_resource && !matches!(at, Place::Root) {
            self.embedded_resource(fields, at);
        }
    }

    fn embedded_resource(&mut self, fields: &Map<String, Value>, at: Place<'_>) {
        for key in ["apiVersion", "kind"] {
            let here = Place::Field(&at, key);
            match fields.get(key).and_then(Value::as_str).unwrap_or_default() {
                "" if fields.get(key).is_some_and(|field| !field.is_string() && !field.is_null()) => {
                    self.refuse(here.fault(codes::WRONG_FIELD_TYPE, "must be a string"));
                }
                "" => self.refuse(here.fault(codes::MISSING_FIELD, "is required in an embedded resource")),
                kind if key == "kind" && !(names::DNS_LABEL_FROM_LETTER.accepts)(&kind.to_lowercase()) => {
                    self.refuse(here.fault(
                        codes::INVALID_NAME,
                        "must be letters, digits and '-', starting with a letter",
                    ));
                }
                api_version if names::group_and_version(api_version).is_none() => {
                    self.refuse(here.fault(codes::INVALID_VALUE, "must be VERSION or GROUP/VERSION"));
                }
                _ => {}
            }
        }
        if let Some(value) = fields.get("metadata") {
            metadata::check_embedded(value, &at.path().join("metadata"), self.release, self.report);
        }
    }

    fn combinations(&mut self, value: &Value, schema: &Schema, at: Place<'_>) {
        for part in &schema.all_of {
            self.value(value, part, at);
        }
        if schema.not.as_ref().is_some_and(|not| self.objection(value, not, at).is_none()) {
            self.refuse(at.fault(codes::INVALID_VALUE, "has a form that its schema rules out"));
        }
        for (choices, may_overlap) in [(&schema.any_of, true), (&schema.one_of, false)] {
            let objections: Vec<_> = choices.iter().map(|choice| self.objection(value, choice, at)).collect();
            let fitting = || choices.iter().zip(&objections).filter(|(_, objection)| objection.is_none());
            if fitting().count() == 0 && !choices.is_empty() {
                let reasons: Vec<_> = objections.iter().flatten().take(8).map(describe).collect();
                let fault = at.fault(codes::INVALID_VALUE, "has none of its allowed forms");
                self.refuse(fault.with_hint(format!("put one of these right: {}", reasons.join("; "))));
            } else if fitting().count() > 1 && !may_overlap {
                let fault =
                    at.fault(codes::INVALID_VALUE, "has more than one of the forms that exclude each other");
                let fields: Vec<_> =
                    fitting().flat_map(|(choice, _)| &choice.required).map(String::as_str).collect();
                let hint = (fields.len() > 1).then(|| format!("set only one of `{}`", fields.join("`, `")));
                self.refuse(Fault { hint, ..fault });
            }
        }
    }

    /// The first reason for which `value` does not fit `schema`.
    fn objection(&mut self, value: &Value, schema: &Schema, at: Place<'_>) -> Option<Fault> {
        let mut trial = Report::default();
        Walk { release: self.release, report: &mut trial, patterns: self.patterns }.value(value, schema, at);
        self.report.unchecked.append(&mut trial.unchecked);
        trial.faults.into_iter().next()
    }
}

fn describe(fault: &Fault) -> String {
    match &fault.expected {
        Some(expected) => format!("{} (expected {expected})", fault.message),
        None => fault.message.clone(),
    }
}

/// What the schema's `format` asks for, if `number` does not fit in that.
fn overflown_format(number: f64, schema: &Schema) -> Option<&'static str> {
    match (schema.kind, &*schema.format_name) {
        (Kind::Integer, "int32") if !(i32::MIN.into()..=i32::MAX.into()).contains(&number) => {
            Some("a 32-bit integer")
        }
        (Kind::Number, "float") if (number as f32).is_infinite() => Some("a 32-bit floating-point number"),
        _ => None,
    }
}

fn has_type(value: &Value, schema: &Schema) -> bool {
    match (value, schema.kind) {
        (_, Kind::Any)
        | (Value::String(_), Kind::String | Kind::IntOrString)
        | (Value::Number(_), Kind::Number)
        | (Value::Bool(_), Kind::Boolean)
        | (Value::Array(_), Kind::Array)
        | (Value::Object(_), Kind::Object) => true,
        (Value::Number(number), Kind::Integer | Kind::IntOrString) => {
            whole_number(value).is_some() || number.as_f64().is_some_and(is_nearly_whole)
        }
        (Value::Null, _) => schema.is_nullable,
        _ => false,
    }
}

/// The server allows for rounding, but only upwards from a positive integer.
fn is_nearly_whole(number: f64) -> bool {
    const LARGEST_EXACT: f64 = ((1u64 << 53) - 1) as f64;
    let is_just_above = number >= 1.0 && number.fract() / (number + number.trunc()) < 1e-9;
    number.abs() <= LARGEST_EXACT && (number.fract() == 0.0 || is_just_above)
}

/// The server converts the value to the choice's type before it compares them, and never matches null.
fn matches_choice(value: &Value, choice: &Value) -> bool {
    match (value, choice) {
        (Value::Null, _) => false,
        (Value::Number(number), Value::Number(_)) if whole_number(value).is_none() && choice.is_i64() => {
            number.as_f64().map(f64::trunc) == choice.as_f64()
        }
        (Value::Number(_), Value::Number(_)) if !value.is_i64() || !choice.is_i64() => {
            value.as_f64() == choice.as_f64()
        }
        (Value::Number(number), Value::String(text)) => {
            text.chars().map(|character| Some(u64::from(character))).eq([number.as_u64()])
        }
        _ => value == choice,
    }
}

/// Passwords and encoded data stay out of messages.
fn is_confidential(schema: &Schema) -> bool {
    matches!(&*schema.format_name, "password" | "byte")
}

fn unsupported(value: &Value, schema: &Schema, at: Place<'_>) -> Fault {
    let choices: Vec<_> =
        schema.allowed.iter().filter(|choice| !choice.is_null()).map(Value::to_string).collect();
    let expected = format!("{}{}", if choices.len() == 1 { "" } else { "one of " }, choices.join(", "));
    let fault =
        at.fault(codes::UNSUPPORTED_VALUE, "has an unsupported value").with_mismatch(expected, shown(value));
    fault.suggest(value.as_str().unwrap_or_default(), schema.allowed.iter().filter_map(Value::as_str))
}

pub(super) fn wrong_type(value: &Value, schema: &Schema, at: Place<'_>) -> Fault {
    let expected = match schema.kind {
        Kind::String => "a string",
        Kind::Integer => "an integer",
        Kind::Number => "a number",
        Kind::Boolean => "true or false",
        Kind::Array => "a list",
        Kind::Object | Kind::Any => "an object",
        Kind::IntOrString => "an integer or a string",
    };
    let hint = match (value, schema.kind) {
        (Value::Null, _) => Some("leave it out: a server-side apply does not drop nulls"),
        (Value::Number(_) | Value::Bool(_), Kind::String) => Some("put it in quotes"),
        (Value::String(text), _) if text.parse().is_ok_and(|bare| has_type(&bare, schema)) => {
            Some("remove the quotes")
        }
        _ => None,
    };
    let found = if is_confidential(schema) { "another type".to_owned() } else { shown(value) };
    let fault = at.fault(codes::WRONG_FIELD_TYPE, "has the wrong type").with_mismatch(expected, found);
    Fault { hint: hint.map(str::to_owned), ..fault }
}
