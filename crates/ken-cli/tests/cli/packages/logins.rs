//! Private registries, tokens and TLS.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use super::servers::{BASIC, PASSWORD, Registry, answer, serve};
use super::{Machine, has};
use crate::scratch::{KEN, Run, assert_has};

fn log_in(machine: &Machine, host: &str, password: &str) -> Run {
    machine.disk.write("typed", format!("{password}\n"));
    let mut command = machine.command(KEN, "", &format!("registry login {host} -u me --password-stdin"));
    command.stdin(fs::File::open(machine.disk.path("typed")).unwrap()).output().unwrap().into()
}

#[test]
fn a_login_is_shared_with_dockers_tools() {
    let Some(registry) = Registry::with_login().filter(|_| has("oras")) else { return };
    let (machine, host) = (Machine::new(&registry.host), &registry.host);
    machine.module("lib", "1.0", "", "value = 1");
    machine.app("lib = '1.0'");
    assert_has(&machine.ken("lib", "mod push").error("login-refused"), "ken registry login");
    assert!(!log_in(&machine, host, "hunter3").error("login-refused").contains("hunter3"));
    assert!(!machine.disk.path(".docker").exists());

    log_in(&machine, host, PASSWORD).output();
    assert_eq!(
        fs::metadata(machine.disk.path(".docker/config.json")).unwrap().permissions().mode() & 0o077,
        0
    );
    machine.ken("lib", "mod push").output();
    machine.run("oras", "pulled", &format!("pull --plain-http {host}/team/lib:1.0")).output();
    machine.ken("", &format!("registry logout {host}")).output();
    machine.ken("app", "mod update").error("login-refused");

    machine.run("oras", "", &format!("login --plain-http {host} -u me -p {PASSWORD}")).output();
    assert_eq!(machine.ken("app", "run").output(), "value: 1\n");

    // Where `kcl registry login` keeps them.
    machine.use_store("kcl");
    machine.disk.write("kcl/.kpm/config/config.json", machine.disk.read(".docker/config.json"));
    fs::remove_file(machine.disk.path(".docker/config.json")).unwrap();
    assert_eq!(machine.ken("app", "run").output(), "value: 1\n");
}

