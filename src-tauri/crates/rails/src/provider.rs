//! The interface of a checkout provider: the buyer is sent there to pay, and it reports back.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use tollbar_money::Micros;
use url::Url;

use crate::{Event, Fault, Kind, ProviderError, WebhookError};

/// A provider that is set up for one mode.
pub type Rail = Arc<dyn Provider>;

/// Events, a page for each request.
pub type EventPages<'a> = BoxStream<'a, Result<Vec<Event>, ProviderError>>;

/// The methods without a default are all that it takes to be paid. The others are called only if the
/// provider's [`Kind`] says that it has them.
#[async_trait]
pub trait Provider: Send + Sync {
    fn kind(&self) -> &'static Kind;

    /// How it is set up, for `rail list`: a phrase such as "buyers pay at …".
    fn summary(&self) -> String;

    /// Where Tollbar sends its requests or, if it sends none, its buyers. `doctor` tries this address.
    fn service_url(&self) -> Option<&Url>;

    fn pay_button(&self) -> PayButton;

    async fn open_checkout(&self, checkout: &Checkout<'_>) -> Result<Opened, ProviderError>;

    /// Verifies a webhook on its raw bytes. `None` is a genuine event that does not concern Tollbar.
    fn read_webhook(&self, webhook: &Webhook<'_>) -> Result<Option<Event>, WebhookError>;

    /// Whether the provider takes these settings for all that Tollbar does. It changes nothing there.
    async fn check_settings(&self) -> Result<(), ProviderError> {
        Ok(())
    }

    // With `Kind::can_be_asked`.

    /// Whether the key still has its permissions, where those can be edited after it was added.
    async fn check_permissions(&self) -> Result<(), ProviderError> {
        Ok(())
    }

    /// How a checkout has ended. `None` while it may still be paid.
    async fn read_session(&self, _session: &str) -> Result<Option<Event>, ProviderError> {
        Ok(None)
    }

    /// `now_seconds` dates what the provider gives as it stands, with no time of its own.
    fn read_events<'a>(
        &'a self,
        _query: EventQuery<'_>,
        _now_seconds: &'a (dyn Fn() -> i64 + Sync),
    ) -> EventPages<'a> {
        Box::pin(stream::empty())
    }

    /// What the provider kept of a payment, in dollars. `None` until it knows.
    async fn read_fee(&self, _payment_id: &str) -> Result<Option<Micros>, ProviderError> {
        Ok(None)
    }

    // With `RefundSupport::ThroughTollbar`.

    /// Returns the refund as it stands, which may be failed.
    async fn refund(&self, _order: &RefundOrder<'_>) -> Result<Event, ProviderError> {
        Err(unsupported(self.kind(), "refund a payment"))
    }

    // With `Kind::endpoint_secret_field`.

    /// Also removes the endpoint `replaced_id`, whose secret is lost, and any of Tollbar's at the same URL.
    async fn register_endpoint(
        &self,
        _url: &str,
        _replaced_id: Option<&str>,
    ) -> Result<Endpoint, ProviderError> {
        Err(unsupported(self.kind(), "register a webhook endpoint"))
    }

    /// Moves an endpoint and turns it on, or with no URL turns it off. False if the provider no longer has it.
    async fn point_endpoint(&self, _id: &str, _url: Option<&str>) -> Result<bool, ProviderError> {
        Err(unsupported(self.kind(), "move a webhook endpoint"))
    }
}

fn unsupported(kind: &Kind, action: &str) -> ProviderError {
    let message = format!("{} cannot {action} for Tollbar.", kind.brand);
    ProviderError::new(Fault::Refused, message, "")
}

/// A rail's button on the buyer's page.
pub struct PayButton {
    pub label: &'static str,
    /// The small print under it.
    pub note: Option<String>,
}

/// What a buyer is about to pay.
pub struct Checkout<'a> {
    /// The provider must bring this back unchanged with the payment.
    pub reference: &'a str,
    pub amount: Micros,
    /// Who the buyer is told that they are paying.
    pub seller: &'a str,
    pub return_url: &'a str,
    /// Where a buyer goes who turns back without paying.
    pub cancel_url: Option<&'a str>,
    pub now_seconds: i64,
}

pub struct Opened {
    /// Where the buyer pays.
    pub url: Url,
    /// The provider's id for the checkout, if it can be asked about it.
    pub session: Option<String>,
}

/// A webhook as it arrived, not yet verified.
pub struct Webhook<'a> {
    /// Looks a header up by its name in lower case.
    pub header: &'a (dyn Fn(&str) -> Option<String> + Sync),
    pub body: &'a [u8],
    pub now_seconds: i64,
}

impl Webhook<'_> {
    pub fn required_header(&self, name: &'static str) -> Result<String, WebhookError> {
        (self.header)(name).ok_or(WebhookError::Header(name))
    }
}

pub enum EventQuery<'a> {
    /// All that may have happened in this span of Unix seconds.
    During(Range<i64>),
    /// The refunds of the payment with this charge id.
    RefundsOf(&'a str),
}

pub struct RefundOrder<'a> {
    pub charge_id: &'a str,
    pub amount: Micros,
    pub currency: &'a str,
    /// Asking again under the same key must refund nothing more.
    pub idempotency_key: &'a str,
    pub now_seconds: i64,
}

/// A webhook endpoint that Tollbar has just registered.
pub struct Endpoint {
    pub id: String,
    pub secret: String,
}
