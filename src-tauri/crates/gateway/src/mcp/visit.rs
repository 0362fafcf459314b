//! What a request's URL and headers say: which server, which session, and which key.

use std::sync::Arc;

use axum::http::{HeaderMap, header};
use serde_json::json;
use tollbar_mcp::{ErrorCode, Revision, RpcError};

use crate::Server;
use crate::keys::Session;
use crate::sale::Refusal;
use crate::site::Site;

pub const SESSION_HEADER: &str = "mcp-session-id";
pub const REVISION_HEADER: &str = "mcp-protocol-version";

pub struct Visit {
    pub site: Arc<Site>,
    pub server: Arc<Server>,
    pub session: Option<Session>,
    pub header_key: Option<String>,
}

impl Visit {
    /// A handshake starts afresh, whatever session and revision its headers name.
    pub fn new(site: Arc<Site>, server: &str, headers: &HeaderMap, is_handshake: bool) -> Result<Visit, Refusal> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let mcp_header = |name| text(name).filter(|_| !is_handshake);
        let server = site.server(server).ok_or(Refusal::NoSuchServer)?;
        if let Some(name) = mcp_header(REVISION_HEADER).filter(|name| Revision::named(name).is_none()) {
            return Err(Refusal::Malformed(RpcError {
                code: ErrorCode::INVALID_REQUEST,
                message: format!("Unsupported protocol version: {name:.40}"),
                data: json!({ "supported": Revision::ALL.map(Revision::as_str), "requested": name }),
            }));
        }
        let open = |token| site.gateway.seal.open::<Session>(token).filter(|session| session.server == server.terms.id);
        let session = mcp_header(SESSION_HEADER).map(|token| open(token).ok_or(Refusal::NoSuchSession)).transpose()?;

        let bearer = text(header::AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key);
        let header_key = [bearer, text("x-api-key")].into_iter().flatten().find(|key| !key.is_empty());
        Ok(Visit { site, server, session, header_key: header_key.map(String::from) })
    }
}
