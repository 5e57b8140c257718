use super::{APP, PINNED, project};
use crate::scratch::{Run, Scratch, assert_has};

fn render_under(policy: &str) -> Run {
    let scratch = project();
    scratch.write("policy/images.k", policy);
    scratch.ken("render app -D tag=latest --policy policy --no-excerpts")
}

fn invariant(parameters: &str, body: &str) -> String {
    format!("invariant_rule = lambda {parameters} {{\n    {}\n}}\n", body.replace('\n', "\n    "))
}

#[test]
fn a_refusal_names_the_rule_and_points_at_the_field() {
    let scratch = project();
    let plain = scratch.ken("render app -D tag=v1").output();
    for flags in ["", "--sandbox"] {
        assert_eq!(scratch.ken(&format!("render app -D tag=v1 --policy policy {flags}")).output(), plain);
        let refused = scratch.ken(&format!("render app -D tag=latest --policy policy --no-excerpts {flags}"));
        let told = refused.error("invariant-broken");
        assert_has(&told, "Pod `shop/web`: pin the image (`invariant_pinned`)\n  at app/main.k:13:");
        assert_has(&told, "policy/images.k:3:");
        assert_has(&told, "spec.containers[1].image");
    }
}

#[test]
fn the_field_is_found_however_the_invariant_reads_it() {
    let helper = "_pinned = lambda c {\n    assert ':latest' not in c.image, 'in ' + c.name\n}\n";
    for (parameters, body, line) in [
        ("object", "cs = object.spec?.containers or []\nall c in cs { ':latest' not in c.image }", 13),
        (
            "object",
            "bad = [c.name for c in object.spec?.containers or [] if c.image.endswith('t')]\nassert not bad",
            13,
        ),
        ("object", "[_pinned(c) for c in object.spec?.containers or []]", 13),
        ("object", "'Kinds: Pod'\nall c in object.spec.containers { c.resources?.limits }", 8),
        ("object", "'Kinds: Pod'\nlen(object.spec.containers) == 1", 6),
        (
            "objects",
            "all o in objects { o.kind != 'Pod' or all c in o.spec.containers { ':latest' not in c.image } }",
            13,
        ),
    ] {
        let told = render_under(&(invariant(parameters, body) + helper)).error("invariant-broken");
        assert!(told.lines().nth(1).unwrap().contains(&format!("app/main.k:{line}:")), "{body}\n{told}");
    }
    // Alone, the account would break this too, but it is not what is missing.
    let told = render_under(&invariant("objects", "any o in objects { o.kind == 'Role' }"))
        .error("invariant-broken");
    assert!(!told.contains("app/main.k"), "{told}");
}

#[test]
fn a_policy_that_gives_no_verdict_is_never_a_pass() {
    for (policy, code) in [
        ("limit = 3".to_owned(), "bad-policy"),
        ("# invariant_later".to_owned(), "bad-policy"),
        ("invariant_rule = 3".to_owned(), "bad-test"),
        ("invariant_rule = lambda object {".to_owned(), "syntax"),
        (invariant("object", "is_fine = object.kind == 'Job'"), "bad-test"),
        (invariant("object", "object.kind"), "bad-test"),
        (invariant("thing", "True"), "bad-test"),
        (invariant("object", "'Kinds: Pods'\nTrue"), "bad-test"),
        (invariant("object", "object.metadata.labels?.team?.startswith('a')"), "invariant-broken"),
        ("assert False, 'misconfigured'\n".to_owned() + &invariant("object", "True"), "assert-failed"),
        ("import file\n".to_owned() + &invariant("object", "not file.exists('closed')"), "bad-policy"),
    ] {
        render_under(&policy).error(code);
    }
    project().ken("render app -D tag=v1 --policy polcy").error("no-input");
}

#[test]
fn a_kind_that_only_other_projects_have_is_a_warning() {
    let run = render_under(&invariant("object", "'Kinds: Certificate'\nFalse"));
    assert_has(&run.stderr, "warning[policy-not-checked]: `Certificate` is no kind that ken knows");
    run.output();
}

#[test]
fn invariants_count_in_every_file_and_folder_of_a_package() {
    for file in ["policy/rules_test.k", "policy/main.k", "policy/images/pinned.k"] {
        let scratch = Scratch::new(&[("app/main.k", APP), ("policy/kcl.mod", ""), (file, PINNED)]);
        scratch.write("policy/other.k", invariant("object", "True"));
        for policy in ["policy", file] {
            scratch.ken(&format!("render app -D tag=latest --policy {policy}")).error("invariant-broken");
        }
    }
}

#[test]
fn a_project_is_its_own_policy_even_where_its_program_could_not_run() {
    let tests = format!("test_name = lambda {{\n    assert pod.kind == 'Pod'\n}}\n{PINNED}");
    let scratch = Scratch::new(&[("main.k", APP), ("main_test.k", &tests)]);
    scratch.ken("render -D tag=latest --policy .").error("invariant-broken");
    let floating = scratch.ken("render -D tag=latest").output();
    let told = scratch.ken_with_stdin("vet - --policy . --no-excerpts", &floating).error("invariant-broken");
    assert_has(&told, "at <stdin>:16:");
    assert_has(&told, "2 objects: 1 valid, 1 invalid");
    let sandboxed = scratch.ken_with_stdin("vet - --policy . --no-excerpts --sandbox", &floating);
    assert_eq!(sandboxed.error("invariant-broken"), told);

    scratch.write("kcl.yaml", "kcl_options: [{key: tag, value: v1}]");
    scratch.write("main_test.k", invariant("object", "object.metadata.name == pod.metadata.name"));
    scratch.ken("render --policy .").output();
}

