//! Reads messages. `lsp_server`'s own reader ends at the first bad one, and allocates any length it is told.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use lsp_server::Message;

const LONGEST_HEADER: u64 = 1024;
const LONGEST_MESSAGE: u64 = 128 << 20;
/// Past this many, the editor waits for the server.
pub const MOST_WAITING: usize = 64;

/// What the reader thread passes to the server.
pub enum Incoming {
    Message(Message),
    /// A message that cannot be parsed. It was well framed, so those after it can still be read.
    Unreadable(String),
    Broken(io::Error),
}

/// Reads messages on a thread of its own. The channel closes at the end of the input.
pub fn listen(input: impl Read + Send + 'static) -> Receiver<Incoming> {
    let (sender, receiver) = sync_channel(MOST_WAITING);
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Some(incoming) = read(&mut input).unwrap_or_else(|error| Some(Incoming::Broken(error))) {
            let is_last = matches!(incoming, Incoming::Broken(_));
            if sender.send(incoming).is_err() || is_last {
                break;
            }
        }
    });
    receiver
}

fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let not_framed = || io::Error::other("the input is not the language server protocol");
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim_end().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None if line.trim_end().is_empty() => break,
            None => return Err(not_framed()),
        }
    }
    let length: u64 = length.ok_or_else(not_framed)?;
    if length > LONGEST_MESSAGE {
        io::copy(&mut input.take(length), &mut io::sink())?;
        return Ok(Some(Incoming::Unreadable("the message is larger than 128 MiB".to_owned())));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    let message = serde_json::from_slice(&body).or_else(|_| {
        replace_lone_surrogates(&mut body);
        serde_json::from_str(&String::from_utf8_lossy(&body))
    });
    Ok(Some(match message {
        Ok(message) => Incoming::Message(message),
        Err(error) => Incoming::Unreadable(error.to_string()),
    }))
}

/// An editor's text may hold half of a UTF-16 pair. The replacement is as wide, so positions still agree.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (unit(json, at), unit(json, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                json[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
}
