//! Card payments through Stripe Checkout, on a pinned API version.

mod client;
mod endpoints;
mod events;
mod permissions;
mod webhook;

use std::ops::Range;

use client::{Client, Form};
pub use client::{RefusalCode, StripeError};
pub use endpoints::Endpoint;
use serde_json::Value;
use tollbar_money::{Micros, Mode};

use crate::{Checkout, Event, Opened};

/// The session's metadata, unlike its `client_reference_id`, is something that no buyer can set.
const REFERENCE: &str = "tollbar_reference";
const DAY_SECONDS: i64 = 24 * 60 * 60;
const MICROS_PER_CENT: i64 = Micros::CENT.0;

pub struct Stripe {
    client: Client,
    mode: Mode,
    signing_secret: Option<String>,
}

/// A list that Stripe gives a page at a time.
pub struct Listing {
    path: &'static str,
    query: Form,
    /// `None` once the last page has been read.
    after: Option<Option<String>>,
}

fn form<const N: usize>(fields: [(&str, &dyn ToString); N]) -> Form {
    fields
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.to_string()))
        .collect()
}

fn array(name: &str, values: &[&str]) -> Form {
    values
        .iter()
        .enumerate()
        .map(|(index, value)| (format!("{name}[{index}]"), (*value).to_owned()))
        .collect()
}

fn text(object: &Value, field: &str) -> Result<String, StripeError> {
    object[field]
        .as_str()
        .map(String::from)
        .ok_or_else(|| StripeError::Answer(format!("it has no {field}")))
}

impl Listing {
    fn new(path: &'static str, query: Form) -> Listing {
        Listing {
            path,
            query,
            after: Some(None),
        }
    }

    fn since(path: &'static str, seconds: i64) -> Listing {
        Listing::new(path, form([("created[gte]", &seconds.max(0))]))
    }

    pub fn refunds_of(charge_id: &str) -> Listing {
        Listing::new("refunds", form([("payment_intent", &charge_id)]))
    }

    /// All that may have happened in a span of seconds. Events are kept for 30 days; beyond that, the
    /// objects themselves are read, from as long before as each kind can take to end.
    pub fn to_catch_up(missed: Range<i64>) -> Vec<Listing> {
        if missed.end - missed.start < 29 * DAY_SECONDS {
            let mut events = Listing::since("events", missed.start);
            // Expired checkouts change no balance, and strangers can cause many.
            let types: Vec<&str> = events::TYPES
                .iter()
                .copied()
                .filter(|kind| *kind != "checkout.session.expired")
                .collect();
            events.query.extend(array("types", &types));
            return vec![events];
        }
        let lists = [
            ("checkout/sessions", 15),
            ("refunds", 45),
            ("disputes", 180),
        ];
        lists
            .into_iter()
            .map(|(path, days)| Listing::since(path, missed.start - days * DAY_SECONDS))
            .collect()
    }
}

impl Stripe {
    pub const API_URL: &str = "https://api.stripe.com";
    pub const LEAST: Micros = Micros(500_000);
    pub const CHECKOUT_SECONDS: i64 = 60 * 60;

    /// The error never repeats the key.
    pub fn new(
        mode: Mode,
        key: &str,
        signing_secret: Option<String>,
        api_url: &str,
    ) -> Result<Stripe, StripeError> {
        let key_mode = Mode::ALL.into_iter().find(|mode| {
            ["sk", "rk"]
                .iter()
                .any(|kind| key.starts_with(&format!("{kind}_{mode}_")))
        });
        match key_mode.filter(|_| key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
            Some(found) if found == mode => Ok(Stripe {
                client: Client::new(api_url, key)?,
                mode,
                signing_secret,
            }),
            Some(found) => Err(StripeError::Key(format!(
                "This is a {found} key, and the rail is for {mode} mode"
            ))),
            None if key.starts_with("pk_") => Err(StripeError::Key(
                "This is the publishable key, and Tollbar needs the secret one".into(),
            )),
            None => Err(StripeError::Key(format!(
                "A Stripe key starts with sk_{mode}_ or rk_{mode}_"
            ))),
        }
    }

