pub mod base;
mod cloud;
mod identity;
mod live;
mod origins;
mod rollout;
mod runs;
mod server;

use crate::scratch::{Scratch, assert_has};

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {k: v}\n";
const PROGRAM: &str =
    "apiVersion = 'v1'\nkind = 'ConfigMap'\nmetadata = {name = 'a'}\ndata = {k = option('k') or 'v'}\n";

#[test]
fn projects_files_folders_and_standard_input_compare_with_each_other() {
    let saved = format!("\u{feff}---\r\n{}---", MAP.replace('\n', "\r\n"));
    let scratch = Scratch::new(&[("app/main.k", PROGRAM), ("out/deep/a.yml", &saved), ("a.yaml", MAP)]);
    for sides in ["app app", "app out", "a.yaml app/main.k", "out a.yaml"] {
        assert_eq!(scratch.ken(&format!("diff {sides}")).output(), "", "{sides}");
    }
    assert_eq!(scratch.ken_with_stdin("diff - app", MAP).output(), "");
    let changed = scratch.ken("diff a.yaml app -D k=w");
    assert_eq!(changed.code, Some(1));
    assert_has(&changed.stdout, "# from the argument k, read at app/main.k:4");
}

#[test]
fn exit_codes_tell_changes_errors_and_gates_apart() {
    let renamed = MAP.replace("name: a", "name: b");
    let twice = format!("{MAP}---\n{MAP}");
    let files = [
        ("a.yaml", MAP),
        ("b.yaml", &renamed),
        ("twice.yaml", &twice),
        ("bad.yaml", "a: ["),
        ("empty/x", ""),
    ];
    let scratch = Scratch::new(&files);
    for (args, code) in [
        ("a.yaml a.yaml --fail-on delete --max-changed 0", 0),
        ("a.yaml b.yaml --fail-on recreate,image --max-changed 2", 1),
        ("a.yaml b.yaml --fail-on recreate,delete", 3),
        ("a.yaml b.yaml --max-changed 1", 3),
        ("a.yaml b.yaml --fail-on deletes", 2),
        ("a.yaml", 2),
        ("a.yaml absent.yaml", 2),
        ("a.yaml bad.yaml", 2),
        ("a.yaml twice.yaml", 2),
        ("a.yaml empty", 2),
        ("a.yaml empty --allow-empty", 1),
    ] {
        let run = scratch.ken(&format!("diff {args}"));
        assert_eq!((run.code, run.stdout.is_empty()), (Some(code), code % 2 == 0), "{args}: {}", run.stderr);
    }
}

#[test]
fn only_the_new_side_has_to_be_valid() {
    let scratch = Scratch::new(&[("good.k", PROGRAM), ("bad.k", &PROGRAM.replace("{k =", "{'a b' ="))]);
    assert_eq!(scratch.ken("diff bad.k good.k").code, Some(1));
    assert_eq!(scratch.ken("diff good.k bad.k").code, Some(2));
}

#[test]
fn an_excerpt_never_shows_a_secret_that_shares_its_line() {
    let program = |number: usize| {
        format!(
            "_c = {{pin = '771{number}', size = '{number}0'}}\nitems = [\n\
             {{apiVersion = 'v1', kind = 'Secret', metadata.name = 's', stringData.pin = _c.pin}}\n\
             {{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'c', data.size = _c.size}}\n]\n"
        )
    };
    let scratch = Scratch::new(&[("old/main.k", &program(1)), ("new/main.k", &program(2))]);
    for format in ["text", "markdown", "json"] {
        let run = scratch.ken(&format!("diff old new --format {format}"));
        assert_has(&run.stdout, "data.size");
        assert!(!(run.stdout + &run.stderr).contains("771"), "{format}");
    }
}
