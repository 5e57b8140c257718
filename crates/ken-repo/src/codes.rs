//! The codes of faults in a repository. `docs/errors/` explains each.

use ken_source::Code;

pub const MISSING_TOOL: Code = Code("missing-tool");
pub const TOOL_FAILED: Code = Code("tool-failed");
pub const BAD_CHART: Code = Code("bad-chart");
pub const BAD_VALUES: Code = Code("bad-values");
pub const BAD_CHART_LOCK: Code = Code("bad-chart-lock");
pub const UNPINNED_CHART: Code = Code("unpinned-chart");
