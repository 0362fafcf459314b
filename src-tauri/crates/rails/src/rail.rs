//! A rail with a hosted checkout: the buyer is sent there, and the provider reports back.

use std::sync::Arc;

use serde::Deserialize;
use tollbar_money::Micros;
use url::Url;

use crate::custom::Custom;
use crate::stripe::{Stripe, StripeError};
use crate::{Event, WebhookError};

#[derive(Clone)]
pub enum Rail {
    /// The built-in checkout for play money, which speaks the custom protocol.
    Test(Arc<Custom>),
    Custom(Arc<Custom>),
    Stripe(Arc<Stripe>),
}

#[derive(Deserialize)]
pub struct Checkout {
    pub reference: String,
    pub amount_micros: Micros,
    pub return_url: String,
    /// Where a buyer goes who turns back without paying. The custom rail's protocol has no place for it.
    #[serde(skip)]
    pub cancel_url: Option<String>,
}

pub struct Opened {
    pub url: Url,
    /// The provider's id for the checkout, if it can be asked about it.
    pub session: Option<String>,
}

impl Rail {
    pub const TEST: &str = "test";
    pub const CUSTOM: &str = "custom";
    pub const STRIPE: &str = "stripe";

    pub fn name(&self) -> &'static str {
        match self {
            Rail::Test(_) => Rail::TEST,
            Rail::Custom(_) => Rail::CUSTOM,
            Rail::Stripe(_) => Rail::STRIPE,
        }
    }

    pub fn least(&self) -> Micros {
        if matches!(self, Rail::Stripe(_)) {
            Stripe::LEAST
        } else {
            Micros::CENT
        }
    }

    /// Why the rail cannot collect this amount, if it cannot.
    pub fn objection(&self, amount: Micros) -> Option<String> {
        let least = self.least();
        match self {
            _ if amount < least => Some(format!("The amount must be at least {least}.")),
            Rail::Stripe(_) if !amount.is_whole_cents() => {
                Some("A card payment must be in whole cents.".into())
            }
            _ => None,
        }
    }

    /// `seller` is what the buyer sees on the provider's page.
    pub async fn open(
        &self,
        checkout: &Checkout,
        seller: &str,
        now_seconds: i64,
    ) -> Result<Opened, StripeError> {
        match self {
            Rail::Test(custom) | Rail::Custom(custom) => Ok(Opened {
                url: custom.open(checkout),
                session: None,
            }),
            Rail::Stripe(stripe) => stripe.open(checkout, seller, now_seconds).await,
        }
    }

    /// Verifies a webhook on its raw bytes. `None` is a genuine event that does not concern Tollbar.
    pub fn read<'a>(
        &self,
        header: impl Fn(&str) -> Option<&'a str>,
        now_seconds: i64,
        body: &[u8],
    ) -> Result<Option<Event>, WebhookError> {
        match self {
            Rail::Test(custom) | Rail::Custom(custom) => custom.read(header, now_seconds, body),
            Rail::Stripe(stripe) => stripe.read(header, now_seconds, body),
        }
    }
}
