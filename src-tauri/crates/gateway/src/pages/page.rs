//! What buyers' pages share: their headers, and the notice that stands in for a page.

use askama::Template;
use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::fields::Fields;
use crate::listener::Listener;

const HEADERS: [(header::HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    ),
    // The link must not leak to a checkout; but under `no-referrer` our own form would send `Origin: null`.
    (header::REFERRER_POLICY, "same-origin"),
    // Without `no-transform`, Cloudflare swaps `mailto:` links for a script, which the policy above blocks.
    (header::CACHE_CONTROL, "no-store, no-transform"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::HeaderName::from_static("x-robots-tag"), "noindex"),
];

pub fn html(status: StatusCode, page: &impl Template) -> Response {
    match page.render() {
        Ok(text) => (status, HEADERS, Html(text)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

pub fn json(status: StatusCode, value: Value) -> Response {
    (status, HEADERS, Json(value)).into_response()
}

/// The page, or the same as JSON for a caller that asks for that.
pub fn either(
    request: &HeaderMap,
    page: &impl Template,
    value: impl FnOnce() -> Value,
) -> Response {
    if wants_json(request) {
        json(StatusCode::OK, value())
    } else {
        html(StatusCode::OK, page)
    }
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// Reads what was posted, and answers with what `handle` makes of it.
pub async fn submitted(
    listener: &Listener,
    request: Request,
    handle: impl AsyncFnOnce(&Fields) -> Result<Response, Notice>,
) -> Response {
    match Fields::read(listener, request).await {
        Ok(fields) => handle(&fields)
            .await
            .unwrap_or_else(|notice| notice.respond(&fields.headers)),
        Err(refused) => *refused,
    }
}

pub fn wants_json(headers: &HeaderMap) -> bool {
    let accepted = headers
        .get(header::ACCEPT)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    accepted.contains("application/json") && !accepted.contains("text/html")
}

#[derive(Template)]
#[template(path = "notice.html")]
pub struct Notice {
    pub status: StatusCode,
    pub title: String,
    pub text: String,
}

impl Notice {
    pub fn new(status: StatusCode, title: impl ToString, text: impl ToString) -> Notice {
        Notice {
            status,
            title: title.to_string(),
            text: text.to_string(),
        }
    }

    pub fn sentence(&self) -> String {
        format!("{}. {}", self.title, self.text)
    }

    pub fn respond(&self, request: &HeaderMap) -> Response {
        if wants_json(request) {
            json(self.status, json!({ "error": self.sentence() }))
        } else {
            html(self.status, self)
        }
    }
}

impl From<tollbar_ledger::Error> for Notice {
    fn from(_: tollbar_ledger::Error) -> Notice {
        Notice::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "The seller's books cannot be reached",
            "Nothing was changed. Try again in a little while.",
        )
    }
}
