//! The lines of a schema's `check` block. None may refuse a value that the source allows.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::literal;
use crate::model::{Choice, Kind, Limits, Pattern, Record, Shape};
use crate::notes::Notes;

const UNNAMEABLE: &str = "properties whose names are not identifiers, beyond their type";

/// The names that checks use, which no attribute may hide.
pub const PRIVATE_NAMES: [&str; 6] = ["_key", "_regex", "_untyped", "_len", "_typeof", "_isunique"];

/// What the checks of one file need at its top.
#[derive(Default)]
pub struct Needs {
    pub regex: bool,
    pub untyped: bool,
    /// The built-ins that some attribute hides, and that are called by a private name for that reason.
    pub hidden: BTreeSet<&'static str>,
}

struct Check {
    condition: String,
    /// The conditions under which the check applies, outermost first.
    guards: Vec<String>,
    /// What the check demands, as in "be at most 5".
    demand: String,
    /// Which part of the attribute is checked, as in "each item of ".
    scope: String,
}

impl Check {
    fn new(condition: String, demand: String) -> Check {
        Check { condition, guards: Vec::new(), demand, scope: String::new() }
    }

    fn guarded(mut self, guard: &str) -> Check {
        self.guards.insert(0, guard.to_owned());
        self
    }

    fn code(&self) -> String {
        if self.guards.is_empty() {
            self.condition.clone()
        } else {
            format!("{} if {}", self.condition, self.guards.join(" and "))
        }
    }
}

struct Writer<'a> {
    record: &'a Record,
    needs: &'a mut Needs,
}

/// The lines of the `check` block for `record`.
pub fn of(record: &Record, needs: &mut Needs, notes: &mut Notes) -> Vec<String> {
    let mut writer = Writer { record, needs };
    let mut lines = Vec::new();
    for field in &record.fields {
        if field.shape.contains(&loses_types) {
            notes.unchecked("the types inside a list that may also be any object", &field.at);
        }
        let needs_presence_check = field.required && field.shape.nullable && field.default.is_none();
        let Some(name) = nameable(&field.name) else {
            let mut scratch = Writer { record, needs: &mut Needs::default() };
            if needs_presence_check || !scratch.checks("_", &field.shape, 0).is_empty() {
                notes.unchecked(UNNAMEABLE, &field.at);
            }
            continue;
        };
        if needs_presence_check {
            let message = literal::string(&format!("{} is required, and is missing", field.name));
            lines.push(format!("{name} != Undefined, {message}"));
        }
        let always_set = super::is_required(field);
        for check in writer.checks(&name, &field.shape, 0) {
            let check = if always_set { check } else { unless_unset(check, &name) };
            let message = format!("{}{} must {}", check.scope, field.name, check.demand);
            lines.push(format!("{}, {}", check.code(), literal::raw_string(&message)));
        }
    }
    for choice in &record.choices {
        match writer.choice(choice) {
            Some(line) => lines.push(line),
            None => notes.unchecked(UNNAMEABLE, &choice.at),
        }
    }
    if tests_keys(record) {
        let (condition, patterns) = writer.matches_one("_key", &record.key_patterns);
        let message =
            literal::raw_string(&format!(" is not a known property, and does not match {patterns}"));
        lines.push(format!("{condition}, (_key + {message})"));
    }
    lines
}

/// Whether the schema of `record` has a check on the names of its other properties.
pub fn tests_keys(record: &Record) -> bool {
    !record.key_patterns.is_empty()
        && record.rest.is_some()
        && record.fields.iter().all(|field| super::declared_name(field).is_some())
}

/// Whether `shape` is written as `any`, though it says what the items of a list are.
fn loses_types(shape: &Shape) -> bool {
    let has_typed_items = |member: &Shape| matches!(&member.kind, Kind::List(item) if item.kind != Kind::Any);
    super::is_written_as_any(shape.members()) && shape.members().iter().any(has_typed_items)
}

/// How a check refers to an attribute, if it can. Private attributes are skipped, since a check's own variable may
/// have the same name.
fn nameable(name: &str) -> Option<String> {
    if name.starts_with('_') { None } else { literal::identifier(name) }
}

fn is_set(name: &str) -> String {
    format!("{name} not in [None, Undefined]")
}

fn unless_unset(check: Check, name: &str) -> Check {
    let tests_type = check.guards.first().is_some_and(|guard| guard.contains("typeof("));
    if tests_type { check } else { check.guarded(&is_set(name)) }
}

fn count(number: u64, unit: &str) -> String {
    format!("{number} {unit}{}", if number == 1 { "" } else { "s" })
}

