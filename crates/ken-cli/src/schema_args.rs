//! The flags that say what objects are validated against.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use ken::{Diagnostic, KubeVersion, Validator};
use ken_project::codes::NO_INPUT;

use crate::console::{Console, Outcome};
use crate::inputs;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Validation")]
pub struct SchemaArgs {
    /// A file or folder with CRDs or Crossplane XRDs, or a folder that `ken import` generated. Can be repeated
    #[arg(long = "crd", value_name = "PATH")]
    pub crds: Vec<PathBuf>,
    /// The Kubernetes release to validate for
    #[arg(long, value_name = "VERSION", default_value_t)]
    pub kube_version: KubeVersion,
    /// List objects of kinds that have no schema as not checked, and do not refuse them
    #[arg(long)]
    pub allow_unknown_kinds: bool,
}

impl SchemaArgs {
    pub fn validator(&self, console: &mut Console) -> Outcome<Validator> {
        let mut validator = Validator::new(self.kube_version).allow_unknown_kinds(self.allow_unknown_kinds);
        for source in &self.crds {
            let paths =
                inputs::find(std::slice::from_ref(source), |it| it.is_dir() || inputs::is_yaml_or_json(it))?;
            let files = paths.iter().map(|path| inputs::read(path, console)).collect::<Outcome<Vec<_>>>()?;
            if ken::add_definitions(&files, &mut validator, threads())? == 0 {
                let message = format!("there is no CRD or XRD in {}", source.display());
                console.report([Diagnostic::warning(NO_INPUT, message)]);
            }
        }
        Ok(validator)
    }
}

pub fn threads() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}
