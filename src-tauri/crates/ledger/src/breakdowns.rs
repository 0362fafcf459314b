//! What rollups do not hold: money by rail, which has an index, and sales by buyer, which are summed.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;
use tollbar_money::Micros;

use crate::store::{Sql, columns, value};
use crate::{AsOf, Buyer, Error, Ledger, Snapshot, Tally};

/// Entries that involve a rail, as their index states them.
const OF_RAILS: &str = "entries INDEXED BY entries_of_rails LEFT JOIN payments ON payments.id = entries.payment
                        WHERE (debit = 1 OR credit = 1) AND entries.at_ms >= ?1 AND entries.at_ms < ?2";

/// A refund of credit that was partly spent makes two entries in a row: from credit, and then from what was earned.
const HALVES_OF_A_REFUND: &str = "unspent.payment = spent.payment AND unspent.at_ms = spent.at_ms
                                  AND unspent.debit = 2 AND unspent.credit = 1 AND spent.debit = 3 AND spent.credit = 1";

pub struct BuyerTotals {
    pub buyers: Vec<(Arc<Buyer>, Tally)>,
    pub as_of: AsOf,
}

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
        Ok(self
            .0
            .all(&sql, [span_ms.start, span_ms.end], columns)?
            .into_iter()
            .map(total)
            .collect())
    }

    /// By the buyer's row. Summed here, since SQLite would first sort every call by its buyer.
    fn by_buyer(&self, span_ms: Range<i64>) -> Result<HashMap<i64, Tally>, Error> {
        let ranges = self.call_ranges(span_ms.clone(), None)?;
        let first = ranges.last().map(|(first, _)| *first);
        let last = ranges.first().map(|(_, last)| *last);
        let sql = "SELECT buyer, retry_of IS NULL, charged, 0, earned, cost FROM calls
                   WHERE id BETWEEN ?1 AND ?2 AND at_ms >= ?3 AND at_ms < ?4
                   UNION ALL SELECT buyer, 0, 0, refunded, earned, 0 FROM adjustments WHERE at_ms >= ?3 AND at_ms < ?4";
        let mut totals = HashMap::<i64, Tally>::default();
        for row in self
            .0
            .prepare(sql)?
            .query_map((first, last, span_ms.start, span_ms.end), columns)?
        {
            let (buyer, paid_calls, charged, refunded, earned, cost): (
                i64,
                i64,
                i64,
                i64,
                i64,
                i64,
            ) = row?;
            let total = totals.entry(buyer).or_default();
            total.paid_calls += paid_calls;
            total.charged += Micros(charged);
            total.refunded += Micros(refunded);
            total.earned += Micros(earned);
            total.cost += Micros(cost);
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
        as_of: Option<AsOf>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Inflow>, Error> {
        let sql = format!(
            "SELECT entries.id, entries.at_ms, coalesce(rail, 'wallet'), entries.buyer,
                    iif(debit = 1, amount, -amount - coalesce((
                        SELECT spent.amount FROM entries AS unspent, entries AS spent
                        WHERE unspent.id = entries.id AND spent.id = entries.id + 1 AND {HALVES_OF_A_REFUND}), 0)),
                    call IS NOT NULL,
                    iif(coalesce(rail, 'wallet') != 'wallet', provider_id, (SELECT transaction_hash FROM settlements
                        WHERE id = coalesce(CAST(provider_id AS INTEGER), (SELECT settlement FROM calls WHERE id = entries.call))))
             FROM {OF_RAILS} AND coalesce(rail, 'wallet') = coalesce(?3, rail, 'wallet')
             AND (entries.at_ms < ?2 - 1 OR entries.id < ?4) AND entries.id <= ?6
             AND NOT (debit = 3 AND EXISTS (
                 SELECT 1 FROM entries AS unspent, entries AS spent
                 WHERE unspent.id = entries.id - 1 AND spent.id = entries.id AND {HALVES_OF_A_REFUND}))
             ORDER BY entries.at_ms DESC, entries.id DESC LIMIT ?5"
        );
        let rail = rail.map(String::from);
        let page = move |books: &Connection| {
            let end_ms = books.maybe(
                "SELECT at_ms + 1 FROM entries WHERE id = ?",
                [before],
                value,
            )?;
            let last_entry = as_of.map_or(i64::MAX, |as_of| as_of.entry);
            let params = (
                span_ms.start,
                end_ms.unwrap_or(span_ms.end),
                rail,
                before.unwrap_or(i64::MAX),
                limit,
                last_entry,
            );
            books.all(&sql, params, columns)
        };
        let rows = self.readers.read(page).await?;
        let inflow = |(id, at_ms, rail, buyer, amount, is_for_a_call, reference): (
            _,
            _,
            _,
            _,
            _,
            _,
            Option<String>,
        )| {
            let (buyer, reference) = (
                self.memory.buyer_in_row(buyer)?,
                reference.unwrap_or_default(),
            );
            Some(Inflow {
                id,
                at_ms,
                rail,
                reference,
                buyer,
                amount: Micros(amount),
                is_for_a_call,
            })
        };
        Ok(rows.into_iter().filter_map(inflow).collect())
    }

    /// Reads every call of that time.
    pub async fn by_buyer(&self, span_ms: Range<i64>) -> Result<BuyerTotals, Error> {
        let memory = self.memory.clone();
        let read = move |books: Snapshot<'_>| {
            let totals = books.by_buyer(span_ms)?.into_iter();
            let buyers = totals
                .filter_map(|(row, tally)| Some((memory.buyer_in_row(row)?, tally)))
                .collect();
            Ok(BuyerTotals {
                buyers,
                as_of: books.as_of()?,
            })
        };
        self.scanners
            .read(|books| Ok(read(Snapshot(books))))
            .await?
    }
}
