//! Does one job, on any thread.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use ken::{Options, SourceMap};
use ken_host::Host;
use ken_project::{Request, show};
use ken_source::path;
use ken_test::cases::Expects;
use ken_test::{Finding, Verdict};

use crate::case::Recipe;
use crate::folder::{Folder, Reader};
use crate::golden::Golden;
use crate::loaded::Loaded;
use crate::plan::Job;
use crate::subject::Subject;
use crate::{Setup, upbound};

/// What messages call the output of a command.
const OUTPUT: &str = "<output>";

/// What a job found for one entry.
pub struct Done {
    pub entry: usize,
    pub finding: Finding,
    /// What its diagnostics point into, if that is not the run's own map.
    pub sources: Option<Arc<SourceMap>>,
    /// A golden file to write, and its new content.
    pub update: Option<(Golden, String)>,
}

/// One thread's state between jobs.
pub struct Worker<'a> {
    setup: &'a Setup,
    /// The last folder. The tests of a folder come one after another, and share its parsed and checked code.
    last: Option<LoadedFolder>,
}

struct LoadedFolder {
    folder: Arc<Folder>,
    sources: Arc<SourceMap>,
    package: Loaded,
}

impl<'a> Worker<'a> {
    pub fn new(setup: &'a Setup) -> Worker<'a> {
        Worker { setup, last: None }
    }

    /// Gives what `job` found, in the order of its entries.
    pub fn work(&mut self, job: Job) -> Vec<Done> {
        match job {
            Job::Broken { entry, errors } => {
                vec![Done { entry, finding: Finding::error(errors), sources: None, update: None }]
            }
            Job::Test { entry, folder, name } => vec![self.test(folder, entry, &name)],
            Job::Compositions { folder, root, validator, tests } => {
                let host = self.setup.host_of_job(&root);
                let (entries, positions): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
                let findings = upbound::run(&folder.suite.folder, &positions, &validator, self.setup, &host);
                let sources = named_from(self.setup.host.work_dir(), &host);
                let done =
                    |(entry, finding)| Done { entry, finding, sources: Some(sources.clone()), update: None };
                entries.into_iter().zip(findings).map(done).collect()
            }
            Job::Subject { recipe, folder, case, invariants } => {
                self.subject(*recipe, &folder, case, &invariants)
            }
        }
    }

    fn test(&mut self, folder: Arc<Folder>, entry: usize, name: &str) -> Done {
        self.last.take_if(|last| !Arc::ptr_eq(&last.folder, &folder));
        let loaded = self.last.get_or_insert_with(|| {
            let host = self.setup.host_of_job(self.setup.host.work_dir());
            let package = Loaded::new(&folder, self.setup.request.clone(), &host);
            LoadedFolder { folder, sources: host.sources, package }
        });
        let finding = loaded.package.check(name, None);
        Done { entry, finding, sources: Some(Arc::clone(&loaded.sources)), update: None }
    }

    fn subject(
        &self,
        recipe: Recipe,
        folder: &Folder,
        case: Option<(usize, Expects)>,
        invariants: &[(usize, String)],
    ) -> Vec<Done> {
        let host = self.setup.host_of_job(&folder.project);
        let request = match &recipe {
            Recipe::Render(request, _) => request.clone(),
            _ => self.setup.request.clone(),
        };
        let started = Instant::now();
        let subject = Subject::make(recipe, &host);
        let time = started.elapsed();

        let mut findings = Vec::new();
        if !invariants.is_empty() {
            let package = Loaded::new(folder, for_invariants(request, folder, &subject), &host);
            findings = hold(invariants, &package, &subject);
        }
        let sources = named_from(self.setup.host.work_dir(), &host);
        let mut done = Vec::new();
        if let Some((entry, expects)) = case {
            let (finding, update) = self.judge(&expects, folder, subject, &sources);
            done.push(Done {
                entry,
                finding: Finding { time, ..finding },
                sources: Some(sources.clone()),
                update,
            });
        }
        for (entry, finding) in findings {
            done.push(Done { entry, finding, sources: Some(sources.clone()), update: None });
        }
        done
    }

    /// The finding of a case, and the golden file that `--update` is to write for it.
    fn judge(
        &self,
        expects: &Expects,
        folder: &Folder,
        subject: Subject,
        sources: &SourceMap,
    ) -> (Finding, Option<(Golden, String)>) {
        let golden = match expects {
            Expects::Failure(text) => return (subject.refused_with(text, sources), None),
            Expects::Parts(parts) if subject.finding.passed() => {
                return (subject.held_to(parts, OUTPUT, sources), None);
            }
            Expects::Golden(path) if subject.finding.passed() => {
                Golden { folder: folder.project.clone(), path: path.clone() }
            }
            _ => return (subject.finding, None),
        };
        let output = match sources.add(OUTPUT, subject.output.as_str()) {
            Ok(output) => output,
            Err(error) => return (Finding::error([error.into()]), None),
        };
        let reader = Reader { work_dir: self.setup.host.work_dir(), sources, reach: self.setup.host.reach() };
        match golden.compare(&output, subject.objects.as_ref(), reader, self.setup) {
            None => (subject.finding, None),
            Some(_) if self.setup.update => (subject.finding, Some((golden, subject.output))),
            Some(difference) => (Finding { printed: subject.finding.printed, ..difference }, None),
        }
    }
}

/// An invariant's package holds the program too, which needs the arguments that it was rendered with.
fn for_invariants(request: Request, folder: &Folder, subject: &Subject) -> Request {
    let mut options = Options::default();
    options.arguments.clone_from(&subject.arguments);
    options.limits = request.options.limits;
    Request {
        work_dir: folder.project.clone(),
        settings: Vec::new(),
        boundary: Vec::new(),
        options,
        ..request
    }
}

/// The finding of each invariant, with its entry. If the command failed, none of them can run.
fn hold(invariants: &[(usize, String)], package: &Loaded, subject: &Subject) -> Vec<(usize, Finding)> {
    let finding = |name: &str| match &subject.objects {
        Some(objects) => package.check(name, Some(objects)),
        None => Finding { verdict: Verdict::Error, printed: String::new(), ..subject.finding.clone() },
    };
    invariants.iter().map(|(entry, name)| (*entry, finding(name))).collect()
}

/// The source map of a job, with its files named as a user in `work_dir` would name them.
fn named_from(work_dir: &Path, job: &Host) -> Arc<SourceMap> {
    if work_dir == job.work_dir() {
        return Arc::clone(&job.sources);
    }
    Arc::new(job.sources.renamed(|name| {
        let whole = path::join(&job.work_dir().to_string_lossy(), name);
        let whole = Path::new(&whole);
        if whole.is_file() { show(whole, work_dir) } else { name.to_owned() }
    }))
}
