//! The codes of the KRM function's faults. `docs/errors/hooks.md` explains each.

use ken_source::Code;

pub const NO_PROGRAM: Code = Code("no-program");
pub const RESOURCES_REMOVED: Code = Code("resources-removed");
