//! The codes of `ken verify`. `docs/errors/receipts.md` explains each.

use ken_source::Code;

pub const BAD_RECEIPT: Code = Code("bad-receipt");
pub const ARGUMENT_NEEDED: Code = Code("argument-needed");
pub const INPUT_MOVED: Code = Code("input-moved");
pub const OUTPUT_DIFFERS: Code = Code("output-differs");
pub const OTHER_VERSION: Code = Code("other-version");
