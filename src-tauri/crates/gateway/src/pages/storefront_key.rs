//! The key that a storefront sells. It is shown before the payment, since the way back may be gone by
//! then: the seller's address can change.
//!
//! It is worked out rather than stored. A person gets the same key until they have paid for it, so the one
//! that they saved gets the credit however often they start again. A program gets one for each checkout.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tollbar_ledger::{CheckoutId, Payments};
use tollbar_money::Mode;
use tollbar_tokens::{BuyerKey, Token};

use super::checkout::{Departure, Start, Ticket};
use super::fields::{Fields, Segment};
use super::page::{self, Notice, Page};
use super::payer::Payer;
use crate::listener::Listener;

/// In the address of the page that shows the key. Only the payer's browser can work the key out from it.
#[derive(Serialize, Deserialize)]
struct Purchase {
    ticket: Ticket,
    checkout_url: String,
}

impl Token for Purchase {
    const PURPOSE: &'static str = "purchase";
}

#[derive(Template)]
#[template(path = "save_key.html")]
struct SaveKey<'a> {
    mode: Mode,
    key: &'a str,
    checkout_url: &'a str,
    /// Set once the checkout has been paid or has ended.
    return_path: Option<String>,
}

impl Page for SaveKey<'_> {
    fn title(&self) -> String {
        "Save your key".into()
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.mode)
    }
}

/// The key to sell at a new checkout.
pub fn for_form(
    listener: &Listener,
    payer: Payer,
    checkout: CheckoutId,
    form: &Fields,
) -> BuyerKey {
    if !page::wants_html(&form.headers) {
        return of_checkout(listener, payer.mode, checkout);
    }
    let mut keys = keys_of(listener, payer);
    keys.pop().expect("a payer always has a next key")
}

/// The key that a ticket's checkout was for, if a storefront sold it.
pub fn of_ticket(listener: &Listener, payer: Payer, ticket: &Ticket) -> Option<String> {
    if !matches!(ticket.start, Start::Storefront(_)) {
        return None;
    }
    let mut keys = keys_of(listener, payer);
    keys.push(of_checkout(listener, ticket.mode, ticket.checkout));
    let key = keys.iter().find(|key| key.hash() == ticket.key)?;
    Some(key.reveal().to_owned())
}

fn of_checkout(listener: &Listener, mode: Mode, checkout: CheckoutId) -> BuyerKey {
    let signer = &listener.sales.signer;
    BuyerKey::new(signer, mode, signer.derive("storefront key", &checkout.0))
}

/// Those that the payer has paid for, and then the next.
fn keys_of(listener: &Listener, payer: Payer) -> Vec<BuyerKey> {
    let signer = &listener.sales.signer;
    let ledger = listener.sales.ledger(payer.mode);
    let mut keys = Vec::new();
    loop {
        let number = keys.len() as u64;
        let seed = [&payer.id.0[..], &number.to_be_bytes()].concat();
        let key = BuyerKey::new(signer, payer.mode, signer.derive("payer's key", &seed));
        let is_next = ledger.key(key.hash()).is_none();
        keys.push(key);
        if is_next {
            return keys;
        }
    }
}

/// The answer to the storefront's form: the key, and the way on to its checkout.
pub fn hand_over(
    listener: &Listener,
    form: &Fields,
    key: &BuyerKey,
    departure: Departure,
) -> Response {
    let Departure {
        cookie,
        url,
        ticket,
    } = departure;
    let checkout_url = url.to_string();
    if !page::wants_html(&form.headers) {
        let data = json!({ "key": key.reveal(), "checkout_url": checkout_url });
        let body = page::json(StatusCode::SEE_OTHER, data);
        return (cookie, [(header::LOCATION, checkout_url)], body).into_response();
    }
    let keeps_cookies = Payer::of_request(listener, &form.headers, ticket.mode).is_some();
    if form.is_navigation() && keeps_cookies {
        let token = listener.sales.signer.sign(&Purchase {
            ticket,
            checkout_url,
        });
        return (cookie, Redirect::to(&format!("/key/{token}"))).into_response();
    }
    let page = SaveKey {
        mode: ticket.mode,
        key: key.reveal(),
        checkout_url: &checkout_url,
        return_path: None,
    };
    (cookie, page::html(listener, StatusCode::OK, &page)).into_response()
}

pub async fn show(
    State(listener): State<Arc<Listener>>,
    Segment(token): Segment,
    request: Request,
) -> Response {
    page::shown(&listener, request, async |query: &Fields| {
        let refused = || {
            let text = "A key is shown only in the browser where its checkout began.";
            Notice::new(StatusCode::NOT_FOUND, "There is no key to show", text)
        };
        let purchase: Purchase = listener.sales.signer.verify(&token).ok_or_else(refused)?;
        let ticket = &purchase.ticket;
        let Ticket { mode, checkout, .. } = *ticket;
        let payer = Payer::of_request(&listener, &query.headers, mode);
        let payer = payer.filter(|payer| payer.id == checkout.payer());
        let key = payer.and_then(|payer| of_ticket(&listener, payer, ticket));
        let key = key.ok_or_else(refused)?;

        let ledger = listener.sales.ledger(mode);
        let return_path = ticket.return_path(&listener);
        if ledger.is_revoked(ticket.key) {
            return Ok(Redirect::to(&return_path).into_response());
        }
        let checkouts = &listener.sales.payments.checkouts;
        let is_over = checkouts.has_ended(mode, ticket.key, checkout, ticket.is_recorded)
            || !ledger
                .payments(Payments::For(checkout), 1)
                .await?
                .is_empty();
        let page = SaveKey {
            mode,
            key: &key,
            checkout_url: &purchase.checkout_url,
            return_path: is_over.then_some(return_path),
        };
        Ok(page::html(&listener, StatusCode::OK, &page))
    })
    .await
}
