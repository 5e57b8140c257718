//! A pod's DNS, and the ports that it takes on its node.

use super::Pod;
use crate::builtin::addresses;
use crate::checks::distinct;
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{ROOTED_SUBDOMAIN, SUBDOMAIN, is_lower_alphanumeric, is_word};

const SEARCH_DOMAIN: Form =
    Form::name("a search domain", "a lower-case DNS name, in which '_' is allowed", |text| {
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_part =
            |part: &str| is_word(part.strip_prefix('_').unwrap_or(part), is_lower_alphanumeric, b"-_");
        text == "." || (name.len() <= 253 && name.split('.').all(is_part))
    });

pub(super) fn check(pod: Pod<'_>) {
    dns(pod.spec);
    hostname_override(pod.spec);
    for alias in pod.spec.get("hostAliases").items() {
        addresses::ip(alias.get("ip").required());
        alias.get("hostnames").each_is(&SUBDOMAIN);
    }

    let on_host = pod.spec.get("hostNetwork").is_true();
    let ports = || pod.spec.get("containers").items().flat_map(|container| container.get("ports").items());
    if on_host {
        for port in ports() {
            let outer = port.get("hostPort");
            if outer.is_filled() && outer.int() != port.get("containerPort").int() {
                outer.invalid("must equal `containerPort` when `hostNetwork` is true");
            }
        }
    }
    // Init containers run one at a time, so each has the node's ports to itself.
    let takes_every_port = on_host && !pod.is_template;
    host_ports(ports(), takes_every_port);
    for container in pod.spec.get("initContainers").items() {
        host_ports(container.get("ports").items(), takes_every_port);
    }
}

fn host_ports<'a>(ports: impl Iterator<Item = Node<'a>>, takes_every_port: bool) {
    distinct(ports.filter_map(|port| {
        let implied = || if takes_every_port { port.get("containerPort").filled().if_set() } else { None };
        let number = port.get("hostPort").filled().if_set().or_else(implied)?;
        Some((number, (number.int(), port.get("protocol").text_or("TCP"), port.get("hostIP").text())))
    }));
}

fn hostname_override(spec: Node<'_>) {
    let name = spec.get("hostnameOverride").behind(Gate::HostnameOverride).max_bytes(64).is(&SUBDOMAIN);
    for key in ["hostNetwork", "setHostnameAsFQDN"] {
        if spec.get(key).is_true() {
            name.forbidden(format_args!("when `{key}` is true"));
        }
    }
}

fn dns(spec: Node<'_>) {
    let config = spec.get("dnsConfig");
    if spec.get("dnsPolicy").text() == "None" {
        config.get("nameservers").required_when("when `dnsPolicy` is None");
    }
    let Some(config) = config.if_set() else { return };
    config.get("nameservers").max_items(3).items().for_each(addresses::ip);
    let searches = config.get("searches").max_items(32);
    let length = searches.items().map(|domain| domain.text().len() + 1).sum::<usize>();
    searches.max_size(length.saturating_sub(1), 2048, "bytes");
    searches.each_is(if spec.since(33) { &SEARCH_DOMAIN } else { &ROOTED_SUBDOMAIN });
    for option in config.get("options").items() {
        option.get("name").required();
    }
}
