//! All of a CRD or an XRD but its schemas: the group, the names, the scope and the versions.

use indexmap::IndexMap;
use ken::Json;
use ken_source::{Diagnostic, Span};
use serde_json::json;

use super::{DefinitionKind, Naming};
use crate::model::{Model, Schema, SchemaId};
use crate::{Result, codes};

/// The arguments of `@info` on a resource's schema.
pub const SETTINGS: [&str; 7] = ["plural", "shortNames", "categories", "scope", "claim", "columns", "spec"];

const PLACEHOLDER: &str = "example.com/v1alpha1";

/// The parts of a definition that surround its schemas.
pub struct Heading<'a> {
    model: &'a Model,
    definition: DefinitionKind,
    group: String,
    kind: String,
    /// The versions. The first is the one that is stored.
    pub versions: Vec<Version>,
}

/// One version of a kind, and the KCL schema for it.
pub struct Version {
    name: String,
    pub schema: SchemaId,
    /// Whether the schema is that of the whole object, and not only of its `spec`.
    pub is_whole: bool,
}

/// A heading for each kind that `model` defines.
pub fn all<'a>(
    model: &'a Model,
    definition: DefinitionKind,
    naming: &Naming,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Heading<'a>>> {
    let is_resource = |schema: &Schema| schema.resource_type().is_some();
    let mut chosen: Vec<SchemaId> =
        model.roots.iter().copied().filter(|id| is_resource(model.schema(*id))).collect();
    if chosen.is_empty() {
        chosen.push(model.first_root()?);
    }
    let mut headings = IndexMap::new();
    for id in chosen {
        let schema = model.schema(id);
        let fault = |message: String| {
            vec![Diagnostic::error(codes::CANNOT_EXPORT, message).at(schema.span, "for this schema")]
        };
        let api_version =
            naming.api_version.as_deref().or(schema.fixed_text("apiVersion")).unwrap_or_else(|| {
                let message = format!("`{}` has no `apiVersion`, so it gets {PLACEHOLDER}", schema.name);
                let warning =
                    Diagnostic::warning(codes::NO_API_VERSION, message).at(schema.span, "defined here");
                warnings.push(
                    warning.hint("give it one with a fixed value, or pass `--api-version GROUP/VERSION`"),
                );
                PLACEHOLDER
            });
        let (group, version) = api_version.split_once('/').ok_or_else(|| {
            fault(format!("the apiVersion `{api_version}` is not of the form GROUP/VERSION"))
        })?;
        let kind = naming.kind.as_deref().or(schema.fixed_text("kind")).unwrap_or(&schema.name);
        let heading = headings.entry((group, kind)).or_insert_with(|| Heading {
            model,
            definition,
            group: group.to_owned(),
            kind: kind.to_owned(),
            versions: Vec::new(),
        });
        if heading.versions.iter().any(|known| known.name == version) {
            return Err(fault(format!(
                "two schemas define {kind} of {api_version}: name one with `--schema`"
            )));
        }
        let is_whole = is_resource(schema) || schema.attributes.contains_key("spec");
        heading.versions.push(Version { name: version.to_owned(), schema: id, is_whole });
    }
    Ok(headings.into_values().collect())
}

impl Heading<'_> {
    /// What messages call the definition: CRD or XRD.
    pub fn format(&self) -> &'static str {
        match self.definition {
            DefinitionKind::Crd => "CRD",
            DefinitionKind::Xrd => "XRD",
        }
    }

    /// The place of the first version's schema.
    pub fn span(&self) -> Span {
        self.model.schema(self.versions[0].schema).span
    }

    fn setting_of(&self, version: &Version, name: &str) -> Option<&Json> {
        self.model.schema(version.schema).info.iter().find_map(|info| info.arguments.get(name))
    }

    fn setting(&self, name: &str) -> Option<&Json> {
        self.versions.iter().find_map(|version| self.setting_of(version, name))
    }

    fn text_setting(&self, name: &str) -> Result<Option<&str>> {
        let text = self.setting(name).map(|value| {
            value
                .as_str()
                .ok_or_else(|| self.fault(&format!("`{name}` in `@info` must be a constant string")))
        });
        text.transpose()
    }

    fn fault(&self, message: &str) -> Vec<Diagnostic> {
        vec![Diagnostic::error(codes::CANNOT_EXPORT, message).at(self.span(), "for this schema")]
    }

    /// The whole definition. `schemas` has one for each version.
    pub fn around(&self, schemas: Vec<Json>) -> Result<Json> {
        let plural = self.text_setting("plural")?.map_or_else(|| plural_of(&self.kind), str::to_owned);
        let mut spec = json!({"group": self.group, "names": {"kind": self.kind, "plural": plural}});
        for name in ["shortNames", "categories"] {
            if let Some(value) = self.setting(name) {
                spec["names"][name] = value.clone();
            }
        }
        let scope = self.text_setting("scope")?;
        let claim = self.text_setting("claim")?;
        let (api_version, kind) = match (self.definition, scope, claim) {
            (DefinitionKind::Crd, ..) => ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
            // Only the first design of XRs has claims. Crossplane 1 knows no `scope`, and 2 takes its absence for that design.
            (DefinitionKind::Xrd, Some("LegacyCluster"), _) | (DefinitionKind::Xrd, None, Some(_)) => {
                ("apiextensions.crossplane.io/v1", "CompositeResourceDefinition")
            }
            (DefinitionKind::Xrd, None | Some("Namespaced" | "Cluster"), None) => {
                ("apiextensions.crossplane.io/v2", "CompositeResourceDefinition")
            }
            (DefinitionKind::Xrd, ..) => {
                return Err(self.fault("an XRD's `scope` is Namespaced, Cluster or LegacyCluster, and only the last has a `claim`"));
            }
        };
        if api_version != "apiextensions.crossplane.io/v1" {
            spec["scope"] = scope.unwrap_or("Namespaced").into();
        } else if let Some(claim) = claim {
            spec["claimNames"] = json!({"kind": claim, "plural": plural_of(claim)});
        }
        let versions = self.versions.iter().zip(schemas).enumerate();
        spec["versions"] =
            versions.map(|(index, (version, schema))| self.version(version, index == 0, schema)).collect();
        match self.setting("spec") {
            Some(Json::Object(fields)) => fields.iter().for_each(|(name, value)| spec[name] = value.clone()),
            Some(_) => return Err(self.fault("`spec` in `@info` must be a constant dict")),
            None => {}
        }
        let name = format!("{plural}.{}", self.group);
        Ok(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}))
    }

    fn version(&self, version: &Version, is_stored: bool, schema: Json) -> Json {
        let mut node = json!({"name": version.name, "served": true});
        if self.definition == DefinitionKind::Xrd {
            node["referenceable"] = is_stored.into();
        } else {
            node["storage"] = is_stored.into();
            if schema["properties"].get("status").is_some() {
                node["subresources"] = json!({"status": {}});
            }
        }
        if self.model.schema(version.schema).deprecation.is_some() {
            node["deprecated"] = true.into();
        }
        if let Some(columns) = self.setting_of(version, "columns") {
            node["additionalPrinterColumns"] = columns.clone();
        }
        node["schema"] = json!({"openAPIV3Schema": schema});
        node
    }
}

/// The plural by English's regular rules. `@info(plural=...)` gives any other.
fn plural_of(kind: &str) -> String {
    let singular = kind.to_lowercase();
    if ["s", "x", "z", "ch", "sh"].iter().any(|end| singular.ends_with(end)) {
        return singular + "es";
    }
    match singular.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None => singular + "s",
    }
}
