//! Buyers, the terms that the owner gives them, and the keys that reach them. Only a key's hash is
//! known here.
//!
//! A key and those that replace it in turn form a line, which is named by its first key. At most
//! one key of a line works. A replacement key says, under the gateway's signature, which line it is
//! of and when it was made.

use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashSet;
use tollbar_money::Micros;

use crate::{BuyerId, DAY_MS, Digest, Error, Funds, KeyHash, ServerId};

/// The id of the one buyer whom the owner plays when trying a call. No other buyer's id has this
/// form.
pub const TEST_BUYER_ID: &str = "b_test";

/// A buyer as it stood when it was looked up.
#[derive(Clone, Debug)]
pub struct Buyer {
    pub id: BuyerId,
    /// What people see, such as `b_5f0c…`.
    pub public_id: Arc<str>,
    pub label: Option<Arc<str>>,
    pub created_at_ms: i64,
    /// Those given to this buyer itself. See [`Buyer::terms_in_force`].
    pub terms: Terms,
    pub caps: Caps,
    pub balance: Balance,
    /// Present while only moves have funded it.
    pub first: Option<FirstBuyer>,
    /// When a payer last moved credit away from it.
    pub last_moved_out_ms: Option<i64>,
}

/// The buyer that a payer paid for. The keys that the payer's moves fund share its allowance,
/// limits and block, so that moving credit about gains none of those.
///
/// Anyone can move credit to a link's key. So a key that several payers have funded follows the
/// buyer whose credit it has most of, and one with nothing left is treated as a stranger's.
#[derive(Clone, Debug)]
pub struct FirstBuyer {
    pub id: BuyerId,
    pub public_id: Arc<str>,
    pub terms: Terms,
}

impl Buyer {
    pub fn is_blocked(&self) -> bool {
        self.terms.blocked || self.shares_with().is_some_and(|first| first.terms.blocked)
    }

    /// Whether credit has moved away since its last paid call, which may be why it has too little.
    pub fn has_lost_credit_to_a_move(&self) -> bool {
        self.last_moved_out_ms.is_some() && self.last_moved_out_ms >= self.balance.last_paid_ms
    }

    /// Its first buyer, while it has credit.
    pub fn shares_with(&self) -> Option<&FirstBuyer> {
        self.first.as_ref().filter(|_| !self.is_like_a_stranger())
    }

    /// Only moves have funded it, and nothing is left. Its calls are then counted by their address.
    pub fn is_like_a_stranger(&self) -> bool {
        self.first.is_some() && !self.funds().balance().is_positive()
    }

    /// Its own terms, within those of its first buyer. A discount is not shared, since the key may
    /// be another person's.
    pub fn terms_in_force(&self) -> Terms {
        let own = self.terms;
        let Some(FirstBuyer { terms: shared, .. }) = self.shares_with() else {
            return own;
        };
        Terms {
            blocked: self.is_blocked(),
            discount_percent: own.discount_percent,
            daily_cap: own.daily_cap.into_iter().chain(shared.daily_cap).min(),
            free_per_minute: own.free_per_minute.or(shared.free_per_minute),
            failed_per_minute: own.failed_per_minute.or(shared.failed_per_minute),
            at_once: own.at_once.or(shared.at_once),
        }
    }

    /// Whose limits its calls count against.
    pub fn limited_as(&self) -> BuyerId {
        self.shares_with().map_or(self.id, |first| first.id)
    }

    /// The same for a first buyer and the keys that its moves have funded.
    pub fn customer(&self) -> BuyerId {
        self.first.as_ref().map_or(self.id, |first| first.id)
    }

    /// The public id of the buyer whose allowance it uses.
    pub fn allowance_holder(&self) -> &str {
        self.first
            .as_ref()
            .map_or(&self.public_id, |first| &first.public_id)
    }

    pub fn is_test_buyer(&self) -> bool {
        &*self.public_id == TEST_BUYER_ID
    }

    pub fn funds(&self) -> Funds {
        self.balance.funds
    }

    pub fn label(&self) -> Option<String> {
        self.label.as_deref().map(String::from)
    }
}

/// Counts a first buyer and the keys that its moves have funded as one.
pub fn count_customers<'a>(buyers: impl Iterator<Item = &'a Buyer>) -> usize {
    let customers: HashSet<BuyerId> = buyers.map(Buyer::customer).collect();
    customers.len()
}

/// A key and its buyer, as they stood when it was looked up.
#[derive(Clone, Debug)]
pub struct Key {
    pub hash: KeyHash,
    pub buyer: Buyer,
    pub origin: Origin,
    /// The only servers that it may call; empty for no limit.
    pub servers: Vec<ServerId>,
    pub revoked: bool,
}

impl Key {
    pub fn works(&self) -> bool {
        !self.revoked && !self.buyer.is_blocked()
    }
}

/// What a buyer allows itself, against a price rise or a runaway agent. A first buyer's caps are
/// not shared, or whoever holds a link could move a cent to its key and then cap it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caps {
    /// From one midnight UTC to the next.
    pub per_day: Option<Micros>,
    pub per_call: Option<Micros>,
}

