//! Caps how often something that strangers can cause, and the owner pays for, may happen.

use parking_lot::Mutex;

/// At most `LIMIT` in each span of `SPAN_MS`.
#[derive(Default)]
pub struct Allowance<const LIMIT: u32, const SPAN_MS: i64>(Mutex<(i64, u32)>);

pub const MINUTE_MS: i64 = 60_000;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;

impl<const LIMIT: u32, const SPAN_MS: i64> Allowance<LIMIT, SPAN_MS> {
    pub fn take(&self, now_ms: i64) -> bool {
        let (span, taken) = &mut *self.0.lock();
        if std::mem::replace(span, now_ms / SPAN_MS) != *span {
            *taken = 0;
        }
        let is_allowed = *taken < LIMIT;
        *taken += u32::from(is_allowed);
        is_allowed
    }

    /// For a use that turned out to be a paying buyer's.
    pub fn give_back(&self) {
        let (_, taken) = &mut *self.0.lock();
        *taken = taken.saturating_sub(1);
    }
}
