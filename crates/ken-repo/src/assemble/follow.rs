//! Follows Flux Kustomizations, KCLRuns and KCLArtifacts to their folders, wave after wave, as their controllers would.

use std::path::PathBuf;

use ken::Diagnostic;
use ken_object::json::text;
use ken_object::{Object, sops};
use ken_project::reads::FileSet;

use super::{Assembler, Owner};
use crate::codes::BAD_KUSTOMIZATION;
use crate::flux::variables::Variables;
use crate::flux::{self, Deployer, Elsewhere, Index, Key, kustomization, run};
use crate::kustomize::Plan;

/// The limit on nested Kustomizations. No real cluster comes near it.
const DEEPEST: usize = 12;
const OTHER_REVISION: &str = "it now selects other content, and ken has followed the work tree";
const ENCRYPTED_VARIABLES: &str = "it holds variables, and their values are encrypted";

/// A deployer that is about to be followed.
struct Step {
    deployer: Object,
    /// The owner of the objects that the deployer brings in.
    owner: Owner,
    way: Way,
}

enum Way {
    Build(Plan),
    Render(Box<run::RunProgram>),
    /// The deployer applies only what a KCLArtifact renders, which is followed separately.
    Published,
    /// The deployer cannot be followed, for this reason.
    Closed(String),
    Faulty(Box<Diagnostic>),
}

