//! What the owner reads. Nothing here waits for the writer longer than one commit.

use std::ops::Range;

use async_trait::async_trait;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, Sqlite, SqlitePool, Transaction};
use tollbar_ledger::{
    AdjustmentRecord, AsOf, Audit, BuyerTotals, CallId, CallPage, CallQuery, Cursor, Demand,
    DemandRecord, Error, HistoryPage, Inflow, Product, RailTotal, ReportStore, Rollup, ServerId,
    Snapshot, Tally, Totals,
};

use crate::database::{ledger_error, off_thread};
use crate::history::{self, Selection};
use crate::rollups::{QUARTER_MS, quarter_of};
use crate::rows::Amounts;
use crate::store::SqliteStore;
use crate::{audit, totals};

/// All that is read through it is of one instant.
type Books = Transaction<'static, Sqlite>;

async fn begin(pool: &SqlitePool) -> Result<Books, Error> {
    pool.begin().await.map_err(ledger_error)
}

struct SqliteSnapshot(Books);

#[async_trait]
impl Snapshot for SqliteSnapshot {
    async fn as_of(&mut self) -> Result<AsOf, Error> {
        totals::as_of(&mut self.0).await.map_err(ledger_error)
    }

    async fn all_time(&mut self) -> Result<Range<i64>, Error> {
        totals::all_time(&mut self.0).await.map_err(ledger_error)
    }

    async fn by_product(&mut self, span_ms: Range<i64>) -> Result<Vec<Rollup>, Error> {
        totals::by_product(&mut self.0, span_ms)
            .await
            .map_err(ledger_error)
    }

    async fn by_rail(&mut self, span_ms: Range<i64>) -> Result<Vec<RailTotal>, Error> {
        totals::by_rail(&mut self.0, span_ms)
            .await
            .map_err(ledger_error)
    }

    async fn series(
        &mut self,
        bounds_ms: &[i64],
        product: Option<&Product>,
    ) -> Result<Vec<Tally>, Error> {
        totals::series(&mut self.0, bounds_ms, product)
            .await
            .map_err(ledger_error)
    }
}

#[async_trait]
impl ReportStore for SqliteStore {
    async fn snapshot(&self) -> Result<Box<dyn Snapshot>, Error> {
        self.writer.flush_counts().await;
        Ok(Box::new(SqliteSnapshot(begin(&self.readers).await?)))
    }

    async fn totals(&self) -> Result<Totals, Error> {
        self.writer.flush_counts().await;
        let mut books = begin(&self.readers).await?;
        totals::totals(&mut books).await.map_err(ledger_error)
    }

    async fn money_between(&self, span_ms: Range<i64>) -> Result<Tally, Error> {
        let mut books = self.readers.acquire().await.map_err(ledger_error)?;
        totals::between(&mut books, span_ms)
            .await
            .map_err(ledger_error)
    }

    async fn by_buyer(&self, span_ms: Range<i64>) -> Result<BuyerTotals, Error> {
        let mut books = begin(&self.scanners).await?;
        let cache = self.cache.clone();
        let read = async move {
            let totals = totals::by_buyer(&mut books, span_ms).await?;
            let buyers = totals
                .into_iter()
                .filter_map(|(row, tally)| Some((cache.snapshot_of(row)?, tally)))
                .collect();
            Ok(BuyerTotals {
                buyers,
                as_of: totals::as_of(&mut books).await?,
            })
        };
        off_thread(read).await?.map_err(ledger_error)
    }

    async fn calls(
        &self,
        query: &CallQuery<'_>,
        before: Option<CallId>,
        limit: u32,
    ) -> Result<CallPage, Error> {
        let mut books = begin(&self.readers).await?;
        let selection = Selection::new(&mut books, query)
            .await
            .map_err(ledger_error)?;
        let before = before.map_or(i64::MAX, |id| id.0);
        selection
            .calls(
                &mut books,
                &self.cache,
                before,
                i64::MAX,
                limit.max(1) as usize,
            )
            .await
            .map_err(ledger_error)
    }

    async fn history(
        &self,
        query: &CallQuery<'_>,
        as_of: Option<AsOf>,
        before: Option<Cursor>,
        limit: u32,
    ) -> Result<HistoryPage, Error> {
        let mut books = begin(&self.readers).await?;
        let selection = Selection::new(&mut books, query)
            .await
            .map_err(ledger_error)?;
        selection
            .history(
                &mut books,
                &self.cache,
                as_of,
                before,
                limit.max(1) as usize,
            )
            .await
            .map_err(ledger_error)
    }

    async fn refund_of(&self, call: CallId) -> Result<Option<AdjustmentRecord>, Error> {
        let mut books = begin(&self.readers).await?;
        history::refund_of(&mut books, &self.cache, call)
            .await
            .map_err(ledger_error)
    }

    async fn count_adjustments(&self, query: &CallQuery<'_>) -> Result<i64, Error> {
        let mut books = begin(&self.readers).await?;
        let selection = Selection::new(&mut books, query)
            .await
            .map_err(ledger_error)?;
        let sql = format!(
            "SELECT count(*) FROM adjustments WHERE {}",
            selection.condition()
        );
        sqlx::query_scalar(AssertSqlSafe(sql))
            .fetch_one(&mut *books)
            .await
            .map_err(ledger_error)
    }

    async fn inflows(
        &self,
        span_ms: Range<i64>,
        rail: Option<&str>,
        as_of: Option<AsOf>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Inflow>, Error> {
        let mut books = begin(&self.readers).await?;
        history::inflows(&mut books, &self.cache, span_ms, rail, as_of, before, limit)
            .await
            .map_err(ledger_error)
    }

    async fn demand(
        &self,
        server: ServerId,
        kind: &str,
        name: &str,
        since_ms: i64,
    ) -> Result<Vec<DemandRecord>, Error> {
        self.writer.flush_counts().await;
        let sql = "SELECT quarter, shape, lines, nullif(units, -1) AS units, discount_percent, is_allowance, calls, charged
                   FROM products JOIN demand ON product = id WHERE server_id = ? AND kind = ? AND name = ? AND quarter >= ?";
        let query = sqlx::query(sql)
            .bind(server.to_string())
            .bind(kind)
            .bind(name)
            .bind(quarter_of(since_ms));
        query
            .try_map(demand_record)
            .fetch_all(&self.readers)
            .await
            .map_err(ledger_error)
    }

    async fn audit(&self) -> Result<Audit, Error> {
        let mut books = begin(&self.scanners).await?;
        off_thread(async move { audit::audit(&mut books).await })
            .await?
            .map_err(ledger_error)
    }
}

fn demand_record(row: SqliteRow) -> sqlx::Result<DemandRecord> {
    Ok(DemandRecord {
        at_ms: row.try_get::<i64, _>("quarter")? * QUARTER_MS,
        demand: Demand {
            shape: row.try_get("shape")?,
            lines: i64::cast_unsigned(row.try_get("lines")?),
            units: row.try_get("units")?,
            discount_percent: row.try_get("discount_percent")?,
            is_allowance: row.try_get("is_allowance")?,
        },
        calls: row.try_get("calls")?,
        charged: row.micros("charged")?,
    })
}
