//! Paying for a call, and making sure that a retry is not charged again.
//!
//! ```text
//!           +-- an earlier call's result, or a refusal
//! reserve --+           +-- capture, give_away --> on disk
//!           +-- Hold ---+
//!                       +-- release, a failed commit or a crash --> as if it had never been
//! ```

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tollbar_money::Micros;

use crate::{BuyerId, CallId, Caps, Count, DAY_MS, Digest, Error, KeyHash, Product, Settlement};

/// A call charged this soon before a crash may never have been answered, so one retry of it is
/// free.
pub const CRASH_WINDOW_MS: i64 = 5000;
/// How long a result is kept under an idempotency key, or for a wallet that paid for it.
pub const KEEP_RESULT_MS: i64 = DAY_MS;
/// How long the result of a call whose caller had left is kept for an identical retry.
pub const KEEP_UNDELIVERED_MS: i64 = 10 * 60 * 1000;
/// The same goes for each wallet.
pub const MAX_STORED_BYTES_PER_BUYER: i64 = 1 << 30;

/// Who sends which request: all that tells a retry from a new call, whether credit or a wallet
/// pays.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub request: Digest,
    pub idempotency_key: Option<Digest>,
    pub buyer: Option<BuyerId>,
    /// A wallet that has proved its address.
    pub payer: Option<String>,
    /// Of wallets' purchases, only those for this key count. With neither this nor a payer, none
    /// does.
    pub key: Option<KeyHash>,
    /// Stands for the idempotency key and its sender, who need never have paid.
    pub stranger: Option<Digest>,
    /// How long to wait for another call that has claimed the idempotency key.
    pub patience: Duration,
}

/// Something that can pay for a call, or credit that must not be spent for a while.
#[derive(Clone, Debug)]
pub enum Source {
    /// Nothing has to be set aside.
    Unlimited,
    /// All of these shares of today's quotas.
    Quotas(Vec<Share>),
    /// A buyer's credit, within its daily cap.
    Credit(BuyerId, Micros),
    /// A wallet pays. The amount only counts towards a buyer's daily cap meanwhile, if one is
    /// named.
    Wallet(Option<BuyerId>, Micros),
    /// Credit that is about to be refunded, which no cap limits.
    Refund(BuyerId, Micros),
    /// All the credit that no call holds, so that the buyer's next call meets a 402.
    AllCredit(BuyerId),
}

/// Stands for what was reserved. It must be captured, given away or released: dropping it does
/// nothing.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold(pub u64);

/// What came of [`SaleStore::reserve`].
#[derive(Debug)]
pub enum Reserved {
    /// A new call. `source` is the place in the list of what pays for it, counted from 0.
    Funded {
        hold: Hold,
        source: usize,
    },
    /// The caller was charged for this request and may not have had the result. Capturing zero ends
    /// that right. If a crash or a restore took the result, the call has to run again first.
    Owed {
        hold: Hold,
        result: Option<String>,
    },
    /// The call repeats an earlier one. Nothing is held.
    Earlier(Box<Earlier>),
    Refused(Shortfall),
}

/// An earlier call under the same idempotency key, or a wallet's purchase that was never delivered.
#[derive(Debug)]
pub struct Earlier {
    pub result: String,
    /// `None` if the call was free, or its settlement is pending.
    pub receipt: Option<Receipt>,
    /// For a wallet's purchase. While it is pending, the result must not leave.
    pub settlement: Option<Settlement>,
}

