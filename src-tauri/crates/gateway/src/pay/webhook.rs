//! A provider's event: verified on its raw bytes, committed, and only then acknowledged.
//!
//! Nothing here depends on the server or the link, which may both be gone by now.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use tollbar_ledger::{Count, Payment, Recorded, Refund};
use tollbar_money::Mode;
use tollbar_rails::{Event, Rail, Signature, WebhookError};

use super::link::Reference;
use super::page;
use crate::PaymentStep;
use crate::body::{self, BodyError};
use crate::seal::Sealed;
use crate::site::Site;

const MAX_WEBHOOK_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
enum Rejection {
    #[error("There is no such rail.")]
    NoSuchRail,
    #[error(transparent)]
    Body(#[from] BodyError),
    #[error(transparent)]
    Event(#[from] WebhookError),
    #[error("The reference was changed, or was not issued for this mode and rail.")]
    Reference,
    #[error("The refund is not in the currency of its payment, so no credit was taken back.")]
    RefundCurrency,
    #[error("The event could not be recorded. Send it again.")]
    Ledger(#[from] tollbar_ledger::Error),
}

pub async fn webhook(
    State(site): State<Arc<Site>>,
    Path((mode, rail)): Path<(String, String)>,
    request: Request,
) -> Response {
    match receive(&site, &mode, &rail, request).await {
        Ok(outcome) => page::json(StatusCode::OK, json!({ "outcome": outcome })),
        Err(rejection) => {
            let status = match &rejection {
                Rejection::NoSuchRail => StatusCode::NOT_FOUND,
                Rejection::Body(error) => error.status(),
                Rejection::Event(_) | Rejection::Reference | Rejection::RefundCurrency => StatusCode::BAD_REQUEST,
                Rejection::Ledger(_) => StatusCode::SERVICE_UNAVAILABLE,
            };
            // Strangers can cause the other rejections, and must not be able to fill the log.
            if matches!(
                rejection,
                Rejection::Reference | Rejection::RefundCurrency | Rejection::Event(WebhookError::Malformed(_))
            ) {
                tracing::warn!("A signed webhook to {mode}/{rail} was refused. {rejection}");
            }
            page::json(status, json!({ "error": rejection.to_string() }))
        }
    }
}

async fn receive(site: &Site, mode: &str, rail: &str, request: Request) -> Result<&'static str, Rejection> {
    let (head, body) = request.into_parts();
    let (body, _room) = body::read(|| site.gateway.rooms.webhooks.clone(), body, MAX_WEBHOOK_BYTES).await?;
    let mode = Mode::ALL.into_iter().find(|known| known.as_str() == mode).ok_or(Rejection::NoSuchRail)?;
    let rail = site.rail(mode, rail).ok_or(Rejection::NoSuchRail)?;
    let signature = Signature::from_headers(|name| head.headers.get(name)?.to_str().ok())?;
    match rail.read(&signature, site.gateway.now_seconds(), &body)? {
        Some(event) => record(site, mode, &rail, event).await,
        None => Ok("ignored"),
    }
}

async fn record(site: &Site, mode: Mode, rail: &Rail, event: Event) -> Result<&'static str, Rejection> {
    let (gateway, ledger) = (&site.gateway, site.gateway.ledger(mode));
    match event {
        Event::Paid { payment_id, reference, amount_micros: collected, currency } => {
            // The same provider account may sell other things.
            let Some(reference) = reference.filter(|token| token.starts_with(Reference::PREFIX)) else {
                return Ok("ignored");
            };
            let fits = |reference: &Reference| reference.mode == mode && reference.rail == rail.name;
            let Reference { key, amount: expected, server, item, .. } =
                gateway.seal.open(&reference).filter(fits).ok_or(Rejection::Reference)?;
            let payment =
                Payment { rail: rail.name.into(), provider_id: payment_id, key, expected, collected, currency };
            match ledger.record_payment(payment).await? {
                Recorded::Duplicate => Ok("duplicate"),
                Recorded::Held => {
                    tracing::warn!(
                        "A {mode} payment differs from its checkout and is held. See `tollbar payment list`."
                    );
                    gateway.witness.payment_moved(mode, key, PaymentStep::Held);
                    Ok("held")
                }
                Recorded::Credited => {
                    if let Some(ware) = site.server_by_id(server, mode).as_ref().and_then(|server| server.ware(&item)) {
                        ledger.count(&ware.product, Count::Payment);
                    }
                    gateway.witness.payment_moved(mode, key, PaymentStep::Credited { amount: collected });
                    Ok("credited")
                }
            }
        }
        Event::Refunded {
            payment_id: payment_provider_id,
            refund_id: provider_id,
            amount_micros: amount,
            currency,
        } => {
            let refund = Refund { rail: rail.name.into(), payment_provider_id, provider_id, amount, currency };
            if !ledger.record_refund(refund).await? {
                return Err(Rejection::RefundCurrency);
            }
            gateway.witness.refund_recorded();
            Ok("recorded")
        }
    }
}
