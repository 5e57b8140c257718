//! Warnings for Pods, and for the templates from which controllers make them.

use std::cell::LazyCell;

use super::{network, nodes, storage, whole_bytes};
use crate::builtin::{CERTIFICATE_FILES, names_profile, projection_gate};
use crate::checks::{Names, Seen};
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::names::LABEL_VALUE;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// Warns of a pod or a template. `holder` has its `metadata` and `spec`.
pub(super) fn check(holder: Node<'_>) {
    let spec = holder.get("spec");
    annotations(holder.get("metadata").get("annotations"), spec);
    for field in spec.fields() {
        match field.name() {
            "containers" | "initContainers" => field.items().for_each(container),
            "volumes" => field.items().for_each(volume),
            "nodeSelector" => nodes::labels(field),
            "affinity" => affinity(field),
            "topologySpreadConstraints" => field.items().for_each(spread),
            "overhead" => amounts(field),
            "imagePullSecrets" => pull_secrets(field),
            "hostAliases" => host_aliases(field),
            "dnsConfig" => field.get("nameservers").items().for_each(network::address),
            "terminationGracePeriodSeconds" if field.int() < 0 => {
                field.doubtful("is negative, and counts as 1", "give 0 or more seconds");
            }
            _ => {}
        }
    }
    ports(spec, holder.name() == "Pod" && spec.get("hostNetwork").is_true());
}

/// The init containers, then the regular ones.
fn all_containers(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    spec.get("initContainers").items().chain(spec.get("containers").items())
}

fn annotations<'a>(annotations: Node<'a>, spec: Node<'a>) {
    let lacking = |profile: &'a str| -> LazyCell<Names<'a>, _> {
        LazyCell::new(move || {
            let containers = all_containers(spec)
                .filter(|container| !container.get("securityContext").get(profile).is_set());
            containers.map(|container| container.get("name").text()).collect()
        })
    };
    let without_seccomp = lacking("seccompProfile");
    let without_app_armor = lacking("appArmorProfile");
    let security = spec.get("securityContext");
    for annotation in annotations.entries() {
        let successor = match annotation.name().split_once('/').unwrap_or_default() {
            ("scheduler.alpha.kubernetes.io", "critical-pod") => "priorityClassName",
            ("security.alpha.kubernetes.io", "sysctls" | "unsafe-sysctls") => "securityContext.sysctls",
            ("seccomp.security.alpha.kubernetes.io", "pod") if !security.get("seccompProfile").is_set() => {
                "securityContext.seccompProfile"
            }
            ("container.seccomp.security.alpha.kubernetes.io", name) if without_seccomp.contains(name) => {
                "securityContext.seccompProfile"
            }
            ("container.apparmor.security.beta.kubernetes.io", name)
                if without_app_armor.contains(name)
                    && !names_profile(annotation, security.get("appArmorProfile")) =>
            {
                "securityContext.appArmorProfile"
            }
            _ => continue,
        };
        annotation.deprecated(format_args!("use the field `{successor}`"));
    }
}

fn container(container: Node<'_>) {
    for field in container.fields() {
        match field.name() {
            "resources" => field.fields().for_each(amounts),
            "env" if field.len() > 1 => variables(field),
            _ => {}
        }
    }
}

fn amounts(amounts: Node<'_>) {
    amounts
        .entries()
        .filter(|amount| matches!(amount.name(), "memory" | "ephemeral-storage"))
        .for_each(whole_bytes);
}

/// A variable may repeat an earlier one in order to extend it, as `PATH=$(PATH):/opt` does.
fn variables(variables: Node<'_>) {
    let mut defined = Names::default();
    for variable in variables.items() {
        let name = variable.get("name");
        if !defined.insert(name.text()) {
            let reference = format!("$({})", name.text());
            let value = variable.get("value").text();
            if value == reference || !value.contains(&reference) {
                name.doubtful("hides an earlier variable", "remove one of the two");
            }
        }
    }
}

fn pull_secrets(secrets: Node<'_>) {
    let mut names = Names::default();
    for secret in secrets.items() {
        let name = secret.get("name");
        if !name.is_filled() {
            secret.doubtful("names no Secret", "remove it");
        } else if !names.insert(name.text()) {
            name.doubtful("repeats an earlier one", "remove one of the two");
        }
    }
}

fn host_aliases(aliases: Node<'_>) {
    let mut addresses = Names::default();
    for address in aliases.items().map(|alias| alias.get("ip")) {
        network::address(address);
        if !addresses.insert(address.text()) {
            address.doubtful("repeats an earlier one", "list all the host names of an address together");
        }
    }
}

/// The containers of a pod share its ports. `takes_node_ports` says that each is a port of the node as well.
fn ports(spec: Node<'_>, takes_node_ports: bool) {
    let ports = all_containers(spec).flat_map(|container| container.get("ports").items());
    let has_several = ports.clone().nth(1).is_some();
    let mut names = Names::default();
    let mut bindings = Bindings::default();
    for port in ports {
        let number = port.get("containerPort");
        let host_port = port.get("hostPort").filled().int_or(if takes_node_ports { number.int() } else { 0 });
        let host_address = port.get("hostIP").filled();
        if host_port == 0 {
            host_address.doubtful("has no effect without `hostPort`", "add `hostPort`, or remove it");
        }
        if !has_several {
            return;
        }
        if bindings.add((number.int(), port.get("protocol").text_or("TCP")), host_port, host_address.text()) {
            number.doubtful("overlaps an earlier port of the pod", "only one container can listen on a port");
        }
        let name = port.get("name").filled();
        if !names.insert(name.text()) && name.since(33) {
            name.doubtful("is also that of an earlier port, which Services and probes will use", "rename it");
        }
    }
}

