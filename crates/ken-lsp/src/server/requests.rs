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

pub type Answer<T> = Result<T, (ErrorCode, String)>;

pub fn answer(
    workspace: &Workspace,
    client: Client,
    Request { method, params, .. }: Request,
) -> Answer<Value> {
    match method.as_str() {
        Completion::METHOD => {
            with::<Completion>(params, |it| Ok(features::completion(workspace, client, &it).map(Into::into)))
        }
        SignatureHelpRequest::METHOD => with::<SignatureHelpRequest>(params, |it| {
            Ok(features::signature_help(workspace, &it.text_document_position_params))
        }),
        HoverRequest::METHOD => with::<HoverRequest>(params, |it| {
            Ok(features::hover(workspace, client, &it.text_document_position_params))
        }),
        GotoDefinition::METHOD => with::<GotoDefinition>(params, |it| {
            Ok(features::definition(workspace, &it.text_document_position_params).map(Into::into))
        }),
        References::METHOD => with::<References>(params, |it| {
            Ok(features::references(workspace, &it.text_document_position, it.context.include_declaration))
        }),
        Rename::METHOD => with::<Rename>(params, |it| {
            let edit = features::rename(workspace, &it.text_document_position, &it.new_name);
            edit.map(Some).map_err(|reason| (ErrorCode::RequestFailed, reason))
        }),
        DocumentSymbolRequest::METHOD => with::<DocumentSymbolRequest>(params, |it| {
            Ok(features::document_symbols(workspace, client, &it.text_document.uri))
        }),
        WorkspaceSymbolRequest::METHOD => with::<WorkspaceSymbolRequest>(params, |it| {
            Ok(Some(lsp_types::WorkspaceSymbolResponse::Flat(features::workspace_symbols(
                workspace, &it.query,
            ))))
        }),
        Formatting::METHOD => {
            with::<Formatting>(params, |it| Ok(features::format(workspace, &it.text_document.uri)))
        }
        _ => Err((ErrorCode::MethodNotFound, format!("ken does not answer `{method}`"))),
    }
}

fn with<R: Kind>(params: Value, feature: impl FnOnce(R::Params) -> Answer<R::Result>) -> Answer<Value> {
    let params =
        serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    serde_json::to_value(feature(params)?).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}
