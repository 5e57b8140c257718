//! Finds a line for each field of a chart's objects.
//!
//! helm tells only which template gave an object. So a field is blamed on the value in the HelmRelease that it equals,
//! or else on its template if that is in the repository, or else on the release.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use ken::{FieldPath, Json, Object, SourceFile, Span, Step};
use ken_host::Host;
use ken_object::json;

use super::chart::Chart;
use super::memo::Memo;
use super::template::Manifest;

/// A shorter text, such as `TCP`, may equal a value by chance.
const SHORTEST_TELLING_TEXT: usize = 4;

/// The templates of the repository that objects point into.
pub struct Templates {
    host: Host,
    files: Memo<PathBuf, Option<Arc<SourceFile>>>,
}

impl Templates {
    /// An empty cache of templates.
    pub fn new(host: &Host) -> Templates {
        Templates { host: host.clone(), files: Memo::new() }
    }

    /// Gives `manifests`, which `chart` made for `release`, their origins.
    pub fn objects(&self, manifests: Vec<Manifest>, release: &Object, chart: &Chart) -> Vec<Object> {
        let release = Rc::new(release.clone());
        let with_origins = |Manifest { data, file }| {
            let template = self.template(chart, &file);
            let release = Rc::clone(&release);
            // Nobody asks where a CRD's schema came from, and it can be megabytes.
            let copy = if data["kind"] == "CustomResourceDefinition" { Json::Null } else { data.clone() };
            Object::new(data, move |path| {
                value_in_release(&copy, path, &release)
                    .or_else(|| Some(line_in_template(template.as_ref()?, path)))
                    .unwrap_or_else(|| release.place())
            })
        };
        manifests.into_iter().map(with_origins).collect()
    }

    fn template(&self, chart: &Chart, file: &str) -> Option<Arc<SourceFile>> {
        let place = chart.places.get(file)?;
        let name = ken_project::show(place, self.host.work_dir());
        self.files.get(place.clone(), || self.host.sources.add(name, chart.files.get(file)?.to_vec()).ok())
    }
}

/// Where the release has the value that `data` has at `path`, if one place fits best.
fn value_in_release(data: &Json, path: &FieldPath, release: &Object) -> Option<Span> {
    if path.is_root() {
        return None;
    }
    let field = json::at(data, path.steps())?;
    let key = last_key(path);
    let is_telling = field.as_str().is_some_and(|text| text.len() >= SHORTEST_TELLING_TEXT);
    // An image is nearly always put together from a repository and a tag.
    let image = if key == "image" { field.as_str() } else { None };
    let tag = image.and_then(|image| Some(image.split_once(':')?.1));
    let mut alike = Vec::new();
    let mut equal = Vec::new();
    visit(&release.data["spec"]["values"], &mut ["spec", "values"].into(), &mut |place, value| {
        let is_tag = last_key(place) == "tag" && tag.is_some_and(|tag| value == tag);
        if is_tag || value == field && are_alike(last_key(place), key) {
            alike.push(place.clone());
        } else if value == field && is_telling && key != "name" {
            equal.push(place.clone());
        }
    });
    let mut candidates = if alike.is_empty() { equal } else { alike };
    let shared_end = |place: &FieldPath| {
        place
            .steps()
            .iter()
            .rev()
            .zip(path.steps().iter().rev())
            .take_while(|(left, right)| left == right)
            .count()
    };
    let longest = candidates.iter().map(shared_end).max()?;
    candidates.retain(|place| shared_end(place) == longest);
    let [only] = &candidates[..] else { return None };
    Some(release.place_of(only)).filter(|span| !span.is_none())
}

fn visit(data: &Json, path: &mut FieldPath, look: &mut impl FnMut(&FieldPath, &Json)) {
    let entries = json::entries(data).map(|(key, value)| (Step::from(key.as_str()), value));
    let items = json::list(data).iter().enumerate().map(|(index, item)| (Step::from(index), item));
    for (step, value) in entries.chain(items) {
        path.0.push(step);
        look(path, value);
        visit(value, path, look);
        path.0.pop();
    }
}

fn keys(path: &FieldPath) -> impl DoubleEndedIterator<Item = &str> {
    path.steps().iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
}

fn last_key(path: &FieldPath) -> &str {
    keys(path).next_back().unwrap_or_default()
}

/// Whether two keys may mean the same, as `replicaCount` and `replicas` do, or `pullPolicy` and `imagePullPolicy`.
fn are_alike(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|key| key.trim_end_matches('s').to_lowercase());
    left.contains(&right) || right.contains(&left)
}

/// The only line that has the deepest key of `path`, or else the start of the template.
fn line_in_template(template: &SourceFile, path: &FieldPath) -> Span {
    let text = template.text();
    let only_line_with = |key: &str| {
        let written = format!("{key}:");
        let starts_key =
            |offset: &usize| text[..*offset].chars().next_back().is_none_or(|before| " \n{".contains(before));
        let mut offsets = text.match_indices(&written).map(|(offset, _)| offset).filter(starts_key);
        let first = offsets.next()?;
        offsets.next().is_none().then_some(first)
    };
    let offset = keys(path).rev().find_map(only_line_with).unwrap_or(0);
    Span::point(template.base() + offset as u32)
}
