//! The step from a filled-in form to a provider, and the ticket that brings the buyer back.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use tollbar_ledger::{CheckoutId, KeyHash, ServerId};
use tollbar_money::Mode;
use tollbar_payments::{NewCheckout, NotOpened};
use tollbar_rails::Kind;
use tollbar_tokens::{Link, Token};
use url::Url;

use super::cookies::SetCookie;
use super::credit_form::Choice;
use super::page::{ACCOUNT_PATH, Notice};
use super::payer::Payer;
use crate::listener::Listener;

/// A ticket holds its link, and a provider may refuse a very long URL.
const MAX_ITEM_NAME_BYTES: usize = 400;

/// Where a checkout began, which decides what its buyer is told afterwards.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Start {
    Link,
    Storefront(ServerId),
    Account,
}

/// In the address that a buyer returns to. The provider sees it, so it proves nothing. Buyers keep that
/// address, so the layout must not change.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub checkout: CheckoutId,
    pub mode: Mode,
    pub key: KeyHash,
    pub start: Start,
    /// That of the 402 which led here.
    pub link: Option<Link>,
    /// Whether the checkout is on record for as long as it is open.
    pub is_recorded: bool,
}

impl Token for Ticket {
    const PURPOSE: &'static str = "ticket 2";
}

/// A ticket of the first release.
#[derive(Serialize, Deserialize)]
struct FirstTicket {
    checkout: CheckoutId,
    mode: Mode,
    key: KeyHash,
    start: Start,
}

impl Token for FirstTicket {
    const PURPOSE: &'static str = "ticket";
}

impl Ticket {
    pub fn read(listener: &Listener, token: &str) -> Option<Ticket> {
        let signer = &listener.sales.signer;
        signer.verify(token).or_else(|| {
            let first: FirstTicket = signer.verify(token)?;
            Some(Ticket {
                checkout: first.checkout,
                mode: first.mode,
                key: first.key,
                start: first.start,
                link: None,
                is_recorded: false,
            })
        })
    }

    pub fn return_path(&self, listener: &Listener) -> String {
        format!("/return/{}", listener.sales.signer.sign(self))
    }

    /// The page where the checkout began, if it is known and still there.
    pub fn start_url(&self, listener: &Listener) -> Option<String> {
        let origin = listener.origin();
        match self.start {
            Start::Link => Some(self.link.as_ref()?.url(&listener.sales.signer, origin)),
            Start::Storefront(id) => {
                let server = listener.server_by_id(id, self.mode)?;
                Some(format!("{origin}/s/{}", server.terms.name))
            }
            Start::Account => Some(format!("{origin}{}", account_path(self.key))),
        }
    }

    /// The server that the credit was bought for.
    pub fn server(&self) -> Option<ServerId> {
        match self.start {
            Start::Link => self.link.as_ref().map(|link| link.server),
            Start::Storefront(id) => Some(id),
            Start::Account => None,
        }
    }
}

/// The account page of one of the keys that a browser is signed in with.
pub fn account_path(key: KeyHash) -> String {
    format!("{ACCOUNT_PATH}?account={}", key.key_id())
}

/// A checkout that is about to be opened.
pub struct Order {
    pub checkout: CheckoutId,
    pub payer: Payer,
    /// The key that gets the credit.
    pub key: KeyHash,
    pub choice: Choice,
    pub start: Start,
    pub link: Option<Link>,
    /// The page with the form, for a buyer who turns back.
    pub form_url: String,
}

/// An open checkout. As a response, it sends the buyer there.
pub struct Departure {
    pub cookie: SetCookie,
    pub url: Url,
    pub ticket: Ticket,
}

impl IntoResponse for Departure {
    fn into_response(self) -> Response {
        (self.cookie, Redirect::to(self.url.as_str())).into_response()
    }
}

impl Order {
    pub async fn open(self, listener: &Listener) -> Result<Departure, Notice> {
        let Choice { rail, amount } = self.choice;
        let offer = self.link.clone().map(|link| (link.server, link.item));
        let fits = |link: &Link| link.item.name.len() <= MAX_ITEM_NAME_BYTES;
        let ticket = Ticket {
            checkout: self.checkout,
            mode: self.payer.mode,
            key: self.key,
            start: self.start,
            link: self.link.filter(fits),
            is_recorded: rail.kind().can_be_asked,
        };
        let return_url = format!("{}{}", listener.origin(), ticket.return_path(listener));
        let seller = listener.seller();
        let checkout = NewCheckout {
            id: ticket.checkout,
            mode: ticket.mode,
            rail: &rail,
            key: ticket.key,
            amount,
            offer,
            seller: seller.name.as_deref().unwrap_or(listener.ingress.host()),
            return_url: &return_url,
            cancel_url: Some(&self.form_url),
        };
        match listener.sales.payments.checkouts.open(checkout).await {
            Ok(url) => Ok(Departure {
                cookie: self.payer.remember(listener),
                url,
                ticket,
            }),
            Err(cause) => Err(explain(cause, rail.kind()).onward("Try again", self.form_url)),
        }
    }
}

/// Tells the buyer why no checkout was opened.
fn explain(cause: NotOpened, kind: &Kind) -> Notice {
    let brand = kind.brand;
    let method = kind.amounts.method;
    let of_amount = |bound: &str, limit: String, choice: &str| {
        let title = format!("That amount is {bound} for a {method}");
        let text = format!(
            "{brand} says: {limit} Nothing has been charged. Go back and choose a {choice} one."
        );
        Notice::new(StatusCode::BAD_REQUEST, title, text)
    };
    let of_seller = |refusal: &str| {
        let title = format!("The seller cannot take {method} payments");
        let text = format!(
            "{brand} {refusal}. Nothing has been charged. Only the seller can fix this, so let them know."
        );
        Notice::new(StatusCode::SERVICE_UNAVAILABLE, title, text)
    };
    match cause {
        NotOpened::TooMany => Notice::new(
            StatusCode::TOO_MANY_REQUESTS,
            "Too many checkouts have been opened",
            "Finish one that is open already, or try again in a little while.",
        ),
        NotOpened::AmountTooSmall(limit) => of_amount("below the minimum", limit, "larger"),
        NotOpened::AmountTooLarge(limit) => of_amount("above the maximum", limit, "smaller"),
        NotOpened::KeyRefused => of_seller("does not let the seller's key open a checkout"),
        NotOpened::AccountRefused => {
            of_seller("refuses to open a checkout for the seller's account")
        }
        NotOpened::Unavailable => Notice::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "The checkout could not be opened",
            "Nothing has been charged. Try again in a little while.",
        ),
    }
}
