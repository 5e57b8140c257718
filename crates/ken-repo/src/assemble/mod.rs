//! Gathers the objects of one target on one side: from its files, Kustomizations and programs, and from all that the
//! Flux objects among those bring in. The gate has not seen them together yet.

mod follow;
mod overlap;
mod program;
mod releases;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::policy::Policies;
use ken::{Diagnostic, Rules, SourceFile, Validator};
use ken_host::{Messages, Outcome};
use ken_object::Object;
use ken_project::Request;
use ken_project::reads::FileSet;
use ken_review::diff::Unseen;
use ken_review::policy::RuleVerdict;

pub use self::program::open_program;
use crate::artifact::Artifact;
use crate::checkout::Checkout;
use crate::codes::MISSING_TOOL;
use crate::flux::{self, Deployer, Key};
use crate::kustomize::{self, Build, Plan, Tracer};
use crate::target::Target;

/// The files that the work on a target touched, and its messages. They are kept even if the work fails.
#[derive(Default)]
pub struct Trail {
    /// Every file that was read.
    pub reads: FileSet,
    /// The files that went into the target as manifests or as parts of a build, and the programs of its KCLRuns.
    pub applied: FileSet,
    /// Warnings, and the errors of parts that did not stop the others.
    pub messages: Messages,
    /// Parts of an old side that could not be built.
    pub unseen: Vec<Unseen>,
    /// Whether the target turned out to have no objects, on any side.
    pub is_empty: bool,
}

impl Trail {
    fn apply<'p>(&mut self, files: impl IntoIterator<Item = &'p PathBuf>) {
        for file in files {
            self.applied.insert(file);
            self.reads.insert(file);
        }
    }
}

/// The objects of a target.
#[derive(Default)]
pub struct Assembly {
    /// The plain manifests, not yet read.
    pub files: Vec<Arc<SourceFile>>,
    /// The objects that builds and programs made.
    pub made: Vec<Object>,
    /// The positions in `made` of those that a KCL program made.
    pub from_programs: Vec<usize>,
    /// The validator, which has learned the CRDs that the programs import.
    pub validator: Validator,
    /// The KCL files behind the programs, by their virtual paths.
    pub code: BTreeMap<String, Arc<SourceFile>>,
    /// The inputs that may hold secrets.
    pub secret_inputs: Vec<Object>,
    /// The policies that the objects must meet.
    pub policies: Policies,
    /// If the objects are those of one program and have passed the whole gate: its output, and what its policies said.
    pub rendered: Option<(String, Vec<RuleVerdict>)>,
    /// The real folder of the module, and the names of the arguments, if the target is one program.
    pub program: Option<(PathBuf, Vec<String>)>,
    /// Which of the target's deployers could be followed.
    pub insight: Insight,
}

/// Which deployers of a target could be followed, and which could not.
#[derive(Default)]
pub struct Insight {
    /// The deployers whose objects are among the target's.
    pub opened: HashSet<Key>,
    /// The deployers that could not be followed, each with the reason.
    pub unopened: HashMap<Key, String>,
    /// Objects on which the opened deployers depend in ways that ken cannot follow, each with what a change to it
    /// means.
    pub relied_on: BTreeMap<Key, &'static str>,
}

/// What brought an object into a target.
#[derive(Clone, PartialEq, Eq)]
enum Owner {
    /// A plain manifest of the target.
    File(PathBuf),
    /// A Kustomization or a program of the target, known by one of its files.
    Part(PathBuf),
    /// A deployer, with the folders that were followed to get to it.
    Deployer(Key, Vec<PathBuf>),
}

struct Member {
    object: Object,
    owner: Owner,
    is_from_program: bool,
}

struct Assembler<'a> {
    checkout: &'a Checkout,
    target: &'a Target,
    request: &'a Request,
    trail: &'a mut Trail,
    /// The plain manifests that no deployer has taken over.
    files: Vec<(PathBuf, Arc<SourceFile>)>,
    members: Vec<Member>,
    assembly: Assembly,
}

/// Assembles `target`. A lone program is taken through the whole gate at once, if `may_judge`.
///
/// A part that fails adds its errors to `trail`, and the others go on, so that all faults are told at once.
pub fn assemble(
    checkout: &Checkout,
    target: &Target,
    validator: Validator,
    may_judge: bool,
    trail: &mut Trail,
) -> Outcome<Assembly> {
    let request = checkout.request(target.flags.as_ref())?;
    let assembly = Assembly { validator, ..Assembly::default() };
    let mut assembler = Assembler {
        checkout,
        target,
        request: &request,
        trail,
        files: Vec::new(),
        members: Vec::new(),
        assembly,
    };
    assembler.add_files();
    assembler.add_kustomizations();
    let rules = if may_judge && target.is_program() && checkout.charts.is_none() {
        Rules::Full
    } else {
        Rules::Compared
    };
    for entries in &target.programs {
        assembler.add_program(entries, rules)?;
    }
    if !target.is_program() && !checkout.is_old() {
        assembler.assembly.policies = checkout.host.policies_without_project(&request)?;
    }

    let may_have_deployers = |(_, file): &(PathBuf, Arc<SourceFile>)| Deployer::may_be_in(file.text());
    if !assembler.members.is_empty() || assembler.files.iter().any(may_have_deployers) {
        assembler.read_files();
        if target.follows {
            assembler.follow_deployers();
        }
        assembler.expand_releases();
    }
    Ok(assembler.finish())
}

