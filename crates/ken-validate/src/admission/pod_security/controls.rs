//! The controls of the Pod Security Standards. A number beside a rule is the minor release from which it holds.

use std::fmt::Display;

use super::{Level, Standard};
use crate::gates::Gate;
use crate::node::{Node, quote};
use crate::{Fault, codes};

const CONTEXT: &str = "securityContext";
const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";
const POD_SECCOMP_ANNOTATION: &str = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_SECCOMP_ANNOTATION: &str = "container.seccomp.security.alpha.kubernetes.io/";

const CONFINED_PROFILES: [&str; 2] = ["RuntimeDefault", "Localhost"];
/// What container runtimes grant by default, but for `NET_RAW`.
const USUAL_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const SAFE_VOLUMES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const SAFE_SELINUX_TYPES: [(&str, u8); 4] =
    [("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];
const SAFE_SYSCTLS: [(&str, u8); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.tcp_wmem", 32),
];

/// Reports each field of `pod` that breaks the standard.
pub(super) fn check(pod: Node<'_>, standard: Standard) {
    let annotations = pod.get("metadata").get("annotations");
    let audit = Audit { standard, spec: pod.get("spec"), annotations };
    audit.host_access();
    audit.volumes();
    audit.privileges();
    audit.capabilities();
    audit.users();
    audit.seccomp();
    audit.security_modules();
    audit.kernel_settings();
}

#[derive(Clone, Copy)]
struct Audit<'a> {
    standard: Standard,
    spec: Node<'a>,
    annotations: Node<'a>,
}

impl<'a> Audit<'a> {
    fn host_access(self) {
        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            self.forbid_true(self.spec.get(key));
        }
        for container in self.containers() {
            for port in container.get("ports").items() {
                self.forbid(port.get("hostPort").filled(), "a `hostPort`");
            }
            let probes = ["livenessProbe", "readinessProbe", "startupProbe"].map(|key| container.get(key));
            let hooks = ["postStart", "preStop"].map(|key| container.get("lifecycle").get(key));
            if self.since(34) {
                for handler in probes.into_iter().chain(hooks) {
                    for action in ["httpGet", "tcpSocket"] {
                        self.forbid(
                            handler.get(action).get("host").filled(),
                            "a `host` in a probe or a hook",
                        );
                    }
                }
            }
        }
    }

    fn volumes(self) {
        let sources = self.spec.get("volumes").items().flat_map(Node::fields);
        for source in sources.filter(|field| field.name() != "name" && !SAFE_VOLUMES.contains(&field.name()))
        {
            if self.restricts(0) || source.name() == "hostPath" {
                self.forbid(source, format_args!("a volume of the type `{}`", source.name()));
            }
        }
    }

    fn privileges(self) {
        for context in self.contexts() {
            self.forbid_true(context.get("privileged"));
            self.forbid_true(context.get("windowsOptions").get("hostProcess"));
        }
        if self.restricts_on_linux(8) {
            for container in self.containers() {
                if !container.get(CONTEXT).get("allowPrivilegeEscalation").is_false() {
                    self.require(
                        container,
                        &["allowPrivilegeEscalation"],
                        "`allowPrivilegeEscalation: false`",
                    );
                }
            }
        }
    }

    fn capabilities(self) {
        if self.restricts(22) && !self.restricts_on_linux(22) {
            return;
        }
        let allowed: &[&str] = if self.restricts(22) { &["NET_BIND_SERVICE"] } else { &USUAL_CAPABILITIES };
        for container in self.containers() {
            let capabilities = container.get(CONTEXT).get("capabilities");
            for added in capabilities.get("add").items().filter(|added| !allowed.contains(&added.text())) {
                self.forbid(added, format_args!("adding the capability {}", quote(added.text())));
            }
            if self.restricts(22) && !capabilities.get("drop").contains("ALL") {
                self.require(container, &["capabilities", "drop"], "`ALL` in `capabilities.drop`");
            }
        }
    }

    fn users(self) {
        if !self.restricts(0) || self.has_own_users() {
            return;
        }
        for context in self.contexts() {
            if context.get("runAsNonRoot").is_false() {
                self.forbid(context.get("runAsNonRoot"), "`runAsNonRoot: false`");
            }
            if self.since(23) && context.get("runAsUser").int() == 0 {
                self.forbid(context.get("runAsUser"), "`runAsUser: 0`");
            }
        }
        self.require_on_pod_or_containers("runAsNonRoot", "`runAsNonRoot: true`");
    }

    fn seccomp(self) {
        if !self.since(19) {
            return self.seccomp_annotations();
        }
        if self.restricts(19) && !self.restricts_on_linux(19) {
            return;
        }
        self.forbid_unconfined("seccompProfile");
        if self.restricts(19) {
            let demand = "a `seccompProfile` of the type `RuntimeDefault` or `Localhost`";
            self.require_on_pod_or_containers("seccompProfile", demand);
        }
    }

    /// Before there was a field for the profile, annotations chose it.
    fn seccomp_annotations(self) {
        for annotation in self.annotations.entries() {
            let container = annotation.name().strip_prefix(CONTAINER_SECCOMP_ANNOTATION);
            let is_read = annotation.name() == POD_SECCOMP_ANNOTATION
                || container
                    .is_some_and(|name| self.containers().any(|known| known.get("name").text() == name));
            let profile = annotation.text();
            let is_confined =
                matches!(profile, "runtime/default" | "docker/default") || profile.starts_with("localhost/");
            if is_read && !is_confined {
                self.forbid(annotation, format_args!("the seccomp profile {}", quote(profile)));
            }
        }
    }

    /// AppArmor and SELinux.
    fn security_modules(self) {
        self.forbid_unconfined("appArmorProfile");
        for annotation in
            self.annotations.entries().filter(|entry| entry.name().starts_with(APP_ARMOR_ANNOTATION))
        {
            let profile = annotation.text();
            if !matches!(profile, "" | "runtime/default") && !profile.starts_with("localhost/") {
                self.forbid(annotation, format_args!("the AppArmor profile {}", quote(profile)));
            }
        }
        for options in self.contexts().map(|context| context.get("seLinuxOptions")) {
            self.forbid(options.get("user").filled(), "choosing an SELinux user");
            self.forbid(options.get("role").filled(), "choosing an SELinux role");
            self.forbid_unless_safe(options.get("type").filled(), &SAFE_SELINUX_TYPES, "the SELinux type");
        }
    }

    fn kernel_settings(self) {
        for sysctl in self.spec.get(CONTEXT).get("sysctls").items() {
            self.forbid_unless_safe(sysctl.get("name"), &SAFE_SYSCTLS, "the sysctl");
        }
        let may_unmask = self.standard.level == Level::Baseline && self.has_own_users();
        // Without the feature gate, the server drops `procMount` before admission runs.
        if !may_unmask && self.spec.has(Gate::ProcMountType) {
            for mount in self.contexts().map(|context| context.get("procMount")) {
                if mount.text() != "Default" {
                    self.forbid(mount, "a `procMount` other than `Default`");
                }
            }
        }
    }

    fn containers(self) -> impl Iterator<Item = Node<'a>> {
        let lists = ["initContainers", "containers", "ephemeralContainers"].into_iter();
        lists.flat_map(move |key| self.spec.get(key).items())
    }

    /// The security context of the pod, then those of its containers.
    fn contexts(self) -> impl Iterator<Item = Node<'a>> {
        [self.spec].into_iter().chain(self.containers()).map(|holder| holder.get(CONTEXT))
    }

    fn since(self, minor: u8) -> bool {
        self.standard.minor >= minor
    }

    /// Whether a control that the `restricted` level gained in Kubernetes 1.`minor` applies.
    fn restricts(self, minor: u8) -> bool {
        self.standard.level == Level::Restricted && self.since(minor)
    }

    /// As [`Audit::restricts`], for a control from which Windows pods are exempt since 1.25.
    fn restricts_on_linux(self, minor: u8) -> bool {
        self.restricts(minor) && !(self.since(25) && self.spec.get("os").get("name").text() == "windows")
    }

    /// Whether the pod has its own user namespace, and the standard is new enough to relax its rules for that.
    fn has_own_users(self) -> bool {
        self.since(35) && self.spec.get("hostUsers").is_false()
    }

    /// Reports `field` if it is set.
    fn forbid(self, field: Node<'_>, what: impl Display) {
        if field.is_set() {
            let message = format!("Pod Security `{}` forbids {what}", self.standard);
            let fault = Fault::new(codes::POD_SECURITY, Default::default(), message);
            field.report(if field.value().is_object() { fault.on_key() } else { fault });
        }
    }

    fn forbid_true(self, flag: Node<'_>) {
        if flag.is_true() {
            self.forbid(flag, format_args!("`{}: true`", flag.name()));
        }
    }

    fn forbid_unless_safe(self, choice: Node<'_>, safe: &[(&str, u8)], noun: &str) {
        if choice.is_set() && !safe.iter().any(|(name, minor)| *name == choice.text() && self.since(*minor)) {
            self.forbid(choice, format_args!("{noun} {}", quote(choice.text())));
        }
    }

    fn forbid_unconfined(self, key: &'a str) {
        for kind in self.contexts().map(|context| context.get(key).get("type")) {
            if kind.is_set() && !CONFINED_PROFILES.contains(&kind.text()) {
                self.forbid(kind, format_args!("the type {} in `{key}`", quote(kind.text())));
            }
        }
    }

    /// Reports that a field of a container's security context lacks the required value. `keys` is the field's path.
    fn require(self, container: Node<'_>, keys: &[&str], what: impl Display) {
        let path = [CONTEXT].iter().chain(keys).copied().collect();
        let message = format!("Pod Security `{}` requires {what}", self.standard);
        container.report(Fault::new(codes::POD_SECURITY, path, message));
    }

    /// Reports each container that neither sets a field of its security context nor inherits it from the pod.
    fn require_on_pod_or_containers(self, key: &'a str, what: &str) {
        let sets = |holder: Node<'a>| holder.get(CONTEXT).get(key).is_set();
        for container in self.containers().filter(|container| !sets(self.spec) && !sets(*container)) {
            self.require(container, &[key], format_args!("{what}, on the pod or on each container"));
        }
    }
}
