//! What a Flux Kustomization makes of its folder, as kustomize-controller does it.

use std::path::Path;

use ken::{Diagnostic, Json};
use ken_object::Object;
use ken_object::json::{self, entries, list, text};

use super::variables::{self, Variables};
use crate::artifact::{Artifact, Entry, normalised};
use crate::checkout::{Checkout, documents_of_text};
use crate::codes::BAD_KUSTOMIZATION;
use crate::kustomize::{Build, Plan, Tracer};

/// The plan for `spec.path`, with the rest of `spec` written into its kustomization.
pub fn plan(spec: &Json, artifact: &Artifact, checkout: &Checkout) -> Plan {
    let folder = artifact.path_of(text(&spec["path"]));
    Plan::new(checkout, artifact, &folder, |settings| overlay(settings, spec, artifact, &folder))
}

/// The field of `spec`, if any, by which a Kustomization changes its source's objects before it applies them.
pub fn altering_field(spec: &Json) -> Option<&'static str> {
    let is_set = |field: &&str| match &spec[field] {
        Json::String(path) if *field == "path" => ken_source::path::join("/", path) != "/",
        value => !text(value).is_empty() || !list(value).is_empty() || entries(value).next().is_some(),
    };
    let fields = [
        "path",
        "targetNamespace",
        "namePrefix",
        "nameSuffix",
        "patches",
        "images",
        "components",
        "commonMetadata",
        "postBuild",
    ];
    fields.into_iter().find(is_set)
}

fn overlay(settings: &mut Json, spec: &Json, artifact: &Artifact, folder: &Path) {
    for (own, theirs) in [
        ("targetNamespace", "namespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
        ("buildMetadata", "buildMetadata"),
    ] {
        if !spec[own].is_null() && spec[own] != "" {
            settings[theirs] = spec[own].clone();
        }
    }
    let is_used = |component: &&Json| {
        let entry = artifact.entry(&normalised(&folder.join(text(component))));
        spec["ignoreMissingComponents"] != true || !matches!(entry, Entry::Missing)
    };
    let components = list(&spec["components"]).iter().filter(is_used);
    append(settings, "components", components.cloned());
    let patch = |patch: &Json| {
        entries(patch)
            .filter(|(key, _)| *key == "patch" || *key == "target")
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    append(settings, "patches", list(&spec["patches"]).iter().map(patch));

    for image in list(&spec["images"]) {
        let mut known =
            settings["images"].as_array_mut().into_iter().flatten().filter(|known| known.is_object());
        let Some(known) = known.find(|known| known["name"] == image["name"]) else {
            append(settings, "images", [image.clone()]);
            continue;
        };
        if !text(&image["newName"]).is_empty() {
            known["newName"] = image["newName"].clone();
        }
        if !text(&image["newTag"]).is_empty() || !text(&image["digest"]).is_empty() {
            known["newTag"] = image["newTag"].clone();
            known["digest"] = image["digest"].clone();
        }
    }
}

fn append(settings: &mut Json, key: &str, more: impl IntoIterator<Item = Json>) {
    let all: Vec<_> = list(&settings[key]).iter().cloned().chain(more).collect();
    if !all.is_empty() {
        settings[key] = all.into();
    }
}

/// The documents of a build as kustomize printed them, each with its text.
pub fn documents(build: &Build) -> Result<Vec<(&str, Json)>, Box<Diagnostic>> {
    let mut documents = Vec::new();
    for document in build.documents() {
        let unreadable = |why: String| {
            Diagnostic::error(
                BAD_KUSTOMIZATION,
                format!("cannot read the build of {}: {why}", build.plan.name),
            )
        };
        documents.extend(
            documents_of_text(document).map_err(unreadable)?.into_iter().map(|data| (document, data)),
        );
    }
    Ok(documents)
}

/// The objects that `kustomization` applies, given the `documents` of its build. Faults go to `diagnostics`.
pub fn objects(
    kustomization: &Object,
    (build, documents): (&Build, &[(&str, Json)]),
    variables: &Variables,
    checkout: &Checkout,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Object> {
    let tracer = Tracer::new(build, checkout, Some(kustomization), variables.places.clone());
    let mut objects = Vec::new();
    for (document, plain) in documents {
        let written = || tracer.object(plain.clone());
        match variables.substitute(document, plain) {
            Ok(mut substituted) => {
                let mut data = substituted.data.take();
                add_common_metadata(&mut data, &kustomization.data["spec"]);
                let mut object = tracer.object(data);
                substituted.mark_unknown(&mut object);
                diagnostics.extend(substituted.warnings(written, kustomization));
                objects.push(object);
            }
            Err(why) => diagnostics.push(variables::refusal(&why, &written())),
        }
    }
    objects
}

/// Sets the labels and annotations that the `spec` of a Kustomization or a KCLRun gives to all its objects.
pub fn add_common_metadata(data: &mut Json, spec: &Json) {
    for field in ["labels", "annotations"] {
        for (key, value) in entries(&spec["commonMetadata"][field]) {
            json::set(data, &["metadata", field, key], value.clone());
        }
    }
}
