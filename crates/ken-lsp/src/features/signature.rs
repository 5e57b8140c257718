//! The parameters of the call whose arguments are being typed.

use std::rc::Rc;

use ken_types::stdlib::{Declaration, MORE_NAMED, MORE_POSITIONAL};
use ken_types::{Call, Cursor};
use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation,
    TextDocumentPositionParams,
};

use super::declared::{Declared, Docs};
use crate::project::{Loaded, Workspace};

/// The signature of the call around a position, with the active parameter.
pub fn signature_help(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<SignatureHelp> {
    let (mut document, mut offset) = workspace.find_offset(at)?;
    let before = document.text().as_str()[..offset].trim_end();
    // The cursor must be in an argument: a new one, or the one that it follows.
    if before.ends_with(['(', ',', '=', '.', '+', '-', '*', '/']) {
        document = Rc::new(document.with_gap(offset));
    } else {
        offset = before.floor_char_boundary(before.len().checked_sub(1)?);
    }
    let loaded = Loaded::of(workspace, &document);
    let call = Cursor::at(&loaded.program, loaded.offset(offset)?).call?;

    let analysis = loaded.analysis();
    let names_callee = |mention: &&ken_types::Mention| {
        mention.span.start >= call.head.start
            && mention.span.end <= call.head.end
            && loaded.written(mention.span) == call.callee
    };
    let mention = analysis.mentions().iter().rfind(names_callee);
    let builtin = mention.and_then(|mention| analysis.builtin(mention));
    let declared =
        || Some(Docs::new(&loaded.program).of(&Declared::at(&loaded.program, mention?.definition)?));
    let doc = builtin.map(|builtin| builtin.doc()).or_else(declared).filter(|doc| !doc.is_empty());

    let params = parameters(&call, builtin);
    let named = |name: &str| params.iter().position(|(param, _)| param == name);
    let active = match &call.argument {
        (_, Some(name)) => named(name).or(builtin.and_then(|_| named(MORE_NAMED))),
        (position, None) => {
            Some(builtin.and_then(|_| named(MORE_POSITIONAL)).map_or(*position, |rest| rest.min(*position)))
        }
    };
    let mut label = format!("{}(", call.callee);
    let mut parameters = Vec::new();
    for (_, written) in &params {
        label.push_str(if parameters.is_empty() { "" } else { ", " });
        let start = label.encode_utf16().count() as u32;
        label.push_str(written);
        let offsets = ParameterLabel::LabelOffsets([start, start + written.encode_utf16().count() as u32]);
        parameters.push(ParameterInformation { label: offsets, documentation: None });
    }
    let signature = SignatureInformation {
        label: format!("{label}) -> {}", call.returns),
        documentation: doc.map(Documentation::String),
        parameters: Some(parameters),
        active_parameter: None,
    };
    let active_parameter = Some(active.unwrap_or(params.len()) as u32);
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
}

/// The name of each parameter, and how it is shown.
fn parameters(call: &Call, builtin: Option<Declaration>) -> Vec<(String, String)> {
    let typed = call.params.iter().map(|(name, ty)| match name {
        Some(name) => (name.to_string(), format!("{name}: {ty}")),
        None => (String::new(), ty.clone()),
    });
    let mut params: Vec<_> = typed.collect();
    for (position, param) in builtin.iter().flat_map(Declaration::params).enumerate() {
        let stars = match param.name.text.as_str() {
            MORE_POSITIONAL => "*",
            MORE_NAMED => "**",
            _ => continue,
        };
        params.insert(
            position.min(params.len()),
            (param.name.text.to_string(), format!("{stars}{}", param.name.text)),
        );
    }
    params
}
