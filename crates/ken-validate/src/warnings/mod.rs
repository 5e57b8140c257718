//! What the API server warns of in an object that it takes.
//!
//! These checks read the object as those of `builtin` do, and give one warning where the server gives one.

mod network;
mod nodes;
mod pod;
mod secret;
mod storage;

use std::fmt::Display;

use crate::catalog::Kind;
use crate::checks::Seen;
use crate::findings::Finding;
use crate::metadata::{self, OWNED_FINALIZER};
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, is_dns_label};
use crate::{Fault, codes};

impl Node<'_> {
    #[cold]
    pub(crate) fn warn(self, warning: Fault) {
        self.record(Finding::Warning(warning));
    }

    /// Warns of the field if it is set. `predicate` follows its name.
    #[inline]
    pub(crate) fn doubtful(self, predicate: impl Display, hint: &str) {
        if self.is_set() {
            self.warn(self.fault(codes::DOUBTFUL_VALUE, &predicate.to_string()).with_hint(hint));
        }
    }

    /// Warns of the field, label or annotation if it is set.
    #[inline]
    fn deprecated(self, hint: impl Display) {
        if self.is_set() {
            self.warn(
                self.fault(codes::DEPRECATED_FIELD, "is deprecated").on_key().with_hint(hint.to_string()),
            );
        }
    }
}

pub(crate) fn check(object: Node<'_>, kind: &Kind) {
    let spec = object.get("spec");
    repeated_owners(object.get("metadata"));
    match kind.kind {
        "Pod" => {
            name_in_host_names(object);
            pod::check(object);
        }
        "PodTemplate" => pod::check(object.get("template")),
        "DaemonSet" => pod::check(spec.get("template")),
        "Deployment" | "ReplicaSet" | "ReplicationController" => {
            name_in_host_names(object);
            pod::check(spec.get("template"));
        }
        "StatefulSet" => stateful_set(spec),
        "Job" => job(object, spec),
        "CronJob" => job(object, spec.get("jobTemplate").get("spec")),

        "Service" => network::service(object),
        "Endpoints" => network::endpoints(object),
        "EndpointSlice" => network::slice(object),
        "Ingress" => network::ingress(object),
        "NetworkPolicy" => network::policy(spec),

        "PersistentVolumeClaim" => storage::claim(object),
        "PersistentVolume" => storage::volume(object),
        "StorageClass" => storage::class(object),
        "CSIDriver" => storage::driver(spec),
        "CSIStorageCapacity" => nodes::label_selector(object.get("nodeTopology")),

        "Node" => nodes::node(spec),
        "RuntimeClass" => nodes::labels(object.get("scheduling").get("nodeSelector")),
        "ResourceQuota" => quota(spec.get("hard")),
        "Secret" => secret::check(object),
        "ServiceAccount" => annotation(object, "kubernetes.io/enforce-mountable-secrets")
            .deprecated("keep Secrets from a pod by putting them in another namespace"),
        _ => {}
    }
}

pub(crate) fn check_custom_metadata(metadata: Node<'_>) {
    repeated_owners(metadata);
    for finalizer in metadata.get("finalizers").items() {
        if !(OWNED_FINALIZER.accepts)(finalizer.text()) {
            finalizer.doubtful(
                "may clash with another program's finalizer",
                "put it under a domain, as in \"example.com/cleanup\"",
            );
        }
    }
}

fn annotation<'a>(object: Node<'a>, key: &'a str) -> Node<'a> {
    object.get("metadata").get("annotations").entry(key)
}

fn repeated_owners(metadata: Node<'_>) {
    let mut owners = Seen::default();
    for owner in metadata.get("ownerReferences").items() {
        if !owners.insert(owner.value()) {
            owner
                .get("uid")
                .doubtful("repeats an earlier owner, and the server drops it", "remove one of the two");
        }
    }
}

fn name_in_host_names(object: Node<'_>) {
    let (written, name) = metadata::name_of(object.get("metadata"));
    // A composed resource gets its name later.
    if !name.is_empty() && !is_dns_label(&name) {
        let warning =
            written.fault(codes::DOUBTFUL_VALUE, "goes into the host names of pods, and is no DNS label");
        written.warn(warning.with_mismatch(DNS_LABEL.rule, written.shown()));
    }
}

fn stateful_set(spec: Node<'_>) {
    pod::check(spec.get("template"));
    for claim in spec.get("volumeClaimTemplates").items() {
        storage::claim_spec(claim.get("spec"));
    }
    let history = spec.get("revisionHistoryLimit");
    if history.int() < 0 && history.since(33) {
        history.doubtful("is negative, which keeps all revisions", "give a limit of 0 or more");
    }
}

fn job<'a>(object: Node<'a>, spec: Node<'a>) {
    name_in_host_names(object);
    pod::check(spec.get("template"));
    let parallelism = spec.get("parallelism");
    let is_large = spec.get("completions").int() > 100_000 && parallelism.int() > 10_000;
    if is_large && spec.get("completionMode").text() == "Indexed" {
        parallelism.doubtful(
            "is so high that Kubernetes may lose track of the completed indexes",
            "with more than 100000 completions, run at most 10000 at a time",
        );
    }
}

fn quota(amounts: Node<'_>) {
    if !amounts.since(35) {
        return;
    }
    for (request, short_name, limit) in [
        ("requests.cpu", Some("cpu"), "limits.cpu"),
        ("requests.memory", Some("memory"), "limits.memory"),
        ("requests.ephemeral-storage", None, "limits.ephemeral-storage"),
    ] {
        let request = amounts.entry(request).if_set().or_else(|| amounts.entry(short_name?).if_set());
        if let Some((request, limit)) = request.zip(amounts.entry(limit).if_set())
            && request.quantity().exceeds(limit.quantity())
        {
            request.doubtful(
                format_args!("is more than `{}`", limit.name()),
                "no pod can request more than its limit",
            );
        }
    }
}

/// Warns of an amount of memory or storage that is no whole number of bytes.
fn whole_bytes(amount: Node<'_>) {
    if amount.is_set() && amount.quantity().thousandths() % 1000 != 0 {
        let is_milli = amount.text().ends_with('m');
        let hint = if is_milli {
            "`m` is a thousandth; write `M` or `Mi` for megabytes"
        } else {
            "use a smaller unit"
        };
        amount.doubtful("is not a whole number of bytes", hint);
    }
}
