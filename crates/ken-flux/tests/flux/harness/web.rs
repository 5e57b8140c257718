//! A loopback HTTP server that serves files and remembers what it was asked.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::write::GzEncoder;

#[derive(Default)]
struct State {
    files: HashMap<String, (u16, Vec<u8>)>,
    /// Each path with the body that was sent to it.
    requests: Vec<(String, String)>,
    /// How the paths begin that need a login, and the `Authorization` for them.
    login: Option<(String, String)>,
}

pub struct Web {
    pub host: String,
    state: Arc<Mutex<State>>,
}

impl Web {
    pub fn start() -> Web {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let web = Web { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = web.state.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| drop(answer(&stream, &state)))
        });
        web
    }

    /// Gives the URL. With the code 302, `content` is where it leads.
    pub fn serve(&self, path: &str, code: u16, content: &[u8]) -> String {
        self.state.lock().unwrap().files.insert(path.to_owned(), (code, content.to_vec()));
        format!("http://{}{path}", self.host)
    }

    /// Refuses each request under `prefix` that lacks this `authorization`.
    pub fn demand(&self, prefix: &str, authorization: &str) {
        self.state.lock().unwrap().login = Some((prefix.to_owned(), authorization.to_owned()));
    }

    /// The body of each request for a path.
    pub fn requests(&self, path: &str) -> Vec<String> {
        let state = self.state.lock().unwrap();
        state.requests.iter().filter(|(asked, _)| asked == path).map(|(_, body)| body.clone()).collect()
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    // A client that tries TLS first sends no line.
    if !reader.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return stream.write_all(b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n");
    }
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(reader.take(length.unwrap_or(0)))?;
    let path = head[0].split(' ').nth(1).unwrap_or_default();
    let (code, content) = {
        let mut state = state.lock().unwrap();
        state.requests.push((path.to_owned(), body));
        if let Some((prefix, login)) = &state.login
            && path.starts_with(prefix)
            && !head.iter().any(|line| line.ends_with(login))
        {
            return stream.write_all(
                b"HTTP/1.1 401 -\r\nWWW-Authenticate: Basic realm=\"a\"\r\nConnection: close\r\n\r\n",
            );
        }
        state.files.get(path).cloned().unwrap_or((404, Vec::new()))
    };
    write!(stream, "HTTP/1.1 {code} -\r\n")?;
    if code == 302 {
        write!(stream, "Location: {}\r\n", String::from_utf8_lossy(&content))?;
    }
    write!(stream, "Content-Length: {}\r\nConnection: close\r\n\r\n", content.len())?;
    stream.write_all(&content)
}

/// A tar.gz. Names go in as they are, even those that no archiver would write.
pub fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in files {
        let mut header = tar::Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
