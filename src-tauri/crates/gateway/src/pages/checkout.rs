//! The form that buys credit, which three pages share, and the step from it to a provider.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tollbar_ledger::{CheckoutId, KeyHash, ServerId};
use tollbar_money::{Micros, Mode};
use tollbar_payments::{NewCheckout, NotOpened};
use tollbar_rails::{Kind, Rail};
use tollbar_tokens::{Link, Token};
use url::Url;

use super::availability::{self, Closed, Scope};
use super::cookies::{Cookie, SetCookie};
use super::fields::Fields;
use super::page::{self, Notice, Page};
use crate::listener::Listener;

pub const LEAST: Micros = Micros::CENT;
const MOST: Micros = Micros::dollars(10_000);
/// Long enough for a bank payment to clear.
const CLAIM_DAYS: i64 = 30;

#[derive(Template)]
#[template(path = "credit_form.html")]
pub struct CreditForm {
    /// Empty while `closed` is set.
    pub rails: Vec<Rail>,
    pub closed: Option<Closed>,
    pub amounts: Vec<Micros>,
    /// What a call costs, for the estimates.
    price: Option<Micros>,
    /// What the buyer last typed, and what was wrong with it.
    typed: String,
    mistake: Option<String>,
}

/// What a buyer chose on the form.
pub struct Choice {
    rail: Rail,
    amount: Micros,
}

impl askama::filters::HtmlSafe for CreditForm {}

impl CreditForm {
    /// Offers those of the owner's amounts that buy at least one call, if this key may buy credit at all.
    pub fn new(
        listener: &Listener,
        mode: Mode,
        key: Option<KeyHash>,
        scope: Scope<'_>,
        price: Option<Micros>,
    ) -> CreditForm {
        let closed = availability::may_buy_credit(listener, mode, key, scope).err();
        let least = price.unwrap_or(LEAST);
        let mut amounts: Vec<Micros> = listener
            .seller()
            .amounts
            .iter()
            .copied()
            .filter(|amount| *amount >= least)
            .collect();
        if amounts.is_empty() {
            let dollars = (least.0 + Micros::DOLLAR.0 - 1) / Micros::DOLLAR.0;
            amounts = [1, 2, 5]
                .map(|times| Micros(times * dollars * Micros::DOLLAR.0).min(Micros::MAX))
                .into();
        }
        CreditForm {
            rails: if closed.is_none() {
                listener.rails(mode)
            } else {
                Vec::new()
            },
            closed,
            amounts,
            price,
            typed: String::new(),
            mistake: None,
        }
    }

    fn why_no_rail(&self) -> String {
        self.closed.map_or(
            "The seller has not set up a way for people to pay.".into(),
            |closed| closed.to_string(),
        )
    }

    fn least(&self) -> Micros {
        self.rails
            .iter()
            .map(|rail| rail.kind().amounts.least)
            .min()
            .unwrap_or(LEAST)
    }

    fn most(&self) -> Micros {
        self.amounts.iter().copied().fold(MOST, Micros::max)
    }

