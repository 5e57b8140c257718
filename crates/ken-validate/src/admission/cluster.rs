//! The objects of a cluster that admission consults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use ken_object::Identity;
use ken_object::json::{group_and_version, type_of};
use serde_json::Value;

use super::policy::Policy;
use crate::custom::cel::policy::Data;

/// A group and a kind.
pub(super) type GroupKind<'a> = (&'a str, &'a str);

pub(super) const REGISTRATION: &str = "admissionregistration.k8s.io";
pub(super) const NAMESPACE: GroupKind = ("", "Namespace");
pub(super) const LIMIT_RANGE: GroupKind = ("", "LimitRange");
pub(super) const POLICY: GroupKind = (REGISTRATION, "ValidatingAdmissionPolicy");
pub(super) const BINDING: GroupKind = (REGISTRATION, "ValidatingAdmissionPolicyBinding");
pub(super) const MUTATING_POLICY: GroupKind = (REGISTRATION, "MutatingAdmissionPolicy");
pub(super) const MUTATING_BINDING: GroupKind = (REGISTRATION, "MutatingAdmissionPolicyBinding");
pub(super) const WEBHOOKS: GroupKind = (REGISTRATION, "ValidatingWebhookConfiguration");
pub(super) const MUTATING_WEBHOOKS: GroupKind = (REGISTRATION, "MutatingWebhookConfiguration");

/// The groups and kinds that admission always consults.
pub const CLUSTER_KINDS: [(&str, &str); 8] =
    [NAMESPACE, LIMIT_RANGE, POLICY, BINDING, MUTATING_POLICY, MUTATING_BINDING, WEBHOOKS, MUTATING_WEBHOOKS];

/// The objects of [`CLUSTER_KINDS`], and the parameters of policies.
#[derive(Clone, Default)]
pub(crate) struct Cluster {
    /// By group, kind, namespace and name, so that the objects of one kind or namespace are neighbours.
    objects: BTreeMap<String, Arc<Entry>>,
    parameter_kinds: BTreeSet<(String, String)>,
}

/// One stored object, with the forms of it that are computed on first use.
pub(super) struct Entry {
    pub data: Value,
    /// The compiled form of a policy.
    pub policy: OnceLock<Policy>,
    /// The object as CEL expressions see it, if it is a parameter or a Namespace.
    pub seen: OnceLock<Data>,
}

impl Cluster {
    /// Stores `object` under `namespace`, in place of any earlier one of its identity.
    pub fn add(&mut self, object: &Value, namespace: &str) {
        let Identity { group, kind, name, .. } = Identity::as_written(object);
        if (group, kind) == POLICY
            && let (api_version, kind) = type_of(&object["spec"]["paramKind"])
            && !kind.is_empty()
        {
            self.parameter_kinds.insert((group_and_version(api_version).0.to_owned(), kind.to_owned()));
        }
        let entry = Entry { data: object.clone(), policy: OnceLock::new(), seen: OnceLock::new() };
        self.objects.insert(key(&[group, kind, namespace, name]), Arc::new(entry));
    }

    /// All the stored objects.
    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.objects.values().map(|entry| &entry.data)
    }

    /// Whether no object is stored.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// The groups and kinds that the stored policies take as parameters.
    pub fn parameter_kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parameter_kinds.iter().map(|(group, kind)| (group.as_str(), kind.as_str()))
    }

    pub(super) fn get(&self, (group, kind): GroupKind, namespace: &str, name: &str) -> Option<&Entry> {
        self.objects.get(&key(&[group, kind, namespace, name])).map(Arc::as_ref)
    }

    pub(super) fn namespace(&self, name: &str) -> Option<&Entry> {
        self.get(NAMESPACE, "", name)
    }

    /// All the objects of a kind, in the order of their names.
    pub(super) fn all(&self, (group, kind): GroupKind) -> Vec<&Entry> {
        self.starting_with(&key(&[group, kind, ""]))
    }

    /// The objects of a kind in one namespace, in the order of their names.
    pub(super) fn within(&self, (group, kind): GroupKind, namespace: &str) -> Vec<&Entry> {
        self.starting_with(&key(&[group, kind, namespace, ""]))
    }

    fn starting_with(&self, prefix: &String) -> Vec<&Entry> {
        let later = self.objects.range::<String, _>(prefix..);
        later.take_while(|(key, _)| key.starts_with(prefix)).map(|(_, entry)| entry.as_ref()).collect()
    }
}

fn key(parts: &[&str]) -> String {
    parts.join("\0")
}
