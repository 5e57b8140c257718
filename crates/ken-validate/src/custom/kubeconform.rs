//! The JSON Schemas of a kubeconform catalog, which stand in for CRDs. A file's name says which kind it is for.

use std::sync::{Arc, OnceLock};

use ken_object::json::{entries, group_and_version, list};
use ken_source::{FieldPath, SourceFile, path};
use serde_json::Value;

use super::place::Place;
use super::schema::Schema;
use super::{defaults, rules, values};
use crate::json_schema::{Documents, JsonSchema, from_openapi};
use crate::{Fault, KubeVersion, Report, codes};

const URI: &str = "file:///schema.json";

/// A CRD has none of these, and the walk that is made for CRDs would misjudge a schema that has.
const FOREIGN_KEYWORDS: [&str; 7] =
    ["$ref", "const", "if", "patternProperties", "prefixItems", "dependencies", "dependentRequired"];

/// One file of a catalog. It is parsed when an object of its kind comes.
pub(crate) struct SchemaFile {
    file: Arc<SourceFile>,
    group: Group,
    /// The kind, in lower case.
    kind: String,
    version: String,
    content: OnceLock<Result<Content, String>>,
}

/// What a file's name tells of its group.
enum Group {
    /// `work.example.com/queue_v1.json`
    Whole(String),
    /// `queue-work-v1.json`
    FirstLabel(String),
    /// `queue_v1.json`, in a folder that is not named after a group.
    Any,
}

struct Content {
    exact: JsonSchema,
    /// Set if the schema may have come from a CRD. Its defaults, formats and CEL rules then apply.
    structural: Option<Schema>,
}

impl SchemaFile {
    /// `None` unless `file` is named as in a catalog, and holds no Kubernetes object.
    pub(super) fn of(file: &Arc<SourceFile>) -> Option<SchemaFile> {
        let stem = path::file_name(file.name()).strip_suffix(".json")?.to_ascii_lowercase();
        let folder = path::file_name(path::parent(file.name()));
        let (group, kind, version) = match stem.rsplit_once('_') {
            Some((kind, version)) if is_group(folder) => (Group::Whole(folder.to_owned()), kind, version),
            Some((kind, version)) => (Group::Any, kind, version),
            None => {
                let (rest, version) = stem.rsplit_once('-')?;
                let (kind, label) = rest.split_once('-')?;
                (Group::FirstLabel(label.to_owned()), kind, version)
            }
        };
        let is_version = matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..]);
        let is_definition = || {
            file.text().contains("ResourceDefinition")
                && parse(file).is_ok_and(|document| document["kind"].is_string())
        };
        if is_version && !is_definition() {
            Some(SchemaFile {
                file: Arc::clone(file),
                group,
                kind: kind.to_owned(),
                version: version.to_owned(),
                content: OnceLock::new(),
            })
        } else {
            None
        }
    }

    /// Whether it is the schema of this kind.
    pub(super) fn is_for(&self, api_version: &str, kind: &str) -> bool {
        let (group, version) = group_and_version(api_version);
        self.kind.eq_ignore_ascii_case(kind)
            && self.version == version
            && match &self.group {
                Group::Whole(own) => own == group,
                Group::FirstLabel(label) => group.split('.').next() == Some(label),
                Group::Any => !group.is_empty(),
            }
    }

    /// Adds the faults of `object`, but for those of its `metadata`.
    pub(crate) fn validate(&self, object: &Value, release: KubeVersion, report: &mut Report) {
        let Content { exact, structural } = match self.content.get_or_init(|| read(&self.file)) {
            Ok(content) => content,
            Err(why) => {
                let message = format!("the schema in {} cannot be used: {why}", self.file.name());
                return report.faults.push(Fault::new(
                    codes::UNKNOWN_KIND,
                    FieldPath::from_iter(["kind"]),
                    message,
                ));
            }
        };
        let Some(schema) = structural else {
            return report.faults.extend(exact.check(object).into_iter().map(|breach| breach.fault));
        };
        let Some(created) = defaults::apply(object.clone(), schema) else {
            return report
                .faults
                .push(Place::Root.fault(codes::OUT_OF_RANGE, "is too large with its defaults"));
        };
        report.faults.extend(exact.check(&created).into_iter().map(|breach| breach.fault));
        if report.is_valid() {
            values::check(&created, schema, Place::Root, release, report);
            rules::check(&created, schema, Place::Root, rules::Old::Absent, report);
        }
    }
}

/// Whether a folder is named like `work.example.com`, and not like `..` or `v1.2`.
fn is_group(folder: &str) -> bool {
    folder.rsplit_once('.').is_some_and(|(start, end)| {
        !start.is_empty() && end.starts_with(|first: char| first.is_ascii_lowercase())
    })
}

fn parse(file: &SourceFile) -> Result<Value, String> {
    match ken_yaml::read(file, ken_yaml::Dialect::CORE) {
        Ok(documents) => Ok(documents.first().map(ken_yaml::Node::to_json).unwrap_or_default()),
        Err(fault) => Err(format!("{}: {}", file.locate(fault.span().start), fault.message)),
    }
}

fn read(file: &SourceFile) -> Result<Content, String> {
    let mut document = parse(file)?;
    if !["properties", "$ref", "allOf", "anyOf", "oneOf"]
        .iter()
        .any(|keyword| document.get(keyword).is_some())
        && document["type"] != "object"
    {
        return Err("it is no JSON Schema of an object".to_owned());
    }
    let structural = is_structural(&document).then(|| Schema::root(&document));
    from_openapi(&mut document);
    let documents = Documents::from_iter([(URI.to_owned(), document)]);
    Ok(Content { exact: JsonSchema::compile(&documents, URI, "").map_err(|flaw| flaw.message)?, structural })
}

fn is_structural(schema: &Value) -> bool {
    let properties = entries(&schema["properties"]).map(|(_, property)| property);
    let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| list(&schema[keyword]));
    let others =
        ["items", "additionalProperties", "not"].into_iter().filter_map(|keyword| schema.get(keyword));
    !schema.is_array()
        && !schema["type"].is_array()
        && schema["type"] != "null"
        && FOREIGN_KEYWORDS.iter().all(|keyword| schema.get(keyword).is_none())
        && properties.chain(branches).chain(others).all(is_structural)
}
