//! The codes of the faults that loading and checking find. `docs/errors/` explains each.

use ken_source::Code;

/// A file or a folder of the program cannot be read.
pub const CANNOT_READ: Code = Code("cannot-read");
/// An import leads to no package.
pub const UNKNOWN_PACKAGE: Code = Code("unknown-package");
/// An import could mean more than one package.
pub const AMBIGUOUS_IMPORT: Code = Code("ambiguous-import");
/// Packages import each other.
pub const IMPORT_CYCLE: Code = Code("import-cycle");
/// The program uses a built-in that is not pure.
pub const IMPURE: Code = Code("impure");

/// A name is not defined.
pub const UNKNOWN_NAME: Code = Code("unknown-name");
/// A value has no such attribute.
pub const UNKNOWN_ATTRIBUTE: Code = Code("unknown-attribute");
/// An instance lacks a required attribute.
pub const MISSING_ATTRIBUTE: Code = Code("missing-attribute");
/// A name is private to another package.
pub const PRIVATE_NAME: Code = Code("private-name");
/// A name is defined twice.
pub const DUPLICATE_NAME: Code = Code("duplicate-name");
/// A public top-level variable is assigned again.
pub const IMMUTABLE: Code = Code("immutable");
/// A value does not have the wanted type.
pub const TYPE_MISMATCH: Code = Code("type-mismatch");
/// A type is malformed, or a name is no type.
pub const BAD_TYPE: Code = Code("bad-type");
/// The arguments of a call do not match the parameters.
pub const BAD_ARGUMENT: Code = Code("bad-argument");
/// An operator does not take this type.
pub const BAD_OPERAND: Code = Code("bad-operand");
/// A value is called that is no function or schema.
pub const NOT_CALLABLE: Code = Code("not-callable");
/// A divisor is zero.
pub const DIVISION_BY_ZERO: Code = Code("division-by-zero");
/// A parent, mixin or protocol is not allowed.
pub const BAD_INHERITANCE: Code = Code("bad-inheritance");
/// A lambda, a protocol or a schema is not defined as the language requires.
pub const BAD_DEFINITION: Code = Code("bad-definition");

/// A warning: nothing uses an import.
pub const UNUSED_IMPORT: Code = Code("unused-import");
/// A warning: a lambda writes into its parameter, which changes the caller's variable too.
pub const PARAMETER_WRITE: Code = Code("parameter-write");
