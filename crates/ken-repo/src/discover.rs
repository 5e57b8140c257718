//! Finds the targets in a surveyed folder.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use ken_object::json::text;
use ken_project::reads::FileSet;

use crate::artifact::{Artifact, normalised};
use crate::checkout::Checkout;
use crate::flux::{Deployer, Key};
use crate::kustomize::{self, Plan};
use crate::output_dir::Stamp;
use crate::recognise;
use crate::survey::Survey;
use crate::target::{Standing, Target, Turn};

/// A folder that the user has asked about, on one side.
#[derive(Clone)]
pub struct Scope {
    /// What its targets are named from. It is the same on both sides.
    pub name: PathBuf,
    /// Where it is.
    pub root: PathBuf,
    /// Whether it was written as `DIR/...`.
    pub has_dots: bool,
}

impl Scope {
    /// The name of `path`, which is in the folder.
    pub fn name_of(&self, path: &Path) -> String {
        let name: PathBuf =
            self.name.join(path.strip_prefix(&self.root).unwrap_or(path)).components().collect();
        let name = name.strip_prefix(".").unwrap_or(&name).to_string_lossy();
        if name.is_empty() { ".".to_owned() } else { name.into_owned() }
    }
}

/// A surveyed folder.
pub struct Area {
    /// Which folder it is.
    pub scope: Scope,
    /// What is in it.
    pub survey: Survey,
    /// Whether its KCL programs are run.
    pub has_programs: bool,
}

/// The Flux objects in some files.
#[derive(Default)]
struct Deployers {
    keys: Vec<Key>,
    /// The `spec.path` of each, from the root of its source.
    paths: Vec<PathBuf>,
    /// The files that have any.
    files: Vec<PathBuf>,
}

impl Area {
    /// Whether `file` is a manifest by itself. In the folder of a Kustomization or a program, it is an input at most.
    pub fn is_loose(&self, file: &Path, programs_shadow: bool) -> bool {
        let mut above = file.ancestors().skip(1).take_while(|above| above.starts_with(&self.scope.root));
        !above.any(|folder| {
            self.survey.kustomizations.iter().any(|known| known == folder)
                || (programs_shadow && self.is_program(folder))
        })
    }

    fn is_program(&self, folder: &Path) -> bool {
        self.has_programs
            && self.survey.code.get(folder).is_some_and(|code| code.is_declared || folder == self.scope.root)
    }

    /// The whole folder as one target: its program or its Kustomization, or else all that is below it.
    pub fn as_one(&self, checkout: &Checkout) -> Target {
        let root = &self.scope.root;
        let mut whole = Target::new(self.scope.name_of(root), root, Standing::Named, Turn::Named);
        if self.is_program(root) {
            whole.programs.push(vec![root.clone()]);
        } else if self.survey.kustomizations.contains(root) {
            whole.kustomizations.push(root.clone());
        } else {
            let parts = self
                .programs()
                .into_iter()
                .chain(self.kustomizations(checkout).into_iter().map(|(target, _)| target));
            parts.filter(|part| part.standing == Standing::Found).for_each(|part| whole.absorb(part));
            whole
                .files
                .extend(self.survey.manifests.iter().filter(|file| self.is_loose(file, true)).cloned());
        }
        whole
    }

    /// Everything that may be a target. Which of them are parts of others shows only once those are built.
    pub fn targets(&self, checkout: &Checkout) -> Vec<Target> {
        let mut found = self.kustomizations(checkout);
        found.extend(self.entries(checkout));
        let paths: Vec<_> = found.iter().map(|(_, deployers)| deployers.paths.clone()).collect();

        let mut targets = BTreeMap::<String, Target>::new();
        for (position, (mut target, deployers)) in found.into_iter().enumerate() {
            if !deployers.keys.is_empty() && target.standing != Standing::Base {
                let mut others = paths
                    .iter()
                    .enumerate()
                    .filter(|(other, _)| *other != position)
                    .flat_map(|(_, paths)| paths);
                let is_named_by_other = others.any(|path| self.applied_folder(&target.home, path).is_some());
                target.turn = target.turn.min(if is_named_by_other { Turn::Deployers } else { Turn::Entry });
                // What `flux bootstrap` writes applies the folder above it, which is the cluster's.
                let cluster = deployers.paths.iter().find_map(|path| self.applied_folder(&target.home, path));
                if let Some(cluster) = cluster.filter(|_| target.standing != Standing::Named) {
                    target.name = self.scope.name_of(&cluster);
                    target.home = cluster;
                    target.turn = Turn::Entry;
                }
            }
            match targets.get_mut(&target.name) {
                Some(known) => known.absorb(target),
                None => drop(targets.insert(target.name.clone(), target)),
            }
        }
        let mut programs = self.programs();
        for program in &mut programs {
            // A Kustomization beside a program may apply its output, or run it as a plugin.
            if let Some(mut other) = targets.remove(&program.name) {
                other.name += " (YAML)";
                other.standing = other.standing.max(Standing::Found);
                targets.insert(other.name.clone(), other);
            }
        }
        targets.into_values().chain(programs).collect()
    }

    /// The folder at or above `home` that a Flux object with `path` would apply.
    fn applied_folder(&self, home: &Path, path: &Path) -> Option<PathBuf> {
        let mut above = home.ancestors().take_while(|above| above.starts_with(&self.scope.root));
        above.find(|above| path.iter().next().is_some() && above.ends_with(path)).map(Path::to_owned)
    }

    fn target_at(&self, folder: &Path, standing: Standing, turn: Turn) -> Target {
        if folder == self.scope.root && !self.scope.has_dots {
            return Target::new(self.scope.name_of(folder), folder, Standing::Named, Turn::Named);
        }
        Target::new(self.scope.name_of(folder), folder, standing, turn)
    }

