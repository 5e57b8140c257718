//! Feeds each case of `tests/hosts.yaml` and `tests/policies.yaml` to every host of the gate, as real binaries.
//!
//! It lives with the controller's tests because they have the API server. `ken` and `ken-crossplane` are taken from
//! beside `ken-flux`, so run it with `cargo test --workspace --test flux hosts`.

mod command_line;
mod controller;
mod function;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value as Json;
use tempfile::TempDir;

use self::function::Function;
use crate::harness::documents;

const TABLE: &str = include_str!("../../../../../tests/hosts.yaml");
const POLICY_TABLE: &str = include_str!("../../../../../tests/policies.yaml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    program: String,
    /// What every host must say: `passes`, `warning[CODE]` or `error[CODE]`.
    verdict: String,
    /// Texts that are in the output of each host that passes the program and gives objects.
    #[serde(default)]
    gives: Vec<String>,
    /// Texts that are in the messages of each host.
    #[serde(default)]
    says: Vec<String>,
    /// A text that must be in no message.
    hides: Option<String>,
    #[serde(default)]
    differences: Vec<Difference>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Difference {
    hosts: Vec<String>,
    verdict: String,
    why: String,
}

/// What one host made of one program.
struct Answer {
    is_refused: bool,
    messages: String,
    /// The objects in any format, from a host that gives them.
    output: Option<String>,
}

impl Answer {
    /// The verdict as the table writes it. An error counts before a warning.
    fn verdict(&self) -> &str {
        let severity = if self.is_refused { "error[" } else { "warning[" };
        match self.messages.find(severity).map(|start| &self.messages[start..]) {
            Some(message) => message.split_inclusive(']').next().unwrap(),
            None if self.is_refused => "error",
            None => "passes",
        }
    }
}

impl Case {
    /// Each way in which `answer` is not what the table says.
    fn mismatches(&self, host: &str, answer: &Answer) -> Vec<String> {
        let difference =
            self.differences.iter().find(|difference| difference.hosts.iter().any(|name| name == host));
        let expected = difference.map_or(&self.verdict, |difference| &difference.verdict);
        let mut mismatches = Vec::new();
        if answer.verdict() != expected {
            mismatches.push(format!("{}, not {expected}", answer.verdict()));
        }
        match &answer.output {
            Some(output) if answer.is_refused && !output.is_empty() => {
                mismatches.push(format!("gave {output}"))
            }
            Some(output) if !answer.is_refused => {
                let missing = self.gives.iter().filter(|text| !output.contains(*text));
                mismatches.extend(missing.map(|text| format!("lacks {text} in {output}")));
            }
            _ => {}
        }
        let unsaid = self.says.iter().filter(|text| !answer.messages.contains(*text));
        mismatches.extend(unsaid.map(|text| format!("did not say {text}")));
        if self.hides.as_ref().is_some_and(|secret| answer.messages.contains(secret)) {
            mismatches.push("told a secret".to_owned());
        }
        mismatches
    }
}

/// Another binary of the workspace. Without it the test is skipped, or in CI fails.
fn sibling(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_BIN_EXE_ken-flux")).with_file_name(name);
    if path.exists() {
        return Some(path);
    }
    assert!(std::env::var_os("CI").is_none(), "{name} is not built: pass --workspace");
    // The test harness would hide what `eprintln!` writes.
    std::io::stderr()
        .write_all(format!("SKIPPED: {name} is not built: pass --workspace\n").as_bytes())
        .unwrap();
    None
}

#[test]
fn every_host_gives_the_verdict_of_the_table() {
    let world = world!("hosts");
    let (Some(ken), Some(function)) = (sibling("ken"), sibling("ken-crossplane")) else { return };
    let function = Function::start(&function, &[]);
    let _controller = controller::start(&world, "", &[]);
    compare(documents(TABLE), |program| {
        let mut answers = command_line::answers(&ken, program, &[]);
        answers.push(("function", function.answer(program)));
        answers.push(("controller", controller::answer(&world, program, &[])));
        answers
    });
}

#[test]
fn every_host_gives_the_verdict_of_the_policy() {
    let tenant = world!("hosts-policy");
    let operator = world!("hosts-operator");
    let (Some(ken), Some(function)) = (sibling("ken"), sibling("ken-crossplane")) else { return };
    let mut cases = documents(POLICY_TABLE);
    let policy = BTreeMap::<String, String>::deserialize(cases.remove(0)).unwrap();
    let folder = TempDir::new().unwrap();
    policy.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let in_source: Vec<_> = policy.iter().map(|(name, text)| (format!("policy/{name}"), text)).collect();
    let in_source: Vec<_> = in_source.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();

    let flags = ["--policy", folder.path().to_str().unwrap()];
    let function = Function::start(&function, &flags);
    let _controllers =
        [controller::start(&tenant, "policies: [policy]", &[]), controller::start(&operator, "", &flags)];
    compare(cases, |program| {
        let mut answers = command_line::answers(&ken, program, &flags);
        answers.push(("function", function.answer(program)));
        answers.push(("controller", controller::answer(&tenant, program, &in_source)));
        answers.push(("operator", controller::answer(&operator, program, &[])));
        answers
    });
}

/// Fails unless the answers that the hosts give to the program of each case are those of the case.
fn compare(cases: Vec<Json>, answers_to: impl Fn(&str) -> Vec<(&'static str, Answer)>) {
    let mut failures = Vec::new();
    for document in cases {
        let case = Case::deserialize(document).unwrap();
        let answers: BTreeMap<_, _> = answers_to(&case.program).into_iter().collect();
        for Difference { hosts, verdict, why } in &case.differences {
            assert!(hosts.iter().all(|host| answers.contains_key(host.as_str())), "{}: {hosts:?}", case.name);
            assert!(*verdict != case.verdict && !why.is_empty(), "{}: {hosts:?} do not differ", case.name);
        }
        for (host, answer) in &answers {
            for mismatch in case.mismatches(host, answer) {
                failures.push(format!("{}, {host}: {mismatch}\n{}", case.name, answer.messages));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
