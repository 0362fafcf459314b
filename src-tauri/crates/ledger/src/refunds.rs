//! Money that goes back: a payment's refunds and disputes, and a call's charge.
//!
//! Refunds are not booked one by one. After each report, the credit that is taken back is brought
//! to what all the payment's refunds add up to, so their order and their repeats do not matter.
//!
//! Credit is spent oldest first, so a payment's unspent part is whatever the buyer's later payments
//! do not account for.

use async_trait::async_trait;
use foldhash::HashMap;
use tollbar_money::Micros;

use crate::rules::Movement;
use crate::{BuyerId, CallId, Error, Funds, PaymentId};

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
    pub spendable: Option<BuyerCredit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuyerCredit {
    pub buyer: BuyerId,
    pub amount: Micros,
}

/// The credit that one payment bought, and what has become of it.
#[derive(Clone, Copy, Debug)]
pub struct PaymentCredit {
    pub payer: BuyerId,
    pub collected: Micros,
    /// `None` while the payment is held for the owner.
    pub credited: Option<Micros>,
    /// The credit that refunds and disputes have taken together.
    pub taken: Micros,
    /// The buyer that a recovery made.
    pub moved_to: Option<BuyerId>,
    /// The credit that the recovery moved there.
    pub moved: Micros,
    pub taken_before_move: Micros,
}

/// The credit that one buyer has from one payment.
pub struct Portion {
    pub buyer: BuyerId,
    /// Spent or not, after the payment's refunds.
    credit: Micros,
    /// The part that a dispute has taken for now.
    frozen: Micros,
}

impl PaymentCredit {
    /// Brings what is taken to the share that `standing` makes up of what was collected.
    /// Returns what that does to each buyer, in order.
    pub fn take_back(&mut self, standing: Micros) -> Vec<(BuyerId, Movement)> {
        let due = self.credit_for(standing);
        // What comes back from before a recovery would have been moved by it.
        let restored = (self.taken_before_move - due).max(Micros::ZERO);
        let from_moved = self.of_moved(due) - self.of_moved(self.taken) - restored;
        let from_payer = due - self.taken - from_moved;
        self.taken = due;
        self.moved += restored;
        self.taken_before_move -= restored;

        let movement = |more: Micros| {
            if more.is_positive() {
                Movement::Refund(more)
            } else {
                Movement::Payment(-more)
            }
        };
        let mut movements = Vec::new();
        if let Some(buyer) = self.moved_to {
            movements.push((buyer, movement(from_moved)));
        }
        movements.push((self.payer, movement(from_payer)));
        movements
    }

    /// What a recovery would move. `later_credit` is what the payer has from later payments.
    pub fn recoverable(&self, funds: Funds, later_credit: Micros) -> Micros {
        let kept = self.credited.unwrap_or_default() - self.taken;
        kept.min(funds.credit - later_credit)
    }

    /// The portion that the next refund takes. `given_back` is the money that refunds, but not
    /// disputes, have sent back.
    pub fn next_portion(&self, given_back: Micros) -> Portion {
        let refunded = self.credit_for(given_back);
        match self.moved_to {
            Some(buyer) if self.of_moved(refunded) < self.moved => Portion {
                buyer,
                credit: self.moved - self.of_moved(refunded),
                frozen: self.of_moved(self.taken) - self.of_moved(refunded),
            },
            _ => Portion {
                buyer: self.payer,
                credit: self.credited.unwrap_or_default() - refunded,
                frozen: self.taken - refunded,
            },
        }
    }

    /// `funds` and `later_credit` are those of the buyer of [`PaymentCredit::next_portion`].
    pub fn refundable(
        &self,
        given_back: Micros,
        is_barred: bool,
        funds: Funds,
        later_credit: Micros,
    ) -> Refundable {
        let left = self.collected - given_back.min(self.collected);
        let Some(credited) = self.credited else {
            // A held payment has bought nothing yet.
            return Refundable {
                left,
                unspent: left,
                is_barred,
                spendable: None,
            };
        };
        let portion = self.next_portion(given_back);
        let all_unspent = funds.credit + funds.debt + portion.frozen;
        let credit = (all_unspent - later_credit).clamp(Micros::ZERO, portion.credit);
        let is_all_unspent = credit == credited - self.credit_for(given_back);
        let unspent = if is_all_unspent {
            left
        } else {
            scaled(self.collected, credit, credited)
        };
        let spendable = BuyerCredit {
            buyer: portion.buyer,
            amount: credit - portion.frozen,
        };
        Refundable {
            left,
            unspent,
            is_barred,
            spendable: spendable.amount.is_positive().then_some(spendable),
        }
    }

    /// The credit that this much of the collected money bought.
    fn credit_for(&self, money: Micros) -> Micros {
        scaled(
            self.credited.unwrap_or_default(),
            money.min(self.collected),
            self.collected,
        )
    }

    /// The part of `taken` that comes from moved credit. That is the payment's unspent part, so it
    /// goes first.
    fn of_moved(&self, taken: Micros) -> Micros {
        (taken - self.taken_before_move).clamp(Micros::ZERO, self.moved)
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
