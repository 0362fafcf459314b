//! How many of a server's latest calls have failed. It is counted when asked for, so a call does no
//! work for it.

use std::collections::HashMap;

use tollbar_ledger::ServerId;
use tollbar_money::Mode;
use tollbar_pricing::Item;

use super::Outcome;
use super::live::LiveFeed;

/// The failed calls of one item.
#[derive(Default)]
pub struct Failures {
    /// Since that item last succeeded.
    pub since_own_success: u32,
    /// Since anything on its server did.
    pub since_any_success: u32,
}

impl LiveFeed {
    /// Counts only calls that the server ran, since a refusal says nothing about it.
    pub fn failures_in_a_row(&self, mode: Mode, server: ServerId) -> HashMap<Item, Failures> {
        let recent = self.modes[mode].lock();
        let ran = |outcome: Outcome| {
            recent.calls[outcome as usize]
                .iter()
                .filter(|call| call.server_id == server && call.duration_ms.is_some())
        };
        let mut last_success: HashMap<&Item, u64> = HashMap::new();
        for call in ran(Outcome::Paid).chain(ran(Outcome::Free)) {
            let seq = last_success.entry(&call.item).or_default();
            *seq = call.seq.max(*seq);
        }
        let last_of_any = last_success.values().copied().max().unwrap_or(0);

        let mut by_item: HashMap<Item, Failures> = HashMap::new();
        for call in ran(Outcome::Failed) {
            if last_success
                .get(&call.item)
                .is_none_or(|seq| call.seq > *seq)
            {
                let failures = by_item.entry(call.item.clone()).or_default();
                failures.since_own_success += 1;
                failures.since_any_success += u32::from(call.seq > last_of_any);
            }
        }
        by_item
    }
}
