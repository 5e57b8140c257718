//! From the paths on a command line to a list of checks, and the jobs that decide them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::{Diagnostic, Validator};
use ken_host::{Failure, Host, Messages, Outcome};
use ken_project::suites;
use ken_review::contract::Contract;
use ken_source::Span;
use ken_test::cases::{self, Case, Expects};
use ken_test::{Check, Claim, Declared, Role, contract};

use crate::case::{Origin, Recipe, errors_of};
use crate::folder::{Folder, Reader};
use crate::{Setup, upbound};

/// The checks of one run, and the jobs that decide them.
#[derive(Default)]
pub struct Plan {
    /// Every check that the contracts cover, even one that is not to run, since it may hold a guarantee.
    pub(crate) entries: Vec<Entry>,
    /// In the order of their entries.
    pub(crate) jobs: Vec<Job>,
    pub(crate) contracts: BTreeMap<PathBuf, Contract>,
}

/// A check, with the folder of the contract that covers it, and whether it is to run.
pub(crate) struct Entry {
    pub check: Check,
    pub contract: Option<PathBuf>,
    pub is_chosen: bool,
}

/// A piece of work for one thread. Each `entry` is the index of the [`Entry`] that gets the finding.
pub(crate) enum Job {
    Test {
        entry: usize,
        folder: Arc<Folder>,
        name: String,
    },
    /// Makes an output once, for its case and for all invariants.
    Subject {
        recipe: Box<Recipe>,
        folder: Arc<Folder>,
        /// The entry of the case and what it expects, if that is to be judged.
        case: Option<(usize, Expects)>,
        /// The entry and the name of each invariant.
        invariants: Vec<(usize, String)>,
    },
    /// Runs the CompositionTests of a folder, in the project at `root`.
    Compositions {
        folder: Arc<Folder>,
        root: PathBuf,
        validator: Box<Validator>,
        /// The entry of each test that is to run, and its position among the folder's.
        tests: Vec<(usize, usize)>,
    },
    /// A check that is already known not to run.
    Broken {
        entry: usize,
        errors: Vec<Diagnostic>,
    },
}

/// The folders that the user named, each with its named test files, or none if it is meant as a whole.
type Choice = BTreeMap<PathBuf, Option<BTreeSet<PathBuf>>>;

/// Chooses checks by their name and by what they hold.
type Filter<'a> = &'a dyn Fn(&str, &[Claim]) -> bool;

impl Plan {
    /// Finds the checks that `paths` stand for and `filter` takes. `FOLDER/...` includes the folders below.
    pub fn of(paths: &[PathBuf], filter: Filter, setup: &Setup, messages: &mut Messages) -> Outcome<Plan> {
        let work_dir = setup.host.work_dir();
        let reader = Reader { work_dir, sources: &setup.host.sources, reach: setup.host.reach() };
        paths.iter().try_for_each(|path| setup.host.admit(path))?;
        let (mut choice, mut folders) = choose(paths, &setup.host, messages)?;
        let mut plan = Plan::default();
        let homes: BTreeSet<_> = folders.values().filter_map(|folder| folder.contract.clone()).collect();
        for home in homes {
            let is_whole = matches!(choice.get(&home), Some(None));
            for suite in suites(&home, true, work_dir)? {
                let folder = Folder::new(suite, &[work_dir.to_owned(), home.clone()]);
                if folder.contract.as_ref() == Some(&home) {
                    if is_whole {
                        choice.insert(folder.suite.folder.clone(), None);
                    }
                    folders.entry(folder.suite.folder.clone()).or_insert(folder);
                }
            }
            let file = reader.read(&home.join(contract::FILE))?;
            plan.contracts.insert(home, contract::read(&file)?);
        }
        for (path, folder) in folders {
            let files = choice.get(&path);
            Planner { plan: &mut plan, folder: Arc::new(folder), files, filter, reader, setup }
                .add_folder(messages);
        }
        Ok(plan)
    }

    /// Whether there is nothing to run.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether the checks to run are in more than one folder.
    pub fn has_several_suites(&self) -> bool {
        let mut suites = self.entries.iter().filter(|entry| entry.is_chosen).map(|entry| &entry.check.suite);
        suites.next().is_some_and(|first| suites.any(|other| other != first))
    }
}

