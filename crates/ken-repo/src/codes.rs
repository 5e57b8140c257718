//! The codes of faults in a repository. `docs/errors/` explains each.

use ken_source::Code;

pub const MISSING_TOOL: Code = Code("missing-tool");
pub const TOOL_FAILED: Code = Code("tool-failed");
