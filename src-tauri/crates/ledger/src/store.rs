//! The interface of a store: business operations on plain values.
//!
//! Every change is atomic, and is on disk before its method returns. Nobody outside holds a store's memory.
//! The methods that are not async answer from a cache, and wait for nothing.

use std::ops::Deref;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::watch;
use tollbar_money::Micros;

use crate::{
    BackupStore, Buyer, BuyerStore, ConnectionStore, CreditStore, Error, KeyHash, PaymentStore,
    RefundStore, ReportStore, SaleStore, SettlementStore,
};

/// One mode's books, in whichever store keeps them.
#[derive(Clone)]
pub struct Ledger(Arc<dyn Store>);

impl Ledger {
    pub fn new(store: impl Store + 'static) -> Ledger {
        Ledger(Arc::new(store))
    }
}

impl Deref for Ledger {
    type Target = dyn Store;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// Dropping a store without closing it counts as a crash.
#[async_trait]
pub trait Store:
    BuyerStore
    + ConnectionStore
    + SaleStore
    + PaymentStore
    + CreditStore
    + RefundStore
    + SettlementStore
    + ReportStore
    + BackupStore
    + Send
    + Sync
{
    fn is_revoked(&self, key: KeyHash) -> bool {
        self.key(key).is_some_and(|key| key.revoked)
    }

    /// `None` for a key that the ledger does not know.
    fn buyer_of(&self, key: KeyHash) -> Option<Buyer> {
        self.key(key).map(|key| key.buyer)
    }

    fn balance_of(&self, key: KeyHash) -> Micros {
        let buyer = self.buyer_of(key);
        buyer.map_or(Micros::ZERO, |buyer| buyer.funds().balance())
    }

    /// A frozen ledger refuses every change. Returns once those that came before are on disk.
    async fn freeze(&self, is_frozen: bool);

    /// Why the last commit failed, until one succeeds.
    fn fault(&self) -> Option<Error>;

    /// Changes when the ledger starts to fail, and when it works again.
    fn faults(&self) -> watch::Receiver<Option<Error>>;

    /// Commits what is waiting and marks a clean stop. Later writes fail.
    async fn close(&self);
}
