//! The keywords for one test of one value, such as `minimum` for `replicas >= 1`.

use ken::Json;
use serde_json::json;

use super::logic::{ALWAYS, NEVER, both, not};
use crate::model::Type;
use crate::term::{Arithmetic, Order, Place, Term, TextTest};

const ONLY_CONSTANTS: &str = "JSON Schema can only compare one value with a constant";

/// The outcome of one test for the value at one place. A verdict of `None` is an error.
pub struct Atom<'a> {
    pub place: &'a Place,
    /// The schema that accepts the values of the place's type for which the test is true.
    pub schema: Json,
    pub if_none: Option<bool>,
    pub if_undefined: Option<bool>,
}

impl<'a> Atom<'a> {
    /// A test that is an error unless the value is set.
    fn strict(place: &'a Place, schema: Json) -> Atom<'a> {
        Atom { place, schema, if_none: None, if_undefined: None }
    }

    /// A test that gives `verdict` unless the value is set.
    fn lenient(place: &'a Place, schema: Json, verdict: Option<bool>) -> Atom<'a> {
        Atom { place, schema, if_none: verdict, if_undefined: verdict }
    }
}

/// Translates `term`, or says why JSON Schema cannot express it.
pub fn of(term: &Term) -> Result<Atom<'_>, String> {
    let atom = match term {
        Term::Place(place) => Some(truth(place)),
        Term::Equal(left, right) if left.is_constant() => equality(right, left),
        Term::Equal(left, right) => equality(left, right),
        Term::Order(order, left, right) if left.is_constant() => bound(right, order.mirrored(), left),
        Term::Order(order, left, right) => bound(left, *order, right),
        Term::In(part, whole) => membership(part, whole),
        Term::Text(test, subject, text) => return text_test(*test, subject, text),
        Term::IsUnique(list) => match &**list {
            Term::Place(place @ Place { ty: Type::List(_), .. }) => {
                Some(Atom::strict(place, json!({"uniqueItems": true})))
            }
            _ => None,
        },
        Term::Length(_) | Term::CharacterCount(_) => bound(term, Order::Greater, &Term::Constant(0.into())),
        _ => None,
    };
    atom.ok_or_else(|| ONLY_CONSTANTS.to_owned())
}

fn truth(place: &Place) -> Atom<'_> {
    let is_instance = |member: &Type| matches!(member, Type::Schema(_));
    let schema = match place.ty.base() {
        _ if place.ty.members().iter().all(is_instance) => ALWAYS,
        Type::Bool => not(&json!({"enum": [false]})),
        Type::Int | Type::Float => not(&json!({"enum": [0]})),
        Type::Str => not(&json!({"enum": [""]})),
        Type::List(_) => not(&json!({"enum": [[]]})),
        Type::Dict(..) => not(&json!({"enum": [{}]})),
        _ => not(&json!({"enum": [false, 0, "", [], {}]})),
    };
    Atom::lenient(place, schema, Some(false))
}

fn equality<'a>(subject: &'a Term, constant: &Term) -> Option<Atom<'a>> {
    match subject {
        Term::Place(place) => one_of(place, std::slice::from_ref(constant)),
        Term::Length(_) | Term::CharacterCount(_) => {
            let least = bound(subject, Order::AtLeast, constant)?;
            let most = bound(subject, Order::AtMost, constant)?;
            Some(Atom::strict(least.place, both(least.schema, most.schema)))
        }
        Term::Arithmetic(Arithmetic::Remainder, number, factor) if constant.data()? == 0 => {
            let Term::Place(place) = &**number else { return None };
            let factor = factor.data()?.as_u64().filter(|factor| *factor > 0)?;
            place.ty.base().is_number().then(|| Atom::strict(place, json!({"multipleOf": factor})))
        }
        _ => None,
    }
}

fn one_of<'a>(place: &'a Place, choices: &[Term]) -> Option<Atom<'a>> {
    if !choices.iter().all(Term::is_constant) {
        return None;
    }
    let mut values: Vec<Json> = choices.iter().filter_map(Term::data).collect();
    let if_none = Some(values.iter().any(Json::is_null));
    let if_undefined = Some(choices.iter().any(|choice| matches!(choice, Term::Undefined)));
    values.retain(|value| !value.is_null());
    let schema = if values.is_empty() { NEVER } else { json!({"enum": values}) };
    Some(Atom { place, schema, if_none, if_undefined })
}

