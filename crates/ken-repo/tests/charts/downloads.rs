//! Charts from Helm repositories, registries and git, and their lock.

use std::fs;
use std::sync::Arc;

use ken_project::LockUse;
use serde_json::json;

use crate::repository::{ECHO, Repository, metadata, object};
use crate::scratch::Scratch;
use crate::servers::{self, Registry, answer};

const LOCK: &str = "ken-charts.lock";

/// Packs this version of the chart `app` into `served/`. Its value `made` is `mark`.
fn package(home: &Scratch, version: &str, mark: &str) {
    home.write("app/Chart.yaml", metadata("app", version));
    home.write("app/values.yaml", format!("made: {mark}"));
    home.write("app/small.yaml", "size: small");
    home.write("app/templates/a.yaml", ECHO);
    home.shell("helm package app -d served && helm repo index served");
}

/// A Helm repository with these versions, and its address. Under `/private` it wants a login.
fn helm_repository(versions: &[&str]) -> (Arc<Scratch>, String) {
    let home = Arc::new(Scratch::new(&[]));
    versions.iter().for_each(|version| package(&home, version, "first"));
    let shared = Arc::clone(&home);
    let host = servers::serve(move |request| {
        if request.target.starts_with("/private") && request.header("authorization") != servers::BASIC {
            return answer(401, &[], "");
        }
        let name = ken_source::path::file_name(&request.target);
        fs::read(shared.path("served").join(name)).map_or(answer(404, &[], ""), |file| answer(200, &[], file))
    });
    (home, format!("http://{host}"))
}

fn wanting(version: &str) -> String {
    format!(
        "chart: {{spec: {{chart: app, version: '{version}', sourceRef: {{kind: HelmRepository, name: all}}}}}}"
    )
}

fn source(url: &str) -> String {
    object("HelmRepository", "all", &format!("spec: {{url: '{url}', secretRef: {{name: login}}}}"))
}

