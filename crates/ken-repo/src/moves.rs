//! Finds the targets that have moved, so that each is compared with its form before the move.
//!
//! A target that only the new side has is paired with the deleted target with which it shares the most objects. That
//! target may lie outside the folders that the user named, if its folder is gone.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use ken::{Rules, Validator};
use ken_host::Messages;
use ken_object::Slot;

use crate::assemble::{Trail, assemble};
use crate::checkout::Checkout;
use crate::discover::{Area, Scope};
use crate::recognise;
use crate::repository::{Repository, Side};
use crate::schedule::Job;
use crate::survey::{Exclusions, Survey};
use crate::target::{Certainty, Phase, Target};

/// The digest of each object of a target.
type Contents = HashMap<Slot, String>;

/// Gives each of `jobs` that has no old side the one that it came from, which may be taken out of `waiting`.
pub fn find(repository: &Repository, jobs: &mut Vec<Job>, waiting: &mut Vec<Job>, messages: &mut Messages) {
    let Some(old) = &repository.old else { return };
    if jobs.iter().all(|job| job.old.is_some()) {
        return;
    }
    // Plain manifests that are gone have no job waiting, as they are found last.
    waiting.extend(jobs.extract_if(.., |job| job.new.is_none()));
    let gone = waiting.iter().filter(|job| job.new.is_none()).filter_map(|job| job.old.clone());
    let gone: Vec<_> = gone.chain(gone_from_elsewhere(repository, old)).collect();
    if gone.is_empty() {
        return;
    }
    let threads = ken_host::threads();
    let old_contents =
        ken::parallel::map(&gone, threads, |target| contents(target, &old.checkout), |_, _| ());
    let of_job = |job: &Job| match job {
        Job { old: None, new: Some(new) } => Some(contents(new, &repository.new.checkout)),
        _ => None,
    };
    let new_contents = ken::parallel::map(jobs, threads, of_job, |_, _| ());

    let mut matches = Vec::new();
    for (job, new) in new_contents.iter().enumerate().filter_map(|(job, new)| Some((job, new.as_ref()?))) {
        for (source, was) in old_contents.iter().enumerate() {
            let shared = new.keys().filter(|slot| was.contains_key(slot)).count();
            let equal = new.iter().filter(|(slot, digest)| was.get(slot) == Some(digest)).count();
            let is_namesake =
                Path::new(jobs[job].name()).file_name() == Path::new(&gone[source].name).file_name();
            matches.extend((shared > 0).then_some(((shared, is_namesake, equal), job, source)));
        }
    }
    matches.sort_by_key(|(likeness, ..)| std::cmp::Reverse(*likeness));
    let mut taken = HashSet::new();
    for (_, job, source) in matches {
        if jobs[job].old.is_none() && taken.insert(source) {
            let was = &gone[source];
            messages.notes.push(format!(
                "{} is compared with {}, from which it has moved",
                jobs[job].name(),
                was.name
            ));
            waiting.retain(|other| other.new.is_some() || other.name() != was.name);
            jobs[job].old = Some(was.clone());
        }
    }
}

/// The digests of a target's objects. A target that fails has none, and its fault is reported when it is compared.
fn contents(target: &Target, checkout: &Checkout) -> Contents {
    let scopes = Validator::default();
    let Ok(assembly) = assemble(checkout, target, scopes.clone(), false, &mut Trail::default()) else {
        return Contents::new();
    };
    let objects = ken::objects_in(&assembly.files, Rules::Baseline).0.into_iter().chain(assembly.made);
    objects.map(|object| (Slot::of_any(&object, &scopes), ken::digest(object.data.to_string()))).collect()
}

/// The targets of the revision whose files are gone from the work tree, outside the folders that the user named.
fn gone_from_elsewhere(repository: &Repository, old: &Side) -> Vec<Target> {
    let Some(revision) = &repository.revision else { return Vec::new() };
    let checkout = &old.checkout;
    let is_known =
        |path: &Path| old.areas.iter().chain(&old.watched).any(|area| path.starts_with(&area.scope.root));
    let mut files = revision.deleted_files();
    files.retain(|file| !is_known(file) && !old.files.contains(file) && recognise::may_bear_on_cluster(file));
    let is_gone = |folder: &&Path| !revision.in_work_tree(folder).exists();
    let folders: BTreeSet<_> =
        files.iter().filter_map(|file| file.ancestors().skip(1).take_while(is_gone).last()).collect();

    let mut targets = Vec::new();
    let plain = |name: String, files: Vec<PathBuf>| Target {
        files,
        follows: false,
        ..Target::new(name, checkout.host.work_dir(), Certainty::Found, Phase::Rest)
    };
    for root in folders {
        let exclusions = Exclusions { untracked: &HashSet::new(), is_excluded: &|_| false };
        let Ok(survey) = Survey::of(root, checkout, &exclusions) else { continue };
        let scope = Scope { name: checkout.name_of(root).into(), root: root.to_owned(), has_dots: true };
        let area = Area { scope, survey, has_programs: true };
        targets.extend(area.targets(checkout));
        let loose: Vec<_> = area.survey.manifests.iter().filter(|file| area.is_loose(file, true)).collect();
        let homes: BTreeSet<_> = loose
            .iter()
            .flat_map(|file| file.ancestors().skip(1).take_while(|above| above.starts_with(root)))
            .collect();
        // On a tie the first target wins, so the smaller folders go first.
        for home in homes.into_iter().rev() {
            targets.push(plain(
                checkout.name_of(home),
                loose.iter().filter(|file| file.starts_with(home)).map(|file| (*file).clone()).collect(),
            ));
        }
    }
    // A file that the user names may have been renamed.
    if !repository.new.files.is_empty()
        || repository
            .new
            .targets
            .iter()
            .any(|target| target.programs.iter().flatten().any(|entry| entry.is_file()))
    {
        for file in files {
            let mut target = plain(checkout.name_of(&file), Vec::new());
            if ken_host::files::is_code(&file) {
                target.programs.push(vec![file])
            } else {
                target.files.push(file)
            }
            targets.push(target);
        }
    }
    targets
}
