//! Notices that the computer has slept, after which connections are gone and events were missed.

use std::time::Duration;

use tollbar_ledger::now_ms;

const TICK: Duration = Duration::from_secs(2);
/// A tick that took this long by the wall clock means that the computer slept.
const SLEEP_MS: i64 = 20_000;

/// Returns when the computer has next woken from sleep.
pub async fn woken() {
    loop {
        let before_ms = now_ms();
        tokio::time::sleep(TICK).await;
        if now_ms() - before_ms > SLEEP_MS {
            return;
        }
    }
}
