//! Hands each request to its feature.

use lsp_server::{ErrorCode, Request};
use lsp_types::request::{
    Completion, DocumentSymbolRequest, Formatting, GotoDefinition, HoverRequest, References, Rename,
    Request as Kind, SignatureHelpRequest, WorkspaceSymbolRequest,
};
use serde_json::Value;

use crate::client::Client;
use crate::features;
use crate::project::Workspace;

/// A result, or the error code and message for the editor.
pub type Answer<T> = Result<T, (ErrorCode, String)>;

/// Answers a request about a KCL file.
pub fn answer(
    workspace: &Workspace,
    client: Client,
    Request { method, params, .. }: Request,
) -> Answer<Value> {
    match method.as_str() {
        Completion::METHOD => with::<Completion>(params, |params| {
            Ok(features::completion(workspace, client, &params).map(Into::into))
        }),
        SignatureHelpRequest::METHOD => with::<SignatureHelpRequest>(params, |params| {
            Ok(features::signature_help(workspace, &params.text_document_position_params))
        }),
        HoverRequest::METHOD => with::<HoverRequest>(params, |params| {
            Ok(features::hover(workspace, client, &params.text_document_position_params))
        }),
        GotoDefinition::METHOD => with::<GotoDefinition>(params, |params| {
            Ok(features::definition(workspace, &params.text_document_position_params).map(Into::into))
        }),
        References::METHOD => with::<References>(params, |params| {
            Ok(features::references(
                workspace,
                &params.text_document_position,
                params.context.include_declaration,
            ))
        }),
        Rename::METHOD => with::<Rename>(params, |params| {
            let edit = features::rename(workspace, &params.text_document_position, &params.new_name);
            edit.map(Some).map_err(|reason| (ErrorCode::RequestFailed, reason))
        }),
        DocumentSymbolRequest::METHOD => with::<DocumentSymbolRequest>(params, |params| {
            Ok(features::document_symbols(workspace, client, &params.text_document.uri))
        }),
        WorkspaceSymbolRequest::METHOD => with::<WorkspaceSymbolRequest>(params, |params| {
            Ok(Some(lsp_types::WorkspaceSymbolResponse::Flat(features::workspace_symbols(
                workspace,
                &params.query,
            ))))
        }),
        Formatting::METHOD => {
            with::<Formatting>(params, |params| Ok(features::format(workspace, &params.text_document.uri)))
        }
        _ => Err((ErrorCode::MethodNotFound, format!("ken does not answer `{method}`"))),
    }
}

fn with<R: Kind>(params: Value, feature: impl FnOnce(R::Params) -> Answer<R::Result>) -> Answer<Value> {
    let params =
        serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    serde_json::to_value(feature(params)?).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}
