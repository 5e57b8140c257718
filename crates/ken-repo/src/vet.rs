//! `ken vet` of a repository: each target as the cluster would judge it.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use ken::codes::{NO_OBJECTS, NOT_CHECKED};
use ken::policy::Manifests;
use ken::{Diagnostic, Span, Validator, Vetted};
use ken_host::{Messages, Outcome};
use ken_object::Object;
use ken_project::reads::FileSet;
use ken_review::Objects;

use crate::assemble::{Assembly, Trail, assemble};
use crate::codes::PASSED_OVER;
use crate::flux::{Deployer, Key};
use crate::judge::mask;
use crate::repository::Repository;
use crate::target::Target;

/// How many files a warning names.
const MOST_NAMED: usize = 5;

/// The counts of a run of `ken vet`.
#[derive(Default)]
pub struct Tally {
    /// The counts of the objects, without diagnostics.
    pub objects: Vetted,
    /// How many targets they are in.
    pub targets: usize,
    /// Files, folders and built objects that `--exclude` left out.
    pub excluded: usize,
    /// YAML and JSON files that are no manifests.
    pub other_files: usize,
    /// HelmReleases that were judged without their charts.
    pub unexpanded: usize,
}

impl Repository {
    /// Validates every target but for the objects of `skipped_kinds`. All faults go to `messages`.
    pub fn vet(&self, skipped_kinds: &[String], messages: &mut Messages) -> Outcome<Tally> {
        let config = self.new.checkout.config.iter();
        let skipped_kinds: Vec<_> =
            config.flat_map(|config| &config.skip_kinds).chain(skipped_kinds).cloned().collect();
        // A wrong flag is told once, and not as a fault of each target.
        self.validator(None, &mut messages.diagnostics)?;
        let definitions = self.shared_definitions();
        let finished = self.each_target(messages, |job, trail| match &job.new {
            Some(target) => self.vet_target(target, &definitions, &skipped_kinds, trail),
            None => Ok(Tally::default()),
        });

        let surveys = || self.new.areas.iter().map(|area| &area.survey);
        let mut tally =
            Tally { targets: finished.results.len(), excluded: self.new.excluded, ..Tally::default() };
        tally.excluded += surveys().map(|survey| survey.excluded).sum::<usize>();
        tally.other_files = surveys().map(|survey| survey.other_data).sum();
        for (_, Tally { objects, excluded, unexpanded, .. }) in &finished.results {
            tally.objects.valid += objects.valid;
            tally.objects.invalid += objects.invalid;
            tally.objects.not_fully_checked += objects.not_fully_checked;
            tally.objects.skipped += objects.skipped;
            tally.excluded += excluded;
            tally.unexpanded += unexpanded;
        }
        messages.diagnostics.extend(self.unbuilt(&finished.reads));
        messages.diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());