fn choose(
    paths: &[PathBuf],
    host: &Host,
    messages: &mut Messages,
) -> Outcome<(Choice, BTreeMap<PathBuf, Folder>)> {
    let work_dir = host.work_dir();
    let mut choice = Choice::new();
    let mut found = Vec::new();
    let mut tops = vec![work_dir.to_owned()];
    for path in paths {
        let is_recursive = ken_project::before_dots(path).is_some();
        let is_file = !is_recursive && work_dir.join(path).is_file();
        let file = if is_file { path.file_name() } else { None };
        let top = if is_recursive || is_file { path.parent().unwrap_or(path) } else { path };
        let mut below = suites(top, is_recursive, work_dir)?;
        if !is_file && let Some(first) = below.first() {
            below.extend(upbound::suites_of_project(&first.folder, host, messages)?);
        }
        tops.extend(below.first().map(|suite| suite.folder.clone()));
        for suite in &below {
            let files = choice.entry(suite.folder.clone()).or_insert(Some(BTreeSet::new()));
            match file.map(|name| suite.folder.join(name)) {
                None => *files = None,
                Some(file) if suite.tests.contains(&file) || file.ends_with(cases::FILE) => {
                    if let Some(files) = files {
                        files.insert(file);
                    }
                }
                Some(_) => {
                    let kinds = format!("a folder, a `*_test.k` file or a {}", cases::FILE);
                    return Err(Failure::Usage(format!("{} holds no tests: name {kinds}", path.display())));
                }
            }
        }
        found.extend(below);
    }
    Ok((choice, found.into_iter().map(|suite| (suite.folder.clone(), Folder::new(suite, &tops))).collect()))
}

struct Planner<'a> {
    plan: &'a mut Plan,
    folder: Arc<Folder>,
    /// What of this folder was named, if any of it was.
    files: Option<&'a Option<BTreeSet<PathBuf>>>,
    filter: Filter<'a>,
    reader: Reader<'a>,
    setup: &'a Setup,
}

