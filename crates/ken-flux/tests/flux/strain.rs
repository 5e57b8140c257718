//! Servers that are busy or slow, and credentials that are odd or change.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};

use crate::harness::{Controller, Server, World, assert_has, config_maps, text, until};
use crate::packages;

/// Gives the URL of a loopback server that hands each connection to `serve`.
fn listen(mut serve: impl FnMut(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(&mut serve));
    url
}

/// Passes a request on to the API server, unless it is to be turned away as priority and fairness does it.
fn relay(mut stream: &TcpStream, server: &Server, wait: Option<u8>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let length = header("content-length: ").map_or(0, |length| length.parse().unwrap());
    let body = serde_json::from_reader(reader.take(length)).unwrap_or_default();
    let request: Vec<_> = head[0].split(' ').collect();
    let content_type = header("content-type: ").unwrap_or("application/json");
    let (status, answer) = match wait {
        Some(seconds) => {
            (format!("429 -\r\nRetry-After: {seconds}"), "Too many requests, please try again later.".into())
        }
        None => match server.send(request[0], request[1], content_type, &body) {
            Err(kube::Error::Api(status)) => {
                (format!("{} -", status.code), serde_json::to_string(&status).unwrap())
            }
            answer => ("200 -".to_owned(), answer.unwrap().to_string()),
        },
    };
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{answer}",
        answer.len()
    )
    .unwrap();
}

fn store_kubeconfig(world: &World, name: &str, kubeconfig: &str) {
    world.apply_as(
        "test",
        json!({"kind": "Secret", "metadata": {"name": name}, "stringData": {"value": kubeconfig}}),
    );
    world.run(name, &format!("kubeConfig: {{secretRef: {{name: {name}}}}}"));
}

#[test]
fn a_busy_server_is_asked_again_and_the_run_stays_ready() {
    let world = world!("busy");
    let _controller = world.controller(&[]);
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let server = world.server.clone();
    // Each request is turned away three times, and the very first with a real wait.
    let url = listen(move |stream| {
        let count = counter.fetch_add(1, Ordering::Relaxed);
        relay(&stream, &server, (count % 4 != 3).then_some((count == 0).into()));
    });
    let mut kubeconfig: Json = serde_json::from_str(&world.server.kubeconfig_with(json!({}))).unwrap();
    kubeconfig["clusters"][0]["cluster"] = json!({"server": url});
    world.publish("app", &config_maps(&["a", "b"]));
    store_kubeconfig(&world, "app", &kubeconfig.to_string());
    world.deploy("app", &config_maps(&["a", "b"]));
    world.deploy("app", &config_maps(&["a", "c"]));
    assert_eq!(world.config_maps(), ["a", "c"]);
    assert!(requests.load(Ordering::Relaxed) > 40);
    assert!(!world.get("Event/").to_string().contains("Warning"));
}

#[test]
fn a_download_that_trickles_holds_up_no_other_run() {
    let world = world!("trickle");
    let _controller = world.controller(&["--concurrent=1", "--insecure-allow-http"]);
    let begun = Arc::new(AtomicUsize::new(0));
    let counter = begun.clone();
    let slow = listen(move |mut stream| {
        counter.fetch_add(1, Ordering::Relaxed);
        std::thread::spawn(move || {
            let mut sent = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n");
            while sent.is_ok() {
                std::thread::sleep(std::time::Duration::from_secs(1));
                sent = stream.write_all(b" ");
            }
        });
    });
    world.publish("artifact", "");
    world.patch_as(
        "source-controller",
        "GitRepository/artifact/status",
        &json!({"status": {"artifact": {"url": slow}}}),
    );
    world.run("artifact", "");
    until(|| begun.load(Ordering::Relaxed) == 1);
    let manifest =
        format!("[dependencies]\nnames = {{oci = '{}/a/names', tag = '1.0.0'}}", slow.replace("http", "oci"));
    world.publish_files("package", &[("main.k", "import names"), ("kcl.mod", &manifest)]);
    world.run("package", "");
    until(|| begun.load(Ordering::Relaxed) > 1);

    world.run("other", "");
    world.deploy("other", &config_maps(&["a"]));
    // Nor does it hold up its own next revision.
    world.deploy("artifact", &config_maps(&["b"]));
}

