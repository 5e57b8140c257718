//! Tests, golden renders, invariants and contracts.
