//! Chooses the objects that a snapshot records, and what it keeps of each.
//!
//! Only named fields are kept. So a time, a `uid` or an annotation with a copy of the object never gets in, whatever
//! a later release adds.

use std::collections::BTreeMap;

use ken_host::snapshot::{API, Index, VERSION};
use ken_object::json::{self, list, text};
use ken_schema::stored::{self, pick};
use ken_source::Diagnostic;
use ken_validate::ServedApi;
use serde_json::{Value as Json, json};

use crate::codes::NOT_RECORDED;
use crate::kubectl::unreadable;
use crate::parameters::{self, Parameters};
use crate::{Kubectl, Resource, Result, api};

const REGISTRATION: &str = "admissionregistration.k8s.io";
const CRDS: Resource = Resource {
    api_version: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    plural: "customresourcedefinitions",
};

/// What a cluster judges objects by, as files that are not yet written.
pub struct Snapshot {
    pub(crate) index: Index,
    /// The text of each file but the index, by its path in the snapshot's folder.
    pub(crate) files: BTreeMap<String, String>,
    /// What the cluster judges by, and the snapshot lacks.
    pub warnings: Vec<Diagnostic>,
    /// The release, and how many objects of each sort there are.
    pub summary: String,
}

/// A cluster, with what is needed to list any of its kinds.
pub(crate) struct Source<'a> {
    pub kubectl: &'a Kubectl,
    pub api: ServedApi,
    pub crds: Vec<Json>,
}

impl Snapshot {
    /// Reads the cluster. It is an error if anything that it serves cannot be listed. `progress` hears of each step.
    pub fn take(kubectl: &Kubectl, progress: impl Fn(&str)) -> Result<Snapshot> {
        progress("reading the CRDs");
        let crds =
            kubectl.list(CRDS, "", &[])?.iter().filter(|crd| is_served(crd)).map(crd).collect::<Vec<_>>();
        progress("reading the OpenAPI");
        let source = Source { kubectl, api: api::describe(kubectl, &crds)?, crds };
        progress("reading what admission consults");
        let xrds = source.all("apiextensions.crossplane.io", "CompositeResourceDefinition", xrd)?;
        let limit_ranges = source.all("", "LimitRange", with_spec)?;
        let policies = source.all(REGISTRATION, "ValidatingAdmissionPolicy", with_spec)?;
        let mut bindings = source.all(REGISTRATION, "ValidatingAdmissionPolicyBinding", with_spec)?;
        let namespaces = source.all("", "Namespace", Json::clone)?;
        let not_checked = [
            source.all(REGISTRATION, "ValidatingWebhookConfiguration", webhooks)?,
            source.all(REGISTRATION, "MutatingWebhookConfiguration", webhooks)?,
            source.all(REGISTRATION, "MutatingAdmissionPolicy", mutating_policy)?,
            source.all(REGISTRATION, "MutatingAdmissionPolicyBinding", with_spec)?,
        ];
        let Parameters { objects, namespaces, warnings } =
            parameters::collect(&source, &policies, &mut bindings, &namespaces)?;

        let counts = [
            (source.crds.len(), "CRD", "CRDs"),
            (xrds.len(), "XRD", "XRDs"),
            (namespaces.len(), "Namespace", "Namespaces"),
            (policies.len(), "admission policy", "admission policies"),
            (limit_ranges.len(), "LimitRange", "LimitRanges"),
        ];
        let mut snapshot = Snapshot {
            index: Index { version: VERSION, ..Index::default() },
            files: BTreeMap::new(),
            warnings: source
                .api
                .unavailable
                .iter()
                .map(|version| unavailable(version))
                .chain(warnings)
                .collect(),
            summary: summary(source.api.minor, &counts),
        };
        snapshot.files.insert(API.to_owned(), to_text(json!(source.api)));
        // The CRD that Crossplane made of an XRD comes later, and so counts.
        snapshot.add_definitions("xrds", xrds)?;
        snapshot.add_definitions("crds", source.crds)?;
        snapshot.add_objects("policies.json", [policies, bindings].concat());
        snapshot.add_objects("parameters.json", objects);
        snapshot.add_objects("namespaces.json", namespaces);
        snapshot.add_objects("limit-ranges.json", limit_ranges);
        snapshot.add_objects("not-checked.json", not_checked.concat());
        Ok(snapshot)
    }

    fn add_definitions(&mut self, folder: &str, mut definitions: Vec<Json>) -> Result<()> {
        definitions.sort_by(|left, right| json::name(left).cmp(json::name(right)));
        for definition in definitions {
            let name = json::name(&definition);
            if name.is_empty() || name.contains('/') {
                return Err(unreadable(&format!("the {folder}"), &format!("one is called {name:?}")).into());
            }
            let path = format!("{folder}/{name}.json");
            self.index.definitions.push(path.clone());
            self.files.insert(path, to_text(definition));
        }
        Ok(())
    }

