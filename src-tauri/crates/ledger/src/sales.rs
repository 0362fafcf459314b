//! Paying for a call, and making sure that a retry is not charged again.
//!
//! ```text
//!                    +-- capture, give_away --> on disk
//! reserve --> Hold --+
//!                    +-- release, a failed commit or a crash --> as if it had never been
//! ```

use std::sync::Arc;

use async_trait::async_trait;
use tollbar_money::Micros;

use crate::{BuyerId, CallId, Count, DAY_MS, Digest, Error, Product};

/// A call charged this soon before a crash may never have been answered, so one retry of it is free.
pub const CRASH_WINDOW_MS: i64 = 5000;
/// How long a result is kept under an idempotency key, or for a wallet that paid for it.
pub const KEEP_RESULT_MS: i64 = DAY_MS;
/// How long the result of a call whose caller had left is kept for an identical retry.
pub const KEEP_UNDELIVERED_MS: i64 = 10 * 60 * 1000;
pub const MAX_STORED_BYTES_PER_BUYER: i64 = 1 << 30;

/// Something that can pay for a call, or credit that must not be spent for a while.
#[derive(Clone, Debug)]
pub enum Source {
    /// An earlier charge for this request, whose result the buyer may not have had.
    Retry(BuyerId, Digest),
    /// All of these shares of today's quotas.
    Quotas(Vec<Share>),
    /// A buyer's credit, within its daily cap.
    Credit(BuyerId, Micros),
    /// A wallet pays. The amount only counts towards the buyer's daily cap meanwhile.
    Wallet(BuyerId, Micros),
    /// Credit that is about to be refunded, which no cap limits.
    Refund(BuyerId, Micros),
    /// All the credit that no call holds, so that the buyer's next call meets a 402.
    AllCredit(BuyerId),
}

/// Stands for what was reserved. It must be captured, given away or released: dropping it does nothing.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    pub id: HoldId,
    /// Which of the sources it is of, counted from 0.
    pub source: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HoldId(pub u64);

/// Why a call cannot be paid for.
#[derive(Debug, PartialEq)]
pub enum Shortfall {
    /// No source has enough.
    Funds,
    DailyCap(Micros),
    /// What is spent leaves room under the cap, but calls in progress hold it.
    DailyCapHeld(Micros),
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
    pub call_id: CallId,
    pub charged: Micros,
    /// The part of the charge that gifted credit covered.
    pub gifted: Micros,
    /// `None` when a wallet paid.
    pub balance: Option<Micros>,
}

impl Receipt {
    pub fn for_retry(call_id: CallId, balance: Micros) -> Receipt {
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

#[async_trait]
pub trait SaleStore {
    /// Sets aside the first of the sources that has enough. Each is checked and taken in one atomic step, in which
    /// what calls in flight hold counts as spent. A daily cap ends the search, so that nobody buys credit in vain.
    async fn reserve(&self, sources: &[Source]) -> Result<Result<Hold, Shortfall>, Error>;

    /// Records a call that credit or a free retry pays for. It charges `amount`, which is at most what was reserved,
    /// and so is zero for a retry. The hold ends whatever happens, and after an error nothing has been charged.
    async fn capture(&self, hold: Hold, amount: Micros, sale: Sale) -> Result<Receipt, Error>;

    /// Records a free call that used up its shares of quotas, and what it cost the owner. The hold ends whatever happens.
    async fn give_away(&self, hold: Hold, product: Arc<Product>, cost: Micros)
    -> Result<(), Error>;

    /// Gives back what was reserved. It does nothing to a hold that has ended.
    fn release(&self, hold: Hold);

    /// The result that a hold on a free retry is owed. `None` if it was lost in a crash, and the call has to run again.
    async fn undelivered_result(&self, hold: Hold) -> Result<Option<String>, Error>;

    /// Keeps the result of a charged call whose caller had left, for one identical retry.
    async fn store_undelivered(
        &self,
        buyer: BuyerId,
        call: CallId,
        digest: Digest,
        result: String,
    ) -> Result<(), Error>;

    /// The result that a buyer's idempotency key has, until it expires.
    async fn stored(
        &self,
        buyer: BuyerId,
        idempotency_key: Digest,
    ) -> Result<Option<Stored>, Error>;

    /// Keeps the result of a free call under its idempotency key, if the buyer has room for it.
    async fn keep_free_result(
        &self,
        buyer: BuyerId,
        idempotency_key: Digest,
        digest: Digest,
        result: String,
    ) -> Result<(), Error>;

    /// How much of a quota is used or reserved.
    fn used_today(&self, subject: Digest) -> i64;

    /// Counts an event. It reaches the disk within a few seconds, and before any report.
    fn count(&self, product: &Arc<Product>, count: Count);

    /// Counts those of a call's events that happened, in one step.
    fn count_all(&self, product: &Arc<Product>, events: &[Option<Count>]);
}
