//! Queries for totals. They read rollups where they can, so times count in whole quarter hours.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use tollbar_ledger::{AsOf, Product, RailTotal, Rollup, Tally, Totals};
use tollbar_money::Micros;

use crate::pages::fetch_json;
use crate::rollups::{self, ALL_PRODUCTS, QUARTER, QUARTER_MS, Run, cover, quarter_of};
use crate::rows::{self, Amounts};

const CALLS_PER_READ: i64 = 8192;

/// Entries that involve a rail, as their index states them.
pub const OF_RAILS: &str = "entries INDEXED BY entries_of_rails LEFT JOIN payments ON payments.id = entries.payment
                            WHERE (debit = 1 OR credit = 1) AND entries.at_ms >= ?1 AND entries.at_ms < ?2";

/// The runs of periods between each bound and the next, as a JSON array of
/// `[bucket, span, first, end]`.
fn runs(bounds_ms: &[i64]) -> String {
    let mut runs = Vec::new();
    for (bucket, bounds) in (0..).zip(bounds_ms.windows(2)) {
        for Run { span, periods } in cover(quarter_of(bounds[0]).max(0)..quarter_of(bounds[1])) {
            runs.push([bucket, span, periods.start, periods.end]);
        }
    }
    format!("{runs:?}")
}

/// Reads [`runs`] from the first parameter.
const RUNS: &str = "runs (bucket, size, first, end) AS MATERIALIZED
                    (SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?1))";
/// Each period of [`RUNS`]. One look-up for each skips the other products' rows.
const PERIODS: &str = "periods (bucket, size, at, end) AS
                       (SELECT * FROM runs UNION ALL SELECT bucket, size, at + 1, end FROM periods WHERE at + 1 < end)";

#[derive(Deserialize)]
struct ProductRow {
    id: i64,
    server_id: String,
    server_name: String,
    kind: String,
    name: String,
}

pub async fn products(books: &mut SqliteConnection) -> sqlx::Result<HashMap<i64, Arc<Product>>> {
    let sql =
        "SELECT json_group_array(json_array(id, server_id, server_name, kind, name)) FROM products";
    let all: Vec<ProductRow> = fetch_json(books, sqlx::query_scalar(sql)).await?;
    let mut products = HashMap::default();
    for row in all {
        let product = Product {
            server_id: rows::server_id(&row.server_id)?,
            server_name: row.server_name,
            kind: row.kind,
            name: row.name,
        };
        products.insert(row.id, Arc::new(product));
    }
    Ok(products)
}

pub async fn as_of(books: &mut SqliteConnection) -> sqlx::Result<AsOf> {
    let sql = "SELECT (SELECT coalesce(max(id), 0) FROM calls), (SELECT coalesce(max(id), 0) FROM adjustments),
                      (SELECT coalesce(max(id), 0) FROM entries)";
    let (call, adjustment, entry) = sqlx::query_as(sql).fetch_one(books).await?;
    Ok(AsOf {
        call,
        adjustment,
        entry,
    })
}

pub async fn all_time(books: &mut SqliteConnection) -> sqlx::Result<Range<i64>> {
    let sql = "SELECT (SELECT coalesce(min(period), 0) FROM rollups WHERE span = ?1),
                      (SELECT coalesce(max(period) + 1, 0) FROM rollups WHERE span = ?1)";
    let (first, end): (i64, i64) = sqlx::query_as(sql).bind(QUARTER).fetch_one(books).await?;
    Ok(first * QUARTER_MS..end * QUARTER_MS)
}

pub async fn between(books: &mut SqliteConnection, span_ms: Range<i64>) -> sqlx::Result<Tally> {
    Ok(series(books, &[span_ms.start, span_ms.end], None).await?[0])
}

