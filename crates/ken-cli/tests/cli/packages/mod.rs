//! Packages, against Debian's docker-registry and git repositories on loopback.

mod downloads;
mod git;
mod logins;
mod modules;
mod outages;
mod policies;
mod publishing;
pub mod servers;
mod tenants;
mod verification;

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::scratch::{KEN, Run, Scratch};

/// Whether `program` can be started. A missing one fails the test in CI.
fn has(program: &str) -> bool {
    let is_there = Command::new(program).arg("--help").stdin(Stdio::null()).output().is_ok();
    if !is_there {
        assert!(std::env::var_os("CI").is_none(), "`{program}` is missing: see tests/setup");
        std::io::stderr().write_all(format!("SKIPPED: `{program}` is missing\n").as_bytes()).unwrap();
    }
    is_there
}

/// A user's machine that is online, and whose default registry is on loopback.
struct Machine {
    disk: Scratch,
    variables: RefCell<Vec<(&'static str, String)>>,
}

impl Machine {
    fn new(registry: &str) -> Machine {
        let machine = Machine { disk: Scratch::new(&[]), variables: RefCell::default() };
        machine.set("KPM_REG", registry);
        machine.set("KPM_REPO", "team");
        machine.use_store("store");
        machine
    }

    fn set(&self, variable: &'static str, value: &str) {
        self.variables.borrow_mut().push((variable, value.to_owned()));
    }

    fn use_store(&self, name: &str) {
        self.set("KCL_PKG_PATH", self.disk.path(name).to_str().unwrap());
    }

    fn command(&self, program: &str, folder: &str, args: &str) -> Command {
        fs::create_dir_all(self.disk.path(folder)).unwrap();
        let mut command = self.disk.command(program, folder);
        for inherited in ["KEN_OFFLINE", "DOCKER_CONFIG", "OCI_REG_PLAIN_HTTP", "XDG_CONFIG_HOME"] {
            command.env_remove(inherited);
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").envs(self.variables.borrow().clone());
        command.args(shlex::split(args).unwrap()).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, program: &str, folder: &str, args: &str) -> Run {
        self.command(program, folder, args).output().unwrap().into()
    }

    fn ken(&self, folder: &str, args: &str) -> Run {
        self.run(KEN, folder, args)
    }

    /// Writes a module in the folder of its name.
    fn module(&self, name: &str, version: &str, dependencies: &str, code: &str) {
        let own_name = name.rsplit('/').next().unwrap();
        let package = format!("[package]\nname = \"{own_name}\"\nversion = \"{version}\"\n");
        self.disk.write(&format!("{name}/kcl.mod"), format!("{package}\n[dependencies]\n{dependencies}\n"));
        self.disk.write(&format!("{name}/main.k"), code);
    }

    fn publish(&self, name: &str, version: &str, dependencies: &str, code: &str) {
        self.module(name, version, dependencies, code);
        self.ken(name, "mod push --force").output();
    }

    /// Writes the module `app`, which prints the `value` of `lib`.
    fn app(&self, dependencies: &str) {
        self.module("app", "0.1.0", dependencies, "import lib\nvalue = lib.value");
    }

    /// Commits all in `folder`, and gives the commit.
    fn commit(&self, folder: &str) -> String {
        for args in ["init -q -b main", "add -A", "commit -q -m Change"] {
            self.git(folder, args);
        }
        self.git(folder, "rev-parse HEAD").trim().to_owned()
    }

    fn git(&self, folder: &str, args: &str) -> String {
        self.run("git", folder, &format!("-c user.name=t -c user.email=t@example.com {args}")).output()
    }

    /// The names in `folder` that are not hidden.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.disk.path(folder)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }
}
