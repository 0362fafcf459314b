//! Credit follows the person who paid: a payer moves what is unspent of their payments from key to key.
//!
//! Money moves, and identities never merge. A move gives the payer nothing of the key's, and gives the key's holder
//! nothing of the payer's but the amount.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tollbar_money::Micros;

use crate::{BuyerId, CheckoutId, Error, Key, KeyHash, Lot, Origin, PaymentId, Statement};

/// Anyone can send a person a link, so this is all that one click risks, unless the call costs more.
const SUGGESTED_USE: Micros = Micros::DOLLAR;
/// Bounds the rows that one payer can add. A move counts once for each payment and key that it
/// takes from. Uses stop here, and take-backs and recoveries at three times as many.
pub const MAX_MOVES_PER_DAY: i64 = 200;
pub const MAX_USES_LISTED: usize = 50;

const PAYER_BYTES: usize = 10;

/// The browser that paid. Random, and no secret: only a signed cookie or code proves that someone is this payer.
///
/// The id of each of its checkouts begins with it, so nothing is stored until a payment arrives. A checkout from
/// before there were payers is random throughout, and so has a payer of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PayerId(pub [u8; PAYER_BYTES]);

impl PayerId {
    pub fn random() -> PayerId {
        PayerId(rand::random())
    }

    pub fn new_checkout(self) -> CheckoutId {
        self.checkout_ending(rand::random())
    }

    /// What the payer's recovery code names. It is known before the first checkout, and is never opened.
    pub fn recovery_checkout(self) -> CheckoutId {
        self.checkout_ending([0; 16])
    }

    /// The highest id that a checkout of this payer's can have. [`Self::recovery_checkout`] is the lowest.
    pub fn last_checkout(self) -> CheckoutId {
        self.checkout_ending([u8::MAX; 16])
    }

    fn checkout_ending(self, mut bytes: [u8; 16]) -> CheckoutId {
        bytes[..PAYER_BYTES].copy_from_slice(&self.0);
        CheckoutId(bytes)
    }
}

impl CheckoutId {
    pub fn payer(self) -> PayerId {
        PayerId(std::array::from_fn(|index| self.0[index]))
    }
}

/// Why credit moved. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    /// The payer used some of it at a link.
    Use = 1,
    /// The payer took back what was left of that.
    TakeBack = 2,
    /// A recovery code gathered it under a new key.
    Recovery = 3,
}

impl MoveKind {
    pub const ALL: [MoveKind; 3] = [MoveKind::Use, MoveKind::TakeBack, MoveKind::Recovery];
}

/// What is unspent of one payer's payments, as seen from one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PayerCredit {
    /// All that the payer may move, once no call holds it.
    pub unspent: Micros,
    /// What could move to the key now.
    pub available: Micros,
    /// The part of `unspent` that is on the key. It is not the key's balance.
    pub here: Micros,
    /// What taking back from every key would return.
    pub shared: Micros,
    /// What taking back from this key would return.
    pub shared_here: Micros,
    /// How often the payer has used credit on the key.
    pub uses: u32,
}

impl PayerCredit {
    /// What to offer to move, for a call at this price.
    pub fn suggested(&self, price: Micros) -> Micros {
        self.available.min(price.max(SUGGESTED_USE))
    }
}

/// What a payer has used on one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyUse {
    /// The buyer's first key, even if it has been replaced.
    pub key: KeyHash,
    pub last_at_ms: i64,
    /// In all.
    pub moved: Micros,
    /// What taking it back would return now.
    pub unspent: Micros,
}

