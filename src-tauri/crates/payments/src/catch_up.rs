//! Reads what providers reported while Tollbar was off or asleep, and the fees that they took.
//!
//! Providers ration reads, so nothing here runs on a timer: only at start, on waking, and again
//! after a failure.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::join_all;
use tokio::sync::Mutex;
use tokio::time::sleep;
use tollbar_ledger::Payments;
use tollbar_limits::HOUR_MS;
use tollbar_money::Mode;
use tollbar_rails::{EventQuery, Kind, Rail, providers};

use crate::context::Context;
use crate::recorder::{RecordError, Recorder};

/// Covers a clock that is off, and events that enter the provider's list a little late.
const OVERLAP_SECONDS: i64 = 15 * 60;
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(2))
    .with_max_delay(Duration::from_secs(10 * 60))
    .without_max_times();
/// Lets a burst of payments share one look at the missing fees.
const FEE_PAUSE: Duration = Duration::from_secs(2);
/// An older payment's fee is no longer asked for.
const FEE_WAIT_MS: i64 = 30 * 24 * HOUR_MS;
const MAX_FEES_AT_ONCE: u32 = 200;

pub struct CatchUp {
    context: Arc<Context>,
    recorder: Arc<Recorder>,
    running: [Mutex<()>; 2],
}

impl CatchUp {
    pub(crate) fn new(context: Arc<Context>, recorder: Arc<Recorder>) -> CatchUp {
        CatchUp {
            context,
            recorder,
            running: Default::default(),
        }
    }

    /// Never returns. The future of `woken` ends when the computer has woken from sleep.
    pub async fn keep_running<Woken: Future<Output = ()>>(&self, mode: Mode, woken: fn() -> Woken) {
        let each_provider = providers::askable().map(|kind| self.keep_up_with(mode, kind, woken));
        tokio::join!(join_all(each_provider), self.keep_reading_fees(mode));
    }

    /// Records all that a provider has reported since the last time.
    pub async fn run(&self, mode: Mode, rail: &Rail) -> Result<(), RecordError> {
        let _running = self.running[mode].lock().await;
        let outcome = self.read_missed(mode, rail).await;
        match &outcome {
            Ok(()) => {
                self.context.health.clear_problem(mode, rail.kind());
                self.recorder.want_fees(mode);
            }
            Err(error) => self
                .context
                .health
                .note_problem(mode, rail.kind(), error.to_string()),
        }
        outcome
    }

    /// For a rail that is being added: what its account did before now is not Tollbar's to read.
    pub async fn begin_now(&self, mode: Mode, kind: &Kind) -> Result<(), tollbar_ledger::Error> {
        let ledger = self.context.ledger(mode);
        if ledger.caught_up(kind.name).await?.is_none() {
            ledger
                .mark_caught_up(kind.name, self.context.now_seconds())
                .await?;
        }
        Ok(())
    }

    /// Until when all of a provider's events have been read.
    pub async fn caught_up_ms(
        &self,
        mode: Mode,
        kind: &Kind,
    ) -> Result<Option<i64>, tollbar_ledger::Error> {
        let seconds = self.context.ledger(mode).caught_up(kind.name).await?;
        Ok(seconds.map(|seconds| seconds * 1000))
    }

    async fn keep_up_with<Woken: Future<Output = ()>>(
        &self,
        mode: Mode,
        kind: &Kind,
        woken: fn() -> Woken,
    ) {
        let mut pauses = RETRIES.build();
        loop {
            let outcome = match self.context.rails.provider(mode, kind.name) {
                Some(rail) => self.run(mode, &rail).await,
                None => Ok(()),
            };
            // After a wake the network is often not back yet.
            let should_retry = match outcome {
                Ok(()) => false,
                Err(RecordError::Provider(error)) => error.is_retryable(),
                Err(_) => true,
            };
            let pause = pauses.next().unwrap_or_default();
            tokio::select! {
                () = sleep(pause), if should_retry => {}
                () = woken() => pauses = RETRIES.build(),
            }
        }
    }

    async fn read_missed(&self, mode: Mode, rail: &Rail) -> Result<(), RecordError> {
        let ledger = self.context.ledger(mode);
        let name = rail.kind().name;
        let now = self.context.now_seconds();
        let caught_up = ledger.caught_up(name).await?.unwrap_or(now);
        let since = caught_up.min(now) - OVERLAP_SECONDS;
        tracing::debug!(%mode, rail = name, seconds = now - since, "Catching up");
        self.recorder
            .record_all(mode, rail, EventQuery::During(since..now))
            .await?;
        ledger.mark_caught_up(name, now).await?;
        Ok(())
    }

    async fn keep_reading_fees(&self, mode: Mode) {
        loop {
            self.recorder.fees_wanted(mode).await;
            for rail in self.context.rails.askable(mode) {
                if let Err(error) = self.read_fees(mode, &rail).await {
                    tracing::debug!(%mode, rail = rail.kind().name, %error, "Some fees are left for the next time");
                }
            }
            sleep(FEE_PAUSE).await;
        }
    }

    async fn read_fees(&self, mode: Mode, rail: &Rail) -> Result<(), RecordError> {
        let ledger = self.context.ledger(mode);
        let without_fee = Payments::WithoutFee {
            rail: rail.kind().name,
            since_ms: self.context.now_ms() - FEE_WAIT_MS,
        };
        for payment in ledger.payments(without_fee, MAX_FEES_AT_ONCE).await? {
            match rail.read_fee(&payment.provider_id).await {
                Ok(Some(fee)) => {
                    ledger.record_fee(payment.id, fee).await?;
                    self.context.sink.books_changed();
                }
                Err(error) if error.is_retryable() => return Err(error.into()),
                Ok(None) | Err(_) => {}
            }
        }
        Ok(())
    }
}
