//! Paying for a call, and making sure that a retry is not charged again.

use std::sync::Arc;

use tollbar_money::Micros;

use crate::{DAY_MS, Digest, Product};

/// A call charged this soon before a crash may never have been answered, so one retry of it is free.
pub const CRASH_WINDOW_MS: i64 = 5000;
/// How long a result is kept under an idempotency key, or for a wallet that paid for it.
pub const KEEP_RESULT_MS: i64 = DAY_MS;
/// How long the result of a call whose caller had left is kept for an identical retry.
pub const KEEP_UNDELIVERED_MS: i64 = 10 * 60 * 1000;
pub const MAX_STORED_BYTES_PER_BUYER: i64 = 1 << 30;

/// Why a call cannot be paid for.
#[derive(Debug, PartialEq)]
pub enum Shortfall {
    Credit,
    DailyCap(Micros),
}

/// A call's share of one quota: what may be used free in one day, counted from midnight UTC.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// A keyed hash of whose quota it is, so that no address is stored.
    pub subject: Digest,
    pub amount: i64,
    pub limit: i64,
}

/// A call that has produced a result.
pub struct Sale {
    pub product: Arc<Product>,
    pub digest: Digest,
    pub duration_ms: u32,
    pub basis: Basis,
    /// An idempotency key, and the result that its repeats will get.
    pub keep: Option<(Digest, String)>,
}

/// Why a call had its price, and what it cost the owner.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// Each different one is stored once, so it must hold nothing from the call.
    pub reason: String,
    pub units: Option<i64>,
    pub cost: Micros,
}

impl std::fmt::Display for Basis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.reason)?;
        self.units
            .map_or(Ok(()), |units| write!(f, " Units: {units}."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// For a retry, the call that was charged.
    pub call_id: i64,
    pub charged: Micros,
    /// The part of the charge that gifted credit covered.
    pub gifted: Micros,
    /// `None` when a wallet paid.
    pub balance: Option<Micros>,
}

impl Receipt {
    pub fn for_retry(call_id: i64, balance: Micros) -> Receipt {
        Receipt {
            call_id,
            charged: Micros::ZERO,
            gifted: Micros::ZERO,
            balance: Some(balance),
        }
    }
}

/// The result that was committed under an idempotency key.
pub struct Stored {
    pub digest: Digest,
    pub result: String,
    /// `None` if the call was free.
    pub receipt: Option<Receipt>,
}
