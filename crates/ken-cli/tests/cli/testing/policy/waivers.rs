use super::{PINNED, project};
use crate::scratch::{Run, assert_has};

fn render_with(waiver: &str) -> Run {
    let scratch = project();
    scratch.write("waivers.yaml", format!("waivers:\n  - {{{waiver}}}\n"));
    scratch.ken("render app -D tag=latest --policy policy --policy waivers.yaml")
}

#[test]
fn a_waiver_covers_only_the_objects_that_it_names() {
    for scope in ["", "kind: Pod,", "kind: Pod, namespace: shop, name: web,", "name: 'w*',"] {
        let run = render_with(&format!("rule: invariant_pinned, {scope} reason: A nightly build."));
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""), "{scope}");
    }
    for scope in ["kind: Job", "namespace: blog", "name: we", "kind: Pod, name: api"] {
        render_with(&format!("rule: invariant_pinned, {scope}, reason: A nightly build."))
            .error("invariant-broken");
    }
}

#[test]
fn a_waiver_needs_a_reason_and_a_rule_that_exists() {
    for (waiver, told) in [
        ("rule: invariant_pinned", "this needs `reason`"),
        ("rule: invariant_pinned, reason: ' '", "this is empty"),
        ("reason: Because.", "this needs `rule`"),
        ("rule: invariant_pined, reason: Because.", "did you mean `invariant_pinned`?"),
        ("rule: unknown-field, reason: Because.", "what the cluster itself would refuse cannot be waived"),
        ("rule: invariant_pinned, nam: api, reason: Because.", "did you mean `name`?"),
        ("rule: invariant_pinned, name: , reason: Because.", "this must be text"),
    ] {
        assert_has(&render_with(waiver).error("bad-waiver"), told);
    }
}

#[test]
fn a_waiver_leaves_other_rules_and_the_clusters_verdict_alone() {
    let scratch = project();
    scratch.write(
        "policy/waivers.yaml",
        "\u{feff}waivers:\r\n- {rule: invariant_pinned, reason: Nightly.}\r\n---\r\n",
    );
    scratch.ken("render app -D tag=latest --policy policy").output();
    scratch.ken("render app -D tag=latest -O pod.spec.hostPid=True --policy policy").error("unknown-field");
    scratch.write("policy/again.k", PINNED.replace("invariant_pinned", "invariant_again"));
    let told = scratch.ken("render app -D tag=latest --policy policy").error("invariant-broken");
    assert!(told.contains("(`invariant_again`)") && !told.contains("(`invariant_pinned`)"), "{told}");
}

#[test]
fn a_rule_about_all_objects_is_waived_only_as_a_whole() {
    let scratch = project();
    scratch.write("policy/images.k", "invariant_few = lambda objects {\n    len(objects) < 2\n}");
    scratch.write("policy/waivers.yaml", "waivers: [{rule: invariant_few, kind: Pod, reason: Soon split.}]");
    scratch.ken("render app -D tag=v1 --policy policy").error("bad-waiver");
    scratch.write("policy/waivers.yaml", "waivers: [{rule: invariant_few, reason: Soon split.}]");
    scratch.ken("render app -D tag=v1 --policy policy").output();
}

#[test]
fn the_report_shows_each_verdict_and_each_waiver() {
    let scratch = project();
    scratch
        .write("policy/names.k", "invariant_named = lambda object {\n    object.metadata.name == 'web'\n}");
    let waivers = "waivers:\n- {rule: invariant_pinned, name: web, reason: A <nightly> build.}\n\
                   - {rule: invariant_named, kind: Job, reason: Jobs are numbered.}";
    scratch.write("app/waivers.yaml", waivers);
    let command = "report app -D tag=latest --policy policy --policy app/waivers.yaml";
    let page = scratch.ken(command).output();
    assert_eq!(scratch.ken(&format!("{command} --sandbox")).output(), page);
    let section = page.split("<section id=\"policies\"").nth(1).unwrap().split("</section>").next().unwrap();
    assert_has(&page, "2 rules, 1 waived");
    for part in [
        ">Waived<",
        ">Passed<",
        "invariant_pinned at policy/images.k:1",
        "A &lt;nightly&gt; build.",
        "app/waivers.yaml:2",
        "Pod shop/web",
        "Jobs are numbered.",
        "it is not needed here",
    ] {
        assert_has(section, part);
    }
    assert!(!scratch.ken("report app -D tag=v1").output().contains("id=\"policies\""));
}
