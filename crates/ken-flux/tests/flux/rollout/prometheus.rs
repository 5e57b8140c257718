//! A real Prometheus, which scrapes what a test gives it.

use std::io::Write;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::harness::{Web, until};

pub struct Prometheus {
    pub address: String,
    target: Web,
    child: Child,
    _folder: TempDir,
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Prometheus {
    pub fn start() -> Option<Prometheus> {
        let folder = TempDir::new().unwrap();
        let target = Web::start();
        target.serve("/metrics", 200, b"");
        let job = format!("{{job_name: test, static_configs: [{{targets: ['{}']}}]}}", target.host);
        let config = format!("global: {{scrape_interval: 500ms}}\nscrape_configs: [{job}]");
        std::fs::write(folder.path().join("prometheus.yml"), config).unwrap();
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = Command::new("prometheus");
        command.current_dir(&folder).arg(format!("--web.listen-address={host}")).stderr(Stdio::null());
        let Ok(child) = command.spawn() else {
            assert!(std::env::var_os("CI").is_none(), "prometheus must be on PATH");
            std::io::stderr()
                .write_all(b"\nSKIPPED: a test of roll-outs needs prometheus on PATH\n")
                .unwrap();
            return None;
        };
        Some(Prometheus { address: format!("http://{host}"), target, child, _folder: folder })
    }

    /// Returns once queries see these samples.
    pub fn expose(&self, samples: &str) {
        self.target.serve("/metrics", 200, samples.as_bytes());
        let scrapes = || self.target.requests("/metrics").len();
        // A scrape is stored before the next begins.
        let before = scrapes();
        until(|| scrapes() >= before + 2);
    }

    pub fn flag(&self) -> String {
        format!("--allowed-metric-addresses={}", self.address)
    }
}
