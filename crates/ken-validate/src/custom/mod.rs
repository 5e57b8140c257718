//! Kinds that CustomResourceDefinitions and Crossplane's XRDs define.
//!
//! An object goes through the server's own stages: the apply's check of its shape, defaults, the schema's
//! constraints, and last the CEL rules.

pub(crate) mod cel;
mod defaults;
mod definition;
mod deprecation;
mod kubeconform;
pub(crate) mod place;
mod rules;
mod schema;
mod shape;
pub(crate) mod text;
mod transition;
mod unread;
mod values;
mod xrd;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ken_object::json::{group_and_version, list, text};
use ken_yaml::codes::INVALID_YAML;
use serde_json::{Value, json};

pub(crate) use self::cel::{Scope, check_untyped};
pub(crate) use self::definition::{check_definition, check_xrd};
use self::kubeconform::SchemaFile;
use self::place::Place;
use self::schema::Schema;
use self::unread::Unread;
pub use self::xrd::crds_of_xrd;
use crate::findings::without_echoes;
use crate::node::whole_number;
use crate::{Fault, KubeVersion, Report, codes, metadata};
use ken_source::{Diagnostic, FieldPath, SourceFile};

#[derive(Clone, Default)]
pub(crate) struct Definitions {
    /// By group, then by kind.
    groups: BTreeMap<String, BTreeMap<String, Arc<Definition>>>,
    /// Files that are not parsed yet. They are searched only for the kinds that `groups` lacks.
    unread: Arc<Unread>,
}

pub(crate) struct Definition {
    /// The name of the kind's resource. It is empty if only a schema is known.
    pub plural: String,
    /// Whether an object changes by more than its `apiVersion` when it is read in another version.
    pub converts_by_webhook: bool,
    is_namespaced: bool,
    served: Vec<Arc<Version>>,
}

struct Version {
    name: String,
    /// The warning that each object of this version gets, if the version is deprecated.
    deprecation: Option<String>,
    subresources: Value,
    written_schema: Value,
    /// Only CRDs from before Kubernetes 1.16 keep unknown fields throughout.
    keeps_unknown_fields: bool,
    /// Whether a cluster published the schema, which makes it newer than any built-in one.
    is_published: bool,
    schema: OnceLock<Schema>,
}

/// What [`Definitions::validate`] knew of an object's kind.
pub(crate) enum Outcome {
    /// All but the object's own `metadata` was checked, or a fault says why it cannot be.
    Checked {
        namespaced: bool,
    },
    Unknown,
}

/// Whether `object` is of a kind that defines other kinds.
pub(crate) fn is_definition(object: &Value) -> bool {
    ["CustomResourceDefinition", "CompositeResourceDefinition", "ManagedResourceDefinition"]
        .contains(&text(&object["kind"]))
}

impl Definitions {
    /// Learns the kinds that `definition` defines, in place of any earlier definition of them. False when it
    /// is neither a CRD nor an XRD.
    pub(crate) fn add(&mut self, definition: &Value) -> bool {
        // Crossplane's ManagedResourceDefinition has the `spec` of the CRD that it becomes.
        let is_crd = matches!(
            (group_and_version(text(&definition["apiVersion"])).0, text(&definition["kind"])),
            ("apiextensions.k8s.io", "CustomResourceDefinition")
                | ("apiextensions.crossplane.io", "ManagedResourceDefinition")
        );
        if !is_crd {
            return crds_of_xrd(definition).iter().filter(|crd| self.add(crd)).count() > 0;
        }
        let spec = &definition["spec"];
        self.insert(
            text(&spec["group"]),
            text(&spec["names"]["kind"]),
            Arc::new(Definition::read(definition)),
        );
        true
    }

    pub(crate) fn get(&self, group: &str, kind: &str) -> Option<&Arc<Definition>> {
        self.find(group, kind)?.ok()
    }

    /// As [`Definitions::get`]. An error says why a file that may define the kind cannot be read.
    fn find(&self, group: &str, kind: &str) -> Option<Result<&Arc<Definition>, String>> {
        self.learned(group, kind).map(Ok).or_else(|| self.unread.get(group, kind))
    }