        let Vetted { valid, invalid, not_fully_checked, skipped, .. } = tally.objects;
        if valid + invalid + not_fully_checked + skipped + tally.excluded == 0 && !finished.has_failed {
            let has_no_file = finished.results.is_empty() && tally.other_files == 0;
            let mut fault = if has_no_file || surveys().any(|survey| !survey.charts.is_empty()) {
                self.nothing_found("manifest")
            } else {
                Diagnostic::error(NO_OBJECTS, "the input holds no objects")
            };
            if surveys().any(|survey| !survey.code.is_empty()) {
                fault = fault.hint("to validate the KCL programs below a folder too, write `FOLDER/...`");
            }
            if !self.new.checkout.flags.options.allow_empty {
                return Err(fault.hint("if that is meant, pass --allow-empty").into());
            }
        }
        if !finished.has_failed {
            self.finish()?;
        }
        Ok(tally)
    }

    /// The files of CRDs that hold for every target, wherever they stand.
    fn shared_definitions(&self) -> Vec<std::sync::Arc<ken::SourceFile>> {
        if self.new.targets.is_empty() && self.new.areas.iter().all(|area| !area.scope.has_dots) {
            return Vec::new();
        }
        let files = self.new.areas.iter().flat_map(|area| &area.survey.manifests).chain(&self.new.files);
        let texts = files.filter_map(|file| self.new.checkout.text(file).ok());
        // A patch of a CRD has no schema.
        texts.filter(|file| file.text().contains("openAPIV3Schema")).collect()
    }

    fn vet_target(
        &self,
        target: &Target,
        definitions: &[std::sync::Arc<ken::SourceFile>],
        skipped_kinds: &[String],
        trail: &mut Trail,
    ) -> Outcome<Tally> {
        let checkout = &self.new.checkout;
        let mut validator: Validator = self.validator(Some(target), &mut trail.messages.diagnostics)?;
        // A snapshot has all the CRDs that its cluster does.
        if validator.served_api().is_none() {
            // What cannot be read is reported where it is judged.
            let _ = ken::add_definitions(definitions, &mut validator, NonZeroUsize::MIN);
        }
        let mut assembly = assemble(checkout, target, validator, false, trail)?;
        let mut tally = Tally::default();
        if !self.excluded.is_empty() {
            let work_dir = checkout.host.work_dir();
            let file_of = |object: &Object| checkout.host.sources.file_at(object.place().start);
            let is_excluded = |object: &mut Object| {
                file_of(object).is_some_and(|file| {
                    self.excluded.covers(&crate::artifact::normalised(&work_dir.join(file.name())))
                })
            };
            tally.excluded = assembly.made.extract_if(.., is_excluded).count();
        }

        let judge = |objects: &Objects| checkout.host.judge(&assembly.policies, objects);
        let judge = (!assembly.policies.is_empty()).then_some(&judge as &dyn Fn(&Objects) -> _);
        let manifests = Manifests { files: &assembly.files, made: &assembly.made, skipped_kinds };
        let progress = |done, all| {
            checkout.host.progress(&format!("{}: checked {done} of {all} documents", target.name))
        };
        tally.objects = ken::policy::vet_under(
            judge,
            manifests,
            assembly.validator.clone(),
            ken_host::threads(),
            progress,
        );

        let mut diagnostics = std::mem::take(&mut tally.objects.diagnostics);
        trail.is_empty = diagnostics.pop_if(|last| last.code == NO_OBJECTS && !last.is_error()).is_some()
            && tally.excluded == 0;
        trail.messages.diagnostics.append(&mut diagnostics);
        tally.unexpanded = self.warn_of_unopened(&assembly, trail);
        mask(&mut trail.messages.diagnostics, &assembly.secret_inputs);
        Ok(tally)
    }

    /// Warns of each deployer that could not be followed, and counts the HelmReleases whose charts were not asked
    /// for.
    pub(crate) fn warn_of_unopened(&self, assembly: &Assembly, trail: &mut Trail) -> usize {
        let files: Vec<_> =
            assembly.files.iter().filter(|file| Deployer::may_be_in(file.text())).cloned().collect();
        let written = ken::objects_in(&files, ken::Rules::Baseline).0;
        let mut unexpanded = 0;
        for object in written.iter().chain(&assembly.made) {
            let Some(deployer) = Deployer::of(object) else { continue };
            if let Some(reason) = assembly.insight.unopened.get(&Key::of(object)) {
                let message =
                    format!("{}: what it applies is left out, as {reason}", object.identity().title());
                trail.messages.diagnostics.push(
                    Diagnostic::warning(NOT_CHECKED, message).at(object.place(), "").without_excerpts(),
                );
            }
            unexpanded +=
                usize::from(deployer == Deployer::HelmRelease && self.new.checkout.charts.is_none());
        }
        unexpanded
    }

    /// A warning for the manifests in the folders of Kustomizations that no build has read.
    fn unbuilt(&self, reads: &FileSet) -> Option<Diagnostic> {
        let manifests = self.new.areas.iter().flat_map(|area| &area.survey.manifests);
        let unread: Vec<&PathBuf> = manifests.filter(|file| !reads.contains(file)).collect();
        let first =
            self.new.checkout.text(unread.first()?).map_or(Span::NONE, |file| Span::point(file.base()));
        let names: Vec<_> =
            unread.iter().take(MOST_NAMED).map(|file| self.new.checkout.name_of(file)).collect();
        let more = if unread.len() > MOST_NAMED {
            format!(" and {} more", unread.len() - MOST_NAMED)
        } else {
            String::new()
        };
        let warning =
            Diagnostic::warning(PASSED_OVER, format!("no Kustomization builds {}{more}", names.join(", ")));
        Some(
            warning
                .at(first, "")
                .hint("list it under `resources`, or name the file to vet it as it is")
                .without_excerpts(),
        )
    }
}
