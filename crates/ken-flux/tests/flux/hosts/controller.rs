//! The controller as a host: each program is the next revision of one run.

use super::Answer;
use crate::harness::{Controller, World, condition, text};

/// Starts a controller with `flags`, and its run with more of a `spec`.
pub fn start(world: &World, spec: &str, flags: &[&str]) -> Controller {
    world.run("app", spec);
    // Each case removes the objects of the one before.
    world.controller(&[flags, &["--max-prune-percentage=100"]].concat())
}

/// The source has `files` beside the program.
pub fn answer(world: &World, program: &str, files: &[(&str, &str)]) -> Answer {
    let stored = || (world.inventory("app"), world.versions(&["ConfigMap", "Secret", "ServiceAccount"]));
    let before = stored();
    let revision = world.publish_files("app", &[files, &[("main.k", program)]].concat());
    let run = world.await_run("app", |run| {
        run["status"]["lastAttemptedRevision"] == *revision && condition(run, "Ready")["status"] != "Unknown"
    });
    let ready = condition(&run, "Ready");
    let is_refused = ready["status"] != "True";
    let output = if is_refused && stored() == before {
        String::new()
    } else {
        ["ConfigMap/", "ServiceAccount/"].map(|kind| world.get(kind).to_string()).concat()
    };
    let messages = text(&ready["message"]) + &text(&condition(&run, "Warned")["message"]);
    Answer { is_refused, messages, output: Some(output) }
}
