//! A render's warnings reach the status and an Event, and do not stop the run.

use crate::harness::{World, assert_has, condition, config_maps, text};

/// A program that renders one ConfigMap, and warns on line 5 if `condition` holds.
fn warning_if(condition: &str) -> String {
    format!(
        "schema App:\n    @deprecated(reason='tiers are going away', strict=False)\n    tier?: str\n\n\
         _app = App {{tier = 'gold'}} if {condition} else None\n{}",
        config_maps(&["a"])
    )
}

fn events_of_warnings(world: &World) -> usize {
    let events = world.get("Event/");
    events["items"].as_array().unwrap().iter().filter(|event| event["reason"] == "CompileWarned").count()
}

#[test]
fn a_warning_is_told_once_and_goes_with_its_cause() {
    let world = world!("warned");
    let _controller = world.controller(&[]);
    world.run("app", "");
    world.deploy("app", &warning_if("True"));
    world.await_event("Warning CompileWarned warning[deprecated]");
    let run = world.reconcile("app");
    assert_has(&text(&condition(&run, "Warned")["message"]), &["tiers are going away", "main.k:5:"]);
    assert_eq!((world.config_maps(), events_of_warnings(&world)), (vec!["a".to_owned()], 1));

    world.deploy("app", &config_maps(&["a"]));
    assert!(condition(&world.get("KCLRun/app"), "Warned").is_null());
}

#[test]
fn a_warning_that_depends_on_a_secret_is_withheld() {
    let world = world!("warned-secret");
    let controller = world.controller(&[]);
    world.apply("{kind: Secret, metadata: {name: in}, stringData: {password: correct-horse}}");
    world.run("app", "argumentsReferences: [{kind: Secret, name: in}]");
    world.deploy("app", &warning_if("option('password').endswith('horse')"));
    world.await_event("Warning CompileWarned warning[deprecated]: the rest is withheld");
    for said in [controller.log(), world.get("Event/").to_string(), world.get("KCLRun/").to_string()] {
        assert!(!said.contains("going away"), "{said}");
    }
}
