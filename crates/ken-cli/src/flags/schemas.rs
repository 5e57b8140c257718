//! The flags that say what objects are validated against.

use std::path::PathBuf;

use ken::KubeVersion;
use ken_host::Schemas;

#[derive(clap::Args)]
#[command(next_help_heading = "Validation")]
pub struct SchemaFlags {
    /// A file or folder with CRDs or Crossplane XRDs, or a folder that `ken import` generated. Can be repeated
    #[arg(long = "crd", value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// Judge as the cluster would whose snapshot is in this folder. `ken snapshot` takes one
    #[arg(long, value_name = "DIR", conflicts_with = "kube_version")]
    cluster: Option<PathBuf>,
    /// The Kubernetes release to validate for [default: the newest that ken knows]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    /// List objects of kinds that have no schema as not checked, and do not refuse them
    #[arg(long)]
    allow_unknown_kinds: bool,
    /// Also hold the objects to these invariants, admission policies or waivers: a file, a folder, a dependency's
    /// name or a package's address. Can be repeated
    #[arg(long = "policy", value_name = "PATH")]
    policies: Vec<PathBuf>,
}

impl From<SchemaFlags> for Schemas {
    fn from(flags: SchemaFlags) -> Schemas {
        let SchemaFlags { crds, cluster, kube_version, allow_unknown_kinds, policies } = flags;
        Schemas { crds, cluster, kube_version, allow_unknown_kinds, policies }
    }
}
