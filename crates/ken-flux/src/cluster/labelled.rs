//! Finds objects of the core group by their labels.

use hyper::Method;
use ken_object::json::list;
use serde_json::Value as Json;

use super::{Cluster, Result, segment};

const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

impl Cluster {
    /// The metadata of each object that `selector` selects in a namespace.
    pub async fn list_labelled(&self, plural: &str, namespace: &str, selector: &str) -> Result<Vec<Json>> {
        let selector = selector.replace('=', "%3D");
        let uri = format!("/api/v1/namespaces/{}/{plural}?labelSelector={selector}", segment(namespace)?);
        Ok(list(&self.send(Method::GET, &uri, METADATA_LIST, None).await?["items"]).to_vec())
    }
}
