//! Puts a result or a refusal into the form that its caller can take.

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tollbar_mcp::message;

use super::visit::{REVISION_HEADER, SESSION_HEADER};
use crate::sale::Refusal;

#[derive(Clone)]
pub struct Form {
    /// The caller's own id, raw.
    pub id: String,
    pub accepts_stream: bool,
    /// An MCP client gets a call's refusal with status 200: the Python 1.x SDK ends its session on
    /// any other, and wallets that work at the MCP level never see the body.
    in_band: bool,
}

pub struct Reply {
    pub status: StatusCode,
    pub message: String,
}

impl Form {
    pub fn of(head: &Parts) -> Form {
        let is_mcp_client = head.headers.contains_key(SESSION_HEADER) || head.headers.contains_key(REVISION_HEADER);
        let wants_402 = head.uri.path().split('/').nth(3) == Some("402");
        let mut accepted = head.headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
        let accepts_stream = accepted.any(|types| types.contains("text/event-stream"));
        Form { id: "null".into(), accepts_stream, in_band: is_mcp_client && !wants_402 }
    }

    pub fn result(&self, result: &str) -> Reply {
        Reply { status: StatusCode::OK, message: message::result(&self.id, result) }
    }

    pub fn refusal(&self, refusal: &Refusal) -> Reply {
        match refusal {
            Refusal::ToolFailed(result) => self.result(result),
            // No `structuredContent`: clients check it against the tool's output schema even on errors.
            Refusal::Unpaid(offer) if self.in_band => self.result(
                &json!({
                    "isError": true,
                    "content": [{ "type": "text", "text": offer.sentence() }],
                    "_meta": { "tollbar/payment-required": offer.data() },
                })
                .to_string(),
            ),
            _ => {
                let status =
                    if self.in_band && refusal.concerns_one_call() { StatusCode::OK } else { refusal.status() };
                Reply { status, message: message::error(&self.id, &refusal.error_object()) }
            }
        }
    }
}

impl Reply {
    /// The response around a body that holds this reply's message.
    pub fn response(status: StatusCode, body: axum::body::Body) -> Response {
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
    fn into_response(self) -> Response {
        Reply::response(self.status, self.message.into())
    }
}