    fn learned(&self, group: &str, kind: &str) -> Option<&Arc<Definition>> {
        self.groups.get(group)?.get(kind)
    }

    /// Keeps `files` to be parsed when a kind is asked for.
    pub(crate) fn defer(&mut self, files: &[Arc<SourceFile>]) {
        self.unread = Arc::new(self.unread.with(files));
    }

    /// As [`Definitions::defer`], but parses the first few documents now. Tells whether `files` may hold any
    /// definition.
    pub(crate) fn defer_and_sample(&mut self, files: &[Arc<SourceFile>]) -> Result<bool, Vec<Diagnostic>> {
        let earlier = Arc::clone(&self.unread);
        self.defer(files);
        self.unread.sample_since(&earlier)
    }

    pub(crate) fn files(&self) -> &[Arc<SourceFile>] {
        self.unread.files()
    }

    /// The JSON Schema that a kubeconform catalog among the files has for a kind.
    pub(crate) fn schema_file(&self, api_version: &str, kind: &str) -> Option<&SchemaFile> {
        self.unread.schema_file(api_version, kind)
    }

    pub(crate) fn insert(&mut self, group: &str, kind: &str, definition: Arc<Definition>) {
        self.groups.entry(group.to_owned()).or_default().insert(kind.to_owned(), definition);
    }

    /// Puts a cluster's own schema in the place of one version of a kind.
    pub(crate) fn publish(&mut self, api_version: &str, kind: &str, schema: Value, is_namespaced: bool) {
        let (group, name) = group_and_version(api_version);
        let known = self.get(group, kind);
        let plural = known.map(|known| known.plural.clone()).unwrap_or_default();
        let converts_by_webhook = known.is_none_or(|known| known.converts_by_webhook);
        let mut served = known.map(|known| known.served.clone()).unwrap_or_default();
        let deprecation = served
            .iter()
            .find(|version| version.name == name)
            .and_then(|version| version.deprecation.clone());
        served.retain(|version| version.name != name);
        served.push(Arc::new(Version {
            name: name.to_owned(),
            deprecation,
            subresources: Value::Null,
            written_schema: schema,
            keeps_unknown_fields: false,
            is_published: true,
            schema: OnceLock::new(),
        }));
        self.insert(group, kind, Arc::new(Definition { plural, converts_by_webhook, is_namespaced, served }));
    }

    pub(crate) fn is_published(&self, api_version: &str, kind: &str) -> bool {
        let (group, name) = group_and_version(api_version);
        let mut versions = self.learned(group, kind).into_iter().flat_map(|definition| &definition.served);
        versions.any(|version| version.name == name && version.is_published)
    }

    /// All the kinds as CRDs, those of the files first. Of two for one kind, the later counts.
    pub(crate) fn as_crds(&self) -> impl Iterator<Item = Value> {
        self.unread.spelling("").chain([self]).flat_map(Definitions::learned_crds)
    }

    /// The inverse of [`Definitions::add`].
    pub(crate) fn learned_crds(&self) -> impl Iterator<Item = Value> {
        let groups = self.groups.iter();
        groups.flat_map(|(group, kinds)| kinds.iter().map(|(kind, definition)| definition.write(group, kind)))
    }

    /// The defined kind that `kind` most likely misspells.
    pub(crate) fn nearest_kind(&self, api_version: &str, kind: &str) -> Option<String> {
        let (group, _) = api_version.split_once('/')?;
        let kinds = self.unread.spelling(group).chain([self]).filter_map(|known| known.groups.get(group));
        ken_source::nearest(kind, kinds.flat_map(BTreeMap::keys)).cloned()
    }

    fn version(&self, api_version: &str, kind: &str) -> Option<&Version> {
        let (group, version) = group_and_version(api_version);
        self.get(group, kind)?.served.iter().map(Arc::as_ref).find(|served| served.name == version)
    }

