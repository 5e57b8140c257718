//! Functions that are reached over gRPC.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use serde_json::json;

use super::{kcl_step, with_steps};
use crate::scratch::{Scratch, assert_has};

const STEP: &str = "    - step: other
      functionRef: {name: function-other}
      input: {action: work}
      credentials: [{name: db, source: Secret, secretRef: {namespace: vault, name: s}}]
";

const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: vault}, data: {password: aHVudGVyMjI=}}";

fn project() -> Scratch {
    let scratch = with_steps(&(kcl_step("make", "items = [config('a', {from = 'kcl'})]") + STEP));
    scratch.write("secret.yaml", SECRET);
    scratch
}

struct Server(Child, String);

impl Server {
    fn start(scratch: &Scratch, version: &str) -> Option<Server> {
        scratch.python("import crossplane.function", &["-c", ""])?;
        let mut python = scratch.command("python3", "");
        python
            .args(["-c", include_str!("function.py"), version])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = Server(python.spawn().unwrap(), "127.0.0.1:".to_owned());
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut server.1).unwrap();
        server.1.pop();
        Some(server)
    }

    fn flags(&self) -> String {
        format!("--function function-other={} --function-credentials secret.yaml", self.1)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_function_of_either_version_gets_the_state_its_credentials_and_schemas() {
    for version in ["v1", "v1beta1"] {
        let scratch = project();
        let Some(server) = Server::start(&scratch, version) else { return };
        let documents = scratch.composed(&format!("{} --xrd xrd.yaml -r", server.flags()));
        assert_eq!(documents[1]["data"], json!({"from": "kcl", "length": "8", "schema": "spec"}));
        let reasons = documents[0]["status"]["conditions"].as_array().unwrap().iter().map(|it| &it["reason"]);
        assert_eq!(reasons.collect::<Vec<_>>(), ["Creating", "Yes"]);
        assert_eq!((documents.len(), &documents[2]["severity"]), (3, &json!("SEVERITY_WARNING")));

        let annotations =
            json!({"render.crossplane.io/runtime-development-target": format!("dns:///{}", server.1)});
        let metadata = json!({"name": "function-other", "annotations": annotations});
        scratch.write(
            "functions.json",
            json!({"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": metadata})
                .to_string(),
        );
        assert_has(
            &scratch.compose("functions.json --function-credentials secret.yaml").warned("step-result"),
            "careful",
        );
    }
}

#[test]
fn a_functions_failures_are_told_at_its_step() {
    let scratch = project();
    let Some(server) = Server::start(&scratch, "v1") else { return };
    let working = scratch.read("composition.yaml");
    for (action, code, text, flags) in [
        ("fail", "step-result", "step `other` failed: no login with (secret)", ""),
        ("spoil", "wrong-field-type", "data.length", ""),
        ("raise", "no-function", "broken", ""),
        ("hang", "no-function", "--timeout", "--timeout 3s"),
    ] {
        scratch.write("composition.yaml", working.replace("action: work", &format!("action: {action}")));
        let error = scratch.compose(&format!("{} {flags}", server.flags())).error(code);
        assert_has(&error, text);
        assert_has(
            &error,
            &scratch.line_of(
                "composition.yaml",
                if code == "no-function" { "function-other" } else { "step: other" },
            ),
        );
    }
    let error =
        scratch.compose(&format!("--function function-other={}", server.1)).error("bad-compose-input");
    assert_has(&error, "needs the Secret `vault/s`");
}

#[test]
fn no_address_is_assumed() {
    let scratch = project();
    scratch.write(
        "functions.yaml",
        "{apiVersion: pkg.crossplane.io/v1, kind: Function, \
         metadata: {name: function-other, annotations: {render.crossplane.io/runtime: Development}}}",
    );
    for flags in ["", "functions.yaml"] {
        assert_has(&scratch.compose(flags).error("no-function"), "--function function-other=HOST:PORT");
    }
    assert_eq!(scratch.composed("--skip other")[1]["data"], json!({"from": "kcl"}));
    assert_eq!(scratch.compose("--function function-other=nowhere").code, Some(2));

    // The package says what a function is, whatever its name.
    scratch.edit("functions.yaml", "}}}", "}}, spec: {package: example.com/function-auto-ready:v1}}");
    scratch.compose("functions.yaml --function-credentials secret.yaml").output();
}

#[test]
fn a_server_that_is_no_function_is_an_error() {
    let (scratch, listener) = (project(), TcpListener::bind("127.0.0.1:0").unwrap());
    let flags = format!(
        "--function function-other={} --function-credentials secret.yaml",
        listener.local_addr().unwrap()
    );
    std::thread::spawn(move || listener.incoming().for_each(drop));
    assert_has(&scratch.compose(&flags).error("no-function"), "--insecure");
}
