//! The codes of this crate's diagnostics. `docs/errors/import.md` explains each.

use ken_source::Code;

/// The inputs hold nothing of the kind that was asked for.
pub const NOTHING_TO_IMPORT: Code = Code("nothing-to-import");
/// The inputs are of different kinds, which cannot be imported together.
pub const MIXED_SOURCES: Code = Code("mixed-sources");
/// A schema is malformed.
pub const INVALID_SCHEMA: Code = Code("invalid-schema");
/// A reference leads to no schema.
pub const UNRESOLVED_REFERENCE: Code = Code("unresolved-reference");
/// A Go file cannot be read.
pub const INVALID_GO: Code = Code("invalid-go");
/// A TOML file cannot be read.
pub const INVALID_TOML: Code = Code("invalid-toml");
/// The input is too large or too deeply nested.
pub const IMPORT_LIMIT: Code = Code("import-limit");
/// No code can be written for the input.
pub const CANNOT_GENERATE: Code = Code("cannot-generate");
/// Two types would have one name.
pub const NAME_CLASH: Code = Code("name-clash");
/// A part of the input was left out.
pub const NOT_IMPORTED: Code = Code("not-imported");
/// The generated code does not check a rule of the source.
pub const RULE_NOT_GENERATED: Code = Code("rule-not-generated");
