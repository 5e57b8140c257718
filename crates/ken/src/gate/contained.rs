//! The manifest inside an `Object` of Crossplane's provider-kubernetes, which the provider applies to some cluster.

use ken_object::json::{self, list};
use ken_source::FieldPath;
use ken_validate::{Report, Unchecked, Validator};
use serde_json::Value as Json;

use super::verdict::OF_FIELDS_AND_TYPES;

const WAY: [&str; 3] = ["spec", "forProvider", "manifest"];

/// The manifest that `data` holds, if it is such an `Object`.
pub(super) fn manifest(data: &Json) -> Option<&Json> {
    if !is_holder(json::group(data), json::type_of(data).1) {
        return None;
    }
    Some(WAY.iter().fold(data, |value, key| &value[key])).filter(|manifest| manifest.is_object())
}

/// Whether objects of this kind hold a manifest.
pub(super) fn is_holder(group: &str, kind: &str) -> bool {
    kind == "Object" && matches!(group, "kubernetes.crossplane.io" | "kubernetes.m.crossplane.io")
}

/// Adds what the API server would say of the manifest in `holder`, if it has one.
pub(super) fn validate(holder: &Json, validator: &Validator, report: &mut Report) {
    let Some(mut manifest) = manifest(holder).cloned() else { return };
    // The provider names it after its Object.
    if !json::has_name(&manifest) {
        let name = Some(json::name(holder)).filter(|name| !name.is_empty());
        json::set(&mut manifest, &["metadata", "name"], name.unwrap_or("generated"));
    }
    // It may go to another cluster, whose CRDs the user need not have.
    let Report { faults, warnings, unchecked } =
        validator.clone().allow_unknown_kinds(true).validate(&manifest);
    let inside = |path: &FieldPath| -> FieldPath {
        WAY.iter().map(|key| (*key).into()).chain(path.steps().iter().cloned()).collect()
    };
    let is_whole = is_whole(holder);
    for mut fault in faults {
        if is_whole || OF_FIELDS_AND_TYPES.contains(&fault.code) {
            fault.path = inside(&fault.path);
            report.faults.push(fault);
        }
    }
    for mut warning in warnings {
        warning.path = inside(&warning.path);
        report.warnings.push(warning);
    }
    report.unchecked.extend(unchecked.into_iter().map(|gap| Unchecked { path: inside(&gap.path), ..gap }));
}

/// Whether the provider creates the object from the manifest alone. It may instead only observe or patch one that
/// exists, or fill in fields from other objects.
fn is_whole(holder: &Json) -> bool {
    let spec = &holder["spec"];
    let creates = match (spec["managementPolicies"].as_array(), spec["managementPolicy"].as_str()) {
        (Some(actions), _) => actions.iter().any(|action| action == "*" || action == "Create"),
        (None, policy) => !matches!(policy, Some("Observe" | "ObserveDelete")),
    };
    creates && list(&spec["references"]).iter().all(|reference| reference["patchesFrom"].is_null())
}
