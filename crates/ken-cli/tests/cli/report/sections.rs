//! What each section says of one program.

use super::{SHOP, assert_rows, page, rows};
use crate::scratch::{Scratch, assert_has};

#[test]
fn each_section_tells_its_part() {
    assert_rows(
        &page(SHOP, ""),
        &[
            ("risks", "High | Has full control of its machine"),
            (
                "risks",
                "named secrets. | shop/orders-reads grant (RoleBinding) gives the role reader to shop/orders and on-call\n",
            ),
            (
                "risks",
                "admits the internet. | shop/web program (Deployment) shop/debug program (Deployment)\n",
            ),
            ("risks", "settings can read it. | shop/debug program (Deployment)\n"),
            ("risks", "configuration can read them. | shop/database secret\n"),
            ("objects", "shop/reader | Role | A set of rights\n"),
            ("changes", "No earlier version was named"),
            ("programs", "shop/web program (Deployment) | 2 copies | registry.example.com/web:2.4.1\n"),
            ("programs", "busybox no fixed version"),
            ("programs", "shop | 4 | docker.io registry.example.com\n"),
            (
                "exposure",
                "A load balancer, on port 443 | shop/web | Anyone, possibly the whole internet | shop/web address",
            ),
            ("exposure", "shop.example.com no encryption set here | shop/web | Anyone"),
            (
                "access",
                "used by shop/orders on-call a user | Read secrets and settings (configmaps) get list | Namespace shop",
            ),
            (
                "secrets",
                "shop/card-processor secret | Not known | Not defined here: it must already be in the cluster | shop/payments",
            ),
            (
                "secrets",
                "password pin | Part of this configuration, not encrypted | shop/orders program (Deployment) reads password as DB\n",
            ),
            (
                "network",
                "A way in from the internet leads here Anything, the internet too on any port | shop/orders on any port\n",
            ),
            (
                "network",
                "shop/payments program (Deployment) | shop/orders on port 8080 | Internet addresses 203.0.113.0/24 on port 443\n",
            ),
            ("coverage", "12 of 12 objects passed"),
        ],
    );
}

#[test]
fn each_risk_and_each_way_in_names_just_its_objects() {
    let page = page(include_str!("risky.k"), "--allow-unknown-kinds");
    let risks = rows(&page, "risks");
    let found = risks
        .lines()
        .filter(|row| !row.starts_with("Level"))
        .filter_map(|row| row.split_once(" | ")?.1.split_once(" | "));
    let expected = [
        ("Allows gaining further rights", "mask"),
        ("Grants rights to a crowd", "public"),
        ("Grants unlimited rights", "all"),
        ("Has extra system powers", "powers"),
        ("Opens the machine's own files", "files"),
        ("Shares the machine's network", "host"),
        ("Accepts connections from anything", "host"),
        ("Allows every action", "wild"),
        ("Allows running commands", "shell"),
        ("Allows starting or changing programs", "wild"),
        ("Opens a port that the internet may reach", "host files door"),
        ("Runs as the administrator", "root"),
        ("Turns off a safeguard", "root"),
        ("Uses an image with no fixed version", "floating"),
        ("Has no memory limit", "nightly"),
        ("Is not kept from running as the administrator", "nightly"),
    ];
    assert_eq!(found.clone().count(), expected.len(), "{risks}");
    for ((finding, cell), (start, names)) in found.zip(expected) {
        let objects: Vec<_> = cell.split(' ').filter_map(|word| word.strip_prefix("ops/")).collect();
        assert!(finding.starts_with(start) && objects.join(" ") == names, "{finding}: {cell}");
    }
    assert_rows(
        &page,
        &[
            ("programs", "ops/nightly scheduled task (CronJob) | Every day at 03:00"),
            (
                "exposure",
                "Every machine, on port 30080 | Not known: the targets of ops/door are listed elsewhere",
            ),
            ("exposure", "*.example.com, on port 443 encrypted"),
            ("exposure", "www.example.com, through the gateway edge encrypted | Not known"),
            ("exposure", "on port 8000 | ops/files"),
            ("exposure", "on every port that it opens | ops/host"),
            ("secrets", "ops/pull secret | Not known | Not defined here"),
        ],
    );
}

#[test]
fn secret_values_stay_out() {
    let program = SHOP
        .replace("shop.example.com", "${_password}.example.com")
        .replace("{envFrom", "{env = [{name = 'DB_PASSWORD', value = 'zq8'}], envFrom")
        .replace("pin = \"zq7\"", "pin = \"zq7\", given = option('token')");
    let page = page(&program, "-D token=from-the-command-line -D user=from-the-command-line");
    // The digests in the policy may hold any short text.
    let body = page.split_once("<body").unwrap().1;
    for secret in ["correct-horse", "zq7", "zq8", "from-the-command-line"] {
        assert!(!body.contains(secret), "{secret}");
    }
    assert_has(&rows(&page, "risks"), "settings can read it. | shop/payments");
}

#[test]
fn what_a_secret_is_made_from_stays_out_of_a_line_that_it_shares() {
    let program = r#"_secret = lambda name, text { {apiVersion = "v1", kind = "Secret", metadata.name = name, stringData.a = text} }
_map = lambda name, rest { {apiVersion = "v1", kind = "ConfigMap", metadata.name = name} | rest }
items = [
    _secret("a", "postgres://user:" + "hush-1" + "@db"), _map("b", {data.zone = "north"})
    _secret("c", "hush\"-2\n"), _map("d", {data.zone = "south"})
    _secret("e", "hush-3".upper()), _map("f", {data.zone = "east"})
    _map("g", {data.zone = "west"}) # was hush-4
]"#;
    let page = page(program, "");
    assert!(!page.contains("hush"));
    assert_has(&page, r#"_secret(\"e\", \"…\".upper()), _map(\"f\", {data.zone = \"east\"})"#);
}

#[test]
fn source_lines_can_be_left_out() {
    let line = "securityContext.privileged = True";
    assert_has(&page(SHOP, ""), line);
    assert!(!page(SHOP, "--no-excerpts").contains(line));
}

#[test]
fn what_has_no_schema_is_listed_as_not_checked() {
    let program =
        "a = {apiVersion = 'helm.toolkit.fluxcd.io/v2', kind = 'HelmRelease', metadata.name = 'db'}";
    let coverage = rows(&page(program, "--allow-unknown-kinds"), "coverage");
    for part in ["0 of 1 object passed", "the rules for the kind HelmRelease. | db", "What it installs."] {
        assert_has(&coverage, part);
    }
}

#[test]
fn a_patch_is_not_listed_as_passed() {
    let program = "a = {apiVersion = 'v1', kind = 'Pod', metadata = {name = 'db', \
        annotations = {'kustomize.toolkit.fluxcd.io/ssa' = 'Merge'}}}";
    let coverage = rows(&page(program, ""), "coverage");
    assert_has(&coverage, "0 of 1 object passed");
    assert_has(&coverage, "it is marked as a patch");
}

#[test]
fn a_faulty_program_leaves_the_old_page() {
    let scratch = Scratch::new(&[("main.k", SHOP), ("report.html", "old")]);
    assert_eq!(scratch.ken("report -o report.html -D replicas=-1").code, Some(1));
    assert_eq!(scratch.read("report.html"), "old");
}
