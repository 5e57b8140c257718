//! Programs and packages from a registry, from git and from a web server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use ken_function::proto::{CredentialData, Credentials, Severity, credentials};
use serde_json::{Value as Json, json};

use crate::harness::{Scratch, Server, giving, has_programs, request, value_of};
use crate::registry::{PASSWORD, Registry, USER};

fn with_login(mut spec: Json, password: &str) -> Json {
    spec["credentials"] = json!({"username": USER, "password": password});
    spec
}

/// The value that a step gives, and whether it warns that a download failed.
fn value_and_warning(server: &Server, spec: Json) -> (Result<Json, String>, bool) {
    let response = server.call(request(spec));
    let mut warnings = response.results.iter().filter(|result| result.severity() == Severity::Warning);
    let has_warning = warnings.any(|warning| warning.message.contains("cannot-download"));
    (value_of(response), has_warning)
}

#[test]
fn a_tag_is_followed_and_downloaded_only_when_it_has_moved() {
    let Some(registry) = Registry::start() else { return };
    let scratch = Scratch::new();
    let (server, trusting) = (scratch.serve(""), scratch.serve("--recheck-after 3600"));
    let spec = |version: &str| {
        with_login(json!({"source": format!("oci://{}/app{version}", registry.host)}), PASSWORD)
    };
    let digest = registry.push("app:1.0.0", "", &giving("1"));
    for _ in 0..3 {
        assert_eq!(server.value(spec(":1.0.0")), Ok(json!(1)));
    }
    assert_eq!([server.metric("downloads_total"), server.metric("program_loads_total")], [1, 1]);
    assert_eq!([&server, &trusting].map(|it| it.value(spec(""))), [Ok(json!(1)), Ok(json!(1))]);

    registry.push("app:1.0.0", "", &giving("2"));
    registry.push("app:1.1.0", "", "\nassert False");
    assert_eq!([":1.0.0", "?tag=1.0.0"].map(|it| server.value(spec(it))), [Ok(json!(2)), Ok(json!(2))]);
    server.assert_fatal(spec(""), &["at main.k:2"]);
    assert_eq!(trusting.value(spec("")), Ok(json!(1)));

    // Without the registry, only a digest is known not to have moved.
    let (pinned, tagged) = (spec(&format!("@{digest}")), spec(":1.0.0"));
    assert_eq!(server.value(pinned.clone()), Ok(json!(1)));
    let unseen = spec(":1.1.0");
    drop(registry);
    let loads = server.metric("program_loads_total");
    assert_eq!(value_and_warning(&server, pinned), (Ok(json!(1)), false));
    assert_eq!(value_and_warning(&server, tagged), (Ok(json!(2)), true));
    assert_eq!(server.metric("program_loads_total"), loads);
    server.assert_fatal(unseen, &["127.0.0.1"]);
}

#[test]
fn what_one_login_downloaded_is_not_served_to_another() {
    let Some(registry) = Registry::start() else { return };
    let scratch = Scratch::new();
    let server = scratch.serve("--debug");
    let digest = registry.push("private:1.0.0", "", &format!("n = 7\n{}", giving("n")));
    let line = format!("lib = {{ oci = 'oci://{}/private', tag = '1.0.0' }}", registry.host);
    for spec in [
        json!({"source": format!("oci://{}/private@{digest}", registry.host)}),
        json!({"source": format!("import lib\n{}", giving("lib.n")), "dependencies": line}),
    ] {
        assert_eq!(server.value(with_login(spec.clone(), PASSWORD)), Ok(json!(7)));
        server.assert_fatal(spec.clone(), &["login-refused"]);
        let said = server.assert_fatal(with_login(spec.clone(), "wrong-password"), &["login-refused"]);
        assert!(!(said + &server.log()).contains("-password"));

        let mut request = request(with_login(spec, "wrong-password"));
        let data = [("password", PASSWORD), ("url", &registry.host)].map(|(key, it)| (key.into(), it.into()));
        let source = Some(credentials::Source::CredentialData(CredentialData { data: data.into() }));
        request.credentials.insert("kcl-registry".into(), Credentials { source });
        assert_eq!(value_of(server.call(request)), Ok(json!(7)));
    }
}

#[test]
fn a_version_of_a_dependency_is_kept_and_any_other_tag_is_followed() {
    let Some(registry) = Registry::start() else { return };
    let scratch = Scratch::new();
    let mut command = scratch.function("--insecure");
    command.env("KPM_REG", &registry.host).env("KPM_REPO", "team");
    command.envs([
        ("KCL_SRC_URL", &*registry.host),
        ("KCL_SRC_USERNAME", USER),
        ("KCL_SRC_PASSWORD", PASSWORD),
    ]);
    let server = Server::start(command);
    let code = format!("import lib\n{}", giving("lib.n"));
    let line = format!("lib = {{ oci = 'oci://{}/team/lib', tag = 'dev' }}", registry.host);
    registry.push("team/app:1.0.0", &line, &code);
    registry.push("team/lib:1.0.0", "", "n = 0");
    let versioned = json!({"source": code, "dependencies": "lib = '1.0.0'"});
    assert_eq!(server.value(versioned.clone()), Ok(json!(0)));
    for n in 1..3 {
        registry.push("team/lib:dev", "", &format!("n = {n}"));
        assert_eq!(server.value(json!({"source": code, "dependencies": line})), Ok(json!(n)));
        assert_eq!(
            server.value(json!({"source": format!("oci://{}/team/app", registry.host)})),
            Ok(json!(n))
        );
    }
    drop(registry);
    assert_eq!(value_and_warning(&server, versioned), (Ok(json!(0)), false));
    let followed = json!({"source": code, "dependencies": line});
    assert_eq!(value_and_warning(&server, followed), (Ok(json!(2)), true));
}

