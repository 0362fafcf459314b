//! What the owner has decided about the listeners and the pages.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tollbar_money::Micros;

use crate::address::Address;
use crate::auth::Forwarding;

#[derive(Default)]
pub struct GatewaySettings {
    pub seller: Arc<Seller>,
    pub forwarding: Forwarding,
    /// The public address changes with every start and carries no streams.
    pub has_quick_tunnel: bool,
    /// A second host name of the public listener, which serves sign-in only.
    pub sign_in_address: Option<Address>,
}

/// How the owner appears on buyers' pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seller {
    pub name: Option<String>,
    pub tagline: Option<String>,
    /// An `https:` or `mailto:` URL, like the next.
    pub contact_url: Option<String>,
    pub terms_url: Option<String>,
    /// The amounts of credit to choose from, smallest first.
    pub amounts: Vec<Micros>,
}

impl Default for Seller {
    fn default() -> Seller {
        Seller {
            name: None,
            tagline: None,
            contact_url: None,
            terms_url: None,
            amounts: [5, 10, 25].map(Micros::dollars).into(),
        }
    }
}
