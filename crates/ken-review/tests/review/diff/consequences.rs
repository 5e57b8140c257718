use ken_review::diff::Diff;

use super::{deployment, diff, filled, object};

fn told(diff: &Diff) -> String {
    let groups = diff.consequences().into_iter().map(|group| group.what);
    let line = |it: ken_review::diff::Consequence| {
        format!("{}{} {}", it.effect.name(), if it.severe { "!" } else { "" }, it.message)
    };
    groups.map(line).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check(template: &str, cases: &[(&str, &str, &str)]) {
    for (old, new, expected) in cases {
        assert_eq!(told(&filled(template, old, new)), *expected, "from `{old}` to `{new}`");
    }
}

#[test]
fn deletions_that_lose_data_are_severe() {
    for (api_version, kind, rest, start) in [
        ("v1", "ConfigMap", "", "delete "),
        ("v1", "Namespace", "", "delete!"),
        ("v1", "PersistentVolumeClaim", "", "delete!"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "delete!"),
        ("s3.aws.upbound.io/v1", "Bucket", "spec: {forProvider: {}}", "delete!"),
        ("s3.aws.upbound.io/v1", "Bucket", "spec: {forProvider: {}, deletionPolicy: Orphan}", "delete "),
        (
            "s3.aws.upbound.io/v1",
            "Bucket",
            "spec: {forProvider: {}, managementPolicies: [Observe]}",
            "delete ",
        ),
        ("s3.services.k8s.aws/v1", "Bucket", "", "delete!"),
    ] {
        assert!(told(&diff(&object(api_version, kind, rest), "")).starts_with(start), "{kind} {rest}");
    }
}

#[test]
fn only_a_new_template_restarts_pods() {
    let restart = "restart pods are replaced, as their template changes";
    check(
        &deployment("containers: [{name: a, image: '@@'}]"),
        &[("a:1", "a:2", &format!("{restart}; image a:1 becomes a:2"))],
    );
    check(
        &object("apps/v1", "StatefulSet", "spec: {@@}"),
        &[
            ("replicas: 1", "replicas: 2", ""),
            (
                "updateStrategy: {type: OnDelete}",
                "updateStrategy: {type: OnDelete}, template: {spec: {}}",
                "",
            ),
        ],
    );
}

#[test]
fn rbac_is_wider_only_by_rights_that_no_old_rule_gave() {
    check(
        &object("rbac.authorization.k8s.io/v1", "Role", "rules: [{apiGroups: [''], @@}]"),
        &[
            (
                "resources: [pods], verbs: [get]",
                "resources: [pods], verbs: [get, delete]",
                "access now allows delete on pods",
            ),
            ("resources: [pods], verbs: ['*']", "resources: [pods], verbs: [get]", ""),
            ("resources: ['*/scale'], verbs: [get]", "resources: [pods/scale], verbs: [get]", ""),
            (
                "resources: [secrets], verbs: [get], resourceNames: [a]",
                "resources: [secrets], verbs: [get]",
                "access! now allows get on secrets",
            ),
        ],
    );
    let binding = "roleRef: {kind: ClusterRole, name: cluster-admin}\nsubjects: [@@]";
    check(
        &object("rbac.authorization.k8s.io/v1", "RoleBinding", binding),
        &[
            ("", "{kind: User, name: ci}", "access! User ci gets the ClusterRole cluster-admin"),
            ("{kind: User, name: ci}", "", ""),
        ],
    );
}

#[test]
fn networks_are_wider_by_new_flows_and_by_lost_limits() {
    let policy = object("networking.k8s.io/v1", "NetworkPolicy", "spec: {podSelector: {}, @@}");
    let narrow = "ingress: [{from: [{podSelector: {matchLabels: {app: a}}}], ports: [{port: 80}]}]";
    check(
        &policy,
        &[
            ("", narrow, "access now allows ingress from pods with app=a on TCP port 80"),
            (narrow, "ingress: [{}]", "access now allows ingress from anywhere on every port"),
            ("ingress: [{}]", narrow, ""),
            ("policyTypes: [Ingress, Egress]", "", "access no longer limits egress"),
        ],
    );
    let policy = policy.replace("@@", narrow);
    assert_eq!(told(&diff("", &policy)), "");
    assert_eq!(told(&diff(&policy, "")), "delete it is deleted; access no longer limits ingress");
    check(
        &object("v1", "Service", "spec: {ports: [{port: 80}], @@}"),
        &[
            ("", "type: NodePort", "access TCP port 80 is open outside the cluster, through a NodePort"),
            ("type: NodePort", "", ""),
        ],
    );
}
