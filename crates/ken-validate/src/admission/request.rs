//! One request to the API server, as its admission plugins know it.

use std::cell::OnceCell;

use ken_object::json::{self, group_and_version, type_of};
use serde_json::Value;

use super::cluster::{Cluster, GroupKind, NAMESPACE};
use super::view::View;
use super::{Operation, limit_range};
use crate::catalog::Catalog;
use crate::{Report, Validator};

pub(super) struct Request<'a> {
    pub validator: &'a Validator,
    pub operation: Operation<'a>,
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    /// Empty for a cluster-scoped kind.
    pub namespace: &'a str,
    resource: OnceCell<String>,
    view: OnceCell<View>,
}

impl<'a> Request<'a> {
    /// The request that performs `operation` on the validator's cluster.
    pub fn new(validator: &'a Validator, operation: Operation<'a>) -> Request<'a> {
        let (api_version, kind) = type_of(operation.object());
        let (group, version) = group_and_version(api_version);
        let namespace = validator.namespace_of(operation.object());
        Request {
            validator,
            operation,
            group,
            version,
            kind,
            namespace,
            resource: OnceCell::new(),
            view: OnceCell::new(),
        }
    }

    /// The cluster's objects that admission consults.
    pub fn cluster(&self) -> &'a Cluster {
        self.validator.cluster()
    }

    /// The group and the kind of the object.
    pub fn group_kind(&self) -> GroupKind<'a> {
        (self.group, self.kind)
    }

    /// The object's name. It is empty if the server makes the name from `generateName`.
    pub fn name(&self) -> &'a str {
        json::name(self.operation.object())
    }

    /// The operation as rules and expressions name it.
    pub fn verb(&self) -> &'static str {
        match self.operation {
            Operation::Create(_) => "CREATE",
            Operation::Update { .. } => "UPDATE",
            Operation::Delete(_) => "DELETE",
        }
    }

    /// The object that is sent, as it was written. A deletion has none.
    pub fn sent(&self) -> Option<&'a Value> {
        match self.operation {
            Operation::Create(new) | Operation::Update { new, .. } => Some(new),
            Operation::Delete(_) => None,
        }
    }

    /// The object that the cluster has, as it was written. A create has none.
    pub fn existing(&self) -> Option<&'a Value> {
        match self.operation {
            Operation::Update { old, .. } | Operation::Delete(old) => Some(old),
            Operation::Create(_) => None,
        }
    }

    /// The namespace in the request's path. For a Namespace, that is its own name.
    pub fn namespace_in_path(&self) -> &'a str {
        if self.group_kind() == NAMESPACE { self.name() } else { self.namespace }
    }

    /// The name of the resource, such as `deployments`.
    pub fn resource(&self) -> &str {
        self.resource.get_or_init(|| {
            let built_in = self.catalog().kinds().iter().find(|known| {
                known.kind == self.kind && group_and_version(known.api_version).0 == self.group
            });
            let defined =
                || self.validator.definition(self.group, self.kind).map(|known| known.plural.as_str());
            let (api_version, kind) = type_of(self.operation.object());
            let served = || self.validator.served_kind(api_version, kind).map(|known| known.plural.as_str());
            match built_in.map(|known| known.plural).or_else(served).or_else(defined) {
                Some(plural) if !plural.is_empty() => plural.to_owned(),
                _ => usual_plural(self.kind),
            }
        })
    }

    /// The other groups and versions in which the server serves the same objects.
    pub fn equivalents(&self) -> Vec<(&'a str, &'a str)> {
        let built_in = self.catalog().kinds().iter().filter(|known| known.kind == self.kind);
        let mut all: Vec<_> = built_in.map(|known| group_and_version(known.api_version)).collect();
        if all.iter().all(|(group, _)| *group != self.group) {
            let definition = self.validator.definition(self.group, self.kind);
            all = definition
                .iter()
                .flat_map(|known| known.versions())
                .map(|version| (self.group, version))
                .collect();
        }
        all.retain(|other| *other != (self.group, self.version));
        all
    }

    /// The request as policies see it, in its own version.
    pub fn view(&self) -> &View {
        self.view.get_or_init(|| View::new(self, self.version))
    }

    /// A stored object as it is when validation starts: in its namespace, and with what the mutating plugins add.
    pub fn completed(&self, mut object: Value) -> Value {
        if self.namespace.is_empty() {
            json::remove(&mut object, &["metadata", "namespace"]);
        } else {
            json::set(&mut object, &["metadata", "namespace"], self.namespace);
        }
        if self.group_kind() == ("", "Pod") {
            limit_range::fill_defaults(self, &mut object);
            if object["spec"]["serviceAccountName"].is_null() {
                json::set(&mut object, &["spec", "serviceAccountName"], "default");
                json::set(&mut object, &["spec", "serviceAccount"], "default");
            }
        }
        object
    }

    /// Adds a hint to each fault if the object names no namespace and was judged in an assumed one.
    pub fn explain_assumed_namespace(&self, report: &mut Report) {
        let is_assumed = self.namespace != json::namespace(self.operation.object())
            && !self.namespace.is_empty()
            && self.validator.delivery().namespace.is_none();
        if is_assumed {
            for fault in &mut report.faults {
                let earlier = fault.hint.take().map(|hint| hint + "; ").unwrap_or_default();
                fault.hint = Some(earlier + "it names no namespace, so it is judged as in `default`");
            }
        }
    }

    fn catalog(&self) -> &'a Catalog {
        Catalog::of(self.validator.kube_version())
    }
}

/// Guesses a kind's plural as Kubernetes' tools do. It is used when the CRD is unknown.
fn usual_plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|end| singular.ends_with(end)) => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
}
