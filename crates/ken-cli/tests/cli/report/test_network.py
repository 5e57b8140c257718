"""Checks "Who may talk to whom" against a plain evaluation of every pair and port, on seeded random policies.

The evaluation follows the NetworkPolicy specification and shares nothing with ken. The claims are read from
the page's words.
"""

import ipaddress
import itertools
import random
import re

import pytest
from reading import items, sections

NAME = "kubernetes.io/metadata.name"
NAMESPACES = {"north": {"zone": "a"}, "south": {"zone": "b"}, "west": {}}
LABELS = {"app": ["web", "api", "db"], "tier": ["front", "back"]}
PORTS = [(protocol, port) for protocol in ("TCP", "UDP", "SCTP") for port in (1, 53, 79, 80, 81, 443, 444, 65535)]
# Public blocks only: whether a private one takes in pods depends on the cluster, and is tested apart.
BLOCKS = [{"cidr": "203.0.113.0/24"}, {"cidr": "198.51.100.0/24", "except": ["198.51.100.128/25"]}]
ADDRESSES = ["203.0.113.7", "198.51.100.7", "198.51.100.200", "192.0.2.1"]
STRANGER = {"name": "stranger", "namespace": "elsewhere", "labels": {}, "ports": []}


def some(rng, choices, least=0, most=2):
    return rng.sample(choices, rng.randint(least, min(most, len(choices))))


def random_selector(rng, labels):
    key = rng.choice(list(labels))
    operator = rng.choice(["In", "NotIn", "Exists", "DoesNotExist"])
    values = {"values": some(rng, labels[key], 1)} if "In" in operator else {}
    equal = {"matchLabels": {key: rng.choice(labels[key])}}
    other = {"matchExpressions": [{"key": key, "operator": operator} | values]}
    return rng.choice([{}, equal, equal, other, equal | other])


def random_rule(rng, field):
    def peer():
        pods = {"podSelector": random_selector(rng, LABELS)}
        namespaces = {"namespaceSelector": random_selector(rng, {"zone": ["a", "b"], NAME: list(NAMESPACES)})}
        return rng.choice([pods, pods, namespaces, pods | namespaces, {"ipBlock": rng.choice(BLOCKS)}])

    def port():
        number = rng.choice([{}, {"port": 53}, {"port": 80}, {"port": "http"}, {"port": 80, "endPort": 443}])
        return number | rng.choice([{}, {}, {"protocol": "TCP"}, {"protocol": "UDP"}])

    peers = [peer() for _ in range(rng.choice([0, 1, 1, 1, 2, 2]))]
    return {field: peers, "ports": [port() for _ in range(rng.randint(0, 2))]}


def random_world(rng, size):
    pods = []
    for number in range(size):
        labels = {key: rng.choice(values) for key, values in LABELS.items() if rng.random() < 0.8}
        http = {"name": "http", "containerPort": rng.choice([80, 81]), "protocol": rng.choice(["TCP", "TCP", "UDP"])}
        pods.append(
            {
                "name": f"p{number}",
                "namespace": rng.choice(list(NAMESPACES)),
                "labels": labels,
                "ports": some(rng, [http]),
            }
        )
    policies = []
    for _ in range(rng.randint(3, 9)):
        spec = {"podSelector": random_selector(rng, LABELS), "policyTypes": some(rng, ["Ingress", "Egress"])}
        for direction, field in [("ingress", "from"), ("egress", "to")]:
            spec[direction] = [random_rule(rng, field) for _ in range(rng.randint(0, 2))]
        policies.append({"namespace": rng.choice(list(NAMESPACES)), "spec": spec})
    return pods, policies


def manifests(pods, policies):
    for name, labels in NAMESPACES.items():
        yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
    for pod in pods:
        metadata = {key: pod[key] for key in ("name", "namespace", "labels")}
        spec = {"containers": [{"name": "main", "image": "app:1", "ports": pod["ports"]}]}
        yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    for number, policy in enumerate(policies):
        metadata = {"name": f"policy{number}", "namespace": policy["namespace"]}
        yield {
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": metadata,
            "spec": policy["spec"],
        }


# The plain evaluation. A peer is a pod, or an address as a text.


def namespace_labels(pod):
    return NAMESPACES.get(pod["namespace"], {}) | {NAME: pod["namespace"]}


def selects(selector, labels):
    def holds(term):
        value = labels.get(term["key"])
        is_listed = value in term.get("values", [])
        verdicts = {"In": is_listed, "NotIn": not is_listed, "Exists": value is not None, "DoesNotExist": value is None}
        return verdicts[term["operator"]]

    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        map(holds, selector.get("matchExpressions", []))
    )


def is_in_block(address, cidr, exceptions):
    has = lambda block: ipaddress.ip_address(address) in ipaddress.ip_network(block)  # noqa: E731
    return has(cidr) and not any(map(has, exceptions))


def peer_matches(written, peer, home):
    if "ipBlock" in written or isinstance(peer, str):
        block = written.get("ipBlock")
        return bool(block) and isinstance(peer, str) and is_in_block(peer, block["cidr"], block.get("except", []))
    if "namespaceSelector" in written:
        is_there = selects(written["namespaceSelector"], namespace_labels(peer))
    else:
        is_there = peer["namespace"] == home
    return is_there and selects(written.get("podSelector", {}), peer["labels"])


def has_named_port(target, name, protocol, port):
    return (
        not isinstance(target, str) and {"name": name, "containerPort": port, "protocol": protocol} in target["ports"]
    )


