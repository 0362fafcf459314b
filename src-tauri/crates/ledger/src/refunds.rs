//! Money that goes back: a payment's refunds and disputes, and a call's charge.
//!
//! Refunds are not booked one by one. After each report, the credit that is taken back is brought
//! to what all the payment's refunds add up to, so their order and their repeats do not matter.
//!
//! A refund follows the payment's credit to wherever it has moved. It takes what is unspent first,
//! and then leaves each buyer who spent the rest in debt for it.

use std::collections::BTreeMap;

use async_trait::async_trait;
use foldhash::HashMap;
use tollbar_money::Micros;

use crate::rules::Movement;
use crate::{BuyerId, CallId, Error, Lot, LotId, PaymentId};

/// A refund or a dispute, as it stood at one time.
pub struct Refund {
    pub rail: String,
    pub charge_id: String,
    pub provider_id: String,
    /// Its own amount, in the currency of its payment.
    pub amount: Micros,
    pub currency: String,
    pub is_dispute: bool,
    pub stands: bool,
    pub as_of_seconds: i64,
    pub fee: Micros,
}

/// A refund that the owner has asked a provider for, kept so that asking again after a lost answer
/// refunds nothing more.
///
/// An attempt is open until its refund is on the books, by whichever way that is reported. Then it
/// is made, or it is deleted if the refund failed. A request repeats an attempt if it has its
/// token, or is for the amount of an open one.
pub struct RefundAttempt {
    pub payment: PaymentId,
    pub amount: Micros,
    /// The provider's idempotency key.
    pub name: String,
    pub is_made: bool,
}

/// What came of giving one call's charge back to its buyer, as credit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallRefunded {
    Credited(Micros),
    Already,
    NoSuchCharge,
    /// A wallet that has no key could never spend the credit.
    NoKey,
}

/// How much of a payment can still go back to its payer.
///
/// Its amounts are of the money that was collected, which an owner may have accepted as another
/// amount of credit.
pub struct Refundable {
    /// What was collected, less its refunds.
    pub left: Micros,
    /// The part of `left` that can go back without putting the buyer in debt.
    pub unspent: Micros,
    /// A dispute stands, and the provider allows no refund beside it.
    pub is_barred: bool,
    /// The unspent part, as credit that could be spent now.
    pub spendable: Vec<BuyerCredit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuyerCredit {
    pub buyer: BuyerId,
    pub amount: Micros,
}

/// The credit that one payment bought, and what has become of it.
#[derive(Clone, Debug)]
pub struct PaymentCredit {
    pub collected: Micros,
    /// `None` while the payment is held for the owner.
    pub credited: Option<Micros>,
    /// Oldest first.
    pub lots: Vec<Lot>,
    /// What refunds and disputes have taken, in order. The last is given back first.
    pub takings: Vec<Taking>,
}

/// Credit that a refund or a dispute has taken from one lot.
#[derive(Clone, Copy, Debug)]
pub struct Taking {
    pub lot: LotId,
    pub amount: Micros,
    pub was_spent: bool,
}

/// What each buyer gains, or below zero loses.
type Changes = BTreeMap<BuyerId, Micros>;

impl PaymentCredit {
    pub fn taken(&self) -> Micros {
        self.takings.iter().map(|taking| taking.amount).sum()
    }

    /// Brings what is taken to the share that `standing` makes up of what was collected.
    /// Returns what that does to each buyer.
    pub fn take_back(&mut self, standing: Micros) -> Vec<(BuyerId, Movement)> {
        let movement = |gain: Micros| {
            if gain.is_positive() {
                Movement::Payment(gain)
            } else {
                Movement::Refund(-gain)
            }
        };
        let changes = self.bring_taken_to(standing).into_iter();
        changes
            .map(|(buyer, gain)| (buyer, movement(gain)))
            .collect()
    }

