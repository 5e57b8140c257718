//! Ingresses and their classes.

use super::service;
use crate::checks::only_one;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, DOMAIN_AND_PATH, HOST, PATH_SEGMENT, PORT_NAME, SUBDOMAIN};
use crate::syntax::paths::ABSOLUTE;
use crate::syntax::{Form, net};

const PLAIN_PATH: Form = Form::value(
    "a plain URL path",
    "a path from '/', without \"//\", \"%2F\", or \".\" or \"..\" as a step",
    |path| {
        path.starts_with('/')
            && !["//", "%2f", "%2F"].iter().any(|part| path.contains(part))
            && !path.split('/').any(|step| matches!(step, "." | ".."))
    },
);

pub(super) fn ingress(object: Node<'_>) {
    let spec = object.get("spec");
    let default = spec.get("defaultBackend");
    let rules = spec.get("rules");
    if !default.is_set() && !rules.is_filled() {
        spec.needs_one_of(&["rules", "defaultBackend"]);
    }
    default.if_set().into_iter().for_each(backend);
    rules.items().for_each(rule);
    for tls in spec.get("tls").items() {
        tls.get("hosts").each_is(&HOST);
        tls.get("secretName").filled().is(&SUBDOMAIN);
    }

    let class = spec.get("ingressClassName").is(&SUBDOMAIN);
    let annotated = object.get("metadata").get("annotations").entry("kubernetes.io/ingress.class");
    if class.is_set() && annotated.is_set() && class.text() != annotated.text() {
        annotated.invalid("must be the same as `ingressClassName`");
    }
}

fn rule(rule: Node<'_>) {
    let host = rule.get("host").filled();
    if net::ip(host.text()).is_some() {
        host.invalid("must be a DNS name, not an IP address");
    } else {
        host.is(&HOST);
    }
    let Some(http) = rule.get("http").if_set() else { return };
    for route in http.get("paths").required().items() {
        match route.get("pathType").required().text() {
            "Exact" | "Prefix" => route.get("path").required().is(&PLAIN_PATH),
            _ => route.get("path").filled().is(&ABSOLUTE),
        };
        backend(route.get("backend"));
    }
}

fn backend(backend: Node<'_>) {
    let Some(target) = backend.exactly_one(&["service", "resource"]) else { return };
    if target.name() == "resource" {
        return resource_reference(target);
    }
    target.get("name").required().is(service::name_form(target));
    let port = target.get("port");
    let ways = [port.get("name").filled().is(&PORT_NAME), port.get("number").filled().port()];
    if only_one(ways.into_iter().filter_map(Node::if_set)).is_none() {
        port.needs_one_of(&["number", "name"]);
    }
}

fn resource_reference(reference: Node<'_>) {
    reference.get("apiGroup").is(&SUBDOMAIN);
    reference.get("kind").required().is(&PATH_SEGMENT);
    reference.get("name").required().is(&PATH_SEGMENT);
}

pub(super) fn class(object: Node<'_>) {
    let spec = object.get("spec");
    spec.get("controller").required().is(&DOMAIN_AND_PATH).max_bytes(250);
    let Some(parameters) = spec.get("parameters").if_set() else { return };
    resource_reference(parameters);
    let namespace = parameters.get("namespace");
    if parameters.get("scope").one_of(&["Cluster", "Namespace"]).text() == "Namespace" {
        namespace.required_when("when `scope` is Namespace").is(&DNS_LABEL);
    } else {
        namespace.forbidden("unless `scope` is Namespace");
    }
}
