//! CustomResourceDefinitions, and the CompositeResourceDefinitions that Crossplane makes them from.

use std::collections::btree_map::{BTreeMap, Entry};
use std::rc::Rc;
use std::sync::Arc;

use ken_object::List;
use ken_source::{Diagnostic, SourceFile, stored_crds};
use serde_json::{Value, json};

use super::{stored, templated};
use crate::document::{At, Document};
use crate::lower::{self, Declaration, Dialect, HAS_TWINS, Name, Need, Output, Part};
use crate::model::{Claim, Module};
use crate::notes::Notes;
use crate::{GeneratedFile, Language, Layout, Options, Result, Role, codes, kcl, naming, upbound};

/// The kind of a CRD.
pub const CRD: &str = "CustomResourceDefinition";
const XRD: &str = "CompositeResourceDefinition";
const MRD: &str = "ManagedResourceDefinition";
/// The kinds that define other kinds.
pub const KINDS: [&str; 3] = [CRD, XRD, MRD];

/// A CRD in the form of `apiextensions.k8s.io/v1`.
struct Crd {
    value: Value,
    at: At,
    /// Whether the CRD was written with one schema for all versions.
    shares_schema: bool,
}

/// Puts the schemas into `out`, and gives the files that go beside them.
pub fn read(inputs: &[Arc<SourceFile>], options: &Options, out: &mut Output) -> Result<Vec<GeneratedFile>> {
    let mut crds = BTreeMap::new();
    for file in inputs {
        for Document { value, at } in templated::read(file, &mut out.notes)? {
            let is_definition =
                value["kind"].as_str().is_some_and(|kind| KINDS.contains(&kind) || kind.ends_with("List"));
            if is_definition || options.kinds.is_empty() {
                collect(value, at, &mut crds, &mut out.notes);
            }
        }
    }
    if crds.is_empty() && !out.notes.has_errors() {
        return Err(super::nothing_to_import(
            "CustomResourceDefinition or CompositeResourceDefinition",
            inputs,
        ));
    }
    select(&mut crds, &options.kinds)?;
    let mut places = Places::default();
    let mut files = Vec::new();
    for ((group, kind), crd) in &crds {
        let versions = Part::new(&crd.value["spec"], crd.at.key("spec"), 0).list("versions");
        let numbers = || versions.iter().map(|version| version.text("name").unwrap_or_default());
        let mut names: Vec<_> =
            numbers().map(|number| name_of(group, number, kind, options.layout)).collect();
        keep_versions_apart(&mut names, numbers());
        for (version, name) in versions.iter().zip(names) {
            let number = version.text("name").unwrap_or_default();
            let api_version = format!("{group}/{number}");
            places.claim(&name, &api_version, &crd.at, options, &mut out.notes);
            let written = &version.value["schema"]["openAPIV3Schema"];
            let at = if crd.shares_schema {
                crd.at.key("spec").key("validation")
            } else {
                version.at.key("schema")
            };
            let at = at.key("openAPIV3Schema");
            let schema = root_schema(written, &api_version, kind, &at, &mut out.notes);
            let root = Declaration { part: Part::new(&schema, at, 0), name, need: Need::Root };
            lower::lower(&[root], &[], Dialect::Crd, out);
        }
        if let Some(path) = stored_crds::file_of(group, kind) {
            out.made_from.insert(path.clone(), [crd.at.file_name().to_owned()].into());
            let text = format!("{}\n", stored::for_validation(&crd.value));
            files.push(GeneratedFile { path, text, role: Role::StoredCrd });
        }
    }
    files.extend(shared_metadata(options));
    if options.layout == Layout::Upbound && crds.keys().all(|(group, _)| group != upbound::GROUP) {
        files.extend(schemas_of_tests(options));
    }
    Ok(if options.language == Language::Kcl { files } else { Vec::new() })
}

