//! The two sealed tokens of a payment. Each carries a key's hash, never the key.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{CheckoutId, KeyHash, ServerId};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Item;

use crate::ServerTerms;
use crate::seal::Sealed;
use crate::site::Site;

const LINK_SECONDS: i64 = 24 * 60 * 60;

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

impl Sealed for Link {
    const PURPOSE: &'static str = "link";
}

impl Link {
    pub(crate) fn new(
        site: &Site,
        terms: &ServerTerms,
        key: KeyHash,
        item: Item,
        price: Micros,
    ) -> Link {
        Link {
            mode: terms.mode,
            key,
            server: terms.id,
            item,
            price,
            expires_at_seconds: site.gateway.now_seconds() + LINK_SECONDS,
        }
    }

    pub(crate) fn url(&self, site: &Site) -> String {
        format!("{}/pay/{}", site.origin, site.gateway.seal.close(self))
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

impl Sealed for Reference {
    const PURPOSE: &'static str = "reference";
    const PREFIX: &'static str = "tbr_";
}

/// The links seen lately, so that reloading a page does not count as opening another.
pub struct OpenedLinks(Mutex<LruCache<Link, ()>>);

impl Default for OpenedLinks {
    fn default() -> OpenedLinks {
        OpenedLinks(Mutex::new(LruCache::new(
            const { NonZeroUsize::new(4096).unwrap() },
        )))
    }
}

impl OpenedLinks {
    pub fn is_first_visit(&self, link: &Link) -> bool {
        self.0.lock().put(link.clone(), ()).is_none()
    }
}
