//! Puts a result or a refusal into the form that its caller can take.

use std::sync::Arc;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tollbar_ledger::Receipt;
use tollbar_mcp::{ErrorCode, Object, Revision, json, message, translate};

use super::Visit;
use crate::Server;
use crate::keys::BuyerKey;
use crate::sale::{PAYMENT_KEY_META, Refusal};

#[derive(Clone)]
pub struct Form {
    /// The caller's own id, raw.
    pub id: String,
    pub method: String,
    pub revision: Revision,
    pub accepts_stream: bool,
    /// An MCP client gets a call's refusal with status 200: the Python 1.x SDK ends its session on
    /// any other, and wallets that work at the MCP level never see the body.
    in_band: bool,
    server: Option<Arc<Server>>,
}

pub struct Reply {
    pub status: StatusCode,
    pub message: String,
}

impl Form {
    pub fn new(accepts_stream: bool, in_band: bool) -> Form {
        Form {
            id: "null".into(),
            method: String::new(),
            revision: Revision::NEWEST_WITH_HANDSHAKE,
            accepts_stream,
            in_band,
            server: None,
        }
    }

    pub fn fit(&mut self, visit: &Visit) {
        (self.revision, self.server) = (visit.client.revision, Some(visit.server.clone()));
    }

    /// A result of Tollbar's own.
    pub fn result(&self, result: &str) -> Reply {
        let fields = Object::parse(result).unwrap_or_default();
        self.dressed(fields.clone(), fields.object("_meta").unwrap_or_default())
    }

    /// A server's result. Only Tollbar speaks under `tollbar/`, and only Tollbar is the buyer's peer,
    /// so the server's words there go. `new_key` is one that the caller needs in order to come back.
    pub fn relayed(&self, result: &str, receipt: Option<Receipt>, new_key: Option<&BuyerKey>) -> Reply {
        let parsed = Object::parse(result).unwrap_or_default();
        let (mut fields, mut meta) = (parsed.clone(), parsed.object("_meta").unwrap_or_default());
        meta.retain(|key| !key.starts_with("tollbar/") && key != translate::SERVER_INFO);
        if let Some(Receipt { call_id, charged, balance, .. }) = receipt {
            meta.set(
                "tollbar/receipt",
                format!(r#"{{"call_id":{call_id},"charged_micros":{},"balance_micros":{}}}"#, charged.0, balance.0),
            );
        }
        if let Some(key) = new_key.map(BuyerKey::reveal) {
            meta.set(PAYMENT_KEY_META, json::quote(key));
            let text = format!(
                "This server keeps each caller's data apart. To come back to yours, call with payment_key {key}."
            );
            let note = json!({ "type": "text", "text": text }).to_string();
            if let Some(blocks) = parsed.get("content").and_then(json::elements) {
                fields.set("content", format!("[{}]", [blocks, vec![&note]].concat().join(",")));
            }
        }
        self.dressed(fields, meta)
    }

    fn dressed<'a>(&'a self, mut fields: Object<'a>, mut meta: Object<'a>) -> Reply {
        if let Some(server) = self.server.as_ref().filter(|_| self.revision.is_stateless()) {
            meta.set(translate::SERVER_INFO, &server.info);
        }
        match meta.is_empty() {
            true => drop(fields.remove("_meta")),
            false => fields.set("_meta", meta.to_json()),
        }
        translate::result(self.revision, &self.method, &mut fields);
        Reply::new(StatusCode::OK, message::result(&self.id, &fields.to_json()))
    }

    pub fn refusal(&self, refusal: &Refusal) -> Reply {
        match refusal {
            Refusal::ToolFailed(result) => self.relayed(result, None, None),
            // No `structuredContent`: clients check it against the tool's output schema even on errors.
            Refusal::Unpaid(offer) if self.in_band && self.method == "tools/call" => {
                let content = [json!({ "type": "text", "text": offer.sentence() })];
                self.result(&json!({ "isError": true, "content": content, "_meta": { "tollbar/payment-required": offer.data() } }).to_string())
            }
            _ => {
                let error = refusal.error_object();
                let error = translate::error(self.revision, &self.method, &error);
                let code = Object::parse(&error)
                    .ok()
                    .filter(|_| self.revision.is_stateless())
                    .as_ref()
                    .and_then(translate::error_code);
                let status = match code {
                    Some(ErrorCode::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
                    Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY) => StatusCode::BAD_REQUEST,
                    _ if self.in_band && refusal.concerns_one_call() => StatusCode::OK,
                    _ => refusal.status(),
                };
                Reply::new(status, message::error(&self.id, &error))
            }
        }
    }
}

impl Reply {
    pub fn new(status: StatusCode, message: String) -> Reply {
        Reply { status, message }
    }

    /// The response, around a body that stands for this reply's message.
    pub fn around(self, body: axum::body::Body) -> Response {
        let status = self.status;
        let mut response = Response::new(body);
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        match status {
            StatusCode::UNAUTHORIZED => headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
            StatusCode::SERVICE_UNAVAILABLE => headers.insert(header::RETRY_AFTER, HeaderValue::from_static("5")),
            _ => None,
        };
        response
    }
}

impl IntoResponse for Reply {
    fn into_response(mut self) -> Response {
        let body = std::mem::take(&mut self.message).into();
        self.around(body)
    }
}
