//! Two routes that say how the gateway is: `/health` for a supervisor, and a signed round trip for
//! the owner.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tollbar_money::Mode;
use tollbar_sale::ClientAddress;
use tollbar_tokens::{Signer, Token};

use crate::listener::Listener;

pub const HEALTH_PATH: &str = "/health";

/// Whether a path is served whatever its `Host`. A supervisor asks under whatever name the
/// container has, and the owner's signed question tries a new address before the listener takes it.
pub fn takes_any_host(listener: &Listener, path: &str) -> bool {
    let is_genuine = |token| listener.sales.signer.verify::<Question>(token).is_some();
    path == HEALTH_PATH || path.strip_prefix("/probe/").is_some_and(is_genuine)
}

#[derive(Serialize, Deserialize)]
struct Question([u8; 16]);

impl Token for Question {
    const PURPOSE: &'static str = "probe";
}

/// What the listener that was reached saw.
#[derive(Serialize, Deserialize)]
pub struct Echo {
    nonce: [u8; 16],
    pub is_public: bool,
    pub knows_address: bool,
    pub port: u16,
    /// The `Host` header, as it arrived.
    pub host: String,
}

impl Token for Echo {
    const PURPOSE: &'static str = "echo";
}

/// One round trip. Only a gateway with the same signing secret can answer it.
pub struct Probe<'a> {
    signer: &'a Signer,
    question: Question,
}

impl Probe<'_> {
    pub(crate) fn new(signer: &Signer) -> Probe<'_> {
        let question = Question(rand::random());
        Probe { signer, question }
    }

    pub fn path(&self) -> String {
        format!("/probe/{}", self.signer.sign(&self.question))
    }

    pub fn read(&self, answer: &str) -> Option<Echo> {
        self.signer
            .verify::<Echo>(answer)
            .filter(|echo| echo.nonce == self.question.0)
    }
}

pub async fn echo(
    State(listener): State<Arc<Listener>>,
    Path(token): Path<String>,
    headers: HeaderMap,
) -> Response {
    let Some(Question(nonce)) = listener.sales.signer.verify(&token) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let knows_address = listener.client_address(&headers) != ClientAddress::Unknown;
    let host = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default()
        .to_owned();
    let echo = Echo {
        nonce,
        is_public: listener.is_public(),
        knows_address,
        port: listener.port,
        host,
    };
    let echo = listener.sales.signer.sign(&echo);
    ([(header::CACHE_CONTROL, "no-store")], echo).into_response()
}

pub async fn health(State(listener): State<Arc<Listener>>) -> Response {
    let sales = &listener.sales;
    let is_failing = |mode| sales.ledger(mode).fault().is_some();
    let (status, word) = if sales.catalog().is_paused {
        (StatusCode::SERVICE_UNAVAILABLE, "paused")
    } else if Mode::ALL.into_iter().any(is_failing) {
        (StatusCode::SERVICE_UNAVAILABLE, "ledger_failing")
    } else {
        (StatusCode::OK, "ok")
    };
    (
        status,
        [(header::CACHE_CONTROL, "no-store")],
        Json(serde_json::json!({ "status": word })),
    )
        .into_response()
}
