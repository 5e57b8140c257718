//! A pod's volumes, and how its containers mount them.

use super::{Pod, env};
use crate::builtin::certificates::{self, CERTIFICATE_FILES};
use crate::builtin::{claim, volume_source};
use crate::checks::{Names, distinct, only_one};
use crate::codes;
use crate::gates::Gate;
use crate::metadata;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, SUBDOMAIN};
use crate::syntax::paths::{DESCENDING, NO_BACKSTEP, PROJECTED_FILE};

#[derive(Default)]
pub(super) struct Volumes<'a> {
    names: Names<'a>,
    /// The volumes that a claim backs. Only they can be block devices.
    claimed: Names<'a>,
    /// The `emptyDir` volumes, from whose files a variable can be read.
    pub(super) empty_dirs: Names<'a>,
    /// The volumes that the server drops, along with their mounts.
    dropped: Names<'a>,
}

impl<'a> Volumes<'a> {
    pub(super) fn check(pod: Pod<'a>) -> Volumes<'a> {
        let mut volumes = Volumes::default();
        let mut replaced = Names::default();
        for template in pod.stateful_set.get("volumeClaimTemplates").items() {
            let name = template.get("metadata").get("name").required().is(&DNS_LABEL).text();
            replaced.insert(name);
            volumes.names.insert(name);
            volumes.claimed.insert(name);
        }
        for volume in pod.spec.get("volumes").items() {
            let name = volume.get("name");
            if replaced.contains(name.text()) {
                volume.ignore();
            } else if volume.get("image").is_set() && !volume.get("image").behind(Gate::ImageVolume).is_set()
            {
                volume.ignore();
                volumes.dropped.insert(name.text());
            } else {
                volumes.names.insert(name.required().is(&DNS_LABEL).text());
                // A volume with no source is an `emptyDir`.
                let Some(source) = only_one(volume.fields().filter(|field| field.name() != "name")) else {
                    volumes.empty_dirs.insert(name.text());
                    continue;
                };
                check_source(source, pod);
                match source.name() {
                    "persistentVolumeClaim" | "ephemeral" => _ = volumes.claimed.insert(name.text()),
                    "emptyDir" => _ = volumes.empty_dirs.insert(name.text()),
                    "iscsi" => volume_source::check_initiator(source, name.text()),
                    _ => {}
                }
            }
        }
        if !pod.is_template {
            generated_claims(pod);
        }
        volumes
    }

    pub(super) fn check_mounts(&self, mounts: Node<'a>, container: Node<'a>) {
        for mount in mounts.items() {
            if self.dropped.contains(mount.get("name").text()) {
                mount.ignore();
                continue;
            }
            mount.get("name").required().among(&self.names, "volume of the pod");
            mount.get("mountPath").required();
            mount.get("bindMountOptions").behind(Gate::VolumeBindMountOptions);
            let expression = mount.get("subPathExpr").filled().is(&DESCENDING);
            if mount.get("subPath").filled().is(&DESCENDING).is_set() {
                expression.forbidden("together with `subPath`");
            }
            let propagation = mount.get("mountPropagation").not_empty();
            if propagation.text() == "Bidirectional"
                && !container.get("securityContext").get("privileged").is_true()
            {
                propagation.invalid("can be Bidirectional only in a privileged container");
            }
            let recursive = mount.get("recursiveReadOnly").one_of(&["Disabled", "IfPossible", "Enabled"]);
            if matches!(recursive.text(), "IfPossible" | "Enabled") {
                if !mount.get("readOnly").is_true() {
                    recursive.forbidden("unless `readOnly` is true");
                } else if propagation.text_or("None") != "None" {
                    recursive.forbidden("unless `mountPropagation` is None");
                }
            }
        }
    }

    pub(super) fn check_devices(&self, devices: Node<'a>, container: Node<'a>) {
        let mounts = container.get("volumeMounts");
        let mounted = mounts.names("name");
        let taken = mounts.names("mountPath");
        for device in devices.distinct_by("name").items() {
            let name = device.get("name").required();
            name.among(&self.claimed, "volume that a PersistentVolumeClaim backs");
            let path = device.get("devicePath").required().is(&NO_BACKSTEP);
            for (field, others) in [(name, &mounted), (path, &taken)] {
                if field.is_set() && others.contains(field.text()) {
                    field.refuse(codes::DUPLICATE_ENTRY, "is in `volumeMounts` too");
                }
            }
        }
    }
}

/// Checks the names of the claims that ephemeral volumes make. Each joins the pod's name and the volume's.
fn generated_claims(pod: Pod<'_>) {
    let Some(pod_name) = pod.metadata.get("name").filled().if_set() else { return };
    let volumes = pod.spec.get("volumes").items();
    let used: Names<'_> =
        volumes.clone().map(|volume| volume.get("persistentVolumeClaim").get("claimName").text()).collect();
    for name in volumes.filter(|volume| volume.get("ephemeral").is_set()).map(|volume| volume.get("name")) {
        let claim = format!("{}-{}", pod_name.text(), name.text());
        if claim.len() > 253 {
            name.report(name.malformed(
                &SUBDOMAIN,
                &claim,
                "makes, with the pod's name, a claim name that is not",
            ));
        } else if used.contains(&claim) {
            name.refuse(
                codes::DUPLICATE_ENTRY,
                "makes a claim of the same name as one that another volume uses",
            );
        }
    }
}

fn check_source(source: Node<'_>, pod: Pod<'_>) {
    mode(source.get("defaultMode"));
    source.get("defaultUser").behind(Gate::AtomicWriteVolumeUserFields);
    match source.name() {
        "emptyDir" => {
            source.get("sizeLimit").non_negative_quantity();
            source.get("mode").behind(Gate::EmptyDirVolumeMode);
        }
        // Before 1.37, a template could leave the image to a webhook.
        "image" if pod.is_template && !source.since(37) => {}
        "image" => source.require(&["reference"]),
        "configMap" => keyed_files(source, "name"),
        "secret" => keyed_files(source, "secretName"),
        "downwardAPI" => source.get("items").items().for_each(downward_file),
        "projected" => projections(source.get("sources")),
        "persistentVolumeClaim" => source.require(&["claimName"]),
        "gitRepo" => {
            source.require(&["repository"]);
            source.get("directory").is(&DESCENDING);
        }
        "ephemeral" => source.get("volumeClaimTemplate").present().into_iter().for_each(claim_template),
        _ => volume_source::check(source, volume_source::Owner::Pod),
    }
}

fn claim_template(template: Node<'_>) {
    metadata::check_template(template.get("metadata"));
    claim::template_spec(template.get("spec"));
}

fn mode(mode: Node<'_>) {
    if !(0..=0o777).contains(&mode.int()) {
        let fault =
            mode.fault(codes::OUT_OF_RANGE, "is not a file mode").with_mismatch("0 to 511", mode.shown());
        mode.report(match i64::from_str_radix(&mode.int().to_string(), 8) {
            Ok(meant @ 0..=0o777) => {
                fault.with_hint(format!("numbers are decimal: the mode {meant:04o} is {meant}"))
            }
            _ => fault,
        });
    }
}

fn file(file: Node<'_>) {
    file.get("path").required().is(&PROJECTED_FILE);
    mode(file.get("mode"));
    file.get("user").behind(Gate::AtomicWriteVolumeUserFields);
}

fn keyed_files<'a>(source: Node<'a>, name: &'a str) {
    source.get(name).required();
    for item in source.get("items").items() {
        item.get("key").required();
        file(item);
    }
}

