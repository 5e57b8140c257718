//! The kinds of storage that can back both a pod's volume and a PersistentVolume.

use crate::checks::only_one;
use crate::node::Node;
use crate::syntax::names::{DNS_LABEL, DRIVER, SUBDOMAIN};
use crate::syntax::paths::{ABSOLUTE, NO_BACKSTEP};
use crate::syntax::{Form, is_digits};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Pod,
    /// A PersistentVolume, whose references to Secrets need a namespace.
    PersistentVolume,
}

const ISCSI_NAME: Form =
    Form::value("an iSCSI name", "iqn.YYYY-MM.DOMAIN:NAME, eui.HEX16 or naa.HEX32", is_iscsi_name);

pub(super) fn check(source: Node<'_>, owner: Owner) {
    source.require(match source.name() {
        "awsElasticBlockStore" | "cinder" | "portworxVolume" => &["volumeID"],
        "azureDisk" => &["diskName", "diskURI"],
        "azureFile" => &["secretName", "shareName"],
        "cephfs" => &["monitors"],
        "csi" | "flexVolume" => &["driver"],
        "gcePersistentDisk" => &["pdName"],
        "glusterfs" => &["endpoints", "path"],
        "hostPath" | "local" => &["path"],
        "iscsi" => &["targetPortal", "iqn"],
        "nfs" => &["server", "path"],
        "photonPersistentDisk" => &["pdID"],
        "quobyte" => &["registry", "volume"],
        "rbd" => &["monitors", "image"],
        "scaleIO" => &["gateway", "system", "volumeName"],
        "storageos" => &["volumeName"],
        "vsphereVolume" => &["volumePath"],
        _ => &[],
    });
    match source.name() {
        "awsElasticBlockStore" | "gcePersistentDisk" => _ = source.get("partition").within(0..=255),
        "azureDisk" => azure_disk(source),
        "azureFile" => _ = source.get("secretNamespace").not_empty(),
        "cinder" => secret_reference(source, owner),
        "csi" => csi(source, owner),
        "fc" => fibre_channel(source),
        "flexVolume" => source.get("options").entries().for_each(flex_option),
        "flocker" => flocker(source),
        "glusterfs" => _ = source.get("endpointsNamespace").is(&DNS_LABEL),
        "hostPath" | "local" => _ = source.get("path").is(&NO_BACKSTEP),
        "iscsi" => iscsi(source, owner),
        "nfs" => _ = source.get("path").filled().is(&ABSOLUTE),
        "quobyte" => quobyte(source),
        "storageos" => {
            source.get("volumeName").filled().is(&DNS_LABEL);
            source.get("volumeNamespace").filled().is(&DNS_LABEL);
            secret_reference(source, owner);
        }
        _ => {}
    }
}

fn secret_reference(source: Node<'_>, owner: Owner) {
    if let Some(reference) = source.get("secretRef").if_set() {
        reference.require(if owner == Owner::Pod { &["name"] } else { &["name", "namespace"] });
    }
}

fn csi(source: Node<'_>, owner: Owner) {
    source.get("driver").filled().is(&DRIVER);
    if owner == Owner::PersistentVolume {
        source.get("volumeHandle").required();
    }
    // The server passes over `nodeStageSecretRef`.
    for key in [
        "controllerPublishSecretRef",
        "controllerExpandSecretRef",
        "nodePublishSecretRef",
        "nodeExpandSecretRef",
    ] {
        if let Some(reference) = source.get(key).if_set() {
            reference.get("name").required().is(&SUBDOMAIN);
            if owner == Owner::PersistentVolume {
                reference.get("namespace").required().is(&DNS_LABEL);
            }
        }
    }
}

fn azure_disk(disk: Node<'_>) {
    disk.get("cachingMode").not_empty();
    let start = if disk.get("kind").not_empty().text() == "Managed" { "/subscriptions/" } else { "https://" };
    let uri = disk.get("diskURI");
    if uri.is_filled() && !uri.text().starts_with(start) {
        uri.invalid(format_args!("must start with {start:?} for this `kind` of disk"));
    }
}

fn one_filled<'a>(source: Node<'a>, keys: [&'a str; 2]) {
    if only_one(keys.into_iter().filter_map(|key| source.get(key).filled().if_set())).is_none() {
        source.needs_one_of(&keys);
    }
}

fn fibre_channel(source: Node<'_>) {
    one_filled(source, ["targetWWNs", "wwids"]);
    if source.get("targetWWNs").is_filled()
        && let Some(lun) = source.get("lun").present()
    {
        lun.within(0..=255);
    }
}

fn flex_option(option: Node<'_>) {
    let domain = format!(".{}", option.name().split('/').next().unwrap_or_default().to_lowercase());
    if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
        option.forbidden("by a manifest: kubernetes.io and k8s.io are reserved");
    }
}

fn flocker(source: Node<'_>) {
    one_filled(source, ["datasetName", "datasetUUID"]);
    if source.get("datasetName").text().contains('/') {
        source.get("datasetName").invalid("cannot hold a '/'");
    }
}

fn quobyte(source: Node<'_>) {
    source.get("tenant").max_bytes(64);
    let is_pair = |pair: &str| match pair.rsplit_once(':') {
        Some((host, _)) if host.starts_with('[') => host.ends_with(']'),
        Some((host, port)) => !host.contains([':', '[', ']']) && !port.contains(['[', ']']),
        None => false,
    };
    let registry = source.get("registry");
    if registry.is_filled() && !registry.text().split(',').all(is_pair) {
        registry.invalid("must be HOST:PORT, or several of them joined by commas");
    }
}

fn iscsi(source: Node<'_>, owner: Owner) {
    source.get("iqn").filled().is(&ISCSI_NAME);
    source.get("initiatorName").is(&ISCSI_NAME);
    source.get("lun").within(0..=255);
    let secret = source.get("secretRef");
    if !secret.is_set()
        && (source.get("chapAuthDiscovery").is_true() || source.get("chapAuthSession").is_true())
    {
        secret.missing("is required for CHAP");
    } else if secret.is_set() && owner == Owner::PersistentVolume {
        secret.get("name").required();
    }
}

/// With its own initiator, a volume gets an interface that is named after it and its portal.
pub(super) fn check_initiator(iscsi: Node<'_>, volume_name: &str) {
    let portal = iscsi.get("targetPortal");
    if iscsi.get("initiatorName").is_set() && volume_name.len() + 1 + portal.text().len() > 64 {
        portal
            .invalid("and the volume's name can have at most 63 bytes together when `initiatorName` is set");
    }
}

fn is_iscsi_name(text: &str) -> bool {
    let is_serial = |rest: &str, length: usize| {
        rest.len() == length + 1 && rest.bytes().skip(1).all(|byte| byte.is_ascii_alphanumeric())
    };
    let is_qualified = |rest: &str| {
        let (date, rest) = rest.strip_prefix('.')?.split_once('.')?;
        let (year, month) = date.split_once('-')?;
        let (domain, name) = rest.split_once(':')?;
        let is_domain =
            domain.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.'));
        let is_name =
            !name.contains(|character: char| ",;*&$|".contains(character) || character.is_ascii_whitespace());
        let is_date = year.len() == 4 && month.len() == 2 && is_digits(year) && is_digits(month);
        Some(is_date && is_domain && is_name && !domain.is_empty() && !name.is_empty())
    };
    match text.split_at_checked(3) {
        Some(("iqn", rest)) => is_qualified(rest) == Some(true),
        Some(("eui", rest)) => is_serial(rest, 16),
        Some(("naa", rest)) => is_serial(rest, 32),
        _ => false,
    }
}
