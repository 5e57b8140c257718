//! The library as a service uses it, for tenants that trust neither each other nor it.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use ken::Diagnostic;
use ken_packages::{Credential, Fetcher, PlainHttp, Settings, Source};
use ken_project::Request;

use super::Machine;
use super::servers::{BASIC, PASSWORD, Registry, answer, serve, serve_git};

fn tenant(machine: &Machine, name: &str, change: impl FnOnce(&mut Settings)) -> Fetcher {
    let mut settings = Settings::for_tenant(machine.disk.path("shared"), name);
    settings.plain_http = PlainHttp::Loopback;
    settings.allowed_hosts = vec!["127.0.0.1".to_owned()];
    change(&mut settings);
    Fetcher::new(settings)
}

fn code<T: std::fmt::Debug>(outcome: Result<T, Box<Diagnostic>>) -> &'static str {
    outcome.unwrap_err().code.0
}

fn run(fetcher: &Fetcher, folder: PathBuf) -> Result<String, Box<Diagnostic>> {
    let opened =
        fetcher.open(Request { work_dir: folder.clone(), ..Request::default() }, &folder, &Arc::default())?;
    let mut report = ken::run(&opened.input, &opened.options);
    report.output.ok_or_else(|| report.diagnostics.remove(0).into())
}

