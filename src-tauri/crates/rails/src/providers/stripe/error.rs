//! How a request to Stripe fails, and what that means in the terms of any provider.

use serde_json::Value;

use super::{API_URL, KEY};
use crate::{Fault, ProviderError, ServiceError};

const COPY_THE_KEY: &str = "Copy the secret key from Stripe's dashboard, under API keys.";

#[derive(Clone, Debug, thiserror::Error)]
pub enum StripeError {
    #[error("{0}.")]
    Key(String),
    #[error("Stripe {0}.")]
    Service(#[from] ServiceError),
    #[error("Stripe refused ({status}): {message}")]
    Refused {
        status: u16,
        code: RefusalCode,
        message: String,
    },
    #[error("This restricted key may not {}.", .0.join(", or "))]
    Permissions(Vec<&'static str>),
    #[error("Stripe's answer cannot be used: {0}.")]
    Answer(String),
}

/// The error codes that Tollbar acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalCode {
    /// Below the minimum of the currency that the seller is paid in.
    AmountTooSmall,
    AmountTooLarge,
    /// Stripe sends it with status 400 as well as 429.
    RateLimit,
    Other,
}

impl RefusalCode {
    pub fn of(body: &Value) -> RefusalCode {
        match body["error"]["code"].as_str() {
            Some("amount_too_small") => RefusalCode::AmountTooSmall,
            Some("amount_too_large") => RefusalCode::AmountTooLarge,
            Some("rate_limit") => RefusalCode::RateLimit,
            _ => RefusalCode::Other,
        }
    }
}

impl StripeError {
    /// Whether asking again can help without the owner changing anything.
    pub fn is_retryable(&self) -> bool {
        match self {
            StripeError::Refused {
                code: RefusalCode::RateLimit,
                ..
            } => true,
            StripeError::Refused { status, .. } => !(400..=404).contains(status),
            StripeError::Key(_)
            | StripeError::Permissions(_)
            | StripeError::Service(ServiceError::Url) => false,
            StripeError::Service(_) | StripeError::Answer(_) => true,
        }
    }
}

impl From<StripeError> for ProviderError {
    fn from(error: StripeError) -> ProviderError {
        if error.is_retryable() {
            return ProviderError::unavailable(error);
        }
        let (fault, next_step) = match &error {
            StripeError::Key(_) => (Fault::InvalidField(KEY), COPY_THE_KEY),
            StripeError::Service(_) => (
                Fault::InvalidField(API_URL),
                "Leave the API address empty for Stripe's own.",
            ),
            StripeError::Permissions(_) => (
                Fault::KeyRefused,
                "Allow that in Stripe's dashboard, under API keys, or use a secret key.",
            ),
            StripeError::Refused {
                code: RefusalCode::AmountTooSmall,
                message,
                ..
            } => (Fault::AmountTooSmall(message.clone()), ""),
            StripeError::Refused {
                code: RefusalCode::AmountTooLarge,
                message,
                ..
            } => (Fault::AmountTooLarge(message.clone()), ""),
            StripeError::Refused { status: 401, .. } => (Fault::KeyRefused, COPY_THE_KEY),
            StripeError::Refused { status: 403, .. } => (Fault::KeyRefused, ""),
            StripeError::Refused { .. } | StripeError::Answer(_) => (Fault::Refused, ""),
        };
        ProviderError::new(fault, error, next_step)
    }
}
