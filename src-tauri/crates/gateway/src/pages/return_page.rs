//! Where a buyer lands after a checkout. Coming back proves nothing, so it shows what the books say of the
//! payment now, and shows a secret only to the payer's browser.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tollbar_ledger::{CheckoutId, PayerCredit, PaymentRecord, Payments};
use tollbar_money::{Micros, Mode};
use tollbar_tokens::Token;

use super::checkout::{Start, Ticket};
use super::cookies::Cookie;
use super::fields::{Fields, Segment};
use super::page::{self, Notice, Page};
use super::payer::{self, Payer, RecoveryCode};
use super::sign_in::SignIn;
use super::{payment_page, storefront, storefront_key};
use crate::listener::Listener;
use crate::snippets::Snippet;

/// How long the page reloads itself while it waits.
const WAIT_SECONDS: i64 = 60;

/// The cookie with which the first release marked the browser that began a checkout.
#[derive(PartialEq, Serialize, Deserialize)]
struct Began(CheckoutId);

impl Token for Began {
    const PURPOSE: &'static str = "began";
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Waiting,
    /// The checkout has ended without a payment.
    Failed,
    /// The payment differs from its checkout, and waits for the owner.
    Held,
    Credited,
    /// All of the payment has gone back, like the next.
    Refunded,
    Disputed,
}

impl Status {
    fn of(payment: Option<&PaymentRecord>, has_ended: bool) -> Status {
        let Some(payment) = payment else {
            return if has_ended {
                Status::Failed
            } else {
                Status::Waiting
            };
        };
        let is_all_back =
            payment.taken_back.is_positive() && payment.taken_back >= payment.collected;
        if is_all_back && payment.is_disputed {
            Status::Disputed
        } else if is_all_back {
            Status::Refunded
        } else if payment.credited.is_none() {
            Status::Held
        } else {
            Status::Credited
        }
    }
}

#[derive(Template)]
#[template(path = "return.html")]
struct ReturnPage {
    ticket: Ticket,
    status: Status,
    payment: Option<PaymentRecord>,
    is_reloading: bool,
    start_url: Option<String>,
    server_name: Option<String>,
    /// What the link's call costs.
    price: Option<Micros>,
    is_key_revoked: bool,
    is_blocked: bool,
    /// Whether this browser is signed in with the key, and has connected an app to it.
    is_connected: bool,
    sign_in_url: Option<String>,
    /// Whether a later link would offer this credit. Not so for a checkout that the first release began.
    is_remembered: bool,
    /// This and the rest are only for the payer. It is also `None` where credit cannot move.
    credit: Option<PayerCredit>,
    recovery_code: Option<String>,
    key: Option<String>,
    snippets: Vec<Snippet>,
}

#[derive(Serialize)]
struct ReturnData<'a> {
    status: Status,
    credited_micros: Option<Micros>,
    refunded_micros: Micros,
    key: Option<&'a str>,
    recovery_code: Option<&'a str>,
}

impl Page for ReturnPage {
    fn title(&self) -> String {
        "Your payment".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.ticket.mode)
    }

    fn server_name(&self) -> Option<&str> {
        self.server_name.as_deref()
    }
}

impl ReturnPage {
    async fn open(
        listener: &Listener,
        ticket: Ticket,
        request: &HeaderMap,
    ) -> Result<ReturnPage, Notice> {
        let Ticket {
            checkout,
            mode,
            key,
            ..
        } = ticket;
        let ledger = listener.sales.ledger(mode);
        let checkouts = &listener.sales.payments.checkouts;
        checkouts.poll_returned(mode, key, checkout).await;
        // In this order, because a payment is recorded before its checkout ends.
        let has_ended = checkouts.has_ended(mode, key, checkout, ticket.is_recorded);
        let payment = ledger.payments(Payments::For(checkout), 1).await?.pop();

        let server = ticket.server();
        let server = server.and_then(|id| listener.server_by_id(id, mode));
        let server_name = server.as_ref().map(|server| server.terms.name.clone());
        let price = ticket.link.as_ref().map(|link| {
            let item = server.as_ref().and_then(|server| server.item(&link.item));
            payment_page::present_price(listener, link, item)
        });
        let sign_in = SignIn::of_request(listener, request).await?;
        let is_signed_in = sign_in.is_some_and(|sign_in| sign_in.has(key));
        let sign_in_url = server_name.as_deref();
        let mut page = ReturnPage {
            status: Status::of(payment.as_ref(), has_ended),
            payment,
            is_reloading: false,
            start_url: ticket.start_url(listener),
            sign_in_url: sign_in_url.and_then(|name| listener.ingress.sign_in_url(name)),
            server_name,
            price,
            is_key_revoked: ledger.is_revoked(key),
            is_blocked: ledger.buyer_of(key).is_some_and(|buyer| buyer.is_blocked()),
            is_connected: is_signed_in && !ledger.connections(key).is_empty(),
            is_remembered: false,
            credit: None,
            recovery_code: None,
            key: None,
            snippets: Vec::new(),
            ticket,
        };
        let Some(payer) = payer_of(listener, &page.ticket, request) else {
            return Ok(page);
        };
        if payer::can_recover_from(listener, mode, key) {
            page.credit = Some(payer.credit(listener, Some(key)).await?);
            page.is_remembered = Payer::of_request(listener, request, mode) == Some(payer);
            page.recovery_code = Some(payer.recovery_code(listener));
        }
        if page.payment.is_some() && !page.is_key_revoked {
            page.key = storefront_key::of_ticket(listener, payer, &page.ticket);
        }
        if let (Some(server), Some(key)) = (&server, &page.key) {
            page.snippets = storefront::snippets(listener, server, key);
        }
        Ok(page)
    }