pub async fn totals(books: &mut SqliteConnection) -> sqlx::Result<Totals> {
    let sql = "WITH pending AS (SELECT amount FROM settlements WHERE instruction IS NOT NULL AND state = 'pending')
               SELECT coalesce(sum(credit), 0) AS unspent, coalesce(-sum(debt), 0) AS debt,
                      (SELECT coalesce(sum(amount), 0) FROM pending) AS pending,
                      (SELECT count(*) FROM pending) AS pending_settlements,
                      (SELECT count(*) FROM payments WHERE credited IS NULL) AS held_payments,
                      (SELECT coalesce(sum(fee), 0) FROM payments)
                      + (SELECT coalesce(sum(refunds.fee), 0) FROM refunds CROSS JOIN payments USING (rail, charge_id)) AS fees
               FROM current_balances";
    let row = sqlx::query(sql).fetch_one(&mut *books).await?;
    let all_time = all_time(books).await?;
    Ok(Totals {
        tally: between(books, all_time).await?,
        unspent: row.micros("unspent")?,
        pending: row.micros("pending")?,
        pending_settlements: row.try_get("pending_settlements")?,
        held_payments: row.try_get("held_payments")?,
        debt: row.micros("debt")?,
        fees: row.micros("fees")?,
    })
}

pub async fn by_product(
    books: &mut SqliteConnection,
    span_ms: Range<i64>,
) -> sqlx::Result<Vec<Rollup>> {
    let products = products(books).await?;
    let sql = format!(
        "WITH {RUNS} SELECT {}, product FROM runs CROSS JOIN rollups
         WHERE span = size AND period >= first AND period < end AND product != {ALL_PRODUCTS} GROUP BY product",
        rollups::sums(),
    );
    let rollup = |row: SqliteRow| {
        let product: i64 = row.try_get("product")?;
        Ok(Rollup {
            tally: rollups::read_tally(&row)?,
            product: products.get(&product).cloned(),
        })
    };
    sqlx::query(AssertSqlSafe(sql))
        .bind(runs(&[span_ms.start, span_ms.end]))
        .try_map(rollup)
        .fetch_all(books)
        .await
}

pub async fn series(
    books: &mut SqliteConnection,
    bounds_ms: &[i64],
    product: Option<&Product>,
) -> sqlx::Result<Vec<Tally>> {
    let sql = format!(
        "WITH RECURSIVE {RUNS}, {PERIODS} SELECT {}, bucket FROM periods CROSS JOIN rollups
         WHERE span = size AND period = at AND product = iif(?2 IS NULL, {ALL_PRODUCTS},
               (SELECT id FROM products WHERE server_id = ?2 AND kind = ?3 AND name = ?4))
         GROUP BY bucket",
        rollups::sums(),
    );
    let query = sqlx::query(AssertSqlSafe(sql))
        .bind(runs(bounds_ms))
        .bind(product.map(|product| product.server_id.to_string()))
        .bind(product.map(|product| &product.kind))
        .bind(product.map(|product| &product.name));
    let mut series = vec![Tally::default(); bounds_ms.len().saturating_sub(1)];
    for row in query.fetch_all(books).await? {
        let bucket: u32 = row.try_get("bucket")?;
        series[bucket as usize] = rollups::read_tally(&row)?;
    }
    Ok(series)
}

pub async fn by_rail(
    books: &mut SqliteConnection,
    span_ms: Range<i64>,
) -> sqlx::Result<Vec<RailTotal>> {
    let sql = format!(
        "SELECT rail, sum(n) AS payments, sum(paid) - sum(refunded) AS received, sum(refunded) AS refunded, sum(fee) AS fees
         FROM (SELECT coalesce(rail, 'wallet') AS rail, debit = 1 AS n, amount * (debit = 1) AS paid,
                      amount * (credit = 1) AS refunded, 0 AS fee FROM {OF_RAILS}
               UNION ALL SELECT rail, 0, 0, 0, fee FROM payments WHERE at_ms >= ?1 AND at_ms < ?2 AND fee > 0
               UNION ALL SELECT rail, 0, 0, 0, refunds.fee FROM refunds CROSS JOIN payments USING (rail, charge_id)
                         WHERE refunds.at_ms >= ?1 AND refunds.at_ms < ?2 AND refunds.fee != 0)
         GROUP BY rail ORDER BY received DESC"
    );
    let total = |row: SqliteRow| {
        Ok(RailTotal {
            rail: row.try_get("rail")?,
            payments: row.try_get("payments")?,
            received: row.micros("received")?,
            refunded: row.micros("refunded")?,
            fees: row.micros("fees")?,
        })
    };
    sqlx::query(AssertSqlSafe(sql))
        .bind(span_ms.start)
        .bind(span_ms.end)
        .try_map(total)
        .fetch_all(books)
        .await
}

