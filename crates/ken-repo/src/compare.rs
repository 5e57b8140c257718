//! `ken diff` of a repository: each target against its old form, and all that no target accounts for.

use ken::policy::Policies;
use ken::{Delivery, Diagnostic, Rules, Validator};
use ken_host::{Failure, Messages, Outcome};
use ken_project::read_regular;
use ken_project::reads::FileSet;
use ken_review::Objects;
use ken_review::diff::{Diff, Rules as ReviewRules, StagedRun, Unseen};

use crate::assemble::{Trail, assemble};
use crate::checkout::Checkout;
use crate::codes::{MISSING_TOOL, PASSED_OVER};
use crate::config::Config;
use crate::judge::{Judged, judge};
use crate::repository::Repository;
use crate::schedule::Job;
use crate::target::{Certainty, Target};
use crate::unseen::{self, Compared};

const ONLY_THE_PROGRAM: &str = "`--rollout` compares what one KCLRun renders: name the folder of its program";

/// Given the new objects, reads the two sides from a cluster.
pub type Live<'a> = &'a (dyn Fn(Objects, &mut Messages) -> Outcome<[Objects; 2]> + Sync);

/// The result of a comparison.
pub struct Comparison {
    /// The diff of all the targets together.
    pub diff: Diff,
    /// The names of the targets that the change reaches.
    pub affected: Vec<String>,
}

impl Repository {
    /// The ken.yaml of each side, the new one last.
    pub fn configs(&self) -> Vec<Option<&Config>> {
        self.sides().iter().map(|side| side.checkout.config.as_ref()).collect()
    }

    /// Compares each target with its old side, or with what `live` reads.
    /// With `staged`, the diff has the steps of that run's roll-out.
    pub fn compare(
        &self,
        rules: &ReviewRules,
        live: Option<Live>,
        staged: Option<&StagedRun>,
        messages: &mut Messages,
    ) -> Outcome<Comparison> {
        let has_several = self.new.targets.len() + usize::from(!self.new.files.is_empty()) > 1;
        if live.is_some() && has_several {
            return Err(Failure::usage(
                "a cluster is compared with one target: name one folder, or pass one `--target`",
            ));
        }
        let finished = self.each_target(messages, |job, trail| {
            // The file of the KCLRun may lie beside its program, and is then a target of its own.
            let keeps_stage = !has_several || job.new.as_ref().is_some_and(Target::is_program);
            let staged = if keeps_stage { staged } else { None };
            self.compare_job(job, rules, live, staged, trail)
        });
        let mut finished = finished.or_fail(messages)?;
        // Only now is it known which of the programs are libraries.
        let previews = finished.results.iter().filter(|(_, (diff, _))| diff.rollout.is_some());
        if staged.is_some() && has_several && previews.count() != 1 {
            return Err(Failure::usage(ONLY_THE_PROGRAM));
        }

        let has_new_side = finished.results.iter().any(|(_, (_, is_present))| *is_present);
        let mut diffs = Vec::new();
        for (name, (mut diff, _)) in finished.results {
            diff.unseen.extend(finished.unseen.remove(&name).unwrap_or_default());
            diffs.push((name, diff));
        }
        let affected =
            diffs.iter().filter(|(_, diff)| !diff.is_empty()).map(|(name, _)| name.clone()).collect();
        let mut diff = Diff::of_targets(diffs);
        if let Some(old) = &self.old {
            let (files, ignored) = unseen::of_files([old, &self.new], &finished.reads, &rules.ignore);
            diff.unseen.extend(files);
            diff.ignored.files += ignored;
        }
        let has_suspects = || {
            self.new
                .areas
                .iter()
                .flat_map(|area| &area.survey.files)
                .any(|file| crate::recognise::may_bear_on_cluster(file))
        };
        if !has_new_side
            && !self.new.checkout.flags.options.allow_empty
            && (!diff.objects.is_empty() || !has_suspects())
        {
            return Err(self
                .nothing_found("KCL project and no YAML")
                .hint("to take it as empty, pass --allow-empty")
                .into());
        }
        self.finish()?;
        Ok(Comparison { diff, affected })
    }

