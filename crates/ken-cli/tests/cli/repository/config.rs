//! `ken.yaml`.

use super::{checkout, config_map, documents, edit, program, review};
use crate::scratch::{Scratch, assert_has};

const CONFIG: &str = "\
arguments: {size: small, tag: 1.10}
targets:
  staging: {path: app}
  prod:
    path: app
    arguments: {size: large}
diff:
  failOn: [delete]
";

fn repository() -> Scratch {
    let app = program("app", "{size = option('size'), tag = option('tag')}");
    checkout(&[("ken.yaml", CONFIG), ("app/main.k", &app)])
}

#[test]
fn a_flag_wins_over_a_target_and_that_over_the_top() {
    let scratch = repository();
    let data = |folder: &str, args: &str| {
        let objects = documents(&scratch.ken_in(folder, &format!("render {args}")).output());
        objects.iter().map(|object| object["data"].to_string()).collect::<Vec<_>>()
    };
    let small = r#"{"size":"small","tag":"1.10"}"#;
    let large = r#"{"size":"large","tag":"1.10"}"#;
    assert_eq!(data("", ""), [large, small]);
    assert_eq!(data("", "--target staging"), [small]);
    assert_eq!(data("app", "--target prod"), [large]);
    assert_eq!(data("", "--target prod -D size=small"), [small]);
    assert_has(&scratch.ken("render --target prdo").error("no-input"), "did you mean `prod`?");
}

#[test]
fn a_changed_argument_and_a_dropped_target_show() {
    let scratch = repository();
    edit(&scratch, "ken.yaml", "large", "huge");
    assert_eq!(review(&scratch, "").changes(), ["update ConfigMap app in prod"]);
    assert_eq!(review(&scratch, "--target staging").code, 0);
    edit(&scratch, "ken.yaml", "  staging: {path: app}\n", "");
    assert_has(&review(&scratch, "").changes().concat(), "delete ConfigMap app in staging");
}

#[test]
fn a_change_cannot_loosen_its_own_review() {
    let scratch = repository();
    scratch.write("app/main.k", program("other", "{size = option('size'), tag = option('tag')}"));
    edit(&scratch, "ken.yaml", "failOn: [delete]", "ignore: [ConfigMap]");
    let review = review(&scratch, "");
    assert_eq!((review.code, review.objects().len()), (3, 4));
    assert_has(&review.stderr, "holds only once it is in the base");
}

#[test]
fn each_target_has_its_own_policies() {
    let scratch = repository();
    let rule = "invariant_small = lambda objects {\n    assert all object in objects {object.data.size == 'small'}\n}\n";
    scratch.write("rules/main.k", rule);
    edit(&scratch, "ken.yaml", "staging: {path: app}", "staging: {path: app, policies: [./rules]}");
    scratch.ken("render").output();
    edit(&scratch, "ken.yaml", "    path: app\n", "    path: app\n    policies: [./rules]\n");
    assert_has(&scratch.ken("render").error("invariant-broken"), "this is in the target prod");
}

#[test]
fn a_path_may_not_leave_the_checkout() {
    let scratch = repository();
    for target in ["{path: ..}", "{path: app, crds: [/etc]}", "{path: app, settings: [../kcl.yaml]}"] {
        scratch.write("ken.yaml", format!("targets:\n  prod: {target}\n"));
        assert_has(&scratch.ken("render").error("outside-project"), "ken.yaml:2");
    }
}

#[test]
fn the_file_as_windows_saves_it_gives_the_same() {
    let scratch = repository();
    let clean = scratch.ken("render").output();
    scratch.write("ken.yaml", format!("\u{feff}---\r\n{}---\r\n", CONFIG.replace('\n', "\r\n")));
    assert_eq!(scratch.ken("render").output(), clean);
}

#[test]
fn the_json_schema_takes_what_ken_takes() {
    let every_key = "\
{targets: {a: {path: a.yaml, arguments: {n: [1]}, crds: [], kubeVersion: '1.33', allowUnknownKinds: true, policies: [],
  settings: [], overrides: []}}, arguments: {}, crds: [], kubeVersion: '1.34', allowUnknownKinds: false, policies: [],
  sources: [fleet], charts: false, locked: false, vet: {exclude: [drafts], skipKinds: [Lamp]},
  diff: {failOn: [delete, recreate, unprotect, break, access, restart, image], maxChanged: 5, ignore: [Job],
  dangerous: [spec.engine, {field: 'Instance:spec.size', effect: recreate, reason: it is slow}]}}";
    let cases = [
        (every_key, true),
        ("{}", true),
        ("{target: {}}", false),
        ("{targets: [a]}", false),
        ("{targets: {a: {}}}", false),
        ("{targets: {a: {path: a.yaml, charts: true}}}", false),
        ("{charts: 'true'}", false),
        ("{crds: a.yaml}", false),
        ("{diff: {failOn: [deletion]}}", false),
        ("{diff: {maxChanged: -1}}", false),
        ("{diff: {dangerous: [{effect: recreate}]}}", false),
        ("{diff: {dangerous: [{field: spec.size, why: slow}]}}", false),
        ("{vet: {skip: [Lamp]}}", false),
    ];
    let schema = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas/ken.schema.json");
    let scratch = Scratch::new(&[("a.yaml", &config_map("a", "{}"))]);
    let script = "import json, sys, jsonschema, yaml\n\
                  schema = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))\n\
                  for case in sys.argv[2:]: print(schema.is_valid(yaml.safe_load(case)))";
    let args = [&["-c", script, schema], &cases.map(|(case, _)| case)[..]].concat();
    let Some(verdicts) = scratch.python("import jsonschema, yaml", &args) else { return };
    let verdicts: Vec<_> = verdicts.output().lines().map(|verdict| verdict == "True").collect();
    assert_eq!(verdicts, cases.map(|(_, is_valid)| is_valid));
    for (case, is_valid) in cases {
        scratch.write("ken.yaml", case);
        let run = scratch.ken("vet a.yaml");
        assert_eq!(!run.stderr.contains("error[bad-ken-yaml]"), is_valid, "{case}\n{}", run.stderr);
    }
}
