//! What every front end of ken needs of a machine.

#[doc(hidden)]
pub mod source;
