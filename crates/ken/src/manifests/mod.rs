//! Validates YAML and JSON manifests from anywhere.

mod document;
mod parallel;

use std::collections::hash_map::Entry;
use std::num::NonZeroUsize;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceFile};
use ken_validate::Validator;
use ken_yaml::{Dialect, Section};
use rustc_hash::FxHashMap;

use crate::codes;

const LENIENT: Dialect = Dialect { refuse_duplicate_keys: false, ..Dialect::KUBERNETES };

/// The verdict on some manifests.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Vetted {
    /// Errors in the order of the input, then warnings about what was not checked.
    pub diagnostics: Vec<Diagnostic>,
    pub valid: usize,
    /// A document that cannot be read counts as one.
    pub invalid: usize,
    /// Objects without a fault, of which all or a part was not checked.
    pub not_fully_checked: usize,
}

/// Teaches `validator` the CRDs and XRDs in `files`, passing over all else, and tells how many there were.
pub fn add_definitions(
    files: &[Arc<SourceFile>],
    validator: &mut Validator,
    threads: NonZeroUsize,
) -> Result<usize, Vec<Diagnostic>> {
    let (count, faults) = learn(&sections(files), validator, threads);
    if faults.is_empty() { Ok(count) } else { Err(faults) }
}

/// Judges every object in `files`. CRDs and XRDs among them count as schemas, wherever they stand. The result
/// does not depend on `threads`. Now and then `progress` hears how many documents are done, out of how many.
pub fn vet_manifests(
    files: &[Arc<SourceFile>],
    mut validator: Validator,
    threads: NonZeroUsize,
    progress: impl Fn(usize, usize),
) -> Vetted {
    let sections = sections(files);
    // What cannot be read here is reported with the rest.
    learn(&sections, &mut validator, threads);
    let verdicts = parallel::map(&sections, threads, |section| document::vet(section, &validator), progress);

    let mut vetted = Vetted::default();
    let mut gaps = Gaps::default();
    for verdict in verdicts {
        vetted.diagnostics.extend(verdict.errors);
        vetted.valid += verdict.valid;
        vetted.invalid += verdict.invalid;
        vetted.not_fully_checked += verdict.not_fully_checked;
        verdict.gaps.into_iter().for_each(|(reason, warning)| gaps.add(reason, warning));
    }
    vetted.diagnostics.extend(gaps.finish());
    if vetted.valid + vetted.invalid + vetted.not_fully_checked == 0 {
        vetted.diagnostics.push(Diagnostic::warning(codes::NO_OBJECTS, "the input holds no objects"));
    }
    vetted
}

/// One part of a file, which is nearly always one document.
struct Part<'a> {
    file: &'a SourceFile,
    section: Section<'a>,
}

fn sections(files: &[Arc<SourceFile>]) -> Vec<Part<'_>> {
    let parts =
        files.iter().map(|file| ken_yaml::sections(file).into_iter().map(|section| Part { file, section }));
    parts.flatten().collect()
}

fn learn(parts: &[Part<'_>], validator: &mut Validator, threads: NonZeroUsize) -> (usize, Vec<Diagnostic>) {
    let likely: Vec<_> =
        parts.iter().filter(|part| part.section.text().contains("ResourceDefinition")).collect();
    let (mut count, mut faults) = (0, Vec::new());
    for objects in parallel::map(&likely, threads, |part| document::objects(part), |_, _| ()) {
        match objects {
            Ok(objects) => count += objects.iter().filter(|object| validator.add_definition(object)).count(),
            Err(fault) => faults.push(*fault),
        }
    }
    (count, faults)
}

/// What was not checked. Each reason is told once, with how often it recurs.
#[derive(Default)]
struct Gaps {
    warnings: Vec<(Diagnostic, usize)>,
    positions: FxHashMap<(String, Option<String>), usize>,
}

impl Gaps {
    fn add(&mut self, reason: String, warning: Diagnostic) {
        match self.positions.entry((reason, warning.path.clone())) {
            Entry::Occupied(position) => self.warnings[*position.get()].1 += 1,
            Entry::Vacant(position) => {
                position.insert(self.warnings.len());
                self.warnings.push((warning, 0));
            }
        }
    }

    fn finish(self) -> impl Iterator<Item = Diagnostic> {
        self.warnings.into_iter().map(|(warning, others)| match others {
            0 => warning,
            _ => warning.hint(format!("the same holds for {others} more")),
        })
    }
}
