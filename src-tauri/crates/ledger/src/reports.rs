//! Reading totals and history. Nothing here waits for the writer longer than one commit.

use std::sync::Arc;

use foldhash::HashMap;
use sqlx::Row;
use tollbar_money::Micros;

use crate::rollups::{ALL_TIME, quarter_of};
use crate::{Error, Ledger, Product, Tally, ids};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub paid_calls: i64,
    pub charged: Micros,
    pub earned: Micros,
    pub received: Micros,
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
    /// `None` for payments, refunds and repaid debt.
    pub product: Option<Arc<Product>>,
    pub tally: Tally,
}

pub struct RecentCall {
    pub id: i64,
    pub at_ms: i64,
    pub buyer: String,
    pub product: Arc<Product>,
    pub charged: Micros,
    pub gifted: Micros,
    pub duration_ms: u32,
    pub settlement: Option<i64>,
}

impl Ledger {
    pub async fn totals(&self) -> Result<Totals, Error> {
        let sql = "WITH pending AS (SELECT amount FROM settlements WHERE instruction IS NOT NULL AND state = 'pending')
                   SELECT coalesce(sum(paid_calls), 0), coalesce(sum(charged), 0), coalesce(sum(earned), 0),
                          coalesce(sum(received), 0), (SELECT coalesce(sum(credit), 0) FROM balances),
                          (SELECT count(*) FROM payments WHERE credited IS NULL),
                          (SELECT coalesce(sum(amount), 0) FROM pending), (SELECT count(*) FROM pending),
                          (SELECT coalesce(-sum(debt), 0) FROM balances)
                   FROM rollups WHERE quarter = ?";
        let row = sqlx::query(sql).bind(ALL_TIME).fetch_one(&self.readers).await?;
        let [charged, earned, received, unspent, pending, debt] =
            [1, 2, 3, 4, 6, 8].map(|column| Micros(row.get(column)));
        Ok(Totals {
            paid_calls: row.get(0),
            charged,
            earned,
            received,
            unspent,
            pending,
            debt,
            fees: self.fees_since(0).await?,
            pending_settlements: row.get(7),
            held_payments: row.get(5),
        })
    }

    /// What providers have kept of payments, and charged for disputes.
    pub async fn fees_since(&self, at_ms: i64) -> Result<Micros, Error> {
        let sql = "SELECT (SELECT coalesce(sum(fee), 0) FROM payments WHERE at_ms >= ?1)
                        + (SELECT coalesce(sum(refunds.fee), 0) FROM refunds JOIN payments USING (rail, charge_id) WHERE refunds.at_ms >= ?1)";
        Ok(Micros(sqlx::query_scalar(sql).bind(at_ms).fetch_one(&self.readers).await?))
    }

    /// Totals by product for each span from one bound to the next. Bounds count in whole quarter hours.
    pub async fn rollups(&self, bounds_ms: &[i64]) -> Result<Vec<Vec<Rollup>>, Error> {
        // On a full disk the counts are lost, but the owner must still see the money.
        let _ = self.flush_counts().await;
        let mut snapshot = self.readers.begin().await?;
        let products = products(&mut snapshot).await?;
        let sql = "SELECT product, sum(paid_calls), sum(charged), sum(earned), sum(received), sum(free_calls),
                          sum(failed_calls), sum(offers), sum(links_opened), sum(payments)
                   FROM rollups WHERE quarter >= ? AND quarter < ? GROUP BY product";
        let mut spans = Vec::new();
        for span in bounds_ms.windows(2) {
            let query = sqlx::query(sql).bind(quarter_of(span[0]).max(0)).bind(quarter_of(span[1]));
            let rollups = query.fetch_all(&mut *snapshot).await?.into_iter().map(|row| {
                let [charged, earned, received] = [2, 3, 4].map(|column| Micros(row.get(column)));
                let [paid_calls, free_calls, failed_calls, offers, links_opened, payments] =
                    [1, 5, 6, 7, 8, 9].map(|column| row.get(column));
                let tally = Tally {
                    paid_calls,
                    charged,
                    earned,
                    received,
                    free_calls,
                    failed_calls,
                    offers,
                    links_opened,
                    payments,
                };
                Rollup { product: products.get(&row.get::<i64, _>(0)).cloned(), tally }
            });
            spans.push(rollups.collect());
        }
        Ok(spans)
    }

    /// The last charged calls, oldest first.
    pub async fn recent_calls(&self, limit: u32) -> Result<Vec<RecentCall>, Error> {
        let mut snapshot = self.readers.begin().await?;
        let products = products(&mut snapshot).await?;
        // Entries have no index by call, so they are found among the newest: a call has three at most.
        let sql = "SELECT calls.id, at_ms, coalesce(label, public_id), product, charged, coalesce(gifted, 0),
                          duration_ms, settlement
                   FROM (SELECT * FROM calls WHERE retry_of IS NULL ORDER BY id DESC LIMIT ?1) AS calls
                   JOIN buyers ON buyers.id = buyer
                   LEFT JOIN (SELECT call, sum(amount) FILTER (WHERE debit = ?2) AS gifted
                              FROM (SELECT * FROM entries WHERE call IS NOT NULL ORDER BY id DESC LIMIT 3 * ?1)
                              GROUP BY call) ON call = calls.id
                   ORDER BY calls.id";
        let query = sqlx::query_as(sql).bind(limit).bind(crate::rules::Account::Gift as i64);
        let rows = query.fetch_all(&mut *snapshot).await?;
        let call =
            |(id, at_ms, buyer, product, charged, gifted, duration_ms, settlement): (_, _, _, i64, _, _, _, _)| {
                let product = products.get(&product)?.clone();
                Some(RecentCall {
                    id,
                    at_ms,
                    buyer,
                    product,
                    charged: Micros(charged),
                    gifted: Micros(gifted),
                    duration_ms,
                    settlement,
                })
            };
        Ok(rows.into_iter().filter_map(call).collect())
    }
}

async fn products(connection: &mut sqlx::SqliteConnection) -> sqlx::Result<HashMap<i64, Arc<Product>>> {
    let sql = "SELECT id, server_id, server_name, kind, name FROM products";
    let rows: Vec<(i64, String, String, String, String)> = sqlx::query_as(sql).fetch_all(connection).await?;
    let product = |(row, server_id, server_name, kind, name): (_, String, _, _, _)| {
        Ok((row, Arc::new(Product { server_id: ids::server_id(&server_id)?, server_name, kind, name })))
    };
    rows.into_iter().map(product).collect()
}