    /// `given_back` is the money that refunds, but not disputes, have sent back.
    pub fn refundable(mut self, given_back: Micros, is_barred: bool) -> Refundable {
        let left = self.collected - given_back.min(self.collected);
        let Some(credited) = self.credited else {
            // A held payment has bought nothing yet.
            return Refundable {
                left,
                unspent: left,
                is_barred,
                spendable: Vec::new(),
            };
        };
        // What a dispute has taken for now may be unspent, but cannot be spent.
        let frozen = self.bring_taken_to(given_back);
        let mut by_buyer = Changes::new();
        for lot in &self.lots {
            *by_buyer.entry(lot.buyer).or_default() += lot.unspent();
        }
        let credit: Micros = by_buyer.values().copied().sum();
        let unspent = if credit == credited - self.taken() {
            left
        } else {
            scaled(self.collected, credit, credited)
        };
        let spendable = by_buyer.into_iter().map(|(buyer, unspent)| BuyerCredit {
            buyer,
            amount: unspent - frozen.get(&buyer).copied().unwrap_or_default(),
        });
        Refundable {
            left,
            unspent,
            is_barred,
            spendable: spendable.filter(|it| it.amount.is_positive()).collect(),
        }
    }

    fn bring_taken_to(&mut self, money: Micros) -> Changes {
        let mut changes = Changes::new();
        let mut missing = self.credit_for(money) - self.taken();
        while missing < Micros::ZERO
            && let Some(last) = self.takings.last_mut()
        {
            let amount = last.amount.min(-missing);
            let lot = last.lot;
            last.amount -= amount;
            self.takings.pop_if(|last| last.amount == Micros::ZERO);
            self.change(lot, amount, &mut changes);
            missing += amount;
        }
        for was_spent in [false, true] {
            for index in 0..self.lots.len() {
                let lot = self.lots[index];
                let amount = missing.min(if was_spent { lot.kept } else { lot.unspent() });
                if amount.is_positive() {
                    self.takings.push(Taking {
                        lot: lot.id,
                        amount,
                        was_spent,
                    });
                    self.change(lot.id, -amount, &mut changes);
                    missing -= amount;
                }
            }
        }
        changes
    }

    /// Adds to a lot, and so to its buyer's credit.
    fn change(&mut self, id: LotId, gain: Micros, changes: &mut Changes) {
        let Some(changed) = self.lots.iter_mut().find(|lot| lot.id == id) else {
            return;
        };
        changed.kept += gain;
        let buyer = changed.buyer;
        for lot in self.lots.iter_mut().filter(|lot| lot.buyer == buyer) {
            lot.buyers_credit += gain;
            if lot.id < id {
                lot.later += gain;
            }
        }
        *changes.entry(buyer).or_default() += gain;
    }

    /// The credit that this much of the collected money bought.
    fn credit_for(&self, money: Micros) -> Micros {
        scaled(
            self.credited.unwrap_or_default(),
            money.min(self.collected),
            self.collected,
        )
    }
}

/// `amount` times `part / whole`, rounded down. `part` is at most `whole`.
fn scaled(amount: Micros, part: Micros, whole: Micros) -> Micros {
    Micros((i128::from(amount.0) * i128::from(part.0) / i128::from(whole.0.max(1))) as i64)
}

#[async_trait]
pub trait RefundStore {
    /// False if its currency is not its payment's, so that it takes no credit back.
    async fn record_refund(&self, refund: Refund) -> Result<bool, Error>;

    /// The same, for a dispute that the owner can still settle with a refund.
    async fn record_inquiry(&self, dispute: Refund) -> Result<bool, Error>;

    /// One for each payment, in the same order.
    async fn refundable(&self, payments: Vec<PaymentId>) -> Result<Vec<Refundable>, Error>;

    async fn refund_attempt(&self, token: &str) -> Result<Option<RefundAttempt>, Error>;

    /// Makes a new token stand for the open attempt of that amount, if there is one.
    async fn join_refund(
        &self,
        token: &str,
        payment: PaymentId,
        amount: Micros,
    ) -> Result<(), Error>;

    async fn begin_refund(
        &self,
        token: &str,
        payment: PaymentId,
        amount: Micros,
    ) -> Result<RefundAttempt, Error>;

    /// For an attempt that the provider has turned down, so that the next request begins anew.
    async fn abandon_refund(&self, attempt: RefundAttempt) -> Result<(), Error>;

    /// Gives a call's charge back to its buyer, as credit.
    ///
    /// The refund comes off what the call's product earned, on the day of the refund. It comes off
    /// what the buyer has spent, on the day of the call. The call stays in the counts of what was
    /// billed.
    async fn refund_call(&self, call: CallId) -> Result<CallRefunded, Error>;

    /// When each of these calls was refunded. Those that were not are left out.
    async fn refund_times(&self, calls: Vec<CallId>) -> Result<HashMap<CallId, i64>, Error>;
}
