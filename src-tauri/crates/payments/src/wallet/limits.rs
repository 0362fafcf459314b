//! What bounds the cost of wallets that do not pay. Verifying holds no funds, so a payer could run
//! calls and then empty the wallet; and anyone can send authorizations that fail.

use std::sync::{Arc, Weak};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tollbar_ledger::Standing;
use tollbar_limits::{FixedWindow, MINUTE_MS};

use super::declined::Declined;

/// For each payer, both as calls in progress and as settlements left pending.
const MAX_UNSETTLED: usize = 8;
const PERMIT_WAIT: Duration = Duration::from_secs(5);
const BARRED_MS: i64 = 10 * MINUTE_MS;
const MAX_FAILED_CHECKS_PER_MINUTE: u32 = 300;

/// Whose budget a question to the facilitator comes out of. Anyone can name any payer, so only a
/// signature earns more than the last.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum PayerClass {
    /// This address has paid before.
    Regular(String),
    Newcomer,
    /// A forgery or a smart wallet: only the facilitator can tell.
    Unproven,
}

#[derive(Default)]
pub struct WalletLimits {
    /// By payer.
    permits: Mutex<HashMap<String, Weak<Semaphore>>>,
    unpaid_checks: Mutex<FixedWindow<MINUTE_MS, HashMap<PayerClass, u32>>>,
}

impl WalletLimits {
    /// Waits a little for the payer to have few enough payments in progress.
    pub async fn take_permit(&self, payer: &str) -> Result<OwnedSemaphorePermit, Declined> {
        let permit = self.permits_of(payer).acquire_owned();
        match tokio::time::timeout(PERMIT_WAIT, permit).await {
            Ok(Ok(permit)) => Ok(permit),
            _ => Err(Declined::TooMany),
        }
    }

    fn permits_of(&self, payer: &str) -> Arc<Semaphore> {
        let mut by_payer = self.permits.lock();
        if let Some(permits) = by_payer.get(payer).and_then(Weak::upgrade) {
            return permits;
        }
        by_payer.retain(|_, permits| permits.strong_count() > 0);
        let permits = Arc::new(Semaphore::new(MAX_UNSETTLED));
        by_payer.insert(payer.into(), Arc::downgrade(&permits));
        permits
    }

    /// Counts a question to the facilitator, which is often metered, until it proves to be a
    /// payment.
    pub fn begin_check(&self, class: &PayerClass, now_ms: i64) -> Result<(), Declined> {
        let mut window = self.unpaid_checks.lock();
        let count = window.current(now_ms).entry(class.clone()).or_default();
        if *count >= MAX_FAILED_CHECKS_PER_MINUTE {
            return Err(Declined::Unavailable(
                "too many payments have failed their check this minute".into(),
            ));
        }
        *count += 1;
        Ok(())
    }

    pub fn check_was_paid(&self, class: &PayerClass) {
        if let Some(count) = self.unpaid_checks.lock().latest().get_mut(class) {
            *count = count.saturating_sub(1);
        }
    }
}

/// Whether a payer's earlier payments allow another.
pub fn check_standing(standing: &Standing, now_ms: i64) -> Result<(), Declined> {
    let barred_for_ms = standing
        .last_fault_ms
        .map_or(0, |at_ms| at_ms + BARRED_MS - now_ms);
    if barred_for_ms > 0 {
        return Err(Declined::Barred(barred_for_ms / MINUTE_MS + 1));
    }
    if standing.pending >= MAX_UNSETTLED as i64 {
        return Err(Declined::TooMany);
    }
    Ok(())
}
