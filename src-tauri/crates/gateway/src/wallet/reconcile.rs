//! Finds out what became of settlements whose outcome was not learnt. The chain decides; the
//! facilitator is only asked to try again while the chain shows the authorization unused.

use std::time::Duration;

use futures_util::StreamExt;
use tokio::time::{Instant, sleep};
use tollbar_ledger::{Ending, Error, Settlement, SettlementState};
use tollbar_money::Mode;
use tollbar_rails::wallet::{Fate, Instruction, Settling, Wallet};

use crate::Gateway;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Also the longest that it takes to look again after the computer wakes.
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A rejected authorization is watched until it expires, but no longer than this.
const WATCH_MS: i64 = 24 * 60 * 60 * 1000;

impl Gateway {
    /// Looks at start, whenever a sale leaves a settlement open, and on a timer for as long as any is.
    pub async fn keep_reconciling(&self) {
        let mut pause = FIRST_PAUSE;
        loop {
            let (test, live) = tokio::join!(self.reconcile(Mode::Test), self.reconcile(Mode::Live));
            let is_done = matches!((test, live), (Ok(0), Ok(0)));
            tokio::select! {
                () = sleep(pause), if !is_done => pause = LONGEST_PAUSE.min(pause * 2),
                () = self.till.left_open.notified() => {
                    pause = FIRST_PAUSE;
                    sleep(FIRST_PAUSE).await;
                }
            }
        }
    }

    /// Looks at each open settlement once. Returns how many are still open.
    pub async fn reconcile(&self, mode: Mode) -> Result<usize, Error> {
        let ledger = self.ledger(mode);
        let stays_open = |listed: Settlement| async move {
            // A request that is in the middle of this settlement sees to it itself.
            let Some(_turn) = self
                .locks
                .lock((mode, listed.payer, listed.digest), Instant::now())
                .await
            else {
                return true;
            };
            let found = async {
                self.find_out_all(mode, ledger.settlement(listed.id).await?)
                    .await
            };
            found
                .await
                .map_or(true, |settlement| settlement.instruction.is_some())
        };
        let open = futures_util::stream::iter(ledger.open_settlements().await?)
            .map(stays_open)
            .buffer_unordered(4);
        Ok(open
            .fold(0, |count, is_open| {
                std::future::ready(count + usize::from(is_open))
            })
            .await)
    }

    /// For a buyer who is waiting. The caller holds the turn of the settlement's request.
    pub(super) async fn find_out(
        &self,
        mode: Mode,
        settlement: Settlement,
    ) -> Result<Settlement, Error> {
        if settlement.state == SettlementState::Pending {
            self.find_out_all(mode, settlement).await
        } else {
            Ok(settlement)
        }
    }

    async fn find_out_all(&self, mode: Mode, before: Settlement) -> Result<Settlement, Error> {
        let Some(instruction) = before.instruction.as_deref() else {
            return Ok(before);
        };
        let wallet = self
            .wallet_rail(mode)
            .filter(|wallet| wallet.network.id() == before.network);
        let is_stale =
            before.state == SettlementState::Rejected && before.at_ms + WATCH_MS < (self.clock)();
        let ending = match (wallet, serde_json::from_str(instruction)) {
            _ if is_stale => Ending::Rejected {
                reason: String::new(),
                payer_at_fault: false,
                is_final: true,
            },
            (Some(wallet), Ok(instruction)) => ending(&wallet, &instruction, &before).await,
            _ => Ending::Unknown {
                reason: format!("There is no wallet rail on {} to ask", before.network),
            },
        };
        let is_news = !matches!(&ending, Ending::Unknown { reason } if before.state == SettlementState::Rejected || before.reason.as_ref() == Some(reason));
        if !is_news {
            return Ok(before);
        }
        let after = self.ledger(mode).end_settlement(before.id, ending).await?;
        self.witness
            .settlement_changed(mode, &after, after.state != before.state);
        Ok(after)
    }
}

async fn ending(wallet: &Wallet, instruction: &Instruction, settlement: &Settlement) -> Ending {
    let rejected = |reason: &str, payer_at_fault| Ending::Rejected {
        reason: reason.into(),
        payer_at_fault,
        is_final: true,
    };
    let on_chain = match wallet
        .chain
        .fate(
            wallet.network,
            &instruction.authorization,
            settlement.at_ms / 1000,
        )
        .await
    {
        Ok(Fate::Paid(transaction)) => return Ending::Settled { transaction },
        Ok(Fate::Expired) => {
            return rejected("The authorization expired before it was settled", false);
        }
        Ok(Fate::Withdrawn) => return rejected("The payer cancelled the authorization", true),
        Ok(Fate::Open) => "It is not on the chain yet".into(),
        Err(error) => format!("The chain's node {error}"),
    };
    if settlement.state == SettlementState::Rejected {
        return Ending::Unknown { reason: on_chain };
    }
    // A refusal now proves nothing, as the first attempt may still be on its way.
    match wallet.settle(instruction).await {
        Settling::Settled(transaction) => Ending::Settled { transaction },
        Settling::AccountRefused(fault) => Ending::Unknown {
            reason: format!("{on_chain}. The facilitator {fault}"),
        },
        Settling::Rejected { reason, .. }
        | Settling::Unknown(reason)
        | Settling::Failed(reason) => Ending::Unknown {
            reason: format!("{on_chain}. {reason}"),
        },
    }
}
