use ken_source::Code;

pub const NO_SUCH_OBJECT: Code = Code("no-such-object");
pub const NO_SUCH_FIELD: Code = Code("no-such-field");
pub const NO_SUCH_LINE: Code = Code("no-such-line");
