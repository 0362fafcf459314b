//! Tells which revision a POST speaks, and holds a stateless one to its headers.

use axum::http::HeaderMap;
use serde_json::json;
use tollbar_mcp::{ErrorCode, Revision, RpcError, headers, translate};
use tollbar_pricing::{Item, ItemKind};
use tollbar_sale::Server;

use super::context::RequestContext;
use super::introduction::supported_versions;
use super::methods::RpcRequest;
use super::rejection::Rejection;
use crate::auth::header_text;

pub fn known_revision(name: &str) -> Result<Revision, Rejection> {
    Revision::named(name).ok_or_else(|| {
        Rejection::Malformed(RpcError {
            code: ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
            message: format!("Unsupported protocol version: {name:.40}"),
            data: json!({ "supported": supported_versions(), "requested": name }),
        })
    })
}

/// Learns who the caller is from a request's headers and `_meta`. `request` is `None` for any other
/// message.
pub(super) fn recognise(
    context: &mut RequestContext,
    sent: &HeaderMap,
    request: Option<RpcRequest<'_>>,
) -> Result<(), Rejection> {
    let meta = request
        .and_then(|request| request.params.object("_meta").ok())
        .unwrap_or_default();
    let in_header = header_text(sent, headers::REVISION);
    match meta.text(translate::REVISION) {
        Some(in_body) if in_header != Some(&in_body) => {
            return Err(mismatch(headers::REVISION, "must be the revision in _meta"));
        }
        // A handshake starts afresh, whatever session and revision its headers name.
        None if request.is_some_and(|request| request.method == "initialize") => return Ok(()),
        _ => {}
    }
    let client = &mut context.caller.client;
    if let Some(name) = in_header {
        client.revision = known_revision(name)?;
    }
    if !client.revision.is_stateless() {
        return context.join_from(sent);
    }
    let Some(request) = request else {
        return Ok(());
    };
    *client = translate::stateless_client(client.revision, &meta).map_err(Rejection::Malformed)?;
    check_headers(&context.caller.server, sent, request)
}

fn check_headers(
    server: &Server,
    sent: &HeaderMap,
    request: RpcRequest<'_>,
) -> Result<(), Rejection> {
    let RpcRequest { method, params } = request;
    let name = params.text("name").filter(|_| method == "tools/call");
    let tool = name.and_then(|name| server.item(&Item::new(ItemKind::Tool, name)));
    let mirrors = tool.map(|tool| &tool.mirrors[..]).unwrap_or_default();
    for (name, text) in headers::expected(method, params, mirrors) {
        let values: Vec<_> = sent
            .get_all(name)
            .iter()
            .map(|value| value.to_str().ok())
            .collect();
        match (&values[..], text) {
            ([], None) => {}
            ([Some(value)], Some(text)) if headers::agrees(value, &text) => {}
            ([], Some(_)) => return Err(mismatch(name, "is missing")),
            _ => return Err(mismatch(name, "does not agree with the body")),
        }
    }
    Ok(())
}

fn mismatch(header: &str, fault: &str) -> Rejection {
    let message = format!("Header mismatch: {header} {fault}.");
    Rejection::Malformed(RpcError::new(ErrorCode::HEADER_MISMATCH, message))
}
