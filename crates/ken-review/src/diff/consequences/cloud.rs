//! Finds the changes after which an object stands for a different cloud resource.
//!
//! The API server takes such a change as a plain update. The operator then finds nothing under the new name, region
//! or account, and makes an empty resource there.

use ken_object::Object;
use ken_object::json::{annotation, name, text};
use ken_source::{FieldPath, SourceMap, Step};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{deletion, texts};
use crate::diff::{Consequence, Effect, Pair};

const EXTERNAL_NAME: &str = "crossplane.io/external-name";
const WAY_OUT: &str = "keep the old value where the resource exists, or move its data to a new one";

/// The controller that manages a cloud resource for an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Crossplane,
    ConfigConnector,
    /// AWS Controllers for Kubernetes.
    Ack,
    /// Azure Service Operator.
    Aso,
}

impl Operator {
    /// The operator of `object`. None if the object stands for no cloud resource.
    pub fn of(object: &Object) -> Option<Operator> {
        let group = object.identity().group;
        let has = |field: &&str| object.data["spec"].get(field).is_some();
        if ["forProvider", "initProvider"].iter().any(has) {
            Some(Operator::Crossplane)
        } else if group.ends_with(".cnrm.cloud.google.com") {
            Some(Operator::ConfigConnector)
        } else if group.ends_with(".services.k8s.aws") {
            Some(Operator::Ack)
        } else if group.ends_with(".azure.com") && ["owner", "location"].iter().any(has) {
            Some(Operator::Aso)
        } else {
            None
        }
    }

    /// Whether the cloud resource outlives `object`.
    pub fn orphans(self, object: &Object) -> bool {
        let annotation = |key| annotation(&object.data, key);
        match self {
            Operator::Crossplane => {
                let spec = &object.data["spec"];
                let policies = texts(&spec["managementPolicies"]);
                let is_default = !spec["managementPolicies"].is_array() || policies == ["*"];
                // Crossplane lets a list of policies win over `deletionPolicy`.
                if is_default { spec["deletionPolicy"] == "Orphan" } else { !policies.contains(&"Delete") }
            }
            Operator::ConfigConnector => annotation("cnrm.cloud.google.com/deletion-policy") == "abandon",
            Operator::Ack => annotation("services.k8s.aws/deletion-policy") == "retain",
            Operator::Aso => ["skip", "detach-on-delete"]
                .contains(&annotation("serviceoperator.azure.com/reconcile-policy")),
        }
    }

    /// The fields that say whether the cloud resource outlives its object.
    pub fn orphaning_fields(self) -> &'static [&'static [&'static str]] {
        match self {
            Operator::Crossplane => &[&["spec", "managementPolicies"], &["spec", "deletionPolicy"]],
            Operator::ConfigConnector => {
                &[&["metadata", "annotations", "cnrm.cloud.google.com/deletion-policy"]]
            }
            Operator::Ack => &[&["metadata", "annotations", "services.k8s.aws/deletion-policy"]],
            Operator::Aso => &[&["metadata", "annotations", "serviceoperator.azure.com/reconcile-policy"]],
        }
    }

    /// The fields that say which cloud resource an object stands for, each with its name for people.
    fn address_fields(self) -> &'static [(&'static str, &'static [&'static str])] {
        match self {
            Operator::Crossplane => &[
                ("external name", &["metadata", "annotations", EXTERNAL_NAME]),
                ("region", &["spec", "forProvider", "region"]),
                ("location", &["spec", "forProvider", "location"]),
                ("zone", &["spec", "forProvider", "zone"]),
                ("zone", &["spec", "forProvider", "availabilityZone"]),
                ("project", &["spec", "forProvider", "project"]),
                ("resource group", &["spec", "forProvider", "resourceGroupName"]),
                ("provider config", &["spec", "providerConfigRef", "name"]),
                ("kind of provider config", &["spec", "providerConfigRef", "kind"]),
            ],
            Operator::ConfigConnector => &[
                ("external name", &["spec", "resourceID"]),
                ("region", &["spec", "region"]),
                ("location", &["spec", "location"]),
                ("zone", &["spec", "zone"]),
                ("project", &["metadata", "annotations", "cnrm.cloud.google.com/project-id"]),
            ],
            Operator::Ack => &[("region", &["metadata", "annotations", "services.k8s.aws/region"])],
            Operator::Aso => {
                &[("external name", &["spec", "azureName"]), ("location", &["spec", "location"])]
            }
        }
    }
}

