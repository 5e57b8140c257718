//! Which file each class goes into, in which order, and what it is called there.

use std::collections::{BTreeMap, BTreeSet};

use super::text;
use crate::Source;
use crate::model::{Body, DefinitionId, Kind, Model, Module, Shape};
use crate::naming::{self, Unique};

/// The Python files of one import, and the place of each definition in them.
pub struct Files {
    pub all: Vec<File>,
    /// The folders that get an `__init__.py`. Each is empty or ends in `/`.
    pub packages: BTreeSet<String>,
    /// For each definition, the index of its file and its name.
    places: Vec<(usize, String)>,
}

/// One Python file.
pub struct File {
    /// The file's folders, and last its stem.
    module: Vec<String>,
    /// The file's definitions. Each stands after those that it uses, as far as cycles allow.
    pub definitions: Vec<DefinitionId>,
}

impl File {
    /// The file's relative path.
    pub fn path(&self) -> String {
        format!("{}.py", self.module.join("/"))
    }
}

impl Files {
    /// Each version of a CRD has a file, and so has each API group and version of Kubernetes. Other inputs have one
    /// each, unless they refer to each other: then all goes into the file `stem`.
    pub fn of(model: &Model, source: Source, stem: &str, is_single: bool) -> Files {
        let is_split = !is_single
            && match source {
                Source::Crd | Source::Kubernetes => true,
                Source::OpenApi => false,
                _ => !has_references_between_modules(model),
            };
        let mut files = Files { all: Vec::new(), packages: BTreeSet::new(), places: Vec::new() };
        files.places.resize(model.definitions.len(), (0, String::new()));
        let mut indices = BTreeMap::new();
        let mut taken = Vec::<Unique>::new();
        let mut stems = Unique::default();
        let mut kinds = BTreeSet::new();
        for (module, ids) in model.modules() {
            let path = match source {
                _ if !is_split => vec![text::module(stem)],
                Source::Kubernetes => module.folder.clone(),
                _ => vec![stems.take(&text::module(&module.stem))],
            };
            let index = *indices.entry(path.clone()).or_insert_with(|| {
                files.all.push(File { module: path, definitions: Vec::new() });
                taken.push(Unique::default());
                files.all.len() - 1
            });
            let kind = &model.get(ids[0]).name;
            let is_first_of_kind = kinds.insert((index, kind));
            for id in ids {
                let own = &model.get(id).name;
                let name = match source {
                    Source::Crd if is_first_of_kind => crate::rust::shorten(own, kind, &module.stem),
                    Source::Crd if own == kind => naming::pascal(&module.stem),
                    Source::Kubernetes if is_single => format!("{}{own}", group_and_version(module)),
                    _ => own.clone(),
                };
                files.places[id.0] = (index, taken[index].take(&naming::type_name(&name)));
            }
        }
        for id in used_first(model) {
            files.all[files.places[id.0].0].definitions.push(id);
        }
        if !is_single && matches!(source, Source::Crd | Source::Kubernetes | Source::OpenApi) {
            for File { module, .. } in &files.all {
                let folder = |depth: usize| module[..depth].iter().map(|part| format!("{part}/")).collect();
                files.packages.extend((0..module.len()).map(folder));
            }
        }
        files
    }

    /// The Python name of a definition.
    pub fn name(&self, id: DefinitionId) -> &str {
        &self.places[id.0].1
    }

    /// If `id` is in another file than `from`: the statement that imports that file, and the name that it binds.
    pub fn import(&self, from: usize, id: DefinitionId) -> Option<(String, String)> {
        let index = Some(self.places[id.0].0).filter(|index| *index != from)?;
        let module = &self.all[index].module;
        let (stem, folder) = module.split_last()?;
        let alias = format!("_{}", module[module.len().saturating_sub(2)..].join("_"));
        let up = ".".repeat(self.all[from].module.len());
        Some((format!("from {up}{} import {stem} as {alias}", folder.join(".")), alias))
    }
}

/// `api/apps/v1` gives `AppsV1`.
fn group_and_version(module: &Module) -> String {
    naming::pascal(&module.folder[module.folder.len().saturating_sub(2)..].join("."))
}

fn has_references_between_modules(model: &Model) -> bool {
    model.definitions.iter().any(|definition| {
        records_in(&definition.body).into_iter().any(|used| model.get(used).module != definition.module)
    })
}

/// The records that a definition names.
fn records_in(body: &Body) -> Vec<DefinitionId> {
    let mut shapes: Vec<&Shape> = match body {
        Body::Alias(shape) => vec![shape],
        Body::Record(record) => record.fields.iter().map(|field| &field.shape).chain(&record.rest).collect(),
    };
    let mut records = Vec::new();
    while let Some(shape) = shapes.pop() {
        if let Kind::Record(id) = shape.kind {
            records.push(id);
        }
        shapes.extend(shape.children());
    }
    records
}

/// All definitions, depth first, each after the records that it names. Nothing names an alias, so an alias always
/// stands after its records, as Python needs for a base class. Only annotations can point ahead.
fn used_first(model: &Model) -> Vec<DefinitionId> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; model.definitions.len()];
    let mut stack: Vec<_> = (0..is_seen.len()).rev().map(|index| (DefinitionId(index), false)).collect();
    while let Some((id, is_finished)) = stack.pop() {
        if is_finished {
            order.push(id);
        } else if !std::mem::replace(&mut is_seen[id.0], true) {
            stack.push((id, true));
            stack.extend(records_in(&model.get(id).body).into_iter().map(|used| (used, false)));
        }
    }
    order
}
