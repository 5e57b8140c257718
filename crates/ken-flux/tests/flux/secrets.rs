//! A Secret's values must reach no log, Event, notification or status, in any form.

use crate::harness::{Controller, World, assert_has, config_maps, program, until};

const PASSWORD: &str = "Tr0ub4dor-qxzjk";
/// A piece of it in small letters, in capitals, backwards, and in base64.
const TRACES: [&str; 4] = ["qxzjk", "QXZJK", "kjzxq", "VHIwdWI0ZG9y"];

fn assert_nothing_leaked(world: &World, controller: &Controller, messages: &[String]) {
    let notifications = || world.web.requests("/events").concat();
    until(|| notifications().matches("\"error\"").count() >= messages.len());
    let said = [
        controller.log(),
        world.get("Event/").to_string(),
        world.get("KCLRun/").to_string(),
        notifications(),
        messages.concat(),
    ];
    for (said, trace) in said.iter().flat_map(|said| TRACES.map(|trace| (said, trace))) {
        assert!(!said.contains(trace), "{trace} is in {said}");
    }
}

fn start(world: &World) -> Controller {
    world.apply(&format!("{{kind: Secret, metadata: {{name: in}}, stringData: {{password: {PASSWORD}}}}}"));
    world.run("app", "argumentsReferences: [{kind: Secret, name: in}]");
    world.controller(&[])
}

#[test]
fn no_diagnostic_and_no_print_tells_a_secret() {
    let world = world!("secret-faults");
    let controller = start(&world);
    let after = |line: &str| format!("_p = option('password')\nprint(_p)\n{line}\n");
    world.deploy("app", &after(&config_maps(&["a"])));
    let mut messages = Vec::new();
    for line in [
        "assert False, _p",
        "assert False, _p.upper()[-6:]",
        "a = int(_p[::-1])",
        "a = {apiVersion = 'v1', kind = 'Service', metadata.name = 'a', spec.type = _p[5:], spec.ports = [{port = 80}]}",
        "a = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a'} | {k = 1 for k in [_p.upper()]}",
    ] {
        messages.push(world.refuse("app", &after(line), "CompileFailed"));
        // A field's fault points at where its value comes from.
        let place = if line.contains("spec.type") { "main.k:1:" } else { "main.k:3:" };
        assert_has(messages.last().unwrap(), &["error[", place]);
    }
    // A fault that owes nothing to the Secret is told in full.
    messages.push(world.refuse(
        "app",
        &after("assert _p == '', 'the password must be empty'"),
        "CompileFailed",
    ));
    assert_has(messages.last().unwrap(), &["the password must be empty"]);
    let literal =
        format!("a = {{apiVersion = 'v1', kind = 'Secret', metadata.name = 'a', data.a = '{PASSWORD}'}}");
    world.run("app", "");
    messages.push(world.refuse("app", &literal, "CompileFailed"));
    assert_nothing_leaked(&world, &controller, &messages);
}

const ECHO: &str = "
kind: ValidatingAdmissionPolicy
metadata: {name: echo}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: secret-refusals}}
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, DELETE], resources: [secrets, configmaps]}]
  variables: [{name: it, expression: 'object == null ? oldObject : object'}]
  validations:
  - expression: \"!(object == null ? 'held' in oldObject.data : 'refused' in object.data)\"
    messageExpression: \"'policy saw ' + string(variables.it.data.a)\"
---
kind: ValidatingAdmissionPolicyBinding
metadata: {name: echo}
spec: {policyName: echo, validationActions: [Deny]}";

#[test]
fn no_refusal_of_the_api_server_tells_a_secret() {
    let world = world!("secret-refusals");
    let controller = start(&world);
    world.apply(ECHO);
    let probe = crate::harness::yaml(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {a: a, refused: a}}",
    );
    let path = format!("{}?dryRun=All", world.locate("ConfigMap/").0);
    until(|| {
        world
            .server
            .send("POST", &path, "application/json", &probe)
            .is_err_and(|it| it.to_string().contains("policy saw a"))
    });

    let refused = |kind: &str, field: &str, value: &str| {
        let code = format!(
            "a = {{apiVersion = 'v1', kind = '{kind}', metadata.name = 'a', {field} = {{a = {value}, refused = ''}}}}"
        );
        world.refuse("app", &code, "ApplyFailed")
    };
    let mut messages = vec![
        refused("Secret", "stringData", "option('password')"),
        refused("ConfigMap", "data", "option('password')"),
        refused("ConfigMap", "data", "option('password')[::-1]"),
        refused("ConfigMap", "data", "'nothing secret'"),
    ];
    assert_has(&messages[2], &["ConfigMap/secret-refusals/a", "422", "withheld"]);
    assert_has(&messages[3], &["policy saw nothing secret"]);

    world.run("app", "");
    messages.push(refused("Secret", "stringData", &format!("'{}'", PASSWORD.to_uppercase())));
    let held = format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: held}}, stringData: {{a: {PASSWORD}, held: a}}}}"
    );
    let kept = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}";
    world.deploy("app", &program(&[&held, kept]));
    messages.push(world.refuse("app", &program(&[kept]), "PruneFailed"));
    assert_nothing_leaked(&world, &controller, &messages);
}
