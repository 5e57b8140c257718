//! The ways in that have host names: Ingresses, gateways and routes.

use ken_object::json::{list, text};
use serde_json::Value as Json;

use super::{Audience, Destination, Finder, Way, annotated_list};
use crate::report::html::listed;
use crate::report::model::{Item, plain, texts};

const GATEWAY_API: &str = "gateway.networking.k8s.io";
const NGINX_SOURCE_RANGES: [&str; 2] = [
    "nginx.ingress.kubernetes.io/allowlist-source-range",
    "nginx.ingress.kubernetes.io/whitelist-source-range",
];

impl<'a> Finder<'a, '_> {
    pub(super) fn ingress(&mut self, item: &'a Item<'a>) {
        let audience = match Audience::of_blocks(&annotated_list(item, &NGINX_SOURCE_RANGES), self.model) {
            Audience::Limited(limit) => Audience::Limited(format!("{limit}, if ingress-nginx serves it")),
            unlimited => unlimited,
        };
        // Each is the field that opens it, its address, whether that has a certificate, and its backend.
        let mut entrances = Vec::new();
        let fallback = "spec.defaultBackend".to_owned();
        for rule in item.each("spec.rules") {
            let host = text(&item.at(&rule)["host"]);
            let has_tls = has_tls(item, text(&item.unmasked(&rule)["host"]));
            let paths = item.each(&format!("{rule}.http.paths"));
            if paths.is_empty() {
                entrances.push((rule, address(host, ""), has_tls, fallback.clone()));
            }
            for path in paths {
                let backend = format!("{path}.backend");
                entrances.push((
                    path.clone(),
                    address(host, text(&item.at(&path)["path"])),
                    has_tls,
                    backend,
                ));
            }
        }
        if item.at(&fallback).is_object() {
            entrances.push((
                fallback.clone(),
                "Any other host name or path".to_owned(),
                has_tls(item, ""),
                fallback,
            ));
        }
        for (path, address, has_tls, backend) in entrances {
            let destination = match item.unmasked(&backend)["service"]["name"].as_str() {
                Some(name) => self.behind_name(item.object.identity().namespace, name),
                None => other_backend(&item.at(&backend)["resource"]),
            };
            self.ways.push(Way {
                item,
                path,
                address,
                is_encrypted: Some(has_tls),
                audience: audience.clone(),
                destination,
            });
        }
    }

    pub(super) fn gateway(&mut self, item: &'a Item<'a>) {
        for path in [item.each("spec.listeners"), item.each("spec.servers")].concat() {
            let listener = item.at(&path);
            // Istio nests what the Gateway API has side by side.
            let (hosts, port) = if listener["port"].is_object() {
                (listed(texts(&listener["hosts"])), &listener["port"]["number"])
            } else {
                (text(&listener["hostname"]).to_owned(), &listener["port"])
            };
            let address = format!("{}, on port {}", address(&hosts, ""), plain(port));
            let is_encrypted = is_encrypted(item.unmasked(&path));
            self.add(item, path, address, is_encrypted, Destination::told("Whichever routes attach to it"));
        }
    }

    pub(super) fn route(&mut self, item: &'a Item<'a>) {
        let home = item.object.identity().namespace;
        // A route whose parent is a Service steers traffic inside a mesh.
        let parents: Vec<_> = list(item.unmasked("spec.parentRefs"))
            .iter()
            .filter(|parent| parent["kind"] != "Service")
            .collect();
        if parents.is_empty() {
            return;
        }
        let listeners = parents.iter().flat_map(|parent| self.listeners(parent, home));
        let is_encrypted = all_encrypted(listeners.collect());
        let gateways = self.model.secrets.scrub(&listed(parents.iter().map(|parent| text(&parent["name"]))));
        let hosts = texts(item.at("spec.hostnames"));
        for rule in item.each("spec.rules") {
            let backends = item.each(&format!("{rule}.backendRefs")).into_iter().map(|path| {
                let backend = item.unmasked(&path);
                match text(&backend["kind"]) {
                    "" | "Service" => self
                        .behind_name(backend["namespace"].as_str().unwrap_or(home), text(&backend["name"])),
                    _ => other_backend(item.at(&path)),
                }
            });
            let destination = backends.collect();
            let paths: Vec<_> =
                list(&item.at(&rule)["matches"]).iter().map(|case| text(&case["path"]["value"])).collect();
            let address = format!("{}, through the gateway {gateways}", addresses(&hosts, &paths));
            self.add(item, rule, address, is_encrypted, destination);
        }
    }

    /// The listeners that a route's parent stands for. A gateway that is defined elsewhere has one that is null.
    fn listeners(&self, parent: &Json, home: &str) -> Vec<&'a Json> {
        let namespace = parent["namespace"].as_str().unwrap_or(home);
        let Some(gateway) = self.model.find(GATEWAY_API, "Gateway", namespace, text(&parent["name"])) else {
            return vec![&Json::Null];
        };
        let is_meant = |listener: &&Json| {
            [("sectionName", "name"), ("port", "port")]
                .iter()
                .all(|(asked, field)| parent[asked].is_null() || parent[asked] == listener[field])
        };
        list(gateway.unmasked("spec.listeners")).iter().filter(is_meant).collect()
    }

    pub(super) fn virtual_service(&mut self, item: &'a Item<'a>) {
        let home = item.object.identity().namespace;
        let gateways = listed(texts(item.at("spec.gateways")).into_iter().filter(|name| *name != "mesh"));
        if gateways.is_empty() {
            return;
        }
        for rule in ["spec.http", "spec.tls", "spec.tcp"].iter().flat_map(|field| item.each(field)) {
            let backends = list(&item.unmasked(&rule)["route"]).iter().map(|route| {
                // As in `web` or `web.shop.svc.cluster.local`.
                let host = text(&route["destination"]["host"]);
                match host.split('.').collect::<Vec<_>>()[..] {
                    [name] => self.behind_name(home, name),
                    [name, namespace, "svc", ..] => self.behind_name(namespace, name),
                    _ => Destination::told(format!("The address {}", self.model.secrets.scrub(host))),
                }
            });
            let destination = if item.at(&rule)["delegate"].is_object() {
                Destination::told("Not known: it hands over to another route")
            } else {
                backends.collect()
            };
            let cases = list(&item.at(&rule)["match"]).iter();
            let paths: Vec<_> = cases
                .map(|case| case["uri"]["prefix"].as_str().unwrap_or(text(&case["uri"]["exact"])))
                .collect();
            let address = format!(
                "{}, through the gateway {gateways}",
                addresses(&texts(item.at("spec.hosts")), &paths)
            );
            self.add(item, rule, address, None, destination);
        }
    }

    pub(super) fn openshift_route(&mut self, item: &'a Item<'a>) {
        let backends =
            [item.unmasked("spec.to")].into_iter().chain(list(item.unmasked("spec.alternateBackends")));
        let destination = backends
            .map(|backend| self.behind_name(item.object.identity().namespace, text(&backend["name"])))
            .collect();
        let tls = item.unmasked("spec.tls");
        let is_encrypted = tls.is_object() && tls["insecureEdgeTerminationPolicy"] != "Allow";
        let address = address(text(item.at("spec.host")), text(item.at("spec.path")));
        self.add(item, "spec.host".to_owned(), address, Some(is_encrypted), destination);
    }

    fn add(
        &mut self,
        item: &'a Item<'a>,
        path: String,
        address: String,
        is_encrypted: Option<bool>,
        destination: Destination,
    ) {
        self.ways.push(Way { item, path, address, is_encrypted, audience: Audience::anyone(), destination });
    }
}