fn downward_file(item: Node<'_>) {
    file(item);
    match item.exactly_one(&["fieldRef", "resourceFieldRef"]) {
        Some(reference) if reference.name() == "fieldRef" => {
            env::field_reference(reference, env::FIELDS_IN_FILES)
        }
        Some(reference) => {
            reference.get("containerName").required();
            env::resource_reference(reference);
        }
        None => {}
    }
}

/// The feature gate that a source of a projected volume needs, if any.
pub(crate) fn projection_gate(source: &str) -> Option<Gate> {
    match source {
        "clusterTrustBundle" => Some(Gate::ClusterTrustBundleProjection),
        "podCertificate" => Some(Gate::PodCertificateRequest),
        _ => None,
    }
}

fn projections(sources: Node<'_>) {
    let mut paths = Vec::new();
    for source in sources.items() {
        let kept = source
            .fields()
            .filter(|field| projection_gate(field.name()).is_none_or(|gate| field.behind(gate).is_set()));
        let Some(projection) = only_one(kept) else { continue };
        match projection.name() {
            "configMap" | "secret" => keyed_files(projection, "name"),
            "downwardAPI" => projection.get("items").items().for_each(downward_file),
            "serviceAccountToken" => {
                projection.get("path").required().is(&PROJECTED_FILE);
                projection.get("expirationSeconds").within(600..=1 << 32);
            }
            "clusterTrustBundle" => {
                certificates::projected_bundle(projection);
                paths.push(projection.get("path").required().is(&PROJECTED_FILE));
            }
            "podCertificate" => {
                certificates::projected_certificate(projection);
                paths.extend(CERTIFICATE_FILES.map(|key| projection.get(key).filled().is(&PROJECTED_FILE)));
            }
            _ => {}
        }
        projection.get("user").behind(Gate::AtomicWriteVolumeUserFields);
        paths.extend(projection.get("items").items().map(|item| item.get("path")));
    }
    distinct(paths.into_iter().filter(|path| path.is_filled()).map(|path| (path, path.text())));
}
