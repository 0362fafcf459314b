//! Totals by quarter hour and product, so that no report has to read calls.
//!
//! Money changes them in its own transaction. Events that move no money, such as 402s, write no row:
//! they are counted in memory and added every few seconds.

use std::ops::AddAssign;
use std::sync::Arc;

use sqlx::SqliteConnection;
use tollbar_money::Micros;

use crate::batch::Batch;
use crate::{Error, Ledger, Memory, Product, store};

pub const QUARTER_MS: i64 = 15 * 60 * 1000;
pub const ALL_TIME: i64 = -1;
pub const NO_PRODUCT: i64 = 0;

pub fn quarter_of(at_ms: i64) -> i64 {
    at_ms / QUARTER_MS
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub paid_calls: i64,
    pub charged: Micros,
    pub earned: Micros,
    pub received: Micros,
    pub free_calls: i64,
    pub failed_calls: i64,
    pub offers: i64,
    pub links_opened: i64,
    pub payments: i64,
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        self.paid_calls += other.paid_calls;
        self.charged += other.charged;
        self.earned += other.earned;
        self.received += other.received;
        self.free_calls += other.free_calls;
        self.failed_calls += other.failed_calls;
        self.offers += other.offers;
        self.links_opened += other.links_opened;
        self.payments += other.payments;
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Count {
    FreeCall,
    FailedCall,
    Offer,
    LinkOpened,
    Payment,
}

impl Ledger {
    pub fn count(&self, product: &Arc<Product>, count: Count) {
        let quarter = quarter_of((self.memory.clock)());
        let mut counts = self.memory.counts.lock();
        let tally = counts.entry((quarter, product.clone())).or_default();
        *match count {
            Count::FreeCall => &mut tally.free_calls,
            Count::FailedCall => &mut tally.failed_calls,
            Count::Offer => &mut tally.offers,
            Count::LinkOpened => &mut tally.links_opened,
            Count::Payment => &mut tally.payments,
        } += 1;
    }

    pub(crate) async fn flush_counts(&self) -> Result<(), Error> {
        // Even with nothing to add, this waits for a flush that is under way.
        self.write(|batch| Box::pin(batch.take_counts())).await
    }
}

impl Memory {
    pub fn has_counts(&self) -> bool {
        !self.counts.lock().is_empty()
    }
}

impl Batch {
    pub async fn take_counts(&mut self) -> sqlx::Result<()> {
        let counts = std::mem::take(&mut *self.memory.counts.lock());
        for ((quarter, product), tally) in counts {
            let product = self.product_row(&product).await?;
            self.tally(quarter, product, &tally);
        }
        Ok(())
    }
}

pub async fn add(connection: &mut SqliteConnection, tallies: &[((i64, i64), Tally)]) -> sqlx::Result<()> {
    let tail = " ON CONFLICT DO UPDATE SET
        paid_calls = paid_calls + excluded.paid_calls, charged = charged + excluded.charged,
        earned = earned + excluded.earned, received = received + excluded.received,
        free_calls = free_calls + excluded.free_calls, failed_calls = failed_calls + excluded.failed_calls,
        offers = offers + excluded.offers, links_opened = links_opened + excluded.links_opened,
        payments = payments + excluded.payments";
    let sql = ["INSERT INTO rollups", "(?,?,?,?,?,?,?,?,?,?,?)", tail];
    let added = store::insert(connection, sql, tallies, |query, ((quarter, product), tally)| {
        let money = [tally.paid_calls, tally.charged.0, tally.earned.0, tally.received.0];
        let counts = [tally.free_calls, tally.failed_calls, tally.offers, tally.links_opened, tally.payments];
        [*quarter, *product].into_iter().chain(money).chain(counts).fold(query, |query, value| query.bind(value))
    });
    added.await
}
