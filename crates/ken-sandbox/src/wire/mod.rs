//! What a host and its worker say to each other. Both are the same binary, so the format has no version.
//!
//! A frame is a length of eight bytes and a message in postcard. The host sends an [`Order`], and answers
//! the worker's [`Question`]s until the worker gives its result.

mod diagnostics;
#[cfg(feature = "checks")]
mod finding;
mod objects;
mod orders;
mod places;
mod traces;

use std::io::{self, Read, Write};

use ken_source::{DirEntry, FileError, FileKind};
use serde::{Deserialize, Serialize};

pub use self::diagnostics::{Faults, PackedFaults};
#[cfg(feature = "checks")]
pub use self::finding::PackedFinding;
pub use self::objects::{PackedObjects, PackedSchemas};
pub use self::orders::{
    Check, Judge, PackedJob, PackedJudgement, PackedPrograms, PackedTask, Product, Render, Transform,
};
pub use self::traces::{LaterTraces, PackedTraces};
use crate::probe::Probe;

/// What a worker does to itself before it takes any order.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Confinement {
    pub memory: u64,
    pub cpu_seconds: u64,
}

/// What the host asks a worker to do.
#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    Render(Box<Render>),
    Check(Box<Check>),
    Transform(Box<Transform>),
    Task(Box<PackedTask>),
    Judge(Box<Judge>),
    /// Makes the worker one that takes calls.
    Serve {
        cache: usize,
        #[serde(serialize_with = "bytes")]
        setup: &'a [u8],
    },
    Call {
        key: &'a str,
        overrides: Vec<String>,
        #[serde(serialize_with = "bytes")]
        payload: &'a [u8],
    },
    Probe(Probe),
}

/// What a worker sends to its host.
#[derive(Serialize, Deserialize)]
pub enum Message<'a> {
    Confined,
    /// Why the worker cannot be confined, or cannot take this order.
    Refused(&'a str),
    Question(#[serde(borrow)] Question<'a>),
    Rendered {
        output: Option<&'a str>,
        printed: &'a str,
        notices: Vec<ken::notice::Notice>,
        #[serde(borrow)]
        faults: Faults<'a>,
        /// [`PackedObjects`] or [`PackedTraces`], if they were asked for. Otherwise it is empty, and the host never decodes it.
        #[serde(serialize_with = "bytes")]
        objects: &'a [u8],
    },
    Replied(#[serde(serialize_with = "bytes")] &'a [u8]),
    /// The place in ken of a panic. The panic's own message is left out, as it may hold a secret.
    Panicked(&'a str),
}

/// What a worker asks its host about the program.
#[derive(Serialize, Deserialize)]
pub enum Question<'a> {
    Project,
    Read(&'a str),
    List(&'a str),
    /// Which entries of the last listing the program takes, one byte each. A host may be recording that.
    Chosen(#[serde(serialize_with = "bytes")] &'a [u8]),
    Kind(&'a str),
    DisplayName(&'a str),
    Definition {
        api_version: &'a str,
        kind: &'a str,
    },
    /// The questions that follow are about the program with this index. It has no answer.
    Switch(usize),
}

/// The answer to [`Question::Read`]. The name saves a second question for each file of code.
#[derive(Serialize, Deserialize)]
pub struct Content<'a> {
    #[serde(serialize_with = "bytes")]
    pub bytes: &'a [u8],
    pub display_name: &'a str,
}

pub type FileResult<T> = Result<T, Unread>;

#[derive(Serialize, Deserialize)]
pub struct Unread(#[serde(with = "FileErrorShape")] pub FileError);

#[derive(Serialize, Deserialize)]
pub struct Kind(#[serde(with = "FileKindShape")] pub FileKind);

#[derive(Serialize, Deserialize)]
pub struct Entry(#[serde(with = "DirEntryShape")] pub DirEntry);

#[derive(Serialize, Deserialize)]
#[serde(remote = "FileError")]
enum FileErrorShape {
    NotFound,
    Outside,
    Unreadable(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FileKind")]
enum FileKindShape {
    File,
    Folder,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DirEntry")]
struct DirEntryShape {
    name: String,
    #[serde(with = "FileKindShape")]
    kind: FileKind,
}

/// Left to itself, serde writes a slice byte by byte.
fn bytes<S: serde::Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

const HEADER: usize = size_of::<u64>();

/// Writes `message` as one frame.
pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; HEADER]).map_err(io::Error::other)?;
    let length = (frame.len() - HEADER) as u64;
    frame[..HEADER].copy_from_slice(&length.to_le_bytes());
    pipe.write_all(&frame)
}

/// One frame of at most `most` bytes. Memory is taken as the bytes arrive, not as the header claims.
pub fn receive(pipe: &mut impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut header = [0; HEADER];
    pipe.read_exact(&mut header)?;
    let length = u64::from_le_bytes(header);
    if length > most as u64 {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("more than the limit of {most} bytes"),
        ));
    }
    let mut frame = Vec::with_capacity(length.min(1 << 16) as usize);
    if (pipe.take(length).read_to_end(&mut frame)? as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(frame)
}

/// The message in `frame`, unless it is malformed.
pub fn decode<'a, T: Deserialize<'a>>(frame: &'a [u8]) -> Option<T> {
    postcard::from_bytes(frame).ok()
}
