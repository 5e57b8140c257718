//! Spells a shape as a type annotation, with its limits as pydantic's constraints.

use serde_json::Value;

use super::{Writer, text};
use crate::document::At;
use crate::model::{Bound, Kind, Limits, Shape};

impl Writer<'_> {
    /// The annotation for `shape`. A rule that is left out is reported at `at`.
    pub(super) fn annotation(&mut self, shape: &Shape, at: &At) -> String {
        let plain = match self.literal(shape, at) {
            Some(literal) => literal,
            None => {
                let base = self.base(&shape.kind, at);
                let constraints = self.constraints(shape, at);
                if constraints.is_empty() {
                    base
                } else {
                    format!("t.Annotated[{base}, pydantic.Field({})]", constraints.join(", "))
                }
            }
        };
        if shape.nullable { or_none(plain) } else { plain }
    }

    fn base(&mut self, kind: &Kind, at: &At) -> String {
        match kind {
            Kind::Any => "t.Any".to_owned(),
            Kind::Nothing => "None".to_owned(),
            Kind::Bool => "bool".to_owned(),
            Kind::Integer => "_Int".to_owned(),
            // A `float` alone would dump 300 as 300.0.
            Kind::Number => "int | float".to_owned(),
            Kind::String => "str".to_owned(),
            Kind::List(item) => format!("list[{}]", self.annotation(item, at)),
            Kind::Map(value) => format!("dict[str, {}]", self.annotation(value, at)),
            Kind::Object => "dict[str, t.Any]".to_owned(),
            Kind::Record(id) => self.class_name(*id),
            Kind::Union(members) => {
                members.iter().map(|member| self.annotation(member, at)).collect::<Vec<_>>().join(" | ")
            }
        }
    }

    /// The `Literal` of the values that both the enum and the other limits allow.
    fn literal(&mut self, shape: &Shape, at: &At) -> Option<String> {
        if shape.limits.values.iter().any(Value::is_f64) {
            self.notes.unchecked("an `enum` of fractions", at);
            return None;
        }
        let allowed = shape.limits.values.iter();
        let others = Shape { limits: Limits { values: Vec::new(), ..shape.limits.clone() }, ..shape.clone() };
        let values: Vec<_> = allowed.filter(|value| others.admits(value)).filter_map(text::scalar).collect();
        (!values.is_empty()).then(|| format!("t.Literal[{}]", values.join(", ")))
    }

    fn constraints(&mut self, Shape { kind, limits, .. }: &Shape, at: &At) -> Vec<String> {
        let mut constraints = Vec::new();
        constraints.extend(limits.minimum.as_ref().map(|minimum| bound(minimum, kind, Side::Lower)));
        constraints.extend(limits.maximum.as_ref().map(|maximum| bound(maximum, kind, Side::Upper)));
        constraints.extend(limits.multiples_of.first().map(|factor| format!("multiple_of={factor}")));
        if limits.min_length > 0 {
            constraints.push(format!("min_length={}", limits.min_length));
        }
        constraints.extend(limits.max_length.map(|length| format!("max_length={length}")));
        // pydantic matches with Rust's `regex`, as KCL does, so the translation holds for both.
        let pattern = limits.patterns.first().map(|pattern| text::pattern(pattern.regex.as_str()));
        constraints.extend(pattern.map(|pattern| format!("pattern={pattern}")));
        if limits.patterns.len() > 1 || limits.multiples_of.len() > 1 {
            self.notes.unchecked("a second `pattern` or `multipleOf` of one value", at);
        }
        if !limits.key_patterns.is_empty() {
            self.notes.unchecked(super::KEY_PATTERNS, at);
        }
        if limits.unique {
            self.notes.unchecked("that the items of a list are unique", at);
        }
        constraints
    }
}

/// The annotation that also takes `None`.
pub fn or_none(annotation: String) -> String {
    let takes_none = ["t.Any", "None"].contains(&annotation.as_str()) || annotation.ends_with(" | None");
    if takes_none { annotation } else { annotation + " | None" }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower,
    Upper,
}

/// pydantic wants a whole number as the bound of an integer, so `> 0.5` becomes `>= 1`.
fn bound(Bound { value, exclusive }: &Bound, kind: &Kind, side: Side) -> String {
    let (inclusive_name, exclusive_name) = if side == Side::Lower { ("ge", "gt") } else { ("le", "lt") };
    let name = if *exclusive { exclusive_name } else { inclusive_name };
    let float_bound = if value.is_f64() && *kind == Kind::Integer { value.as_f64() } else { None };
    match float_bound {
        None => format!("{name}={value}"),
        Some(float) if float.fract() == 0.0 => format!("{name}={float:.0}"),
        Some(float) if side == Side::Lower => format!("{inclusive_name}={:.0}", float.ceil()),
        Some(float) => format!("{inclusive_name}={:.0}", float.floor()),
    }
}
