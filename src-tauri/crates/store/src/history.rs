//! Pages of the rows behind the totals: calls, adjustments, and money through the rails.
//!
//! Calls have no index, which would slow every sale. Rollups say which ids a time or a product lies
//! between, and each buyer's calls form a chain.

use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;
use serde::Deserialize;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use tollbar_ledger::{
    AdjustmentKind, AdjustmentRecord, AsOf, Basis, CallId, CallPage, CallQuery, CallRecord,
    CallSettlement, Cursor, HistoryPage, Inflow, SettlementId,
};
use tollbar_money::Micros;

use crate::cache::Cache;
use crate::pages::fetch_json;
use crate::rows::Amounts;
use crate::totals::{self, OF_RAILS};

/// How many rows one page may read, so that a rare match keeps nobody waiting.
const MAX_ROWS_READ: i64 = 200_000;
const MAX_LINKS_READ: i64 = 20_000;

/// A refund of credit that was partly spent makes two entries in a row: from credit, and then from
/// what was earned.
const HALVES_OF_A_REFUND: &str = "unspent.payment = spent.payment AND unspent.at_ms = spent.at_ms
                                  AND unspent.buyer = spent.buyer
                                  AND unspent.debit = 2 AND unspent.credit = 1 AND spent.debit = 3 AND spent.credit = 1";

/// A query in the ledger's own ids.
pub struct Selection {
    span_ms: Range<i64>,
    buyer: Option<i64>,
    products: Option<Vec<i64>>,
}

impl Selection {
    pub async fn new(
        books: &mut SqliteConnection,
        query: &CallQuery<'_>,
    ) -> sqlx::Result<Selection> {
        let mut products = None;
        if let Some(is_wanted) = query.is_wanted {
            let all = totals::products(books).await?;
            products = Some(
                all.into_iter()
                    .filter(|(_, product)| is_wanted(product))
                    .map(|(row, _)| row)
                    .collect(),
            );
        }
        Ok(Selection {
            span_ms: query.span_ms.clone(),
            buyer: query.buyer.map(|buyer| buyer.0),
            products,
        })
    }

    /// SQL for the rows of `calls` or of `adjustments` that are selected. It is made of numbers
    /// only.
    pub fn condition(&self) -> String {
        let mut conditions = vec![format!(
            "at_ms >= {} AND at_ms < {}",
            self.span_ms.start, self.span_ms.end
        )];
        if let Some(buyer) = self.buyer {
            conditions.push(format!("buyer = {buyer}"));
        }
        if let Some(products) = &self.products {
            let products: Vec<String> = products.iter().map(i64::to_string).collect();
            conditions.push(format!("product IN ({})", products.join(",")));
        }
        conditions.join(" AND ")
    }

    /// Refunds after `last_adjustment` do not mark their calls.
    pub async fn calls(
        &self,
        books: &mut SqliteConnection,
        cache: &Cache,
        before: i64,
        last_adjustment: i64,
        limit: usize,
    ) -> sqlx::Result<CallPage> {
        let search = Search {
            filter: format!("retry_of IS NULL AND {}", self.condition()),
            before,
            limit,
        };
        let mut ranges =
            totals::call_ranges(books, self.span_ms.clone(), self.products.as_deref()).await?;
        ranges.retain(|range| *range.start() < before);
        let found = match (self.buyer, ranges.last()) {
            (_, None) => Found {
                ids: Vec::new(),
                next: None,
            },
            (None, _) => search.in_ranges(books, &ranges).await?,
            (Some(buyer), Some(oldest)) => {
                search.along_chain(books, buyer, *oldest.start()).await?
            }
        };
        Ok(CallPage {
            calls: records(books, cache, &found.ids, last_adjustment).await?,
            next: found.next.map(CallId),
        })
    }

