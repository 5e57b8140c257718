//! The page never says that something is safer than it is.

use super::{assert_rows, card, page, rows};
use crate::scratch::{Scratch, assert_has};

fn page_of(objects: &[String]) -> String {
    Scratch::new(&[("all.yaml", &objects.join("---\n"))]).ken("report --allow-unknown-kinds").output()
}

/// `rest` is in YAML's flow style. `name` may be followed by more metadata.
fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    let namespace = if kind.starts_with("Cluster") { "" } else { ", namespace: shop" };
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}{namespace}}}, {rest}}}\n")
}

/// It has no risky setting of its own.
fn pod(name: &str) -> String {
    let spec = "spec: {securityContext: {runAsNonRoot: true}, containers: [{name: a, image: 'a:1', resources: {limits: {memory: 1Gi}}}]}";
    object("v1", "Pod", &format!("{name}, labels: {{app: {name}}}"), spec)
}

fn policy(name: &str, spec: &str) -> String {
    object("networking.k8s.io/v1", "NetworkPolicy", name, &format!("spec: {{{spec}}}"))
}

fn service(name: &str, program: &str, more: &str) -> String {
    object(
        "v1",
        "Service",
        name,
        &format!("spec: {{selector: {{app: {program}}}, ports: [{{port: 80}}], {more}}}"),
    )
}

fn rbac(kind: &str, name: &str, rest: &str) -> String {
    object("rbac.authorization.k8s.io/v1", kind, name, rest)
}

fn binding(kind: &str, role: &str) -> String {
    let role = format!("roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: '{role}'}}");
    rbac(
        kind,
        "grant",
        &format!("{role}, subjects: [{{kind: ServiceAccount, name: robot, namespace: shop}}]"),
    )
}

#[test]
fn source_ranges_are_a_limit_only_if_they_leave_the_internet_out() {
    let annotated = |ranges: &str| {
        format!("door, annotations: {{service.beta.kubernetes.io/load-balancer-source-ranges: '{ranges}'}}")
    };
    for (name, more, is_limited) in [
        ("door".to_owned(), "loadBalancerSourceRanges: [192.0.2.0/24]", true),
        (annotated("192.0.2.0/24"), "", true),
        (annotated("192.0.2.0/24, 0.0.0.0/0"), "", false),
        (annotated(" "), "", false),
        ("door".to_owned(), "loadBalancerSourceRanges: [0.0.0.0/0]", false),
        ("door".to_owned(), "loadBalancerSourceRanges: [10.0.0.0/8, '::/0']", false),
        ("door".to_owned(), "loadBalancerSourceRanges: [0.0.0.0/1, 128.0.0.0/1]", false),
    ] {
        let page = page_of(&[service(&name, "web", &format!("type: LoadBalancer, {more}"))]);
        assert_eq!(rows(&page, "exposure").contains("Only from 192.0.2.0/24"), is_limited, "{name} {more}");
        assert_eq!(
            rows(&page, "exposure").contains("possibly the whole internet"),
            !is_limited,
            "{name} {more}"
        );
        assert_eq!(rows(&page, "risks").contains("shop/door"), !is_limited, "{name} {more}");
    }
    let both = "type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24], externalIPs: [203.0.113.9]";
    assert_rows(
        &page_of(&[pod("web"), service("door", "web", both)]),
        &[("exposure", "203.0.113.9, on port 80 | shop/web | Anyone")],
    );
}

#[test]
fn a_policy_that_admits_nearly_everyone_is_no_limit() {
    let excluding =
        "{namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [guests]}]}}";
    let named =
        "{namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: Exists}]}}";
    for (peers, summary) in [
        ("{ipBlock: {cidr: 192.168.7.0/24}}", "All limit their callers"),
        ("{podSelector: {}}", "All limit their callers"),
        ("{ipBlock: {cidr: 0.0.0.0/0, except: [192.0.2.9/32]}}", "1 open to anything"),
        ("{ipBlock: {cidr: 3.0.0.0/8}}]}, {from: [{ipBlock: {cidr: 4.0.0.0/8}}", "1 open to anything"),
        ("{ipBlock: {cidr: 10.0.0.0/8}}", "1 open to the whole cluster"),
        ("{namespaceSelector: {}}", "1 open to the whole cluster"),
        (excluding, "1 open to the whole cluster"),
        (named, "1 open to the whole cluster"),
        (
            "{namespaceSelector: {}, podSelector: {matchLabels: {app: scraper}}}",
            "1 open to a label in any namespace",
        ),
    ] {
        let page = page_of(&[
            pod("vault"),
            policy("vault", &format!("podSelector: {{}}, ingress: [{{from: [{peers}]}}]")),
        ]);
        assert_has(&card(&page, "network"), summary);
        assert_eq!(rows(&page, "risks").contains("shop/vault"), !summary.starts_with("All"), "{peers}");
    }
}

