//! Takes YAML and JSON manifests from anywhere through the gate.

mod cluster_objects;
pub mod parallel;

use std::num::NonZeroUsize;
use std::sync::Arc;

use ken_eval::Limits;
use ken_object::{Object, read};
use ken_policy::Judgement;
use ken_review::Objects;
use ken_source::{Diagnostic, SourceFile};
use ken_validate::Validator;
use ken_yaml::{Dialect, Section};
use serde_json::Value as Json;

use crate::codes;
use crate::gate::{Gate, Rules, Verdict};

const LENIENT: Dialect = Dialect { refuse_duplicate_keys: false, ..Dialect::KUBERNETES_DATA };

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
    /// Objects that were left out for their kind.
    pub skipped: usize,
}

/// Teaches `validator` the CRDs and XRDs in `files`, passing over all else, and tells how many there were.
pub fn add_definitions(
    files: &[Arc<SourceFile>],
    validator: &mut Validator,
    threads: NonZeroUsize,
) -> Result<usize, Vec<Diagnostic>> {
    let (count, faults) = learn(&parts(files), validator, threads);
    if faults.is_empty() { Ok(count) } else { Err(faults) }
}

/// The objects in `files`, for a review, if they pass the gate under `rules`.
pub fn read_objects(
    files: &[Arc<SourceFile>],
    validator: Validator,
    rules: Rules,
) -> Result<Objects, Vec<Diagnostic>> {
    let (items, mut faults) = objects_in(files, rules);
    let (objects, more) = admit_objects(items, validator, rules);
    faults.extend(more);
    if faults.iter().any(Diagnostic::is_error) { Err(faults) } else { Ok(objects) }
}

/// The objects in `files`, not yet judged, and the faults of the documents that cannot be read under `rules`.
pub fn objects_in(files: &[Arc<SourceFile>], rules: Rules) -> (Vec<Object>, Vec<Diagnostic>) {
    let mut items = Vec::new();
    let mut faults = Vec::new();
    // A change must be able to mend YAML that kubectl cannot read.
    let dialect = if rules == Rules::Baseline { Dialect::KUBERNETES_DATA } else { Dialect::KUBERNETES };
    for Part { file, section } in parts(files) {
        let read = read::each_object(file, section, dialect, |object, _| items.push(object));
        faults.extend(read.err().map(|fault| *fault));
    }
    (items, faults)
}

/// Takes `items` through the gate under `rules`. They may be used only if none of the diagnostics is an error.
pub fn admit_objects(
    mut items: Vec<Object>,
    validator: Validator,
    rules: Rules,
) -> (Objects, Vec<Diagnostic>) {
    let mut gate = Gate::new(validator, rules, Limits::default());
    gate.learn_all(&items);
    for object in &mut items {
        object.unchecked = gate.admit(&*object);
    }
    let diagnostics = gate.take_diagnostics();
    gate.keep_latest(&mut items);
    (Objects { items, schemas: gate.validator().clone(), ..Objects::default() }, diagnostics)
}

/// Judges every object in `files`. CRDs, XRDs and what admission consults count wherever they stand. The result
/// does not depend on `threads`. Now and then `progress` hears how many documents are done, out of how many.
pub fn vet_manifests(
    files: &[Arc<SourceFile>],
    validator: Validator,
    threads: NonZeroUsize,
    progress: impl Fn(usize, usize),
) -> Vetted {
    vet_under(None, Manifests { files, ..Manifests::default() }, validator, threads, progress)
}

/// What is vetted together.
#[derive(Clone, Copy, Default)]
pub struct Manifests<'a> {
    /// Files of YAML or JSON.
    pub files: &'a [Arc<SourceFile>],
    /// Objects that a program or a tool made.
    pub made: &'a [Object],
    /// Objects of these kinds get no verdict.
    pub skipped_kinds: &'a [String],
}

