//! What buyers' pages share: their headers, and the notice that stands in for a page.

use askama::Template;
use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;

const HEADERS: [(header::HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"),
    // The link must not leak to a checkout; but under `no-referrer` our own form would send `Origin: null`.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::HeaderName::from_static("x-robots-tag"), "noindex"),
];

pub fn html(status: StatusCode, page: &impl Template) -> Response {
    match page.render() {
        Ok(text) => (status, HEADERS, Html(text)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

pub fn json(status: StatusCode, value: serde_json::Value) -> Response {
    (status, HEADERS, Json(value)).into_response()
}

pub fn wants_json(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    accepted.contains("application/json") && !accepted.contains("text/html")
}

#[derive(Template)]
#[template(path = "notice.html")]
pub struct Notice {
    pub status: StatusCode,
    pub title: &'static str,
    pub text: String,
}

impl Notice {
    pub fn new(status: StatusCode, title: &'static str, text: impl ToString) -> Notice {
        Notice { status, title, text: text.to_string() }
    }

    pub fn respond(&self, request: &HeaderMap) -> Response {
        match (wants_json(request), self.status.is_success()) {
            (false, _) => html(self.status, self),
            (true, true) => json(self.status, json!({ "message": format!("{}. {}", self.title, self.text) })),
            (true, false) => json(self.status, json!({ "error": format!("{}. {}", self.title, self.text) })),
        }
    }
}
