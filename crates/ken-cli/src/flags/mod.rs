//! The flags that several subcommands share. Each group fills in its part of a [`ken_host::Invocation`], and
//! leaves out what the user did not type.

mod budgets;
mod case;
mod composition;
mod depfile;
mod lists;
mod live;
mod packages;
mod program;
mod rollout;
mod sandbox;
mod schemas;
mod targets;

pub use budgets::BudgetFlags;
pub use case::read_case;
pub use composition::{CompositionFlags, ForComposites, seconds_or_duration};
pub use depfile::DepfileFlag;
pub use lists::{named_values, settings_files, split_overrides};
pub use live::LiveFlags;
pub use packages::{ExternalFlags, NetworkFlags, PackageFlags, SourceFlags};
pub use program::{DataFormat, NoFormat, ProjectFlags, RunFlags};
pub use rollout::read_staged_run;
pub use sandbox::SandboxFlags;
pub use schemas::SchemaFlags;
pub use targets::TargetFlags;
