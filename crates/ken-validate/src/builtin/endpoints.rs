//! Endpoints and EndpointSlices, as people write them for a Service without a selector.

use super::addresses;
use crate::checks::distinct;
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{DNS_LABEL, LABEL_VALUE, QUALIFIED, SUBDOMAIN, is_dns_label, is_domain};
use crate::syntax::net;

const FULL_DOMAIN: Form =
    Form::value("a full domain name", "a lower-case DNS name of two parts or more", |text| {
        let name = text.strip_suffix('.').unwrap_or(text);
        is_domain(name, 2) && name.split('.').all(is_dns_label)
    });

pub(super) fn endpoints(object: Node<'_>) {
    for subset in object.get("subsets").items() {
        let ready = subset.get("addresses");
        let waiting = subset.get("notReadyAddresses");
        if !ready.is_filled() && !waiting.is_filled() {
            subset.needs_one_of(&["addresses", "notReadyAddresses"]);
        }
        for address in ready.items().chain(waiting.items()) {
            addresses::reachable_ip(address.get("ip").required());
            address.get("hostname").filled().is(&DNS_LABEL);
            address.get("nodeName").is(&SUBDOMAIN);
        }
        let ports = subset.get("ports");
        for port in ports.items() {
            if ports.len() > 1 {
                port.get("name").required_when("when there is more than one port");
            }
            port.get("name").filled().is(&DNS_LABEL);
            port.get("port").required().port();
            port.get("appProtocol").is(&QUALIFIED);
        }
    }
}

pub(super) fn slice(object: Node<'_>) {
    let ty = object.get("addressType").required().text();
    for endpoint in object.get("endpoints").max_items(1000).items() {
        for address in endpoint.get("addresses").required().max_items(100).items() {
            check_address(address, ty);
        }
        endpoint.get("nodeName").is(&SUBDOMAIN);
        endpoint.get("hostname").is(&DNS_LABEL);
        for (key, form) in [("forZones", &LABEL_VALUE), ("forNodes", &SUBDOMAIN)] {
            let hints = endpoint.get("hints").get(key);
            let hints =
                if key == "forNodes" { hints.behind(Gate::PreferSameTrafficDistribution) } else { hints };
            distinct(hints.max_items(8).items().map(|hint| (hint.get("name"), hint.get("name").text())));
            for name in hints.items().map(|hint| hint.get("name")).filter(|name| !(form.accepts)(name.text()))
            {
                name.required().is(form);
            }
        }
    }
    let ports = object.get("ports").max_items(20_000);
    distinct(ports.items().map(|port| (port.get("name"), port.get("name").text())));
    for port in ports.items() {
        port.get("name").filled().is(&DNS_LABEL);
        port.get("protocol").not_empty();
        port.get("appProtocol").is(&QUALIFIED);
    }
}

fn check_address(address: Node<'_>, ty: &str) {
    if ty == "FQDN" {
        address.is(&FULL_DOMAIN);
        return;
    }
    addresses::reachable_ip(address);
    if let Some(ip) = net::ip(address.text())
        && ty == if ip.is_ipv4() { "IPv6" } else { "IPv4" }
    {
        address.invalid(format_args!("is not an {ty} address"));
    } else if ty == "IPv6" && address.since(33) && net::ip(address.text()).is_some() {
        address.is(&net::CANONICAL_IP);
    }
}
