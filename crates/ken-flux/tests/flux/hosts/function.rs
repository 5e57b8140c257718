//! The Crossplane function as a host, called over gRPC with grpcurl.

use std::fs;
use std::path::Path;
use std::process::{Child, Command};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::Answer;
use crate::harness::{eventually, text};

const METHOD: &str = "apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction";

pub struct Function {
    process: Child,
    address: String,
    _home: TempDir,
}

impl Drop for Function {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Function {
    pub fn start(binary: &Path, flags: &[&str]) -> Function {
        let home = TempDir::new().unwrap();
        let log = home.path().join("log");
        let mut command = Command::new(binary);
        command.current_dir(home.path()).env_clear().env("TMPDIR", home.path()).env("KEN_OFFLINE", "1");
        command.args(["--insecure", "--address=127.0.0.1:0", "--metrics-addr=127.0.0.1:0"]).args(flags);
        let process = command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        let mut function = Function { process, address: String::new(), _home: home };
        function.address = eventually(|| {
            let said = fs::read_to_string(&log).unwrap();
            let mut lines = said.lines().filter_map(|line| serde_json::from_str::<Json>(line).ok());
            let serving = lines.find(|line| line["message"] == "serving");
            serving.map(|line| text(&line["address"])).ok_or_else(|| said.clone())
        });
        function
    }

    pub fn answer(&self, program: &str) -> Answer {
        let xr = json!({"apiVersion": "example.com/v1", "kind": "XApp", "metadata": {"name": "app"}});
        let request =
            json!({"observed": {"composite": {"resource": xr}}, "input": {"spec": {"source": program}}});
        let mut grpcurl = Command::new("grpcurl");
        grpcurl.args(["-plaintext", "-d", &request.to_string(), &self.address, METHOD]);
        let output =
            grpcurl.output().unwrap_or_else(|error| panic!("grpcurl, which tests/setup installs: {error}"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let response: Json = serde_json::from_slice(&output.stdout).unwrap();
        let results = ken_object::json::list(&response["results"]);
        let resources = response["desired"].get("resources");
        Answer {
            is_refused: results.iter().any(|result| result["severity"] == "SEVERITY_FATAL"),
            messages: results.iter().map(|result| text(&result["message"])).collect(),
            output: Some(resources.map(Json::to_string).unwrap_or_default()),
        }
    }
}
