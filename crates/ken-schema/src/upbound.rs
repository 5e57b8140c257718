//! The `models` package of an Upbound project: where a kind goes in it, and the kinds of its tests.

use serde_json::{Value, json};

use crate::model::Module;
use crate::naming;

/// The API group of Upbound's tests.
pub const GROUP: &str = "meta.dev.upbound.io";
/// The API version of Upbound's tests.
pub const VERSION: &str = "v1alpha1";

/// The file for a kind. Its words are those of `kcl import`'s file names, in which a single letter joins the word
/// before it. So the VPC of `ec2.aws.m.upbound.io/v1beta1` is in `io/upbound/awsm/ec2/v1beta1/vpc.k`.
pub fn module_of(group: &str, version: &str, kind: &str) -> Module {
    let stem = naming::file_stem(&format!("{group}.v1"));
    let words = stem.strip_suffix("_v1").unwrap_or(&stem).rsplit('_');
    let folder = words.chain([version]).map(naming::importable).collect();
    Module { folder, stem: naming::importable(&kind.replace(['-', '_'], "").to_ascii_lowercase()) }
}

/// The schema of each kind of test.
pub fn test_kinds() -> [(&'static str, Value); 3] {
    let text = json!({"type": "string"});
    let integer = json!({"type": "integer"});
    let flag = json!({"type": "boolean"});
    let object = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let objects = json!({"type": "array", "items": object});
    let with_spec = |fields: Value| {
        let spec = json!({"type": "object", "properties": fields});
        json!({"type": "object", "required": ["spec"], "properties": {"spec": spec}})
    };
    let composition = json!({
        "assertResources": objects,
        "composition": object,
        "compositionPath": text,
        "context": object,
        "extraResources": objects,
        "functionCredentialsPath": text,
        "observedResources": objects,
        "timeoutSeconds": integer,
        "validate": flag,
        "xr": object,
        "xrPath": text,
        "xrd": object,
        "xrdPath": text,
    });
    let operation = json!({
        "assertResources": objects,
        "context": object,
        "functionCredentialsPath": text,
        "operation": object,
        "operationPath": text,
        "requiredResources": objects,
        "requiredResourcesPath": text,
        "timeoutSeconds": integer,
        "watchedResource": object,
        "watchedResourcePath": text,
    });
    let end_to_end = json!({
        "cleanupTimeoutSeconds": integer,
        "crossplane": object,
        "defaultConditions": {"type": "array", "items": text},
        "extraResources": objects,
        "helmValues": object,
        "initResources": objects,
        "manifests": objects,
        "skipDelete": flag,
        "timeoutSeconds": integer,
    });
    [
        ("CompositionTest", with_spec(composition)),
        ("OperationTest", with_spec(operation)),
        ("E2ETest", with_spec(end_to_end)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_reversed_word_by_word() {
        for (group, folder) in [
            ("ec2.aws.m.upbound.io", "io/upbound/awsm/ec2/v1beta1"),
            ("helm.m.crossplane.io", "io/crossplane/helmm/v1beta1"),
            ("cert-manager.io", "io/manager/cert/v1beta1"),
        ] {
            let module = module_of(group, "v1beta1", "LoadTest");
            assert_eq!((module.folder.join("/").as_str(), module.stem.as_str()), (folder, "loadtest"));
        }
    }
}
