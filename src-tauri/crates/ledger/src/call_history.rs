//! Pages of the charged calls on file.
//!
//! Calls have no index, which would slow every sale. Rollups say which ids a time or a product lies
//! between, and each buyer's calls form a chain.

use std::ops::Range;
use std::sync::Arc;

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row};
use tollbar_money::Micros;

use crate::reports::{Snapshot, products};
use crate::{Basis, Buyer, Error, Ledger, Product};

/// How many rows one page may read, so that a rare match keeps nobody waiting.
const MAX_ROWS_READ: i64 = 200_000;
const MAX_LINKS_READ: i64 = 20_000;

pub struct CallRecord {
    pub id: i64,
    pub at_ms: i64,
    pub buyer: Arc<Buyer>,
    pub product: Arc<Product>,
    pub charged: Micros,
    pub earned: Micros,
    pub gifted: Micros,
    pub duration_ms: u32,
    pub basis: Basis,
    /// For a wallet's payment: its id and its protocol.
    pub settlement: Option<(i64, String)>,
    pub is_returned: bool,
}

pub struct CallQuery<'a> {
    pub span_ms: Range<i64>,
    pub buyer: Option<&'a Buyer>,
    pub is_wanted: Option<&'a (dyn Fn(&Product) -> bool + Sync)>,
}

impl Default for CallQuery<'_> {
    fn default() -> Self {
        CallQuery { span_ms: 0..i64::MAX, buyer: None, is_wanted: None }
    }
}

pub struct CallPage {
    /// Newest first.
    pub calls: Vec<CallRecord>,
    /// What to ask for calls before, unless this was the last page.
    pub next: Option<i64>,
}

impl Ledger {
    pub async fn calls(&self, query: &CallQuery<'_>, before: Option<i64>, limit: u32) -> Result<CallPage, Error> {
        let mut snapshot = Snapshot { transaction: self.readers.begin().await? };
        let products = products(&mut snapshot.transaction).await?;
        let wanted: Option<Vec<i64>> = query
            .is_wanted
            .map(|is_wanted| products.iter().filter(|(_, product)| is_wanted(product)).map(|(row, _)| *row).collect());
        let ranges = snapshot.call_ranges(query.span_ms.clone(), wanted.as_deref()).await?;
        let listed =
            |rows: Vec<i64>| format!("product IN ({})", rows.iter().map(i64::to_string).collect::<Vec<_>>().join(","));
        let Range { start, end } = query.span_ms;
        let filter = format!(
            "retry_of IS NULL AND at_ms >= {start} AND at_ms < {end} AND {}",
            wanted.map_or("true".into(), listed)
        );

        let search = Search { filter, before: before.unwrap_or(i64::MAX), limit: limit.max(1) as usize };
        let (ids, next) = match (query.buyer, ranges.last()) {
            (_, None) => (Vec::new(), None),
            (None, _) => search.in_ranges(&mut snapshot, &ranges).await?,
            (Some(buyer), Some((oldest, _))) => search.along_chain(&mut snapshot, buyer, *oldest).await?,
        };
        let sql = "SELECT calls.*, reasons.text, protocol, calls.id IN (SELECT call FROM returned_calls) AS is_returned
                   FROM json_each(?) CROSS JOIN calls ON calls.id = value
                   LEFT JOIN reasons ON reasons.id = calls.reason LEFT JOIN settlements ON settlements.id = settlement";
        let read = |row: SqliteRow| {
            let amount = |column| row.try_get(column).map(Micros);
            Ok(CallRecord {
                id: row.try_get("id")?,
                at_ms: row.try_get("at_ms")?,
                buyer: self.memory.buyer_in_row(row.try_get("buyer")?).ok_or(sqlx::Error::RowNotFound)?,
                product: products.get(&row.try_get::<i64, _>("product")?).cloned().ok_or(sqlx::Error::RowNotFound)?,
                charged: amount("charged")?,
                earned: amount("earned")?,
                gifted: amount("gifted")?,
                duration_ms: row.try_get("duration_ms")?,
                basis: Basis { reason: row.try_get("text")?, units: row.try_get("units")?, cost: amount("cost")? },
                settlement: row.try_get::<Option<i64>, _>("settlement")?.zip(row.try_get("protocol")?),
                is_returned: row.try_get("is_returned")?,
            })
        };
        let rows = sqlx::query(sql).bind(format!("{ids:?}")).fetch_all(&mut *snapshot.transaction).await?;
        // A buyer reaches memory just after the commit that made it, so a call this new can be missing one.
        let calls = rows.into_iter().map(read).filter(|call| !matches!(call, Err(sqlx::Error::RowNotFound)));
        Ok(CallPage { calls: calls.collect::<sqlx::Result<_>>()?, next })
    }

