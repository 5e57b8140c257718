//! On a cluster that is newer than ken, the server decides about what ken does not know.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::{fs, io, thread};

use serde_json::json;

use crate::harness::{Controller, World, assert_has, program};

const UNKNOWN_FIELD: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, colour: red}";

/// The world's API server, at an address at which it calls itself Kubernetes 1.99.
struct Disguise {
    /// It takes the TLS off, so that answers can be changed.
    proxy: Child,
    address: String,
}

impl Disguise {
    fn of(world: &World) -> Disguise {
        let mut command = Command::new("kubectl");
        command.arg("--kubeconfig").arg(world.server.kubeconfig()).args(["proxy", "--port=0"]);
        let mut proxy = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(proxy.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        let server = greeting.trim().rsplit(' ').next().unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        thread::spawn(move || listener.incoming().flatten().try_for_each(|client| relay(client, &server)));
        Disguise { proxy, address }
    }
}

impl Drop for Disguise {
    fn drop(&mut self) {
        self.proxy.kill().ok();
        self.proxy.wait().ok();
    }
}

fn relay(mut client: TcpStream, server: &str) -> io::Result<()> {
    const VERSION: &[u8] = b"\"gitVersion\": \"v1.";
    let mut server = TcpStream::connect(server)?;
    let mut requests = client.try_clone()?;
    let mut upstream = server.try_clone()?;
    thread::spawn(move || io::copy(&mut requests, &mut upstream).and(upstream.shutdown(Shutdown::Both)));
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = server.read(&mut buffer) {
            let read = &mut buffer[..length];
            if let Some(start) = read.windows(VERSION.len()).position(|window| window == VERSION) {
                read[start + VERSION.len()..][..2].copy_from_slice(b"99");
            }
            client.write_all(read)?;
        }
        client.shutdown(Shutdown::Both)
    });
    Ok(())
}

#[test]
fn a_field_that_ken_lacks_is_left_to_a_newer_server() {
    let world = world!("newer");
    let disguise = Disguise::of(&world);
    let config = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": format!("http://{}", disguise.address)}}],
        "users": [{"name": "a", "user": {}}],
    });
    let file = world.folder.path().join("kubeconfig");
    fs::write(&file, config.to_string()).unwrap();
    let mut command = world.command(&[]);
    command.env("KUBECONFIG", file);
    let _controller = Controller::start(command);
    world.run("app", "");

    // This server has no such field, and it is the one that says so.
    assert_has(
        &world.refuse("app", &program(&[UNKNOWN_FIELD]), "ApplyFailed"),
        &["field not declared in schema"],
    );
    let wrong_type = UNKNOWN_FIELD.replace("colour: red", "data: 1");
    assert_has(&world.refuse("app", &program(&[&wrong_type]), "CompileFailed"), &["wrong-field-type"]);
    let unserved = "{apiVersion: apps/v1, kind: Gang, metadata: {name: a}}";
    assert_has(&world.refuse("app", &program(&[unserved]), "CompileFailed"), &["unknown-kind"]);
}
