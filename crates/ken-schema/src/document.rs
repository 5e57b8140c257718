//! Input documents, and places in them.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, FieldPath, SourceFile, Span, Step};
use ken_yaml::{Dialect, Node};
use serde_json::Value;

/// One YAML or JSON document of an input file.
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
    /// The difference between an offset in `file`, which may be a copy, and the same offset in the user's file.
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
    /// The place of the field `key` below this one.
    pub fn key(&self, key: &str) -> At {
        self.then(Step::Key(key.to_owned()))
    }

    /// The place of the item `index` below this one.
    pub fn index(&self, index: usize) -> At {
        self.then(Step::Index(index))
    }

    /// The place at `path` below this one.
    pub fn below(&self, path: &FieldPath) -> At {
        path.steps().iter().fold(self.clone(), |at, step| at.then(step.clone()))
    }

    /// The place as a JSON Pointer.
    pub fn pointer(&self) -> String {
        let segment = |step: &Step| match step {
            Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => format!("/{index}"),
            Step::Each => String::new(),
        };
        self.path().steps().iter().map(segment).collect()
    }

    fn then(&self, step: Step) -> At {
        At { origin: self.origin.clone(), last: Some(Rc::new(Link { step, before: self.last.clone() })) }
    }

    /// The name of the file. It is empty for a place that ken made up.
    pub fn file_name(&self) -> &str {
        self.origin.as_ref().map_or("", |origin| origin.file.name())
    }

    /// The path from the root of the document.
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

/// Works out where places stand in their files. It reads a file again only if one of its places is asked for.
pub struct Places<'a> {
    /// The files, by the offset of the user's own file.
    files: HashMap<u32, (&'a Origin, OnceCell<Vec<Node<'a>>>)>,
}

impl<'a> Places<'a> {
    /// Prepares to locate places in the files that `samples` are in.
    pub fn new(samples: impl IntoIterator<Item = &'a At>) -> Places<'a> {
        let origins = samples.into_iter().filter_map(|at| at.origin.as_deref());
        Places {
            files: origins
                .map(|origin| (origin.file.base() + origin.shift, (origin, OnceCell::new())))
                .collect(),
        }
    }

    /// The key that leads to `at`, or else the start of its value.
    pub fn span_of(&self, at: &At) -> Span {
        let span = || {
            let Origin { file, index, shift, .. } = at.origin.as_deref()?;
            let (origin, nodes) = self.files.get(&(file.base() + shift))?;
            let nodes =
                nodes.get_or_init(|| ken_yaml::read(&origin.file, origin.dialect).unwrap_or_default());
            let place = nodes.get(*index)?.locate(&at.path());
            let Span { start, end } = place.key.unwrap_or(Span::point(place.node.span.start));
            Some(Span::new(start + shift, end + shift))
        };
        span().unwrap_or(Span::NONE)
    }
}

/// Parses the documents of `file`, with their spans.
pub fn nodes(file: &SourceFile, dialect: Dialect) -> Result<Vec<Node<'_>>, Vec<Diagnostic>> {
    ken_yaml::read(file, dialect).map_err(|fault| vec![*fault])
}

/// The documents of `file` that are not empty.
pub fn read(file: &Arc<SourceFile>, dialect: Dialect) -> Result<Vec<Document>, Vec<Diagnostic>> {
    read_copy(file, file, dialect)
}

/// As [`read`], from a `copy` of the same length as `original`. Places are reported in the original.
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

/// A file's name without its folder and extension: `crds/widget.schema.json` gives `widget.schema`.
pub fn stem_of(file_name: &str) -> &str {
    let name = ken_source::path::file_name(file_name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
