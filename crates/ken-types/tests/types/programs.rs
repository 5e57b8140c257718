//! The small programs in `programs/`. A line `=== NAME` starts each.

use std::fmt::Write;
use std::sync::Arc;

use ken_source::{Diagnostic, SourceMap};
use ken_types::Depth;

use crate::faults_in;

fn programs(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("=== ").skip(1).filter_map(|case| case.split_once('\n'))
}

fn describe(fault: &Diagnostic, sources: &SourceMap) -> String {
    let mut text = format!("{:?}[{}]: {}\n", fault.severity, fault.code, fault.message);
    for label in &fault.labels {
        let place = sources.locate(label.span.start).unwrap();
        let snippet = sources.snippet(label.span);
        writeln!(text, "  {place} «{}»: {}", snippet.lines().next().unwrap_or(""), label.message).unwrap();
    }
    let path = fault.path.as_ref().map(ToString::to_string);
    let details = [
        ("path", &path),
        ("expected", &fault.expected),
        ("found", &fault.found),
        ("did you mean", &fault.suggestion),
    ];
    let details = details.into_iter().filter_map(|(name, detail)| Some((name, detail.as_ref()?)));
    for (name, detail) in details.chain(fault.hints.iter().map(|hint| ("hint", hint))) {
        writeln!(text, "  {name}: {detail}").unwrap();
    }
    text.replace("/module/", "")
}

/// Each program beside its messages.
fn transcript(file: &str) -> String {
    let mut transcript = String::new();
    for (name, program) in programs(file) {
        let sources = Arc::default();
        let faults = faults_in(program, Depth::Everything, &sources);
        assert!(!faults.is_empty(), "{name} has no fault");
        write!(transcript, "=== {name}\n{}\n\n", program.trim_end()).unwrap();
        transcript.extend(faults.iter().map(|fault| describe(fault, &sources) + "\n"));
    }
    transcript
}

macro_rules! refused {
    ($($topic:ident),*) => {$(
        #[test]
        fn $topic() {
            insta::assert_snapshot!(transcript(include_str!(concat!("programs/", stringify!($topic), ".txt"))));
        }
    )*};
}

refused!(manifests, names, expressions, definitions, imports, warnings);

#[test]
fn programs_that_run_on_the_reference_are_accepted() {
    for (name, program) in programs(include_str!("programs/accepted.txt")) {
        let sources = Arc::default();
        let faults = faults_in(program, Depth::Everything, &sources);
        let errors = faults.iter().filter(|fault| fault.is_error());
        assert_eq!(errors.map(|error| describe(error, &sources)).collect::<String>(), "", "{name}");
    }
}
