//! Card payments through Stripe Checkout, on a pinned API version.

mod client;
mod endpoints;
mod error;
mod events;
mod lists;
mod permissions;
mod webhook;

use std::sync::Arc;

use async_trait::async_trait;
use client::{Client, Form, array, form, text};
use error::StripeError;
use events::{MICROS_PER_CENT, REFERENCE};
use futures_util::{StreamExt, stream};
use lists::List;
use tollbar_money::{Micros, Mode};
use url::Url;

use crate::{
    Amounts, Checkout, Endpoint, Event, EventPages, EventQuery, Field, Kind, Opened, PayButton,
    Provider, ProviderError, Rail, RefundOrder, RefundSupport, Shown, Values, Webhook,
    WebhookError,
};

const KEY: &str = "key";
const SIGNING_SECRET: &str = "signing_secret";
const API_URL: &str = "api_url";

const OWN_API_URL: &str = "https://api.stripe.com";
const CHECKOUT_SECONDS: i64 = 60 * 60;

const KEY_FIELD: Field = Field {
    hint: "A secret or restricted {mode} key, from API keys in Stripe's dashboard.",
    placeholder: "sk_{mode}_…",
    shown: Shown::Ending("Key"),
    ..Field::secret(KEY, "Secret key")
};

pub static KIND: Kind = Kind {
    name: "stripe",
    brand: "Stripe",
    title: "Stripe",
    about: "People buy credit by card, and the money goes to your own Stripe account.",
    help: "Cards, through Stripe Checkout. Reads the secret key from stdin, and after it any whsec_ secret of your own",
    fields: &[
        KEY_FIELD,
        Field {
            hint: "Only for a webhook endpoint that you made yourself.",
            hint_when_stored: Some("Paste it again to keep using your own webhook endpoint."),
            placeholder: "whsec_…",
            is_optional: true,
            ..Field::secret(SIGNING_SECRET, "Signing secret")
        },
        Field {
            hint: "Your key is sent there. Empty means Stripe itself.",
            placeholder: OWN_API_URL,
            help: "Where Stripe's API is, for tests [default: Stripe's own]",
            is_optional: true,
            // A new key must never go to an earlier address unasked.
            starts_empty: true,
            shown: Shown::AsTyped("Key is sent to"),
            ..Field::plain(API_URL, "API address")
        },
    ],
    amounts: Amounts {
        least: Micros(500_000),
        in_whole_cents: true,
        method: "card",
    },
    refunds: RefundSupport::ThroughTollbar,
    can_be_asked: true,
    endpoint_secret_field: Some(SIGNING_SECRET),
    connect,
};

struct Stripe {
    client: Client,
    mode: Mode,
    signing_secret: Option<String>,
    summary: String,
}

fn connect(mode: Mode, values: &Values) -> Result<Rail, ProviderError> {
    let key = values.text(KEY);
    check_form_of_key(mode, key)?;
    let api_url = values.get(API_URL);
    let ending = KEY_FIELD.show(key).unwrap_or_default();
    let elsewhere = api_url
        .map(|url| format!(", which is sent to {url}"))
        .unwrap_or_default();
    Ok(Arc::new(Stripe {
        client: Client::new(api_url.unwrap_or(OWN_API_URL), key)?,
        mode,
        signing_secret: values.get(SIGNING_SECRET).map(String::from),
        summary: format!("with the key that ends in {ending}{elsewhere}"),
    }))
}

/// The error never repeats the key.
fn check_form_of_key(mode: Mode, key: &str) -> Result<(), StripeError> {
    let is_one_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_for = |mode: &Mode| {
        key.starts_with(&format!("sk_{mode}_")) || key.starts_with(&format!("rk_{mode}_"))
    };
    let mistake = match Mode::ALL.into_iter().find(is_for).filter(|_| is_one_word) {
        Some(found) if found == mode => return Ok(()),
        Some(found) => format!("This is a {found} key, and the rail is for {mode} mode"),
        None if key.starts_with("pk_") => {
            "This is the publishable key, and Tollbar needs the secret one".into()
        }
        None => format!("A Stripe key starts with sk_{mode}_ or rk_{mode}_"),
    };
    Err(StripeError::Key(mistake))
}

fn check_form_of_signing_secret(secret: &str) -> Result<(), ProviderError> {
    match secret.strip_prefix("whsec_") {
        Some(rest) if !rest.is_empty() && !rest.contains(char::is_whitespace) => Ok(()),
        _ => Err(ProviderError::invalid(
            SIGNING_SECRET,
            "A signing secret is one word that starts with whsec_.",
            "Leave it out, and Tollbar registers its own endpoint.",
        )),
    }
}

