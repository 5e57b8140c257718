//! The flags that say where packages are, and whether they are downloaded.

use std::path::PathBuf;

use ken_host::{Invocation, Network, PackageSource, Packages};

use super::lists::{named_values, split_lists};
use crate::console::Outcome;

#[derive(clap::Args)]
pub struct ExternalFlags {
    /// Take a package from this folder
    #[arg(short = 'E', long = "external", value_name = "NAME=PATH", help_heading = "Packages")]
    externals: Vec<String>,
}

impl ExternalFlags {
    /// The folders of packages, by their names.
    pub fn folders(self) -> Outcome<Vec<(String, PathBuf)>> {
        let externals = named_values(&split_lists(&self.externals, |item| item.contains('=')))?;
        Ok(externals.into_iter().map(|(name, folder)| (name, folder.into())).collect())
    }
}

#[derive(clap::Args)]
pub struct PackageFlags {
    #[command(flatten)]
    externals: ExternalFlags,
    /// Take downloaded packages from `vendor` only, and download none
    #[arg(short = 'V', long, help_heading = "Packages")]
    vendor: bool,
    /// Refuse a kcl.mod.lock that does not fit kcl.mod, and never write it
    #[arg(long, help_heading = "Packages")]
    locked: bool,
    #[command(flatten)]
    network: NetworkFlags,
}

impl PackageFlags {
    /// An invocation with only its packages and its network.
    pub fn invocation(self) -> Outcome<Invocation> {
        let externals = self.externals.folders()?;
        let packages = Packages { externals, vendor: self.vendor, locked: self.locked };
        Ok(Invocation { packages, network: self.network.into(), ..Invocation::default() })
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct NetworkFlags {
    /// Download nothing, as `KEN_OFFLINE=1` also says
    #[arg(long, help_heading = "Packages")]
    offline: bool,
    /// Accept any server's certificate
    #[arg(long, help_heading = "Packages")]
    insecure_skip_tls_verify: bool,
}

impl From<NetworkFlags> for Network {
    fn from(flags: NetworkFlags) -> Network {
        Network { offline: flags.offline, skip_tls_verify: flags.insecure_skip_tls_verify }
    }
}

#[derive(clap::Args)]
pub struct SourceFlags {
    /// The package is in this git repository
    #[arg(long, value_name = "URL", conflicts_with = "oci", help_heading = "Packages")]
    git: Option<String>,
    /// The package is in this registry's repository
    #[arg(long, value_name = "URL", help_heading = "Packages")]
    oci: Option<String>,
    /// Take this tag of it
    #[arg(short, long, conflicts_with_all = ["commit", "branch"], help_heading = "Packages")]
    tag: Option<String>,
    /// Take this commit of it
    #[arg(short, long, conflicts_with = "branch", help_heading = "Packages")]
    commit: Option<String>,
    /// Take this branch of it
    #[arg(short, long, help_heading = "Packages")]
    branch: Option<String>,
}

impl From<SourceFlags> for PackageSource {
    fn from(SourceFlags { git, oci, tag, commit, branch }: SourceFlags) -> PackageSource {
        PackageSource { git, oci, tag, commit, branch }
    }
}
