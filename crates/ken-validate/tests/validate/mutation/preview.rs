//! Compares the rules of the newest release with a 1.34 server on which that release's features are switched on.
//!
//! `tests/apiserver start DIR --preview` starts such a server, and `KEN_PREVIEW=1` says that `KEN_APISERVER` is one.

use ken_validate::Report;
use serde_json::Value;

/// The kinds that 1.34 serves only as an alpha or a beta.
const PRERELEASES: [(&str, &str); 4] = [
    ("ClusterTrustBundle", "certificates.k8s.io/v1beta1"),
    ("DeviceTaintRule", "resource.k8s.io/v1alpha3"),
    ("MutatingAdmissionPolicy", "admissionregistration.k8s.io/v1beta1"),
    ("MutatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1beta1"),
];

/// What 1.34 says of a field or a value that came later.
const TOO_NEW: [&str; 4] = [
    "field not declared in schema",
    "strict decoding error: unknown field",
    "Unsupported value: \"None\": supported values: \"NoExecute\"",
    "restartPolicyRules are not allowed for init containers with restart policy Always",
];

/// The ends of the paths at which later releases refuse more, with no feature gate.
const STRICTER_NOW: [&str; 2] = [".image.reference", ".restartPolicy"];

/// The `apiVersion` under which 1.34 serves the kind of `object`, unless it is the object's own.
pub fn api_version(object: &Value) -> Option<&'static str> {
    PRERELEASES.iter().find(|(kind, _)| object["kind"] == *kind).map(|(_, api_version)| *api_version)
}

/// Whether the verdicts differ in a way in which the releases are known to.
pub fn is_known_difference(verdict: &Result<Vec<String>, String>, report: &Report) -> bool {
    match (verdict, report.faults.first()) {
        (Err(why), None) => TOO_NEW.iter().any(|sign| why.contains(sign)),
        (Ok(_), Some(fault)) => STRICTER_NOW.iter().any(|end| fault.path.to_string().ends_with(end)),
        _ => false,
    }
}
