//! The custom rail, which connects any provider: buyers are sent to the owner's own checkout, and
//! Standard Webhooks report the payments. The test rail speaks the same protocol.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tollbar_money::{Micros, Mode};
use url::Url;

use crate::{
    Amounts, Checkout, Event, Field, Kind, Opened, PayButton, Provider, ProviderError, Rail,
    RefundSupport, Reversal, ReversalKind, Shown, Values, Webhook, WebhookError, WebhookSecret,
};

const CHECKOUT_URL: &str = "checkout_url";
const SECRET: &str = "secret";

pub static KIND: Kind = Kind {
    name: "custom",
    brand: "The custom rail",
    title: "Your own checkout",
    about: "People buy credit on your page, and your provider reports each payment with a signed webhook.",
    help: "Any provider that sends Standard Webhooks. Reads the whsec_ secret from stdin",
    fields: &[
        Field {
            hint: "Buyers arrive there with a reference and an amount.",
            placeholder: "https://pay.example.com/checkout",
            shown: Shown::AsUrl("Checkout URL"),
            ..Field::plain(CHECKOUT_URL, "Checkout URL")
        },
        Field {
            hint: "From your provider's webhook settings.",
            hint_when_stored: Some("Paste it again: Tollbar never shows a stored secret."),
            placeholder: "whsec_…",
            ..Field::secret(SECRET, "Webhook secret")
        },
    ],
    amounts: Amounts::ANY,
    refunds: RefundSupport::AtProvider,
    can_be_asked: false,
    endpoint_secret_field: None,
    connect,
};

struct Custom {
    checkout_url: Url,
    secret: WebhookSecret,
}

fn connect(_: Mode, values: &Values) -> Result<Rail, ProviderError> {
    let secret = values.text(SECRET).parse().map_err(|error| {
        ProviderError::invalid(
            SECRET,
            error,
            "Copy the whole secret from the provider's webhook settings.",
        )
    })?;
    let typed = values.text(CHECKOUT_URL);
    let checkout_url = Url::parse(typed)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let checkout_url = checkout_url.ok_or_else(|| {
        let message = format!("\"{typed}\" is not an http or https URL.");
        ProviderError::invalid(
            CHECKOUT_URL,
            message,
            "Give it in full, as in https://pay.example.com/checkout.",
        )
    })?;
    Ok(Arc::new(Custom {
        checkout_url,
        secret,
    }))
}

#[async_trait]
impl Provider for Custom {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn summary(&self) -> String {
        format!("buyers pay at {}", self.checkout_url)
    }

    fn service_url(&self) -> Option<&Url> {
        Some(&self.checkout_url)
    }

    fn pay_button(&self) -> PayButton {
        let host = self.checkout_url.host_str().unwrap_or_default();
        PayButton {
            label: "Continue to payment",
            note: Some(format!("You finish on {host}.")),
        }
    }

    async fn open_checkout(&self, checkout: &Checkout<'_>) -> Result<Opened, ProviderError> {
        Ok(open_at(self.checkout_url.clone(), checkout))
    }

    fn read_webhook(&self, webhook: &Webhook<'_>) -> Result<Option<Event>, WebhookError> {
        self.secret.verify_webhook(webhook)?;
        read_event(webhook.body)
    }
}

/// A webhook's body.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "data")]
pub(super) enum Body {
    #[serde(rename = "payment.succeeded")]
    Paid {
        payment_id: String,
        reference: Option<String>,
        amount_micros: Micros,
        currency: String,
    },
    #[serde(rename = "payment.refunded")]
    Refunded {
        payment_id: String,
        refund_id: String,
        amount_micros: Micros,
        currency: String,
    },
}

/// The checkout travels in the URL's query, so nobody has to be asked.
pub(super) fn open_at(mut url: Url, checkout: &Checkout<'_>) -> Opened {
    url.query_pairs_mut()
        .append_pair("reference", checkout.reference)
        .append_pair("amount_micros", &checkout.amount.0.to_string())
        .append_pair("return_url", checkout.return_url);
    Opened { url, session: None }
}

pub(super) fn read_event(body: &[u8]) -> Result<Option<Event>, WebhookError> {
    #[derive(Deserialize)]
    struct Envelope {
        r#type: String,
    }

    let envelope: Envelope = serde_json::from_slice(body)?;
    if envelope.r#type == "payment.failed" {
        // It moves no money, so one without a reference is ignored rather than refused.
        let event: serde_json::Value = serde_json::from_slice(body)?;
        let reference = event["data"]["reference"].as_str().map(String::from);
        return Ok(reference.map(|reference| Event::Closed { reference }));
    }
    if !matches!(
        envelope.r#type.as_str(),
        "payment.succeeded" | "payment.refunded"
    ) {
        return Ok(None);
    }
    let event = match serde_json::from_slice(body)? {
        Body::Paid {
            payment_id,
            reference,
            amount_micros,
            currency,
        } => Event::Paid {
            amount: checked_amount(amount_micros)?,
            charge_id: checked_id(payment_id.clone())?,
            payment_id,
            reference,
            currency: currency.to_ascii_uppercase(),
        },
        Body::Refunded {
            payment_id,
            refund_id,
            amount_micros,
            currency,
        } => Event::Reversed(Reversal {
            kind: ReversalKind::Refund,
            amount: checked_amount(amount_micros)?,
            charge_id: checked_id(payment_id)?,
            id: checked_id(refund_id)?,
            currency: currency.to_ascii_uppercase(),
            stands: true,
            as_of_seconds: 0,
            fee: Micros::ZERO,
        }),
    };
    Ok(Some(event))
}

fn checked_amount(amount: Micros) -> Result<Micros, WebhookError> {
    if !amount.is_positive() || amount > Micros::MAX {
        return Err(WebhookError::Malformed(format!(
            "amount_micros must be from 1 to {}",
            Micros::MAX.0
        )));
    }
    Ok(amount)
}

fn checked_id(id: String) -> Result<String, WebhookError> {
    if id.is_empty() {
        return Err(WebhookError::Malformed("an id is empty".into()));
    }
    Ok(id)
}
