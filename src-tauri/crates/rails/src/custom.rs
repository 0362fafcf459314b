//! The custom rail's protocol, which connects any provider. The built-in test rail speaks it too.

use serde::{Deserialize, Serialize};
use tollbar_money::Micros;
use url::Url;

use crate::{SetupError, Signature, WebhookError, WebhookSecret};

#[derive(Clone)]
pub struct Rail {
    pub name: &'static str,
    checkout_url: Url,
    secret: WebhookSecret,
}

/// The query that a checkout is opened with.
#[derive(Serialize, Deserialize)]
pub struct Checkout {
    pub reference: String,
    pub amount_micros: Micros,
    pub return_url: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "data")]
pub enum Event {
    #[serde(rename = "payment.succeeded")]
    Paid { payment_id: String, reference: Option<String>, amount_micros: Micros, currency: String },
    #[serde(rename = "payment.refunded")]
    Refunded { payment_id: String, refund_id: String, amount_micros: Micros, currency: String },
}

impl Rail {
    pub const CUSTOM: &str = "custom";
    pub const TEST: &str = "test";

    pub fn new(name: &'static str, checkout_url: &str, secret: WebhookSecret) -> Result<Rail, SetupError> {
        let parsed = Url::parse(checkout_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Rail { name, checkout_url: parsed.ok_or_else(|| SetupError::CheckoutUrl(checkout_url.into()))?, secret })
    }

    pub fn checkout_url(&self) -> &Url {
        &self.checkout_url
    }

    pub fn open(&self, checkout: &Checkout) -> Url {
        let mut url = self.checkout_url.clone();
        url.query_pairs_mut()
            .append_pair("reference", &checkout.reference)
            .append_pair("amount_micros", &checkout.amount_micros.0.to_string())
            .append_pair("return_url", &checkout.return_url);
        url
    }

    /// Plays the provider's part: the body of a webhook, and its signature.
    pub fn sign(&self, id: String, now_seconds: i64, event: &Event) -> (Vec<u8>, Signature) {
        let body = serde_json::to_vec(event).expect("an event always serializes");
        let signature = self.secret.sign(id, now_seconds, &body);
        (body, signature)
    }

    /// `None` for a genuine event of a kind that does not concern Tollbar.
    pub fn read(&self, signature: &Signature, now_seconds: i64, body: &[u8]) -> Result<Option<Event>, WebhookError> {
        #[derive(Deserialize)]
        struct Envelope {
            r#type: String,
        }

        self.secret.verify(signature, now_seconds, body)?;
        let malformed = |error: serde_json::Error| WebhookError::Malformed(error.to_string());
        let envelope: Envelope = serde_json::from_slice(body).map_err(malformed)?;
        if !matches!(envelope.r#type.as_str(), "payment.succeeded" | "payment.refunded") {
            return Ok(None);
        }
        let mut event: Event = serde_json::from_slice(body).map_err(malformed)?;
        let (Event::Paid { payment_id, amount_micros, currency, .. }
        | Event::Refunded { payment_id, amount_micros, currency, .. }) = &mut event;
        currency.make_ascii_uppercase();
        if !amount_micros.is_positive() || *amount_micros > Micros::MAX {
            return Err(WebhookError::Malformed(format!("amount_micros must be from 1 to {}", Micros::MAX.0)));
        }
        if payment_id.is_empty() || matches!(&event, Event::Refunded { refund_id, .. } if refund_id.is_empty()) {
            return Err(WebhookError::Malformed("an id is empty".into()));
        }
        Ok(Some(event))
    }
}