/// What the owner allows one buyer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    pub blocked: bool,
    /// 100 is free access.
    pub discount_percent: u8,
    pub daily_cap: Option<Micros>,
    /// These three are `None` where the default limit applies.
    pub free_per_minute: Option<u32>,
    pub failed_per_minute: Option<u32>,
    pub at_once: Option<u32>,
}

/// What a buyer has, and has spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Balance {
    pub funds: Funds,
    pub paid_calls: i64,
    /// What was charged, less the calls that were refunded.
    pub spent: Micros,
    pub last_paid_ms: Option<i64>,
    /// What was spent on the day of `last_paid_ms`.
    pub spent_that_day: Micros,
}

impl Balance {
    pub fn spent_today(&self, now_ms: i64) -> Micros {
        let is_today = self
            .last_paid_ms
            .is_some_and(|at_ms| at_ms / DAY_MS == now_ms / DAY_MS);
        if is_today {
            self.spent_that_day
        } else {
            Micros::ZERO
        }
    }

    pub fn count_charge(&mut self, price: Micros, now_ms: i64) {
        self.spent_that_day = self.spent_today(now_ms) + price;
        self.paid_calls += 1;
        self.spent += price;
        self.last_paid_ms = Some(now_ms);
    }

    /// The refund of an earlier day's call makes no room under today's cap.
    pub fn count_refund(&mut self, price: Micros, charged_at_ms: i64) {
        self.spent -= price;
        self.spent_that_day -= price.min(self.spent_today(charged_at_ms));
    }
}

/// Where a key came from. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Handed out by a 402 or the storefront.
    Checkout = 0,
    Owner = 1,
    /// It stands for a wallet's address, and no key has this hash.
    Wallet = 2,
}

/// Whom the owner gives a key.
pub enum Holder {
    New { label: String },
    Known(BuyerId),
}

/// A key that the owner issues.
pub struct Issue {
    pub hash: KeyHash,
    pub holder: Holder,
    pub servers: Vec<ServerId>,
    pub gift: Micros,
    pub discount_percent: Option<u8>,
}

/// A key that took another's place.
#[derive(Clone, Copy)]
pub struct Replacement {
    pub key: KeyHash,
    pub line: KeyHash,
    pub at_ms: i64,
}

/// What came of putting back a replacement that a restore forgot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reinstatement {
    /// The key now has its line's place.
    Done,
    /// The ledger has the key, and nothing more to learn from it.
    NotNeeded,
    /// A later key has taken its place, or the owner has revoked its line, or its line is not on
    /// the books yet.
    Refused,
}

#[async_trait]
pub trait BuyerStore {
    /// `None` for a key that the owner did not issue and that nobody has paid for.
    fn key(&self, hash: KeyHash) -> Option<Key>;

    /// Looks through every key, so it is not for the path of a call.
    fn key_by_id(&self, id: &str) -> Option<Key>;

    /// Oldest first.
    fn keys_of(&self, buyer: BuyerId) -> Vec<Key>;

    fn buyer(&self, id: BuyerId) -> Option<Buyer>;

    /// Looks through every buyer, so it is not for the path of a call.
    fn buyer_by_public_id(&self, public_id: &str) -> Option<Buyer>;

    /// Oldest first.
    fn buyers(&self) -> Vec<Buyer>;

    /// Whether anyone but the test buyer has paid for a call.
    fn has_sold(&self) -> bool;

    /// Such a buyer could never spend credit.
    fn is_only_a_wallet(&self, buyer: BuyerId) -> bool;

    /// The credit cancels debt first, and is never counted as earned.
    async fn give_credit(&self, buyer: BuyerId, amount: Micros) -> Result<Buyer, Error>;

    async fn change_buyer(
        &self,
        buyer: BuyerId,
        label: Option<String>,
        terms: Terms,
    ) -> Result<Buyer, Error>;

    async fn set_caps(&self, buyer: BuyerId, caps: Caps) -> Result<Buyer, Error>;

    async fn issue_key(&self, issue: Issue) -> Result<Buyer, Error>;

    /// The test buyer, who comes into being the first time. From now on this key reaches it.
    async fn test_buyer(&self, hash: KeyHash) -> Result<Buyer, Error>;

    /// The buyer keeps its balance and its history.
    async fn revoke(&self, key: KeyHash) -> Result<(), Error>;

    /// The first key of the line that this key is of.
    async fn line_of(&self, key: KeyHash) -> Result<KeyHash, Error>;

    /// Revokes a key and gives its buyer another with the same rights. False if it is unknown or
    /// revoked, or if the other is in use.
    async fn replace_key(&self, old: KeyHash, new: KeyHash) -> Result<bool, Error>;

    /// Gives a replacement that was made before a restore its place again.
    async fn reinstate(&self, replacement: Replacement) -> Result<Reinstatement, Error>;

    /// Notes that a browser is signed in to the key's account. A repeat can only make that last longer.
    async fn sign_in(&self, id: Digest, key: KeyHash, expires_at_ms: i64) -> Result<(), Error>;

    async fn sign_out(&self, id: Digest) -> Result<(), Error>;

    async fn is_signed_in(&self, id: Digest) -> Result<bool, Error>;
}
