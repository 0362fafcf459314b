//! Events that move no money, such as 402s, write no row: they are counted in memory and added every
//! few seconds. So is demand, which is all that trying a price needs to know of past calls.

use std::sync::Arc;

use foldhash::HashMap;
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::rollups::{DAY, LATENCY_BOUNDS_MS, QUARTER_MS, quarter_of};
use crate::{DAY_MS, Error, Ledger, Memory, Product, ServerId, Tally, store};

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
        count(self.memory.counts.lock().entry((quarter, product.clone())).or_default());
    }

    /// On a full disk the counts are lost, but the owner must still see the money, so this never fails.
    pub(crate) async fn flush_counts(&self) {
        // Even with nothing to add, this waits for a flush that is under way.
        let _ = self.write_even_if_frozen(|batch| Box::pin(batch.take_counts())).await;
    }

    pub async fn demand(
        &self,
        server: ServerId,
        kind: &str,
        name: &str,
        since_ms: i64,
    ) -> Result<Vec<DemandRecord>, Error> {
        self.flush_counts().await;
        let sql = "SELECT quarter, shape, lines, nullif(units, -1), discount_percent, is_allowance, calls, charged
                   FROM products JOIN demand ON product = id WHERE server_id = ? AND kind = ? AND name = ? AND quarter >= ?";
        let query = sqlx::query_as(sql).bind(server.to_string()).bind(kind).bind(name).bind(quarter_of(since_ms));
        let record = |(quarter, shape, lines, units, discount_percent, is_allowance, calls, charged): (
            i64,
            _,
            _,
            _,
            _,
            _,
            _,
            _,
        )| {
            let demand = Demand { shape, lines, units, discount_percent, is_allowance };
            DemandRecord { at_ms: quarter * QUARTER_MS, demand, calls, charged: Micros(charged) }
        };
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(record).collect())
    }
}

impl Memory {
    pub fn has_counts(&self) -> bool {
        !self.counts.lock().is_empty()
    }
}

impl Batch {
    pub async fn take_counts(&mut self) -> sqlx::Result<()> {
        let (counts, mut rows) = (std::mem::take(&mut *self.memory.counts.lock()), Vec::new());
        for ((quarter, product), Counts { tally, demand }) in counts {
            let product = self.product_row(&product).await?;
            self.tally(quarter, product, &tally);
            rows.extend(demand.into_iter().map(|(demand, sums)| (product, quarter, demand, sums)));
        }
        let tail = " ON CONFLICT DO UPDATE SET calls = calls + excluded.calls, charged = charged + excluded.charged";
        let sql = ["INSERT INTO demand", "(?,?,?,?,?,?,?,?,?)", tail];
        let added =
            store::insert(&mut self.connection, sql, &rows, |query, (product, quarter, demand, (calls, charged))| {
                let query = query.bind(*product).bind(*quarter).bind(demand.shape).bind(demand.lines as i64);
                let query =
                    query.bind(demand.units.unwrap_or(-1)).bind(demand.discount_percent).bind(demand.is_allowance);
                query.bind(*calls).bind(charged.0)
            });
        added.await
    }

    pub async fn forget_past_days(&mut self) -> sqlx::Result<()> {
        let today = self.now_ms / DAY_MS;
        sqlx::query("DELETE FROM quotas WHERE day < ?").bind(today).execute(&mut self.connection).await?;
        let query = sqlx::query("DELETE FROM demand WHERE product IN (SELECT id FROM products) AND quarter < ?");
        query.bind((today - DEMAND_DAYS) * DAY).execute(&mut self.connection).await.map(drop)
    }
}
