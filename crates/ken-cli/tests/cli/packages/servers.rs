//! A real registry, a relay that can break its connections, and small HTTP servers.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::has;
use crate::scratch::Scratch;

pub const PASSWORD: &str = "hunter2:s3cret";
/// `me` and the password, as HTTP sends them.
pub const BASIC: &str = "Basic bWU6aHVudGVyMjpzM2NyZXQ=";

pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub struct Registry {
    process: Child,
    pub home: Scratch,
    pub host: String,
}

impl Registry {
    pub fn open() -> Option<Registry> {
        Registry::start(Scratch::new(&[]), "", "")
    }

    pub fn with_login() -> Option<Registry> {
        let home = has("htpasswd").then(|| Scratch::new(&[]))?;
        home.write(
            "users",
            home.command("htpasswd", "").args(["-Bbn", "me", PASSWORD]).output().unwrap().stdout,
        );
        Registry::start(home, "", "auth: {htpasswd: {realm: test, path: users}}")
    }

    /// Its self-signed certificate is `cert.pem` in its home. It has these extensions, and lasts for `days`.
    pub fn with_tls(extensions: &str, days: i32) -> Option<Registry> {
        let home = has("openssl").then(|| Scratch::new(&[]))?;
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out first.pem \
             -subj /CN=test {extensions}"
        );
        // Unlike `req`, this takes a negative number of days.
        let renewal = format!("x509 -in first.pem -signkey key.pem -days {days} -out cert.pem");
        for args in [request, renewal] {
            assert!(home.command("openssl", "").args(args.split(' ')).output().unwrap().status.success());
        }
        Registry::start(home, ", tls: {certificate: cert.pem, key: key.pem}", "")
    }

    fn start(home: Scratch, http: &str, more: &str) -> Option<Registry> {
        has("docker-registry").then_some(())?;
        let storage = format!("storage: {{filesystem: {{rootdirectory: {:?}}}}}", home.path("data"));
        let http = format!("http: {{addr: '127.0.0.1:0', relativeurls: true{http}}}");
        home.write("config.yml", format!("version: 0.1\n{storage}\n{http}\n{more}\n"));
        let mut command = home.command("docker-registry", "");
        command
            .args(["serve", "config.yml"])
            .stdout(Stdio::null())
            .stderr(File::create(home.path("log")).unwrap());
        let mut registry = Registry { process: command.spawn().unwrap(), home, host: String::new() };
        registry.host = wait_for("the registry", || {
            let log = registry.home.read("log");
            assert!(registry.process.try_wait().unwrap().is_none(), "{log}");
            Some(log.split_once("listening on ")?.1.split_once(['"', ','])?.0.to_owned())
        });
        Some(registry)
    }

    /// The file of the one blob that has `text` in it.
    pub fn blob_with(&self, text: &str) -> PathBuf {
        let list = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let blobs = list(self.home.path("data/docker/registry/v2/blobs/sha256")).flat_map(list);
        let has_text = |file: &PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text);
        blobs.map(|blob| blob.join("data")).find(has_text).unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Gives each connection to `handle`, until the tests end.
fn listen(handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    let (listener, handle) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handle));
    let host = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = Arc::clone(&handle);
            thread::spawn(move || handle(stream));
        }
    });
    host
}

/// What a relay does once a connection has brought [`Relay::PATIENCE`] bytes.
#[derive(Clone, Copy, Default)]
pub enum Fault {
    #[default]
    None,
    /// Closes this many connections.
    Cut(usize),
    Hold,
}

/// Stands between ken and a server.
#[derive(Default)]
pub struct Relay {
    pub fault: Mutex<Fault>,
    pub connections: AtomicUsize,
    pub held: AtomicUsize,
}

impl Relay {
    pub const PATIENCE: u64 = 20_000;

    pub fn start(server: &str) -> (Arc<Relay>, String) {
        let (relay, server) = (Arc::new(Relay::default()), server.to_owned());
        let shared = Arc::clone(&relay);
        (relay, listen(move |client| shared.carry(client, TcpStream::connect(&server)?)))
    }

    pub fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }

    fn carry(&self, mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
        self.connections.fetch_add(1, SeqCst);
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
        if io::copy(&mut (&mut server).take(Relay::PATIENCE), &mut client)? == Relay::PATIENCE {
            let fault = *self.fault.lock().unwrap();
            match fault {
                Fault::Cut(count @ 1..) => {
                    self.set(Fault::Cut(count - 1));
                    return client.shutdown(Shutdown::Both);
                }
                Fault::Hold => {
                    self.held.fetch_add(1, SeqCst);
                    wait_for("release", || {
                        (!matches!(*self.fault.lock().unwrap(), Fault::Hold)).then_some(())
                    });
                }
                _ => {}
            }
        }
        io::copy(&mut server, &mut client)?;
        client.shutdown(Shutdown::Both)
    }
}

pub struct Request {
    pub method: String,
    pub target: String,
    headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

pub fn answer(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let (headers, body) = (headers.iter().map(|header| format!("{header}\r\n")), body.as_ref());
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n", body.len());
    [(head + &headers.collect::<String>() + "\r\n").as_bytes(), body].concat()
}

/// An HTTP server. Gives its host.
pub fn serve(respond: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> String {
    listen(move |mut stream| {
        let mut reader = BufReader::new(stream.try_clone()?);
        // A TLS handshake.
        if reader.fill_buf()?.first().is_none_or(|first| *first == 0x16) {
            return Ok(());
        }
        let head: Vec<_> =
            (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let words: Vec<_> = head[0].split(' ').map(str::to_owned).collect();
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut request =
            Request { method: words[0].clone(), target: words[1].clone(), headers, body: Vec::new() };
        reader.take(request.header("content-length").parse().unwrap_or(0)).read_to_end(&mut request.body)?;
        stream.write_all(&respond(&request))
    })
}

/// Serves the repositories in `folder` with `git http-backend`. Those with `private` in their names want a login.
/// It is down while `folder` has a file named `down`.
pub fn serve_git(folder: PathBuf) -> String {
    serve(move |request| {
        if folder.join("down").exists() {
            return answer(503, &[], "");
        }
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        if path.contains("private") && request.header("authorization") != BASIC {
            return answer(401, &["WWW-Authenticate: Basic realm=\"git\""], "");
        }
        let mut backend = Command::new("git");
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", &folder).env("GIT_HTTP_EXPORT_ALL", "1");
        backend.envs([("REQUEST_METHOD", &*request.method), ("PATH_INFO", path), ("QUERY_STRING", query)]);
        backend.env("CONTENT_TYPE", request.header("content-type"));
        backend.env("GIT_PROTOCOL", request.header("git-protocol"));
        let mut child =
            backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(&request.body);
        let output = child.wait_with_output().unwrap().stdout;
        let end = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
        let head = String::from_utf8_lossy(&output[..end]);
        let status = head.strip_prefix("Status: ").map_or(200, |status| status[..3].parse().unwrap());
        answer(status, &head.lines().collect::<Vec<_>>(), &output[end + 4..])
    })
}
