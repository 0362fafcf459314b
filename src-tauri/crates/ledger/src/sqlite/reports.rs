//! What the owner reads. Nothing here waits for the writer longer than one commit.

use std::cell::RefCell;
use std::ops::Range;

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, Sqlite, SqlitePool, Transaction};
use tokio::runtime::Handle;

use super::database::{ledger_error, off_thread};
use super::history::{self, Selection};
use super::rollups::{QUARTER_MS, quarter_of};
use super::rows::Amounts;
use super::store::SqliteStore;
use super::{audit, totals};
use crate::{
    AsOf, Audit, BuyerTotals, CallPage, CallQuery, Cursor, Demand, DemandRecord, Error,
    HistoryPage, Inflow, Product, RailTotal, Rollup, ServerId, Tally, Totals,
};

/// All that is read through it is of one instant.
type Books = Transaction<'static, Sqlite>;

async fn begin(pool: &SqlitePool) -> Result<Books, Error> {
    pool.begin().await.map_err(ledger_error)
}

/// The books at one instant, so that figures read one after another agree.
/// Times count in whole quarter hours.
pub struct Snapshot<'a>(&'a RefCell<Books>);

impl Snapshot<'_> {
    fn wait<T>(read: impl Future<Output = sqlx::Result<T>>) -> Result<T, Error> {
        Handle::current().block_on(read).map_err(ledger_error)
    }

    pub fn as_of(&self) -> Result<AsOf, Error> {
        Self::wait(totals::as_of(&mut self.0.borrow_mut()))
    }

    /// From the first quarter hour with anything in it to the end of the last.
    pub fn all_time(&self) -> Result<Range<i64>, Error> {
        Self::wait(totals::all_time(&mut self.0.borrow_mut()))
    }

    pub fn by_product(&self, span_ms: Range<i64>) -> Result<Vec<Rollup>, Error> {
        Self::wait(totals::by_product(&mut self.0.borrow_mut(), span_ms))
    }

    /// Fees are what providers have kept of payments, and charged for disputes.
    pub fn by_rail(&self, span_ms: Range<i64>) -> Result<Vec<RailTotal>, Error> {
        Self::wait(totals::by_rail(&mut self.0.borrow_mut(), span_ms))
    }

    /// A total for each span from one bound to the next: of one product, or of everything.
    pub fn series(
        &self,
        bounds_ms: &[i64],
        product: Option<&Product>,
    ) -> Result<Vec<Tally>, Error> {
        Self::wait(totals::series(&mut self.0.borrow_mut(), bounds_ms, product))
    }
}

impl SqliteStore {
    /// `report` runs on a thread of its own.
    pub async fn report<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        report: impl FnOnce(Snapshot<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        self.writer.flush_counts().await;
        let books = RefCell::new(begin(&self.readers).await?);
        tokio::task::spawn_blocking(move || report(Snapshot(&books)))
            .await
            .map_err(|_| Error::Closed)?
    }

    pub async fn totals(&self) -> Result<Totals, Error> {
        self.writer.flush_counts().await;
        let mut books = begin(&self.readers).await?;
        totals::totals(&mut books).await.map_err(ledger_error)
    }

    /// The counts of the last seconds may be missing, so it costs no write.
    pub async fn money_between(&self, span_ms: Range<i64>) -> Result<Tally, Error> {
        let mut books = self.readers.acquire().await.map_err(ledger_error)?;
        totals::between(&mut books, span_ms)
            .await
            .map_err(ledger_error)
    }

    /// Reads every call of that time.
    pub async fn by_buyer(&self, span_ms: Range<i64>) -> Result<BuyerTotals, Error> {
        let mut books = begin(&self.scanners).await?;
        let cache = self.cache.clone();
        let read = async move {
            let totals = totals::by_buyer(&mut books, span_ms).await?;
            let buyers = totals
                .into_iter()
                .filter_map(|(row, tally)| Some((cache.buyer(row)?, tally)))
                .collect();
            Ok(BuyerTotals {
                buyers,
                as_of: totals::as_of(&mut books).await?,
            })
        };
        off_thread(read).await?.map_err(ledger_error)
    }

    /// A page of charged calls, newest first.
    pub async fn calls(
        &self,
        query: &CallQuery<'_>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<CallPage, Error> {
        let mut books = begin(&self.readers).await?;
        let selection = Selection::new(&mut books, query)
            .await
            .map_err(ledger_error)?;
        let before = before.unwrap_or(i64::MAX);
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

    /// A page of calls and adjustments in one list. Without `as_of`, the list is as of its first page.
    pub async fn history(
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

    pub async fn count_adjustments(&self, query: &CallQuery<'_>) -> Result<i64, Error> {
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

    /// A page of the money that came in through the rails, or went back out. Newest first.
    pub async fn inflows(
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

    /// How one product's answered calls were priced. It is kept for eight days.
    pub async fn demand(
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

    /// Rebuilds every balance and total from the entries, and says where the books disagree.
    pub async fn audit(&self) -> Result<Audit, Error> {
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
