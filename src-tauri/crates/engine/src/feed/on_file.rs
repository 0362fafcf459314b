//! Reads paid calls from the ledger, in the form that the feed holds its own.

use tollbar_ledger::{CallId, CallQuery, CallRecord, Error, Ledger, Product, Receipt};
use tollbar_sale::CallEnd;

use super::entry::FeedEntry;
use super::search::Search;

pub struct Page {
    /// Newest first.
    pub calls: Vec<FeedEntry>,
    /// What to ask for calls before, unless this was the last page.
    pub next: Option<i64>,
}

/// Up to `limit` calls with smaller ids than `before`.
pub async fn page(
    ledger: &Ledger,
    query: &CallQuery<'_>,
    before: Option<i64>,
    limit: u32,
) -> Result<Page, Error> {
    let page = ledger.calls(query, before.map(CallId), limit).await?;
    let mut calls = Vec::new();
    for record in page.calls {
        calls.extend(to_call(ledger, record).await?);
    }
    Ok(Page {
        calls,
        next: page.next.map(|id| id.0),
    })
}

pub async fn with_id(ledger: &Ledger, id: i64) -> Result<Option<FeedEntry>, Error> {
    let before = Some(id.saturating_add(1));
    let mut page = page(ledger, &CallQuery::default(), before, 1).await?;
    Ok(page
        .calls
        .pop()
        .filter(|call| call.charged_id() == Some(id)))
}

/// Reads up to `limit` calls with smaller ids than `before`, and keeps those that `search` lets through.
pub async fn matching(
    ledger: &Ledger,
    search: &Search,
    before: i64,
    limit: u32,
) -> Result<Page, Error> {
    let mut found = match search.call_id() {
        Some(id) => {
            let call = with_id(ledger, id).await?.filter(|_| id < before);
            Page {
                calls: Vec::from_iter(call),
                next: None,
            }
        }
        None => {
            // The ledger can pass over other products and buyers without reading their rows.
            let is_wanted = search
                .products
                .as_ref()
                .map(|products| |product: &Product| products.includes(product));
            let query = CallQuery {
                buyer: search.buyer,
                is_wanted: is_wanted.as_ref().map(|is_wanted| is_wanted as _),
                ..CallQuery::default()
            };
            page(ledger, &query, Some(before), limit).await?
        }
    };
    found.calls.retain(|call| search.includes(call));
    Ok(found)
}

/// `None` for a kind of item that this version does not know.
async fn to_call(ledger: &Ledger, record: CallRecord) -> Result<Option<FeedEntry>, Error> {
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
    if let Some((id, _)) = record.settlement {
        call = call.paid_through(&ledger.settlement(id).await?);
    }
    Ok(Some(call))
}
