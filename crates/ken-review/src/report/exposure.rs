//! The ways in from outside the cluster.

use super::html::{Html, ToHtml, alert, aside, html, lines, listed};
use super::model::{Item, Model, Workload, plain, texts};
use ken_object::json::{list, text};

pub const HEADINGS: [&str; 4] = ["Entry", "How", "Address", "Leads to"];

pub fn rows(model: &Model, workloads: &[Workload]) -> Vec<Vec<Html>> {
    let mut rows = Vec::new();
    for item in &model.items {
        match (item.object.identity().group, item.kind()) {
            ("", "Service") => rows.extend(service(item, workloads)),
            ("networking.k8s.io", "Ingress") => rows.push(ingress(item)),
            ("gateway.networking.k8s.io" | "networking.istio.io", "Gateway") => rows.push(gateway(item)),
            ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => rows.extend(route(item)),
            ("route.openshift.io", "Route") => rows.push(vec![
                item.cite(""),
                "A web address".to_html(),
                html!(
                    "{} {}",
                    item.link("spec.host", host(text(item.at("spec.host")))),
                    tls(item.at("spec.tls").is_object())
                ),
                item.link("spec.to", text(item.at("spec.to.name"))),
            ]),
            _ => {}
        }
    }
    rows.extend(workloads.iter().filter_map(host_ports));
    rows
}

fn service(item: &Item, workloads: &[Workload]) -> Option<Vec<Html>> {
    let sources = texts(item.at("spec.loadBalancerSourceRanges"));
    let addresses = texts(item.at("spec.externalIPs"));
    let (how, port_field) = match text(item.unmasked("spec.type")) {
        "LoadBalancer" => {
            let limit = match sources.is_empty() {
                true => alert("no limit on who may connect"),
                false => aside(format!("only from {}", listed(sources))),
            };
            (html!("{} {}", item.link("spec.type", "A load balancer"), limit), "port")
        }
        "NodePort" => (item.link("spec.type", "A port on every machine"), "nodePort"),
        _ if !addresses.is_empty() => (item.link("spec.externalIPs", "A fixed outside address"), "port"),
        _ => return None,
    };
    let port = |path: String| match &item.at(&path)[port_field] {
        serde_json::Value::Null => item.link(&path, "A port that the cluster picks"),
        number => item.link(&path, format!("Port {}", plain(number))),
    };
    let places = addresses.iter().map(ToHtml::to_html).chain(item.each("spec.ports").into_iter().map(port));
    let selector = item.unmasked("spec.selector").as_object().filter(|labels| !labels.is_empty());
    let is_selected = |workload: &&Workload| {
        workload.item.object.identity().namespace == item.object.identity().namespace
            && selector
                .is_some_and(|labels| labels.iter().all(|(key, value)| workload.labels()[key] == *value))
    };
    let mut targets: Vec<_> = workloads.iter().filter(is_selected).map(|it| it.item.named()).collect();
    if targets.is_empty() {
        targets.push(aside("No program in this report"));
    }
    Some(vec![item.cite(""), how, lines(places), lines(targets)])
}

fn ingress(item: &Item) -> Vec<Html> {
    let (mut hosts, mut backends) = (Vec::new(), Vec::new());
    if item.at("spec.defaultBackend").is_object() {
        hosts.push(item.link("spec.defaultBackend", host("")));
        backends.push("spec.defaultBackend".to_owned());
    }
    for rule in item.each("spec.rules") {
        hosts.push(html!(
            "{} {}",
            item.link(&rule, host(text(&item.at(&rule)["host"]))),
            tls(has_tls(item, &rule))
        ));
        backends
            .extend(item.each(&format!("{rule}.http.paths")).iter().map(|path| format!("{path}.backend")));
    }
    let backend = |path: &String| {
        let backend = item.at(path);
        item.link(path, backend["service"]["name"].as_str().unwrap_or(text(&backend["resource"]["name"])))
    };
    vec![item.cite(""), "A web address".to_html(), lines(hosts), lines(backends.iter().map(backend))]
}

/// Whether an Ingress has a certificate for the host of one of its rules.
pub fn has_tls(ingress: &Item, rule: &str) -> bool {
    let host = text(&ingress.unmasked(rule)["host"]);
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    list(ingress.unmasked("spec.tls")).iter().map(|tls| texts(&tls["hosts"])).any(|hosts| {
        hosts.is_empty() || hosts.iter().any(|it| *it == host || Some(*it) == wildcard.as_deref())
    })
}

fn gateway(item: &Item) -> Vec<Html> {
    let listener = |path: String| {
        let it = item.at(&path);
        // Istio nests what the Gateway API has side by side.
        let (hosts, port, protocol) = match it["port"].is_object() {
            true => (listed(texts(&it["hosts"])), &it["port"]["number"], &it["port"]["protocol"]),
            false => (text(&it["hostname"]).to_owned(), &it["port"], &it["protocol"]),
        };
        let address = item.link(&path, format!("{}, port {}", host(&hosts), plain(port)));
        html!("{} {}", address, tls(["HTTPS", "TLS"].contains(&text(protocol))))
    };
    let listeners = [item.each("spec.listeners"), item.each("spec.servers")].concat();
    let leads = aside("Whichever routes attach to it");
    vec![item.cite(""), "A gateway".to_html(), lines(listeners.into_iter().map(listener)), leads]
}

fn route(item: &Item) -> Option<Vec<Html>> {
    // A route whose parent is a Service steers traffic inside a mesh.
    let parents = list(item.at("spec.parentRefs")).iter().filter(|parent| parent["kind"] != "Service");
    let gateways = Some(listed(parents.map(|parent| text(&parent["name"])))).filter(|it| !it.is_empty())?;
    let mut hosts: Vec<_> =
        item.each("spec.hostnames").iter().map(|it| item.link(it, text(item.at(it)))).collect();
    if hosts.is_empty() {
        hosts.push("Every address of the gateway".to_html());
    }
    let backends =
        item.each("spec.rules").into_iter().flat_map(|rule| item.each(&format!("{rule}.backendRefs")));
    Some(vec![
        item.cite(""),
        item.link("spec.parentRefs", format!("Through the gateway {gateways}")),
        lines(hosts),
        lines(backends.map(|path| item.link(&path, text(&item.at(&path)["name"])))),
    ])
}

fn host_ports(workload: &Workload) -> Option<Vec<Html>> {
    let (item, network) = (workload.item, workload.pod("hostNetwork"));
    let port = |path: String| {
        let number = item.at(&path)["hostPort"].as_u64().filter(|number| *number > 0)?;
        Some(item.link(&format!("{path}.hostPort"), format!("Port {number}")))
    };
    let ports: Vec<_> = match *item.at(&network) == true {
        true => vec![item.link(&network, "Every port that it opens")],
        false => workload.in_containers("ports").into_iter().filter_map(port).collect(),
    };
    let how = "Directly on the machine where it runs".to_html();
    (!ports.is_empty()).then(|| vec![item.cite(""), how, lines(ports), item.named()])
}

fn host(name: &str) -> &str {
    if name.is_empty() { "Any host name" } else { name }
}

fn tls(is_set: bool) -> Html {
    if is_set { aside("encrypted") } else { alert("no encryption set here") }
}