#[test]
fn what_only_the_cluster_knows_is_taken_to_allow() {
    let guarded = |peer: &str| {
        policy(
            "db",
            &format!(
                "podSelector: {{matchLabels: {{app: db}}}}, ingress: [{{from: [{peer}], ports: [{{port: 5432}}]}}]"
            ),
        )
    };
    let by_label = guarded("{namespaceSelector: {matchLabels: {team: a}}}");
    assert_rows(
        &page_of(&[pod("db"), pod("web"), by_label]),
        &[("network", "shop/web on port 5432"), ("network", "taken to match")],
    );

    let homeless = pod("web").replace(", namespace: shop", "");
    let by_name = guarded("{podSelector: {matchLabels: {app: web}}}");
    assert_rows(
        &page_of(&[pod("db"), homeless, by_name]),
        &[("network", "| web on port 5432"), ("network", "web program (Pod) | Anything")],
    );

    let calling = policy(
        "web",
        "podSelector: {matchLabels: {app: web}}, egress: [{to: [{podSelector: {matchLabels: {app: db}}}]}]",
    );
    let by_address = guarded("{ipBlock: {cidr: 10.244.0.0/24}}");
    assert_rows(
        &page_of(&[pod("db"), pod("web"), calling, by_address]),
        &[("network", "shop/web on port 5432")],
    );
}

#[test]
fn a_role_is_judged_by_what_it_allows() {
    let gathering =
        rbac("ClusterRole", "team", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {to: team}}]}");
    let part = |label: &str| {
        rbac(
            "ClusterRole",
            &format!("part, labels: {{{label}}}"),
            "rules: [{apiGroups: [''], resources: [secrets], verbs: [list]}]",
        )
    };
    let any_exec =
        rbac("ClusterRole", "shell", "rules: [{apiGroups: ['*'], resources: ['*/exec'], verbs: [create]}]");
    let to_view = "rbac.authorization.k8s.io/aggregate-to-view: 'true'";
    for (objects, finding) in [
        (vec![binding("ClusterRoleBinding", "admin")], "High | Allows gaining further rights"),
        (vec![binding("RoleBinding", "edit")], "Medium | Allows reading all secrets"),
        (
            vec![binding("ClusterRoleBinding", "system:controller:generic-garbage-collector")],
            "High | Allows reading every secret",
        ),
        (
            vec![binding("ClusterRoleBinding", "team"), gathering, part("to: team")],
            "High | Allows reading every secret",
        ),
        (vec![binding("ClusterRoleBinding", "view"), part(to_view)], "High | Allows reading every secret"),
        (vec![binding("RoleBinding", "shell"), any_exec], "Medium | Allows running commands"),
        (
            vec![binding("RoleBinding", "harmless-sounding")],
            "Medium | Grants a role that is defined elsewhere",
        ),
    ] {
        assert_rows(&page_of(&objects), &[("risks", finding), ("risks", "to shop/robot")]);
    }
    assert_eq!(
        card(&page_of(&[binding("ClusterRoleBinding", "view")]), "risks"),
        "Risky settings None found"
    );
    assert_rows(
        &page_of(&[part(to_view)]),
        &[("access", "built-in roles admin, edit and view | Read secrets list")],
    );
}

