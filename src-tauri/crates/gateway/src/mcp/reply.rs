//! Puts a result or a rejection into the format that its caller can take.

use std::sync::Arc;

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject};
use serde::Serialize;
use tollbar_ledger::Receipt;
use tollbar_mcp::{ErrorCode, Object, Revision, json, message, translate};
use tollbar_sale::{Caller, Charge, Offer, Refusal, Server};
use tollbar_tokens::BuyerKey;

use super::call::{PAYMENT_KEY_META, is_payment_meta};
use super::rejection::Rejection;

#[derive(Clone)]
pub struct ReplyFormat {
    /// The caller's own id, raw.
    pub id: String,
    pub method: String,
    pub revision: Revision,
    pub accepts_stream: bool,
    /// An MCP client gets a call's refusal with status 200: the Python 1.x SDK ends its session on
    /// any other, and wallets that work at the MCP level never see the body.
    pub in_band: bool,
    server: Option<Arc<Server>>,
}

pub struct Reply {
    pub status: StatusCode,
    pub message: String,
    /// For wallets that work at the HTTP level. They are lost if the reply has to go on a stream.
    headers: Vec<(&'static str, String)>,
}

/// For a caller that takes plain JSON and HTTP statuses, and whose request has not been read.
impl Default for ReplyFormat {
    fn default() -> ReplyFormat {
        ReplyFormat {
            id: "null".into(),
            method: String::new(),
            revision: Revision::NEWEST_WITH_HANDSHAKE,
            accepts_stream: false,
            in_band: false,
            server: None,
        }
    }
}

impl ReplyFormat {
    pub fn fit(&mut self, caller: &Caller) {
        self.revision = caller.client.revision;
        self.server = Some(caller.server.clone());
    }

    /// A result of Tollbar's own, as one of rmcp's types.
    pub fn typed(&self, result: &impl Serialize) -> Reply {
        self.result(&serde_json::to_string(result).expect("a result always serializes"))
    }

    /// A result of Tollbar's own, as JSON.
    pub fn result(&self, result: &str) -> Reply {
        let fields = Object::parse(result).unwrap_or_default();
        self.for_revision(fields.clone(), fields.object("_meta").unwrap_or_default())
    }

    /// A server's result that nothing was charged for.
    pub fn relayed(&self, result: &str) -> Reply {
        self.sold(result, &Charge::Free, None)
    }

    /// A server's result, with its receipt. `new_key` is one that the caller needs in order to come
    /// back.
    pub fn sold(&self, result: &str, charge: &Charge, new_key: Option<&BuyerKey>) -> Reply {
        let parsed = Object::parse(result).unwrap_or_default();
        let mut fields = parsed.clone();
        let mut meta = parsed.object("_meta").unwrap_or_default();
        // Only Tollbar speaks of payment, and only Tollbar is the buyer's peer.
        meta.retain(|key| !is_payment_meta(key) && key != translate::SERVER_INFO);
        if let Some(receipt) = charge.receipt() {
            meta.set("tollbar/receipt", receipt_json(receipt));
        }

        let mut headers = Vec::new();
        if let Some(paid) = charge.wallet() {
            // A wallet comes back as its address, and needs no key.
            let proof = paid.proof();
            for (key, value) in proof.meta() {
                meta.set(key, value);
            }
            headers = proof.headers();
        } else if let Some(key) = new_key {
            meta.set(PAYMENT_KEY_META, json::quote(key.reveal()));
            if let Some(blocks) = parsed.get("content").and_then(json::elements) {
                fields.set("content", with_key_note(&blocks, key));
            }
        }
        Reply {
            headers,
            ..self.for_revision(fields, meta)
        }
    }

    pub fn rejection(&self, rejection: &Rejection) -> Reply {
        let Rejection::Refused(refusal) = rejection else {
            return self.error(rejection);
        };
        let is_tool_call = self.method == "tools/call";
        match refusal {
            Refusal::ToolFailed(result) => self.relayed(&result.json),
            Refusal::Unpaid(offer) if is_tool_call && self.in_band => {
                self.typed(&offer_result(offer))
            }
            Refusal::Wallet(_) if is_tool_call && self.in_band => {
                self.typed(&refusal_result(refusal))
            }
            Refusal::TypedKey(_) | Refusal::SessionKeyRevoked if is_tool_call => {
                self.typed(&refusal_result(refusal))
            }
            _ => self.error(rejection),
        }
    }

