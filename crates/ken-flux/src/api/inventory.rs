//! The list of the objects that a run owns, in the format of Flux's controllers.

use std::collections::BTreeMap;
use std::fmt;

use ken_object::Identity;
use ken_object::flux::{inventory_id, parse_inventory_id};
use serde::{Deserialize, Serialize};

use super::Key;

const RBAC: &str = "rbac.authorization.k8s.io";

/// Names one object. The namespace of a cluster-wide one is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Target {
    /// Names the object of `kind` that has this namespace and name.
    pub fn new(api_version: &str, kind: &str, Key { namespace, name }: Key) -> Target {
        let (group, version) = ken_object::json::group_and_version(api_version);
        Target {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
            namespace,
            name,
        }
    }

    /// Whether the object is of this group and kind, in any version.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    pub fn is_namespace(&self) -> bool {
        self.is("", "Namespace")
    }

    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    pub fn is_rbac(&self) -> bool {
        self.group == RBAC
    }

    /// The object's id in an inventory. It has no version, because an object is the same in every version.
    pub fn id(&self) -> String {
        let Target { group, kind, namespace, name, .. } = self;
        inventory_id(Identity { group, kind, namespace, name })
    }

    fn parse(id: &str, version: &str) -> Option<Target> {
        let [group, kind, namespace, name] = parse_inventory_id(id)?;
        Some(Target { group, version: version.to_owned(), kind, namespace, name })
    }
}

/// As in `Deployment/shop/web`.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(formatter, "{}/{}", self.kind, self.name),
            namespace => write!(formatter, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

/// The objects that a run owns, as API versions by id. The order of the entries does not affect equality.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "Written", into = "Written")]
pub struct Inventory(BTreeMap<String, String>);

impl Inventory {
    pub fn insert(&mut self, target: &Target) {
        self.0.insert(target.id(), target.version.clone());
    }

    pub fn remove(&mut self, target: &Target) {
        self.0.remove(&target.id());
    }

    pub fn contains(&self, target: &Target) -> bool {
        self.0.contains_key(&target.id())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The listed objects. An entry whose id does not parse is skipped.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.0.iter().filter_map(|(id, version)| Target::parse(id, version))
    }
}

impl<'a> FromIterator<&'a Target> for Inventory {
    fn from_iter<I: IntoIterator<Item = &'a Target>>(targets: I) -> Inventory {
        Inventory(targets.into_iter().map(|target| (target.id(), target.version.clone())).collect())
    }
}

impl FromIterator<Target> for Inventory {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Inventory {
        Inventory(targets.into_iter().map(|target| (target.id(), target.version)).collect())
    }
}

/// The form of an inventory in a status.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Written {
    entries: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
struct Entry {
    id: String,
    v: String,
}

impl From<Written> for Inventory {
    fn from(written: Written) -> Inventory {
        Inventory(written.entries.into_iter().map(|entry| (entry.id, entry.v)).collect())
    }
}

impl From<Inventory> for Written {
    fn from(inventory: Inventory) -> Written {
        Written { entries: inventory.0.into_iter().map(|(id, v)| Entry { id, v }).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_those_of_flux_and_read_back() {
        for (api_version, kind, namespace, name, id) in [
            ("v1", "Namespace", "", "shop", "_shop__Namespace"),
            ("apps/v1", "Deployment", "shop", "web", "shop_web_apps_Deployment"),
            ("a.test/v2", "Odd", "shop", "a__b_c", "shop_a__b_c_a.test_Odd"),
            (
                "rbac.authorization.k8s.io/v1",
                "ClusterRole",
                "",
                "a:b_c",
                "_a__b_c_rbac.authorization.k8s.io_ClusterRole",
            ),
        ] {
            let target = Target::new(api_version, kind, Key::new(namespace, name));
            assert_eq!(target.id(), id);
            assert_eq!(Target::parse(id, &target.version), Some(target));
        }
        assert_eq!(Target::parse("a_b", "v1"), None);
    }
}
