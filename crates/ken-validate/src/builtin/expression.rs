//! The CEL in admission policies, webhooks and device selectors.

use crate::codes;
use crate::custom::{Scope, check_untyped};
use crate::node::Node;

pub(super) const CONDITION: &[&str] = &["bool"];

pub(super) fn check(expression: Node<'_>, scope: &Scope<'_>) {
    if !expression.value().is_string() {
        return;
    }
    match check_untyped(expression.text(), scope) {
        Ok(()) => expression.unchecked("the functions and types in this CEL expression are not checked"),
        Err(why) => expression.refuse(codes::INVALID_RULE, format_args!("does not compile: {why}")),
    }
}
