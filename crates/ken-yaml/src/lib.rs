//! The one reader of users' YAML and JSON. It gives documents of [`Node`]s that know their places.
//!
//! ```
//! use ken_source::SourceMap;
//! use ken_yaml::Dialect;
//!
//! let file = SourceMap::new().add("pod.yaml", "spec:\n  hostPID: yes\n").unwrap();
//! let documents = ken_yaml::read(&file, Dialect::KUBERNETES).unwrap();
//! assert_eq!(documents[0].to_json(), serde_json::json!({"spec": {"hostPID": true}}));
//!
//! let place = documents[0].locate(&["spec", "hostPID"].into());
//! assert_eq!(file.locate(place.node.span.start).to_string(), "pod.yaml:2:12");
//! ```

mod build;
pub mod codes;
mod json;
mod kubectl;
mod node;
mod scalar;
mod section;
pub mod write;

use ken_source::{Diagnostic, SourceFile};

pub use node::{Data, Entry, Node, Place};
pub use section::{Bookmark, Section, sections};

/// How plain scalars and keys get their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalars {
    /// YAML 1.1 as kubectl turns it into JSON: `yes` is true, `0644` is 420, `1.0` is 1, the key `on` is
    /// `"true"`, and `.inf` is an error.
    Kubernetes,
    /// As Kustomize and kpt read it: the numbers of `Kubernetes`, but `yes` is text, and a key is the text
    /// that was written.
    Kustomize,
    /// The YAML 1.2 core schema. A key is the text that was written.
    Core,
    /// What KCL's `yaml.decode` reads: as `Core`, but `007` is text, `0b11` and `-0x1f` are integers, and a
    /// custom tag is an error.
    Kcl,
}

impl Scalars {
    /// Whether values pass through Go's JSON on their way.
    fn is_go(self) -> bool {
        matches!(self, Scalars::Kubernetes | Scalars::Kustomize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub scalars: Scalars,
    /// When false, a repeated key keeps its first position and takes its last value.
    pub refuse_duplicate_keys: bool,
    /// When false, `<<` is a key like any other.
    pub merge_keys: bool,
    /// Refuses good YAML that kubectl cannot parse, such as `[a?b]`.
    pub kubectl_syntax: bool,
}

impl Dialect {
    /// For manifests, which kubectl must be able to read as well.
    pub const KUBERNETES: Dialect = Dialect { kubectl_syntax: true, ..Dialect::KUBERNETES_DATA };
    /// The values of [`Dialect::KUBERNETES`] from any YAML, for files that do not go to a cluster.
    pub const KUBERNETES_DATA: Dialect = Dialect { scalars: Scalars::Kubernetes, ..Dialect::CORE };
    pub const KUSTOMIZE: Dialect = Dialect { scalars: Scalars::Kustomize, ..Dialect::CORE };
    pub const CORE: Dialect = Dialect {
        scalars: Scalars::Core,
        refuse_duplicate_keys: true,
        merge_keys: true,
        kubectl_syntax: false,
    };
}

/// Every document of `file`, or the first fault. An empty document is [`Data::Null`], and a file with
/// nothing but comments has none.
pub fn read(file: &SourceFile, dialect: Dialect) -> Result<Vec<Node<'_>>, Box<Diagnostic>> {
    let mut documents = Vec::new();
    for section in sections(file) {
        documents.append(&mut section.read(dialect)?);
    }
    Ok(documents)
}
