//! Works through the targets of a repository on all cores, in phases.
//!
//! Whether a Kustomization or a program is a target of its own shows only once the others are built: an application's
//! folder is not one if a cluster's Flux objects lead to it. So each phase skips what earlier phases have applied.

use std::collections::BTreeMap;

use ken::codes::{NO_OBJECTS, UNREAD_ARGUMENT};
use ken::{Diagnostic, SourceMap};
use ken_host::{Failure, Messages, Outcome};
use ken_project::reads::FileSet;
use ken_review::diff::Unseen;

use crate::assemble::Trail;
use crate::codes::MISSING_TOOL;
use crate::repository::{Purpose, Repository, Side};
use crate::target::{Certainty, Phase, Target};
use crate::{loose, moves};

/// How many targets a hint names.
const MOST_NAMED: usize = 5;

/// One target, on each side that has it.
#[derive(Clone, Default)]
pub struct Job {
    /// The target on the old side.
    pub old: Option<Target>,
    /// The target on the new side, or on the only one.
    pub new: Option<Target>,
}

impl Job {
    /// The target on each side that has it, the new one first.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.new.iter().chain(&self.old)
    }

    /// Its name on the new side, or else on the old.
    pub fn name(&self) -> &str {
        self.targets().next().map_or("", |target| &target.name)
    }

    /// The higher certainty of the two sides.
    pub fn certainty(&self) -> Certainty {
        self.targets().map(|target| target.certainty).min().unwrap_or_default()
    }
}

/// What came of all the targets.
pub struct Finished<R> {
    /// The name and the result of each target that succeeded.
    pub results: Vec<(String, R)>,
    /// Every file that they read.
    pub reads: FileSet,
    /// What could not be built on the old side, by the name of its target.
    pub unseen: BTreeMap<String, Vec<Unseen>>,
    /// Whether any target has failed. Its errors are among the messages.
    pub has_failed: bool,
}

struct Done<R> {
    job: Job,
    result: Option<R>,
    trail: Trail,
}

impl Repository {
    /// Does `work` for each target. A message that several targets give is added to `messages` once.
    pub(crate) fn each_target<R: Send>(
        &self,
        messages: &mut Messages,
        work: impl Fn(&Job, &mut Trail) -> Outcome<R> + Sync,
    ) -> Finished<R> {
        let mut waiting = self.jobs();
        let mut done: Vec<Done<R>> = Vec::new();
        let mut reads = FileSet::default();
        let mut applied = FileSet::default();
        for phase in [
            Some(Phase::Named),
            Some(Phase::Entry),
            Some(Phase::Deployers),
            Some(Phase::Programs),
            Some(Phase::Rest),
            None,
        ] {
            let mut jobs: Vec<_> = match phase {
                Some(phase) => {
                    waiting.retain(|job| {
                        !job.targets().all(|target| is_part_of_another(target, &reads, &applied))
                    });
                    // A deleted target waits, since a later target may turn out to be its new form.
                    let is_due = |job: &mut Job| {
                        job.new.is_some() && job.targets().any(|target| target.phase <= phase)
                    };
                    waiting.extract_if(.., is_due).collect()
                }
                None => self.loose_jobs(
                    &waiting,
                    &done,
                    if self.purpose == Purpose::Vet { &reads } else { &applied },
                ),
            };
            moves::find(self, &mut jobs, &mut waiting, messages);
            if phase.is_none() {
                jobs.append(&mut waiting);
            }
            let host = &self.new.checkout.host;
            let progress = |finished, all| host.progress(&format!("finished {finished} of {all} targets"));
            let run = |job: &Job| {
                let mut trail = Trail::default();
                let result = work(job, &mut trail)
                    .map_err(|failure| trail.messages.diagnostics.extend(failure.into_diagnostics()));
                let is_sound = !trail.messages.diagnostics.iter().any(Diagnostic::is_error);
                let is_usable = is_sound || self.purpose == Purpose::Vet;
                (if is_usable { result.ok() } else { None }, trail)
            };
            let outcomes = ken::parallel::map(&jobs, ken_host::threads(), run, progress);
            for (job, (result, trail)) in jobs.into_iter().zip(outcomes) {
                reads.add_all(&trail.reads);
                applied.add_all(&trail.applied);
                done.push(Done { job, result, trail });
            }
        }
        self.new.checkout.host.progress("");
        self.drop_libraries(&mut done);
        done.sort_by(|left, right| left.job.name().cmp(right.job.name()));
        gather(done, reads, &self.new.checkout.host.sources, messages)
    }

