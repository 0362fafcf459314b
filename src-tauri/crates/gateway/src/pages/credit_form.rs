//! The form that buys credit, which the payment page, the storefront and the account share.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Serialize;
use serde_json::json;
use tollbar_ledger::KeyHash;
use tollbar_money::{Micros, Mode};
use tollbar_rails::Rail;

use super::availability::{self, Closed, PriceRange, Scope};
use super::fields::Fields;
use super::page::{self, Page};
use super::payer::{self, Payer};
use crate::listener::Listener;

const LEAST: Micros = Micros::CENT;
const MOST: Micros = Micros::dollars(10_000);

#[derive(Template)]
#[template(path = "credit_form.html")]
pub struct CreditForm {
    /// Empty while `closed` is set.
    pub rails: Vec<Rail>,
    pub closed: Option<Closed>,
    payer: Payer,
    /// What the link's call still needs of this payer.
    pub needed: Option<Micros>,
    /// The id of the key that the account page shows.
    pub account: Option<String>,
    /// Whether another button is the page's main one.
    pub is_secondary: bool,
    amounts: Vec<Micros>,
    /// What calls cost, for the estimates.
    prices: Option<PriceRange>,
    /// `None` for a key whose credit cannot be recovered.
    recovery_code: Option<String>,
    /// What the buyer last typed, and why that opened no checkout.
    typed: String,
    objection: Option<Objection>,
}

impl askama::filters::HtmlSafe for CreditForm {}

/// What a buyer chose on the form.
pub struct Choice {
    pub rail: Rail,
    pub amount: Micros,
}

enum Objection {
    Mistake(String),
    /// The amount does not cover the call. The buyer may choose it again, knowing that.
    Short {
        amount: Micros,
        missing: Micros,
    },
}

/// The form, as programs read it.
#[derive(Serialize)]
pub struct FormData {
    currency: &'static str,
    pub rails: Vec<&'static str>,
    closed: Option<ClosedData>,
    amounts_micros: Vec<Micros>,
    min_amount_micros: Micros,
    max_amount_micros: Micros,
    recovery_code: Option<String>,
}

#[derive(Serialize)]
struct ClosedData {
    code: Closed,
    reason: String,
}

impl CreditForm {
    /// Offers those of the owner's amounts that buy at least one call, if this key may buy credit at all.
    /// `None` stands for the new key that a storefront hands out.
    pub fn new(
        listener: &Listener,
        payer: Payer,
        key: Option<KeyHash>,
        scope: Scope<'_>,
        prices: Option<PriceRange>,
    ) -> CreditForm {
        let mode = payer.mode;
        let closed = availability::may_buy_credit(listener, mode, key, scope).err();
        let least = prices.map_or(LEAST, |prices| prices.lowest);
        let can_recover = key.is_none_or(|key| payer::can_recover_from(listener, mode, key));
        CreditForm {
            rails: match closed {
                None => listener.rails(mode),
                Some(_) => Vec::new(),
            },
            closed,
            payer,
            needed: None,
            account: None,
            is_secondary: false,
            amounts: amounts_from(least, &listener.seller().amounts),
            prices,
            recovery_code: can_recover.then(|| payer.recovery_code(listener)),
            typed: String::new(),
            objection: None,
        }
    }

    pub fn mode(&self) -> Mode {
        self.payer.mode
    }

    pub fn is_recoverable(&self) -> bool {
        self.recovery_code.is_some()
    }

    pub fn data(&self) -> FormData {
        FormData {
            currency: "USD",
            rails: self.rail_names(),
            closed: self.closed.map(|code| ClosedData {
                code,
                reason: code.to_string(),
            }),
            amounts_micros: self.amounts.clone(),
            min_amount_micros: self.least(),
            max_amount_micros: self.most(),
            recovery_code: self.recovery_code.clone(),
        }
    }

    pub fn amount(&self, typed: &str) -> Result<Micros, String> {
        let amount: Micros = typed.parse().map_err(|error| format!("{error}"))?;
        let most = self.most();
        if !(LEAST..=most).contains(&amount) {
            return Err(format!("The amount must be from {LEAST} to {most}."));
        }
        Ok(amount)
    }

    /// After an objection, the form shows it beside what was typed.
    pub fn choose(&mut self, listener: &Listener, fields: &Fields) -> Option<Choice> {
        let preset = fields.get("amount").filter(|amount| *amount != "other");
        let typed = preset.or(fields.get("other_amount")).unwrap_or_default();
        self.typed = format!("{typed:.64}");
        let chosen = self.read_choice(fields).map_err(Objection::Mistake);
        let checked = chosen.and_then(|choice| self.check(listener, fields, choice));
        checked
            .map_err(|objection| self.objection = Some(objection))
            .ok()
    }

    /// Shows the objection that [`Self::refuse`] sent a browser back with.
    pub fn recall(&mut self, listener: &Listener, query: &Fields) {
        if query.get("rail").is_some() && self.choose(listener, query).is_some() {
            self.typed.clear();
        }
    }

