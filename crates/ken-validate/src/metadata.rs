//! The rules for `metadata`, which all kinds share.

use serde_json::Value;

use crate::{Fault, FieldPath, KubeVersion, Report, codes};

/// Checks the `metadata` of a custom resource.
pub(crate) fn check_custom(object: &Value, _namespaced: bool, _version: KubeVersion, report: &mut Report) {
    if object.pointer("/metadata/name").is_none() {
        let path = FieldPath::from_iter(["metadata", "name"]);
        report.faults.push(Fault::new(codes::MISSING_FIELD, path, "`name` is required"));
    }
}
