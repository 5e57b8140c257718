//! Security contexts, host namespaces, and what each operating system allows.

use super::Pod;
use crate::gates::Gate;
use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::{SUBDOMAIN, is_lower_alphanumeric, is_word};
use crate::syntax::paths::DESCENDING;

const SYSCTL: Form = Form::name("a sysctl's name", "lower-case words joined by '.' or '/'", |text| {
    text.len() <= 253 && text.split(['.', '/']).all(|part| is_word(part, is_lower_alphanumeric, b"-_"))
});
const WINDOWS_USER: Form = Form::value("a Windows user", "USER or DOMAIN\\USER", is_windows_user);

const LINUX_ONLY: &[&str] = &[
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
];
const IPC_SYSCTLS: &[&str] = &[
    "kernel.msg",
    "kernel.msgmax",
    "kernel.msgmnb",
    "kernel.msgmni",
    "kernel.sem",
    "kernel.shm",
    "kernel.shm_rmid_forced",
    "kernel.shmall",
    "kernel.shmmax",
    "kernel.shmmni",
];

pub(super) fn check_pod(pod: Pod<'_>) {
    let spec = pod.spec;
    context(spec.get("securityContext"), pod);
    host_process(pod);

    let host_users = spec.get("hostUsers").behind(Gate::UserNamespacesSupport);
    if host_users.is_false() {
        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            spec.get(key).filled().forbidden("when `hostUsers` is false");
        }
        if spec.since(34) {
            for container in pod.all_containers() {
                container.get("volumeDevices").filled().forbidden("when `hostUsers` is false");
            }
        }
    }
    let shared = spec.get("shareProcessNamespace");
    if shared.is_true() && spec.get("hostPID").is_true() {
        shared.forbidden("together with `hostPID`");
    }
    if let Some(os) = spec.get("os").if_set()
        && os.get("name").required().one_of(&["linux", "windows"]).text() == "windows"
    {
        for field in [host_users, shared, spec.get("hostPID").filled(), spec.get("hostIPC").filled()] {
            field.forbidden("for a Windows pod");
        }
    }
}

pub(super) fn check_container(security: Node<'_>, pod: Pod<'_>) {
    context(security, pod);
    let escalation = security.get("allowPrivilegeEscalation");
    if escalation.is_false() {
        if security.get("privileged").is_true() {
            escalation.invalid("cannot be false when `privileged` is true");
        } else if security.get("capabilities").get("add").contains("CAP_SYS_ADMIN") {
            escalation.invalid("cannot be false when CAP_SYS_ADMIN is added");
        }
    }
}

/// Checks the fields that the security contexts of a pod and of a container have in common.
fn context(security: Node<'_>, pod: Pod<'_>) {
    let os = pod.spec.get("os").get("name").text();
    for field in security.fields() {
        let field = match field.name() {
            "seLinuxChangePolicy" if field.has(Gate::SELinuxMount) => {
                field.one_of(&["Recursive", "MountOption"])
            }
            "seLinuxChangePolicy" => field.behind(Gate::SELinuxChangePolicy).one_of(&["Recursive"]),
            "supplementalGroupsPolicy" => field.behind(Gate::SupplementalGroupsPolicy).not_empty(),
            "fsGroupChangePolicy" => field.not_empty(),
            "procMount" => proc_mount(field, pod),
            "runAsUser" | "runAsGroup" | "fsGroup" => identity(field),
            "sysctls" => field.filled(),
            _ => field,
        };
        match field.name() {
            "supplementalGroups" => field.items().for_each(|group| _ = identity(group)),
            "sysctls" => sysctls(field, pod.spec),
            "seccompProfile" => _ = local_profile(field).is(&DESCENDING),
            "appArmorProfile" => {
                let name = local_profile(field).not_empty().max_bytes(4095);
                if name.text().trim() != name.text() {
                    name.invalid("cannot start or end with white space");
                }
            }
            "windowsOptions" if os == "linux" => field.forbidden("for a Linux pod"),
            "windowsOptions" => {
                field.get("gmsaCredentialSpecName").is(&SUBDOMAIN);
                field.get("gmsaCredentialSpec").not_empty().max_bytes(64 << 10);
                field.get("runAsUserName").is(&WINDOWS_USER);
            }
            _ => {}
        }
        if os == "windows" && LINUX_ONLY.contains(&field.name()) {
            field.forbidden("for a Windows pod");
        }
    }
}

