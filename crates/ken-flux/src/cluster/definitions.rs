//! The cluster's own CRDs, against which a render is validated.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use super::{Cluster, Error, Path, Resource, Result};
use crate::api::Key;
use crate::locked;
use ken_object::json::{meta, remove};

/// The size limit of the cache, in bytes. The cache is cleared when it grows past this.
const MOST_KEPT: usize = 16 << 20;

/// By name: the resourceVersion, and the CRD as text, which takes a tenth of the room of a tree.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, (String, Arc<str>)>>);

impl Cluster {
    /// The CRD of a kind, or `None` if the cluster does not serve it. A kind that is served with no CRD that
    /// the controller can read gets one that allows everything: the server's dry run is then its only check.
    pub async fn definition(&self, api_version: &str, kind: &str) -> Result<Option<Json>> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = match self.resource(group, version, kind).await {
            Ok(Some(resource)) => resource,
            Ok(None) | Err(Error::BadName(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        let stored = match self.as_itself().stored_definition(&format!("{}.{group}", resource.plural)).await {
            Err(error) if error.code() == Some(403) => None,
            result => result?,
        };
        if stored.is_some() {
            return Ok(stored);
        }
        // A kind is asked for once, and the same output may have it in another version too.
        let mut versions = vec![resource.version.clone()];
        for other in self.versions_of(group).await?.into_iter().filter(|other| other != version) {
            if matches!(self.resource(group, &other, kind).await, Ok(Some(_))) {
                versions.push(other);
            }
        }
        Ok(Some(without_schema(group, &resource, &versions)))
    }

    async fn stored_definition(&self, name: &str) -> Result<Option<Json>> {
        let path = Path::new("apiextensions.k8s.io", "v1", "customresourcedefinitions", &Key::new("", name))?;
        let kept = locked(&self.definitions.0).get(name).cloned();
        if let Some((version, text)) = kept
            && self.get_metadata(&path).await?.is_some_and(|live| meta(&live, "resourceVersion") == version)
        {
            return Ok(serde_json::from_str(&text).ok());
        }
        let Some(mut definition) = self.get(&path).await? else { return Ok(None) };
        let version = meta(&definition, "resourceVersion").to_owned();
        remove(&mut definition, &["status"]);
        definition["metadata"] = json!({"name": name});
        let mut kept = locked(&self.definitions.0);
        if kept.values().map(|(_, text)| text.len()).sum::<usize>() > MOST_KEPT {
            kept.clear();
        }
        kept.insert(name.to_owned(), (version, definition.to_string().into()));
        Ok(Some(definition))
    }
}

fn without_schema(group: &str, resource: &Resource, versions: &[String]) -> Json {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = |name: &String| json!({"name": name, "served": true, "schema": schema});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", resource.plural)},
        "spec": {
            "group": group,
            "names": {"kind": resource.kind, "plural": resource.plural},
            "scope": if resource.is_namespaced { "Namespaced" } else { "Cluster" },
            "versions": versions.iter().map(version).collect::<Json>(),
        },
    })
}