    /// The diff of one target, and whether the new side has it.
    fn compare_job(
        &self,
        job: &Job,
        rules: &ReviewRules,
        live: Option<Live>,
        staged: Option<&StagedRun>,
        trail: &mut Trail,
    ) -> Outcome<(Diff, bool)> {
        let validator = self.validator(job.new.as_ref(), &mut trail.messages.diagnostics)?;
        let plain = Validator::new(validator.kube_version());
        // Admission waits until the sides are paired, since a policy may treat an update otherwise than a create.
        let delivery = Delivery { is_compared: true, ..validator.delivery().clone() };
        let is_base = job.certainty() == Certainty::Base;
        let validator = if is_base { plain.clone() } else { validator.with_delivery(delivery) };

        let mut old_trail = Trail::default();
        let old_checkout = self.old.as_ref().map_or(&self.new.checkout, |old| &old.checkout);
        let old = side(job.old.as_ref(), old_checkout, plain.clone(), &mut old_trail);
        let new = side(job.new.as_ref(), &self.new.checkout, validator, trail);
        let is_unchanged = || {
            job.old.is_some()
                && digests(&old_trail.reads) == digests(&trail.reads)
                && job.old.iter().zip(&job.new).all(|(old, new)| old.flags == new.flags)
        };
        let has_old_failed = old.is_err() || !old_trail.unseen.is_empty();
        let is_excused =
            new.is_err() && has_old_failed && job.certainty() != Certainty::Named && is_unchanged();
        trail.reads.add_all(&old_trail.reads);
        trail.applied.add_all(&old_trail.applied);
        trail.unseen.append(&mut old_trail.unseen);

        let (old, new) = match (old, new) {
            (_, Err(failure)) if is_excused && !needs_tool(&failure) => {
                trail.unseen.clear();
                trail.messages.diagnostics = Vec::from_iter(
                    (job.certainty() == Certainty::Found).then(|| excuse(job.name(), failure)),
                );
                return Ok((Diff::default(), true));
            }
            // The old side was read first, and its fault may be the cause of one on the new side.
            (Err(failure), _) if job.certainty() == Certainty::Named || needs_tool(&failure) => {
                return Err(old_checkout.blame(failure));
            }
            (_, Err(failure)) => return Err(failure),
            (Ok(old), Ok(new)) => (old, new),
            (Err(failure), Ok(new)) => {
                let code = first_error_code(failure);
                trail
                    .unseen
                    .push(Unseen::new(job.name(), format!("it fails on the old side, with `{code}`")));
                (
                    Judged { objects: Objects { schemas: plain, ..Objects::default() }, ..Judged::default() },
                    new,
                )
            }
        };
        if let Some(name) = &old_checkout.old_name
            && job.old.is_none()
            && job.certainty() == Certainty::Named
        {
            trail.messages.notes.push(format!("{name} has no such project, so every object is new"));
        }

        let mut sides = match live {
            Some(live) => live(new.objects, &mut trail.messages)?,
            None => [old.objects, new.objects],
        };
        trail.is_empty = sides.iter().all(|side| side.items.is_empty()) && trail.unseen.is_empty();
        let sources = &self.new.checkout.host.sources;
        if !is_base {
            admit_change(&sides, &new.policies, sources, &mut trail.messages)?;
        }
        // Without this note, an edit to a Composition's program in another file would look like no change.
        if sides[1].program.is_empty() && sides[1].items.iter().any(is_composition) {
            trail.messages.notes.push(
                "Compositions are compared as written: pass `--xr XRS` to compare what they make".to_owned(),
            );
        }

        if staged.is_some_and(|run| sides[1].items.iter().any(|object| run.is(object))) {
            return Err(Failure::usage(ONLY_THE_PROGRAM));
        }
        // Ignored changes are still rolled out, so the steps are planned first.
        let rollout = staged.map(|run| run.preview(&sides));
        let mut diff = Diff { rollout, ..Diff::by_rules(rules, &mut sides, sources) };
        if let Some(target) = &job.new {
            let old_home = job.old.as_ref().map_or(&target.home, |old| &old.home);
            let old_insight = if live.is_some() { &new.insight } else { &old.insight };
            let compared = [
                Compared { checkout: old_checkout, home: old_home, objects: &sides[0], insight: old_insight },
                Compared {
                    checkout: &self.new.checkout,
                    home: &target.home,
                    objects: &sides[1],
                    insight: &new.insight,
                },
            ];
            diff.unseen = unseen::of_objects(&diff, compared, &rules.ignore, &mut trail.reads);
        }
        if self.new.checkout.request.options.leak {
            // The process is about to end, so freeing the objects would only cost time.
            std::mem::forget(sides);
        }
        Ok((diff, job.new.as_ref().is_some_and(|target| !target.is_empty())))
    }
}

