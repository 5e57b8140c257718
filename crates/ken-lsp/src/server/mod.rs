//! The main loop. Messages come first; diagnostics are worked out whenever none is waiting, so that a burst
//! of edits is checked once.

mod manifests;
mod notifications;
mod publisher;
mod requests;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{Cancel, Exit, LogMessage, Notification as _};
use lsp_types::{LogMessageParams, MessageType};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use self::publisher::Publisher;
use crate::client::{Client, server_capabilities};
use crate::inline::Manifest;
use crate::project::Workspace;
use crate::transport::{Incoming, MOST_WAITING};
use crate::{features, uri};

/// How long an edit waits to be checked, so that a request for completion right behind it goes first.
const SETTLE: Duration = Duration::from_millis(3);
/// How long typing must pause before the other open files are checked against it.
const PAUSE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Serving,
    ShutDown,
}

/// The state of one session with an editor.
pub struct Server<W> {
    output: W,
    stage: Stage,
    client: Client,
    workspace: Workspace,
    publisher: Publisher,
    /// The open YAML files, by their URIs. Those also stand for them in `edited`.
    manifests: FxHashMap<String, Manifest>,
    waiting: VecDeque<Incoming>,
    /// The paths of the open files that have changed since they were checked, the latest last.
    edited: Vec<String>,
    /// The paths of the open files that a change elsewhere may have affected.
    affected: Vec<String>,
    /// For each open file without faults, the only folders in which an edit can give it one.
    read_folders: FxHashMap<String, FxHashSet<String>>,
}

impl<W: Write> Server<W> {
    pub fn new(output: W, stores: Vec<PathBuf>, reach: ken_project::Reach) -> Server<W> {
        Server {
            output,
            stage: Stage::New,
            client: Client::default(),
            workspace: Workspace::new(stores, reach),
            publisher: Publisher::default(),
            manifests: FxHashMap::default(),
            waiting: VecDeque::new(),
            edited: Vec::new(),
            affected: Vec::new(),
            read_folders: FxHashMap::default(),
        }
    }

    /// Handles messages until the editor exits.
    pub fn run(mut self, input: &Receiver<Incoming>) -> io::Result<()> {
        while let Some(incoming) = self.next(input)? {
            match incoming {
                Incoming::Message(Message::Request(request)) => self.respond(request)?,
                Incoming::Message(Message::Notification(notification))
                    if notification.method == Exit::METHOD =>
                {
                    break;
                }
                Incoming::Message(Message::Notification(mut notification))
                    if self.stage == Stage::Serving =>
                {
                    uri::encode_all(&mut notification.params);
                    self.take_notice(notification)?;
                }
                Incoming::Message(_) => {}
                Incoming::Unreadable(reason) => self.log(format!("a message was passed over: {reason}"))?,
                Incoming::Broken(error) => return Err(error),
            }
        }
        match self.stage {
            Stage::ShutDown => Ok(()),
            _ => Err(io::Error::other("the editor left without `shutdown`")),
        }
    }

    /// Checks files until a message comes. `None` at the end of the input.
    fn next(&mut self, input: &Receiver<Incoming>) -> io::Result<Option<Incoming>> {
        let mut pause = PAUSE;
        loop {
            self.waiting.extend(input.try_iter().take(MOST_WAITING.saturating_sub(self.waiting.len())));
            if let Some(incoming) = self.waiting.pop_front() {
                return Ok(Some(incoming));
            }
            let wait = match (self.edited.is_empty(), self.affected.is_empty()) {
                (true, true) => return Ok(input.recv().ok()),
                (true, false) => std::mem::take(&mut pause),
                (false, _) => SETTLE,
            };
            match input.recv_timeout(wait) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return Ok(received.ok()),
            }
            if let Some(path) = self.edited.pop().or_else(|| self.affected.pop()) {
                self.check(&path)?;
            }
        }
    }

    fn check(&mut self, path: &str) -> io::Result<()> {
        if self.manifests.contains_key(path) {
            return self.check_manifest(path);
        }
        self.affected.retain(|other| other != path);
        self.read_folders.remove(path);
        match guarded(|| features::diagnostics(&self.workspace, path)) {
            Some((found, folders)) => {
                // A fault may be mended by a file that is not there yet.
                if found.is_empty() {
                    self.read_folders.insert(path.to_owned(), folders);
                }
                self.publish(path, found)
            }
            None => self.log(format!("{path} could not be checked: {OWN_FAULT}")),
        }
    }

    fn publish(&mut self, path: &str, found: features::Found) -> io::Result<()> {
        let news = self.publisher.update(&self.workspace, path, found);
        news.into_iter()
            .try_for_each(|params| self.notify::<lsp_types::notification::PublishDiagnostics>(params))
    }

    fn respond(&mut self, mut request: Request) -> io::Result<()> {
        uri::encode_all(&mut request.params);
        let id = request.id.clone();
        let refusal = |code, message: &str| Err((code, message.to_owned()));
        let result = match (self.stage, request.method.as_str()) {
            (Stage::New, "initialize") => Ok(self.initialize(&request.params)),
            (Stage::New, _) => refusal(ErrorCode::ServerNotInitialized, "send `initialize` first"),
            (Stage::ShutDown, _) => refusal(ErrorCode::InvalidRequest, "the server is shut down"),
            (_, "initialize") => refusal(ErrorCode::InvalidRequest, "the server is initialized already"),
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                self.edited.clear();
                self.affected.clear();
                Ok(Value::Null)
            }
            _ if self.is_cancelled(&request) => refusal(ErrorCode::RequestCanceled, "cancelled"),
            _ => guarded(|| self.answer(request))
                .unwrap_or_else(|| refusal(ErrorCode::InternalError, OWN_FAULT)),
        };
        self.send(match result {
            Ok(value) => Response { id, response_result: Ok(value) },
            Err((code, message)) => Response::new_err(id, code as i32, message),
        })
    }

    fn is_cancelled(&self, request: &Request) -> bool {
        let id = json!(request.id);
        self.waiting.iter().any(|incoming| {
            matches!(incoming, Incoming::Message(Message::Notification(notification))
                if notification.method == Cancel::METHOD && notification.params.get("id") == Some(&id))
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.stage = Stage::Serving;
        self.client = Client::of(params);
        let folders = params.get("workspaceFolders").and_then(Value::as_array).into_iter().flatten();
        let roots = folders.filter_map(|folder| folder.get("uri")).chain(params.get("rootUri"));
        roots.filter_map(|root| root.as_str()?.parse().ok()).for_each(|root| self.workspace.add_root(&root));
        json!({
            "capabilities": server_capabilities(),
            "serverInfo": {"name": "ken", "version": env!("CARGO_PKG_VERSION")},
        })
    }

    fn log(&mut self, message: String) -> io::Result<()> {
        self.notify::<LogMessage>(LogMessageParams { typ: MessageType::ERROR, message })
    }

    fn notify<N: lsp_types::notification::Notification>(&mut self, params: N::Params) -> io::Result<()> {
        self.send(Notification::new(N::METHOD.to_owned(), params))
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }
}

const OWN_FAULT: &str = "this is a fault in ken, which the server's standard error describes";

/// `None` if `work` panics. It only reads the server's state, so the server can go on.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
