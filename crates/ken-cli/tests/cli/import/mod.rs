//! `ken import`. What it generates is run on ken and on reference KCL.

mod charts;
mod crds;
pub mod data;
mod disk;
mod exact;
mod example;
mod folders;
mod rust;
mod sources;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::scratch::{Run, Scratch};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A project that has the fixtures in `in/`.
fn project() -> Scratch {
    let scratch = Scratch::new(&[("kcl.mod", "[package]\nname = \"app\"\n")]);
    copy(&repository().join("crates/ken-cli/tests/cli/import/fixtures"), &scratch, "in");
    scratch
}

pub fn copy(from: &Path, scratch: &Scratch, to: &str) {
    match fs::read_dir(from) {
        Ok(entries) => entries.map(Result::unwrap).for_each(|entry| {
            copy(&entry.path(), scratch, &format!("{to}/{}", entry.file_name().display()));
        }),
        Err(_) => scratch.write(to, fs::read(from).unwrap()),
    }
}

/// Runs `ken import`, which must succeed, and gives its warnings.
#[track_caller]
fn import(scratch: &Scratch, args: &str) -> String {
    let run = scratch.ken(&format!("import {args}"));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run.stderr
}

fn skipped(what: &str) {
    std::io::stderr().write_all(format!("SKIPPED: {what}\n").as_bytes()).unwrap();
}

/// Whether `program` runs. A missing one fails the test in CI.
pub fn has(program: &str, args: &[&str]) -> bool {
    let works = Command::new(program).args(args).output().is_ok_and(|output| output.status.success());
    if !works {
        assert!(env::var_os("CI").is_none(), "`{program} {}` does not run", args.join(" "));
        skipped(&format!("`{program} {}` does not run", args.join(" ")));
    }
    works
}

/// The folder of the shared CRDs, and the custom resources that an API server accepted.
fn shared_cases() -> Option<(PathBuf, Vec<Value>)> {
    let folder = repository().join("../shared/admission");
    let Ok(lines) = fs::read_to_string(folder.join("cases.jsonl")) else {
        skipped("there is no ../shared/admission");
        return None;
    };
    let cases = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let is_custom = |manifest: &Value| {
        let group = manifest["apiVersion"].as_str().unwrap().split('/').next().unwrap();
        group.contains('.') && (!group.ends_with(".k8s.io") || group.starts_with("gateway."))
    };
    let valid = cases.filter(|case| case["valid"] == true).map(|case| case["manifest"].clone());
    Some((folder.join("crds"), valid.filter(is_custom).collect()))
}

/// Runs each program on ken and on the reference, which must agree, and gives what ken did.
#[track_caller]
pub fn run_on_both(scratch: &Scratch, programs: &[String]) -> Vec<Run> {
    let names: Vec<_> = (0..programs.len()).map(|index| format!("case{index}.k")).collect();
    names.iter().zip(programs).for_each(|(name, program)| scratch.write(name, program));
    let runs: Vec<_> = names.iter().map(|name| scratch.ken(&format!("run {name}"))).collect();
    if has("python3", &["-c", "import kcl_lib"]) {
        let mut python = scratch.command("python3", "");
        let output =
            Run::from(python.args(["-c", include_str!("reference.py")]).args(&names).output().unwrap());
        let results: Vec<(bool, String)> = serde_json::from_str(&output.output()).unwrap();
        for ((program, run), (succeeded, text)) in programs.iter().zip(&runs).zip(results) {
            let agrees =
                if succeeded { run.stdout.trim_end() == text.trim_end() } else { run.code == Some(1) };
            assert!(agrees, "{program}\nken:\n{}{}\nthe reference:\n{text}", run.stdout, run.stderr);
        }
    }
    runs
}

/// Puts each case into `template`, in the place of `CASE`. The bad ones come with a part of their error.
#[track_caller]
fn assert_verdicts(scratch: &Scratch, template: &str, good: &[&str], bad: &[(&str, &str)]) {
    let cases =
        good.iter().map(|case| (*case, None)).chain(bad.iter().map(|(case, error)| (*case, Some(*error))));
    let programs: Vec<_> = cases.clone().map(|(case, _)| template.replace("CASE", case) + "\n").collect();
    for ((case, error), run) in cases.zip(run_on_both(scratch, &programs)) {
        let is_right = match error {
            None => run.code == Some(0),
            Some(error) => run.code == Some(1) && run.stderr.contains(error),
        };
        assert!(is_right, "{case} should give {error:?}, and gave:\n{}{}", run.stdout, run.stderr);
    }
}
