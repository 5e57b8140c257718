//! `ken lsp`, driven by real clients. Most tests are in the Python files here, and use pytest-lsp.

mod wire;

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::scratch::{KEN, Run, Scratch, assert_has};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/lsp");
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn pytest_lsp_gets_the_right_answers() {
    let scratch = Scratch::new(&[]);
    let (ken, folder) = (format!("--ken={KEN}"), format!("--basetemp={}", scratch.path("tests").display()));
    let args = ["-B", "-m", "pytest", HERE, "-q", "-p", "no:cacheprovider", &ken, &folder];
    if let Some(run) = scratch.python("import pytest_lsp", &args) {
        assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn neovim_works_with_the_configuration_in_the_manual() {
    if Command::new("nvim").arg("--version").output().is_err() {
        assert!(env::var_os("CI").is_none(), "nvim must be on PATH: see tests/setup");
        return std::io::stderr().write_all(b"SKIPPED: nvim is not on PATH\n").unwrap();
    }
    let manual = fs::read_to_string(format!("{REPOSITORY}/docs/editors.md")).unwrap();
    let configuration = manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let scratch = Scratch::new(&[
        ("init.lua", configuration),
        ("a b é/kcl.mod", "[package]\nname = \"app\"\n"),
        (
            "a b é/models/app.k",
            "schema App:\n    # How many to run.\n    replicas: int\n    tier?: \"web\" | \"db\"\n",
        ),
        ("a b é/main.k", "\u{feff}import models\r\napp = models.App {\r\n    replicas=1\r\n}\r\n"),
    ]);
    let bin = Path::new(KEN).parent().unwrap().display();
    let mut neovim = scratch.command("nvim", "");
    neovim.env("PATH", format!("{bin}:{}", env::var("PATH").unwrap()));
    neovim.args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", &format!("{HERE}/neovim.lua")]);
    let run = Run::from(neovim.output().unwrap());
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let formatted = "\u{feff}import models\r\n\r\napp = models.App {\r\n    replicas = 1\r\n}\r\n";
    assert_eq!(scratch.read("a b é/main.k"), formatted);
}

#[test]
fn cut_off_files_get_answers_at_every_place() {
    let (script, examples) =
        (format!("{REPOSITORY}/tests/lsp/sweep"), format!("{REPOSITORY}/examples/helm-release"));
    let args = ["-B", &script, "--bin", KEN, "--files", "2", "--cuts", "15", &examples];
    if let Some(run) = Scratch::new(&[]).python("import json", &args) {
        assert_has(&run.output(), ", 0 faults");
    }
}
