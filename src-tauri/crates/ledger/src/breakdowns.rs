//! What rollups do not hold: money by rail, which has an index, and sales by buyer, which are summed.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;
use tollbar_money::Micros;

use crate::store::{Sql, columns, value};
use crate::{Buyer, Error, Ledger, Snapshot, Tally};

/// Entries that involve a rail, as their index states them.
const OF_RAILS: &str = "entries INDEXED BY entries_of_rails LEFT JOIN payments ON payments.id = entries.payment
                        WHERE (debit = 1 OR credit = 1) AND entries.at_ms >= ?1 AND entries.at_ms < ?2";

pub struct RailTotal {
    pub rail: String,
    pub payments: i64,
    /// Less refunds.
    pub received: Micros,
    pub refunded: Micros,
    pub fees: Micros,
}

/// Money that came in through a rail, or went back out.
pub struct Inflow {
    pub id: i64,
    pub at_ms: i64,
    pub rail: String,
    pub reference: String,
    pub buyer: Arc<Buyer>,
    pub amount: Micros,
    pub is_for_a_call: bool,
}

impl Snapshot<'_> {
    /// Fees are what providers have kept of payments, and charged for disputes.
    pub fn by_rail(&self, span_ms: Range<i64>) -> Result<Vec<RailTotal>, Error> {
        let sql = format!(
            "SELECT rail, sum(n), sum(paid) - sum(refunded), sum(refunded), sum(fee) FROM (
                 SELECT coalesce(rail, 'wallet') AS rail, debit = 1 AS n, amount * (debit = 1) AS paid,
                        amount * (credit = 1) AS refunded, 0 AS fee FROM {OF_RAILS}
                 UNION ALL SELECT rail, 0, 0, 0, fee FROM payments WHERE at_ms >= ?1 AND at_ms < ?2 AND fee > 0
                 UNION ALL SELECT rail, 0, 0, 0, refunds.fee FROM refunds CROSS JOIN payments USING (rail, charge_id)
                           WHERE refunds.at_ms >= ?1 AND refunds.at_ms < ?2 AND refunds.fee != 0)
             GROUP BY rail ORDER BY 3 DESC"
        );
        let total = |(rail, payments, received, refunded, fees)| RailTotal {
            rail,
            payments,
            received: Micros(received),
            refunded: Micros(refunded),
            fees: Micros(fees),
        };
        Ok(self.0.all(&sql, [span_ms.start, span_ms.end], columns)?.into_iter().map(total).collect())
    }

    /// Summed here, since SQLite would first sort every call by its buyer.
    fn by_buyer(&self, span_ms: Range<i64>) -> Result<HashMap<i64, [i64; 4]>, Error> {
        let (ranges, mut totals) = (self.call_ranges(span_ms.clone(), None)?, HashMap::<i64, [i64; 4]>::default());
        let Some(((_, last), (first, _))) = ranges.first().zip(ranges.last()) else { return Ok(totals) };
        let sql = "SELECT buyer, retry_of IS NULL, charged, earned, cost FROM calls
                   WHERE id BETWEEN ? AND ? AND at_ms >= ? AND at_ms < ?";
        for call in self.0.prepare(sql)?.query_map((first, last, span_ms.start, span_ms.end), columns)? {
            let (buyer, is_paid, charged, earned, cost): (i64, i64, i64, i64, i64) = call?;
            let sums = totals.entry(buyer).or_default();
            sums.iter_mut().zip([is_paid, charged, earned, cost]).for_each(|(sum, amount)| *sum += amount);
        }
        Ok(totals)
    }
}

impl Ledger {
    /// Newest first.
    pub async fn inflows(
        &self,
        span_ms: Range<i64>,
        rail: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Inflow>, Error> {
        let sql = format!(
            "SELECT entries.id, entries.at_ms, coalesce(rail, 'wallet'), entries.buyer, iif(debit = 1, amount, -amount), call IS NOT NULL,
                    iif(coalesce(rail, 'wallet') != 'wallet', provider_id, (SELECT transaction_hash FROM settlements
                        WHERE id = coalesce(CAST(provider_id AS INTEGER), (SELECT settlement FROM calls WHERE id = entries.call))))
             FROM {OF_RAILS} AND coalesce(rail, 'wallet') = coalesce(?3, rail, 'wallet')
             AND (entries.at_ms < ?2 - 1 OR entries.id < ?4)
             ORDER BY entries.at_ms DESC, entries.id DESC LIMIT ?5"
        );
        let rail = rail.map(String::from);
        let page = move |books: &Connection| {
            let end_ms = books.maybe("SELECT at_ms + 1 FROM entries WHERE id = ?", [before], value)?;
            let params = (span_ms.start, end_ms.unwrap_or(span_ms.end), rail, before.unwrap_or(i64::MAX), limit);
            books.all(&sql, params, columns)
        };
        let rows = self.readers.read(page).await?;
        let inflow =
            |(id, at_ms, rail, buyer, amount, is_for_a_call, reference): (_, _, _, _, _, _, Option<String>)| {
                let (buyer, reference) = (self.memory.buyer_in_row(buyer)?, reference.unwrap_or_default());
                Some(Inflow { id, at_ms, rail, reference, buyer, amount: Micros(amount), is_for_a_call })
            };
        Ok(rows.into_iter().filter_map(inflow).collect())
    }

    /// Reads every call of that time.
    pub async fn by_buyer(&self, span_ms: Range<i64>) -> Result<Vec<(Arc<Buyer>, Tally)>, Error> {
        let totals = self.scanners.read(|books| Ok(Snapshot(books).by_buyer(span_ms))).await??;
        let total = |(buyer, [paid_calls, charged, earned, cost]): (i64, [i64; 4])| {
            let [charged, earned, cost] = [charged, earned, cost].map(Micros);
            Some((self.memory.buyer_in_row(buyer)?, Tally { paid_calls, charged, earned, cost, ..Tally::default() }))
        };
        Ok(totals.into_iter().filter_map(total).collect())
    }
}
