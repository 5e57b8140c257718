//! The codes of faults in a repository. `docs/errors/` explains each.

use ken_source::Code;

pub const MISSING_TOOL: Code = Code("missing-tool");
pub const TOOL_FAILED: Code = Code("tool-failed");
pub const BAD_CHART: Code = Code("bad-chart");
pub const BAD_VALUES: Code = Code("bad-values");
pub const BAD_CHART_LOCK: Code = Code("bad-chart-lock");
pub const UNPINNED_CHART: Code = Code("unpinned-chart");
pub const BAD_CONFIG: Code = Code("bad-ken-yaml");
pub const BAD_KUSTOMIZATION: Code = Code("bad-kustomization");
pub const BAD_SUBSTITUTION: Code = Code("bad-substitution");
pub const UNSET_VARIABLE: Code = Code("unset-variable");
pub const PASSED_OVER: Code = Code("passed-over");
pub const STALE_OUTPUT: Code = Code("stale-output");
