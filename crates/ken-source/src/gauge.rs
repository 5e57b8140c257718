//! The bytes that this thread's texts and collections hold, for the memory budget.
//!
//! Values add to the gauge as they grow and take from it as they drop. The figures come from lengths,
//! not from the allocator, so they are the same on every machine.

use std::cell::Cell;

thread_local! {
    static HELD: Cell<usize> = const { Cell::new(0) };
}

#[inline]
pub fn add(bytes: usize) {
    HELD.set(HELD.get().wrapping_add(bytes));
}

#[inline]
pub fn remove(bytes: usize) {
    HELD.set(HELD.get().wrapping_sub(bytes));
}

#[inline]
pub fn held() -> usize {
    HELD.get()
}
