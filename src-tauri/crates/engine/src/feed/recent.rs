//! One mode's latest calls and payments, and exact counts of all that came before them.

use std::collections::{HashMap, VecDeque};

use tollbar_ledger::{KeyHash, ServerId};
use tollbar_payments::PaymentStep;

use super::call::Call;
use super::{Outcome, OutcomeCounts, folding};

/// Each outcome has this many rows of its own, so a flood of 402s pushes out no sale.
pub const ROWS_PER_OUTCOME: usize = 1000;
pub const MAX_WINDOW_SECONDS: i64 = 3600;
pub const OUTCOMES: [Outcome; 6] = [
    Outcome::Paid,
    Outcome::Free,
    Outcome::PaymentRequired,
    Outcome::Failed,
    Outcome::Refused,
    Outcome::Pending,
];

#[derive(Default)]
pub struct Recent {
    pub last_seq: u64,
    /// The greatest id among the paid calls that are only on file.
    pub last_dropped_call: Option<i64>,
    pub folds: folding::Folds,
    /// Since the start.
    pub totals: HashMap<ServerId, [u64; OUTCOMES.len()]>,
    /// By outcome, oldest first.
    pub calls: [VecDeque<Call>; OUTCOMES.len()],
    /// Those that a window has listed lately, and the one that it has opened. In a flood, `calls` lets
    /// a call go before anyone can click it.
    pub listed: VecDeque<Call>,
    pub opened: Option<Call>,
    pub payments: VecDeque<Payment>,
    /// Counts for each second that had calls, oldest first.
    pub seconds: VecDeque<(i64, Vec<(ServerId, OutcomeCounts)>)>,
}

#[derive(Clone)]
pub struct Payment {
    pub at_ms: i64,
    /// The call that it came after.
    pub after_seq: u64,
    pub key: KeyHash,
    pub step: PaymentStep,
}

impl OutcomeCounts {
    pub fn of(&mut self, outcome: Outcome) -> &mut u32 {
        match outcome {
            Outcome::Paid => &mut self.paid,
            Outcome::Free => &mut self.free,
            Outcome::PaymentRequired => &mut self.payment_required,
            Outcome::Failed => &mut self.failed,
            Outcome::Refused => &mut self.refused,
            Outcome::Pending => &mut self.pending,
        }
    }
}

/// Returns the oldest item, if it had to make room.
pub fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) -> Option<T> {
    let dropped = if queue.len() >= limit {
        queue.pop_front()
    } else {
        None
    };
    queue.push_back(item);
    dropped
}

impl Recent {
    /// Takes a settlement's pending row out of the rows and the counts.
    pub fn take_pending(&mut self, settlement: i64) -> Option<Call> {
        let pending = &mut self.calls[Outcome::Pending as usize];
        let call = pending.remove(pending.iter().position(|call| {
            call.pending
                .as_ref()
                .is_some_and(|(id, _)| *id == settlement)
        })?)?;
        let counted = self
            .seconds
            .iter_mut()
            .filter(|(second, _)| *second == call.at_ms / 1000)
            .flat_map(|(_, servers)| servers);
        if let Some((_, counts)) = counted
            .into_iter()
            .find(|(id, counts)| *id == call.server_id && counts.pending > 0)
        {
            counts.pending -= 1;
        }
        self.totals.entry(call.server_id).or_default()[Outcome::Pending as usize] -= 1;
        Some(call)
    }

    pub fn add(&mut self, mut call: Call) {
        // A retry that is told "pending" again is the same payment.
        if let Some(first) = call
            .pending
            .as_ref()
            .and_then(|(id, _)| self.take_pending(*id))
        {
            (call.id, call.duration_ms) = (first.id, call.duration_ms.or(first.duration_ms));
        }
        let (second, outcome) = (call.at_ms / 1000, call.outcome());
        if self.seconds.back().is_none_or(|(last, _)| *last != second) {
            push_bounded(
                &mut self.seconds,
                (second, Vec::new()),
                MAX_WINDOW_SECONDS as usize,
            );
        }
        if let Some((_, servers)) = self.seconds.back_mut() {
            let at = servers
                .iter()
                .position(|(id, _)| *id == call.server_id)
                .unwrap_or_else(|| {
                    servers.push((call.server_id, OutcomeCounts::default()));
                    servers.len() - 1
                });
            *servers[at].1.of(outcome) += 1;
        }
        self.last_seq += 1;
        (call.seq, call.id) = (
            self.last_seq,
            if call.id == 0 { self.last_seq } else { call.id },
        );
        self.totals.entry(call.server_id).or_default()[outcome as usize] += 1;
        self.folds.take(
            &mut call,
            &mut self.calls[Outcome::PaymentRequired as usize],
        );
        let dropped = push_bounded(&mut self.calls[outcome as usize], call, ROWS_PER_OUTCOME);
        let dropped_call = dropped.and_then(|call| call.charged_id());
        self.last_dropped_call = self.last_dropped_call.max(dropped_call);
    }
}
