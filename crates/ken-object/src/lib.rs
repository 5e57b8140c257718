//! Kubernetes objects that know where their fields were set. Every host of ken works on these.
//!
//! This crate answers four questions once, so that no two hosts can disagree: what an [`Object`] is, when two
//! are the same ([`Identity`]), which objects a file holds ([`read`]), and which values are [`Secrets`].

pub mod codes;
mod findings;
pub mod flux;
mod identity;
pub mod json;
mod list;
mod object;
mod places;
pub mod read;
mod secrets;
pub mod selector;
pub mod sops;

pub use findings::Findings;
pub use identity::{Identity, Scopes, Slot};
pub use list::List;
pub use object::{Blame, Object, Origins, Unchecked};
pub use secrets::{Excerpts, MASK, Secrets, SecretsBuilder, SourceSecrets, may_hold_secret, shows_only};
