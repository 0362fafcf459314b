//! The form that buys credit, which three pages share, and the step from it to a provider.

use std::time::Duration;

use askama::Template;
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;
use tollbar_ledger::{CheckoutId, KeyHash, OpenCheckout, ServerId};
use tollbar_money::{Micros, Mode};
use tollbar_rails::{Checkout, Rail};
use tollbar_tokens::{Link, Reference, Token};
use url::Url;

use super::availability::{Closed, Scope};
use super::cookies;
use super::fields::Fields;
use super::page::{self, Notice};
use crate::PaymentStep;
use crate::providers::NotOpened;
use crate::site::Site;

pub const LEAST: Micros = Micros::CENT;
const MOST: Micros = Micros::dollars(10_000);
const TURN_WAIT: Duration = Duration::from_secs(10);
/// Long enough for a bank payment to clear.
const CLAIM_DAYS: i64 = 30;
/// Stripe holds 500 characters of a reference. A longer name is left out of the funnel.
const MAX_NAME_BYTES: usize = 200;
/// A link holds its item's name, and a provider may refuse a very long URL.
const MAX_URL_BYTES: usize = 2000;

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

impl askama::filters::HtmlSafe for CreditForm {}

impl CreditForm {
    /// Offers those of the owner's amounts that buy at least one call, if this key may buy credit at all.
    pub fn new(
        site: &Site,
        mode: Mode,
        key: Option<KeyHash>,
        scope: Scope<'_>,
        price: Option<Micros>,
    ) -> CreditForm {
        let closed = site.may_buy_credit(mode, key, scope).err();
        let least = price.unwrap_or(LEAST);
        let mut amounts: Vec<Micros> = site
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
                site.rails(mode)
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
        self.rails.iter().map(Rail::least).min().unwrap_or(LEAST)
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
        let rails: Vec<_> = self.rails.iter().map(Rail::name).collect();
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
    pub fn choose(&mut self, fields: &Fields) -> Option<(Rail, Micros)> {
        let typed = fields
            .get("amount")
            .filter(|amount| *amount != "other")
            .or(fields.get("other_amount"));
        self.typed = format!("{:.64}", typed.unwrap_or_default());
        let chosen = match self
            .rails
            .iter()
            .find(|rail| fields.get("rail") == Some(rail.name()))
        {
            Some(rail) => self.amount(&self.typed).and_then(|amount| {
                rail.objection(amount)
                    .map_or(Ok((rail.clone(), amount)), Err)
            }),
            None if self.rails.is_empty() => Err(self.why_no_rail()),
            None => {
                let names: Vec<_> = self.rails.iter().map(Rail::name).collect();
                Err(format!(
                    "Choose a way to pay: the form field \"rail\" must be {}.",
                    names.join(" or ")
                ))
            }
        };
        chosen.map_err(|mistake| self.mistake = Some(mistake)).ok()
    }

    /// The answer to a mistake, given the page that this form is on.
    pub fn refuse(&self, fields: &Fields, page: &impl Template) -> Response {
        let status = self.closed.map_or(StatusCode::BAD_REQUEST, Closed::status);
        match page::wants_json(&fields.headers) {
            true => page::json(
                status,
                json!({ "error": self.mistake, "code": self.closed }),
            ),
            false => page::html(status, page),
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
    pub cookie: [(HeaderName, String); 1],
    pub url: Url,
}

impl IntoResponse for Departure {
    fn into_response(self) -> Response {
        (self.cookie, Redirect::to(self.url.as_str())).into_response()
    }
}

impl From<NotOpened> for Notice {
    fn from(cause: NotOpened) -> Notice {
        let of_amount = |title, limit: String, advice| {
            Notice::new(
                StatusCode::BAD_REQUEST,
                title,
                format!("Stripe says: {limit} Nothing has been charged. {advice}"),
            )
        };
        let of_seller = |reason: &str| {
            let text = format!(
                "{reason} Nothing has been charged. Only the seller can fix this, so let them know."
            );
            Notice::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "The seller cannot take card payments",
                text,
            )
        };
        match cause {
            NotOpened::AmountTooSmall(limit) => of_amount(
                "That amount is below the minimum for a card",
                limit,
                "Go back and choose a larger one.",
            ),
            NotOpened::AmountTooLarge(limit) => of_amount(
                "That amount is above the maximum for a card",
                limit,
                "Go back and choose a smaller one.",
            ),
            NotOpened::KeyRefused => {
                of_seller("Stripe does not let the seller's key open a checkout.")
            }
            NotOpened::AccountRefused => {
                of_seller("Stripe refuses to open a checkout for the seller's account.")
            }
            NotOpened::Unavailable => Notice::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "The checkout could not be opened",
                "Nothing has been charged. Try again in a little while.",
            ),
        }
    }
}

impl Ticket {
    /// The page where the checkout began.
    fn start_url(&self, site: &Site, link: Option<&Link>) -> Option<String> {
        match self.start {
            Start::Link => link.map(|link| link.url(&site.gateway.signer, &site.origin)),
            Start::Storefront(id) => site
                .server_by_id(id, self.mode)
                .map(|server| format!("{}/s/{}", site.origin, server.terms.name)),
            Start::Account => Some(format!("{}/account", site.origin)),
        }
    }