#[test]
fn a_credential_helper_keeps_the_login() {
    let Some(registry) = Registry::with_login() else { return };
    let machine = Machine::new(&registry.host);
    let helper = "#!/bin/sh\ncase $1 in store) cat > ~/vault;; get) cat > /dev/null; cat ~/vault;; *) rm ~/vault; cat;; esac\n";
    machine.disk.write("helper", helper);
    // Copied by another process, since a thread that forks while a file is open for writing makes it busy.
    machine.run("install", "", "-D helper bin/docker-credential-vault").output();
    machine
        .set("PATH", &format!("{}:{}", machine.disk.path("bin").display(), std::env::var("PATH").unwrap()));
    machine.disk.write(".docker/config.json", r#"{"credsStore": "vault"}"#);
    log_in(&machine, &registry.host, PASSWORD).output();
    assert_eq!(machine.disk.read(".docker/config.json"), r#"{"credsStore": "vault"}"#);
    machine.publish("lib", "1.0", "", "value = 1");
    machine.ken("", &format!("registry logout {}", registry.host)).output();
    assert_has(
        &machine.ken("lib", "mod push --force").error("login-refused"),
        "`docker-credential-vault` gave none",
    );
}

#[test]
fn a_token_goes_to_the_registry_and_not_to_where_it_redirects() {
    let machine = Machine::new("");
    machine.module("lib", "1.0", "", "value = 1");
    machine.ken("lib", "mod pkg").output();
    let tar = fs::read(machine.disk.path("lib/lib_1.0.tar")).unwrap();
    let manifest = format!(r#"{{"layers": [{{"mediaType": "x.tar", "digest": "{}"}}]}}"#, ken::digest(&tar));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&seen);
    let storage = serve(move |request| {
        record.lock().unwrap().push(request.header("authorization").to_owned());
        answer(200, &[], &tar)
    });
    let tokens = serve(|request| {
        let form = format!("{} {}", request.target, String::from_utf8_lossy(&request.body));
        let is_known = request.header("authorization") == BASIC || form.contains("refresh_token=refresh");
        match is_known && form.contains("service=test&scope=repository%3Ateam%2Flib%3Apull") {
            true => answer(200, &[], r#"{"access_token": "granted"}"#),
            false => answer(401, &[], ""),
        }
    });
    let host = serve(move |request| match request.target.as_str() {
        _ if request.header("authorization") != "Bearer granted" => answer(
            401,
            &[&format!(r#"WWW-Authenticate: Bearer realm="http://{tokens}/t",service="test""#)],
            "",
        ),
        "/v2/team/lib/tags/list" => answer(200, &["Link: </next>; rel=\"next\""], r#"{"tags": ["0.9"]}"#),
        "/next" => answer(200, &[], r#"{"tags": ["1.0", "latest"]}"#),
        "/v2/team/lib/manifests/1.0" => answer(200, &[], &manifest),
        _ => answer(307, &[&format!("Location: http://{storage}/blob")], ""),
    });
    machine.set("KPM_REG", &host);
    machine.app("lib = '*'");
    machine.ken("app", "mod update").error("login-refused");
    let password = format!(r#""auth": "{}""#, &BASIC["Basic ".len()..]);
    for (store, login) in [("a", password.as_str()), ("b", r#""identitytoken": "refresh""#)] {
        machine.use_store(store);
        machine.disk.write(".docker/config.json", format!(r#"{{"auths": {{"{host}": {{{login}}}}}}}"#));
        assert_eq!(machine.ken("app", "run").output(), "value: 1\n");
    }
    assert_eq!(*seen.lock().unwrap(), ["", ""]);
}

/// With nothing more, openssl marks the certificate as an authority.
const FOR_LOOPBACK: &str = "-addext subjectAltName=IP:127.0.0.1";

#[test]
fn a_certificate_must_be_trusted() {
    let only_for_a_server = format!("{FOR_LOOPBACK} -addext basicConstraints=critical,CA:FALSE");
    for extensions in [FOR_LOOPBACK, &only_for_a_server] {
        let Some(registry) = Registry::with_tls(extensions, 1) else { return };
        let machine = Machine::new(&registry.host);
        machine.module("lib", "1.0", "", "value = 1");
        machine.app("lib = '1.0'");
        assert_has(&machine.ken("lib", "mod push").error("cannot-publish"), "certificate");
        machine.ken("lib", "mod push --insecure-skip-tls-verify").output();
        machine.ken("app", "mod update").error("cannot-download");
        machine.set("SSL_CERT_FILE", registry.home.path("cert.pem").to_str().unwrap());
        machine.set("OCI_REG_PLAIN_HTTP", "off");
        assert_eq!(machine.ken("app", "run").output(), "value: 1\n");
    }
}

#[test]
fn a_self_signed_certificate_must_be_the_named_one_for_its_host_and_in_date() {
    for (extensions, days, trusted, fault) in [
        (FOR_LOOPBACK, 2, "first.pem", "UnknownIssuer"),
        ("-addext subjectAltName=DNS:other.test", 1, "cert.pem", "not valid for name"),
        (FOR_LOOPBACK, -1, "cert.pem", "expired"),
        (FOR_LOOPBACK, 1, "absent.pem", "SSL_CERT_FILE"),
    ] {
        let Some(registry) = Registry::with_tls(extensions, days) else { return };
        let machine = Machine::new(&registry.host);
        machine.module("lib", "1.0", "", "value = 1");
        machine.set("SSL_CERT_FILE", registry.home.path(trusted).to_str().unwrap());
        machine.set("SSL_CERT_DIR", machine.disk.path("lib").to_str().unwrap());
        let error = machine.ken("lib", "mod push").error("cannot-publish");
        assert!(
            error.to_lowercase().contains(&fault.to_lowercase()) && !error.contains("try again"),
            "{error}"
        );
    }
}
