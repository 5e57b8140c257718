//! The options of an import.

use ken_validate::KubeVersion;

/// What the inputs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// CustomResourceDefinitions and Crossplane's CompositeResourceDefinitions.
    Crd,
    OpenApi,
    JsonSchema,
    Go,
    /// YAML, JSON or TOML that becomes KCL values. A file's name says whether it is TOML.
    Data,
    /// Kubernetes objects that become a project. A file's name is its path, and gives its place in the project.
    Manifests,
    /// The files of Helm charts, whose values become schemas. A file's name is its path.
    Helm,
    /// The built-in types. There are no inputs.
    Kubernetes,
}

/// The language to generate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Kcl,
    Rust,
    Python,
}

/// How the schemas of CRDs are put into folders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// `VERSION/`, as `kcl import` does.
    #[default]
    Version,
    /// `GROUP/VERSION/`.
    Group,
    /// The reversed words of the group, then the version, as in an Upbound project.
    Upbound,
}

/// How to import.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the inputs are. With `None`, that is detected from their content.
    pub source: Option<Source>,
    pub language: Language,
    pub layout: Layout,
    /// The kinds of CRD to import, each as `Kind` or `Kind.group`. Empty imports all.
    pub kinds: Vec<String>,
    pub kube_version: KubeVersion,
    pub no_docs: bool,
    /// Whether data is TOML whatever its files are called.
    pub is_toml: bool,
    /// Whether a malformed schema or a broken reference is a warning, and its type `any`.
    pub lenient: bool,
    /// Whether all code goes into one file.
    pub single_file: bool,
    /// The name of that file, without its extension. Code on standard output has none, and keeps no source beside it.
    pub file_stem: Option<String>,
}
