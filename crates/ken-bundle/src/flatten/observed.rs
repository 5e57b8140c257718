//! Lets the schemas through which a program reads observed resources take fields that they do not declare.
//!
//! ken's evaluator does that by itself, as it knows which values were observed. function-kcl does not, so there these
//! schemas need an index signature. A schema that is used as a type, or is filled by a spread, gets one if it is a
//! resource's, is generated, or stands beside an observed value. So do the schemas of its attributes.

use ken_source::Span;
use ken_syntax::ast::{Attribute, SchemaDef, StmtKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Edit;
use super::items::{Item, Reference, Symbol};

struct Types<'a> {
    items: &'a [Item],
    /// The position of each definition and alias.
    positions: FxHashMap<&'a Symbol, usize>,
}

/// The line to add to each such schema, by its position among the `items`.
pub fn openings(items: &[Item]) -> FxHashMap<usize, Edit> {
    let positions =
        items.iter().enumerate().filter_map(|(index, item)| Some((item.type_name.as_ref()?, index)));
    let types = Types { items, positions: positions.collect() };
    let mut pending: Vec<usize> = Vec::new();
    for item in items {
        for reference in
            item.references.iter().filter(|reference| Some(&reference.symbol) != item.type_name.as_ref())
        {
            let Some(&index) = types.positions.get(&reference.symbol) else { continue };
            if !may_read(item, reference) {
                continue;
            }
            let may_read_part = item.type_name.is_none()
                && (items[index].is_generated() || is_beside_observed(item, reference));
            if (may_read_part && !is_in_union(item, reference)) || types.is_resource(index) {
                pending.push(index);
            }
        }
    }
    let mut seen = FxHashSet::default();
    let mut edits = FxHashMap::default();
    while let Some(index) = pending.pop() {
        if !seen.insert(index) {
            continue;
        }
        let item = &items[index];
        if item.schema.is_none() {
            pending.extend(types.only_type_in(item, item.span));
            continue;
        }
        let lineage = types.lineage(index);
        for (owner, schema) in &lineage {
            pending.extend(
                attributes(schema).filter_map(|attribute| types.only_type_in(owner, attribute.ty.span)),
            );
        }
        if lineage.iter().all(|(_, schema)| schema.index_signature.is_none()) {
            edits.extend(opening(item).map(|edit| (index, edit)));
        }
    }
    edits
}

/// Whether the reference could read an observed value. `Schema {key = value}` only makes a resource.
fn may_read(item: &Item, reference: &Reference) -> bool {
    let before = item.file.slice(Span::new(item.span.start, reference.span.start)).trim_end();
    let after = item.file.slice(Span::new(reference.span.end, item.span.end)).trim_start();
    let is_annotation = before.ends_with([':', '>']) || before.ends_with(" as");
    is_annotation || after.strip_prefix('{').is_none_or(|config| config.trim_start().starts_with("**"))
}

fn is_in_union(item: &Item, reference: &Reference) -> bool {
    let before = item.file.slice(Span::new(item.span.start, reference.span.start));
    let after = item.file.slice(Span::new(reference.span.end, item.span.end));
    before.trim_end().ends_with('|') || after.trim_start().starts_with('|')
}

/// Whether the rest of the reference's line reads an observed resource, or a whole part of the XR. A schema for
/// what lies deeper in the XR is there to refuse slips.
fn is_beside_observed(item: &Item, reference: &Reference) -> bool {
    let line = item.file.slice(Span::new(reference.span.end, item.file.whole_lines(reference.span).end));
    let words: Vec<&str> =
        line.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.contains(&"Resource") || matches!(words[..], [.., "oxr", "spec" | "status" | "metadata"])
}

fn attributes(schema: &SchemaDef) -> impl Iterator<Item = &Attribute> {
    schema.body.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Attribute(attribute) => Some(&**attribute),
        _ => None,
    })
}

fn opening(item: &Item) -> Option<Edit> {
    let schema = item.schema.as_ref()?;
    let last = schema.body.last().map(|statement| statement.span).or(schema.doc)?;
    let lines = item.file.whole_lines(last);
    let indent: String =
        item.file.slice(lines).chars().take_while(|letter| matches!(letter, ' ' | '\t')).collect();
    Some((Span::point(lines.end.min(item.span.end)), format!("\n{indent}[...str]: any")))
}

impl<'a> Types<'a> {
    /// The one schema or alias that the code in `span` names. A union of several tells them apart by their attributes,
    /// so those must stay closed.
    fn only_type_in(&self, item: &Item, span: Span) -> Option<usize> {
        let first = item.references.partition_point(|reference| reference.span.start < span.start);
        let inside = item.references[first..].iter().take_while(|reference| reference.span.end <= span.end);
        let mut named = inside
            .filter(|reference| item.schema.is_some() || Some(&reference.symbol) != item.type_name.as_ref())
            .filter_map(|reference| self.positions.get(&reference.symbol));
        let only = named.next()?;
        if named.next().is_none() { Some(*only) } else { None }
    }

    /// A schema and its ancestors.
    fn lineage(&self, index: usize) -> Vec<(&'a Item, &'a SchemaDef)> {
        let mut lineage = Vec::new();
        let mut next = Some(index);
        while let Some(index) = next
            && lineage.len() < self.items.len()
        {
            let item = &self.items[index];
            let Some(schema) = &item.schema else { break };
            lineage.push((item, &**schema));
            next = schema.parents.first().and_then(|parent| self.only_type_in(item, parent.span));
        }
        lineage
    }

    fn is_resource(&self, index: usize) -> bool {
        let item = &self.items[index];
        let lineage = self.lineage(if item.schema.is_some() {
            index
        } else {
            self.only_type_in(item, item.span).unwrap_or(index)
        });
        let has = |name: &str| {
            lineage
                .iter()
                .flat_map(|(_, schema)| attributes(schema))
                .any(|attribute| attribute.name.text == name)
        };
        has("apiVersion") && has("kind")
    }
}
