//! ConfigMaps and Secrets. No fault here may show a value.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::codes;
use crate::node::Node;
use crate::syntax::encoding::base64;
use crate::syntax::names::DATA_KEY;

const MOST_BYTES: usize = 1 << 20;

pub(super) fn config_map(object: Node<'_>) {
    let text = object.get("data");
    let binary = object.get("binaryData");
    for entry in text.entries().chain(binary.entries()) {
        entry.key_is(&DATA_KEY);
    }
    for entry in binary.entries().filter(|entry| text.entry(entry.name()).is_set()) {
        entry.report(entry.fault(codes::DUPLICATE_ENTRY, "is in `data` too").on_key());
    }
    check_size(text, binary.entries());
}

pub(super) fn secret(object: Node<'_>) {
    let plain = object.get("stringData");
    let encoded = object.get("data");
    for entry in plain.entries().chain(encoded.entries()) {
        entry.key_is(&DATA_KEY);
    }
    // If `data` and `stringData` have the same key, `stringData` wins.
    check_size(plain, encoded.entries().filter(|entry| !plain.entry(entry.name()).is_set()));
    let entry = |key| {
        let is_plain = plain.entry(key).is_set() || (plain.is_set() && !encoded.is_set());
        let node = if is_plain { plain.entry(key) } else { encoded.entry(key) };
        let bytes = if is_plain {
            Some(Cow::from(node.text().as_bytes()))
        } else {
            base64(node.text()).map(Cow::from)
        };
        (node, bytes.unwrap_or_default())
    };

    let ty = object.get("type").text();
    let needed = |key| {
        let (node, bytes) = entry(key);
        if !node.is_set() {
            node.missing(format_args!("is required in a Secret of type {ty}"));
        }
        node.if_set().zip(Some(bytes))
    };
    match ty {
        "kubernetes.io/tls" => _ = (needed("tls.crt"), needed("tls.key")),
        "kubernetes.io/dockercfg" | "kubernetes.io/dockerconfigjson" => {
            if let Some((node, bytes)) =
                needed(if ty.ends_with("json") { ".dockerconfigjson" } else { ".dockercfg" })
                && serde_json::from_str::<Option<Map<String, Value>>>(&String::from_utf8_lossy(&bytes))
                    .is_err()
            {
                node.report(node.fault(codes::INVALID_VALUE, "must hold a JSON object"));
            }
        }
        "kubernetes.io/basic-auth" if !entry("password").0.is_set() && !entry("username").0.is_set() => {
            entry("password").0.missing(format_args!("or `username` is required in a Secret of type {ty}"));
        }
        "kubernetes.io/ssh-auth" => {
            if let Some((node, _)) = needed("ssh-privatekey").filter(|(_, bytes)| bytes.is_empty()) {
                node.missing("cannot be empty");
            }
        }
        "kubernetes.io/service-account-token" => {
            let account = object.get("metadata").get("annotations").get("kubernetes.io/service-account.name");
            account.required_when(format_args!("in a Secret of type {ty}"));
        }
        _ => {}
    }
}

fn check_size<'a>(text: Node<'a>, encoded: impl Iterator<Item = Node<'a>> + Clone) {
    let is_digit = |byte: &u8| !matches!(byte, b'=' | b'\r' | b'\n');
    let text_bytes: usize = text.entries().map(|entry| entry.text().len()).sum();
    let binary_bytes: usize =
        encoded.clone().map(|entry| entry.text().bytes().filter(is_digit).count() * 3 / 4).sum();
    if text_bytes + binary_bytes > MOST_BYTES
        && let Some(largest) = text.entries().chain(encoded).max_by_key(|entry| entry.text().len())
    {
        let fault =
            largest.fault(codes::OUT_OF_RANGE, "is the largest of values that are too large together");
        let total = format!("{} bytes", text_bytes + binary_bytes);
        largest.report(fault.on_key().with_mismatch(format!("at most {MOST_BYTES} bytes"), total));
    }
}