/// Whether an Ingress has a certificate for `host`.
fn has_tls(ingress: &Item, host: &str) -> bool {
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let covers = |name: &&str| *name == host || Some(*name) == wildcard.as_deref();
    list(ingress.unmasked("spec.tls"))
        .iter()
        .map(|tls| texts(&tls["hosts"]))
        .any(|hosts| hosts.is_empty() || hosts.iter().any(covers))
}

/// Whether a listener uses TLS. `None` if it is not known, or is not for the web.
fn is_encrypted(listener: &Json) -> Option<bool> {
    match listener["protocol"].as_str().unwrap_or(text(&listener["port"]["protocol"])) {
        "HTTPS" | "TLS" => Some(true),
        "HTTP" | "HTTP2" | "GRPC" => Some(listener["tls"]["httpsRedirect"] == true),
        _ => None,
    }
}

/// Whether all `listeners` use TLS. One that does not decides the answer, even if others are unknown.
fn all_encrypted(listeners: Vec<&Json>) -> Option<bool> {
    let verdicts: Vec<_> = listeners.into_iter().map(is_encrypted).collect();
    if verdicts.contains(&Some(false)) { Some(false) } else { verdicts.into_iter().min().flatten() }
}

fn other_backend(reference: &Json) -> Destination {
    match reference["name"].as_str() {
        Some(name) => Destination::told(format!("The {} {name}", text(&reference["kind"]))),
        None => Destination::told("Not known: the cluster's default"),
    }
}

/// Each host with each path. No host or no path stands for any.
fn addresses(hosts: &[&str], paths: &[&str]) -> String {
    let hosts = if hosts.is_empty() { &[""] } else { hosts };
    let paths = if paths.is_empty() { &[""] } else { paths };
    let mut all: Vec<_> =
        hosts.iter().flat_map(|host| paths.iter().map(|path| address(host, path))).collect();
    all.dedup();
    listed(all)
}

fn address(host: &str, path: &str) -> String {
    match (host, path) {
        ("" | "*", "" | "/") => "Any host name".to_owned(),
        ("" | "*", _) => format!("Any host name, at {path}"),
        (_, "/") => host.to_owned(),
        _ => format!("{host}{path}"),
    }
}
