//! Runs the cases in `tests/language`. The README there gives their format.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::{env, fs};

use ken::diagnostics::{self, Style};
use ken::{Dependency, Format, Input, Options, Report};
use ken_eval::trace::Depth;
use ken_eval::{Meter, Outcome, Settings, output};
use ken_source::{MemoryFiles, path};
use ken_types::Program;

use crate::{files_below, repository};

#[derive(Default)]
struct Case {
    name: String,
    line: usize,
    args: String,
    files: Vec<(String, String)>,
    /// The case as it was written, before its expectations and from them on.
    given: String,
    expected: String,
}

#[test]
fn language_cases() {
    let bless = env::var_os("BLESS").is_some();
    let filter = env::var("CASES").unwrap_or_default();
    let folder = repository().join("tests/language");
    let mut count = 0;
    let mut failures = Vec::new();
    for file in files_below(&folder, "cases") {
        let topic = file.strip_prefix(&folder).unwrap();
        let text = fs::read_to_string(&file).unwrap();
        let (preamble, mut cases) = parse(&text);
        let mut names = BTreeSet::new();
        let mut changed = false;
        for case in &mut cases {
            let name = format!("{}/{}", topic.with_extension("").display(), case.name);
            assert!(names.insert(name.clone()), "two cases are named {name}");
            if !name.contains(&filter) {
                continue;
            }
            count += 1;
            let heading = format!("{name} (tests/language/{}:{})", topic.display(), case.line);
            match catch_unwind(AssertUnwindSafe(|| outcome(case))) {
                Err(_) => failures.push(format!("{heading} panicked")),
                Ok(actual) if actual.trim_end() == case.expected.trim_end() => {}
                Ok(actual) if bless => (case.expected, changed) = (actual, true),
                Ok(actual) => failures.push(format!("{heading}\n{}", difference(&case.expected, &actual))),
            }
        }
        if changed {
            let write = |case: &Case| format!("{}\n{}\n", case.given.trim_end(), case.expected.trim_end());
            fs::write(&file, preamble + &cases.iter().map(write).collect::<Vec<_>>().join("\n")).unwrap();
        }
    }
    assert!(count > 0, "no case matches `{filter}`");
    assert!(failures.is_empty(), "\n{}\n{} of {count} cases failed", failures.join("\n"), failures.len());
}

fn parse(text: &str) -> (String, Vec<Case>) {
    let mut preamble = String::new();
    let mut cases = Vec::<Case>::new();
    for (index, line) in text.lines().enumerate() {
        if let Some(name) = line.strip_prefix("=== ") {
            let files = vec![("main.k".to_owned(), String::new())];
            let given = format!("{line}\n");
            cases.push(Case { name: name.to_owned(), line: index + 1, files, given, ..Case::default() });
            continue;
        }
        let Some(case) = cases.last_mut() else {
            writeln!(preamble, "{line}").unwrap();
            continue;
        };
        if !case.expected.is_empty() || ["--- output", "--- printed", "--- messages"].contains(&line) {
            writeln!(case.expected, "{line}").unwrap();
            continue;
        }
        writeln!(case.given, "{line}").unwrap();
        if let Some(args) = line.strip_prefix("--- args ") {
            args.clone_into(&mut case.args);
        } else if let Some(name) = line.strip_prefix("--- file ") {
            case.files.push((name.to_owned(), String::new()));
        } else if !line.starts_with("--- differs ") {
            writeln!(case.files.last_mut().unwrap().1, "{line}").unwrap();
        }
    }
    (preamble, cases)
}

/// What ken makes of a case, written as its expectations are.
fn outcome(case: &Case) -> String {
    let (command, input, options) = prepare(case);
    let report = command(&input, &options);
    if !case.args.split(' ').any(|word| ["render", "check"].contains(&word)) {
        assert_compiled_agrees(case, &report);
    }
    let messages = diagnostics::text(&report.diagnostics, &input.sources, Style::default());
    let messages = messages.replace(&format!(" {}/", Input::ROOT), " ");
    let mut text = String::new();
    let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());
    let sections = [
        ("output", report.output),
        ("printed", unless_empty(report.printed)),
        ("messages", unless_empty(messages)),
    ];
    for (name, body) in sections {
        if let Some(body) = body {
            let end = if body.is_empty() || body.ends_with('\n') { "" } else { "\n" };
            write!(text, "--- {name}\n{body}{end}").unwrap();
        }
    }
    text
}

