//! The codes of the faults that loading and checking find. `docs/errors/types.md` explains each.

use ken_source::Code;

pub const UNREADABLE_FILE: Code = Code("unreadable-file");
pub const UNKNOWN_PACKAGE: Code = Code("unknown-package");
pub const AMBIGUOUS_IMPORT: Code = Code("ambiguous-import");
pub const IMPORT_CYCLE: Code = Code("import-cycle");
pub const IMPURE: Code = Code("impure");