    fn programs(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for (folder, code) in self.survey.code.iter().filter(|_| self.has_programs) {
            let mut target = match code.is_declared {
                true => self.target_at(folder, Standing::Found, Turn::Programs),
                false => self.target_at(folder, Standing::Undeclared, Turn::Rest),
            };
            let has_statements = |file: &PathBuf| {
                ken_project::read_regular(file, true)
                    .is_ok_and(|code| recognise::has_statements(&String::from_utf8_lossy(&code)))
            };
            if target.standing != Standing::Undeclared || code.files.iter().any(has_statements) {
                target.programs.push(vec![folder.clone()]);
                target.marks.clone_from(&code.files);
                targets.push(target);
            }
        }
        targets
    }

    fn kustomizations(&self, checkout: &Checkout) -> Vec<(Target, Deployers)> {
        let plan_of = |folder: &PathBuf| {
            Plan::new(checkout, &Artifact::disk(checkout.boundary(folder)), folder, |_| ())
        };
        let plans: Vec<_> = self.survey.kustomizations.iter().map(plan_of).collect();
        let bases = bases_among(&plans);
        let mut of_file = BTreeMap::new();
        let mut found = Vec::new();
        for (folder, plan) in self.survey.kustomizations.iter().zip(&plans) {
            let marks = Vec::from_iter(kustomize::file_in(folder));
            let is_base = marks.iter().any(|file| bases.contains(file));
            let mut target =
                self.target_at(folder, if is_base { Standing::Base } else { Standing::Found }, Turn::Rest);
            if plan.is_component() && target.standing != Standing::Named {
                continue;
            }
            target.kustomizations.push(folder.clone());
            target.follows = target.standing != Standing::Base;
            target.marks = marks;
            let mut deployers = Deployers::default();
            for file in plan.files.values() {
                deployers.add(of_file.entry(file).or_insert_with(|| Deployers::in_file(file, checkout)));
            }
            found.push((target, deployers));
        }
        found
    }

    /// The folders whose plain manifests have Flux objects, each with the plain manifests below it.
    fn entries(&self, checkout: &Checkout) -> Vec<(Target, Deployers)> {
        let is_rendered =
            |file: &Path| checkout.text(file).is_ok_and(|text| Stamp::of(text.text()).is_some());
        let loose: Vec<_> = self
            .survey
            .manifests
            .iter()
            .filter(|file| self.is_loose(file, false) && !is_rendered(file))
            .collect();
        let mut folders = BTreeMap::<&Path, Deployers>::new();
        for file in &loose {
            let deployers = Deployers::in_file(file, checkout);
            if !deployers.keys.is_empty() {
                folders.entry(file.parent().unwrap_or(file)).or_default().add(&deployers);
            }
        }
        let paths: Vec<_> = folders.values().flat_map(|deployers| deployers.paths.clone()).collect();
        let mut entries: Vec<(Target, Deployers)> = Vec::new();
        let mut absorbed = HashSet::new();
        for (folder, own) in folders.iter().map(|(folder, own)| (*folder, own)) {
            if absorbed.contains(folder) {
                continue;
            }
            // A folder below belongs to the same cluster, unless Flux reaches it, or its names show that it cannot.
            let is_reached = |lower: &Path| {
                paths.iter().any(|path| {
                    self.applied_folder(lower, path).is_some_and(|applied| !folder.starts_with(applied))
                })
            };
            let mut below: Vec<_> = folders
                .iter()
                .filter(|(lower, _)| **lower != folder && lower.starts_with(folder) && !is_reached(lower))
                .collect();
            let mut keys = HashSet::new();
            if !below
                .iter()
                .map(|(_, lower)| *lower)
                .chain([own])
                .flat_map(|deployers| &deployers.keys)
                .all(|key| keys.insert(key))
            {
                below.clear();
            }
            let mut deployers = Deployers::default();
            below.iter().map(|(_, lower)| *lower).chain([own]).for_each(|more| deployers.add(more));
            absorbed.extend(below.iter().map(|(lower, _)| **lower));
            let mut target = self.target_at(folder, Standing::Found, Turn::Deployers);
            target.marks.clone_from(&deployers.files);
            entries.push((target, deployers));
        }
        for file in loose {
            // In a program's folder, only the files that have Flux objects are known to be applied.
            let nearest = entries.iter_mut().rfind(|(target, _)| file.starts_with(&target.home));
            if let Some((target, _)) =
                nearest.filter(|(target, _)| target.marks.contains(file) || self.is_loose(file, true))
            {
                target.files.push(file.clone());
            }
        }
        entries
    }
}

/// The files of the kustomizations that others build on. Two that list each other are none, or else neither would be
/// built, and their fault would not show.
fn bases_among(plans: &[Plan]) -> FileSet {
    let mut uses = HashSet::new();
    for plan in plans.iter().filter(|plan| !plan.is_component()) {
        if let [(user, _), layers @ ..] = &plan.layers[..] {
            uses.extend(layers.iter().map(|(base, _)| (user, base)));
        }
    }
    let mut bases = FileSet::default();
    for (user, base) in &uses {
        if !uses.contains(&(base, user)) {
            bases.insert(base);
        }
    }
    bases
}

impl Deployers {
    fn in_file(file: &Path, checkout: &Checkout) -> Deployers {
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

    fn add(&mut self, other: &Deployers) {
        self.keys.extend_from_slice(&other.keys);
        self.paths.extend_from_slice(&other.paths);
        self.files.extend_from_slice(&other.files);
    }
}
