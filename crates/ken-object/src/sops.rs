//! What can be read of a document that SOPS encrypted, without its keys.
//!
//! SOPS keeps the keys of maps and the lengths of lists. It replaces each chosen value with a text such as
//! `ENC[AES256_GCM,data:c2U=,iv:…,tag:…,type:int]`, and adds a `sops` block that says who can decrypt them.

use ken_source::FieldPath;
use serde_json::Value as Json;

use crate::json;

/// The key of the block that SOPS adds to a document.
pub const BLOCK: &str = "sops";

/// Whether SOPS encrypted this document. Flux goes by the same sign: a `sops` block with a `mac`.
pub fn is_encrypted(data: &Json) -> bool {
    json::field(json::field(data, BLOCK), "mac").is_string()
}

/// One encrypted value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ciphertext<'a> {
    /// What SOPS calls the type of the plain value: `str`, `int`, `float`, `bool`, `bytes`, `time` or `comment`.
    pub plain_type: &'a str,
    /// How many bytes the plain value has. The cipher adds no padding.
    pub plain_length: usize,
}

impl<'a> Ciphertext<'a> {
    /// None unless `value` is a text that SOPS wrote in place of a value.
    pub fn of(value: &'a Json) -> Option<Ciphertext<'a>> {
        let fields = value.as_str()?.strip_prefix("ENC[AES256_GCM,data:")?.strip_suffix(']')?;
        let (base64, rest) = fields.split_once(",iv:")?;
        let (_, plain_type) = rest.rsplit_once(",type:")?;
        Some(Ciphertext { plain_type, plain_length: base64.trim_end_matches('=').len() * 3 / 4 })
    }

    /// Whether it is a comment. Among the items of a list, SOPS writes one as an item, and drops it on decrypting.
    pub fn is_comment(self) -> bool {
        self.plain_type == "comment"
    }
}

/// The encrypted values of a document, outside its `sops` block.
pub fn ciphertexts(data: &Json) -> Vec<(FieldPath, Ciphertext<'_>)> {
    let mut found = Vec::new();
    for (key, value) in json::entries(data).filter(|(key, _)| *key != BLOCK) {
        collect(value, &mut FieldPath::from([key.as_str()]), &mut found);
    }
    found
}

fn collect<'a>(value: &'a Json, path: &mut FieldPath, found: &mut Vec<(FieldPath, Ciphertext<'a>)>) {
    found.extend(Ciphertext::of(value).map(|ciphertext| (path.clone(), ciphertext)));
    for (key, field) in json::entries(value) {
        path.0.push(key.as_str().into());
        collect(field, path, found);
        path.0.pop();
    }
    for (index, item) in json::list(value).iter().enumerate() {
        path.0.push(index.into());
        collect(item, path, found);
        path.0.pop();
    }
}

/// The document as it will be once decrypted, as far as that is known: without its `sops` block, and with some
/// number or boolean for each encrypted one. Encrypted texts stay as they are.
pub fn shape(data: &Json) -> Json {
    let mut shape = data.clone();
    json::remove(&mut shape, &[BLOCK]);
    for (path, ciphertext) in ciphertexts(data) {
        match ciphertext.plain_type {
            "int" | "float" => json::replace(&mut shape, path.steps(), 1.into()),
            "bool" => json::replace(&mut shape, path.steps(), true.into()),
            _ => {}
        }
    }
    shape
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_block_with_a_mac_marks_a_document() {
        assert!(is_encrypted(&json!({"sops": {"mac": "ENC[]"}})));
        for plain in [json!({"sops": {"enabled": true}}), json!({"sops": "mac"}), json!([]), json!(null)] {
            assert!(!is_encrypted(&plain), "{plain}");
        }
    }

    #[test]
    fn a_ciphertext_tells_its_type_and_length() {
        let port = json!("ENC[AES256_GCM,data:AAAAAA==,iv:AAAA,tag:AAAA,type:int]");
        assert_eq!(Ciphertext::of(&port), Some(Ciphertext { plain_type: "int", plain_length: 4 }));
        assert_eq!(Ciphertext::of(&json!("ENC[AES256_GCM,data:]")), None);
        assert_eq!(shape(&json!({"ports": [port], "sops": {"mac": port}})), json!({"ports": [1]}));
    }
}
