//! Money that comes in through a checkout. Each payment is counted once, however often and by
//! whichever way the provider reports it.

use async_trait::async_trait;
use tollbar_money::Micros;

use crate::{BuyerId, CheckoutId, Error, KeyHash, PayerId, PaymentId};

pub const DOLLARS: &str = "USD";

/// A payment as its provider reports it.
pub struct Payment {
    pub rail: String,
    pub provider_id: String,
    /// What the provider's refunds call it.
    pub charge_id: String,
    pub checkout: Option<CheckoutId>,
    pub key: KeyHash,
    /// What the checkout was opened for.
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
}

impl Payment {
    /// If not, it is held for the owner.
    pub fn matches_its_checkout(&self) -> bool {
        self.currency == DOLLARS && self.collected == self.expected
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorded {
    Credited,
    /// It differs from its checkout, and waits for the owner.
    Held,
    Duplicate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Acceptance {
    Credited,
    NotHeld,
    /// The owner has to say what this currency is worth.
    NeedsAmount {
        currency: String,
    },
}

/// What came of moving a payer's unspent credit to a new key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Now and earlier together. Some of it may have been spent since.
    Moved(Micros),
    NothingLeft,
    /// Calls in progress hold all of the credit.
    InUse,
    /// The owner issued the buyer's key, has revoked it, or has blocked the buyer.
    NotAllowed,
}

/// A checkout that the provider can be asked about, in case its webhook never comes.
#[derive(Clone, Debug)]
pub struct OpenCheckout {
    pub id: CheckoutId,
    pub key: KeyHash,
    pub rail: String,
    /// The provider's id for it.
    pub session: String,
    pub at_ms: i64,
}

#[derive(Clone, Debug)]
pub struct PaymentRecord {
    pub id: PaymentId,
    pub at_ms: i64,
    pub rail: String,
    pub provider_id: String,
    pub charge_id: String,
    pub buyer: String,
    pub buyer_label: Option<String>,
    pub expected: Micros,
    pub collected: Micros,
    pub currency: String,
    pub credited: Option<Micros>,
    /// In the payment's currency: what refunds and disputes now stand at.
    pub taken_back: Micros,
    pub is_disputed: bool,
    /// Refunds in another currency than the payment's, which take no credit back.
    pub odd_refunds: i64,
    pub fee: Option<Micros>,
}

/// Which payments to list.
pub enum Payments<'a> {
    All,
    Held,
    WithId(PaymentId),
    WithCharge { rail: &'a str, charge_id: &'a str },
    Of(BuyerId),
    For(CheckoutId),
    By(PayerId),
    WithoutFee { rail: &'a str, since_ms: i64 },
}

#[async_trait]
pub trait PaymentStore {
    async fn record_payment(&self, payment: Payment) -> Result<Recorded, Error>;

    /// Credits a held payment with `amount`, or else with what was collected.
    async fn accept_payment(
        &self,
        id: PaymentId,
        amount: Option<Micros>,
    ) -> Result<Acceptance, Error>;

    /// Notes what the provider kept of a payment.
    async fn record_fee(&self, id: PaymentId, fee: Micros) -> Result<(), Error>;

    /// Moves to a key all that the checkout's payer has unspent, less what calls hold and what an
    /// earlier recovery gave another key.
    async fn recover(&self, checkout: CheckoutId, new_key: KeyHash) -> Result<Recovery, Error>;

    /// Newest first.
    async fn payments(&self, which: Payments<'_>, limit: u32) -> Result<Vec<PaymentRecord>, Error>;

    async fn open_checkout(&self, checkout: OpenCheckout) -> Result<(), Error>;

    async fn close_checkout(&self, id: CheckoutId) -> Result<(), Error>;

    /// Oldest first.
    async fn open_checkouts(&self) -> Result<Vec<OpenCheckout>, Error>;

    /// Until when, in Unix seconds, a provider's events have all been read.
    async fn caught_up(&self, rail: &str) -> Result<Option<i64>, Error>;

    async fn mark_caught_up(&self, rail: &str, until_seconds: i64) -> Result<(), Error>;
}
