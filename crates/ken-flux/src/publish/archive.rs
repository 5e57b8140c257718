//! Packs objects for kustomize-controller. The same objects always give the same bytes, and so the same revision.

use std::io;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value as Json;

use crate::cluster::as_yaml;

const KUSTOMIZATION: &str =
    "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n- manifests.yaml\n";

/// A tar.gz with `manifests.yaml`, and a `kustomization.yaml` that lists it.
pub fn pack<'a>(objects: impl Iterator<Item = &'a Json>) -> io::Result<Vec<u8>> {
    // Each document is JSON, in which no reader can take the text `on` or `1e3` for something else.
    let manifests: String =
        objects.map(|object| format!("---\n{}\n", as_yaml(&format!("{object:#}")))).collect();
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (name, content) in [("kustomization.yaml", KUSTOMIZATION), ("manifests.yaml", &manifests)] {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        archive.append_data(&mut header, name, content.as_bytes())?;
    }
    archive.into_inner()?.finish()
}