    pub(crate) fn written_schema(&self, api_version: &str, kind: &str) -> Option<&Value> {
        self.version(api_version, kind).map(|version| &version.written_schema)
    }

    pub(crate) fn with_defaults(&self, object: &Value) -> Option<Value> {
        let version = self.version(text(&object["apiVersion"]), text(&object["kind"]))?;
        defaults::apply(object.clone(), version.schema())
    }

    pub(crate) fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        Some(self.get(api_version.split_once('/')?.0, kind)?.is_namespaced)
    }

    pub(crate) fn check_transition(&self, old: &Value, new: &Value) -> Report {
        let mut report = Report::default();
        if let Some(version) = self.version(text(&new["apiVersion"]), text(&new["kind"]))
            && let schema = version.schema()
            && schema.leads_to_rules
            && let [Some(old), Some(new)] = [old, new].map(|object| version.as_created(object, schema))
        {
            transition::check([&old, &new], schema, Place::Root, &mut cel::Budget::default(), &mut report);
        }
        report
    }

    pub(crate) fn validate(
        &self,
        api_version: &str,
        kind: &str,
        object: &Value,
        release: KubeVersion,
        report: &mut Report,
    ) -> Outcome {
        let (group, version) = group_and_version(api_version);
        // An `apiVersion` without a slash, other than `v1`, is a group whose version was left out.
        let group = if group.is_empty() && api_version != "v1" { api_version } else { group };
        let definition = match self.find(group, kind) {
            Some(Ok(definition)) => definition,
            Some(Err(why)) => {
                let message = format!("the definition of {kind} cannot be read: {why}");
                report.faults.push(Fault::new(INVALID_YAML, FieldPath::from_iter(["kind"]), message));
                return Outcome::Checked { namespaced: !text(&object["metadata"]["namespace"]).is_empty() };
            }
            None => return Outcome::Unknown,
        };
        match definition.served.iter().find(|served| served.name == version) {
            Some(version) => version.validate(object, release, report),
            None => report.faults.push(definition.unserved(group, kind, api_version)),
        }
        Outcome::Checked { namespaced: definition.is_namespaced }
    }
}

impl Definition {
    /// The names of the versions that are served.
    pub(crate) fn versions(&self) -> impl Iterator<Item = &str> {
        self.served.iter().map(|version| version.name.as_str())
    }

    fn write(&self, group: &str, kind: &str) -> Value {
        let version = |version: &Arc<Version>| {
            json!({
                "name": version.name,
                "served": true,
                "deprecated": version.deprecation.is_some(),
                "deprecationWarning": version.deprecation,
                "subresources": version.subresources,
                "schema": {"openAPIV3Schema": version.written_schema},
            })
        };
        let spec = json!({
            "group": group,
            "names": {"kind": kind, "plural": self.plural},
            "conversion": {"strategy": if self.converts_by_webhook { "Webhook" } else { "None" }},
            "scope": if self.is_namespaced { "Namespaced" } else { "Cluster" },
            "preserveUnknownFields": self.served.iter().any(|version| version.keeps_unknown_fields),
            "versions": self.served.iter().map(version).collect::<Value>(),
        });
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec})
    }

    /// Reads the `v1` layout, and the `v1beta1` one in which versions share what they do not set.
    fn read(crd: &Value) -> Definition {
        let spec = &crd["spec"];
        let is_beta = crd["apiVersion"] == "apiextensions.k8s.io/v1beta1";
        let version = |name: &Value, own: &Value| {
            Arc::new(Version {
                name: text(name).to_owned(),
                deprecation: deprecation::warning(spec, own),
                subresources: own.get("subresources").unwrap_or(&spec["subresources"]).clone(),
                written_schema: own.get("schema").unwrap_or(&spec["validation"])["openAPIV3Schema"].clone(),
                keeps_unknown_fields: spec["preserveUnknownFields"].as_bool().unwrap_or(is_beta),
                is_published: false,
                schema: OnceLock::new(),
            })
        };
        let served = match list(&spec["versions"]) {
            [] if is_beta => vec![version(&spec["version"], &Value::Null)],
            versions => versions
                .iter()
                .filter(|entry| entry["served"] == true)
                .map(|entry| version(&entry["name"], entry))
                .collect(),
        };
        Definition {
            plural: text(&spec["names"]["plural"]).to_owned(),
            converts_by_webhook: spec["conversion"]["strategy"] == "Webhook",
            is_namespaced: spec["scope"] != "Cluster",
            served,
        }
    }

    fn unserved(&self, group: &str, kind: &str, api_version: &str) -> Fault {
        let served: Vec<_> = self.versions().map(|version| format!("{group}/{version}")).collect();
        let message = format!("the definition of {kind} does not serve this version");
        let fault = Fault::new(codes::UNKNOWN_KIND, FieldPath::from_iter(["apiVersion"]), message);
        if served.is_empty() {
            return fault.with_hint("set `served: true` on one of its versions");
        }
        fault.with_mismatch(served.join(" or "), crate::node::quote(api_version))
    }
}

