//! The custom rail's protocol, which connects any provider. The built-in test rail speaks it too.

use serde::{Deserialize, Serialize};
use tollbar_money::Micros;
use url::Url;

use crate::{Checkout, Event, SetupError, Signature, WebhookError, WebhookSecret};

pub struct Custom {
    checkout_url: Url,
    secret: WebhookSecret,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "data")]
enum Wire {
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

impl Custom {
    pub fn new(checkout_url: &str, secret: WebhookSecret) -> Result<Custom, SetupError> {
        let parsed = Url::parse(checkout_url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Custom {
            checkout_url: parsed.ok_or_else(|| SetupError::CheckoutUrl(checkout_url.into()))?,
            secret,
        })
    }

    pub fn checkout_url(&self) -> &Url {
        &self.checkout_url
    }

    pub(crate) fn open(&self, checkout: &Checkout) -> Url {
        let mut url = self.checkout_url.clone();
        url.query_pairs_mut()
            .append_pair("reference", &checkout.reference)
            .append_pair("amount_micros", &checkout.amount_micros.0.to_string())
            .append_pair("return_url", &checkout.return_url);
        url
    }

    /// Plays the provider's part: the body of the webhook for a payment, and its signature.
    pub fn report(
        &self,
        payment_id: String,
        reference: String,
        amount_micros: Micros,
        now_seconds: i64,
    ) -> (Vec<u8>, Signature) {
        let event = Wire::Paid {
            payment_id,
            reference: Some(reference),
            amount_micros,
            currency: "USD".into(),
        };
        let body = serde_json::to_vec(&event).expect("an event always serializes");
        let signature = self.secret.sign(
            format!("evt_{:016x}", rand::random::<u64>()),
            now_seconds,
            &body,
        );
        (body, signature)
    }

    pub(crate) fn read<'a>(
        &self,
        header: impl Fn(&str) -> Option<&'a str>,
        now_seconds: i64,
        body: &[u8],
    ) -> Result<Option<Event>, WebhookError> {
        #[derive(Deserialize)]
        struct Envelope {
            r#type: String,
        }

        self.secret
            .verify(&Signature::from_headers(header)?, now_seconds, body)?;
        let malformed = |error: serde_json::Error| WebhookError::Malformed(error.to_string());
        let envelope: Envelope = serde_json::from_slice(body).map_err(malformed)?;
        if !matches!(
            envelope.r#type.as_str(),
            "payment.succeeded" | "payment.refunded"
        ) {
            return Ok(None);
        }
        let event: Wire = serde_json::from_slice(body).map_err(malformed)?;
        let (Wire::Paid {
            payment_id,
            amount_micros,
            currency,
            ..
        }
        | Wire::Refunded {
            payment_id,
            amount_micros,
            currency,
            ..
        }) = &event;
        let (charge_id, amount, currency) = (
            payment_id.clone(),
            *amount_micros,
            currency.to_ascii_uppercase(),
        );
        if !amount.is_positive() || amount > Micros::MAX {
            return Err(WebhookError::Malformed(format!(
                "amount_micros must be from 1 to {}",
                Micros::MAX.0
            )));
        }
        if charge_id.is_empty()
            || matches!(&event, Wire::Refunded { refund_id, .. } if refund_id.is_empty())
        {
            return Err(WebhookError::Malformed("an id is empty".into()));
        }
        Ok(Some(match event {
            Wire::Paid {
                payment_id,
                reference,
                ..
            } => Event::Paid {
                payment_id,
                charge_id,
                reference,
                amount,
                currency,
            },
            Wire::Refunded { refund_id: id, .. } => Event::TakenBack {
                charge_id,
                id,
                amount,
                currency,
                is_dispute: false,
                stands: true,
                allows_refund: false,
                as_of_seconds: 0,
                fee: Micros::ZERO,
            },
        }))
    }
}
