//! `ken explain --uses`: the fields that follow from one line.

use std::fmt::Write;
use std::rc::Rc;

use ken_object::{Object, Secrets};
use ken_source::provenance::Provenance;
use ken_source::{Diagnostic, FieldPath, SourceMap, Span, Step, path};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::codes::NO_SUCH_LINE;
use super::text::shortened;
use crate::trace::{Reach, Use};

/// A line of a file, as a person names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The file's name as messages spell it, or the end of that.
    pub file: String,
    /// The line's number, counted from one.
    pub number: usize,
}

impl std::str::FromStr for Line {
    type Err = &'static str;

    /// `FILE:LINE`. A column after that, as messages give it, is passed over.
    fn from_str(text: &str) -> Result<Line, &'static str> {
        let split = |text: &str| {
            let (file, number) = text.rsplit_once(':')?;
            Some(Line { file: file.to_owned(), number: number.parse().ok()? })
        };
        let line = split(text).map(|line| split(&line.file).unwrap_or(line));
        line.filter(|line| line.number > 0 && !line.file.is_empty())
            .ok_or("write FILE:LINE, as in teams/shop.k:5")
    }
}

impl Line {
    /// The line in each copy of its file.
    fn find(&self, sources: &SourceMap) -> Result<Vec<Span>, Box<Diagnostic>> {
        let rooted = |name: &str| path::join("/", &name.replace("../", ""));
        let wanted = rooted(&self.file);
        let all = sources.files();
        let mut files: Vec<_> = all.iter().filter(|file| file.name() == self.file).collect();
        if files.is_empty() {
            files.extend(all.iter().filter(|file| rooted(file.name()) == wanted));
        }
        if files.is_empty() {
            files.extend(all.iter().filter(|file| rooted(file.name()).ends_with(&wanted)));
        }
        let Some(first) = files.first() else {
            let error = Diagnostic::error(NO_SUCH_LINE, format!("the program reads no file `{}`", self.file));
            let error = error.suggest(&self.file, all.iter().map(|file| file.name()));
            return Err(error.hint("name the file as ken's messages do, from the working folder").into());
        };
        if let Some(other) = files.iter().find(|file| file.name() != first.name()) {
            let error = Diagnostic::error(NO_SUCH_LINE, format!("several files are called `{}`", self.file));
            return Err(error
                .hint(format!("name one in full, such as {} or {}", first.name(), other.name()))
                .into());
        }
        let count = first.text().lines().count();
        if self.number > count {
            let message = format!("{} has no line {}: its last is {count}", first.name(), self.number);
            return Err(Diagnostic::error(NO_SUCH_LINE, message).into());
        }
        let lines = files.iter().map(|file| {
            let before: usize = file.text().split_inclusive('\n').take(self.number - 1).map(str::len).sum();
            file.whole_lines(Span::point(file.base() + before as u32))
        });
        Ok(lines.collect())
    }
}

/// Lists the fields of `objects` that follow from `line`, without any secret.
pub fn uses(
    objects: &[Object],
    line: &Line,
    secrets: &Secrets,
    sources: &SourceMap,
) -> Result<String, Box<Diagnostic>> {
    // The files that a program only reads join the sources when it is traced.
    for object in objects {
        for_each_leaf(&object.data, &mut FieldPath::default(), &mut |field| drop(object.trace(field)));
    }
    let lines = line.find(sources)?;
    let mut reaches: FxHashMap<*const Provenance, Reach> = FxHashMap::default();
    let mut use_of = |object: &Object, field: &FieldPath| {
        let Some(traced) = object.trace(field) else {
            let place = object.place_of(field).start;
            return lines.iter().any(|line| (line.start..=line.end).contains(&place)).then_some(Use::Value);
        };
        let provenance = &traced.provenance;
        let reach = reaches.entry(Rc::as_ptr(provenance)).or_insert_with(|| Reach::of(provenance, &lines));
        reach.use_of(provenance, traced.field)
    };

    let mut listing = String::new();
    let mut field_count = 0;
    let mut object_count = 0;
    for object in objects {
        let mut reached = Vec::new();
        for_each_leaf(&object.data, &mut FieldPath::default(), &mut |field| {
            reached.extend(use_of(object, field).map(|found| (field.clone(), found)));
        });
        if reached.is_empty() {
            continue;
        }
        field_count += reached.len();
        object_count += 1;
        let _ = writeln!(listing, "\n{}", secrets.scrub(&object.identity().to_string()));
        for (field, found) in reached {
            let value = shortened(&secrets.mask_at(&object.data, &field));
            let note = if found == Use::Choice { "  (chosen by it)" } else { "" };
            let _ = writeln!(listing, "  {} = {value}{note}", secrets.scrub(&field.to_string()));
        }
    }
    let place = format!("{}:{}", line.file, line.number);
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    Ok(match field_count {
        0 => format!("{place} reaches no field of {}\n", counted(objects.len(), "object")),
        _ => format!(
            "{place} reaches {} of {}\n{listing}",
            counted(field_count, "field"),
            counted(object_count, "object")
        ),
    })
}

/// Visits each scalar and each empty collection in `value`, to which `path` leads.
fn for_each_leaf(value: &Json, path: &mut FieldPath, visit: &mut impl FnMut(&FieldPath)) {
    let members: Vec<(Step, &Json)> = match value {
        Json::Object(entries) => entries.iter().map(|(key, member)| (key.as_str().into(), member)).collect(),
        Json::Array(items) => items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
        _ => Vec::new(),
    };
    if members.is_empty() {
        visit(path);
    }
    for (step, member) in members {
        path.0.push(step);
        for_each_leaf(member, path, visit);
        path.0.pop();
    }
}
