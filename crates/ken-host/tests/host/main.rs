//! The host, called in process, in folders other than the process's own.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod files;
mod invocation;
mod projects;
mod receipts;
mod sharing;

use std::fs;

use ken_host::Host;
use tempfile::TempDir;

const CRD: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a.io, \
    names: {kind: Lamp}, scope: Cluster, versions: [{name: v1, served: true, schema: {openAPIV3Schema: \
    {type: object, properties: {watts: {type: integer, maximum: 100}}}}}]}}";

/// A folder with some files, which goes when this does.
struct Folder(TempDir);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn host(&self, inside: &str) -> Host {
        Host::new(self.0.path().join(inside)).unwrap()
    }
}

/// Reads an invocation as an embedder might store one.
fn invocation(fields: serde_json::Value) -> ken_host::Invocation {
    serde_json::from_value(fields).unwrap()
}

fn account(name: &str) -> String {
    format!("account = {{apiVersion = 'v1', kind = 'ServiceAccount', metadata.name = {name}}}")
}
