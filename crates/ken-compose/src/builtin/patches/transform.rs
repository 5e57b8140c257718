//! The transforms that a value passes on its way through a patch.

use ken_krm::Fields;
use ken_object::json::type_name;
use ken_source::FieldPath;
use ken_validate::Fault;
use regex::Regex;
use serde_json::{Map, Value as Json};

use super::convert::Conversion;
use super::go;
use super::text::TextTransform;
use crate::builtin::{Dialect, Result, failure, integer, needed, needed_object, needed_text};
use crate::codes::BAD_COMPOSITION;

/// One entry of a patch's `transforms`.
pub struct Transform {
    kind: Kind,
    at: FieldPath,
}

enum Kind {
    Map(Map<String, Json>),
    /// The result of the first pattern that fits, or else the fallback. With no fallback, the input stays.
    Match(Vec<(Pattern, Json)>, Option<Json>),
    Math(Arithmetic, i64),
    Text(TextTransform),
    Convert(Conversion),
}

enum Pattern {
    Literal(String),
    Regexp(Regex),
}

#[derive(Clone, Copy)]
enum Arithmetic {
    Multiply,
    ClampMin,
    ClampMax,
}

type Reader = fn(&Fields, Dialect) -> Result<Kind>;

impl Transform {
    pub fn read(fields: &Fields, dialect: Dialect) -> Result<Transform> {
        let readers: [(&str, Reader); 5] = [
            ("map", |fields, _| read_map(fields)),
            ("match", read_match),
            ("math", read_math),
            ("string", |fields, dialect| TextTransform::read(fields, dialect).map(Kind::Text)),
            ("convert", |fields, _| Conversion::read(fields).map(Kind::Convert)),
        ];
        fields.only(&[&["type"], &readers.map(|(name, _)| name)])?;
        let read = needed(fields, "type", fields.choice("type", &readers)?)?;
        Ok(Transform { kind: read(fields, dialect)?, at: fields.path_to(fields.text("type")?) })
    }

    /// Transforms `value`. `notes` collects warnings about results that the author probably did not intend.
    ///
    /// A message quotes `value` only if it `is_as_read`, because masking would not recognise a transformed secret.
    pub fn apply(&self, value: Json, is_as_read: bool, notes: &mut Vec<Fault>) -> Result<Json> {
        let wrong = |what: &str| {
            failure(&self.at, format!("this transform needs {what}, and gets {}", type_name(&value)))
        };
        match &self.kind {
            Kind::Map(pairs) => {
                let key = value.as_str().ok_or_else(|| wrong("a string"))?;
                let shown = if is_as_read { format!("`{key}`") } else { "this value".to_owned() };
                let found = pairs
                    .get(key)
                    .ok_or_else(|| failure(&self.at, format!("the map has no key for {shown}")));
                Ok(go::with_floats(found?.clone()))
            }
            Kind::Match(patterns, fallback) => {
                let text = value.as_str().ok_or_else(|| wrong("a string"))?;
                let first = patterns.iter().find(|(pattern, _)| pattern.fits(text));
                let result = first.map(|(_, result)| result).or(fallback.as_ref());
                Ok(result.cloned().map_or(value, go::with_floats))
            }
            Kind::Math(arithmetic, operand) => {
                arithmetic.apply(&value, *operand).ok_or_else(|| match value {
                    Json::Number(_) => failure(&self.at, "the product is too large"),
                    _ => wrong("a number"),
                })
            }
            Kind::Text(transform) => transform.apply(&value, &self.at, notes).map(Json::from),
            Kind::Convert(conversion) => conversion.apply(value).map_err(|why| failure(&self.at, why)),
        }
    }
}

impl Pattern {
    fn fits(&self, text: &str) -> bool {
        match self {
            Pattern::Literal(literal) => literal == text,
            Pattern::Regexp(regex) => regex.is_match(text),
        }
    }
}

impl Arithmetic {
    /// A float is compared with a bound without its fraction.
    fn apply(self, value: &Json, operand: i64) -> Option<Json> {
        let float = value.as_f64()?;
        let whole = value.as_i64().unwrap_or(float as i64);
        match self {
            Arithmetic::Multiply if value.is_i64() => whole.checked_mul(operand).map(Json::from),
            Arithmetic::Multiply => serde_json::Number::from_f64(float * operand as f64).map(Json::from),
            Arithmetic::ClampMin if whole < operand => Some(operand.into()),
            Arithmetic::ClampMax if whole > operand => Some(operand.into()),
            _ => Some(value.clone()),
        }
    }
}

fn read_map(fields: &Fields) -> Result<Kind> {
    fields.object("map")?;
    let pairs = fields.get("map").and_then(Json::as_object).filter(|pairs| !pairs.is_empty());
    Ok(Kind::Map(needed(fields, "map", pairs)?.clone()))
}

fn read_match(fields: &Fields, dialect: Dialect) -> Result<Kind> {
    let fields = needed_object(fields, "match", &["patterns", "fallbackValue", "fallbackTo"])?;
    let mut patterns = Vec::new();
    for pattern in fields.objects("patterns")? {
        pattern.only(&[&["type", "literal", "regexp", "result"]])?;
        let pattern_of_type = if type_or_first(&pattern, &[("literal", true), ("regexp", false)], dialect)? {
            Pattern::Literal(needed_text(&pattern, "literal")?)
        } else {
            Pattern::Regexp(regexp(&pattern, "regexp")?)
        };
        patterns.push((pattern_of_type, pattern.get("result").cloned().unwrap_or_default()));
    }
    needed(&fields, "patterns", patterns.first())?;
    let keeps_input = fields.choice("fallbackTo", &[("Value", false), ("Input", true)])?.unwrap_or_default();
    match fields.get("fallbackValue") {
        Some(_) if keeps_input => {
            let message = "there cannot be a `fallbackValue` beside `fallbackTo: Input`";
            Err(Fault::new(BAD_COMPOSITION, fields.path_to("fallbackValue"), message).into())
        }
        fallback => Ok(Kind::Match(patterns, (!keeps_input).then(|| fallback.cloned().unwrap_or_default()))),
    }
}

fn read_math(fields: &Fields, dialect: Dialect) -> Result<Kind> {
    let fields = needed_object(fields, "math", &["type", "multiply", "clampMin", "clampMax"])?;
    let types = [
        ("Multiply", (Arithmetic::Multiply, "multiply")),
        ("ClampMin", (Arithmetic::ClampMin, "clampMin")),
        ("ClampMax", (Arithmetic::ClampMax, "clampMax")),
    ];
    let (arithmetic, key) = type_or_first(&fields, &types, dialect)?;
    Ok(Kind::Math(arithmetic, needed(&fields, key, integer(&fields, key)?)?))
}

/// The `type` of `fields`. Only the API server makes the first of `types` its default, so a function needs one.
pub fn type_or_first<T: Copy>(fields: &Fields, types: &[(&str, T)], dialect: Dialect) -> Result<T> {
    let (name, first) = types[0];
    let chosen = fields.choice("type", types)?.or((dialect == Dialect::Native).then_some(first));
    let hint = format!("the function has no default for it: write `type: {name}`, or another");
    needed(fields, "type", chosen).map_err(|fault| fault.with_hint(hint).into())
}

/// Compiles the regular expression at `key`.
pub fn regexp(fields: &Fields, key: &str) -> Result<Regex> {
    Regex::new(&needed_text(fields, key)?).map_err(|error| {
        let reason = error.to_string();
        let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Fault::new(BAD_COMPOSITION, fields.path_to(key), format!("this is no regular expression: {reason}"))
            .into()
    })
}
