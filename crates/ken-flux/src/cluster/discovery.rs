//! Which kinds a cluster serves, asked for one group version at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::Method;
use ken::KubeVersion;
use serde_json::Value as Json;

use super::{Cluster, Error, JSON, Path, Result, group_path, segment};
use crate::api::{Key, Target};
use crate::locked;
use ken_object::json::{list, text};

const FRESH_FOR: Duration = Duration::from_secs(300);

/// A kind in one version, as API discovery describes it.
#[derive(Clone, Debug)]
pub struct Resource {
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
}

impl Resource {
    /// The request path of `target`, which must have a namespace if the kind is namespaced.
    pub fn path_of(&self, target: &Target) -> Result<Path> {
        if self.is_namespaced && target.namespace.is_empty() {
            return Err(Error::BadName(String::new()));
        }
        let namespace = if self.is_namespaced { &target.namespace } else { "" };
        Path::new(&target.group, &self.version, &self.plural, &Key::new(namespace, &target.name))
    }
}

type Dated<T> = (Instant, T);

/// Recent answers of API discovery.
#[derive(Default)]
pub(super) struct Cache {
    /// By the path of the group version.
    resources: Mutex<HashMap<String, Dated<Arc<[Resource]>>>>,
    release: Mutex<Option<Dated<u8>>>,
}

impl Cache {
    /// Drops what is known of the group version that `uri` belongs to.
    pub(super) fn forget(&self, uri: &str) {
        locked(&self.resources).retain(|path, _| !uri.starts_with(path));
    }
}

impl Cluster {
    /// Looks up a kind. A miss is never cached, because the kind's CRD may have just been installed.
    pub async fn resource(&self, group: &str, version: &str, kind: &str) -> Result<Option<Resource>> {
        let path = group_path(group, version)?;
        let find = |resources: &[Resource]| resources.iter().find(|resource| resource.kind == kind).cloned();
        let known = locked(&self.discovered.resources).get(&path).cloned();
        if let Some(found) = known.filter(|(at, _)| at.elapsed() < FRESH_FOR).and_then(|(_, all)| find(&all))
        {
            return Ok(Some(found));
        }
        let Some(served) = self.describe(&path).await? else { return Ok(None) };
        let resources =
            list(&served["resources"]).iter().filter(|served| !text(&served["name"]).contains('/'));
        let resources: Arc<[_]> = resources
            .map(|served| Resource {
                version: version.to_owned(),
                kind: text(&served["kind"]).to_owned(),
                plural: text(&served["name"]).to_owned(),
                is_namespaced: served["namespaced"] == true,
            })
            .collect();
        locked(&self.discovered.resources).insert(path, (Instant::now(), resources.clone()));
        Ok(find(&resources))
    }

    /// The versions in which a group is served.
    pub async fn versions_of(&self, group: &str) -> Result<Vec<String>> {
        if group.is_empty() {
            return Ok(vec!["v1".to_owned()]);
        }
        let served = self.describe(&format!("/apis/{}", segment(group)?)).await?.unwrap_or_default();
        Ok(list(&served["versions"]).iter().map(|version| text(&version["version"]).to_owned()).collect())
    }

    /// The target's kind at its version, or else at any that is served.
    pub async fn resource_at_any_version(&self, target: &Target) -> Result<Option<Resource>> {
        let Target { group, version, kind, .. } = target;
        if !version.is_empty()
            && let Some(found) = self.resource(group, version, kind).await?
        {
            return Ok(Some(found));
        }
        for other in self.versions_of(group).await? {
            if let Some(found) = self.resource(group, &other, kind).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The minor version, such as 34 for Kubernetes 1.34. It defaults to the newest release that ken knows.
    pub async fn minor_release(&self) -> Result<u8> {
        if let Some((_, known)) = locked(&self.discovered.release).filter(|(at, _)| at.elapsed() < FRESH_FOR)
        {
            return Ok(known);
        }
        let version = self.describe("/version").await?.unwrap_or_default();
        let minor =
            KubeVersion::minor_in(text(&version["gitVersion"])).unwrap_or(KubeVersion::default().minor());
        *locked(&self.discovered.release) = Some((Instant::now(), minor));
        Ok(minor)
    }

    /// Reads a discovery document with the controller's own rights. Returns `None` if the path is not served.
    pub(super) async fn describe(&self, path: &str) -> Result<Option<Json>> {
        match self.as_itself().send(Method::GET, path, JSON, None).await {
            Err(error) if matches!(error, Error::NotServed) || error.code() == Some(404) => Ok(None),
            result => result.map(Some),
        }
    }
}