    pub(crate) async fn open(
        &self,
        checkout: &Checkout,
        seller: &str,
        now_seconds: i64,
    ) -> Result<Opened, StripeError> {
        let mut fields = form([
            ("mode", &"payment"),
            ("line_items[0][quantity]", &1),
            ("line_items[0][price_data][currency]", &"usd"),
            (
                "line_items[0][price_data][unit_amount]",
                &(checkout.amount_micros.0 / MICROS_PER_CENT),
            ),
            (
                "line_items[0][price_data][product_data][name]",
                &format!("Credit for {seller:.200}"),
            ),
            (&format!("metadata[{REFERENCE}]"), &checkout.reference),
            (
                &format!("payment_intent_data[metadata][{REFERENCE}]"),
                &checkout.reference,
            ),
            ("success_url", &checkout.return_url),
            ("expires_at", &(now_seconds + Stripe::CHECKOUT_SECONDS)),
            ("adaptive_pricing[enabled]", &false),
            // Where an account has it on by default, Stripe refuses a product that has no tax code.
            ("managed_payments[enabled]", &false),
        ]);
        fields.extend(
            checkout
                .cancel_url
                .iter()
                .map(|url| ("cancel_url".to_owned(), url.clone())),
        );
        let session = self
            .client
            .post(&["checkout", "sessions"], &fields, None)
            .await?;
        let url = text(&session, "url")?
            .parse()
            .map_err(|_| StripeError::Answer("its URL is not one".into()))?;
        Ok(Opened {
            url,
            session: Some(text(&session, "id")?),
        })
    }

    /// `None` while it may still be paid.
    pub async fn session(&self, id: &str) -> Result<Option<Event>, StripeError> {
        Ok(events::of_object(
            &self
                .client
                .get(&["checkout", "sessions", id], &Form::new())
                .await?,
            0,
        ))
    }

    /// What Stripe kept of a payment, in dollars. `None` until Stripe knows.
    pub async fn fee(&self, session_id: &str) -> Result<Option<Micros>, StripeError> {
        let expand = array(
            "expand",
            &["payment_intent.latest_charge.balance_transaction"],
        );
        let session = self
            .client
            .get(&["checkout", "sessions", session_id], &expand)
            .await?;
        Ok(events::fee_in_dollars(
            &session["payment_intent"]["latest_charge"]["balance_transaction"],
            &session["amount_total"],
        ))
    }

    /// Asking again under the same `attempt` refunds nothing more.
    pub async fn refund(
        &self,
        charge_id: &str,
        amount: Micros,
        attempt: &str,
    ) -> Result<Option<Event>, StripeError> {
        let fields = form([
            ("payment_intent", &charge_id),
            ("amount", &(amount.0 / MICROS_PER_CENT)),
        ]);
        let refund = self
            .client
            .post(&["refunds"], &fields, Some(attempt))
            .await?;
        Ok(events::of_object(
            &refund,
            refund["created"].as_i64().unwrap_or(0),
        ))
    }

    /// `None` after the last page.
    pub async fn next_page(
        &self,
        listing: &mut Listing,
        now_seconds: i64,
    ) -> Result<Option<Vec<Event>>, StripeError> {
        let read = |object: &Value| {
            if object["object"] == "event" {
                events::of_event(object)
            } else {
                events::of_object(object, now_seconds)
            }
        };
        Ok(self
            .next_objects(listing)
            .await?
            .map(|objects| objects.iter().filter_map(read).collect()))
    }

    async fn next_objects(&self, listing: &mut Listing) -> Result<Option<Vec<Value>>, StripeError> {
        let Some(after) = &listing.after else {
            return Ok(None);
        };
        let mut query = [listing.query.clone(), form([("limit", &100)])].concat();
        query.extend(
            after
                .iter()
                .map(|id| ("starting_after".to_owned(), id.clone())),
        );
        let mut page = self
            .client
            .get(&listing.path.split('/').collect::<Vec<_>>(), &query)
            .await?;
        let Some(Value::Array(objects)) = page.get_mut("data").map(Value::take) else {
            return Err(StripeError::Answer("it is not a list".into()));
        };
        let last = objects
            .last()
            .filter(|_| page["has_more"] == true)
            .map(|last| text(last, "id"))
            .transpose()?;
        listing.after = last.filter(|last| after.as_ref() != Some(last)).map(Some);
        Ok(Some(objects))
    }
}
