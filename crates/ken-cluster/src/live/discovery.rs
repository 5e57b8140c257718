//! Finds the paths under which a cluster serves objects.

use std::collections::BTreeMap;

use ken_object::flux::lives_in_namespaces;
use ken_object::json::{group_and_version, list, text};
use serde_json::Value as Json;

use crate::Result;
use crate::kubectl::{api_path, encoded};
use crate::proxy::Proxy;

/// One kind at one version that the cluster serves.
#[derive(Clone)]
pub struct Served {
    pub api_version: String,
    pub plural: String,
    pub is_namespaced: bool,
}

impl Served {
    /// The path of all its objects in `namespace`.
    pub fn collection(&self, namespace: &str) -> String {
        let scope =
            if self.is_namespaced { format!("/namespaces/{}", encoded(namespace)) } else { String::new() };
        format!("{}{scope}/{}", api_path(&self.api_version), self.plural)
    }

    /// The path of one object. None for a name that would lead to another path, and that no object can have.
    pub fn path(&self, namespace: &str, name: &str) -> Option<String> {
        let is_segment = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['/', '%']);
        if is_segment(name) && (!self.is_namespaced || is_segment(namespace)) {
            Some(format!("{}/{}", self.collection(namespace), encoded(name)))
        } else {
            None
        }
    }
}

/// Finds the served kinds. It asks for each API version once and only when needed, since that of an add-on may be
/// down.
pub struct Discovery<'a> {
    proxy: &'a Proxy,
    groups: Json,
    versions: BTreeMap<String, Json>,
}

impl<'a> Discovery<'a> {
    pub async fn new(proxy: &'a Proxy) -> Result<Discovery<'a>> {
        Ok(Discovery {
            proxy,
            groups: proxy.find("/apis").await?.unwrap_or_default(),
            versions: BTreeMap::new(),
        })
    }

    /// Each kind whose objects go with their Namespace, once. A group that is down is passed over.
    pub async fn namespaced(&self) -> Vec<Served> {
        let versions = list(&self.groups["groups"]).iter().flat_map(|group| list(&group["versions"]));
        let mut found: Vec<Served> = Vec::new();
        for api_version in ["v1"]
            .into_iter()
            .chain(versions.map(|version| text(&version["groupVersion"])))
            .collect::<Vec<_>>()
        {
            let Ok(Some(served)) = self.proxy.find(&api_path(api_version)).await else { continue };
            for resource in list(&served["resources"]).iter().filter(|resource| lives_in_namespaces(resource))
            {
                let plural = text(&resource["name"]).to_owned();
                let group = group_and_version(api_version).0;
                if !found
                    .iter()
                    .any(|known| known.plural == plural && group_and_version(&known.api_version).0 == group)
                {
                    found.push(Served { api_version: api_version.to_owned(), plural, is_namespaced: true });
                }
            }
        }
        found
    }

    /// `kind` at `api_version` if that is served, or else at the version of its group that the server prefers.
    pub async fn find(&mut self, api_version: &str, kind: &str) -> Result<Option<Served>> {
        let group = group_and_version(api_version).0;
        let listed = list(&self.groups["groups"]).iter().filter(|listed| listed["name"] == group);
        let listed =
            listed.flat_map(|listed| list(&listed["versions"])).map(|version| text(&version["groupVersion"]));
        let mut versions: Vec<_> =
            listed.chain(group.is_empty().then_some("v1")).map(str::to_owned).collect();
        versions.sort_by_key(|version| version != api_version);
        for api_version in versions {
            if !self.versions.contains_key(&api_version) {
                let resources = self.proxy.find(&api_path(&api_version)).await?;
                self.versions.insert(api_version.clone(), resources.unwrap_or_default());
            }
            let is_wanted =
                |resource: &&Json| resource["kind"] == kind && !text(&resource["name"]).contains('/');
            if let Some(resource) = list(&self.versions[&api_version]["resources"]).iter().find(is_wanted) {
                let plural = text(&resource["name"]).to_owned();
                return Ok(Some(Served {
                    api_version,
                    plural,
                    is_namespaced: resource["namespaced"] == true,
                }));
            }
        }
        Ok(None)
    }
}
