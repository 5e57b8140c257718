//! The faults that only an object encrypted with SOPS can have. `unknown` has it judged by its shape.

use ken_object::sops::{self, Ciphertext};
use ken_object::{Blame, Object, Unchecked, json};
use ken_source::{Diagnostic, FieldPath, Step};
use ken_validate::codes::{DOUBTFUL_VALUE, WRONG_FIELD_TYPE};
use ken_validate::{Fault, Report, Validator};
use serde_json::Value as Json;

use crate::codes::ENCRYPTED_OBJECT;

/// Why an encrypted value is not checked.
pub const REASON: &str = "SOPS encrypted some of its values";
/// The fields that say which object a document is.
const IDENTITY: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
/// The operator of this group takes a `SopsSecret` as it is, and decrypts it in the cluster.
const SOPS_OPERATOR_GROUP: &str = "isindir.github.com";

/// Whether `data` is encrypted, and is not of a kind that the cluster stores so.
pub fn needs_decrypting(data: &Json, validator: &Validator) -> bool {
    if !sops::is_encrypted(data) || json::group(data) == SOPS_OPERATOR_GROUP {
        return false;
    }
    let (api_version, kind) = json::type_of(data);
    validator
        .custom_schema(api_version, kind)
        .is_none_or(|schema| schema["properties"][sops::BLOCK].is_null())
}

/// Whether `gap` is an encrypted value of a Secret. That is how a Secret is meant to be kept, so it gets no warning.
pub(super) fn is_expected(object: &Object, gap: &Unchecked) -> bool {
    gap.reason == REASON && is_secret_value(object, &gap.path)
}

fn is_secret_value(object: &Object, path: &FieldPath) -> bool {
    json::type_of(&object.data) == ("v1", "Secret")
        && matches!(path.steps(), [Step::Key(map), _] if map == "data" || map == "stringData")
}

/// The fault of a document of which SOPS encrypted even the type or the name.
pub(super) fn hidden_identity(object: &Object) -> Option<Diagnostic> {
    if !sops::is_encrypted(&object.data) {
        return None;
    }
    let mut paths = IDENTITY.iter().map(|keys| keys.iter().copied().collect::<FieldPath>());
    let path = paths.find(|path| object.at(path).and_then(Ciphertext::of).is_some())?;
    let message = format!("SOPS encrypted `{path}`, so nothing tells which object this is");
    let error = Diagnostic::error(ENCRYPTED_OBJECT, message).at(object.underline(&path, Blame::Key), "");
    Some(error.hint("encrypt only its values, as with `encrypted_regex: ^(data|stringData)$` in .sops.yaml"))
}

/// The fault of an encrypted object in a host that would hand it to the cluster as it is.
pub(super) fn not_decrypted(object: &Object) -> Diagnostic {
    Diagnostic::error(
        ENCRYPTED_OBJECT,
        "it is encrypted with SOPS, and would reach the cluster as ciphertext",
    )
    .at(object.underline(&[sops::BLOCK].into(), Blame::Key), "")
    .hint("nothing decrypts it here: leave it to a KCLRun or a Flux Kustomization that has `spec.decryption`")
}

/// SOPS keeps the type of each value, so these faults in the `report` on an object's shape are real.
pub(super) fn wrong_types(object: &Object, report: Report) -> Vec<Fault> {
    let of_ciphertext = |mut fault: Fault| {
        let ciphertext = Ciphertext::of(object.at(&fault.path)?).filter(|found| !found.is_comment())?;
        fault.message += &format!(": SOPS encrypted a value of the type `{}`", ciphertext.plain_type);
        fault.found = None;
        fault.hint = Some("mend it with `sops edit`: quotes make a value a string".to_owned());
        Some(fault)
    };
    report
        .faults
        .into_iter()
        .filter(|fault| fault.code == WRONG_FIELD_TYPE)
        .filter_map(of_ciphertext)
        .collect()
}

/// A warning for a Secret that has kept its ciphertext and lost its `sops` block. The server takes that as the value.
pub(super) fn lost_block(object: &Object) -> Option<Fault> {
    if object.kind() != "Secret" || sops::is_encrypted(&object.data) {
        return None;
    }
    let (path, _) =
        sops::ciphertexts(&object.data).into_iter().find(|(path, _)| is_secret_value(object, path))?;
    let message = "this is SOPS ciphertext, and without a `sops` block nothing will decrypt it";
    Some(Fault::new(DOUBTFUL_VALUE, path, message).with_hint("keep the whole document as SOPS wrote it"))
}
