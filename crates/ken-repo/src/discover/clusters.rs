//! Finds the folders from which Flux starts, and tells them from those that it only reaches.
//!
//! ```text
//! clusters/prod/flux-system/gotk-sync.yaml    path: ./clusters/prod
//! clusters/prod/apps.yaml                     path: ./apps/prod
//! apps/prod/shop.yaml                         path: ./apps/shop
//! ```
//!
//! All three folders have Flux objects. The first names the folder above it, so the two are one target, `clusters/prod`.
//! `apps/prod` is named by another folder's object. So it is in a later phase, when the cluster has applied it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use ken_object::json::text;

use super::Area;
use crate::artifact::normalised;
use crate::checkout::Checkout;
use crate::flux::{Deployer, Key};
use crate::output_dir::Stamp;
use crate::target::{Certainty, Phase, Target};

/// The Flux objects in some files.
#[derive(Default)]
pub struct Deployers {
    keys: Vec<Key>,
    /// The `spec.path` of each, from the root of its source.
    paths: Vec<PathBuf>,
    /// The files that have any.
    files: Vec<PathBuf>,
}

impl Deployers {
    /// The Flux objects in `file`.
    pub fn in_file(file: &Path, checkout: &Checkout) -> Deployers {
        let mut found = Deployers::default();
        let is_text = ken_source::path::is_yaml_or_json(&file.to_string_lossy());
        if is_text && checkout.text(file).is_ok_and(|text| Deployer::may_be_in(text.text())) {
            for object in checkout.objects_in(file).iter().filter(|object| Deployer::has_path(object)) {
                found.keys.push(Key::of(object));
                found
                    .paths
                    .push(normalised(Path::new(text(&object.data["spec"]["path"]).trim_start_matches('/'))));
                found.files = vec![file.to_owned()];
            }
        }
        found
    }

    /// Adds the Flux objects of `other`.
    pub fn add(&mut self, other: &Deployers) {
        self.keys.extend_from_slice(&other.keys);
        self.paths.extend_from_slice(&other.paths);
        self.files.extend_from_slice(&other.files);
    }
}

impl Area {
    /// Gives each target that has Flux objects its phase. A target that applies a folder above itself takes that
    /// folder's name.
    pub(super) fn place_clusters(&self, found: Vec<(Target, Deployers)>) -> Vec<Target> {
        let (mut targets, deployers): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        for (position, target) in targets.iter_mut().enumerate() {
            let own = &deployers[position];
            if own.keys.is_empty() || target.certainty == Certainty::Base {
                continue;
            }
            let others = deployers[..position].iter().chain(&deployers[position + 1..]);
            let mut other_paths = others.flat_map(|other| &other.paths);
            let is_reached = other_paths.any(|path| self.applied_folder(&target.home, path).is_some());
            target.phase = target.phase.min(if is_reached { Phase::Deployers } else { Phase::Entry });

            if target.certainty != Certainty::Named
                && let Some(cluster) =
                    own.paths.iter().find_map(|path| self.applied_folder(&target.home, path))
            {
                target.name = self.scope.name_of(&cluster);
                target.home = cluster;
                target.phase = Phase::Entry;
            }
        }
        targets
    }

    /// The folders whose plain manifests have Flux objects, each with the plain manifests below it.
    pub(super) fn plain_clusters(&self, checkout: &Checkout) -> Vec<(Target, Deployers)> {
        let is_rendered =
            |file: &Path| checkout.text(file).is_ok_and(|text| Stamp::of(text.text()).is_some());
        let manifests = self.survey.manifests.iter();
        let loose: Vec<_> =
            manifests.filter(|file| self.is_loose(file, false) && !is_rendered(file)).collect();
        let mut folders = BTreeMap::<&Path, Deployers>::new();
        for file in &loose {
            let deployers = Deployers::in_file(file, checkout);
            if !deployers.keys.is_empty() {
                folders.entry(file.parent().unwrap_or(file)).or_default().add(&deployers);
            }
        }

        let mut clusters = Vec::new();
        let mut taken = HashSet::new();
        for folder in folders.keys() {
            if taken.contains(folder) {
                continue;
            }
            let mut deployers = Deployers::default();
            for part in self.folders_of_cluster(folder, &folders) {
                deployers.add(&folders[part]);
                taken.insert(part);
            }
            let mut target = self.target_at(folder, Certainty::Found, Phase::Deployers);
            target.marks.clone_from(&deployers.files);
            clusters.push((target, deployers));
        }
        for file in loose {
            let Some((nearest, _)) = clusters.iter_mut().rfind(|(target, _)| file.starts_with(&target.home))
            else {
                continue;
            };
            // In a program's folder, only the files that have Flux objects are known to be applied.
            if nearest.marks.contains(file) || self.is_loose(file, true) {
                nearest.files.push(file.clone());
            }
        }
        clusters
    }

    /// `top`, and those of `folders` below it that Flux reaches in no other way. If two of these have a Flux object of
    /// one name, they cannot be for one cluster, and `top` stands alone.
    fn folders_of_cluster<'a>(
        &self,
        top: &'a Path,
        folders: &BTreeMap<&'a Path, Deployers>,
    ) -> Vec<&'a Path> {
        let is_reached = |folder: &Path| {
            let paths = folders.values().flat_map(|deployers| &deployers.paths);
            paths
                .filter_map(|path| self.applied_folder(folder, path))
                .any(|applied| !top.starts_with(applied))
        };
        let below = folders.keys().copied().filter(|folder| folder.starts_with(top));
        let parts: Vec<_> = below.filter(|folder| *folder == top || !is_reached(folder)).collect();
        let mut keys = HashSet::new();
        let are_distinct = parts.iter().flat_map(|part| &folders[part].keys).all(|key| keys.insert(key));
        if are_distinct { parts } else { vec![top] }
    }

    /// The folder at or above `home` that a Flux object with `path` would apply.
    fn applied_folder(&self, home: &Path, path: &Path) -> Option<PathBuf> {
        let mut above = home.ancestors().take_while(|above| above.starts_with(&self.scope.root));
        above.find(|above| path.iter().next().is_some() && above.ends_with(path)).map(Path::to_owned)
    }
}
