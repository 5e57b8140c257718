//! Starts the function, and calls it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use ken_function::Struct;
use ken_function::proto::{
    RUN_FUNCTION_V1, Resource, RunFunctionRequest, RunFunctionResponse, Severity, State,
};
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tonic::transport::Channel;

/// The function's working directory, its home and its `TMPDIR`.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        fs::create_dir(scratch.path("tmp")).unwrap();
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Nothing that it starts can find this machine's credentials, or the public registry.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.0.path()).env("TMPDIR", self.path("tmp")).env("KPM_REG", "127.0.0.1:1");
        command
    }

    /// The arguments are split at spaces.
    pub fn output(&self, program: &str, arguments: &str) -> Output {
        self.command(program).args(arguments.split_whitespace()).output().unwrap()
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &str) -> String {
        let output = self.output(program, arguments);
        assert!(
            output.status.success(),
            "{program} {arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The function, on free ports of loopback unless the flags say otherwise.
    pub fn function(&self, flags: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_ken-crossplane"));
        command.args(["--address", "127.0.0.1:0", "--metrics-addr", "127.0.0.1:0", "--timeout", "300"]);
        command.args(flags.split_whitespace());
        command
    }

    pub fn serve(&self, flags: &str) -> Server {
        Server::start(self.function(&format!("--insecure {flags}")))
    }
}

pub struct Server {
    pub process: Process,
    pub address: String,
    metrics: String,
    log: tempfile::NamedTempFile,
}

/// Ends with its test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Server {
    pub fn start(mut command: Command) -> Server {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut process = Process(command.stderr(File::create(log.path()).unwrap()).spawn().unwrap());
        let serving = eventually(|| {
            let (ended, text) = (process.0.try_wait().unwrap(), fs::read_to_string(log.path()).unwrap());
            assert!(ended.is_none(), "{text}");
            text.lines()
                .filter_map(|line| serde_json::from_str::<Json>(line).ok())
                .find(|it| it["message"] == "serving")
        });
        let [address, metrics] =
            ["address", "metrics"].map(|key| serving[key].as_str().unwrap_or_default().to_owned());
        Server { process, address, metrics, log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn metrics(&self) -> String {
        let (mut stream, mut page) = (TcpStream::connect(&self.metrics).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).unwrap();
        page
    }

    pub fn metric(&self, name: &str) -> u64 {
        let page = self.metrics();
        let value = page.lines().find_map(|line| line.strip_prefix(&format!("ken_crossplane_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {page}")).parse().unwrap()
    }

    pub fn try_call(&self, request: RunFunctionRequest) -> Result<RunFunctionResponse, Box<tonic::Status>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let endpoint = Channel::from_shared(format!("http://{}", self.address)).unwrap();
            let mut client = tonic::client::Grpc::new(endpoint.connect().await.unwrap());
            client.ready().await.unwrap();
            let (path, codec) = (RUN_FUNCTION_V1.parse().unwrap(), tonic_prost::ProstCodec::default());
            Ok(client.unary(tonic::Request::new(request), path, codec).await?.into_inner())
        })
    }

    pub fn call(&self, request: RunFunctionRequest) -> RunFunctionResponse {
        self.try_call(request).unwrap()
    }

    /// The `value` of the one resource that a step makes, or the message of its fatal result.
    pub fn value(&self, spec: Json) -> Result<Json, String> {
        value_of(self.call(request(spec)))
    }

    #[track_caller]
    pub fn assert_fatal(&self, spec: Json, parts: &[&str]) -> String {
        let message = self.value(spec).unwrap_err();
        assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
        message
    }
}

pub fn value_of(response: RunFunctionResponse) -> Result<Json, String> {
    if let Some(fatal) = response.results.iter().find(|result| result.severity() == Severity::Fatal) {
        return Err(fatal.message.clone());
    }
    let resource = response.desired.unwrap().resources.into_values().next().unwrap();
    Ok(resource.resource.unwrap().to_json().unwrap()["value"].take())
}

pub fn request(spec: Json) -> RunFunctionRequest {
    let xr = json!({"apiVersion": "example.org/v1", "kind": "XShop", "metadata": {"name": "shop"}});
    let composite = Some(Resource { resource: Some(Struct::from_json(&xr)), ..Resource::default() });
    RunFunctionRequest {
        input: Some(Struct::from_json(&json!({"spec": spec}))),
        observed: Some(State { composite, ..State::default() }),
        ..RunFunctionRequest::default()
    }
}

/// A program that makes one resource with this `value`.
pub fn giving(expression: &str) -> String {
    format!("items = [{{kind = 'Example', value = {expression}}}]\n")
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(180), "it did not happen in time");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Without one of them the test is skipped, or in CI fails.
pub fn has_programs(programs: &[&str]) -> bool {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let is_there = |program: &&str| folders.iter().any(|folder| folder.join(program).is_file());
    programs.iter().all(|program| is_there(program) || skip(&format!("{program} is not on PATH")))
}

pub fn skip(reason: &str) -> bool {
    assert!(std::env::var_os("CI").is_none(), "{reason}: see tests/setup");
    std::io::stderr().write_all(format!("SKIPPED: {reason}: see tests/setup\n").as_bytes()).unwrap();
    false
}

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
