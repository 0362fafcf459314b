//! A wallet's payment on its way into the books: the intent first, then how it ended.
//!
//! ```text
//! intent --> Pending --> Settled
//!               |           ^
//!               v           |  unless the rejection was final
//!            Rejected ------+
//! ```
//!
//! A settlement counts in no total until it has settled, and it settles once, however often and by
//! whomever that is reported.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tollbar_money::Micros;

use crate::{Basis, CallId, Digest, Error, Hold, KeyHash, Product, SettlementId};

/// The rail of the payments with which wallets buy credit.
pub const WALLET_RAIL: &str = "wallet";

/// The use of one authorization.
#[derive(Clone)]
pub struct Spend {
    pub payer: String,
    pub nonce: [u8; 32],
    /// The digest of its quote id.
    pub quote: Digest,
}

pub struct Intent {
    pub spend: Spend,
    pub protocol: String,
    pub network: String,
    pub amount: Micros,
    pub digest: Digest,
    pub idempotency_key: Option<Digest>,
    /// The buyer, and its label if it has to be made.
    pub key: KeyHash,
    pub label: Option<String>,
    /// `None` to buy credit.
    pub product: Option<Arc<Product>>,
    pub duration_ms: u32,
    pub basis: Basis,
    pub instruction: String,
    pub result: String,
}

pub enum Ending {
    Settled {
        transaction: String,
    },
    /// Unless it is final, the authorization is still watched, and may yet turn out settled.
    Rejected {
        reason: String,
        payer_at_fault: bool,
        is_final: bool,
    },
    Unknown {
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettlementState {
    /// The money may or may not have moved.
    Pending,
    Settled,
    Rejected,
}

#[derive(Clone, Debug)]
pub struct Settlement {
    pub id: SettlementId,
    pub at_ms: i64,
    pub payer: String,
    pub protocol: String,
    pub network: String,
    pub amount: Micros,
    /// Stands for the request that it pays for.
    pub digest: Digest,
    pub key: KeyHash,
    pub label: Option<String>,
    /// `None` when it buys credit.
    pub product: Option<Arc<Product>>,
    pub duration_ms: u32,
    pub basis: Basis,
    pub state: SettlementState,
    /// Present while the authorization could still be settled, even if it was rejected.
    pub instruction: Option<String>,
    pub reason: Option<String>,
    pub ended_at_ms: Option<i64>,
    pub transaction: Option<String>,
    pub call_id: Option<CallId>,
    pub delivered: bool,
}

/// How a payer's earlier settlements have gone.
pub struct Standing {
    pub pending: i64,
    pub last_fault_ms: Option<i64>,
}

#[async_trait]
pub trait SettlementStore {
    /// Claims a payer's nonce or request until the hold is released. `None` if another keeps it for
    /// too long.
    async fn claim(
        &self,
        payer: &str,
        subject: Digest,
        patience: Duration,
    ) -> Result<Option<Hold>, Error>;

    /// Once this returns, the payment and the result that it buys survive a crash.
    async fn begin_settlement(&self, intent: Intent) -> Result<Settlement, Error>;

    /// Makes a later authorization stand for an earlier settlement, so that it is never settled
    /// itself.
    async fn stand_in(&self, spend: Spend, settlement: SettlementId) -> Result<(), Error>;

    async fn end_settlement(&self, id: SettlementId, ending: Ending) -> Result<Settlement, Error>;

    async fn mark_delivered(&self, id: SettlementId) -> Result<(), Error>;

    async fn settlement(&self, id: SettlementId) -> Result<Settlement, Error>;

    /// The id of the settlement that an authorization led to, and the digest of the quote id that
    /// came with it.
    async fn authorization(
        &self,
        payer: &str,
        nonce: [u8; 32],
    ) -> Result<Option<(SettlementId, Digest)>, Error>;

    /// Those whose authorization could still move money, oldest first.
    async fn open_settlements(&self) -> Result<Vec<Settlement>, Error>;

    /// Newest first.
    async fn recent_settlements(&self, limit: u32) -> Result<Vec<Settlement>, Error>;

    /// `None` once it has expired.
    async fn settlement_result(&self, id: SettlementId) -> Result<Option<String>, Error>;

    /// Whether any payment of this payer's has settled.
    async fn has_paid(&self, payer: &str) -> Result<bool, Error>;

    async fn standing(&self, payer: &str) -> Result<Standing, Error>;
}
