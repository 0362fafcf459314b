//! A page of the feed: its rows, and exact counts for its span.

use tollbar_gateway::CallEnd;
use tollbar_ledger::now_ms;
use tollbar_money::Mode;

use super::call::Call;
use super::recent::{MAX_WINDOW_SECONDS, OUTCOMES, push_bounded};
use super::{Feed, FeedPage, FeedRow, GetFeed, Outcome, OutcomeCounts};
use crate::buyers;
use crate::error::Error;
use crate::setup::Setup;

const LISTED_KEPT: usize = 2000;
const BARS: i64 = 120;

impl Feed {
    pub async fn feed(&self, query: GetFeed) -> Result<FeedPage, Error> {
        let mut page = self.page_in_memory(&query)?;
        self.mark_refunds(query.mode, &mut page.rows).await?;
        Ok(page)
    }

    /// The ledger says which calls were refunded, so that the feed cannot disagree with it.
    pub(super) async fn mark_refunds(&self, mode: Mode, rows: &mut [FeedRow]) -> Result<(), Error> {
        // A free retry has the id of the call that was charged.
        let charged_call = |row: &FeedRow| row.call_id.filter(|_| row.outcome == Outcome::Paid);
        let times = self
            .ledgers
            .of(mode)
            .refund_times(rows.iter().filter_map(charged_call).collect())
            .await?;
        for row in rows {
            row.refunded_at_ms = charged_call(row).and_then(|id| times.get(&id).copied());
        }
        Ok(())
    }

    fn page_in_memory(&self, query: &GetFeed) -> Result<FeedPage, Error> {
        let setup = self.setup.current();
        let find_server = |name: &str| {
            let held = || {
                self.live.modes[query.mode]
                    .lock()
                    .calls
                    .iter()
                    .flatten()
                    .find(|call| call.server == name)
                    .map(|call| call.server_id)
            };
            setup.server_id(name).or_else(held)
        };
        // A server that has been removed still has its calls on file, so an unknown name is no error.
        let server_id = query.server.as_deref().map(find_server);
        let is_shown = |id| server_id.is_none_or(|wanted| wanted == Some(id));
        let search = query.search.trim().to_lowercase();
        let until_ms = query.until_ms.unwrap_or_else(now_ms);
        let buyer = query
            .buyer
            .as_deref()
            .map(|buyer| buyers::find(&self.ledgers, query.mode, buyer))
            .transpose()?;
        let (folds, newest_ms) = (query.fold == Some(true), query.until_ms.unwrap_or(i64::MAX));
        let is_listed = |call: &&Call| {
            call.at_ms <= newest_ms
                && !(folds && call.folded_ms.is_some_and(|at_ms| at_ms <= newest_ms))
                && is_shown(call.server_id)
                && query.item.as_ref().is_none_or(|item| *item == call.item)
                && buyer
                    .as_ref()
                    .is_none_or(|buyer| call.buyer.as_ref().is_some_and(|own| own.row == buyer.row))
                && call.mentions(&search)
        };
        let mut recent = self.live.modes[query.mode].lock();

        let rings = OUTCOMES
            .into_iter()
            .filter(|outcome| query.outcome.is_none_or(|wanted| wanted == *outcome));
        let newest_of_each = rings.clone().flat_map(|outcome| {
            let new = recent.calls[outcome as usize]
                .iter()
                .rev()
                .take_while(|call| call.seq > query.after_seq);
            new.filter(is_listed).take(query.limit as usize)
        });
        let mut calls: Vec<&Call> = newest_of_each.collect();
        calls.sort_unstable_by_key(|call| std::cmp::Reverse(call.seq));
        let row = |call: &Call| FeedRow {
            repeats: if folds { call.repeats } else { 1 },
            ..call.row(&setup)
        };
        let rows: Vec<FeedRow> = calls
            .iter()
            .copied()
            .take(query.limit as usize)
            .map(row)
            .collect();
        let last_listed = recent.listed.back().map_or(0, |call| call.seq);
        let newly_listed = calls[..rows.len()]
            .iter()
            .rev()
            .filter(|call| folds && call.seq > last_listed);
        let newly_listed: Vec<Call> = newly_listed.map(|call| Call::clone(call)).collect();
        let is_countable = search.is_empty()
            && query.item.is_none()
            && buyer.is_none()
            && query.until_ms.is_none();
        let totals = recent.totals.iter().filter(|(id, _)| is_shown(**id));
        let total: u64 = totals
            .flat_map(|(_, totals)| rings.clone().map(|outcome| totals[outcome as usize]))
            .sum();
        let skipped = is_countable
            .then(|| total.saturating_sub(rows.iter().map(|row| u64::from(row.repeats)).sum()));

        let bar_seconds = i64::from(query.window_seconds).clamp(BARS, MAX_WINDOW_SECONDS) / BARS;
        let first_bar = until_ms / 1000 / bar_seconds - (BARS - 1);
        let (mut counts, mut bars) = (
            OutcomeCounts::default(),
            vec![OutcomeCounts::default(); BARS as usize],
        );
        for (second, servers) in recent
            .seconds
            .iter()
            .filter(|(second, _)| *second <= until_ms / 1000)
        {
            let Some(bar) = usize::try_from(second / bar_seconds - first_bar)
                .ok()
                .and_then(|at| bars.get_mut(at))
            else {
                continue;
            };
            for (_, mut counted) in servers.iter().copied().filter(|(id, _)| is_shown(*id)) {
                for outcome in OUTCOMES {
                    *bar.of(outcome) += *counted.of(outcome);
                    *counts.of(outcome) += *counted.of(outcome);
                }
            }
        }
        newly_listed
            .into_iter()
            .for_each(|call| push_bounded(&mut recent.listed, call, LISTED_KEPT));
        Ok(FeedPage {
            rows,
            counts,
            bars,
            bar_seconds: bar_seconds as u32,
            skipped,
            last_seq: recent.last_seq,
        })
    }
}