impl Assembler<'_> {
    fn add_files(&mut self) {
        self.trail.apply(&self.target.files);
        for path in &self.target.files {
            match self.checkout.text(path) {
                Ok(file) => self.files.push((path.clone(), file)),
                Err(failure) => self.trail.messages.diagnostics.extend(failure.into_diagnostics()),
            }
        }
    }

    /// Makes the objects of the plain manifests members too, so that deployers can find them.
    fn read_files(&mut self) {
        let member = |path: &PathBuf, object| Member {
            object,
            owner: Owner::File(path.clone()),
            is_from_program: false,
        };
        let read = self.files.iter().flat_map(|(path, _)| {
            self.checkout.objects_in(path).into_iter().map(|object| member(path, object))
        });
        self.members.splice(..0, read.collect::<Vec<_>>());
    }

    fn add_kustomizations(&mut self) {
        let checkout = self.checkout;
        let plan_of = |folder: &PathBuf| {
            Plan::new(checkout, &Artifact::disk(checkout.boundary(folder)), folder, |_| ())
        };
        let plans: Vec<_> = self.target.kustomizations.iter().map(plan_of).collect();
        for (folder, build) in self.target.kustomizations.iter().zip(self.build_all(plans)) {
            let Some(build) = build else { continue };
            let tracer = Tracer::new(&build, checkout, None, HashMap::new());
            let owner = Owner::Part(kustomize::file_in(folder).unwrap_or_default());
            match flux::kustomization::documents(&build) {
                Ok(documents) => {
                    self.add(documents.into_iter().map(|(_, data)| tracer.object(data)), &owner, false)
                }
                Err(fault) => self.fail(&build.plan.name, vec![*fault]),
            }
        }
    }

    /// Builds `plans` side by side. One that fails is reported, and gives nothing.
    fn build_all(&mut self, plans: Vec<Plan>) -> Vec<Option<Build>> {
        plans.iter().for_each(|plan| self.trail.apply(plan.real_files()));
        let checkout = self.checkout;
        let progress = |done, all| {
            checkout.host.progress(&format!("{}: built {done} of {all} Kustomizations", self.target.name))
        };
        let builds = ken::parallel::map(
            &plans,
            ken_host::threads(),
            |plan| Build::of(plan.clone(), checkout),
            progress,
        );
        let outcomes = plans.iter().zip(builds);
        outcomes
            .map(|(plan, build)| {
                build.map_err(|failure| self.fail(&plan.name, failure.into_diagnostics())).ok()
            })
            .collect()
    }

    /// Reports that `subject` gives no objects. On the old side that is no error, since the change may be the fix.
    fn fail(&mut self, subject: &str, faults: Vec<Diagnostic>) {
        match faults.iter().find(|fault| fault.is_error()) {
            Some(first) if self.checkout.is_old() && first.code != MISSING_TOOL => {
                self.trail
                    .unseen
                    .push(Unseen::new(subject, format!("it fails on the old side, with `{}`", first.code)));
            }
            _ => self.trail.messages.diagnostics.extend(faults),
        }
    }

    fn add(&mut self, objects: impl IntoIterator<Item = Object>, owner: &Owner, is_from_program: bool) {
        self.members.extend(objects.into_iter().map(|object| Member {
            object,
            owner: owner.clone(),
            is_from_program,
        }));
    }

    fn sources(&self) -> flux::Sources<'_> {
        let index = flux::Index::of(self.members.iter().map(|member| &member.object));
        flux::Sources { checkout: self.checkout, index, home: &self.target.home }
    }

    /// Drops the target's own parts that a deployer has applied too, since the deployer's form is the one that
    /// counts.
    fn drop_taken_over(&mut self, applied: &FileSet) {
        let is_taken = |path: &Path| applied.contains(path);
        self.files.retain(|(path, _)| !is_taken(path));
        self.members.retain(
            |member| !matches!(&member.owner, Owner::File(path) | Owner::Part(path) if is_taken(path)),
        );
    }

    fn finish(mut self) -> Assembly {
        if self.members.iter().any(|member| matches!(member.owner, Owner::Deployer(..))) {
            self.assembly.rendered = None;
        }
        if !self.target.is_program() || self.assembly.rendered.is_none() {
            let warnings = overlap::settle(&mut self.members, &self.assembly.validator);
            self.trail.messages.diagnostics.extend(warnings);
        }
        self.assembly.files = self.files.into_iter().map(|(_, file)| file).collect();
        for member in self.members.into_iter().filter(|member| !matches!(member.owner, Owner::File(_))) {
            if member.is_from_program {
                self.assembly.from_programs.push(self.assembly.made.len());
            }
            self.assembly.made.push(member.object);
        }
        self.assembly
    }
}
