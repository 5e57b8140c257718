//! The open YAML files, for the KCL that is inline in them.

use std::io::{self, Write};

use lsp_server::Request;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::request::{Completion, GotoDefinition, HoverRequest, Request as _, SignatureHelpRequest};
use lsp_types::{DidChangeTextDocumentParams, PublishDiagnosticsParams, TextDocumentItem, Uri};
use serde_json::Value;

use super::requests::{self, Answer};
use super::{Server, guarded};
use crate::inline::Manifest;

/// The requests that are answered for inline code. The others are for the editor's YAML server.
const ANSWERED: [&str; 4] =
    [Completion::METHOD, HoverRequest::METHOD, SignatureHelpRequest::METHOD, GotoDefinition::METHOD];

impl<W: Write> Server<W> {
    /// Adds an open YAML file, and returns the key under which it is queued to be checked.
    pub(super) fn open_manifest(&mut self, item: TextDocumentItem) -> String {
        let key = item.uri.to_string();
        self.manifests.insert(
            key.clone(),
            Manifest { uri: item.uri, version: item.version, typed: item.text, has_published: false },
        );
        key
    }

    pub(super) fn change_manifest(&mut self, params: DidChangeTextDocumentParams) -> Option<String> {
        let key = params.text_document.uri.to_string();
        let manifest = self.manifests.get_mut(&key)?;
        manifest.version = params.text_document.version;
        manifest.typed = crate::text::edited(&manifest.typed, params.content_changes);
        Some(key)
    }

    pub(super) fn close_manifest(&mut self, uri: &Uri) -> io::Result<()> {
        self.edited.retain(|key| key != uri.as_str());
        match self.manifests.remove(uri.as_str()) {
            Some(manifest) if manifest.has_published => self
                .notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(manifest.uri, Vec::new(), None)),
            _ => Ok(()),
        }
    }

    /// Publishes the faults of a YAML file, unless it has never held KCL, as most have not.
    pub(super) fn check_manifest(&mut self, key: &str) -> io::Result<()> {
        let Some(manifest) = self.manifests.get_mut(key) else { return Ok(()) };
        let found = guarded(|| manifest.diagnostics(&self.workspace)).unwrap_or_default();
        if !manifest.has_published && !manifest.may_hold_kcl() {
            return Ok(());
        }
        manifest.has_published = true;
        let params = PublishDiagnosticsParams::new(manifest.uri.clone(), found, Some(manifest.version));
        self.notify::<PublishDiagnostics>(params)
    }

    /// Answers a request, be it about a KCL file or about a YAML file.
    pub(super) fn answer(&self, mut request: Request) -> Answer<Value> {
        let Some(manifest) =
            request.params["textDocument"]["uri"].as_str().and_then(|uri| self.manifests.get(uri))
        else {
            return requests::answer(&self.workspace, self.client, request);
        };
        if !ANSWERED.contains(&request.method.as_str()) {
            return Ok(Value::Null);
        }
        let position = serde_json::from_value(request.params["position"].clone()).ok();
        let Some((position, block)) =
            position.and_then(|position| Some((position, manifest.block_at(position)?)))
        else {
            return Ok(Value::Null);
        };
        let Some((workspace, _)) = block.workspace(&self.workspace) else { return Ok(Value::Null) };
        block.redirect(&mut request.params, position);
        let mut answer = requests::answer(&workspace, self.client, request)?;
        block.restore(&mut answer, &manifest.uri);
        Ok(answer)
    }
}
