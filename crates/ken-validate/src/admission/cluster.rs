//! The objects of a cluster that admission consults.

use std::collections::BTreeMap;
use std::sync::Arc;

use ken_object::Identity;
use serde_json::Value;

/// Namespaces, admission policies with their bindings and parameters, and LimitRanges.
#[derive(Clone, Default)]
pub(crate) struct Cluster {
    /// By group, kind, namespace and name.
    objects: BTreeMap<[String; 4], Arc<Value>>,
}

impl Cluster {
    /// Stores `object` in place of any earlier one of its identity.
    pub fn add(&mut self, object: &Value) {
        let Identity { group, kind, namespace, name } = Identity::as_written(object);
        self.objects.insert([group, kind, namespace, name].map(str::to_owned), Arc::new(object.clone()));
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.objects.values().map(Arc::as_ref)
    }
}