fn select(crds: &mut BTreeMap<(String, String), Crd>, wanted: &[String]) -> Result<()> {
    let names = |(group, kind): &(String, String)| [kind.clone(), format!("{kind}.{group}")];
    if let Some(missing) =
        wanted.iter().find(|wanted| !crds.keys().flat_map(names).any(|name| name == **wanted))
    {
        let fault =
            Diagnostic::error(codes::NOTHING_TO_IMPORT, format!("the inputs define no kind {missing}"));
        return Err(vec![fault.suggest(missing, crds.keys().flat_map(names))]);
    }
    crds.retain(|key, _| wanted.is_empty() || names(key).iter().any(|name| wanted.contains(name)));
    Ok(())
}

fn collect(mut value: Value, at: At, crds: &mut BTreeMap<(String, String), Crd>, notes: &mut Notes) {
    let kind = value["kind"].as_str().unwrap_or_default().to_owned();
    if let Some(list) = List::of(&value) {
        let items = value["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
        for (index, mut item) in items.into_iter().enumerate() {
            list.complete(&mut item);
            collect(item, at.key("items").index(index), crds, notes);
        }
        return;
    }
    let shares_schema = value["spec"].get("validation").is_some();
    let found = match kind.as_str() {
        CRD | XRD | MRD if !is_complete(&value, &at, notes) => return,
        CRD | MRD => vec![stored::upgrade(value)],
        XRD => ken_validate::crds_of_xrd(&value),
        _ => Vec::new(),
    };
    if found.is_empty() {
        let warning =
            Diagnostic::warning(codes::NOT_IMPORTED, "documents that are not CRDs or XRDs are passed over")
                .hint("`-m yaml` turns manifests into KCL");
        notes.add(warning, &at.key("kind"));
    }
    for value in found {
        let [group, kind] = [&value["spec"]["group"], &value["spec"]["names"]["kind"]]
            .map(|name| name.as_str().unwrap_or_default().to_owned());
        let key = (group, kind);
        if let Some(old) = crds.get(&key)
            && stored::for_validation(&old.value) != stored::for_validation(&value)
        {
            let message =
                format!("{} of {} is defined again, differently, and the later one is used", key.1, key.0);
            let hint = format!("the earlier one is in {}", old.at.file_name());
            notes.add(Diagnostic::warning(codes::NOT_IMPORTED, message).hint(hint), &at.key("spec"));
        }
        crds.insert(key, Crd { value, at: at.clone(), shares_schema });
    }
}

/// Whether the definition has the names from which file names are made, and they are usable.
fn is_complete(definition: &Value, at: &At, notes: &mut Notes) -> bool {
    let spec = &definition["spec"];
    let at = at.key("spec");
    let mut names =
        vec![(&spec["group"], at.key("group")), (&spec["names"]["kind"], at.key("names").key("kind"))];
    if spec["claimNames"].is_object() {
        names.push((&spec["claimNames"]["kind"], at.key("claimNames").key("kind")));
    }
    match spec["versions"].as_array().filter(|versions| !versions.is_empty()) {
        Some(versions) => names.extend(
            versions
                .iter()
                .enumerate()
                .map(|(index, version)| (&version["name"], at.key("versions").index(index).key("name"))),
        ),
        None if spec["version"].is_string() => names.push((&spec["version"], at.key("version"))),
        None => names.push((&Value::Null, at.key("versions").index(0).key("name"))),
    }
    let is_fit = |position: usize, name: &str| match position {
        0 => stored_crds::file_of(name, "A").is_some() && name.len() <= 180,
        _ => stored_crds::file_of("a", name).is_some() && name.len() <= 63,
    };
    let faulty =
        names.iter().enumerate().find(|(at, (name, _))| !name.as_str().is_some_and(|text| is_fit(*at, text)));
    if let Some((_, (name, at))) = faulty {
        let message = match name {
            Value::Null => format!("the definition has no `{at}`"),
            _ => format!("`{at}` is {name}, and must be a DNS name: letters, digits and `-`"),
        };
        notes.malformed(Diagnostic::error(codes::INVALID_SCHEMA, message), at);
    }
    faulty.is_none()
}

fn name_of(group: &str, version: &str, kind: &str, layout: Layout) -> Name {
    let full = format!("{group}.{version}.{kind}");
    let stem = naming::file_stem(&full);
    let module = match layout {
        Layout::Version => Module { folder: vec![naming::version_folder(&stem).to_owned()], stem },
        Layout::Group => {
            Module { folder: vec![naming::importable(group), naming::importable(version)], stem }
        }
        Layout::Upbound => upbound::module_of(group, version, kind),
    };
    Name {
        name: naming::kind_name(kind),
        prefix: naming::type_name(&naming::pascal(&naming::pascal(&full))),
        claim: Claim::Fixed,
        module: Rc::new(module),
    }
}

/// In `unknown/`, two versions of one kind would clash, so then each gets a folder of its own.
fn keep_versions_apart<'a>(names: &mut [Name], versions: impl Iterator<Item = &'a str>) {
    let is_unknown = |(name, _): &(&mut Name, &str)| name.module.folder == [naming::UNKNOWN_VERSION];
    let unknown: Vec<_> = names.iter_mut().zip(versions).filter(is_unknown).collect();
    if unknown.len() > 1 {
        for (name, version) in unknown {
            Rc::make_mut(&mut name.module).folder = vec![naming::importable(version)];
        }
    }
}

