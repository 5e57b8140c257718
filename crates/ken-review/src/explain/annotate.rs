//! YAML with the source of each field as a comment.

use ken_source::{Diagnostic, FieldPath, SourceFile, SourceMap};
use ken_yaml::{Data, Dialect, Node};

use ken_object::Object;

/// Adds each field's source to `yaml`, which is the stream of `objects`. Comments only go at the ends of lines, so
/// the data stays the same.
pub fn annotate(yaml: &str, objects: &[Object], sources: &SourceMap) -> Result<String, Box<Diagnostic>> {
    let file = SourceMap::new().add("the output", yaml).map_err(Diagnostic::from)?;
    let mut comments = Comments { file: &file, sources, path: FieldPath::default(), found: Vec::new() };
    for (document, object) in ken_yaml::read(&file, Dialect::KUBERNETES)?.iter().zip(objects) {
        comments.gather(document, object);
    }
    let mut out = String::with_capacity(yaml.len() * 2);
    let mut copied = 0;
    for (offset, comment) in comments.found {
        out.push_str(file.text().get(copied..offset).unwrap_or_default());
        out.push_str(&comment);
        copied = offset;
    }
    out.push_str(file.text().get(copied..).unwrap_or_default());
    Ok(out)
}

struct Comments<'a> {
    file: &'a SourceFile,
    sources: &'a SourceMap,
    path: FieldPath,
    /// The comments, each with the offset of its line's end.
    found: Vec<(usize, String)>,
}

impl Comments<'_> {
    fn gather(&mut self, node: &Node, object: &Object) {
        match &node.data {
            Data::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.path.0.push(index.into());
                    self.gather(item, object);
                    self.path.0.pop();
                }
            }
            Data::Map(entries) => {
                for entry in entries {
                    self.path.0.push(entry.key.as_ref().into());
                    self.add(entry, object);
                    self.gather(&entry.value, object);
                    self.path.0.pop();
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, entry: &ken_yaml::Entry, object: &Object) {
        let local = |offset: u32| (offset - self.file.base()) as usize;
        let Some(rest) = self.file.text().get(local(entry.key_span.end)..) else { return };
        let line = rest.lines().next().unwrap_or_default();
        let end = local(entry.key_span.end) + line.len();
        // A comment would become a part of a text that goes on below, unless this line is only a block's header.
        let is_whole = local(entry.value.span.end) <= end || line == ":" || line.starts_with(": |");
        let place = self.sources.locate(object.place_of(&self.path).start);
        if let Some(place) = place
            && is_whole
            && line.starts_with(':')
        {
            self.found.push((end, format!(" # {}:{}", place.file.escape_debug(), place.line)));
        }
    }
}
