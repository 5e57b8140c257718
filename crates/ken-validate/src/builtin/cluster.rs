//! The small kinds that set up a cluster.

use super::pod::{resources, scheduling};
use super::service::one_range_per_family;
use super::{addresses, resource_list};
use crate::checks::distinct;
use crate::codes;
use crate::gates::Gate;
use crate::metadata::{OWNED_FINALIZER, check_labels};
use crate::node::{Node, quote};
use crate::syntax::names::{DNS_LABEL, DNS_LABEL_FROM_LETTER, LABEL_KEY, LABEL_VALUE, SUBDOMAIN};
use crate::syntax::{Form, is_digits};

const POLICY_VERSION: Form =
    Form::value("a version of the Pod Security Standards", "\"latest\" or \"v1.N\"", |text| {
        let is_minor = |minor: &str| is_digits(minor) && (minor == "0" || !minor.starts_with('0'));
        text == "latest" || text.strip_prefix("v1.").is_some_and(is_minor)
    });

pub(super) fn namespace(object: Node<'_>) {
    object.get("spec").get("finalizers").each_is(&OWNED_FINALIZER);

    // Pod Security Admission, which is on by default, checks its own labels.
    const PREFIX: &str = "pod-security.kubernetes.io/";
    const KEYS: [&str; 6] = ["enforce", "enforce-version", "audit", "audit-version", "warn", "warn-version"];
    for label in object.get("metadata").get("labels").entries() {
        match label.name().strip_prefix(PREFIX).filter(|key| KEYS.contains(key)) {
            Some(key) if key.ends_with("-version") => _ = label.is(&POLICY_VERSION),
            Some(_) => _ = label.one_of(&["privileged", "baseline", "restricted"]),
            None => {}
        }
    }
}

pub(super) fn priority_class(object: Node<'_>) {
    let name = object.get("metadata").get("name");
    let value = object.get("value");
    object.get("preemptionPolicy").not_empty();
    let fixed = match name.text() {
        "system-cluster-critical" => 2_000_000_000,
        "system-node-critical" => 2_000_001_000,
        other if other.starts_with("system-") => {
            return name.refuse(codes::INVALID_NAME, "cannot start with \"system-\"");
        }
        _ => {
            value.at_most(1_000_000_000);
            return;
        }
    };
    if value.int() != fixed {
        value.out_of_range(format!("{fixed}, for this class of Kubernetes' own"));
    }
    object.get("globalDefault").filled().forbidden("for a class of Kubernetes' own");
}

pub(super) fn runtime_class(object: Node<'_>) {
    object.get("handler").required().is(&DNS_LABEL);
    resources::check_overhead(object.get("overhead").get("podFixed"));
    let placement = object.get("scheduling");
    check_labels(placement.get("nodeSelector"));
    distinct(placement.get("tolerations").items().map(|toleration| {
        scheduling::toleration(toleration);
        (toleration, ["key", "operator", "value", "effect"].map(|key| toleration.get(key).text()))
    }));
}

pub(super) fn lease(object: Node<'_>) {
    let spec = object.get("spec");
    spec.get("leaseDurationSeconds").at_least(1);
    spec.get("leaseTransitions").at_least(0);
    spec.get("strategy").behind(Gate::CoordinatedLeaderElection);
    spec.get("preferredHolder").behind(Gate::CoordinatedLeaderElection);
}

pub(super) fn node(object: Node<'_>) {
    let spec = object.get("spec");
    distinct(spec.get("taints").items().map(|taint| {
        taint.get("value").is(&LABEL_VALUE);
        (taint, (taint.get("key").required().is(&LABEL_KEY).text(), taint.get("effect").required().text()))
    }));
    // If `podCIDR` and `podCIDRs` disagree, the older `podCIDR` wins.
    let first = spec.get("podCIDR").filled();
    let all = spec.get("podCIDRs");
    addresses::cidr(first);
    if !first.is_set() || all.items().next().is_some_and(|listed| listed.text() == first.text()) {
        all.items().for_each(addresses::cidr);
        one_range_per_family(all);
    }
    spec.get("podPreemptionPolicy").behind(Gate::InPlacePodVerticalScalingSchedulerPreemption);
    // A Node is the only kind that keeps the status with which it is created.
    let status = object.get("status");
    for amount in status.get("capacity").entries().chain(status.get("allocatable").entries()) {
        resource_list::check_amount(amount);
    }
}

pub(super) fn api_service(object: Node<'_>) {
    let name = object.get("metadata").get("name");
    let spec = object.get("spec");
    let group = spec.get("group");
    let version = spec.get("version").required().is(&DNS_LABEL_FROM_LETTER);
    if version.text() != "v1" {
        group.required();
    }
    let expected = format!("{}.{}", version.text(), group.filled().is(&SUBDOMAIN).text());
    let prefix = object.get("metadata").get("generateName").filled().if_set();
    for name in prefix.into_iter().chain([name]).filter(|name| name.text() != expected) {
        let fault = name.fault(codes::INVALID_NAME, "must be the version, a dot and the group");
        name.report(fault.with_mismatch(quote(&expected), name.shown()));
    }
    spec.get("groupPriorityMinimum").required().within(1..=20_000);
    spec.get("versionPriority").required().within(1..=1000);

    let service = spec.get("service");
    let bundle = spec.get("caBundle").filled();
    let insecure = spec.get("insecureSkipTLSVerify").filled();
    if !service.is_set() {
        return [bundle, insecure].iter().for_each(|field| field.forbidden("without `service`"));
    }
    service.require(&["namespace", "name"]);
    service.get("port").port();
    if bundle.is_set() {
        insecure.forbidden("together with `caBundle`");
    }
}

pub(super) fn storage_migration(object: Node<'_>) {
    let resource = object.get("spec").get("resource");
    resource.get("resource").required().is(&DNS_LABEL_FROM_LETTER);
    resource.get("group").filled().is(&SUBDOMAIN);
}
