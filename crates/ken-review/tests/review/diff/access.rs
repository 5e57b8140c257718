use super::{check, deployment, diff, filled, object, told};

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
    check(
        &object("rbac.authorization.k8s.io/v1", "RoleBinding", &binding.replace("cluster-admin", "view")),
        &[
            ("", "{kind: Group, name: staff}", "access Group staff gets the ClusterRole view"),
            (
                "",
                "{kind: Group, name: 'system:serviceaccounts'}",
                "access! Group system:serviceaccounts gets the ClusterRole view",
            ),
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

#[test]
fn a_policy_opens_a_direction_only_where_another_had_shut_it() {
    let policy = |name: &str, spec: &str| {
        object("networking.k8s.io/v1", "NetworkPolicy", &format!("spec: {{podSelector: {{}}, {spec}}}"))
            .replace("web", name)
    };
    let opened = "access now allows egress to anywhere on every port";
    let dormant = "policyTypes: [Ingress], egress: [{}]";
    let outward = "policyTypes: [Ingress, Egress], egress: [{}]";
    let beside = |other: &str| policy("other", other) + &policy("web", "@@");
    check(&beside("policyTypes: [Egress]"), &[("", outward, opened), (dormant, outward, opened)]);
    check(&beside("policyTypes: [Ingress]"), &[("", outward, "")]);
    check(&beside("policyTypes: [Egress]").replacen("shop", "bank", 1), &[("", outward, "")]);

    let cilium = object("cilium.io/v2", "CiliumNetworkPolicy", "spec: {egress: [@@]}");
    let unread = "access may allow more traffic: ken does not read the rules of this kind";
    check(&cilium, &[("", "{toEntities: [world]}", unread)]);
}

#[test]
fn a_role_is_wider_by_the_roles_that_take_in_its_rules() {
    let role = |name: &str, labels: &str, rest: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {name}, labels: {{{labels}}}}}, {rest}}}\n---\n"
        )
    };
    let gatherer =
        role("watcher", "", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {watch: a}}]}");
    let reads = |what: &str| {
        role("reader", "@@", &format!("rules: [{{apiGroups: [''], resources: [{what}], verbs: [get]}}]"))
    };
    let view = "rbac.authorization.k8s.io/aggregate-to-view: 'true'";
    check(
        &(gatherer + &reads("pods")),
        &[
            ("", "watch: a", "access its rights now go to all who have the ClusterRole watcher"),
            ("", "watch: b", ""),
            ("", view, "access its rights now go to all who have the ClusterRole view"),
            ("", &view.replace("true", "false"), ""),
            (view, "", ""),
        ],
    );
    check(&reads("secrets"), &[("", view, "access! its rights now go to all who have the ClusterRole view")]);
}

#[test]
fn a_mesh_is_wider_by_what_it_no_longer_holds_back() {
    let policy = object("security.istio.io/v1", "AuthorizationPolicy", "spec: {@@}");
    let login = "action: CUSTOM, provider: {name: sso}, rules: [{}]";
    check(
        &policy,
        &[
            (login, "action: AUDIT, rules: [{}]", "access no longer limits requests as it did"),
            (login, &login.replace("sso", "open"), "access leaves the decision to another provider"),
            (
                login,
                &login.replace("[{}]", "[]"),
                "access no longer has its provider check requests from anyone",
            ),
            ("action: AUDIT", login, ""),
        ],
    );
    let policy = policy.replace("@@", login);
    assert_eq!(told(&diff("", &policy)), "");
    assert_eq!(told(&diff(&policy, "")), "delete it is deleted; access no longer limits requests as it did");
    let dry_run = policy.replace("name: web", "name: web, annotations: {istio.io/dry-run: 'true'}");
    assert_eq!(told(&diff(&policy, &dry_run)), "access no longer limits requests as it did");
    check(
        &object("security.istio.io/v1", "PeerAuthentication", "spec: {mtls: {mode: @@}}"),
        &[
            ("STRICT", "PERMISSIVE", "access now accepts requests without mutual TLS"),
            ("STRICT", "UNSET", "access no longer requires mutual TLS"),
            ("DISABLE", "STRICT", ""),
        ],
    );
}

#[test]
fn admission_is_wider_by_the_checks_that_it_loses() {
    check(
        "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {pod-security.kubernetes.io/enforce: @@}}}",
        &[
            ("restricted", "baseline", "access no longer holds pods to the Pod Security level restricted"),
            ("baseline", "restricted", ""),
        ],
    );
    let spec = "spec: {policyName: pinned, validationActions: [@@]}";
    check(
        &object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", spec),
        &[("Deny", "Warn", "access no longer denies what breaks the policy pinned"), ("Warn", "Deny", "")],
    );
}

/// The consequences of a change to a pod's spec, without the restart.
fn gains(old: &str, new: &str) -> String {
    let all = told(&filled(&deployment("@@"), old, new));
    all.split("; ").filter(|consequence| consequence.starts_with("access")).collect::<Vec<_>>().join("; ")
}

fn container(context: &str) -> String {
    format!("containers: [{{name: app, securityContext: {{{context}}}}}]")
}

#[test]
fn a_weaker_security_context_is_wider_and_a_stronger_one_is_not() {
    for (strong, weak, expected) in [
        ("allowPrivilegeEscalation: false", "", "access the container app now may gain privileges"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "access the container app now may run as root"),
        ("runAsUser: 1000", "", "access the container app now may run as root"),
        ("", "runAsUser: 0", "access the container app now asks to run as root"),
        (
            "readOnlyRootFilesystem: true",
            "",
            "access the container app now may write to its root file system",
        ),
        (
            "seccompProfile: {type: RuntimeDefault}",
            "",
            "access the container app now may run without seccomp",
        ),
        ("capabilities: {drop: [NET_RAW]}", "", "access the container app now has the capabilities NET_RAW"),
        (
            "",
            "capabilities: {add: [CHOWN, SYS_ADMIN]}",
            "access! the container app now has the capabilities SYS_ADMIN",
        ),
        (
            "capabilities: {add: [SYS_TIME]}",
            "privileged: true",
            "access! the container app now runs privileged",
        ),
    ] {
        assert_eq!(gains(&container(strong), &container(weak)), expected);
        assert_eq!(gains(&container(weak), &container(strong)), "", "{strong}");
    }
}

#[test]
fn privileges_count_wherever_in_the_pod_they_are_set() {
    let in_container = container("runAsNonRoot: true");
    let in_pod = format!("securityContext: {{runAsNonRoot: true}}, {}", container(""));
    assert_eq!([gains(&in_container, &in_pod), gains(&in_pod, &in_container)], ["", ""]);

    let helper = ", initContainers: [{name: setup}]";
    assert_eq!(
        gains(&in_container, &(in_container.clone() + helper)),
        "access the container setup now may run as root"
    );
    assert_eq!(gains(&in_pod, &(in_pod.clone() + helper)), "");
    assert_eq!(
        gains(&in_pod, &(in_pod.clone() + ", hostPID: true")),
        "access! each pod now shares the node's processes"
    );

    assert_eq!(told(&diff("", &deployment(&container("")))), "");
    assert_eq!(
        told(&diff("", &deployment(&container("privileged: true")))),
        "access! the container app now runs privileged"
    );
}