    fn add_objects(&mut self, path: &str, mut objects: Vec<Json>) {
        if objects.is_empty() {
            return;
        }
        let order = |object: &Json| {
            let parts =
                [text(&object["kind"]), json::group(object), json::namespace(object), json::name(object)];
            parts.map(str::to_owned)
        };
        objects.sort_by_cached_key(order);
        self.index.objects.push(path.to_owned());
        self.files
            .insert(path.to_owned(), to_text(json!({"apiVersion": "v1", "kind": "List", "items": objects})));
    }
}

impl Source<'_> {
    /// What `keep` leaves of each object of a kind, in the most stable version that the cluster serves, if any.
    fn all(&self, group: &str, kind: &str, keep: impl Fn(&Json) -> Json) -> Result<Vec<Json>> {
        let built_in = self.api.kinds.keys().chain(&self.api.unavailable).cloned();
        let mut versions: Vec<_> = built_in.chain(self.crds.iter().flat_map(api::api_versions_of)).collect();
        versions.retain(|version| json::group_and_version(version).0 == group);
        versions
            .sort_by_key(|version| (version.contains("alpha"), version.contains("beta"), version.clone()));
        if let Some(version) = versions.iter().find(|version| self.api.unavailable.contains(*version)) {
            return Err(unreadable(version, "the server cannot describe it").hint("try again").into());
        }
        match versions.iter().find_map(|version| api::find(&self.api, &self.crds, version, kind)) {
            Some((resource, _)) => Ok(self.kubectl.list(resource, "", &[])?.iter().map(keep).collect()),
            None => Ok(Vec::new()),
        }
    }
}

/// JSON with sorted keys, a value on each line.
pub(crate) fn to_text(mut content: Json) -> String {
    content.sort_all_objects();
    format!("{content:#}\n")
}

/// The type, name, namespace and labels of `object`, and those of its other fields that are among `keys`.
pub(crate) fn identified(object: &Json, keys: &[&str]) -> Json {
    let mut kept = pick(object, &[&["apiVersion", "kind"], keys].concat());
    kept["metadata"] = pick(&object["metadata"], &["name", "namespace", "labels"]);
    kept
}

/// As [`identified`], without the labels. Only parameters and Namespaces are selected by labels, and on other objects
/// they change with each release of a chart.
fn named(object: &Json, keys: &[&str]) -> Json {
    let mut kept = identified(object, keys);
    json::remove(&mut kept, &["metadata", "labels"]);
    kept
}

fn with_spec(object: &Json) -> Json {
    named(object, &["spec"])
}

/// Whether a CRD is served. One whose names clash with another's is only stored.
fn is_served(crd: &Json) -> bool {
    let conditions = list(&crd["status"]["conditions"]);
    let has = |kind: &str, status: &str| {
        conditions.iter().any(|condition| condition["type"] == kind && condition["status"] == status)
    };
    has("Established", "True") || !has("NamesAccepted", "False")
}

fn crd(crd: &Json) -> Json {
    let mut kept = stored::for_validation(crd);
    kept["spec"]["conversion"] = pick(&crd["spec"]["conversion"], &["strategy"]);
    if crd["spec"]["preserveUnknownFields"] == true {
        kept["spec"]["preserveUnknownFields"] = true.into();
    }
    kept
}

fn xrd(xrd: &Json) -> Json {
    let mut kept = with_spec(xrd);
    json::remove(&mut kept, &["spec", "conversion", "webhook"]);
    json::remove(&mut kept, &["spec", "metadata"]);
    kept
}

/// What a snapshot keeps of a webhook configuration. Addresses are left out, since they can hold a token.
fn webhooks(configuration: &Json) -> Json {
    let keys = ["name", "rules", "matchPolicy", "namespaceSelector", "objectSelector", "matchConditions"];
    let mut kept = named(configuration, &[]);
    kept["webhooks"] = list(&configuration["webhooks"]).iter().map(|webhook| pick(webhook, &keys)).collect();
    kept
}

/// What a snapshot keeps of a mutating policy. ken only has to know what it applies to.
fn mutating_policy(policy: &Json) -> Json {
    let mut kept = named(policy, &[]);
    kept["spec"] = pick(&policy["spec"], &["matchConstraints", "matchConditions"]);
    kept
}

fn unavailable(api_version: &str) -> Diagnostic {
    let message =
        format!("the cluster cannot describe {api_version}, so its objects will be listed as not checked");
    Diagnostic::warning(NOT_RECORDED, message).hint("see `kubectl get apiservices`")
}

fn summary(minor: u8, counts: &[(usize, &str, &str)]) -> String {
    let mut line = format!("Kubernetes 1.{minor}");
    for (count, one, many) in counts.iter().filter(|(count, ..)| *count > 0) {
        line += &format!(", {count} {}", if *count == 1 { one } else { many });
    }
    line
}
