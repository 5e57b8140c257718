//! Warnings for TLS Secrets. No warning holds any part of a value.

use crate::node::Node;
use crate::syntax::encoding::base64;

pub(super) fn check(object: Node<'_>) {
    if object.get("type").text() != "kubernetes.io/tls" {
        return;
    }
    // The server warns only of the first of the two keys that it cannot read.
    for (key, label) in [("tls.crt", "CERTIFICATE"), ("tls.key", "PRIVATE KEY")] {
        let plain = object.get("stringData").entry(key);
        let entry = if plain.is_set() { plain } else { object.get("data").entry(key) };
        let bytes =
            if plain.is_set() { entry.text().into() } else { base64(entry.text()).unwrap_or_default() };
        if !has_pem_block(&String::from_utf8_lossy(&bytes), label) {
            return entry.doubtful(
                format_args!("holds no PEM block of type {label}"),
                "nothing can serve TLS with this Secret until it is filled in",
            );
        }
    }
}

/// Whether `text` has a well-formed block whose type ends in `label`, as "RSA PRIVATE KEY" does in "PRIVATE KEY".
fn has_pem_block(text: &str, label: &str) -> bool {
    let mut open: Option<(&str, String)> = None;
    for line in text.lines().map(str::trim_end) {
        let boundary = |start: &str| line.strip_prefix(start)?.strip_suffix("-----");
        if let Some(ty) = boundary("-----BEGIN ") {
            open = Some((ty, String::new()));
        } else if let Some(end) = boundary("-----END ") {
            let is_wanted = |(ty, body): (&str, String)| {
                ty == end && ty.ends_with(label) && base64(&body).is_some_and(|der| !der.is_empty())
            };
            if open.take().is_some_and(is_wanted) {
                return true;
            }
        } else if let Some((_, body)) = &mut open {
            body.push_str(line.trim_start());
        }
    }
    false
}
