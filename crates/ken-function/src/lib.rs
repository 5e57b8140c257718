//! What a Crossplane function makes of a request and of a program's output, as function-kcl does.
//!
//! [`Input::read`] reads the step's `KCLInput`, the host finds and compiles the program that it names, and
//! [`Function::call`] does the rest. `ken compose` takes the steps of a call itself, since it judges only what a
//! whole pipeline makes: [`Input::options`], evaluation, and [`respond`].
//!
//! Each step may end in a [`Failure`], which becomes a fatal result.

mod arguments;
mod call;
pub mod codes;
mod failure;
mod input;
mod policy;
mod respond;
mod schemas;
mod secrets;
mod wire;

pub use call::{Called, Function, Validation};
pub use failure::{Failure, Stage, warnings_result};
pub use input::{Input, Target};
pub use respond::{Answer, respond};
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
