//! The two tokens of a payment. Each carries a key's hash, never the key.

use serde::{Deserialize, Serialize};
use tollbar_ledger::{CheckoutId, KeyHash, ServerId};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Item;

use crate::{Signer, Token};

/// What a 402 hands out. Once it has expired it opens no new checkout.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    pub mode: Mode,
    pub key: KeyHash,
    pub server: ServerId,
    pub item: Item,
    /// What the call was quoted.
    pub price: Micros,
    pub expires_at_seconds: i64,
}

impl Token for Link {
    const PURPOSE: &'static str = "link";
}

impl Link {
    /// How long a new link opens checkouts.
    pub const VALID_SECONDS: i64 = 24 * 60 * 60;

    /// `origin` is the address of the listener that hands it out.
    pub fn url(&self, signer: &Signer, origin: &str) -> String {
        format!("{origin}/pay/{}", signer.sign(self))
    }
}

/// What a checkout is opened with and its webhook brings back. It never expires, and providers hold
/// on to it, so its layout must not change.
#[derive(Serialize, Deserialize)]
pub struct Reference {
    pub checkout: CheckoutId,
    pub mode: Mode,
    pub rail: String,
    pub key: KeyHash,
    pub amount: Micros,
    /// Whose 402 led here, for the funnel.
    pub offer: Option<(ServerId, Item)>,
}

impl Token for Reference {
    const PURPOSE: &'static str = "reference";
    const PREFIX: &'static str = "tbr_";
}