/// Why a call may not run.
#[derive(Debug, PartialEq)]
pub enum Shortfall {
    /// No source has enough.
    Funds,
    /// The cap that the owner gave the buyer.
    DailyCap(Micros),
    /// What is spent leaves room under the cap, but calls in progress hold it.
    DailyCapHeld(Micros),
    /// A cap that the buyer set itself.
    OwnCap(OwnCap),
    /// The idempotency key was used for another request.
    Conflict,
    /// Another call kept its claim on the idempotency key for too long.
    StillRunning,
    /// The result would have to be stored, and too much is stored for this buyer or wallet.
    NoRoomForResult,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnCap {
    pub kind: OwnCapKind,
    pub cap: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OwnCapKind {
    Call {
        price: Micros,
    },
    Day,
    /// What is spent leaves room under the day's cap, but calls in progress hold it.
    DayHeld,
}

/// The caps on a buyer, and what counts against them today.
#[derive(Clone, Copy, Debug)]
pub struct Spending {
    pub owners_cap: Option<Micros>,
    pub caps: Caps,
    pub spent: Micros,
    pub held: Micros,
}

impl Spending {
    /// A cap that will still refuse the call once other calls have ended comes first.
    pub fn admit(&self, price: Micros) -> Result<(), Shortfall> {
        let passed = |cap: Option<Micros>, amount: Micros| cap.filter(|cap| amount > *cap);
        let own = |kind, cap| Err(Shortfall::OwnCap(OwnCap { kind, cap }));
        let would_spend = self.spent + price;
        if let Some(cap) = passed(self.owners_cap, would_spend) {
            Err(Shortfall::DailyCap(cap))
        } else if let Some(cap) = passed(self.caps.per_call, price) {
            own(OwnCapKind::Call { price }, cap)
        } else if let Some(cap) = passed(self.caps.per_day, would_spend) {
            own(OwnCapKind::Day, cap)
        } else if let Some(cap) = passed(self.owners_cap, would_spend + self.held) {
            Err(Shortfall::DailyCapHeld(cap))
        } else if let Some(cap) = passed(self.caps.per_day, would_spend + self.held) {
            own(OwnCapKind::DayHeld, cap)
        } else {
            Ok(())
        }
    }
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
    /// The result, if it was reserved under an idempotency key.
    pub keep: Option<String>,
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
    pub fn for_retry(call_id: CallId, balance: Option<Micros>) -> Receipt {
        Receipt {
            call_id,
            charged: Micros::ZERO,
            gifted: Micros::ZERO,
            balance,
        }
    }
}

#[async_trait]
pub trait SaleStore: Sync {
    /// Decides in one atomic step whether a call may run, and what pays for it:
    ///
    /// 1. It claims the attempt's idempotency key, until the hold ends.
    /// 2. It looks for an earlier call that this one repeats. With no sources, that is all that it can find.
    /// 3. It sets aside the first of the sources that has enough. What calls in flight hold counts as spent.
    ///    A daily cap ends the search, so that nobody buys credit in vain.
    async fn reserve(
        &self,
        attempt: Option<&Attempt>,
        sources: &[Option<Source>],
    ) -> Result<Reserved, Error>;

    /// Reserves what no retry could repeat. `None` if the source does not have enough.
    async fn set_aside(&self, source: Source) -> Result<Option<Hold>, Error> {
        match self.reserve(None, &[Some(source)]).await? {
            Reserved::Funded { hold, .. } => Ok(Some(hold)),
            _ => Ok(None),
        }
    }

    /// Records a call that credit or a free retry pays for. It charges `amount`, which is at most
    /// what was reserved, and so is zero for a retry. The hold ends whatever happens, and after an
    /// error nothing has been charged.
    async fn capture(&self, hold: Hold, amount: Micros, sale: Sale) -> Result<Receipt, Error>;

    /// Records a free call: its shares of quotas, what it cost the owner, and the result to `keep`
    /// under its idempotency key if there is room. The hold ends whatever happens.
    async fn give_away(
        &self,
        hold: Hold,
        product: Arc<Product>,
        cost: Micros,
        keep: Option<String>,
    ) -> Result<(), Error>;

    /// Gives back what was reserved and claimed. It does nothing to a hold that has ended.
    fn release(&self, hold: Hold);

    /// Keeps the result of a charged call whose caller had left, for one identical retry.
    async fn store_undelivered(
        &self,
        buyer: BuyerId,
        call: CallId,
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