    /// Pairs the targets of the two sides by name.
    fn jobs(&self) -> Vec<Job> {
        let mut jobs = BTreeMap::<&str, Job>::new();
        for target in &self.new.targets {
            jobs.entry(&target.name).or_default().new = Some(target.clone());
        }
        let Some(old) = &self.old else { return jobs.into_values().collect() };
        for target in &old.targets {
            jobs.entry(&target.name).or_default().old = Some(target.clone());
        }
        // A folder may turn from plain manifests into a Kustomization or a program, or back.
        for job in jobs.values_mut().filter(|job| job.certainty() <= Certainty::Found) {
            match (&job.old, &job.new) {
                (None, Some(new)) => job.old = plain_form(new, &self.new, old),
                (Some(was), None) => job.new = plain_form(was, old, &self.new),
                _ => {}
            }
        }
        jobs.into_values().collect()
    }

    fn loose_jobs<R>(&self, waiting: &[Job], done: &[Done<R>], taken: &FileSet) -> Vec<Job> {
        if self.purpose.takes_folder_alone() && self.new.files.is_empty() && !self.new.has_plain_manifests {
            return Vec::new();
        }
        let mut taken = taken.clone();
        for file in waiting.iter().flat_map(Job::targets).flat_map(|target| &target.files) {
            taken.insert(file);
        }
        let mut jobs = Vec::new();
        let programs_shadow = matches!(self.purpose, Purpose::Compare | Purpose::Report);
        for mut sides in loose::targets(&self.sides(), &taken, programs_shadow) {
            let mut job = Job { new: sides.pop().flatten(), old: sides.pop().flatten() };
            if done.iter().map(|done| &done.job).chain(waiting).any(|other| other.name() == job.name()) {
                job.new.iter_mut().chain(&mut job.old).for_each(|target| target.name += " (manifests)");
            }
            jobs.push(job);
        }
        jobs.retain(|job| job.targets().next().is_some());
        jobs
    }

    /// Drops what has turned out to be no target: a library, or a Kustomization of nothing. A declared program that
    /// gives nothing and that nothing imports is an error, as its output would prune all that it had.
    fn drop_libraries<R>(&self, done: &mut Vec<Done<R>>) {
        let is_imported = |position: usize| {
            let marks = || done[position].job.targets().flat_map(|target| &target.marks);
            let mut others = done.iter().enumerate().filter(|(other, _)| *other != position);
            others.any(|(_, other)| marks().any(|file| other.trail.reads.contains(file)))
        };
        let mut is_dropped = Vec::new();
        let mut empty_programs = Vec::new();
        for (position, Done { job, trail, result }) in done.iter().enumerate() {
            // A Kustomization that cannot be built has no objects either, and its error must stay.
            let has_failed = result.is_none() || trail.messages.diagnostics.iter().any(Diagnostic::is_error);
            let is_empty = trail.is_empty && !has_failed;
            let may_be_empty =
                self.purpose == Purpose::Compare || self.new.checkout.flags.options.allow_empty;
            is_dropped.push(match job.certainty() {
                Certainty::Named => false,
                Certainty::Undeclared => is_empty || is_imported(position),
                _ if is_empty
                    && job.targets().any(Target::is_program)
                    && !may_be_empty
                    && !is_imported(position) =>
                {
                    empty_programs.push(position);
                    false
                }
                Certainty::Found
                    if job.targets().any(Target::is_program) && self.purpose.takes_folder_alone() =>
                {
                    is_empty && is_imported(position)
                }
                _ => is_empty,
            });
        }
        for position in empty_programs {
            let fault = Diagnostic::error(
                NO_OBJECTS,
                format!("the program in {} gives no Kubernetes object", done[position].job.name()),
            );
            done[position]
                .trail
                .messages
                .diagnostics
                .push(fault.hint("if that is meant, pass --allow-empty, or name the targets in a ken.yaml"));
        }
        let mut is_dropped = is_dropped.into_iter();
        done.retain(|_| !is_dropped.next().unwrap_or(false));
    }
}

