//! Flags, logs, metrics and signals.

use ken_function::proto::{CredentialData, Credentials, Resource, credentials};
use serde_json::json;

use crate::harness::{Scratch, Server, eventually, giving, in_crate, request, value_of};

#[test]
fn the_manual_has_every_flag_variable_and_metric() {
    let (scratch, manual) =
        (Scratch::new(), std::fs::read_to_string(in_crate("../../docs/crossplane.md")).unwrap());
    let help = String::from_utf8(scratch.function("--help").output().unwrap().stdout).unwrap();
    let text = help + &scratch.serve("").metrics();
    let words = text.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it));
    let is_name = |word: &&str| ["--", "KEN_", "ken_crossplane_"].iter().any(|start| word.starts_with(start));
    let names: Vec<_> = words.filter(is_name).filter(|it| !["--help", "--version"].contains(it)).collect();
    assert!(names.len() > 30);
    for name in names {
        let stem = ["_sum", "_count", "_bucket"].iter().fold(name, |name, end| name.trim_end_matches(end));
        assert!(manual.contains(stem), "{name}");
    }
}

#[test]
fn it_does_not_start_with_faulty_settings() {
    let scratch = Scratch::new();
    ["tls.crt", "tls.key", "ca.crt"].iter().for_each(|name| scratch.write(&format!("junk/{name}"), "junk"));
    scratch.write("lines", "k8s = = 1");
    scratch.write("broken.yaml", "kind: CustomResourceDefinition\nspec: [");
    let running = scratch.serve("");
    for (flags, code, part) in [
        ("", 2, "--tls-certs-dir, or --insecure"),
        ("--insecure=false", 2, "--tls-certs-dir, or --insecure"),
        ("--insecure --timeout 0", 2, "more than 0"),
        ("--insecure --max-memory lots", 2, "a number above zero"),
        ("--tls-certs-dir nowhere", 1, "nowhere/tls.crt"),
        ("--tls-certs-dir junk", 1, "cannot use tls.crt"),
        ("--insecure --dependencies lines", 1, "--dependencies:1"),
        ("--insecure --crd junk", 1, "no CRD or XRD in junk"),
        ("--insecure --crd broken.yaml", 1, "broken.yaml:2"),
        (&format!("--insecure --address {}", running.address), 1, "cannot listen"),
        (&format!("--insecure --metrics-addr {}", running.address), 1, "cannot listen"),
    ] {
        let output = scratch.function(flags).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && said.contains(part),
            "{flags}: {}: {said}",
            output.status
        );
    }
    assert_eq!(std::fs::read_dir(scratch.path("tmp")).unwrap().count(), 1);
}

#[test]
fn a_source_is_compiled_once_and_evaluated_for_each_request() {
    let scratch = Scratch::new();
    let server = scratch.serve("");
    for n in 0..5 {
        assert_eq!(
            server.value(json!({"source": giving("option('params').n"), "params": {"n": n}})),
            Ok(json!(n))
        );
    }
    assert_eq!(server.metric("program_loads_total"), 1);
    let overridden =
        |n| json!({"source": format!("n = 0\n{}", giving("n")), "config": {"overrides": [format!("n={n}")]}});
    assert_eq!([1, 2].map(|n| server.value(overridden(n))), [Ok(json!(1)), Ok(json!(2))]);
    server.assert_fatal(json!({"source": "\na = option('env')"}), &["at prog.k:2:5", "spec.params"]);
    let counts =
        ["success", "fatal"].map(|result| server.metric(&format!("requests_total{{result=\"{result}\"}}")));
    assert_eq!(counts, [7, 1]);
}

#[test]
fn the_default_source_serves_a_step_with_no_input() {
    let scratch = Scratch::new();
    let mut command = scratch.function("--insecure");
    command.env("FUNCTION_KCL_DEFAULT_SOURCE", giving("'default'"));
    let server = Server::start(command);
    assert_eq!(value_of(server.call(Default::default())), Ok(json!("default")));
    assert_eq!(server.value(json!({"source": giving("'own'")})), Ok(json!("own")));
}

#[test]
fn a_request_past_the_size_limit_is_refused_and_can_be_allowed() {
    let scratch = Scratch::new();
    let spec = json!({"source": giving("len(option('params').big)"), "params": {"big": "x".repeat(3 << 19)}});
    let refused = scratch.serve("--max-recv-message-size 1").try_call(request(spec.clone())).unwrap_err();
    assert_eq!(refused.code(), tonic::Code::OutOfRange);
    assert_eq!(scratch.serve("").value(spec), Ok(json!(3 << 19)));
}

#[test]
fn prints_and_errors_are_logged_without_secrets() {
    let scratch = Scratch::new();
    let server = scratch.serve("--debug");
    let source = "import base64\n_d = option('params').ocds.db.ConnectionDetails\n\
        print('hello', option('params'), option('resource_list'))\nassert False, base64.decode(_d.password)";
    let mut request = request(json!({"source": source, "credentials": {"password": "input-hunter"}}));
    let db = Resource {
        connection_details: [("password".into(), "db-hunter".into())].into(),
        ..Resource::default()
    };
    request.observed.as_mut().unwrap().resources.insert("db".into(), db);
    let data = CredentialData { data: [("password".into(), "step-hunter".into())].into() };
    let source = Some(credentials::Source::CredentialData(data));
    request.credentials.insert("kcl-registry".into(), Credentials { source });
    let said = value_of(server.call(request)).unwrap_err() + &server.log();
    assert!(said.contains("hello") && said.matches("prog.k:4").count() == 2, "{said}");
    assert!(!said.contains("hunter") && !said.contains("ZGItaHVudGVy"), "{said}");
}

#[test]
fn a_signal_lets_calls_finish_and_leaves_no_files() {
    let scratch = Scratch::new();
    let mut server = scratch.serve("--timeout 2 --max-steps 1T");
    std::thread::scope(|scope| {
        let call = scope.spawn(|| server.value(crate::workers::spinning(1_000_000)));
        eventually(|| (server.metric("busy_workers") == 1 || call.is_finished()).then_some(()));
        scratch.run("kill", &format!("-TERM {}", server.process.0.id()));
        assert!(call.join().unwrap().unwrap_err().contains("time limit"));
    });
    assert!(eventually(|| server.process.0.try_wait().unwrap()).success());
    assert_eq!(std::fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
}
