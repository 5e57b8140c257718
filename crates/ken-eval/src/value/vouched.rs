//! What a long collection remembers of its last type check, so that passing it in a loop is linear.

use std::cell::Cell;
use std::fmt;

use crate::ir::Type;

/// How many of a collection's first members are known to fit a type.
#[derive(Default)]
pub(crate) struct Vouched(Cell<Option<Box<(Type, usize)>>>);

/// Checking fewer members again is quicker than remembering them.
const FEWEST: usize = 32;

impl Vouched {
    #[inline]
    pub fn count(&self, ty: &Type) -> usize {
        let Some(known) = self.0.take() else { return 0 };
        let count = if known.0.is_surely(ty) { known.1 } else { 0 };
        self.0.set(Some(known));
        count
    }

    #[inline]
    pub fn set(&self, ty: &Type, count: usize) {
        if count >= FEWEST {
            self.0.set(Some(Box::new((ty.clone(), count))));
        }
    }

    /// The member at `position`, and all after it, may change.
    #[inline]
    pub fn forget_from(&mut self, position: usize) {
        if let Some(known) = self.0.get_mut() {
            known.1 = known.1.min(position);
        }
    }
}

impl fmt::Debug for Vouched {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Vouched")
    }
}
