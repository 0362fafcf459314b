//! What bounds the cost of wallets that do not pay. Verifying holds no funds, so a payer could run
//! calls and then empty the wallet; and anyone can send authorizations that fail.

use std::sync::{Arc, Weak};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tollbar_ledger::Standing;

use super::Declined;

/// For each payer, both as calls in progress and as settlements left pending.
const MAX_UNSETTLED: usize = 8;
const PLACE_WAIT: Duration = Duration::from_secs(5);
const BARRED_MS: i64 = 10 * 60 * 1000;
const MAX_FAILED_CHECKS_PER_MINUTE: u32 = 300;

/// Whose allowance a check comes out of. Anyone can name any payer, so only a signature earns more than the last.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Asker {
    Regular(String),
    Newcomer,
    /// A forgery or a smart wallet: only the facilitator can tell.
    Unproven,
}

#[derive(Default)]
pub struct Till {
    places: Mutex<HashMap<String, Weak<Semaphore>>>,
    /// The minute, and its count for each asker.
    unpaid_checks: Mutex<(i64, HashMap<Asker, u32>)>,
    pub(super) left_open: Notify,
}

impl Till {
    pub(super) async fn take_place(&self, payer: &str) -> Result<OwnedSemaphorePermit, Declined> {
        let places = {
            let mut all = self.places.lock();
            all.get(payer).and_then(Weak::upgrade).unwrap_or_else(|| {
                let places = Arc::new(Semaphore::new(MAX_UNSETTLED));
                all.retain(|_, places| places.strong_count() > 0);
                all.insert(payer.into(), Arc::downgrade(&places));
                places
            })
        };
        tokio::time::timeout(PLACE_WAIT, places.acquire_owned())
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or(Declined::TooMany)
    }

    /// Counts a question to the facilitator, which is often metered, until it proves to be a payment.
    pub(super) fn begin_check(&self, asker: &Asker, now_ms: i64) -> Result<(), Declined> {
        let (minute, counts) = &mut *self.unpaid_checks.lock();
        if std::mem::replace(minute, now_ms / 60_000) != *minute {
            counts.clear();
        }
        let count = counts.entry(asker.clone()).or_default();
        if *count >= MAX_FAILED_CHECKS_PER_MINUTE {
            return Err(Declined::Unavailable(
                "too many payments have failed their check this minute".into(),
            ));
        }
        *count += 1;
        Ok(())
    }

    pub(super) fn check_was_paid(&self, asker: &Asker) {
        if let Some(count) = self.unpaid_checks.lock().1.get_mut(asker) {
            *count = count.saturating_sub(1);
        }
    }
}

pub fn check_standing(standing: &Standing, now_ms: i64) -> Result<(), Declined> {
    match standing
        .last_fault_ms
        .map(|at_ms| at_ms + BARRED_MS - now_ms)
    {
        Some(left_ms) if left_ms > 0 => Err(Declined::Barred(left_ms / 60_000 + 1)),
        _ if standing.pending >= MAX_UNSETTLED as i64 => Err(Declined::TooMany),
        _ if !standing.has_room_for_results => Err(Declined::Unavailable(
            "too much is stored for this wallet's retries".into(),
        )),
        _ => Ok(()),
    }
}
