//! NetworkPolicies.

use super::pod::probe::port_number_or_name;
use super::{addresses, selector};
use crate::node::Node;
use crate::syntax::net::Cidr;

pub(super) fn policy(object: Node<'_>) {
    let spec = object.get("spec");
    selector::check(spec.get("podSelector"));
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports").items().for_each(port);
            rule.get(peers).items().for_each(peer);
        }
    }
    spec.get("policyTypes").max_items(2).items().for_each(|ty| _ = ty.required());
}

fn port(port: Node<'_>) {
    port.get("protocol").not_empty();
    let first = port.get("port");
    let last = port.get("endPort");
    port_number_or_name(first);
    if first.value().is_number() {
        last.within(first.int().clamp(1, 65535)..=65535);
    } else {
        last.forbidden("unless `port` is a number");
    }
}

fn peer(peer: Node<'_>) {
    let block = peer.get("ipBlock");
    let selectors = [peer.get("podSelector"), peer.get("namespaceSelector")];
    selectors.into_iter().for_each(selector::check);
    if !block.is_set() {
        if !selectors.iter().any(|selector| selector.is_set()) {
            peer.needs_one_of(&["podSelector", "namespaceSelector", "ipBlock"]);
        }
        return;
    }
    selectors.iter().for_each(|selector| selector.forbidden("together with `ipBlock`"));
    let range = block.get("cidr").required();
    addresses::cidr(range);
    let whole = Cidr::parse(range.text());
    for hole in block.get("except").items() {
        addresses::cidr(hole);
        if whole.zip(Cidr::parse(hole.text())).is_some_and(|(whole, hole)| !whole.strictly_contains(hole)) {
            hole.invalid("must be a smaller range inside `cidr`");
        }
    }
}
