//! Finds and runs the CompositionTests of an Upbound project. Each folder of its `tests` is a program that gives some.

use std::path::{Path, PathBuf};
use std::time::Instant;

use ken::{Diagnostic, Format, Object, Rules, Span, Validator};
use ken_compose::{Composer, ContextPart, Extras, Form, Inputs, Project, Purpose, Validation};
use ken_host::{Host, Invocation, Messages, Outcome};
use ken_object::json::{entries, list, name, namespace, path, set, text};
use ken_project::{Request, Suite, read_regular, show, suites};
use ken_test::Finding;
use ken_test::upbound::{self, INLINE_FIELDS, Input, PATH_FIELDS};

use crate::Setup;
use crate::case::errors_of;

/// The test folders of the project whose root is `folder`. `messages` tells which of them ken does not run.
pub fn suites_of_project(folder: &Path, host: &Host, messages: &mut Messages) -> Outcome<Vec<Suite>> {
    let project = if Project::file_in(folder).is_some() { project_around(folder, host)? } else { None };
    let Some(project) = project.filter(|project| project.tests.is_dir()) else { return Ok(Vec::new()) };
    let is_direct = |suite: &Suite| suite.folder.parent() == Some(&project.tests);
    let found: Vec<_> =
        suites(&project.tests, true, host.work_dir())?.into_iter().filter(is_direct).collect();
    for other in found.iter().filter(|suite| suite.tests.is_empty() && !mentions_tests(suite)) {
        let name = show(&other.folder, host.work_dir());
        messages.notes.push(format!("{name} is not run: it has no CompositionTest or OperationTest in KCL"));
    }
    Ok(found)
}

/// The root of the project that `suite` holds tests of.
pub fn root_of(suite: &Suite, host: &Host) -> Outcome<Option<PathBuf>> {
    if !suite.folder.ancestors().any(|folder| Project::file_in(folder).is_some()) || !mentions_tests(suite) {
        return Ok(None);
    }
    let project = project_around(&suite.folder, host)?;
    Ok(project.filter(|project| suite.folder.starts_with(&project.tests)).map(|project| project.root))
}

fn project_around(folder: &Path, host: &Host) -> Outcome<Option<Project>> {
    Ok(Project::around(folder, &host.reach().boundary_of(folder), host.work_dir(), &host.sources)?)
}

/// Whether the folder has tests that ken runs. E2ETests may read the clock and the environment, and do not compile.
fn mentions_tests(suite: &Suite) -> bool {
    let mentions =
        |content: Vec<u8>| upbound::KINDS.iter().any(|kind| String::from_utf8_lossy(&content).contains(kind));
    suite.program.iter().any(|file| read_regular(file, true).map_or(true, mentions))
}

/// Runs the program in `folder`, and gives the tests in its output.
pub fn tests_in(folder: &Path, setup: &Setup, host: &Host) -> Outcome<Vec<Object>> {
    let request = Request {
        work_dir: host.work_dir().to_owned(),
        entries: vec![folder.to_owned()],
        policies: Vec::new(),
        ..setup.request.clone()
    };
    let (report, objects) =
        crate::open(host, &request, Validator::default())?.render_for_review(Rules::Compared);
    let objects = objects.ok_or(report.diagnostics)?;
    Ok(objects.items.into_iter().filter(upbound::is_test).collect())
}

/// The finding of each test in `folder` that is at one of the `positions`. `host` is in the project's root.
pub fn run(
    folder: &Path,
    positions: &[usize],
    validator: &Validator,
    setup: &Setup,
    host: &Host,
) -> Vec<Finding> {
    let tests = match tests_in(folder, setup, host) {
        Ok(tests) => tests,
        Err(failure) => return vec![Finding::error(errors_of(failure, Span::NONE)); positions.len()],
    };
    let finding = |position: &usize| {
        let started = Instant::now();
        let Some(test) = tests.get(*position) else {
            let message = "the test is gone: its program changed during the run";
            return Finding::error([Diagnostic::error(ken_test::codes::BAD_CASE, message)]);
        };
        let finding = judge(test, validator.clone(), setup, host);
        let finding = finding.unwrap_or_else(|failure| Finding::error(errors_of(failure, test.place())));
        Finding { time: started.elapsed(), ..finding }
    };
    positions.iter().map(finding).collect()
}

