//! Recent calls and payments, in memory only. Recording never waits for a window.

mod answered;
mod curl;
mod folding;
mod health;
mod query;
mod story;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tollbar_gateway::{CallEnd, CallReport, ClientAddress, PaymentStep, Quoted, Witness};
use tollbar_ledger::{
    Basis, Buyer, CallQuery, KeyHash, Ledger, Product, Receipt, ServerId, Settlement, SettlementState, now_ms,
};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Tariff;
use tollbar_upstream::Log;

use crate::api::{Excerpt, Item, ItemKind, Outcome, OutcomeCounts, SettlementView, Topic, WalletPayment};
use crate::changes::Changes;

/// Each outcome has this many rows of its own, so a flood of 402s pushes out no sale.
const ROWS_PER_OUTCOME: usize = 1000;
const MAX_WINDOW_SECONDS: i64 = 3600;
const EXCERPT_BYTES: usize = 2048;
const EXCERPT_MS: i64 = 10 * 60 * 1000;

pub struct Feed {
    modes: [Mutex<Recent>; 2],
    health: [Mutex<health::Health>; 2],
    changes: Arc<Changes>,
}

#[derive(Default)]
struct Recent {
    last_seq: u64,
    folds: folding::Folds,
    /// Since the start.
    totals: HashMap<ServerId, [u64; 5]>,
    /// By outcome, oldest first.
    calls: [VecDeque<Call>; 5],
    /// Those that a window has listed lately, and the one that it has opened. In a flood, `calls` lets
    /// a call go before anyone can click it.
    listed: VecDeque<Call>,
    opened: Option<Call>,
    payments: VecDeque<Payment>,
    /// Counts for each second that had calls, oldest first.
    seconds: VecDeque<(i64, Vec<(ServerId, OutcomeCounts)>)>,
}

#[derive(Clone)]
struct Call {
    seq: u64,
    /// The `seq` that its row began with, and how many calls the row stood for once it had this one.
    id: u64,
    repeats: u32,
    /// When a later 402 took over its row.
    folded_ms: Option<i64>,
    at_ms: i64,
    server_id: ServerId,
    server: String,
    item: Item,
    key: Option<KeyHash>,
    /// False if the key was made for a caller that sent none.
    sent_key: bool,
    buyer: Option<Arc<Buyer>>,
    address: ClientAddress,
    /// Why it had its price: put into words only when shown, unless the ledger has those already.
    quoted: Option<(Arc<Tariff>, Quoted)>,
    basis: Option<Box<Basis>>,
    duration_ms: Option<u32>,
    end: CallEnd,
    wallet: Option<Box<WalletPayment>>,
    /// While it is pending: its settlement's id, and what is being done.
    pending: Option<(i64, String)>,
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
    /// A call that is known only from the ledger.
    fn on_file(product: &Product, at_ms: i64, basis: Basis, duration_ms: u32, end: CallEnd) -> Option<Call> {
        Some(Call {
            seq: 0,
            id: 0,
            repeats: 1,
            folded_ms: None,
            at_ms,
            server_id: product.server_id,
            server: product.server_name.clone(),
            item: Item::new(ItemKind::named(&product.kind)?, &product.name),
            key: None,
            sent_key: false,
            buyer: None,
            address: ClientAddress::Unknown,
            quoted: None,
            basis: Some(Box::new(basis)),
            duration_ms: Some(duration_ms),
            end,
            wallet: None,
            pending: None,
            arguments: None,
            result: None,
            result_bytes: None,
            log: None,
        })
    }

    fn of_settlement(settlement: &Settlement, at_ms: i64) -> Option<Call> {
        let Settlement { amount, call_id, duration_ms, .. } = *settlement;
        let end = match settlement.state {
            SettlementState::Pending => CallEnd::Pending(amount),
            SettlementState::Rejected => CallEnd::Failed(SettlementView::from(settlement).note?),
            SettlementState::Settled => {
                CallEnd::Sold(Receipt { call_id: call_id?, charged: amount, gifted: Micros::ZERO, balance: None })
            }
        };
        let call = Call::on_file(settlement.product.as_ref()?, at_ms, settlement.basis.clone(), duration_ms, end)?;
        Some(call.paid_through(settlement))
    }

    fn paid_through(self, settlement: &Settlement) -> Call {
        let SettlementView { id, wallet, note, .. } = settlement.into();
        let pending = note.filter(|_| settlement.state == SettlementState::Pending).map(|note| (id, note));
        Call { wallet: Some(Box::new(wallet)), pending, ..self }
    }