#[test]
fn each_host_stands_beside_its_program() {
    let path = |path: &str, service: &str| {
        format!(
            "{{path: {path}, pathType: Prefix, backend: {{service: {{name: {service}, port: {{number: 80}}}}}}}}"
        )
    };
    let ingress = format!(
        "spec: {{tls: [{{hosts: [www.example.com]}}], defaultBackend: {{service: {{name: gone, port: {{number: 80}}}}}}, rules: [\
         {{host: www.example.com, http: {{paths: [{}, {}]}}}}, {{host: staff.example.com, http: {{paths: [{}]}}}}]}}",
        path("/", "first"),
        path("/admin", "second"),
        path("/", "second"),
    );
    let route = "spec: {parentRefs: [{name: edge}], hostnames: [api.example.com], rules: [\
        {matches: [{path: {value: /v1}}], backendRefs: [{name: first}]}, {matches: [{path: {value: /v2}}], backendRefs: [{name: second}]}]}";
    let mesh = "spec: {hosts: [mesh.example.com], gateways: [edge], http: [{route: [{destination: {host: second.shop.svc.cluster.local}}]}]}";
    let page = page_of(&[
        pod("store"),
        pod("office"),
        service("first", "store", ""),
        service("second", "office", ""),
        object("networking.k8s.io/v1", "Ingress", "entrance", &ingress),
        object(
            "gateway.networking.k8s.io/v1",
            "Gateway",
            "edge",
            "spec: {listeners: [{name: web, port: 80, protocol: HTTP}]}",
        ),
        object("gateway.networking.k8s.io/v1", "HTTPRoute", "api", route),
        object("networking.istio.io/v1", "VirtualService", "mesh", mesh),
    ]);
    assert_rows(
        &page,
        &[
            ("exposure", "\nwww.example.com encrypted | shop/store |"),
            ("exposure", "\nwww.example.com/admin encrypted | shop/office |"),
            ("exposure", "\nstaff.example.com no encryption set here | shop/office |"),
            (
                "exposure",
                "\nAny other host name or path no encryption set here | Not known: the address shop/gone is defined elsewhere",
            ),
            (
                "exposure",
                "\napi.example.com/v1, through the gateway edge no encryption set here | shop/store |",
            ),
            (
                "exposure",
                "\napi.example.com/v2, through the gateway edge no encryption set here | shop/office |",
            ),
            ("exposure", "\nmesh.example.com, through the gateway edge | shop/office |"),
        ],
    );
}

#[test]
fn the_card_counts_every_program_at_risk() {
    let page = page(include_str!("fleet.k"), "-D apps=37");
    assert_eq!(card(&page, "risks"), "Risky settings 74 findings, none high 2 risks in 37 programs");
    assert_rows(
        &page,
        &[("risks", "and 32 more"), ("risks", "team-0/app-36"), ("objects", "team-0/app-36 | Account")],
    );
}

#[test]
fn none_found_never_stands_beside_what_was_not_examined() {
    for (other, caveat) in [
        (object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", "spec: {}"), "1 package or installer"),
        (object("argoproj.io/v1alpha1", "Application", "db", "spec: {}"), "1 package or installer"),
        (object("cilium.io/v2", "CiliumNetworkPolicy", "db", "spec: {}"), "1 network rule of an add-on"),
        (object("postgresql.cnpg.io/v1", "Database", "db", "spec: {}"), "1 add-on object"),
    ] {
        let page = page_of(&[pod("web"), policy("deny", "podSelector: {}"), other]);
        assert!(!page.contains("None found"));
        for section in ["risks", "network"] {
            assert_has(&card(&page, section), caveat);
            assert_has(&rows(&page, section), caveat);
        }
    }
}

#[test]
fn a_failed_promise_is_told_beside_the_risks_and_among_the_findings() {
    let scratch = Scratch::new(&[
        ("main.k", "a = {apiVersion = 'v1', kind = 'Namespace', metadata.name = 'shop'}"),
        (
            "main_test.k",
            "invariant_named = lambda object {\n    \"\"\"Holds: named\"\"\"\n    object.metadata.name == 'bank'\n}",
        ),
        ("contract.yaml", "invariants: [{id: named, statement: '=1+1 is the \"name\".'}]"),
    ]);
    assert_eq!(
        card(&scratch.ken("report").output(), "risks"),
        "Risky settings Not an all-clear 1 promise has failed"
    );
    assert_has(
        &scratch.ken("report --format csv").output(),
        r#""Failed","A promise does not hold","'=1+1 is the ""name"".""#,
    );
}

#[test]
fn a_cloud_resource_is_searched_for_public_access() {
    let policy =
        r#"policy: '{"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}]}'"#;
    for (settings, finding) in [
        ("publiclyAccessible: true", Some("Opens a cloud resource to the internet")),
        ("blockPublicAcls: false", Some("Opens a cloud resource to the internet")),
        ("type: ingress, cidrBlocks: [0.0.0.0/0]", Some("Opens a cloud resource to the internet")),
        (policy, Some("Opens a cloud resource to the internet")),
        ("role: roles/owner", Some("Grants sweeping rights")),
        ("storageEncrypted: false", Some("Turns off encryption")),
        ("type: egress, cidrBlocks: [0.0.0.0/0], publiclyAccessible: false, storageEncrypted: true", None),
    ] {
        let spec = format!("spec: {{forProvider: {{region: eu-west-1, {settings}}}}}");
        let page = page_of(&[object("rds.aws.upbound.io/v1", "DBInstance", "db", &spec)]);
        assert_rows(
            &page,
            &[
                ("risks", finding.unwrap_or("that is no all-clear")),
                ("cloud", "rds at Amazon Web Services | eu-west-1 | It is destroyed"),
            ],
        );
    }
}
