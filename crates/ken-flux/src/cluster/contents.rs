//! Searches the objects in a Namespace, or all objects of one kind.

use hyper::Method;
use ken_object::flux::lives_in_namespaces;
use ken_object::json::{list, meta, text};
use serde_json::Value as Json;

use super::{Cluster, Error, Result, group_path, percent_encoded, segment};
use crate::api::{Key, Target};

/// A page is held whole, and the metadata of one object can have 256 KiB of annotations.
const PAGE_SIZE: usize = 50;
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

impl Cluster {
    /// The first object in `namespace` whose metadata is `wanted`. It is an error if a kind cannot be listed.
    pub async fn find_in_namespace(
        &self,
        namespace: &str,
        wanted: &(impl Fn(&Json) -> bool + Sync),
    ) -> Result<Option<Target>> {
        let groups = self.describe("/apis").await?.unwrap_or_default();
        let versions = list(&groups["groups"]).iter().flat_map(|group| list(&group["versions"]));
        let versions: Vec<_> = versions.map(|version| text(&version["groupVersion"])).collect();
        let mut seen = Vec::new();
        for api_version in [&["v1"], &versions[..]].concat() {
            let (group, version) = ken_object::json::group_and_version(api_version);
            let root = group_path(group, version)?;
            let served = self.describe(&root).await?.unwrap_or_default();
            for resource in list(&served["resources"]) {
                let kind = (group, text(&resource["kind"]).to_owned());
                if !lives_in_namespaces(resource) || seen.contains(&kind) {
                    continue;
                }
                let plural = segment(text(&resource["name"]))?;
                let collection = format!("{root}/namespaces/{}/{plural}", segment(namespace)?);
                if let Some(key) = self.find_in(&collection, wanted).await? {
                    return Ok(Some(Target::new(api_version, &kind.1, key)));
                }
                seen.push(kind);
            }
        }
        Ok(None)
    }

    /// The first object of the kind that the CRD `definition` defines whose metadata is `wanted`.
    pub async fn find_of_definition(
        &self,
        definition: &Json,
        wanted: &(impl Fn(&Json) -> bool + Sync),
    ) -> Result<Option<Target>> {
        let spec = &definition["spec"];
        let Some(served) = list(&spec["versions"]).iter().find(|version| version["served"] == true) else {
            return Ok(None);
        };
        let group = text(&spec["group"]);
        let version = text(&served["name"]);
        let collection =
            format!("{}/{}", group_path(group, version)?, segment(text(&spec["names"]["plural"]))?);
        let found = self.find_in(&collection, wanted).await?;
        Ok(found.map(|key| Target::new(&format!("{group}/{version}"), text(&spec["names"]["kind"]), key)))
    }

    async fn find_in(
        &self,
        collection: &str,
        wanted: &(impl Fn(&Json) -> bool + Sync),
    ) -> Result<Option<Key>> {
        let mut token = String::new();
        loop {
            let uri = format!("{collection}?limit={PAGE_SIZE}&continue={}", percent_encoded(&token));
            let page = match self.send(Method::GET, &uri, METADATA_LIST, None).await {
                // An account that may delete a Namespace often may not list all that is in it.
                Err(error) if error.code() == Some(403) => {
                    self.as_itself().send(Method::GET, &uri, METADATA_LIST, None).await.map_err(|_| error)
                }
                page => page,
            };
            let page = match page {
                Err(Error::NotServed) => return Ok(None),
                page => page?,
            };
            if let Some(found) = list(&page["items"]).iter().find(|item| wanted(item)) {
                return Ok(Some(Key::new(meta(found, "namespace"), meta(found, "name"))));
            }
            match meta(&page, "continue") {
                next if next.is_empty() || next == token => return Ok(None),
                next => token = next.to_owned(),
            }
        }
    }
}
