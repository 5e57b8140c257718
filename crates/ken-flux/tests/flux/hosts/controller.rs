//! The controller as a host: each program is the next revision of one run.

use super::Answer;
use crate::harness::{Controller, World, condition, text};

pub fn start(world: &World) -> Controller {
    // Each case removes the objects of the one before.
    world.run("app", "");
    world.controller(&["--max-prune-percentage=100"])
}

pub fn answer(world: &World, program: &str) -> Answer {
    let stored = || (world.inventory("app"), world.versions(&["ConfigMap", "Secret", "ServiceAccount"]));
    let before = stored();
    let revision = world.publish("app", program);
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
