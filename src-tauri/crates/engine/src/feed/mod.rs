//! Recent calls and payments, in memory only. Recording never waits for a window.

mod query;
mod story;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tollbar_gateway::{CallEnd, CallReport, PaymentStep, Witness};
use tollbar_ledger::{KeyHash, Ledger, Receipt, ServerId, now_ms};
use tollbar_money::{Micros, Mode};
use tollbar_upstream::Log;

use crate::api::{Excerpt, Item, ItemKind, Outcome, OutcomeCounts, Topic};
use crate::changes::Changes;

/// Each outcome has this many rows of its own, so a flood of 402s pushes out no sale.
const ROWS_PER_OUTCOME: usize = 1000;
const MAX_WINDOW_SECONDS: i64 = 3600;
const EXCERPT_BYTES: usize = 2048;
const EXCERPT_MS: i64 = 10 * 60 * 1000;

pub struct Feed {
    modes: [Mutex<Recent>; 2],
    changes: Arc<Changes>,
}

#[derive(Default)]
struct Recent {
    last_seq: u64,
    /// By outcome, oldest first.
    calls: [VecDeque<Call>; 4],
    payments: VecDeque<Payment>,
    /// Counts for each second that had calls, oldest first.
    seconds: VecDeque<(i64, Vec<(ServerId, OutcomeCounts)>)>,
}

#[derive(Clone)]
struct Call {
    seq: u64,
    at_ms: i64,
    server_id: ServerId,
    server: String,
    item: Item,
    key: Option<KeyHash>,
    buyer: Option<String>,
    duration_ms: Option<u32>,
    end: CallEnd,
    arguments: Option<Excerpt>,
    result: Option<Excerpt>,
    result_bytes: Option<usize>,
    /// Masks the server's secrets when the call is shown.
    log: Option<Arc<Log>>,
}

#[derive(Clone)]
struct Payment {
    at_ms: i64,
    /// The call that it came after.
    after_seq: u64,
    key: KeyHash,
    step: PaymentStep,
}

impl Call {
    fn outcome(&self) -> Outcome {
        match &self.end {
            CallEnd::Sold(receipt) if receipt.charged.is_positive() => Outcome::Paid,
            CallEnd::Sold(_) | CallEnd::Free => Outcome::Free,
            CallEnd::Offered(_) => Outcome::PaymentRequired,
            CallEnd::Failed(_) => Outcome::Failed,
        }
    }
}

impl OutcomeCounts {
    fn of(&mut self, outcome: Outcome) -> &mut u32 {
        match outcome {
            Outcome::Paid => &mut self.paid,
            Outcome::Free => &mut self.free,
            Outcome::PaymentRequired => &mut self.payment_required,
            Outcome::Failed => &mut self.failed,
        }
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    if queue.len() >= limit {
        queue.pop_front();
    }
    queue.push_back(item);
}

fn excerpt(text: &str) -> Excerpt {
    let start = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
    Excerpt { text: start.into(), truncated: start.len() < text.len(), total_bytes: text.len() as u64 }
}

impl Recent {
    fn add(&mut self, mut call: Call) {
        let (second, outcome) = (call.at_ms / 1000, call.outcome());
        if self.seconds.back().is_none_or(|(last, _)| *last != second) {
            push_bounded(&mut self.seconds, (second, Vec::new()), MAX_WINDOW_SECONDS as usize);
        }
        if let Some((_, servers)) = self.seconds.back_mut() {
            let at = servers.iter().position(|(id, _)| *id == call.server_id).unwrap_or_else(|| {
                servers.push((call.server_id, OutcomeCounts::default()));
                servers.len() - 1
            });
            *servers[at].1.of(outcome) += 1;
        }
        self.last_seq += 1;
        call.seq = self.last_seq;
        push_bounded(&mut self.calls[outcome as usize], call, ROWS_PER_OUTCOME);
    }
}

impl Feed {
    pub fn new(changes: Arc<Changes>) -> Feed {
        Feed { modes: Default::default(), changes }
    }

    /// Starts the feed with the last sales on file.
    pub async fn recall(&self, mode: Mode, ledger: &Ledger) {
        for call in ledger.recent_calls(ROWS_PER_OUTCOME as u32).await.unwrap_or_default() {
            let Some(kind) = ItemKind::named(&call.product.kind) else { continue };
            let receipt =
                Receipt { call_id: call.id, charged: call.charged, gifted: call.gifted, balance: Micros::ZERO };
            self.modes[mode].lock().add(Call {
                seq: 0,
                at_ms: call.at_ms,
                server_id: call.product.server_id,
                server: call.product.server_name.clone(),
                item: Item { kind, name: call.product.name.clone() },
                key: None,
                buyer: Some(call.buyer),
                duration_ms: Some(call.duration_ms),
                end: CallEnd::Sold(receipt),
                arguments: None,
                result: None,
                result_bytes: None,
                log: None,
            });
        }
    }

    pub async fn forget_old_excerpts(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(30)).await;
            let oldest_ms = now_ms() - EXCERPT_MS;
            for recent in &self.modes {
                for call in recent.lock().calls.iter_mut().flatten().filter(|call| call.at_ms < oldest_ms) {
                    (call.arguments, call.result) = (None, None);
                }
            }
        }
    }
}

impl Witness for Feed {
    fn call_ended(&self, report: CallReport<'_>) {
        let CallReport { server, item, key, buyer, arguments, result, duration_ms, end } = report;
        let call = Call {
            seq: 0,
            at_ms: now_ms(),
            server_id: server.terms.id,
            server: server.terms.name.clone(),
            item: item.clone(),
            buyer: buyer.map(|buyer| buyer.name().to_owned()),
            arguments: Some(excerpt(arguments)),
            result: result.map(excerpt),
            result_bytes: result.map(str::len),
            log: Some(server.upstream.log().clone()),
            key,
            duration_ms,
            end,
        };
        self.modes[server.terms.mode].lock().add(call);
        self.changes.mark(&[Topic::Feed, Topic::Money]);
    }

    fn payment_moved(&self, mode: Mode, key: KeyHash, step: PaymentStep) {
        let mut recent = self.modes[mode].lock();
        let payment = Payment { at_ms: now_ms(), after_seq: recent.last_seq, key, step };
        push_bounded(&mut recent.payments, payment, ROWS_PER_OUTCOME);
        self.changes.mark(&[Topic::Feed, Topic::Money]);
    }

    fn refund_recorded(&self) {
        self.changes.mark(&[Topic::Money]);
    }
}