    fn error(&self, rejection: &Rejection) -> Reply {
        let error = rejection.error_object();
        let error = translate::error(self.revision, &self.method, &error);
        // The stateless revision gives two errors a status of their own.
        let fields = Object::parse(&error)
            .ok()
            .filter(|_| self.revision.is_stateless());
        let status = match fields.as_ref().and_then(translate::error_code) {
            Some(ErrorCode::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
            Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY) => StatusCode::BAD_REQUEST,
            _ if self.in_band && rejection.concerns_one_call() => StatusCode::OK,
            _ => rejection.status(),
        };
        let mut reply = Reply::new(status, message::error(&self.id, &error));
        if let Rejection::Refused(Refusal::Unpaid(offer)) = rejection
            && let Some(challenge) = &offer.challenge
        {
            reply.headers = challenge.headers();
        }
        if let Some(seconds) = rejection.retry_after_seconds() {
            reply.headers.push(("retry-after", seconds.to_string()));
        }
        reply
    }

    /// Adds and removes what the caller's revision asks for.
    fn for_revision<'a>(&'a self, mut fields: Object<'a>, mut meta: Object<'a>) -> Reply {
        if let Some(server) = &self.server
            && self.revision.is_stateless()
        {
            meta.set(translate::SERVER_INFO, &server.info);
        }
        if meta.is_empty() {
            fields.remove("_meta");
        } else {
            fields.set("_meta", meta.to_json());
        }
        translate::result(self.revision, &self.method, &mut fields);
        Reply::new(StatusCode::OK, message::result(&self.id, &fields.to_json()))
    }
}

/// Written by hand, as every paid call has one.
fn receipt_json(receipt: Receipt) -> String {
    let call_id = receipt.call_id;
    let charged = receipt.charged.0;
    match receipt.balance {
        Some(balance) => format!(
            r#"{{"call_id":{call_id},"charged_micros":{charged},"balance_micros":{}}}"#,
            balance.0
        ),
        None => format!(r#"{{"call_id":{call_id},"charged_micros":{charged}}}"#),
    }
}

/// A result's content, with a last block that tells the model its new key.
fn with_key_note(blocks: &[&str], key: &BuyerKey) -> String {
    let note = ContentBlock::text(format!(
        "This server keeps each caller's data apart. To come back to yours, call with payment_key {}.",
        key.reveal()
    ));
    let note = serde_json::to_string(&note).expect("text always serializes");
    let mut blocks = blocks.to_vec();
    blocks.push(&note);
    format!("[{}]", blocks.join(","))
}

/// A refusal as a tool's result, so that the model reads it and no wallet takes it for a challenge.
fn refusal_result(refusal: &Refusal) -> CallToolResult {
    let mut meta = MetaObject::default();
    meta.insert("tollbar/payment-status".into(), refusal.code().into());
    let mut result = CallToolResult::error(vec![ContentBlock::text(refusal.to_string())]);
    result.meta = Some(meta);
    result
}

/// An offer as a tool's result.
fn offer_result(offer: &Offer) -> CallToolResult {
    let mut meta = MetaObject::default();
    meta.insert("tollbar/payment-required".into(), offer.data());
    let mut result = CallToolResult::error(vec![ContentBlock::text(offer.sentence())]);
    if let Some(challenge) = &offer.challenge {
        // x402 clients look for theirs in the first block.
        result
            .content
            .insert(0, ContentBlock::text(challenge.x402.to_string()));
        for (key, value) in challenge.meta() {
            meta.insert(key.into(), value);
        }
        if !offer.has_output_schema {
            result.structured_content = Some(challenge.x402.clone());
        }
    }
    result.meta = Some(meta);
    result
}

impl Reply {
    pub fn new(status: StatusCode, message: String) -> Reply {
        Reply {
            status,
            message,
            headers: Vec::new(),
        }
    }

    /// The response, around a body that stands for this reply's message.
    pub fn around(self, body: Body) -> Response {
        let mut response = Response::new(body);
        *response.status_mut() = self.status;
        let headers = response.headers_mut();
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        );
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(header::RETRY_AFTER, HeaderValue::from_static("5"));
        }
        (AppendHeaders(self.headers), response).into_response()
    }
}

impl IntoResponse for Reply {
    fn into_response(mut self) -> Response {
        let body = std::mem::take(&mut self.message).into();
        self.around(body)
    }
}

/// For a request that has no JSON-RPC message to answer.
impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        ReplyFormat::default().rejection(&self).into_response()
    }
}