/// Some calls, as a list for each column. SQLite writes that much faster than a list for each call.
#[derive(Deserialize)]
struct CallColumns {
    buyer: Vec<i64>,
    /// 0 for a free retry, and else 1.
    paid_calls: Vec<i64>,
    charged: Vec<Micros>,
    earned: Vec<Micros>,
    cost: Vec<Micros>,
}

/// By the buyer's row. Calls are summed here, since SQLite would first sort them all by buyer.
pub async fn by_buyer(
    books: &mut SqliteConnection,
    span_ms: Range<i64>,
) -> sqlx::Result<HashMap<i64, Tally>> {
    let mut totals = HashMap::<i64, Tally>::default();
    let ranges = call_ranges(books, span_ms.clone(), None).await?;
    if let (Some(newest), Some(oldest)) = (ranges.first(), ranges.last()) {
        let sql = "SELECT json_array(json_group_array(buyer), json_group_array(retry_of IS NULL),
                          json_group_array(charged), json_group_array(earned), json_group_array(cost))
                   FROM calls WHERE id BETWEEN ? AND ? AND at_ms >= ? AND at_ms < ?";
        for first in (*oldest.start()..=*newest.end()).step_by(CALLS_PER_READ as usize) {
            let query = sqlx::query_scalar(sql)
                .bind(first)
                .bind((first + CALLS_PER_READ - 1).min(*newest.end()))
                .bind(span_ms.start)
                .bind(span_ms.end);
            let calls: CallColumns = fetch_json(books, query).await?;
            for (index, buyer) in calls.buyer.into_iter().enumerate() {
                let total = totals.entry(buyer).or_default();
                total.paid_calls += calls.paid_calls[index];
                total.charged += calls.charged[index];
                total.earned += calls.earned[index];
                total.cost += calls.cost[index];
            }
        }
    }
    let sql = "SELECT buyer, sum(refunded), sum(earned) FROM adjustments WHERE at_ms >= ? AND at_ms < ? GROUP BY buyer";
    for (buyer, refunded, earned) in sqlx::query_as(sql)
        .bind(span_ms.start)
        .bind(span_ms.end)
        .fetch_all(books)
        .await?
    {
        let total = totals.entry(buyer).or_default();
        total.refunded += Micros(refunded);
        total.earned += Micros(earned);
    }
    Ok(totals)
}

/// The ids that the calls of this time lie between, for these products or for all. Newest first.
pub async fn call_ranges(
    books: &mut SqliteConnection,
    span_ms: Range<i64>,
    products: Option<&[i64]>,
) -> sqlx::Result<Vec<RangeInclusive<i64>>> {
    let all_time = all_time(books).await?;
    let bounds_ms = [
        span_ms.start.max(all_time.start),
        span_ms.end.min(all_time.end),
    ];
    let products = products
        .unwrap_or(&[ALL_PRODUCTS])
        .iter()
        .map(i64::to_string)
        .collect::<Vec<_>>()
        .join(",");
    let sql = format!(
        "WITH RECURSIVE {RUNS}, {PERIODS}
         SELECT json_group_array(json_array(first, last)) FROM (
             SELECT min(first_call) AS first, max(last_call) AS last FROM periods CROSS JOIN rollups
             WHERE span = size AND period = at AND product IN ({products}) AND last_call IS NOT NULL
             GROUP BY size, at)"
    );
    let query = sqlx::query_scalar(AssertSqlSafe(sql)).bind(runs(&bounds_ms));
    let mut found: Vec<(i64, i64)> = fetch_json(books, query).await?;
    found.sort_unstable_by_key(|(_, last)| Reverse(*last));
    let mut ranges: Vec<RangeInclusive<i64>> = Vec::new();
    for (first, last) in found {
        // Ranges that touch are joined. They overlap only if the clock has been set back.
        match ranges.last_mut() {
            Some(newer) if last + 1 >= *newer.start() => {
                *newer = first.min(*newer.start())..=*newer.end()
            }
            _ => ranges.push(first..=last),
        }
    }
    Ok(ranges)
}