impl Writer<'_> {
    fn call(&mut self, builtin: &'static str, argument: &str) -> String {
        if self.record.fields.iter().any(|field| field.name == builtin) {
            self.needs.hidden.insert(builtin);
            return format!("_{builtin}({argument})");
        }
        format!("{builtin}({argument})")
    }

    /// The checks of a value that is set.
    fn checks(&mut self, value: &str, shape: &Shape, depth: usize) -> Vec<Check> {
        let limits = &shape.limits;
        if !limits.values.is_empty() {
            let type_says_all =
                super::is_literal_type(shape) && limits.values.iter().all(|allowed| shape.admits(allowed));
            return if type_says_all { Vec::new() } else { vec![value_check(value, shape)] };
        }
        match &shape.kind {
            Kind::Any | Kind::Bool | Kind::Record(_) => Vec::new(),
            Kind::Nothing => vec![Check::new("False".to_owned(), "not be set".to_owned())],
            Kind::Integer | Kind::Number => number_checks(value, limits),
            Kind::String => self.string_checks(value, limits),
            Kind::Object => self.type_check(value, &[]).into_iter().collect(),
            Kind::List(item) => {
                let mut checks = self.length_checks(value, value, limits, "item");
                if limits.unique {
                    checks.push(Check::new(self.call("isunique", value), "not repeat an item".to_owned()));
                }
                checks.extend(self.each(value, "", item, "item", depth));
                checks
            }
            Kind::Map(item) => {
                let mut checks = self.length_checks(value, value, limits, "key");
                if !limits.key_patterns.is_empty() {
                    let (condition, patterns) = self.matches_one("_name", &limits.key_patterns);
                    let check = Check::new(
                        format!("all _name in {value} {{{condition}}}"),
                        format!("match {patterns}"),
                    );
                    checks.push(Check { scope: "each key of ".to_owned(), ..check });
                }
                checks.extend(self.each(value, "_, ", item, "value", depth));
                checks
            }
            Kind::Union(members) => self.union_checks(value, members, depth),
        }
    }

    fn length_checks(&mut self, low: &str, high: &str, limits: &Limits, unit: &str) -> Vec<Check> {
        let mut checks = Vec::new();
        if let least @ 1.. = limits.min_length {
            let demand = if least == 1 {
                "not be empty".into()
            } else {
                format!("have at least {}", count(least, unit))
            };
            checks.push(Check::new(format!("{} >= {least}", self.call("len", low)), demand));
        }
        if let Some(most) = limits.max_length {
            let demand = format!("have at most {}", count(most, unit));
            checks.push(Check::new(format!("{} <= {most}", self.call("len", high)), demand));
        }
        checks
    }

    fn string_checks(&mut self, value: &str, limits: &Limits) -> Vec<Check> {
        // `len` of a string counts bytes.
        let characters = format!("{value}.chars()");
        let low = if limits.min_length == 1 { value } else { &characters };
        let mut checks = self.length_checks(low, &characters, limits, "character");
        if let Some((most @ LONG_TEXT.., last)) = limits.max_length.zip(checks.last_mut()) {
            last.condition = format!("{} <= {most} or {}", self.call("len", value), last.condition);
        }
        for pattern in &limits.patterns {
            let (condition, source) = self.matches_one(value, std::slice::from_ref(pattern));
            checks.push(Check::new(condition, format!("match {source}")));
        }
        checks
    }

    /// The condition that `value` matches one of `patterns`, and those as a message lists them.
    fn matches_one(&mut self, value: &str, patterns: &[Rc<Pattern>]) -> (String, String) {
        self.needs.regex = true;
        let test = |pattern: &Rc<Pattern>| {
            format!("_regex.match({value}, {})", literal::raw_string(pattern.regex.as_str()))
        };
        let sources: Vec<_> = patterns.iter().map(|pattern| pattern.source.as_str()).collect();
        (patterns.iter().map(test).collect::<Vec<_>>().join(" or "), sources.join(" or "))
    }

    /// What the type would have checked of a union that is written as `any`.
    fn type_check(&mut self, value: &str, members: &[Shape]) -> Option<Check> {
        let takes = |name: &str| {
            members.iter().any(|member| match member.kind {
                Kind::Bool => name == "bool",
                Kind::Integer => name == "int",
                Kind::Number => name == "int" || name == "float",
                Kind::String => name == "str",
                Kind::List(_) => name == "list",
                _ => false,
            })
        };
        let (taken, refused): (Vec<_>, Vec<_>) = NOT_OBJECTS.into_iter().partition(|name| takes(name));
        if refused.is_empty() {
            return None;
        }
        let condition = format!("{} not in {refused:?}", self.call("typeof", value));
        let others: String = taken.iter().map(|name| format!(", or of type {name}")).collect();
        Some(Check::new(condition, format!("be an object{others}")))
    }

    fn each(&mut self, value: &str, key: &str, item: &Shape, unit: &str, depth: usize) -> Vec<Check> {
        let variable = if depth == 0 { format!("_{unit}") } else { format!("_{unit}{}", depth + 1) };
        let inner = self.checks(&variable, item, depth + 1).into_iter().map(|check| {
            let check = unless_unset(check, &variable);
            let condition = format!("all {key}{variable} in {value} {{{}}}", check.code());
            Check { scope: format!("{}each {unit} of ", check.scope), ..Check::new(condition, check.demand) }
        });
        inner.collect()
    }

    fn union_checks(&mut self, value: &str, members: &[Shape], depth: usize) -> Vec<Check> {
        let is_any = super::is_written_as_any(members);
        let mut checks: Vec<_> =
            is_any.then(|| self.type_check(value, members)).flatten().into_iter().collect();
        for member in members {
            let (test, narrowed) = match member.kind {
                Kind::Bool => (r#"== "bool""#, value.to_owned()),
                Kind::Integer => (r#"== "int""#, format!("({value} as int)")),
                Kind::Number => (r#"in ["int", "float"]"#, format!("({value} as float)")),
                Kind::String => (r#"== "str""#, format!("({value} as str)")),
                // `all` goes only through a name or a literal, and reference KCL cannot read `as [any]`.
                Kind::List(_) => (r#"== "list""#, format!("[*_untyped({value})]")),
                Kind::Map(_) => (r#"== "dict""#, format!("{{**_untyped({value})}}")),
                _ => continue,
            };
            let own = match member.limits.values[..] {
                [_, ..] if is_any => vec![value_check(&narrowed, member)],
                _ => self.checks(&narrowed, member, depth),
            };
            for check in own {
                self.needs.untyped |= !member.children().is_empty();
                checks.push(check.guarded(&format!("{} {test}", self.call("typeof", value))));
            }
        }
        checks
    }

    fn choice(&mut self, choice: &Choice) -> Option<String> {
        let is_given = |name: &String| {
            let takes_null =
                self.record.fields.iter().any(|field| field.name == *name && field.shape.nullable);
            let name = nameable(name)?;
            Some(if takes_null { format!("{name} != Undefined") } else { is_set(&name) })
        };
        let test = |set: &Vec<String>| {
            let tests = set.iter().map(is_given).collect::<Option<Vec<_>>>()?;
            Some(tests.join(" and "))
        };
        let tests = choice.sets.iter().map(test).collect::<Option<Vec<_>>>()?.join(", ");
        let (comparison, how_many) = if choice.exclusive { ("==", "exactly") } else { (">=", "at least") };
        let sets: Vec<_> = choice.sets.iter().map(|set| set.join(" with ")).collect();
        let message = literal::string(&format!("{how_many} one of these must be set: {}", sets.join(", ")));
        let given = self.call("len", &format!("[_given for _given in [{tests}] if _given]"));
        Some(format!("{given} {comparison} 1, {message}"))
    }
}

fn value_check(value: &str, shape: &Shape) -> Check {
    let allowed: Vec<_> =
        shape.limits.values.iter().filter(|allowed| shape.admits(allowed)).cloned().collect();
    let listed = literal::values(&allowed, ", ");
    Check::new(format!("{value} in [{listed}]"), format!("be one of {listed}"))
}

/// The results of `typeof` for values that are not objects. For an instance it gives the name of the schema.
const NOT_OBJECTS: [&str; 5] = ["bool", "int", "float", "str", "list"];

/// From this limit on, a string is first measured in bytes, to spare a list of all its characters.
const LONG_TEXT: u64 = 256;

fn number_checks(value: &str, limits: &Limits) -> Vec<Check> {
    let ends = [
        (&limits.minimum, [(">=", "at least"), (">", "above")]),
        (&limits.maximum, [("<=", "at most"), ("<", "below")]),
    ];
    let bounds = ends.into_iter().filter_map(|(bound, wordings)| {
        let bound = bound.as_ref()?;
        let (operator, words) = wordings[usize::from(bound.exclusive)];
        let number = literal::number(&bound.value);
        Some(Check::new(format!("{value} {operator} {number}"), format!("be {words} {number}")))
    });
    let multiple =
        |factor| Check::new(format!("{value} % {factor} == 0"), format!("be a multiple of {factor}"));
    bounds.chain(limits.multiples_of.iter().map(multiple)).collect()
}
