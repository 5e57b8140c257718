//! Which arguments a program has to ask for, and how a settings file spells numbers.

use crate::scratch::{Scratch, assert_has};

const PROGRAM: &str =
    "{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'web', data.tag = str(option('tag') or 'none')}";

#[test]
fn every_command_refuses_a_misspelt_argument() {
    let scratch = Scratch::new(&[("main.k", PROGRAM)]);
    for command in ["run", "render", "krm main.k", "argocd", "diff main.k main.k"] {
        let run = scratch.ken(&format!("{command} -D tga=hunter2"));
        let error = &run.stderr;
        assert!(error.starts_with("error[unread-argument]") && run.stdout.is_empty(), "{command}: {error}");
        assert!(error.contains("`tga`") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn settings_keep_the_spelling_of_a_number_and_may_serve_other_programs() {
    let settings =
        "kcl_options:\n- {key: tag, value: 1.10}\n- {key: tags, value: [a]}\n- {key: zone, value: b}";
    let scratch = Scratch::new(&[("main.k", PROGRAM), ("kcl.yaml", settings)]);
    let run = scratch.ken("render");
    assert_eq!(run.stderr, "");
    assert_has(&run.output(), "tag: '1.10'");
}

#[test]
fn what_a_host_adds_raises_nothing() {
    let scratch =
        Scratch::new(&[("main.k", &format!("_near = [option('argoCD'), option('item')]\n{PROGRAM}"))]);
    for command in ["argocd", "krm main.k"] {
        let run = scratch.ken(command);
        assert!(!run.stderr.contains("unread-argument"), "{}", run.stderr);
        assert_has(&run.output(), "tag: none");
    }
}

#[test]
fn the_old_side_of_a_diff_may_spell_an_option_differently() {
    let scratch =
        Scratch::new(&[("old.k", &PROGRAM.replace("option('tag')", "option('tga')")), ("new.k", PROGRAM)]);
    let run = scratch.ken("diff old.k new.k -D tag=stable");
    assert!(!run.stderr.contains("unread-argument"), "{}", run.stderr);
    assert_has(&run.stdout, "stable");
}

#[test]
fn the_tests_of_a_run_share_its_arguments() {
    let test = "test_zone = lambda {\n    assert option('tags') == 'a'\n}";
    let scratch = Scratch::new(&[("main.k", PROGRAM), ("main_test.k", test)]);
    let run = scratch.ken("test -D tags=a -D zone=b");
    assert!(!run.stderr.contains("unread-argument"), "{}", run.stderr);
    assert_has(&run.output(), "PASS");
}
