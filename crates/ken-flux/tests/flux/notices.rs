//! A program's own events and conditions.

use serde_json::Value as Json;

use crate::harness::{World, assert_has, condition, text, until};

fn reporting(message: &str, kind: &str) -> String {
    format!(
        "_meta = {{apiVersion = 'meta.krm.kcl.dev/v1alpha1'}}\n_p = option('password')\nitems = [
            {{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a'}}
            _meta | {{kind = 'Events', events = [{{event = {{type = 'Warning', reason = 'OneSided', message = {message}}}}}]}}
            _meta | {{kind = 'Conditions', conditions = [{{condition = {{type = {kind}, status = 'False', message = {message}}}}}]}}\n]"
    )
}

fn told(world: &World) -> usize {
    world.get("Event/")["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["reason"] == "OneSided")
        .count()
}

#[test]
fn they_reach_the_run_once_and_not_the_cluster() {
    let world = world!("notices");
    let controller = world.controller(&[]);
    world.run("app", "");
    world.deploy("app", &reporting("'web calls billing'", "'Matched'"));
    world.await_event("Warning OneSided web calls billing");
    let run = world.reconcile("app");
    let matched = condition(&run, "Matched");
    assert_eq!(
        [&matched["status"], &matched["reason"], &matched["message"]],
        ["False", "Reported", "web calls billing"]
    );
    assert_eq!((condition(&run, "Warned"), world.inventory("app")), (&Json::Null, vec!["a".into()]));

    drop(controller);
    let controller = world.controller(&[]);
    until(|| controller.reconciles("app") > 0);
    assert_eq!((told(&world), world.get("KCLRun/app")), (1, run));

    assert_has(
        &world.refuse("app", &reporting("''", "'Ready'"), "CompileFailed"),
        &["bad-meta-resource", "main.k:6"],
    );
    world.deploy("app", &reporting("''", "'Other'"));
    assert_eq!(*condition(&world.get("KCLRun/app"), "Matched"), Json::Null);
}

#[test]
fn they_tell_no_secret() {
    let world = world!("secret-notices");
    let controller = world.controller(&[]);
    world.apply("{kind: Secret, metadata: {name: in}, stringData: {password: kjzxqwerty}}");
    world.run("app", "argumentsReferences: [{kind: Secret, name: in}]");
    world.deploy("app", &reporting("'nothing secret'", "_p[::-1]"));
    world.await_event("OneSided nothing secret");
    world.deploy("app", &reporting("_p[::-1]", "'Matched'"));
    assert_has(&text(&condition(&world.get("KCLRun/app"), "Matched")["message"]), &["withheld"]);
    let said = [controller.log(), world.get("Event/").to_string(), world.get("KCLRun/").to_string()].concat();
    assert!(!said.contains("qxzjk"), "{said}");
}