    fn credited(&self) -> Option<Micros> {
        self.payment.as_ref()?.credited
    }

    fn began_at_link(&self) -> bool {
        matches!(self.ticket.start, Start::Link)
    }

    fn began_at_storefront(&self) -> bool {
        matches!(self.ticket.start, Start::Storefront(_))
    }

    fn is_disputed(&self) -> bool {
        self.payment
            .as_ref()
            .is_some_and(|payment| payment.is_disputed)
    }

    /// All that the payer has left, where that is news.
    fn unspent_if_different(&self) -> Option<Micros> {
        let unspent = self.credit?.unspent;
        (unspent.is_positive() && Some(unspent) != self.credited()).then_some(unspent)
    }

    fn taken_back(&self) -> Micros {
        let payment = self.payment.as_ref();
        payment.map_or(Micros::ZERO, |payment| payment.taken_back)
    }

    /// What the payer has on the key. To anyone else, that is this payment.
    fn here(&self) -> Micros {
        let paid = self.credited().unwrap_or_default() - self.taken_back();
        self.credit.map_or(paid, |credit| credit.here)
    }

    /// What the link's call still needs. The key's own balance is not the payer's to know, so it is left out.
    fn shortfall(&self) -> Option<Micros> {
        Some(self.price? - self.here()).filter(|missing| missing.is_positive())
    }

    fn data(&self) -> ReturnData<'_> {
        let code = self.recovery_code.as_deref();
        ReturnData {
            status: self.status,
            credited_micros: self.credited(),
            refunded_micros: self.taken_back(),
            key: self.key.as_deref(),
            recovery_code: code.filter(|_| self.payment.is_some()),
        }
    }
}

/// The checkout's payer, if the request is theirs.
fn payer_of(listener: &Listener, ticket: &Ticket, request: &HeaderMap) -> Option<Payer> {
    let Ticket { mode, checkout, .. } = *ticket;
    if Cookie::at(listener, "/return").get(request) == Some(Began(checkout)) {
        return Some(RecoveryCode { mode, checkout }.payer());
    }
    Payer::of_request(listener, request, mode).filter(|payer| payer.id == checkout.payer())
}

/// The `Refresh` header of a page that waits. A browser adds no step to its history for a reload, nor for
/// a redirect within a second, so Back still works.
fn refresh(listener: &Listener, query: &Fields) -> Option<String> {
    let now_seconds = listener.now_seconds();
    let Some(since) = query.get("since").and_then(|text| text.parse::<i64>().ok()) else {
        return Some(format!("1; url=?since={now_seconds}"));
    };
    let is_recent = (now_seconds - WAIT_SECONDS..=now_seconds).contains(&since);
    is_recent.then(|| "3".into())
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Segment(token): Segment,
    request: Request,
) -> Response {
    page::shown(&listener, request, async |query: &Fields| {
        let ticket = Ticket::read(&listener, &token).ok_or_else(|| {
            let text = "Part of the address may be missing.";
            Notice::new(StatusCode::NOT_FOUND, "There is no such checkout", text)
        })?;
        let mut page = ReturnPage::open(&listener, ticket, &query.headers).await?;
        let refresh = refresh(&listener, query).filter(|_| page.status == Status::Waiting);
        page.is_reloading = refresh.is_some();
        let refresh = refresh.map(|value| [(header::REFRESH, value)]);
        let shown = page::either(&listener, &query.headers, &page, || page.data());
        Ok((refresh, shown).into_response())
    })
    .await
}
