//! Certificate requests and trust bundles, and the files in which a pod gets them.

use super::selector;
use crate::codes;
use crate::metadata;
use crate::node::{Node, quote};
use crate::syntax::Form;
use crate::syntax::encoding::base64;
use crate::syntax::names;

const SIGNER: Form = Form::name("a signer's name", "DOMAIN/NAME, such as \"example.com/signer\"", |text| {
    text.split_once('/').is_some_and(|(domain, path)| {
        names::is_domain(domain, 2)
            && domain.split('.').all(names::is_dns_label)
            && path.split('.').all(names::is_subdomain)
            && text.len() <= 571
    })
});
pub(super) const BUNDLE_NAME: Form = Form::name(
    "a trust bundle's name",
    "a lower-case DNS name, after the signer's name and ':' if it has a signer",
    |text| text.rsplit(':').next().is_some_and(names::is_subdomain),
);
const USER_ANNOTATION_KEY: Form =
    Form::name("a key under a domain", "DOMAIN/NAME, such as \"example.com/role\"", |text| {
        text.contains('/') && names::is_qualified(&text.to_lowercase())
    });

const KEY_TYPES: &[&str] = &["RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519"];
/// The fields of a `podCertificate` that name files.
pub(crate) const CERTIFICATE_FILES: [&str; 3] = ["credentialBundlePath", "keyPath", "certificateChainPath"];
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

pub(super) fn signing_request(object: Node<'_>) {
    let spec = object.get("spec");
    let signer = spec.get("signerName").required().is(&SIGNER);
    if signer.text() == "kubernetes.io/legacy-unknown" {
        signer.invalid("cannot be the legacy signer");
    }
    spec.get("usages").required().distinct().items().for_each(|usage| _ = usage.required());
    spec.get("expirationSeconds").at_least(600);

    let Some(request) = spec.get("request").required().if_set() else { return };
    if String::from_utf8_lossy(&base64(request.text()).unwrap_or_default())
        .contains("-----BEGIN CERTIFICATE REQUEST-----")
    {
        request.unchecked("the content and signature of a certificate request are not checked");
    } else {
        request
            .report(request.fault(codes::INVALID_VALUE, "must hold a PEM block of type CERTIFICATE REQUEST"));
    }
}

pub(super) fn trust_bundle(object: Node<'_>) {
    let spec = object.get("spec");
    let signer = spec.get("signerName").filled().is(&SIGNER);
    let signer_in_name = signer.if_set().map(|signer| signer.text().replace('/', ":"));
    let (written, name) = metadata::name_of(object.get("metadata"));
    if name.rsplit_once(':').map(|(start, _)| start) != signer_in_name.as_deref() {
        match signer_in_name {
            Some(start) => written.refuse(
                codes::INVALID_NAME,
                format_args!("must be {} and a name, to go with `signerName`", quote(&format!("{start}:"))),
            ),
            None => written.refuse(codes::INVALID_NAME, "cannot hold ':' without a `signerName`"),
        }
    }

    let Some(bundle) = spec.get("trustBundle").required().max_bytes(1 << 20).if_set() else { return };
    if bundle.text().contains("-----BEGIN CERTIFICATE-----") {
        bundle.unchecked("the certificates in a trust bundle are not checked");
    } else {
        bundle.report(bundle.fault(codes::INVALID_VALUE, "must hold a PEM block of type CERTIFICATE"));
    }
}

/// The `clusterTrustBundle` source of a projected volume.
pub(super) fn projected_bundle(projection: Node<'_>) {
    let labels = projection.get("labelSelector");
    let Some(choice) = projection.exactly_one(&["name", "signerName"]) else { return };
    if choice.name() == "name" {
        choice.required().is(&BUNDLE_NAME);
        labels.forbidden("together with `name`");
    } else {
        choice.required().is(&SIGNER);
        selector::check(labels);
    }
}

/// The `podCertificate` source of a projected volume.
pub(super) fn projected_certificate(projection: Node<'_>) {
    let signer = projection.get("signerName").required().is(&SIGNER);
    projection.get("keyType").required().one_of(KEY_TYPES);

    let domain = signer.text().split('/').next().unwrap_or_default();
    let is_kubernetes_own = domain == "kubernetes.io" || domain.ends_with(".kubernetes.io");
    let longest = if is_kubernetes_own { DAY } else { 91 * DAY };
    projection.get("maxExpirationSeconds").within(HOUR..=longest);

    for annotation in projection.get("userAnnotations").entries() {
        annotation.key_is(&USER_ANNOTATION_KEY);
    }
    if !CERTIFICATE_FILES.iter().any(|key| projection.get(key).is_filled()) {
        projection.needs_one_of(&CERTIFICATE_FILES);
    }
}