/// A compiled program gives the same on its first evaluation, and on one that finds the code lowered.
fn assert_compiled_agrees(case: &Case, expected: &Report) {
    let (_, input, options) = prepare(case);
    match ken::Compiled::new(&input, &options.overrides) {
        Err(errors) => assert_eq!(errors, expected.diagnostics),
        // Nothing is kept after a failure, and some take long to fail.
        Ok(_) if expected.output.is_none() => {}
        Ok(compiled) => {
            for _ in 0..2 {
                assert_eq!(format!("{:?}", compiled.run(&options)), format!("{expected:?}"));
            }
            assert_traced_agrees(compiled.program(), &options);
        }
    }
}

/// A traced run takes other ways through the evaluator. Its origins are true only if it gives the same values.
fn assert_traced_agrees(program: &Program, options: &Options) {
    let mut settings = Settings {
        arguments: options.arguments.clone(),
        strict_range_check: options.strict_range_check,
        debug: options.debug,
        ..Settings::default()
    };
    // The cases that show how work grows would take long, and show nothing new here.
    settings.limits.steps = 200_000;
    let text = |outcome: &Outcome| {
        let meter = &mut Meter::new(settings.limits);
        ken_source::with_large_stack(|| {
            output::print(outcome, &options.output(), output::Format::Yaml, meter)
        })
        .ok()
    };
    let Ok(plain) = ken_eval::evaluate(program, &settings).result else { return };
    let expected = text(&plain);
    for depth in [Depth::Places, Depth::History] {
        match ken_eval::evaluate_traced(program, &settings, depth) {
            Ok((outcome, trace)) => {
                assert_eq!(text(&outcome), expected);
                assert!(trace.provenance.is_well_formed());
            }
            Err(error) => assert_eq!(error.code, ken_eval::codes::BUDGET_EXCEEDED, "{}", error.message),
        }
    }
}

type Command = fn(&Input, &Options) -> Report;

fn check(input: &Input, _: &Options) -> Report {
    let mut report = Report::default();
    report.diagnostics = ken::check(input);
    report.output =
        Some(String::new()).filter(|_| !report.diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
    report
}

fn prepare(case: &Case) -> (Command, Input, Options) {
    let mounted = |name: &str| path::join(Input::ROOT, name);
    let mut input = Input::from_memory::<&str, &str>([], &[]);
    let files = case.files.iter().map(|(name, text)| (mounted(name), format!("{}\n", text.trim_end())));
    input.files = Rc::new(files.collect::<MemoryFiles>());

    let (mut command, mut options): (Command, _) = (ken::run, Options::default());
    let mut words = shlex::split(&case.args).unwrap().into_iter();
    while let Some(word) = words.next() {
        let mut value = || words.next().unwrap();
        let pair = |text: String| {
            text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).unwrap()
        };
        match word.as_str() {
            "run" => command = ken::run,
            "render" => command = |input, options| ken::render(input, options, ken::Validator::default()),
            "check" => command = check,
            "--allow-empty" => options.allow_empty = true,
            "-D" => options.pass(&[pair(value())]),
            "-O" => options.overrides.push(value()),
            "-S" => options.path_selectors.push(value()),
            "-E" => {
                let (name, folder) = pair(value());
                input.project.dependencies.push(Dependency { name, root: mounted(&folder) });
            }
            "--format" if value() == "json" => options.format = Format::Json,
            "-n" => options.disable_none = true,
            "-k" => options.sort_keys = true,
            "-H" => options.show_hidden = true,
            "-r" => options.strict_range_check = true,
            "-d" => options.debug = true,
            "--max-steps" => options.limits.steps = value().parse().unwrap(),
            "--max-memory" => options.limits.memory = value().parse().unwrap(),
            "--max-depth" => options.limits.depth = value().parse().unwrap(),
            "--max-output" => options.limits.output = value().parse().unwrap(),
            entry if entry.ends_with(".k") => input.project.entries.push(mounted(entry)),
            other => panic!("a case cannot have the argument {other}"),
        }
    }
    if input.project.entries.is_empty() {
        input.project.entries.push(mounted("main.k"));
    }
    (command, input, options)
}

fn difference(expected: &str, actual: &str) -> String {
    let expected = format!("{}\n", expected.trim_end());
    let actual = format!("{}\n", actual.trim_end());
    similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("expected", "actual").to_string()
}
