//! The two kinds that the controller can serve. Both are read as a [`Run`](super::Run).

/// One process serves one kind, so that each has only the rights that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Applies what it renders
    #[value(name = "KCLRun")]
    Run,
    /// Publishes what it renders as an ExternalArtifact
    #[value(name = "KCLArtifact")]
    Artifact,
}

impl Kind {
    /// The name that appears in an object's `kind`.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Run => super::KIND,
            Kind::Artifact => "KCLArtifact",
        }
    }

    /// The name that appears in a request's path.
    pub fn plural(self) -> &'static str {
        match self {
            Kind::Run => "kclruns",
            Kind::Artifact => "kclartifacts",
        }
    }

    /// The kind's CustomResourceDefinition, as YAML.
    ///
    ///    The YAML is written by hand, not derived from [`Run`](super::Run). One Rust type reads both kinds, and the
    ///    KCLRun schema has to stay compatible with that of flux-kcl-controller.
    pub fn definition(self) -> &'static str {
        match self {
            Kind::Run => include_str!("../../deploy/crd.yaml"),
            Kind::Artifact => include_str!("../../deploy/artifact-crd.yaml"),
        }
    }
}
