//! Ways to pay: checkouts that report by signed webhook, and wallets that sign an authorization.

pub mod custom;
mod event;
mod rail;
mod service;
mod signature;
pub mod stripe;
pub mod wallet;

pub use event::{Event, LearntBy, WebhookError};
pub use rail::{Checkout, Opened, Rail};
pub use service::ServiceError;
pub use signature::{Signature, WebhookSecret};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("The signing secret is not whsec_ followed by base64.")]
    Secret,
    #[error("\"{0}\" is not an http or https URL.")]
    CheckoutUrl(String),
}
