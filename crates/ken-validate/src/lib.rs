//! Would the Kubernetes API server accept this object? The standard is a strict server-side apply.

mod admission;
mod builtin;
pub mod catalog;
mod checks;
pub mod codes;
mod cursor;
mod custom;
mod defaults;
mod fault;
mod findings;
mod gates;
pub mod json_schema;
mod metadata;
mod node;
mod served;
mod shape;
mod syntax;
mod unknown;
mod unserved;
mod update;
mod validator;
mod version;
mod warnings;

pub use admission::{CLUSTER_KINDS, Delivery, Operation, PARAMETERS_ANNOTATION, PARAMETERS_RECORDED};
pub use cursor::{ItemIdentity, SchemaCursor};
pub use custom::cel::CEL_RESERVED_WORDS;
pub use custom::cel::condition::ObjectCondition;
pub use custom::crds_of_xrd;
pub use fault::{Fault, Report, Unchecked};
pub use served::{NewerCluster, ServedApi, ServedKind};
pub use syntax::quantity::quantity_in_billionths;
pub use unknown::judge_known;
pub use update::{Manifest, Refusal, Update, is_about_fixed_field, normalise};
pub use validator::Validator;
pub use version::{KubeVersion, UnknownVersion};
