use std::collections::hash_map::Entry;

use ken_source::Diagnostic;
use rustc_hash::FxHashMap;

use super::object::Object;

const MOST_NAMED: usize = 5;

/// Faults of objects. One line of KCL can make a thousand objects, so its fault is told once, with the
/// objects that have it.
#[derive(Default)]
pub struct Findings<'a> {
    /// Each with the objects after the first.
    diagnostics: Vec<(Diagnostic, Vec<&'a Object>)>,
    positions: FxHashMap<Diagnostic, usize>,
}

impl<'a> Findings<'a> {
    /// Adds a fault whose message does not name the object.
    pub fn add(&mut self, object: &'a Object, mut diagnostic: Diagnostic) {
        match self.positions.entry(diagnostic.clone()) {
            Entry::Occupied(position) => self.diagnostics[*position.get()].1.push(object),
            Entry::Vacant(position) => {
                position.insert(self.diagnostics.len());
                diagnostic.message = format!("{}: {}", name(object), diagnostic.message);
                self.diagnostics.push((object.about(diagnostic), Vec::new()));
            }
        }
    }

    pub fn finish(self) -> impl Iterator<Item = Diagnostic> {
        self.diagnostics.into_iter().map(|(diagnostic, others)| {
            let named =
                others.iter().take(MOST_NAMED).map(|other| name(other)).collect::<Vec<_>>().join(", ");
            match others.len() {
                0 => diagnostic,
                1..=MOST_NAMED => diagnostic.hint(format!("the same holds for {named}")),
                all => diagnostic.hint(format!("the same holds for {named} and {} more", all - MOST_NAMED)),
            }
        })
    }
}

fn name(object: &Object) -> String {
    let identity = object.identity();
    match (identity.kind, identity.name) {
        ("", _) => object.route_text(),
        (kind, "") => format!("{kind} in {}", object.route_text()),
        _ => identity.to_string(),
    }
}
