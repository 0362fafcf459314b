//! Reading totals. Nothing here waits for the writer longer than one commit.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::rollups::{ALL_PRODUCTS, QUARTER, QUARTER_MS, cover, quarter_of};
use crate::store::{Sql, columns};
use crate::{Error, Ledger, Product, Tally};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub tally: Tally,
    pub unspent: Micros,
    /// Settlements of unknown outcome, which no other total counts.
    pub pending: Micros,
    pub pending_settlements: i64,
    pub held_payments: i64,
    /// What buyers owe for credit that was spent and then taken back.
    pub debt: Micros,
    pub fees: Micros,
}

pub struct Rollup {
    /// `None` for payments, their refunds and repaid debt.
    pub product: Option<Arc<Product>>,
    pub tally: Tally,
}

/// The books at one instant, so that figures read one after another agree.
/// Times count in whole quarter hours.
pub struct Snapshot<'a>(pub(crate) &'a Connection);

impl Ledger {
    /// `report` runs on a thread of its own.
    pub async fn report<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        report: impl FnOnce(Snapshot<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        self.flush_counts().await;
        self.readers
            .read(|books| Ok(report(Snapshot(books))))
            .await?
    }

    /// The counts of the last seconds may be missing, so it costs no write.
    pub async fn money_between(&self, span_ms: Range<i64>) -> Result<Tally, Error> {
        self.readers
            .read(move |books| Ok(Snapshot(books).total(span_ms)))
            .await?
    }

    pub async fn totals(&self) -> Result<Totals, Error> {
        self.report(|books| books.totals()).await
    }
}

/// Rows of `bucket, span, first, end` in SQL, for the runs of periods between each bound and the next.
fn runs(bounds_ms: &[i64]) -> String {
    let runs = bounds_ms
        .windows(2)
        .enumerate()
        .flat_map(|(bucket, bounds)| {
            let run = move |(span, periods): (i64, Range<i64>)| {
                format!(",({bucket},{span},{},{})", periods.start, periods.end)
            };
            cover(quarter_of(bounds[0]).max(0)..quarter_of(bounds[1]))
                .into_iter()
                .map(run)
        });
    // No period has this span, but there must be a row.
    format!("VALUES (0,0,0,0){}", runs.collect::<String>())
}