#[test]
fn a_range_is_pinned_and_then_needs_no_network() {
    let Some(mut repository) = Repository::new(&[]) else { return };
    let (home, url) = helm_repository(&["1.0.0", "1.1.0", "2.0.0"]);
    let source = source(&url);
    repository.settings.lock = LockUse::Require;
    assert_eq!(repository.fault(&wanting("1.x"), &source).code.0, "unpinned-chart");
    repository.settings.lock = LockUse::Extend;
    assert_eq!(repository.echo(&wanting("1.x"), &source).0, "1.1.0");
    let digest = ken::digest(fs::read(home.path("served/app-1.1.0.tgz")).unwrap());
    let lock = repository.files.read(LOCK);
    let entry = format!(
        "source = \"{url}\"\nname = \"app\"\nwanted = \"1.x\"\nversion = \"1.1.0\"\ndigest = \"{digest}\"\n"
    );
    assert!(lock.ends_with(&format!("\nversion = 1\n\n[[chart]]\n{entry}")), "{lock}");

    package(&home, "1.2.0", "first");
    repository.store = Scratch::new(&[]);
    repository.files.write(LOCK, format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    repository.settings.lock = LockUse::Require;
    assert_eq!(repository.echo(&wanting("1.x"), &source).0, "1.1.0");
    repository.settings.network.offline = true;
    let spec = wanting("1.x").replace("sourceRef", "valuesFiles: [values.yaml, ./small.yaml], sourceRef");
    assert_eq!(repository.echo(&spec, &source).1, json!({"made": "first", "size": "small"}));
    repository.store = Scratch::new(&[]);
    assert!(repository.fault(&spec, &source).message.contains("offline"));
}

#[test]
fn an_old_side_borrows_pins_and_writes_none() {
    let Some((new, mut old)) = Repository::new(&[]).zip(Repository::new(&[])) else { return };
    let (home, url) = helm_repository(&["1.0.0"]);
    new.expand(&wanting("*"), &source(&url));
    package(&home, "1.1.0", "first");
    old.settings.lock = LockUse::Follow;
    old.settings.fallback_lock = Some(new.files.path(""));
    assert_eq!(old.echo(&wanting("*"), &source(&url)).0, "1.0.0");
    assert_eq!(old.echo(&wanting("1.1.0"), &source(&url)).0, "1.1.0");
    assert!(!old.files.path(LOCK).exists());
    old.settings.network.offline = true;
    assert_eq!(old.echo(&wanting("1.1.0"), &source(&url)).0, "1.1.0");
}

#[test]
fn changed_bytes_and_false_pins_are_refused() {
    let Some(mut repository) = Repository::new(&[]) else { return };
    let (home, url) = helm_repository(&["1.0.0", "2.0.0"]);
    let source = source(&url);
    repository.expand(&wanting("1.0.0"), &source);
    let lock = repository.files.read(LOCK);
    for (false_lock, code) in [
        (lock.replace("wanted = \"1.0.0", "wanted = \"2.0.0"), "bad-chart-lock"),
        (lock.replace("1.0.0", "2.0.0"), "bad-chart"),
        (lock.replace("sha256:", "sha256:../"), "bad-chart-lock"),
        (lock.replace("version = 1", "version = 2"), "bad-chart-lock"),
        (format!("<<<<<<< ours\n{lock}"), "bad-chart-lock"),
    ] {
        repository.files.write(LOCK, &false_lock);
        assert_eq!(repository.fault(&wanting("2.0.0"), &source).code.0, code, "{false_lock}");
    }
    repository.files.write(LOCK, lock);
    repository.store.shell("for file in .ken/charts/sha256-*; do echo damage > $file; done");
    assert_eq!(repository.echo(&wanting("1.0.0"), &source).1["made"], "first");

    package(&home, "1.0.0", "again");
    repository.store = Scratch::new(&[]);
    assert_eq!(repository.fault(&wanting("1.0.0"), &source).code.0, "checksum-mismatch");
    home.shell("cp served/app-1.0.0.tgz served/app-2.0.0.tgz");
    assert!(repository.fault(&wanting("2.0.0"), &source).message.contains("is not what its index says"));
    assert_eq!(repository.fault(&wanting("3.x"), &source).hints, ["its newest versions are 2.0.0, 1.0.0"]);
}

#[test]
fn a_login_comes_from_the_source_and_stays_out_of_the_lock() {
    let Some(repository) = Repository::new(&[]) else { return };
    let (_home, url) = helm_repository(&["1.0.0"]);
    let private = format!("{url}/private");
    assert_eq!(repository.fault(&wanting("*"), &source(&private)).code.0, "login-refused");
    let login = object(
        "Secret",
        "login",
        &format!("stringData: {{username: me, password: '{}'}}", servers::PASSWORD),
    );
    assert_eq!(repository.echo(&wanting("*"), &(source(&private) + &login)).0, "1.0.0");
    let with_login = private.replace("://", "://me:hunter2%3As3cret@");
    assert_eq!(repository.echo(&wanting("1.x"), &source(&with_login)).0, "1.0.0");
    assert!(!repository.files.read(LOCK).contains("hunter2"));
}

#[test]
fn a_dependency_is_fetched_as_chart_lock_has_it() {
    let Some(repository) = Repository::new(&[]) else { return };
    let (_home, url) = helm_repository(&["1.0.0", "1.1.0"]);
    let dependency =
        |version: &str| format!("dependencies: [{{name: app, version: {version}, repository: '{url}'}}]\n");
    repository.files.write("charts/web/Chart.yaml", metadata("web", "1.0.0") + &dependency("1.x"));
    assert_eq!(repository.echo(crate::repository::LOCAL, "").0, "1.1.0");
    repository.files.write("charts/web/Chart.lock", dependency("1.0.0"));
    assert_eq!(repository.echo(crate::repository::LOCAL, "").0, "1.0.0");
    assert_eq!(repository.files.read(LOCK).matches("[[chart]]").count(), 2);
}

#[test]
fn a_registry_serves_helm_repositories_and_oci_repositories() {
    let Some((mut repository, registry)) = Repository::new(&[]).zip(Registry::open()) else { return };
    let home = Scratch::new(&[]);
    let url = format!("oci://{}/charts", registry.host);
    let push = |version: &str, mark: &str| {
        package(&home, version, mark);
        let report = home.shell(&format!("helm push --plain-http served/app-{version}.tgz {url} 2>&1"));
        report.split_once("Digest: ").unwrap().1[..71].to_owned()
    };
    let [first, second, candidate] =
        ["1.0.0", "1.1.0+b2", "2.0.0-rc.1"].map(|version| push(version, "first"));
    assert_eq!(repository.echo(&wanting("1.x"), &source(&url)).0, "1.1.0+b2");

    let spec = "chartRef: {kind: OCIRepository, name: app}";
    let artifact =
        |fields: &str| object("OCIRepository", "app", &format!("spec: {{url: '{url}/app', {fields}}}"));
    for (reference, version, digest) in [
        ("tag: 1.0.0", "1.0.0", &first),
        ("semver: '>=1', tag: 1.0.0", "1.1.0", &second),
        ("semver: '>=0.0.0-0', semverFilter: '-rc'", "2.0.0-rc.1", &candidate),
        (&format!("digest: '{first}', semver: '*'"), "1.0.0", &first),
    ] {
        for is_offline in [false, true] {
            repository.settings.network.offline = is_offline;
            let found = repository.echo(spec, &artifact(&format!("ref: {{{reference}}}"))).0;
            assert_eq!(found, format!("{version}+{}", &digest[7..19]), "{reference}");
        }
    }
    repository.settings.network.offline = false;
    let other_layer = artifact("ref: {tag: 1.0.0}, layerSelector: {mediaType: text/plain}");
    assert!(repository.fault(spec, &other_layer).message.contains("no layer of the type text/plain"));

    push("1.0.0", "again");
    repository.store = Scratch::new(&[]);
    assert_eq!(repository.fault(spec, &artifact("ref: {tag: 1.0.0}")).code.0, "checksum-mismatch");
}

#[test]
fn a_branch_of_another_repository_is_pinned_to_its_commit() {
    let Some(mut repository) = Repository::new(&[]).filter(|_| crate::has("git")) else { return };
    let home = Scratch::new(&[("other/app/templates/a.yaml", ECHO)]);
    let commit = |version: &str| {
        home.write("other/app/Chart.yaml", metadata("app", version));
        home.shell("cd other; git init -qb master; git add .; git -c user.name=a -c user.email=a@b commit -qm a; git rev-parse HEAD")
    };
    let first = commit("1.0.0");
    home.shell("git -C other tag v1");
    let url = format!("http://{}/other/.git", servers::serve_git(home.path("")));
    let source = |reference: &str| {
        object("GitRepository", "other", &format!("spec: {{url: '{url}', ref: {{{reference}}}}}"))
    };
    let spec = "chart: {spec: {chart: app, sourceRef: {kind: GitRepository, name: other}}}";
    assert_eq!(repository.echo(spec, &source("")).0, "1.0.0");
    assert!(repository.files.read(LOCK).contains(&first));
    let second = commit("2.0.0");
    assert_eq!(repository.echo(spec, &source("tag: v1")).0, "1.0.0");
    assert_eq!(repository.echo(spec, &source(&format!("commit: '{second}'"))).0, "2.0.0");
    repository.settings.network.offline = true;
    assert_eq!(repository.echo(spec, &source("")).0, "1.0.0");
}
