//! What a pod's containers may do that they could not before: a weaker security context.
//!
//! Each side is read as a set of privileges, with the pod's settings and the runtime's defaults worked in. So
//! deleting `runAsNonRoot: true` is a gain, and moving it from a container to its pod is none.

use std::collections::BTreeSet;

use ken_object::json::{list, text};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::texts;
use crate::diff::{Consequence, Effect};

/// What containerd gives a container that drops nothing.
const DEFAULT_CAPABILITIES: [&str; 14] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "NET_RAW",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
/// With any of these a container can take over its node.
const BOUNDLESS_CAPABILITIES: [&str; 5] = ["ALL", "DAC_READ_SEARCH", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO"];
const PRIVILEGED: &str = "runs privileged";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Privilege {
    /// The privilege reaches the node, and so every pod there.
    Severe(String),
    Lesser(String),
    Capability(String),
}

type Privileges = BTreeSet<Privilege>;

/// The privileges that the containers gain. A side that does not exist is null. A new workload is compared with one
/// that asks for nothing.
pub fn gains([old, new]: [&Json; 2]) -> Vec<Consequence> {
    let [old_pod, new_pod] = [old, new].map(pod_spec);
    if new_pod.is_null() || old_pod == new_pod {
        return Vec::new();
    }
    let mut found = described("each pod", &of_pod(old_pod), &of_pod(new_pod));

    let before: FxHashMap<_, _> = containers(old_pod)
        .map(|container| (text(&container["name"]), of_container(container, old_pod)))
        .collect();
    // A new container gains what it asks for, and the defaults that all the other containers had given up.
    let mut usual = of_container(&Json::Null, &Json::Null);
    if !before.is_empty() {
        usual.retain(|privilege| before.values().any(|had| had.contains(privilege)));
    }
    for container in containers(new_pod) {
        let name = text(&container["name"]);
        let had = before.get(name).unwrap_or(&usual);
        found.extend(described(&format!("the container {name}"), had, &of_container(container, new_pod)));
    }
    found
}

/// The pod spec of `object`, or null. It is found by shape, so that custom kinds with a pod template count too.
fn pod_spec(object: &Json) -> &Json {
    let places = ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec", "/template/spec", "/spec"];
    let mut specs = places.iter().filter_map(|place| object.pointer(place));
    specs.find(|spec| spec["containers"].is_array()).unwrap_or(&Json::Null)
}

fn containers(pod: &Json) -> impl Iterator<Item = &Json> {
    ["initContainers", "containers", "ephemeralContainers"].into_iter().flat_map(|key| list(&pod[key]))
}

fn described(subject: &str, before: &Privileges, after: &Privileges) -> Vec<Consequence> {
    let told = |severe, what: &str| Consequence {
        severe,
        ..Consequence::new(Effect::Access, format!("{subject} now {what}"))
    };
    if before.contains(&Privilege::Severe(PRIVILEGED.to_owned())) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut capabilities = Vec::new();
    for privilege in after.difference(before) {
        match privilege {
            Privilege::Severe(what) if what == PRIVILEGED => return vec![told(true, what)],
            Privilege::Severe(what) => found.push(told(true, what)),
            Privilege::Lesser(what) => found.push(told(false, what)),
            Privilege::Capability(name) => capabilities.push(name.as_str()),
        }
    }
    if !capabilities.is_empty() && !before.contains(&Privilege::Capability("ALL".to_owned())) {
        let severe = capabilities.iter().any(|name| BOUNDLESS_CAPABILITIES.contains(name));
        found.push(told(severe, &format!("has the capabilities {}", capabilities.join(", "))));
    }
    found
}

fn of_pod(pod: &Json) -> Privileges {
    let mut privileges = Privileges::new();
    for (field, shared) in
        [("hostNetwork", "network"), ("hostPID", "processes"), ("hostIPC", "shared memory")]
    {
        if pod[field] == true {
            privileges.insert(Privilege::Severe(format!("shares the node's {shared}")));
        }
    }
    let host_paths = list(&pod["volumes"]).iter().filter_map(|volume| volume["hostPath"]["path"].as_str());
    privileges.extend(host_paths.map(|path| Privilege::Severe(format!("mounts {path} of the node"))));

    let lesser = [
        (pod["hostUsers"] != false, "shares the node's users"),
        (pod["shareProcessNamespace"] == true, "lets its containers see each other's processes"),
        (pod["automountServiceAccountToken"] != false, "gets a token for the API server"),
    ];
    privileges.extend(held(lesser));
    let sysctls = list(&pod["securityContext"]["sysctls"]).iter().map(|sysctl| text(&sysctl["name"]));
    privileges.extend(sysctls.map(|name| Privilege::Lesser(format!("sets the kernel's {name}"))));
    privileges
}

fn of_container(container: &Json, pod: &Json) -> Privileges {
    let own = &container["securityContext"];
    // A container's setting wins over its pod's.
    let effective =
        |field: &str| if own[field].is_null() { &pod["securityContext"][field] } else { &own[field] };
    let mut privileges = Privileges::new();
    if own["privileged"] == true || effective("windowsOptions")["hostProcess"] == true {
        privileges.insert(Privilege::Severe(PRIVILEGED.to_owned()));
    }

    let user = effective("runAsUser").as_u64();
    let may_be_root = effective("runAsNonRoot") != true && user.is_none_or(|user| user == 0);
    let seccomp = effective("seccompProfile")["type"].as_str();
    let se_linux = text(&effective("seLinuxOptions")["type"]);
    privileges.extend(held([
        (own["allowPrivilegeEscalation"] != false, "may gain privileges"),
        (may_be_root, "may run as root"),
        (may_be_root && user == Some(0), "asks to run as root"),
        (effective("runAsGroup") == 0, "runs in the group of root"),
        (own["readOnlyRootFilesystem"] != true, "may write to its root file system"),
        (seccomp.is_none_or(|profile| profile == "Unconfined"), "may run without seccomp"),
        (seccomp == Some("Unconfined"), "turns seccomp off"),
        (effective("appArmorProfile")["type"] == "Unconfined", "turns AppArmor off"),
        (
            !se_linux.is_empty() && !se_linux.starts_with("container_"),
            "has an SELinux type that is not for containers",
        ),
        (own["procMount"] == "Unmasked", "sees all of /proc"),
    ]));
    privileges.extend(capabilities(&own["capabilities"]).into_iter().map(Privilege::Capability));

    let host_ports = list(&container["ports"]).iter().filter_map(|port| port["hostPort"].as_u64());
    let host_ports = host_ports.filter(|port| *port != 0 && pod["hostNetwork"] != true);
    privileges
        .extend(host_ports.map(|port| Privilege::Lesser(format!("listens on port {port} of the node"))));
    privileges.extend(
        writable_host_paths(container, pod)
            .map(|path| Privilege::Severe(format!("may write to {path} of the node"))),
    );
    privileges
}

fn held<const N: usize>(conditions: [(bool, &str); N]) -> impl Iterator<Item = Privilege> {
    conditions.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| Privilege::Lesser(what.to_owned()))
}

/// The runtime drops `ALL` first, then adds, and then drops those that are named.
fn capabilities(asked: &Json) -> Vec<String> {
    let [added, dropped] = ["add", "drop"].map(|key| {
        let names = texts(&asked[key]).into_iter().map(str::to_uppercase);
        names.map(|name| name.trim_start_matches("CAP_").to_owned()).collect::<BTreeSet<_>>()
    });
    let defaults: &[&str] = if dropped.contains("ALL") { &[] } else { &DEFAULT_CAPABILITIES };
    let names = defaults.iter().map(|name| (*name).to_owned()).chain(added);
    names.filter(|name| !dropped.contains(name)).collect()
}

fn writable_host_paths<'a>(container: &'a Json, pod: &'a Json) -> impl Iterator<Item = &'a str> {
    let writable = list(&container["volumeMounts"]).iter().filter(|mount| mount["readOnly"] != true);
    let names: BTreeSet<_> = writable.map(|mount| text(&mount["name"])).collect();
    let volumes = list(&pod["volumes"]).iter().filter(move |volume| names.contains(text(&volume["name"])));
    volumes.filter_map(|volume| volume["hostPath"]["path"].as_str())
}