/// The objects of `target`, or none if this side lacks it.
pub fn side(
    target: Option<&Target>,
    checkout: &Checkout,
    validator: Validator,
    trail: &mut Trail,
) -> Outcome<Judged> {
    let Some(target) = target else {
        return Ok(Judged {
            objects: Objects { schemas: validator, ..Objects::default() },
            ..Judged::default()
        });
    };
    // A user who gives a snapshot wants the cluster's whole verdict.
    let rules = if validator.served_api().is_some() { Rules::Full } else { Rules::Compared };
    let mut assembly = assemble(checkout, target, validator, true, trail)?;
    if target.certainty == Certainty::Base {
        assembly.policies = Policies::default();
    }
    judge(assembly, checkout, rules, trail)
}

/// Refuses a change that the cluster's admission or the user's policies would.
pub fn admit_change(
    [old, new]: &[Objects; 2],
    policies: &Policies,
    sources: &ken::SourceMap,
    messages: &mut Messages,
) -> Outcome {
    let mut admission = ken::gate::judge_change(old, new);
    admission.extend(ken::policy::judge_change(policies, old, new, sources));
    // A policy's message may quote `oldObject`, whose secrets the new side need not have.
    let holders = [old, new].into_iter().flat_map(|side| side.items.iter().chain(&side.secret_inputs));
    crate::judge::mask(&mut admission, holders);
    if admission.iter().any(Diagnostic::is_error) {
        return Err(admission.into());
    }
    messages.diagnostics.extend(admission);
    Ok(())
}

fn is_composition(object: &ken::Object) -> bool {
    let identity = object.identity();
    (identity.group, identity.kind) == ("apiextensions.crossplane.io", "Composition")
}

fn first_error_code(failure: Failure) -> &'static str {
    let error = failure.into_diagnostics().into_iter().find(Diagnostic::is_error);
    error.map_or("", |fault| fault.code.0)
}

fn needs_tool(failure: &Failure) -> bool {
    matches!(failure, Failure::Faults(faults) if faults.iter().any(|fault| fault.code == MISSING_TOOL))
}

fn digests(files: &FileSet) -> Vec<String> {
    let mut digests: Vec<_> =
        files.paths().map(|path| ken::digest(read_regular(path, true).unwrap_or_default())).collect();
    digests.sort();
    digests
}

/// The warning for a discovered target that fails on both sides and reads nothing that has changed.
fn excuse(name: &str, failure: Failure) -> Diagnostic {
    let code = first_error_code(failure);
    Diagnostic::warning(
        PASSED_OVER,
        format!("{name} fails on both sides with `{code}`, and none of its files has changed"),
    )
    .hint("name it to see the fault, or list the real targets in a ken.yaml")
}