/// Which API version has each file, and each kind in a folder.
#[derive(Default)]
struct Places {
    files: BTreeMap<Module, String>,
    kinds: BTreeMap<(Vec<String>, String), String>,
}

impl Places {
    fn claim(&mut self, name: &Name, api_version: &str, at: &At, options: &Options, notes: &mut Notes) {
        let Name { name: kind, module, .. } = name;
        let at = at.key("spec").key("names").key("kind");
        let own = format!("{kind} of {api_version}");
        if let Some(other) = self.files.insert(Module::clone(module), own.clone()) {
            let message = format!("{other} and {own} would both be written to {}", module.stem);
            let fault = Diagnostic::error(codes::NAME_CLASH, message)
                .hint("import one into another package, with `-p`");
            return notes.add(fault, &at);
        }
        match self.kinds.entry((module.folder.clone(), kind.clone())) {
            Entry::Vacant(entry) => drop(entry.insert(api_version.to_owned())),
            Entry::Occupied(_) if options.language != Language::Kcl => {}
            Entry::Occupied(entry) => {
                let other = entry.get();
                let folder = module.folder.join("/");
                let message = format!(
                    "{other} and {api_version} both have the kind {kind}, so {folder}/ cannot be imported whole"
                );
                let warning = Diagnostic::warning(codes::NAME_CLASH, message)
                    .hint("use `--layout group` for a folder for each group, or import single files");
                notes.add(warning, &at);
            }
        }
    }
}

/// The schema as the API server takes it, which sees to `apiVersion`, `kind` and `metadata` itself.
fn root_schema(written: &Value, api_version: &str, kind: &str, at: &At, notes: &mut Notes) -> Value {
    let mut schema = match written {
        Value::Object(_) => written.clone(),
        _ => json!({"x-kubernetes-preserve-unknown-fields": true}),
    };
    add_embedded_fields(&mut schema);
    if !schema["properties"].is_object() {
        if !schema["properties"].is_null() {
            notes.malformed(Diagnostic::error(codes::INVALID_SCHEMA, "`properties` must be a map"), at);
        }
        schema["properties"] = json!({});
    }
    let has_rules = |name: &Value| {
        ["maxLength", "minLength", "pattern", "enum"].iter().any(|keyword| !name[keyword].is_null())
    };
    if has_rules(&written["properties"]["metadata"]["properties"]["name"]) {
        notes.unchecked("the limits of `metadata.name`", at);
    }
    pin_identity(&mut schema, api_version, kind);
    schema["properties"]["metadata"] = object_meta(true);
    schema
}

/// Makes `apiVersion` and `kind` constants that programs need not give. `schema` has `properties`.
pub fn pin_identity(schema: &mut Value, api_version: &str, kind: &str) {
    let mut required = schema["required"].as_array().cloned().unwrap_or_default();
    for (field, value) in [("apiVersion", api_version), ("kind", kind)] {
        let description = schema["properties"][field]["description"].clone();
        schema["properties"][field] =
            json!({"type": "string", "const": value, "default": value, "description": description});
        required.push(json!(field));
    }
    schema["required"] = Value::Array(required);
}