/// As [`vet_manifests`], and also has `policies` judge all the objects.
pub fn vet_under(
    policies: Option<&dyn Fn(&Objects) -> Judgement>,
    Manifests { files, made, skipped_kinds }: Manifests<'_>,
    mut validator: Validator,
    threads: NonZeroUsize,
    progress: impl Fn(usize, usize),
) -> Vetted {
    let parts = parts(files);
    // What cannot be read here is reported with the rest.
    learn(&parts, &mut validator, threads);
    let learn_made = |validator: Validator| {
        let mut gate = Gate::new(validator, Rules::Full, Limits::default());
        gate.learn_all(made);
        gate.validator().clone()
    };
    // Either may hold the parameters of the other's admission policies.
    validator = learn_made(validator);
    cluster_objects::learn(&parts, &mut validator, threads);
    if validator.parameter_kinds().next().is_some() {
        validator = learn_made(validator);
    }

    let is_judged = |object: &Object| !skipped_kinds.iter().any(|kind| object.identity().has_kind(kind));
    let examine = |part: &Part<'_>| {
        let mut examined = Examined::default();
        examined.unreadable =
            part.each_object(|object| examined.add(&object, is_judged(&object), &validator));
        examined
    };
    let mut examined = parallel::map(&parts, threads, examine, progress);
    let mut of_made = Examined::default();
    made.iter().for_each(|object| of_made.add(object, is_judged(object), &validator));
    examined.push(of_made);

    let mut judgement = Judgement::default();
    if let Some(judge) = policies {
        // An object belongs to the thread that read it, so the policies need a reading of their own.
        let mut items = Vec::new();
        parts.iter().for_each(|part| drop(part.each_object(|object| items.push(object))));
        items.extend_from_slice(made);
        items.retain(is_judged);
        judgement = judge(&Objects { items, schemas: validator.clone(), ..Objects::default() });
    }

    let mut vetted = Vetted::default();
    let mut position = 0;
    let mut gate = Gate::new(validator, Rules::Full, Limits::default());
    for Examined { unreadable, verdicts, skipped } in examined {
        vetted.skipped += skipped;
        let is_readable = unreadable.is_none();
        let invalid_before = vetted.invalid;
        gate.report(unreadable);
        for verdict in verdicts {
            let is_fully_checked = verdict.is_fully_checked() && !judgement.unchecked.contains(&position);
            let passes = gate.record(verdict, None) && !judgement.refused.contains(&position);
            position += 1;
            if !passes {
                vetted.invalid += 1;
            } else if is_readable && is_fully_checked {
                vetted.valid += 1;
            } else if is_readable {
                vetted.not_fully_checked += 1;
            }
        }
        if !is_readable && vetted.invalid == invalid_before {
            vetted.invalid += 1;
        }
    }
    gate.report(judgement.diagnostics);
    vetted.diagnostics = gate.take_diagnostics();
    vetted.diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
    if vetted.valid + vetted.invalid + vetted.not_fully_checked + vetted.skipped == 0 {
        vetted.diagnostics.push(Diagnostic::warning(codes::NO_OBJECTS, "the input holds no objects"));
    }
    vetted
}

/// One section of a file, which is nearly always one document.
struct Part<'a> {
    file: &'a Arc<SourceFile>,
    section: Section<'a>,
}

#[derive(Default)]
struct Examined {
    unreadable: Option<Diagnostic>,
    verdicts: Vec<Verdict>,
    skipped: usize,
}

impl Examined {
    fn add(&mut self, object: &Object, is_judged: bool, validator: &Validator) {
        if is_judged {
            self.verdicts.push(Verdict::of(object.into(), validator, Rules::Full, Limits::default()));
        } else {
            self.skipped += 1;
        }
    }
}

impl Part<'_> {
    /// Gives `visit` each object that can be made out, and tells why kubectl could not read the part.
    fn each_object(&self, mut visit: impl FnMut(Object)) -> Option<Diagnostic> {
        let mut read =
            |dialect| read::each_object(self.file, self.section, dialect, |object, _| visit(object));
        let unreadable = read(Dialect::KUBERNETES).err().map(|fault| *fault);
        if unreadable.is_some() {
            // A repeated key, or what only kubectl refuses, need not hide the other faults.
            let _ = read(LENIENT);
        }
        unreadable
    }

    fn data(&self) -> Result<Vec<Json>, Box<Diagnostic>> {
        let mut data = Vec::new();
        read::each_object(self.file, self.section, LENIENT, |object, _| data.push(object.data))?;
        Ok(data)
    }
}

fn parts(files: &[Arc<SourceFile>]) -> Vec<Part<'_>> {
    let parts =
        files.iter().map(|file| ken_yaml::sections(file).into_iter().map(|section| Part { file, section }));
    parts.flatten().collect()
}

fn learn(parts: &[Part<'_>], validator: &mut Validator, threads: NonZeroUsize) -> (usize, Vec<Diagnostic>) {
    let likely: Vec<_> =
        parts.iter().filter(|part| part.section.text().contains("ResourceDefinition")).collect();
    let mut count = 0;
    let mut faults = Vec::new();
    for objects in parallel::map(&likely, threads, |part| part.data(), |_, _| ()) {
        match objects {
            Ok(objects) => count += objects.iter().filter(|object| validator.add_definition(object)).count(),
            Err(fault) => faults.push(*fault),
        }
    }
    (count, faults)
}
