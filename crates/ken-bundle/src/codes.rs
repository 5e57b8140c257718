//! The codes of this crate. `docs/errors/bundle.md` explains each.

use ken_source::Code;

/// A step needs something that inline code cannot have.
pub const CANNOT_BUNDLE: Code = Code("cannot-bundle");
/// The input holds or makes no Composition, or no XRD.
pub const NOT_A_COMPOSITION: Code = Code("not-a-composition");
/// A warning: `kubectl apply` needs `--server-side` for the Composition.
pub const LARGE_BUNDLE: Code = Code("large-bundle");