    pub async fn history(
        &self,
        books: &mut SqliteConnection,
        cache: &Cache,
        as_of: Option<AsOf>,
        before: Option<Cursor>,
        limit: usize,
    ) -> sqlx::Result<HistoryPage> {
        let as_of = match as_of {
            Some(as_of) => as_of,
            None => totals::as_of(books).await?,
        };
        let newest = Cursor {
            call: as_of.call.saturating_add(1),
            adjustment: as_of.adjustment.saturating_add(1),
        };
        let before = before.unwrap_or(newest);
        let calls = self
            .calls(books, cache, before.call, as_of.adjustment, limit)
            .await?;
        // One more than is asked for shows whether there is a next page.
        let adjustments = self
            .adjustments(books, cache, before.adjustment, limit + 1)
            .await?;
        Ok(HistoryPage::merge(calls, adjustments, before, limit))
    }

    /// Newest first.
    async fn adjustments(
        &self,
        books: &mut SqliteConnection,
        cache: &Cache,
        before: i64,
        limit: usize,
    ) -> sqlx::Result<Vec<AdjustmentRecord>> {
        let sql = format!(
            "SELECT * FROM adjustments WHERE id < ? AND {} ORDER BY id DESC LIMIT ?",
            self.condition()
        );
        let rows = sqlx::query(AssertSqlSafe(sql))
            .bind(before)
            .bind(limit as i64)
            .fetch_all(&mut *books)
            .await?;
        adjustment_records(books, cache, rows).await
    }
}

pub async fn refund_of(
    books: &mut SqliteConnection,
    cache: &Cache,
    call: CallId,
) -> sqlx::Result<Option<AdjustmentRecord>> {
    let query = sqlx::query("SELECT * FROM adjustments WHERE call = ?").bind(call.0);
    let rows = query.fetch_all(&mut *books).await?;
    Ok(adjustment_records(books, cache, rows).await?.pop())
}

async fn adjustment_records(
    books: &mut SqliteConnection,
    cache: &Cache,
    rows: Vec<SqliteRow>,
) -> sqlx::Result<Vec<AdjustmentRecord>> {
    let mut call_ids = Vec::new();
    for row in &rows {
        call_ids.extend(row.try_get::<Option<i64>, _>("call")?);
    }
    let calls = records(books, cache, &call_ids, i64::MAX).await?;
    let mut calls: HashMap<i64, CallRecord> =
        calls.into_iter().map(|call| (call.id.0, call)).collect();

    let mut adjustments = Vec::with_capacity(rows.len());
    for row in rows {
        let Some(buyer) = cache.snapshot_of(row.try_get("buyer")?) else {
            continue;
        };
        let call: Option<i64> = row.try_get("call")?;
        adjustments.push(AdjustmentRecord {
            id: row.try_get("id")?,
            at_ms: row.try_get("at_ms")?,
            kind: adjustment_kind(row.try_get("kind")?)?,
            buyer,
            call: call.and_then(|id| calls.remove(&id)).map(Box::new),
            refunded: row.micros("refunded")?,
            earned: row.micros("earned")?,
            after_call: row.try_get("after_call")?,
        });
    }
    Ok(adjustments)
}

fn adjustment_kind(number: i64) -> sqlx::Result<AdjustmentKind> {
    let kinds = [
        AdjustmentKind::CallRefund,
        AdjustmentKind::PaymentRefund,
        AdjustmentKind::DebtRepaid,
    ];
    let kind = kinds.into_iter().find(|kind| *kind as i64 == number);
    kind.ok_or_else(|| sqlx::Error::Decode(format!("no adjustment is of kind {number}").into()))
}

#[derive(Deserialize)]
struct CallRow {
    id: i64,
    at_ms: i64,
    buyer: i64,
    product: i64,
    charged: Micros,
    earned: Micros,
    gifted: Micros,
    duration_ms: u32,
    reason: String,
    units: Option<i64>,
    cost: Micros,
    settlement: Option<i64>,
    protocol: Option<String>,
    refunds: u8,
}