fn session_fields(checkout: &Checkout<'_>) -> Form {
    let mut fields = form([
        ("mode", &"payment"),
        ("line_items[0][quantity]", &1),
        ("line_items[0][price_data][currency]", &"usd"),
        (
            "line_items[0][price_data][unit_amount]",
            &(checkout.amount.0 / MICROS_PER_CENT),
        ),
        (
            "line_items[0][price_data][product_data][name]",
            &format!("Credit for {:.200}", checkout.seller),
        ),
        (&format!("metadata[{REFERENCE}]"), &checkout.reference),
        (
            &format!("payment_intent_data[metadata][{REFERENCE}]"),
            &checkout.reference,
        ),
        ("success_url", &checkout.return_url),
        ("expires_at", &(checkout.now_seconds + CHECKOUT_SECONDS)),
        ("adaptive_pricing[enabled]", &false),
        // Where an account has it on by default, Stripe refuses a product that has no tax code.
        ("managed_payments[enabled]", &false),
    ]);
    if let Some(url) = checkout.cancel_url {
        fields.extend(form([("cancel_url", &url)]));
    }
    fields
}

#[async_trait]
impl Provider for Stripe {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn summary(&self) -> String {
        self.summary.clone()
    }

    fn service_url(&self) -> Option<&Url> {
        Some(self.client.url())
    }

    fn pay_button(&self) -> PayButton {
        PayButton {
            label: "Pay by card",
            note: Some("You finish on Stripe. The seller never sees your card number.".into()),
        }
    }

    async fn open_checkout(&self, checkout: &Checkout<'_>) -> Result<Opened, ProviderError> {
        let fields = session_fields(checkout);
        let session = self
            .client
            .post(&["checkout", "sessions"], &fields, None)
            .await?;
        let url = text(&session, "url")?.parse();
        Ok(Opened {
            url: url.map_err(|_| StripeError::Answer("its URL is not one".into()))?,
            session: Some(text(&session, "id")?),
        })
    }

    fn read_webhook(&self, webhook: &Webhook<'_>) -> Result<Option<Event>, WebhookError> {
        let secret = self.signing_secret.as_ref().ok_or(WebhookError::NoSecret)?;
        webhook::read(webhook, secret, self.mode)
    }

    async fn check_settings(&self) -> Result<(), ProviderError> {
        if let Some(secret) = &self.signing_secret {
            check_form_of_signing_secret(secret)?;
        }
        if self.client.is_restricted() {
            return self.check_permissions().await;
        }
        let query = form([("limit", &1)]);
        self.client.get(&["events"], &query).await?;
        Ok(())
    }

    /// Asks nothing about a secret key, which has every permission.
    async fn check_permissions(&self) -> Result<(), ProviderError> {
        if self.client.is_restricted() {
            let has_to_register = self.signing_secret.is_none();
            permissions::check(&self.client, has_to_register).await?;
        }
        Ok(())
    }

    async fn read_session(&self, session: &str) -> Result<Option<Event>, ProviderError> {
        let session = self
            .client
            .get(&["checkout", "sessions", session], &Form::new())
            .await?;
        Ok(events::of_object(&session, 0))
    }

    fn read_events<'a>(
        &'a self,
        query: EventQuery<'_>,
        now_seconds: &'a (dyn Fn() -> i64 + Sync),
    ) -> EventPages<'a> {
        let lists = match query {
            EventQuery::During(span) => List::covering(span),
            EventQuery::RefundsOf(charge_id) => vec![List::refunds_of(charge_id)],
        };
        let pages = stream::iter(lists)
            .flat_map(|list| list.pages(&self.client))
            .boxed();
        // A page is dated from before it is asked for, so that it cannot overrule a newer webhook.
        Box::pin(stream::unfold(pages, move |mut pages| async move {
            let as_of_seconds = now_seconds();
            let page = pages.next().await?.map_err(ProviderError::from);
            Some((
                page.map(|objects| events::of_page(&objects, as_of_seconds)),
                pages,
            ))
        }))
    }

    async fn read_fee(&self, session: &str) -> Result<Option<Micros>, ProviderError> {
        let expand = array(
            "expand",
            &["payment_intent.latest_charge.balance_transaction"],
        );
        let session = self
            .client
            .get(&["checkout", "sessions", session], &expand)
            .await?;
        let movement = &session["payment_intent"]["latest_charge"]["balance_transaction"];
        Ok(events::fee_in_dollars(movement, &session["amount_total"]))
    }

    async fn refund(&self, order: &RefundOrder<'_>) -> Result<Event, ProviderError> {
        let cents = order.amount.0 / MICROS_PER_CENT;
        let fields = form([("payment_intent", &order.charge_id), ("amount", &cents)]);
        let refund = self
            .client
            .post(&["refunds"], &fields, Some(order.idempotency_key))
            .await?;
        let created = refund["created"].as_i64().unwrap_or(0);
        events::of_object(&refund, created)
            .ok_or_else(|| ProviderError::unavailable("Stripe's answer cannot be used."))
    }

    async fn register_endpoint(
        &self,
        url: &str,
        replaced_id: Option<&str>,
    ) -> Result<Endpoint, ProviderError> {
        Ok(endpoints::register(&self.client, url, replaced_id).await?)
    }

    async fn point_endpoint(&self, id: &str, url: Option<&str>) -> Result<bool, ProviderError> {
        Ok(endpoints::point(&self.client, id, url).await?)
    }
}
