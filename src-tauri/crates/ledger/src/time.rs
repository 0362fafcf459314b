//! The ledger's time: Unix milliseconds, with days that start at midnight UTC.

use std::sync::Arc;

pub const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// Unix time in milliseconds.
pub type Clock = Arc<dyn Fn() -> i64 + Send + Sync>;

pub fn now_ms() -> i64 {
    std::time::UNIX_EPOCH
        .elapsed()
        .map_or(0, |elapsed| elapsed.as_millis() as i64)
}
