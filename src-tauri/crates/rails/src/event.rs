//! What a provider reports, in the same terms for every provider and however it was learnt.

use tollbar_money::Micros;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Paid {
        payment_id: String,
        /// What the provider's refunds call this payment.
        charge_id: String,
        /// `None` for the seller's other business.
        reference: Option<String>,
        amount: Micros,
        currency: String,
    },
    /// A checkout that can no longer be paid.
    Closed {
        reference: String,
    },
    Reversed(Reversal),
    /// Something was refunded, and the provider has to be asked what.
    RefundsChanged {
        charge_id: String,
        reference: Option<String>,
    },
    /// A fee may have become known.
    ChargeChanged,
}

/// Money that went back to the payer, as that stood at one time.
#[derive(Clone, Debug, PartialEq)]
pub struct Reversal {
    pub kind: ReversalKind,
    pub id: String,
    pub charge_id: String,
    pub amount: Micros,
    pub currency: String,
    /// False for a refund that failed, or a dispute that the seller won.
    pub stands: bool,
    pub as_of_seconds: i64,
    pub fee: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReversalKind {
    Refund,
    Dispute,
    /// A dispute that the seller can still settle with a refund.
    Inquiry,
}

/// How Tollbar came to know of an event.
#[derive(Clone, Copy, Debug)]
pub enum LearntBy {
    Webhook,
    /// The provider was asked when the buyer came back from its checkout.
    BuyersReturn,
    /// The provider was asked when the buyer called again without enough credit.
    Polling,
    /// The provider was asked at start, on waking, or for the owner.
    CatchUp,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebhookError {
    #[error("The header {0} is missing or unreadable.")]
    Header(&'static str),
    #[error("The webhook's timestamp is more than five minutes from this computer's clock.")]
    Stale,
    #[error("No signature matches. Check that both sides have the same whsec_ secret.")]
    Forged,
    #[error("This rail has no signing secret yet.")]
    NoSecret,
    #[error("The event belongs to the other mode.")]
    WrongMode,
    #[error("The event is malformed: {0}.")]
    Malformed(String),
}

impl From<serde_json::Error> for WebhookError {
    fn from(error: serde_json::Error) -> WebhookError {
        WebhookError::Malformed(error.to_string())
    }
}