    /// The answer to an objection, given the page that this form is on.
    pub fn refuse(&self, listener: &Listener, fields: &Fields, page: &impl Page) -> Response {
        if fields.is_navigation() && !self.payer.was_shown_another_code(listener, fields) {
            let names = [
                "account",
                "rail",
                "amount",
                "other_amount",
                "accepted_amount",
            ];
            let query = fields.as_query(&names);
            return Redirect::to(&format!("?{query}#amounts")).into_response();
        }
        let status = self.closed.map_or(StatusCode::BAD_REQUEST, Closed::status);
        if page::wants_json(&fields.headers) {
            let error = self.objection.as_ref().map(Objection::text);
            page::json(status, json!({ "error": error, "code": self.closed }))
        } else if self.objection.as_ref().is_some_and(Objection::is_short) {
            page::html(listener, StatusCode::OK, page)
        } else {
            page::html(listener, status, page)
        }
    }

    fn read_choice(&self, fields: &Fields) -> Result<Choice, String> {
        if self.rails.is_empty() {
            return Err(self.why_no_rail());
        }
        let mut rails = self.rails.iter();
        let Some(rail) = rails.find(|rail| fields.get("rail") == Some(rail.kind().name)) else {
            let names = self.rail_names().join(" or ");
            return Err(format!(
                "Choose a way to pay: the form field \"rail\" must be {names}."
            ));
        };
        let amount = self.amount(&self.typed)?;
        if let Some(objection) = rail.kind().amounts.objection(amount) {
            return Err(objection);
        }
        Ok(Choice {
            rail: rail.clone(),
            amount,
        })
    }

    /// What a person must know before paying. A program sends neither field, and is not stopped.
    fn check(
        &self,
        listener: &Listener,
        fields: &Fields,
        choice: Choice,
    ) -> Result<Choice, Objection> {
        if self.payer.was_shown_another_code(listener, fields) {
            let text = "Another tab has changed this browser's recovery code. Save the one below, then continue.";
            return Err(Objection::Mistake(text.into()));
        }
        let amount = choice.amount;
        let missing = self.needed.unwrap_or_default() - amount;
        let accepted = fields.get("accepted_amount");
        if missing.is_positive() && accepted.is_some_and(|accepted| accepted != amount.decimal()) {
            return Err(Objection::Short { amount, missing });
        }
        Ok(choice)
    }

    /// The amount that the buyer has been warned about.
    fn accepted_amount(&self) -> String {
        match self.objection {
            Some(Objection::Short { amount, .. }) => amount.decimal(),
            _ => String::new(),
        }
    }

    fn rail_names(&self) -> Vec<&'static str> {
        self.rails.iter().map(|rail| rail.kind().name).collect()
    }

    fn why_no_rail(&self) -> String {
        match self.closed {
            Some(closed) => closed.to_string(),
            None => "The seller has not set up a way for people to pay.".into(),
        }
    }

    fn least(&self) -> Micros {
        let minimums = self.rails.iter().map(|rail| rail.kind().amounts.least);
        minimums.min().unwrap_or(LEAST)
    }

    fn most(&self) -> Micros {
        self.amounts.iter().copied().fold(MOST, Micros::max)
    }

    fn calls_for(&self, amount: &Micros) -> String {
        let estimate = self.prices.map(|prices| estimate(*amount, prices));
        estimate.unwrap_or_default()
    }
}

impl Objection {
    fn is_short(&self) -> bool {
        matches!(self, Objection::Short { .. })
    }

    fn text(&self) -> String {
        match self {
            Objection::Mistake(text) => text.clone(),
            Objection::Short { amount, missing } => format!(
                "{amount} leaves you {missing} short of this call's price. Choose a larger amount, or continue anyway."
            ),
        }
    }
}

/// The owner's amounts that are enough, or else three in whole dollars that are.
fn amounts_from(least: Micros, offered: &[Micros]) -> Vec<Micros> {
    let enough = offered.iter().copied().filter(|amount| *amount >= least);
    let enough: Vec<Micros> = enough.collect();
    if !enough.is_empty() {
        return enough;
    }
    let dollars = (least.0 + Micros::DOLLAR.0 - 1) / Micros::DOLLAR.0;
    let multiple = |times: i64| Micros(times * dollars * Micros::DOLLAR.0).min(Micros::MAX);
    vec![multiple(1), multiple(2), multiple(5)]
}

/// How many calls an amount buys.
fn estimate(amount: Micros, prices: PriceRange) -> String {
    let fewest = amount.0 / prices.highest.0;
    let most = amount.0 / prices.lowest.0;
    match most {
        1 if fewest == 1 => "1 call".into(),
        _ if fewest == most => format!("about {} calls", grouped(most)),
        _ => format!("{} to {} calls", grouped(fewest), grouped(most)),
    }
}

/// With thousands marks, which whole dollars have too.
fn grouped(count: i64) -> String {
    let dollars = Micros(count.saturating_mul(Micros::DOLLAR.0));
    whole(&dollars).trim_start_matches('$').into()
}

fn whole(amount: &Micros) -> String {
    amount.to_string().trim_end_matches(".00").to_owned()
}
