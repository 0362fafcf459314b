//! The rules of the books, as plain functions from a buyer's funds to transfers.

use tollbar_money::Micros;

/// The numbers are stored in `entries`. `Credit`, `Gift` and `Debt` are the buyer's; the rest are
/// the owner's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    /// The outside world that payments come from and refunds go to.
    Rails = 1,
    /// Paid for and not yet spent, so still owed to the buyer.
    Credit = 2,
    Earned = 3,
    GiftsGiven = 4,
    Gift = 5,
    GiftsSpent = 6,
    /// Goes negative by what the buyer used and did not pay for.
    Debt = 7,
    /// The other side of `Debt`: earnings that wait for repayment.
    Unpaid = 8,
    /// Credit on its way from one buyer to another. It is zero after every transaction.
    Moving = 9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub debit: Account,
    pub credit: Account,
    pub amount: Micros,
}

/// A change to what was earned that is not a sale. Each has its own time, so that for any span,
/// product or buyer, the calls and the adjustments add up to Earned. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdjustmentKind {
    /// The owner gave a call's charge back.
    CallRefund = 1,
    /// A payment's refund or dispute took back credit that had been spent.
    PaymentRefund = 2,
    /// New credit paid for calls that the buyer owed for.
    DebtRepaid = 3,
}

impl Transfer {
    /// What a transfer that no sale caused counts as, if it changes what was earned.
    pub fn adjustment(self) -> Option<AdjustmentKind> {
        match (self.debit, self.credit) {
            // A call's refund makes its own adjustment, which also counts the gifted part.
            (Account::Earned, Account::Credit) => None,
            (Account::Earned, _) => Some(AdjustmentKind::PaymentRefund),
            (_, Account::Earned) => Some(AdjustmentKind::DebtRepaid),
            _ => None,
        }
    }

    pub fn change_to(self, account: Account) -> Micros {
        match account {
            _ if account == self.credit => self.amount,
            _ if account == self.debit => -self.amount,
            _ => Micros::ZERO,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Funds {
    pub credit: Micros,
    pub gift: Micros,
    /// Zero or negative. A buyer in debt has no credit of either kind, so debt is the same as a
    /// negative balance.
    pub debt: Micros,
}

impl Funds {
    pub fn balance(self) -> Micros {
        self.credit + self.gift + self.debt
    }

    pub fn apply(&mut self, transfer: Transfer) {
        self.credit += transfer.change_to(Account::Credit);
        self.gift += transfer.change_to(Account::Gift);
        self.debt += transfer.change_to(Account::Debt);
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Movement {
    Gift(Micros),
    Payment(Micros),
    Charge(Micros),
    Refund(Micros),
    /// A wallet pays for one call, and the buyer's credit is not touched.
    Direct(Micros),
    /// The owner gives a charge back, each part to where it came from.
    Return {
        paid: Micros,
        gifted: Micros,
    },
    MoveOut(Micros),
    MoveIn(Micros),
    /// A retry that an earlier call paid for.
    Nothing,
}

pub fn transfers(funds: Funds, movement: Movement) -> impl Iterator<Item = Transfer> {
    use Account::*;
    // New credit repays debt first.
    let credited = |from, amount: Micros| {
        let repaid = amount.min(-funds.debt);
        vec![
            (from, Credit, amount),
            (Credit, Earned, repaid),
            (Unpaid, Debt, repaid),
        ]
    };
    // Gifted credit cancels debt. Nobody has paid for those calls, so nothing is earned.
    let forgiven = |gift: Micros, owed: Micros| {
        let amount = gift.min(owed);
        vec![(Gift, GiftsSpent, amount), (Unpaid, Debt, amount)]
    };
    let steps = match movement {
        Movement::Nothing => Vec::new(),
        Movement::Gift(amount) => [
            vec![(GiftsGiven, Gift, amount)],
            forgiven(amount, -funds.debt),
        ]
        .concat(),
        Movement::Direct(price) => vec![(Rails, Earned, price)],
        Movement::Payment(amount) => credited(Rails, amount),
        Movement::MoveOut(amount) => vec![(Credit, Moving, amount)],
        Movement::MoveIn(amount) => credited(Moving, amount),
        Movement::Return { paid, gifted } => {
            let still_owed = (-funds.debt - paid).max(Micros::ZERO);
            [
                credited(Earned, paid),
                vec![(GiftsSpent, Gift, gifted)],
                forgiven(gifted, still_owed),
            ]
            .concat()
        }
        // Gifts go first, so that what the buyer paid stays refundable for longest. A charge falls
        // short only if a refund took the credit while the call ran.
        Movement::Charge(price) => {
            let gifted = price.min(funds.gift);
            let paid = (price - gifted).min(funds.credit);
            vec![
                (Gift, GiftsSpent, gifted),
                (Credit, Earned, paid),
                (Debt, Unpaid, price - gifted - paid),
            ]
        }
        Movement::Refund(amount) => {
            let spent = amount - amount.min(funds.credit);
            let taken = vec![
                (Credit, Rails, amount - spent),
                (Earned, Rails, spent),
                (Debt, Unpaid, spent),
            ];
            [taken, forgiven(funds.gift, spent)].concat()
        }
    };
    steps
        .into_iter()
        .filter(|step| step.2.is_positive())
        .map(|(debit, credit, amount)| Transfer {
            debit,
            credit,
            amount,
        })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn received_is_always_earned_plus_unspent(steps in prop::collection::vec((0..5, 1..50i64), 0..60)) {
            let mut funds = Funds::default();
            let mut earned = Micros::ZERO;
            let mut received = 0;
            let mut balance = 0;
            for (kind, amount) in steps {
                let (movement, to_balance, to_received) = match kind {
                    0 => (Movement::Gift(Micros(amount)), amount, 0),
                    1 => (Movement::Payment(Micros(amount)), amount, amount),
                    2 => (Movement::Charge(Micros(amount)), -amount, 0),
                    3 => (Movement::Direct(Micros(amount)), 0, amount),
                    _ if amount > received => continue,
                    _ => (Movement::Refund(Micros(amount)), -amount, -amount),
                };
                for transfer in transfers(funds, movement) {
                    funds.apply(transfer);
                    earned += transfer.change_to(Account::Earned);
                }
                balance += to_balance;
                received += to_received;
                prop_assert_eq!(funds.balance(), Micros(balance));
                prop_assert_eq!(earned + funds.credit, Micros(received));
                prop_assert!(earned.0 >= 0 && funds.credit.0 >= 0 && funds.gift.0 >= 0 && funds.debt.0 <= 0);
                prop_assert!((funds.credit + funds.gift).0 == 0 || funds.debt.0 == 0);
            }
        }
    }
}
