//! A provider's event: verified on its raw bytes, committed, and only then acknowledged.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tollbar_money::Mode;
use tollbar_rails::{LearntBy, Rail, WebhookError};

use super::page;
use crate::body::{self, BodyError};
use crate::providers::RecordError;
use crate::site::Site;

const MAX_WEBHOOK_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
enum Rejection {
    #[error(transparent)]
    Body(#[from] BodyError),
    #[error(transparent)]
    Event(#[from] WebhookError),
    #[error(transparent)]
    Record(#[from] RecordError),
}

pub async fn receive(
    State(site): State<Arc<Site>>,
    Path((mode, rail)): Path<(String, String)>,
    request: Request,
) -> Response {
    let mode = Mode::ALL.into_iter().find(|known| known.as_str() == mode);
    let Some((mode, rail)) = mode.and_then(|mode| Some((mode, site.rail(mode, &rail)?))) else {
        return match site.gateway.shop.load().is_paused {
            true => page::json(
                StatusCode::SERVICE_UNAVAILABLE,
                json!({ "error": "Send it again later." }),
            ),
            false => page::json(
                StatusCode::NOT_FOUND,
                json!({ "error": "There is no such rail." }),
            ),
        };
    };
    let outcome = take(&site, mode, &rail, request).await;
    site.gateway.witness.webhook_received(
        mode,
        rail.name(),
        outcome.as_ref().copied().map_err(ToString::to_string),
    );
    let (status, error) = match outcome {
        Ok(outcome) => return page::json(StatusCode::OK, json!({ "outcome": outcome })),
        Err(Rejection::Record(error)) if error.is_passing() => (
            StatusCode::SERVICE_UNAVAILABLE,
            "The event could not be recorded. Send it again.".into(),
        ),
        Err(Rejection::Body(error)) => (error.status(), error.to_string()),
        Err(rejection) => (StatusCode::BAD_REQUEST, rejection.to_string()),
    };
    page::json(status, json!({ "error": error }))
}

async fn take(
    site: &Site,
    mode: Mode,
    rail: &Rail,
    request: Request,
) -> Result<&'static str, Rejection> {
    let (head, body) = request.into_parts();
    let (body, _room) = body::read(
        || site.gateway.rooms.webhooks.clone(),
        body,
        MAX_WEBHOOK_BYTES,
    )
    .await?;
    let Some(event) = rail.read(
        |name| head.headers.get(name)?.to_str().ok(),
        site.gateway.now_seconds(),
        &body,
    )?
    else {
        return Ok("ignored");
    };
    // Only what was signed is logged, so that strangers cannot fill the log.
    let recorded = site
        .gateway
        .record(mode, rail, event, LearntBy::Webhook)
        .await;
    Ok(recorded.inspect_err(|error| {
        tracing::warn!(
            "A signed webhook to {mode}/{} was refused. {error}",
            rail.name()
        )
    })?)
}