impl Call {
    fn mentions(&self, search: &str) -> bool {
        search.is_empty()
            || format!("{}/{}", self.server, self.item.name)
                .to_lowercase()
                .contains(search)
            || self.buyer.as_ref().is_some_and(|buyer| {
                buyer.id.contains(search)
                    || buyer
                        .label()
                        .is_some_and(|label| label.to_lowercase().contains(search))
            })
            || self
                .wallet
                .as_ref()
                .is_some_and(|wallet| wallet.payer.to_lowercase().contains(search))
            || matches!(&self.end, CallEnd::Sold(receipt) if search.parse() == Ok(receipt.call_id))
    }

    /// A wallet is no buyer until it has paid.
    fn buyer_name(&self) -> Option<String> {
        let wallet = self.wallet.as_ref().filter(|_| {
            self.duration_ms.is_some()
                || !matches!(self.outcome(), Outcome::Failed | Outcome::Refused)
        });
        let named = self
            .buyer
            .as_ref()
            .map(|buyer| buyer.label().unwrap_or_else(|| buyer.id.clone()));
        named.or_else(|| wallet.map(|wallet| wallet.payer.clone()))
    }

    pub(super) fn price_reason(&self) -> Option<String> {
        let quoted = || {
            self.quoted
                .as_ref()
                .map(|(tariff, quoted)| quoted.basis(tariff).to_string())
        };
        let reason = self
            .basis
            .as_ref()
            .map(ToString::to_string)
            .or_else(quoted)?;
        Some(if matches!(self.end, CallEnd::Allowance) {
            format!("One of the day's free calls. {reason}")
        } else {
            reason
        })
    }

    pub(super) fn masked(&self, text: &str) -> String {
        self.log
            .as_ref()
            .map_or_else(|| text.to_owned(), |log| log.mask(text))
    }

    pub(super) fn row(&self, setup: &Setup) -> FeedRow {
        let mut row = FeedRow {
            seq: self.seq,
            id: self.id,
            repeats: self.repeats,
            at_ms: self.at_ms,
            outcome: self.outcome(),
            server: self.server.clone(),
            server_id: self.server_id.to_string(),
            server_removed: setup.is_removed(self.server_id),
            kind: self.item.kind,
            name: self.item.name.clone(),
            buyer: self.buyer_name(),
            buyer_id: self.buyer.as_ref().map(|buyer| buyer.id.clone()),
            amount_micros: None,
            paid_by: None,
            wallet: self.wallet.as_deref().cloned(),
            duration_ms: self.duration_ms,
            call_id: None,
            refunded_at_ms: None,
            reason: None,
        };
        match &self.end {
            CallEnd::Free => {}
            CallEnd::Allowance => row.paid_by = Some("Allowance".into()),
            CallEnd::Offered(price) => row.amount_micros = Some(*price),
            CallEnd::Pending(amount) => {
                (row.amount_micros, row.paid_by) = (
                    Some(*amount),
                    self.wallet.as_ref().map(|wallet| wallet.protocol.clone()),
                );
                row.reason = self.pending.as_ref().map(|(_, note)| note.clone());
            }
            CallEnd::Failed(reason) | CallEnd::Refused(reason) => {
                row.reason = Some(self.masked(reason))
            }
            CallEnd::Sold(receipt) => {
                let is_charged = receipt.charged.is_positive();
                let credit = crate::history::kind_of_credit(receipt.charged, receipt.gifted);
                let means = self
                    .wallet
                    .as_ref()
                    .map_or(credit, |wallet| &wallet.protocol);
                row.paid_by = Some(if is_charged { means } else { "Earlier call" }.into());
                (row.amount_micros, row.call_id) =
                    (is_charged.then_some(receipt.charged), Some(receipt.call_id));
            }
        }
        row
    }
}
