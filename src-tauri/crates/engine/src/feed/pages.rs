//! The feed as one list: the calls in memory, newest first, and then the paid calls on file.
//!
//! Every paid call with a greater id than [`Recent::last_dropped_call`] is in memory, so the list
//! goes on in the file from that id. Calls that end together can reach the feed out of order, and
//! memory moves on between pages, so the cursor also names the calls that have been listed already.

use std::cmp::Reverse;
use std::ops::Range;

use tollbar_ledger::{CallId, now_ms};
use tollbar_money::Mode;

use super::entry::FeedEntry;
use super::recent::{OUTCOMES, Recent, push_bounded};
use super::search::Search;
use super::{
    Feed, FeedCursor, FeedFilter, FeedPage, FeedPosition, FeedRow, FeedRows, GetFeed, GetOlderFeed,
    Outcome, on_file,
};
use crate::buyers;
use crate::error::Error;
use crate::setup::Setup;

const LISTED_KEPT: usize = 2000;
const MAX_PAGE_ON_FILE: u32 = 1000;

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
            let mut listed_calls = before.listed_calls;
            listed_calls.extend(calls.iter().filter_map(|call| call.charged_id()));
            next = recent.file_cursor(&search, before.until_ms, last_call, listed_calls);
        }

        if let Some(cursor) = next.clone()
            && let FeedPosition::File { before_call } = cursor.position
        {
            let limit = limit.min(MAX_PAGE_ON_FILE);
            let page =
                on_file::matching(self.ledgers.of(mode), &search, before_call, limit).await?;
            for call in &page.calls {
                if let Some(id) = call
                    .charged_id()
                    .filter(|id| !cursor.listed_calls.contains(id))
                {
                    rows.push(FeedRow {
                        id: -id,
                        on_file: Some(true),
                        ..call.row(&setup, &search.ledger)
                    });
                }
            }
            next = page.next.map(|before_call| FeedCursor {
                position: FeedPosition::File { before_call },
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
        let buyer = match &filter.buyer {
            Some(buyer) => Some(buyers::find(&self.ledgers, mode, buyer)?.id),
            None => None,
        };
        Ok(Search::new(
            filter,
            &self.setup.current(),
            self.ledgers.of(mode),
            buyer,
            until_ms,
        ))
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
        let listed_calls = calls.iter().filter_map(|call| call.charged_id()).collect();
        let last_call = recent.last_call(until_ms);
        let next = match calls.last() {
            Some(last) if calls.len() == limit => Some(FeedCursor {
                position: FeedPosition::Memory {
                    before_seq: last.seq,
                    last_call,
                },
                until_ms,
                listed_calls,
            }),
            _ => recent.file_cursor(search, until_ms, last_call, listed_calls),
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
                .filter(|call| call.seq > last_listed);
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
        for outcome in OUTCOMES
            .into_iter()
            .filter(|outcome| search.includes_outcome(*outcome))
        {
            let newest_first = self.calls[outcome as usize].iter().rev();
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
        Some(in_memory.max(self.last_dropped_call.unwrap_or(0)))
    }

    /// Where the list goes on once all that is in memory has been listed. `None` if the file adds nothing.
    fn file_cursor(
        &self,
        search: &Search,
        until_ms: i64,
        last_call: Option<i64>,
        mut listed_calls: Vec<i64>,
    ) -> Option<FeedCursor> {
        // Calls after `last_call` came after the first page, so the file is not searched for them.
        let newest_on_file = self.last_dropped_call?.min(last_call.unwrap_or(i64::MAX));
        listed_calls.retain(|id| *id <= newest_on_file);
        search
            .includes_outcome(Outcome::Paid)
            .then_some(FeedCursor {
                position: FeedPosition::File {
                    before_call: newest_on_file + 1,
                },
                until_ms,
                listed_calls,
            })
    }
}

fn row(call: &FeedEntry, search: &Search, setup: &Setup) -> FeedRow {
    FeedRow {
        repeats: if search.folds { call.repeats } else { 1 },
        ..call.row(setup, &search.ledger)
    }
}
