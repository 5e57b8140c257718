//! The CEL in admission policies, webhooks and device selectors.

use crate::codes;
use crate::custom::cel::policy::Expression;
use crate::custom::{Scope, check_untyped};
use crate::node::Node;

pub(super) const CONDITION: &[&str] = &["bool"];

pub(super) fn check(expression: Node<'_>, scope: &Scope<'_>) {
    check_compiled(expression, scope, None);
}

/// As [`check`], and leaves nothing unchecked if `compiled` shows that the functions and types are right.
pub(super) fn check_compiled(expression: Node<'_>, scope: &Scope<'_>, compiled: Option<&Expression>) {
    if !expression.value().is_string() {
        return;
    }
    let is_sound = |compiled: &Expression| {
        // The server takes a new function only one release after it has learned to run it.
        compiled.since < expression.release().minor()
            && compiled
                .result_type()
                .is_some_and(|ty| scope.results.is_empty() || scope.results.contains(&&*ty))
    };
    match check_untyped(expression.text(), scope) {
        Ok(()) if compiled.is_some_and(is_sound) => {}
        Ok(()) => expression.unchecked("the functions and types in this CEL expression are not checked"),
        Err(why) => expression.refuse(codes::INVALID_RULE, format_args!("does not compile: {why}")),
    }
}
