//! Ways to pay: checkouts that report by signed webhook, and wallets that sign an authorization.

mod custom;
mod signature;
pub mod wallet;

pub use custom::{Checkout, Event, Rail};
pub use signature::{Signature, WebhookSecret};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebhookError {
    #[error("The header {0} is missing or unreadable.")]
    Header(&'static str),
    #[error("The webhook-timestamp is more than five minutes from this computer's clock.")]
    Stale,
    #[error("No signature matches. Check that both sides have the same whsec_ secret.")]
    Forged,
    #[error("The event is malformed: {0}.")]
    Malformed(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("The signing secret is not whsec_ followed by base64.")]
    Secret,
    #[error("\"{0}\" is not an http or https URL.")]
    CheckoutUrl(String),
}
