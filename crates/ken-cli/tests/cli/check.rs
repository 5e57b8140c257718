use crate::scratch::{Scratch, assert_has};

#[test]
fn every_file_is_checked_and_each_fault_told_once() {
    let scratch = Scratch::new(&[
        ("kcl.mod", ""),
        ("main.k", "import lib\na: int = 'one'\nb: str = 2"),
        ("main_test.k", "c: str = b\nd: bool = c"),
        ("lib/lib.k", "schema Lib:\n    port: int = 'http'"),
        ("unused/deep/x.k", "x = ("),
        ("vendor/other_1.0/x.k", "x = ("),
        (".git/x.k", "x = ("),
    ]);
    let errors = scratch.ken("check").error("syntax");
    for place in ["main.k:2:", "main.k:3:", "main_test.k:2:", "lib/lib.k:2:", "unused/deep/x.k:1:"] {
        assert_has(&errors, place);
    }
    assert_has(&errors, "checked 4 files: 5 errors, 1 warning");
}

#[test]
fn nothing_is_evaluated() {
    let run = Scratch::new(&[("main.k", "print('ran')\nassert False")]).ken("check");
    assert_eq!(
        (run.stderr.clone(), run.output()),
        ("checked 1 file: 0 errors, 0 warnings\n".to_owned(), String::new())
    );
}

#[test]
fn files_that_settings_put_together_are_checked_together() {
    let scratch = Scratch::new(&[
        ("base/base.k", "url = 'https://${host}'"),
        ("dev/main.k", "host = 'dev'\nhealth = url + '/health'"),
        ("dev/main_test.k", "probe: str = url"),
        ("dev/kcl.yaml", "kcl_cli_configs: {files: [../base/base.k, main.k]}"),
    ]);
    assert_has(&scratch.ken("check").stderr, "checked 3 files: 0 errors");
    assert_eq!(scratch.ken("check base/base.k").code, Some(1));
}

#[test]
fn separate_programs_in_one_folder_are_checked_apart() {
    let scratch = Scratch::new(&[("apps/a.k", "items = [1]"), ("apps/b.k", "items = [2]")]);
    let run = scratch.ken("check");
    assert_has(&run.stderr, "warning[separate-programs]");
    run.output();
    scratch.write("apps/b.k", "items = [2]\nport: int = 'http'");
    assert_has(&scratch.ken("check").stderr, "1 error, 1 warning");
}

#[test]
fn a_folder_without_kcl_does_not_pass() {
    Scratch::new(&[("kcl.mod", "")]).ken("check").error("no-input");
}
