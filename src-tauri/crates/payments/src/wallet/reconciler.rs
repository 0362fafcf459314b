//! Finds out what became of settlements whose outcome was not learnt. The chain decides; the
//! facilitator is only asked to try again while the chain shows the authorization unused.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::sleep;
use tollbar_ledger::{Ending, Error, Settlement, SettlementState};
use tollbar_limits::HOUR_MS;
use tollbar_money::Mode;
use tollbar_rails::wallet::{Fate, Instruction, Settling, Wallet};

use super::locks::Lock;
use crate::context::Context;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// The longest pause is also the longest that it takes to look again after the computer wakes.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(FIRST_PAUSE)
    .with_max_delay(Duration::from_secs(20))
    .without_max_times();
/// A rejected authorization is watched until it expires, but no longer than this.
const WATCH_MS: i64 = 24 * HOUR_MS;
const MAX_LOOKS_AT_ONCE: usize = 4;

pub struct Reconciler {
    context: Arc<Context>,
    left_open: Notify,
}

impl Reconciler {
    pub fn new(context: Arc<Context>) -> Reconciler {
        Reconciler {
            context,
            left_open: Notify::new(),
        }
    }

    /// Looks at start, whenever a sale leaves a settlement open, and on a timer for as long as any
    /// is.
    pub async fn keep_running(&self) {
        let mut pauses = PAUSES.build();
        loop {
            let still_open = tokio::join!(self.run(Mode::Test), self.run(Mode::Live));
            let is_done = matches!(still_open, (Ok(0), Ok(0)));
            let pause = pauses.next().unwrap_or_default();
            tokio::select! {
                () = sleep(pause), if !is_done => {}
                () = self.left_open.notified() => {
                    pauses = PAUSES.build();
                    sleep(FIRST_PAUSE).await;
                }
            }
        }
    }

    pub fn note_left_open(&self) {
        self.left_open.notify_one();
    }

    /// Looks at each open settlement once. Returns how many are still open.
    pub async fn run(&self, mode: Mode) -> Result<usize, Error> {
        let open = self.context.ledger(mode).open_settlements().await?;
        let looks = stream::iter(open).map(|settlement| self.stays_open(mode, settlement));
        let stay_open: Vec<bool> = looks.buffer_unordered(MAX_LOOKS_AT_ONCE).collect().await;
        Ok(stay_open.into_iter().filter(|is_open| *is_open).count())
    }

    /// For a buyer who is waiting. The caller holds the lock on the settlement's request.
    pub async fn resolve_if_pending(
        &self,
        mode: Mode,
        settlement: Settlement,
    ) -> Result<Settlement, Error> {
        match settlement.state {
            SettlementState::Pending => self.resolve(mode, settlement).await,
            SettlementState::Settled | SettlementState::Rejected => Ok(settlement),
        }
    }

    async fn stays_open(&self, mode: Mode, listed: Settlement) -> bool {
        let ledger = self.context.ledger(mode);
        // A request that is in the middle of this settlement sees to it itself.
        let lock = Lock::take(ledger, &listed.payer, listed.digest, Duration::ZERO).await;
        let Ok(Some(_lock)) = lock else {
            return true;
        };
        let Ok(current) = ledger.settlement(listed.id).await else {
            return true;
        };
        match self.resolve(mode, current).await {
            Ok(settlement) => settlement.instruction.is_some(),
            Err(_) => true,
        }
    }

    async fn resolve(&self, mode: Mode, before: Settlement) -> Result<Settlement, Error> {
        let Some(instruction) = before.instruction.as_deref() else {
            return Ok(before);
        };
        let ending = self.find_ending(mode, &before, instruction).await;
        if let Ending::Unknown { reason } = &ending {
            let is_no_news =
                before.state == SettlementState::Rejected || before.reason.as_ref() == Some(reason);
            if is_no_news {
                return Ok(before);
            }
        }
        let after = self
            .context
            .ledger(mode)
            .end_settlement(before.id, ending)
            .await?;
        tracing::debug!(%mode, settlement = after.id.0, from = ?before.state, to = ?after.state, "A settlement was looked up");
        self.context
            .sink
            .settlement_changed(mode, &after, after.state != before.state);
        Ok(after)
    }

    async fn find_ending(&self, mode: Mode, settlement: &Settlement, instruction: &str) -> Ending {
        let is_rejected = settlement.state == SettlementState::Rejected;
        if is_rejected && settlement.at_ms + WATCH_MS < self.context.now_ms() {
            return rejected_for_good("");
        }
        let wallet = self
            .context
            .rails
            .wallet(mode)
            .filter(|wallet| wallet.network.id() == settlement.network);
        match (wallet, serde_json::from_str(instruction)) {
            (Some(wallet), Ok(instruction)) => ask(&wallet, &instruction, settlement).await,
            _ => Ending::Unknown {
                reason: format!("There is no wallet rail on {} to ask", settlement.network),
            },
        }
    }
}

fn rejected_for_good(reason: &str) -> Ending {
    Ending::Rejected {
        reason: reason.into(),
        payer_at_fault: false,
        is_final: true,
    }
}

async fn ask(wallet: &Wallet, instruction: &Instruction, settlement: &Settlement) -> Ending {
    let since_seconds = settlement.at_ms / 1000;
    let on_chain = match wallet
        .chain
        .fate(wallet.network, &instruction.authorization, since_seconds)
        .await
    {
        Ok(Fate::Paid(transaction)) => return Ending::Settled { transaction },
        Ok(Fate::Expired) => {
            return rejected_for_good("The authorization expired before it was settled");
        }
        Ok(Fate::Withdrawn) => {
            let reason = "The payer cancelled the authorization".into();
            return Ending::Rejected {
                reason,
                payer_at_fault: true,
                is_final: true,
            };
        }
        Ok(Fate::Open) => "It is not on the chain yet".into(),
        Err(error) => format!("The chain's node {error}"),
    };
    if settlement.state == SettlementState::Rejected {
        return Ending::Unknown { reason: on_chain };
    }
    // A refusal now proves nothing, as the first attempt may still be on its way.
    let at_facilitator = match wallet.settle(instruction).await {
        Settling::Settled(transaction) => return Ending::Settled { transaction },
        Settling::AccountRefused(fault) => format!("The facilitator {fault}"),
        Settling::Rejected { reason, .. }
        | Settling::Unknown(reason)
        | Settling::Failed(reason) => reason,
    };
    Ending::Unknown {
        reason: format!("{on_chain}. {at_facilitator}"),
    }
}
