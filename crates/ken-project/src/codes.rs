//! The codes of faults in a project's files and folders.

use ken_source::Code;
pub use ken_types::codes::CANNOT_READ;

pub const BAD_MANIFEST: Code = Code("bad-manifest");
pub const BAD_SETTINGS: Code = Code("bad-settings");
pub const BAD_OPTION: Code = Code("bad-option");
pub const NO_INPUT: Code = Code("no-input");
pub const CANNOT_WRITE: Code = Code("cannot-write");
pub const CHECKSUM_MISMATCH: Code = Code("checksum-mismatch");
pub const STALE_LOCK: Code = Code("stale-lock");
pub const OUTSIDE_PROJECT: Code = Code("outside-project");
pub const UNKNOWN_SETTING: Code = Code("unknown-setting");
pub const SEPARATE_PROGRAMS: Code = Code("separate-programs");
pub const FILE_IN_THE_WAY: Code = Code("file-in-the-way");
pub const STALE_IMPORT: Code = Code("stale-import");
