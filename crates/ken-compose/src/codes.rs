//! The stable names of faults. `docs/errors/compose.md` explains each.

use ken_source::Code;

pub const BAD_COMPOSITION: Code = Code("bad-composition");
pub const BAD_COMPOSE_INPUT: Code = Code("bad-compose-input");
pub const NO_COMPOSITION: Code = Code("no-composition");
pub const NO_FUNCTION: Code = Code("no-function");
pub const STEP_RESULT: Code = Code("step-result");
pub const UNSETTLED_REQUIREMENTS: Code = Code("unsettled-requirements");
pub const UNMET_REQUIREMENT: Code = Code("unmet-requirement");
pub const WRONG_SCOPE: Code = Code("wrong-scope");
pub const NO_EFFECT: Code = Code("no-effect");
pub const RESOURCE_DELETED: Code = Code("resource-deleted");
pub const COMPOSITION_CYCLE: Code = Code("composition-cycle");
pub const GARBLED_TEXT: Code = Code("garbled-text");
