//! The feed as one list: the rows in memory, newest first, and then the paid calls and refunds on
//! file, from [`Recent::file_start`].
//!
//! Calls that end together can reach the feed out of order, and memory moves on between pages, so
//! the cursor also names the rows that have been listed already.

use std::cmp::Reverse;
use std::ops::Range;

use tollbar_ledger::{CallId, now_ms};
use tollbar_money::Mode;

use super::entry::FeedEntry;
use super::recent::{OUTCOMES, Recent, push_bounded};
use super::search::Search;
use super::{
    Feed, FeedCursor, FeedFilter, FeedPage, FeedPosition, FeedRow, FeedRows, FileId, GetFeed,
    GetOlderFeed, Outcome, on_file,
};
use crate::error::Error;
use crate::history::{CallCursor, ProductFilter, Selection};
use crate::setup::Setup;

const LISTED_KEPT: usize = 2000;

impl Feed {
    pub async fn feed(&self, input: GetFeed) -> Result<FeedPage, Error> {
        let until_ms = input.until_ms.unwrap_or(i64::MAX);
        let search = self.search(input.mode, &input.filter, until_ms)?;
        let mut page = self.newest(&input, &search);
        self.mark_refunds(input.mode, &mut page.rows).await?;
        Ok(page)
    }

    pub async fn feed_older(&self, input: GetOlderFeed) -> Result<FeedRows, Error> {
        let GetOlderFeed {
            mode,
            filter,
            before,
            limit,
        } = input;
        let setup = self.setup.current();
        let search = self.search(mode, &filter, before.until_ms)?;

        let mut rows = Vec::new();
        let mut next = Some(before.clone());
        if let FeedPosition::Memory {
            before_seq,
            last_call,
        } = before.position
        {
            let recent = self.live.modes[mode].lock();
            let calls = recent.matching(&search, 0..before_seq, usize::MAX);
            rows.extend(calls.iter().map(|call| row(call, &search, &setup)));
            let mut listed = before.listed;
            listed.extend(calls.iter().filter_map(|call| call.file_id()));
            next = recent.file_cursor(&search, before.until_ms, last_call, listed);
        }

        if let Some(cursor) = next.clone()
            && let FeedPosition::File { before } = cursor.position
        {
            let page = on_file::matching(&search, before, limit).await?;
            for entry in &page.entries {
                if let Some(id) = entry.file_id().filter(|id| !cursor.listed.contains(id)) {
                    rows.push(FeedRow {
                        id: id.row_id(),
                        on_file: Some(true),
                        ..row(entry, &search, &setup)
                    });
                }
            }
            next = page.next.map(|before| FeedCursor {
                position: FeedPosition::File { before },
                ..cursor
            });
        }
        self.mark_refunds(mode, &mut rows).await?;
        Ok(FeedRows { rows, next })
    }

