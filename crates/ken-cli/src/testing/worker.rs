//! Does one job, on any thread.

use std::sync::Arc;
use std::time::Instant;

use ken::{Diagnostic, Options, SourceMap};
use ken_project::Request;
use ken_source::path;
use ken_test::cases::{Case, Expects};
use ken_test::{Finding, Package, Verdict, golden};

use super::case::Recipe;
use super::folder::{Folder, Reader};
use super::golden::Golden;
use super::plan::Job;
use super::subject::Subject;
use super::{Setup, places};

/// What a job found for one entry.
pub struct Done {
    pub entry: usize,
    pub finding: Finding,
    /// What its diagnostics point into, if that is not the console's map.
    pub sources: Option<Arc<SourceMap>>,
    /// A golden file to write, and its new content.
    pub update: Option<(Golden, String)>,
}

type Loaded = Result<Package, Vec<Diagnostic>>;

pub struct Worker<'a> {
    setup: &'a Setup,
    /// The tests of a folder come one after another, and share its parsed and checked code.
    last: Option<(Arc<Folder>, Arc<SourceMap>, Loaded)>,
}

impl<'a> Worker<'a> {
    pub fn new(setup: &'a Setup) -> Worker<'a> {
        Worker { setup, last: None }
    }

    pub fn work(&mut self, job: Job) -> Vec<Done> {
        match job {
            Job::Broken(entry, errors) => {
                vec![Done { entry, finding: Finding::error(errors), sources: None, update: None }]
            }
            Job::Test(folder, entry, name) => vec![self.test(folder, entry, &name)],
            Job::Subject { recipe, folder, case, invariants } => {
                self.subject(*recipe, &folder, case, invariants)
            }
        }
    }

    fn test(&mut self, folder: Arc<Folder>, entry: usize, name: &str) -> Done {
        self.last.take_if(|(last, ..)| !Arc::ptr_eq(last, &folder));
        let (_, sources, package) = self.last.get_or_insert_with(|| {
            let sources = Arc::default();
            let package = load(&folder, self.setup.request.clone(), &sources);
            (folder, sources, package)
        });
        let finding = timed(|| within(package, |package| package.test(name)));
        Done { entry, finding, sources: Some(Arc::clone(sources)), update: None }
    }

    fn subject(
        &self,
        recipe: Recipe,
        folder: &Folder,
        case: Option<(usize, Case)>,
        invariants: Vec<(usize, String)>,
    ) -> Vec<Done> {
        let (started, sources) = (Instant::now(), Arc::default());
        let mut request = match &recipe {
            Recipe::Render(request, _) => request.clone(),
            _ => self.setup.request.clone(),
        };
        let subject = Subject::make(recipe, &sources);
        let time = started.elapsed();

        // An invariant's package holds the program too, which needs the arguments that it was rendered with.
        let mut options = Options::default();
        (options.arguments, options.limits) = (subject.options.arguments.clone(), request.options.limits);
        request = Request {
            work_dir: folder.project.clone(),
            settings: Vec::new(),
            boundary: Vec::new(),
            options,
            ..request
        };
        let package = (!invariants.is_empty()).then(|| load(folder, request, &sources));
        let mut findings =
            package.map_or_else(Vec::new, |package| hold(&invariants, &package, &subject, &sources));

        let sources = places::seen_from(&self.setup.request.work_dir, &folder.project, &sources);
        let mut update = None;
        if let Some((entry, case)) = case {
            let finding = self.judge(&case, folder, subject, &sources, &mut update);
            findings.insert(0, (entry, Finding { time, ..finding }));
        }
        let done =
            |(entry, finding)| Done { entry, finding, sources: Some(sources.clone()), update: update.take() };
        findings.into_iter().map(done).collect()
    }

    fn judge(
        &self,
        case: &Case,
        folder: &Folder,
        subject: Subject,
        sources: &SourceMap,
        update: &mut Option<(Golden, String)>,
    ) -> Finding {
        let golden = match &case.expects {
            Expects::Failure(text) => return subject.refused_with(text, sources),
            Expects::Golden(path) if subject.finding.passed() => {
                Golden { folder: folder.project.clone(), path: path.clone() }
            }
            _ => return subject.finding,
        };
        let reader = Reader { work_dir: &self.setup.request.work_dir, sources };
        let difference = match sources.add("<output>", subject.output.as_str()) {
            Ok(output) => golden.compare(&output, subject.objects.as_ref(), reader, self.setup),
            Err(error) => return Finding::error([error.into()]),
        };
        match difference {
            Some(difference) if !self.setup.update => {
                Finding { printed: subject.finding.printed, ..difference }
            }
            _ => {
                *update = difference.map(|_| (golden, subject.output));
                subject.finding
            }
        }
    }
}

fn hold(
    invariants: &[(usize, String)],
    package: &Loaded,
    subject: &Subject,
    sources: &SourceMap,
) -> Vec<(usize, Finding)> {
    let read =
        || golden::objects(&sources.add("<output>", subject.output.as_str()).map_err(Diagnostic::from)?);
    let read = subject.objects.is_none().then(read).transpose();
    let finding = |name: &str| match read.as_ref().map(|read| read.as_ref().or(subject.objects.as_ref())) {
        Err(error) => Finding::error([(**error).clone()]),
        Ok(Some(objects)) if subject.finding.passed() => {
            timed(|| within(package, |package| package.invariant(name, &objects.items)))
        }
        Ok(_) => Finding { verdict: Verdict::Error, printed: String::new(), ..subject.finding.clone() },
    };
    invariants.iter().map(|(entry, name)| (*entry, finding(name))).collect()
}

/// As in `kcl test`, a folder's files are the program whatever kcl.mod and kcl.yaml name, and it reads files
/// from that folder.
fn load(folder: &Folder, request: Request, sources: &Arc<SourceMap>) -> Loaded {
    let request = Request { entries: folder.entries(), only_named_settings: true, ..request };
    let mut opened = super::open(&request, sources).map_err(|error| vec![*error])?;
    let project = &mut opened.input.project;
    if let Some(first) = project.entries.first() {
        project.work_dir = path::parent(first).to_owned();
    }
    Package::load(&opened.input, &opened.options)
}

fn within(package: &Loaded, work: impl FnOnce(&Package) -> Finding) -> Finding {
    package.as_ref().map_or_else(|errors| Finding::error(errors.clone()), work)
}

fn timed(work: impl FnOnce() -> Finding) -> Finding {
    let started = Instant::now();
    let finding = work();
    Finding { time: started.elapsed(), ..finding }
}
