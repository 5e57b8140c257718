//! A run's own policies, and those of the controller, which no tenant gets past.

use std::fs;

use tempfile::TempDir;

use crate::harness::{assert_has, config_maps};

/// Refuses the ConfigMap `bad`, the label `tier: gold` and the namespace `default`.
const RULES: &str = "invariant_fair = lambda object {
    assert option('lenient') or object.metadata.name != 'bad', 'a bad name'
    assert object.metadata.labels?.tier != 'gold', 'gold is reserved'
    assert object.metadata.namespace != 'default', 'a shared namespace'
}";
const WAIVERS: &str = "waivers: [{rule: invariant_fair, name: bad, reason: It is about to be renamed.}]";

#[test]
fn a_run_is_held_to_the_policies_in_its_source() {
    let world = world!("own-policy");
    let _controller = world.controller(&[]);
    world.run("app", "path: app, policies: ['.', ../waived]");
    let publish = |names: &[&str], waivers: &str| {
        let program = config_maps(names);
        let files = [("app/main.k", &*program), ("app/main_test.k", RULES), ("waived/waivers.yaml", waivers)];
        world.publish_files("app", &files)
    };
    world.ready("app", &publish(&["good"], "waivers: []"));
    let message = world.verdict("app", &publish(&["good", "bad"], "waivers: []"), "CompileFailed");
    assert_has(
        &message,
        &["ConfigMap `own-policy/bad`: a bad name (`invariant_fair`)", "main.k:", "main_test.k:2:"],
    );
    assert_eq!(world.config_maps(), ["good"]);
    let revision = publish(&["good", "bad"], WAIVERS);
    world.ready("app", &revision);
    assert_eq!(world.config_maps(), ["bad", "good"]);

    let outside = TempDir::new().unwrap();
    fs::write(outside.path().join("rules.k"), RULES).unwrap();
    for (policy, told) in [
        (outside.path().to_str().unwrap(), "error[outside-project]"),
        ("../..", "error[outside-project]"),
        ("gone", "error[no-input]"),
    ] {
        world.run("app", &format!("path: app, policies: ['{policy}']"));
        assert_has(&world.verdict("app", &revision, "CompileFailed"), &[told]);
    }
}

#[test]
fn no_tenant_gets_past_the_policies_of_the_controller() {
    let world = world!("operator-policy");
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("rules.k"), RULES).unwrap();
    let _controller = world.controller(&["--policy", folder.path().to_str().unwrap()]);
    let publish = |name: &str| {
        let program = config_maps(&[name]) + "\n_lenient = option('lenient')";
        let same_name = "invariant_fair = lambda object {\n    True\n}";
        world.publish_files(
            "app",
            &[("main.k", &program), ("own/rules.k", same_name), ("waivers.yaml", WAIVERS)],
        )
    };
    for (name, spec, told) in [
        ("bad", "", "a bad name"),
        ("bad", "policies: [waivers.yaml]", "is a rule of the operator, and cannot be waived here"),
        ("bad", "policies: [own, waivers.yaml]", "a bad name"),
        ("bad", "config: {arguments: [lenient=true]}", "a bad name"),
        ("good", "commonMetadata: {labels: {tier: gold}}", "gold is reserved"),
        ("good", "targetNamespace: default", "a shared namespace"),
    ] {
        world.run("app", spec);
        assert_has(&world.verdict("app", &publish(name), "CompileFailed"), &[told]);
        assert_eq!(world.inventory("app"), [""; 0], "{spec}");
    }
    world.run("app", "");
    world.ready("app", &publish("good"));
    assert_eq!(world.config_maps(), ["good"]);
}

#[test]
fn the_controller_does_not_start_with_a_policy_that_has_no_rule() {
    let world = world!("idle-policy");
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("rules.k"), "limit = 3").unwrap();
    let mut controller = world.controller(&["--policy", folder.path().to_str().unwrap()]);
    assert!(!controller.ended().success());
    assert_has(&controller.log(), &["error[bad-policy]"]);
}

#[test]
fn a_tenants_namespace_cannot_exempt_it_from_the_controller() {
    let world = world!("exempt-policy");
    let rules = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: closed}
spec:
  matchConstraints:
    namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations: [{expression: 'false'}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: closed}
spec: {policyName: closed, validationActions: [Deny]}";
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("rules.yaml"), rules).unwrap();
    let _controller = world.controller(&["--policy", folder.path().to_str().unwrap()]);
    world.run("app", "");
    let program = "items = [
        {apiVersion = 'v1', kind = 'Namespace', metadata = {name = 'exempt-policy', labels.exempt = 'yes'}}
        {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a'}
]";
    assert_has(&world.refuse("app", program, "CompileFailed"), &["error[policy-not-checked]", "`closed`"]);
}
