//! The codes of the errors of `ken explain`.

use ken_source::Code;

/// The name matches no object, or several.
pub const NO_SUCH_OBJECT: Code = Code("no-such-object");
/// The object has no such field.
pub const NO_SUCH_FIELD: Code = Code("no-such-field");
/// The program has no such file or line.
pub const NO_SUCH_LINE: Code = Code("no-such-line");
