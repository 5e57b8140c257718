//! How a Flux controller marks the objects that it applies, and lists them in its owner's status.

use serde_json::Value as Json;

use crate::Identity;
use crate::json::{label, list, meta, text};

const RBAC: &str = "rbac.authorization.k8s.io";

/// A controller that applies objects for an owner, and prunes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Controller {
    /// The API group of the owner. Labels and switches start with it too.
    pub group: &'static str,
    /// The kind of the owner.
    pub kind: &'static str,
    /// The field manager that it applies as.
    pub field_manager: &'static str,
    /// The label that holds the name of an object's owner.
    pub name_label: &'static str,
    /// The label that holds the owner's namespace.
    pub namespace_label: &'static str,
}

/// ken's own controller, and flux-kcl-controller.
pub const KCL: Controller = Controller {
    group: "krm.kcl.dev.fluxcd",
    kind: "KCLRun",
    field_manager: "kcl-controller",
    name_label: "krm.kcl.dev.fluxcd/name",
    namespace_label: "krm.kcl.dev.fluxcd/namespace",
};

/// Flux's kustomize-controller.
pub const KUSTOMIZE: Controller = Controller {
    group: "kustomize.toolkit.fluxcd.io",
    kind: "Kustomization",
    field_manager: "kustomize-controller",
    name_label: "kustomize.toolkit.fluxcd.io/name",
    namespace_label: "kustomize.toolkit.fluxcd.io/namespace",
};

/// The conditions that ken's controller sets on an owner, and that a program therefore cannot.
pub const OWN_CONDITIONS: [&str; 5] = ["Ready", "Reconciling", "Stalled", "Healthy", "Warned"];

/// How the names of the field managers begin whose fields a controller takes over before it applies.
const DISPLACED_MANAGERS: [&str; 3] = ["kubectl", "before-first-apply", "flux-kcl-controller"];

/// A label or annotation by which one object departs from its owner's settings.
#[derive(Clone, Copy)]
pub struct Switch(&'static str, &'static str);

impl Switch {
    /// Never delete it.
    pub const NO_PRUNE: Switch = Switch("prune", "disabled");
    /// Neither change nor delete it.
    pub const NO_RECONCILE: Switch = Switch("reconcile", "disabled");
    /// Delete and create it, if the server refuses an update.
    pub const FORCE: Switch = Switch("force", "enabled");
    /// Do not apply it.
    pub const IGNORE: Switch = Switch("ssa", "Ignore");
    /// Create it, and never update it.
    pub const IF_NOT_PRESENT: Switch = Switch("ssa", "IfNotPresent");
    /// Leave the fields that kubectl has set.
    pub const MERGE: Switch = Switch("ssa", "Merge");
}

impl Controller {
    /// Whether `object` has this controller's form of a switch.
    pub fn has(self, switch: Switch, object: &Json) -> bool {
        let (key, value) = self.spelling(switch);
        let is_in = |place: &&str| text(&object["metadata"][place][&key]).eq_ignore_ascii_case(value);
        ["labels", "annotations"].iter().any(is_in)
    }

    /// Whether a switch keeps this controller from applying `object`.
    pub fn leaves_alone(self, object: &Json) -> bool {
        self.has(Switch::NO_RECONCILE, object) || self.has(Switch::IGNORE, object)
    }

    /// The label or annotation that turns a switch on.
    pub fn spelling(self, switch: Switch) -> (String, &'static str) {
        (format!("{}/{}", self.group, switch.0), switch.1)
    }

    /// The namespace and the name of the owner that the labels of `live` name.
    pub fn owner_of(self, live: &Json) -> Option<(&str, &str)> {
        let owner = (label(live, self.namespace_label), label(live, self.name_label));
        (!owner.0.is_empty() && !owner.1.is_empty()).then_some(owner)
    }

    /// Whether this controller takes over the fields that `manager` has in `live`, and so removes those that it
    /// does not set itself.
    pub fn displaces(self, manager: &str, live: &Json) -> bool {
        // A Kustomization that says it only adds to the object is still at work on it.
        let is_predecessor =
            self == KCL && manager == KUSTOMIZE.field_manager && !KUSTOMIZE.has(Switch::MERGE, live);
        is_predecessor || DISPLACED_MANAGERS.iter().any(|start| manager.starts_with(start))
    }
}

/// Whether the KCLRun `owner`, as its namespace and name, must leave the Namespace or the CRD that holds `inner`.
pub fn protects_holder(inner: &Json, owner: (&str, &str)) -> bool {
    let is_spared = |controller: Controller| {
        controller.has(Switch::NO_PRUNE, inner) || controller.has(Switch::NO_RECONCILE, inner)
    };
    meta(inner, "deletionTimestamp").is_empty()
        && (is_spared(KCL) || is_spared(KUSTOMIZE) || KCL.owner_of(inner).is_some_and(|other| other != owner))
}

/// Whether a resource, as discovery describes it, has objects that go with their Namespace.
pub fn lives_in_namespaces(resource: &Json) -> bool {
    let allows = |verb: &str| list(&resource["verbs"]).iter().any(|allowed| allowed == verb);
    // An Event can carry the annotations of what it is about, and is worth keeping for nobody.
    resource["namespaced"] == true
        && resource["kind"] != "Event"
        && !text(&resource["name"]).contains('/')
        && allows("list")
        && allows("delete")
}

/// What an inventory calls an object, as in `shop_web_apps_Deployment`.
pub fn inventory_id(Identity { group, kind, namespace, name }: Identity) -> String {
    let name = if group == RBAC { name.replace(':', "__") } else { name.to_owned() };
    format!("{namespace}_{name}_{group}_{kind}")
}

/// The group, the kind, the namespace and the name in an [`inventory_id`].
pub fn parse_inventory_id(id: &str) -> Option<[String; 4]> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    let name = if group == RBAC { name.replace("__", ":") } else { name.to_owned() };
    Some([group.to_owned(), kind.to_owned(), namespace.to_owned(), name])
}
