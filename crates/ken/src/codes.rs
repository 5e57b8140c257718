//! The codes of the faults that `render` and `vet` find themselves. `docs/errors/render.md` explains each.

use ken_source::Code;

pub use ken_object::codes::{DUPLICATE_OBJECT, NOT_AN_OBJECT};

pub const NO_OBJECTS: Code = Code("no-objects");
pub const INCOMPLETE_OBJECT: Code = Code("incomplete-object");
pub const BLANK_VALUE: Code = Code("blank-value");
pub const ENCRYPTED_OBJECT: Code = Code("encrypted-object");
pub const UNDEFINED_IN_TEXT: Code = Code("undefined-in-text");
pub const NONE_IN_TEXT: Code = Code("none-in-text");
pub const EMPTY_SELECTOR: Code = Code("empty-selector");
pub const MISSPELT_KEY: Code = Code("misspelt-key");
pub const UNQUOTED_KEY: Code = Code("unquoted-key");
pub const OBJECT_LEFT_OUT: Code = Code("object-left-out");
pub const BAD_META_RESOURCE: Code = Code("bad-meta-resource");
pub const REPORTED: Code = Code("reported");
pub const NOT_CHECKED: Code = Code("not-checked");
pub const NO_SCHEMA: Code = Code("no-schema");
pub const BAD_DATA: Code = Code("bad-data");
pub const UNREAD_ARGUMENT: Code = Code("unread-argument");
