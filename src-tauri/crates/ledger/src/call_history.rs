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
        CallQuery {
            span_ms: 0..i64::MAX,
            buyer: None,
            is_wanted: None,
        }
    }
}

pub struct CallPage {
    /// Newest first.
    pub calls: Vec<CallRecord>,
    /// What to ask for calls before, unless this was the last page.
    pub next: Option<i64>,
}

/// A query in the ledger's own ids.
pub(crate) struct Selection {
    span_ms: Range<i64>,
    buyer: Option<i64>,
    products: Option<Vec<i64>>,
}

impl Ledger {
    pub async fn calls(
        &self,
        query: &CallQuery<'_>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<CallPage, Error> {
        let selection = self.select(query).await?;
        let memory = self.memory.clone();
        let (before, limit) = (before.unwrap_or(i64::MAX), limit.max(1) as usize);
        self.readers
            .read(move |books| Ok(selection.page(books, &memory, before, i64::MAX, limit)))
            .await?
    }

    pub(crate) async fn select(&self, query: &CallQuery<'_>) -> Result<Selection, Error> {
        let products = match query.is_wanted {
            Some(is_wanted) => {
                let products = self.readers.read(products).await?;
                Some(
                    products
                        .into_iter()
                        .filter(|(_, product)| is_wanted(product))
                        .map(|(row, _)| row)
                        .collect(),
                )
            }
            None => None,
        };
        Ok(Selection {
            span_ms: query.span_ms.clone(),
            buyer: query.buyer.map(|buyer| buyer.row),
            products,
        })
    }
}

impl Selection {
    /// SQL for the rows of `calls` or of `adjustments` that are selected. It is made of numbers only.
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
    pub fn page(
        &self,
        books: &Connection,
        memory: &Memory,
        before: i64,
        last_adjustment: i64,
        limit: usize,
    ) -> Result<CallPage, Error> {
        let search = Search {
            filter: format!("retry_of IS NULL AND {}", self.condition()),
            before,
            limit,
        };
        let mut ranges =
            Snapshot(books).call_ranges(self.span_ms.clone(), self.products.as_deref())?;
        ranges.retain(|(first, _)| *first < before);
        let (ids, next) = match (self.buyer, ranges.last()) {
            (_, None) => (Vec::new(), None),
            (None, _) => search.in_ranges(books, &ranges)?,
            (Some(buyer), Some((oldest, _))) => search.along_chain(books, buyer, *oldest)?,
        };
        Ok(CallPage {
            calls: records(books, memory, &ids, last_adjustment)?,
            next,
        })
    }
}

pub(crate) fn records(
    books: &Connection,
    memory: &Memory,
    ids: &[i64],
    last_adjustment: i64,
) -> rusqlite::Result<Vec<CallRecord>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let sql =
        "SELECT calls.id, calls.at_ms, buyer, calls.product, charged, earned, gifted, calls.duration_ms, reasons.text,
                      calls.units, calls.cost, settlement, protocol,
                      EXISTS (SELECT 1 FROM adjustments WHERE call = calls.id AND adjustments.id <= ?2)
               FROM json_each(?1) CROSS JOIN calls ON calls.id = value
               LEFT JOIN reasons ON reasons.id = calls.reason LEFT JOIN settlements ON settlements.id = settlement";
    let products = products(books)?;
    let record = |row: &Row<'_>| {
        let amount = |column| row.get::<usize, _>(column).map(Micros);
        // A buyer reaches memory just after the commit that made it, so a call this new can be missing one.
        let Some((buyer, product)) = memory
            .buyer_in_row(row.get(2)?)
            .zip(products.get(&row.get::<_, i64>(3)?))
        else {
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
            basis: Basis {
                reason: row.get(8)?,
                units: row.get(9)?,
                cost: amount(10)?,
            },
            settlement: row.get::<_, Option<i64>>(11)?.zip(row.get(12)?),
            is_returned: row.get(13)?,
        }))
    };
    Ok(books
        .all(sql, (format!("{ids:?}"), last_adjustment), record)?
        .into_iter()
        .flatten()
        .collect())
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
        let sql = format!(
            "SELECT id FROM calls WHERE id BETWEEN ? AND ? AND {} ORDER BY id DESC LIMIT ?",
            self.filter
        );
        let (mut ids, mut rows_left) = (Vec::new(), MAX_ROWS_READ);
        for (first, last) in ranges {
            let last = *last.min(&(self.before - 1));
            let from = *first.max(&(last - rows_left));
            // One more than is asked for shows whether there is a next page.
            ids.extend(books.all::<i64>(
                &sql,
                [from, last, (self.limit + 1 - ids.len()) as i64],
                value,
            )?);
            rows_left -= last - from;
            if ids.len() > self.limit || from > *first {
                return Ok(self.cut(ids, Some(from)));
            }
        }
        Ok((ids, None))
    }

    fn along_chain(&self, books: &Connection, buyer: i64, oldest: i64) -> Result<Found, Error> {
        // The walk starts from `before` if that is the buyer's call, and else passes over the buyer's newer calls.
        // The last link is returned even if it does not match, for the next page to start from.
        let sql = format!(
            "WITH RECURSIVE own (id, previous, matches, read, found) AS (
                 SELECT NULL, coalesce((SELECT id FROM calls WHERE id = ?1 AND buyer = ?2),
                                       (SELECT last_call FROM current_balances WHERE buyer = ?2)), false, 0, 0
                 UNION ALL
                 SELECT calls.id, calls.previous, {filter}, read + (calls.id < ?1), found + ({filter})
                 FROM own JOIN calls ON calls.id = own.previous
                 WHERE calls.id >= ?3 AND read < {MAX_LINKS_READ} AND found <= ?4)
             SELECT id, matches, read = {MAX_LINKS_READ} FROM own WHERE matches OR read = {MAX_LINKS_READ}",
            filter = format_args!("calls.id < ?1 AND {}", self.filter),
        );
        let links: Vec<(i64, bool, bool)> = books.all(
            &sql,
            [self.before, buyer, oldest, self.limit as i64],
            columns,
        )?;
        let stopped_at = links
            .last()
            .filter(|(.., is_last)| *is_last)
            .map(|(id, ..)| *id);
        Ok(self.cut(
            links
                .into_iter()
                .filter(|(_, matches, _)| *matches)
                .map(|(id, ..)| id)
                .collect(),
            stopped_at,
        ))
    }

    fn cut(&self, mut ids: Vec<i64>, stopped_at: Option<i64>) -> Found {
        let next = if ids.len() > self.limit {
            Some(ids[self.limit - 1])
        } else {
            stopped_at
        };
        ids.truncate(self.limit);
        (ids, next)
    }
}
