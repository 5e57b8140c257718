//! From a check to a CEL rule.
//!
//! The API server has applied the defaults and dropped the nulls before a rule runs. So an attribute is either set or
//! absent, and absent is KCL's `Undefined`. Reading an absent field fails the rule, as most uses of `Undefined` fail
//! the check. `replicas >= 2 if replicas` becomes `!(has(self.replicas) && self.replicas != 0) || self.replicas >= 2`.

use ken::Json;
use ken_validate::CEL_RESERVED_WORDS;

use crate::model::Type;
use crate::term::{Arithmetic, Each, Order, Over, Place, Term, TextTest, is_truthy};

type Translated<T = Code> = Result<T, String>;

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Or,
    And,
    Comparison,
    Arithmetic,
    Unary,
    Primary,
}

struct Code {
    text: String,
    binding: Binding,
}

impl Code {
    fn primary(text: impl Into<String>) -> Code {
        Code { text: text.into(), binding: Binding::Primary }
    }

    /// The text, in brackets if it binds less tightly than `least`.
    fn within(&self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text.clone() }
    }

    fn binary(self, operator: &str, right: Code, binding: Binding) -> Code {
        let least = match binding {
            Binding::Or | Binding::And => binding,
            Binding::Comparison => Binding::Arithmetic,
            _ => Binding::Unary,
        };
        Code { text: format!("{} {operator} {}", self.within(least), right.within(least)), binding }
    }

    fn compare(self, operator: &str, right: Code) -> Code {
        self.binary(operator, right, Binding::Comparison)
    }

    fn and(self, right: Code) -> Code {
        match (self.text.as_str(), right.text.as_str()) {
            ("true", _) => right,
            ("false", _) | (_, "true") => self,
            _ => self.binary("&&", right, Binding::And),
        }
    }

    fn or(self, right: Code) -> Code {
        match (self.text.as_str(), right.text.as_str()) {
            ("false", _) => right,
            ("true", _) | (_, "false") => self,
            _ => self.binary("||", right, Binding::Or),
        }
    }

    fn negated(self) -> Code {
        match self.text.as_str() {
            "true" => Code::primary("false"),
            "false" => Code::primary("true"),
            _ if self.binding == Binding::Unary => Code::primary(&self.text[1..]),
            _ => Code { text: format!("!{}", self.within(Binding::Primary)), binding: Binding::Unary },
        }
    }

    fn method(self, name: &str, arguments: &str) -> Code {
        Code::primary(format!("{}.{name}({arguments})", self.within(Binding::Primary)))
    }

    fn passed_to(self, function: &str) -> Code {
        Code::primary(format!("{function}({})", self.text))
    }
}

/// The CEL rule for a check. `self` is the object whose schema has the check.
pub fn rule(term: &Term) -> Translated<String> {
    Ok(condition(term)?.text)
}

fn no_counterpart<T>(what: &str) -> Translated<T> {
    Err(format!("CEL has no counterpart of {what}"))
}

/// The term as a condition, by KCL's rules for truth.
fn condition(term: &Term) -> Translated {
    Ok(match term {
        Term::Constant(value) => Code::primary(is_truthy(value).to_string()),
        Term::Not(operand) => match &**operand {
            Term::Not(inner) => condition(inner)?,
            _ => condition(operand)?.negated(),
        },
        Term::And(left, right) => condition(left)?.and(condition(right)?),
        Term::Or(left, right) => condition(left)?.or(condition(right)?),
        Term::Equal(left, right) if left.is_constant() => equality(right, left)?,
        Term::Equal(left, right) => equality(left, right)?,
        Term::Order(order, left, right) => {
            let operator = match order {
                Order::Less => "<",
                Order::AtMost => "<=",
                Order::Greater => ">",
                Order::AtLeast => ">=",
            };
            let (left, right) = operands(left, right)?;
            left.compare(operator, right)
        }
        Term::In(part, whole) => membership(part, whole)?,
        Term::Text(test, subject, text) => text_test(*test, subject, text)?,
        Term::IsUnique(list) => {
            let once = value(list)?.method("exists_one", "other_, other_ == item_");
            value(list)?.method("all", &format!("item_, {}", once.text))
        }
        Term::Each(each) => quantified(each)?,
        _ => is_set(term).and(match term.ty() {
            Type::Bool => value(term)?,
            Type::Int => value(term)?.compare("!=", Code::primary("0")),
            Type::Float => value(term)?.compare("!=", Code::primary("0.0")),
            Type::Str => value(term)?.compare("!=", Code::primary("''")),
            Type::List(_) | Type::Dict(..) => value(term)?.passed_to("size").compare(">", Code::primary("0")),
            Type::Schema(_) => Code::primary("true"),
            _ => return no_counterpart("the truth of a value that may have several types"),
        }),
    })
}