#[test]
fn new_credentials_for_packages_need_no_restart() {
    let world = world!("rotation");
    let file = world.folder.path().join("config.json");
    let login = |password: &str| BASE64_STANDARD.encode(format!("robot:{password}"));
    let store = |password: &str| {
        fs::write(&file, json!({"auths": {&world.web.host: {"auth": login(password)}}}).to_string()).unwrap();
    };
    store("expired");
    let controller =
        world.controller(&["--insecure-allow-http", &format!("--registry-config={}", file.display())]);
    world.web.demand("/v2/", &format!("Basic {}", login("fresh")));
    let sum = packages::push(&world, "chosen = 'private'");
    world.run("app", "retryInterval: 200ms");
    let revision = packages::publish(&world, &sum, &[]);
    world.verdict("app", &revision, "CompileFailed");
    fs::write(&file, "{").unwrap();
    until(|| !controller.logged("cannot read --registry-config").is_empty());
    store("fresh");
    world.ready("app", &revision);
}

#[test]
fn a_client_certificate_works_as_with_kubectl_or_its_fault_is_named() {
    let world = world!("certificates");
    let folder = world.folder.path();
    let authority = world.server.kubeconfig().with_file_name("");
    let succeeds = |script: &str| {
        let output =
            Command::new("sh").args(["-ec", script]).current_dir(folder).env("HOME", &authority).output();
        output.unwrap().status.success()
    };
    // OpenSSL made version 1 unasked until 3.2.
    assert!(succeeds(
        r#"openssl ecparam -name prime256v1 -genkey -out own.key
        openssl ecparam -name prime256v1 -genkey -out other.key
        openssl ecparam -name secp521r1 -genkey -out long.key
        subject=/O=system:masters/CN=old
        openssl req -new -x509v1 -config /dev/null -key own.key -subj $subject -CA ~/clients.crt -CAkey ~/signing.key -out own.crt ||
            openssl req -new -key own.key -subj $subject | openssl x509 -req -CA ~/clients.crt -CAkey ~/signing.key -set_serial 1 -out own.crt
        openssl x509 -in own.crt -noout -text | grep 'Version: 1'"#
    ));
    let kubeconfig = |key: &str| {
        // As `base64` prints it, in lines.
        let data = |file: &str| {
            let encoded = BASE64_STANDARD.encode(fs::read_to_string(folder.join(file)).unwrap().trim_end());
            format!("{}\n{}\n", &encoded[..76], &encoded[76..])
        };
        world.server.kubeconfig_with(
            json!({"client-certificate-data": data("own.crt"), "client-key-data": data(key)}),
        )
    };
    fs::write(folder.join("kubeconfig"), kubeconfig("own.key")).unwrap();
    assert!(succeeds(
        "kubectl --kubeconfig kubeconfig --cache-dir cache get --raw /api/v1/namespaces/default"
    ));
    let mut command = world.command(&[]);
    command.env("KUBECONFIG", folder.join("kubeconfig"));
    let _controller = Controller::start(command);

    store_kubeconfig(&world, "own", &kubeconfig("own.key"));
    world.deploy("own", &config_maps(&["a"]));
    for (name, cause) in [("other", "does not belong to its client certificate"), ("long", "P-256 or P-384")]
    {
        store_kubeconfig(&world, name, &kubeconfig(&format!("{name}.key")));
        assert_has(&world.refuse(name, &config_maps(&[name]), "ReconciliationFailed"), &[cause]);
    }
    assert_eq!(text(&world.get("ConfigMap/a")["data"]["a"]), "1");
}
