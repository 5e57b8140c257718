//! What the server refuses, and what is never sent to it.

use super::{Cluster, config_map, deployment};
use crate::scratch::{Run, assert_has};

const KINDS: &str = include_str!("kinds.yaml");

#[test]
fn the_server_has_the_last_word() {
    Cluster::run(|cluster| {
        let crd = KINDS
            .split("---\n")
            .find(|document| document.contains("kind: CustomResourceDefinition"))
            .unwrap();
        cluster.apply("--server-side", crd);
        cluster.kubectl("wait --for=condition=established crd/lamps.example.com");
        a_fixed_field_is_a_recreate(cluster);
        other_refusals_are_errors_at_their_lines(cluster);
        a_changed_crd_is_awaited(cluster, crd);
        no_secret_is_quoted(cluster);
        encrypted_values_stay_unknown(cluster);
        missing_rights_are_named(cluster);
    });
}

fn lamp(spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Lamp\nmetadata: {{name: desk}}\nspec:\n  {spec}\n---\n")
}

/// Standard error, after checking for exit code 2, no diff, and an error with this code.
#[track_caller]
fn refusal(run: Run, code: &str) -> String {
    assert_eq!((run.code, &*run.stdout), (Some(2), ""), "{}", run.stderr);
    assert_has(&run.stderr, &format!("error[{code}]"));
    run.stderr
}

fn a_fixed_field_is_a_recreate(cluster: &Cluster) {
    let first = deployment("web", "", "") + &lamp("socket: e27");
    cluster.apply("--server-side", &first);
    for (old, new, told) in [("app: web", "app: shop", "spec.selector"), ("e27", "gu10", "spec.socket")] {
        let run = cluster.live_of(&first.replace(old, new), "--fail-on recreate");
        assert_eq!(run.code, Some(3), "{run:?}");
        assert_has(&run.stdout, &format!("recreate  {told}"));
    }
    // No field is fixed here, but the default `rollingUpdate` would stay and clash.
    let clash = cluster.live_of(&deployment("web", "strategy: {type: Recreate}", ""), "--fail-on recreate");
    assert_eq!(clash.code, Some(3), "{clash:?}");
    assert_has(&clash.stdout, "rollingUpdate");

    // The server names each of these, so none is ever updated.
    let unnamed = "{apiVersion: batch/v1, kind: Job, metadata: {generateName: run-}, spec: {template: {spec: {restartPolicy: Never, \
               containers: [{name: a, image: a}]}}}}";
    assert_eq!(cluster.changes_to(&format!("{unnamed}\n---\n{unnamed}"), ""), ["create run-", "create run-"]);
}

fn other_refusals_are_errors_at_their_lines(cluster: &Cluster) {
    for (manifest, told, line) in [
        (deployment("web", "replicas: -1", ""), "greater than or equal to 0", 9),
        (deployment("fresh", "replicsa: 1", ""), "no such field", 9),
        (lamp("watts: 1\n  colour: red"), "no such field", 6),
        (config_map("name: a, namespace: nowhere", ""), "there is no namespace `nowhere`", 1),
        (config_map("name: ..", ""), "RFC 1123", 1),
        (lamp("{}").replace("Lamp", "Torch"), "does not serve Torch", 1),
        (lamp("{}").replace("/v1", "/v2"), "it serves Lamp in example.com/v1", 1),
    ] {
        let said = refusal(cluster.live_of(&manifest, ""), "dry-run-refused");
        assert_has(&said, told);
        assert_has(&said, &format!("new.yaml:{line}:"));
    }
}

fn a_changed_crd_is_awaited(cluster: &Cluster, crd: &str) {
    let crd = crd.replace("watts:", "shade: {type: string}\n                watts:");
    let new = format!("{crd}---\n{}", lamp("{socket: e27, shade: green}"));
    assert_eq!(cluster.changes_to(&new, "")[0], "desk: +spec.shade");
    refusal(cluster.live_of(&new.replace("green", "[]"), ""), "wrong-field-type");
}

fn no_secret_is_quoted(cluster: &Cluster) {
    let policy = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: telltale}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}
  validations: [{expression: 'object.metadata.name != \"told\"', messageExpression: '\"starts with \" + object.data.pin.substring(0, 6)'}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: telltale}
spec: {policyName: telltale, validationActions: [Deny]}
";
    cluster.apply("", policy);
    cluster.scratch.write(
        "new.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: told}, stringData: {pin: hunter2}}",
    );
    // The server takes a moment to load a policy.
    let quotes =
        |_: &u32| cluster.server.kubectl("create --dry-run=server -f new.yaml").stderr.contains("aHVudG");
    assert!((0..200).find(quotes).is_some());
    let said = refusal(cluster.live("new.yaml"), "dry-run-refused");
    assert_has(&said, "withheld");
    assert!(!said.contains("aHVudG") && !said.contains("hunter2"), "{said}");
}

fn encrypted_values_stay_unknown(cluster: &Cluster) {
    cluster.apply("--server-side", &config_map("name: sealed", "kept: plum-tree, dropped: pear-tree"));
    let ciphertext = "'ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]'";
    let sealed = |keys: &[&str]| {
        let data: Vec<_> = keys.iter().map(|key| format!("{key}: {ciphertext}")).collect();
        config_map("name: sealed", &data.join(", "))
            .replace(" data: {", &format!(" sops: {{mac: {ciphertext}}}, data: {{"))
    };
    // The server would refuse the `sops` block, had it been sent.
    assert_eq!(cluster.live_of(&sealed(&["kept", "dropped"]), "").output(), "");
    assert_eq!(
        cluster.changes_to(&sealed(&["kept", "added"]), ""),
        ["sealed: +data.added", "sealed: -data.dropped"]
    );
    cluster.scratch.write("got.yaml", cluster.kubectl("get configmap/sealed -o yaml"));
    for run in [cluster.live("new.yaml"), cluster.scratch.ken("diff got.yaml new.yaml")] {
        assert_has(&run.stdout, "data.dropped");
        assert!(!run.stdout.contains("-tree") && !run.stdout.contains("data.kept"), "{run:?}");
    }
}

fn missing_rights_are_named(cluster: &Cluster) {
    let own = cluster.kubectl("config view --raw --flatten -o json");
    let mut config: serde_json::Value = serde_json::from_str(&own).unwrap();
    config["users"][0]["user"]["as"] = "reader".into();
    cluster.scratch.write("reader.json", config.to_string());
    let try_as_reader = || cluster.live_of(&deployment("web", "", ""), "--kubeconfig reader.json");
    assert_has(&refusal(try_as_reader(), "cannot-read-cluster"), "cannot get resource");

    cluster.kubectl("create role reader --verb=get --resource=deployments");
    cluster.kubectl("create rolebinding reader --role=reader --user=reader");
    assert!(
        (0..200).any(|_| cluster.server.kubectl("auth can-i get deployments --as=reader").code == Some(0))
    );
    assert_has(&refusal(try_as_reader(), "cannot-read-cluster"), "cannot patch resource");
}
