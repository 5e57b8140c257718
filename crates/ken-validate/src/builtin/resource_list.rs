//! Maps from the name of a resource to an amount.

use crate::node::Node;
use crate::syntax::Form;
use crate::syntax::names::is_qualified;

const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const COUNTED: [&str; 9] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

pub(super) const OF_CONTAINER: Form = Form::name(
    "a resource of containers",
    "cpu, memory, ephemeral-storage, hugepages-SIZE, or a name under a domain such as \"nvidia.com/gpu\"",
    |name| {
        COMPUTE.contains(&name)
            || (is_qualified(name) && (is_huge_pages(name) || is_native(name)))
            || is_extended(name)
    },
);
pub(super) const OF_QUOTA: Form = Form::name(
    "a resource that a quota can limit",
    "a name such as \"requests.cpu\", \"limits.memory\", \"pods\" or \"count/deployments.apps\"",
    |name| is_qualified(name) && (name.contains('/') || is_standard_for_quota(name)),
);
pub(super) const ANY: Form =
    Form::name("a resource", "a standard name such as \"storage\", or a name under a domain", |name| {
        name == "storage" || (OF_QUOTA.accepts)(name)
    });

pub(super) fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_native(name: &str) -> bool {
    name.contains("kubernetes.io/")
}

/// A resource that a device plugin or an operator adds.
pub(super) fn is_extended(name: &str) -> bool {
    name.contains('/')
        && !is_native(name)
        && !name.starts_with("requests.")
        && is_qualified(&format!("requests.{name}"))
}

/// Whether a request may be lower than its limit.
pub(super) fn can_overcommit(name: &str) -> bool {
    (!name.contains('/') || is_native(name)) && !is_huge_pages(name)
}

pub(super) fn is_standard_for_quota(name: &str) -> bool {
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    COMPUTE.contains(&name.strip_prefix("limits.").unwrap_or(requested))
        || COUNTED.contains(&name)
        || name == "requests.storage"
        || is_huge_pages(requested)
}

pub(super) fn check(list: Node<'_>, names: &Form) {
    for amount in list.entries() {
        let name = amount.name();
        if !(names.accepts)(name) {
            let fault = amount.malformed(names, name, "is not").on_key();
            let has_repair = fault.suggestion.is_some();
            amount.report(if has_repair {
                fault
            } else {
                fault.suggest(name, COMPUTE.iter().chain(&COUNTED))
            });
        }
        check_amount(amount);
    }
}

pub(super) fn check_amount(amount: Node<'_>) {
    let quantity = amount.quantity();
    if quantity.is_negative() {
        amount.out_of_range("at least 0");
    } else if !quantity.is_whole() && (COUNTED.contains(&amount.name()) || is_extended(amount.name())) {
        amount.invalid("must be a whole number");
    }
}
