//! How little ken asks of a registry, and what it does while one is busy or down.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ken::Diagnostic;
use ken_packages::{Credential, Fetcher, PlainHttp, Settings};

use super::Machine;
use super::servers::{Request, answer, serve};
use crate::scratch::assert_has;

/// A registry with a token service, which has one package under every tag.
#[derive(Default)]
struct Stub {
    tar: Vec<u8>,
    /// The status and header that every request for the package gets, and how many more will.
    fault: (u16, &'static str, usize),
    /// Tokens from before this was last raised are refused.
    generation: usize,
    token_seconds: u64,
    omits_digest: bool,
    /// When each request for the package or a token came, with its method and its kind.
    requests: Vec<(Instant, String)>,
}

impl Stub {
    fn respond(&mut self, request: &Request) -> Vec<u8> {
        let kinds = ["token", "manifests", "blobs", "tags"];
        let Some(kind) = kinds.into_iter().find(|kind| request.target.contains(kind)) else {
            return answer(200, &[], "{}");
        };
        self.requests.push((Instant::now(), format!("{} {kind}", request.method)));
        if let (status, header, left @ 1..) = &mut self.fault {
            *left -= 1;
            return answer(*status, &[header], "");
        }
        let layer = ken::digest(&self.tar);
        let manifest = format!(r#"{{"layers": [{{"mediaType": "x.tar", "digest": "{layer}"}}]}}"#);
        match kind {
            "token" => answer(
                200,
                &[],
                format!(r#"{{"token": "t{}", "expires_in": {}}}"#, self.generation, self.token_seconds),
            ),
            _ if request.header("authorization") != format!("Bearer t{}", self.generation) => {
                answer(401, &[r#"WWW-Authenticate: Bearer realm="/token""#], "")
            }
            "tags" => answer(200, &[], r#"{"tags": ["1.0"]}"#),
            "blobs" => answer(200, &[], &self.tar),
            _ if self.omits_digest => answer(200, &[], manifest),
            _ => answer(200, &[&format!("Docker-Content-Digest: {}", ken::digest(&manifest))], &manifest),
        }
    }
}

struct World {
    machine: Machine,
    host: String,
    stub: Arc<Mutex<Stub>>,
}

impl World {
    /// Its `app` needs `lib` at `tag`.
    fn new(tag: &str) -> World {
        let stub = Arc::new(Mutex::new(Stub { token_seconds: 3600, ..Stub::default() }));
        let shared = Arc::clone(&stub);
        let host = serve(move |request| shared.lock().unwrap().respond(request));
        let world = World { machine: Machine::new(&host), host, stub };
        world.machine.app(&format!("lib = {{ oci = 'oci://{}/lib'{tag} }}", world.host));
        world.publish(1);
        world
    }

    fn publish(&self, value: u8) {
        self.machine.module("lib", "1.0", "", &format!("value = {value}"));
        self.machine.ken("lib", "mod pkg").output();
        self.stub.lock().unwrap().tar = std::fs::read(self.machine.disk.path("lib/lib_1.0.tar")).unwrap();
    }

    fn fail(&self, status: u16, header: &'static str, times: usize) {
        self.stub.lock().unwrap().fault = (status, header, times);
    }

    /// The requests since this was last asked.
    fn requests(&self) -> Vec<String> {
        self.stub.lock().unwrap().requests.drain(..).map(|(_, request)| request).collect()
    }

    /// Runs `app` as a service does, and gives its output and the number of warnings.
    fn serve_as(&self, user: &str) -> Result<(String, usize), Box<Diagnostic>> {
        let mut settings = Settings::for_tenant(self.machine.disk.path("shared"), "tenant");
        settings.plain_http = PlainHttp::Loopback;
        settings.credentials.push(Credential::new(&self.host, user, "password"));
        let folder = self.machine.disk.path("app");
        let request = ken_project::Request { work_dir: folder.clone(), ..Default::default() };
        let opened = Fetcher::new(settings).open(request, &folder, &Arc::default())?;
        Ok((ken::run(&opened.input, &opened.options).output.unwrap(), opened.warnings.len()))
    }

    fn assert_serves(&self, value: u8, warnings: usize) {
        assert_eq!(self.serve_as("me").unwrap(), (format!("value: {value}\n"), warnings));
    }
}

const DEV: &str = ", tag = 'dev'";
const NO_WAIT: &str = "Retry-After: 0";

#[test]
fn a_poll_is_one_head_request_while_the_token_lasts() {
    let world = World::new(DEV);
    world.assert_serves(1, 0);
    let first = world.requests();
    assert_eq!(first, ["GET manifests", "GET token", "GET manifests", "GET blobs"]);
    world.assert_serves(1, 0);
    assert_eq!(world.requests(), ["HEAD manifests"]);

    world.serve_as("another").unwrap();
    assert_eq!(world.requests(), first);

    world.stub.lock().unwrap().omits_digest = true;
    world.assert_serves(1, 0);
    assert_eq!(world.requests(), ["HEAD manifests", "GET manifests"]);

    // The token is revoked, and those after it expire at once.
    let mut stub = world.stub.lock().unwrap();
    stub.omits_digest = false;
    stub.generation = 1;
    stub.token_seconds = 0;
    drop(stub);
    for _ in 0..2 {
        world.assert_serves(1, 0);
        assert_eq!(world.requests(), ["HEAD manifests", "GET token", "HEAD manifests"]);
    }
}

#[test]
fn a_short_retry_after_is_waited_out() {
    let world = World::new(DEV);
    world.fail(429, "Retry-After: 1", 1);
    assert_eq!(world.machine.ken("app", "run").output(), "value: 1\n");
    let requests = &world.stub.lock().unwrap().requests;
    assert!(requests[1].0 - requests[0].0 >= Duration::from_secs(1));
}

#[test]
fn a_long_retry_after_stops_all_requests() {
    for header in ["Retry-After: 18446744073709551615", "Retry-After: Fri, 01 Jan 9999 00:00:00 GMT"] {
        let world = World::new(DEV);
        world.assert_serves(1, 0);
        world.requests();
        world.fail(429, header, usize::MAX);
        for _ in 0..3 {
            world.assert_serves(1, 1);
        }
        assert_eq!(world.requests(), ["HEAD manifests"]);
        assert_has(&world.machine.ken("app", "mod update").error("cannot-download"), "try again later");
        assert_eq!(world.requests(), ["GET manifests"]);
    }
}

#[test]
fn the_version_last_seen_is_served_only_while_the_registry_is_down() {
    let world = World::new(DEV);
    // The last is a rollback to a version that is in the store.
    for value in [1, 2, 1] {
        world.publish(value);
        world.assert_serves(value, 0);
        world.fail(503, NO_WAIT, usize::MAX);
        world.assert_serves(value, 1);
        world.fail(503, NO_WAIT, 0);
    }
    for (status, code) in [(401, "login-refused"), (403, "login-refused"), (404, "cannot-download")] {
        world.fail(status, NO_WAIT, usize::MAX);
        assert_eq!(world.serve_as("me").unwrap_err().code.0, code);
    }
    world.fail(503, NO_WAIT, usize::MAX);
    assert_eq!(world.serve_as("another").unwrap_err().code.0, "cannot-download");
}

#[test]
fn the_highest_stored_version_stands_in_for_an_open_one() {
    let world = World::new("");
    world.assert_serves(1, 0);
    world.fail(502, NO_WAIT, usize::MAX);
    world.assert_serves(1, 1);
}

#[test]
fn a_published_program_runs_with_a_warning_but_is_not_added() {
    let world = World::new(DEV);
    let address = format!("oci://{}/lib:dev", world.host);
    world.machine.ken("", &format!("run {address}")).output();
    world.fail(503, NO_WAIT, usize::MAX);
    let run = world.machine.ken("", &format!("run {address}"));
    assert_has(&run.stderr, "warning[cannot-download]");
    assert_eq!(run.output(), "value: 1\n");
    world.machine.ken("app", &format!("mod add {address}")).error("cannot-download");
}

#[test]
fn a_service_downloads_a_damaged_package_again() {
    let world = World::new(", tag = '1.0'");
    world.assert_serves(1, 0);
    let part = &world.machine.list("shared/tenants")[0];
    world.machine.disk.write(&format!("shared/tenants/{part}/lib_1.0/main.k"), "value = 9");
    world.assert_serves(1, 0);
}
