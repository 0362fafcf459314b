//! A buyer's own history, which adds up to its balance.

use std::cmp::Reverse;

use tollbar_money::Micros;

use crate::{CallId, CallRecord, MoveKind};

/// The lines and `earlier` add up to the balance.
pub struct Statement {
    pub balance: Micros,
    /// Newest first.
    pub lines: Vec<Line>,
    /// The sum of the lines that were left out, if any were.
    pub earlier: Option<Micros>,
}

pub struct Line {
    pub at_ms: i64,
    /// What it added to the balance, or below zero what it took.
    pub amount: Micros,
    pub kind: LineKind,
}

pub enum LineKind {
    Payment {
        rail: String,
    },
    Gift,
    /// A call that a wallet paid for has an amount of zero.
    Call(Box<CallRecord>),
    CallRefund(CallId),
    /// A refund or a dispute of a payment.
    Refund,
    /// A refund that failed, or a dispute that the seller won.
    RefundUndone,
    /// In or out, as the amount says.
    Move(MoveKind),
}

impl Line {
    pub fn of_call(call: CallRecord) -> Line {
        let is_from_credit = call.settlement.is_none();
        Line {
            at_ms: call.at_ms,
            amount: if is_from_credit {
                -call.charged
            } else {
                Micros::ZERO
            },
            kind: LineKind::Call(Box::new(call)),
        }
    }

    /// Orders the lines of one millisecond: credit comes before the calls that spend it, and refunds after.
    fn step(&self) -> u8 {
        match self.kind {
            LineKind::Payment { .. } | LineKind::Gift => 0,
            LineKind::Move(_) if self.amount.is_positive() => 1,
            LineKind::Call(_) => 2,
            _ => 3,
        }
    }
}

impl Statement {
    /// `lines` must hold the latest of each kind, newest first, and more than `limit` of a kind that has more.
    pub fn new(balance: Micros, mut lines: Vec<Line>, limit: usize) -> Statement {
        lines.sort_by_key(|line| Reverse((line.at_ms, line.step())));
        let has_earlier = lines.len() > limit;
        lines.truncate(limit);
        let shown: Micros = lines.iter().map(|line| line.amount).sum();
        Statement {
            balance,
            lines,
            earlier: has_earlier.then(|| balance - shown),
        }
    }
}
