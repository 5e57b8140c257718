//! krm-kcl's `KCLRun`: the parts of its spec that Crossplane's `KCLInput` shares, its rule for output, and
//! the KRM function that runs it.

pub mod function;
mod items;
mod source;
mod spec;

pub use items::{Output, is_implied, output};
pub use ken::Fields;
pub use source::{Source, passwords_in, without_passwords};
pub use spec::{API_VERSION, Config, Credentials, ProgramSpec, withhold_environment};
