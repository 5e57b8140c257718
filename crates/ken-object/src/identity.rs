//! The one rule for "the same object".

use std::fmt;

use serde_json::Value as Json;

use crate::{Object, json};

const HELM_HOOK: &str = "helm.sh/hook";

/// Knows which kinds live in a namespace.
pub trait Scopes {
    /// None for a kind that is unknown.
    fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool>;
}

/// What the API server tells objects apart by. The version is no part of it. Whatever is missing is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Identity<'a> {
    /// The identity that `object` has in a cluster, where a cluster-scoped kind loses any namespace that it names.
    pub fn of(object: &'a Object, scopes: &dyn Scopes) -> Identity<'a> {
        let written = object.identity();
        if !written.namespace.is_empty()
            && scopes.is_namespaced(object.api_version(), written.kind) == Some(false)
        {
            return Identity { namespace: "", ..written };
        }
        written
    }

    /// What `data` says of itself, for a message or for data that came from a cluster.
    pub fn as_written(data: &'a Json) -> Identity<'a> {
        let (api_version, kind) = json::type_of(data);
        Identity::new(api_version, kind, json::namespace(data), json::name(data))
    }

    pub fn new(api_version: &'a str, kind: &'a str, namespace: &'a str, name: &'a str) -> Identity<'a> {
        Identity { group: json::group_and_version(api_version).0, kind, namespace, name }
    }

    /// Whether the kind is the one that a user has written, as `Certificate` or `Certificate.cert-manager.io`.
    pub fn has_kind(&self, written: &str) -> bool {
        match written.split_once('.') {
            Some((kind, group)) => kind == self.kind && group == self.group,
            None => written == self.kind,
        }
    }

    /// What an error calls the object, as in ``Deployment `shop/web` ``.
    pub fn title(&self) -> String {
        let kind = if self.kind.is_empty() { "the object" } else { self.kind };
        match (self.namespace, self.name) {
            (_, "") => kind.to_owned(),
            ("", name) => format!("{kind} `{name}`"),
            (namespace, name) => format!("{kind} `{namespace}/{name}`"),
        }
    }
}

/// As in `Deployment shop/web`.
impl fmt::Display for Identity<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace {
            "" => write!(formatter, "{} {}", self.kind, self.name),
            namespace => write!(formatter, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

/// The key under which a set of objects holds one. Two objects with one slot are duplicates.
///
/// It is the identity, and for a Helm hook also its events: Helm applies a hook apart from the release, so it
/// may share its name with a plain object, or with a hook for other events.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slot(Box<str>);

impl Slot {
    /// None for an object without a name, which the server makes anew each time.
    pub fn of(object: &Object, scopes: &dyn Scopes) -> Option<Slot> {
        let identity = Identity::of(object, scopes);
        if identity.name.is_empty() {
            return None;
        }
        Some(Slot::new(identity, json::annotation(&object.data, HELM_HOOK)))
    }

    /// As [`Slot::of`], where a `generateName` stands for a missing name. Several objects may share that.
    pub fn of_any(object: &Object, scopes: &dyn Scopes) -> Slot {
        Slot::of(object, scopes).unwrap_or_else(|| {
            Slot::new(Identity::of(object, scopes), json::meta(&object.data, "generateName"))
        })
    }

    pub fn identity(&self) -> Identity<'_> {
        let mut parts = self.0.split('\0');
        let [group, kind, namespace, name] = [(); 4].map(|()| parts.next().unwrap_or_default());
        Identity { group, kind, namespace, name }
    }

    fn new(Identity { group, kind, namespace, name }: Identity, detail: &str) -> Slot {
        Slot([group, kind, namespace, name, detail].join("\0").into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    struct SignersHaveNoNamespace;

    impl Scopes for SignersHaveNoNamespace {
        fn is_namespaced(&self, _: &str, kind: &str) -> Option<bool> {
            (kind != "Mystery").then_some(kind != "Signer")
        }
    }

    fn slot(api_version: &str, kind: &str, metadata: Json) -> Option<Slot> {
        let data = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
        Slot::of(&Object::without_origins(data), &SignersHaveNoNamespace)
    }

    #[test]
    fn only_a_cluster_scoped_kind_loses_its_namespace() {
        for (kind, is_same) in [("Signer", true), ("Widget", false), ("Mystery", false)] {
            let [shop, blog] =
                ["shop", "blog"].map(|home| slot("a.io/v1", kind, json!({"name": "n", "namespace": home})));
            assert_eq!(shop == blog, is_same, "{kind}");
        }
    }

    #[test]
    fn the_group_counts_and_the_version_does_not() {
        let of = |api_version| slot(api_version, "Widget", json!({"name": "n"}));
        assert_eq!(of("a.io/v1"), of("a.io/v2"));
        assert_ne!(of("a.io/v1"), of("b.io/v1"));
    }

    #[test]
    fn a_hook_has_a_slot_for_its_events() {
        let hook = |events| slot("v1", "Pod", json!({"name": "n", "annotations": {HELM_HOOK: events}}));
        assert_ne!(hook("pre-install"), slot("v1", "Pod", json!({"name": "n"})));
        assert_ne!(hook("pre-install"), hook("pre-upgrade"));
        assert_eq!(hook("test"), hook("test"));
        assert_eq!(slot("v1", "Pod", json!({"generateName": "n-"})), None);
    }
}