fn value(term: &Term) -> Translated {
    match term {
        Term::Constant(constant) => literal(constant),
        Term::Undefined => no_counterpart("`Undefined` here"),
        Term::Place(place) => Ok(Code::primary(path(place, place.steps.len()))),
        Term::List(items) => {
            let items = items.iter().map(|item| Ok(value(item)?.text)).collect::<Translated<Vec<_>>>()?;
            Ok(Code::primary(format!("[{}]", items.join(", "))))
        }
        Term::Arithmetic(Arithmetic::Divide, left, right) => {
            Ok(as_float(left)?.binary("/", as_float(right)?, Binding::Arithmetic))
        }
        // CEL rounds towards zero and KCL down, so the two agree only on whether the remainder is zero.
        Term::Arithmetic(Arithmetic::Remainder, ..) => no_counterpart("`%`, unless it is compared with 0"),
        Term::Arithmetic(op, left, right) => {
            let operator = match op {
                Arithmetic::Add => "+",
                Arithmetic::Subtract => "-",
                _ => "*",
            };
            let (left, right) = operands(left, right)?;
            Ok(left.binary(operator, right, Binding::Arithmetic))
        }
        Term::Length(text) if text.ty() == Type::Str => Ok(value(text)?.passed_to("bytes").passed_to("size")),
        Term::Length(inner) if matches!(inner.ty(), Type::Schema(_)) => {
            no_counterpart("the length of an instance")
        }
        Term::Length(inner) | Term::CharacterCount(inner) => Ok(value(inner)?.passed_to("size")),
        Term::And(..) | Term::Or(..) if term.ty() != Type::Bool || may_give_unset(term) => {
            no_counterpart("`and` and `or` as values")
        }
        _ => condition(term),
    }
}

/// Whether `and` or `or` may give an attribute that is not set, which is neither `True` nor `False`.
fn may_give_unset(term: &Term) -> bool {
    match term {
        Term::And(left, right) | Term::Or(left, right) => may_give_unset(left) || may_give_unset(right),
        _ => is_set(term).text != "true",
    }
}

/// CEL does not mix integers and floats.
fn operands(left: &Term, right: &Term) -> Translated<(Code, Code)> {
    if left.ty().join(right.ty()) == Type::Float {
        return Ok((as_float(left)?, as_float(right)?));
    }
    Ok((value(left)?, value(right)?))
}

fn as_float(term: &Term) -> Translated {
    match term.data().as_ref().and_then(Json::as_f64) {
        Some(number) => literal(&number.into()),
        None if term.ty() == Type::Int => Ok(value(term)?.passed_to("double")),
        None => value(term),
    }
}

fn literal(constant: &Json) -> Translated {
    match constant {
        Json::Bool(_) | Json::Number(_) => Ok(Code::primary(constant.to_string())),
        Json::String(text) => Ok(Code::primary(quoted(text))),
        Json::Array(items) => value(&Term::List(items.iter().cloned().map(Term::Constant).collect())),
        Json::Null => no_counterpart("`None` here"),
        Json::Object(_) => no_counterpart("a dict here"),
    }
}

