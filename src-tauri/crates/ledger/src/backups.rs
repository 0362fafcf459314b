//! Telling whether one ledger goes on from another, and what a damaged one gave up.

use tollbar_money::Micros;

use crate::BuyerId;

/// How far a ledger has come. Entries, keys and revocations are only ever added, so they say that.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    pub last_entry: Option<MarkedEntry>,
    pub last_entry_ms: Option<i64>,
    pub keys: usize,
    pub revoked_keys: usize,
}

impl Mark {
    /// Whether the marked ledger has come further than books with these keys.
    pub fn has_more_keys(&self, keys: usize, revoked_keys: usize) -> bool {
        self.keys > keys || self.revoked_keys > revoked_keys
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct MarkedEntry {
    pub id: i64,
    pub at_ms: i64,
    pub buyer: BuyerId,
    pub amount: Micros,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Salvaged {
    /// Those that the backup lacked, wallets' included.
    pub payments: u32,
    pub keys: u32,
    /// Whether it is known of every key whether it works.
    pub has_all_keys: bool,
    pub has_all_wallet_payments: bool,
}
