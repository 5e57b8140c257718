//! Finds the targets in a surveyed folder.

mod clusters;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use ken_project::reads::FileSet;

use self::clusters::Deployers;
use crate::artifact::Artifact;
use crate::checkout::Checkout;
use crate::kustomize::{self, Plan};
use crate::recognise;
use crate::survey::Survey;
use crate::target::{Certainty, Phase, Target};

/// A folder that the user has asked about, on one side.
#[derive(Clone)]
pub struct Scope {
    /// The prefix of the names of its targets. It is the same on both sides.
    pub name: PathBuf,
    /// The folder's path on this side.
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
    /// The folder.
    pub scope: Scope,
    /// The files that were found in the folder.
    pub survey: Survey,
    /// Whether its KCL programs are run.
    pub has_programs: bool,
}

impl Area {
    /// Whether `file` is a manifest of its own. In the folder of a Kustomization or a program, it is at most an
    /// input.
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
        let mut whole = Target::new(self.scope.name_of(root), root, Certainty::Named, Phase::Named);
        if self.is_program(root) {
            whole.programs.push(vec![root.clone()]);
        } else if self.survey.kustomizations.contains(root) {
            whole.kustomizations.push(root.clone());
        } else {
            let parts = self
                .programs()
                .into_iter()
                .chain(self.kustomizations(checkout).into_iter().map(|(target, _)| target));
            parts.filter(|part| part.certainty == Certainty::Found).for_each(|part| whole.absorb(part));
            whole
                .files
                .extend(self.survey.manifests.iter().filter(|file| self.is_loose(file, true)).cloned());
        }
        whole
    }

    /// Everything that may be a target. Which of them are parts of others shows only once those are built.
    pub fn targets(&self, checkout: &Checkout) -> Vec<Target> {
        let mut found = self.kustomizations(checkout);
        found.extend(self.plain_clusters(checkout));

        let mut targets = BTreeMap::<String, Target>::new();
        for target in self.place_clusters(found) {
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
                other.certainty = other.certainty.max(Certainty::Found);
                targets.insert(other.name.clone(), other);
            }
        }
        targets.into_values().chain(programs).collect()
    }

    fn target_at(&self, folder: &Path, certainty: Certainty, phase: Phase) -> Target {
        if folder == self.scope.root && !self.scope.has_dots {
            return Target::new(self.scope.name_of(folder), folder, Certainty::Named, Phase::Named);
        }
        Target::new(self.scope.name_of(folder), folder, certainty, phase)
    }

    fn programs(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        if !self.has_programs {
            return targets;
        }
        for (folder, code) in &self.survey.code {
            let mut target = if code.is_declared {
                self.target_at(folder, Certainty::Found, Phase::Programs)
            } else {
                self.target_at(folder, Certainty::Undeclared, Phase::Rest)
            };
            let has_statements = |file: &PathBuf| {
                ken_project::read_regular(file, true)
                    .is_ok_and(|code| recognise::has_statements(&String::from_utf8_lossy(&code)))
            };
            if target.certainty != Certainty::Undeclared || code.files.iter().any(has_statements) {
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
                self.target_at(folder, if is_base { Certainty::Base } else { Certainty::Found }, Phase::Rest);
            if plan.is_component() && target.certainty != Certainty::Named {
                continue;
            }
            target.kustomizations.push(folder.clone());
            target.follows = target.certainty != Certainty::Base;
            target.marks = marks;
            let mut deployers = Deployers::default();
            for file in plan.files.values() {
                deployers.add(of_file.entry(file).or_insert_with(|| Deployers::in_file(file, checkout)));
            }
            found.push((target, deployers));
        }
        found
    }
}

/// The files of the kustomizations that others build on. Two that list each other do not count, or else neither would
/// be built and the cycle would not be reported.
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