#[test]
fn a_policy_has_imports_files_and_arguments() {
    let scratch = project();
    scratch.write("policy/kcl.mod", "[dependencies]\nwords = {path = '../words'}");
    scratch.write("words/main.k", "floating = ':latest'");
    scratch.write("policy/exempt.txt", "nothing");
    let body =
        "option('env') == 'dev' or object.metadata.name == _exempt or words.floating not in str(object)";
    let top = "import file\nimport words\n_exempt = file.read('exempt.txt')\n";
    scratch.write("policy/images.k", top.to_owned() + &invariant("object", body));
    scratch.write("app/env.k", "_env = option('env')");
    let render = "render app -D tag=latest --policy policy --sandbox";
    scratch.ken(render).error("invariant-broken");
    scratch.ken(&format!("{render} -D env=dev")).output();
    scratch.write("policy/exempt.txt", "web");
    scratch.ken(render).output();
}

#[test]
fn a_runaway_is_stopped_once_and_cannot_be_waived() {
    let scratch = project();
    scratch.write(
        "policy/images.k",
        invariant("object", "len([i for i in range(1000) for j in range(1000)]) > 0"),
    );
    scratch.write("policy/waivers.yaml", "waivers: [{rule: invariant_rule, reason: It is slow.}]");
    scratch.write("web.yaml", scratch.ken("render app -D tag=v1").output());
    for command in ["render app -D tag=v1", "vet web.yaml"] {
        let told =
            scratch.ken(&format!("{command} --policy policy --max-steps 100k")).error("budget-exceeded");
        assert_eq!(told.matches("error[").count(), 1, "{told}");
    }
}

#[test]
fn no_part_of_a_secret_reaches_a_message() {
    let secret = "keys = {apiVersion = 'v1', kind = 'Secret', metadata.name = 'keys', stringData.pw = 'zq81' + 'wombat7'}";
    for (parameters, body, shown) in [
        ("object", "print(object)\nassert False, str(object)", "(secret)"),
        ("object", "assert False, 'it starts with ' + object.stringData.pw[:6]", "does not hold"),
        ("object", "v = object.stringData.pw.upper()\nassert v == 'X', 'too weak'", "too weak"),
        ("object", "int(object.stringData.pw[2:]) > 0", "does not hold"),
        ("objects", "assert False, objects[0].stringData.pw[:6]", "does not hold"),
    ] {
        let scratch = Scratch::new(&[("app/main.k", secret), ("rule.k", &invariant(parameters, body))]);
        let run = scratch.ken("render app --policy rule.k");
        assert_eq!(run.code, Some(1));
        assert_has(&run.stderr, shown);
        assert!(!run.stderr.to_lowercase().contains("81wo"), "{}", run.stderr);
    }
}

#[test]
fn only_the_new_side_of_a_diff_must_hold() {
    let scratch = project();
    for tag in ["v1", "latest"] {
        scratch.write(&format!("{tag}/main.k"), APP.replace("option(\"tag\")", &format!("'{tag}'")));
        scratch.ken(&format!("render {tag} -o {tag}.yaml")).output();
    }
    for (ending, flags) in [("", ""), (".yaml", ""), (".yaml", "--sandbox")] {
        let broken = scratch.ken(&format!("diff v1{ending} latest{ending} --policy policy {flags}"));
        assert_eq!((broken.code, broken.stdout.as_str()), (Some(2), ""));
        assert_has(&broken.stderr, "pin the image");
        let mended = scratch.ken(&format!("diff latest{ending} v1{ending} --policy policy {flags}"));
        assert_eq!((mended.code, mended.stderr.as_str()), (Some(1), ""));
    }
}

#[test]
fn a_chart_cannot_get_past_the_post_renderer_as_local_configuration() {
    let scratch = project();
    scratch.write("keep.k", "items = option('items')");
    let marked = "  namespace: shop\n  annotations: {config.kubernetes.io/local-config: 'true'}\n";
    let chart = scratch.ken("render app -D tag=latest").output().replace("  namespace: shop\n", marked);
    for command in ["krm keep.k", "krm keep.k --sandbox", "krm"] {
        scratch.ken_with_stdin(&format!("{command} --policy policy"), &chart).error("invariant-broken");
    }
}

#[test]
fn an_object_cannot_hide_among_the_items_of_another() {
    let scratch = project();
    let pod =
        "{apiVersion = 'v1', kind = 'Pod', metadata.name = 'a', spec.containers = [{image = 'a:latest'}]}";
    for holder in ["kind = 'List'", "kind = 'ConfigMap', metadata.name = 'b'"] {
        scratch.write("wrap.k", format!("items = [{{apiVersion = 'v1', {holder}, items = [{pod}]}}]"));
        scratch.ken_with_stdin("krm wrap.k --policy policy", "").error("invariant-broken");
    }
}

#[test]
fn a_test_run_holds_a_project_without_cases_to_its_policies() {
    let scratch = project();
    assert_has(&scratch.ken("test ./... -D tag=v1 --policy policy").output(), "policies: PASS");
    let run = scratch.ken("test app -D tag=latest --policy policy");
    assert_eq!(run.code, Some(1));
    assert_has(&run.stdout, "policies: FAIL\n  error[invariant-broken]");
    assert_has(&run.stdout, "policy/images.k:3:");

    let case =
        "cases: [{name: floating, command: render -D tag=latest --policy ../policy, fails: pin the image}]";
    scratch.write("app/ken-test.yaml", case);
    assert_has(&scratch.ken("test app").output(), "case[floating]: PASS");
}