impl Version {
    fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            let mut schema = Schema::root(&self.written_schema);
            schema.preserves_unknown |= self.keeps_unknown_fields;
            schema
        })
    }

    fn validate(&self, object: &Value, release: KubeVersion, report: &mut Report) {
        if let Some(message) = &self.deprecation {
            report.warnings.push(Fault::new(
                codes::DEPRECATED_API,
                FieldPath::from_iter(["apiVersion"]),
                message,
            ));
        }
        if !self.written_schema.is_object() {
            report.unchecked.push(Place::Root.unchecked("its definition has no schema for this version"));
            return;
        }
        let schema = self.schema();
        shape::check(object, schema, Place::Root, release, report);
        let Some(created) = self.as_created(object, schema) else {
            report.faults.push(Place::Root.fault(codes::OUT_OF_RANGE, "is too large with its defaults"));
            return;
        };
        values::check(&created, schema, Place::Root, release, report);
        self.check_scale(&created, report);
        report.faults = without_echoes(std::mem::take(&mut report.faults));
        rules::check(&created, schema, Place::Root, rules::Old::Absent, report);
    }

    /// The object as the server's validation sees it.
    fn as_created(&self, object: &Value, schema: &Schema) -> Option<Value> {
        let mut created = defaults::apply(object.clone(), schema)?;
        if let Value::Object(fields) = &mut created {
            if self.subresources["status"].is_object() {
                fields.shift_remove("status");
            }
            // A schema can constrain only `name` and `generateName`. The rest of `metadata` has its own checks.
            let [name, prefix] =
                ["name", "generateName"].map(|key| text(&object["metadata"][key]).to_owned());
            let name =
                if name.is_empty() && !prefix.is_empty() { metadata::generated_name(&prefix) } else { name };
            let names =
                [("name", name), ("generateName", prefix)].into_iter().filter(|(_, text)| !text.is_empty());
            fields.insert("metadata".to_owned(), names.collect());
        }
        Some(created)
    }

    /// The fields behind the scale subresource must fit an `autoscaling/v1` Scale.
    fn check_scale(&self, object: &Value, report: &mut Report) {
        for role in ["specReplicasPath", "statusReplicasPath", "labelSelectorPath"] {
            let Some(path) = text(&self.subresources["scale"][role]).strip_prefix('.') else { continue };
            let Some(value) = path.split('.').try_fold(object, |value, key| value.get(key)) else { continue };
            let (expected, is_valid) = match role {
                "labelSelectorPath" => ("a string", value.is_string()),
                _ => (
                    "0 to 2147483647",
                    whole_number(value).is_some_and(|count| (0..=i32::MAX.into()).contains(&count)),
                ),
            };
            if !is_valid {
                let message = "the scale subresource cannot use this value";
                let fault = Fault::new(codes::INVALID_VALUE, path.split('.').collect(), message);
                report.faults.push(fault.with_mismatch(expected, place::shown(value)));
            }
        }
    }
}
