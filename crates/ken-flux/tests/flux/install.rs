//! The manifests in `deploy`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::applying::widgets;
use crate::harness::{Controller, World, assert_has, documents, program, yaml};

pub fn render(arguments: &[(&str, &str)]) -> Vec<Json> {
    let work_dir = std::fs::canonicalize(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy")).unwrap();
    let mut request = ken_project::Request { work_dir, ..Default::default() };
    request.options.arguments =
        arguments.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let opened = ken_project::open(&request, &Arc::default()).unwrap();
    let report = ken::render(&opened.input, &opened.options, ken::Validator::default());
    assert_eq!(report.diagnostics, []);
    documents(&report.output.unwrap())
}

/// Starts a controller with the flags and the account of a Deployment. `more` and the harness's addresses win.
pub fn start_as_pod(world: &World, name: &str, more: &[&str]) -> Controller {
    let deployment = world.get(&format!("Deployment/{name}"));
    let own = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    let own = own.iter().map(|flag| flag.as_str().unwrap());
    let mut command = world.command(&own.chain(more.iter().copied()).collect::<Vec<_>>());
    let kubeconfig = world.folder.path().join("kubeconfig");
    std::fs::write(&kubeconfig, world.server.kubeconfig_with(json!({"token": world.token(name)}))).unwrap();
    command.env("KUBECONFIG", kubeconfig);
    Controller::start(command)
}

#[test]
fn only_a_single_tenant_install_is_a_cluster_admin() {
    let is_admin = |objects: &[Json]| objects.iter().any(|it| it["roleRef"]["name"] == "cluster-admin");
    let objects = render(&[("image", "a")]);
    assert_eq!(objects[0], yaml(include_str!("../../deploy/crd.yaml")));
    let publisher = render(&[("image", "a"), ("kind", "KCLArtifact"), ("storageClaim", "a")]);
    assert!(!is_admin(&publisher));
    assert!(publisher.iter().all(|object| !object["rules"].to_string().contains("secrets")));
    assert!(is_admin(&objects) && !is_admin(&render(&[("image", "a"), ("multiTenant", "true")])));
}

#[test]
fn the_pod_is_restricted_and_its_rights_are_enough() {
    let world = world!("install");
    world.patch("Namespace/install", "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}");
    let objects =
        render(&[("image", "registry.test/ken-flux"), ("namespace", "install"), ("multiTenant", "true")]);
    objects[1..].iter().for_each(|object| drop(world.apply_as("test", object.clone())));

    let mut pod = world.get("Deployment/ken-flux")["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"], pod["metadata"]["name"]) =
        ("v1".into(), "Pod".into(), "ken-flux".into());
    let create = |pod: &Json| {
        world.server.send("POST", &format!("{}?dryRun=All", world.locate("Pod/").0), "application/json", pod)
    };
    create(&pod).unwrap();
    pod["spec"]["securityContext"] = json!({});
    assert_has(&create(&pod).unwrap_err().to_string(), &["violates PodSecurity"]);

    world.account("default", "configmaps, widgets");
    world.server.install_crd(&yaml(&widgets("install.test", &["v1"])));
    world.apply("{kind: Secret, metadata: {name: in}}\n---\n{kind: ConfigMap, metadata: {name: in}}");
    let mut controller = start_as_pod(&world, "ken-flux", &[]);

    world.run(
        "app",
        "wait: true, argumentsReferences: [{kind: Secret, name: in}, {kind: ConfigMap, name: in}]",
    );
    let widget = |size: u8| {
        program(&[&format!(
            "{{apiVersion: install.test/v1, kind: Widget, metadata: {{name: a}}, spec: {{size: {size}}}}}"
        )])
    };
    world.refuse("app", &widget(10), "CompileFailed");
    world.deploy("app", &widget(1));
    world.await_event("Widget/install/a created");
    world.delete("KCLRun/app");
    world.await_gone("KCLRun/app");
    assert!(!world.is_live("/apis/install.test/v1/namespaces/install/widgets/a"));
    assert!(controller.terminate().success());
    assert_eq!(world.get("Lease/")["items"][0]["spec"]["holderIdentity"], "");
    assert!(!controller.log().contains("forbidden"), "{}", controller.log());
}

#[test]
fn the_manual_shows_a_valid_run_and_real_flags() {
    let manual = include_str!("../../../../docs/flux.md");
    let help = std::process::Command::new(env!("CARGO_BIN_EXE_ken-flux")).arg("--help").output().unwrap();
    let pages = [
        manual,
        include_str!("../../../../docs/ownership.md"),
        include_str!("../../../../docs/artifacts.md"),
    ];
    let flags = pages
        .iter()
        .flat_map(|page| page.split('`'))
        .filter(|it| it.starts_with("--") && *it != "--force-conflicts" && !it.contains([' ', '=']));
    let flags: Vec<_> = flags.collect();
    assert!(flags.len() > 15);
    assert_has(&String::from_utf8(help.stdout).unwrap(), &flags);

    let world = world!("shop");
    world.apply(manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap());
    assert_eq!(world.get("KCLRun/shop")["spec"]["path"], "./apps/shop");
}
