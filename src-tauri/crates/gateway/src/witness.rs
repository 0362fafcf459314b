//! What the gateway tells the owner's side as it happens.

use std::sync::Arc;

use tollbar_ledger::{Buyer, KeyHash, Receipt, Settlement};
use tollbar_money::Micros;
use tollbar_pricing::{Item, Tariff};

use crate::{ClientAddress, Quoted, Server};

/// Called on the buyer's path, so it must return at once.
pub trait Witness: Send + Sync {
    fn call_ended(&self, report: CallReport<'_>);
}

pub struct CallReport<'a> {
    pub server: &'a Server,
    pub item: &'a Item,
    /// The key that was sent or implied, or that a 402 handed out.
    pub key: Option<KeyHash>,
    /// False if the key was made for a caller that had none.
    pub sent_key: bool,
    pub buyer: Option<&'a Arc<Buyer>>,
    pub address: ClientAddress,
    /// `None` if it ended before it had a price.
    pub quoted: Option<(&'a Arc<Tariff>, Quoted)>,
    pub arguments: Option<&'a str>,
    pub result: Option<&'a str>,
    /// How long the server took, if the call ran.
    pub duration_ms: Option<u32>,
    pub settlement: Option<&'a Settlement>,
    /// What a wallet that got no further claimed to be: its protocol and its address.
    pub unverified_payer: Option<(&'static str, String)>,
    pub end: CallEnd,
}

#[derive(Clone, Debug)]
pub enum CallEnd {
    Offered(Micros),
    Free,
    /// One of the day's free calls.
    Allowance,
    /// The charge is zero for a retry that an earlier call paid for.
    Sold(Receipt),
    /// A wallet's payment of this amount may have gone through.
    Pending(Micros),
    /// Tollbar turned it away, so the server never saw it.
    Refused(String),
    Failed(String),
}
