//! The checks from which the rules for built-in kinds are made. All but the `required` ones accept an unset field.

use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;

use ken_source::Code;
use rustc_hash::FxHashSet;

use crate::gates::Gate;
use crate::node::{Node, quote};
use crate::syntax::Form;
use crate::{Fault, codes};

impl<'a> Node<'a> {
    #[cold]
    pub(crate) fn refuse(self, code: Code, predicate: impl Display) {
        let mut fault = self.fault(code, &predicate.to_string());
        let is_scalar = self.is_set() && !self.value().is_array() && !self.value().is_object();
        fault.found = is_scalar.then(|| self.shown());
        self.report(fault);
    }

    #[cold]
    pub(crate) fn invalid(self, predicate: impl Display) {
        self.refuse(codes::INVALID_VALUE, predicate);
    }

    #[cold]
    pub(crate) fn missing(self, predicate: impl Display) {
        self.report(self.fault(codes::MISSING_FIELD, &predicate.to_string()));
    }

    /// Refuses the field if it is set. `when` completes "cannot be set".
    #[inline]
    pub(crate) fn forbidden(self, when: impl Display) {
        if self.is_set() {
            self.report(self.fault(codes::FORBIDDEN_FIELD, &format!("cannot be set {when}")).on_key());
        }
    }