/// A payer's request to move credit to a link's key.
#[derive(Clone, Copy, Debug)]
pub struct UseCredit {
    pub payer: PayerId,
    pub key: KeyHash,
    pub amount: Micros,
    /// What the link's call costs.
    pub price: Micros,
    /// [`PayerCredit::uses`], as the page showed it. The request is a repeat if there has been a use since.
    /// Without it, the request is a repeat if an earlier use has left enough there for the call.
    pub uses: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CreditUse {
    Moved(Micros),
    /// The request is a repeat. This is what the last use moved.
    Already(Micros),
    /// Nothing has moved, because the amount is more than this. Or it is less than both this and
    /// the price, which would only split the credit up.
    Short {
        available: Micros,
    },
    /// The key is revoked, or its buyer is blocked.
    NotAllowed,
    /// The payer has reached [`MAX_MOVES_PER_DAY`].
    TooMany,
}

/// A lot of one of a payer's payments, with all that decides whether it may move.
#[derive(Clone, Copy, Debug)]
pub struct PayersLot {
    pub lot: Lot,
    pub payment: PaymentId,
    /// The buyer whose key the payment was for.
    pub paid_for: BuyerId,
    /// `None` for the lot that the payment made.
    pub came_by: Option<MoveKind>,
    /// Where a take-back sends it. `None` unless it is on a key that may be another person's.
    pub returns_to: Option<BuyerId>,
    /// The buyer's paid credit that no call holds.
    pub unheld_credit: Micros,
}

/// An amount to take from a lot.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub from: PayersLot,
    pub amount: Micros,
}

impl PayersLot {
    /// `keys` are those of the lot's buyer. A buyer in debt needs no rule, since it has nothing unspent.
    ///
    /// What was paid for a key that the owner issued stays there, because another key would lack its rights.
    ///
    /// A block that the buyer only shares does not count, since it may be another payer's doing.
    pub fn may_leave(&self, keys: &[Key]) -> bool {
        let was_used = self.came_by == Some(MoveKind::Use);
        keys.iter().any(|key| {
            let is_stopped = key.revoked || key.buyer.terms.blocked;
            !is_stopped && (was_used || key.origin == Origin::Checkout)
        })
    }

    /// Whether it is on a key that the payer may not hold.
    pub fn is_shared(&self) -> bool {
        self.returns_to.is_some()
    }

    /// The last key that it was on, apart from those that it was shared with.
    pub fn home(&self) -> BuyerId {
        self.returns_to.unwrap_or(self.lot.buyer)
    }

    /// All of it that is neither spent nor held.
    pub fn free_part(self) -> Part {
        Part {
            from: self,
            amount: self.lot.part_of(self.unheld_credit),
        }
    }
}

pub fn sum_of(parts: &[Part]) -> Micros {
    parts.iter().map(|part| part.amount).sum()
}

/// The parts that make up an amount, or as much of it as there is. What other chats were given goes last, because
/// they may still be open. Apart from that the order is kept.
pub fn pick(mut parts: Vec<Part>, amount: Micros) -> Vec<Part> {
    parts.sort_by_key(|part| part.from.is_shared());
    let mut missing = amount;
    for part in &mut parts {
        part.amount = part.amount.min(missing);
        missing -= part.amount;
    }
    parts.retain(|part| part.amount.is_positive());
    parts
}

#[async_trait]
pub trait CreditStore {
    async fn payer_credit(
        &self,
        payer: PayerId,
        key: Option<KeyHash>,
    ) -> Result<PayerCredit, Error>;

    /// The keys that the payer last used credit on, newest first. At most [`MAX_USES_LISTED`].
    async fn payer_uses(&self, payer: PayerId) -> Result<Vec<KeyUse>, Error>;

    /// Moves the whole amount or nothing.
    async fn use_credit(&self, request: UseCredit) -> Result<CreditUse, Error>;

    /// The same, for a key that the payer has shown to be their own. A take-back leaves it there.
    async fn bring_credit(&self, request: UseCredit) -> Result<CreditUse, Error>;

    /// Returns what is unspent of the payer's uses on one key, or on all, to where it came from. If
    /// it could not be spent there, it goes to the payer's recovered key or stays.
    async fn take_back(&self, payer: PayerId, key: Option<KeyHash>) -> Result<Micros, Error>;

    /// Whether a recovery has moved any of the payer's credit to this key.
    async fn has_recovered(&self, payer: PayerId, key: KeyHash) -> Result<bool, Error>;

    /// The latest changes to a buyer's balance.
    async fn statement(&self, buyer: BuyerId, limit: u32) -> Result<Statement, Error>;
}
