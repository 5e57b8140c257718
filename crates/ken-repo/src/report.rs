//! `ken report` of a repository: each target with its changes, and all that could not be looked into.

use std::sync::atomic::{AtomicBool, Ordering};

use ken::Validator;
use ken_host::{Messages, Outcome, Revision};
use ken_review::Objects;
use ken_review::diff::{Diff, Rules, Unseen};

use crate::assemble::{Insight, Trail};
use crate::flux::{Deployer, Key};
use crate::render::Reviewed;
use crate::repository::{Repository, Side};
use crate::schedule::Job;
use crate::target::Target;
use crate::terms::Terms;
use crate::unseen::{self, Compared};

/// A target's objects on the old side, and the diff from there to the new side.
pub struct Earlier {
    /// The old objects. There are none if the target is new.
    pub objects: Objects,
    /// The diff, with nothing ignored.
    pub diff: Diff,
}

/// What was made of all the targets.
pub struct Reported<R> {
    /// The results, in the order of the targets' names. Deleted targets are among them, with no objects.
    pub targets: Vec<R>,
    /// The changes whose effect is not known.
    pub unseen: Vec<Unseen>,
}

impl Terms {
    /// The rules for a report. They ignore nothing, since an auditor must see what a team leaves out of its own
    /// reviews.
    pub fn for_report(self) -> Rules {
        Rules { ignore: Vec::new(), ..self.rules }
    }
}

impl Reviewed {
    /// The positions of the objects that deploy further objects, where those are not among the target's.
    pub fn unopened(&self) -> Vec<usize> {
        let deployers =
            self.objects.items.iter().enumerate().filter(|(_, object)| Deployer::of(object).is_some());
        deployers
            .filter(|(_, object)| !self.insight.opened.contains(&Key::of(object)))
            .map(|(position, _)| position)
            .collect()
    }

    /// A target with these objects, of which nothing else is known.
    pub fn of_objects(name: String, objects: Objects) -> Reviewed {
        let output = ken_yaml::write::stream(objects.items.iter().map(|object| &object.data));
        Reviewed { name, is_in_list: false, objects, output, program: None, insight: Insight::default() }
    }
}

impl Repository {
    /// The commit of the old side.
    pub fn base_commit(&self) -> Option<&str> {
        self.revision.as_ref().map(Revision::commit)
    }

    /// Calls `work` for each target, on the thread that made the target's objects.
    pub fn report_each<R: Send>(
        &self,
        messages: &mut Messages,
        work: impl Fn(Reviewed, Option<Earlier>, &mut Messages) -> Outcome<R> + Sync,
    ) -> Outcome<Reported<R>> {
        // A wrong flag is told once, and not as a fault of each target.
        self.validator(None, &mut messages.diagnostics)?;
        let mut terms = Terms::default();
        terms.add_sides(&self.configs(), &mut Messages::default());
        let rules = terms.for_report();
        let has_releases = AtomicBool::new(false);
        let finished = self.each_target(messages, |job, trail| {
            let mut reviewed = match &job.new {
                Some(target) => self.review(target, trail)?,
                None => Reviewed {
                    is_in_list: true,
                    ..Reviewed::of_objects(format!("{} (removed)", job.name()), Objects::default())
                },
            };
            let is_release = |object| Deployer::of(object) == Some(Deployer::HelmRelease);
            has_releases.fetch_or(reviewed.objects.items.iter().any(is_release), Ordering::Relaxed);
            let earlier = self
                .old
                .as_ref()
                .map(|old| self.earlier(job, old, &mut reviewed, &rules, trail))
                .transpose()?;
            Ok((job.new.is_some(), work(reviewed, earlier, &mut trail.messages)?))
        });
        let finished = finished.or_fail(messages)?;
        let has_new_side = finished.results.iter().any(|(_, (is_present, _))| *is_present);
        let may_be_empty = self.new.selection.is_list && self.new.checkout.flags.options.allow_empty;
        if !has_new_side && !may_be_empty {
            let fault = self.nothing_found("KCL project and no YAML");
            return Err(fault.hint("name a `.k` file, a manifest, or a folder that holds some").into());
        }

        if has_releases.into_inner() && self.new.checkout.charts.is_none() {
            messages
                .notes
                .push("the report does not tell what HelmReleases install: pass --charts".to_owned());
        }

        let mut unseen = Vec::new();
        for (name, changes) in finished.unseen {
            // A lone target may have another name on the page.
            let targets = Vec::from_iter((finished.results.len() > 1).then_some(name));
            unseen.extend(changes.into_iter().map(|change| Unseen { targets: targets.clone(), ..change }));
        }
        if let Some(old) = &self.old {
            unseen.extend(unseen::of_files([old, &self.new], &finished.reads, &[]).0);
        }
        self.finish()?;
        Ok(Reported {
            targets: finished.results.into_iter().map(|(_, (_, result))| result).collect(),
            unseen,
        })
    }

    fn earlier(
        &self,
        job: &Job,
        side: &Side,
        new: &mut Reviewed,
        rules: &Rules,
        trail: &mut Trail,
    ) -> Outcome<Earlier> {
        let mut old_trail = Trail::default();
        let validator = Validator::new(new.objects.schemas.kube_version());
        // A program's output is what it prints, on this side as on the new.
        let target = job.old.clone().map(|target| Target { follows: !target.is_program(), ..target });
        let old = crate::compare::side(target.as_ref(), &side.checkout, validator, &mut old_trail)
            .map_err(|failure| side.checkout.blame(failure))?;
        trail.reads.add_all(&old_trail.reads);
        trail.applied.add_all(&old_trail.applied);
        trail.unseen.append(&mut old_trail.unseen);

        let mut sides = [old.objects, std::mem::take(&mut new.objects)];
        let diff = Diff::by_rules(rules, &mut sides, &self.new.checkout.host.sources);
        trail.is_empty = sides.iter().all(|side| side.items.is_empty());
        if let Some(target) = &job.new {
            let old_home = job.old.as_ref().map_or(&target.home, |old| &old.home);
            let compared = [
                Compared {
                    checkout: &side.checkout,
                    home: old_home,
                    objects: &sides[0],
                    insight: &old.insight,
                },
                Compared {
                    checkout: &self.new.checkout,
                    home: &target.home,
                    objects: &sides[1],
                    insight: &new.insight,
                },
            ];
            trail.unseen.extend(unseen::of_objects(&diff, compared, &[], &mut trail.reads));
        }
        let [objects, today] = sides;
        new.objects = today;
        Ok(Earlier { objects, diff })
    }
}
