//! Tells which revision a POST speaks, and holds a stateless one to its headers.

use axum::http::HeaderMap;
use serde_json::json;
use tollbar_mcp::{ErrorCode, Object, Revision, RpcError, headers, translate};
use tollbar_pricing::{Item, ItemKind};

use super::Visit;
use super::visit::header_text;
use crate::sale::Refusal;

fn mismatch(header: &str, fault: &str) -> Refusal {
    Refusal::Malformed(RpcError::new(
        ErrorCode::HEADER_MISMATCH,
        format!("Header mismatch: {header} {fault}."),
    ))
}

pub fn known_revision(name: &str) -> Result<Revision, Refusal> {
    Revision::named(name).ok_or_else(|| {
        let error = RpcError::new(
            ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
            format!("Unsupported protocol version: {name:.40}"),
        );
        Refusal::Malformed(RpcError {
            data: json!({ "supported": supported(), "requested": name }),
            ..error
        })
    })
}

pub fn supported() -> Vec<Revision> {
    Revision::ALL.into_iter().rev().collect()
}

impl Visit {
    /// Learns who the caller is from a request's headers and `_meta`. `request` is `None` for any
    /// other message.
    pub fn recognise(
        &mut self,
        headers: &HeaderMap,
        request: Option<(&str, &Object<'_>)>,
    ) -> Result<(), Refusal> {
        let meta = request
            .and_then(|(_, params)| params.object("_meta").ok())
            .unwrap_or_default();
        let in_header = header_text(headers, headers::REVISION);
        match meta.text(translate::REVISION) {
            Some(in_body) if in_header != Some(&in_body) => {
                return Err(mismatch(headers::REVISION, "must be the revision in _meta"));
            }
            // A handshake starts afresh, whatever session and revision its headers name.
            None if request.is_some_and(|(method, _)| method == "initialize") => return Ok(()),
            _ => {}
        }
        self.client.revision = in_header.map_or(Ok(self.client.revision), known_revision)?;
        match request {
            _ if !self.client.revision.is_stateless() => self.join_from(headers),
            Some((method, params)) => {
                self.client = translate::stateless_client(self.client.revision, &meta)
                    .map_err(Refusal::Malformed)?;
                self.check_headers(headers, method, params)
            }
            None => Ok(()),
        }
    }

    fn check_headers(
        &self,
        sent: &HeaderMap,
        method: &str,
        params: &Object<'_>,
    ) -> Result<(), Refusal> {
        let tool = params
            .text("name")
            .filter(|_| method == "tools/call")
            .map(|name| Item::new(ItemKind::Tool, name));
        let mirrors = tool
            .and_then(|tool| self.server.ware(&tool))
            .map_or(&[][..], |ware| &ware.mirrors);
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
}
