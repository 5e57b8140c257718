//! KCLRuns and KCLArtifacts in a repository, which `ken diff` and `ken vet` follow to their programs.

use crate::scratch::{Scratch, assert_has};

const SOURCE: &str = "interval: 10m, path: ./app, sourceRef: {kind: GitRepository, name: flux-system}";

fn program(fields: &str) -> String {
    format!("apiVersion = 'v1'\nkind = 'ConfigMap'\nmetadata = {{name = 'made'}}\ndata = {{{fields}}}\n")
}

fn deployer(kind: &str, spec: &str) -> String {
    let version = if kind == "Kustomization" {
        "kustomize.toolkit.fluxcd.io/v1"
    } else {
        "krm.kcl.dev.fluxcd/v1alpha1"
    };
    format!(
        "---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: app, namespace: shop}}, spec: {{{spec}}}}}\n"
    )
}

/// Two sides with the same `cluster`, and programs that set these fields.
fn sides(cluster: &str, old: &str, new: &str) -> Scratch {
    Scratch::new(&[
        ("old/cluster/app.yaml", cluster),
        ("old/app/main.k", &program(old)),
        ("new/cluster/app.yaml", cluster),
        ("new/app/main.k", &program(new)),
    ])
}

#[test]
fn a_run_gets_its_arguments_as_the_controller_passes_them() {
    let run = format!(
        "{SOURCE}, prune: true, argumentsReferences: [{{kind: ConfigMap, name: values}}], \
         decryption: {{provider: sops, secretRef: {{name: keys}}}}, dependsOn: [{{kind: HelmRelease, name: base}}], \
         rollout: {{groupBy: app, steps: [{{percent: 5}}]}}"
    );
    let values = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: shop}, \
                  data: {quoted: '\"word\"'}, binaryData: {text: dGV4dA==, store: /w==}}\n";
    let cluster = deployer("KCLRun", &run) + values;
    let scratch = sides(&cluster, "a = 'old'", "a = option('quoted') + option('text')");
    let diff = scratch.ken("diff old new --allow-unknown-kinds --format json");
    assert_eq!(diff.code, Some(1), "{}", diff.stderr);
    assert_has(&diff.stdout, r#""value":"\"word\"text""#);

    scratch.write("new/app/main.k", program("a = option('store', default='none')"));
    let refused = scratch.ken("diff old new --allow-unknown-kinds");
    assert_eq!(refused.code, Some(2));
    assert_has(&refused.stderr, "is not UTF-8 text");
}

#[test]
fn an_artifact_is_followed_and_what_its_kustomization_changes_is_named() {
    let cluster = |more: &str| {
        let consumer =
            format!("interval: 10m, prune: true, sourceRef: {{kind: ExternalArtifact, name: app}}, {more}");
        deployer("KCLArtifact", SOURCE) + &deployer("Kustomization", &consumer)
    };
    let scratch = sides(&cluster("path: ./"), "a = 'old'", "a = 'new'");
    let diff = scratch.ken("diff old new --allow-unknown-kinds");
    assert_has(&diff.stdout, "0 to create, 1 to update, 0 to delete, 2 unchanged\n");
    assert_has(&diff.stdout, "update ConfigMap shop/made");
    let warnings = || scratch.ken_in("new", "vet . --allow-unknown-kinds").stderr;
    assert!(!warnings().contains("is left out"), "{}", warnings());

    scratch.write("new/cluster/app.yaml", cluster("namePrefix: blue-"));
    assert_has(&warnings(), "ken has the objects of its KCLArtifact without its `namePrefix`");
    assert_has(&scratch.ken("diff old new --allow-unknown-kinds").stdout, "1 unseen");

    scratch.write("new/app/main.k", program("a = 1"));
    assert_eq!(scratch.ken_in("new", "vet . --allow-unknown-kinds").code, Some(1));
}
