//! The provenance of a render's objects on its way from a worker to its host.
//!
//! A worker ends with its order. So the first question about the origin of a value starts a second one, which runs the
//! program again with a tracer.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use ken::{Json, Object, SourceMap};
use ken_source::provenance::{FieldId, Provenance, Traced};
use ken_source::{FieldPath, SourceFile, Span, Step};
use serde::{Deserialize, Serialize};

use super::places::{FileTable, span_in};

/// The provenance of all objects of a render.
#[derive(Serialize, Deserialize)]
pub struct PackedTraces {
    /// The first offset in the worker's map, the name and the text of each file, sorted.
    files: Vec<(u32, String, String)>,
    /// A composition has one for each XR and step.
    runs: Vec<Provenance>,
    /// For each object, its fields with their runs. A field that follows from its parent's entry is left out.
    objects: Vec<Vec<(FieldPath, usize, FieldId)>>,
}

/// The fields of one object that have an entry. Those below them follow from these.
type Entries = HashMap<Vec<Step>, Traced>;

/// The traces of a render, which are fetched when they are first needed.
pub struct LaterTraces {
    fetch: Box<dyn Fn() -> Option<PackedTraces>>,
    sources: Arc<SourceMap>,
    /// The files that came with the objects. The traces must point into the same copies.
    pub(super) files: RefCell<Vec<Arc<SourceFile>>>,
    objects: OnceCell<Vec<Entries>>,
}

impl PackedTraces {
    pub fn pack(objects: &[Object], sources: &SourceMap) -> PackedTraces {
        let mut runs: Vec<Rc<Provenance>> = Vec::new();
        let mut positions = HashMap::new();
        let mut number = |run: Rc<Provenance>| {
            *positions.entry(Rc::as_ptr(&run)).or_insert_with(|| {
                runs.push(run);
                runs.len() - 1
            })
        };
        let mut pack = |object: &Object| {
            let mut entries = Vec::new();
            add_entries(object, &object.data, &mut FieldPath::default(), None, &mut entries);
            entries
                .into_iter()
                .map(|(path, traced)| (path, number(traced.provenance), traced.field))
                .collect()
        };
        let objects = objects.iter().map(&mut pack).collect();

        let mut table = FileTable::new(sources);
        for run in &runs {
            run.ids().for_each(|event| _ = table.at(run.event(event).span));
        }
        table.files.sort_by_key(|file| file.base());
        let files =
            table.files.iter().map(|file| (file.base(), file.name().to_owned(), file.text().to_owned()));
        PackedTraces {
            files: files.collect(),
            runs: runs.into_iter().map(Rc::unwrap_or_clone).collect(),
            objects,
        }
    }

    /// Nothing if any part is malformed.
    fn unpack(self, known: &[Arc<SourceFile>], sources: &Arc<SourceMap>) -> Option<Vec<Entries>> {
        let copy = |(_, name, text): &(u32, String, String)| {
            let same = known.iter().find(|file| file.name() == name && file.text() == text);
            same.cloned().or_else(|| sources.add_copy(name, text).ok())
        };
        let copies: Vec<_> = self.files.iter().map(copy).collect::<Option<_>>()?;
        let moved = |span: Span| {
            let index = self.files.partition_point(|(base, ..)| *base <= span.start).checked_sub(1)?;
            let base = self.files[index].0;
            span_in(&copies, Some((index, span.start.checked_sub(base)?, span.end.checked_sub(base)?)))
        };
        let unpack_run = |mut run: Provenance| {
            run.move_spans(|span| moved(span).unwrap_or(Span::NONE));
            run.sources = Arc::clone(sources);
            run.is_well_formed().then(|| Rc::new(run))
        };
        let runs: Vec<_> = self.runs.into_iter().map(unpack_run).collect::<Option<_>>()?;
        let entry = |(path, run, field): (FieldPath, usize, FieldId)| {
            let provenance = Rc::clone(runs.get(run).filter(|run| run.has_field(field))?);
            Some((path.0, Traced { provenance, field }))
        };
        self.objects.into_iter().map(|entries| entries.into_iter().map(entry).collect()).collect()
    }
}

/// Adds the field at `path` and those in it, unless they are what `inherited` from the parent leads to.
fn add_entries(
    object: &Object,
    value: &Json,
    path: &mut FieldPath,
    inherited: Option<Traced>,
    entries: &mut Vec<(FieldPath, Traced)>,
) {
    let own = object.trace(path);
    let is_inherited = |own: &Traced| {
        inherited
            .as_ref()
            .is_some_and(|other| Rc::ptr_eq(&own.provenance, &other.provenance) && own.field == other.field)
    };
    entries.extend(own.iter().filter(|own| !is_inherited(own)).map(|own| (path.clone(), own.clone())));
    let traced = own.or(inherited);
    let mut descend = |step: Step, member: &Json| {
        let inherited = traced.as_ref().and_then(|traced| traced.follow(std::slice::from_ref(&step)));
        path.0.push(step);
        add_entries(object, member, path, inherited, entries);
        path.0.pop();
    };
    match value {
        Json::Object(fields) => fields.iter().for_each(|(key, member)| descend(key.as_str().into(), member)),
        Json::Array(items) => items.iter().enumerate().for_each(|(index, item)| descend(index.into(), item)),
        _ => {}
    }
}

impl LaterTraces {
    /// `fetch` has a worker trace the render. If that fails, no field has a trace.
    pub fn new(
        sources: &Arc<SourceMap>,
        fetch: impl Fn() -> Option<PackedTraces> + 'static,
    ) -> Rc<LaterTraces> {
        let fetch = Box::new(fetch);
        Rc::new(LaterTraces {
            fetch,
            sources: Arc::clone(sources),
            files: RefCell::default(),
            objects: OnceCell::new(),
        })
    }

    /// The field at `path` of the object at `position` in the render.
    pub(super) fn field(&self, position: usize, path: &FieldPath) -> Option<Traced> {
        let fetch = || (self.fetch)()?.unpack(&self.files.borrow(), &self.sources);
        let entries = self.objects.get_or_init(|| fetch().unwrap_or_default()).get(position)?;
        let mut splits = (0..=path.steps().len()).rev().map(|length| path.steps().split_at(length));
        let (nearest, rest) = splits.find_map(|(start, rest)| Some((entries.get(start)?, rest)))?;
        nearest.follow(rest)
    }
}
