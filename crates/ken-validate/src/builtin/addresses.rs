//! The fields for IP addresses and ranges that took ambiguous forms, such as "010.0.0.1", until Kubernetes 1.36.

use ken_source::Code;

use crate::gates::Gate;
use crate::node::{Node, quote};
use crate::syntax::net::{self, CIDR, IP, REACHABLE_IP};
use crate::{Fault, codes};

pub(super) fn ip(address: Node<'_>) {
    unambiguous(address.is(&IP), address.text());
}

pub(super) fn reachable_ip(address: Node<'_>) {
    unambiguous(address.is(&REACHABLE_IP), address.text());
}

pub(super) fn cidr(range: Node<'_>) {
    unambiguous(range.is(&CIDR), range.text());
}

/// Refuses `field` if `text`, which it holds, is an ambiguous address or range.
pub(super) fn unambiguous(field: Node<'_>, text: &str) {
    if field.has(Gate::StrictIPCIDRValidation)
        && let Some(fault) = ambiguity(field, text, codes::INVALID_VALUE)
    {
        field.report(fault.with_hint("Kubernetes took this form before 1.36"));
    }
}

/// Says why programs may disagree about the address or range `text`, if they may.
pub(crate) fn ambiguity(field: Node<'_>, text: &str, code: Code) -> Option<Fault> {
    let (plain, expected) = if text.contains('/') {
        (
            net::plain_form_of_ambiguous_cidr(text)?,
            "no bits beyond the prefix length, no leading zeros, and no IPv4 range written as IPv6",
        )
    } else {
        (net::plain_form_of_ambiguous_ip(text)?, "no leading zeros, and no IPv4 address written as IPv6")
    };
    let fault = field.fault(code, "is ambiguous").with_mismatch(expected, quote(text));
    Some(Fault { suggestion: Some(plain), ..fault })
}
