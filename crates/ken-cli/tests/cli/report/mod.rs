use crate::scratch::{Run, Scratch, assert_has};

const SHOP: &str = include_str!("shop.k");
const MARKUP: &str = "</script><img src=x onerror=alert(1)>\"'&amp; <!-- **bold**";

fn page(program: &str, flags: &str) -> String {
    Scratch::new(&[("main.k", program)]).ken(&format!("report {flags}")).output()
}

/// The rows of a section as text, with `|` between cells.
fn rows(page: &str, section: &str) -> String {
    let section = page.split_once(&format!("<section id=\"{section}\"")).unwrap().1;
    let section = section.split_once("</section>").unwrap().0.replace("</td><td>", " | ");
    let text: String = section.split('<').map(|part| part.split_once('>').map_or("", |it| it.1)).collect();
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn each_section_tells_its_part() {
    let page = page(SHOP, "");
    for (section, row) in [
        ("risks", "High | Has full control of its machine"),
        ("risks", "The rule is not limited to named secrets. | reader Role in shop\n"),
        ("risks", "connect to it. | web Deployment in shop debug Deployment in shop\n"),
        ("risks", "settings can read it. | debug Deployment in shop\n"),
        ("objects", "reader | Role | A set of rights | shop\n"),
        ("changes", "No earlier version was named"),
        ("programs", "web Deployment | shop | 2 copies | registry.example.com/web:2.4.1\n"),
        ("programs", "busybox no fixed version"),
        ("programs", "shop | 4 | docker.io registry.example.com\n"),
        ("exposure", "A load balancer no limit on who may connect | Port 443 | web\n"),
        ("exposure", "shop.example.com no encryption set here | web\n"),
        ("access", "used by orders on-call a user | Read secrets and configmaps | Namespace shop"),
        ("secrets", "card-processor | shop | Not defined here: it must already be in the cluster | payments"),
        ("secrets", "holds password and pin | orders Deployment\n"),
        ("network", "web Deployment in shop | Anything | orders\n"),
        ("network", "payments Deployment in shop | orders | Addresses 203.0.113.0/24 on port 443\n"),
        ("coverage", "12 of 12 objects passed"),
    ] {
        assert_has(&rows(&page, section), row);
    }
}

#[test]
fn a_call_needs_both_ends_and_a_common_port() {
    let callers = |from: &str, to: &str| {
        assert!(SHOP.contains(from), "{from}");
        let network = rows(&page(&SHOP.replace(from, to), ""), "network");
        let row = network.lines().find(|row| row.starts_with("payments Deployment")).unwrap();
        row.split(" | ").nth(1).unwrap().to_owned()
    };
    let (port, peer) = ("ports = [{port = 8080}]", "\"from\" = [_peer(\"orders\")]");
    let nothing = "Nothing in this report";
    assert_eq!(callers(port, "ports = [{port = 9090}]"), nothing);
    assert_eq!(callers(port, "ports = [{port = 8080, protocol = 'UDP'}]"), nothing);
    assert_eq!(callers(port, "ports = [{port = 8000, endPort = 8100}]"), "orders");
    let from = |written: &str| callers(peer, &format!("\"from\" = [{written}]"));
    assert_eq!(
        from("{podSelector.matchExpressions = [{key = 'app', operator = 'NotIn', values = ['orders']}]}"),
        "web debug"
    );
    assert_eq!(from("{namespaceSelector = {}}"), "Any program in the cluster on port 8080 web orders");
    assert_eq!(
        from("_peer('orders') | {namespaceSelector.matchLabels = {'kubernetes.io/metadata.name' = 'far'}}"),
        "Programs with app=orders in far on port 8080"
    );
    let unknown = "\"from\" = [_peer('orders') | {namespaceSelector.matchLabels.team = 'a'}]";
    assert_eq!(callers(peer, unknown), "orders");
    assert_has(&page(&SHOP.replace(peer, unknown), ""), "Labels of namespaces defined elsewhere");
}

#[test]
fn secret_values_stay_out() {
    let program = SHOP
        .replace("shop.example.com", "${_password}.example.com")
        .replace("{envFrom", "{env = [{name = 'DB_PASSWORD', value = 'zq8'}], envFrom")
        .replace("pin = \"zq7\"", "pin = \"zq7\", given = option('token')");
    let page = page(&program, "-D token=from-the-command-line -D user=from-the-command-line");
    // The digests in the policy may hold any short text.
    let body = page.split_once("<body>").unwrap().1;
    for secret in ["correct-horse", "zq7", "zq8", "from-the-command-line"] {
        assert!(!body.contains(secret), "{secret}");
    }
    assert_has(&rows(&page, "risks"), "settings can read it. | payments");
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
fn each_risk_and_each_way_in_names_just_its_objects() {
    let page = page(include_str!("risky.k"), "--allow-unknown-kinds");
    let risks = rows(&page, "risks");
    let found = risks.lines().filter_map(|row| row.split_once(" | ")?.1.split_once(" | "));
    let expected = [
        ("Allows gaining further rights", "mask Role"),
        ("Grants rights to a crowd", "public RoleBinding"),
        ("Grants unlimited rights", "all Role"),
        ("Has extra system powers", "powers Pod"),
        ("Opens the machine's own files", "files Pod"),
        ("Shares the machine's network", "host Pod"),
        ("Accepts connections from anything", "host Pod"),
        ("Allows every action", "wild Role"),
        ("Allows running commands", "shell Role"),
        ("Runs as the administrator", "root Pod"),
        ("Uses an image with no fixed version", "floating Pod"),
        ("Has no memory limit", "nightly CronJob"),
        ("Is not kept from running as the administrator", "nightly CronJob"),
    ];
    assert_eq!(found.clone().count(), expected.len(), "{risks}");
    for ((finding, objects), (start, object)) in found.zip(expected) {
        assert!(finding.starts_with(start) && objects == format!("{object} in ops"), "{finding}: {objects}");
    }
    for (section, row) in [
        ("programs", "nightly CronJob | ops | Every day at 03:00"),
        ("exposure", "door Service in ops | A port on every machine | Port 30080"),
        ("exposure", "*.example.com, port 443 encrypted"),
        ("exposure", "Through the gateway edge | www.example.com | door"),
        ("exposure", "Port 8000 | files"),
        ("exposure", "Every port that it opens | host"),
        ("secrets", "pull | ops | Not defined here"),
    ] {
        assert_has(&rows(&page, section), row);
    }
}

#[test]
fn source_lines_can_be_left_out() {
    let line = "selector.matchLabels.app = name";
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

#[test]
fn changes_since_a_revision_are_told_without_either_secret() {
    let scratch = Scratch::new(&[("main.k", SHOP)]);
    let commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm old";
    Run::from(scratch.command("sh", "").args(["-c", commit]).output().unwrap()).output();
    assert_has(&scratch.ken("report --base HEAD").output(), "Nothing has changed since HEAD");
    let edited = SHOP.replace("web:2.4.1", "web:2.5.0").replace("correct-horse", "another-horse");
    scratch.write("main.k", edited.replace("_meta(\"shop\")", "_meta(\"front\")"));
    let page = scratch.ken("report --base HEAD").output();
    let changes = rows(&page, "changes");
    for part in [
        "Removed 1 object | shop Ingress",
        "Added 1 object | front Ingress",
        "Runs other software",
        "(secret) | (secret) with another secret value | database",
        "web:2.4.1 | registry.example.com/web:2.5.0",
    ] {
        assert_has(&changes, part);
    }
    assert!(!page.contains("-horse"));
    assert_eq!(scratch.ken("report --base no-such-revision").stdout, "");
}

#[test]
fn the_page_works_in_a_browser() {
    let fleet = "items = [{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'settings-${i}', \
                 data.key = 'value-${i}'} for i in range(2500)]";
    let scratch = Scratch::new(&[
        ("main.k", SHOP),
        ("fleet/main.k", fleet),
        ("browser.py", include_str!("browser.py")),
    ]);
    let user = shlex::try_quote(MARKUP).unwrap();
    scratch.ken(&format!("report -o shop.html -D user={user}")).output();
    scratch.ken("report fleet -o fleet.html").output();
    let needs = "import playwright, shutil; assert shutil.which('chromium')";
    scratch.python(needs, &["browser.py", MARKUP]).map(Run::output);
}