    /// Refuses the field if it is absent or empty.
    #[inline]
    pub(crate) fn required(self) -> Node<'a> {
        if !self.is_filled() {
            let empty = if self.value().is_number() { "cannot be 0" } else { "cannot be empty" };
            self.missing(if self.is_set() { empty } else { "is required" });
        }
        self.filled()
    }

    /// Refuses the field if it is absent. An empty value is accepted.
    pub(crate) fn present(self) -> Option<Node<'a>> {
        if !self.is_set() {
            self.missing("is required");
        }
        self.if_set()
    }

    /// As [`Node::required`], for a field that is needed only in some cases. `when` completes "is required".
    pub(crate) fn required_when(self, when: impl Display) -> Node<'a> {
        if !self.is_filled() {
            self.missing(format_args!("is required {when}"));
        }
        self.filled()
    }

    pub(crate) fn require(self, keys: &[&'a str]) {
        for key in keys {
            self.get(key).required();
        }
    }

    /// Refuses an empty text. It serves optional enums that have no default to replace one.
    pub(crate) fn not_empty(self) -> Node<'a> {
        if self.is_set() { self.required() } else { self }
    }

    #[inline]
    pub(crate) fn is(self, form: &Form) -> Node<'a> {
        if self.is_set() && !(form.accepts)(self.text()) {
            self.report(self.malformed(form, self.text(), "is not"));
        }
        self
    }

    pub(crate) fn each_is(self, form: &Form) -> Node<'a> {
        for item in self.items() {
            item.is(form);
        }
        self
    }

    /// Checks the key under which this value stands.
    #[inline]
    pub(crate) fn key_is(self, form: &Form) -> Node<'a> {
        if !(form.accepts)(self.name()) {
            self.report(self.malformed(form, self.name(), "is not").on_key());
        }
        self
    }

    #[cold]
    pub(crate) fn malformed(self, form: &Form, text: &str, verb: &str) -> Fault {
        let mut fault =
            self.fault(form.code, &format!("{verb} {}", form.what)).with_mismatch(form.rule, quote(text));
        let lower = text.trim().to_lowercase();
        let dashed = lower.replace(['_', ' '], "-");
        let repairs = [text.trim().to_owned(), lower, dashed.clone(), dashed.replace('.', "-")];
        let is_repair = |repair: &String| !repair.is_empty() && (form.accepts)(repair);
        fault.suggestion =
            if form.code == codes::INVALID_NAME { repairs.into_iter().find(is_repair) } else { None };
        fault
    }

    pub(crate) fn one_of(self, allowed: &[&str]) -> Node<'a> {
        if self.is_set() && !allowed.contains(&self.text()) {
            self.report(self.unsupported(allowed));
        }
        self
    }

    /// Refuses a value that the type has, but that the server takes only with a feature gate.
    pub(crate) fn needs(self, gate: Gate) {
        if self.is_set() && !self.has(gate) {
            let release = self.release();
            self.refuse(
                codes::UNSUPPORTED_VALUE,
                format_args!("needs the feature gate {gate:?}, which is off in Kubernetes {release}"),
            );
        }
    }

    #[cold]
    pub(crate) fn unsupported(self, allowed: &[&str]) -> Fault {
        let list = allowed.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(", ");
        self.fault(codes::UNSUPPORTED_VALUE, "has an unsupported value")
            .with_mismatch(if allowed.len() == 1 { list } else { format!("one of {list}") }, self.shown())
            .suggest(self.text(), allowed)
    }

    #[inline]
    pub(crate) fn within(self, range: RangeInclusive<i64>) -> Node<'a> {
        if self.is_set() && !range.contains(&self.int()) {
            self.out_of_range(match range.into_inner() {
                (low, i64::MAX) => format!("at least {low}"),
                (i64::MIN, high) => format!("at most {high}"),
                (low, high) => format!("{low} to {high}"),
            });
        }
        self
    }

    #[inline]
    pub(crate) fn at_least(self, low: i64) -> Node<'a> {
        self.within(low..=i64::MAX)
    }

    pub(crate) fn at_most(self, high: i64) -> Node<'a> {
        self.within(i64::MIN..=high)
    }

    #[inline]
    pub(crate) fn port(self) -> Node<'a> {
        self.within(1..=65535)
    }

    #[cold]
    pub(crate) fn out_of_range(self, expected: impl Into<String>) {
        self.report(self.fault(codes::OUT_OF_RANGE, "is out of range").with_mismatch(expected, self.shown()));
    }

    pub(crate) fn non_negative_quantity(self) -> Node<'a> {
        if self.quantity().is_negative() {
            self.out_of_range("at least 0");
        }
        self
    }

    pub(crate) fn positive_quantity(self) -> Node<'a> {
        if self.is_set() && !self.quantity().is_positive() {
            self.out_of_range("more than 0");
        }
        self
    }

    pub(crate) fn max_items(self, most: usize) -> Node<'a> {
        self.max_size(self.len(), most, "items")
    }

    pub(crate) fn max_bytes(self, most: usize) -> Node<'a> {
        self.max_size(self.text().len(), most, "bytes")
    }

    pub(crate) fn max_size(self, size: usize, most: usize, unit: &str) -> Node<'a> {
        if size > most {
            let fault = self.fault(codes::OUT_OF_RANGE, "is too long");
            self.report(fault.with_mismatch(format!("at most {most} {unit}"), format!("{size} {unit}")));
        }
        self
    }

    /// Refuses a reference to something that the object does not declare.
    pub(crate) fn among(self, declared: &Names<'_>, what: &str) {
        if self.is_set() && !declared.contains(self.text()) {
            let mut fault = self.fault(codes::DANGLING_REFERENCE, &format!("names no {what}"));
            fault.found = Some(self.shown());
            self.report(fault.suggest(self.text(), &declared.first));
        }
    }

    /// The one field among `keys` that is set. Any more are faults.
    pub(crate) fn at_most_one(self, keys: &[&'a str]) -> Option<Node<'a>> {
        only_one(self.fields().filter(|field| keys.contains(&field.name())))
    }

    /// The one field among `keys` that is set. None, or more, is a fault.
    pub(crate) fn exactly_one(self, keys: &[&'a str]) -> Option<Node<'a>> {
        let chosen = self.at_most_one(keys);
        if chosen.is_none() {
            self.needs_one_of(keys);
        }
        chosen
    }

    #[cold]
    pub(crate) fn needs_one_of(self, keys: &[&str]) {
        self.missing(format_args!("needs one of `{}`", keys.join("`, `")));
    }

    /// Refuses an item of this list that repeats an earlier text.
    pub(crate) fn distinct(self) -> Node<'a> {
        distinct(self.items().map(|item| (item, item.text())));
        self
    }

    /// Refuses an item of this list that repeats an earlier item's text at `key`. Empty texts may repeat.
    pub(crate) fn distinct_by(self, key: &'a str) -> Node<'a> {
        if self.len() > 1 {
            let keys = self.items().map(|item| item.get(key)).filter(|key| key.is_filled());
            distinct(keys.map(|key| (key, key.text())));
        }
        self
    }

    /// The texts that the items of this list have at `key`.
    pub(crate) fn names(self, key: &'a str) -> Names<'a> {
        self.items().map(|item| item.get(key).text()).collect()
    }

    /// A `*` in this list already covers everything, so it must stand alone.
    pub(crate) fn wildcard_alone(self) -> Node<'a> {
        if self.len() > 1 && self.contains("*") {
            self.invalid("cannot hold anything beside \"*\"");
        }
        self
    }
}

/// Returns the first of some mutually exclusive fields, and reports the others.
pub(crate) fn only_one<'a>(mut fields: impl Iterator<Item = Node<'a>>) -> Option<Node<'a>> {
    let first = fields.next()?;
    for other in fields {
        other.forbidden(format_args!("together with `{}`", first.name()));
    }
    Some(first)
}

/// Refuses each node whose key an earlier one had.
pub(crate) fn distinct<'a, K: Hash + Eq>(keyed: impl Iterator<Item = (Node<'a>, K)>) {
    let mut seen = Seen::default();
    for (node, key) in keyed {
        if !seen.insert(key) {
            node.refuse(codes::DUPLICATE_ENTRY, "repeats an earlier one");
        }
    }
}

/// A set that scans while it is small, as nearly all are, and hashes the rest.
pub(crate) struct Seen<K> {
    first: Vec<K>,
    rest: FxHashSet<K>,
}

pub(crate) type Names<'a> = Seen<&'a str>;

impl<K> Default for Seen<K> {
    fn default() -> Seen<K> {
        Seen { first: Vec::new(), rest: FxHashSet::default() }
    }
}

impl<K: Hash + Eq> Seen<K> {
    const SCANNED: usize = 32;

    pub(crate) fn has(&self, key: &K) -> bool {
        self.first.contains(key) || self.rest.contains(key)
    }

    /// Adds `key`, and tells whether it is new.
    pub(crate) fn insert(&mut self, key: K) -> bool {
        if self.first.contains(&key) {
            return false;
        }
        if self.first.len() < Self::SCANNED {
            self.first.push(key);
            return true;
        }
        self.rest.insert(key)
    }
}

impl Names<'_> {
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.first.contains(&name) || self.rest.contains(name)
    }
}

impl<K: Hash + Eq> FromIterator<K> for Seen<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Seen<K> {
        let mut seen = Seen::default();
        for key in keys {
            seen.insert(key);
        }
        seen
    }
}
