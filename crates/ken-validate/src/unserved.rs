//! Explains why a release has no such kind.

use crate::catalog::{Catalog, Kind};
use crate::node::quote;
use crate::syntax::names::group_and_version;
use crate::{Fault, KubeVersion, codes};
use ken_source::FieldPath;

/// API versions that Kubernetes no longer serves, with the minor release that removed them. Where a version
/// went in steps, its kinds are named, and come before the row for the rest.
const REMOVED: &[(&str, &[&str], u8)] = &[
    (
        "admissionregistration.k8s.io/v1beta1",
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
        22,
    ),
    (
        "admissionregistration.k8s.io/v1beta1",
        &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"],
        34,
    ),
    ("apiextensions.k8s.io/v1beta1", &[], 22),
    ("apiregistration.k8s.io/v1beta1", &[], 22),
    ("apps/v1beta1", &[], 16),
    ("apps/v1beta2", &[], 16),
    ("authentication.k8s.io/v1beta1", &["TokenReview"], 22),
    ("authorization.k8s.io/v1beta1", &[], 22),
    ("autoscaling/v2beta1", &[], 25),
    ("autoscaling/v2beta2", &[], 26),
    ("batch/v1beta1", &[], 25),
    ("batch/v2alpha1", &[], 21),
    ("certificates.k8s.io/v1alpha1", &["ClusterTrustBundle"], 37),
    ("certificates.k8s.io/v1alpha1", &["PodCertificateRequest"], 35),
    ("certificates.k8s.io/v1beta1", &["CertificateSigningRequest"], 22),
    ("coordination.k8s.io/v1beta1", &["Lease"], 22),
    ("discovery.k8s.io/v1beta1", &[], 25),
    ("events.k8s.io/v1beta1", &[], 25),
    ("extensions/v1beta1", &["Ingress"], 22),
    ("extensions/v1beta1", &[], 16),
    ("flowcontrol.apiserver.k8s.io/v1beta1", &[], 26),
    ("flowcontrol.apiserver.k8s.io/v1beta2", &[], 29),
    ("flowcontrol.apiserver.k8s.io/v1beta3", &[], 32),
    ("networking.k8s.io/v1beta1", &["Ingress", "IngressClass"], 22),
    ("networking.k8s.io/v1beta1", &["IPAddress", "ServiceCIDR"], 37),
    ("node.k8s.io/v1beta1", &[], 25),
    ("policy/v1beta1", &[], 25),
    ("rbac.authorization.k8s.io/v1beta1", &[], 22),
    ("scheduling.k8s.io/v1beta1", &["PriorityClass"], 22),
    ("storage.k8s.io/v1alpha1", &["VolumeAttributesClass"], 35),
    ("storage.k8s.io/v1beta1", &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"], 22),
    ("storage.k8s.io/v1beta1", &["CSIStorageCapacity"], 27),
    ("storage.k8s.io/v1beta1", &["VolumeAttributesClass"], 37),
    ("storagemigration.k8s.io/v1alpha1", &[], 35),
];

pub(crate) const ADD_A_SCHEMA: &str = "give its CustomResourceDefinition with `--crd PATH`, import it with `ken import`, \
    or let it through unchecked with `--allow-unknown-kinds`";

pub(crate) struct Unserved {
    pub(crate) fault: Fault,
    /// Whether no CRD and no setting of the server could make the object valid.
    pub(crate) is_hopeless: bool,
}

pub(crate) fn explain(api_version: &str, kind: &str, version: KubeVersion) -> Unserved {
    let kinds = Catalog::of(version).kinds();
    let group = group_of(api_version);
    let namesakes = || kinds.iter().rev().filter(|known| known.kind == kind);
    let namesake =
        namesakes().find(|known| group_of(known.api_version) == group).or_else(|| namesakes().next());
    let replacement = namesake.map(|known| known.api_version.to_owned());
    let at = |key: &str| FieldPath::from_iter([key]);

    let is_listed = |names: &[&str]| names.is_empty() || names.contains(&kind);
    if let Some((.., minor)) =
        REMOVED.iter().find(|(gone, names, _)| *gone == api_version && is_listed(names))
        && *minor <= version.minor()
        && (replacement.is_some() || kind == "PodSecurityPolicy")
    {
        let message = format!("{api_version} {kind} was removed in Kubernetes 1.{minor}");
        let hint = match &replacement {
            Some(new) => format!("use {new}, whose fields may differ"),
            None => "use Pod Security Admission: label the Namespace with pod-security.kubernetes.io/enforce"
                .into(),
        };
        let fault = Fault::new(codes::REMOVED_API, at("apiVersion"), message).with_hint(hint);
        return Unserved { fault: Fault { suggestion: replacement, ..fault }, is_hopeless: true };
    }

    let message = format!("there is no schema for the kind {} in {}", quote(kind), quote(api_version));
    let mut fault = Fault::new(codes::UNKNOWN_KIND, at("kind"), message);
    let siblings = || kinds.iter().filter(|known| known.api_version == api_version);
    let is_built_in_group = kinds.iter().any(|known| group_of(known.api_version) == group);
    // A CRD's group must have a dot.
    let is_kubernetes_own = is_built_in_group || !group.contains('.');
    let is_prerelease = api_version.contains("alpha") || api_version.contains("beta");
    let newer =
        KubeVersion::ALL.into_iter().find(|other| Catalog::of(*other).kind(api_version, kind).is_some());

    if let Some(newer) = newer {
        fault =
            fault.with_hint(format!("Kubernetes {version} does not serve it; `--kube-version {newer}` does"));
    } else if is_built_in_group && is_prerelease {
        fault.suggestion = replacement;
        fault.path = at("apiVersion");
        fault = fault.with_hint(format!(
            "Kubernetes {version} does not serve it by default; if your cluster does, use `--allow-unknown-kinds`"
        ));
    } else if is_kubernetes_own && replacement.is_some() {
        fault.suggestion = replacement;
        fault.path = at("apiVersion");
    } else {
        fault = fault.suggest(kind, siblings().map(|known: &Kind| known.kind));
        fault.hint = (fault.suggestion.is_none()).then(|| ADD_A_SCHEMA.to_owned());
    }
    let is_hopeless = is_kubernetes_own && !is_prerelease && (fault.suggestion.is_some() || newer.is_some());
    Unserved { fault, is_hopeless }
}

fn group_of(api_version: &str) -> &str {
    group_and_version(api_version).map_or(api_version, |(group, _)| group)
}
