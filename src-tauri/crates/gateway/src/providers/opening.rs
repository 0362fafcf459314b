//! Opening a checkout at its provider. The owner is told all of a refusal, and the buyer what concerns them.

use std::sync::atomic::Ordering;

use tollbar_money::Mode;
use tollbar_rails::stripe::{RefusalCode, StripeError};
use tollbar_rails::{Checkout, Opened, Rail};

use crate::Gateway;

/// Why no checkout was opened. Stripe's other messages can name the seller's account, so they are left out.
pub enum NotOpened {
    /// With Stripe's own words, which give the limit in the seller's currency.
    AmountTooSmall(String),
    AmountTooLarge(String),
    /// These two last until the seller acts.
    KeyRefused,
    AccountRefused,
    /// It may work in a while.
    Unavailable,
}

impl From<StripeError> for NotOpened {
    fn from(error: StripeError) -> NotOpened {
        match error {
            _ if !error.is_lasting() => NotOpened::Unavailable,
            StripeError::Refused {
                code: RefusalCode::AmountTooSmall,
                message,
                ..
            } => NotOpened::AmountTooSmall(message),
            StripeError::Refused {
                code: RefusalCode::AmountTooLarge,
                message,
                ..
            } => NotOpened::AmountTooLarge(message),
            StripeError::Refused {
                status: 401 | 403, ..
            } => NotOpened::KeyRefused,
            _ => NotOpened::AccountRefused,
        }
    }
}

impl Gateway {
    /// `seller` is what the buyer sees on the provider's page.
    pub(crate) async fn open_at_provider(
        &self,
        mode: Mode,
        rail: &Rail,
        checkout: &Checkout,
        seller: &str,
    ) -> Result<Opened, NotOpened> {
        let opened = rail.open(checkout, seller, self.now_seconds()).await;
        if matches!(rail, Rail::Stripe(_)) {
            let amount = checkout.amount_micros;
            let problem = opened
                .as_ref()
                .err()
                .map(|error| format!("A checkout of {amount} could not be opened. {error}"));
            let had_failed = self.open_checkouts[mode]
                .last_opening_failed
                .swap(problem.is_some(), Ordering::Relaxed);
            // A checkout that opens ends the problem of one that did not, and no other.
            if problem.is_some() || had_failed {
                self.witness.provider_asked(mode, problem);
            }
        }
        Ok(opened?)
    }
}
