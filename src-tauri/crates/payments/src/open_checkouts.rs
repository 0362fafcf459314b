//! The checkouts that may yet be paid, at providers that can be asked about them. They are on disk,
//! and in memory so that a sale can tell at once whether its caller has one.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use foldhash::HashMap;
use parking_lot::Mutex;
use tollbar_ledger::{CheckoutId, Error, KeyHash, OpenCheckout};
use tollbar_limits::{HOUR_MS, RecentSet};
use tollbar_money::Mode;

use crate::context::Context;

const MAX_OPEN: usize = 5000;
/// The slowest bank payments take about this long.
const KEPT_MS: i64 = 14 * 24 * HOUR_MS;
const MAX_POLLED_AT_ONCE: usize = 3;
const POLLS_WITHOUT_A_PAUSE: u32 = 3;
const POLL_PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(Duration::from_secs(64))
    .without_max_times();

/// Why a provider is asked. Each reason has its own pace, so that an agent's retries do not delay a
/// person.
#[derive(Clone, Copy)]
pub enum PollReason {
    /// The buyer has called again without enough credit. It concerns all of the key's checkouts.
    Retry,
    /// The buyer has come back from this checkout.
    Return(CheckoutId),
}

pub struct OpenCheckouts {
    context: Arc<Context>,
    by_key: [Mutex<HashMap<KeyHash, Vec<Entry>>>; 2],
    /// Also at providers that cannot be asked, whose checkouts are on no record.
    closed: RecentSet<CheckoutId>,
}

struct Entry {
    checkout: OpenCheckout,
    after_retries: Pace,
    after_returns: Pace,
}

/// When a provider may next be asked about one checkout.
struct Pace {
    polls: u32,
    next_ms: i64,
    pauses: ExponentialBackoff,
}

impl OpenCheckouts {
    pub fn new(context: Arc<Context>) -> OpenCheckouts {
        OpenCheckouts {
            context,
            by_key: Default::default(),
            closed: RecentSet::default(),
        }
    }

    pub async fn load(&self, mode: Mode) -> Result<(), Error> {
        for checkout in self.context.ledger(mode).open_checkouts().await? {
            self.insert(mode, checkout);
        }
        Ok(())
    }

    pub fn has_any(&self, mode: Mode, key: KeyHash) -> bool {
        self.by_key[mode].lock().contains_key(&key)
    }

    pub fn has(&self, mode: Mode, key: KeyHash, id: CheckoutId) -> bool {
        let by_key = self.by_key[mode].lock();
        let mut entries = by_key.get(&key).into_iter().flatten();
        entries.any(|entry| entry.checkout.id == id)
    }

    pub fn was_closed_lately(&self, id: CheckoutId) -> bool {
        self.closed.contains(&id)
    }

    pub fn count_since(&self, mode: Mode, key: KeyHash, since_ms: i64) -> usize {
        let by_key = self.by_key[mode].lock();
        let entries = by_key.get(&key).into_iter().flatten();
        entries
            .filter(|entry| entry.checkout.at_ms > since_ms)
            .count()
    }

    /// Also closes the oldest, if that is too old or there are too many.
    pub async fn add(&self, mode: Mode, checkout: OpenCheckout) -> Result<(), Error> {
        let now_ms = checkout.at_ms;
        self.context
            .ledger(mode)
            .open_checkout(checkout.clone())
            .await?;
        self.insert(mode, checkout);
        match self.surplus(mode, now_ms) {
            Some(oldest) => self.close(mode, oldest.key, oldest.id).await,
            None => Ok(()),
        }
    }

    pub async fn close(&self, mode: Mode, key: KeyHash, id: CheckoutId) -> Result<(), Error> {
        self.closed.insert(id);
        if self.remove(mode, key, id) {
            self.context.ledger(mode).close_checkout(id).await?;
        }
        Ok(())
    }

    /// The checkouts whose pause is over, newest first. It starts their next pause.
    pub fn take_due(&self, mode: Mode, key: KeyHash, reason: PollReason) -> Vec<OpenCheckout> {
        let now_ms = self.context.now_ms();
        let mut by_key = self.by_key[mode].lock();
        let newest_first = by_key.get_mut(&key).into_iter().flatten().rev();
        let due = newest_first.filter_map(|entry| {
            let pace = match reason {
                PollReason::Retry => &mut entry.after_retries,
                PollReason::Return(id) if id == entry.checkout.id => &mut entry.after_returns,
                PollReason::Return(_) => return None,
            };
            pace.take(now_ms).then(|| entry.checkout.clone())
        });
        due.take(MAX_POLLED_AT_ONCE).collect()
    }

    fn insert(&self, mode: Mode, checkout: OpenCheckout) {
        let key = checkout.key;
        let entry = Entry {
            checkout,
            after_retries: Pace::new(),
            after_returns: Pace::new(),
        };
        self.by_key[mode].lock().entry(key).or_default().push(entry);
    }

    /// Returns whether it was open.
    fn remove(&self, mode: Mode, key: KeyHash, id: CheckoutId) -> bool {
        let mut by_key = self.by_key[mode].lock();
        let Some(entries) = by_key.get_mut(&key) else {
            return false;
        };
        let Some(position) = entries.iter().position(|entry| entry.checkout.id == id) else {
            return false;
        };
        entries.remove(position);
        if entries.is_empty() {
            by_key.remove(&key);
        }
        true
    }

    fn surplus(&self, mode: Mode, now_ms: i64) -> Option<OpenCheckout> {
        let by_key = self.by_key[mode].lock();
        let count: usize = by_key.values().map(Vec::len).sum();
        let checkouts = by_key.values().flatten().map(|entry| &entry.checkout);
        let oldest = checkouts.min_by_key(|checkout| checkout.at_ms)?;
        (count > MAX_OPEN || oldest.at_ms < now_ms - KEPT_MS).then(|| oldest.clone())
    }
}

impl Pace {
    fn new() -> Pace {
        Pace {
            polls: 0,
            next_ms: 0,
            pauses: POLL_PAUSES.build(),
        }
    }

    /// Counts one poll, if one is due.
    fn take(&mut self, now_ms: i64) -> bool {
        if now_ms < self.next_ms {
            return false;
        }
        self.polls += 1;
        if self.polls >= POLLS_WITHOUT_A_PAUSE {
            let pause = self.pauses.next().unwrap_or_default();
            self.next_ms = now_ms + pause.as_millis() as i64;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_polls_come_at_once_and_then_the_pause_doubles_to_about_a_minute() {
        let mut pace = Pace::new();
        let mut polled_at = Vec::new();
        for second in 0..200 {
            while pace.take(second * 1000) {
                polled_at.push(second);
            }
        }
        assert_eq!(polled_at, [0, 0, 0, 1, 3, 7, 15, 31, 63, 127, 191]);
    }
}
