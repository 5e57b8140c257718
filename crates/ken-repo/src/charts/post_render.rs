//! What helm-controller does to a chart's objects before it applies them.

use std::fs;

use ken::{Identity, Json, Validator};
use ken_object::json;
use ken_project::Scratch;
use ken_project::packages::cannot_write;
use ken_yaml::Dialect;
use serde_json::json;

use super::chart::faulty;
use super::template::{self, Job, Manifest};
use super::{Result, Stop, values};

/// What a post-renderer could have in the beta versions of HelmRelease.
const REMOVED_FIELDS: [&str; 2] = ["patchesStrategicMerge", "patchesJson6902"];

/// Applies the release's `postRenderers` and `commonMetadata`, and adds Flux's labels and the namespace.
pub fn apply(release: &Json, manifests: &mut Vec<Manifest>, validator: &Validator, job: &Job) -> Result<()> {
    let spec = &release["spec"];
    let (mut crds, rest): (Vec<_>, Vec<_>) = manifests.drain(..).partition(Manifest::is_from_crds);
    crds.iter_mut().for_each(|manifest| add_owner(&mut manifest.data, release));
    manifests.append(&mut crds);

    let strategy = json::text(&spec["postRenderStrategy"]);
    let is_apart = |manifest: &Manifest| {
        ["nohooks", "separate"].contains(&strategy)
            && !json::annotation(&manifest.data, "helm.sh/hook").is_empty()
    };
    let (hooks, main): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_apart);
    manifests.extend(post_rendered(main, release, job)?);
    manifests.extend(if strategy == "nohooks" { hooks } else { post_rendered(hooks, release, job)? });

    if let Some(namespace) = template::namespace_of(release) {
        add_namespace(manifests, namespace, validator);
    }
    Ok(())
}

fn post_rendered(mut manifests: Vec<Manifest>, release: &Json, job: &Job) -> Result<Vec<Manifest>> {
    let spec = &release["spec"];
    for renderer in json::list(&spec["postRenderers"]) {
        if renderer["kustomize"].is_object() && !manifests.is_empty() {
            manifests = kustomized(manifests, &renderer["kustomize"], job)?;
        }
    }
    for manifest in &mut manifests {
        for field in ["labels", "annotations"] {
            for (key, value) in json::entries(&spec["commonMetadata"][field]) {
                json::set(&mut manifest.data, &["metadata", field, key], value.clone());
            }
        }
        add_owner(&mut manifest.data, release);
    }
    Ok(manifests)
}

fn add_owner(data: &mut Json, release: &Json) {
    for key in ["name", "namespace"].into_iter().filter(|key| !json::meta(release, key).is_empty()) {
        json::set(
            data,
            &["metadata", "labels", &format!("helm.toolkit.fluxcd.io/{key}")],
            json::meta(release, key),
        );
    }
}

/// Puts the namespaced objects that name no namespace into `namespace`. A kind of unknown scope counts as namespaced,
/// as most are.
fn add_namespace(manifests: &mut [Manifest], namespace: &str, validator: &Validator) {
    let definitions = manifests
        .iter()
        .map(|manifest| &manifest.data)
        .filter(|data| data["kind"] == "CustomResourceDefinition");
    let cluster_wide: Vec<_> = definitions
        .map(|definition| &definition["spec"])
        .filter(|spec| spec["scope"] == "Cluster")
        .map(|spec| (spec["group"].clone(), spec["names"]["kind"].clone()))
        .collect();
    for Manifest { data, .. } in manifests {
        let (api_version, kind) = json::type_of(data);
        let is_cluster_wide = validator.is_namespaced(api_version, kind) == Some(false)
            || cluster_wide
                .iter()
                .any(|(own_group, own_kind)| own_group == json::group(data) && own_kind == kind);
        if !is_cluster_wide && json::namespace(data).is_empty() {
            json::set(data, &["metadata", "namespace"], namespace);
        }
    }
}

fn kustomized(manifests: Vec<Manifest>, settings: &Json, job: &Job) -> Result<Vec<Manifest>> {
    if let Some(key) = REMOVED_FIELDS.iter().find(|key| !json::list(&settings[key]).is_empty()) {
        return Err(Stop::Unknown(format!("it has `{key}`, which Flux has replaced with `patches`")));
    }
    // Kustomize refuses an object that has only a `generateName`.
    let (named, unnamed): (Vec<_>, Vec<_>) =
        manifests.into_iter().partition(|manifest| !json::name(&manifest.data).is_empty());
    // Flux passes on only these fields. Others, such as a patch's `path`, would name files.
    let only = |list: &str, keys: &[&str]| -> Vec<Json> {
        let known = |item| {
            json::entries(item)
                .filter(|(key, _)| keys.contains(&key.as_str()))
                .map(|(key, value)| (key, value.clone()))
                .collect()
        };
        json::list(&settings[list]).iter().map(known).collect()
    };
    let kustomization = json!({
        "resources": ["chart.yaml"],
        "patches": only("patches", &["patch", "target"]),
        "images": only("images", &["name", "newName", "newTag", "digest"]),
    });
    let objects: String =
        named.iter().map(|manifest| format!("---\n{}", values::to_yaml(&manifest.data))).collect();
    let scratch = Scratch::temporary()?;
    for (name, text) in [("kustomization.yaml", values::to_yaml(&kustomization)), ("chart.yaml", objects)] {
        let file = scratch.path().join(name);
        fs::write(&file, text).map_err(|error| cannot_write(&file, &error))?;
    }
    let output = job.tool("kustomize", &["build", "."], scratch.path(), "apply the `postRenderers` of")?;
    let objects = template::objects_in(&String::from_utf8_lossy(&output), Dialect::KUBERNETES_DATA)
        .map_err(|why| faulty(format!("the YAML that the `postRenderers` give {why}")))?;
    let with_file = |data: Json| {
        let before =
            named.iter().find(|before| Identity::as_written(&before.data) == Identity::as_written(&data));
        Manifest { file: before.map(|before| before.file.clone()).unwrap_or_default(), data }
    };
    Ok(objects.into_iter().map(with_file).chain(unnamed).collect())
}