    pub async fn is_returned(&self, call_id: i64) -> Result<bool, Error> {
        let query = sqlx::query("SELECT 1 FROM returned_calls WHERE call = ?").bind(call_id);
        Ok(query.fetch_optional(&self.readers).await?.is_some())
    }
}

struct Search {
    /// SQL, made of numbers only.
    filter: String,
    before: i64,
    limit: usize,
}

/// The ids of a page, and where the next one starts.
type Found = (Vec<i64>, Option<i64>);

impl Search {
    async fn in_ranges(&self, snapshot: &mut Snapshot, ranges: &[(i64, i64)]) -> Result<Found, Error> {
        let sql = format!("SELECT id FROM calls WHERE id BETWEEN ? AND ? AND {} ORDER BY id DESC LIMIT ?", self.filter);
        let (mut ids, mut rows_left) = (Vec::new(), MAX_ROWS_READ);
        for (first, last) in ranges.iter().filter(|(first, _)| *first < self.before) {
            let last = *last.min(&(self.before - 1));
            let from = *first.max(&(last - rows_left));
            let query = sqlx::query_scalar::<_, i64>(AssertSqlSafe(&*sql)).persistent(false).bind(from).bind(last);
            // One more than is asked for shows whether there is a next page.
            ids.extend(query.bind((self.limit + 1 - ids.len()) as i64).fetch_all(&mut *snapshot.transaction).await?);
            rows_left -= last - from;
            if ids.len() > self.limit || from > *first {
                return Ok(self.cut(ids, Some(from)));
            }
        }
        Ok((ids, None))
    }

    async fn along_chain(&self, snapshot: &mut Snapshot, buyer: &Buyer, oldest: i64) -> Result<Found, Error> {
        // The last link is returned even if it does not match, for the next page to start from.
        let sql = format!(
            "WITH RECURSIVE own (id, previous, matches, read, found) AS (
                 SELECT NULL, iif(?1 = {max}, (SELECT last_call FROM balances WHERE buyer = ?2),
                                  (SELECT previous FROM calls WHERE id = ?1 AND buyer = ?2)), false, 0, 0
                 UNION ALL
                 SELECT calls.id, calls.previous, {filter}, read + 1, found + ({filter})
                 FROM own JOIN calls ON calls.id = own.previous
                 WHERE calls.id >= ?3 AND read < {MAX_LINKS_READ} AND found <= ?4)
             SELECT id, matches, read = {MAX_LINKS_READ} FROM own WHERE matches OR read = {MAX_LINKS_READ}",
            max = i64::MAX,
            filter = self.filter,
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).persistent(false).bind(self.before).bind(buyer.row).bind(oldest);
        let links: Vec<(i64, bool, bool)> = query.bind(self.limit as i64).fetch_all(&mut *snapshot.transaction).await?;
        let stopped_at = links.last().filter(|(.., is_last)| *is_last).map(|(id, ..)| *id);
        Ok(self.cut(links.into_iter().filter(|(_, matches, _)| *matches).map(|(id, ..)| id).collect(), stopped_at))
    }

    fn cut(&self, mut ids: Vec<i64>, stopped_at: Option<i64>) -> Found {
        let next = if ids.len() > self.limit { Some(ids[self.limit - 1]) } else { stopped_at };
        ids.truncate(self.limit);
        (ids, next)
    }
}
