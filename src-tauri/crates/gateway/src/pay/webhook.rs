//! A provider's event: verified on its raw bytes, committed, and only then acknowledged.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tollbar_money::Mode;
use tollbar_payments::WebhookRefusal;
use tollbar_rails::{Rail, Webhook};

use super::page;
use crate::body;
use crate::site::Site;

const MAX_WEBHOOK_BYTES: usize = 1 << 20;

pub async fn receive(
    State(site): State<Arc<Site>>,
    Path((mode, rail)): Path<(String, String)>,
    request: Request,
) -> Response {
    let mode = Mode::ALL.into_iter().find(|known| known.as_str() == mode);
    match mode.zip(mode.and_then(|mode| site.rail(mode, &rail))) {
        Some((mode, rail)) => record(&site, mode, &rail, request).await,
        None if site.gateway.shop.load().is_paused => {
            refuse(StatusCode::SERVICE_UNAVAILABLE, "Send it again later.")
        }
        None => refuse(StatusCode::NOT_FOUND, "There is no such rail."),
    }
}

async fn record(site: &Site, mode: Mode, rail: &Rail, request: Request) -> Response {
    let payments = &site.gateway.payments;
    let (head, body) = request.into_parts();
    let read = body::read(
        || site.gateway.rooms.webhooks.clone(),
        body,
        MAX_WEBHOOK_BYTES,
    );
    let (body, _room) = match read.await {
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
        now_seconds: site.gateway.now_seconds(),
    };
    match payments
        .recorder
        .receive_webhook(mode, rail, &webhook)
        .await
    {
        Ok(recording) => page::json(StatusCode::OK, json!({ "outcome": recording.as_str() })),
        Err(WebhookRefusal::Unrecorded(error)) if error.is_retryable() => refuse(
            StatusCode::SERVICE_UNAVAILABLE,
            "The event could not be recorded. Send it again.",
        ),
        Err(refusal) => refuse(StatusCode::BAD_REQUEST, refusal),
    }
}

fn refuse(status: StatusCode, error: impl ToString) -> Response {
    page::json(status, json!({ "error": error.to_string() }))
}
