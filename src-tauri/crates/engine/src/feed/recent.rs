//! One mode's latest calls and payments, and exact counts of all that came before them.

use std::collections::{HashMap, VecDeque};

use tollbar_ledger::{KeyHash, ServerId, SettlementId};
use tollbar_payments::PaymentStep;

use super::entry::FeedEntry;
use super::{Outcome, OutcomeCounts, folding};
use crate::history::CallCursor;

/// Each outcome has this many rows of its own, so a flood of 402s pushes out no sale.
pub const ROWS_PER_OUTCOME: usize = 1000;
pub const MAX_WINDOW_SECONDS: i64 = 3600;
/// Those of calls.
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
    /// Where the file takes over: every later paid call and refund is in memory.
    pub file_start: CallCursor,
    pub folds: folding::Folds,
    /// Since the start.
    pub totals: HashMap<ServerId, [u64; OUTCOMES.len()]>,
    /// By outcome, oldest first.
    pub calls: [VecDeque<FeedEntry>; OUTCOMES.len()],
    /// Oldest first.
    pub refunds: VecDeque<FeedEntry>,
    /// Those that a window has listed lately, and the one that it has opened. In a flood, `calls`
    /// lets a call go before anyone can click it.
    pub listed: VecDeque<FeedEntry>,
    pub opened: Option<FeedEntry>,
    pub payments: VecDeque<PaymentEvent>,
    /// Counts for each second that had calls, oldest first.
    pub seconds: VecDeque<Second>,
}

pub struct Second {
    /// Since the epoch.
    pub second: i64,
    pub servers: Vec<ServerCounts>,
}

pub struct ServerCounts {
    pub id: ServerId,
    pub counts: OutcomeCounts,
}

#[derive(Clone)]
pub struct PaymentEvent {
    pub at_ms: i64,
    /// The call that it came after.
    pub after_seq: u64,
    pub key: KeyHash,
    pub step: PaymentStep,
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
    pub fn take_pending(&mut self, settlement: SettlementId) -> Option<FeedEntry> {
        let pending = &mut self.calls[Outcome::Pending as usize];
        let at = pending.iter().position(|call| call.waits_for(settlement))?;
        let call = pending.remove(at)?;

        let counted = self
            .seconds
            .iter_mut()
            .filter(|counted| counted.second == call.at_ms / 1000)
            .flat_map(|counted| &mut counted.servers)
            .find(|server| server.id == call.server_id && server.counts.pending > 0);
        if let Some(server) = counted {
            server.counts.pending -= 1;
        }
        self.totals.entry(call.server_id).or_default()[Outcome::Pending as usize] -= 1;
        Some(call)
    }

    pub fn add(&mut self, mut call: FeedEntry) {
        // A retry that is told "pending" again is the same payment.
        if let Some(pending) = &call.pending
            && let Some(first) = self.take_pending(pending.id)
        {
            call.id = first.id;
            call.duration_ms = call.duration_ms.or(first.duration_ms);
        }
        self.last_seq += 1;
        call.seq = self.last_seq;
        if call.id == 0 {
            call.id = call.seq;
        }

        let dropped = match call.outcome() {
            Outcome::Refund => push_bounded(&mut self.refunds, call, ROWS_PER_OUTCOME),
            outcome => {
                self.count(call.server_id, call.at_ms / 1000, outcome);
                let offers = &mut self.calls[Outcome::PaymentRequired as usize];
                self.folds.take(&mut call, offers);
                push_bounded(&mut self.calls[outcome as usize], call, ROWS_PER_OUTCOME)
            }
        };
        if let Some(id) = dropped.and_then(|entry| entry.file_id()) {
            id.include_in(&mut self.file_start);
        }
    }

    fn count(&mut self, id: ServerId, second: i64, outcome: Outcome) {
        self.totals.entry(id).or_default()[outcome as usize] += 1;
        if self.seconds.back().is_none_or(|last| last.second != second) {
            let servers = Vec::new();
            push_bounded(
                &mut self.seconds,
                Second { second, servers },
                MAX_WINDOW_SECONDS as usize,
            );
        }
        let servers = &mut self.seconds.back_mut().expect("it has this second").servers;
        match servers.iter_mut().find(|server| server.id == id) {
            Some(server) => server.counts.count(outcome),
            None => {
                let mut counts = OutcomeCounts::default();
                counts.count(outcome);
                servers.push(ServerCounts { id, counts });
            }
        }
    }
}
