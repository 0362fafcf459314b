//! Recent calls and payments, in memory only. Recording never waits for a window.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tollbar_ledger::{CallId, KeyHash, Ledger, Settlement, SettlementState, now_ms};
use tollbar_money::Mode;
use tollbar_payments::{PaymentSink, PaymentStep};
use tollbar_sale::{CallReport, EventSink};

use super::entry::FeedEntry;
use super::recent::{PaymentEvent, ROWS_PER_OUTCOME, Recent, push_bounded};
use super::{Excerpt, Outcome, on_file};
use crate::changes::{Changes, Topic};
use crate::history::Selection;
use crate::rails::WalletPayment;

const EXCERPT_BYTES: usize = 2048;
const EXCERPT_MS: i64 = 10 * 60 * 1000;

pub struct LiveFeed {
    pub(super) modes: [Mutex<Recent>; 2],
    changes: Arc<Changes>,
}

fn excerpt(text: &str) -> Excerpt {
    let start = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
    Excerpt {
        text: start.into(),
        truncated: start.len() < text.len(),
        total_bytes: text.len() as u64,
    }
}

impl LiveFeed {
    pub fn new(changes: Arc<Changes>) -> LiveFeed {
        LiveFeed {
            modes: Default::default(),
            changes,
        }
    }

    /// Starts the feed with the last sales and refunds on file, and with what is pending.
    pub async fn recall(&self, mode: Mode, ledger: &Ledger) -> Result<(), tollbar_ledger::Error> {
        let everything = Selection::everything(ledger);
        let newest = on_file::page(&everything, None, ROWS_PER_OUTCOME as u32).await?;
        let mut calls: Vec<FeedEntry> = newest.entries.into_iter().rev().collect();
        for settlement in ledger.open_settlements().await? {
            calls.extend(FeedEntry::of_settlement(&settlement, settlement.at_ms));
        }
        calls.sort_by_key(|call| call.at_ms);

        let mut recent = self.modes[mode].lock();
        recent.file_start = newest.next.unwrap_or_default();
        for call in calls {
            recent.add(call);
        }
        Ok(())
    }

    /// Gives a row to the refund that this call has just had.
    pub async fn call_refunded(&self, mode: Mode, ledger: &Ledger, call: CallId) {
        match on_file::refund_of(ledger, call).await {
            Ok(Some(refund)) => self.modes[mode].lock().add(refund),
            Ok(None) => {}
            Err(error) => tracing::warn!(%mode, %call, %error, "A refund is missing from the feed"),
        }
    }

    /// The job that drops arguments and results once they are ten minutes old.
    pub async fn forget_old_excerpts(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(30)).await;
            let oldest_ms = now_ms() - EXCERPT_MS;
            for recent in &self.modes {
                let Recent {
                    calls,
                    listed,
                    opened,
                    ..
                } = &mut *recent.lock();
                for call in calls
                    .iter_mut()
                    .flatten()
                    .chain(listed)
                    .chain(opened)
                    .filter(|call| call.at_ms < oldest_ms)
                {
                    call.arguments = None;
                    call.result = None;
                }
            }
        }
    }
}

impl EventSink for LiveFeed {
    fn call_ended(&self, report: CallReport<'_>) {
        let CallReport {
            server,
            item,
            key,
            sent_key,
            buyer,
            address,
            quoted,
            arguments,
            result,
            duration_ms,
            settlement,
            unverified_payer,
            end,
        } = report;
        let claimed = |(protocol, payer): (&str, _)| WalletPayment {
            protocol: protocol.into(),
            payer,
            transaction: None,
            explorer_url: None,
        };
        let mut call = FeedEntry {
            wallet: unverified_payer.map(claimed).map(Box::new),
            pending: None,
            seq: 0,
            id: 0,
            repeats: 1,
            folded_ms: None,
            at_ms: now_ms(),
            server_id: server.terms.id,
            server: server.terms.name.clone(),
            item: item.clone(),
            buyer: buyer.map(|buyer| buyer.id),
            quoted: quoted.map(|(tariff, quoted)| (tariff.clone(), quoted)),
            basis: None,
            address,
            arguments: arguments.map(excerpt),
            result: result.map(excerpt),
            result_bytes: result.map(str::len),
            log: Some(server.upstream.log().clone()),
            key,
            sent_key,
            duration_ms,
            end,
            refund: None,
        };
        if let Some(settlement) = settlement {
            call = call.paid_through(settlement);
        }
        self.modes[server.terms.mode].lock().add(call);
        self.changes.mark(&[Topic::Feed, Topic::Money]);
    }
}

impl PaymentSink for LiveFeed {
    fn payment_moved(&self, mode: Mode, key: KeyHash, step: PaymentStep) {
        let mut recent = self.modes[mode].lock();
        let payment = PaymentEvent {
            at_ms: now_ms(),
            after_seq: recent.last_seq,
            key,
            step,
        };
        push_bounded(&mut recent.payments, payment, ROWS_PER_OUTCOME);
        self.changes.mark(&[Topic::Feed, Topic::Money]);
    }

    fn settlement_changed(&self, mode: Mode, settlement: &Settlement, has_new_state: bool) {
        self.changes.mark(&[Topic::Feed, Topic::Money]);
        if settlement.product.is_none() && settlement.state == SettlementState::Settled {
            return self.payment_moved(
                mode,
                settlement.key,
                PaymentStep::Settled {
                    amount: settlement.amount,
                },
            );
        }
        let mut recent = self.modes[mode].lock();
        let Some(current) = FeedEntry::of_settlement(settlement, now_ms()) else {
            return;
        };
        if has_new_state {
            let first = recent
                .take_pending(settlement.id)
                .unwrap_or_else(|| current.clone());
            recent.add(FeedEntry {
                at_ms: current.at_ms,
                end: current.end,
                wallet: current.wallet,
                pending: None,
                ..first
            });
        } else {
            let pending = recent.calls[Outcome::Pending as usize].iter_mut();
            for call in pending.filter(|call| call.waits_for(settlement.id)) {
                call.pending = current.pending.clone();
            }
        }
    }

    fn rails_changed(&self) {
        self.changes.mark(&[Topic::Setup]);
    }

    fn books_changed(&self) {
        self.changes.mark(&[Topic::Money]);
    }
}
