//! Kinds, fields and values that came after the newest release that ken knows.

use std::fmt;

use ken_object::json::{self, group_and_version};
use ken_source::{FieldPath, Step};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::catalog::{Kind, Shape};
use crate::{Fault, KubeVersion, Report, Unchecked, codes, unserved};

/// A cluster whose release is newer than any that ken knows, and of which there is no snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NewerCluster {
    /// The minor release, such as 40 for Kubernetes 1.40.
    pub minor: u8,
    /// The kinds that it serves, as in `apps/v1/Deployment`. Without a list, any in Kubernetes' own groups may exist.
    pub kinds: Option<Vec<String>>,
}

impl NewerCluster {
    /// The cluster of Kubernetes 1.`minor`, if that is newer than all the releases that ken knows.
    pub fn of(minor: u8, kinds: Option<Vec<String>>) -> Option<NewerCluster> {
        (minor > KubeVersion::nearest(minor).minor()).then_some(NewerCluster { minor, kinds })
    }

    /// Whether Kubernetes itself may have gained this kind.
    pub(super) fn may_serve(&self, api_version: &str, kind: &str) -> bool {
        let (group, _) = group_and_version(api_version);
        if group.contains('.') && !group.ends_with(".k8s.io") {
            return false;
        }
        if let Some(kinds) = &self.kinds {
            return kinds.contains(&format!("{api_version}/{kind}"));
        }
        let fault = unserved::explain(api_version, kind, KubeVersion::nearest(self.minor)).fault;
        fault.code != codes::REMOVED_API && !is_other_case(kind, &fault)
    }

    pub(super) fn reason(&self, fault: &Fault) -> String {
        let slip = fault.suggestion.as_ref().map(|meant| format!(" (or did you mean `{meant}`?)"));
        format!(
            "ken does not know this, but {self} is newer than ken and may have it{}",
            slip.unwrap_or_default()
        )
    }
}

impl fmt::Display for NewerCluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kubernetes 1.{}", self.minor)
    }
}

/// Whether `fault` is about a field or a value that a later release could add. A near miss could be one, as
/// `clusterIPs` came after `clusterIP`. A known name in another case could not.
pub(super) fn may_be_new(object: &Value, fault: &Fault) -> bool {
    let written = match fault.path.steps().last() {
        Some(Step::Key(key)) if fault.code == codes::UNKNOWN_FIELD => Some(key.as_str()),
        _ if fault.code == codes::UNSUPPORTED_VALUE => {
            json::at(object, fault.path.steps()).and_then(Value::as_str)
        }
        _ => None,
    };
    written.is_some_and(|written| !written.is_empty() && !is_other_case(written, fault))
}

/// Whether the catalog has an enum at `path` in `kind`, and that lists the value which `object` has there.
pub(super) fn is_in_enum(kind: &'static Kind, object: &Value, path: &FieldPath) -> bool {
    let root = Shape::Object(&kind.ty);
    let shape = path.steps().iter().try_fold(&root, |shape, step| match (shape, step) {
        (Shape::Object(ty), Step::Key(key)) => Some(&ty.field(key)?.shape),
        (Shape::List(inner) | Shape::Map(inner), _) => Some(&**inner),
        _ => None,
    });
    let value = json::at(object, path.steps()).map_or("", json::text);
    matches!(shape, Some(Shape::Enum(allowed)) if allowed.contains(&value))
}

fn is_other_case(written: &str, fault: &Fault) -> bool {
    fault.suggestion.as_ref().is_some_and(|meant| meant.eq_ignore_ascii_case(written))
}

/// Moves each fault for which `is_new` holds to the list of what was not checked.
///
/// A new field may be a new alternative, such as another action of a probe. So a fault that its parent lacks all the
/// known alternatives is dropped too.
pub(super) fn excuse(
    report: &mut Report,
    is_new: impl Fn(&Fault) -> bool,
    reason: impl Fn(&Fault) -> String,
) {
    let mut parents = FxHashSet::default();
    for fault in report.faults.extract_if(.., |fault| is_new(fault)) {
        if let (codes::UNKNOWN_FIELD, Some((_, parent))) = (fault.code, fault.path.steps().split_last()) {
            parents.insert(FieldPath(parent.to_vec()));
        }
        report.unchecked.push(Unchecked { reason: reason(&fault), path: fault.path });
    }
    report.faults.retain(|fault| fault.code != codes::MISSING_FIELD || !parents.contains(&fault.path));
}
