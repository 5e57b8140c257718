//! The GitHub Action, the GitLab template and the pre-commit hooks. Their scripts run as their hosts would run them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value as Json;

use crate::apiserver::are_installed;
use crate::diff::base::{commit, git};
use crate::packages::servers::{answer, serve};
use crate::scratch::{KEN, Run, Scratch, assert_has};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SHOP: &str = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {note: old}\n";

/// Stands for GitHub's client. It logs each call, lists the comments in `comments`, and keeps what is posted.
const GH: &str = r#"#!/bin/bash
echo "$*" >> "$HOME/gh.log"
[[ $* != *--paginate* ]] || exec cat "$HOME/comments"
body=${*: -1}; cp "${body#body=@}" "$HOME/posted"
"#;

fn project_file(name: &str) -> Json {
    let file = ken::SourceMap::new().add(name, fs::read(Path::new(ROOT).join(name)).unwrap()).unwrap();
    ken_object::read::documents(&file, ken_yaml::Dialect::CORE).unwrap()[0].to_json()
}

fn write_script(scratch: &Scratch, name: &str, text: &str) {
    scratch.write(name, text);
    fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// A checkout in `repo` whose last commit changes a ConfigMap, and a release beside it.
struct Job {
    scratch: Scratch,
    checksum: String,
}

impl Job {
    fn new() -> Job {
        let scratch =
            Scratch::new(&[("repo/shop.yaml", SHOP), ("repo/web.yaml", SETTINGS), ("comments", "")]);
        commit(&scratch, "repo");
        scratch.write("repo/web.yaml", SETTINGS.replace("old", "'$(touch hacked) `id`'"));
        commit(&scratch, "repo");
        write_script(&scratch, "bin/gh", GH);

        // A debug build is too large to pack for each test, so the archive's `ken` only starts it.
        let name = format!("ken-1.0.0-{}-unknown-linux-gnu", env::consts::ARCH);
        write_script(
            &scratch,
            &format!("releases/v1.0.0/{name}/ken"),
            &format!("#!/bin/sh\nexec '{KEN}' \"$@\"\n"),
        );
        let archive = format!("{name}.tar.gz");
        assert!(
            scratch
                .command("tar", "releases/v1.0.0")
                .args(["-czf", &archive, &name])
                .status()
                .unwrap()
                .success()
        );
        let digest = ken::digest(fs::read(scratch.path(&format!("releases/v1.0.0/{archive}"))).unwrap());
        Job { checksum: digest.trim_start_matches("sha256:").to_owned(), scratch }
    }

    fn shell(&self, script: &str, variables: &[(&str, &str)]) -> Command {
        let path = format!("{0}/bin:{0}/ken:/usr/local/bin:/usr/bin:/bin", self.scratch.path("").display());
        let mut shell = self.scratch.command("bash", "repo");
        shell.args(["-eo", "pipefail", "-c", script]).env("PATH", path);
        shell.env("KEN_RELEASES", format!("file://{}", self.scratch.path("releases").display()));
        shell.envs([("KEN_VERSION", "1.0.0"), ("KEN_SHA256", &self.checksum), ("KEN_ARGS", "")]);
        shell.envs(variables.iter().copied());
        shell
    }

    /// Runs the steps of the action until one fails.
    fn action(&self, variables: &[(&str, &str)]) -> Run {
        let steps = project_file("action.yml")["runs"]["steps"].as_array().unwrap().clone();
        let scripts: Vec<_> = steps.iter().map(|step| step["run"].as_str().unwrap()).collect();
        let mut shell = self.shell(&scripts.join("\n"), &[]);
        shell.envs([
            ("GITHUB_ACTION_PATH", ROOT),
            ("GITHUB_REPOSITORY", "team/fleet"),
            ("KEN_BASE", "HEAD^1"),
        ]);
        shell.envs([("PULL_REQUEST", "7"), ("GH_TOKEN", "token")]).envs(variables.iter().copied());
        for (name, file) in [("RUNNER_TEMP", ""), ("GITHUB_PATH", "path"), ("GITHUB_STEP_SUMMARY", "summary")]
        {
            shell.env(name, self.scratch.path(file));
        }
        shell.output().unwrap().into()
    }

    fn gitlab(&self, variables: &[(&str, &str)]) -> Run {
        let script = &project_file("hooks/ci/gitlab.yml")["ken-diff"]["script"][0];
        let base = git(&self.scratch, "repo", "rev-parse HEAD^1");
        let mut shell = self.shell(script.as_str().unwrap(), variables);
        shell.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim()).output().unwrap().into()
    }
}

#[test]
fn the_action_posts_one_comment_and_keeps_it_up_to_date() {
    let job = Job::new();
    job.action(&[("KEN_ARGS", ".\n--ignore **.labels")]).output();
    assert_has(&job.scratch.read("posted"), "$(touch hacked) `id`");
    assert_has(&job.scratch.read("summary"), "1 to update");
    assert_has(&job.scratch.read("gh.log"), "--silent repos/team/fleet/issues/7/comments");
    assert!(!job.scratch.path("repo/hacked").exists());

    job.scratch.write("comments", "41\n");
    job.scratch.write("repo/web.yaml", "apiVersion: v1\nkind: [");
    assert_eq!(job.action(&[]).code, Some(2));
    assert_has(&job.scratch.read("gh.log"), "PATCH repos/team/fleet/issues/comments/41");
    assert_has(&job.scratch.read("posted"), "could not compare");
}

