//! The Crossplane composition function.
