//! What buyers' pages share: their layout, their headers, and the notice that stands in for a page.

use askama::Template;
use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Serialize;
use serde_json::json;
use tollbar_money::Mode;

use super::fields::Fields;
use crate::auth::header_text;
use crate::listener::Listener;
use crate::settings::Seller;

pub const ACCOUNT_PATH: &str = "/account";

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    // The link must not leak to a checkout; but under `no-referrer` our own form would send `Origin: null`.
    (header::REFERRER_POLICY, "same-origin"),
    // Without `no-transform`, Cloudflare swaps `mailto:` links for a script, which the policy blocks.
    (header::CACHE_CONTROL, "no-store, no-transform"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("x-robots-tag"), "noindex"),
];

/// A template for what goes between the seller's name and the footer.
pub trait Page: Template {
    fn title(&self) -> String;

    /// A page in test mode has a band that says so.
    fn mode(&self) -> Option<Mode> {
        None
    }

    /// The server that the page is about. It stands in for a seller who has given no name.
    fn server_name(&self) -> Option<&str> {
        None
    }
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    title: String,
    is_test: bool,
    seller: &'a Seller,
    seller_name: &'a str,
    content: String,
    /// Lets the one script run, which adds copy buttons. Only a page with something to copy has it.
    script_nonce: Option<String>,
}

pub fn html(listener: &Listener, status: StatusCode, page: &impl Page) -> Response {
    let Ok(content) = page.render() else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let has_text_to_copy = content.contains(r#"<pre class="copy"#);
    let script_nonce = has_text_to_copy.then(|| format!("{:032x}", rand::random::<u128>()));
    let policy = match &script_nonce {
        Some(nonce) => format!("{POLICY}; script-src 'nonce-{nonce}'"),
        None => POLICY.to_owned(),
    };
    let seller = listener.seller();
    let seller_name = seller.name.as_deref().or(page.server_name());
    let layout = Layout {
        title: page.title(),
        is_test: page.mode() == Some(Mode::Test),
        seller: &seller,
        seller_name: seller_name.unwrap_or(listener.ingress.host()),
        content,
        script_nonce,
    };
    let policy = [(header::CONTENT_SECURITY_POLICY, policy)];
    match layout.render() {
        Ok(text) => (status, HEADERS, policy, Html(text)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

pub fn json(status: StatusCode, value: impl Serialize) -> Response {
    let policy = [(header::CONTENT_SECURITY_POLICY, POLICY)];
    (status, HEADERS, policy, Json(value)).into_response()
}

/// The page, or its data as JSON for a caller that asks for that.
pub fn either<T: Serialize>(
    listener: &Listener,
    request: &HeaderMap,
    page: &impl Page,
    data: impl FnOnce() -> T,
) -> Response {
    if wants_json(request) {
        json(StatusCode::OK, data())
    } else {
        html(listener, StatusCode::OK, page)
    }
}

/// The answer to a form that has done its work: its data, or else the way to a page that shows the new state.
pub fn done(form: &Fields, page_url: &str, data: impl Serialize) -> Response {
    if wants_json(&form.headers) {
        json(StatusCode::OK, data)
    } else {
        Redirect::to(page_url).into_response()
    }
}

/// Answers with what `handle` makes of a request's query and headers.
pub async fn shown(
    listener: &Listener,
    request: Request,
    handle: impl AsyncFnOnce(&Fields) -> Result<Response, Notice>,
) -> Response {
    let query = Fields::of_query(request.into_parts().0);
    let outcome = handle(&query).await;
    outcome.unwrap_or_else(|notice| notice.respond(listener, &query.headers))
}

/// For a request that reached no page. A person gets a page all the same, and a program gets plain text.
pub fn refusal(
    listener: &Listener,
    request: &HeaderMap,
    status: StatusCode,
    text: &'static str,
) -> Response {
    if !wants_html(request) {
        return (status, text).into_response();
    }
    let title = status.canonical_reason().unwrap_or_default();
    html(listener, status, &Notice::new(status, title, text))
}

/// Reads what was posted, and answers with what `handle` makes of it.
pub async fn submitted(
    listener: &Listener,
    request: Request,
    handle: impl AsyncFnOnce(&Fields) -> Result<Response, Notice>,
) -> Response {
    let (head, body) = request.into_parts();
    let handling = async {
        check_origin(listener, &head.headers)?;
        handle(&Fields::read(listener, &head, body).await?).await
    };
    let outcome = handling.await;
    outcome.unwrap_or_else(|notice| notice.respond(listener, &head.headers))
}

/// The local listener admits pages from other local ports, whose forms would carry its cookies or set them.
fn check_origin(listener: &Listener, request: &HeaderMap) -> Result<(), Notice> {
    let Some(origin) = header_text(request, header::ORIGIN) else {
        return Ok(());
    };
    let is_own = match listener.is_public() {
        true => origin == listener.origin(),
        false => origin.strip_prefix("http://") == header_text(request, header::HOST),
    };
    is_own.then_some(()).ok_or_else(|| {
        let text = "It came from another site.";
        Notice::new(StatusCode::FORBIDDEN, "The form was not accepted", text)
    })
}

pub fn wants_html(request: &HeaderMap) -> bool {
    accepts(request, "text/html")
}

pub fn wants_json(request: &HeaderMap) -> bool {
    accepts(request, "application/json") && !wants_html(request)
}

fn accepts(request: &HeaderMap, media_type: &str) -> bool {
    header_text(request, header::ACCEPT).is_some_and(|accepted| accepted.contains(media_type))
}

/// Why a page cannot be shown, or a form was refused.
#[derive(Template)]
#[template(path = "notice.html")]
pub struct Notice {
    status: StatusCode,
    title: String,
    text: String,
    onward_label: &'static str,
    onward_url: String,
}

impl Page for Notice {
    fn title(&self) -> String {
        self.title.clone()
    }
}

impl Notice {
    pub fn new(status: StatusCode, title: impl ToString, text: impl ToString) -> Notice {
        Notice {
            status,
            title: title.to_string(),
            text: text.to_string(),
            onward_label: "Go to your account",
            onward_url: ACCOUNT_PATH.into(),
        }
    }

    /// Leads somewhere else than to the account.
    pub fn onward(self, label: &'static str, url: impl Into<String>) -> Notice {
        Notice {
            onward_label: label,
            onward_url: url.into(),
            ..self
        }
    }

    pub fn sentence(&self) -> String {
        format!("{}. {}", self.title, self.text)
    }

    pub fn respond(&self, listener: &Listener, request: &HeaderMap) -> Response {
        if wants_json(request) {
            json(self.status, json!({ "error": self.sentence() }))
        } else {
            html(listener, self.status, self)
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
