//! The cost of each call: what the server charges, and how much real work the call may take.

use crate::custom::cel::value::Value;
use crate::custom::text::{Matches, Pattern};

/// How the cost of a call depends on its arguments, in the server's units.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::custom::cel) enum Price {
    Unit,
    /// `dyn`, which gives its argument back.
    Dyn,
    Equality,
    /// `!=`, which unlike `==` has no price of its own for the library's types.
    Inequality,
    /// An ordering of strings or bytes.
    Order,
    Concat,
    ListConcat,
    /// Gives a new collection, and is priced as one step.
    Copy,
    InList,
    /// `startsWith` and `endsWith`.
    Affix,
    Contains,
    Matches,
    Find,
    FindAll,
    /// `matches` as a function, which the server prices as one step.
    Search,
    /// One pass over the first argument.
    Scan,
    ScanTwice,
    /// One pass that gives a text at most this many times as long.
    Rewrite(u64),
    Replace,
    Split,
    Join,
    /// A visit to every item of a list, or every character of a string.
    Traverse,
    /// Each item of one list against each of another, this many times.
    Pairs(u64),
    Validate,
    /// A fixed cost, and that of parsing the second argument.
    Network(u64),
}

/// The cost of a pass over a string, rounded in floating point as on the server.
pub(in crate::custom::cel) fn tenth(size: u64) -> u64 {
    (size as f64 * 0.1).ceil() as u64
}

/// The cost of a regular expression of this length, for each step through the text.
pub(in crate::custom::cel) fn quarter(size: u64) -> u64 {
    size.div_ceil(4)
}

impl Price {
    /// What the server charges for a call that has run.
    pub fn paid(self, arguments: &[Value], result: &Value) -> u64 {
        let size = |index: usize| arguments.get(index).map_or(0, |value| value.size() as u64);
        match self {
            Price::Unit | Price::Copy | Price::Search | Price::Dyn | Price::ListConcat => 1,
            Price::Equality | Price::Inequality | Price::Order => tenth(size(0).min(size(1))),
            Price::Concat => tenth(size(0) + size(1)),
            Price::InList => size(1),
            Price::Contains => tenth(size(0)) * tenth(size(1)),
            Price::Matches | Price::Find | Price::FindAll => tenth(size(0) + 1) * quarter(size(1)),
            Price::Affix | Price::Scan | Price::Rewrite(_) => tenth(size(0)),
            Price::ScanTwice | Price::Replace | Price::Split => tenth(size(0) * 2),
            Price::Join => tenth(result.size() as u64 * 2),
            Price::Traverse => arguments.first().map_or(0, traversal),
            Price::Pairs(factor) => size(0) * size(arguments.len() - 1) * factor + 1,
            Price::Validate => tenth(size(1) + 1) * 15,
            Price::Network(base) => base + tenth(size(1)),
        }
    }

    /// An upper bound on the real work of a call, known before it runs. It is not counted far past `allowance`.
    pub fn work(self, arguments: &[Value], allowance: u64) -> u64 {
        let weight = |index: usize| arguments.get(index).map_or(0, Value::weight);
        let both = weight(0).saturating_add(weight(1));
        let is_unordered = matches!(arguments.first(), Some(Value::List(list)) if list.is_unordered());
        match (self, arguments) {
            (Price::Unit | Price::Dyn, _) => {
                let is_collection =
                    |value: &&Value| matches!(value, Value::List(_) | Value::Map(_) | Value::Optional(_));
                arguments.iter().filter(|value| !is_collection(value)).map(Value::weight).sum()
            }
            (Price::Equality | Price::Inequality | Price::ListConcat, [_, other]) if is_unordered => {
                both.saturating_mul(other.size() as u64 + 1)
            }
            (Price::Pairs(_), [.., last]) => {
                weight(0).saturating_mul(last.size() as u64 + 1).saturating_add(both)
            }
            (Price::Matches | Price::Find | Price::Search, [Value::Text(text), pattern, ..]) => {
                search_work(text, pattern, Matches::First, allowance)
            }
            (Price::FindAll, [Value::Text(text), pattern, ..]) => {
                search_work(text, pattern, Matches::All, allowance)
            }
            _ => both,
        }
    }
}

fn search_work(text: &str, pattern: &Value, matches: Matches, allowance: u64) -> u64 {
    match pattern {
        Value::Pattern(pattern) => pattern.steps(text, matches, allowance),
        Value::Text(source) => {
            let pattern = Pattern::new(source);
            let compiling = pattern.steps_to_compile();
            compiling.saturating_add(pattern.steps(text, matches, allowance.saturating_sub(compiling)))
        }
        _ => 0,
    }
}

fn traversal(value: &Value) -> u64 {
    match value {
        Value::Text(text) => text.len() as u64 / 10,
        Value::Bytes(bytes) => bytes.len() as u64 / 10,
        Value::List(list) => list.items.iter().map(traversal).sum(),
        Value::Map(map) => map.entries().map(|(key, value)| traversal(key) + traversal(value)).sum(),
        _ => 1,
    }
}
