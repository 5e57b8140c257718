//! What the editor and the server each can do.

use lsp_types::{
    CompletionOptions, HoverProviderCapability, OneOf, ServerCapabilities, SignatureHelpOptions,
    TextDocumentSyncKind, TextDocumentSyncOptions, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};
use serde_json::Value;

/// The editor's capabilities that change how the server answers.
#[derive(Clone, Copy, Default)]
pub struct Client {
    pub hovers_in_markdown: bool,
    pub completes_in_markdown: bool,
    pub nests_symbols: bool,
    pub watches_files: bool,
}

impl Client {
    /// Reads only the needed fields of `initialize`, so that a capability of a later protocol cannot cause an error.
    pub fn of(params: &Value) -> Client {
        let at = |path: &str| params.pointer(&format!("/capabilities/{path}")).unwrap_or(&Value::Null);
        let has_markdown =
            |path: &str| at(path).as_array().is_some_and(|kinds| kinds.contains(&"markdown".into()));
        Client {
            hovers_in_markdown: has_markdown("textDocument/hover/contentFormat"),
            completes_in_markdown: has_markdown("textDocument/completion/completionItem/documentationFormat"),
            nests_symbols: at("textDocument/documentSymbol/hierarchicalDocumentSymbolSupport") == true,
            watches_files: at("workspace/didChangeWatchedFiles/dynamicRegistration") == true,
        }
    }
}

/// The capabilities that the server announces.
pub fn server_capabilities() -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(lsp_types::TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters(".\""),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..Default::default()
        }),
        hover_provider: Some(HoverProviderCapability::Simple(true)),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    }
}
