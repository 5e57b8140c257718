//! The codes of this crate's diagnostics. `docs/errors/import.md` explains each.

use ken_source::Code;

pub const NOTHING_TO_IMPORT: Code = Code("nothing-to-import");
pub const MIXED_SOURCES: Code = Code("mixed-sources");
pub const INVALID_SCHEMA: Code = Code("invalid-schema");
pub const UNRESOLVED_REFERENCE: Code = Code("unresolved-reference");
pub const INVALID_GO: Code = Code("invalid-go");
pub const INVALID_TOML: Code = Code("invalid-toml");
pub const IMPORT_LIMIT: Code = Code("import-limit");
pub const CANNOT_GENERATE: Code = Code("cannot-generate");
pub const NAME_CLASH: Code = Code("name-clash");
pub const NOT_IMPORTED: Code = Code("not-imported");
pub const RULE_NOT_GENERATED: Code = Code("rule-not-generated");