fn bound<'a>(subject: &'a Term, order: Order, limit: &Term) -> Option<Atom<'a>> {
    let limit = limit.data().filter(Json::is_number)?;
    match subject {
        Term::Place(place) if place.ty.base().is_number() => {
            let keyword = match order {
                Order::Less => "exclusiveMaximum",
                Order::AtMost => "maximum",
                Order::Greater => "exclusiveMinimum",
                Order::AtLeast => "minimum",
            };
            Some(Atom::strict(place, json!({keyword: limit})))
        }
        Term::Length(value) | Term::CharacterCount(value) => {
            let Term::Place(place) = &**value else { return None };
            let unit = match place.ty.base() {
                Type::Str => "Length",
                Type::List(_) => "Items",
                Type::Dict(..) => "Properties",
                _ => return None,
            };
            let limit = limit.as_i64()?;
            let (end, count) = match order {
                Order::Less => ("max", limit.saturating_sub(1)),
                Order::AtMost => ("max", limit),
                Order::Greater => ("min", limit.saturating_add(1)),
                Order::AtLeast => ("min", limit),
            };
            let schema = match (end, count) {
                ("min", ..=0) => ALWAYS,
                ("max", ..0) => NEVER,
                _ => json!({format!("{end}{unit}"): count}),
            };
            Some(Atom::strict(place, schema))
        }
        _ => None,
    }
}

fn membership<'a>(part: &'a Term, whole: &'a Term) -> Option<Atom<'a>> {
    match (part, whole) {
        (Term::Place(place), Term::List(choices)) => one_of(place, choices),
        (Term::Place(place), Term::Constant(Json::Object(fields))) if place.ty.base() == Type::Str => {
            one_of(place, &fields.keys().map(|key| Term::Constant(key.as_str().into())).collect::<Vec<_>>())
        }
        (Term::Constant(part), Term::Place(place)) => {
            let schema = match (place.ty.base(), part) {
                (Type::List(_), _) => json!({"contains": {"enum": [part]}}),
                (Type::Dict(..), Json::String(_)) => json!({"required": [part]}),
                (Type::Str, Json::String(text)) => json!({"pattern": escaped(text)}),
                _ => return None,
            };
            Some(Atom::strict(place, schema))
        }
        _ => None,
    }
}

fn text_test<'a>(test: TextTest, subject: &'a Term, text: &str) -> Result<Atom<'a>, String> {
    let place = match subject {
        Term::Place(place) if place.ty.base() == Type::Str => place,
        _ => return Err("JSON Schema can only match an attribute whose type is `str`".to_owned()),
    };
    Ok(match test {
        TextTest::StartsWith => Atom::strict(place, json!({"pattern": format!("^{}", escaped(text))})),
        TextTest::EndsWith => Atom::strict(place, json!({"pattern": format!("{}$", escaped(text))})),
        TextTest::Matches => {
            let schema = json!({"pattern": text});
            // `regex.match` treats an unset value as empty text.
            let if_unset = if is_portable(text) { super::logic::takes(&schema, &"".into()) } else { None };
            if if_unset.is_none() {
                return Err("its pattern is not one that JSON Schema's readers share".to_owned());
            }
            Atom::lenient(place, schema, if_unset)
        }
    })
}

/// Whether a pattern keeps clear of the syntax that KCL has and ECMAScript lacks.
fn is_portable(pattern: &str) -> bool {
    let pattern = pattern.replace(r"\\", "");
    let is_shared = |rest: &str| [":", "=", "!", "<=", "<!"].iter().any(|start| rest.starts_with(start));
    let has_shared_groups = pattern.replace(r"\(", "").split("(?").skip(1).all(is_shared);
    has_shared_groups
        && ![r"\A", r"\z", r"\Z", r"\h", r"\x{", "[:"].iter().any(|foreign| pattern.contains(foreign))
}

/// A pattern that matches `text` itself.
fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if r"\^$.|?*+()[]{}".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