async fn records(
    books: &mut SqliteConnection,
    cache: &Cache,
    ids: &[i64],
    last_adjustment: i64,
) -> sqlx::Result<Vec<CallRecord>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let products = totals::products(books).await?;
    let sql = "SELECT json_group_array(json_array(
                   calls.id, calls.at_ms, buyer, calls.product, charged, earned, gifted, calls.duration_ms,
                   reasons.text, calls.units, calls.cost, settlement, protocol,
                   EXISTS (SELECT 1 FROM adjustments WHERE call = calls.id AND adjustments.id <= ?2)))
               FROM json_each(?1) CROSS JOIN calls ON calls.id = value
               LEFT JOIN reasons ON reasons.id = calls.reason LEFT JOIN settlements ON settlements.id = settlement";
    let query = sqlx::query_scalar(sql)
        .bind(format!("{ids:?}"))
        .bind(last_adjustment);
    let rows: Vec<CallRow> = fetch_json(books, query).await?;
    let mut records = Vec::with_capacity(ids.len());
    for row in rows {
        // A buyer reaches the cache just after its commit, so a call this new can be missing one.
        let Some(buyer) = cache.snapshot_of(row.buyer) else {
            continue;
        };
        let Some(product) = products.get(&row.product) else {
            continue;
        };
        let settlement = row
            .settlement
            .zip(row.protocol)
            .map(|(id, protocol)| CallSettlement {
                id: SettlementId(id),
                protocol,
            });
        records.push(CallRecord {
            id: CallId(row.id),
            at_ms: row.at_ms,
            buyer,
            product: product.clone(),
            charged: row.charged,
            earned: row.earned,
            gifted: row.gifted,
            duration_ms: row.duration_ms,
            basis: Basis {
                reason: row.reason,
                units: row.units,
                cost: row.cost,
            },
            settlement,
            is_returned: row.refunds > 0,
        });
    }
    Ok(records)
}

struct Search {
    /// SQL, made of numbers only.
    filter: String,
    before: i64,
    limit: usize,
}

/// The ids of a page, and where the next one starts.
struct Found {
    ids: Vec<i64>,
    next: Option<i64>,
}

impl Search {
    async fn in_ranges(
        &self,
        books: &mut SqliteConnection,
        ranges: &[RangeInclusive<i64>],
    ) -> sqlx::Result<Found> {
        let sql = format!(
            "SELECT json_group_array(id) FROM (
                 SELECT id FROM calls WHERE id BETWEEN ? AND ? AND {} ORDER BY id DESC LIMIT ?)",
            self.filter
        );
        let mut ids: Vec<i64> = Vec::new();
        let mut rows_left = MAX_ROWS_READ;
        for range in ranges {
            let last = (self.before - 1).min(*range.end());
            let from = (last - rows_left).max(*range.start());
            // One more than is asked for shows whether there is a next page.
            let wanted = (self.limit + 1 - ids.len()) as i64;
            let query = sqlx::query_scalar(AssertSqlSafe(sql.as_str()))
                .bind(from)
                .bind(last)
                .bind(wanted);
            ids.extend(fetch_json::<Vec<i64>>(books, query).await?);
            rows_left -= last - from;
            if ids.len() > self.limit || from > *range.start() {
                return Ok(self.cut(ids, Some(from)));
            }
        }
        Ok(Found { ids, next: None })
    }

    async fn along_chain(
        &self,
        books: &mut SqliteConnection,
        buyer: i64,
        oldest: i64,
    ) -> sqlx::Result<Found> {
        // The walk starts from `before` if that is the buyer's call, and else passes over the
        // buyer's newer calls. The last link is returned even if it does not match, for the next
        // page to start from.
        let filter = format!("calls.id < ?1 AND {}", self.filter);
        let sql = format!(
            "WITH RECURSIVE own (id, previous, matches, read, found) AS (
                 SELECT NULL, coalesce((SELECT id FROM calls WHERE id = ?1 AND buyer = ?2),
                                       (SELECT last_call FROM current_balances WHERE buyer = ?2)), false, 0, 0
                 UNION ALL
                 SELECT calls.id, calls.previous, {filter}, read + (calls.id < ?1), found + ({filter})
                 FROM own JOIN calls ON calls.id = own.previous
                 WHERE calls.id >= ?3 AND read < {MAX_LINKS_READ} AND found <= ?4)
             SELECT id, matches, read = {MAX_LINKS_READ} FROM own WHERE matches OR read = {MAX_LINKS_READ}"
        );
        let query = sqlx::query_as::<_, (i64, bool, bool)>(AssertSqlSafe(sql))
            .bind(self.before)
            .bind(buyer)
            .bind(oldest)
            .bind(self.limit as i64);
        let mut ids = Vec::new();
        let mut stopped_at = None;
        for (id, matches, is_last) in query.fetch_all(books).await? {
            if matches {
                ids.push(id);
            }
            stopped_at = is_last.then_some(id);
        }
        Ok(self.cut(ids, stopped_at))
    }

    fn cut(&self, mut ids: Vec<i64>, stopped_at: Option<i64>) -> Found {
        let next = if ids.len() > self.limit {
            Some(ids[self.limit - 1])
        } else {
            stopped_at
        };
        ids.truncate(self.limit);
        Found { ids, next }
    }
}

