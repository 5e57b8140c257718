//! The codes of faults in a repository. `docs/errors/` explains each.

use ken_source::Code;

/// kustomize or helm is needed, and is not on `PATH`.
pub const MISSING_TOOL: Code = Code("missing-tool");
/// kustomize or helm refused its input, or was stopped.
pub const TOOL_FAILED: Code = Code("tool-failed");
/// A chart cannot be fetched or used.
pub const BAD_CHART: Code = Code("bad-chart");
/// The values of a HelmRelease cannot be put together.
pub const BAD_VALUES: Code = Code("bad-values");
/// `ken-charts.lock` cannot be followed.
pub const BAD_CHART_LOCK: Code = Code("bad-chart-lock");
/// A chart has no pin in the lock, and one is required.
pub const UNPINNED_CHART: Code = Code("unpinned-chart");
/// `ken.yaml` is malformed.
pub const BAD_CONFIG: Code = Code("bad-ken-yaml");
/// A Kustomization cannot be built.
pub const BAD_KUSTOMIZATION: Code = Code("bad-kustomization");
/// The variables of a Flux Kustomization cannot be substituted.
pub const BAD_SUBSTITUTION: Code = Code("bad-substitution");
/// An object uses a variable that nothing sets.
pub const UNSET_VARIABLE: Code = Code("unset-variable");
/// A warning: a manifest or a target was passed over.
pub const PASSED_OVER: Code = Code("passed-over");
/// The output folder is not up to date.
pub const STALE_OUTPUT: Code = Code("stale-output");
