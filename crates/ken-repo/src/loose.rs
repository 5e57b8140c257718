//! Makes targets of the plain manifests that no other target has applied.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ken_object::Slot;
use ken_project::reads::FileSet;

use crate::checkout::Checkout;
use crate::output_dir::Stamp;
use crate::repository::Side;
use crate::target::{Certainty, Phase, Target};

/// One plain manifest, by the name that it has on every side.
struct Manifest<'a> {
    /// Its path on each side that has it.
    paths: Vec<Option<&'a Path>>,
    /// The name of the folder that the user gave.
    scope: PathBuf,
    has_dots: bool,
}

/// The targets of plain manifests: for each, its name and what it is on each of `sides`. They are one target, unless
/// they cannot all be for one cluster: below a `DIR/...`, or as the old side of a comparison shows.
pub fn targets(sides: &[&Side], taken: &FileSet, programs_shadow: bool) -> Vec<Vec<Option<Target>>> {
    let mut manifests = BTreeMap::<PathBuf, Manifest>::new();
    for (position, side) in sides.iter().enumerate() {
        for area in &side.areas {
            for file in area.survey.manifests.iter().filter(|file| area.is_loose(file, programs_shadow)) {
                let new = || Manifest {
                    paths: vec![None; sides.len()],
                    scope: area.scope.name_of(&area.scope.root).into(),
                    has_dots: area.scope.has_dots,
                };
                manifests.entry(area.scope.name_of(file).into()).or_insert_with(new).paths[position] =
                    Some(file);
            }
        }
    }
    // Keep a file that only one side has applied. It is compared with itself here, and so does not seem to be added
    // or deleted.
    manifests.retain(|_, manifest| !manifest.paths.iter().flatten().all(|path| taken.contains(path)));

    let mut together = Vec::new();
    let mut groups = BTreeMap::<PathBuf, Vec<&Manifest>>::new();
    let mut by_scope = BTreeMap::<&Path, Vec<(&Path, &Manifest)>>::new();
    for (name, manifest) in &manifests {
        match rendered_target(name, manifest, sides) {
            Some(target) => groups.entry(target).or_default().push(manifest),
            None => by_scope.entry(&manifest.scope).or_default().push((name, manifest)),
        }
    }
    for (scope, files) in by_scope {
        if !files.iter().any(|(_, manifest)| manifest.has_dots) && !were_for_several_clusters(&files, sides) {
            together.extend(files.iter().map(|(_, manifest)| *manifest));
            continue;
        }
        let slots = files.iter().map(|(name, manifest)| (*name, slots_of(manifest, sides))).collect();
        split(scope, &files, &slots, &mut groups);
    }

    let mut targets: Vec<_> =
        groups.iter().map(|(name, files)| target_of(&name.to_string_lossy(), files, sides, false)).collect();
    let first_named = sides.last().and_then(|side| side.files_name.clone());
    if let Some(name) =
        together.first().map(|first| first.scope.to_string_lossy().into_owned()).or(first_named)
    {
        targets.insert(0, target_of(&name, &together, sides, true));
    }
    targets
}

fn target_of(
    name: &str,
    manifests: &[&Manifest],
    sides: &[&Side],
    has_named_files: bool,
) -> Vec<Option<Target>> {
    let on_side = |(position, side): (usize, &&Side)| {
        let mut target =
            Target::new(name.to_owned(), side.checkout.host.work_dir(), Certainty::Found, Phase::Rest);
        target.follows = false;
        if has_named_files {
            target.files.clone_from(&side.files);
            target.certainty = Certainty::Named;
        }
        target
            .files
            .extend(manifests.iter().filter_map(|manifest| manifest.paths[position]).map(Path::to_owned));
        // Neither a link nor a repeated path brings a file in twice.
        let mut seen = BTreeSet::new();
        target.files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
        Some(target).filter(|target| !target.files.is_empty())
    };
    sides.iter().enumerate().map(on_side).collect()
}

/// The name of the target in an output folder that `ken render` wrote this file for, if it did.
fn rendered_target(name: &Path, manifest: &Manifest, sides: &[&Side]) -> Option<PathBuf> {
    let (path, side) = manifest.paths.iter().zip(sides).find_map(|(path, side)| Some(((*path)?, side)))?;
    let stamp = Stamp::of(side.checkout.text(path).ok()?.text())?;
    let folder = name.ancestors().nth(Path::new(&stamp.path).iter().count())?;
    Some(Path::new(".").join(folder).join(stamp.target?).components().skip(1).collect())
}

/// Whether the old side of a comparison has one object in two folders. As one target, it would hide the deletion of
/// either copy. A copy that only the new side has is a mistake, and stays an error.
fn were_for_several_clusters(files: &[(&Path, &Manifest)], sides: &[&Side]) -> bool {
    let [old, _] = sides else { return false };
    let is_one_folder = files.windows(2).all(|pair| pair[0].0.parent() == pair[1].0.parent());
    !is_one_folder && has_clash(files.iter().map(|(name, manifest)| (*name, slots_of(manifest, &[old]))))
}

/// Whether files in different folders have the same object on one side.
fn has_clash<'a>(mut files: impl Iterator<Item = (&'a Path, Slots)>) -> bool {
    let mut homes = HashMap::new();
    files.any(|(name, slots)| {
        slots.into_iter().any(|slot| *homes.entry(slot).or_insert(name.parent()) != name.parent())
    })
}

type Slots = Vec<(usize, Slot)>;

/// The objects of a manifest, each with the position of its side.
fn slots_of(manifest: &Manifest, sides: &[&Side]) -> Slots {
    let scopes = ken::Validator::default();
    let of_side = |position: usize, checkout: &Checkout, path: &Path| -> Slots {
        checkout
            .objects_in(path)
            .iter()
            .filter_map(|object| Some((position, Slot::of(object, &scopes)?)))
            .collect()
    };
    let paths = manifest.paths.iter().zip(sides).enumerate();
    paths
        .filter_map(|(position, (path, side))| Some(of_side(position, &side.checkout, (*path)?)))
        .flatten()
        .collect()
}

/// Makes one group of `files`, which are below `folder`. If two of its subfolders have the same object, they are for
/// different clusters, and each is split in turn.
fn split<'m, 'a>(
    folder: &Path,
    files: &[(&Path, &'m Manifest<'a>)],
    slots: &HashMap<&Path, Slots>,
    groups: &mut BTreeMap<PathBuf, Vec<&'m Manifest<'a>>>,
) {
    let depth = folder.strip_prefix(".").unwrap_or(folder).iter().count();
    let subfolder_of = |name: &Path| -> Option<PathBuf> {
        (name.iter().count() > depth + 1).then(|| name.iter().take(depth + 1).collect())
    };
    let has_clash = has_clash(files.iter().map(|(name, _)| (*name, slots[name].clone())));
    let mut below = BTreeMap::<PathBuf, Vec<_>>::new();
    for (name, manifest) in files {
        match subfolder_of(name) {
            Some(subfolder) if has_clash => below.entry(subfolder).or_default().push((*name, *manifest)),
            _ => groups.entry(folder.to_owned()).or_default().push(manifest),
        }
    }
    below.iter().for_each(|(subfolder, files)| split(subfolder, files, slots, groups));
}
