//! A real registry on loopback that wants a password.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use crate::harness::{Process, Scratch, eventually, has_programs};

pub const USER: &str = "puller";
pub const PASSWORD: &str = "right-password";

pub struct Registry {
    pub host: String,
    _process: Process,
    scratch: Scratch,
}

impl Registry {
    pub fn start() -> Option<Registry> {
        if !has_programs(&["docker-registry", "htpasswd", "oras", "tar"]) {
            return None;
        }
        let scratch = Scratch::new();
        scratch.run("htpasswd", &format!("-Bbc -C 4 users {USER} {PASSWORD}"));
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let auth = "{htpasswd: {realm: test, path: users}}";
        scratch.write(
            "config.yml",
            format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{host}'}}\nauth: {auth}\n"),
        );
        let mut serve = scratch.command("docker-registry");
        let process = serve.args(["serve", "config.yml"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let _process = Process(process.unwrap());
        eventually(|| TcpStream::connect(&host).ok());
        Some(Registry { host, _process, scratch })
    }

    /// Gives the manifest's digest.
    pub fn push(&self, reference: &str, dependencies: &str, code: &str) -> String {
        self.scratch
            .write("kcl.mod", format!("[package]\nname = 'module'\n[dependencies]\n{dependencies}\n"));
        self.scratch.write("main.k", code);
        self.scratch.run("tar", "-cf module.tar kcl.mod main.k");
        let push = format!("push --plain-http -u {USER} -p {PASSWORD} {}/{reference} module.tar", self.host);
        self.scratch
            .run("oras", &push)
            .lines()
            .find_map(|line| line.strip_prefix("Digest: "))
            .unwrap()
            .to_owned()
    }
}
