//! The rows behind what was earned: calls and adjustments in one list, a page at a time.

use std::sync::Arc;

use rusqlite::Connection;
use tollbar_money::Micros;

use crate::call_history::{Selection, records};
use crate::store::{Sql, columns, value};
use crate::{
    AdjustmentKind, Buyer, CallPage, CallQuery, CallRecord, Error, Ledger, Memory, Snapshot,
};

/// The ids of a ledger's last rows at one instant. Rows are only ever added, so those up to here stay the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsOf {
    pub call: i64,
    pub adjustment: i64,
    pub entry: i64,
}

/// Where a page starts: it holds calls and adjustments with smaller ids than these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub call: i64,
    pub adjustment: i64,
}

pub struct AdjustmentRecord {
    pub id: i64,
    pub at_ms: i64,
    pub kind: AdjustmentKind,
    pub buyer: Arc<Buyer>,
    /// The call that was refunded.
    pub call: Option<CallRecord>,
    pub refunded: Micros,
    pub earned: Micros,
    after_call: i64,
}

pub enum HistoryRow {
    Call(CallRecord),
    Adjustment(AdjustmentRecord),
}

pub struct HistoryPage {
    /// Newest first.
    pub rows: Vec<HistoryRow>,
    /// `None` at the end.
    pub next: Option<Cursor>,
}

impl Snapshot<'_> {
    pub fn as_of(&self) -> Result<AsOf, Error> {
        let sql = "SELECT (SELECT coalesce(max(id), 0) FROM calls), (SELECT coalesce(max(id), 0) FROM adjustments),
                          (SELECT coalesce(max(id), 0) FROM entries)";
        let (call, adjustment, entry) = self.0.one(sql, [], columns)?;
        Ok(AsOf {
            call,
            adjustment,
            entry,
        })
    }
}

impl Ledger {
    /// Without `as_of`, the list is as of its first page.
    pub async fn history(
        &self,
        query: &CallQuery<'_>,
        as_of: Option<AsOf>,
        before: Option<Cursor>,
        limit: u32,
    ) -> Result<HistoryPage, Error> {
        let selection = self.select(query).await?;
        let memory = self.memory.clone();
        let limit = limit.max(1) as usize;
        let page = move |books: &Connection| {
            let as_of = as_of.map_or_else(|| Snapshot(books).as_of(), Ok)?;
            let newest = Cursor {
                call: as_of.call.saturating_add(1),
                adjustment: as_of.adjustment.saturating_add(1),
            };
            let before = before.unwrap_or(newest);
            let calls = selection.page(books, &memory, before.call, as_of.adjustment, limit)?;
            // One more than is asked for shows whether there is a next page.
            let adjustments =
                adjustments(books, &memory, &selection, before.adjustment, limit + 1)?;
            Ok(merge(calls, adjustments, before, limit))
        };
        self.readers.read(move |books| Ok(page(books))).await?
    }

    pub async fn count_adjustments(&self, query: &CallQuery<'_>) -> Result<i64, Error> {
        let sql = format!(
            "SELECT count(*) FROM adjustments WHERE {}",
            self.select(query).await?.condition()
        );
        self.readers
            .read(move |books| books.one(&sql, [], value))
            .await
    }
}

/// Newest first.
fn adjustments(
    books: &Connection,
    memory: &Memory,
    selection: &Selection,
    before: i64,
    limit: usize,
) -> rusqlite::Result<Vec<AdjustmentRecord>> {
    type Row = (i64, i64, AdjustmentKind, i64, Option<i64>, i64, i64, i64);
    let sql = format!(
        "SELECT id, at_ms, kind, buyer, call, refunded, earned, after_call FROM adjustments
         WHERE id < ? AND {} ORDER BY id DESC LIMIT ?",
        selection.condition()
    );
    let rows: Vec<Row> = books.all(&sql, [before, limit as i64], columns)?;
    let call_ids: Vec<i64> = rows
        .iter()
        .filter_map(|(_, _, _, _, call, ..)| *call)
        .collect();
    let calls = records(books, memory, &call_ids, i64::MAX)?;
    let mut calls: foldhash::HashMap<i64, CallRecord> =
        calls.into_iter().map(|call| (call.id, call)).collect();
    let record = |(id, at_ms, kind, buyer, call, refunded, earned, after_call): Row| {
        Some(AdjustmentRecord {
            id,
            at_ms,
            kind,
            buyer: memory.buyer_in_row(buyer)?,
            call: call.and_then(|id| calls.remove(&id)),
            refunded: Micros(refunded),
            earned: Micros(earned),
            after_call,
        })
    };
    Ok(rows.into_iter().filter_map(record).collect())
}

/// Takes the newest `limit` rows of both lists, which were read from `start`.
fn merge(
    page: CallPage,
    adjustments: Vec<AdjustmentRecord>,
    start: Cursor,
    limit: usize,
) -> HistoryPage {
    let mut calls = page.calls.into_iter().peekable();
    let mut adjustments = adjustments.into_iter().peekable();
    let mut rows = Vec::new();
    let mut next = start;
    while rows.len() < limit {
        // Calls before `page.next` have not been read, so adjustments from among them must wait.
        let next_call = calls.peek().map(|call| call.id).or(page.next).unwrap_or(0);
        if let Some(adjustment) =
            adjustments.next_if(|adjustment| adjustment.after_call >= next_call)
        {
            next.adjustment = adjustment.id;
            rows.push(HistoryRow::Adjustment(adjustment));
        } else if let Some(call) = calls.next() {
            next.call = call.id;
            rows.push(HistoryRow::Call(call));
        } else {
            break;
        }
    }
    if calls.peek().is_none() {
        next.call = page.next.unwrap_or(0);
    }
    let has_more = next.call > 0 || adjustments.peek().is_some();
    HistoryPage {
        rows,
        next: has_more.then_some(next),
    }
}
