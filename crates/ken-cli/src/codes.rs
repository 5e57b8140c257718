//! The codes of the faults that only the command line finds. `docs/errors` explains each.

use ken::Code;

/// Argo CD's plugin parameters cannot be read.
pub const BAD_PARAMETERS: Code = Code("bad-parameters");
/// The file of `ken diff --rollout` has no roll-out to preview.
pub const BAD_ROLLOUT: Code = Code("bad-rollout");
/// The language server lost its editor.
pub const EDITOR_CONNECTION: Code = Code("editor-connection");
/// A change has a consequence that `--fail-on` or `--max-changed` forbids.
pub const GATE_TRIPPED: Code = Code("gate-tripped");
/// With `--check`: a generated file is not what the command would write.
pub const STALE_FILE: Code = Code("stale-file");