    /// `link` is that of the 402 which led here.
    pub async fn open(
        self,
        site: &Site,
        (rail, amount): (Rail, Micros),
        link: Option<Link>,
    ) -> Result<Departure, Notice> {
        let (
            gateway,
            Ticket {
                checkout: id,
                mode,
                key,
                ..
            },
        ) = (&site.gateway, &self);
        let (id, mode, key) = (*id, *mode, *key);
        // One at a time for a key, so that each counts the one before.
        let subject = (mode, key.key_id(), gateway.signer.digest(["checkout"]));
        let turn = gateway
            .locks
            .lock(subject, Instant::now() + TURN_WAIT)
            .await;
        if turn.is_none()
            || matches!(rail, Rail::Stripe(_)) && !gateway.may_open_checkout(mode, key)
        {
            let text = "Finish one that is open already, or try again in a little while.";
            return Err(Notice::new(
                StatusCode::TOO_MANY_REQUESTS,
                "Too many checkouts have been opened",
                text,
            ));
        }
        let cancel_url = self
            .start_url(site, link.as_ref())
            .filter(|url| url.len() <= MAX_URL_BYTES);
        let offer = link
            .map(|link| (link.server, link.item))
            .filter(|(_, item)| item.name.len() <= MAX_NAME_BYTES);
        let reference = gateway.signer.sign(&Reference {
            checkout: id,
            mode,
            rail: rail.name().into(),
            key,
            amount,
            offer,
        });
        let return_path = format!("/return/{}", gateway.signer.sign(&self));
        let checkout = Checkout {
            reference,
            amount_micros: amount,
            return_url: format!("{}{return_path}", site.origin),
            cancel_url,
        };

        let seller = site
            .seller()
            .name
            .clone()
            .unwrap_or_else(|| site.host().to_owned());
        let opened = gateway
            .open_at_provider(mode, &rail, &checkout, &seller)
            .await?;
        if let Some(session) = opened.session {
            gateway
                .remember_checkout(
                    mode,
                    OpenCheckout {
                        id,
                        key,
                        session,
                        at_ms: (gateway.clock)(),
                    },
                )
                .await
                .map_err(|_| NotOpened::Unavailable)?;
        }
        gateway.witness.payment_moved(
            mode,
            key,
            PaymentStep::CheckoutOpened {
                rail: rail.name(),
                amount,
            },
        );
        Ok(Departure {
            cookie: cookies::set(site, &return_path, Some(&Began(id)), CLAIM_DAYS),
            url: opened.url,
        })
    }
}