fn quoted(text: &str) -> String {
    let escaped = |character: char| match character {
        '\\' | '\'' => format!("\\{character}"),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("'{}'", text.chars().map(escaped).collect::<String>())
}

/// A name for a KCL variable that is no keyword of CEL, and hides neither `self` nor another variable.
fn variable(name: &str) -> String {
    if CEL_RESERVED_WORDS.contains(&name) || ["self", "oldSelf"].contains(&name) || name.ends_with('_') {
        return format!("{name}_v_");
    }
    name.to_owned()
}

/// The place, as far as its first `steps` steps go, in Kubernetes' spelling of fields.
fn path(place: &Place, steps: usize) -> String {
    let mut path = place.variable.as_ref().map_or("self".to_owned(), |name| variable(name));
    for step in &place.steps[..steps] {
        let name = step.attribute.name.as_str();
        path.push('.');
        path += &if CEL_RESERVED_WORDS.contains(&name) {
            format!("__{name}__")
        } else {
            name.replace("__", "__underscores__")
        };
    }
    path
}

/// The condition that the first `steps` steps of a place lead to a value.
fn reaches(place: &Place, steps: usize) -> Code {
    let may_be_absent = |index: &usize| {
        let attribute = &place.steps[*index].attribute;
        let is_asked = index + 1 == steps || place.steps[index + 1].is_safe;
        is_asked && attribute.is_optional && attribute.default().is_none()
    };
    let tests =
        (0..steps).filter(may_be_absent).map(|index| Code::primary(path(place, index + 1)).passed_to("has"));
    tests.fold(Code::primary("true"), Code::and)
}

fn is_set(term: &Term) -> Code {
    match term {
        Term::Place(place) => reaches(place, place.steps.len()),
        _ => Code::primary("true"),
    }
}

/// The condition that a `?.` on the way makes the term `None`. No other value is `None`, since the server drops
/// nulls.
fn is_none(term: &Term) -> Code {
    let Term::Place(place) = term else { return Code::primary("false") };
    match place.steps.iter().rposition(|step| step.is_safe) {
        Some(last_safe) => reaches(place, last_safe).negated(),
        None => Code::primary("false"),
    }
}

fn equality(left: &Term, right: &Term) -> Translated {
    match (left, right) {
        (_, Term::Undefined) => Ok(is_none(left).negated().and(is_set(left).negated())),
        (_, Term::Constant(Json::Null)) => Ok(is_none(left)),
        (Term::Arithmetic(Arithmetic::Remainder, number, factor), Term::Constant(zero)) if *zero == 0 => {
            let remainder = value(number)?.binary("%", value(factor)?, Binding::Arithmetic);
            Ok(remainder.compare("==", Code::primary("0")))
        }
        _ => {
            let (left_value, right_value) = operands(left, right)?;
            let same = is_set(left).and(is_set(right)).and(left_value.compare("==", right_value));
            if is_set(left).text == "true" || is_set(right).text == "true" {
                return Ok(same);
            }
            Ok(same.or(is_set(left).negated().and(is_set(right).negated())))
        }
    }
}

fn membership(part: &Term, whole: &Term) -> Translated {
    match whole {
        Term::List(choices) if whole.is_constant() && part.ty() != Type::Float => {
            let is_unset = |choice: &&Term| choice.data().is_none_or(|value| value.is_null());
            let mut code = Code::primary("false");
            for choice in choices.iter().filter(is_unset) {
                code = code.or(equality(part, choice)?);
            }
            let values: Vec<Term> = choices.iter().filter(|choice| !is_unset(choice)).cloned().collect();
            if values.is_empty() {
                return Ok(code);
            }
            Ok(code.or(is_set(part).and(value(part)?.compare("in", value(&Term::List(values))?))))
        }
        Term::List(choices) => choices
            .iter()
            .try_fold(Code::primary("false"), |code, choice| Ok(code.or(equality(part, choice)?))),
        Term::Constant(Json::Object(fields)) => membership(
            part,
            &Term::List(fields.keys().map(|key| Term::Constant(key.as_str().into())).collect()),
        ),
        _ if whole.ty() == Type::Str => Ok(value(whole)?.method("contains", &value(part)?.text)),
        _ => Ok(is_set(part).and(value(part)?.compare("in", value(whole)?))),
    }
}

fn text_test(test: TextTest, subject: &Term, text: &str) -> Translated {
    let call = |method: &str| Ok(value(subject)?.method(method, &quoted(text)));
    match test {
        TextTest::StartsWith => call("startsWith"),
        TextTest::EndsWith => call("endsWith"),
        TextTest::Matches if subject.ty() != Type::Str => {
            no_counterpart("matching a value that may be no string")
        }
        // `regex.match` treats an unset value as empty text.
        TextTest::Matches => {
            let if_unset =
                is_set(subject).negated().and(Code::primary("''").method("matches", &quoted(text)));
            Ok(is_set(subject).and(call("matches")?).or(if_unset))
        }
    }
}

fn quantified(each: &Each) -> Translated {
    let source = path(&each.source, each.source.steps.len());
    let name = variable(&each.variable);
    let mut source = Code::primary(source);
    if each.over == Over::Values {
        let lookup = format!("key_, {}[key_]", source.text);
        source = source.method("map", &lookup);
    }
    let test = condition(&each.test)?.text;
    Ok(source.method(if each.is_all { "all" } else { "exists" }, &format!("{name}, {test}")))
}
