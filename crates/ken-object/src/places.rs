//! The origins of objects that were read from YAML or JSON.
//!
//! Most objects are never asked where a field is, and a tree of places is as large as the data. So an object
//! keeps only a bookmark, and its section of the file is read again on the first question.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use ken_source::{FieldPath, SourceFile, Span, Step};
use ken_yaml::{Bookmark, Data, Dialect, Node};

use crate::{Blame, Origins};

/// The places of the documents in one section of a file. The items of a `List` share them.
pub struct SectionPlaces {
    file: Arc<SourceFile>,
    bookmark: Bookmark,
    dialect: Dialect,
    documents: OnceCell<Vec<Places>>,
}

impl SectionPlaces {
    pub fn new(file: &Arc<SourceFile>, bookmark: Bookmark, dialect: Dialect) -> Rc<SectionPlaces> {
        Rc::new(SectionPlaces { file: Arc::clone(file), bookmark, dialect, documents: OnceCell::new() })
    }

    fn document(&self, index: usize) -> Option<&Places> {
        let read = || {
            let documents = self.bookmark.open(&self.file).read(self.dialect).unwrap_or_default();
            documents.iter().map(Places::of).collect()
        };
        self.documents.get_or_init(read).get(index)
    }
}

/// The origins of one object in a section.
pub struct InSection {
    pub section: Rc<SectionPlaces>,
    pub document: usize,
    /// The way from the document to the object, through the lists that hold it.
    pub route: FieldPath,
    /// Where `metadata.name` is. Every object is asked for that.
    pub name: Span,
}

impl InSection {
    fn places(&self) -> Option<&Places> {
        Some(self.section.document(self.document)?.follow(&self.route).0)
    }
}

impl Origins for InSection {
    fn place_of(&self, path: &FieldPath) -> Span {
        if matches!(path.steps(), [Step::Key(first), Step::Key(last)] if first == "metadata" && last == "name")
        {
            return self.name;
        }
        self.places().map_or(Span::NONE, |places| places.place_of(path))
    }

    fn underline(&self, path: &FieldPath, blame: Blame) -> Span {
        self.places().map_or(Span::NONE, |places| places.underline(path, blame))
    }
}

/// Where a value and all its parts were written.
pub struct Places {
    /// The key that holds the value. List items and documents have none.
    key: Option<Span>,
    /// A scalar's text. For a map it is its first key, which stands for it in an error.
    value: Span,
    start: u32,
    is_scalar: bool,
    /// Sorted by step.
    parts: Vec<(Step, Places)>,
}

impl Places {
    pub fn of(node: &Node<'_>) -> Places {
        let mut parts: Vec<(Step, Places)> = match &node.data {
            Data::List(items) => {
                items.iter().enumerate().map(|(index, item)| (index.into(), Places::of(item))).collect()
            }
            Data::Map(entries) => entries
                .iter()
                .map(|entry| {
                    (
                        Step::from(&*entry.key),
                        Places { key: Some(entry.key_span), ..Places::of(&entry.value) },
                    )
                })
                .collect(),
            _ => Vec::new(),
        };
        parts.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        let first_key = node.as_map().and_then(<[_]>::first).map(|entry| entry.key_span);
        Places {
            key: None,
            value: first_key.unwrap_or(node.span),
            start: node.span.start,
            is_scalar: !matches!(node.data, Data::Map(_) | Data::List(_) | Data::Null),
            parts,
        }
    }

    fn part(&self, step: &Step) -> Option<&Places> {
        let position = self.parts.binary_search_by(|(known, _)| known.cmp(step)).ok()?;
        Some(&self.parts[position].1)
    }

    /// The deepest part of `path` that exists, and whether that is all of it.
    fn follow(&self, path: &FieldPath) -> (&Places, bool) {
        let mut places = self;
        for step in path.steps() {
            match places.part(step) {
                Some(part) => places = part,
                None => return (places, false),
            }
        }
        (places, true)
    }
}

impl Origins for Places {
    fn place_of(&self, path: &FieldPath) -> Span {
        let (found, _) = self.follow(path);
        Span::point(found.key.map_or(found.start, |key| key.start))
    }

    /// A scalar is underlined itself, and anything else by its key. A missing field is blamed on what should hold it.
    fn underline(&self, path: &FieldPath, blame: Blame) -> Span {
        let (found, is_exact) = self.follow(path);
        if std::ptr::eq(found, self) {
            return self.part(&"kind".into()).and_then(|kind| kind.key).unwrap_or(self.value);
        }
        let Some(key) = found.key else { return found.value };
        // An alias's value stands at its anchor, which is before the key.
        let is_alias = found.start < key.end;
        if found.is_scalar && is_exact && blame == Blame::Value && !is_alias { found.value } else { key }
    }
}
