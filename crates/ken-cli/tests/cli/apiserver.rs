//! A real API server for one test.

use std::env;
use std::io::Write;
use std::process::Command;

use crate::scratch::{Run, Scratch};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/apiserver");

/// It keeps its files in the folder `server` of a scratch folder, and stops when this is dropped.
pub struct ApiServer<'a>(&'a Scratch);

impl<'a> ApiServer<'a> {
    pub fn start(scratch: &'a Scratch) -> Option<ApiServer<'a>> {
        if !are_installed(&["kubectl", "kube-apiserver", "etcd"]) {
            return None;
        }
        let server = ApiServer(scratch);
        assert!(Command::new(SCRIPT).arg("start").arg(scratch.path("server")).status().unwrap().success());
        Some(server)
    }

    pub fn kubectl(&self, args: &str) -> Run {
        let mut command = self.0.command("kubectl", "");
        command.args(["--kubeconfig", "server/kubeconfig"]).args(args.split(' ')).output().unwrap().into()
    }
}

impl Drop for ApiServer<'_> {
    fn drop(&mut self) {
        Command::new(SCRIPT).arg("stop").arg(self.0.path("server")).status().ok();
    }
}

/// Whether all of `tools` are on PATH. If not, the test is skipped, or in CI fails.
pub fn are_installed(tools: &[&str]) -> bool {
    let is_installed = |tool: &&str| {
        env::split_paths(&env::var_os("PATH").unwrap()).any(|folder| folder.join(tool).exists())
    };
    if tools.iter().all(is_installed) {
        return true;
    }
    let need = format!("a test needs {} on PATH", tools.join(", "));
    assert!(env::var_os("CI").is_none(), "{need}");
    std::io::stderr().write_all(format!("\nSKIPPED: {need}\n").as_bytes()).unwrap();
    false
}