/// Adds `apiVersion`, `kind` and `metadata` to embedded resources, which have them whether or not their schema lists
/// them.
fn add_embedded_fields(schema: &mut Value) {
    let is_embedded = schema["x-kubernetes-embedded-resource"] == true;
    if let Some(Value::Object(properties)) = schema.get_mut("properties")
        && is_embedded
        && !properties.is_empty()
    {
        for field in ["apiVersion", "kind"] {
            properties.entry(field).or_insert(json!({"type": "string"}));
        }
        properties.insert("metadata".to_owned(), json!({"type": "object"}));
    }
    stored::each_child(schema, &mut add_embedded_fields);
}

/// The schema of `ObjectMeta`. Every file has its own copy, so that it stands alone wherever it is put.
fn object_meta(has_twins: bool) -> Value {
    let record = |strings: &[&str], others: Value| {
        let mut record = json!({"type": "object", HAS_TWINS: has_twins, "properties": others});
        strings.iter().for_each(|name| record["properties"][name] = json!({"type": "string"}));
        record
    };
    let list = |item: Value| json!({"type": "array", "items": item});
    let flag = json!({"type": "boolean"});
    let integer = json!({"type": "integer"});
    let text_map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let identity = ["apiVersion", "kind", "name", "uid"];
    let mut owner = record(&identity, json!({"blockOwnerDeletion": flag, "controller": flag}));
    owner["required"] = json!(identity);
    let manager = record(
        &["apiVersion", "fieldsType", "manager", "operation", "subresource", "time"],
        json!({"fieldsV1": {}}),
    );
    record(
        &[
            "creationTimestamp",
            "deletionTimestamp",
            "generateName",
            "name",
            "namespace",
            "resourceVersion",
            "selfLink",
            "uid",
        ],
        json!({
            "annotations": text_map,
            "deletionGracePeriodSeconds": integer,
            "finalizers": list(json!({"type": "string"})),
            "generation": integer,
            "labels": text_map,
            "managedFields": list(manager),
            "ownerReferences": list(owner),
        }),
    )
}

/// The kinds that an Upbound project's tests are written in. They come with its tool, and with no package.
fn schemas_of_tests(options: &Options) -> Vec<GeneratedFile> {
    let mut out = Output::new(Notes::default());
    for (kind, written) in upbound::test_kinds() {
        let api_version = format!("{}/{}", upbound::GROUP, upbound::VERSION);
        let schema = root_schema(&written, &api_version, kind, &At::default(), &mut out.notes);
        let name = name_of(upbound::GROUP, upbound::VERSION, kind, Layout::Upbound);
        let root = Declaration { part: Part::new(&schema, At::default(), 0), name, need: Need::Root };
        lower::lower(&[root], &[], Dialect::Crd, &mut out);
    }
    let files = kcl::write(&mut out, options);
    files.into_iter().map(|file| GeneratedFile { role: Role::SharedCode, ..file }).collect()
}

/// The `ObjectMeta` that `kcl import` puts into every package, for the programs that import it from there.
fn shared_metadata(options: &Options) -> Vec<GeneratedFile> {
    let meta = object_meta(false);
    let folder: Vec<_> = "k8s/apimachinery/pkg/apis/meta/v1".split('/').map(str::to_owned).collect();
    let declarations = [
        ("ObjectMeta", &meta),
        ("OwnerReference", &meta["properties"]["ownerReferences"]["items"]),
        ("ManagedFieldsEntry", &meta["properties"]["managedFields"]["items"]),
    ]
    .map(|(name, schema)| {
        let module = Rc::new(Module { folder: folder.clone(), stem: naming::file_stem(name) });
        let part = Part::new(schema, At::default(), 0);
        Declaration { part, name: Name::declared(name.to_owned(), module), need: Need::Listed }
    });
    let mut out = Output::new(Notes::default());
    lower::lower(&declarations, &[], Dialect::Crd, &mut out);
    let files = kcl::write(&mut out, options);
    files.into_iter().map(|file| GeneratedFile { role: Role::SharedCode, ..file }).collect()
}
