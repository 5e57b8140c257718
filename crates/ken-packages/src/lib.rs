//! Fetches, verifies, stores and publishes KCL packages. It fetches and stores Helm charts too.
//!
//! A [`Fetcher`] does all that needs the network, within its [`Settings`]. Every call blocks, so a tokio program
//! makes it on a blocking thread.

mod charts;
pub mod codes;
mod credentials;
mod docker;
mod expiring;
mod fetch;
mod fetcher;
mod git;
mod http;
mod module;
mod oci;
mod outage;
mod registry;
mod session;
mod settings;
mod source;
mod store;
mod sum;
mod supply;
mod tls;
mod unpack;

pub use charts::{ChartArchive, ChartServer};
pub use credentials::Credential;
pub use docker::{files as credential_files, log_in, log_out};
pub use fetch::Fetched;
pub use fetcher::Fetcher;
pub use ken_project::packages::DefaultRegistry;
pub use module::{Addition, Archive, Module, init};
pub use outage::{is_outage, stale_copy};
pub use session::Progress;
pub use settings::{Limits, PlainHttp, Settings};
pub use source::Source;
pub use store::prune;
pub use sum::sum;
pub use unpack::unpack;

type Result<T> = std::result::Result<T, Box<ken::Diagnostic>>;
