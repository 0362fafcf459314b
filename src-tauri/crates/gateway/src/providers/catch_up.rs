//! Reads what Stripe reported while Tollbar was off or asleep, and the fees that it took.
//!
//! Stripe rations reads, so nothing here runs on a timer: only at start, on waking, and again after a failure.

use std::time::Duration;

use tokio::sync::{Mutex, Notify};
use tokio::time::sleep;
use tollbar_ledger::Payments;
use tollbar_limits::HOUR_MS;
use tollbar_money::Mode;
use tollbar_rails::stripe::Listing;
use tollbar_rails::{Event, LearntBy, Rail};

use super::RecordError;
use crate::Gateway;

/// Covers a clock that is off, and events that enter Stripe's list a little late.
const OVERLAP_SECONDS: i64 = 15 * 60;
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);
const TICK: Duration = Duration::from_secs(2);
/// A tick that took this long means that the computer slept.
const SLEEP_MS: i64 = 20_000;

#[derive(Default)]
pub struct CatchUps {
    running: Mutex<()>,
    pub(super) fees_wanted: Notify,
}

impl Gateway {
    pub async fn keep_catching_up(&self, mode: Mode) {
        let catch_up = async {
            let mut pause = FIRST_PAUSE;
            loop {
                // After a wake the network is often not back yet.
                let is_to_repeat = self.catch_up(mode).await.is_err_and(
                    |error| !matches!(error, RecordError::Provider(error) if error.is_lasting()),
                );
                tokio::select! {
                    () = sleep(pause), if is_to_repeat => pause = LONGEST_PAUSE.min(pause * 2),
                    () = self.woken() => pause = FIRST_PAUSE,
                }
            }
        };
        let fees = async {
            loop {
                self.catch_ups[mode].fees_wanted.notified().await;
                let _ = self.read_fees(mode).await;
                sleep(FIRST_PAUSE).await;
            }
        };
        tokio::join!(catch_up, fees);
    }

    /// Returns when the computer has woken from sleep.
    pub async fn woken(&self) {
        let mut before_ms = (self.clock)();
        loop {
            sleep(TICK).await;
            let now_ms = (self.clock)();
            if now_ms - std::mem::replace(&mut before_ms, now_ms) > SLEEP_MS {
                return;
            }
        }
    }

    /// Does nothing in a mode without the Stripe rail.
    pub async fn catch_up(&self, mode: Mode) -> Result<(), RecordError> {
        let (Some(rail), ledger) = (self.stripe(mode), self.ledger(mode)) else {
            return Ok(());
        };
        let (_running, now) = (
            self.catch_ups[mode].running.lock().await,
            self.now_seconds(),
        );
        let caught_up = async {
            let since =
                ledger.caught_up(rail.name()).await?.unwrap_or(now).min(now) - OVERLAP_SECONDS;
            for listing in Listing::to_catch_up(since..now) {
                self.record_all(mode, &rail, listing).await?;
            }
            Ok(ledger.mark_caught_up(rail.name(), now).await?)
        };
        let caught_up: Result<(), RecordError> = caught_up.await;
        self.witness
            .provider_asked(mode, caught_up.as_ref().err().map(ToString::to_string));
        caught_up.inspect(|()| self.catch_ups[mode].fees_wanted.notify_one())
    }

    /// Brings one payment's refunds up to date. Does nothing on a rail that cannot be asked.
    pub async fn read_refunds(
        &self,
        mode: Mode,
        rail: &Rail,
        charge_id: &str,
    ) -> Result<(), RecordError> {
        self.record_all(mode, rail, Listing::refunds_of(charge_id))
            .await
    }

    /// An event that can never be recorded does not hold up those after it.
    async fn record_all(
        &self,
        mode: Mode,
        rail: &Rail,
        mut listing: Listing,
    ) -> Result<(), RecordError> {
        let Rail::Stripe(stripe) = rail else {
            return Ok(());
        };
        while let Some(events) = stripe.next_page(&mut listing, self.now_seconds()).await? {
            // The list has each refund's own events too, so asking for a charge's refunds would waste a read.
            for event in events
                .into_iter()
                .filter(|event| !matches!(event, Event::RefundsChanged { .. }))
            {
                match self.record(mode, rail, event, LearntBy::CatchUp).await {
                    Err(error) if error.is_passing() => return Err(error),
                    Err(error) => tracing::warn!("An event from Stripe was left out. {error}"),
                    Ok(_) => {}
                }
            }
        }
        Ok(())
    }

    async fn read_fees(&self, mode: Mode) -> Result<(), RecordError> {
        let (Some(Rail::Stripe(stripe)), ledger) = (self.stripe(mode), self.ledger(mode)) else {
            return Ok(());
        };
        let missing = Payments::WithoutFee {
            rail: Rail::STRIPE,
            since_ms: (self.clock)() - 30 * 24 * HOUR_MS,
        };
        for payment in ledger.payments(missing, 200).await? {
            match stripe.fee(&payment.provider_id).await {
                Ok(Some(fee)) => ledger
                    .record_fee(payment.id, fee)
                    .await
                    .map(|()| self.witness.books_changed())?,
                Err(error) if !error.is_lasting() => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }
}
