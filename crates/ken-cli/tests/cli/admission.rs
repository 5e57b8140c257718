//! Admission where hosts differ: across files, in a diff, for a patch, and under Argo CD.

use crate::scratch::{KEN, Run, Scratch, assert_has};

const NAMESPACE: &str = "\
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}
";

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers: [{name: web, image: web}]
  hostIPC: true
";

fn policy(operation: &str, expression: &str) -> String {
    format!(
        "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: sizes}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [{operation}], resources: [configmaps]}}]
  validations: [{{expression: \"{expression}\"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: sizes}}
spec: {{policyName: sizes, validationActions: [Deny]}}
"
    )
}

fn config_map(size: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: disk, namespace: shop}}\ndata: {{size: {size}}}\n"
    )
}

#[test]
fn a_namespace_holds_for_the_files_before_it() {
    let scratch = Scratch::new(&[("a.yaml", POD), ("b.yaml", NAMESPACE)]);
    assert_has(&scratch.ken("vet a.yaml b.yaml").error("pod-security"), "a.yaml:6:12");
}

#[test]
fn a_patch_is_refused_only_for_what_it_sets() {
    let patch = POD.replace("shop}", "shop, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}");
    let harmless = patch.replace("true", "false");
    let scratch = Scratch::new(&[("shop.yaml", NAMESPACE), ("bad.yaml", &patch), ("good.yaml", &harmless)]);
    assert_eq!(scratch.ken("vet shop.yaml bad.yaml").error("pod-security").matches("error[").count(), 1);
    let run = scratch.ken("vet shop.yaml good.yaml");
    assert_has(&run.stderr, "warning[pod-security]");
    run.output();
}

#[test]
fn a_diff_judges_each_object_by_its_operation() {
    let grows = "oldObject.data.size <= object.data.size";
    for (operation, expression, old, new, exit_code) in [
        ("UPDATE", grows, Some("a"), Some("b"), 1),
        ("UPDATE", grows, Some("b"), Some("a"), 2),
        ("CREATE", "false", Some("a"), Some("b"), 1),
        ("CREATE", "false", None, Some("b"), 2),
        ("DELETE", "oldObject.data.size == 'a'", Some("a"), None, 1),
        ("DELETE", "oldObject.data.size == 'a'", Some("b"), None, 2),
    ] {
        let side = |size: Option<&str>| {
            policy(operation, expression) + "---\n" + &size.map(config_map).unwrap_or_default()
        };
        let program = |name: &str| {
            format!(
                "import file\nimport yaml\nitems = [o for o in yaml.decode_all(file.read('{name}')) if o]"
            )
        };
        let scratch = Scratch::new(&[
            ("old.yaml", &side(old)),
            ("new.yaml", &side(new)),
            ("old.k", &program("old.yaml")),
            ("new.k", &program("new.yaml")),
        ]);
        for arguments in ["old.yaml new.yaml", "old.k new.k", "old.k new.k --sandbox"] {
            let run = scratch.ken(&format!("diff {arguments}"));
            let is_denied = run.stderr.contains("error[admission-policy]");
            assert_eq!(
                (run.code, is_denied),
                (Some(exit_code), exit_code == 2),
                "{operation} {arguments}: {run:?}"
            );
        }
    }
}

#[test]
fn a_policy_that_quotes_the_old_object_shows_no_copy_of_an_old_secret() {
    let policy = policy("UPDATE", "false\", messageExpression: \"'it was ' + oldObject.data.size");
    let side = |password: &str| {
        let secret =
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{a: {password}}}}}");
        format!("{policy}---\n{secret}\n---\n{}", config_map(password))
    };
    let scratch = Scratch::new(&[("old.yaml", &side("kT8vq2Lm0x")), ("new.yaml", &side("Zp4nw9Rb1c"))]);
    let run = scratch.ken("diff old.yaml new.yaml");
    assert_has(&run.stderr, "it was ");
    assert!(!run.stderr.contains("kT8vq2Lm0x"), "{}", run.stderr);
}

#[test]
fn argo_cd_puts_an_object_without_a_namespace_in_its_destination() {
    let objects = format!("{NAMESPACE}---\n{}", POD.replace(", namespace: shop", ""));
    let program = "import file\nimport yaml\nitems = yaml.decode_all(file.read('objects.yaml'))";
    let scratch = Scratch::new(&[("objects.yaml", &objects), ("main.k", program)]);
    let render_for = |namespace: &str| -> Run {
        let mut command = scratch.command(KEN, "");
        command
            .args(["argocd", "main.k", "--sandbox"])
            .env("ARGOCD_APP_NAMESPACE", namespace)
            .output()
            .unwrap()
            .into()
    };
    render_for("shop").error("pod-security");
    render_for("blog").output();
}
