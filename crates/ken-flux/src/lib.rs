//! The Flux controller.
