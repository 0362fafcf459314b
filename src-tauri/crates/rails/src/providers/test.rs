//! The built-in checkout for play money. Tollbar plays the provider too, in the custom rail's protocol.
//!
//! It is always there in test mode, on the local listener, so it is not among the providers that an
//! owner can add.

use async_trait::async_trait;
use tollbar_money::Micros;
use url::Url;

use super::custom::{self, Body};
use crate::{
    Amounts, Checkout, Event, Fault, Kind, Opened, PayButton, Provider, ProviderError, RefundOrder,
    RefundSupport, Reversal, ReversalKind, Signature, Webhook, WebhookError, WebhookSecret,
};

/// Where the gateway serves the checkout's page.
pub const CHECKOUT_PATH: &str = "/checkout/test";

pub static KIND: Kind = Kind {
    name: "test",
    brand: "The test rail",
    title: "Test checkout",
    about: "Buyers pay with play money.",
    help: "",
    fields: &[],
    amounts: Amounts::ANY,
    refunds: RefundSupport::ThroughTollbar,
    can_be_asked: false,
    endpoint_secret_field: None,
    connect: |_, _| {
        Err(ProviderError::new(
            Fault::Refused,
            "The test rail is built in.",
            "",
        ))
    },
};

pub struct TestProvider {
    secret: WebhookSecret,
}

/// A webhook that is ready to be sent.
pub struct SignedWebhook {
    pub body: Vec<u8>,
    pub signature: Signature,
}

impl TestProvider {
    pub fn new(signing_key: &[u8]) -> TestProvider {
        TestProvider {
            secret: WebhookSecret::new(signing_key),
        }
    }

    /// The provider's part: the webhook that reports a payment.
    pub fn report_payment(
        &self,
        payment_id: String,
        reference: String,
        amount: Micros,
        now_seconds: i64,
    ) -> SignedWebhook {
        let body = Body::Paid {
            payment_id,
            reference: Some(reference),
            amount_micros: amount,
            currency: "USD".into(),
        };
        let body = serde_json::to_vec(&body).expect("an event always serializes");
        let event_id = format!("evt_{:016x}", rand::random::<u64>());
        let signature = self.secret.sign(event_id, now_seconds, &body);
        SignedWebhook { body, signature }
    }
}

#[async_trait]
impl Provider for TestProvider {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn summary(&self) -> String {
        "buyers pay with play money".into()
    }

    fn service_url(&self) -> Option<&Url> {
        None
    }

    fn pay_button(&self) -> PayButton {
        PayButton {
            label: "Pay with play money",
            note: None,
        }
    }

    /// The checkout is on the listener that the buyer will return to.
    async fn open_checkout(&self, checkout: &Checkout<'_>) -> Result<Opened, ProviderError> {
        let url = Url::parse(checkout.return_url).and_then(|url| url.join(CHECKOUT_PATH));
        let url = url.map_err(|error| ProviderError::new(Fault::Refused, error, ""))?;
        Ok(custom::open_at(url, checkout))
    }

    fn read_webhook(&self, webhook: &Webhook<'_>) -> Result<Option<Event>, WebhookError> {
        self.secret.verify_webhook(webhook)?;
        custom::read_event(webhook.body)
    }

    /// No money has to move, so a refund is made at once. Its id is its key, which makes a repeat the same refund.
    async fn refund(&self, order: &RefundOrder<'_>) -> Result<Event, ProviderError> {
        Ok(Event::Reversed(Reversal {
            kind: ReversalKind::Refund,
            id: order.idempotency_key.into(),
            charge_id: order.charge_id.into(),
            amount: order.amount,
            currency: order.currency.into(),
            stands: true,
            as_of_seconds: order.now_seconds,
            fee: Micros::ZERO,
        }))
    }
}