/// A container's port number and protocol.
type Port<'a> = (i64, &'a str);

/// The ports seen so far, each with the port and address that it takes on the node.
#[derive(Default)]
struct Bindings<'a> {
    ports: Seen<Port<'a>>,
    on_host_ports: Seen<(Port<'a>, i64)>,
    on_host_addresses: Seen<(Port<'a>, i64, &'a str)>,
}

impl<'a> Bindings<'a> {
    /// Tells whether the port overlaps an earlier one. Two are apart only if they differ in a host port or a host
    /// address that both have.
    fn add(&mut self, port: Port<'a>, host_port: i64, host_address: &'a str) -> bool {
        let overlaps = if host_port == 0 {
            self.ports.has(&port)
        } else if self.on_host_ports.has(&(port, 0)) {
            true
        } else if host_address.is_empty() {
            self.on_host_ports.has(&(port, host_port))
        } else {
            [host_address, ""].iter().any(|address| self.on_host_addresses.has(&(port, host_port, address)))
        };
        self.ports.insert(port);
        self.on_host_ports.insert((port, host_port));
        self.on_host_addresses.insert((port, host_port, host_address));
        overlaps
    }
}

fn volume(volume: Node<'_>) {
    let is_dropped = volume.get("image").is_set() && !volume.has(Gate::ImageVolume);
    if !is_dropped {
        volume.fields().for_each(volume_source);
    }
}

fn volume_source(source: Node<'_>) {
    match source.name() {
        "configMap" | "secret" | "downwardAPI" => overlapping_files(files_of(source).collect()),
        "projected" => {
            let projections = source.get("sources").items();
            if let Some(empty) = projections.clone().find(|projection| !projection.fields().any(is_kept)) {
                empty.doubtful("projects nothing that this release knows", "remove it");
            }
            overlapping_files(
                projections
                    .flat_map(Node::fields)
                    .filter(|projection| is_kept(*projection))
                    .flat_map(files_of)
                    .collect(),
            );
        }
        "ephemeral" => storage::claim_spec(source.get("volumeClaimTemplate").get("spec")),
        _ => storage::source(source),
    }
}

/// Whether the server keeps a source of a projected volume.
fn is_kept(projection: Node<'_>) -> bool {
    projection_gate(projection.name()).is_none_or(|gate| projection.has(gate))
}

/// The fields that name the files of a volume's source or of a projection.
fn files_of(source: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let own =
        source.fields().filter(|field| field.name() == "path" || CERTIFICATE_FILES.contains(&field.name()));
    own.chain(source.get("items").items().map(|item| item.get("path"))).filter(|path| path.is_filled())
}

/// Warns of each file whose path equals another's, or lies below it.
///
/// Sorted by their steps, the paths below a file come right after it: `a`, `a/b`, `a/c`, `a.d`.
fn overlapping_files(mut paths: Vec<Node<'_>>) {
    fn steps(path: Node<'_>) -> impl Iterator<Item = &str> {
        path.text().trim_end_matches('/').split('/')
    }
    paths.sort_by(|left, right| steps(*left).cmp(steps(*right)));
    let mut file: Option<(Node<'_>, usize)> = None;
    for path in paths {
        match file {
            Some((file, depth)) if steps(path).take(depth).eq(steps(file)) => {
                path.doubtful(
                    format_args!("overlaps the file {}", file.shown()),
                    "give each file a path of its own",
                );
            }
            _ => file = Some((path, steps(path).count())),
        }
    }
}

fn affinity(affinity: Node<'_>) {
    let to_nodes = affinity.get("nodeAffinity");
    nodes::node_selector(to_nodes.get(REQUIRED));
    for term in to_nodes.get(PREFERRED).items().map(|weighted| weighted.get("preference")) {
        nodes::term(term);
        for value in
            term.get("matchExpressions").items().flat_map(|expression| expression.get("values").items())
        {
            if !(LABEL_VALUE.accepts)(value.text()) {
                value.doubtful("is no value that a label can have", &format!("use {}", LABEL_VALUE.rule));
            }
        }
    }
    for to_pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        let preferred = to_pods.get(PREFERRED).items().map(|weighted| weighted.get("podAffinityTerm"));
        to_pods.get(REQUIRED).items().chain(preferred).for_each(selects_pods);
    }
}

fn spread(constraint: Node<'_>) {
    nodes::label_key(constraint.get("topologyKey"));
    selects_pods(constraint);
}

fn selects_pods(term: Node<'_>) {
    if !term.get("labelSelector").is_set() {
        term.doubtful("has no `labelSelector`, and so matches no pod", "an empty selector matches all pods");
    }
}
