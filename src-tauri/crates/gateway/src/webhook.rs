//! A provider's event: verified on its raw bytes, committed, and only then acknowledged.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tollbar_money::Mode;
use tollbar_payments::WebhookRefusal;
use tollbar_rails::{Rail, Webhook};
use tracing::Instrument;

use crate::limits::body;
use crate::listener::Listener;
use crate::pages;

const MAX_WEBHOOK_BYTES: usize = 1 << 20;

pub async fn receive(
    State(listener): State<Arc<Listener>>,
    Path((mode, rail)): Path<(String, String)>,
    request: Request,
) -> Response {
    let mode = Mode::ALL.into_iter().find(|known| known.as_str() == mode);
    match mode.zip(mode.and_then(|mode| listener.rail(mode, &rail))) {
        Some((mode, rail)) => {
            let span = tracing::debug_span!("webhook", %mode, rail = rail.kind().name);
            record(&listener, mode, &rail, request)
                .instrument(span)
                .await
        }
        None if listener.sales.catalog().is_paused => {
            refuse(StatusCode::SERVICE_UNAVAILABLE, "Send it again later.")
        }
        None => refuse(StatusCode::NOT_FOUND, "There is no such rail."),
    }
}

async fn record(listener: &Listener, mode: Mode, rail: &Rail, request: Request) -> Response {
    let payments = &listener.sales.payments;
    let (head, body) = request.into_parts();
    let read = body::read(|| &listener.shared.webhook_memory, body, MAX_WEBHOOK_BYTES);
    let (body, _memory) = match read.await {
        Ok(read) => read,
        Err(error) => {
            payments
                .health
                .note_refused_webhook(mode, rail.kind(), &error);
            return refuse(error.status(), error);
        }
    };
    let header = |name: &str| Some(head.headers.get(name)?.to_str().ok()?.to_owned());
    let webhook = Webhook {
        header: &header,
        body: &body,
        now_seconds: listener.now_seconds(),
    };
    match payments
        .recorder
        .receive_webhook(mode, rail, &webhook)
        .await
    {
        Ok(recording) => {
            let outcome = recording.as_str();
            tracing::debug!(outcome, "accepted");
            pages::json(StatusCode::OK, json!({ "outcome": outcome }))
        }
        Err(WebhookRefusal::Unrecorded(error)) if error.is_retryable() => refuse(
            StatusCode::SERVICE_UNAVAILABLE,
            "The event could not be recorded. Send it again.",
        ),
        Err(refusal) => refuse(StatusCode::BAD_REQUEST, refusal),
    }
}

fn refuse(status: StatusCode, error: impl ToString) -> Response {
    // The text may quote the event, so only the status is logged.
    tracing::debug!(status = status.as_u16(), "webhook refused");
    pages::json(status, json!({ "error": error.to_string() }))
}
