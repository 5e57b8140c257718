//! Finds a cluster's release, the kinds that it serves without a CRD, and their OpenAPI.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use ken_object::json::{entries, group_and_version, list, text};
use ken_schema::stored::each_child;
use ken_validate::catalog::Catalog;
use ken_validate::{KubeVersion, ServedApi, ServedKind};
use serde_json::{Map, Value as Json, json};

use crate::kubectl::{api_path, unreadable};
use crate::{Kubectl, Resource, Result};

/// How many kubectl processes run at one time. They mostly wait.
const AT_ONCE: usize = 4;

/// The keywords of a schema that bear on a verdict.
const KEYWORDS: [&str; 15] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "default",
    "enum",
    "format",
    "items",
    "oneOf",
    "properties",
    "required",
    "type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
    "x-kubernetes-preserve-unknown-fields",
];

/// The kinds of one API version, and their schemas.
type Described = (BTreeMap<String, ServedKind>, Map<String, Json>);

/// Describes every API version but those that `crds` define.
///
/// An add-on's own API server is often down, so its versions are only noted as unavailable. If one of Kubernetes' own
/// versions is unavailable, that is an error.
pub(crate) fn describe(kubectl: &Kubectl, crds: &[Json]) -> Result<ServedApi> {
    let mut api = ServedApi { minor: minor(kubectl.version())?, ..ServedApi::default() };
    let own: BTreeSet<_> =
        Catalog::of(api.nearest_release()).kinds().iter().map(|kind| kind.api_version).collect();
    let defined: BTreeSet<String> = crds.iter().flat_map(api_versions_of).collect();

    let groups = kubectl.get("/apis")?;
    let listed = list(&groups["groups"]).iter().flat_map(|group| list(&group["versions"]));
    let mut versions: Vec<&str> =
        listed.map(|version| text(&version["groupVersion"])).chain(["v1"]).collect();
    versions.retain(|version| own.contains(version) || !defined.contains(*version));
    versions.sort_unstable();

    for (version, described) in versions.iter().zip(describe_each(kubectl, &versions)) {
        match described {
            Ok((kinds, schemas)) => {
                api.kinds.insert((*version).to_owned(), kinds);
                // An add-on may be built with older types than the server's own.
                for (name, schema) in schemas {
                    if own.contains(version) || !api.schemas.contains_key(&name) {
                        api.schemas.insert(name, schema);
                    }
                }
            }
            Err(error) if own.contains(version) => return Err(error),
            Err(_) => {
                api.unavailable.insert((*version).to_owned());
            }
        }
    }
    Ok(api)
}

/// The resource of a kind, and whether it has namespaces, if `api` or one of `crds` serves it.
pub(crate) fn find<'a>(
    api: &'a ServedApi,
    crds: &'a [Json],
    api_version: &'a str,
    kind: &'a str,
) -> Option<(Resource<'a>, bool)> {
    if let Some(served) = api.kinds.get(api_version).and_then(|kinds| kinds.get(kind)) {
        return Some((Resource { api_version, kind, plural: &served.plural }, served.namespaced));
    }
    let mut namesakes = crds.iter().filter(|crd| crd["spec"]["names"]["kind"] == kind);
    let spec = &namesakes.find(|crd| api_versions_of(crd).any(|served| served == api_version))?["spec"];
    Some((Resource { api_version, kind, plural: text(&spec["names"]["plural"]) }, spec["scope"] != "Cluster"))
}

/// The API versions that a CRD serves.
pub(crate) fn api_versions_of(crd: &Json) -> impl Iterator<Item = String> {
    let served = list(&crd["spec"]["versions"]).iter().filter(|version| version["served"] == true);
    served.map(|version| format!("{}/{}", text(&crd["spec"]["group"]), text(&version["name"])))
}

/// The minor release that a server acts as. It can be told to emulate an older one, and then says so.
fn minor(version: &Json) -> Result<u8> {
    let built = KubeVersion::minor_in(text(&version["gitVersion"]));
    let number = |key: &str| text(&version[key]).trim_end_matches('+').parse().ok();
    let emulated =
        number("emulationMinor").filter(|emulated| number("minor").is_some_and(|own| *emulated < own));
    emulated.or(built).ok_or_else(|| unreadable("/version", "it names no release of Kubernetes 1").into())
}

fn describe_each(kubectl: &Kubectl, versions: &[&str]) -> Vec<Result<Described>> {
    thread::scope(|scope| {
        let describe_all = |share: &[&str]| -> Vec<_> {
            share.iter().map(|version| describe_one(kubectl, version)).collect()
        };
        let shares = versions.chunks(versions.len().div_ceil(AT_ONCE));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || describe_all(share))).collect();
        let results = workers.into_iter().map(thread::ScopedJoinHandle::join);
        results.flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

fn describe_one(kubectl: &Kubectl, api_version: &str) -> Result<Described> {
    let path = api_path(api_version);
    let discovery = kubectl.get(&path)?;
    let Some(resources) = discovery["resources"].as_array() else {
        return Err(unreadable(&path, "the answer is not a list of resources").into());
    };
    let can_be_created = |resource: &&Json| {
        !text(&resource["name"]).contains('/') && list(&resource["verbs"]).contains(&"create".into())
    };
    let resources: Vec<_> = resources.iter().filter(can_be_created).collect();
    if resources.is_empty() {
        return Ok(Described::default());
    }
    let document = kubectl.get(&format!("/openapi/v3{path}"))?;
    let published = &document["components"]["schemas"];
    let (group, version) = group_and_version(api_version);
    let mut kinds = BTreeMap::new();
    for resource in resources {
        let identity = json!({"group": group, "version": version, "kind": resource["kind"]});
        let schema = entries(published)
            .find(|(_, schema)| list(&schema["x-kubernetes-group-version-kind"]).contains(&identity));
        let kind = ServedKind {
            plural: text(&resource["name"]).to_owned(),
            namespaced: resource["namespaced"] == true,
            schema: schema.map(|(name, _)| name.clone()),
        };
        kinds.insert(text(&resource["kind"]).to_owned(), kind);
    }
    let schemas = reached(published, kinds.values().filter_map(|kind| kind.schema.clone()).collect());
    Ok((kinds, schemas))
}

/// The `wanted` schemas and all that they refer to, each with its [`KEYWORDS`] alone.
fn reached(published: &Json, mut wanted: Vec<String>) -> Map<String, Json> {
    let mut schemas = Map::new();
    while let Some(name) = wanted.pop() {
        if let Some(schema) = published.get(&name)
            && !schemas.contains_key(&name)
        {
            let mut schema = schema.clone();
            cut_down(&mut schema, &mut wanted);
            schemas.insert(name, schema);
        }
    }
    schemas
}

fn cut_down(schema: &mut Json, references: &mut Vec<String>) {
    if let Json::Object(keywords) = schema {
        keywords.retain(|keyword, _| KEYWORDS.contains(&keyword.as_str()));
    }
    references.extend(schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()).map(str::to_owned));
    each_child(schema, &mut |child| cut_down(child, references));
}