impl Assembler<'_> {
    pub(super) fn follow_deployers(&mut self) {
        loop {
            let wave = self.next_wave();
            if wave.is_empty() {
                return;
            }
            self.follow(wave);
        }
    }

    /// The deployers to follow next. A deployer waits while another may still bring in its source or its variables.
    fn next_wave(&self) -> Vec<Step> {
        let insight = &self.assembly.insight;
        let mut seen = std::collections::HashSet::new();
        let mut is_new = |key: Key| {
            !insight.opened.contains(&key) && !insight.unopened.contains_key(&key) && seen.insert(key)
        };
        let members = self.members.iter();
        let mut waiting: Vec<_> = members
            .filter(|member| Deployer::has_path(&member.object) && is_new(Key::of(&member.object)))
            .collect();
        if waiting.is_empty() {
            return Vec::new();
        }
        let sources = self.sources();
        let is_ready = |deployer: &Object| {
            sources.is_settled(&flux::source_of(deployer))
                && flux::inputs_of(deployer).iter().all(|key| sources.index.find(key).is_some())
        };
        if waiting.iter().any(|member| is_ready(&member.object)) {
            waiting.retain(|member| is_ready(&member.object));
        }
        let steps =
            waiting.iter().map(|member| (self.step(&member.object, &member.owner, &sources), &member.owner));

        // A deployer that applies its own file may patch the others in that file, so it goes first.
        let applies_itself = |(step, owner): &(Step, &Owner)| match (&step.way, owner) {
            (Way::Build(plan), Owner::File(own) | Owner::Part(own)) => {
                own.canonicalize().is_ok_and(|own| plan.real_files().any(|file| *file == own))
            }
            _ => false,
        };
        let (first, others): (Vec<_>, Vec<_>) = steps.partition(applies_itself);
        (if first.is_empty() { others } else { first }).into_iter().map(|(step, _)| step).collect()
    }

    fn step(&self, deployer: &Object, owner: &Owner, sources: &flux::Sources) -> Step {
        let spec = &deployer.data["spec"];
        let path = text(&spec["path"]);
        let mut chain: Vec<PathBuf> = match owner {
            Owner::Deployer(_, chain) => chain.clone(),
            _ => Vec::new(),
        };
        let is_unknown = deployer
            .unchecked
            .iter()
            .any(|unknown| ["spec.path", "spec.sourceRef.name"].contains(&unknown.path.to_string().as_str()));
        let source = flux::source_of(deployer);
        let is_kustomization = Deployer::of(deployer) == Some(Deployer::Kustomization);
        let way = match sources.artifact(&source, path) {
            _ if is_unknown => Way::Closed("its path holds a variable whose value is not known".to_owned()),
            _ if is_kustomization && sources.publisher_of(&source).is_some() => {
                let closed = |field| format!("ken has the objects of its KCLArtifact without its `{field}`");
                kustomization::altering_field(spec).map(closed).map_or(Way::Published, Way::Closed)
            }
            Err(Elsewhere::Because(reason)) => Way::Closed(reason),
            Err(Elsewhere::NoSuchPath) => {
                let message = format!("{}: its source has no {path}", deployer.identity().title());
                Way::Faulty(
                    Diagnostic::error(BAD_KUSTOMIZATION, message)
                        .at(deployer.place_of(&["spec", "path"].into()), "")
                        .into(),
                )
            }
            // A deployer that applies its own folder with a name prefix would make new deployers for ever.
            Ok(artifact)
                if artifact.is_on_disk() && chain.contains(&artifact.path_of(path))
                    || chain.len() > DEEPEST =>
            {
                Way::Closed("it leads back to a folder that it comes from".to_owned())
            }
            Ok(artifact) => {
                chain.push(artifact.path_of(path));
                if is_kustomization {
                    Way::Build(kustomization::plan(spec, &artifact, self.checkout))
                } else {
                    match run::program(&deployer.data, &artifact, &sources.index) {
                        Ok(program) => Way::Render(program.into()),
                        Err(reason) => Way::Closed(reason),
                    }
                }
            }
        };
        Step { deployer: deployer.clone(), owner: Owner::Deployer(Key::of(deployer), chain), way }
    }

    fn follow(&mut self, wave: Vec<Step>) {
        let sources = self.sources();
        let followed = wave.iter().filter(|step| !matches!(step.way, Way::Closed(_)));
        let relied_on: Vec<_> =
            followed.flat_map(|step| sources.objects_of(&flux::source_of(&step.deployer))).collect();
        self.assembly.insight.relied_on.extend(relied_on.into_iter().map(|source| (source, OTHER_REVISION)));

        let mut applied = FileSet::default();
        let mut kustomizations = Vec::new();
        let mut plans = Vec::new();
        for Step { deployer, owner, way } in wave {
            let key = Key::of(&deployer);
            match way {
                Way::Closed(reason) => {
                    self.assembly.insight.unopened.insert(key, reason);
                    continue;
                }
                Way::Published => {}
                Way::Faulty(fault) => self.fail(&key.to_string(), vec![*fault]),
                Way::Render(program) => match self.run_objects(&deployer, *program, &mut applied) {
                    Ok(objects) => self.add(objects, &owner, true),
                    Err(failure) => self.fail(&key.to_string(), failure.into_diagnostics()),
                },
                Way::Build(plan) => {
                    plan.real_files().for_each(|file| applied.insert(file));
                    plans.push(plan);
                    kustomizations.push((deployer, owner));
                }
            }
            self.assembly.insight.opened.insert(key);
        }
        self.add_builds(kustomizations, plans);
        self.drop_taken_over(&applied);
        self.trail.reads.add_all(&applied);
        self.trail.applied.add_all(&applied);
    }

    fn add_builds(&mut self, kustomizations: Vec<(Object, Owner)>, plans: Vec<Plan>) {
        let builds = self.build_all(plans);
        let mut built = Vec::new();
        for ((deployer, owner), build) in kustomizations.into_iter().zip(&builds) {
            match build.as_ref().map(|build| (build, kustomization::documents(build))) {
                Some((build, Ok(documents))) => built.push((deployer, owner, build, documents)),
                Some((build, Err(fault))) => self.fail(&build.plan.name, vec![*fault]),
                None => {}
            }
        }
        // Variables may come from this very wave, and even from a Kustomization's own build.
        let documents = built.iter().flat_map(|(.., documents)| documents);
        let inputs = documents.filter(|(_, data)| data["kind"] == "ConfigMap" || data["kind"] == "Secret");
        let inputs: Vec<_> = inputs.map(|(_, data)| Object::without_origins(data.clone())).collect();
        let index = Index::of(self.members.iter().map(|member| &member.object).chain(&inputs));
        let variables: Vec<_> = built.iter().map(|(deployer, ..)| Variables::of(deployer, &index)).collect();

        for ((deployer, owner, build, documents), variables) in built.into_iter().zip(variables) {
            let mut faults = Vec::new();
            let objects = kustomization::objects(
                &deployer,
                (build, &documents),
                &variables,
                self.checkout,
                &mut faults,
            );
            if objects.iter().any(|object| !object.unchecked.is_empty()) {
                let encrypted = variables.secrets.iter().filter(|secret| sops::is_encrypted(&secret.data));
                self.assembly
                    .insight
                    .relied_on
                    .extend(encrypted.map(|secret| (Key::of(secret), ENCRYPTED_VARIABLES)));
            }
            self.assembly.secret_inputs.extend(variables.secrets);
            self.add(objects, &owner, false);
            self.fail(&build.plan.name, faults);
        }
    }
}
