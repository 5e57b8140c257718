use super::project;
use crate::scratch::{Run, Scratch, assert_has};

const POLICY: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pinned}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]
  validations:
    - expression: object.spec.containers.all(c, !c.image.endsWith(params.data.floating))
      message: pin the image
";

const BINDING: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pinned}
spec:
  policyName: pinned
  validationActions: [Deny]
  paramRef: {name: tags, namespace: rules, parameterNotFoundAction: Deny}
";

const PARAMETER: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: tags, namespace: rules}, data: {floating: ':latest'}}\n";

fn with_rules(documents: &[&str]) -> Scratch {
    let scratch = project();
    scratch.write("rules.yaml", documents.join("---\n"));
    scratch
}

fn render_under(documents: &[&str]) -> Run {
    with_rules(documents).ken("render app -D tag=latest --policy rules.yaml --no-excerpts")
}

#[test]
fn an_admission_policy_refuses_or_warns_at_the_field() {
    let told = render_under(&[POLICY, BINDING, PARAMETER]).error("admission-policy");
    for part in ["pin the image", "`pinned`", "at app/main.k:13:"] {
        assert_has(&told, part);
    }
    with_rules(&[POLICY, BINDING, PARAMETER]).ken("render app -D tag=v1 --policy rules.yaml").output();
    let warned = render_under(&[POLICY, &BINDING.replace("[Deny]", "[Warn]"), PARAMETER]);
    assert_has(&warned.stderr, "pin the image");
    warned.output();
}

#[test]
fn a_policy_for_pods_refuses_the_workload_that_would_make_them() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, \
               spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: 'a:latest'}]}}}}";
    let scratch = with_rules(&[POLICY, BINDING, PARAMETER]);
    scratch.ken_with_stdin("vet - --policy rules.yaml", job).error("admission-policy");
}

#[test]
fn its_parts_may_be_in_several_files_and_beside_invariants() {
    let scratch = project();
    for (name, text) in [("policy", POLICY), ("binding", BINDING), ("parameter", PARAMETER)] {
        scratch.write(&format!("rules/{name}.yaml"), text);
    }
    let render = |policies: &str| scratch.ken(&format!("render app -D tag=latest {policies}"));
    render("--policy rules").error("admission-policy");
    render("--policy rules/parameter.yaml --policy rules/binding.yaml --policy rules/policy.yaml")
        .error("admission-policy");
    scratch.write("rules/more.k", "invariant_fine = lambda object {\n    True\n}");
    scratch.write("rules/kcl.yaml", "kcl_options: []");
    render("--policy rules").error("admission-policy");
}

#[test]
fn a_file_that_could_never_refuse_anything_is_an_error() {
    let kyverno = "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: pinned}}\n";
    for (documents, told) in [
        (&[POLICY, PARAMETER][..], "it has no binding"),
        (&[BINDING], "it binds `pinned`, which is not among the policies"),
        (&[POLICY, &BINDING.replace("[Deny]", "[Audit]"), PARAMETER], "its bindings only audit"),
        (&[POLICY, BINDING, PARAMETER, kyverno], "ken does not run this kind of policy"),
        (&[POLICY, BINDING, PARAMETER, &BINDING.replace("[Deny]", "[Warn]")], "twice"),
        (&[PARAMETER], "has no invariant and no admission policy"),
        (&[""], "has no invariant and no admission policy"),
    ] {
        assert_has(&render_under(documents).error("bad-policy"), told);
    }
    let misspelt = render_under(&[&POLICY.replace("validations", "validation"), BINDING, PARAMETER]);
    assert_has(&misspelt.error("unknown-field"), "rules.yaml:8:");
}

#[test]
fn the_output_cannot_replace_a_part_of_the_policy() {
    let scratch = with_rules(&[POLICY, BINDING, PARAMETER]);
    let rendered = scratch.ken("render app -D tag=latest").output();
    let weaker = [
        &POLICY.replace("!c.image", "true || c.image"),
        &BINDING.replace("[Deny]", "[Audit]"),
        &PARAMETER.replace("latest", "none"),
    ];
    let stream = [weaker.map(String::as_str).join("---\n"), rendered].join("---\n");
    scratch.ken_with_stdin("vet - --policy rules.yaml", &stream).error("admission-policy");
}

#[test]
fn a_waiver_covers_the_policy_but_not_the_clusters_own_of_that_name() {
    let scratch = with_rules(&[POLICY, BINDING, PARAMETER]);
    scratch.write("waivers.yaml", "waivers: [{rule: pinned, kind: Pod, reason: Nightly.}]");
    let flags = "--policy rules.yaml --policy waivers.yaml";
    let rendered = scratch.ken(&format!("render app -D tag=latest {flags}")).output();
    let stream = [POLICY, BINDING, PARAMETER, &rendered].join("---\n");
    scratch.ken_with_stdin(&format!("vet - {flags}"), &stream).error("admission-policy");
}

#[test]
fn a_policy_for_changes_is_applied_by_a_diff_and_named_elsewhere() {
    let condition = "object.spec.containers[1].image >= oldObject.spec.containers[1].image";
    let policy = POLICY
        .replace("CREATE, UPDATE", "UPDATE")
        .replace("object.spec.containers.all(c, !c.image.endsWith(params.data.floating))", condition)
        .replace("pin the image", "never go back");
    let scratch = with_rules(&[&policy, BINDING, PARAMETER]);
    for tag in ["v1", "v2"] {
        let run = scratch.ken(&format!("render app -D tag={tag} -o {tag}.yaml --policy rules.yaml"));
        assert_has(&run.stderr, "warning[policy-not-checked]");
        run.output();
    }
    let forward = scratch.ken("diff v1.yaml v2.yaml --policy rules.yaml");
    assert_eq!((forward.code, forward.stderr.as_str()), (Some(1), ""));
    let back = scratch.ken("diff v2.yaml v1.yaml --policy rules.yaml");
    assert_eq!(back.code, Some(2));
    assert_has(&back.stderr, "never go back");
}
