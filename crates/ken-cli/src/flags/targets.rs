//! The flags that say what in a repository is meant.

use ken_repo::{Choices, Purpose};

#[derive(clap::Args)]
#[command(next_help_heading = "Repositories")]
pub struct TargetFlags {
    /// Take only this target of ken.yaml. Can be repeated
    #[arg(long = "target", value_name = "NAME", value_delimiter = ',')]
    targets: Vec<String>,
    /// Expand each HelmRelease with `helm template`
    #[arg(long)]
    charts: bool,
}

impl TargetFlags {
    /// What these flags choose, for `purpose`.
    pub fn choices(self, purpose: Purpose) -> Choices {
        Choices { purpose, targets: self.targets, charts: self.charts, ..Choices::default() }
    }
}