/// Newest first.
pub async fn inflows(
    books: &mut SqliteConnection,
    cache: &Cache,
    span_ms: Range<i64>,
    rail: Option<&str>,
    as_of: Option<AsOf>,
    before: Option<i64>,
    limit: u32,
) -> sqlx::Result<Vec<Inflow>> {
    let query = sqlx::query_scalar("SELECT at_ms + 1 FROM entries WHERE id = ?").bind(before);
    let end_ms: Option<i64> = query.fetch_optional(&mut *books).await?;
    let sql = format!(
        "SELECT entries.id, entries.at_ms, coalesce(rail, 'wallet') AS rail_name, entries.buyer,
                iif(debit = 1, amount, -amount - coalesce((
                    SELECT spent.amount FROM entries AS unspent, entries AS spent
                    WHERE unspent.id = entries.id AND spent.id = entries.id + 1 AND {HALVES_OF_A_REFUND}), 0)) AS change,
                call IS NOT NULL AS is_for_a_call,
                iif(coalesce(rail, 'wallet') != 'wallet', provider_id, (
                    SELECT transaction_hash FROM settlements
                    WHERE id = coalesce(CAST(provider_id AS INTEGER),
                                        (SELECT settlement FROM calls WHERE id = entries.call)))) AS reference
         FROM {OF_RAILS} AND coalesce(rail, 'wallet') = coalesce(?3, rail, 'wallet')
         AND (entries.at_ms < ?2 - 1 OR entries.id < ?4) AND entries.id <= ?5
         AND NOT (debit = 3 AND EXISTS (
             SELECT 1 FROM entries AS unspent, entries AS spent
             WHERE unspent.id = entries.id - 1 AND spent.id = entries.id AND {HALVES_OF_A_REFUND}))
         ORDER BY entries.at_ms DESC, entries.id DESC LIMIT ?6"
    );
    let query = sqlx::query(AssertSqlSafe(sql))
        .bind(span_ms.start)
        .bind(end_ms.unwrap_or(span_ms.end))
        .bind(rail)
        .bind(before.unwrap_or(i64::MAX))
        .bind(as_of.map_or(i64::MAX, |as_of| as_of.entry))
        .bind(limit);
    let mut inflows = Vec::new();
    for row in query.fetch_all(books).await? {
        let Some(buyer) = cache.snapshot_of(row.try_get("buyer")?) else {
            continue;
        };
        let reference: Option<String> = row.try_get("reference")?;
        inflows.push(Inflow {
            id: row.try_get("id")?,
            at_ms: row.try_get("at_ms")?,
            rail: row.try_get("rail_name")?,
            reference: reference.unwrap_or_default(),
            buyer,
            amount: row.micros("change")?,
            is_for_a_call: row.try_get("is_for_a_call")?,
        });
    }
    Ok(inflows)
}
