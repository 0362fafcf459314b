//! Whose money a buyer's credit is.
//!
//! A lot is credit of one payment that has reached one buyer. A payment makes a lot, and a move takes from one
//! lot and makes another. A buyer spends its oldest lot first, so a lot's unspent part is whatever the buyer's later
//! lots do not account for, and a sale writes nothing about lots.

use tollbar_money::Micros;

use crate::BuyerId;

/// A lot's number, which is unique within its ledger. Later lots have higher ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LotId(pub i64);

#[derive(Clone, Copy, Debug)]
pub struct Lot {
    pub id: LotId,
    pub buyer: BuyerId,
    /// Spent or not, less what has moved on and what refunds have taken.
    pub kept: Micros,
    /// What the buyer's later lots keep together.
    pub later: Micros,
    /// All of the buyer's paid credit. Below zero, it is a debt.
    pub buyers_credit: Micros,
}

impl Lot {
    pub fn unspent(&self) -> Micros {
        self.part_of(self.buyers_credit)
    }

    /// What would be unspent if the buyer had this much credit left.
    pub fn part_of(&self, credit: Micros) -> Micros {
        (credit - self.later).clamp(Micros::ZERO, self.kept)
    }
}
