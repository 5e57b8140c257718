//! Admission: what a cluster asks of an object beyond its schema, because of the other objects that it holds.
//! `docs/admission.md` has the rules as a user sees them.
//!
//! | File | What it answers |
//! |---|---|
//! | `cluster` | Which Namespaces, policies, parameters and LimitRanges are known? |
//! | `request`, `view` | What does the server know of one request, and how do its expressions see that? |
//! | `workload` | Which pods and claims would a controller make of the object? |
//! | `lifecycle`, `pod_security`, `limit_range`, `policy` | Does this admission plugin take it? |
//! | `matching` | Does a policy or a webhook apply? |
//! | `external` | Which webhooks and mutating policies would have a say? |

mod cluster;
mod external;
mod lifecycle;
mod limit_range;
mod matching;
mod pod_security;
mod policy;
mod request;
mod view;
mod workload;

use ken_object::json::{group_and_version, type_of};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::cluster::CLUSTER_KINDS;
pub(crate) use self::cluster::Cluster;
pub use self::policy::parameters::{PARAMETERS_ANNOTATION, PARAMETERS_RECORDED};
use self::request::Request;
use crate::{Report, Validator};

/// A request to the API server: a create, an update or a delete.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    /// To store a new object.
    Create(&'a Value),
    /// To apply `new` where the cluster has `old`.
    Update { old: &'a Value, new: &'a Value },
    /// To delete an object that the cluster has.
    Delete(&'a Value),
}

impl<'a> Operation<'a> {
    /// The object that a report on the operation is about: the new one, unless it is a deletion.
    pub fn object(self) -> &'a Value {
        match self {
            Operation::Create(object) | Operation::Update { new: object, .. } | Operation::Delete(object) => {
                object
            }
        }
    }

    /// The same operation, with `object` in place of [`Operation::object`].
    pub fn on(self, object: &'a Value) -> Operation<'a> {
        match self {
            Operation::Create(_) => Operation::Create(object),
            Operation::Update { old, .. } => Operation::Update { old, new: object },
            Operation::Delete(_) => Operation::Delete(object),
        }
    }
}

/// What a host knows of how its objects reach the cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// The namespace for objects that name none. If unset, they go to `default`, as with kubectl.
    pub namespace: Option<String>,
    /// Whether the objects are the new side of a comparison. The gate then leaves admission to a later step, which
    /// can tell an update from a create.
    pub is_compared: bool,
    /// Whether a real cluster judges the objects next. That cluster may hold policy parameters that the output lacks.
    pub is_live: bool,
    /// Whether SOPS-encrypted values are decrypted before they reach the cluster.
    pub decrypts: bool,
}

impl Delivery {
    /// The delivery of a host that applies the objects itself, as the controller does.
    pub fn to_live_cluster(namespace: Option<String>) -> Delivery {
        Delivery { namespace, is_compared: false, is_live: true, decrypts: false }
    }
}

impl Validator {
    /// The verdict of the cluster's admission on an operation: Pod Security, LimitRanges and admission policies.
    /// It takes for granted that the object's fields have the right types.
    pub fn admit(&self, operation: Operation<'_>) -> Report {
        let mut report = Report::default();
        let request = Request::new(self, operation);
        lifecycle::check(&request, &mut report);
        pod_security::check(&request, &mut report);
        limit_range::check(&request, &mut report);
        policy::check(&request, &mut report);
        external::list(&request, &mut report);
        request.explain_assumed_namespace(&mut report);
        report
    }

    /// The verdict of the ValidatingAdmissionPolicies alone.
    pub fn check_policies(&self, operation: Operation<'_>) -> Report {
        let mut report = Report::default();
        policy::check(&Request::new(self, operation), &mut report);
        report
    }

    /// Whether admission would consult objects of this type: those of [`CLUSTER_KINDS`], and the parameters of the
    /// policies that are known so far.
    pub fn consults(&self, api_version: &str, kind: &str) -> bool {
        let (group, _) = group_and_version(api_version);
        CLUSTER_KINDS.contains(&(group, kind)) || self.parameter_kinds().any(|known| known == (group, kind))
    }

    /// The groups and kinds of the parameters that the known policies take.
    pub fn parameter_kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.cluster().parameter_kinds()
    }

    /// The Namespace of this name, if one was learned.
    pub fn known_namespace(&self, name: &str) -> Option<&Value> {
        self.cluster().namespace(name).map(|entry| &entry.data)
    }

    /// Whether the validator knows any object that admission consults. If not, admission accepts everything.
    pub fn has_admission(&self) -> bool {
        !self.cluster().is_empty()
    }

    /// The namespace in which the cluster would keep `object`. It is empty for a kind that has none.
    pub(crate) fn namespace_of<'a>(&'a self, object: &'a Value) -> &'a str {
        let (api_version, kind) = type_of(object);
        match (self.is_namespaced(api_version, kind), ken_object::json::namespace(object)) {
            (Some(false), _) => "",
            (Some(true), "") => self.delivery().namespace.as_deref().unwrap_or("default"),
            (_, written) => written,
        }
    }
}