#[test]
fn a_package_that_was_changed_on_disk_is_never_run() {
    let Some(registry) = Registry::start() else { return };
    let scratch = Scratch::new();
    let server = scratch.serve("");
    registry.push("lib:1.0.0", "", "n = 1");
    let line = format!("lib = {{ oci = 'oci://{}/lib', tag = '1.0.0' }}", registry.host);
    let spec = |expression: &str| {
        let source = format!("import lib\n{}", giving(expression));
        with_login(json!({"source": source, "dependencies": line}), PASSWORD)
    };
    assert_eq!(server.value(spec("lib.n")), Ok(json!(1)));
    let stored = scratch.run("find", "tmp -path */lib_1.0.0/main.k");
    scratch.write(stored.trim(), "n = 9");
    assert_eq!(server.value(spec("lib.n + 1")), Ok(json!(2)));

    scratch.write("app/kcl.mod", "[dependencies]\nlib = '1.0.0'");
    scratch.write("app/main.k", format!("import lib\n{}", giving("lib.n")));
    scratch.write("app/vendor/lib_1.0.0/kcl.mod", "");
    scratch.write("app/vendor/lib_1.0.0/main.k", "n = 3");
    let sum = ken_packages::sum(&scratch.path("app/vendor/lib_1.0.0")).unwrap();
    scratch.write("app/kcl.mod.lock", format!("[dependencies.lib]\nversion = '1.0.0'\nsum = '{sum}'"));
    let local = json!({"source": "./app"});
    assert_eq!(server.value(local.clone()), Ok(json!(3)));
    scratch.write("app/vendor/lib_1.0.0/main.k", "n = 9");
    server.assert_fatal(local, &["checksum-mismatch"]);
}

#[test]
fn a_program_outlasts_an_outage_but_not_its_withdrawal() {
    let scratch = Scratch::new();
    let server = scratch.serve("");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let spec = json!({"source": format!("http://{}/main.k", listener.local_addr().unwrap())});
    let call_with = |status: u16| {
        std::thread::scope(|scope| {
            let call = scope.spawn(|| value_and_warning(&server, spec.clone()));
            answer(&listener, status, || giving("1"));
            call.join().unwrap()
        })
    };
    // 501 is the outage here, since ken does not try again after it.
    for (status, has_warning) in [(200, false), (501, true), (200, false)] {
        assert_eq!(call_with(status), (Ok(json!(1)), has_warning));
    }
    for status in [404, 501] {
        assert!(call_with(status).0.unwrap_err().contains(&status.to_string()));
    }
}

/// Waits for one request, and then answers it.
fn answer(listener: &TcpListener, status: u16, body: impl FnOnce() -> String) {
    let (mut stream, _) = listener.accept().unwrap();
    BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
    let body = body();
    write!(
        stream,
        "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
}

#[test]
fn a_branch_is_followed_as_a_source_and_as_a_dependency() {
    if !has_programs(&["git"]) {
        return;
    }
    let scratch = Scratch::new();
    let server = scratch.serve("");
    let git = |arguments: &str| {
        scratch.run("git", &format!("-C repo -c user.name=a -c user.email=a@a.invalid {arguments}"))
    };
    let url = format!("file://{}", scratch.path("repo").display());
    scratch.run("git", "init --quiet --initial-branch main repo");
    let mut commits = Vec::new();
    for n in 1..3 {
        scratch.write("repo/app/main.k", format!("n = {n}\n{}", giving("n")));
        git("add --all");
        git("commit --quiet --message change");
        commits.push(git("rev-parse HEAD").trim().to_owned());
        let at = |query: &str| server.value(json!({"source": format!("git::{url}//app{query}")}));
        assert_eq!(
            [at(""), at("?ref=main"), at(&format!("?ref={}", commits[0]))],
            [n, n, 1].map(|n| Ok(json!(n)))
        );
        let line = format!("lib = {{ git = '{url}', branch = 'main' }}");
        let spec = json!({"source": format!("import lib.app\n{}", giving("app.n")), "dependencies": line});
        assert_eq!(server.value(spec), Ok(json!(n)));
    }
}

#[test]
fn a_slow_web_server_holds_up_only_its_own_program() {
    let scratch = Scratch::new();
    let server = scratch.serve("--workers 1");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let spec = json!({"source": format!("http://{}/main.k", listener.local_addr().unwrap())});
    for n in 1..3 {
        std::thread::scope(|scope| {
            let call = scope.spawn(|| server.value(spec.clone()));
            answer(&listener, 200, || {
                assert_eq!(server.value(json!({"source": giving("0")})), Ok(json!(0)));
                giving(&n.to_string())
            });
            assert_eq!(call.join().unwrap(), Ok(json!(n)));
        });
    }
}
