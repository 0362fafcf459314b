//! Ways to pay: checkouts that a provider hosts, and wallets that sign an authorization.
//!
//! A checkout provider is described by a [`Kind`] and implements [`Provider`]. The [`providers`]
//! module lists them all, and no code outside it knows one from another.

mod error;
mod event;
mod kind;
mod provider;
pub mod providers;
mod service;
mod signature;
pub mod wallet;

pub use error::{Fault, ProviderError};
pub use event::{Event, LearntBy, Reversal, ReversalKind, WebhookError};
pub use kind::{Amounts, Field, Kind, RefundSupport, Shown, Values};
pub use provider::{
    Checkout, Endpoint, EventPages, EventQuery, Opened, PayButton, Provider, Rail, RefundOrder,
    Webhook,
};
pub use service::ServiceError;
pub use signature::{InvalidSecret, Signature, WebhookSecret};
