use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub const KEN: &str = env!("CARGO_BIN_EXE_ken");

/// A folder to run `ken` in, which is also its home, so that nothing on this machine shows through.
pub struct Scratch {
    _guard: TempDir,
    root: PathBuf,
}

impl Scratch {
    pub fn new(files: &[(&str, &str)]) -> Scratch {
        let guard = TempDir::new().unwrap();
        let scratch = Scratch { root: guard.path().canonicalize().unwrap(), _guard: guard };
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `program`, ready to run in the subfolder `folder`.
    pub fn command(&self, program: impl AsRef<Path>, folder: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path(folder)).env("HOME", &self.root);
        command.env("KEN_OFFLINE", "1");
        command.env_remove("KCL_PKG_PATH").env_remove("XDG_DATA_HOME").env_remove("NO_COLOR");
        command
    }

    /// Runs `python3`, unless the statement `needs` fails in it. Then the test is skipped, or in CI fails.
    pub fn python(&self, needs: &str, args: &[&str]) -> Option<Run> {
        let run = |args: &[&str]| self.command("python3", "").args(args).output();
        if run(&["-c", needs]).is_ok_and(|probe| probe.status.success()) {
            return Some(run(args).unwrap().into());
        }
        assert!(std::env::var_os("CI").is_none(), "python3 fails at `{needs}`: see tests/setup");
        let notice = format!("SKIPPED: python3 fails at `{needs}`: see tests/setup\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        None
    }

    /// Runs `ken` with arguments written as for a shell.
    pub fn ken(&self, args: &str) -> Run {
        self.ken_in("", args)
    }

    pub fn ken_in(&self, folder: &str, args: &str) -> Run {
        self.command(KEN, folder).args(shlex::split(args).unwrap()).output().unwrap().into()
    }

    pub fn ken_with_stdin(&self, args: &str, stdin: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(stdin.as_bytes()).and_then(|()| file.rewind()).unwrap();
        self.command(KEN, "").args(shlex::split(args).unwrap()).stdin(file).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    /// Standard output, after checking that the run succeeded.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Standard error, after checking for exit code 1, no output, and an error with this code.
    #[track_caller]
    pub fn error(self, code: &str) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{}", self.stderr);
        assert!(self.stderr.contains(&format!("error[{code}]")), "no {code} in:\n{}", self.stderr);
        self.stderr
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