fn judge(test: &Object, validator: Validator, setup: &Setup, host: &Host) -> Outcome<Finding> {
    let faults = upbound::faults(test);
    if !faults.is_empty() {
        return Err(faults.into());
    }
    let (inputs, invocation) = named_files(test, setup, host)?;
    let composer = Composer::new(host, &inputs, &invocation)?;
    let validation =
        if test.data["spec"]["validate"] == false { Validation::Warn } else { Validation::Refuse };
    let mut request = composer.request(&invocation.entries, None, validation)?;
    add_inline_objects(test, &mut request, host)?;
    let extras = Extras { results: true, context: true, full_composite: true };
    let form = Form { format: Format::Json, extras, annotate: false };
    let (report, _) = composer.review(&request, validator, Purpose::Output(form))?;
    let mut diagnostics = report.diagnostics;
    let Some(output) = report.output else {
        return Ok(Finding { printed: report.printed, ..Finding::failed(diagnostics) });
    };
    let output: serde_json::Value = serde_json::from_str(&output).unwrap_or_default();
    let mut rendered: Vec<_> = list(&output["items"]).iter().cloned().map(Object::without_origins).collect();
    restore_namespace(&mut rendered, &request);
    diagnostics.extend(upbound::unmet_assertions(test, &rendered));
    let finding = if diagnostics.iter().any(Diagnostic::is_error) {
        Finding::failed(diagnostics)
    } else {
        Finding { diagnostics, ..Finding::default() }
    };
    Ok(Finding { printed: report.printed, ..finding })
}

/// The API server drops the namespace of a cluster-wide XR. `up` does not, so tests assert it as it was written.
fn restore_namespace(rendered: &mut [Object], request: &ken_compose::ComposeRequest) {
    let Some(composite) = rendered.first_mut() else { return };
    let mut given =
        request.composites.iter().flat_map(|file| ken_object::read::objects(file).unwrap_or_default());
    let written =
        given.find(|object| object.kind() == composite.kind() && name(&object.data) == name(&composite.data));
    if let Some(written) = written.filter(|written| !namespace(&written.data).is_empty()) {
        set(&mut composite.data, &["metadata", "namespace"], namespace(&written.data));
    }
}

/// The files that `test` names. A test is one of the project's files, so they must be in the checkout.
fn named_files(test: &Object, setup: &Setup, host: &Host) -> Outcome<(Inputs, Invocation)> {
    let boundary = host.reach().boundary_of(host.work_dir());
    let mut inputs = Inputs::default();
    let mut invocation = setup.inherited.clone();
    for (key, input) in PATH_FIELDS {
        let file = Path::new(text(&test.data["spec"][key]).trim_start_matches('/'));
        if file.as_os_str().is_empty() {
            continue;
        }
        boundary.admit_path(file, host.work_dir(), test.place_of(&path(["spec", key])))?;
        let files = match input {
            Input::Subject => &mut inputs.composites,
            Input::Composition => &mut invocation.entries,
            Input::Definition => &mut inputs.definitions,
            Input::Observed => &mut inputs.observed,
            Input::Required => &mut inputs.required,
            Input::Credentials => &mut inputs.credentials,
        };
        // A file that is called `-` is not standard input.
        files.push(Path::new(".").join(file));
    }
    Ok((inputs, invocation))
}

fn add_inline_objects(test: &Object, request: &mut ken_compose::ComposeRequest, host: &Host) -> Outcome {
    let spec = &test.data["spec"];
    let file_of = |key: &str, documents| {
        host.sources.add(format!("<{key} of {}>", test.identity().name), ken_yaml::write::stream(documents))
    };
    for (key, input) in INLINE_FIELDS {
        let objects = if spec[key].is_object() { std::slice::from_ref(&spec[key]) } else { list(&spec[key]) };
        if objects.is_empty() {
            continue;
        }
        let file = file_of(key, objects)?;
        match input {
            Input::Subject => request.composites.push(file),
            Input::Composition => request.compositions.push((file, host.work_dir().to_owned())),
            Input::Definition => request.definitions.push(file),
            Input::Observed => request.observed.push(file),
            Input::Required => request.required.push(file),
            Input::Credentials => request.credentials.push(file),
        }
    }
    for (key, value) in entries(&spec["context"]) {
        request.context.push(ContextPart {
            key: Some(key.clone()),
            text: file_of("context", std::slice::from_ref(value))?,
        });
    }
    Ok(())
}