impl Snapshot<'_> {
    fn total(&self, span_ms: Range<i64>) -> Result<Tally, Error> {
        Ok(self.series(&[span_ms.start, span_ms.end], None)?[0])
    }

    fn totals(&self) -> Result<Totals, Error> {
        let sql = "WITH pending AS (SELECT amount FROM settlements WHERE instruction IS NOT NULL AND state = 'pending')
                   SELECT coalesce(sum(credit), 0), coalesce(-sum(debt), 0), (SELECT coalesce(sum(amount), 0) FROM pending),
                          (SELECT count(*) FROM pending), (SELECT count(*) FROM payments WHERE credited IS NULL),
                          (SELECT coalesce(sum(fee), 0) FROM payments)
                          + (SELECT coalesce(sum(refunds.fee), 0) FROM refunds CROSS JOIN payments USING (rail, charge_id))
                   FROM current_balances";
        let (unspent, debt, pending, pending_settlements, held_payments, fees) =
            self.0.one(sql, [], columns)?;
        let [unspent, debt, pending, fees] = [unspent, debt, pending, fees].map(Micros);
        let tally = self.total(self.all_time()?)?;
        Ok(Totals {
            tally,
            unspent,
            pending,
            pending_settlements,
            held_payments,
            debt,
            fees,
        })
    }

    /// From the first quarter hour with anything in it to the end of the last.
    pub fn all_time(&self) -> Result<Range<i64>, Error> {
        let sql = "SELECT (SELECT coalesce(min(period), 0) FROM rollups WHERE span = ?1),
                          (SELECT coalesce(max(period) + 1, 0) FROM rollups WHERE span = ?1)";
        let (first, end): (i64, i64) = self.0.one(sql, [QUARTER], columns)?;
        Ok(first * QUARTER_MS..end * QUARTER_MS)
    }

    pub fn by_product(&self, span_ms: Range<i64>) -> Result<Vec<Rollup>, Error> {
        let products = products(self.0)?;
        let sql = format!(
            "WITH runs (bucket, size, first, end) AS ({})
             SELECT {}, product FROM runs CROSS JOIN rollups
             WHERE span = size AND period >= first AND period < end AND product != {ALL_PRODUCTS} GROUP BY product",
            runs(&[span_ms.start, span_ms.end]),
            Tally::sums(),
        );
        let rollup = |row: &Row<'_>| {
            Ok(Rollup {
                tally: Tally::read(row)?,
                product: products.get(&row.get::<_, i64>("product")?).cloned(),
            })
        };
        Ok(self.0.all(&sql, [], rollup)?)
    }

    /// A total for each span from one bound to the next: of one product, or of everything.
    pub fn series(
        &self,
        bounds_ms: &[i64],
        product: Option<&Product>,
    ) -> Result<Vec<Tally>, Error> {
        // One look-up for each period, which skips the other products' rows.
        let sql = format!(
            "WITH RECURSIVE periods (bucket, size, at, end) AS (
                 SELECT * FROM ({}) UNION ALL SELECT bucket, size, at + 1, end FROM periods WHERE at + 1 < end)
             SELECT {}, bucket FROM periods CROSS JOIN rollups
             WHERE span = size AND period = at AND product = iif(?1 IS NULL, {ALL_PRODUCTS},
                   (SELECT id FROM products WHERE server_id = ?1 AND kind = ?2 AND name = ?3))
             GROUP BY bucket",
            runs(bounds_ms),
            Tally::sums(),
        );
        let params = (
            product.map(|own| own.server_id),
            product.map(|own| &own.kind),
            product.map(|own| &own.name),
        );
        let mut series = vec![Tally::default(); bounds_ms.len().saturating_sub(1)];
        for (bucket, tally) in self.0.all(&sql, params, |row: &Row<'_>| {
            Ok((row.get::<_, u32>("bucket")?, Tally::read(row)?))
        })? {
            series[bucket as usize] = tally;
        }
        Ok(series)
    }

    /// The ids that the calls of this time lie between, for these products or for all. Newest first.
    pub(crate) fn call_ranges(
        &self,
        span_ms: Range<i64>,
        products: Option<&[i64]>,
    ) -> Result<Vec<(i64, i64)>, Error> {
        let all_time = self.all_time()?;
        let products = products
            .unwrap_or(&[ALL_PRODUCTS])
            .iter()
            .map(i64::to_string)
            .collect::<Vec<_>>()
            .join(",");
        let sql = format!(
            "WITH RECURSIVE periods (bucket, size, at, end) AS (
                 SELECT * FROM ({}) UNION ALL SELECT bucket, size, at + 1, end FROM periods WHERE at + 1 < end)
             SELECT min(first_call), max(last_call) FROM periods CROSS JOIN rollups
             WHERE span = size AND period = at AND product IN ({products}) AND last_call IS NOT NULL
             GROUP BY size, at ORDER BY 2 DESC",
            runs(&[span_ms.start.max(all_time.start), span_ms.end.min(all_time.end)]),
        );
        let mut ranges: Vec<(i64, i64)> = self.0.all(&sql, [], columns)?;
        // They overlap only if the clock has been set back.
        ranges.dedup_by(|older, newer| {
            let is_joined = older.1 + 1 >= newer.0;
            newer.0 = if is_joined {
                newer.0.min(older.0)
            } else {
                newer.0
            };
            is_joined
        });
        Ok(ranges)
    }
}

pub fn products(connection: &Connection) -> rusqlite::Result<HashMap<i64, Arc<Product>>> {
    let product = |row: &Row<'_>| {
        let (row, server_id, server_name, kind, name) = row.try_into()?;
        Ok((
            row,
            Arc::new(Product {
                server_id,
                server_name,
                kind,
                name,
            }),
        ))
    };
    Ok(connection
        .all(
            "SELECT id, server_id, server_name, kind, name FROM products",
            [],
            product,
        )?
        .into_iter()
        .collect())
}
