//! Looks into a Namespace or a CRD that a KCLRun no longer renders, for an object that keeps it from being pruned.

use ken_object::Identity;
use ken_object::flux::protects_holder;
use ken_object::json::{list, meta, text};
use serde_json::Value as Json;

use super::owner::OwnerName;
use super::{Session, each};
use crate::Result;
use crate::kubectl::{api_path, encoded};

const PAGE_SIZE: usize = 500;

impl Session<'_> {
    /// Whether `live` holds an object of another run, or one that must not be deleted. A kind that this account may
    /// not list counts as empty, so that a possible deletion is still reported.
    pub(super) async fn is_protected(&self, live: &Json, owner: &OwnerName) -> Result<bool> {
        let Identity { group, kind, name, .. } = Identity::as_written(live);
        let collections: Vec<String> = match (group, kind) {
            ("", "Namespace") => {
                self.discovery.namespaced().await.iter().map(|served| served.collection(name)).collect()
            }
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                let spec = &live["spec"];
                let served = list(&spec["versions"]).iter().find(|version| version["served"] == true);
                let api_version =
                    served.map(|served| format!("{}/{}", text(&spec["group"]), text(&served["name"])));
                let plural = text(&spec["names"]["plural"]);
                api_version.iter().map(|api_version| format!("{}/{plural}", api_path(api_version))).collect()
            }
            _ => return Ok(false),
        };
        let searches = collections.iter().map(|collection| self.has_protector(collection, owner));
        Ok(each(&format!("looking into {kind} {name}"), self.progress, searches).await?.contains(&true))
    }

    async fn has_protector(&self, collection: &str, owner: &OwnerName) -> Result<bool> {
        let mut token = String::new();
        loop {
            let path = format!("{collection}?limit={PAGE_SIZE}&continue={}", encoded(&token));
            let page = self.proxy.list_metadata(&path).await?.body;
            if list(&page["items"]).iter().any(|item| protects_holder(item, (&owner.namespace, &owner.name)))
            {
                return Ok(true);
            }
            token = meta(&page, "continue").to_owned();
            if token.is_empty() {
                return Ok(false);
            }
        }
    }
}
