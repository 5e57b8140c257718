//! Which targets are found below a folder, and how one change to many of them is shown.

use std::os::unix::fs::symlink;

use super::{checkout, config_map, documents, edit, program, review};
use crate::diff::base::{commit, git};
use crate::scratch::{Scratch, assert_has};

const LIBRARY: &str = "settings = lambda name: str {\n    {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'settings', \
                       data = {region = name, level = 'info'}}\n}\n";

/// Three clusters, two of which share a library.
fn fleet() -> Scratch {
    let user = |name: &str| format!("import common\nitems = [common.settings('{name}')]\n");
    checkout(&[
        ("kcl.mod", "[package]\n"),
        ("common/main.k", LIBRARY),
        ("clusters/north/main.k", &user("north")),
        ("clusters/south/main.k", &user("south")),
        ("clusters/lab/main.k", &program("lab", "{size = 'small'}")),
        ("README.md", "# Fleet\n"),
    ])
}

#[test]
fn dots_stand_for_every_program_below_and_for_no_library() {
    let output = fleet().ken("render ./...").output();
    let names: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("# target: ")).collect();
    assert_eq!(names, ["clusters/lab", "clusters/north", "clusters/south"]);
    assert_eq!(documents(&output).len(), 3);
}

#[test]
fn every_command_that_takes_dots_finds_a_fault_in_the_last_target() {
    let scratch = fleet();
    let commands = ["render ./...", "vet ./...", "report ./... -o page.html", "check ./..."];
    for command in commands {
        scratch.ken(command).output();
    }
    scratch.write("clusters/south/main.k", "import common\nitems = [common.setings('south')]\n");
    for command in commands {
        let run = scratch.ken(command);
        assert_eq!(run.code, Some(1), "{command}");
        assert_has(&run.stderr, "clusters/south/main.k:2");
    }
    assert_eq!(scratch.ken("diff --base HEAD").code, Some(2));
}

#[test]
fn a_fault_of_several_targets_is_told_once_and_nothing_is_printed() {
    let scratch = fleet();
    edit(&scratch, "common/main.k", "'info'", "7");
    let errors = scratch.ken("render clusters/...").error("wrong-field-type");
    assert_eq!(errors.matches("error[").count(), 1, "{errors}");
    assert_has(&errors, "this is in the targets clusters/north, clusters/south");
}

#[test]
fn a_declared_program_that_gives_nothing_is_an_error() {
    let scratch = fleet();
    scratch.write("clusters/lab/main.k", "items = []\n");
    assert_has(&scratch.ken("render clusters/...").error("no-objects"), "clusters/lab");
    assert_eq!(review(&scratch, "").changes(), ["delete ConfigMap lab in clusters/lab"]);
}

#[test]
fn one_change_to_many_targets_is_shown_once_in_each_view() {
    let scratch = fleet();
    edit(&scratch, "common/main.k", "'info'", "'debug'");
    for format in ["text", "markdown"] {
        let view = scratch.ken(&format!("diff --base HEAD --format {format}")).stdout;
        assert_eq!(view.matches("+ debug").count(), 1, "{view}");
        assert_has(&view, "in 2 of 3 targets");
        assert_has(&view.replace('`', ""), "clusters/north, clusters/south");
    }
    let review = review(&scratch, "");
    assert_eq!(
        review.changes(),
        ["update ConfigMap settings in clusters/north", "update ConfigMap settings in clusters/south"]
    );
    assert_eq!(review.json["summary"]["unchanged"], 1);
}

#[test]
fn affected_prints_only_the_names_that_a_change_reaches() {
    let scratch = fleet();
    assert_eq!(scratch.ken("diff --base HEAD --affected --format json").output(), "[]\n");
    edit(&scratch, "common/main.k", "'info'", "'debug'");
    assert_eq!(scratch.ken("diff --base HEAD --affected").output(), "clusters/north\nclusters/south\n");
}

#[test]
fn a_removed_target_is_the_deletion_of_all_its_objects() {
    let scratch = fleet();
    git(&scratch, "", "rm -rq clusters/south");
    let review = review(&scratch, "clusters --fail-on delete");
    assert_eq!(review.changes(), ["delete ConfigMap settings in clusters/south"]);
    assert_eq!(review.code, 3);
}

#[test]
fn a_moved_target_is_compared_with_what_it_was() {
    let scratch = fleet();
    git(&scratch, "", "mv clusters/lab clusters/test");
    assert_eq!(review(&scratch, "--fail-on delete").code, 0);
    edit(&scratch, "clusters/test/main.k", "small", "large");
    for folder in ["", "clusters/test"] {
        let review = review(&scratch, folder);
        assert_eq!(review.objects().len(), 1);
        assert_eq!(review.source_of("data.size"), "clusters/test/main.k:1");
        assert_has(&review.stderr, "from which it has moved");
    }
}

#[test]
fn a_link_that_leads_elsewhere_shows_what_is_lost() {
    let both = config_map("a", "{}") + "---\n" + &config_map("b", "{}");
    let scratch = Scratch::new(&[("v1/all.yaml", &both), ("v2/all.yaml", &config_map("a", "{}"))]);
    symlink("v1", scratch.path("prod")).unwrap();
    commit(&scratch, "");
    std::fs::remove_file(scratch.path("prod")).unwrap();
    symlink("v2", scratch.path("prod")).unwrap();
    assert_eq!(review(&scratch, "prod").changes(), ["delete ConfigMap b"]);
}

#[test]
fn plain_manifests_of_two_clusters_do_not_hide_each_other() {
    let settings = config_map("settings", "{}");
    let scratch =
        checkout(&[("clusters/north/a.yaml", &settings), ("clusters/south/b.yaml", &config_map("b", "{}"))]);
    scratch.write("clusters/south/a.yaml", &settings);
    assert_has(&scratch.ken("diff --base HEAD clusters").stderr, "error[duplicate-object]");
    commit(&scratch, "");
    git(&scratch, "", "rm -q clusters/south/a.yaml");
    for folder in ["", "clusters", "clusters/..."] {
        assert_eq!(review(&scratch, folder).changes(), ["delete ConfigMap settings in clusters/south"]);
    }
}

#[test]
fn plain_manifests_that_become_a_program_are_no_change() {
    let scratch = checkout(&[("apps/web/settings.yaml", &config_map("web", "{size: small}"))]);
    git(&scratch, "", "rm -q apps/web/settings.yaml");
    scratch.write("apps/web/main.k", program("web", "{size = 'small'}"));
    let review = review(&scratch, "--fail-on delete");
    assert_eq!((review.code, &review.json["summary"]["unchanged"]), (0, &1.into()), "{}", review.json);
}

#[test]
fn a_broken_program_that_a_change_leaves_alone_does_not_stop_the_review() {
    let scratch = fleet();
    scratch.write("drafts/main.k", "items = [missing]\n");
    commit(&scratch, "");
    edit(&scratch, "clusters/lab/main.k", "small", "large");
    let review = review(&scratch, "");
    assert_eq!(review.changes(), ["update ConfigMap lab in clusters/lab"]);
    assert_has(&review.stderr, "warning[passed-over]: drafts fails on both sides");
    edit(&scratch, "drafts/main.k", "missing", "absent");
    assert_eq!(scratch.ken("diff --base HEAD").code, Some(2));
}