/// The path that has these keys.
pub fn path_of(keys: &[&str]) -> FieldPath {
    FieldPath(keys.iter().map(|key| Step::from(*key)).collect())
}

/// The changes after which `new` stands for another cloud resource than `old`. `live` is the object in the cluster.
pub fn replacements(pair: [&Object; 2], live: Option<&Object>, sources: &SourceMap) -> Vec<Consequence> {
    let [old, new] = pair;
    let only_observes = |object: &Object| texts(&object.data["spec"]["managementPolicies"]) == ["Observe"];
    if only_observes(old) && only_observes(new) {
        return Vec::new();
    }
    let Some(operator) = Operator::of(old) else { return Vec::new() };
    let mut found = Vec::new();
    for (noun, keys) in operator.address_fields() {
        let field = path_of(keys);
        let [before, after] = pair.map(|object| address(object, &field, noun));
        // Writing down the value that the cluster already has is no change.
        let is_live =
            live.and_then(|live| live.at(&field)).is_some_and(|value| Some(value) == new.at(&field));
        if old.at(&field) == new.at(&field) || before == after || is_live {
            continue;
        }
        let [before, after] =
            [before, after].map(|value| if value.is_empty() { "the default" } else { value });
        let message =
            format!("its {noun} changes from {before} to {after}, so it stands for another cloud resource");
        found.push(severe_recreate(message).at(&field, pair, sources));
    }
    found
}

/// The value of an address field, or its default. It is empty if only the provider knows it.
fn address<'a>(object: &'a Object, field: &FieldPath, noun: &str) -> &'a str {
    match (text(object.at(field).unwrap_or(&Json::Null)), noun) {
        ("", "external name") => name(&object.data),
        ("", "provider config") => "default",
        ("", "kind of provider config") => "ClusterProviderConfig",
        (written, _) => written,
    }
}

fn severe_recreate(message: String) -> Consequence {
    Consequence {
        severe: true,
        way_out: Some(WAY_OUT.to_owned()),
        ..Consequence::new(Effect::Recreate, message)
    }
}

/// The created objects that may take the place of a deleted one of another kind, by namespace and name.
pub struct Successors<'a>(FxHashMap<(&'a str, &'a str), &'a Object>);

impl<'a> Successors<'a> {
    /// Collects the created objects among `pairs`.
    pub fn among(pairs: &[Pair<'a>]) -> Successors<'a> {
        let created = pairs.iter().filter_map(|pair| match pair {
            [None, Some(new)] => Some((place_of(new)?, *new)),
            _ => None,
        });
        Successors(created.collect())
    }

    /// The consequence if an object of another kind takes the place of `old`.
    pub fn replacement_of(&self, old: &Object, sources: &SourceMap) -> Option<Consequence> {
        let new = self.0.get(&place_of(old)?)?;
        let [before, after] = [old, new].map(|object| {
            let identity = object.identity();
            if old.kind() == new.kind() {
                format!("{}.{}", identity.kind, identity.group)
            } else {
                identity.kind.to_owned()
            }
        });
        let message =
            format!("its kind changes from {before} to {after}, so it is deleted and another is made");
        let severe = Operator::of(old).is_some() || deletion::of(old).severe;
        Some(Consequence { severe, ..severe_recreate(message).at(&["kind"].into(), [old, new], sources) })
    }
}

/// The key by which a successor is found. A composed resource has its own place in its XR. Other objects often share
/// a name, as a Service and its Deployment do, so among those only cloud resources get a key.
fn place_of(object: &Object) -> Option<(&str, &str)> {
    let identity = object.identity();
    let has_place = object.alias.is_some() || (Operator::of(object).is_some() && !identity.name.is_empty());
    has_place.then_some((identity.namespace, identity.name))
}
