//! Reads paid calls and their refunds from the ledger, in the form that the feed holds its own.

use tollbar_ledger::{AdjustmentRecord, CallId, CallRecord, Error, HistoryRow, Ledger, Receipt};
use tollbar_sale::CallEnd;

use super::FileId;
use super::entry::FeedEntry;
use super::search::Search;
use crate::history::{CallCursor, Selection};

pub struct Page {
    /// Newest first.
    pub entries: Vec<FeedEntry>,
    /// `None` at the end.
    pub next: Option<CallCursor>,
}

impl FileId {
    pub(super) fn is_before(self, cursor: CallCursor) -> bool {
        match self {
            FileId::Call(id) => id < cursor.call,
            FileId::Adjustment(id) => id < cursor.adjustment,
        }
    }

    /// Moves a cursor, if need be, so that this row is before it.
    pub(super) fn include_in(self, cursor: &mut CallCursor) {
        match self {
            FileId::Call(id) => cursor.call = cursor.call.max(id + 1),
            FileId::Adjustment(id) => cursor.adjustment = cursor.adjustment.max(id + 1),
        }
    }

    /// Negative, unlike those of rows in memory: even for a call, and odd for a refund.
    pub(super) fn row_id(self) -> i64 {
        match self {
            FileId::Call(id) => -2 * id,
            FileId::Adjustment(id) => -2 * id - 1,
        }
    }
}

/// Reads up to `limit` rows.
pub async fn page(
    selection: &Selection,
    before: Option<CallCursor>,
    limit: u32,
) -> Result<Page, Error> {
    let page = selection.page(None, before, limit).await?;
    let mut entries = Vec::new();
    for row in page.rows {
        entries.extend(match row {
            HistoryRow::Call(call) => call_entry(&selection.ledger, call).await?,
            HistoryRow::Adjustment(refund) => refund_entry(&selection.ledger, refund).await?,
        });
    }
    Ok(Page {
        entries,
        next: page.next,
    })
}

pub async fn call(ledger: &Ledger, id: i64) -> Result<Option<FeedEntry>, Error> {
    let before = CallCursor {
        call: id.saturating_add(1),
        adjustment: 0,
    };
    let mut page = page(&Selection::everything(ledger), Some(before), 1).await?;
    Ok(page
        .entries
        .pop()
        .filter(|call| call.charged_id() == Some(id)))
}

pub async fn refund_of(ledger: &Ledger, call: CallId) -> Result<Option<FeedEntry>, Error> {
    match ledger.refund_of(call).await? {
        Some(refund) => refund_entry(ledger, refund).await,
        None => Ok(None),
    }
}

/// Reads up to `limit` rows, and keeps those that `search` lets through.
pub async fn matching(search: &Search, before: CallCursor, limit: u32) -> Result<Page, Error> {
    let ledger = &search.selection.ledger;
    let mut found = match search.call_id() {
        Some(id) => {
            let mut entries = Vec::from_iter(refund_of(ledger, CallId(id)).await?);
            entries.extend(call(ledger, id).await?);
            entries.retain(|entry| entry.file_id().is_some_and(|id| id.is_before(before)));
            Page {
                entries,
                next: None,
            }
        }
        None => page(&search.selection, Some(before), limit).await?,
    };
    found.entries.retain(|entry| search.includes(entry));
    Ok(found)
}

/// `None` for an adjustment that is about no call.
async fn refund_entry(
    ledger: &Ledger,
    adjustment: AdjustmentRecord,
) -> Result<Option<FeedEntry>, Error> {
    let Some(call) = adjustment.call else {
        return Ok(None);
    };
    Ok(call_entry(ledger, *call).await?.map(|call| FeedEntry {
        refund: Some(adjustment.id),
        at_ms: adjustment.at_ms,
        repeats: 0,
        duration_ms: None,
        ..call
    }))
}

/// `None` for a kind of item that this version does not know.
async fn call_entry(ledger: &Ledger, record: CallRecord) -> Result<Option<FeedEntry>, Error> {
    let end = CallEnd::Sold(Receipt {
        call_id: record.id,
        charged: record.charged,
        gifted: record.gifted,
        balance: None,
    });
    let Some(mut call) = FeedEntry::on_file(
        &record.product,
        record.at_ms,
        record.basis,
        record.duration_ms,
        end,
    ) else {
        return Ok(None);
    };
    call.buyer = Some(record.buyer.id);
    if let Some(settlement) = record.settlement {
        call = call.paid_through(&ledger.settlement(settlement.id).await?);
    }
    Ok(Some(call))
}