#[test]
fn a_tripped_gate_fails_the_job_and_still_shows_the_diff() {
    let job = Job::new();
    fs::remove_file(job.scratch.path("repo/shop.yaml")).unwrap();
    let from_fork = [("KEN_ARGS", "--fail-on delete"), ("PULL_REQUEST", "")];
    assert_eq!(job.action(&from_fork).code, Some(3));
    assert_has(&job.scratch.read("summary"), "DELETE!");
    assert!(!job.scratch.path("gh.log").exists());

    assert_eq!(job.gitlab(&from_fork).code, Some(3));
    assert_has(&job.scratch.read("repo/ken-diff.md"), "DELETE!");
    assert_has(&job.gitlab(&[]).output(), "1 to delete");
}

#[test]
fn an_archive_with_another_checksum_is_not_run() {
    let job = Job::new();
    let other = "0".repeat(64);
    for run in [job.action(&[("KEN_SHA256", &other)]), job.gitlab(&[("KEN_SHA256", &other)])] {
        assert_eq!(run.code, Some(1));
        assert_has(&run.stderr, "checksum");
    }
    assert!(!job.scratch.path("summary").exists() && !job.scratch.path("repo/ken-diff.md").exists());
}

#[test]
fn workflows_pass_actionlint_and_scripts_shellcheck() {
    if !are_installed(&["actionlint", "shellcheck"]) {
        return;
    }
    // As a local action, ken's own has its inputs checked too.
    let workflow = fs::read_to_string(format!("{ROOT}/examples/intent-platform/diff-workflow.yml")).unwrap();
    let scratch =
        Scratch::new(&[(".github/workflows/diff.yml", &workflow.replace("OWNER/ken@COMMIT", "./"))]);
    scratch.write("action.yml", fs::read(format!("{ROOT}/action.yml")).unwrap());
    let release = ".github/workflows/release.yml";
    scratch.write(release, fs::read(format!("{ROOT}/{release}")).unwrap());
    commit(&scratch, "");
    let scripts =
        ["hooks/ci/install", "hooks/ci/post-diff", "release/push", ".ci/release", "tests/micromamba"];
    let scripts = scripts.map(|name| format!("{ROOT}/{name}"));
    for (linter, args) in [("actionlint", &[][..]), ("shellcheck", &scripts)] {
        let run = Run::from(scratch.command(linter, "").args(args).output().unwrap());
        assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_machine_without_micromamba_gets_it_once() {
    if !are_installed(&["curl"]) {
        return;
    }
    let scratch = Scratch::new(&[]);
    scratch.write("tests/micromamba", fs::read(format!("{ROOT}/tests/micromamba")).unwrap());
    let script = r#"mkdir -p bin && ln -sf $(type -P chmod curl dirname uname) bin && PATH=$PWD/bin
        source tests/micromamba && need_micromamba && micromamba"#;
    let run_with = |host: String| {
        let mut bash = scratch.command("bash", "");
        Run::from(
            bash.args(["-c", script]).env("MICROMAMBA_RELEASES", format!("http://{host}")).output().unwrap(),
        )
    };
    let broken = || serve(|_| answer(404, &[], "no such file"));
    assert_has(&run_with(broken()).stderr, "404");
    let asked =
        run_with(serve(|request| answer(200, &[], format!("#!/bin/sh\necho {}", request.target)))).output();
    assert!(asked.starts_with("/micromamba-"), "{asked}");
    assert_eq!(run_with(broken()).output(), asked);
}

#[test]
fn the_pre_commit_hooks_format_and_refuse() {
    if !are_installed(&["pre-commit"]) {
        return;
    }
    let program = "items=[{apiVersion='v1',kind='ConfigMap',metadata.name='web',data.size=1}]\n";
    let scratch = Scratch::new(&[("repo/web/main.k", program)]);
    scratch
        .write("hooks/.pre-commit-hooks.yaml", fs::read(format!("{ROOT}/.pre-commit-hooks.yaml")).unwrap());
    commit(&scratch, "hooks");
    commit(&scratch, "repo");
    let path = format!("{}:{}", Path::new(KEN).parent().unwrap().display(), env::var("PATH").unwrap());
    let hooks = || {
        let mut command = scratch.command("pre-commit", "repo");
        Run::from(command.env("PATH", &path).args(["try-repo", "../hooks", "--all-files"]).output().unwrap())
    };
    assert_has(&hooks().stdout, "error[wrong-field-type]");
    let formatted = scratch.read("repo/web/main.k");
    assert_has(&formatted, "items = [");
    scratch.write("repo/web/main.k", formatted.replace("size = 1", "size = '1'"));
    hooks().output();
}
