//! Loading and checking, on programs held in memory.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod analysis;
mod laziness;
mod programs;
mod scale;
mod stdlib;

use std::rc::Rc;
use std::sync::Arc;

use ken_source::{Diagnostic, MemoryFiles, SourceMap, with_large_stack};
use ken_types::{Dependency, Depth, Program, Project, check};

/// Loads `main.k` and the files that follow it, each under a line `--- PATH`. The module is `/module`,
/// every file named `main*.k` in it is an entry, and each `/packages/NAME` is a dependency.
fn load(text: &str, sources: &Arc<SourceMap>) -> Result<Program, Vec<Diagnostic>> {
    let mut project = Project { root: "/module".into(), work_dir: "/module".into(), ..Project::default() };
    let mut files = MemoryFiles::new();
    for file in format!("main.k\n{text}").split("\n--- ") {
        let (name, content) = file.split_once('\n').unwrap_or((file, ""));
        let path = ken_source::path::join("/module", name);
        if name.starts_with("main") {
            project.entries.push(path.clone());
        } else if let Some((package, _)) =
            name.strip_prefix("/packages/").and_then(|rest| rest.split_once('/'))
        {
            project
                .dependencies
                .push(Dependency { name: package.into(), root: format!("/packages/{package}") });
        }
        files.insert(&path, content);
    }
    Program::load(Rc::new(files), Arc::clone(sources), project)
}

fn faults_in(text: &str, depth: Depth, sources: &Arc<SourceMap>) -> Vec<Diagnostic> {
    with_large_stack(|| load(text, sources).map_or_else(|errors| errors, |program| check(&program, depth)))
}

fn codes(text: &str, depth: Depth) -> Vec<&'static str> {
    faults_in(text, depth, &Arc::default()).iter().map(|fault| fault.code.0).collect()
}
