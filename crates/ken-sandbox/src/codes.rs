//! The codes of the sandbox's faults. `docs/errors/sandbox.md` explains each.

use ken_source::Code;

pub const NO_SANDBOX: Code = Code("no-sandbox");
pub const SANDBOX_LIMIT: Code = Code("sandbox-limit");
pub const WORKER_FAILED: Code = Code("worker-failed");
pub const LOOKUP_FAILED: Code = Code("lookup-failed");
pub const TOO_MANY_FAULTS: Code = Code("too-many-faults");