/// Whether the earlier phases have already read or applied `target`, so that it is no target of its own.
fn is_part_of_another(target: &Target, reads: &FileSet, applied: &FileSet) -> bool {
    match target.certainty {
        Certainty::Named => false,
        Certainty::Undeclared => target.marks.iter().any(|file| reads.contains(file)),
        _ if target.is_program() => target.marks.iter().any(|file| applied.contains(file)),
        _ => !target.marks.is_empty() && target.marks.iter().all(|file| applied.contains(file)),
    }
}

/// The plain manifests that the `other` side has in the folder of `target`, as a target of the same name.
fn plain_form(target: &Target, own: &Side, other: &Side) -> Option<Target> {
    let area = own.areas.iter().find(|area| target.home.starts_with(&area.scope.root))?;
    let counterpart = other.areas.iter().find(|other| other.scope.name == area.scope.name)?;
    let home = counterpart.scope.root.join(target.home.strip_prefix(&area.scope.root).ok()?);
    let is_claimed =
        |file: &&std::path::PathBuf| other.targets.iter().any(|known| known.files.contains(file));
    let manifests = counterpart
        .survey
        .manifests
        .iter()
        .filter(|file| file.starts_with(&home) && counterpart.is_loose(file, true) && !is_claimed(file));
    let files: Vec<_> = manifests.cloned().collect();
    if files.is_empty() || target.flags.is_some() {
        return None;
    }
    let plain = Target::new(target.name.clone(), &home, target.certainty, target.phase);
    Some(Target { marks: files.clone(), files, ..plain })
}

/// Tells each diagnostic once, with the targets that have it.
fn gather<R>(
    done: Vec<Done<R>>,
    reads: FileSet,
    sources: &SourceMap,
    messages: &mut Messages,
) -> Finished<R> {
    let is_several = done.len() > 1;
    let programs = done
        .iter()
        .filter(|done| done.job.new.as_ref().is_some_and(|target| !target.programs.is_empty()))
        .count();
    let mut finished = Finished { results: Vec::new(), reads, unseen: BTreeMap::new(), has_failed: false };
    let mut groups: Vec<(Diagnostic, Vec<String>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for Done { job, result, trail } in done {
        let name = job.name().to_owned();
        for diagnostic in trail.messages.diagnostics {
            finished.has_failed |= diagnostic.is_error();
            // Each job of a missing tool would say the same.
            let message = if diagnostic.code == MISSING_TOOL {
                diagnostic.hints.concat()
            } else {
                diagnostic.message.clone()
            };
            let key = (
                diagnostic.code,
                message,
                sources.locate(diagnostic.span().start),
                diagnostic.path.as_ref().map(ToString::to_string),
            );
            let position = *positions.entry(key).or_insert(groups.len());
            match groups.get_mut(position) {
                Some((known, names)) => {
                    known.hide_excerpts |= diagnostic.hide_excerpts;
                    known.severity = known.severity.max(diagnostic.severity);
                    names.push(name.clone());
                    names.dedup();
                }
                None => groups.push((diagnostic, vec![name.clone()])),
            }
        }
        messages.printed += &trail.messages.printed;
        messages.notes.extend(trail.messages.notes);
        finished.unseen.insert(name.clone(), trail.unseen);
        finished.results.extend(result.map(|result| (name, result)));
    }
    for (mut diagnostic, names) in groups {
        // Warn of an unread argument only if none of the programs reads it.
        if diagnostic.code == UNREAD_ARGUMENT && !diagnostic.is_error() && names.len() < programs {
            continue;
        }
        if is_several {
            let more = if names.len() > MOST_NAMED {
                format!(" and {} more", names.len() - MOST_NAMED)
            } else {
                String::new()
            };
            let noun = if names.len() == 1 { "target" } else { "targets" };
            diagnostic.hints.push(format!(
                "this is in the {noun} {}{more}",
                names[..names.len().min(MOST_NAMED)].join(", ")
            ));
        }
        messages.diagnostics.push(diagnostic);
    }
    finished
}

impl<R> Finished<R> {
    /// All the results, unless a target has failed. Then the messages so far are the failure.
    pub fn or_fail(self, messages: &mut Messages) -> Outcome<Finished<R>> {
        if self.has_failed {
            Err(Failure::Faults(std::mem::take(&mut messages.diagnostics)))
        } else {
            Ok(self)
        }
    }
}