    /// The ledger says which calls were refunded, so that the feed cannot disagree with it.
    pub(super) async fn mark_refunds(&self, mode: Mode, rows: &mut [FeedRow]) -> Result<(), Error> {
        // A free retry has the id of the call that was charged.
        let charged_call = |row: &FeedRow| {
            row.call_id
                .filter(|_| row.outcome == Outcome::Paid)
                .map(CallId)
        };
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

    fn search(&self, mode: Mode, filter: &FeedFilter, until_ms: i64) -> Result<Search, Error> {
        // A removed server still has its calls, so an unknown name is no error.
        let setup = self.setup.current();
        let products = ProductFilter::new(&setup, filter.server.as_deref(), filter.item.as_ref());
        let selection = Selection::new(&self.ledgers, mode, products, filter.buyer.as_deref())?;
        Ok(Search::new(filter, selection, until_ms))
    }

    /// The first page, which comes from memory alone.
    fn newest(&self, input: &GetFeed, search: &Search) -> FeedPage {
        let setup = self.setup.current();
        let filter = &input.filter;
        let limit = input.limit as usize;
        let mut recent = self.live.modes[input.mode].lock();
        let read_ms = input.until_ms.unwrap_or_else(now_ms);

        let calls = recent.matching(search, input.after_seq.saturating_add(1)..u64::MAX, limit);
        let rows: Vec<FeedRow> = calls.iter().map(|call| row(call, search, &setup)).collect();

        // After the clock has been set back, calls can be later than now.
        let until_ms = rows.iter().map(|row| row.at_ms).fold(read_ms, i64::max);
        let listed = calls.iter().filter_map(|call| call.file_id()).collect();
        let last_call = recent.last_call(until_ms);
        let next = match calls.last() {
            Some(last) if calls.len() == limit => Some(FeedCursor {
                position: FeedPosition::Memory {
                    before_seq: last.seq,
                    last_call,
                },
                until_ms,
                listed,
            }),
            _ => recent.file_cursor(search, until_ms, last_call, listed),
        };

        let counted = recent.counted(&setup, filter.server.as_deref());
        let has_totals = filter.search.trim().is_empty()
            && filter.item.is_none()
            && filter.buyer.is_none()
            && input.until_ms.is_none();
        let skipped = has_totals.then(|| {
            let outcomes = OUTCOMES
                .into_iter()
                .filter(|outcome| search.includes_outcome(*outcome));
            let total: u64 = outcomes.map(|outcome| recent.total(counted, outcome)).sum();
            total.saturating_sub(rows.iter().map(|row| u64::from(row.repeats)).sum())
        });
        let chart = recent.chart(counted, input.window_seconds, read_ms);

        // Only the window folds, and only there can a row be opened.
        if search.folds {
            let last_listed = recent.listed.back().map_or(0, |call| call.seq);
            let unlisted = calls
                .into_iter()
                .rev()
                .filter(|call| call.seq > last_listed && call.refund.is_none());
            for call in unlisted.cloned().collect::<Vec<_>>() {
                push_bounded(&mut recent.listed, call, LISTED_KEPT);
            }
        }
        FeedPage {
            rows,
            next,
            counts: chart.total,
            bars: chart.bars,
            bar_seconds: chart.bar_seconds,
            skipped,
            last_seq: recent.last_seq,
        }
    }
}

impl Recent {
    /// The newest `limit` calls whose `seq` is in `seqs`, newest first.
    fn matching(&self, search: &Search, seqs: Range<u64>, limit: usize) -> Vec<&FeedEntry> {
        let mut calls = Vec::new();
        let by_outcome = OUTCOMES.into_iter().zip(&self.calls);
        for (outcome, held) in by_outcome.chain([(Outcome::Refund, &self.refunds)]) {
            if !search.includes_outcome(outcome) {
                continue;
            }
            let newest_first = held.iter().rev();
            let in_range = newest_first
                .skip_while(|call| call.seq >= seqs.end)
                .take_while(|call| call.seq >= seqs.start);
            calls.extend(in_range.filter(|call| search.includes(call)).take(limit));
        }
        calls.sort_unstable_by_key(|call| Reverse(call.seq));
        calls.truncate(limit);
        calls
    }

    /// The greatest id among the paid calls until this time. `None` if memory has none of them.
    fn last_call(&self, until_ms: i64) -> Option<i64> {
        let paid = self.calls[Outcome::Paid as usize].iter();
        let in_memory = paid
            .filter(|call| call.at_ms <= until_ms)
            .filter_map(FeedEntry::charged_id)
            .max()?;
        Some(in_memory.max(self.file_start.call - 1))
    }

    /// Where the list goes on after memory. `None` if the file adds nothing.
    fn file_cursor(
        &self,
        search: &Search,
        until_ms: i64,
        last_call: Option<i64>,
        mut listed: Vec<FileId>,
    ) -> Option<FeedCursor> {
        let mut before = self.file_start;
        if let Some(last_call) = last_call {
            // Later calls came after the first page, so the file is not searched for them.
            before.call = before.call.min(last_call + 1);
        }
        if !search.includes_outcome(Outcome::Paid) {
            before.call = 0;
        }
        if !search.includes_outcome(Outcome::Refund) {
            before.adjustment = 0;
        }
        listed.retain(|id| id.is_before(before));
        (before != CallCursor::default()).then_some(FeedCursor {
            position: FeedPosition::File { before },
            until_ms,
            listed,
        })
    }
}

fn row(call: &FeedEntry, search: &Search, setup: &Setup) -> FeedRow {
    let mut row = call.row(setup, &search.selection.ledger);
    if !search.folds {
        row.repeats = row.repeats.min(1);
    }
    row
}
