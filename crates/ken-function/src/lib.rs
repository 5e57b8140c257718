//! What a Crossplane function makes of a request and of a program's output, as function-kcl does.
//!
//! A call has three steps, and the caller evaluates between the second and the third:
//!
//! 1. [`Input::read`] reads the step's `KCLInput`.
//! 2. [`Input::options`] gives what `option()` reads.
//! 3. [`respond`] applies the program's [`ken_krm::items`] to the desired state.
//!
//! Each may end in a [`Failure`], which becomes a fatal result.

mod arguments;
pub mod codes;
mod failure;
mod input;
mod respond;
mod schemas;
mod secrets;
mod wire;

pub use failure::{Failure, Stage};
pub use input::{Input, Target};
pub use respond::{Answer, Composed, respond};
pub use schemas::Schemas;
pub use secrets::Redactor;
pub use wire::Struct;

/// The messages of `apiextensions.fn.proto.v1`. Those of `v1beta1` are the same on the wire.
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/apiextensions.r#fn.proto.v1.rs"));

    /// An encoded `FileDescriptorSet` of both versions, for gRPC reflection.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

    pub const RUN_FUNCTION_V1: &str = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction";
    pub const RUN_FUNCTION_V1BETA1: &str =
        "/apiextensions.fn.proto.v1beta1.FunctionRunnerService/RunFunction";
}