    fn outcome(&self) -> Outcome {
        match &self.end {
            CallEnd::Sold(receipt) if receipt.charged.is_positive() => Outcome::Paid,
            CallEnd::Sold(_) | CallEnd::Free | CallEnd::Allowance => Outcome::Free,
            CallEnd::Offered(_) => Outcome::PaymentRequired,
            CallEnd::Failed(_) => Outcome::Failed,
            CallEnd::Pending(_) => Outcome::Pending,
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
            Outcome::Pending => &mut self.pending,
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
    /// Takes a settlement's pending row out of the rows and the counts.
    fn take_pending(&mut self, settlement: i64) -> Option<Call> {
        let pending = &mut self.calls[Outcome::Pending as usize];
        let call = pending
            .remove(pending.iter().position(|call| call.pending.as_ref().is_some_and(|(id, _)| *id == settlement))?)?;
        let counted =
            self.seconds.iter_mut().filter(|(second, _)| *second == call.at_ms / 1000).flat_map(|(_, servers)| servers);
        if let Some((_, counts)) = counted.into_iter().find(|(id, counts)| *id == call.server_id && counts.pending > 0)
        {
            counts.pending -= 1;
        }
        self.totals.entry(call.server_id).or_default()[Outcome::Pending as usize] -= 1;
        Some(call)
    }

    fn add(&mut self, mut call: Call) {
        // A retry that is told "pending" again is the same payment.
        if let Some(first) = call.pending.as_ref().and_then(|(id, _)| self.take_pending(*id)) {
            (call.id, call.duration_ms) = (first.id, call.duration_ms.or(first.duration_ms));
        }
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
        (call.seq, call.id) = (self.last_seq, if call.id == 0 { self.last_seq } else { call.id });
        self.totals.entry(call.server_id).or_default()[outcome as usize] += 1;
        self.folds.take(&mut call, &mut self.calls[Outcome::PaymentRequired as usize]);
        push_bounded(&mut self.calls[outcome as usize], call, ROWS_PER_OUTCOME);
    }
}

impl Feed {
    pub fn new(changes: Arc<Changes>) -> Feed {
        Feed { modes: Default::default(), health: Default::default(), changes }
    }

    /// Starts the feed with the last sales on file, and with what is pending.
    pub async fn recall(&self, mode: Mode, ledger: &Ledger) -> Result<(), tollbar_ledger::Error> {
        let mut calls = Vec::new();
        for sale in ledger.calls(&CallQuery::default(), None, ROWS_PER_OUTCOME as u32).await?.calls.into_iter().rev() {
            let receipt = Receipt { call_id: sale.id, charged: sale.charged, gifted: sale.gifted, balance: None };
            let mut call =
                Call::on_file(&sale.product, sale.at_ms, sale.basis, sale.duration_ms, CallEnd::Sold(receipt))
                    .map(|call| Call { buyer: Some(sale.buyer), ..call });
            if let Some((id, _)) = sale.settlement {
                let settlement = ledger.settlement(id).await?;
                call = call.map(|call| call.paid_through(&settlement));
            }
            calls.extend(call);
        }
        let open = ledger.open_settlements().await?;
        calls.extend(open.iter().filter_map(|settlement| Call::of_settlement(settlement, settlement.at_ms)));
        calls.sort_by_key(|call| call.at_ms);
        calls.into_iter().for_each(|call| self.modes[mode].lock().add(call));
        Ok(())
    }

    pub async fn forget_old_excerpts(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(30)).await;
            let oldest_ms = now_ms() - EXCERPT_MS;
            for recent in &self.modes {
                let Recent { calls, listed, opened, .. } = &mut *recent.lock();
                for call in calls.iter_mut().flatten().chain(listed).chain(opened).filter(|call| call.at_ms < oldest_ms)
                {
                    (call.arguments, call.result) = (None, None);
                }
            }
        }
    }
}

impl Witness for Feed {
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
        let mut call = Call {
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
            buyer: buyer.cloned(),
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
        };
        if let Some(settlement) = settlement {
            call = call.paid_through(settlement);
        }
        self.modes[server.terms.mode].lock().add(call);
        self.changes.mark(&[Topic::Feed, Topic::Money]);
    }

    fn payment_moved(&self, mode: Mode, key: KeyHash, step: PaymentStep) {
        let mut recent = self.modes[mode].lock();
        let payment = Payment { at_ms: now_ms(), after_seq: recent.last_seq, key, step };
        push_bounded(&mut recent.payments, payment, ROWS_PER_OUTCOME);
        self.changes.mark(&[Topic::Feed, Topic::Money]);
    }

    fn settlement_changed(&self, mode: Mode, settlement: &Settlement, has_new_state: bool) {
        self.changes.mark(&[Topic::Feed, Topic::Money]);
        if settlement.product.is_none() && settlement.state == SettlementState::Settled {
            return self.payment_moved(mode, settlement.key, PaymentStep::Settled { amount: settlement.amount });
        }
        let (mut recent, Some(current)) = (self.modes[mode].lock(), Call::of_settlement(settlement, now_ms())) else {
            return;
        };
        if has_new_state {
            let first = recent.take_pending(settlement.id).unwrap_or_else(|| current.clone());
            recent.add(Call { at_ms: current.at_ms, end: current.end, wallet: current.wallet, pending: None, ..first });
        } else {
            let is_same = |call: &&mut Call| call.pending.as_ref().is_some_and(|(id, _)| *id == settlement.id);
            recent.calls[Outcome::Pending as usize]
                .iter_mut()
                .filter(is_same)
                .for_each(|call| call.pending = current.pending.clone());
        }
    }

    fn webhook_received(&self, mode: Mode, rail: &'static str, outcome: Result<&'static str, String>) {
        self.note_webhook(mode, rail, outcome);
    }

    fn provider_asked(&self, mode: Mode, problem: Option<String>) {
        self.note_stripe_problem(mode, problem);
    }

    fn books_changed(&self) {
        self.changes.mark(&[Topic::Money]);
    }
}