fn identity(id: Node<'_>) -> Node<'_> {
    id.within(0..=i32::MAX.into())
}

fn proc_mount<'a>(mount: Node<'a>, pod: Pod<'_>) -> Node<'a> {
    // With the gate off, the server puts Default in place of any other value.
    if mount.text() != "Default"
        && mount.behind(Gate::ProcMountType).not_empty().text() == "Unmasked"
        && !pod.spec.get("hostUsers").is_false()
    {
        mount.invalid("can be Unmasked only when the pod's `hostUsers` is false");
    }
    mount
}

/// The name of a profile on the node, which goes with the type Localhost and no other.
fn local_profile(profile: Node<'_>) -> Node<'_> {
    let name = profile.get("localhostProfile");
    match profile.get("type").required().text() {
        "Localhost" if !name.is_set() => name.missing("is required when `type` is Localhost"),
        "Localhost" => return name,
        _ => name.forbidden("unless `type` is Localhost"),
    }
    name.unset()
}

fn sysctls(sysctls: Node<'_>, spec: Node<'_>) {
    for sysctl in sysctls.distinct_by("name").items() {
        let name = sysctl.get("name").required().is(&SYSCTL);
        let uses_slashes = name.text().chars().find(|character| matches!(character, '.' | '/')) == Some('/');
        let dotted = if uses_slashes { name.text().replace('/', ".") } else { name.text().to_owned() };
        let is_ipc = IPC_SYSCTLS.contains(&dotted.as_str()) || dotted.starts_with("fs.mqueue.");
        for (key, is_shared) in [("hostNetwork", dotted.starts_with("net.")), ("hostIPC", is_ipc)] {
            if is_shared && spec.get(key).is_true() {
                name.invalid(format_args!("would change the node itself, as `{key}` is true"));
            }
        }
    }
}

fn host_process(pod: Pod<'_>) {
    fn flag(holder: Node<'_>) -> Node<'_> {
        holder.get("securityContext").get("windowsOptions").get("hostProcess")
    }
    let of_pod = flag(pod.spec);
    let flags = || pod.all_containers().map(flag);
    let effective = |own: Node<'_>| if own.is_set() { own.is_true() } else { of_pod.is_true() };
    let is_any = flags().any(effective);
    if !is_any && !of_pod.is_true() {
        return;
    }
    for own in flags() {
        if own.is_set() && of_pod.is_set() && own.is_true() != of_pod.is_true() {
            own.invalid("must be the same as the pod's");
        } else if is_any && !effective(own) {
            own.invalid("must be true for all containers or for none");
        }
    }
    if is_any && !pod.spec.get("hostNetwork").is_true() {
        pod.spec.get("hostNetwork").invalid("must be true in a pod of host processes");
    }
}

fn is_windows_user(text: &str) -> bool {
    let (domain, user) = text.split_once('\\').unwrap_or(("", text));
    let is_netbios = domain.chars().count() <= 15
        && !domain.starts_with('.')
        && !domain.contains(|character| "/:*?\"<>|".contains(character));
    let is_dns = domain.len() < 256
        && domain
            .split('.')
            .all(|part| part.len() <= 63 && is_word(part, |byte| byte.is_ascii_alphanumeric(), b"-"));
    (is_netbios || is_dns)
        && user.len() <= 104
        && !user.chars().all(|character| matches!(character, '.' | ' '))
        && !user.contains(|character| "\"/\\:;|=,+*?<>@[]".contains(character))
        && !text.contains(|character: char| character.is_ascii_control())
}
