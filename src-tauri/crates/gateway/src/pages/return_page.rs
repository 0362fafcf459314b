//! Where a buyer lands after a checkout. Coming back proves nothing, so it waits for the payment to be
//! on the books, and then shows a secret only to the browser that began the checkout.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde_json::json;
use tollbar_ledger::{PaymentRecord, Payments};
use tollbar_money::{Micros, Mode};

use super::account::RecoveryCode;
use super::checkout::{Began, Start, Ticket};
use super::cookies::Cookie;
use super::page::{self, Notice, Page};
use super::storefront;
use crate::listener::Listener;
use crate::settings::Seller;
use crate::snippets::Snippet;

/// The page reloads itself every two seconds, this many times.
const RELOADS: u32 = 30;

#[derive(Template)]
#[template(path = "return.html")]
struct ReturnPage {
    mode: Mode,
    seller: Arc<Seller>,
    start: Start,
    /// `None` until the payment is on the books.
    payment: Option<PaymentRecord>,
    next_reload: Option<u32>,
    key: Option<String>,
    /// The key that was paid for has been replaced or revoked since, so it is not shown.
    is_key_revoked: bool,
    snippets: Vec<Snippet>,
    recovery_code: Option<String>,
}

impl ReturnPage {
    fn credited(&self) -> Option<Micros> {
        self.payment.as_ref()?.credited
    }

    fn to_json(&self) -> serde_json::Value {
        let status = match &self.payment {
            None => "waiting",
            Some(PaymentRecord { credited: None, .. }) => "held",
            Some(_) => "credited",
        };
        json!({
            "status": status,
            "credited_micros": self.credited(),
            "key": self.key,
            "recovery_code": self.recovery_code,
        })
    }
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Path(ticket): Path<String>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let shown = async {
        let unknown = || {
            Notice::new(
                StatusCode::NOT_FOUND,
                "There is no such checkout",
                "Part of the address may be missing.",
            )
        };
        let Ticket {
            checkout,
            mode,
            key,
            start,
        } = listener.sales.signer.verify(&ticket).ok_or_else(unknown)?;
        listener
            .sales
            .payments
            .checkouts
            .poll_returned(mode, key, checkout)
            .await;
        let payment = listener
            .sales
            .ledger(mode)
            .payments(Payments::For(checkout), 1)
            .await?
            .pop();

        let reloads = query
            .as_deref()
            .and_then(|query| query.strip_prefix("n=")?.parse().ok())
            .unwrap_or(0u32);
        let next_reload = (payment.is_none() && reloads < RELOADS).then(|| reloads + 1);
        let is_own = payment.is_some()
            && Cookie::at(&listener, "/return").get(&headers) == Some(Began(checkout));
        let mut page = ReturnPage {
            mode,
            seller: listener.seller(),
            start,
            payment,
            next_reload,
            key: None,
            is_key_revoked: listener
                .sales
                .ledger(mode)
                .key(key)
                .is_some_and(|key| key.revoked),
            snippets: Vec::new(),
            recovery_code: None,
        };
        match start {
            Start::Link
                if is_own
                    && listener
                        .sales
                        .ledger(mode)
                        .key(key)
                        .is_some_and(|key| key.origin != tollbar_ledger::Origin::Owner) =>
            {
                page.recovery_code =
                    Some(listener.sales.signer.sign(&RecoveryCode { mode, checkout }))
            }
            Start::Storefront(server) if is_own && !page.is_key_revoked => {
                let key = storefront::key_for(&listener, mode, checkout)
                    .reveal()
                    .to_owned();
                page.snippets = listener
                    .server_by_id(server, mode)
                    .map(|server| storefront::snippets(&listener, &server, &key))
                    .unwrap_or_default();
                page.key = Some(key);
            }
            _ => {}
        }
        Ok::<_, Notice>(page::either(&listener, &headers, &page, || page.to_json()))
    };
    shown
        .await
        .unwrap_or_else(|notice| notice.respond(&listener, &headers))
}

impl Page for ReturnPage {
    fn title(&self) -> String {
        "Your payment".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }
}
