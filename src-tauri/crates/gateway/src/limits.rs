//! Limits on each caller's free, failed and concurrent calls, so that nobody can starve the rest.
//! Nothing here limits how many calls a buyer pays for.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{Buyer, KeyHash};
use tollbar_limits::MINUTE_MS;
use tollbar_money::Mode;
use ts_rs::TS;

use crate::client_address::ClientAddress;

/// All strangers together, which leaves most of a server's places to buyers.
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
#[error("{reason}. Nothing was charged. Try again in {}.", span(*.retry_after_seconds))]
pub struct Limited {
    pub reason: String,
    pub retry_after_seconds: i64,
}

fn span(seconds: i64) -> String {
    match seconds {
        ..=1 => "a second".into(),
        2..120 => format!("{seconds} seconds"),
        120..7200 => format!("{} minutes", (seconds + 59) / 60),
        _ => format!("{} hours", (seconds + 3599) / 3600),
    }
}

impl Limited {
    pub fn until(reason: impl ToString, end_ms: i64, now_ms: i64) -> Limited {
        Limited {
            reason: reason.to_string(),
            retry_after_seconds: ((end_ms - now_ms + 999) / 1000).max(1),
        }
    }

    pub fn for_today(reason: impl ToString, now_ms: i64) -> Limited {
        Limited::until(
            reason,
            (now_ms / tollbar_ledger::DAY_MS + 1) * tollbar_ledger::DAY_MS,
            now_ms,
        )
    }
}

pub enum Visitor<'a> {
    Buyer(Mode, &'a Buyer),
    /// A verified wallet that is about to pay for the first time.
    Wallet(KeyHash),
    Stranger(ClientAddress),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Who {
    Buyer(Mode, i64),
    Wallet(KeyHash),
    Stranger(ClientAddress),
}

#[derive(Default)]
struct Usage {
    running: u32,
    minute_ends_ms: i64,
    free: u32,
    /// Of paid calls and of free ones, so that the second kind never stops the first.
    failed: [u32; 2],
}

#[derive(Clone, Default)]
pub struct Turnstile(Arc<Mutex<Crowd>>);

#[derive(Default)]
struct Crowd {
    usage: HashMap<Who, Usage>,
    strangers_running: u32,
    swept_ms: i64,
}

/// One call's place among its caller's concurrent calls.
pub struct Place {
    turnstile: Turnstile,
    who: Who,
    is_free: bool,
    ending: Ending,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Paid,
    Failed,
    Neither,
}

impl Turnstile {
    pub fn enter(
        &self,
        visitor: Visitor<'_>,
        defaults: Limits,
        is_free: bool,
        now_ms: i64,
    ) -> Result<Place, Limited> {
        let (mut who, terms) = match visitor {
            Visitor::Buyer(mode, buyer) => (Who::Buyer(mode, buyer.row), buyer.terms()),
            Visitor::Wallet(key) => (Who::Wallet(key), Default::default()),
            Visitor::Stranger(address) => (Who::Stranger(address), Default::default()),
        };
        let is_stranger = matches!(who, Who::Stranger(_));
        let at_once = terms.at_once.unwrap_or(if is_stranger {
            defaults.stranger_at_once
        } else {
            defaults.at_once
        });
        let free = terms.free_per_minute.unwrap_or(defaults.free_per_minute);
        let failed = terms
            .failed_per_minute
            .unwrap_or(defaults.failed_per_minute);

        let crowd = &mut *self.0.lock();
        if now_ms.abs_diff(crowd.swept_ms) > MINUTE_MS as u64 {
            crowd
                .usage
                .retain(|_, usage| usage.running > 0 || usage.minute_ends_ms > now_ms);
            crowd.swept_ms = now_ms;
        }
        if is_stranger && crowd.usage.len() >= MAX_ADDRESSES && !crowd.usage.contains_key(&who) {
            who = Who::Stranger(ClientAddress::Unknown);
        }
        let usage = crowd.usage.entry(who).or_default();
        // The second test is for a clock that was set back.
        if usage.minute_ends_ms <= now_ms || usage.minute_ends_ms > now_ms + MINUTE_MS {
            *usage = Usage {
                running: usage.running,
                minute_ends_ms: now_ms + MINUTE_MS,
                free: 0,
                failed: [0; 2],
            };
        }
        let (reason, end_ms) = match () {
            () if usage.failed[usize::from(is_free)] >= failed => (
                format!("Too many calls have failed: the limit is {failed} a minute"),
                usage.minute_ends_ms,
            ),
            () if is_free && usage.free >= free => (
                format!("Too many free calls: the limit is {free} a minute"),
                usage.minute_ends_ms,
            ),
            () if usage.running >= at_once => (
                format!("Too many calls at once: the limit is {at_once}"),
                now_ms,
            ),
            () if is_stranger && crowd.strangers_running >= MAX_STRANGERS_AT_ONCE => {
                ("Too many free calls are running".into(), now_ms)
            }
            () => {
                (usage.running, usage.free) = (usage.running + 1, usage.free + u32::from(is_free));
                crowd.strangers_running += u32::from(is_stranger);
                return Ok(Place {
                    turnstile: self.clone(),
                    who,
                    is_free,
                    ending: Ending::Neither,
                });
            }
        };
        Err(Limited::until(reason, end_ms, now_ms))
    }
}

impl Place {
    pub fn leave(mut self, ending: Ending) {
        self.ending = ending;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let crowd = &mut *self.turnstile.0.lock();
        crowd.strangers_running -= u32::from(matches!(self.who, Who::Stranger(_)));
        if let Some(usage) = crowd.usage.get_mut(&self.who) {
            usage.running -= 1;
            let failed = &mut usage.failed[usize::from(self.is_free)];
            *failed = match self.ending {
                Ending::Paid => failed.saturating_sub(1),
                Ending::Failed => *failed + 1,
                Ending::Neither => *failed,
            };
        }
    }
}
