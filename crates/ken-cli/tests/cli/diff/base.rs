use crate::scratch::{Run, Scratch, assert_has};

const MANIFEST: &str =
    "[package]\nname = 'app'\n[dependencies]\nlib = {path = '../lib'}\nfar = {path = '../../far'}\n";
const MAIN: &str = "import lib\nimport far\n\nitems = [{\n    apiVersion = 'v1'\n    kind = 'ConfigMap'\n    \
                    metadata.name = far.name\n    data.size = lib.size\n}]\n";

pub fn git(scratch: &Scratch, folder: &str, args: &str) -> String {
    let mut command = scratch.command("git", folder);
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args.split(' '));
    Run::from(command.output().unwrap()).output()
}

pub fn commit(scratch: &Scratch, folder: &str) {
    for args in ["init -q", "add -A", "commit -qm first"] {
        git(scratch, folder, args);
    }
}

/// One dependency is in the repository, and one beside it.
fn project() -> Scratch {
    Scratch::new(&[
        ("repo/app/kcl.mod", MANIFEST),
        ("repo/app/main.k", MAIN),
        ("repo/lib/main.k", "size = 'small'\n"),
        ("far/main.k", "name = 'a'\n"),
    ])
}

#[test]
fn a_revision_is_read_with_its_path_dependencies_and_leaves_no_trace() {
    let scratch = project();
    commit(&scratch, "repo");
    assert_eq!(scratch.ken_in("repo", "diff --base HEAD app --within ../far").output(), "");
    scratch.write("repo/lib/main.k", "size = 'large'\n");
    git(&scratch, "repo", "add lib");
    let index = || std::fs::read(scratch.path("repo/.git/index")).unwrap();
    let before = index();
    for (folder, args) in [("repo/app", ""), ("repo", "app"), ("", "repo/app"), ("repo/lib", "../app/main.k")]
    {
        let run = scratch
            .ken_in(folder, &format!("diff --base HEAD {args} --within {}", scratch.path("").display()));
        assert_eq!(run.code, Some(1), "{}", run.stderr);
        assert_has(&run.stdout, "main.k:1: size = 'large'\n  # set at ");
    }
    assert_eq!((index(), git(&scratch, "repo", "status --short")), (before, "M  lib/main.k\n".to_owned()));
}

#[test]
fn a_submodule_is_read_at_the_commit_that_the_revision_names() {
    let scratch = project();
    commit(&scratch, "repo/lib");
    commit(&scratch, "repo");
    scratch.write("repo/lib/main.k", "size = 'large'\n");
    commit(&scratch, "repo/lib");
    assert_has(&scratch.ken_in("repo/app", "diff --base HEAD --within ../../far").stdout, "- small\n");
}

#[test]
fn a_new_project_is_all_new_and_a_wrong_revision_is_an_error() {
    let scratch = project();
    commit(&scratch, "repo");
    scratch.write("repo/new/main.k", super::PROGRAM);
    assert_has(&scratch.ken_in("repo/new", "diff --base HEAD").stdout, "1 to create");
    for (folder, args) in
        [("repo/app", "--base absent"), ("repo/app", "--base=--help"), ("far", "--base HEAD")]
    {
        let run = scratch.ken_in(folder, &format!("diff {args}"));
        assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""));
        assert_has(&run.stderr, "error[no-revision]");
    }
}
