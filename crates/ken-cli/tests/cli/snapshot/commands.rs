//! Each command that validates gives the verdict of the snapshot.

use super::mock::Mock;
use crate::scratch::{KEN, Run, Scratch, assert_has};

/// It renders a field and a kind that only the cluster has, and a custom resource.
const PROGRAM: &str = "\
_metadata = {name = 'a', namespace = option('namespace') or 'shop'}
items = [
    {apiVersion = 'v1', kind = 'ConfigMap', metadata = _metadata, colour = 'red'}
    {apiVersion = 'apps/v1', kind = 'Gang', metadata = _metadata}
    {apiVersion = 'example.com/v1', kind = 'Lamp', metadata = _metadata, watts = WATTS}
]
";

const COMPOSITION: &str = "\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: a}
spec:
  compositeTypeRef: {apiVersion: apps/v1, kind: Gang}
  mode: Pipeline
  pipeline:
  - step: a
    functionRef: {name: kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        source: |
          items = [{apiVersion = 'example.com/v1', kind = 'Lamp', metadata.name = 'b', watts = WATTS}]
";

const LAMP: &str =
    "{apiVersion: example.com/v1, kind: Lamp, metadata: {name: a, namespace: shop}, watts: WATTS}";

fn write_inputs(scratch: &Scratch, watts: &str) {
    for (name, text) in [("app/main.k", PROGRAM), ("composition.yaml", COMPOSITION), ("lamp.yaml", LAMP)] {
        scratch.write(name, text.replace("WATTS", watts));
    }
    scratch.write("xr.yaml", "{apiVersion: apps/v1, kind: Gang, metadata: {name: a, namespace: shop}}");
}

#[test]
fn every_command_judges_by_the_snapshot() {
    let Some(mock) = Mock::start() else { return };
    let scratch = &mock.scratch;
    mock.snapshot().output();
    scratch.write("app/ken-test.yaml", "cases: [{name: a, command: render}]");
    scratch.write("own/ken-test.yaml", "cases: [{name: a, command: render ../app --cluster ../snapshot}]");
    let mut commands = vec![
        "render app --cluster snapshot",
        "vet lamp.yaml --cluster snapshot",
        "diff app app --cluster snapshot",
        "diff lamp.yaml lamp.yaml --cluster snapshot",
        "report app -o report.html --cluster snapshot",
        "test app --update --cluster snapshot",
        "test own --update",
        "compose xr.yaml composition.yaml --cluster snapshot",
        "krm app/main.k --cluster snapshot",
        "argocd app --cluster snapshot",
        "explain app --object Lamp/a --field watts --cluster snapshot",
    ];
    if cfg!(target_os = "linux") {
        commands.extend([
            "render app --sandbox --cluster snapshot",
            "diff app app --sandbox --cluster snapshot",
            "test app --sandbox --cluster snapshot",
            "krm app/main.k --sandbox --cluster snapshot",
        ]);
    }
    write_inputs(scratch, "40");
    for command in &commands {
        let run = scratch.ken_with_stdin(command, "");
        assert_eq!(run.code, Some(0), "{command}: {run:?}");
    }
    write_inputs(scratch, "400");
    for command in &commands {
        let run = scratch.ken_with_stdin(command, "");
        let said = format!("{}{}", run.stdout, run.stderr);
        assert!(said.contains("[out-of-range]"), "{command}: {said}");
        assert!(run.code != Some(0) || command.starts_with("explain"), "{command}: {said}");
    }
}

#[test]
fn only_what_the_cluster_has_exists() {
    let Some(mock) = Mock::start() else { return };
    let scratch = &mock.scratch;
    mock.snapshot().output();
    write_inputs(scratch, "40");
    let refusal = scratch.ken("render app --cluster snapshot -D namespace=shpo").error("dangling-reference");
    assert_has(&refusal, "did you mean `shop`?");
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: new}}";
    let with_namespace = format!("{}\n---\n{namespace}", scratch.read("lamp.yaml").replace("shop", "new"));
    scratch.ken_with_stdin("vet --cluster snapshot -", &with_namespace).output();

    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}";
    assert_has(
        &scratch.ken_with_stdin("vet --cluster snapshot -", account).error("unknown-kind"),
        "does not serve",
    );
    assert_eq!(scratch.ken("vet lamp.yaml --cluster snapshot --kube-version 1.33").code, Some(2));
}

#[test]
fn a_snapshot_among_manifests_is_not_taken_for_them() {
    let Some(mock) = Mock::start() else { return };
    mock.snapshot().output();
    mock.scratch.write("lamp.yaml", LAMP.replace("WATTS", "40"));
    assert_eq!(mock.scratch.ken("vet . --cluster snapshot").stderr, "1 object: 1 valid\n");
}

#[test]
fn a_receipt_covers_the_snapshot() {
    let Some(mock) = Mock::start() else { return };
    let scratch = &mock.scratch;
    mock.snapshot().output();
    scratch.write("main.k", PROGRAM.replace("WATTS", "40"));
    scratch.ken("render --cluster snapshot --receipt receipt.json").output();
    scratch.ken("verify receipt.json").output();

    let crd = "snapshot/crds/lamps.example.com.json";
    scratch.write(crd, scratch.read(crd).replace("100", "200"));
    let run = scratch.ken("verify receipt.json");
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, crd);
}

#[test]
fn argo_cd_refuses_nothing_for_the_clusters_being_newer() {
    let program = PROGRAM
        .replace("WATTS", "40")
        .lines()
        .filter(|line| !line.contains("Lamp"))
        .collect::<Vec<_>>()
        .join("\n");
    let scratch = Scratch::new(&[("main.k", &program)]);
    let plugin = |version: &str, kinds: &str, flags: &[&str]| {
        let mut command = scratch.command(KEN, "");
        command.env("KUBE_VERSION", version).env("KUBE_API_VERSIONS", kinds).arg("argocd").args(flags);
        Run::from(command.output().unwrap())
    };
    let passed = plugin("1.99+", "", &[]);
    assert_has(&passed.stderr, "Kubernetes 1.99 is newer than ken");
    assert_has(&passed.output(), "colour: red");
    if cfg!(target_os = "linux") {
        plugin("v1.99.0", "v1,apps/v1,apps/v1/Gang", &["--sandbox"]).output();
    }
    plugin("1.99", "v1,v1/ConfigMap", &[]).error("unknown-kind");
    plugin("1.34", "", &[]).error("unknown-field");
    plugin("1.99", "", &["--kube-version", "1.34"]).error("unknown-field");
}