    fn calls_for(&self, amount: Micros) -> String {
        match self.price.map(|price| amount.0 / price.0) {
            None => String::new(),
            Some(1) => "1 call".into(),
            // Formatted as whole dollars, for the thousands marks.
            Some(calls) => {
                format!(
                    "about {} calls",
                    whole(Micros(calls.saturating_mul(Micros::DOLLAR.0))).trim_start_matches('$')
                )
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let rails: Vec<_> = self.rails.iter().map(|rail| rail.kind().name).collect();
        let closed = self
            .closed
            .map(|closed| json!({ "code": closed, "reason": closed.to_string() }));
        json!({
            "currency": "USD",
            "rails": rails,
            "closed": closed,
            "amounts_micros": self.amounts,
            "min_amount_micros": self.least(),
            "max_amount_micros": self.most(),
        })
    }

    pub fn amount(&self, typed: &str) -> Result<Micros, String> {
        match typed.parse::<Micros>().map_err(|error| error.to_string())? {
            amount if (LEAST..=self.most()).contains(&amount) => Ok(amount),
            _ => Err(format!(
                "The amount must be from {LEAST} to {}.",
                self.most()
            )),
        }
    }

    /// After a mistake, the form shows it beside what was typed.
    pub fn choose(&mut self, fields: &Fields) -> Option<Choice> {
        let typed = fields
            .get("amount")
            .filter(|amount| *amount != "other")
            .or(fields.get("other_amount"));
        self.typed = format!("{:.64}", typed.unwrap_or_default());
        let chosen = match self
            .rails
            .iter()
            .find(|rail| fields.get("rail") == Some(rail.kind().name))
        {
            Some(rail) => self.amount(&self.typed).and_then(|amount| {
                rail.kind().amounts.objection(amount).map_or(
                    Ok(Choice {
                        rail: rail.clone(),
                        amount,
                    }),
                    Err,
                )
            }),
            None if self.rails.is_empty() => Err(self.why_no_rail()),
            None => {
                let names: Vec<_> = self.rails.iter().map(|rail| rail.kind().name).collect();
                Err(format!(
                    "Choose a way to pay: the form field \"rail\" must be {}.",
                    names.join(" or ")
                ))
            }
        };
        chosen.map_err(|mistake| self.mistake = Some(mistake)).ok()
    }

    /// The answer to a mistake, given the page that this form is on.
    pub fn refuse(&self, listener: &Listener, fields: &Fields, page: &impl Page) -> Response {
        let status = self.closed.map_or(StatusCode::BAD_REQUEST, Closed::status);
        if page::wants_json(&fields.headers) {
            page::json(
                status,
                json!({ "error": self.mistake, "code": self.closed }),
            )
        } else {
            page::html(listener, status, page)
        }
    }
}

fn whole(amount: Micros) -> String {
    amount.to_string().trim_end_matches(".00").to_owned()
}

/// Where a checkout began, which decides what its buyer is told afterwards.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Start {
    Link,
    Storefront(ServerId),
    Account,
}

/// In the address that a buyer returns to. The provider sees it, so it proves nothing.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub checkout: CheckoutId,
    pub mode: Mode,
    pub key: KeyHash,
    pub start: Start,
}

impl Token for Ticket {
    const PURPOSE: &'static str = "ticket";
}

/// A cookie that only the browser which began a checkout has.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Began(pub CheckoutId);

impl Token for Began {
    const PURPOSE: &'static str = "began";
}

/// As a response, it sends the buyer to the provider.
pub struct Departure {
    pub cookie: SetCookie,
    pub url: Url,
}

impl IntoResponse for Departure {
    fn into_response(self) -> Response {
        (self.cookie, Redirect::to(self.url.as_str())).into_response()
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

impl Ticket {
    /// The page where the checkout began.
    fn start_url(&self, listener: &Listener, link: Option<&Link>) -> Option<String> {
        match self.start {
            Start::Link => link.map(|link| link.url(&listener.sales.signer, listener.origin())),
            Start::Storefront(id) => listener
                .server_by_id(id, self.mode)
                .map(|server| format!("{}/s/{}", listener.origin(), server.terms.name)),
            Start::Account => Some(format!("{}/account", listener.origin())),
        }
    }

    /// `link` is that of the 402 which led here.
    pub async fn open(
        self,
        listener: &Listener,
        choice: Choice,
        link: Option<Link>,
    ) -> Result<Departure, Notice> {
        let Choice { rail, amount } = choice;
        let return_path = format!("/return/{}", listener.sales.signer.sign(&self));
        let return_url = format!("{}{return_path}", listener.origin());
        let cancel_url = self.start_url(listener, link.as_ref());
        let seller = listener.seller();
        let checkout = NewCheckout {
            id: self.checkout,
            mode: self.mode,
            rail: &rail,
            key: self.key,
            amount,
            offer: link.map(|link| (link.server, link.item)),
            seller: seller.name.as_deref().unwrap_or(listener.ingress.host()),
            return_url: &return_url,
            cancel_url: cancel_url.as_deref(),
        };
        let opened = listener.sales.payments.checkouts.open(checkout).await;
        Ok(Departure {
            url: opened.map_err(|cause| explain(cause, rail.kind()))?,
            cookie: Cookie::at(listener, &return_path).set(&Began(self.checkout), CLAIM_DAYS),
        })
    }
}
