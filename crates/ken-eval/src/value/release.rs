//! Dropping values without deep recursion. A loop can nest them millions of levels deep.

use std::cell::{Cell, RefCell};

use super::Value;

const MAX_DEPTH: usize = 64;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static ANY_POSTPONED: Cell<bool> = const { Cell::new(false) };
    static POSTPONED: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

/// Drops the collections and functions among a dying value's `parts`.
#[inline]
pub(crate) fn release<'a>(parts: impl Iterator<Item = &'a mut Value>) {
    let depth = DEPTH.get();
    DEPTH.set(depth + 1);
    for part in parts.filter(|part| matches!(part, Value::List(_) | Value::Dict(_) | Value::Function(_))) {
        let part = std::mem::take(part);
        if depth >= MAX_DEPTH {
            ANY_POSTPONED.set(true);
            POSTPONED.with_borrow_mut(|postponed| postponed.push(part));
        }
    }
    if depth == 0 && ANY_POSTPONED.get() {
        while POSTPONED.with_borrow_mut(Vec::pop).is_some() {}
        ANY_POSTPONED.set(false);
    }
    DEPTH.set(depth);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_very_deep_value_drops_whole() {
        let before = ken_source::gauge::held();
        drop((0..500_000).fold(Value::None, |inner, _| Value::from(vec![inner])));
        assert_eq!(ken_source::gauge::held(), before);
    }
}
