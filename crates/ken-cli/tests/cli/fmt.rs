use std::fs;

use crate::scratch::{Scratch, assert_has};

#[test]
fn a_folder_means_its_own_files_and_dots_mean_those_below_too() {
    let names = ["main.k", "lib/lib.k", "vendor/other/x.k", ".git/x.k", "notes.txt"];
    let scratch = Scratch::new(&names.map(|name| (name, "a=1")));
    scratch.write("kcl.mod", "");
    let formatted = || names.map(|name| scratch.read(name) == "a = 1\n");
    assert_eq!(scratch.ken("fmt").stderr, "changed 1 of 1 file\n");
    assert_eq!(formatted(), [true, false, false, false, false]);
    assert_eq!(scratch.ken("fmt ./... main.k").stderr, "changed 1 of 2 files\n");
    assert_eq!(formatted(), [true, true, false, false, false]);
}

#[test]
fn check_prints_a_diff_and_changes_nothing() {
    let scratch = Scratch::new(&[("a.k", "a = 1\nb=2"), ("b.k", "c = 3\n")]);
    for flag in ["--check", "--dry-run"] {
        let run = scratch.ken(&format!("fmt {flag}"));
        let diff = "--- a.k\n+++ a.k\n@@ -1,2 +1,2 @@\n a = 1\n-b=2\n\\ No newline at end of file\n+b = 2\n";
        assert_eq!((run.code, run.stdout.as_str()), (Some(1), diff));
        assert_has(&run.stderr, "a.k is not formatted");
    }
    assert_eq!(scratch.read("a.k"), "a = 1\nb=2");
    assert_eq!(scratch.ken("fmt --check b.k").output(), "");
}

#[test]
fn a_diff_hides_the_data_of_a_secret() {
    let secret = "s = {\n  kind = 'Secret'\n  stringData = {\n    password='hunter2'\n  }\n}\n";
    let diff = Scratch::new(&[("main.k", secret)]).ken("fmt --check").stdout;
    assert_has(&diff, "+    kind = 'Secret'");
    assert!(!diff.contains("hunter2"), "{diff}");
}

#[test]
fn a_broken_file_is_left_alone_and_the_others_are_formatted() {
    let scratch = Scratch::new(&[("a.k", "a=1\nb = (\n"), ("b.k", "c=3")]);
    assert_has(&scratch.ken("fmt").error("syntax"), "a.k:2:");
    assert_eq!((scratch.read("a.k"), scratch.read("b.k")), ("a=1\nb = (\n".into(), "c = 3\n".into()));
}

#[test]
fn standard_input_goes_to_standard_output() {
    let scratch = Scratch::new(&[]);
    assert_eq!(scratch.ken_with_stdin("fmt -", "a=1").output(), "a = 1\n");
    assert_eq!(scratch.ken_with_stdin("fmt -", "").output(), "");
    scratch.ken_with_stdin("fmt -", "a=").error("syntax");
    assert_eq!(scratch.ken_with_stdin("fmt - a.k", "").code, Some(2));
}

#[test]
fn line_ends_and_a_byte_order_mark_are_kept() {
    let scratch = Scratch::new(&[("main.k", "\u{feff}a=1\r\nb='''x\r\ny'''\r\n")]);
    scratch.ken("fmt").output();
    assert_eq!(scratch.read("main.k"), "\u{feff}a = 1\r\nb = '''x\r\ny'''\r\n");
    scratch.ken("fmt --check").output();
}

#[test]
fn a_formatted_file_is_not_written() {
    use std::os::unix::fs::MetadataExt;
    let scratch = Scratch::new(&[("main.k", "a = 1\n")]);
    let inode = || fs::metadata(scratch.path("main.k")).unwrap().ino();
    let before = inode();
    scratch.ken("fmt").output();
    assert_eq!(inode(), before);
}

#[test]
fn paths_that_lead_to_no_file_are_errors() {
    let scratch = Scratch::new(&[("lib/lib.k", "")]);
    assert_has(&scratch.ken("fmt").error("no-input"), "./...");
    assert_has(&scratch.ken("fmt gone.k").error("cannot-read"), "gone.k");
    assert_has(&scratch.ken("fmt gone/...").error("cannot-read"), "gone");
}
