//! Clients that share no code with the function, with and without mTLS.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::harness::{Scratch, Server, giving, has_programs, in_crate, skip};

const SERVICES: [&str; 2] = [
    "apiextensions.fn.proto.v1.FunctionRunnerService",
    "apiextensions.fn.proto.v1beta1.FunctionRunnerService",
];

/// `server` and `client` share an authority, and `stranger` has its own.
fn make_certificates(scratch: &Scratch) {
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for authority in ["ca", "other"] {
        scratch.run(
            "openssl",
            &format!("{new} -subj /CN={authority} -keyout {authority}.key -out {authority}.crt"),
        );
    }
    for (name, authority) in [("server", "ca"), ("client", "ca"), ("stranger", "other")] {
        scratch.write(&format!("{name}/ca.crt"), std::fs::read(scratch.path("ca.crt")).unwrap());
        let signed = format!("-CA {authority}.crt -CAkey {authority}.key -subj /CN={name}");
        let extensions = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        scratch.run(
            "openssl",
            &format!("{new} {signed} {extensions} -keyout {name}/tls.key -out {name}/tls.crt"),
        );
    }
}

/// As Crossplane starts it.
fn serve_with_mtls(scratch: &Scratch) -> Server {
    make_certificates(scratch);
    let mut command = scratch.function("");
    command.env("TLS_SERVER_CERTS_DIR", "server");
    Server::start(command)
}

fn grpcurl(scratch: &Scratch, flags: &str, address: &str, service: &str) -> Result<Json, String> {
    let request = json!({"meta": {"tag": "t"}, "input": {"spec": {"source": giving("option('params').n*2"), "params": {"n": 21}}}});
    let mut command = scratch.command("grpcurl");
    command.args(["-connect-timeout", "60"]).args(flags.split_whitespace()).args([
        "-d",
        &request.to_string(),
        address,
    ]);
    let output = command.arg(format!("{service}/RunFunction")).output().unwrap();
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[track_caller]
fn assert_answered(response: Result<Json, String>) {
    let response = response.unwrap();
    assert_eq!(response["meta"], json!({"tag": "t", "ttl": "60s"}));
    assert_eq!(response["desired"]["resources"][""]["resource"]["value"], 42);
}

#[test]
fn grpcurl_finds_and_calls_both_versions() {
    if !has_programs(&["grpcurl"]) {
        return;
    }
    let scratch = Scratch::new();
    // --insecure wins, even over certificates that are not there.
    let server = scratch.serve("--tls-certs-dir nowhere");
    let listed = scratch.run("grpcurl", &format!("-plaintext {} list", server.address));
    for service in SERVICES {
        assert!(listed.lines().any(|line| line == service), "{listed}");
        assert_answered(grpcurl(&scratch, "-plaintext", &server.address, service));
    }
    let on_socket = scratch.serve("--network unix --address function.sock");
    let socket = format!("unix://{}", scratch.path(&on_socket.address).display());
    assert_answered(grpcurl(&scratch, "-plaintext", &socket, SERVICES[0]));
}

#[test]
fn grpcurl_needs_a_certificate_of_the_authority() {
    if !has_programs(&["grpcurl", "openssl"]) {
        return;
    }
    let scratch = Scratch::new();
    let server = serve_with_mtls(&scratch);
    let identity = |name| format!("-cacert ca.crt -cert {name}/tls.crt -key {name}/tls.key");
    for flags in ["-cacert ca.crt", &identity("stranger")] {
        // Once refused, grpcurl may go on trying until its time is up.
        let flags = &format!("{flags} -connect-timeout 3");
        assert!(grpcurl(&scratch, flags, &server.address, SERVICES[0]).is_err(), "{flags}");
    }
    SERVICES
        .iter()
        .for_each(|it| assert_answered(grpcurl(&scratch, &identity("client"), &server.address, it)));
    assert_eq!(server.metric("request_duration_seconds_count"), 2);
}

fn has_sdk() -> bool {
    let imported = Command::new("python3").args(["-c", "import crossplane.function"]).output();
    imported.is_ok_and(|it| it.status.success()) || skip("Python lacks crossplane-function-sdk-python")
}

#[track_caller]
fn run_script(scratch: &Scratch, name: &str, arguments: &[&str]) {
    let mut python = Command::new("python3");
    python.arg(in_crate("tests/crossplane").join(name)).args(arguments).current_dir(scratch.path(""));
    let output = python.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn crossplanes_python_sdk_calls_with_and_without_mtls() {
    if !has_sdk() || !has_programs(&["openssl"]) {
        return;
    }
    let scratch = Scratch::new();
    let (plain, secure) = (scratch.serve(""), serve_with_mtls(&scratch));
    run_script(&scratch, "sdk.py", &[&plain.address, &secure.address]);
    assert_eq!([&plain, &secure].map(|it| it.metric("requests_total{result=\"success\"}")), [2, 2]);
}

#[test]
fn the_proto_file_has_the_sdks_names_and_numbers() {
    if has_sdk() {
        let scratch = Scratch::new();
        scratch.write("descriptors.bin", ken_function::proto::DESCRIPTORS);
        run_script(&scratch, "descriptors.py", &["descriptors.bin"]);
    }
}
