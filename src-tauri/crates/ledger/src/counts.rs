//! Events that move no money, such as 402s, write no row: they are counted in memory and added every
//! few seconds. So is demand, which is all that trying a price needs to know of past calls.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Row;
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::rollups::{DAY, LATENCY_BOUNDS_MS, QUARTER_MS, quarter_of};
use crate::store::Sql;
use crate::{DAY_MS, Error, Ledger, Memory, Product, ServerId, Tally};

const DEMAND_DAYS: i64 = 8;

#[derive(Clone, Copy, Debug)]
pub enum Count {
    FreeCall,
    FailedCall,
    Offer,
    LinkOpened,
    Payment,
}

/// How an answered call was priced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Demand {
    /// These three are the tariff's and the quote's.
    pub shape: i64,
    pub lines: u64,
    pub units: Option<i64>,
    pub discount_percent: u8,
    pub is_allowance: bool,
}

pub struct DemandRecord {
    pub at_ms: i64,
    pub demand: Demand,
    pub calls: i64,
    pub charged: Micros,
}

/// For one product in one quarter hour.
#[derive(Default)]
pub struct Counts {
    tally: Tally,
    demand: HashMap<Demand, (i64, Micros)>,
}

impl Counts {
    pub fn add(&mut self, count: Count) {
        *match count {
            Count::FreeCall => &mut self.tally.free_calls,
            Count::FailedCall => &mut self.tally.failed_calls,
            Count::Offer => &mut self.tally.offers,
            Count::LinkOpened => &mut self.tally.links_opened,
            Count::Payment => &mut self.tally.payments,
        } += 1;
    }

    pub fn add_run(&mut self, duration_ms: u32) {
        self.tally.duration_ms += i64::from(duration_ms);
        self.tally.latencies[LATENCY_BOUNDS_MS.partition_point(|bound| *bound < duration_ms)] += 1;
    }

    pub fn add_demand(&mut self, demand: Demand, charged: Micros) {
        let (calls, total) = self.demand.entry(demand).or_default();
        (*calls, *total) = (*calls + 1, *total + charged);
    }
}

impl Ledger {
    pub fn count(&self, product: &Arc<Product>, count: Count) {
        self.counting(product, |counts| counts.add(count));
    }

    pub fn counting(&self, product: &Arc<Product>, count: impl FnOnce(&mut Counts)) {
        let quarter = quarter_of((self.memory.clock)());
        count(
            self.memory
                .counts
                .lock()
                .entry((quarter, product.clone()))
                .or_default(),
        );
    }

    /// On a full disk the counts are lost, but the owner must still see the money, so this never fails.
    pub(crate) async fn flush_counts(&self) {
        // Even with nothing to add, this waits for a flush that is under way.
        let _ = self.write_even_if_frozen(|batch| batch.take_counts()).await;
    }

    pub async fn demand(
        &self,
        server: ServerId,
        kind: &str,
        name: &str,
        since_ms: i64,
    ) -> Result<Vec<DemandRecord>, Error> {
        self.flush_counts().await;
        let sql = format!(
            "SELECT quarter * {QUARTER_MS}, shape, lines, nullif(units, -1), discount_percent, is_allowance, calls, charged
             FROM products JOIN demand ON product = id WHERE server_id = ? AND kind = ? AND name = ? AND quarter >= ?"
        );
        let params = (
            server,
            kind.to_owned(),
            name.to_owned(),
            quarter_of(since_ms),
        );
        let record = |row: &Row<'_>| {
            let (at_ms, shape, lines, units, discount_percent, is_allowance, calls, charged) =
                row.try_into()?;
            let demand = Demand {
                shape,
                lines: i64::cast_unsigned(lines),
                units,
                discount_percent,
                is_allowance,
            };
            Ok(DemandRecord {
                at_ms,
                demand,
                calls,
                charged: Micros(charged),
            })
        };
        self.readers
            .read(move |books| books.all(&sql, params, record))
            .await
    }
}

impl Memory {
    pub fn has_counts(&self) -> bool {
        !self.counts.lock().is_empty()
    }
}

impl Batch {
    pub fn take_counts(&mut self) -> rusqlite::Result<()> {
        let sql = "INSERT INTO demand VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET calls = calls + excluded.calls, charged = charged + excluded.charged";
        let counts = std::mem::take(&mut *self.memory.counts.lock());
        for ((quarter, product), Counts { tally, demand }) in counts {
            let product = self.product_row(&product)?;
            self.tally(quarter, product, &tally);
            for (
                Demand {
                    shape,
                    lines,
                    units,
                    discount_percent,
                    is_allowance,
                },
                (calls, charged),
            ) in demand
            {
                let (lines, units) = (lines.cast_signed(), units.unwrap_or(-1));
                let row = (
                    product,
                    quarter,
                    shape,
                    lines,
                    units,
                    discount_percent,
                    is_allowance,
                    calls,
                    charged.0,
                );
                self.connection.run(sql, row)?;
            }
        }
        Ok(())
    }

    pub fn forget_past_days(&mut self) -> rusqlite::Result<()> {
        let today = self.now_ms / DAY_MS;
        self.connection
            .run("DELETE FROM quotas WHERE day < ?", [today])?;
        let sql = "DELETE FROM demand WHERE product IN (SELECT id FROM products) AND quarter < ?";
        self.connection
            .run(sql, [(today - DEMAND_DAYS) * DAY])
            .map(drop)
    }
}
