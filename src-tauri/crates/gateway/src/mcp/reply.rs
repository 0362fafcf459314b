//! Puts a result or a refusal into the form that its caller can take.

use std::sync::Arc;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::{Value, json};
use tollbar_ledger::Receipt;
use tollbar_mcp::{ErrorCode, Object, Revision, json, message, translate};
use tollbar_rails::wallet::{Challenge, Proof};
use tollbar_tokens::BuyerKey;

use super::Visit;
use crate::Server;
use crate::sale::{KEY_REFUSED, Offer, PAYMENT_KEY_META, PAYMENT_META, Refusal};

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
    /// For wallets that work at the HTTP level. They are lost if the reply has to go on a stream.
    headers: Vec<(&'static str, String)>,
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

    /// A server's result. Only Tollbar speaks of payment, and only Tollbar is the buyer's peer,
    /// so the server's words there go. `new_key` is one that the caller needs in order to come back.
    pub fn relayed(
        &self,
        result: &str,
        receipt: Option<Receipt>,
        proof: Option<Proof>,
        new_key: Option<&BuyerKey>,
    ) -> Reply {
        let parsed = Object::parse(result).unwrap_or_default();
        let (mut fields, mut meta) = (parsed.clone(), parsed.object("_meta").unwrap_or_default());
        meta.retain(|key| {
            !PAYMENT_META.iter().any(|prefix| key.starts_with(prefix))
                && key != translate::SERVER_INFO
        });
        if let Some(Receipt {
            call_id,
            charged,
            balance,
            ..
        }) = receipt
        {
            let balance = balance
                .map(|balance| format!(r#","balance_micros":{}"#, balance.0))
                .unwrap_or_default();
            meta.set(
                "tollbar/receipt",
                format!(
                    r#"{{"call_id":{call_id},"charged_micros":{}{balance}}}"#,
                    charged.0
                ),
            );
        }
        proof
            .iter()
            .flat_map(Proof::meta)
            .for_each(|(key, value)| meta.set(key, value));
        if let Some(key) = new_key.map(BuyerKey::reveal) {
            meta.set(PAYMENT_KEY_META, json::quote(key));
            let text = format!(
                "This server keeps each caller's data apart. To come back to yours, call with payment_key {key}."
            );
            let note = text_block(&text).to_string();
            if let Some(blocks) = parsed.get("content").and_then(json::elements) {
                fields.set(
                    "content",
                    format!("[{}]", [blocks, vec![&note]].concat().join(",")),
                );
            }
        }
        Reply {
            headers: proof.as_ref().map(Proof::headers).unwrap_or_default(),
            ..self.dressed(fields, meta)
        }
    }

    fn dressed<'a>(&'a self, mut fields: Object<'a>, mut meta: Object<'a>) -> Reply {
        if let Some(server) = self
            .server
            .as_ref()
            .filter(|_| self.revision.is_stateless())
        {
            meta.set(translate::SERVER_INFO, &server.info);
        }
        match meta.is_empty() {
            true => drop(fields.remove("_meta")),
            false => fields.set("_meta", meta.to_json()),
        }
        translate::result(self.revision, &self.method, &mut fields);
        Reply::new(StatusCode::OK, message::result(&self.id, &fields.to_json()))
    }

    /// A refusal as a tool's result, so that the model reads it and no wallet takes it for a challenge.
    fn for_the_model(&self, refusal: &Refusal, status: &str) -> Reply {
        let content = [text_block(&refusal.to_string())];
        let meta = json!({ "tollbar/payment-status": status });
        self.result(&json!({ "isError": true, "content": content, "_meta": meta }).to_string())
    }

    pub fn refusal(&self, refusal: &Refusal) -> Reply {
        match refusal {
            Refusal::ToolFailed(result) => self.relayed(result, None, None, None),
            Refusal::Unpaid(offer) if self.in_band && self.method == "tools/call" => {
                self.result(&as_result(offer).to_string())
            }
            Refusal::Wallet(declined) if self.in_band && self.method == "tools/call" => {
                self.for_the_model(refusal, declined.code())
            }
            Refusal::TypedKey(_) | Refusal::SessionKeyRevoked if self.method == "tools/call" => {
                self.for_the_model(refusal, KEY_REFUSED)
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
                let challenge = if let Refusal::Unpaid(offer) = refusal {
                    offer.challenge.as_ref()
                } else {
                    None
                };
                let mut headers = challenge.map(Challenge::headers).unwrap_or_default();
                headers.extend(
                    refusal
                        .retry_after_seconds()
                        .map(|seconds| ("retry-after", seconds.to_string())),
                );
                Reply {
                    headers,
                    ..Reply::new(status, message::error(&self.id, &error))
                }
            }
        }
    }
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// An offer as a tool's result. x402 clients look for theirs in the first block.
fn as_result(offer: &Offer) -> Value {
    let x402 = offer
        .challenge
        .iter()
        .map(|challenge| text_block(&challenge.x402.to_string()));
    let content: Vec<Value> = x402.chain([text_block(&offer.sentence())]).collect();
    let mut result = json!({ "isError": true, "content": content, "_meta": { "tollbar/payment-required": offer.data() } });
    if let Some(challenge) = &offer.challenge {
        challenge
            .meta()
            .into_iter()
            .for_each(|(key, value)| result["_meta"][key] = value);
        if !offer.has_output_schema {
            result["structuredContent"] = challenge.x402.clone();
        }
    }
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
    pub fn around(self, body: axum::body::Body) -> Response {
        let status = self.status;
        let mut response = Response::new(body);
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        );
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        match status {
            StatusCode::UNAUTHORIZED => {
                headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            StatusCode::SERVICE_UNAVAILABLE => {
                headers.insert(header::RETRY_AFTER, HeaderValue::from_static("5"))
            }
            _ => None,
        };
        (AppendHeaders(self.headers), response).into_response()
    }
}

impl IntoResponse for Reply {
    fn into_response(mut self) -> Response {
        let body = std::mem::take(&mut self.message).into();
        self.around(body)
    }
}
