//! Input documents, and places in them.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, FieldPath, SourceFile, Step};
use ken_yaml::{Dialect, Node};
use serde_json::Value;

#[derive(Debug)]
pub struct Document {
    pub value: Value,
    pub at: At,
}

/// Where a document was read from. Spans are worked out from this only for the places that are reported.
#[derive(Debug)]
pub struct Origin {
    pub file: Arc<SourceFile>,
    pub dialect: Dialect,
    pub index: usize,
    /// What to add to an offset in `file`, which may be a copy, to get that in the user's own.
    pub shift: u32,
}

/// A place in a document. One that ken made up has no origin.
#[derive(Clone, Debug, Default)]
pub struct At {
    pub origin: Option<Rc<Origin>>,
    last: Option<Rc<Link>>,
}

#[derive(Debug)]
struct Link {
    step: Step,
    before: Option<Rc<Link>>,
}

impl At {
    pub fn key(&self, key: &str) -> At {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> At {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> At {
        At { origin: self.origin.clone(), last: Some(Rc::new(Link { step, before: self.last.clone() })) }
    }

    pub fn file_name(&self) -> &str {
        self.origin.as_ref().map_or("", |origin| origin.file.name())
    }

    pub fn path(&self) -> FieldPath {
        let links = std::iter::successors(self.last.as_deref(), |link| link.before.as_deref());
        let mut path: FieldPath = links.map(|link| link.step.clone()).collect();
        path.0.reverse();
        path
    }
}

impl fmt::Display for At {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(formatter)
    }
}

pub fn nodes(file: &SourceFile, dialect: Dialect) -> Result<Vec<Node<'_>>, Vec<Diagnostic>> {
    ken_yaml::read(file, dialect).map_err(|fault| vec![*fault])
}

/// The documents of `file` that are not empty.
pub fn read(file: &Arc<SourceFile>, dialect: Dialect) -> Result<Vec<Document>, Vec<Diagnostic>> {
    read_copy(file, file, dialect)
}

/// `copy` is as long as `original`, whose places are the ones that get reported.
pub fn read_copy(
    copy: &Arc<SourceFile>,
    original: &SourceFile,
    dialect: Dialect,
) -> Result<Vec<Document>, Vec<Diagnostic>> {
    let nodes = nodes(copy, dialect)?;
    let documents = nodes.iter().enumerate().filter(|(_, node)| !node.is_null()).map(|(index, node)| {
        let origin = Origin { file: Arc::clone(copy), dialect, index, shift: original.base() - copy.base() };
        Document { value: node.to_json(), at: At { origin: Some(Rc::new(origin)), last: None } }
    });
    Ok(documents.collect())
}

/// `crds/widget.schema.json` gives `widget.schema`.
pub fn stem_of(file_name: &str) -> &str {
    let name = ken_source::path::file_name(file_name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
