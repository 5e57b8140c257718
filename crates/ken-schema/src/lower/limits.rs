//! Bounds, lengths and patterns.

use std::cmp::Ordering;
use std::rc::Rc;

use serde_json::{Number, Value};

use super::{Lowerer, Part, pattern};
use crate::document::At;
use crate::model::{Bound, Kind, Limits, Pattern, Shape, compare_numbers};

const NUMBER_KEYWORDS: [&str; 5] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const LENGTH_KEYWORDS: [&str; 6] =
    ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];

impl<'a> Lowerer<'a, '_> {
    pub(super) fn limits(&mut self, kind: &Kind, parts: &[Part<'a>]) -> Limits {
        let mut limits = Limits::default();
        for part in parts {
            match kind {
                Kind::Integer | Kind::Number => self.number_limits(kind, part, &mut limits),
                Kind::String => self.string_limits(part, &mut limits),
                Kind::List(_) => {
                    narrow_length(part, "Items", &mut limits);
                    limits.unique |=
                        part.is_set("uniqueItems") || part.text("x-kubernetes-list-type") == Some("set");
                }
                Kind::Map(_) => narrow_length(part, "Properties", &mut limits),
                Kind::Object | Kind::Record(_) => {
                    self.note_present(part, &["minProperties", "maxProperties"])
                }
                _ => {}
            }
        }
        if matches!(kind, Kind::Map(_)) {
            limits.key_patterns = self.key_patterns(parts);
        }
        limits
    }

    /// A schema that says nothing of its type. Its limits would each hold for one type alone.
    pub(super) fn untyped(&mut self, parts: &[Part<'a>]) -> Shape {
        for part in parts {
            self.note_present(part, &NUMBER_KEYWORDS);
            self.note_present(part, &LENGTH_KEYWORDS);
            self.note_present(part, &["pattern", "uniqueItems", "required", "unevaluatedProperties"]);
        }
        Shape::default()
    }

    pub(super) fn note_present(&mut self, part: &Part<'a>, keywords: &[&str]) {
        for keyword in keywords.iter().filter(|keyword| part.has(keyword)) {
            self.out.notes.unchecked(&format!("`{keyword}`"), &part.at.key(keyword));
        }
    }

    fn number_limits(&mut self, kind: &Kind, part: &Part<'a>, limits: &mut Limits) {
        narrow_bound(part, ("minimum", "exclusiveMinimum"), Ordering::Greater, &mut limits.minimum);
        narrow_bound(part, ("maximum", "exclusiveMaximum"), Ordering::Less, &mut limits.maximum);
        match part.get("multipleOf").and_then(Value::as_number).and_then(whole) {
            Some(factor) if factor > 0 && *kind == Kind::Integer => limits.multiples_of.push(factor),
            // Rounding would make a remainder refuse 0.3 as a multiple of 0.1.
            _ => self.note_present(part, &["multipleOf"]),
        }
    }

    fn string_limits(&mut self, part: &Part<'a>, limits: &mut Limits) {
        narrow_length(part, "Length", limits);
        if part
            .text("format")
            .is_some_and(|format| !["int-or-string", "password", "binary"].contains(&format))
        {
            self.note_present(part, &["format"]);
        }
        let Some(source) = part.text("pattern") else { return };
        match self.pattern(source, &part.at.key("pattern")) {
            Some(pattern) if !limits.patterns.contains(&pattern) => limits.patterns.push(pattern),
            _ => {}
        }
    }

    /// Translates a pattern. It gives `None`, with a note, if KCL has no equivalent.
    pub(super) fn pattern(&mut self, source: &str, at: &At) -> Option<Rc<Pattern>> {
        let translated = self.out.patterns.entry(source.to_owned()).or_insert_with(|| {
            let regex = pattern::translate(source, self.dialect)?;
            Some(Rc::new(Pattern { source: source.to_owned(), regex }))
        });
        if translated.is_none() {
            self.out.notes.unchecked("a `pattern` that KCL has no equal of", at);
        }
        translated.clone()
    }
}

/// The integer that `number` equals, if there is one.
pub fn whole(number: &Number) -> Option<i64> {
    let exact = |float: &f64| float.fract() == 0.0 && float.abs() < 2f64.powi(53);
    number.as_i64().or_else(|| number.as_f64().filter(exact).map(|float| float as i64))
}

fn narrow_length(part: &Part<'_>, of: &str, limits: &mut Limits) {
    let length = |end: &str| u64::try_from(whole(part.get(&format!("{end}{of}"))?.as_number()?)?).ok();
    limits.min_length = limits.min_length.max(length("min").unwrap_or(0));
    limits.max_length = limits.max_length.into_iter().chain(length("max")).min();
}

/// `exclusive` is a flag on the bound up to draft 4, and a bound of its own since.
fn narrow_bound(
    part: &Part<'_>,
    (plain, exclusive): (&str, &str),
    tighter: Ordering,
    bound: &mut Option<Bound>,
) {
    for (keyword, exclusive) in [(plain, part.is_set(exclusive)), (exclusive, true)] {
        let Some(value) = part.get(keyword).and_then(Value::as_number) else { continue };
        let value = whole(value).map_or_else(|| value.clone(), Number::from);
        let is_tighter = bound.as_ref().is_none_or(|old| match compare_numbers(&value, &old.value) {
            Ordering::Equal => exclusive,
            order => order == tighter,
        });
        if is_tighter {
            *bound = Some(Bound { value, exclusive });
        }
    }
}
