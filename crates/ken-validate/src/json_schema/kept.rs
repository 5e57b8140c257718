//! The file in which `ken import` keeps the source of generated code. [`ken_source::kept_schemas`] says where it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Documents;

/// The source of some generated code.
#[derive(Debug, Deserialize, Serialize)]
pub struct Kept {
    /// Whether the code refuses properties that the source does not list, as that for OpenAPI does.
    pub code_is_stricter: bool,
    /// For each generated type, the URI of its document and a JSON Pointer into that.
    pub types: BTreeMap<String, (String, String)>,
    /// The source, and all that it refers to.
    pub documents: Documents,
}

impl Kept {
    /// Changes with the content, and not with the line endings or the layout of the file.
    pub fn fingerprint(&self) -> String {
        let digest = Sha256::digest(serde_json::to_vec(self).unwrap_or_default());
        digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect()
    }
}
