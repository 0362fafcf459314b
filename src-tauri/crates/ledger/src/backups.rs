//! Copying a ledger, telling whether one ledger goes on from another, and what a damaged one gave
//! up.

use std::path::Path;

use async_trait::async_trait;
use tollbar_money::Micros;

use crate::{BuyerId, Error};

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

#[async_trait]
pub trait BackupStore {
    /// Writes a copy that is whole as of one instant. Results are kept for a day only, so they go
    /// along only if the copy is to take this ledger's place. Without its result, a retry runs
    /// again free.
    async fn copy_to(&self, path: &Path, with_results: bool) -> Result<(), Error>;

    async fn mark(&self) -> Result<Mark, Error>;

    /// Whether this ledger is the marked one, or a later state of it.
    async fn continues(&self, mark: &Mark) -> Result<bool, Error>;

    /// Notes that this ledger takes the place of a later one.
    async fn note_restore(&self) -> Result<(), Error>;

    /// Whether it had been restored when it was opened. If not, it lacks no replacement.
    fn was_restored(&self) -> bool;

    /// Enters what a damaged ledger knew about who has paid, and which keys reach that credit.
    async fn salvage(&self, path: &Path) -> Result<Salvaged, Error>;
}