def port_matches(written, target, protocol, port):
    if written.get("protocol", "TCP") != protocol:
        return False
    if isinstance(written.get("port"), str):
        return has_named_port(target, written["port"], protocol, port)
    return "port" not in written or written["port"] <= port <= written.get("endPort", written["port"])


def allowed_ports(policies, own, direction, peer):
    field, target = ("from", own) if direction == "Ingress" else ("to", peer)
    rules = None
    for policy in policies:
        spec = policy["spec"]
        types = spec["policyTypes"] or ["Ingress"] + ["Egress"] * bool(spec["egress"])
        if (
            direction in types
            and policy["namespace"] == own["namespace"]
            and selects(spec["podSelector"], own["labels"])
        ):
            rules = (rules or []) + spec[direction.lower()]
    if rules is None:
        return set(PORTS)
    rules = [
        rule for rule in rules if not rule[field] or any(peer_matches(it, peer, own["namespace"]) for it in rule[field])
    ]
    return {
        port
        for port in PORTS
        for rule in rules
        if not rule["ports"] or any(port_matches(written, target, *port) for written in rule["ports"])
    }


# What the page claims.


def full_name(pod):
    return f"{pod['namespace']}/{pod['name']}"


def meets(conditions, labels):
    def holds(condition):
        if found := re.fullmatch(r"(the|no) label (\S+)", condition):
            return (found[2] in labels) == (found[1] == "the")
        key, verb, values = re.fullmatch(r"(\S+?)(=| other than )(.+)", condition).groups()
        return (labels.get(key) in values.split(" or ")) == (verb == "=")

    return all(map(holds, items(conditions)))


def covers(words, peer):
    if words in ("Anything, the internet too", "Anything that can reach it"):
        return True
    if found := re.fullmatch(r"Internet addresses (\S+)(?: except (.+))?", words):
        return isinstance(peer, str) and is_in_block(peer, found[1], items(found[2]) if found[2] else [])
    place = r"(?:the cluster|the namespace (\S+)|namespaces with (.+?))"
    pattern = rf"Any program(?: with (.+?))? in {place}(?: \(\d+ in this report\))?"
    pods, namespace, namespaces = re.fullmatch(pattern, words).groups()
    return (
        not isinstance(peer, str)
        and (not pods or meets(pods, peer["labels"]))
        and namespace in (None, peer["namespace"])
        and (not namespaces or meets(namespaces, namespace_labels(peer)))
    )


def ports_in(words, target):
    def has(item, protocol, port):
        if found := re.fullmatch(r"any (?:(\w+) )?port", item):
            return found[1] in (None, protocol)
        if found := re.fullmatch(r"the (?:(\w+) )?port named (\S+)", item):
            return (found[1] or "TCP") == protocol and has_named_port(target, found[2], protocol, port)
        named, first, last = re.fullmatch(r"(?:(\w+) )?ports? (\d+)(?: to (\d+))?", item).groups()
        return (named or "TCP") == protocol and int(first) <= port <= int(last or first)

    return {port for port in PORTS for item in items(words) if has(item, *port)}


def claims(cell):
    """The ports in words for each program that the cell names, and its other lines."""
    named, general = {}, []
    for line in (line.text() for line in cell.all("div")):
        if line != "Nothing in this report":
            peer, ports = re.fullmatch(r"(.+) on (.+?)(?:, as no rule limits it)?", line).groups()
            if re.fullmatch(r"\w+/p\d+", peer):
                named[peer] = ports
            else:
                general.append((peer, ports))
    return named, general


def general_ports(lines, peer, target):
    return set().union(*(ports_in(ports, target) for words, ports in lines if covers(words, peer)))


@pytest.mark.parametrize("seed", range(40))
def test_the_page_agrees_with_every_pair_and_port(report, seed):
    # In the large worlds a selector matches more programs than the page lists.
    pods, policies = random_world(random.Random(seed), 45 if seed % 10 == 0 else 8)
    page = sections(report(list(manifests(pods, policies))))
    rows = {cells[0].text().split()[0]: cells for cells in page["network"]}
    callers = {name: claims(cells[1]) for name, cells in rows.items()}
    called = {name: claims(cells[2]) for name, cells in rows.items()}

    for source, target in itertools.permutations(pods, 2):
        truth = allowed_ports(policies, source, "Egress", target) & allowed_ports(policies, target, "Ingress", source)
        (named_out, general_out), (named_in, general_in) = called[full_name(source)], callers[full_name(target)]
        words = named_out.get(full_name(target))
        assert words == named_in.get(full_name(source)), "both rows tell a call alike"
        told = general_ports(general_out, target, target) & general_ports(general_in, source, target)
        assert told | (ports_in(words, target) if words else set()) == truth, (source, target)

    findings = {cells[1].text(): {line.text().split()[0] for line in cells[2].all("div")} for cells in page["risks"]}
    flagged = set().union(*(names for finding, names in findings.items() if finding.startswith("Accepts connections")))
    for pod in pods:
        for peer in [*ADDRESSES, STRANGER]:
            assert general_ports(callers[full_name(pod)][1], peer, pod) == allowed_ports(policies, pod, "Ingress", peer)
            assert general_ports(called[full_name(pod)][1], peer, peer) == allowed_ports(policies, pod, "Egress", peer)
        if allowed_ports(policies, pod, "Ingress", STRANGER):
            assert full_name(pod) in flagged, "a program that any newcomer may call is a finding"