#[test]
fn a_private_package_is_only_for_those_with_its_credentials() {
    let Some(registry) = Registry::with_login() else { return };
    let (machine, host) = (Machine::new(&registry.host), &registry.host);
    let config = format!(r#"{{"auths": {{"http://{host}": {{"auth": "{}"}}}}}}"#, &BASIC["Basic ".len()..]);
    machine.disk.write(".docker/config.json", &config);
    machine.publish("lib", "1.0", "", "value = 1");
    let line = format!("lib = {{ oci = 'oci://{host}/team/lib', tag = '1.0' }}");
    machine.app(&line);
    let logins = Credential::from_docker_config(config.as_bytes()).unwrap();
    let owner = tenant(&machine, "a", |settings| settings.credentials = logins);
    assert_eq!(run(&owner, machine.disk.path("app")).unwrap(), "value: 1\n");
    assert_eq!(machine.list("app"), ["kcl.mod", "main.k"]);
    assert!(!format!("{:?}", owner.settings()).contains("hunter2"));

    let with_password = line.replace("//", "//me:hunter2%3As3cret@");
    tenant(&machine, "a", |_| {}).resolve(&with_password, &Arc::default()).unwrap();
    let guess = |settings: &mut Settings| settings.credentials.push(Credential::new(host, "me", "guess"));
    for other in [tenant(&machine, "a", |_| {}), tenant(&machine, "a", guess), tenant(&machine, "b", |_| {})]
    {
        assert_eq!(code(run(&other, machine.disk.path("app"))), "login-refused");
    }

    let unbound =
        tenant(&machine, "c", |settings| settings.credentials.push(Credential::new("", "me", PASSWORD)));
    assert_eq!(code(run(&unbound, machine.disk.path("app"))), "login-refused");
    let found = unbound.resolve(&line, &Arc::default()).unwrap();
    ken_packages::prune(&machine.disk.path("shared"), Duration::from_secs(3600)).unwrap();
    assert!(found[0].0 == "lib" && found[0].1.join("main.k").exists());
    fs::File::open(&found[0].1).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    ken_packages::prune(&machine.disk.path("shared"), Duration::from_secs(3600)).unwrap();
    assert!(!found[0].1.exists());
    assert_eq!(unbound.resolve(&line, &Arc::default()).unwrap(), found);
    ken_packages::prune(&machine.disk.path("shared"), Duration::ZERO).unwrap();
    assert_eq!(machine.list("shared/tenants"), [""; 0]);
}

#[test]
fn a_project_cannot_reach_the_hosts_disk() {
    let machine = Machine::new("");
    machine.module("host", "1", "", "value = 'secret'");
    machine.commit("host");
    let (host, fetcher) = (machine.disk.path("host"), tenant(&machine, "a", |_| {}));
    let needs = |fields: &str| ("kcl.mod", format!("[dependencies]\nlib = {{ {fields} }}"));
    let settings = |line: &str| ("kcl.yaml", format!("kcl_cli_configs:\n  {line}"));
    let cases = [
        (needs("path = '../host'"), "outside-project"),
        (needs("path = '../absent'"), "outside-project"),
        (needs("path = 'link'"), "outside-project"),
        (needs(&format!("path = {host:?}")), "outside-project"),
        (needs(&format!("git = {host:?}")), "forbidden-address"),
        (needs(&format!("git = 'file://{}'", host.display())), "forbidden-address"),
        (needs("git = 'ssh://git@127.0.0.1:1/lib'"), "forbidden-address"),
        (needs("git = 'ext::false'"), "bad-address"),
        (settings("files: [../host/main.k]"), "outside-project"),
        (settings("files: ['**/../host/*.k']"), "outside-project"),
        (settings("files: ['${KCL_MOD}/../host/main.k']"), "outside-project"),
        (settings("package_maps: {lib: ../host}"), "outside-project"),
        (("kcl.mod", "[profile]\nentries = ['../host/kcl.yaml']".to_owned()), "outside-project"),
        (("main.k", "import host\nvalue = host.value".to_owned()), "unknown-package"),
    ];
    machine.disk.write("kcl.mod", "");
    for (index, ((file, text), expected)) in cases.into_iter().enumerate() {
        let app = format!("app{index}");
        machine.disk.write(&format!("{app}/main.k"), "import lib\nvalue = lib.value");
        machine.disk.write(&format!("{app}/{file}"), &text);
        symlink(&host, machine.disk.path(&format!("{app}/link"))).unwrap();
        assert_eq!(code(run(&fetcher, machine.disk.path(&app))), expected, "{text}");
    }
    assert_eq!(
        code(fetcher.resolve(&format!("lib = {{ path = {host:?} }}"), &Arc::default())),
        "forbidden-address"
    );
    let source = Source::parse(&format!("git::file://{}", host.display())).unwrap();
    assert_eq!(code(fetcher.fetch(&source, &machine.disk.path("out"))), "forbidden-address");

    machine.module("whole/lib", "1", "", "value = 1");
    machine.module("whole/app", "1", "lib = { path = '../lib' }", "");
    let (project, boundary) = (machine.disk.path("whole/app"), machine.disk.path("whole"));
    let found = fetcher.dependencies(&project, &boundary, &Arc::default()).unwrap();
    assert_eq!(found, [("lib".to_owned(), machine.disk.path("whole/lib"))]);
}

#[test]
fn a_branch_is_followed_and_its_revision_is_known_without_a_download() {
    let machine = Machine::new("");
    let host = serve_git(machine.disk.path("repos"));
    let login = Credential::new(&format!("http://{host}/private"), "me", PASSWORD);
    let fetcher = tenant(&machine, "a", |settings| settings.credentials.push(login));
    machine.app(&format!("lib = {{ git = 'http://{host}/private', branch = 'main', package = 'lib' }}"));
    for value in [1, 2] {
        machine.module("repos/private/lib", "1", "", &format!("value = {value}"));
        let commit = machine.commit("repos/private");
        machine.git("repos/private", "tag -f -a -m Stable stable");
        assert_eq!(run(&fetcher, machine.disk.path("app")).unwrap(), format!("value: {value}\n"));
        let source = Source::parse(&format!("git::http://{host}/private//lib?ref=stable")).unwrap();
        let fetched = fetcher.fetch(&source, &machine.disk.path(&format!("out{value}"))).unwrap();
        assert_eq!(fs::read_to_string(fetched.entry.join("main.k")).unwrap(), format!("value = {value}"));
        assert_eq!([fetched.revision, fetcher.revision(&source).unwrap().unwrap()], [commit.clone(), commit]);
    }
}

#[test]
fn downloads_are_bounded_in_size_time_and_reach() {
    let machine = Machine::new("");
    machine.disk.write("repos/big/zeros", vec![0; 1 << 20]);
    machine.commit("repos/big");
    machine.run("tar", "repos/big", "-czf ../../bomb.tgz zeros").output();
    let (bomb, git) =
        (fs::read(machine.disk.path("bomb.tgz")).unwrap(), serve_git(machine.disk.path("repos")));
    let elsewhere = serve(|_| answer(200, &[], "a = 1"));
    let host = serve(move |request| match request.target.split('?').next().unwrap() {
        "/main.k" => answer(200, &[], "a = 1"),
        "/bomb.tgz" => answer(200, &[], &bomb),
        "/large.k" => answer(200, &[], vec![b'#'; 1 << 20]),
        "/away.k" => answer(302, &[&format!("Location: http://{elsewhere}/")], ""),
        "/loop.k" => answer(302, &["Location: /loop.k"], ""),
        _ => loop {
            thread::park();
        },
    });
    let fetch = |address: String, change: &dyn Fn(&mut Settings)| {
        let fetcher = tenant(&machine, "a", |settings| {
            (settings.allowed_hosts, settings.limits.bytes) = (vec![host.clone(), git.clone()], 100_000);
            change(settings);
        });
        fetcher.fetch(&Source::parse(&address).unwrap(), &machine.disk.path("out"))
    };
    for (address, expected) in [
        (format!("http://{host}/bomb.tgz"), "bad-archive"),
        (format!("http://{host}/large.k"), "bad-archive"),
        (format!("git::http://{git}/big"), "bad-archive"),
        (format!("http://{host}/away.k"), "forbidden-address"),
        (format!("http://{host}/loop.k"), "cannot-download"),
        (format!("http://{host}/main.k?checksum=sha256:00"), "checksum-mismatch"),
    ] {
        assert_eq!(code(fetch(address.clone(), &|_| {})), expected, "{address}");
    }
    for scheme in ["http", "git::http"] {
        let address = format!("{scheme}://{host}/silent");
        let hurried = fetch(address.clone(), &|settings| settings.timeout = Duration::from_millis(300));
        assert!(hurried.unwrap_err().message.contains("took longer"));
        assert_eq!(
            code(fetch(address, &|settings| settings.plain_http = PlainHttp::Never)),
            "forbidden-address"
        );
    }
    assert!(!machine.disk.path("out").exists());
    let fetched = fetch(format!("http://{host}/main.k?checksum={}", ken::digest("a = 1")), &|_| {}).unwrap();
    assert_eq!(fs::read_to_string(fetched.entry).unwrap(), "a = 1");
}
