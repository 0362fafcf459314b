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

use tollbar_money::Micros;

use crate::{Basis, Digest, KeyHash, Product};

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
    pub id: i64,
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
    pub call_id: Option<i64>,
    pub delivered: bool,
}

/// How a payer's earlier settlements have gone.
pub struct Standing {
    pub pending: i64,
    pub last_fault_ms: Option<i64>,
    pub has_room_for_results: bool,
}