impl Planner<'_> {
    fn add_folder(&mut self, messages: &mut Messages) {
        let folder = Arc::clone(&self.folder);
        if matches!(self.files, Some(None))
            && let Err(failure) = self.add_composition_tests(messages)
        {
            self.add_broken(&folder.suite.folder, errors_of(failure, Span::NONE));
        }
        let mut invariants = Vec::new();
        for file in &folder.suite.tests {
            let declared = match self.reader.read(file).and_then(|source| ken_test::declared(&source)) {
                Ok(declared) => declared,
                Err(errors) => {
                    self.add_broken(file, errors);
                    continue;
                }
            };
            for lambda in declared {
                if lambda.role == Role::Invariant {
                    invariants.push((file.as_path(), lambda));
                } else if let Some(entry) = self.add(file, lambda.name.clone(), lambda.span, &lambda.claims) {
                    self.plan.jobs.push(Job::Test { entry, folder: Arc::clone(&folder), name: lambda.name });
                }
            }
        }
        let is_project = folder.project == folder.suite.folder;
        if !is_project && invariants.is_empty() {
            return;
        }
        let file = folder.project.join(cases::FILE);
        let cases = match self.reader.cases(&folder.project) {
            Ok(cases) => cases,
            Err(errors) => return self.add_broken(&file, errors),
        };
        match &self.setup.reported {
            Some((project, request)) if *project == folder.project => {
                self.add_subject(Origin::Report(request), None, &invariants, messages);
            }
            _ if cases.iter().any(Case::gives_objects) => {}
            _ => {
                let entry = if is_project { self.add_policy_check(&file) } else { None };
                self.add_subject(Origin::Project, entry, &invariants, messages);
            }
        }
        for case in &cases {
            let name = format!("case[{}]", case.name);
            let entry = if is_project { self.add(&file, name, case.span, &case.claims) } else { None };
            let applying = if case.gives_objects() { &invariants[..] } else { &[] };
            self.add_subject(Origin::Case(case), entry, applying, messages);
        }
    }

    /// Adds the folder's CompositionTests. Only a run of its program shows which there are.
    fn add_composition_tests(&mut self, messages: &mut Messages) -> Outcome {
        let folder = Arc::clone(&self.folder);
        let host = &self.setup.host;
        let Some(root) = upbound::root_of(&folder.suite, host)? else { return Ok(()) };
        let validator = Box::new(host.validator(&self.setup.inherited.schemas, &mut messages.diagnostics)?);
        let mut tests = Vec::new();
        for (position, test) in upbound::tests_in(&folder.suite.folder, self.setup, host)?.iter().enumerate()
        {
            let entry = self.add(&folder.suite.folder, test.identity().name.to_owned(), test.place(), &[]);
            tests.extend(entry.map(|entry| (entry, position)));
        }
        if !tests.is_empty() {
            self.plan.jobs.push(Job::Compositions { folder, root, validator, tests });
        }
        Ok(())
    }

    /// Adds a check of the run's policies. Without a case that renders a project, its objects would never meet them.
    fn add_policy_check(&mut self, file: &Path) -> Option<usize> {
        let has_program =
            !self.folder.suite.program.is_empty() || self.folder.project.join("kcl.yaml").exists();
        if self.setup.request.policies.is_empty() || self.setup.reported.is_some() || !has_program {
            return None;
        }
        self.add(file, "policies".to_owned(), Span::NONE, &[])
    }

    /// Adds the job that makes one output, if its case, at the entry `own`, or any of the invariants is to run.
    fn add_subject(
        &mut self,
        origin: Origin,
        own: Option<usize>,
        all: &[(&Path, Declared)],
        messages: &mut Messages,
    ) {
        let (case, suffix) = match origin {
            Origin::Case(case) => (Some(case), format!("[{}]", case.name)),
            Origin::Project => (None, String::new()),
            Origin::Report(_) => (None, "[this report]".to_owned()),
        };
        let add = |(file, lambda): &(&Path, Declared)| {
            let index = self.add(file, lambda.name.clone() + &suffix, lambda.span, &lambda.claims)?;
            Some((index, lambda.name.clone()))
        };
        let invariants: Vec<_> = all.iter().filter_map(add).collect();
        let indices: Vec<_> = own.into_iter().chain(invariants.iter().map(|(index, _)| *index)).collect();
        if indices.is_empty() {
            return;
        }
        let folder = Arc::clone(&self.folder);
        match Recipe::new(origin, &folder.project, self.setup, messages) {
            Ok(mut recipe) => {
                // A library among the folders has no objects, and so breaks no policy.
                if let (Origin::Project, Recipe::Render(request, _)) = (origin, &mut recipe) {
                    request.options.allow_empty |= invariants.is_empty();
                }
                let case =
                    own.map(|entry| (entry, case.map_or(Expects::Success, |case| case.expects.clone())));
                self.plan.jobs.push(Job::Subject { recipe: Box::new(recipe), folder, case, invariants });
            }
            Err(errors) => self
                .plan
                .jobs
                .extend(indices.into_iter().map(|entry| Job::Broken { entry, errors: errors.clone() })),
        }
    }

    /// Adds a failing check for an unreadable file. It could hide any test, so no filter leaves it out.
    fn add_broken(&mut self, file: &Path, errors: Vec<Diagnostic>) {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let span = errors.first().map_or(Span::NONE, Diagnostic::span);
        let is_chosen = self.files.is_some();
        let contract = self.folder.contract.as_ref().and_then(|home| self.plan.contracts.get(home));
        let promises =
            contract.into_iter().flat_map(Contract::promises).filter(|promise| !promise.id.is_empty());
        let claims: Vec<_> = promises.map(|promise| Claim { id: promise.id.clone(), span }).collect();
        let entry = self.push(name, span, &claims, is_chosen);
        if is_chosen {
            self.plan.jobs.push(Job::Broken { entry, errors });
        }
    }

    /// Adds a check, and gives its index if it is to run.
    fn add(&mut self, file: &Path, name: String, span: Span, claims: &[Claim]) -> Option<usize> {
        let is_named =
            self.files.is_some_and(|files| files.as_ref().is_none_or(|files| files.contains(file)));
        let is_chosen = is_named && (self.filter)(&name, claims);
        let entry = self.push(name, span, claims, is_chosen);
        is_chosen.then_some(entry)
    }

    fn push(&mut self, name: String, span: Span, claims: &[Claim], is_chosen: bool) -> usize {
        let suite = self.reader.name(&self.folder.suite.folder);
        let check = Check { suite, name, span, claims: claims.to_vec(), finding: None };
        self.plan.entries.push(Entry { check, contract: self.folder.contract.clone(), is_chosen });
        self.plan.entries.len() - 1
    }
}
