//! Limits on each caller's free, failed and concurrent calls, so that nobody can starve the rest.
//! Nothing here limits how many calls a buyer pays for.

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{Buyer, BuyerId, DAY_MS, KeyHash, Terms};
use tollbar_limits::{FixedWindow, MINUTE_MS};
use tollbar_money::Mode;
use ts_rs::TS;

use crate::caller::ClientAddress;

/// For all strangers together, which leaves most of a server's capacity to buyers.
const MAX_STRANGERS_AT_ONCE: u32 = 512;
/// Addresses beyond this many in a minute count as one.
const MAX_ADDRESSES: usize = 100_000;

/// For each buyer, and for each address of callers who have never paid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Limits {
    pub free_per_minute: u32,
    /// For free calls, and again for paid ones, where each that succeeds earns one back.
    pub failed_per_minute: u32,
    pub at_once: u32,
    pub stranger_at_once: u32,
}

impl Limits {
    pub const LEAST_AT_ONCE: u32 = 64;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            free_per_minute: 3000,
            failed_per_minute: 300,
            at_once: 256,
            stranger_at_once: 64,
        }
    }
}

/// Why a caller has to wait. The text is for the buyer.
#[derive(Debug, thiserror::Error)]
#[error("{reason}. Nothing was charged. Try again in {}.", in_words(*.retry_after_seconds))]
pub struct Limited {
    pub reason: String,
    pub retry_after_seconds: i64,
}

fn in_words(seconds: i64) -> String {
    match seconds {
        ..=1 => "a second".into(),
        2..120 => format!("{seconds} seconds"),
        120..7200 => format!("{} minutes", (seconds + 59) / 60),
        _ => format!("{} hours", (seconds + 3599) / 3600),
    }
}

impl Limited {
    fn new(reason: String, wait_ms: i64) -> Limited {
        Limited {
            reason,
            retry_after_seconds: ((wait_ms + 999) / 1000).max(1),
        }
    }

    /// Until midnight UTC.
    pub(crate) fn for_today(reason: String, now_ms: i64) -> Limited {
        Limited::new(reason, DAY_MS - now_ms % DAY_MS)
    }
}

/// Whose limits a call counts against.
pub(crate) enum Party<'a> {
    Buyer(Mode, &'a Buyer),
    /// A verified wallet that is about to pay for the first time.
    Wallet(KeyHash),
    Stranger(ClientAddress),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PartyId {
    Buyer(Mode, BuyerId),
    Wallet(KeyHash),
    Stranger(ClientAddress),
}

#[derive(Default)]
pub(crate) struct RateLimiter(Mutex<State>);

#[derive(Default)]
struct State {
    defaults: Limits,
    usage: HashMap<PartyId, Usage>,
    strangers_running: u32,
    /// Idle parties are forgotten once in each of these.
    sweeps: FixedWindow<MINUTE_MS>,
}

#[derive(Default)]
struct Usage {
    running: u32,
    minute: FixedWindow<MINUTE_MS, Counts>,
}

/// Failures are counted apart, so that failing free calls never stop paid ones.
#[derive(Default)]
struct Counts {
    free: u32,
    failed_free: u32,
    failed_paid: u32,
}

impl Counts {
    fn failed(&mut self, is_free: bool) -> &mut u32 {
        if is_free {
            &mut self.failed_free
        } else {
            &mut self.failed_paid
        }
    }
}

/// Counts one call as running, until it is dropped.
pub struct Permit<'a> {
    limiter: &'a RateLimiter,
    party: PartyId,
    is_free: bool,
    verdict: Verdict,
}

/// What a call's end does to its caller's count of failures.
#[derive(Clone, Copy)]
pub(crate) enum Verdict {
    Paid,
    Failed,
    Neither,
}

impl RateLimiter {
    pub fn set_defaults(&self, limits: Limits) {
        self.0.lock().defaults = limits;
    }

    pub fn admit(
        &self,
        party: Party<'_>,
        is_free: bool,
        now_ms: i64,
    ) -> Result<Permit<'_>, Limited> {
        let (mut party, terms) = match party {
            Party::Buyer(mode, buyer) => (
                PartyId::Buyer(mode, buyer.limited_as()),
                buyer.terms_in_force(),
            ),
            Party::Wallet(key) => (PartyId::Wallet(key), Terms::default()),
            Party::Stranger(address) => (PartyId::Stranger(address), Terms::default()),
        };
        let is_stranger = matches!(party, PartyId::Stranger(_));

        let state = &mut *self.0.lock();
        if state.sweeps.take(1, now_ms) {
            state
                .usage
                .retain(|_, usage| usage.running > 0 || usage.minute.is_open(now_ms));
        }
        if is_stranger && state.usage.len() >= MAX_ADDRESSES && !state.usage.contains_key(&party) {
            party = PartyId::Stranger(ClientAddress::Unknown);
        }

        let defaults = state.defaults;
        let max_failed = terms
            .failed_per_minute
            .unwrap_or(defaults.failed_per_minute);
        let max_free = terms.free_per_minute.unwrap_or(defaults.free_per_minute);
        let max_running = match terms.at_once {
            Some(own) => own,
            None if is_stranger => defaults.stranger_at_once,
            None => defaults.at_once,
        };

        let usage = state.usage.entry(party).or_default();
        let counts = usage.minute.current(now_ms);
        if *counts.failed(is_free) >= max_failed {
            let reason = format!("Too many calls have failed: the limit is {max_failed} a minute");
            return Err(Limited::new(reason, usage.minute.ends_ms() - now_ms));
        }
        if is_free && counts.free >= max_free {
            let reason = format!("Too many free calls: the limit is {max_free} a minute");
            return Err(Limited::new(reason, usage.minute.ends_ms() - now_ms));
        }
        if usage.running >= max_running {
            let reason = format!("Too many calls at once: the limit is {max_running}");
            return Err(Limited::new(reason, 0));
        }
        if is_stranger && state.strangers_running >= MAX_STRANGERS_AT_ONCE {
            return Err(Limited::new("Too many free calls are running".into(), 0));
        }

        usage.running += 1;
        if is_free {
            counts.free += 1;
        }
        if is_stranger {
            state.strangers_running += 1;
        }
        Ok(Permit {
            limiter: self,
            party,
            is_free,
            verdict: Verdict::Neither,
        })
    }
}

impl Permit<'_> {
    pub(crate) fn finish(mut self, verdict: Verdict) {
        self.verdict = verdict;
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let state = &mut *self.limiter.0.lock();
        if let PartyId::Stranger(_) = self.party {
            state.strangers_running -= 1;
        }
        let Some(usage) = state.usage.get_mut(&self.party) else {
            return;
        };
        usage.running -= 1;
        let failed = usage.minute.latest().failed(self.is_free);
        match self.verdict {
            Verdict::Paid => *failed = failed.saturating_sub(1),
            Verdict::Failed => *failed += 1,
            Verdict::Neither => {}
        }
    }
}
