//! The named differences between hosts.

use ken_object::json;
use serde_json::Value as Json;

/// The labels or annotations by which a Flux controller is told to merge an object into one that exists.
const MERGE_SWITCHES: [&str; 2] = ["krm.kcl.dev.fluxcd/ssa", "kustomize.toolkit.fluxcd.io/ssa"];
const ARGO_SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// How much of the gate's judgement applies. `docs/gate.md` says which host uses which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rules {
    /// All of it: the objects go to a cluster as they are.
    #[default]
    Full,
    /// For a step of a pipeline, whose objects a later step may complete. Of the schemas, only unknown fields and
    /// wrong types count, and a kind without one passes. Admission refuses only values that the object has.
    FieldsAndTypes,
    /// As `FieldsAndTypes`, with no schemas and no admission at all.
    WithoutSchemas,
    /// For YAML that is compared and not applied. Objects must be complete, and there are no schemas.
    Compared,
    /// For the old side of a comparison, whose faults a change must be able to mend. Objects must be complete, and
    /// of two duplicates the later counts, as it would in the cluster.
    Baseline,
}

impl Rules {
    /// Whether anything is refused but an object that cannot be told from others.
    pub(super) fn finds_faults(self) -> bool {
        self != Rules::Baseline
    }

    pub(super) fn requires_identity(self) -> bool {
        matches!(self, Rules::Full | Rules::Compared | Rules::Baseline)
    }

    pub(super) fn uses_schemas(self) -> bool {
        matches!(self, Rules::Full | Rules::FieldsAndTypes)
    }
}

/// Whether an object says that it is only a part, to be merged into an object that the cluster has.
pub(super) fn is_patch(data: &Json) -> bool {
    let mut switches =
        MERGE_SWITCHES.iter().flat_map(|key| [json::label(data, key), json::annotation(data, key)]);
    let mut argo_options = json::annotation(data, ARGO_SYNC_OPTIONS).split(',');
    switches.any(|value| value.eq_ignore_ascii_case("Merge"))
        || argo_options.any(|option| option.trim() == "ServerSideApply=true")
}
