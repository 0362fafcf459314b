//! Pages of the charged calls on file.
//!
//! Calls have no index, which would slow every sale. Rollups say which ids a time or a product lies
//! between, and each buyer's calls form a chain.

use std::ops::Range;
use std::sync::Arc;

use rusqlite::{Connection, Row};
use tollbar_money::Micros;

use crate::reports::{Snapshot, products};
use crate::store::{Sql, columns, value};
use crate::{Basis, Buyer, Error, Ledger, Memory, Product};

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
        let wanted: Option<Vec<i64>> = match query.is_wanted {
            Some(is_wanted) => {
                let products = self.readers.read(products).await?;
                Some(products.into_iter().filter(|(_, product)| is_wanted(product)).map(|(row, _)| row).collect())
            }
            None => None,
        };
        let listed =
            |rows: &[i64]| format!("product IN ({})", rows.iter().map(i64::to_string).collect::<Vec<_>>().join(","));
        let Range { start, end } = query.span_ms;
        let filter = format!(
            "retry_of IS NULL AND at_ms >= {start} AND at_ms < {end} AND {}",
            wanted.as_deref().map_or("true".into(), listed)
        );

        let search = Search { filter, before: before.unwrap_or(i64::MAX), limit: limit.max(1) as usize };
        let (buyer, memory) = (query.buyer.map(|buyer| buyer.row), self.memory.clone());
        let page = move |books: &Connection| {
            let ranges = Snapshot(books).call_ranges(start..end, wanted.as_deref())?;
            let (ids, next) = match (buyer, ranges.last()) {
                (_, None) => (Vec::new(), None),
                (None, _) => search.in_ranges(books, &ranges)?,
                (Some(buyer), Some((oldest, _))) => search.along_chain(books, buyer, *oldest)?,
            };
            Ok(CallPage { calls: records(books, &memory, &ids)?, next })
        };
        self.readers.read(move |books| Ok(page(books))).await?
    }

    pub async fn is_returned(&self, call_id: i64) -> Result<bool, Error> {
        let sql = "SELECT EXISTS (SELECT 1 FROM returned_calls WHERE call = ?)";
        self.readers.read(move |books| books.one(sql, [call_id], value)).await
    }
}

fn records(books: &Connection, memory: &Memory, ids: &[i64]) -> rusqlite::Result<Vec<CallRecord>> {
    let sql =
        "SELECT calls.id, calls.at_ms, buyer, calls.product, charged, earned, gifted, calls.duration_ms, reasons.text,
                      calls.units, calls.cost, settlement, protocol, calls.id IN (SELECT call FROM returned_calls)
               FROM json_each(?) CROSS JOIN calls ON calls.id = value
               LEFT JOIN reasons ON reasons.id = calls.reason LEFT JOIN settlements ON settlements.id = settlement";
    let products = products(books)?;
    let record = |row: &Row<'_>| {
        let amount = |column| row.get::<usize, _>(column).map(Micros);
        // A buyer reaches memory just after the commit that made it, so a call this new can be missing one.
        let Some((buyer, product)) = memory.buyer_in_row(row.get(2)?).zip(products.get(&row.get::<_, i64>(3)?)) else {
            return Ok(None);
        };
        Ok(Some(CallRecord {
            id: row.get(0)?,
            at_ms: row.get(1)?,
            buyer,
            product: product.clone(),
            charged: amount(4)?,
            earned: amount(5)?,
            gifted: amount(6)?,
            duration_ms: row.get(7)?,
            basis: Basis { reason: row.get(8)?, units: row.get(9)?, cost: amount(10)? },
            settlement: row.get::<_, Option<i64>>(11)?.zip(row.get(12)?),
            is_returned: row.get(13)?,
        }))
    };
    Ok(books.all(sql, [format!("{ids:?}")], record)?.into_iter().flatten().collect())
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
    fn in_ranges(&self, books: &Connection, ranges: &[(i64, i64)]) -> Result<Found, Error> {
        let sql = format!("SELECT id FROM calls WHERE id BETWEEN ? AND ? AND {} ORDER BY id DESC LIMIT ?", self.filter);
        let (mut ids, mut rows_left) = (Vec::new(), MAX_ROWS_READ);
        for (first, last) in ranges.iter().filter(|(first, _)| *first < self.before) {
            let last = *last.min(&(self.before - 1));
            let from = *first.max(&(last - rows_left));
            // One more than is asked for shows whether there is a next page.
            ids.extend(books.all::<i64>(&sql, [from, last, (self.limit + 1 - ids.len()) as i64], value)?);
            rows_left -= last - from;
            if ids.len() > self.limit || from > *first {
                return Ok(self.cut(ids, Some(from)));
            }
        }
        Ok((ids, None))
    }

    fn along_chain(&self, books: &Connection, buyer: i64, oldest: i64) -> Result<Found, Error> {
        // The last link is returned even if it does not match, for the next page to start from.
        let sql = format!(
            "WITH RECURSIVE own (id, previous, matches, read, found) AS (
                 SELECT NULL, iif(?1 = {max}, (SELECT last_call FROM current_balances WHERE buyer = ?2),
                                  (SELECT previous FROM calls WHERE id = ?1 AND buyer = ?2)), false, 0, 0
                 UNION ALL
                 SELECT calls.id, calls.previous, {filter}, read + 1, found + ({filter})
                 FROM own JOIN calls ON calls.id = own.previous
                 WHERE calls.id >= ?3 AND read < {MAX_LINKS_READ} AND found <= ?4)
             SELECT id, matches, read = {MAX_LINKS_READ} FROM own WHERE matches OR read = {MAX_LINKS_READ}",
            max = i64::MAX,
            filter = self.filter,
        );
        let links: Vec<(i64, bool, bool)> =
            books.all(&sql, [self.before, buyer, oldest, self.limit as i64], columns)?;
        let stopped_at = links.last().filter(|(.., is_last)| *is_last).map(|(id, ..)| *id);
        Ok(self.cut(links.into_iter().filter(|(_, matches, _)| *matches).map(|(id, ..)| id).collect(), stopped_at))
    }

    fn cut(&self, mut ids: Vec<i64>, stopped_at: Option<i64>) -> Found {
        let next = if ids.len() > self.limit { Some(ids[self.limit - 1]) } else { stopped_at };
        ids.truncate(self.limit);
        (ids, next)
    }
}
